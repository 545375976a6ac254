"""Distances between samples, a tile at a time, so that no n x n matrix has to be held."""

import itertools
from abc import ABC, abstractmethod

import numpy as np
from scipy import sparse

from q2_nonlinear.algorithms.settings import ABUNDANCE_METRICS
from q2_patterns.data.normalization import Matrix, sample_totals
from q2_patterns.runtime.kernels import kernel
from q2_patterns.runtime.memory import common_and_rare, dense, require_memory
from q2_patterns.runtime.messages import UnusableSamples
from q2_patterns.runtime.work import blocks, parallel_map

TILE = 1000


class Distances(ABC):
    """Keys rise with the distance and are cheaper to compute; `from_keys` converts them."""

    size: int
    # Whether 1 - distance is a similarity as it stands.
    unit_scale: bool = False

    @abstractmethod
    def keys(self, rows: slice, columns: slice) -> np.ndarray:
        """A new array, with no negative entry."""

    @abstractmethod
    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The distances of some pairs, to full precision."""

    def from_keys(self, keys: np.ndarray) -> np.ndarray:
        return keys

    def tiles(self) -> list[tuple[slice, slice]]:
        return list(itertools.combinations_with_replacement(blocks(self.size, TILE), 2))

    def matrix(self, n_jobs: int | str = 1) -> np.ndarray:
        require_square(self.size, 1, "The matrix of distances")
        whole = np.empty((self.size, self.size))

        def fill(tile: tuple[slice, slice]) -> None:
            part = self.from_keys(self.keys(*tile))
            whole[tile], whole[tile[::-1]] = part, part.T

        parallel_map(fill, self.tiles(), n_jobs, "Distances")
        np.fill_diagonal(whole, 0)
        return whole


def require_square(size: int, copies: float, step: str) -> None:
    require_memory(
        8 * copies * size**2,
        f"{step} of {size:,} samples",
        "Keep fewer samples with `qiime feature-table filter-samples`. MCE and PCA need no such "
        "matrix: in a scan, set `methods` to mce and pca.",
    )


class GivenDistances(Distances):
    """The rows and columns `order` of a matrix."""

    def __init__(self, matrix: np.ndarray, order: np.ndarray) -> None:
        self.size, self._matrix, self._order = order.size, matrix, order

    def keys(self, rows: slice, columns: slice) -> np.ndarray:
        return self._matrix[np.ix_(self._order[rows], self._order[columns])].astype(np.float64)

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self._matrix[self._order[first], self._order[second]].astype(np.float64)


def table_distances(values: Matrix, metric: str) -> Distances:
    """The distances between the rows of a normalised table."""
    rows = sparse.csr_matrix(values, dtype=np.float64)
    if metric in ABUNDANCE_METRICS and rows.data.min(initial=0) < 0:
        raise UnusableSamples(
            np.flatnonzero(dense(rows.min(axis=1)) < 0),
            f"The metric {metric!r} needs abundances, and the table has negative values",
            "Set `metric` to 'euclidean' or 'pearson'.",
        )
    if metric in ("braycurtis", "jaccard"):
        return _BrayCurtis(rows, presence=metric == "jaccard")
    if metric == "euclidean":
        return _Quadratic(rows)
    if metric == "hellinger":
        return _Quadratic(_divided(rows, sample_totals(rows)).sqrt())
    if metric == "cosine":
        lengths = np.sqrt(_row_sums(rows, rows.data**2))
        return _Quadratic(_divided(rows, lengths), unit_scale=True)
    return _correlations(_ranks(rows) if metric == "spearman" else rows)


def _with_data(rows: sparse.csr_matrix, data: np.ndarray) -> sparse.csr_matrix:
    return sparse.csr_matrix((data, rows.indices, rows.indptr), rows.shape)


def _row_sums(rows: sparse.csr_matrix, data: np.ndarray) -> np.ndarray:
    return _with_data(rows, data) @ np.ones(rows.shape[1])


def _divided(rows: sparse.csr_matrix, divisors: np.ndarray) -> sparse.csr_matrix:
    return _with_data(rows, rows.data / np.repeat(divisors, np.diff(rows.indptr)))


def _ranks(rows: sparse.csr_matrix) -> sparse.csr_matrix:
    """Mean ranks within each row, less the rank of zero, which keeps the table sparse."""
    ranks = np.empty(rows.nnz)
    for start, stop in itertools.pairwise(rows.indptr):
        _, level, counts = np.unique(
            np.append(rows.data[start:stop], 0), return_inverse=True, return_counts=True
        )
        counts[level[-1]] += rows.shape[1] - level.size
        mean_ranks = counts.cumsum() - counts / 2
        ranks[start:stop] = mean_ranks[level[:-1]] - mean_ranks[level[-1]]
    return _with_data(rows, ranks)


def _correlations(rows: sparse.csr_matrix) -> Distances:
    width, stored = rows.shape[1], np.diff(rows.indptr)
    means = sample_totals(rows) / width
    squares = _row_sums(rows, (rows.data - np.repeat(means, stored)) ** 2)
    spreads = np.sqrt(squares + (width - stored) * means**2)
    constant = np.flatnonzero(spreads <= 1e-12 * np.abs(means))
    if constant.size:
        raise UnusableSamples(
            constant,
            "A sample with the same value for every feature has no correlation with another",
            "Remove such samples, or choose another metric, such as 'euclidean'.",
        )
    return _Quadratic(_divided(rows, spreads), np.sqrt(width) * means / spreads, unit_scale=True)


class _SplitTable(Distances):
    """A table as a dense array of its common features, and a sparse one of the rest."""

    def __init__(self, rows: sparse.csr_matrix) -> None:
        self.size = rows.shape[0]
        self._common, self._rare = common_and_rare(rows)

    def _add_rare(self, rows: slice, columns: slice, sums: np.ndarray, minimum: bool) -> None:
        if self._rare.nnz:
            left, right = self._rare[rows], self._rare[columns].tocsc()
            _add_overlaps(
                (left.indptr, left.indices, left.data),
                (right.indptr, right.indices, right.data),
                minimum,
                sums,
            )

    def _differences(self, first: np.ndarray, second: np.ndarray, power: int) -> np.ndarray:
        """The sum of |x - y| ** power for each pair."""
        rare = self._rare[first] - self._rare[second]
        sums = _row_sums(rare, np.abs(rare.data) ** power)
        for part in blocks(first.size, TILE):
            gaps = self._common[first[part]] - self._common[second[part]]
            sums[part] += (np.abs(gaps) ** power).sum(axis=1)
        return sums


class _Quadratic(_SplitTable):
    """Keys are |x - y|^2 - (offset of x - offset of y)^2.

    The offsets centre each row without filling in its zeros. On rows of unit length, half of
    the key is 1 - r.
    """

    def __init__(
        self, rows: sparse.csr_matrix, offsets: np.ndarray | None = None, unit_scale: bool = False
    ) -> None:
        super().__init__(rows)
        self.unit_scale = unit_scale
        self._offsets = np.zeros(self.size) if offsets is None else offsets
        center = self._common.mean(axis=0)
        self._common -= center  # Leaves distances as they are, and cancels fewer digits.
        self._squares = np.einsum("ij,ij->i", self._common, self._common)
        self._squares += _row_sums(self._rare, self._rare.data**2)
        # Below this a key is rounding error, and the samples are the same.
        self._noise = 1e-13 * self._squares + 1e-26 * (center @ center)

    def keys(self, rows: slice, columns: slice) -> np.ndarray:
        products = self._common[rows] @ self._common[columns].T
        self._add_rare(rows, columns, products, minimum=False)
        _products_to_keys(
            products, rows.start, columns.start, self._squares, self._offsets, self._noise
        )
        return products

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        shifts = self._offsets[first] - self._offsets[second]
        keys = self._differences(first, second, 2) - shifts**2
        return self.from_keys(np.where(keys > self._noise[first] + self._noise[second], keys, 0))

    def from_keys(self, keys: np.ndarray) -> np.ndarray:
        return keys / 2 if self.unit_scale else np.sqrt(keys)


class _BrayCurtis(_SplitTable):
    """Jaccard's distance is a rising function of Bray-Curtis on presence."""

    unit_scale = True
    _NOISE = 1e-13

    def __init__(self, rows: sparse.csr_matrix, presence: bool) -> None:
        rows = rows.sign() if presence else rows
        super().__init__(rows)
        self._presence, self._totals = presence, sample_totals(rows)

    def keys(self, rows: slice, columns: slice) -> np.ndarray:
        shared = _sum_minima(self._common[rows], np.ascontiguousarray(self._common[columns].T))
        self._add_rare(rows, columns, shared, minimum=True)
        keys = 1 - 2 * shared / np.add.outer(self._totals[rows], self._totals[columns])
        keys[keys < self._NOISE] = 0
        return keys

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        keys = self._differences(first, second, 1) / (self._totals[first] + self._totals[second])
        return self.from_keys(np.where(keys < self._NOISE, 0, keys))

    def from_keys(self, keys: np.ndarray) -> np.ndarray:
        return 2 * keys / (1 + keys) if self._presence else keys


Compressed = tuple[np.ndarray, np.ndarray, np.ndarray]


@kernel
def _add_overlaps(
    by_sample: Compressed, by_feature: Compressed, minimum: bool, sums: np.ndarray
) -> None:
    """Adds the product, or the smaller, of two samples' values of each feature they share."""
    row_starts, features, values = by_sample
    feature_starts, others, other_values = by_feature
    for row in range(sums.shape[0]):
        for entry in range(row_starts[row], row_starts[row + 1]):
            feature, value = features[entry], values[entry]
            for match in range(feature_starts[feature], feature_starts[feature + 1]):
                other = other_values[match]
                sums[row, others[match]] += min(value, other) if minimum else value * other


@kernel
def _sum_minima(by_sample: np.ndarray, by_feature: np.ndarray) -> np.ndarray:
    sums = np.zeros((by_sample.shape[0], by_feature.shape[1]))
    n_features = by_feature.shape[0]
    for start in range(0, n_features, 32):  # A band of features stays in the cache.
        for row in range(sums.shape[0]):
            total = sums[row]
            for feature in range(start, min(start + 32, n_features)):
                value, others = by_sample[row, feature], by_feature[feature]
                if value > 0:
                    for column in range(total.size):
                        other = others[column]  # numba's min() does not vectorise.
                        total[column] += other if other < value else value
    return sums


@kernel
def _products_to_keys(
    tile: np.ndarray,
    top: int,
    left: int,
    squares: np.ndarray,
    offsets: np.ndarray,
    noise: np.ndarray,
) -> None:
    other_squares, other_offsets, other_noise = squares[left:], offsets[left:], noise[left:]
    for row in range(tile.shape[0]):
        square, offset, floor = squares[top + row], offsets[top + row], noise[top + row]
        for column in range(tile.shape[1]):
            shift = offset - other_offsets[column]
            key = square + other_squares[column] - 2 * tile[row, column] - shift * shift
            tile[row, column] = key if key > floor + other_noise[column] else 0.0
