"""Two tables of the same samples as ranks, seen through one frame. The second may have blanks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from q2_patterns.data.normalization import Matrix
from q2_patterns.design.codes import averaging, crossed, members
from q2_patterns.design.confounders import LARGE_CELL, Adjustment
from q2_patterns.design.design import Design
from q2_patterns.design.frame import NOISE, Frame
from q2_patterns.inference.flip_test import FramedKernel
from q2_patterns.inference.rank_kernels import (
    framed_columns,
    plain_and_whitened,
    standard_ranks,
)

# Five subjects have 16 flips, so even a perfect match would give p = 0.06.
FEWEST_SUBJECTS = 6
# Slopes for each cell are taken only while they leave most of the samples' freedom.
SAMPLES_PER_SLOPE = 5


@dataclass(frozen=True)
class KnownRanks:
    """The features of a table that are known in the same samples, and vary enough among them."""

    rows: np.ndarray
    features: np.ndarray  # Their columns in that table.
    ranks: np.ndarray


@dataclass(frozen=True)
class KnownPart:
    """`KnownRanks` of the second table, once they are framed."""

    rows: np.ndarray
    frame: Frame  # Of those samples.
    features: np.ndarray  # Their columns in `RankedTables.y`.
    y: np.ndarray  # Those samples x those features, framed.
    presence_shares: np.ndarray  # Of those features.


@dataclass(frozen=True)
class RankedTables:
    """The first table is `x`, and the second `y`. Make one with `RankedTables.of`."""

    design: Design
    confounders: Adjustment
    frame: Frame
    ranks: np.ndarray  # Samples x the features of `x`, before framing.
    x: np.ndarray
    # A blank holds what the confounders and the subject's other samples predict: no evidence.
    y: np.ndarray
    parts: list[KnownPart]
    # The columns of the given tables that `x` and `y` hold.
    x_features: np.ndarray
    y_features: np.ndarray

    @classmethod
    def of(
        cls,
        table: KnownRanks,
        other: Sequence[KnownRanks],
        design: Design,
        too_shallow: np.ndarray | None = None,
    ) -> "RankedTables":
        """Leaves out the features that the confounders fix, or that too few subjects have.

        `too_shallow` marks the samples that stay short of the reads of the rest, which could show
        in both tables.
        """
        columns = [design.confounders.columns, _slopes_by_cell(design)]
        if too_shallow is not None:
            columns.append(too_shallow)
        confounders = Adjustment(design.confounders.cells, np.column_stack(columns))
        frame = frame_of(design.subjects, confounders)
        x = framed_columns(frame, _widely_held(table.ranks, frame))
        varies = x.any(axis=0)

        parts = [part for known in other if (part := _framed(known, design, confounders))]
        y_features = np.sort(np.concatenate([np.empty(0, int), *(part.features for part in parts)]))
        parts = [replace(part, features=y_features.searchsorted(part.features)) for part in parts]
        weights = np.zeros((design.size, y_features.size))
        for part in parts:
            weights[np.ix_(part.rows, part.features)] = part.frame.shrink(part.y)
        y = frame.unshrink(weights)
        y *= np.sqrt(frame.degrees_of_freedom) / np.linalg.norm(y, axis=0)
        return cls(
            design, confounders, frame, table.ranks[:, varies], x[:, varies], y, parts,
            table.features[varies], y_features,
        )  # fmt: skip

    @cached_property
    def kernels(self) -> list[tuple[FramedKernel, FramedKernel]]:
        """The two tables' plain kernels, and their whitened ones."""
        of_x, of_y = (plain_and_whitened(self.frame, side) for side in (self.x, self.y))
        return list(zip(of_x, of_y, strict=True))

    def x_within(self, part: KnownPart) -> np.ndarray:
        """`x` for the part's samples. A feature that is rare among those is all zeros."""
        if part.rows.size == self.frame.size:
            return self.x
        return framed_columns(part.frame, _widely_held(self.ranks[part.rows], part.frame))

    def x_presence_shares_within(self, part: KnownPart) -> np.ndarray:
        if part.rows.size == self.frame.size:
            return self._x_presence_shares
        return _presence_shares(self.ranks[part.rows])

    @cached_property
    def _x_presence_shares(self) -> np.ndarray:
        return _presence_shares(self.ranks)


def ranks_of(values: Matrix) -> KnownRanks:
    """Of a table without blanks."""
    ranks, features = standard_ranks(values)
    return KnownRanks(np.arange(len(ranks)), features, ranks)


def ranks_where_known(values: np.ndarray) -> list[KnownRanks]:
    """Of a table with NaN for a blank."""
    if not values.size:
        return []
    patterns = np.packbits(np.isnan(values), axis=0).T
    found = []
    for features in members(np.unique(patterns, axis=0, return_inverse=True)[1].ravel()):
        rows = np.flatnonzero(~np.isnan(values[:, features[0]]))
        if rows.size >= FEWEST_SUBJECTS:
            ranks, kept = standard_ranks(values[np.ix_(rows, features)])
            found.append(KnownRanks(rows, features[kept], ranks))
    return found


def frame_of(subjects: np.ndarray, confounders: Adjustment) -> Frame:
    return Frame.of_samples(crossed(subjects), confounders.cells, confounders.columns)


def free_subjects(frame: Frame) -> float:
    """The subjects' degrees of freedom that the confounders leave."""
    return round((frame.subjects.max() + 1) * frame.free_share, 9)


def _presence_shares(ranks: np.ndarray) -> np.ndarray:
    """The share of each column's variance that lies between its lowest value and all the others."""
    at_lowest = (ranks == ranks.min(axis=0)).mean(axis=0)
    between = at_lowest * (ranks.mean(axis=0) - ranks.min(axis=0)) ** 2
    return between / np.maximum((1 - at_lowest) * ranks.var(axis=0), NOISE)


def _widely_held(ranks: np.ndarray, frame: Frame) -> np.ndarray:
    """With zeros for a feature that sets under five subjects apart from all the rest.

    Among thousands of pairs of such features, some match perfectly by chance.
    """
    means = averaging(frame.subjects)
    ends = ranks.min(axis=0), ranks.max(axis=0)
    n_apart = np.minimum(*(np.count_nonzero(means @ (ranks != end), axis=0) for end in ends))
    return ranks * (n_apart >= FEWEST_SUBJECTS - 1)


def _slopes_by_cell(design: Design) -> np.ndarray:
    """Time or age may work differently in each group, and then does so in both tables."""
    cells, columns = design.confounders.cells, design.confounders.smooth_columns
    is_in = cells[:, np.newaxis] == np.flatnonzero(np.bincount(cells) >= LARGE_CELL)
    n_slopes = (is_in.shape[1] - 1) * columns.shape[1]
    if not 0 < SAMPLES_PER_SLOPE * n_slopes <= design.size:
        return np.empty((design.size, 0))
    return (is_in[:, :, np.newaxis] * columns[:, np.newaxis, :]).reshape(design.size, -1)


def _framed(known: KnownRanks, design: Design, confounders: Adjustment) -> KnownPart | None:
    frame = frame_of(design.subjects[known.rows], confounders.take(known.rows))
    if free_subjects(frame) < FEWEST_SUBJECTS - 1:
        return None
    framed = framed_columns(frame, _widely_held(known.ranks, frame))
    varies = framed.any(axis=0)
    if not varies.any():
        return None
    shares = _presence_shares(known.ranks[:, varies])
    return KnownPart(known.rows, frame, known.features[varies], framed[:, varies], shares)
