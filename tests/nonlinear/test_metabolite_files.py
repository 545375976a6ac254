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


@pytest.mark.parametrize("options", [{}, {"sep": "\t", "index": False}])
@pytest.mark.parametrize(
    ("read", "text"),
    [
        (
            read_interactions,
            "species\tmetabolite\tactivity\nA b\tx\tproduction (-)\nA b\ty\tproduction",
        ),
        (read_pathway_sets, "P1\tFirst\tx; y\t1,2-z\nP2\tSecond\tx"),
        (read_pathway_edges, "pathway\tmetabolite_a\tmetabolite_b\nP1\tx\ty"),
    ],
)
def test_our_own_view_imports_back_unchanged(tmp_path, read, text, options):
    (tmp_path / "first").write_text(text)
    view = read(tmp_path / "first")
    view.to_csv(tmp_path / "second", **options)
    pd.testing.assert_frame_equal(read(tmp_path / "second"), view)


def test_njc19s_workbook_saved_as_text_has_a_legend_and_a_blank_first_column(tmp_path):
    (tmp_path / "table.csv").write_text(
        '"Table 5. Associations, with sources.",,,,\n,,,,\n'
        ",Species,Small-molecule metabolite or macromolecule,Metabolic activity,Ref. #\n"
        ',Dorea longicatena,"Acetate (Acetic acid, Ethanoate)",Production (export),"1, 2(G)"\n'
    )
    (record,) = read_interactions(tmp_path / "table.csv").to_numpy().tolist()
    assert record == ["Dorea longicatena", "microbe", "Dorea", "Acetate", "production", False]


@pytest.mark.parametrize("header", ["", "id\tdescription\tmembers\n", "KEGG\tTitle\tCompounds\n"])
@pytest.mark.parametrize("filler", ["description", "Title", "na"])
def test_a_filler_in_the_place_of_titles_loses_no_pathway(tmp_path, header, filler):
    (tmp_path / "sets").write_text(f"{header}TCA\t{filler}\ta\tb\nUrea\t{filler}\tc\td\n")
    sets = read_pathway_sets(tmp_path / "sets")
    assert sets["pathway"].tolist() == sets["title"].tolist() == ["TCA", "TCA", "Urea", "Urea"]


@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize("empty", ["WP0\tNo members", "WP0\tNo members\t", "WP0\t\t"])
def test_an_empty_set_is_passed_over(tmp_path, empty, place):
    lines = ["WP1\tTCA\ta\tb", "WP2\tUrea\tc"]
    lines.insert(place, empty)
    (tmp_path / "sets").write_text("\n".join(lines))
    assert read_pathway_sets(tmp_path / "sets")["metabolite"].tolist() == ["a", "b", "c"]
