import pytest
from hypothesis import given
from hypothesis import strategies as st
from qiime2.plugin import ValidationError

from q2_patterns.artifacts.delimited import FileRow, numbers, read_rows

CLEAN = [["id", "first", "second"], ["Küche, µ", "0.5", "-1e-3"], ["0012", "2", "3.25"]]


@given(
    separator=st.sampled_from("\t,; "),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    blank_rows=st.booleans(),
    trailing=st.booleans(),
)
def test_any_way_of_saving_reads_alike(
    tmp_path, separator, newline, encoding, blank_rows, trailing
):
    lines = [
        separator.join(f'"{cell}"' if " " in cell else cell for cell in row) + separator * trailing
        for row in CLEAN
    ]
    if blank_rows:
        lines = ["", lines[0], separator * 2, *lines[1:], ""]
    path = tmp_path / "table.txt"
    path.write_bytes(newline.join(lines).encode(encoding))
    assert [row.cells for row in read_rows(path)] == CLEAN


def test_utf_8_with_one_rare_sign_is_not_taken_for_windows_text(tmp_path):
    path = tmp_path / "table.tsv"
    path.write_text("id\tV1\tV2\n0012\t0.5\t\u22121.251\nASV2\t2.125\t0.001\n", encoding="utf-8")
    assert list(read_rows(path))[1].cells[2] == "\u22121.251"


def test_a_title_does_not_decide_the_separator(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("Results; final\n\nid,x\na,1\nb,2\n")
    assert [(row.line, len(row.cells)) for row in read_rows(path)] == [
        (1, 1),
        (3, 2),
        (4, 2),
        (5, 2),
    ]


def test_decimal_commas():
    assert numbers(FileRow(1, ["a", "0,125", "1,250", "−2,5e1"]), 1).tolist() == [0.125, 1.25, -25]


@pytest.mark.parametrize(
    ("cell", "message"),
    [("1,250", "decimals or thousands"), ("NA", "column 3 has 'NA'"), ("inf", "not a finite")],
)
def test_doubtful_numbers_name_the_line(cell, message):
    with pytest.raises(ValidationError, match=f"Line 7: .*{message}"):
        numbers(FileRow(7, ["a", "1", cell]), 1)


@pytest.mark.parametrize("separator", "\t,")
def test_a_stray_quote_is_text(tmp_path, separator):
    rows = [["a", '"Classic" TCA', "x"], ["b", '"free acid', "y"], ["c", "5' end", 'the 3"']]
    rows[-1][-1] += "" if separator == "\t" else " end"
    (tmp_path / "table").write_text("\n".join(map(separator.join, rows)))
    assert [row.cells for row in read_rows(tmp_path / "table")] == rows


def test_a_web_page_is_not_the_file(tmp_path):
    (tmp_path / "table").write_text("\n\n<!DOCTYPE html>\n<html>")
    with pytest.raises(ValidationError, match="Download the raw file"):
        list(read_rows(tmp_path / "table"))
