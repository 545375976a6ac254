"""Asks a dataset a question: joins it to its metadata, and allows for subjects and depth."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from q2_patterns.data.dataset import Dataset
from q2_patterns.data.decisions import Decision, LeftOut
from q2_patterns.data.normalization import NORMALIZATIONS, varying
from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.study.depth_rule import (
    require_overlapping_depths,
    too_shallow_to_match,
    with_depth_check,
    with_depth_rule,
    with_matched_depths,
)
from q2_patterns.study.question import Question
from q2_patterns.study.repeats import with_repeats
from q2_patterns.study.samples import Samples, open_samples
from q2_patterns.study.study import Study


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
    if question.read_depths is not None:
        reads = question.read_depths.to_series()
        also_in["`read_depths`"] = reads.index
        unusable[f"with a blank {reads.name!r}"] = reads.index[reads.isna()]

    set_aside: list[LeftOut] = []
    while True:
        samples = open_samples(
            dataset.sample_ids,
            question,
            also_in=also_in,
            unusable=unusable,
            set_aside=set_aside,
            **joining,
        )
        may_match = _may_match(question, dataset, normalizations)
        study = _study_of(dataset, samples, training, may_match)
        study = replace(study, read_depths=_read_depths(question, study.index))
        study = with_depth_check(with_repeats(study, study.counts, question))
        if not (too_shallow := too_shallow_to_match(study, question)):
            break
        set_aside += too_shallow
    study = with_depth_rule(_noting_surplus(study))
    require_overlapping_depths(study)
    study = replace(study, record=replace(study.record, fingerprint=_digest(study)))
    if other is None:
        return study
    may_match = _may_match(question, other, [other_normalization])
    other_study = _study_of(other, samples, training, may_match)
    other_study = with_depth_check(replace(other_study, design=study.design))
    other_study = with_matched_depths(other_study, f"the {other.name}")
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
        f"only permutation tests leave out {counted(surplus, 'sample')}, drawn at random",
        "Some groups' subjects were sampled more often, which alone would set those groups apart "
        "in such a test. A predictive model is fitted and scored on every sample.",
        method="In permutation tests only, all groups were given as many samples per subject, by "
        f"leaving out {surplus:,} at random.",
    )
    return replace(study, record=study.record.noting(decisions=[decision]))


def _may_match(question: Question, table: Dataset, normalizations: list[str]) -> bool:
    """Values that are ready take no normalisation, so there 'none' is no wish to keep depth."""
    depth_free = all(NORMALIZATIONS[name].depth_free for name in normalizations)
    are_ready = table.reading.kind.are_ready or table.reading.log_base is not None
    return question.depth == "match" and (depth_free or are_ready)


def _read_depths(question: Question, sample_ids: pd.Index) -> np.ndarray | None:
    if question.read_depths is None:
        return None
    reads = question.read_depths.to_series().loc[sample_ids]
    if (reads <= 0).any():
        raise ValueError(
            f"`read_depths` must be numbers of reads, above 0. Correct or blank {reads.name!r} for "
            f"{some_of(sample_ids[reads <= 0])}."
        )
    return reads.to_numpy()


def _digest(study: Study) -> str:
    design = study.design
    labels = None if design.outcome is None else (design.labels, design.outcome.group_names)
    return fingerprint(
        study.sample_ids, study.feature_ids, study.counts, *(labels or ()),
        design.subjects, design.studies, design.strata, design.confounders.columns,
    )  # fmt: skip


def _study_of(table: Dataset, samples: Samples, training: bool, may_match: bool) -> Study:
    rows, reading = table.sample_ids.get_indexer(samples.sample_ids), table.reading
    counts = table.counts[rows]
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
        kind=reading.kind,
        doubt=reading.doubt,
        read_values=None if reading.read_values is None else reading.read_values[rows],
        may_match=may_match,
        log_base=reading.log_base,
    )
