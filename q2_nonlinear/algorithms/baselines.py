"""The ordinations that MCE is compared with: PCA, PCoA, Sammon's mapping, Isomap and t-SNE."""

import numpy as np
from scipy import optimize, sparse
from scipy.sparse import csgraph

from q2_nonlinear.algorithms.tree import SpanningTree
from q2_patterns.data.normalization import Matrix, varying
from q2_patterns.linalg.pca import leading_components
from q2_patterns.linalg.spectra import Axes, padded, shares
from q2_patterns.linalg.symmetric import centered_axes
from q2_patterns.runtime.kernels import kernel
from q2_patterns.runtime.work import blocks, parallel_map, progress, task_seed

# The defaults of `sammon` in R's MASS, so that both end in the same local minimum.
SAMMON_STEPS, SAMMON_STEP_SIZE = 100, 0.2
# Only a limit on the wait: L-BFGS stops once the stress no longer falls.
SAMMON_POLISHING_STEPS = 300
# The most that scikit-learn's Barnes-Hut method gives.
MAX_TSNE_DIMENSIONS = 3


def pca(values: Matrix, centered: bool, dimensions: int, n_jobs: int | str = 1) -> Axes:
    if not varying(values).any():  # Uncentred, equal samples would still have an axis.
        return _without_proportions(padded(np.empty((values.shape[0], 0)), dimensions))
    found = leading_components(values, centered, dimensions, n_jobs)
    scores = padded(found.scores, dimensions)
    return Axes(scores, (scores**2).sum(axis=0), padded(found.explained, dimensions))


def pcoa(distances: np.ndarray, dimensions: int, n_jobs: int | str = 1) -> Axes:
    """Proportions are shares of the sum of all eigenvalues, negative ones included."""
    size = len(distances)
    halves = np.empty((size, size))

    def fill(rows: slice) -> float:
        return np.multiply(distances[rows] ** 2, -0.5, out=halves[rows]).sum()

    total = -sum(parallel_map(fill, blocks(size, 32), n_jobs)) / size
    coordinates, eigenvalues = centered_axes(halves, dimensions, n_jobs)
    return Axes(coordinates, eigenvalues, shares(eigenvalues, total))


def isomap(distances: np.ndarray, tree: SpanningTree, neighbors: int, dimensions: int) -> Axes:
    """PCoA of shortest paths between neighbours. The tree's edges join any separate pieces."""
    size = len(distances)
    nearest = [
        np.argsort(distances[part].astype(np.float32), axis=1, kind="stable")[:, : neighbors + 1]
        for part in blocks(size, 256)
    ]
    starts, ends = np.repeat(np.arange(size), neighbors + 1), np.concatenate(nearest).ravel()
    links = sparse.csr_matrix((np.ones(starts.size), (starts, ends)), (size, size))
    piece = csgraph.connected_components(links, directed=False)[1]
    bridges = tree.edges[piece[tree.parents] != piece[tree.children]]
    starts, ends = np.r_[starts, bridges[:, 0]], np.r_[ends, bridges[:, 1]]
    # SciPy keeps a stored zero as an edge, so equal samples stay joined.
    graph = sparse.csr_matrix((distances[starts, ends], (starts, ends)), (size, size))
    paths = np.empty((size, size))
    for rows in progress(blocks(size, 100)):
        paths[rows] = csgraph.dijkstra(graph, directed=False, indices=np.r_[rows])
    return pcoa(paths, dimensions)


def sammon(distances: np.ndarray, dimensions: int) -> Axes:
    """Minimises Sammon's stress from the PCoA solution.

    Sammon's own steps choose the local minimum, as in other programs, and L-BFGS finishes it.
    """
    scale, targets, start = _iterative_start(distances, dimensions)
    total = targets.sum(dtype=np.float64) / 2 or 1

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        stress, gradient, _ = _stress(targets, flat.reshape(start.shape))
        return stress / total, gradient.ravel() / total

    start = _sammon_steps(targets, start)
    options = {"maxiter": SAMMON_POLISHING_STEPS, "ftol": 1e-10, "gtol": 0}
    best = optimize.minimize(objective, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    return _without_proportions(scale * best.x.reshape(start.shape))


def _sammon_steps(targets: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A damped Newton step for each coordinate, shortened whenever the stress would rise."""
    stress, gradient, curvature = _stress(targets, points)
    step = SAMMON_STEP_SIZE
    for _ in range(SAMMON_STEPS):
        moved = points - step * gradient / np.maximum(np.abs(curvature), 1e-12)
        outcome = _stress(targets, moved)
        if outcome[0] < stress:
            points, (stress, gradient, curvature) = moved, outcome
            step = min(1.5 * step, 0.5)
        else:
            step /= 5
    return points


def tsne(distances: np.ndarray, perplexity: float, dimensions: int, random_state: int) -> Axes:
    from sklearn.manifold import TSNE

    _, targets, start = _iterative_start(distances, dimensions)
    if not start.any():
        return _without_proportions(start)
    model = TSNE(
        start.shape[1],
        perplexity=perplexity,
        metric="precomputed",
        init=(1e-4 * start / start[:, 0].std()).astype(np.float32),
        learning_rate="auto",
        random_state=task_seed(random_state, "t-SNE"),
    )
    return _without_proportions(model.fit_transform(targets).astype(np.float64))


def _iterative_start(
    distances: np.ndarray, dimensions: int
) -> tuple[float, np.ndarray, np.ndarray]:
    """A scale, the distances in that scale, and their PCoA.

    Descent magnifies the last digits, which depend on read depth, so they are rounded away.
    """
    scale = float(distances.max()) or 1.0
    targets = (distances / scale).astype(np.float32)
    start = pcoa(targets.astype(np.float64), dimensions)
    above_rounding = start.eigenvalues > np.finfo(np.float32).eps * start.eigenvalues[0]
    return scale, targets, padded(start.coordinates[:, above_rounding], dimensions)


def _without_proportions(coordinates: np.ndarray) -> Axes:
    coordinates = coordinates - coordinates.mean(axis=0)
    return Axes(coordinates, (coordinates**2).sum(axis=0), np.zeros(coordinates.shape[1]))


@kernel
def _stress(targets: np.ndarray, points: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The sum of (d - e)^2 / d over pairs with d > 0, and its first and second derivatives."""
    stress, gradient, curvature = 0.0, np.zeros(points.shape), np.zeros(points.shape)
    for one in range(points.shape[0]):
        for other in range(one):
            target, mapped = targets[one, other], 0.0
            if target == 0:
                continue
            for axis in range(points.shape[1]):
                mapped += (points[one, axis] - points[other, axis]) ** 2
            mapped = np.sqrt(mapped)
            strain = (mapped - target) / target
            stress += strain * (mapped - target)
            inverse = 1 / max(mapped, 1e-12)
            pull = 2 * strain * inverse
            for axis in range(points.shape[1]):
                gap = points[one, axis] - points[other, axis]
                gradient[one, axis] += pull * gap
                gradient[other, axis] -= pull * gap
                bend = pull + 2 * gap * gap * inverse**3
                curvature[one, axis] += bend
                curvature[other, axis] += bend
    return stress, gradient, curvature
