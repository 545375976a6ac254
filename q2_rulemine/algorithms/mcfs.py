"""Monte Carlo feature selection (Draminski et al. 2008), as the R package rmcfs runs it."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from q2_patterns.runtime.work import blocks, parallel_map, seeded, task_seed
from q2_rulemine.algorithms import c45
from q2_rulemine.algorithms.balancing import matched_sizes
from q2_rulemine.algorithms.screening import best_splitters
from q2_rulemine.algorithms.settings import MCFSSettings
from q2_rulemine.algorithms.sorted_table import SortedTable
from q2_rulemine.algorithms.tree_samples import draw_samples, draw_subsets, plan_sampling

# These three, and `BALANCING`, are rmcfs's.
SAMPLES_PER_TREE, TRAINING_SHARE, EDGE_LEVELS = 500, 0.66, 5
# A rough ranking of a table with more entries than this makes fewer draws, down to this share.
ROUGH_ENTRIES, LEAST_ROUGH_DRAWS = 50_000, 0.3
# With fewer trees than this for each feature, noise would decide the top of a rough ranking.
FEWEST_TREES = 30
# So many trees for each feature pick the contenders for the top: this share of the features.
TRIAL_TREES, CONTENDERS, FEWEST_CONTENDERS = 5, 0.1, 300
# Of a table with over twice as many features, trees draw from so many. The curve tries 200 at most.
MOST_RANKED = 4000
# A task lasts about a second at most, however dense the table is.
TREES_PER_TASK, ENTRIES_PER_TASK = 1000, 10**7
# How hard classes are evened out, by the ratio of the smallest to the largest.
BALANCING = {
    0.001: 4, 0.0025: 3.75, 0.005: 3.5, 0.0075: 3.25, 0.01: 3, 0.025: 2.5, 0.05: 2, 0.075: 1.75,
    0.1: 1.5, 0.15: 1.2, 0.2: 1,
}  # fmt: skip


@dataclass(frozen=True)
class TreeCredit:
    importance: np.ndarray
    # From the feature of a split (rows) to that of a split below it (columns).
    edges: sparse.coo_matrix
    n_trees: int
    subset_size: int
    n_ranked: int  # The features that trees could draw.


def rank_features(
    training: SortedTable,
    settings: MCFSSettings,
    random_state: int,
    n_jobs: int | str = 1,
    with_edges: bool = True,
    among: np.ndarray | None = None,
) -> TreeCredit:
    """Each feature's relative importance in trees on random subsets.

    They are drawn `among` some sorted features; by default all, or the best of a very wide table.
    Subsets shrink in proportion, so that a feature meets as many strong rivals as among all.
    """
    n_features, design = training.values.shape[1], training.design
    pool = _screened(training, settings) if among is None else among
    size_among_all = min(settings.subset_size or round(np.sqrt(n_features)), n_features)
    size = math.ceil(size_among_all * pool.size / n_features)
    n_subsets = round(settings.draws * pool.size / size)
    matched = matched_sizes(design, np.bincount(design.labels))
    sizes = matched.sum(axis=0)
    drawn = np.ceil(matched * rows_per_tree(sizes, settings.balance) / np.maximum(sizes, 1) - 1e-9)
    sampling = plan_sampling(design, drawn, TRAINING_SHARE)

    def grow_block(block: slice) -> tuple[sparse.csr_matrix, sparse.coo_matrix | None]:
        rng = seeded(random_state, "trees", block.start)
        places = draw_subsets(pool.size, size, block.stop - block.start, rng)
        features = rng.permuted(pool[places].repeat(settings.splits, axis=0), axis=1)
        splits, recalls = c45.grow(training, features, draw_samples(sampling, len(features), rng))
        credit = recalls[splits["tree"]] * splits["gain_ratio"] * splits["share"]
        totals = [
            np.bincount(pool.searchsorted(splits["feature"]), credit, pool.size),
            np.bincount(places.ravel(), minlength=pool.size) * settings.splits,
        ]
        edges = interdependencies(splits, n_features) if with_edges else None
        return sparse.csr_matrix(np.array(totals)), edges

    entries_per_tree = 1 + size * int(np.diff(training.columns.starts)[pool].sum()) // pool.size
    trees_per_task = min(TREES_PER_TASK, ENTRIES_PER_TASK // entries_per_tree)
    tasks = blocks(n_subsets, trees_per_task // settings.splits)
    parts = parallel_map(grow_block, tasks, n_jobs, "Growing trees")
    credit, trees = sum(
        (totals for totals, _ in parts), sparse.csr_matrix((2, pool.size))
    ).toarray()
    edges = _added([part for _, part in parts if part is not None], n_features)
    importance = np.bincount(pool, credit / np.maximum(trees, 1), n_features)
    return TreeCredit(importance, edges, n_subsets * settings.splits, size, pool.size)


def rough_ranking(
    training: SortedTable,
    settings: MCFSSettings,
    random_state: int,
    n_jobs: int | str = 1,
    *,
    with_edges: bool = False,
) -> TreeCredit:
    """For rankings of which only the top matters: by default, from 6% to 20% of the trees."""
    return rank_features(training, _fewer(training, settings), random_state, n_jobs, with_edges)


def leading_features(
    training: SortedTable, settings: MCFSSettings, random_state: int
) -> np.ndarray:
    """The top of a rough ranking, best first. On a wide table, a few trees first pick contenders.

    This will not do for shuffles, where the highest importance is often a chance that few trees
    miss.
    """
    fewer, pool = _fewer(training, settings), _screened(training, settings)
    count = max(round(CONTENDERS * pool.size), FEWEST_CONTENDERS)
    if 2 * count <= pool.size == training.values.shape[1] and fewer.draws >= FEWEST_TREES:
        trial, seed = replace(fewer, draws=TRIAL_TREES), task_seed(random_state, "contenders")
        importance = rank_features(training, trial, seed, with_edges=False, among=pool).importance
        pool = np.sort(np.argsort(-importance, kind="stable")[:count])
    ranking = rank_features(training, fewer, random_state, with_edges=False, among=pool)
    return best_first(ranking.importance)


def _screened(training: SortedTable, settings: MCFSSettings) -> np.ndarray:
    """One who sets the size of the subsets gets rmcfs's trees on all features."""
    n_features = training.values.shape[1]
    if n_features <= 2 * MOST_RANKED or settings.subset_size is not None:
        return np.arange(n_features)
    return best_splitters(training, MOST_RANKED)


def _fewer(training: SortedTable, settings: MCFSSettings) -> MCFSSettings:
    share = np.clip(ROUGH_ENTRIES / max(training.values.nnz, 1), LEAST_ROUGH_DRAWS, 1)
    draws = min(max(math.ceil(share * settings.draws), FEWEST_TREES), settings.draws)
    splits = min(math.ceil(FEWEST_TREES / draws), settings.splits)
    return replace(settings, draws=draws, splits=splits)


def rows_per_tree(class_sizes: np.ndarray, balance: str) -> np.ndarray:
    """How many samples of each class a tree gets, for training and testing together."""
    smallest = class_sizes[class_sizes > 0].min()
    root = np.interp(smallest / class_sizes.max(), list(BALANCING), list(BALANCING.values()))
    balanced = np.ceil(smallest * (class_sizes / smallest) ** (1 / root) - 1e-9)
    if balance == "always" or (balance == "auto" and balanced.sum() > SAMPLES_PER_TREE):
        class_sizes = balanced
    share = min(1, SAMPLES_PER_TREE / class_sizes.sum())
    return np.ceil(share * class_sizes - 1e-9).astype(np.int64)


def interdependencies(splits: np.ndarray, n_features: int) -> sparse.coo_matrix:
    """Each split's gain ratio, weighted by its share of the samples of each near ancestor."""
    feature, parent, size = (splits[name].copy() for name in ("feature", "parent", "size"))
    credit = splits["gain_ratio"] * size
    below = above = np.arange(splits.size)
    pairs = []
    for _ in range(EDGE_LEVELS):
        above = parent[above]
        below, above = below[above >= 0], above[above >= 0]
        pairs.append((above, below))
    above, below = np.concatenate(pairs, axis=1)
    differ = feature[above] != feature[below]
    above, below = above[differ], below[differ]
    ends = feature[above], feature[below]
    return sparse.coo_matrix((credit[below] / size[above], ends), (n_features, n_features))


def _added(parts: list[sparse.coo_matrix], n_features: int) -> sparse.coo_matrix:
    shape = (n_features, n_features)
    if not parts:
        return sparse.coo_matrix(shape)
    weights, sources, targets = (
        np.concatenate([getattr(part, name) for part in parts]) for name in ("data", "row", "col")
    )
    return sparse.csr_matrix((weights, (sources, targets)), shape).tocoo()


def largest_by_chance(
    training: SortedTable, shuffled: np.ndarray, settings: MCFSSettings, random_state: int
) -> tuple[float, float]:
    """The highest importance and the heaviest edge that shuffled labels give.

    Fewer trees only add noise, which raises a maximum: p-values from these err on the safe side.
    """
    relabelled = training.under(training.design.relabelled(shuffled))
    ranking = rough_ranking(relabelled, settings, random_state, with_edges=True)
    all_trees = settings.splits * round(settings.draws * ranking.n_ranked / ranking.subset_size)
    # An edge is a sum over trees, where importance is a mean.
    heaviest = ranking.edges.data.max(initial=0) * all_trees / ranking.n_trees
    return ranking.importance.max(), heaviest


def best_first(importance: np.ndarray) -> np.ndarray:
    """The features that any tree used, by falling importance."""
    return np.argsort(-importance, kind="stable")[: np.count_nonzero(importance > 0)]
