"""Each feature's values as ranks among the training samples, in a few dozen steps."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from q2_patterns.design.design import Design
from q2_patterns.design.privacy import carriers, fewest_described
from q2_patterns.models.columns import round_between, sort_columns
from q2_patterns.runtime.stored import require_finite, stored

# A rank is then within 1/64 of the exact one.
MOST_STEPS = 32


@stored
@dataclass(frozen=True)
class Steps:
    """Feature j has the thresholds `starts[j]` to `starts[j + 1]`, in rising order."""

    starts: np.ndarray
    thresholds: np.ndarray

    def __post_init__(self) -> None:
        require_finite("model", self.thresholds)
        if self.starts[0] or self.starts[-1] != self.thresholds.size or self.sizes.min() < 0:
            raise ValueError("The model's thresholds do not fit its features.")

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    def repeated(self, times: np.ndarray) -> "Steps":
        return Steps(np.r_[0, times.cumsum()][self.starts], np.repeat(self.thresholds, times))

    def climbed(self, heights: np.ndarray, values: sparse.csr_matrix) -> sparse.csr_matrix:
        """The sum of the heights of the steps between zero and each value; so zero stays zero."""
        from q2_propembed.algorithms.step_kernels import count_steps_below

        values = sparse.csr_matrix(values, dtype=np.float32)
        columns, counts = values.indices, np.empty(values.nnz, np.int64)
        count_steps_below(self.starts, self.thresholds, columns, values.data, counts)
        levels, negatives = np.r_[0, heights.cumsum()], np.r_[0, (self.thresholds < 0).cumsum()]
        at_zero = levels[self.starts[:-1] + np.diff(negatives[self.starts])]
        climbed = levels[self.starts[columns] + counts] - at_zero[columns]
        return sparse.csr_matrix((climbed, values.indices, values.indptr), values.shape)


@dataclass(frozen=True)
class RankSteps:
    steps: Steps
    heights: np.ndarray  # What each step adds to the mid-rank, as a share of the samples.
    shares_above: np.ndarray


def fit_rank_steps(values: sparse.csr_matrix, design: Design) -> RankSteps:
    """A step at presence, and more between quantiles: one for every five subjects that have it.

    A step is a round number between two values, so the model holds no value of any sample.
    """
    n_samples = values.shape[0]
    starts, _, entries, levels = sort_columns(sparse.csr_matrix(values, dtype=np.float32))
    sizes = np.diff(starts)
    owners = np.repeat(np.arange(sizes.size), sizes)
    held_by, fewest = carriers(values, design.subjects), fewest_described(design)
    n_bins = np.clip(held_by // fewest, 1, MOST_STEPS)
    middles = levels + (np.bincount(levels)[levels] - 1) // 2  # Equal values stay in one bin.
    bins = (middles - starts[owners]) * n_bins[owners] // sizes[owners]
    firsts = np.flatnonzero(np.diff(owners * MOST_STEPS + bins, prepend=-1))
    owners, widths = owners[firsts], np.diff(firsts, append=entries.size)

    is_lowest = firsts == starts[owners]
    widths_below = np.where(is_lowest, n_samples - sizes[owners], np.roll(widths, 1))
    kept = (widths_below > 0) & (held_by[owners] >= fewest)
    thresholds, inner = np.zeros(firsts.size), firsts[~is_lowest]
    thresholds[~is_lowest] = round_between(entries[inner - 1], entries[inner])
    steps_before = np.searchsorted(owners[kept], np.arange(sizes.size + 1))
    return RankSteps(
        Steps(steps_before, thresholds[kept]),
        heights=(widths + widths_below)[kept] / (2 * n_samples),
        shares_above=(starts[owners + 1] - firsts)[kept] / n_samples,
    )


class Groups:
    """Weighted statistics within groups of samples, such as studies. Codes have no gaps."""

    def __init__(self, codes: np.ndarray, weights: np.ndarray) -> None:
        self.codes, self.weights, self._sizes = codes, weights, np.bincount(codes, weights)
        self._members = sparse.csr_matrix((weights, (codes, np.arange(codes.size))))

    def totals(self, values: sparse.csr_matrix) -> sparse.csr_matrix:
        return self._members @ values

    def centered(self, values: np.ndarray) -> np.ndarray:
        return values - ((self._members @ values).T / self._sizes).T[self.codes]

    def sums_of_squares(self, values: sparse.csr_matrix) -> np.ndarray:
        """Of each column about its groups' means; zero where only rounding is left."""
        squares = values.power(2).T @ self.weights
        within = squares - self.totals(values).power(2).T @ (1 / self._sizes)
        return np.where(within > 1e-9 * squares, within, 0)

    def signed_correlations(self, values: sparse.csr_matrix, target: np.ndarray) -> np.ndarray:
        """Each column's correlation with one target; zero for a constant column."""
        sides = np.sign(values.T @ (self.weights * self.centered(target)))
        return sides * self.correlations(values, target[:, None])

    def variance(self, scores: np.ndarray) -> float:
        """Of one number for each sample, about its group's mean."""
        return float(np.average(self.centered(scores) ** 2, weights=self.weights))

    def correlations(self, values: sparse.csr_matrix, targets: np.ndarray) -> np.ndarray:
        """Each column's absolute correlation with a number, or its eta for class indicators."""
        targets, squares = self.centered(targets), self.sums_of_squares(values)
        weighted = targets * self.weights[:, None]
        products = values.T @ weighted
        inverse = np.linalg.pinv(targets.T @ weighted, 1e-9, hermitian=True)
        explained = ((products @ inverse) * products).sum(axis=1).clip(min=0)
        return np.sqrt(explained / np.where(squares > 0, squares, np.inf))
