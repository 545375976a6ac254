"""A table with a second one joined to it, each normalised on its own."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from q2_patterns.runtime.messages import counted, naming_samples
from q2_patterns.study import LeftOut, Record, Study, open_study
from q2_patterns.study.normalization import fit_normalization, varying

if TYPE_CHECKING:
    import biom
    from qiime2 import MetadataColumn

TABLE, OTHER_TABLE = "table", "other table"


@dataclass(frozen=True)
class JoinedTables:
    study: Study
    values: sparse.csr_matrix  # Normalised: the features of the table, then those of the other.
    feature_ids: np.ndarray
    zero_feature_ids: np.ndarray
    blocks: np.ndarray  # Each feature's table.
    normalizations: dict[str, str]  # By table.
    record: Record

    @property
    def tables(self) -> list[tuple[sparse.csr_matrix, str]]:
        """Each table's counts, and the name of its normalisation."""
        counts = (study.counts for study in (self.study, self.study.other) if study is not None)
        return list(zip(counts, self.normalizations.values(), strict=True))

    @cached_property
    def learns_from_samples(self) -> bool:
        """Whether a sample's normalised values depend on the other samples, as with PQN."""
        one_value = np.ones((1, 1))
        names = self.normalizations.values()
        return any(fit_normalization(name, one_value).statistics.size for name in names)

    def normalized_by(self, training: np.ndarray) -> sparse.csr_matrix:
        """`values`, with the normalisations fitted on some rows only."""
        with naming_samples(self.study.sample_ids):
            parts = [
                fit_normalization(name, counts[training]).apply(counts)
                for counts, name in self.tables
            ]
        return sparse.hstack([sparse.csr_matrix(part) for part in parts], format="csr")


def open_joined(
    table: "biom.Table",
    other_table: "biom.Table | None",
    normalization: str,
    other_normalization: str,
    metadata: "MetadataColumn | None" = None,
    subjects: "MetadataColumn | None" = None,
    **joining: Any,
) -> JoinedTables:
    study = open_study(
        table,
        metadata,
        subjects,
        normalization=normalization,
        other_table=other_table,
        other_normalization=other_normalization,
        **joining,
    )
    parts, normalizations = [study.normalized(normalization)], {TABLE: normalization}
    ids, zero_ids = list(study.feature_ids), list(study.zero_feature_ids)
    settings = {"normalisation": normalization}
    if study.other is not None:
        parts.append(study.other.normalized(other_normalization))
        taken = {*ids, *zero_ids}
        ids += distinct_names(study.other.feature_ids, taken, OTHER_TABLE)
        zero_ids += distinct_names(study.other.zero_feature_ids, taken, OTHER_TABLE)
        normalizations[OTHER_TABLE] = other_normalization
        settings["normalisation of the other table"] = other_normalization
    values = sparse.hstack([sparse.csr_matrix(part) for part in parts], format="csr")
    feature_ids, varies = np.array(ids, dtype=object), varying(values)
    if not varies.any():
        raise ValueError(
            f"No feature varies once the table is normalised as {normalization!r}: the samples "
            "differ only in their totals. Give a table with more features, or set "
            "`normalization` to 'none'."
        )
    constant = LeftOut("feature", "with one value in every sample", tuple(feature_ids[~varies]))
    return JoinedTables(
        study=study,
        values=values,
        feature_ids=feature_ids,
        zero_feature_ids=np.array(zero_ids, dtype=object),
        blocks=np.repeat(list(normalizations), [part.shape[1] for part in parts]).astype(object),
        normalizations=normalizations,
        record=study.record.noting(settings, left_out=[constant]),
    )


def distinct_names(names: Iterable[str], taken: set[str], block: str) -> list[str]:
    return [f"{name} ({block})" if name in taken else name for name in names]


def require_subjects(study: Study, fewest: int) -> None:
    count = study.record.n_subjects
    if count is not None and count < fewest:
        raise ValueError(
            f"The column {study.record.subject_column!r} names {counted(count, 'subject')}, and "
            f"at least {fewest} are needed to hold some out. To study the samples of so few "
            "subjects, leave out `subjects`."
        )
