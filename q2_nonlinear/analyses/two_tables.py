"""Opens a table together with a second one, or with metadata columns, on their common samples."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import biom
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import spearmanr

from q2_patterns.data.cells import Column, UnreadableColumn
from q2_patterns.data.columns import read_variable
from q2_patterns.data.kinds import SHORT_PANEL, TableKind
from q2_patterns.data.labels import natural_order
from q2_patterns.data.normalization import Matrix, sample_totals
from q2_patterns.data.reads import are_even
from q2_patterns.inference.rank_kernels import MOST_AT_LOWEST
from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.runtime.memory import dense
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.study import Dataset, Decision, LeftOut, Question, Record, Study, open_study
from q2_patterns.study.common_depth import at_common_depth
from q2_patterns.study.roster import Roster

if TYPE_CHECKING:
    from qiime2 import Metadata

OTHER_TABLE = "other table"
# Totals that are real pass for read depth in one study of a thousand.
FOLLOWS_DEPTH = 0.001
# More columns than this are told of together, apart from those that are no plain numbers.
MOST_COLUMNS_TOLD = 10


@dataclass(frozen=True)
class OtherValues:
    """The second table, for the study's samples."""

    ids: np.ndarray
    values: np.ndarray  # NaN for a blank.
    are_variables: bool
    are_shares: bool = False
    # Features that too few samples hold, which were never made dense.
    rare_ids: tuple[str, ...] = ()


@dataclass(frozen=True)
class TwoTables:
    study: Study
    values: Matrix  # The study's, normalised.
    normalization: str
    other: OtherValues
    too_shallow: np.ndarray  # Which samples fall far short of a table's common read depth.
    record: Record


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
    shared, left_out = _overlap(table, "the other table", sample_ids, sample_ids[is_empty])
    left_out.append(
        LeftOut("sample", "only in the other table", tuple(sample_ids.difference(table.ids())))
    )
    study, too_shallow = _open(table, table_kind, normalization, question, shared)

    rows = sample_ids.get_indexer(study.sample_ids)
    own = biom.Table(filled[rows].T, feature_ids, study.sample_ids, type=other_table.type)
    dataset = Dataset.of(own, other_table_kind, OTHER_TABLE)
    are_shares, decision = _read_totals(dataset, other_table_kind != "auto", study)
    other = open_study(
        replace(dataset, decisions=(*dataset.decisions[:-1], decision)),
        Question(depth=question.depth, missing_samples="ignore"),
        "relative" if are_shares else "none",
    )
    if are_shares:
        other, also_shallow = at_common_depth(other, OTHER_TABLE)
        too_shallow[study.index.get_indexer(other.sample_ids)] |= also_shallow
    blanks = blanks[rows][:, feature_ids.get_indexer(other.feature_ids)]
    values = _values_of(other, are_shares, study.index, blanks)
    record = study.record.noting(
        left_out=[*left_out, *(group for group in other.record.left_out if group.noun != "sample")],
        decisions=other.record.decisions,
        cautions=other.record.cautions,
    )
    return _joined(study, normalization, values, too_shallow, record)


def _with_values(matrix: sparse.csr_matrix, values: np.ndarray) -> sparse.csr_matrix:
    changed = sparse.csr_matrix((values, matrix.indices, matrix.indptr), matrix.shape, copy=True)
    changed.eliminate_zeros()
    return changed


def _read_totals(other: Dataset, is_stated: bool, study: Study) -> tuple[bool, Decision]:
    """Whether the other table is divided by its totals.

    Estimated counts and a metabolome look alike, but only the counts' totals follow the reads.
    """
    reading, totals = other.reading, sample_totals(other.counts)
    reason, kind = reading.reason.replace("`table_kind`", "`other_table_kind`"), reading.kind.value
    are_reads = reading.kind is TableKind.COUNTS and reading.doubt is None
    if reading.kind.totals_are_real or reading.kind.are_logs or not other.value_kind.are_abundances:
        are_shares = False
    elif is_stated or are_reads or reading.kind is TableKind.PROFILE or are_even(totals):
        are_shares = True
    else:
        are_shares = _follow_depth(totals, study)
        follow = "follow" if are_shares else "are not known to follow"
        kind = kind if are_shares else "amounts"
        reason = f"Its values are no plain counts, and its totals {follow} the table's read depth."
    taken = "taken as shares of each sample's total" if are_shares else "ranked as given"
    about = f"The {OTHER_TABLE}"
    return are_shares, Decision("table", about, f"{kind}, {taken}", reason, "`other_table_kind`")


def _follow_depth(totals: np.ndarray, study: Study) -> bool:
    depths = (study.unthinned or study).depths
    if depths is None or are_even(depths):
        return False
    return bool(spearmanr(totals, depths, alternative="greater")[1] <= FOLLOWS_DEPTH)


def _values_of(
    other: Study, are_shares: bool, samples: pd.Index, blanks: sparse.csr_matrix
) -> OtherValues:
    """`other` lacks the samples that hold only zeros: real ones, or else without any shares."""
    n_known = samples.size - blanks.getnnz(axis=0)
    is_common = other.counts.getnnz(axis=0) >= np.floor((1 - MOST_AT_LOWEST) * n_known)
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


def with_variables(
    table: biom.Table,
    table_kind: str,
    normalization: str,
    question: Question,
    variables: "Metadata",
    names: Sequence[str] | None,
) -> TwoTables:
    """A column of groups gives a variable of zeros and ones for each, or one if it has two."""
    given = variables.to_dataframe()
    if unknown := [name for name in names or () if name not in given]:
        raise ValueError(
            f"`variable_columns` must name columns of `variables`. It names {some_of(unknown)}, "
            f"and the columns are {some_of(given.columns)}."
        )
    given = given[sorted(set(names or given.columns))]
    empty = given.index[given.isna().all(axis="columns")]
    shared, left_out = _overlap(table, "the variables", given.index, empty)
    study, too_shallow = _open(table, table_kind, normalization, question, shared)

    roles = question.subjects, question.read_depths
    taken = {*study.confounders, *(column.name for column in roles if column is not None)}
    in_design = [name for name in given if name in taken]
    left_out.append(LeftOut("column", "that the design already uses", tuple(in_design)))
    roster, columns, cautions = Roster(study.sample_ids, None), [], []
    for name, cells in given.drop(columns=in_design).items():
        try:
            columns.append(read_variable(roster.take(roster.read(cells)), study.design.subjects))
        except UnreadableColumn as error:
            if names:
                raise
            left_out.append(LeftOut("column", "that could not be read", (name,)))
            cautions.append(f"A variable was left out. {error}")
    numbers = {name: values for column in columns for name, values in _as_numbers(column).items()}
    frame = pd.DataFrame(numbers, study.sample_ids, dtype=float)
    other = OtherValues(frame.columns.to_numpy(dtype=object), frame.to_numpy(), are_variables=True)
    record = study.record.noting(left_out=left_out, cautions=cautions, decisions=_told(columns))
    return _joined(study, normalization, other, too_shallow, record)


def _as_numbers(column: Column) -> dict[str, pd.Series]:
    values = column.values
    if column.is_number:
        return {str(values.name): values}
    shares = values.value_counts(normalize=True)
    # A column of ids would give a variable for each sample, and none could be tested.
    levels = natural_order(shares.index[shares >= 1 - MOST_AT_LOWEST - 1e-9])
    if not levels:
        return {str(values.name): pd.Series(np.nan, values.index)}
    if shares.size == 2:
        levels = levels[-1:]
    return {f"{values.name}: {level}": (values == level).where(values.notna()) for level in levels}


def _told(columns: Sequence[Column]) -> list[Decision]:
    plain = [column for column in columns if column.decision.reading == "a number"]
    if len(plain) <= MOST_COLUMNS_TOLD:
        return [column.decision for column in columns]
    names = some_of(column.values.name for column in plain)
    together = Decision(
        "column", f"{counted(len(plain), 'column')} of variables", "numbers", f"They are {names}."
    )
    others = [column.decision for column in columns if column.decision.reading != "a number"]
    return [together, *others]


def _overlap(
    table: biom.Table, source: str, other_ids: Iterable[str], empty_ids: Iterable[str]
) -> tuple[pd.Index, list[LeftOut]]:
    """Two kinds of measurement seldom cover the same samples, so that is no error."""
    roster = Roster(table.ids(), "ignore")
    roster.keep_those_in(source, other_ids)
    roster.leave_out(f"with no values in {source}", empty_ids)
    return roster.ids, roster.left_out


def _open(
    table: biom.Table, table_kind: str, normalization: str, question: Question, shared: pd.Index
) -> tuple[Study, np.ndarray]:
    dataset = Dataset.of(table.filter(set(shared), inplace=False), table_kind)
    return at_common_depth(open_study(dataset, question, normalization))


def _joined(
    study: Study, normalization: str, other: OtherValues, too_shallow: np.ndarray, record: Record
) -> TwoTables:
    digest = fingerprint(record.fingerprint, other.ids, other.values)
    record = replace(record, fingerprint=digest)
    return TwoTables(
        study, study.normalized(normalization), normalization, other, too_shallow, record
    )
