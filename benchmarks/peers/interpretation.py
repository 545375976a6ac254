"""The permutation tests of an embedding, at the size of the American Gut embedding."""

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist

from benchmarks.harness import Row, case, peak_gb, timed
from q2_propembed.algorithms import pathways, phylogeny


@case
def pathway_permutations() -> list[Row]:
    n, n_pathways, dimensions, permutations, sampled = 11_893, 148, 100, 10_000, 500
    rng = np.random.default_rng(0)
    vectors, presence = rng.normal(size=(n, dimensions)), rng.random((n, n_pathways)) < 0.4
    vectors += presence[:, :dimensions]  # A property without a pathway would stop early.
    ours, test = timed(
        lambda: pathways.correlate(
            vectors, pathways.pathway_matrix(presence), None, permutations, 0
        )
    )
    peak = peak_gb()
    left, right = vectors.astype(np.float32), presence.astype(np.float32)
    products, _ = timed(lambda: [left.T @ right for _ in range(sampled)])
    assert np.allclose(test.r, np.corrcoef(vectors.T, presence.T)[:dimensions, dimensions:])
    assert np.allclose(test.p_values.min(axis=1), 1 / (permutations + 1))
    return [
        Row(
            "10,000 shuffles of 11,893 features x 148 pathways x 100 properties, simulated",
            "their single-precision matrix products alone",
            ours,
            products * permutations / sampled,
            "correlations equal NumPy's",
            peak,
            note="Our worst case: no two features share a profile, and every property takes every "
            f"shuffle. {sampled} products were timed.",
        )
    ]


def _pair_distances(tree: phylogeny.Clades) -> np.ndarray:
    """Tip-to-tip distances of a tree whose tips are all at one depth, as `pdist` orders them."""
    n = tree.tips.size
    shared = np.zeros((n, n))
    for start, stop, length in zip(tree.starts, tree.stops, tree.lengths, strict=True):
        shared[start:stop, start:stop] += length
    places = np.argsort(tree.tips)
    return 2 * (shared[0, 0] - shared[np.ix_(places, places)][np.triu_indices(n, 1)])


def _random_tree(n: int, rng: np.random.Generator) -> phylogeny.Clades:
    """Clades cut at random, with every tip at a depth of 1."""
    branches, pending = [], [(0, n, 1.0)]
    while pending:
        start, stop, height = pending.pop()
        cut = int(rng.integers(start + 1, stop))
        for first, last in ((start, cut), (cut, stop)):
            below = height * rng.uniform(0.7, 1) if last - first > 1 else 0
            branches.append((first, last, height - below))
            pending += [(first, last, below)] * (last - first > 1)
    return phylogeny.Clades(rng.permutation(n), *map(np.array, zip(*branches, strict=True)))


@case
def tree_permutations() -> list[Row]:
    from skbio import DistanceMatrix
    from skbio.stats.distance import mantel

    n, small, permutations, sampled = 26_726, 3000, 1000, 50
    rng = np.random.default_rng(0)
    vectors, small_tree = rng.normal(size=(n, 100)), _random_tree(small, rng)
    check = phylogeny.compare_trees(vectors[:small], small_tree, 1, 0)
    tree = _random_tree(n, rng)
    ours, _ = timed(lambda: phylogeny.compare_trees(vectors, tree, permutations, 0))
    peak = peak_gb()

    paths = DistanceMatrix(_pair_distances(small_tree))
    cosines = DistanceMatrix(pdist(vectors[:small], "cosine"))
    linking, merges = timed(lambda: linkage(vectors[:small], "average"))
    setup, _ = timed(lambda: mantel(paths, cosines, permutations=1))
    shuffling, (r, _, _) = timed(lambda: mantel(paths, cosines, permutations=1 + sampled))
    assert np.isclose(check.observed[0], r, atol=1e-9)
    assert np.allclose(np.sort(phylogeny.average_linkage(vectors[:small])[1]), merges[:, 2])
    peer = linking + setup + (shuffling - setup) * permutations / sampled
    return [
        Row(
            "Property tree, and 1,000 shuffles of all three tests, on 26,726 simulated tips",
            "SciPy's linkage and scikit-bio's Mantel test, without the two tree distances",
            ours,
            peer * (n / small) ** 2,
            f"merge heights and Mantel r equal on {small:,} tips",
            peak,
            note=f"The peers ran {sampled} shuffles of {small:,} tips, scaled by the square.",
        )
    ]
