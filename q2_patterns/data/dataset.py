"""Checks a table's ids and values, before it is joined to anything."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.data.kinds import KIND_OF_TYPE, ValueKind, value_kind_of
from q2_patterns.data.normalization import NORMALIZATIONS, are_whole
from q2_patterns.data.rows import features_only
from q2_patterns.runtime.messages import counted, some_of

if TYPE_CHECKING:
    import biom

_FEATURE_ID = re.compile(r"[ACGT]{50,}|(asv|z?otu)_?\d+|numOtus|label", re.IGNORECASE)


class CheckedTable:
    """A table as samples x features, without the rows that are not features."""

    def __init__(self, table: "biom.Table", name: str, normalization: str | Iterable[str]) -> None:
        if table.is_empty():
            raise ValueError(f"The {name} has no samples or no features.")
        self.name = name
        self.sample_ids = pd.Index([str(sample) for sample in table.ids("sample")], dtype=object)
        row_ids = np.array([str(row) for row in table.ids("observation")], dtype=object)
        self._check_ids(row_ids)
        values = sparse.csr_matrix(table.matrix_data.T, dtype=np.float64, copy=True)
        values.eliminate_zeros()
        self._refuse(values, ~np.isfinite(values.data), "NaN or infinite", "Fill or remove them.")

        self._require_abundances(values, table.type, normalization)

        self.settings = {}
        if table.type == "Composition" and (pseudocount := _pseudocount(values)):
            # Left in, it would be a larger share of shallow samples, and hide which are absent.
            values.data -= pseudocount
            values.eliminate_zeros()
            self.settings[f"pseudocount taken off the {name}"] = f"{pseudocount:g}"
        features = features_only(row_ids, values)
        self.feature_ids, self.counts, self.left_out = (
            features.ids,
            features.values,
            features.left_out,
        )
        self.value_kind = value_kind_of(self.counts, table.type)

    def empty_samples(self) -> pd.Index:
        return self.sample_ids[self.counts.getnnz(axis=1) == 0]

    def _check_ids(self, row_ids: np.ndarray) -> None:
        for noun, ids in (("sample id", self.sample_ids), ("feature id", row_ids)):
            if broken := [name for name in ids if re.search(r"[\t\r\n]", name)]:
                raise ValueError(
                    f"The {self.name} has {counted(len(broken), noun)} with a tab or a line "
                    f"break, which QIIME 2's files cannot hold: {some_of(broken)}. Rename them."
                )
        if all(map(_FEATURE_ID.fullmatch, self.sample_ids)):
            raise ValueError(
                f"The {self.name}'s samples are {some_of(self.sample_ids)}, which look like "
                "features. DADA2 in R and mothur write a row for each sample: turn the table "
                "round with `qiime feature-table transpose`."
            )

    def _require_abundances(
        self, values: sparse.csr_matrix, table_type: str | None, normalization: str | Iterable[str]
    ) -> None:
        names = [normalization] if isinstance(normalization, str) else normalization
        strict = [name for name in names if not NORMALIZATIONS[name].allows_negatives]
        if not strict:
            return
        need = f"normalisation {strict[0]!r} needs abundances. Give counts or proportions"
        if KIND_OF_TYPE.get(table_type) is ValueKind.TRANSFORMED:
            raise ValueError(f"The {self.name} is a FeatureTable[{table_type}], and the {need}.")
        fix = f"The {need} or, for values that are already transformed, the normalisation 'none'."
        self._refuse(values, values.data < 0, "negative", fix)

    def _refuse(self, values: sparse.csr_matrix, bad: np.ndarray, kind: str, fix: str) -> None:
        if bad.any():
            rows = np.unique(np.searchsorted(values.indptr, np.flatnonzero(bad), "right") - 1)
            raise ValueError(
                f"The {self.name} has {counted(bad.sum(), kind + ' value')}, in "
                f"{counted(rows.size, 'sample')}: {some_of(sorted(self.sample_ids[rows]))}. {fix}"
            )


def _pseudocount(values: sparse.csr_matrix) -> float:
    """What `qiime composition add-pseudocount` added to every count, or 0 if that is unclear."""
    if values.nnz < np.prod(values.shape) or not are_whole(values.data):
        return 0
    smallest = values.data.min()
    return smallest if np.count_nonzero(values.data == smallest) > 1 else 0
