"""Correlations of properties with pathways, judged against shuffles of whole pathway rows."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import svd

from q2_patterns.design.significance import benjamini_hochberg, permutation_p
from q2_patterns.runtime.memory import require_memory
from q2_patterns.runtime.work import blocks, parallel_map, progress, seeded
from q2_propembed.algorithms.vectors import unit_columns, unit_rows

# Shuffles run in single precision, and one that ties with the observed value must count.
ROUNDING = 2e-6
CELLS_PER_TASK = 10**8
# Small problems take several shuffles at once, or Python's overhead would outweigh the products.
CELLS_PER_BATCH = 500_000
# After each round of shuffles, a property is settled if this many have matched its best pathway
# (Besag and Clifford 1991). Its p-value is then known to a seventh, and more would be wasted.
ROUND, SETTLED = 500, 50
WHOLE_SHUFFLES = 1000


@dataclass(frozen=True)
class PathwayMatrix:
    """The pathways, as centred columns of length 1, with equal rows kept once."""

    profiles: np.ndarray  # Distinct rows x pathways.
    sizes: np.ndarray
    firsts: np.ndarray  # Each profile's first feature.
    others: np.ndarray  # All other features, profile by profile.

    def sums(self, values: np.ndarray, orders: np.ndarray | None = None) -> np.ndarray:
        """For each row of `orders`, `values` in that order, added up within each profile."""
        orders = np.arange(len(values))[None] if orders is None else orders
        # Copying a row is five times as fast as adding it, and many profiles have only one.
        sums = values.take(orders[:, self.firsts], axis=0)
        shared = np.flatnonzero(self.sizes > 1)
        bounds = np.r_[0, np.tile(self.sizes[shared] - 1, len(orders)).cumsum()]
        adder = (np.ones(bounds[-1], values.dtype), orders[:, self.others].ravel(), bounds)
        added = sparse.csr_matrix(adder, (bounds.size - 1, len(values))) @ values
        sums[:, shared] += added.reshape(len(orders), shared.size, values.shape[1])
        return sums


@dataclass(frozen=True)
class PathwayTest:
    r: np.ndarray  # Properties x pathways.
    p_values: np.ndarray  # Of each r, corrected over pathways.
    mantel_r: float
    # These two are of the shuffles that every property took.
    null_maxima: np.ndarray  # Shuffles x properties: the largest |r|.
    null_mantel: np.ndarray


def profile_codes(presence: np.ndarray) -> np.ndarray:
    """Equal rows get one number. Numbers follow the order in which rows first occur."""
    seen: dict[bytes, int] = {}
    return np.array([seen.setdefault(row.tobytes(), len(seen)) for row in presence])


def group_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """A row per group; `groups` are codes from 0 without gaps."""
    members = sparse.csr_matrix((np.ones(groups.size), (groups, np.arange(groups.size))))
    return members @ values / np.bincount(groups)[:, None]


def pathway_matrix(presence: np.ndarray) -> PathwayMatrix:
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
    return PathwayMatrix(profiles, sizes, firsts, others)


def correlate(
    vectors: np.ndarray,
    matrix: PathwayMatrix,
    strata: np.ndarray | None,
    permutations: int,
    random_state: int,
    n_jobs: int | str = 1,
    whole_shuffles: int = WHOLE_SHUFFLES,
    enough_for_q: float | None = None,
) -> PathwayTest:
    """The max-statistic test of every property. Rows are shuffled within `strata`, if any.

    The first `whole_shuffles` take every property, and serve the Mantel test too. With
    `enough_for_q`, all stop once they show well enough which properties pass at that level.
    """
    scores = unit_columns(vectors)
    r = matrix.sums(scores)[0].T @ matrix.profiles
    similarity = _unit_triangles((scores.T @ scores)[None])[0]

    def mantel_of(correlations: np.ndarray) -> np.ndarray:
        return _unit_triangles(_cosines(correlations)) @ similarity

    shuffled = functools.partial(_shuffled, matrix, strata, random_state, n_jobs)
    numbers, needed = range(permutations), np.abs(r) - ROUNDING
    first, later = numbers[:whole_shuffles], numbers[whole_shuffles:]
    whole = shuffled(scores, first, lambda null: np.c_[_largest(null), mantel_of(null)])
    maxima = [list(column) for column in whole.T[:-1]]
    matched, taken = (whole[:, :-1] >= needed.max(axis=1)).sum(axis=0), np.full(len(r), len(first))
    for part in progress(blocks(len(later), ROUND), "Shuffling pathways"):
        unsettled = np.flatnonzero(matched < SETTLED)
        if not unsettled.size or (enough_for_q and _decided(matched, taken, enough_for_q)):
            break
        more = shuffled(scores[:, unsettled], later[part], _largest)
        matched[unsettled] += (more >= needed[unsettled].max(axis=1)).sum(axis=0)
        taken[unsettled] += len(more)
        for place, column in zip(unsettled, more.T, strict=True):
            maxima[place].extend(column)
    p_values = np.array(list(map(permutation_p, needed, map(np.array, maxima))))
    return PathwayTest(r, p_values, float(mantel_of(r[None])[0]), whole[:, :-1], whole[:, -1])


def _decided(matched: np.ndarray, taken: np.ndarray, max_q: float) -> bool:
    """Whether a p-value right at the cut-off would be settled. More passing ones raise that cut."""
    passing = benjamini_hochberg((matched + 1) / (taken + 1)) <= max_q
    return bool(taken.max() * max_q * passing.mean() >= SETTLED)


def _shuffled(
    matrix: PathwayMatrix,
    strata: np.ndarray | None,
    random_state: int,
    n_jobs: int | str,
    scores: np.ndarray,
    numbers: range,
    summary: Callable[[np.ndarray], np.ndarray],
) -> np.ndarray:
    """A row for each numbered shuffle. `summary` takes r by shuffle, property and pathway."""
    scores, profiles = (np.ascontiguousarray(v, np.float32) for v in (scores, matrix.profiles))
    per_batch = CELLS_PER_BATCH // (scores.shape[1] * max(*scores.shape, profiles.shape[1]))

    def task(some: range) -> np.ndarray:
        orders = _orders(len(some), len(scores), strata, seeded(random_state, "pathways", some[0]))
        sums = (matrix.sums(scores, orders[part]) for part in blocks(len(some), per_batch))
        return np.vstack([summary(by_profile.swapaxes(1, 2) @ profiles) for by_profile in sums])

    per_task = min(ROUND // 8, CELLS_PER_TASK // profiles.size)
    tasks = [numbers[part] for part in blocks(len(numbers), per_task)]
    return np.vstack(parallel_map(task, tasks, n_jobs)).astype(np.float64)


def _orders(
    count: int, size: int, strata: np.ndarray | None, rng: np.random.Generator
) -> np.ndarray:
    orders = rng.permuted(np.tile(np.arange(size), (count, 1)), axis=1)
    if strata is not None:
        by_stratum = np.argsort(strata[orders], axis=1, kind="stable")
        orders[:, np.argsort(strata, kind="stable")] = np.take_along_axis(orders, by_stratum, 1)
    return orders


def _largest(correlations: np.ndarray) -> np.ndarray:
    return np.abs(correlations).max(axis=-1)


def _cosines(rows: np.ndarray) -> np.ndarray:
    units = unit_rows(rows)
    return units @ units.swapaxes(-1, -2)


def _unit_triangles(matrices: np.ndarray) -> np.ndarray:
    """Each matrix's upper triangle, centred and of length 1, so that products are Pearson's r.

    A constant one, as the similarities of uncorrelated properties are, becomes zeros.
    """
    size = matrices.shape[1]
    if size < 3:
        return np.zeros((len(matrices), 1))
    upper = np.flatnonzero(~np.tri(size, dtype=bool))
    cells = matrices.reshape(len(matrices), -1).take(upper, axis=1).astype(np.float64)
    cells -= cells.mean(axis=1, keepdims=True)
    lengths = np.sqrt(np.einsum("ij,ij->i", cells, cells))[:, None]
    return cells / np.where(lengths < ROUNDING * np.sqrt(upper.size), np.inf, lengths)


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
    orders = (rng.permutation(len(r)) for _ in range(min(permutations, WHOLE_SHUFFLES)))
    null = np.array([np.vdot(similarity[order][:, order], of_pathways) for order in orders])
    return float(permutation_p(np.vdot(similarity, of_pathways), null))


def variance_explained(
    vectors: np.ndarray, matrix: PathwayMatrix
) -> tuple[np.ndarray, np.ndarray, int]:
    """Each property's R² and adjusted R² on all pathways, and the rank of the pathways."""
    weights = np.sqrt(matrix.sizes)[:, None]
    basis, values, _ = svd(matrix.profiles * weights, full_matrices=False, overwrite_a=True)
    rank = int(np.count_nonzero(values > values[0] * 1e-9))
    fitted = basis[:, :rank].T @ (matrix.sums(unit_columns(vectors))[0] / weights)
    r_squared = (fitted**2).sum(axis=0)
    freedom = len(vectors) - 1 - rank
    return r_squared, 1 - (1 - r_squared) * (len(vectors) - 1) / (freedom or np.nan), rank
