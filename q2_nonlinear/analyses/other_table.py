"""Reads a second feature table, to relate the first one to."""

from dataclasses import replace

import biom
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import spearmanr

from q2_nonlinear.analyses.two_tables import (
    FOLLOWS_DEPTH,
    OTHER_TABLE,
    OtherValues,
    TwoTables,
    are_common,
    joined_with,
    open_shared,
    shared_samples,
)
from q2_patterns.data.kinds import SHORT_PANEL, TableKind
from q2_patterns.data.normalization import sample_totals
from q2_patterns.data.reads import are_even
from q2_patterns.runtime.memory import dense
from q2_patterns.study import Dataset, Decision, LeftOut, Question, Study, open_study
from q2_patterns.study.common_depth import at_common_depth


def with_other_table(
    table: biom.Table,
    table_kind: str,
    normalization: str,
    question: Question,
    other_table: biom.Table,
    other_table_kind: str,
) -> TwoTables:
    """A NaN in the other table is a blank."""
    given = sparse.csr_matrix(other_table.matrix_data.T)
    blanks = _with_values(given, np.isnan(given.data))
    filled = _with_values(given, np.where(np.isnan(given.data), 0, given.data))
    sample_ids, feature_ids = (
        pd.Index(other_table.ids(axis)) for axis in ("sample", "observation")
    )
    # Among many features, nothing but zeros means that the sample was not measured.
    is_empty = (filled.getnnz(axis=1) == 0) & (feature_ids.size >= SHORT_PANEL)
    is_empty |= blanks.getnnz(axis=1) == feature_ids.size
    shared, left_out = shared_samples(table, "the other table", sample_ids, sample_ids[is_empty])
    left_out.append(
        LeftOut("sample", "only in the other table", tuple(sample_ids.difference(table.ids())))
    )
    study = open_shared(table, table_kind, normalization, question, shared)

    rows = sample_ids.get_indexer(study.sample_ids)
    own = biom.Table(filled[rows].T, feature_ids, study.sample_ids, type=other_table.type)
    dataset = Dataset.of(own, other_table_kind, OTHER_TABLE)
    are_shares, decision = _read_totals(dataset, study)
    other = open_study(
        replace(dataset, decisions=(*dataset.decisions[:-1], decision)),
        Question(depth=question.depth, missing_samples="ignore"),
        "relative" if are_shares else "none",
    )
    too_shallow = np.zeros(other.design.size, dtype=bool)
    # One table without any trace of a shared depth is enough.
    if are_shares and not study.can_thin:
        other, too_shallow = at_common_depth(other, OTHER_TABLE)
    blanks = blanks[rows][:, feature_ids.get_indexer(other.feature_ids)]
    values = _values_of(other, are_shares, study.index, blanks)
    record = study.record.noting(
        left_out=[*left_out, *(group for group in other.record.left_out if group.noun != "sample")],
        decisions=other.record.decisions,
        cautions=other.record.cautions,
    )
    joined = joined_with(study, question, normalization, values, record)
    is_shallow = joined.too_shallow | study.index.isin(other.sample_ids[too_shallow])
    return replace(joined, too_shallow=is_shallow)


def _with_values(matrix: sparse.csr_matrix, values: np.ndarray) -> sparse.csr_matrix:
    changed = sparse.csr_matrix((values, matrix.indices, matrix.indptr), matrix.shape, copy=True)
    changed.eliminate_zeros()
    return changed


def _read_totals(other: Dataset, study: Study) -> tuple[bool, Decision]:
    """Whether the other table is divided by its totals.

    Estimated counts and a metabolome look alike, but only the counts' totals follow the reads.
    """
    reading, totals = other.reading, sample_totals(other.counts)
    reason, kind = reading.reason.replace("`table_kind`", "`other_table_kind`"), reading.kind.value
    are_reads = reading.kind is TableKind.COUNTS and reading.doubt is None
    if reading.kind.totals_are_real or reading.kind.are_logs or not other.value_kind.are_abundances:
        are_shares = False
    elif reading.is_stated or are_reads or reading.kind is TableKind.PROFILE or are_even(totals):
        are_shares = True
    else:
        are_shares = _follow_depth(totals, study)
        follow = "follow" if are_shares else "are not known to follow"
        kind = kind if are_shares else "amounts"
        reason = f"Its values are no plain counts, and its totals {follow} the table's read depth."
    taken = "taken as shares of each sample's total" if are_shares else "ranked as given"
    about = f"The {OTHER_TABLE}"
    overruled_by = "" if reading.is_stated else "`other_table_kind`"
    return are_shares, Decision("table", about, f"{kind}, {taken}", reason, overruled_by)


def _follow_depth(totals: np.ndarray, study: Study) -> bool:
    depths = study.depths
    if depths is None or are_even(depths):
        return False
    return bool(spearmanr(totals, depths, alternative="greater")[1] <= FOLLOWS_DEPTH)


def _values_of(
    other: Study, are_shares: bool, samples: pd.Index, blanks: sparse.csr_matrix
) -> OtherValues:
    """`other` lacks the samples that hold only zeros: real ones, or else without any shares."""
    n_known = samples.size - blanks.getnnz(axis=0)
    is_common = are_common(other.counts, n_known)
    own = dense(other.counts[:, is_common], copies=12)
    if are_shares:
        # A total without the features that have blanks means the same in every sample.
        is_complete = n_known == samples.size
        totals = sample_totals(other.counts[:, is_complete] if is_complete.any() else other.counts)
        own /= np.where(totals > 0, totals, np.nan)[:, np.newaxis]
    values = np.full((samples.size, own.shape[1]), np.nan if are_shares else 0.0)
    values[samples.get_indexer(other.sample_ids)] = own
    values[blanks[:, is_common].nonzero()] = np.nan
    rare = tuple(other.feature_ids[~is_common])
    return OtherValues(other.feature_ids[is_common], values, False, are_shares, rare)
