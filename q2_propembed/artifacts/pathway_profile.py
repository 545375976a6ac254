"""`FeatureData[PathwayProfile]`: which pathways each feature has.

It is stored as one TSV file, so that `qiime tools import` takes a file with no `--input-format`.
"""

import gzip
import itertools
import re
import shutil
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import qiime2
from q2_types.feature_data import FeatureData
from qiime2.plugin import SemanticType, ValidationError, model

from q2_patterns.artifacts.delimited import (
    FileRow,
    bare,
    is_number,
    names_ids,
    numbers,
    read_rows,
    refuse_row_numbers,
)
from q2_patterns.artifacts.formats import as_metadata
from q2_patterns.plugin.registry import Registry
from q2_patterns.runtime.messages import counted, some_of

PathwayProfile = SemanticType("PathwayProfile", variant_of=FeatureData.field["type"])

# Columns that PICRUSt2 writes beside the functions.
NOT_PATHWAYS = {"metadatansti", "closestreferencegenome", "bestdomain", "16srrnacount"}
TOTALS = {"total", "totals", "sum"}
TRUTH = {"true": "1", "false": "0"}
LAYOUT = "The file needs a header of pathway names, then a row per feature: its id and its counts."
# KEGG's pathway numbers, such as 00010, which no count looks like.
_CODE = re.compile(r"0\d{3,}")


class PathwayProfileFormat(model.BinaryFileFormat):
    """Delimited text, plain or gzipped as PICRUSt2 leaves it."""

    def _validate_(self, level: str) -> None:
        read_profile(Path(str(self.path)), 5 if level == "min" else None)


PathwayProfileDirFmt = model.SingleFileDirectoryFormat(
    "PathwayProfileDirFmt", "pathways.tsv", PathwayProfileFormat
)


def read_profile(path: Path, limit: int | None = None) -> pd.DataFrame:
    """Presence, as features x pathways sorted by id; of the first `limit` features if given."""
    header_row, header, rows = _header_and_rows(_rows(path))
    kept = [place for place, name in enumerate(header) if bare(name) not in NOT_PATHWAYS]
    others = sorted(set(range(len(header))) - set(kept))
    ids, presence = [], []
    for row in itertools.islice(rows, limit):
        if row.cells[0].startswith("#") and not _is_count(row.cells[-1]):
            continue
        if len(row.cells) != len(header) + 1:
            raise row.error(
                f"{counted(len(row.cells) - 1, 'value')} for {counted(len(header), 'column')}. "
                "Write 0 where a feature lacks a pathway."
            )
        if not row.cells[0]:
            raise row.error("the feature id is blank.")
        for place in others:
            row.cells[place + 1] = "0"
        ids.append(row.cells[0])
        presence.append(_presence(row)[kept])
    refuse_row_numbers(header_row, header, ids)
    try:
        return checked_profile(pd.DataFrame(presence, ids, [header[place] for place in kept]))
    except ValueError as error:
        raise ValidationError(str(error)) from None


def _rows(path: Path) -> Iterator[FileRow]:
    if path.suffix.lower() != ".gz":
        yield from read_rows(path)
        return
    with tempfile.NamedTemporaryFile() as plain:
        try:
            with gzip.open(path) as packed:
                shutil.copyfileobj(packed, plain)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValidationError(f"The name ends in .gz, but gzip says: {error}.") from None
        plain.flush()
        yield from read_rows(plain.name)


def _header_and_rows(rows: Iterator[FileRow]) -> tuple[FileRow, list[str], Iterator[FileRow]]:
    """The header, its pathways, and the rows below. It is the first row as wide as the table."""
    top = list(itertools.islice(rows, 50))
    widths = Counter(len(row.cells) for row in top if len(row.cells) > 1)
    if not widths:
        raise ValidationError(f"No row has more than one column. {LAYOUT}")
    width = max(widths, key=lambda width: (widths[width], width))
    place = next(place for place, row in enumerate(top) if len(row.cells) == width)
    first, *names = top[place].cells
    if names_ids(first) or not all(map(_is_count, names)) or any(map(_CODE.fullmatch, names)):
        return top[place], names, itertools.chain(top[place + 1 :], rows)
    # R writes no header above the ids.
    if place and len(top[place - 1].cells) == width - 1:
        return top[place - 1], top[place - 1].cells, itertools.chain(top[place:], rows)
    raise top[place].error(f"no header names the {counted(width - 1, 'column')} here. {LAYOUT}")


def _is_count(cell: str) -> bool:
    return is_number(cell) or cell.lower() in TRUTH


def _presence(row: FileRow) -> np.ndarray:
    try:
        counts = numbers(row, 1)
    except ValidationError:
        cells = [TRUTH.get(cell.lower(), cell) for cell in row.cells]
        try:
            counts = numbers(FileRow(row.line, cells), 1)
        except ValidationError as error:
            raise ValidationError(f"{error} {LAYOUT}") from None
    if (counts < 0).any():
        raise row.error(f"column {counts.argmin() + 2} has a negative count.")
    return counts > 0


def checked_profile(counts: pd.DataFrame) -> pd.DataFrame:
    """Presence, which is a count above zero, with features and pathways sorted by id."""
    counts = counts.rename(index=str, columns=str)
    counts = counts.loc[:, [bare(name) not in NOT_PATHWAYS for name in counts.columns]]
    if counts.empty:
        raise ValueError(f"There are no features or no pathways. {LAYOUT}")
    for noun, names in (("feature id", counts.index), ("pathway", counts.columns)):
        if names.has_duplicates:
            repeated = names[names.duplicated()].unique()
            raise ValueError(
                f"{counted(len(repeated), noun)} repeated. Keep one of each: {some_of(repeated)}."
            )
        if "" in names:
            raise ValueError(f"A {noun} is blank.")
        if totals := [name for name in names if name.lower() in TOTALS]:
            raise ValueError(f"Remove what holds totals, and is no {noun}: {some_of(totals)}.")
    bad = [name for name, kind in counts.dtypes.items() if kind.kind not in "biuf"]
    bad = bad or list(counts.columns[~(counts >= 0).fillna(False).all()])
    if bad:
        raise ValueError(
            "Counts must be numbers from 0 up, with no blanks, and in "
            f"{counted(len(bad), 'column')} they are not: {some_of(bad)}. The feature ids belong "
            "in the index."
        )
    return (counts > 0).astype(np.uint8).sort_index().sort_index(axis="columns").rename_axis("id")


def _stored(profile: pd.DataFrame) -> model.DirectoryFormat:
    directory = PathwayProfileDirFmt()
    profile.to_csv(directory.path / "pathways.tsv", sep="\t", lineterminator="\n")
    return directory


def _read(file: PathwayProfileFormat) -> pd.DataFrame:
    return read_profile(Path(str(file.path)))


def register(registry: Registry) -> None:
    registry.plugin.register_semantic_types(PathwayProfile)
    registry.plugin.register_formats(PathwayProfileFormat, PathwayProfileDirFmt)
    registry.plugin.register_artifact_class(
        FeatureData[PathwayProfile], PathwayProfileDirFmt, "Which pathways each feature has."
    )
    for source, target, convert in (
        (PathwayProfileFormat, PathwayProfileDirFmt, lambda file: _stored(_read(file))),
        (pd.DataFrame, PathwayProfileDirFmt, lambda counts: _stored(checked_profile(counts))),
        (PathwayProfileFormat, pd.DataFrame, _read),
        (
            PathwayProfileFormat,
            qiime2.Metadata,
            lambda file: as_metadata(_read(file).astype(float)),
        ),
    ):
        registry.transformer(source, target, convert)
