"""Tests of whether whole communities follow an outcome, all on the same draws.

Each test is a sum of squares that the outcome explains, so each is a matrix product. A statistic
is an array with the observed labelling first, and then an entry for each draw.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from q2_nonlinear.algorithms.distances import TILE, Distances, require_square
from q2_patterns.design.design import Design
from q2_patterns.design.draws import Draws
from q2_patterns.design.frame import Frame
from q2_patterns.design.significance import TIE, permutation_p
from q2_patterns.linalg.spectra import NOISE
from q2_patterns.runtime.memory import dense
from q2_patterns.runtime.work import blocks, parallel_map, progress, seeded

VALUES_PER_TASK = 4_000_000
# Past this many rows a full eigendecomposition would take longer than all the rest.
LARGEST_DECOMPOSED, LEADING_AXES = 2000, 400
FEWEST_FOR_A_TAIL = 20


@dataclass(frozen=True)
class Part:
    statistics: np.ndarray
    r2: float
    pseudo_f: float = np.nan


class Labellings:
    """The real outcome and its draws, which all the tests share."""

    def __init__(self, draws: Draws, n_jobs: int | str = 1) -> None:
        self.draws, self.frame, self._n_jobs = draws, draws.frame, n_jobs

    def explained(
        self,
        squares: Callable[[np.ndarray], np.ndarray],
        width: int = 0,
        summary: Callable[[np.ndarray], np.ndarray] = np.asarray,
    ) -> np.ndarray:
        """The `summary` of each labelling's `squares`, which are added up over its contrasts.

        `squares` takes contrasts as rows, and holds at most `width` numbers for each.
        """
        n_rows, n_contrasts = self.frame.observed.shape

        def task(piece: slice) -> np.ndarray:
            contrasts = self.draws.contrasts(piece).transpose(0, 2, 1)
            each = squares(np.ascontiguousarray(contrasts.reshape(-1, n_rows)))
            return summary(each.reshape(-1, n_contrasts, *each.shape[1:]).sum(axis=1))

        return np.concatenate(
            parallel_map(task, self.draws.pieces(width), self._n_jobs, "Shuffles")
        )

    def surprise(self, statistics: np.ndarray) -> np.ndarray:
        """-log p of each labelling, among all labellings.

        Ranks would hide how far the best one lies beyond the rest, so that is added as in an
        exponential tail. One overwhelming test then decides a sum of these.
        """
        pool = statistics[1 if self.draws.exact else 0 :]
        ranked = -np.log(permutation_p(statistics, pool, exact=True))
        # Two classes of one size tie with their mirror image, so the best may come in pairs.
        rest = pool[pool < pool.max() - TIE]
        if rest.size < FEWEST_FOR_A_TAIL or rest.std() < TIE:
            return ranked
        return ranked + np.maximum(statistics - rest.max(), 0) / rest.std()


def row_kernel(distances: Distances, rows: sparse.csr_matrix, n_jobs: int | str) -> np.ndarray:
    """Inner products between a frame's rows, short of centring: -d²/2, averaged by `rows`.

    The samples of each row must be consecutive, so that no matrix of samples has to be held.
    """
    n_rows, n_samples = rows.shape
    require_square(n_rows, 1.2, "The test")
    kernel = np.empty((n_rows, n_rows))

    def fill(tile: tuple[slice, slice]) -> None:
        spans = [slice(rows.indptr[band.start], rows.indptr[band.stop]) for band in tile]
        part = distances.from_keys(distances.keys(*spans)) ** 2 / -2
        if n_rows < n_samples:
            part = rows[tile[0], spans[0]] @ (rows[tile[1], spans[1]] @ part.T).T
        kernel[tile], kernel[tile[::-1]] = part, part.T

    bands = blocks(n_rows, TILE * n_rows // n_samples)
    parallel_map(fill, itertools.combinations_with_replacement(bands, 2), n_jobs, "Distances")
    return kernel


def on_both_sides(change: Callable[[np.ndarray], np.ndarray], kernel: np.ndarray) -> None:
    """Applies a linear change of columns to a kernel's columns and then its rows, in place."""
    for side in (kernel, kernel.T):
        for band in blocks(len(kernel), VALUES_PER_TASK // len(kernel)):
            side[:, band] = change(side[:, band])


def as_distances(kernel: np.ndarray) -> None:
    """Turns inner products back into -d²/2, in place."""
    halves = np.diag(kernel) / 2
    kernel -= halves
    kernel -= halves[:, np.newaxis]


def permanova(kernel: np.ndarray, labellings: Labellings) -> Part:
    """Anderson's (2001) test. It frames `kernel`, which is as `row_kernel` gives it, in place.

    R² is a share of all the samples' variation, as in vegan's `adonis2` with the outcome as the
    last term.
    """
    frame, sizes = labellings.frame, labellings.frame.gather.getnnz(axis=1)
    total = -(sizes @ kernel @ sizes) / sizes.sum()
    plain = frame.plain.shrink(frame.plain.observed)
    r2 = _shares(np.einsum("ij,ij", kernel @ plain, plain), total)
    on_both_sides(frame.settle, kernel)
    explained = labellings.explained(lambda rows: np.einsum("ij,ij->i", rows @ kernel, rows))
    pseudo_f = _f_ratio(explained[0], frame.kernel_variance(kernel), frame)
    return Part(_shares(explained, total), float(r2), pseudo_f)


def analysis_of_variance(values: np.ndarray, labellings: Labellings) -> Part:
    """Of one number for each row. It explains nothing if they are all the same."""
    frame, scaled = labellings.frame, values / (np.abs(values).max() or 1)
    sizes, left = frame.gather.getnnz(axis=1), frame.settle(scaled)
    total = sizes @ (scaled - np.average(scaled, weights=sizes)) ** 2
    r2 = _shares(((frame.plain.settle(scaled) @ frame.plain.observed) ** 2).sum(), total)
    explained = labellings.explained(lambda rows: (rows @ left) ** 2)
    by_sample = frame.gather.sign().T @ scaled
    pseudo_f = _f_ratio(explained[0], frame.variances(by_sample[:, None])[0], frame)
    return Part(_shares(explained, total), float(r2), pseudo_f)


def _f_ratio(explained: float, variance: float, frame: Frame) -> float:
    """With the residuals taken between subjects or within them, as the outcome varies."""
    model_df, freedom = frame.n_contrasts, frame.effective_freedom
    residual = variance * freedom - explained
    if residual <= NOISE * max(variance * freedom, 1) or min(model_df, freedom - model_df) < 1:
        return np.nan
    return explained / model_df / (residual / (freedom - model_df))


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


def standardized(values: sparse.csr_matrix, frame: Frame) -> tuple[np.ndarray, np.ndarray]:
    """The framed columns that still vary, at unit length; and `Frame.variances` on that scale."""
    variances = frame.variances(values)
    left = frame.settle(dense(frame.gather @ values[:, variances > 0], copies=4))
    squares = _row_squares(left.T)
    return left / np.sqrt(squares), variances[variances > 0] / squares


def whitened_columns(columns: np.ndarray, labellings: Labellings) -> Part:
    """`whitened` for the products of `standardized` columns, which is a ridge regression."""
    n_rows, n_columns = columns.shape
    ridge, is_wide = n_columns / n_rows, n_columns > n_rows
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


def strongest_columns(columns: np.ndarray, variances: np.ndarray, labellings: Labellings) -> Part:
    """The sum of each `standardized` column's R² cubed, which the few highest dominate."""
    scales = 1 / (variances * labellings.frame.effective_freedom)
    norms = labellings.explained(
        lambda rows: (rows @ columns) ** 2 * scales,
        columns.shape[1],
        lambda r2: np.cbrt(np.einsum("ij,ij,ij->i", r2, r2, r2)),
    )
    return Part(norms, _row_squares(columns.T @ labellings.frame.observed).max())


def distances_to_centroids(kernel: np.ndarray, rows: Design) -> np.ndarray:
    """How far each row's samples lie from the centroid of their class and confounders.

    `kernel` is as `row_kernel` gives it. A centroid is made of the rows themselves: it lies closer
    to each of them than the true centre does, and passes on their spread to one another. Left in,
    the second makes a small class look uniform, and a test find too much. So both are undone.
    """
    cells, classes = rows.confounders.cells, rows.labels
    indicators = [codes[:, np.newaxis] == np.unique(codes) for codes in (cells, classes)]
    basis = linalg.orth(np.hstack([*indicators, rows.confounders.columns]))
    products, own = kernel @ basis, np.diag(kernel)
    squares = own + np.einsum("ij,ij->i", basis @ (basis.T @ products) - 2 * products, basis)
    leverage = _row_squares(basis)
    free = np.where(1 - leverage > NOISE, 1 - leverage, np.inf)
    rough = squares / free
    from_all = np.einsum("ij,ij->i", basis @ (basis.T @ (basis * rough[:, np.newaxis])), basis)
    alone = (squares - from_all + leverage**2 * rough) / free**2
    # The diagonal is minus the variance of a row's samples about their own centroid.
    return np.sqrt((alone - own).clip(0))


def _row_squares(matrix: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", matrix, matrix)


def _shares(explained: np.ndarray, total: float) -> np.ndarray:
    return explained / total if total > NOISE else np.zeros_like(explained)
