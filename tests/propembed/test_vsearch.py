"""An N is no evidence for or against a match, on either strand and on both sides of a gap."""

import subprocess

import numpy as np
import pytest

from q2_propembed.analyses import vsearch

GENE = "".join(np.random.default_rng(0).choice(list("ACGT"), 200))
READ = GENE[20:170]


def with_n(sequence, place):
    return sequence[:place] + "N" + sequence[place + 1 :]


@pytest.fixture(autouse=True)
def without_aligned_rows(monkeypatch):
    """vsearch 2.30.1 to 2.30.4 print these wrongly."""
    run = subprocess.run

    def checked(command, **options):
        assert not {"qrow", "trow"} & set(command[command.index("--userfields") + 1].split("+"))
        return run(command, **options)

    monkeypatch.setattr(subprocess, "run", checked)


@pytest.mark.parametrize("is_reversed", [False, True])
@pytest.mark.parametrize(
    ("query", "target", "matches", "columns"),
    [
        (with_n(GENE, 9), GENE, 199, 199),
        (with_n(GENE, 9), with_n(GENE, 9), 199, 199),
        (with_n(READ, 100), GENE, 149, 149),
        (GENE, with_n(READ, 100), 149, 149),
        (with_n(READ[:60] + READ[61:], 100), GENE, 148, 149),
        (with_n(READ[:60] + "TTT" + READ[60:], 100), GENE, 149, 152),
        (READ[:60] + READ[62:], with_n(GENE, 30), 147, 149),
    ],
)
def test_matches_and_columns_leave_out_the_n(query, target, matches, columns, is_reversed):
    if is_reversed:
        query = query[::-1].translate(str.maketrans("ACGT", "TGCA"))
    hits = vsearch.align(np.array([query], object), np.array([target], object), 0.9, 1)
    assert (hits.matches.tolist(), hits.columns.tolist()) == ([matches], [columns])
