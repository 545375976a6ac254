"""Finds samples that are not independent: copies, and subjects that the user did not name."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from q2_patterns.data.decisions import Decision
from q2_patterns.design.codes import crossed, first_rows
from q2_patterns.design.design import Design
from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.runtime.messages import counted
from q2_patterns.runtime.shared_work import once
from q2_patterns.study.question import Question
from q2_patterns.study.samples import Known, Samples
from q2_patterns.study.subject_names import (
    names_in_columns,
    names_in_ids,
    names_of_subjects,
    question_about,
)
from q2_patterns.study.twins import subjects_of_twins

# Simpler samples can be equal by chance.
FEWEST_VALUES_OF_A_COPY = 8


def with_repeats(samples: Known, table: sparse.csr_matrix, question: Question) -> Known:
    """Adds to the given subjects the copies and the twins, or stops to ask about a name."""
    if question.independent_samples is None:
        return samples
    design = samples.design
    labels = None if design.outcome is None else design.labels
    with_copies, subjects = once(
        lambda: fingerprint(
            "subjects", question.independent_samples, question.subjects is None, table, labels,
            design.subjects, design.confounders.cells, design.confounders.columns,
        ),
        lambda: _subjects_in(samples, table, question),
    )  # fmt: skip
    n_copies = design.subjects.max() - with_copies.max()
    n_repeats = with_copies.max() - subjects.max()
    if not n_copies + n_repeats:
        return samples
    samples = samples.with_subjects(subjects)
    record = replace(samples.record, n_copies=n_copies, n_repeats=n_repeats)
    decisions = [_inferred(samples.design)] if n_repeats else []
    return replace(samples, record=record.noting(decisions=decisions))


def _subjects_in(
    samples: Samples, table: sparse.csr_matrix, question: Question
) -> tuple[np.ndarray, np.ndarray]:
    """Codes that join the copies to the given subjects, and codes that add those that are found."""
    design = samples.design
    with_copies = joined(design.subjects, copies(table))
    if question.independent_samples:
        return with_copies, with_copies
    names = [
        *names_in_columns(_unused_columns(samples, question), design.subjects),
        *names_in_ids(samples.sample_ids),
    ]
    if found := names_of_subjects(names, table, replace(design, subjects=with_copies)):
        raise ValueError(question_about(found, samples.sample_ids, question.subjects is not None))
    if question.subjects is not None:
        return with_copies, with_copies
    # Copies would pass for twins, so the search sees one of each.
    distinct = first_rows(with_copies)
    twins = subjects_of_twins(table[distinct], design.take(distinct))
    return with_copies, with_copies if twins is None else twins[with_copies]


def _unused_columns(samples: Samples, question: Question) -> pd.DataFrame:
    if question.confounders is None:
        return pd.DataFrame()
    roles = question.metadata, question.subjects, question.studies, question.read_depths
    used = [*samples.confounders, *(column.name for column in roles if column is not None)]
    given = question.confounders.to_dataframe()
    return given.drop(columns=used, errors="ignore").loc[samples.sample_ids]


def _inferred(design: Design) -> Decision:
    return Decision(
        "subjects",
        "Subjects",
        f"{counted(design.n_subjects, 'subject')}, inferred from the table",
        "Nothing names them, but many samples have a near twin, as those of one subject do.",
        overruled_by="`subjects` or `independent_samples`",
    )


def copies(table: sparse.csr_matrix) -> np.ndarray:
    """Finds the samples that have the same proportions.

    Parameters
    ----------
    table
        Samples x features.

    Returns
    -------
    np.ndarray
        A code for each sample, which copies share.
    """
    digests = list(map(str, range(table.shape[0])))
    # Only samples that hold the same features need to be compared.
    holdings = crossed(table.sign() @ np.sqrt(np.arange(1, table.shape[1] + 1)))
    for row in np.flatnonzero(np.bincount(holdings)[holdings] > 1):
        entries = slice(table.indptr[row], table.indptr[row + 1])
        values = table.data[entries]
        if np.unique(values).size >= FEWEST_VALUES_OF_A_COPY:
            shares = (values / np.abs(values).sum()).astype(np.float32)
            digests[row] = fingerprint(table.indices[entries], shares)
    return crossed(np.array(digests))


def joined(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Joins two groupings of the same samples.

    Parameters
    ----------
    one, other
        Codes without gaps.

    Returns
    -------
    np.ndarray
        Codes under which samples are together if either grouping has them together.
    """
    leaders = np.concatenate([first_rows(codes)[codes] for codes in (one, other)])
    links = np.ones(leaders.size), (np.tile(np.arange(one.size), 2), leaders)
    graph = sparse.csr_matrix(links, (one.size, one.size))
    return connected_components(graph, directed=False)[1].astype(np.int64)
