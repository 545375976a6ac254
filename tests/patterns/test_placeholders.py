import numpy as np
import pandas as pd
import pytest

from q2_patterns.data.placeholders import without_placeholders

BLANK = np.nan


@pytest.mark.parametrize(
    ("cells", "cleaned"),
    [
        (["31", "not provided", "4.5", "NA", "-", BLANK], [31, BLANK, 4.5, BLANK, BLANK, BLANK]),
        (["a", "Not Applicable", "missing: control sample"], ["a", BLANK, BLANK]),
        (["NA", "EU", "none", "unknown"], ["NA", "EU", "none", "unknown"]),
        (["NA", "none"], ["NA", "none"]),
        (["1", "2"], ["1", "2"]),
        (["01", "NA", "not provided"], ["01", "NA", BLANK]),
        (["none", "5", "10"], ["none", "5", "10"]),
    ],
)
def test_placeholders_become_blanks(cells, cleaned):
    pd.testing.assert_series_equal(without_placeholders(pd.Series(cells)), pd.Series(cleaned))


def test_names_stay_as_they_are_spelled():
    cleaned = without_placeholders(pd.Series(["7.10", "7.1", "not provided"]), keep_text=True)
    assert cleaned.fillna("").tolist() == ["7.10", "7.1", ""]
