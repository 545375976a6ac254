"""Hands feature tables to the actions, with a normalisation that fits each table's type."""

import functools
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import biom
import h5py
from q2_types.feature_table import BIOMV210Format
from scipy import sparse

from q2_patterns.data.kinds import fitting_normalization

_TABLE_OF_PARAMETER = {
    "normalization": "table",
    "normalizations": "table",
    "scan_normalizations": "table",
    "other_normalization": "other_table",
}


def read_table(file: BIOMV210Format) -> biom.Table:
    """The table of an artifact, whose `type` is the 'Frequency' of FeatureTable[Frequency]."""
    path = Path(str(file))
    # biom's own reader fails on any id that is not ASCII, such as β-Alanine.
    with h5py.File(path) as stored:
        features, samples = (
            [name.decode() for name in stored[f"{axis}/ids"][:]]
            for axis in ("observation", "sample")
        )
        arrays = tuple(
            stored[f"observation/matrix/{name}"][:] for name in ("data", "indices", "indptr")
        )
    values = sparse.csr_matrix(arrays, shape=(len(features), len(samples)))
    # QIIME 2 tells a method nothing of an input's type, but its archive does.
    archive = (path.parents[1] / "metadata.yaml").read_text(encoding="utf-8")
    return biom.Table(values, features, samples, type=re.findall(r"Table\[(\w+)", archive)[0])


def reading_tables(action: Callable[..., Any]) -> Callable[..., Any]:
    """The method as QIIME 2 calls it: with files where it takes a `biom.Table`."""
    signature = inspect.signature(action)
    tables = [name for name, spec in signature.parameters.items() if spec.annotation is biom.Table]
    if not tables:
        return action

    @functools.wraps(action)
    def with_tables(**arguments: Any) -> Any:
        arguments |= {name: _read(arguments[name]) for name in tables}
        for parameter, table in _TABLE_OF_PARAMETER.items():
            if arguments.get(parameter) and arguments.get(table) is not None:
                arguments[parameter] = _fitted(arguments[parameter], arguments[table])
        return action(**arguments)

    taking_files = [
        spec.replace(annotation=BIOMV210Format) if name in tables else spec
        for name, spec in signature.parameters.items()
    ]
    with_tables.__signature__ = signature.replace(parameters=taking_files)  # type: ignore[attr-defined]
    return with_tables


def _read(files: BIOMV210Format | list[BIOMV210Format] | None) -> Any:
    if isinstance(files, list):
        return [read_table(file) for file in files]
    return None if files is None else read_table(files)


def _fitted(names: str | list[str], table: biom.Table) -> str | list[str]:
    fit = functools.partial(fitting_normalization, values=table.matrix_data, table_type=table.type)
    return fit(names) if isinstance(names, str) else list(dict.fromkeys(map(fit, names)))
