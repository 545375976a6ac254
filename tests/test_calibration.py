"""A quick, seeded version of each row of benchmarks/calibration."""

import pytest

from benchmarks.calibration.rows import all_rows

ROWS = all_rows()


def rows_of(*kinds):
    rows = [row for row in ROWS if row.kind in kinds]
    return pytest.mark.parametrize("row", rows, ids=lambda row: f"{row.action}-{row.scenario}")


@rows_of("null", "coverage")
def test_findings_are_rarely_false(shared, row):
    """Goes on until the clean trials lead by two, or the false ones by three."""
    lead = 0
    for seed in range(15):
        lead += -1 if row.happens(seed, True) else 1
        if not -3 < lead < 2:
            break
    assert lead == 2


@rows_of("power")
def test_a_real_difference_is_found(shared, row):
    assert any(row.happens(seed, True) for seed in range(10))
