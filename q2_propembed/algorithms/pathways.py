"""Correlations of properties with pathways, judged against shuffles of whole pathway rows."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import svd

from q2_patterns.memory import require_memory
from q2_patterns.resampling import benjamini_hochberg, permutation_p
from q2_patterns.work import blocks, parallel_map, seeded
from q2_propembed.algorithms.vectors import unit_columns, unit_rows

# Shuffles run in single precision, and one that ties with the observed value must count.
ROUNDING = 2e-6
PRODUCTS_PER_TASK = 10**10


@dataclass(frozen=True)
class Design:
    """The pathways, as centred columns of length 1, with equal rows kept once."""

    profiles: np.ndarray  # Distinct rows x pathways.
    sizes: np.ndarray
    firsts: np.ndarray  # Each profile's first feature.
    others: np.ndarray  # All other features, profile by profile.

    def sums(self, values: np.ndarray, order: np.ndarray | None = None) -> np.ndarray:
        """`values[order]`, added up within each profile."""
        order = np.arange(len(values)) if order is None else order
        # Copying a row is five times as fast as adding it, and many profiles have only one.
        sums = values.take(order[self.firsts], axis=0)
        shared = np.flatnonzero(self.sizes > 1)
        bounds = np.r_[0, (self.sizes[shared] - 1).cumsum()]
        adder = (np.ones(self.others.size, values.dtype), order[self.others], bounds)
        sums[shared] += sparse.csr_matrix(adder, (shared.size, len(values))) @ values
        return sums


@dataclass(frozen=True)
class PathwayTest:
    r: np.ndarray  # Properties x pathways.
    p_values: np.ndarray  # Of each r, corrected over pathways.
    null_maxima: np.ndarray  # Shuffles x properties: the largest |r|.
    mantel_r: float
    null_mantel: np.ndarray


def profile_codes(presence: np.ndarray) -> np.ndarray:
    """Equal rows get one number. Numbers follow the order in which rows first occur."""
    seen: dict[bytes, int] = {}
    return np.array([seen.setdefault(row.tobytes(), len(seen)) for row in presence])


def group_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """A row per group; `groups` are codes from 0 without gaps."""
    members = sparse.csr_matrix((np.ones(groups.size), (groups, np.arange(groups.size))))
    return members @ values / np.bincount(groups)[:, None]


def design_of(presence: np.ndarray) -> Design:
    """Every column of `presence` (features x pathways) must vary."""
    codes = profile_codes(presence)
    sizes = np.bincount(codes)
    require_memory(
        48 * sizes.size * presence.shape[1],
        f"Testing {presence.shape[1]:,} pathways in {sizes.size:,} distinct profiles",
        "Import fewer pathways, or broader ones.",
    )
    firsts = np.unique(codes, return_index=True)[1]
    profiles = presence[firsts].astype(np.float64)
    profiles -= sizes @ profiles / codes.size
    profiles /= np.sqrt(sizes @ profiles**2)
    others = np.delete(np.argsort(codes, kind="stable"), sizes.cumsum() - sizes)
    return Design(profiles, sizes, firsts, others)


def correlate(
    vectors: np.ndarray,
    design: Design,
    strata: np.ndarray | None,
    permutations: int,
    random_state: int,
    n_jobs: int | str = 1,
) -> PathwayTest:
    """The max-statistic test of every property. Rows are shuffled within `strata`, if any."""
    scores = unit_columns(vectors)
    r = design.sums(scores).T @ design.profiles
    pairs = np.triu_indices(len(r), 1)
    similarity = (scores.T @ scores)[pairs]
    quick_scores = np.ascontiguousarray(scores, dtype=np.float32)
    quick_profiles = design.profiles.astype(np.float32)

    def shuffled(numbers: slice) -> list[tuple[np.ndarray, float]]:
        outcomes = []
        for number in range(numbers.start, numbers.stop):
            order = _shuffle(len(scores), strata, seeded(random_state, "pathways", number))
            null = design.sums(quick_scores, order).T @ quick_profiles
            outcomes.append((np.abs(null).max(axis=1), _pearson(similarity, _cosines(null)[pairs])))
        return outcomes

    per_task = min(200, PRODUCTS_PER_TASK // (r.size * (design.sizes.size + len(r))))
    tasks = parallel_map(shuffled, blocks(permutations, per_task), n_jobs, "Shuffling pathways")
    maxima, mantels = map(np.array, zip(*(one for task in tasks for one in task), strict=True))
    maxima = maxima.astype(np.float64)
    p_values = np.array(
        [permutation_p(np.abs(row) - ROUNDING, null) for row, null in zip(r, maxima.T, strict=True)]
    )
    mantel_r = _pearson(similarity, _cosines(r)[pairs])
    return PathwayTest(r, p_values, maxima, mantel_r, mantels)


def _shuffle(count: int, strata: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    order = rng.permutation(count)
    if strata is not None:
        order[np.argsort(strata, kind="stable")] = order[np.argsort(strata[order], kind="stable")]
    return order


def _cosines(rows: np.ndarray) -> np.ndarray:
    units = unit_rows(rows)
    return units @ units.T


def _pearson(one: np.ndarray, other: np.ndarray) -> float:
    """0 if either is constant, as the similarities of uncorrelated properties are."""
    if one.size < 3 or min(one.std(), other.std()) < ROUNDING:
        return 0.0
    return float((one - one.mean()) @ other / (one.size * one.std() * other.std()))


def adjust_over_properties(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Bogomolov's two steps, as the lowest level at which each pair passes.

    Properties are picked by the false discovery rate of their best pathway, and their other
    pathways must pass the same cut-off.
    """
    ranked = np.sort(benjamini_hochberg(p_values.min(axis=1)))
    distinct, places = np.unique(p_values, return_inverse=True)
    needed = distinct[:, None] * ranked.size / np.arange(1, ranked.size + 1)
    return np.maximum(needed, ranked).min(axis=1)[places].reshape(p_values.shape)


def mantel_as_published(
    vectors: np.ndarray, r: np.ndarray, permutations: int, random_state: int
) -> float:
    """The p-value from relabelling the properties, which is small even for random pathways."""
    similarity, of_pathways = _cosines(unit_columns(vectors).T), _cosines(r)
    rng = seeded(random_state, "mantel")
    # Relabelling changes neither means nor spreads, so the sum of products ranks as r does.
    orders = (rng.permutation(len(r)) for _ in range(permutations))
    null = np.array([np.vdot(similarity[order][:, order], of_pathways) for order in orders])
    return float(permutation_p(np.vdot(similarity, of_pathways), null))


def variance_explained(vectors: np.ndarray, design: Design) -> tuple[np.ndarray, np.ndarray, int]:
    """Each property's R² and adjusted R² on all pathways, and the rank of the pathways."""
    weights = np.sqrt(design.sizes)[:, None]
    basis, values, _ = svd(design.profiles * weights, full_matrices=False, overwrite_a=True)
    rank = int(np.count_nonzero(values > values[0] * 1e-9))
    fitted = basis[:, :rank].T @ (design.sums(unit_columns(vectors)) / weights)
    r_squared = (fitted**2).sum(axis=0)
    freedom = len(vectors) - 1 - rank
    return r_squared, 1 - (1 - r_squared) * (len(vectors) - 1) / (freedom or np.nan), rank
