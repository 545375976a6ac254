"""How often features are found together."""

import numpy as np
from scipy import sparse

from q2_patterns.runtime.kernels import kernel
from q2_patterns.runtime.work import blocks, parallel_map

ROWS_PER_TASK = 64


def cooccurrence(counts: sparse.csr_matrix, weighting: str, n_jobs: int | str = 1) -> np.ndarray:
    """Features x features, in float32, with a zero diagonal.

    'count' adds 1 for each sample that holds both features. 'harmonic' adds one over their
    distance in the list of the sample's features, so it depends on the order of the columns.
    """
    samples = counts.sorted_indices()
    starts, features = samples.indptr.astype(np.int64), samples.indices.astype(np.int32)
    # The same entries feature by feature, each holding its place in `features`.
    places = sparse.csr_matrix((np.arange(features.size), features, starts), samples.shape).tocsc()
    longest = int(np.diff(starts).max())
    distances = np.abs(np.arange(-longest, longest + 1))
    weights = (distances > 0) / (np.maximum(distances, 1) if weighting == "harmonic" else 1.0)
    matrix = np.empty((samples.shape[1], samples.shape[1]), dtype=np.float32)
    holders = places.indptr.astype(np.int64), places.indices.astype(np.int64), places.data

    def fill(rows: slice) -> None:
        _fill_rows(matrix, rows.start, rows.stop, starts, features, *holders, weights)

    parallel_map(fill, blocks(len(matrix), ROWS_PER_TASK), n_jobs, "Counting pairs")
    return matrix


@kernel
def _fill_rows(
    matrix: np.ndarray,
    first: int,
    stop: int,
    starts: np.ndarray,
    features: np.ndarray,
    holder_starts: np.ndarray,
    holders: np.ndarray,
    places: np.ndarray,
    weights: np.ndarray,
) -> None:
    sums = np.zeros(matrix.shape[1])
    for row in range(first, stop):
        for entry in range(holder_starts[row], holder_starts[row + 1]):
            start = starts[holders[entry]]
            others = features[start : starts[holders[entry] + 1]]
            by_distance = weights[weights.size // 2 + start - places[entry] :]
            for other in range(others.size):
                sums[np.uint32(others[other])] += by_distance[other]
        for column in range(sums.size):
            matrix[row, column] = sums[column]
            sums[column] = 0.0
