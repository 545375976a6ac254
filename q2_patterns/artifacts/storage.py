"""Stores a frozen dataclass as a folder of plain data, guided by its annotations.

A `DataFrame` becomes a TSV file and an array of numbers a `.npy` file, each named after its
field. All else goes into `result.json`: text, numbers, booleans, `X | None`, `tuple[X, ...]`,
`dict[str, X]`, arrays of text, nested dataclasses and unions of them. Nothing is pickled.

A field's name is thus part of the format. One may be added if it has a default; any other change
needs a new version and a migration (docs/formats.md).

No library stores nested tables as text that people can read and that reads back exactly.
"""

import dataclasses
import functools
import json
import math
import types
import typing
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from q2_patterns.runtime.stored import stored_name

Result = TypeVar("Result")

MANIFEST = "result.json"
_DTYPES = {"text": object, "integer": np.int64, "real": np.float64, "boolean": bool}
_KINDS = {"i": "integer", "u": "integer", "f": "real", "b": "boolean"}


_type_hints: Callable[[Any], dict[str, Any]] = functools.cache(typing.get_type_hints)


def _fields(kind: Any) -> dict[str, tuple[str, Any]]:
    """Each field's name and type, by the name that it is stored under."""
    hints = _type_hints(kind)
    return {stored_name(f): (f.name, hints[f.name]) for f in dataclasses.fields(kind)}


def write_result(result: Any, folder: Path, name: str, version: int) -> None:
    content = _encode(result, type(result), folder, "")
    manifest = {"format": name, "version": version, "content": content}
    text = json.dumps(manifest, indent=1, ensure_ascii=False, allow_nan=False)
    (folder / MANIFEST).write_text(text + "\n", encoding="utf-8")


@dataclasses.dataclass(frozen=True)
class Payload:
    """What an artifact holds, for a migration to bring up to date.

    `content` is that of `result.json`. A migration changes it in place, and may put finished values
    there, such as tables and dataclasses. Files go by their place, so `read` a part to move it.
    """

    content: dict[str, Any]
    folder: Path
    version: int

    def read(self, place: str, kind: Any) -> Any:
        """The part at a place such as 'validation.scores' or 'folds.0.test'.

        Parameters
        ----------
        place
            Fields and positions, joined by dots.
        kind
            The part's annotation.

        Returns
        -------
        Any
            Of that kind.
        """
        part: Any = self.content
        for step in place.split("."):
            part = part[int(step) if isinstance(part, list) else step]
        return _decode(part, kind, self.folder, place)


Migration = Callable[[Payload], None]


def read_payload(folder: Path, name: str, newest: int) -> Payload:
    """Stops unless `result.json` is of this format, in a version that this release knows."""
    manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
    if manifest["format"] != name:
        raise ValueError(f"It holds a {manifest['format']}, not a {name}.")
    if manifest["version"] not in range(1, newest + 1):
        raise ValueError(
            f"It has format version {manifest['version']}, and this release reads up to version "
            f"{newest}. Upgrade q2-patterns."
        )
    return Payload(manifest["content"], folder, manifest["version"])


def read_result(
    kind: type[Result], folder: Path, name: str, migrations: Sequence[Migration] = ()
) -> Result:
    """The first of `migrations` leads from version 1 to 2, the next from 2 to 3, and so on."""
    payload = read_payload(folder, name, len(migrations) + 1)
    for migrate in migrations[payload.version - 1 :]:
        migrate(payload)
    return _decode(payload.content, kind, folder, "")


def _options(kind: Any) -> tuple[Any, ...]:
    is_union = typing.get_origin(kind) in (typing.Union, types.UnionType)
    return typing.get_args(kind) if is_union else (kind,)


def _without_none(kind: Any, fits: Callable[[Any], bool]) -> tuple[Any, bool]:
    """Of a union of dataclasses, the one that `fits`."""
    options = [option for option in _options(kind) if option is not type(None)]
    chosen = next(filter(fits, options), options[0]) if len(options) > 1 else options[0]
    return chosen, len(options) < len(_options(kind))


def _within(place: str, part: object) -> str:
    return f"{place}.{part}" if place else str(part)


def _encode(value: Any, kind: Any, folder: Path, place: str) -> Any:
    kind, optional = _without_none(kind, lambda option: isinstance(value, option))
    if value is None:
        if optional:
            return None
        raise TypeError(f"{place} is None, which its annotation does not allow.")
    if kind is float:
        return float(value) if math.isfinite(value) else str(float(value))
    if kind in (str, int, bool):
        return kind(value)
    if kind is pd.DataFrame:
        return _write_table(value, folder / f"{place}.tsv")
    if kind is np.ndarray:
        if value.dtype.kind in "OU":
            return [str(text) for text in value]
        np.save(folder / f"{place}.npy", np.asarray(value, order="C"), allow_pickle=False)
        return {"shape": list(value.shape)}
    if dataclasses.is_dataclass(kind):
        return {
            key: _encode(getattr(value, name), inner, folder, _within(place, key))
            for key, (name, inner) in _fields(kind).items()
        }
    # Files are named by position, since keys may be users' text.
    if typing.get_origin(kind) is tuple:
        inner = typing.get_args(kind)[0]
        return [_encode(item, inner, folder, _within(place, i)) for i, item in enumerate(value)]
    if typing.get_origin(kind) is dict:
        inner = typing.get_args(kind)[1]
        return {
            key: _encode(item, inner, folder, _within(place, i))
            for i, (key, item) in enumerate(value.items())
        }
    raise TypeError(f"{place} is a {kind}, which cannot be stored.")


def _decode(stored: Any, kind: Any, folder: Path, place: str) -> Any:
    if type(stored) in _options(kind):
        return stored
    kind, optional = _without_none(kind, lambda option: {*(stored or ())} <= {*_fields(option)})
    if stored is None and optional:
        return None
    if kind is float and (type(stored) in (int, float) or stored in ("nan", "inf", "-inf")):
        return float(stored)
    if kind is pd.DataFrame:
        return _read_table(stored, folder / f"{place}.tsv")
    if kind is np.ndarray:
        if isinstance(stored, list):
            return np.array(stored, dtype=object)
        array = np.load(folder / f"{place}.npy", allow_pickle=False)
        if list(array.shape) != stored["shape"]:
            raise ValueError(f"{place}.npy has shape {array.shape}, not {stored['shape']}.")
        return array
    if isinstance(kind, type) and dataclasses.is_dataclass(kind) and isinstance(stored, dict):
        parts = {}
        for key, item in stored.items():
            name, inner = _fields(kind)[key]
            parts[name] = _decode(item, inner, folder, _within(place, key))
        return kind(**parts)
    if typing.get_origin(kind) is tuple and isinstance(stored, list | tuple):
        inner = typing.get_args(kind)[0]
        return tuple(_decode(x, inner, folder, _within(place, i)) for i, x in enumerate(stored))
    if typing.get_origin(kind) is dict and isinstance(stored, dict):
        inner = typing.get_args(kind)[1]
        return {
            key: _decode(item, inner, folder, _within(place, i))
            for i, (key, item) in enumerate(stored.items())
        }
    raise ValueError(f"{MANIFEST} has {str(stored)[:40]!r} for {place}, which must be {kind}.")


def _write_table(table: pd.DataFrame, path: Path) -> dict[str, Any]:
    """A named index is stored as the first column. Missing text is stored as empty text."""
    indexed = table.index.name is not None
    if not indexed and table.index.dtype.kind == "O" and len(table):
        raise TypeError(f"The index of {path.stem} would be lost: give it a name.")
    flat = table.reset_index(drop=not indexed, allow_duplicates=True)
    names = [str(name) for name in flat.columns]
    kinds = [_KINDS.get(dtype.kind, "text") for dtype in flat.dtypes]
    flat = flat.set_axis(range(len(names)), axis="columns")
    flat = flat.astype({place: _DTYPES[kind] for place, kind in enumerate(kinds)})
    flat.to_csv(path, sep="\t", index=False, header=names, lineterminator="\n", encoding="utf-8")
    return {"rows": len(flat), "indexed": indexed, "columns": names, "kinds": kinds}


def _read_table(stored: dict[str, Any], path: Path) -> pd.DataFrame:
    names, kinds = stored["columns"], stored["kinds"]
    if not names:
        return pd.DataFrame(index=range(stored["rows"]))
    dialect: dict[str, Any] = {
        "sep": "\t",
        "lineterminator": "\n",
        "keep_default_na": False,
        "skip_blank_lines": False,
    }
    header = pd.read_csv(path, header=None, nrows=1, dtype=object, **dialect).iloc[0].tolist()
    if header != names:
        raise ValueError(f"The header of {path.name} is not the one that {MANIFEST} gives.")
    table = pd.read_csv(
        path,
        header=0,
        names=range(len(names)),
        dtype={place: _DTYPES[kind] for place, kind in enumerate(kinds)},
        na_values={place: [""] for place, kind in enumerate(kinds) if kind == "real"},
        float_precision="round_trip",
        **dialect,
    )
    if len(table) != stored["rows"]:
        raise ValueError(f"{path.name} has {len(table):,} rows, not {stored['rows']:,}.")
    if not stored["indexed"]:
        return table.reset_index(drop=True).set_axis(names, axis="columns")
    return table.set_index(0).rename_axis(names[0]).set_axis(names[1:], axis="columns")
