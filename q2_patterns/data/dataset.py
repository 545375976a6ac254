"""A feature table, checked and read once. It knows no outcome."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.data.decisions import Decision, LeftOut
from q2_patterns.data.kinds import KIND_OF_TYPE, Reading, TableKind, ValueKind, read_kind
from q2_patterns.data.normalization import NORMALIZATIONS
from q2_patterns.data.pseudocounts import without_pseudocount
from q2_patterns.data.rows import columns_of_no_sample, features_only
from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.runtime.messages import counted, some_of

if TYPE_CHECKING:
    import biom

_FEATURE_ID = re.compile(r"[ACGT]{50,}|(asv|z?otu)_?\d+|numOtus|label", re.IGNORECASE)


@dataclass(frozen=True)
class Dataset:
    """A table as samples x features, both sorted by id, without the rows that are no features."""

    name: str  # As in "the other table".
    table_type: str | None  # The 'Frequency' of FeatureTable[Frequency].
    sample_ids: pd.Index
    feature_ids: np.ndarray
    counts: sparse.csr_matrix
    reading: Reading
    value_kind: ValueKind
    left_out: tuple[LeftOut, ...]
    decisions: tuple[Decision, ...]

    @classmethod
    def of(cls, table: "biom.Table", table_kind: str = "auto", name: str = "table") -> "Dataset":
        """Checks a table's ids and values, and decides what they are.

        Parameters
        ----------
        table
            Its `type` is that of its artifact, if it came from one.
        table_kind
            The actions' parameter, which overrules the reading unless it is 'auto'.
        name
            What messages call the table.

        Returns
        -------
        Dataset
        """
        if table.is_empty():
            raise ValueError(f"The {name} has no samples or no features.")
        sample_ids = pd.Index([str(sample) for sample in table.ids("sample")], dtype=object)
        row_ids = np.array([str(row) for row in table.ids("observation")], dtype=object)
        _check_ids(name, sample_ids, row_ids)
        by_id = sample_ids.argsort()
        sample_ids = sample_ids[by_id]
        values = sparse.csr_matrix(table.matrix_data.T, dtype=np.float64)[by_id]
        values.eliminate_zeros()
        extra, left_out = columns_of_no_sample(list(sample_ids), values), []
        if extra.any():
            left_out.append(LeftOut("column", "with notes on the features", (*sample_ids[extra],)))
            sample_ids, values = sample_ids[~extra], values[~extra]
        bad = ~np.isfinite(values.data)
        _refuse(name, sample_ids, values, bad, "NaN or infinite", "Fill or remove them.")

        decisions = []
        if (found := without_pseudocount(values, table.type, table_kind)) is not None:
            values, done, reason = found
            decisions.append(Decision("table", f"The {name}", done, reason))
        features = features_only(row_ids, values)
        by_id = np.argsort(features.ids)
        counts = features.values[:, by_id].sorted_indices()
        counts.eliminate_zeros()
        reading, units = read_kind(counts, table.type, table_kind)
        decisions.append(reading.decision(name))
        return cls(
            name, table.type, sample_ids, features.ids[by_id], counts, reading, units,
            (*left_out, *features.left_out), tuple(decisions),
        )  # fmt: skip

    @cached_property
    def fingerprint(self) -> str:
        """The same for any order of the samples and features."""
        return fingerprint(self.sample_ids.to_numpy(), self.feature_ids, self.counts)

    def empty_samples(self) -> pd.Index:
        return self.sample_ids[self.counts.getnnz(axis=1) == 0]

    def require_fit_for(self, normalizations: Iterable[str]) -> None:
        """Stops if any of the normalisations needs abundances, and these are none.

        Parameters
        ----------
        normalizations
            By name.
        """
        strict = [name for name in normalizations if not NORMALIZATIONS[name].allows_negatives]
        if not strict:
            return
        need = f"normalisation {strict[0]!r} needs abundances. Give counts or proportions"
        if self.reading.kind.are_logs:
            raise ValueError(f"`table_kind` says that the values are logarithms, and the {need}.")
        if KIND_OF_TYPE.get(self.table_type) is TableKind.TRANSFORMED:
            raise ValueError(
                f"The {self.name} is a FeatureTable[{self.table_type}], and the {need}."
            )
        fix = f"The {need} or, for values that are already transformed, the normalisation 'none'."
        _refuse(self.name, self.sample_ids, self.counts, self.counts.data < 0, "negative", fix)


def _check_ids(name: str, sample_ids: pd.Index, row_ids: np.ndarray) -> None:
    for noun, ids in (("sample id", sample_ids), ("feature id", row_ids)):
        if broken := [one for one in ids if re.search(r"[\t\r\n]", one)]:
            raise ValueError(
                f"The {name} has {counted(len(broken), noun)} with a tab or a line "
                f"break, which QIIME 2's files cannot hold. Rename them: {some_of(broken)}."
            )
    if all(map(_FEATURE_ID.fullmatch, sample_ids)):
        raise ValueError(
            f"The {name}'s samples look like features, so turn it round: use `qiime feature-table "
            "transpose`. DADA2 in R and mothur write a row for each sample. The samples are "
            f"{some_of(sample_ids)}."
        )


def _refuse(
    name: str, sample_ids: pd.Index, values: sparse.csr_matrix, bad: np.ndarray, kind: str, fix: str
) -> None:
    if bad.any():
        rows = np.unique(np.searchsorted(values.indptr, np.flatnonzero(bad), "right") - 1)
        raise ValueError(
            f"The {name} has {counted(bad.sum(), kind + ' value')}, in "
            f"{counted(rows.size, 'sample')}. {fix} The samples are {some_of(sample_ids[rows])}."
        )
