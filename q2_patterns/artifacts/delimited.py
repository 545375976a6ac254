"""Reads the text tables that users import, as spreadsheets, R and Windows save them."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer
import numpy as np
from qiime2.plugin import ValidationError

_SNIFFED_LINES = 50
# A judgement: over half, so that a mark within some names loses, yet with room for titles.
_SHARE_OF_SPLITS = 0.6
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+([eE][+-]?\d+)?")
_ID_HEADER = re.compile(r"(feature|z?otu|asv|seq|sequence|taxon|genome|word)?(id|name)?s?")
# What users get in the place of a file that they meant to download.
_STAND_INS = {
    "version https://git-lfs": "a pointer of Git LFS. Run `git lfs pull` to get the data",
    "<!doctype html": "a web page. Download the raw file instead",
}
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class FileRow:
    line: int
    cells: list[str]
    # Whether empty cells were removed from its end.
    is_padded: bool = False

    def error(self, problem: str) -> ValidationError:
        """An error that names this line of the file.

        Parameters
        ----------
        problem
            A whole sentence.

        Returns
        -------
        ValidationError
        """
        return ValidationError(f"Line {self.line}: {problem}")


def read_rows(path: str | Path, separators: str = "\t;,| ") -> Iterator[FileRow]:
    """The rows that hold anything, with cells trimmed and empty ones at the end removed.

    The separator is the first of `separators` that splits most lines. Titles and comments are
    rows like any other: only the caller knows what its header or first record looks like.

    Parameters
    ----------
    path : str or Path
        A file in UTF-8, UTF-16 or Windows' encoding.
    separators : str
        The characters that may part cells, the likeliest first.

    Yields
    ------
    FileRow
    """
    readings = charset_normalizer.from_bytes(
        Path(str(path)).read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    )
    # Valid UTF-8 is no accident, however much better its cp1252 reading may score.
    decoded = min(readings, key=lambda reading: reading.encoding == "cp1252", default=None)
    if decoded is None:
        raise ValidationError(
            "The file is not plain text. Unpack it, or save it as tab-separated UTF-8 text."
        )
    lines = [line.strip("\ufeff") for line in io.StringIO(str(decoded), newline=None)]
    for start, problem in _STAND_INS.items():
        if "".join(lines[:_SNIFFED_LINES]).lstrip().lower().startswith(start):
            raise ValidationError(f"The file is only {problem}.")
    separator = _separator(lines, separators)
    text = "".join(line.strip(" ") if separator == " " else line for line in lines)
    protected = io.StringIO(_with_stray_quotes_as_text(text, separator))
    reader = csv.reader(protected, delimiter=separator, skipinitialspace=True)
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            # Directives of Excel, such as "sep=;", and of QIIME 2's metadata files.
            if cells and not cells[0].lower().startswith(("sep=", "#q2:")):
                yield FileRow(reader.line_num, cells, len(raw) > len(cells))
    except csv.Error as error:
        raise ValidationError(f"Line {reader.line_num}: {error}. Is a quote left open?") from error


def _with_stray_quotes_as_text(text: str, separator: str) -> str:
    """A quote that opens a cell and does not close it would swallow the lines after it."""
    if '"' not in text:
        return text
    mark = re.escape(separator)
    # A cell may hold tabs or line breaks. With both, it is two stray quotes on different lines.
    insides = (r'[^"\t]*', r'[^"\n]*') if separator == "\t" else ('[^"]*',)
    closed = "|".join(rf'"{inside}(?:""{inside})*" *(?={mark}|$)' for inside in insides)
    cells = re.compile(rf'(?:^|(?<={mark})) *(?:{closed}|("[^{mark}\n]*))', re.MULTILINE)
    return cells.sub(
        lambda cell: '"' + cell[1].replace('"', '""') + '"' if cell[1] else cell[0], text
    )


def _separator(lines: Sequence[str], separators: str) -> str:
    filled = [line for line in lines if not line.isspace()]
    # Titles stand at the top, so the last lines speak best for the table.
    sample = [re.sub(r'"[^"]*"', "", line) for line in filled[-_SNIFFED_LINES:]]
    splits = Counter(mark for line in sample for mark in separators if mark in line)
    enough = max(splits.values(), default=0) * _SHARE_OF_SPLITS
    return next(mark for mark in separators if splits[mark] >= enough)


def bare(header: str) -> str:
    """Strips a header of the case and punctuation that R and spreadsheets change.

    Parameters
    ----------
    header : str

    Returns
    -------
    str
        Its letters and digits, in lower case.
    """
    return "".join(filter(str.isalnum, header)).casefold()


def names_ids(header: str) -> bool:
    """Tells whether a header is a usual one for the column of feature ids.

    Parameters
    ----------
    header : str
        A blank one counts.

    Returns
    -------
    bool
    """
    return bool(_ID_HEADER.fullmatch(bare(header)))


def refuse_row_numbers(header: FileRow, names: Sequence[str], ids: Sequence[str]) -> None:
    """Stops if the ids are only the row numbers that pandas and R write unless told not to.

    Parameters
    ----------
    header : FileRow
    names : sequence of str
        Those of the columns after the first.
    ids : sequence of str
        The cells of the first column.
    """
    is_unnamed = len(header.cells) == len(names) or bare(header.cells[0]) in ("", "unnamed0", "x")
    if not (is_unnamed and len(ids) > 1 and all(map(str.isdecimal, ids))):
        return
    counts_rows = list(ids) in ([str(row + first) for row in range(len(ids))] for first in (0, 1))
    if counts_rows or names_ids(names[0]):
        raise header.error(
            "the first column only numbers the rows. Save the table with the feature ids first "
            "(index=False in pandas, row.names=FALSE in R). If these are the ids, call their "
            "column 'id'."
        )


def is_number(cell: str) -> bool:
    """Tells whether a cell is a number, with a decimal point or comma.

    Parameters
    ----------
    cell : str

    Returns
    -------
    bool
    """
    try:
        float(cell.replace(",", ".", 1).replace("−", "-"))
    except ValueError:
        return False
    return True


def numbers(row: FileRow, start: int) -> np.ndarray:
    """Reads the numbers of a row, and stops at any that is not finite.

    Parameters
    ----------
    row : FileRow
        Decimal commas are understood.
    start : int
        The place of the first cell to read.

    Returns
    -------
    ndarray
    """
    cells = row.cells[start:]
    try:
        values = np.array(cells, dtype=np.float64)
    except ValueError:
        values = np.array([_number(row, cell, cells) for cell in cells])
    if not np.isfinite(values).all():
        place = int(np.isfinite(values).argmin())
        raise row.error(f"column {start + place + 1} has {cells[place]!r}, not a finite number.")
    return values


def _number(row: FileRow, cell: str, cells: Sequence[str]) -> float:
    if _THOUSANDS.fullmatch(cell) and not any(
        _DECIMAL_COMMA.fullmatch(other) and not _THOUSANDS.fullmatch(other) for other in cells
    ):
        raise row.error(
            f"the comma in {cell!r} may mark decimals or thousands. "
            "Save numbers with a decimal point and no thousands separator."
        )
    cell = cell.replace("−", "-")  # The minus sign of a typeset table.
    try:
        return float(cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell)
    except ValueError:
        return math.nan
