"""PSI beside PyPI's psis, MCE beside dense SciPy, and the inflation search beside `mcl`."""

import tempfile
from pathlib import Path

import biom
import numpy as np
import pandas as pd
from scipy import linalg, sparse
from scipy.sparse import csgraph
from scipy.spatial.distance import pdist, squareform

from benchmarks.harness import Row, case, peak_gb, run_peer, timed
from q2_nonlinear.actions.ordination import mce
from q2_nonlinear.algorithms.clustering import search_inflation
from q2_nonlinear.algorithms.distances import TILE, table_distances
from q2_nonlinear.algorithms.markov import MarkovFlow
from q2_nonlinear.algorithms.psi import separation
from q2_nonlinear.algorithms.similarity import similarity_graph
from q2_nonlinear.algorithms.tree import spanning_tree
from q2_patterns.data.normalization import normalize
from q2_patterns.design.design import Design
from q2_patterns.linalg.ordination import orient
from q2_patterns.runtime.work import blocks
from tests.support import data

N_FEATURES = 500


def gradient_table(n_samples: int) -> biom.Table:
    """Communities along two gradients; about half of the counts are zero."""
    rng = np.random.default_rng(0)
    typical, optima = rng.normal(0, 1, N_FEATURES), rng.random((2, N_FEATURES))
    parts = []
    for part in blocks(n_samples, 1000):
        sites = rng.random((part.stop - part.start, 2, 1))
        noise = rng.normal(0, 1, (len(sites), N_FEATURES))
        means = np.exp(1 + typical + noise - 6 * ((sites - optima) ** 2).sum(axis=1))
        parts.append(sparse.csr_matrix(rng.poisson(means), dtype=float))
    sample_ids = [f"s{number:06}" for number in range(n_samples)]
    return biom.Table(sparse.vstack(parts).T, [f"f{k:03}" for k in range(N_FEATURES)], sample_ids)


@case
def psi_permutations() -> list[Row]:
    from psis.indices import compute_trustworthiness

    rng = np.random.default_rng(0)
    classes = np.arange(200) % 3
    points = rng.normal(size=(200, 2)) + classes[:, np.newaxis] / 2

    def ours():
        shuffled = Design.of_classes(classes).shuffles(1000, np.random.default_rng(1)).labels
        return separation(points, classes, [0, 1, 2], shuffled)

    seconds, found = timed(ours, repeats=5)
    memory = peak_gb()
    names = np.array(["a", "b", "c"])
    peer_seconds, theirs = timed(
        lambda: compute_trustworthiness(points, names[classes], names[:2], iterations=1000, seed=1)
    )
    for k, measure in enumerate(("psi_roc", "psi_pr", "psi_mcc", "psi_p")):
        assert abs(theirs[measure]["value"] - found.psi[k]) < 1e-9
        assert abs(np.mean(theirs[measure]["permutations"]) - found.null[:, k].mean()) < 0.03
    task = "PSI with 1,000 shuffles, 200 samples in 3 classes"
    agreement = "all four indices within 1e-9, and their null means within 0.03"
    return [Row(task, "psis 0.3.0", seconds, peer_seconds, agreement, memory)]


def dense_mce(table: biom.Table) -> np.ndarray:
    values = normalize("log-relative", table.matrix_data.T).toarray()
    tree = csgraph.minimum_spanning_tree(squareform(pdist(values, "correlation")))
    _, sizes, axes = linalg.svd(csgraph.shortest_path(tree, directed=False))
    return orient(axes[:3].T * np.sqrt(sizes[:3]))


@case
def mce_3000() -> list[Row]:
    table = gradient_table(3000)
    seconds, ours = timed(lambda: mce(table).samples.to_numpy(), repeats=3)
    memory = peak_gb()
    peer_seconds, theirs = timed(lambda: dense_mce(table))
    assert np.abs(ours - theirs).max() < 1e-7 * np.abs(theirs).max()
    task = f"`mce`, 3,000 samples x {N_FEATURES} features"
    peer = "SciPy: pdist, minimum_spanning_tree, shortest_path, svd"
    return [Row(task, peer, seconds, peer_seconds, "coordinates within 1e-7", memory)]


@case
def mce_50000(n_samples: int = 50_000) -> list[Row]:
    mce(gradient_table(100))
    table = gradient_table(n_samples)
    seconds, ours = timed(lambda: mce(table))
    memory = peak_gb()
    assert ours.samples.shape == (n_samples, 3) and (ours.samples["Axis 1"] > 0).all()

    values = np.random.default_rng(0).random((10 * TILE, N_FEATURES))
    tiles = [(a, b) for a in blocks(len(values), TILE) for b in blocks(len(values), TILE) if a != b]
    sample_seconds = timed(lambda: [(values[a] @ values[b].T)[0, 0] for a, b in tiles])[0]
    bound = sample_seconds / len(tiles) * (n_samples / TILE) ** 2 / 2
    return [
        Row(
            f"`mce`, {n_samples:,} samples x {N_FEATURES} features",
            "the matrix products of its distances alone, each pair once",
            seconds,
            bound,
            "axis 1 has one sign, as a tree's kernel must; no peer fits in memory",
            memory,
            note=f"The products were timed on {len(tiles)} tiles of {TILE:,} x {TILE:,} pairs.",
        )
    ]


def write_for_mcl(weights: sparse.csr_matrix, folder: Path) -> Path:
    """The graph in mcl's binary format, so that its probes spend no time parsing text."""
    edges = weights.tocoo()
    listed = pd.DataFrame({"from": edges.row, "to": edges.col, "weight": edges.data})
    listed.to_csv(folder / "edges", sep="\t", header=False, index=False)
    size, graph = weights.shape[0], folder / "graph"
    run_peer("mcxload", "-123", folder / "edges", "-123-max", size, "--write-binary", "-o", graph)
    return graph


def mcl_clusters(graph: Path, inflation: float, size: int) -> np.ndarray:
    listing = run_peer("mcl", graph, "-I", inflation, "-te", 1, "-V", "all", "-o", "-")
    clusters = np.full(size, -1)
    for line in listing.partition("begin")[2].split("$")[:-1]:
        number, *members = map(int, line.split())
        clusters[members] = number
    return clusters


def same(one: np.ndarray, other: np.ndarray) -> bool:
    return np.array_equal(pd.factorize(one)[0], pd.factorize(other)[0])


def inflation_search_row(n_samples: int, n_clusters: int) -> Row:
    counts = data.table("gut-asv-corpus").matrix_data.T.tocsr()
    counts = counts[np.random.default_rng(0).permutation(counts.shape[0])[:n_samples]]
    distances = table_distances(normalize("log-relative", counts), "pearson")
    similar = similarity_graph(distances, spanning_tree(distances), True, True, "none")
    seconds, probes = timed(
        lambda: search_inflation(MarkovFlow(similar).partition, n_clusters), repeats=2
    )
    memory = peak_gb()
    probes = {probe.inflation: probe.clusters for probe in probes}
    with tempfile.TemporaryDirectory() as folder:
        graph = write_for_mcl(similar.weights, Path(folder))
        peer_seconds, theirs = timed(lambda: [mcl_clusters(graph, i, n_samples) for i in probes])
    differing = [i for i, other in zip(probes, theirs, strict=True) if not same(probes[i], other)]
    # The search closes in on the very inflation at which a cluster splits.
    for inflation in differing:
        beside = (
            MarkovFlow(similar).partition(inflation + step).clusters for step in (-1e-4, 1e-4)
        )
        assert any(same(ours, theirs[list(probes).index(inflation)]) for ours in beside), inflation
    task = f"MC-MCL's search for {n_clusters} clusters, {n_samples:,} gut samples"
    agreement = f"the same partition at {len(probes) - len(differing)} of {len(probes)} inflations"
    if differing:
        agreement += "; at the rest, we give its partition at an inflation 0.0001 away"
    return Row(task, "mcl 22-282", seconds, peer_seconds, agreement, memory)


@case
def inflation_search() -> list[Row]:
    return [inflation_search_row(1000, 5), inflation_search_row(3000, 5)]
