"""GloVe's objective, minimised by alternating weighted least squares.

The loss is the mean, over the non-zero cells of X, of f(X) (w . c + b + e - ln X)^2 / 2, where
f(x) = min(1, (x / x_max)^alpha). With one side fixed, each row of the other is a small least
squares problem, and a few conjugate gradient steps for many rows at once are matrix products.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from q2_patterns.linalg.ordination import orient
from q2_patterns.runtime.work import blocks, parallel_map, progress, seeded

ROWS_PER_TASK = 256
MAX_FEATURES_WITH_KEPT_WEIGHTS = 3000
BIAS_PASSES = 4
OVERSAMPLING = 10
# Overshooting each side's optimum makes the alternation converge in fewer sweeps.
RELAXATION = 1.3
# Stands for ln 0. It is finite, so that a weight of zero cancels it.
ABSENT = -1e18
# Conjugate gradients magnify rounding error in every sweep, until releases of BLAS give visibly
# different vectors. Working in double precision, and rounding each step to this grid, wipes the
# error out before it grows. That takes twice as long, so large vocabularies go without it.
GRID, MAX_REPRODUCIBLE_FEATURES = 2.0**-16, 1000


class NothingToLearn(ValueError):
    """The table cannot give a single property."""


@dataclass(frozen=True)
class GloveFit:
    """Each side has a row per feature: its vector, then its bias."""

    words: np.ndarray
    contexts: np.ndarray
    losses: tuple[float, ...]
    converged: bool

    def vectors(self) -> np.ndarray:
        """W + C, on axes that are fixed by the product W C' alone, the strongest first."""
        (left, left_scale), (right, right_scale) = (
            np.linalg.qr(side[:, :-1].astype(np.float64)) for side in (self.words, self.contexts)
        )
        left_turn, strengths, right_turn = np.linalg.svd(left_scale @ right_scale.T)
        left, right = left @ left_turn, right @ right_turn.T
        # Where the two sides point opposite ways, a plain sum would leave an empty property.
        right *= np.where((left * right).sum(axis=0) < 0, -1, 1)
        real = strengths > 1e-4 * max(strengths[0], 1)
        if not real.any():
            raise NothingToLearn(
                "The features' co-occurrence has no pattern to learn properties from, as when "
                "every sample holds every feature. Give a table with more samples and features."
            )
        vectors = orient(((left + right) * np.sqrt(strengths))[:, real])
        return _on_grid(vectors) if self.words.dtype == np.float64 else vectors


class _Cells:
    """ln X. A large one's weights are made anew block by block, so that one matrix is held."""

    def __init__(self, matrix: np.ndarray, x_max: float, alpha: float, n_jobs: int | str) -> None:
        self.logs, self._n_jobs = matrix, n_jobs
        self._log_max, self._alpha = float(np.log(x_max)), float(alpha)
        self.filled = int(self.by_rows(self._take_logs).sum())
        self._kept: np.ndarray | None = None
        if len(matrix) <= MAX_FEATURES_WITH_KEPT_WEIGHTS:
            self._kept = self.by_rows(self.weights)

    def _take_logs(self, rows: slice) -> np.ndarray:
        block = self.logs[rows]
        filled = np.count_nonzero(block)
        with np.errstate(divide="ignore"):
            np.maximum(np.log(block, out=block), ABSENT, out=block)
        return np.array([filled])

    def weights(self, rows: slice) -> np.ndarray:
        if self._kept is not None:
            return self._kept[rows]
        weights = np.minimum(self.logs[rows], self._log_max)
        weights -= self._log_max
        weights *= self._alpha
        return np.exp(weights, out=weights)

    def by_rows(self, task: Callable[[slice], np.ndarray]) -> np.ndarray:
        parts = parallel_map(task, blocks(len(self.logs), ROWS_PER_TASK), self._n_jobs)
        return np.concatenate(parts)


def fit_glove(
    cooccurrence: np.ndarray,
    dimensions: int,
    *,
    x_max: float = 100.0,
    alpha: float = 0.75,
    tolerance: float = 0.01,
    max_sweeps: int = 50,
    random_state: int = 0,
    n_jobs: int | str = 1,
) -> GloveFit:
    """Sweeps until one lowers the loss by less than the share `tolerance`.

    `cooccurrence` (float32) is overwritten, as there may be no room for a copy.
    """
    if len(cooccurrence) <= MAX_REPRODUCIBLE_FEATURES:
        cooccurrence = cooccurrence.astype(np.float64)
    cells = _Cells(cooccurrence, x_max, alpha, n_jobs)
    if not cells.filled:
        raise NothingToLearn("No sample holds two features of the vocabulary, so none co-occur.")
    masses, biases = _masses_and_biases(cells)
    directions = _leading_directions(cells, masses, biases, dimensions, random_state)
    words = _on_grid(np.column_stack([np.zeros_like(directions), biases]))
    contexts = _on_grid(np.column_stack([directions, biases]))
    losses: list[float] = []
    for sweep in progress(range(max_sweeps), "Training the embedding"):
        relaxation = RELAXATION if sweep else 1.0
        _improve(cells, masses, words, contexts, relaxation)
        losses.append(_improve(cells, masses, contexts, words, relaxation) / cells.filled)
        if sweep and losses[-2] - losses[-1] <= tolerance * losses[-2] + 1e-9:
            return GloveFit(words, contexts, tuple(losses), converged=True)
    return GloveFit(words, contexts, tuple(losses), converged=False)


def _masses_and_biases(cells: _Cells) -> tuple[np.ndarray, np.ndarray]:
    """Each row's total weight, and the biases that best explain ln X on their own."""

    def sums(rows: slice) -> np.ndarray:
        weights = cells.weights(rows)
        return np.column_stack([weights.sum(axis=1), _dots(weights, cells.logs[rows])])

    masses, targets = cells.by_rows(sums).T
    masses = np.maximum(masses, 1e-12)  # A feature may never meet another.

    def weighted_sums(values: np.ndarray) -> np.ndarray:
        return cells.by_rows(lambda rows: cells.weights(rows) @ values)

    biases = targets / (2 * masses)
    for _ in range(BIAS_PASSES):
        biases = (biases + (targets - weighted_sums(biases)) / masses) / 2
    return masses, biases


def _leading_directions(
    cells: _Cells, masses: np.ndarray, biases: np.ndarray, dimensions: int, random_state: int
) -> np.ndarray:
    """A start: the main directions of what the biases leave, by randomised subspace iteration."""
    scale = np.sqrt(np.maximum(masses / masses.mean(), 1e-6))[:, None]

    def applied_to(basis: np.ndarray) -> np.ndarray:
        scaled = basis / scale

        def product(rows: slice) -> np.ndarray:
            residuals = cells.logs[rows] - biases
            residuals -= biases[rows, None]
            residuals *= cells.weights(rows)
            return residuals @ scaled

        return cells.by_rows(product) / scale

    shape = len(masses), min(dimensions + OVERSAMPLING, len(masses))
    basis = seeded(random_state, "glove").standard_normal(shape, dtype=np.float32)
    basis = np.linalg.qr(applied_to(basis))[0]
    return np.linalg.svd(applied_to(basis), full_matrices=False)[0][:, :dimensions] / scale


def _improve(
    cells: _Cells, masses: np.ndarray, side: np.ndarray, fixed: np.ndarray, relaxation: float
) -> float:
    """Two conjugate gradient steps for every row of `side`, in place; gives the total loss."""
    design = fixed.copy()
    design[:, -1] = 1
    with_offsets = np.column_stack([design, fixed[:, -1]])
    gram = (design.T * (masses / masses.sum(dtype=np.float64))).astype(np.float64) @ design
    ridge = 1e-6 * np.diag(gram) + 1e-12
    preconditioner = np.linalg.inv(gram + np.diag(ridge)).astype(side.dtype)

    def solve(rows: slice) -> np.ndarray:
        weights, mass = cells.weights(rows), masses[rows, None]
        errors = np.column_stack([side[rows], np.ones_like(mass)]) @ with_offsets.T
        np.subtract(cells.logs[rows], errors, out=errors)
        weighted = weights * errors
        squares = _dots(weighted, errors)
        residual = weighted @ design

        direction = residual @ preconditioner / mass
        slope = _dots(residual, direction)
        np.matmul(direction, design.T, out=errors)
        errors *= weights
        curved = errors @ design
        length = _ratio(slope, _dots(direction, curved))
        step, gain = length[:, None] * direction, length * slope

        residual -= length[:, None] * curved
        steepest = residual @ preconditioner / mass
        direction = steepest + _ratio(_dots(residual, steepest), slope)[:, None] * direction
        slope = _dots(residual, direction)
        np.matmul(direction, design.T, out=errors)
        length = _ratio(slope, _dots(np.multiply(weights, errors, out=weighted), errors))

        side[rows] = _on_grid(side[rows] + relaxation * (step + length[:, None] * direction))
        # The problem is quadratic, so the new loss needs no further product.
        return squares - relaxation * (2 - relaxation) * (gain + length * slope)

    return max(float(cells.by_rows(solve).sum(dtype=np.float64)), 0.0) / 2


def _on_grid(values: np.ndarray) -> np.ndarray:
    if values.dtype == np.float32:
        return values
    # Adding zero turns -0 into 0, which a fingerprint would tell apart.
    return np.round(values / GRID) * GRID + 0.0


def _dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", left, right)


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return numerator / np.where(denominator > 1e-30, denominator, np.inf)
