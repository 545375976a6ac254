"""The three files that users import read alike however they were saved."""

import csv

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_nonlinear.artifacts.metabolite_files import (
    read_interactions,
    read_pathway_edges,
    read_pathway_sets,
)
from tests.support.build import AWKWARD_IDS

NAMES = [*AWKWARD_IDS, "1,2-Propanediol", "Sérine; free"]
# The header, the row that holds one metabolite, and the column that must give it back.
LAYOUTS = {
    read_interactions: (
        ["organism", "metabolite", "activity"],
        lambda number, name: [f"Genus{number} alpha", name, "production"],
        "metabolite",
    ),
    read_pathway_sets: ([], lambda number, name: [f"P{number}", "A pathway", name], "metabolite"),
    read_pathway_edges: (
        ["pathway", "metabolite_a", "metabolite_b"],
        lambda number, name: [f"P{number}", "Acetate", name],
        "metabolite_b",
    ),
}


@pytest.mark.parametrize("read", LAYOUTS)
@given(
    names=st.lists(st.sampled_from(NAMES), min_size=2, unique=True),
    separator=st.sampled_from("\t,;"),
    newline=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    above=st.sampled_from([[], [["Table S1"]], [["Table S1", "", ""], ["", "", ""]]]),
)
def test_any_way_of_saving_gives_the_same_names(
    tmp_path, read, names, separator, newline, encoding, quoting, case, above
):
    header, row, column = LAYOUTS[read]
    rows = [*above, list(map(case, header)), *(row(*pair) for pair in enumerate(names)), []]
    with (tmp_path / "saved").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator, lineterminator=newline, quoting=quoting).writerows(
            rows
        )
    found = read(tmp_path / "saved")
    pd.testing.assert_series_equal(found[column], pd.Series(names, name=column))
