"""Reads the text files in which embeddings are published."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from qiime2.plugin import ValidationError, model

from q2_patterns.artifacts.delimited import (
    FileRow,
    is_number,
    names_ids,
    numbers,
    read_rows,
    refuse_row_numbers,
)
from q2_patterns.plugin.registry import Registry
from q2_propembed.analyses.embedding import UNKNOWN, Embedding, as_sequences, imported_embedding
from q2_propembed.artifacts.embedding import PropertyEmbeddingDirFmt

_NOT_A_VALUE = {"", "na", "n/a", "#n/a", "null", "none"}
# The last row that a spreadsheet adds, which is no feature.
_TOTAL = re.compile(r"(grand )?totals?|sum", re.IGNORECASE)
_FRACTION = re.compile(r"[+-]?\d?[.,]\d+(e[+-]?\d+)?|[+-]\d.*", re.IGNORECASE)


def read_vectors(path: Path) -> pd.DataFrame:
    """A row per feature: its id, then its numbers. Titles and a header may stand above them."""
    rows = list(read_rows(path))
    width, _ = max(
        Counter(len(row.cells) for row in rows if _is_vector(row)).items(),
        key=lambda item: (item[1], item[0]),
        default=(0, 0),
    )
    if not width:
        raise _why_no_vectors(rows)
    start = next(place for place, row in enumerate(rows) if _starts_vectors(row, width))
    above, body = rows[:start], [row for row in rows[start:] if not _is_comment(row)]
    header = above[-1] if above and _is_header(above[-1], width) else None
    if len(body) > 1 and _is_numbered_header(body[0]):
        above, header, body = [], body[0], body[1:]
    for row in body:
        if len(row.cells) != width:
            raise row.error(
                f"{row.cells[0][:40]!r} has {len(row.cells) - 1} values, and most rows have "
                f"{width - 1}. Every row needs a feature id and a number for each property."
            )
        if not row.cells[0]:
            raise row.error("the feature id is missing.")
    if all(_FRACTION.fullmatch(row.cells[0]) for row in body):
        raise body[0].error(
            f"the file has no feature ids: rows start with values like {body[0].cells[0]!r}. "
            "Save it with the ids as its first column."
        )
    _check_above(above, len(body), width)
    ids, names = [row.cells[0] for row in body], None
    if header:
        names = header.cells[1 - width :]
        refuse_row_numbers(header, names, ids)
    vectors = np.array([numbers(row, 1) for row in body]).reshape(len(body), width - 1)
    frame = pd.DataFrame(vectors, index=ids, columns=names)
    return frame.iloc[:-1] if _TOTAL.fullmatch(frame.index[-1]) else frame


def _why_no_vectors(rows: list[FileRow]) -> ValidationError:
    for row in rows[::-1]:
        is_text = [not is_number(cell) for cell in row.cells[1:]]
        if any(is_text) and not all(is_text):
            place = is_text.index(True) + 1
            return row.error(
                f"column {place + 1} has the text {row.cells[place][:40]!r}. Keep the feature ids "
                "in the first column, and only numbers in the others."
            )
    return ValidationError("No line holds a feature id followed by numbers.")


def _is_vector(row: FileRow) -> bool:
    return len(row.cells) > 1 and is_number(row.cells[1]) and is_number(row.cells[-1])


def _is_comment(row: FileRow) -> bool:
    return row.cells[0].startswith("#") and not _is_vector(row)


def _starts_vectors(row: FileRow, width: int) -> bool:
    """Also a damaged first row, which must be refused rather than skipped as a header."""
    values = row.cells[1:]
    numeric = sum(is_number(cell) or cell.lower() in _NOT_A_VALUE for cell in values)
    if len(row.cells) == width:
        return 2 * numeric >= len(values)
    if _is_comment(row):
        return False
    # An id that holds the separator leaves a whole vector at the row's end.
    ending = values[1 - width :]
    if len(row.cells) > width and all(map(is_number, ending)) and not "".join(ending).isdecimal():
        return True
    # A title may end in one number, such as a year.
    return numeric == len(values) > 1


def _is_numbered_header(row: FileRow) -> bool:
    """Columns named 0, 1, 2 or 1, 2, 3, as pandas and spreadsheets write them."""
    counting = [str(number) for number in range(len(row.cells))]
    # One column of 0 or 1 may well be a value.
    return (names_ids(row.cells[0]) or len(row.cells) > 2) and row.cells[1:] in (
        counting[:-1],
        counting[1:],
    )


def _is_header(row: FileRow, width: int) -> bool:
    # R leaves out the name of the column of ids.
    return len(row.cells) in (width, width - 1) and len(row.cells) > 1 and not _is_vector(row)


def _check_above(above: list[FileRow], n_rows: int, width: int) -> None:
    """word2vec's first line gives the sizes, which shows whether the file is whole."""
    for row in above:
        if len(row.cells) == 2 and all(cell.isdigit() for cell in row.cells):
            stated, dimensions = map(int, row.cells)
            if dimensions != width - 1 or stated not in (n_rows, n_rows - 1):
                raise row.error(
                    f"it announces {stated:,} vectors of {dimensions:,} numbers, and the file "
                    f"has {n_rows:,} of {width - 1:,}. Is the file complete?"
                )


def read_fasta(path: Path) -> dict[str, str]:
    """Sequences by id. A published file ends with the text `<unk>`, which no DNA reader takes."""
    parts: dict[str, list[str]] = {}
    for row in read_rows(path, separators=" "):
        text = row.cells[0]
        if text.startswith(">"):
            name = text[1:].split("\t")[0]
            if name in parts:
                raise row.error(f"the sequence id {name!r} occurs twice.")
            lines = parts[name] = []
        elif not parts:
            raise row.error("a FASTA file starts with '>' and an id.")
        else:
            lines += row.cells
    sequences = {name: "".join(lines) for name, lines in parts.items()}
    for name, sequence in sequences.items():
        if sequence != UNKNOWN and as_sequences([sequence]) is None:
            raise ValidationError(f"The record {name!r} is not a DNA sequence of 32 bases or more.")
    return sequences


def read_embedding(vectors: Path, fasta: Path | None = None) -> Embedding:
    frame = read_vectors(vectors)
    sequences = None if fasta is None else read_fasta(fasta)
    unknown = [name for name, sequence in (sequences or {}).items() if sequence == UNKNOWN]
    try:
        return imported_embedding(frame.drop(index=unknown, errors="ignore"), sequences)
    except ValueError as error:
        raise ValidationError(str(error)) from None


class PropertyEmbeddingTextFormat(model.BinaryFileFormat):
    """A table of features by properties, separated by spaces, tabs, commas or semicolons."""

    def _validate_(self, level: str) -> None:
        read_embedding(Path(str(self)))


class PropertyEmbeddingFastaFormat(model.BinaryFileFormat):
    def _validate_(self, level: str) -> None:
        read_fasta(Path(str(self)))


class PropertyEmbeddingWithSequencesDirFmt(model.DirectoryFormat):
    """A folder with one file of vectors, and one FASTA file with the sequences of its ids."""

    vectors = model.File(r"(?i)[^/]+\.(txt|tsv|csv|vec)", format=PropertyEmbeddingTextFormat)
    sequences = model.File(r"(?i)[^/]+\.(fasta|fa|fna)", format=PropertyEmbeddingFastaFormat)

    def read(self) -> Embedding:
        files = sorted(
            (path for path in Path(str(self)).iterdir() if not path.name.startswith(".")),
            key=lambda path: path.suffix.lower() in (".fasta", ".fa", ".fna"),
        )
        if len(files) != 2:
            raise ValidationError(
                f"The folder has {len(files)} files. It needs one of vectors and one in FASTA."
            )
        return read_embedding(*files)


def register(registry: Registry) -> None:
    registry.plugin.register_formats(
        PropertyEmbeddingTextFormat,
        PropertyEmbeddingFastaFormat,
        PropertyEmbeddingWithSequencesDirFmt,
    )
    registry.transformer(
        PropertyEmbeddingTextFormat,
        PropertyEmbeddingDirFmt,
        lambda file: PropertyEmbeddingDirFmt.holding(read_embedding(Path(str(file)))),
    )
    registry.transformer(
        PropertyEmbeddingWithSequencesDirFmt,
        PropertyEmbeddingDirFmt,
        lambda folder: PropertyEmbeddingDirFmt.holding(folder.read()),
    )
