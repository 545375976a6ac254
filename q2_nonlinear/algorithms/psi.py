"""The projection separability index, of the observed labels and of their shuffles."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np
from scipy import sparse, special

from q2_nonlinear.algorithms import psi_kernels as kernels
from q2_nonlinear.algorithms.ranking import Separation
from q2_patterns.data.normalization import Matrix
from q2_patterns.runtime.work import blocks, parallel_map

# Mann and Whitney's test is exact when a class is this small and no scores are tied.
EXACT_CLASS_SIZE = 8
_STEPS_PER_TASK = 20_000_000


def separation(
    points: Matrix,
    classes: np.ndarray,
    order: Sequence[int],
    shuffled: np.ndarray,
    n_jobs: int | str = 1,
) -> Separation:
    """Of two classes, the one that comes first in `order` is the positive one."""
    by_axis = _sorted_axes(points)
    rank = np.argsort(order).astype(np.uint8)

    def score(labellings: np.ndarray) -> np.ndarray:
        return kernels.score_labellings(*by_axis, rank[labellings], len(order), True)

    steps = (by_axis[1].size + 10 * classes.size) * len(order)
    parts = blocks(len(shuffled), _STEPS_PER_TASK // steps)
    null = parallel_map(lambda p: _index(_measures(score(shuffled[p]))), parts, n_jobs, "Shuffles")
    observed = score(classes[np.newaxis])
    pairs = _measures(observed)
    counts = observed[0, :, kernels.N_POSITIVE] + observed[0, :, kernels.N_NEGATIVE]
    return Separation(
        psi=_index(pairs)[0],
        null=np.concatenate([np.empty((0, pairs.shape[-1])), *null]),
        pairs=pairs[0],
        pair_classes=np.array(list(itertools.combinations(order, 2))),
        same_medians=observed[0, :, kernels.TIES] == (counts * counts - 1) * counts,
    )


def mean_aucs(scores: np.ndarray, labellings: np.ndarray) -> np.ndarray:
    """For each labelling, the mean over pairs of classes of the AUC of one score per sample."""
    order = range(int(labellings.max()) + 1)
    return _unprojected(scores, labellings, order)[..., kernels.AUC].mean(axis=1)


def mean_measures(scores: np.ndarray, classes: np.ndarray, order: Sequence[int]) -> np.ndarray:
    """Each of `MEASURES` for one score per sample, as a plain mean over pairs of classes."""
    return _measures(_unprojected(scores, classes[np.newaxis], order))[0].mean(axis=0)


def _unprojected(scores: np.ndarray, labellings: np.ndarray, order: Sequence[int]) -> np.ndarray:
    rank = np.argsort(order).astype(np.uint8)
    axis = _sorted_axes(scores[:, np.newaxis])
    return kernels.score_labellings(*axis, rank[labellings], len(order), False)


def _sorted_axes(points: Matrix) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each axis starts, and its rows and values from the largest down."""
    axes = sparse.csc_matrix(points, dtype=np.float64)
    rows, values = [], []
    for start, stop in itertools.pairwise(axes.indptr):
        listed, column = axes.indices[start:stop], axes.data[start:stop]
        if column.min(initial=0) < 0:  # Zeros go unlisted only where they would come last.
            column = np.bincount(listed, column, minlength=axes.shape[0])
            listed = np.arange(column.size)
        order = np.argsort(-column)
        rows.append(listed[order])
        values.append(column[order])
    starts = np.cumsum([0, *map(len, rows)])
    return starts, np.concatenate(rows).astype(np.uint32), np.concatenate(values)


def _index(pairs: np.ndarray) -> np.ndarray:
    """Joins the pairs' measures, with a penalty for differing from pair to pair."""
    mean = pairs.mean(axis=1)
    deviation = pairs.std(axis=1, ddof=1) if pairs.shape[1] > 1 else np.zeros_like(mean)
    mean[:, -1] += deviation[:, -1]
    return mean / (1 + deviation)


def _measures(found: np.ndarray) -> np.ndarray:
    return np.dstack([found[..., [kernels.AUC, kernels.AUPR, kernels.MCC]], _mann_whitney(found)])


def _mann_whitney(found: np.ndarray) -> np.ndarray:
    """Two-sided p-values."""
    auc, ties = found[..., kernels.AUC], found[..., kernels.TIES]
    one, other = found[..., kernels.N_POSITIVE], found[..., kernels.N_NEGATIVE]
    count, n_pairs = one + other, one * other
    variance = n_pairs / 12 * (count + 1 - ties / (count * (count - 1)))
    excess = (auc - 0.5) * n_pairs - 0.5
    tail = special.ndtr(-excess / np.sqrt(np.maximum(variance, 1e-300)))

    small, large = np.minimum(one, other), np.maximum(one, other)
    exact = (small <= EXACT_CLASS_SIZE) & (ties == 0)
    for sizes in np.unique(np.column_stack([small[exact], large[exact]]), axis=0):
        these = exact & (small == sizes[0]) & (large == sizes[1])
        losses = np.rint((1 - auc[these]) * n_pairs[these]).astype(int)
        tail[these] = _lower_tail(int(sizes[0]), int(sizes[1]))[losses]
    return np.minimum(2 * tail, 1)


@functools.lru_cache(maxsize=256)
def _lower_tail(small: int, large: int) -> np.ndarray:
    """P(U <= u) up to the middle: the ways to reach u are a Gaussian binomial's coefficients."""
    ways = np.zeros(small * large // 2 + 1)
    ways[0] = 1
    for k in range(1, small + 1):
        ways[large + k :] -= ways[: max(ways.size - large - k, 0)].copy()
        for residue in range(k):
            ways[residue::k] = ways[residue::k].cumsum()
    return ways.cumsum() / special.comb(small + large, small)
