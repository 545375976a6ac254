"""Joins feature tables to their samples' metadata."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.data.dataset import Dataset
from q2_patterns.data.decisions import Decision, LeftOut
from q2_patterns.data.kinds import ValueKind
from q2_patterns.data.normalization import (
    NORMALIZATIONS,
    Matrix,
    normalize,
    sample_totals,
    varying,
)
from q2_patterns.data.reads import reads_of
from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.runtime.messages import counted, naming_samples
from q2_patterns.study.depth import check_depth, match_depths
from q2_patterns.study.question import Question
from q2_patterns.study.repeats import with_repeats
from q2_patterns.study.samples import Samples, open_samples


@dataclass(frozen=True)
class Study(Samples):
    """Samples with their counts. Features are sorted by id, and the all-zero ones set aside."""

    counts: sparse.csr_matrix
    feature_ids: np.ndarray
    zero_feature_ids: np.ndarray
    # Of the table as it was given.
    value_kind: ValueKind
    # The same samples in `other_table`.
    other: "Study | None" = None
    # The study before its reads were thinned, if they were.
    unthinned: "Study | None" = None

    @property
    def totals(self) -> np.ndarray:
        return sample_totals(self.counts)

    @property
    def reads(self) -> sparse.csr_matrix | None:
        """The table as counts of reads, if it shows them. Ones for presence are no reads."""
        return reads_of(self.counts) if self.value_kind.are_abundances else None

    def normalized(self, normalization: str) -> Matrix:
        """Fitted on all samples: inside folds, use `fit_normalization` instead."""
        with naming_samples(self.sample_ids):
            return normalize(normalization, self.counts)

    def thinned_to(self, reads: sparse.csr_matrix) -> "Study":
        """With fewer reads of the same features, some of which may have none left."""
        left = reads.getnnz(axis=0) > 0
        lost = LeftOut("feature", "too rare to survive thinning", tuple(self.feature_ids[~left]))
        return replace(
            self,
            unthinned=self.unthinned or self,
            counts=reads[:, left].sorted_indices(),
            feature_ids=self.feature_ids[left],
            zero_feature_ids=np.sort(np.r_[self.zero_feature_ids, self.feature_ids[~left]]),
            record=replace(self.record, n_features=int(left.sum())).noting(left_out=[lost]),
        )

    def lacking(self, feature_ids: Iterable[str]) -> list[str]:
        """Those of `feature_ids` that the table does not list, not even as all zero."""
        listed = {*self.feature_ids, *self.zero_feature_ids}
        return [feature for feature in feature_ids if feature not in listed]

    def counts_of(self, feature_ids: Iterable[str]) -> sparse.csr_matrix:
        """The counts of the given features in their order, zero for those that are not here."""
        columns = pd.Index(self.feature_ids).get_indexer(list(feature_ids))
        found = np.flatnonzero(columns >= 0)
        picker = sparse.csr_matrix(
            (np.ones(found.size), (columns[found], found)), (self.feature_ids.size, columns.size)
        )
        return (self.counts @ picker).sorted_indices()


def open_study(
    dataset: Dataset,
    question: Question,
    normalization: str | Iterable[str] = "relative",
    *,
    other: Dataset | None = None,
    other_normalization: str = "none",
    training: bool = True,
    **joining: Any,
) -> Study:
    """Asks a dataset a question.

    Parameters
    ----------
    dataset, question
        What the data are, and what is asked of them.
    normalization
        Those that will be used. They decide whether negative values are allowed, and whether reads
        may be thinned: one that keeps depth leaves the table alone.
    other, other_normalization
        A second table of the same samples.
    training
        False for a table that is only to be scored, which may have one sample, or nothing that
        varies.
    **joining
        Goes to `open_samples`.

    Returns
    -------
    Study
    """
    normalizations = [normalization] if isinstance(normalization, str) else list(normalization)
    dataset.require_fit_for(normalizations)
    unusable = {"with no reads": dataset.empty_samples(), **joining.pop("unusable", {})}
    also_in = dict(joining.pop("also_in", None) or {})
    if other is not None:
        other.require_fit_for([other_normalization])
        also_in["the other table"] = other.sample_ids
        if other_normalization != "none":
            unusable["with only zeros in the other table"] = other.empty_samples()
    samples = open_samples(
        dataset.sample_ids, question, also_in=also_in, unusable=unusable, **joining
    )
    study = _study_of(dataset, samples, training)
    study = with_repeats(study, study.counts, question)
    study = _with_depth(_noting_surplus(study), normalizations, question)
    study = replace(study, record=replace(study.record, fingerprint=_digest(study)))
    if other is None:
        return study
    other_study = replace(_study_of(other, samples, training), design=study.design)
    other_study = _with_depth(other_study, [other_normalization], question)
    record = study.record.noting(
        {"features of the other table": other_study.feature_ids.size},
        left_out=other_study.record.left_out[len(samples.record.left_out) :],
        decisions=other_study.record.decisions,
    )
    digest = fingerprint(record.fingerprint, other_study.feature_ids, other_study.counts)
    return replace(study, other=other_study, record=replace(record, fingerprint=digest))


def _noting_surplus(study: Study) -> Study:
    surplus = study.design.size - study.design.even_rows.size
    if not surplus:
        return study
    decision = Decision(
        "sampling",
        "Samples per subject",
        f"tests left out {counted(surplus, 'sample')}, drawn at random",
        "Some groups' subjects were sampled more often, which alone would set those groups apart.",
        method=f"So that all groups had as many samples per subject, tests left out {surplus:,}.",
    )
    return replace(study, record=study.record.noting(decisions=[decision]))


def _with_depth(study: Study, normalizations: list[str], question: Question) -> Study:
    if study.design.outcome is None:
        return study
    reads = study.reads
    depths = study.totals if reads is None else sample_totals(reads)
    check = check_depth(depths, study.design, known=reads is not None)
    depth_free = all(NORMALIZATIONS[name].depth_free for name in normalizations)
    may_thin = question.depth == "match" and depth_free
    if reads is not None and may_thin and check.calls_for_matching:
        reads, check = match_depths(reads, study.design, study.sample_ids, check)
        study = study.thinned_to(reads)
    return replace(study, record=replace(study.record, depth=check))


def _digest(study: Study) -> str:
    design = study.design
    labels = None if design.outcome is None else (design.labels, design.outcome.group_names)
    return fingerprint(
        study.sample_ids, study.feature_ids, study.counts, *(labels or ()),
        design.subjects, design.studies, design.strata, design.confounders.columns,
    )  # fmt: skip


def _study_of(table: Dataset, samples: Samples, training: bool) -> Study:
    counts = table.counts[table.sample_ids.get_indexer(samples.sample_ids)]
    present = counts.getnnz(axis=0) > 0
    counts = counts[:, present].sorted_indices()
    feature_ids, zero_ids = table.feature_ids[present], table.feature_ids[~present]
    if training and not (feature_ids.size and varying(counts).any()):
        raise ValueError(
            f"No feature varies across the {counted(counts.shape[0], 'sample')} of the "
            f"{table.name}, so there is nothing to learn. Give a table with samples that differ."
        )
    zeros = LeftOut("feature", f"zero throughout the {table.name}", tuple(zero_ids))
    record = replace(
        samples.record,
        n_features=feature_ids.size,
        decisions=(*table.decisions, *samples.record.decisions),
        given_table=table.fingerprint,
    )
    return Study(
        **{
            **vars(samples),
            "record": record.noting(left_out=[*table.left_out, zeros]),
        },
        counts=counts,
        feature_ids=feature_ids,
        zero_feature_ids=zero_ids,
        value_kind=table.value_kind,
    )
