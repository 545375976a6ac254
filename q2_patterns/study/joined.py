"""A table with a second one joined to it, each normalised on its own."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from q2_patterns.data.normalization import fit_normalization, varying
from q2_patterns.runtime.messages import counted, naming_samples
from q2_patterns.study import Dataset, LeftOut, Question, Record, Study, open_study
from q2_patterns.study.common_depth import at_common_depth
from q2_patterns.study.new_samples import normalized_like

if TYPE_CHECKING:
    import biom

# Where a feature or variable comes from.
TABLE, OTHER_TABLE, METADATA = "table", "other table", "metadata"


@dataclass(frozen=True)
class JoinedParameters:
    normalization: str  # Of the first table.


@dataclass(frozen=True)
class JoinedTables:
    study: Study
    values: sparse.csr_matrix  # Normalised: the features of the table, then those of the other.
    feature_ids: np.ndarray
    zero_feature_ids: np.ndarray
    blocks: np.ndarray  # Each feature's table.
    normalizations: dict[str, str]  # By table.
    record: Record
    too_shallow: np.ndarray  # Which samples fall far short of the common read depth.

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
        """`values`, with the normalisations fitted on some rows only.

        Parameters
        ----------
        training
            The rows to fit on.

        Returns
        -------
        sparse.csr_matrix
            Of all the samples.
        """
        with naming_samples(self.study.sample_ids):
            parts = [
                fit_normalization(name, counts[training]).apply(counts)
                for counts, name in self.tables
            ]
        return sparse.hstack([sparse.csr_matrix(part) for part in parts], format="csr")

    def like(self, new: Study) -> sparse.csr_matrix:
        """The `values` of further samples, normalised as fitted on ours.

        Parameters
        ----------
        new
            With the same tables as ours.

        Returns
        -------
        sparse.csr_matrix
        """
        pairs = [(self.study, new), (self.study.other, new.other)]
        parts = [
            normalized_like(own, other, name)[:, : own.feature_ids.size]
            for (own, other), name in zip(pairs, self.normalizations.values(), strict=False)
            if own is not None and other is not None
        ]
        return sparse.hstack([sparse.csr_matrix(part) for part in parts], format="csr")


def open_joined(
    dataset: Dataset,
    other_table: "biom.Table | None",
    question: Question,
    normalization: str,
    other_normalization: str,
    **joining: Any,
) -> JoinedTables:
    """Asks a question of a dataset and of any second table, and joins their normalised values.

    Parameters
    ----------
    dataset, question, normalization, other_normalization, **joining
        As for `open_study`. Without an outcome, the question's `depth` asks for one common depth.
    other_table
        A second table of the same samples.

    Returns
    -------
    JoinedTables
    """
    study = open_study(
        dataset,
        question,
        normalization,
        other=None if other_table is None else Dataset.of(other_table, name=OTHER_TABLE),
        other_normalization=other_normalization,
        **joining,
    )
    too_shallow = np.zeros(study.design.size, dtype=bool)
    if study.design.outcome is None and question.depth is not None:
        study, too_shallow = at_common_depth(study)
        if study.other is not None:
            other = replace(study.other, record=study.record)
            other, also = at_common_depth(other, OTHER_TABLE)
            record = replace(other.record, n_features=study.record.n_features)
            study, too_shallow = replace(study, other=other, record=record), too_shallow | also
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
        record=study.record.noting(
            settings, parameters=JoinedParameters(normalization), left_out=[constant]
        ),
        too_shallow=too_shallow,
    )


def distinct_names(names: Iterable[str], taken: set[str], block: str) -> list[str]:
    """Tells a second table's names from those of the first.

    Parameters
    ----------
    names, taken
        The new names, and those in use.
    block
        What is put in brackets after a name that is in use.

    Returns
    -------
    list of str
    """
    return [f"{name} ({block})" if name in taken else name for name in names]


def require_subjects(study: Study, fewest: int) -> None:
    """Stops if the given subjects are too few to hold some out.

    Parameters
    ----------
    study
        One without `subjects` passes.
    fewest
        How many are needed.
    """
    count = study.record.n_subjects
    if study.record.subject_column is not None and count is not None and count < fewest:
        raise ValueError(
            f"The column {study.record.subject_column!r} names {counted(count, 'subject')}, and "
            f"at least {fewest} are needed to hold some out. To study the samples of so few "
            "subjects, leave out `subjects`."
        )
