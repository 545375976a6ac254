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
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+([eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]

    def error(self, problem: str) -> ValidationError:
        return ValidationError(f"Line {self.line}: {problem}")


def read_rows(path: str | Path, separators: str = "\t;,| ") -> Iterator[Row]:
    """The rows that hold anything, with cells trimmed and empty ones at the end removed.

    The separator is the first of `separators` that splits most lines. Titles and comments are
    rows like any other: only the caller knows what its header or first record looks like.
    """
    readings = charset_normalizer.from_bytes(
        Path(str(path)).read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    )
    # Valid UTF-8 is no accident, however much better its cp1252 reading may score.
    decoded = min(readings, key=lambda reading: reading.encoding == "cp1252", default=None)
    if decoded is None:
        raise ValidationError("The file is not plain text. Save it as tab-separated UTF-8 text.")
    lines = [line.strip("\ufeff") for line in io.StringIO(str(decoded), newline=None)]
    separator = _separator(lines, separators)
    if separator == " ":
        lines = [line.strip(" ") for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            # Excel reads and keeps a first line such as "sep=;".
            if cells and not cells[0].lower().startswith("sep="):
                yield Row(reader.line_num, cells)
    except csv.Error as error:
        raise ValidationError(f"Line {reader.line_num}: {error}. Is a quote left open?") from error


def _separator(lines: Sequence[str], separators: str) -> str:
    filled = [line for line in lines if not line.isspace()]
    # Titles stand at the top, so the last lines speak best for the table.
    sample = [re.sub(r'"[^"]*"', "", line) for line in filled[-_SNIFFED_LINES:]]
    splits = Counter(mark for line in sample for mark in separators if mark in line)
    enough = max(splits.values(), default=0) * 0.6
    return next(mark for mark in separators if splits[mark] >= enough)


def is_number(cell: str) -> bool:
    try:
        float(cell.replace(",", ".", 1))
    except ValueError:
        return False
    return True


def numbers(row: Row, start: int) -> np.ndarray:
    """The finite numbers in a row from the cell `start` on. Decimal commas are understood."""
    cells = row.cells[start:]
    try:
        values = np.array(cells, dtype=np.float64)
    except ValueError:
        values = np.array([_number(row, cell, cells) for cell in cells])
    if not np.isfinite(values).all():
        place = int(np.isfinite(values).argmin())
        raise row.error(f"column {start + place + 1} has {cells[place]!r}, not a finite number.")
    return values


def _number(row: Row, cell: str, cells: Sequence[str]) -> float:
    if _THOUSANDS.fullmatch(cell) and not any(
        _DECIMAL_COMMA.fullmatch(other) and not _THOUSANDS.fullmatch(other) for other in cells
    ):
        raise row.error(
            f"the comma in {cell!r} may mark decimals or thousands. "
            "Save numbers with a decimal point and no thousands separator."
        )
    try:
        return float(cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell)
    except ValueError:
        return math.nan
