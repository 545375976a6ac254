"""Tests every pair of a feature of one table and a feature of the other.

A pair is tested twice. Its *correlation* is of the framed ranks. Many features follow the same few
gradients, so most correlated pairs are bystanders. *Beyond the community* asks whether the pair
holds with all the first table's features as a random effect, as genome-wide studies do for kinship.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from q2_nonlinear.algorithms.ranked_tables import (
    KnownPart,
    RankedTables,
    free_subjects,
)
from q2_patterns.design.codes import averaging, members
from q2_patterns.design.frame import NOISE, Frame
from q2_patterns.design.significance import SIGNIFICANT, benjamini_hochberg
from q2_patterns.runtime.work import blocks, parallel_map

PAIRS_PER_TASK = 250_000
# The noise's variance over the community's. The last is for a feature that follows no taxon.
NOISE_RATIOS = np.array([*2.0 ** np.arange(-3, 7), np.inf])
# A subject with more samples is quicker by one product of its own than by its pairs of samples.
MOST_SAMPLES_PAIRED = 12


@dataclass(frozen=True)
class Correlations:
    """Features of `x` by features of `y`. A p-value above `SIGNIFICANT` is given as 1."""

    r: np.ndarray
    p_values: np.ndarray

    @property
    def q_values(self) -> np.ndarray:
        q_values, small = np.ones(self.r.shape), self.p_values < 1
        q_values[small] = benjamini_hochberg(self.p_values[small], self.r.size)
        return q_values


def correlate_pairs(
    tables: RankedTables, n_jobs: int | str = 1
) -> tuple[Correlations, Correlations]:
    """The pairs' correlations, and their partial correlations beyond the community."""
    shape = tables.x.shape[1], tables.y.shape[1]
    plain, beyond = (Correlations(np.empty(shape), np.empty(shape)) for _ in range(2))
    beyond.r[:] = _MixedModel(tables).correlations(n_jobs)

    def fill(task: tuple[KnownPart, slice]) -> None:
        part, piece = task
        x, y, columns = tables.x_within(part), part.y[:, piece], part.features[piece]
        plain.r[:, columns] = r = x.T @ y / part.frame.degrees_of_freedom
        null = _Null(
            part.frame,
            design_effects(x, y, r, part.frame),
            _skews(x, y, part.frame),
            _overlaps(x, y, part.frame),
            np.add.outer(tables.x_presence_shares_within(part), part.presence_shares[piece]) / 2,
        )
        plain.p_values[:, columns] = null.p_values(r)
        # Blanks add nothing to a product, which weakens the correlation over all the samples.
        known_share = part.frame.degrees_of_freedom / tables.frame.degrees_of_freedom
        partial = beyond.r[:, columns] * x.any(axis=0, keepdims=True).T / np.sqrt(known_share)
        beyond.r[:, columns] = partial = partial.clip(-1, 1)
        beyond.p_values[:, columns] = null.p_values(partial)

    tasks = [
        (part, piece)
        for part in tables.parts
        for piece in blocks(part.features.size, PAIRS_PER_TASK // shape[0])
    ]
    parallel_map(fill, tasks, n_jobs, "Pairs")
    return plain, beyond


def design_effects(x: np.ndarray, y: np.ndarray, r: np.ndarray, frame: Frame) -> np.ndarray:
    """How many times more each correlation varies among subjects than independent samples allow.

    With u a subject's sum of x·y and xx its sum of x², that is Σ(u - r·xx)² over its expectation.
    """
    squares = averaging(frame.subjects).sign() @ x**2
    scatter = _squared_sums(x, y, frame.subjects)
    scatter -= 2 * r * ((x * squares[frame.subjects]).T @ y)
    scatter += r**2 * (squares**2).sum(axis=0)[:, np.newaxis]
    expected = frame.free_share * frame.degrees_of_freedom * np.maximum(1 - r**2, NOISE)
    # A subject that holds much of x pulls r towards itself, which a jackknife would undo.
    leverages = ((squares / frame.degrees_of_freedom) ** 2).sum(axis=0)[:, np.newaxis]
    return np.maximum(scatter / expected, NOISE) / np.maximum(1 - leverages, NOISE) ** 2


def _squared_sums(x: np.ndarray, y: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """For each pair of columns, the sum over subjects of (the subject's sum of x·y)²."""
    sizes = np.bincount(subjects)
    total = np.zeros((x.shape[1], y.shape[1]))
    for rows in members(subjects):
        if rows.size > MOST_SAMPLES_PAIRED:
            total += (x[rows].T @ y[rows]) ** 2
    rows = np.argsort(subjects, kind="stable")
    rows = rows[sizes[subjects[rows]] <= MOST_SAMPLES_PAIRED]
    for gap in range(sizes[subjects[rows]].max(initial=0)):
        one, other = rows[: rows.size - gap], rows[gap:]
        are_together = subjects[one] == subjects[other]
        one, other = one[are_together], other[are_together]
        # Two different samples meet twice in a square.
        total += ((2 if gap else 1) * x[one] * x[other]).T @ (y[one] * y[other])
    return total


def _skews(x: np.ndarray, y: np.ndarray, frame: Frame) -> np.ndarray:
    """Of each correlation over shuffles. Two features that few samples hold meet by chance."""
    cubes = (np.einsum("ij,ij,ij->j", side, side, side) for side in (x, y))
    return np.outer(*cubes) / frame.degrees_of_freedom**2.5


def _overlaps(x: np.ndarray, y: np.ndarray, frame: Frame) -> np.ndarray:
    """How many times fewer samples bear on a pair, as the confounders predict its two spreads.

    Two features that only infants have meet by chance as they would in a study of infants alone.
    """
    of_x, of_y = (frame.confounder_basis.T @ (own - own.mean(axis=0)) for own in (x**2, y**2))
    return np.maximum(1 + of_x.T @ of_y * frame.size / frame.degrees_of_freedom**2, 1)


@dataclass(frozen=True)
class _Null:
    """How each pair's correlation would fall by chance."""

    frame: Frame
    design_effects: np.ndarray
    skews: np.ndarray
    overlaps: np.ndarray
    presence_shares: np.ndarray  # The mean of the pair's two.

    def p_values(self, r: np.ndarray) -> np.ndarray:
        """The larger of that for independent samples, and one that counts each subject once."""
        by_sample, by_subject = self.frame.degrees_of_freedom - 1, free_subjects(self.frame) - 1
        # Tail areas are slow, and only the small ones can become a finding.
        least_t, least_robust = stdtrit([by_sample, by_subject], 1 - SIGNIFICANT / 2)
        t = _t_ratio(np.abs(r), by_sample)
        robust = t / np.sqrt(self.design_effects)
        small = (t >= least_t) & (robust >= least_robust)
        tails = self._sample_tails(r, small), stdtr(by_subject, -robust[small])
        p_values = np.ones(r.shape)
        p_values[small] = 2 * np.maximum(*tails)
        return np.where(p_values <= SIGNIFICANT, p_values, 1)

    def _sample_tails(self, r: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """Student's tail suits graded features, and the normal one those of two values.

        Two of the latter match perfectly by chance, which Student's takes for impossible.
        """
        r, shares = r[chosen], self.presence_shares[chosen]
        freedom = np.maximum(self.frame.degrees_of_freedom / self.overlaps[chosen], 2)
        z = _unskewed(np.sqrt(freedom) * np.abs(r), self.skews[chosen] * np.sign(r))
        student = stdtr(freedom - 1, -_t_ratio(z / np.sqrt(freedom), freedom - 1))
        return student ** (1 - shares).clip(min=0) * ndtr(-z) ** shares


def _t_ratio(r: np.ndarray, freedom: float | np.ndarray) -> np.ndarray:
    return r * np.sqrt(freedom / np.maximum(1 - r**2, NOISE))


def _unskewed(z: np.ndarray, skews: np.ndarray) -> np.ndarray:
    """The normal scores of a long upper tail, by Wilson and Hilferty's cube root."""
    skews = np.maximum(skews, 1e-6)
    return np.minimum(6 / skews * (np.cbrt(1 + skews * z / 2) - 1) + skews / 6, z)


class _MixedModel:
    """Each feature of `y` on each feature of `x`, with the others of `x` as a random effect."""

    def __init__(self, tables: RankedTables) -> None:
        self._y, self._freedom = tables.y, tables.frame.degrees_of_freedom
        self._n_features = tables.x.shape[1]
        self._axes, lengths, turns = np.linalg.svd(tables.x, full_matrices=False)
        self._x = lengths[:, np.newaxis] * turns
        # Ratios x axes: what the random effect takes of an axis, and what it leaves.
        taken = lengths**2 / self._n_features / NOISE_RATIOS[:, np.newaxis]
        self._left = 1 / (1 + taken)
        self._log_volumes = np.log1p(taken).sum(axis=1)
        self._x_squares = self._left @ self._x**2

    def correlations(self, n_jobs: int | str) -> np.ndarray:
        pieces = blocks(self._y.shape[1], PAIRS_PER_TASK // self._n_features)
        return np.hstack(parallel_map(self._correlations, pieces, n_jobs, "Mixed models"))

    def _correlations(self, piece: slice) -> np.ndarray:
        y = self._axes.T @ self._y[:, piece]
        y_squares = np.maximum(self._freedom - (1 - self._left) @ y**2, NOISE)
        deviances = self._log_volumes[:, np.newaxis] + self._freedom * np.log(y_squares)
        best = deviances.argmin(axis=0)
        x_squares, y_squares = self._x_squares[best].T, y_squares[best, np.arange(best.size)]
        explained = (products := self._x.T @ (self._left[best].T * y)) ** 2 / x_squares
        # The tested feature is part of the random effect, and must not be held against itself.
        outside = 1 - x_squares / (NOISE_RATIOS[best] * self._n_features)
        unexplained = outside * np.maximum(y_squares - explained, 0)
        return np.sign(products) * np.sqrt(explained / np.maximum(explained + unexplained, NOISE))
