"""Takes confounders out of values by regression."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import fdtrc

from q2_patterns.design.codes import averaging, crossed, varies_within
from q2_patterns.design.frame import NOISE, Frame, orthonormal_basis
from q2_patterns.design.outcomes import Outcome, places
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.runtime.stored import stored

# A category is crossed with those before it if this share of the comparable samples stays so.
# Crossing allows for any interaction, and is worth the loss of up to three samples in ten.
KEPT_BY_CROSSING = 0.7
# The samples that a cell needs for slopes of its own, and the p-value at which a curve or such
# slopes are taken in. With these, age that works differently in two countries gives 5% false
# findings, and six confounders of no consequence cost little.
LARGE_CELL, NEEDED = 20, 0.01
# A cubic cannot follow seasons, weaning or waves of recruitment, so cosines of a number's rank join
# it, in these blocks of half cycles. Together they follow five years of seasons.
HALF_CYCLES = (range(3, 7), range(7, 13), range(13, 21))
# Each wave needs so many measurements of its number. Without an outcome to show which numbers need
# waves, they all share half as many.
MEASUREMENTS_PER_WAVE = 4


@stored
@dataclass(frozen=True)
class Adjustment:
    """A linear model with a mean for each of `cells`, and a slope for each of `columns`."""

    cells: np.ndarray
    columns: np.ndarray
    # Without an outcome, the last so many columns are the numbers' waves.
    n_waves: int = 0

    @property
    def smooth_columns(self) -> np.ndarray:
        """Those in which samples that are close are alike in the confounders."""
        return self.columns[:, : self.columns.shape[1] - self.n_waves]

    def take(self, rows: np.ndarray) -> "Adjustment":
        """The same terms, to be fitted on some of the samples.

        Parameters
        ----------
        rows
            The samples to keep.

        Returns
        -------
        Adjustment
        """
        return Adjustment(crossed(self.cells[rows]), self.columns[rows], self.n_waves)

    @cached_property
    def _means(self) -> sparse.csr_matrix:
        return averaging(self.cells)

    @cached_property
    def _basis(self) -> np.ndarray:
        return orthonormal_basis(self._centered(self.columns))

    @property
    def degrees_of_freedom(self) -> int:
        """What is left to the residuals."""
        return self.cells.size - self._means.shape[0] - self._basis.shape[1]

    def _centered(self, values: np.ndarray) -> np.ndarray:
        return values - (self._means @ values)[self.cells]

    def residuals(self, values: np.ndarray) -> np.ndarray:
        """What a least-squares fit of the model leaves.

        Parameters
        ----------
        values
            A vector, or a dense matrix with a row for each sample.

        Returns
        -------
        np.ndarray
            Of the same shape.
        """
        centered = self._centered(values)
        return centered - self._basis @ (self._basis.T @ centered) if self._basis.size else centered


def no_adjustment(size: int) -> Adjustment:
    return Adjustment(np.zeros(size, dtype=np.int64), np.empty((size, 0)))


def adjustment_for(
    categories: Sequence[np.ndarray],
    numbers: Sequence[np.ndarray],
    subjects: np.ndarray,
    outcome: Outcome | None,
) -> Adjustment:
    """The model of the confounders. The table is not consulted.

    Categories are crossed into cells for as long as those leave enough to compare, and the others
    become indicators. A number enters as its rank. It gets a curve, waves, or a slope of its own in
    each large cell, only if the outcome follows that too: nothing else can confound, and every
    column costs power. Without an outcome it always gets its curve, and the waves that fit.

    Parameters
    ----------
    categories, numbers
        The confounders. The first category has the first claim to the cells.
    subjects
        Each sample's subject. A cell holds whole subjects.
    outcome
        What the confounders might be mistaken for.

    Returns
    -------
    Adjustment
    """
    cells, columns = np.zeros(subjects.size, dtype=np.int64), [np.empty((subjects.size, 0))]
    labels = np.arange(subjects.size) if outcome is None else outcome.labels
    for category in categories:
        finer = crossed(cells, category)
        comparable, before = (varies_within(codes, labels).sum() for codes in (finer, cells))
        leaves_enough = not cells.any() or comparable >= KEPT_BY_CROSSING * before
        if leaves_enough and not varies_within(subjects, category).any():
            cells = finer
        else:
            columns.append(_indicators(category))
    curves = [curve_of(values) for values in numbers]
    if outcome is None:
        every, sharing = list(itertools.chain(*HALF_CYCLES)), 2 * len(curves)
        waves = [_waves(c, every[: _most_waves(c, subjects, sharing)]) for c in curves]
        n_waves = sum(own.shape[1] for own in waves)
        return Adjustment(cells, np.hstack([*columns, *curves, *waves]), n_waves)
    certain = np.hstack([*columns, *(curve[:, :1] for curve in curves)])
    if not curves:
        return Adjustment(cells, certain)
    frame = Frame(outcome.columns, subjects, cells, certain, by_sample=True)
    terms = list(_further_terms(curves, [cells, *categories]))
    needed = np.hstack([certain, *itertools.compress(terms, _predict(frame, terms, NEEDED))])
    frame = Frame(outcome.columns, subjects, cells, needed, by_sample=True)
    level = SIGNIFICANT / len(curves)
    waves = [_needed_waves(frame, curve, _most_waves(curve, subjects), level) for curve in curves]
    return Adjustment(cells, np.hstack([needed, *waves]))


def curve_of(values: np.ndarray) -> np.ndarray:
    """Samples x 3: a number's place, its square and its cube.

    Parameters
    ----------
    values
        One for each sample.

    Returns
    -------
    np.ndarray
    """
    return places(values)[:, None] ** np.arange(1, 4)


def _waves(curve: np.ndarray, half_cycles: Sequence[int]) -> np.ndarray:
    return np.cos(np.pi * (curve[:, :1] + 1) / 2 * np.array(half_cycles))


def _most_waves(curve: np.ndarray, subjects: np.ndarray, sharing: int = 1) -> int:
    """A subject's age at enrolment is one measurement, however many samples they gave."""
    n_measurements = crossed(subjects, curve[:, 0]).max() + 1
    n_unfitted = np.unique(curve[:, 0]).size - 1 - curve.shape[1]
    return max(min(n_measurements // MEASUREMENTS_PER_WAVE // sharing, n_unfitted), 0)


def _indicators(codes: np.ndarray) -> np.ndarray:
    return (codes[:, None] == np.unique(codes)[1:]).astype(np.float64)


def _further_terms(curves: list[np.ndarray], groupings: list[np.ndarray]) -> Iterator[np.ndarray]:
    """Blocks of columns, the simplest first."""
    distinct = {crossed(codes).tobytes(): codes for codes in groupings}.values()
    large = [
        codes[:, None] == np.flatnonzero(np.bincount(codes) >= LARGE_CELL) for codes in distinct
    ]
    for curve in curves:
        yield curve[:, 1:]
        for cells in large:
            yield cells * curve[:, :1]
            yield np.hstack([cells * curve[:, 1:2], cells * curve[:, 2:]])
    for one, other in itertools.combinations(curves, 2):
        yield one[:, :1] * other[:, :1]


def _needed_waves(frame: Frame, curve: np.ndarray, most: int, level: float) -> np.ndarray:
    """With the curve, up to one block past the last that the outcome follows.

    What a test misses of the outcome's waves would still go with the table's.
    """
    blocks = [_waves(curve, block) for block in HALF_CYCLES]
    followed = np.flatnonzero(list(_predict(frame, blocks, level)))
    if not followed.size:
        return curve[:, :0]
    return np.hstack([curve[:, 1:], np.hstack(blocks[: followed[-1] + 2])[:, :most]])


def _predict(frame: Frame, blocks: Iterable[np.ndarray], level: float) -> Iterator[bool]:
    """Whether each block predicts what is tested beyond those before it that do, by an F test."""
    left, taken, freedom = frame.observed, np.empty((frame.size, 0)), frame.effective_freedom
    for block in blocks:
        framed = frame(block)
        basis = orthonormal_basis(framed - taken @ (taken.T @ framed))
        count, rest = basis.shape[1], left - basis @ (basis.T @ left)
        if not count or freedom - count < 1:
            yield False
            continue
        before, after = (left**2).sum(), max((rest**2).sum(), NOISE)
        ratio = max(before - after, 0) / count / (after / (freedom - count))
        p_value = fdtrc(count * frame.n_contrasts, (freedom - count) * frame.n_contrasts, ratio)
        if p_value <= level:
            left, taken, freedom = rest, np.hstack([taken, basis]), freedom - count
        yield p_value <= level
