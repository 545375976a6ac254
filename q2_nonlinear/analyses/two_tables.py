"""A study with a second table: their common samples, their size, and any depth that they share."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import biom
import numpy as np
import pandas as pd
from scipy import sparse

from q2_nonlinear.algorithms.pair_tests import correlate_pairs
from q2_nonlinear.algorithms.ranked_tables import (
    KnownRanks,
    RankedTables,
    ranks_of,
    ranks_where_known,
)
from q2_patterns.data.headings import Heading
from q2_patterns.data.normalization import Matrix
from q2_patterns.data.reads import are_even
from q2_patterns.design.codes import varies_within
from q2_patterns.design.design import Design
from q2_patterns.design.significance import HINT, SIGNIFICANT
from q2_patterns.inference.flip_test import flip_test
from q2_patterns.inference.rank_kernels import MOST_AT_LOWEST
from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.runtime.memory import require_memory
from q2_patterns.study import Dataset, LeftOut, Question, Record, Study, open_study
from q2_patterns.study.common_depth import at_common_depth
from q2_patterns.study.depth_rule import allowing_for_depth
from q2_patterns.study.roster import Roster

OTHER_TABLE = "other table"
# What has nothing to do with read depth passes for that in one study of a thousand.
FOLLOWS_DEPTH = 0.001
# Where under this share of the samples repeat a subject, time is a confounder like any other.
FEW_REPEATS = 0.1
# About a minute's work, and five gigabytes.
MOST_PAIRS = 100_000_000
BYTES_PER_PAIR, BYTES_PER_PAIR_OF_SAMPLES = 64, 120


@dataclass(frozen=True)
class OtherValues:
    """The second table, for the study's samples."""

    ids: np.ndarray
    values: np.ndarray  # NaN for a blank.
    are_variables: bool
    are_shares: bool = False
    # Features that too few samples hold, which were never made dense.
    rare_ids: tuple[str, ...] = ()

    @cached_property
    def ranks(self) -> list[KnownRanks]:
        return ranks_where_known(self.values)


@dataclass(frozen=True)
class TwoTables:
    study: Study
    normalization: str
    other: OtherValues
    too_shallow: np.ndarray  # Which samples fall far short of a table's common read depth.
    has_time: bool  # Whether it was given, as `time` or as in 'visit:time'.

    @cached_property
    def values(self) -> Matrix:
        return self.study.normalized(self.normalization)

    @cached_property
    def _ranks(self) -> KnownRanks:
        return ranks_of(self.values)

    @cached_property
    def lacks_time(self) -> bool:
        """Whether a drift within the subjects could link the tables, unseen."""
        design, confounders = self.study.design, self.study.confounders
        if self.has_time or design.size - design.n_subjects < FEW_REPEATS * design.size:
            return False
        times = [confounders[name] for name in confounders if Heading.of(name).names_a_time]
        if any(varies_within(design.subjects, time.to_numpy()).any() for time in times):
            return False
        by_subject = pd.DataFrame(self.other.values).groupby(design.subjects)
        return bool((by_subject.max() > by_subject.min()).any(axis=None))

    def ranked_under(self, design: Design) -> RankedTables:
        return RankedTables.of(self._ranks, self.other.ranks, design, self.too_shallow)


def shared_samples(
    table: biom.Table, source: str, other_ids: Iterable[str], empty_ids: Iterable[str]
) -> tuple[pd.Index, list[LeftOut]]:
    """Two kinds of measurement seldom cover the same samples, so that is no error."""
    roster = Roster(table.ids(), "ignore")
    roster.keep_those_in(source, other_ids)
    roster.leave_out(f"with no values in {source}", empty_ids)
    return roster.ids, roster.left_out


def open_shared(
    table: biom.Table, table_kind: str, normalization: str, question: Question, shared: pd.Index
) -> Study:
    dataset = Dataset.of(table.filter(set(shared), inplace=False), table_kind)
    return open_study(dataset, question, normalization)


def joined_with(
    study: Study, question: Question, normalization: str, other: OtherValues, record: Record
) -> TwoTables:
    _require_room(study, other)
    record = replace(record, fingerprint=fingerprint(record.fingerprint, other.ids, other.values))
    study, too_shallow = _with_depth_rule(replace(study, record=record), other)
    is_marked = any(entry.endswith(":time") for entry in question.confounder_columns or ())
    return TwoTables(
        study, normalization, other, too_shallow, is_marked or question.time is not None
    )


def _require_room(study: Study, other: OtherValues) -> None:
    size, n_others = study.design.size, other.ids.size
    n_features = int(are_common(study.counts, size).sum())
    fix = "Keep fewer features, with `qiime taxa collapse` or `feature-table filter-features`."
    if n_features * n_others > MOST_PAIRS:
        raise ValueError(
            f"There are too many pairs to test. {fix} The tables have {n_features:,} and "
            f"{n_others:,} common features, and the limit is {MOST_PAIRS:,} pairs."
        )
    require_memory(BYTES_PER_PAIR * n_features * n_others, "Testing every pair", fix)
    require_memory(
        BYTES_PER_PAIR_OF_SAMPLES * size**2,
        f"Relating {size:,} samples",
        "Keep fewer samples, with `qiime feature-table filter-samples`.",
    )


def are_common(counts: sparse.csr_matrix, n_known: np.ndarray | int) -> np.ndarray:
    return counts.getnnz(axis=0) >= np.floor((1 - MOST_AT_LOWEST) * n_known)


def _with_depth_rule(study: Study, other: OtherValues) -> tuple[Study, np.ndarray]:
    """Depth makes false links only if the other table follows it too.

    Thinning to one depth can cost a third of the taxa, so it is kept for the plain cases, such as
    two tables from one run. A curve through the depths serves for a mere hint.
    """
    none, depths = np.zeros(study.design.size, dtype=bool), study.depths
    is_allowed_for = study.read_depths is not None and not study.can_thin
    if depths is None or are_even(depths) or is_allowed_for:
        return study, none
    tables = RankedTables.of(ranks_of(depths[:, np.newaxis]), other.ranks, study.design)
    if not (tables.x.size and tables.y.size):
        return study, none
    p_value = min(flip_test(tables.kernels).p_value, correlate_pairs(tables)[0].q_values.min())
    if p_value > HINT:
        return study, none
    if not study.may_match:
        return at_common_depth(study) if p_value <= SIGNIFICANT else (study, none)
    if study.can_thin and p_value <= FOLLOWS_DEPTH:
        thinned, too_shallow = at_common_depth(study)
        if thinned.unthinned is not None:
            return thinned, too_shallow
    what = "The variables" if other.are_variables else "The other table's features"
    return allowing_for_depth(study, f"{what} may follow read depth (p = {p_value:.2g})."), none
