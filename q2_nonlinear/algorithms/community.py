"""Tests of whether whole communities follow an outcome, all on the same shuffles.

Each test is a sum of squares that the outcome explains, so each is a matrix product. A statistic
is an array with the observed labelling first, and then an entry for each shuffle.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from q2_nonlinear.algorithms.distances import TILE, Distances, require_square
from q2_patterns.design.confounders import Adjustment
from q2_patterns.design.design import Design
from q2_patterns.design.shuffles import Shuffles
from q2_patterns.design.significance import TIE, permutation_p
from q2_patterns.linalg.spectra import NOISE
from q2_patterns.runtime.work import blocks, parallel_map, progress, seeded

VALUES_PER_TASK = 4_000_000
# Past this many units a full eigendecomposition would take longer than all the rest.
LARGEST_DECOMPOSED, LEADING_AXES = 2000, 400
FEWEST_FOR_A_TAIL = 20


@dataclass(frozen=True)
class Part:
    statistics: np.ndarray
    r2: float
    pseudo_f: float = np.nan


class Labellings:
    """The observed labels of some units and their shuffles, which all the tests share."""

    def __init__(self, units: Design, shuffles: Shuffles, n_jobs: int | str = 1) -> None:
        self.units, self.shuffles, self._n_jobs = units, shuffles, n_jobs
        self._labels = np.vstack([units.labels.astype(shuffles.labels.dtype), shuffles.labels])
        self.observed = units.contrasts(units.labels[np.newaxis])[0]

    def explained(
        self,
        squares: Callable[[np.ndarray], np.ndarray],
        width: int = 0,
        summary: Callable[[np.ndarray], np.ndarray] = np.asarray,
    ) -> np.ndarray:
        """The `summary` of each labelling's `squares`, which are added up over its contrasts.

        `squares` takes contrasts as rows, and holds at most `width` numbers for each.
        """
        n_units, n_contrasts = self.observed.shape

        def task(piece: slice) -> np.ndarray:
            contrasts = self.units.contrasts(self._labels[piece]).transpose(0, 2, 1)
            each = squares(np.ascontiguousarray(contrasts.reshape(-1, n_units)))
            return summary(each.reshape(-1, n_contrasts, *each.shape[1:]).sum(axis=1))

        size = VALUES_PER_TASK // (n_contrasts * max(n_units, width))
        pieces = blocks(len(self._labels), min(size, 250))
        return np.concatenate(parallel_map(task, pieces, self._n_jobs, "Shuffles"))

    def p_value(self, statistics: np.ndarray) -> float:
        return float(self.shuffles.p_value(statistics[0], statistics[1:]))

    def surprise(self, statistics: np.ndarray) -> np.ndarray:
        """-log p of each labelling, among all labellings.

        Ranks would hide how far the best one lies beyond the rest, so that is added as in an
        exponential tail. One overwhelming test then decides a sum of these.
        """
        pool = statistics[1 if self.shuffles.exact else 0 :]
        ranked = -np.log(permutation_p(statistics, pool, exact=True))
        # Two classes of one size tie with their mirror image, so the best may come in pairs.
        rest = pool[pool < pool.max() - TIE]
        if rest.size < FEWEST_FOR_A_TAIL or rest.std() < TIE:
            return ranked
        return ranked + np.maximum(statistics - rest.max(), 0) / rest.std()


def unit_kernel(distances: Distances, units: sparse.csr_matrix, n_jobs: int | str) -> np.ndarray:
    """Inner products between units, short of centring: -d²/2, combined by the rows of `units`.

    The samples of each unit must be consecutive, so that no matrix of samples has to be held.
    """
    n_units, n_samples = units.shape
    require_square(n_units, 1.2, "The test")
    kernel = np.empty((n_units, n_units))

    def fill(tile: tuple[slice, slice]) -> None:
        spans = [slice(units.indptr[band.start], units.indptr[band.stop]) for band in tile]
        part = distances.from_keys(distances.keys(*spans)) ** 2 / -2
        part = units[tile[0], spans[0]] @ (units[tile[1], spans[1]] @ part.T).T
        kernel[tile], kernel[tile[::-1]] = part, part.T

    bands = blocks(n_units, TILE * n_units // n_samples)
    parallel_map(fill, itertools.combinations_with_replacement(bands, 2), n_jobs, "Distances")
    return kernel


def take_out(adjustment: Adjustment, kernel: np.ndarray) -> None:
    """Of both sides of a kernel, in place."""
    for side in (kernel, kernel.T):
        for band in blocks(len(kernel), VALUES_PER_TASK // len(kernel)):
            side[:, band] = adjustment.residuals(side[:, band])


def permanova(kernel: np.ndarray, labellings: Labellings) -> Part:
    """Anderson's (2001) test. It takes what is allowed for out of `kernel`, in place.

    R² is a share of all the variation, as in vegan's `adonis2` with the outcome as the last term.
    """
    total = np.trace(kernel) - kernel.mean() * len(kernel)
    take_out(labellings.units.adjustment, kernel)
    explained = labellings.explained(lambda rows: np.einsum("ij,ij->i", rows @ kernel, rows))
    return _with_f(explained, np.trace(kernel), total, labellings)


def analysis_of_variance(values: np.ndarray, labellings: Labellings) -> Part:
    """Of one number for each unit. It explains nothing if they are all the same."""
    scaled = values / (np.abs(values).max() or 1)
    left = labellings.units.adjustment.residuals(scaled)
    explained = labellings.explained(lambda rows: (rows @ left) ** 2)
    return _with_f(explained, left @ left, scaled.var() * scaled.size, labellings)


def _with_f(explained: np.ndarray, adjusted: float, total: float, labellings: Labellings) -> Part:
    """From sums of squares: the outcome's, what the confounders leave, and all."""
    shares, residual = _shares(explained, total), adjusted - explained[0]
    model_df = np.count_nonzero(labellings.observed.any(axis=0))
    residual_df = labellings.units.adjustment.degrees_of_freedom - model_df
    if residual <= NOISE * max(total, 1) or min(model_df, residual_df) < 1:
        return Part(shares, shares[0])
    return Part(shares, shares[0], explained[0] / model_df / (residual / residual_df))


def whitened(kernel: np.ndarray, labellings: Labellings) -> Part:
    """As `permanova`, whose kernel it takes, with the large axes cut down to the size of the rest.

    Each eigenvalue w becomes w / (w + the mean eigenvalue), and a negative one 0.
    """
    sizes, axes = _leading_eigenpairs(kernel)
    kept = sizes > NOISE * max(sizes.max(), 1)
    weights = sizes[kept] / (sizes[kept] + max(np.trace(kernel), 0) / len(kernel))
    axes = axes[:, kept] * np.sqrt(weights)
    shares = _shares(labellings.explained(lambda rows: _row_squares(rows @ axes)), weights.sum())
    return Part(shares, shares[0])


def _leading_eigenpairs(kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if len(kernel) <= LARGEST_DECOMPOSED:
        return np.linalg.eigh(kernel)
    # Any axes found without the labels make a valid test, so two rounds of iteration will do.
    basis = seeded(0, "whitening").normal(size=(len(kernel), LEADING_AXES))
    for _ in progress(range(2)):
        basis = np.linalg.qr(kernel @ basis)[0]
    sizes, turns = np.linalg.eigh(basis.T @ kernel @ basis)
    return sizes, basis @ turns


def standardized(values: np.ndarray, labellings: Labellings) -> np.ndarray:
    """The columns that still vary once what is allowed for is taken out, at unit length."""
    left = labellings.units.adjustment.residuals(values)
    squares = _row_squares(left.T)
    varies = squares > NOISE * _row_squares(values.T)
    return left[:, varies] / np.sqrt(squares[varies])


def whitened_columns(columns: np.ndarray, labellings: Labellings) -> Part:
    """`whitened` for the products of `standardized` columns, which is a ridge regression."""
    n_units, n_columns = columns.shape
    ridge, is_wide = n_columns / n_units, n_columns > n_units
    require_square(min(columns.shape), 2, "The test")
    gram = columns @ columns.T if is_wide else columns.T @ columns
    gram[np.diag_indices_from(gram)] += ridge
    factor = linalg.cholesky(gram, lower=True, overwrite_a=True)
    inverse = linalg.lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]

    def squares(rows: np.ndarray) -> np.ndarray:
        if is_wide:
            return _row_squares(rows) - ridge * _row_squares(rows @ inverse.T)
        return _row_squares(rows @ columns @ inverse.T)

    shares = labellings.explained(squares) / (len(inverse) - ridge * _row_squares(inverse).sum())
    return Part(shares, shares[0])


def strongest_columns(columns: np.ndarray, labellings: Labellings) -> Part:
    """The sum of each `standardized` column's R² cubed, which the few highest dominate."""
    norms = labellings.explained(
        lambda rows: (rows @ columns) ** 2,
        columns.shape[1],
        lambda r2: np.cbrt(np.einsum("ij,ij,ij->i", r2, r2, r2)),
    )
    return Part(norms, _row_squares(columns.T @ labellings.observed).max())


def distances_to_centroids(kernel: np.ndarray, units: Design) -> np.ndarray:
    """How far each unit's samples lie from the centroid of their class and confounders.

    `kernel` is as `unit_kernel` gives it. A small class lies closer to its own centroid, so the
    distances are corrected for leverage (Stier et al. 2013).
    """
    cells, classes = units.confounders.cells, units.labels
    indicators = [codes[:, np.newaxis] == np.unique(codes) for codes in (cells, classes)]
    basis = linalg.orth(np.hstack([*indicators, units.confounders.columns]))
    products, own = kernel @ basis, np.diag(kernel)
    squares = own + np.einsum("ij,ij->i", basis @ (basis.T @ products) - 2 * products, basis)
    free = np.maximum(1 - _row_squares(basis), NOISE)
    # The diagonal is minus the variance of a unit's samples about their own centroid.
    return np.sqrt(np.abs(squares * (free > NOISE) / free - own))


def _row_squares(matrix: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", matrix, matrix)


def _shares(explained: np.ndarray, total: float) -> np.ndarray:
    return explained / total if total > NOISE else np.zeros_like(explained)
