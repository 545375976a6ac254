"""Hands feature tables to the actions, with a normalisation that fits each table."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import biom
import h5py
import qiime2
from q2_types.feature_table import BIOMV210Format
from scipy import sparse

from q2_patterns.data.kinds import fitting_normalization

_TABLE_OF_PARAMETER = {
    "normalization": "table",
    "normalizations": "table",
    "scan_normalizations": "table",
    "other_normalization": "other_table",
}


def read_table(artifact: qiime2.Artifact) -> biom.Table:
    """Reads a feature table together with its type.

    Parameters
    ----------
    artifact : qiime2.Artifact
        A `FeatureTable` of any type.

    Returns
    -------
    biom.Table
        Its `type` is the 'Frequency' of FeatureTable[Frequency].
    """
    file = artifact.view(BIOMV210Format)
    # biom's own reader fails on any id that is not ASCII, such as β-Alanine.
    with h5py.File(str(file)) as stored:
        features, samples = (
            [name.decode() for name in stored[f"{axis}/ids"][:]]
            for axis in ("observation", "sample")
        )
        arrays = tuple(
            stored[f"observation/matrix/{name}"][:] for name in ("data", "indices", "indptr")
        )
    values = sparse.csr_matrix(arrays, shape=(len(features), len(samples)))
    return biom.Table(values, features, samples, type=artifact.type.fields[0].name)


def pass_tables_as_artifacts(signature: Any) -> None:
    """Has QIIME 2 hand a registered method each table's artifact, which alone knows its type.

    A view says nothing of the type. QIIME 2 leaves an input that has no view as it is, but
    registers no such method, so the view is taken off afterwards.

    Parameters
    ----------
    signature
        Of a registered method. It is changed in place.
    """
    for name, spec in signature.inputs.items():
        if spec.view_type is biom.Table:
            as_given = spec.duplicate(view_type=spec.NOVALUE)
            signature.inputs[name] = signature.signature_order[name] = as_given


def reading_tables(action: Callable[..., Any]) -> Callable[..., Any]:
    """The method as QIIME 2 calls it: with artifacts where it takes a `biom.Table`.

    Parameters
    ----------
    action
        A function that takes tables.

    Returns
    -------
    Callable
        It also gives the function the normalisations that fit those tables.
    """
    signature = inspect.signature(action)
    tables = [name for name, spec in signature.parameters.items() if spec.annotation is biom.Table]
    if not tables:
        return action

    @functools.wraps(action)
    def with_tables(**arguments: Any) -> Any:
        arguments |= {name: _read(arguments[name]) for name in tables}
        for parameter, table in _TABLE_OF_PARAMETER.items():
            if arguments.get(parameter) and arguments.get(table) is not None:
                kind = arguments.get("table_kind", "auto") if table == "table" else "auto"
                arguments[parameter] = _fitted(arguments[parameter], arguments[table], kind)
        return action(**arguments)

    return with_tables


def _read(given: qiime2.Artifact | list[qiime2.Artifact] | None) -> Any:
    if isinstance(given, list):
        return [read_table(artifact) for artifact in given]
    return None if given is None else read_table(given)


def _fitted(names: str | list[str], table: biom.Table, table_kind: str) -> str | list[str]:
    def fit(name: str) -> str:
        return fitting_normalization(name, table.matrix_data, table.type, table_kind)

    return fit(names) if isinstance(names, str) else list(dict.fromkeys(map(fit, names)))
