"""Ridge regression with the kernel exp(-D / mean D), D being a weighted distance between ranks.

A kernel model would have to keep its training samples. This one gives each sample a long row of
bits instead. A bit is the parity of the number of steps that the sample passes, among a few steps
drawn at random with a Poisson rate that follows their part in D. Two samples then agree on a bit
with the probability (1 + kernel) / 2, and the model is a weight for each bit.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from q2_patterns.runtime.stored import require_finite, stored
from q2_patterns.runtime.work import blocks, progress, seeded
from q2_propembed.algorithms.ranks import RankSteps, Steps

# The bits give the kernel to within about 1 / sqrt(BITS), which is far below its noise.
BITS = 16_384
# Past this many samples, models of equal parts are averaged, so that time grows linearly.
LARGEST_PART = 2_000
SAMPLES_AT_ONCE = 16
# What a prior's score is expected to add to a class's share for each standard deviation, and the
# variance of that slope. Both were chosen by leaving out each of several studies of one disease.
PRIOR_SLOPE, PRIOR_VARIANCE = 0.1, 0.1


@stored
@dataclass(frozen=True)
class RankKernel:
    steps: Steps
    bit_of_step: np.ndarray
    coefficients: np.ndarray  # Bits x targets.
    intercepts: np.ndarray
    importance: np.ndarray  # By column: its share of the mean distance.
    prior_slopes: np.ndarray | None = None  # By target, if it leans on a prior's score.

    def __post_init__(self) -> None:
        require_finite("model", self.coefficients, self.intercepts)
        bits = self.bit_of_step
        fits = bits.shape == self.steps.thresholds.shape and len(self.coefficients) % 64 == 0
        if not fits or bits.dtype != np.uint16 or (bits >= len(self.coefficients)).any():
            raise ValueError("The model's steps do not fit its coefficients.")

    def scores(self, values: sparse.csr_matrix, prior: np.ndarray | None = None) -> np.ndarray:
        """Samples x targets. Without the `prior`'s scores, they lack its part."""
        words = _words(self.steps, self.bit_of_step, len(self.coefficients), values)
        parts = [
            _bits(words[rows]) @ self.coefficients for rows in blocks(len(words), SAMPLES_AT_ONCE)
        ]
        scores = np.vstack(parts) + self.intercepts
        if prior is None or self.prior_slopes is None:
            return scores
        return scores + np.outer(prior, self.prior_slopes)


def fit_rank_kernel(
    values: sparse.csr_matrix,
    ranking: RankSteps,
    relevance: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    seed: int,
    n_bits: int,
    penalty: float,
    prior: np.ndarray | None = None,
) -> RankKernel:
    """`relevance` weighs each feature in the distance. `weights` must be above zero.

    A `prior` is a score for each sample that is higher for the second of two classes.
    """
    lengths = ranking.heights * np.repeat(relevance, ranking.steps.sizes)
    distances = 2 * lengths * ranking.shares_above * (1 - ranking.shares_above)
    mean_distance = distances.sum() or 1.0
    rng = seeded(seed, "bits")
    # Evenly spaced draws come closer to the kernel than independent ones.
    expected = np.r_[0, lengths.cumsum()] * n_bits / (2 * mean_distance)
    steps = ranking.steps.repeated(np.diff((expected + rng.random()).astype(np.int64)))
    bit_of_step = rng.integers(n_bits, size=steps.thresholds.size, dtype=np.uint16)

    n_parts = math.ceil(len(targets) / LARGEST_PART)
    parts = np.array_split(rng.permutation(len(targets)), n_parts)
    weights = weights / weights.mean() * n_parts / penalty
    fits = [
        _ridge(
            _words(steps, bit_of_step, n_bits, values[rows]),
            targets[rows],
            weights[rows],
            None if prior is None else prior[rows],
        )
        for rows in progress(parts)
    ]
    coefficients, intercepts, slopes = (np.mean(part, axis=0) for part in zip(*fits, strict=True))
    owners = np.repeat(np.arange(relevance.size), ranking.steps.sizes)
    importance = np.bincount(owners, distances, relevance.size) / mean_distance
    prior_slopes = None if prior is None else slopes
    return RankKernel(steps, bit_of_step, coefficients, intercepts, importance, prior_slopes)


def _words(
    steps: Steps, bit_of_step: np.ndarray, n_bits: int, values: sparse.csr_matrix
) -> np.ndarray:
    """Each sample's bits, 64 to a word."""
    from q2_propembed.algorithms.step_kernels import flip_bits

    table = sparse.csc_matrix(values, dtype=np.float32)
    columns = table.indptr, table.indices.astype(np.uint32), table.data
    words = np.zeros((n_bits // 64, table.shape[0]), "<u8")
    flip_bits(steps.starts, steps.thresholds, bit_of_step, *columns, words)
    return np.ascontiguousarray(words.T)


def _bits(words: np.ndarray) -> np.ndarray:
    return np.unpackbits(words.view(np.uint8), axis=1, bitorder="little").astype(np.float64)


def _ridge(
    words: np.ndarray, targets: np.ndarray, weights: np.ndarray, prior: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """With a penalty of 1, on the kernel centred and scaled to a mean diagonal of 1.

    It gives the coefficients of the bits, the intercepts, and the slopes of the prior's score.
    """
    from q2_propembed.algorithms.step_kernels import count_differing_bits

    gram, shares = np.zeros((len(words), len(words))), weights / weights.sum()
    count_differing_bits(words, gram)
    means = gram @ shares
    spread = shares @ means or 1.0
    # Centring squared distances gives -2 times the products, whose mean diagonal is spread / 2.
    gram -= means
    gram -= (means - shares @ means)[:, None]
    gram /= -spread
    gram.flat[:: len(gram) + 1] += 1 / weights
    center = shares @ targets
    left, slopes = targets - center, np.zeros(targets.shape[1])
    if prior is not None:
        prior_mean = shares @ prior
        prior_spread = np.sqrt(shares @ (prior - prior_mean) ** 2) or np.inf
        standard, expected = (prior - prior_mean) / prior_spread, PRIOR_SLOPE * np.array([-1, 1])
        gram += PRIOR_VARIANCE * np.outer(standard, standard)
        left -= np.outer(standard, expected)
    factor = linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False)
    duals = linalg.cho_solve(factor, left, check_finite=False)
    if prior is not None:
        slopes = (expected + PRIOR_VARIANCE * standard @ duals) / prior_spread
        center -= prior_mean * slopes
    sides = np.column_stack([2 * duals / spread, shares]).T
    sums = np.zeros((len(sides), 64 * words.shape[1]))
    for rows in blocks(len(words), SAMPLES_AT_ONCE):
        sums += sides[:, rows] @ _bits(words[rows])
    return sums[:-1].T, center - sums[:-1] @ sums[-1], slopes
