"""The kernel's value for every pair of samples, on kernlab's scale."""

from collections.abc import Callable

import numpy as np
from scipy import sparse, special

from q2_patterns.runtime.kernels import kernel as compiled
from q2_patterns.runtime.memory import common_and_rare, require_memory
from q2_patterns.runtime.work import blocks, parallel_map, progress
from q2_rulemine.algorithms.settings import Kernel

# A band holds some rows against every sample up to the last of them. It is right on and below the
# diagonal.
Band = Callable[[slice], np.ndarray]
Compressed = tuple[np.ndarray, np.ndarray, np.ndarray]  # Starts, indices and values.

SAMPLES_FOR_SIGMA = 1000


def automatic_sigma(values: sparse.csr_matrix, name: str) -> float:
    """One over the median, among pairs of samples that differ, of what sigma multiplies."""
    some = values[evenly_spaced(values.shape[0], SAMPLES_FOR_SIGMA)]
    squares = np.tril(_squared_distances(some)(slice(0, some.shape[0])))
    squares = squares[squares > 1e-12 * squares.max()]
    typical = float(np.median(squares)) if squares.size else 1.0
    if name == "anova":
        return values.shape[1] / typical
    return 1 / typical if name == "gaussian" else typical**-0.5


def evenly_spaced(length: int, limit: int) -> np.ndarray:
    return np.linspace(0, length - 1, min(length, limit)).round().astype(int)


def gram_matrix(values: sparse.csr_matrix, kernel: Kernel, n_jobs: int | str = 1) -> np.ndarray:
    size = values.shape[0]
    require_memory(
        8 * size**2 + 50 * values.nnz,
        f"Kernel PCA of {size:,} samples",
        "Keep fewer samples with `qiime feature-table filter-samples`.",
    )
    band, gram = _band(values, kernel), np.empty((size, size))

    def fill(rows: slice) -> None:
        part = band(rows)
        own = np.tril(part[:, rows])
        part[:, rows] = own + np.tril(own, -1).T
        gram[rows, : rows.stop], gram[: rows.stop, rows] = part, part.T

    parallel_map(fill, blocks(size, _rows_per_band(kernel)), n_jobs, "Kernel")
    return gram


def kernel_products(
    values: sparse.csr_matrix,
    new: sparse.csr_matrix,
    kernel: Kernel,
    factors: np.ndarray,
    n_jobs: int | str = 1,
) -> np.ndarray:
    """The kernel of each `new` sample with those of `values`, times `factors`."""
    size = values.shape[0]

    def products(some: slice) -> np.ndarray:
        # Bands also hold the new samples against one another, so only so many join at a time.
        both = sparse.vstack([values, new[some]], format="csr")
        band, count = _band(both, kernel), some.stop - some.start
        return np.vstack(
            [
                band(slice(size + rows.start, size + rows.stop))[:, :size] @ factors
                for rows in progress(blocks(count, _rows_per_band(kernel)))
            ]
        )

    parts = blocks(new.shape[0], max(size // 4, 128))
    return np.vstack(parallel_map(products, parts, n_jobs, "New samples"))


def _band(values: sparse.csr_matrix, kernel: Kernel) -> Band:
    return _anova(values, kernel) if kernel.name == "anova" else _radial(values, kernel)


def _rows_per_band(kernel: Kernel) -> int:
    return 32 if kernel.name == "anova" else 128


def _radial(values: sparse.csr_matrix, kernel: Kernel) -> Band:
    squared = _squared_distances(values)

    def band(rows: slice) -> np.ndarray:
        squares = squared(rows)
        if kernel.name == "gaussian":
            return np.exp(-kernel.sigma * squares)
        if kernel.name == "laplace":
            return np.exp(-kernel.sigma * np.sqrt(squares))
        # This is the Bessel kernel's formula, without its 0 / 0 for equal samples.
        return special.hyp0f1(kernel.order + 1, -(kernel.sigma**2) * squares / 4) ** kernel.degree

    return band


def _squared_distances(values: sparse.csr_matrix) -> Band:
    common, rare = common_and_rare(values)
    common -= common.mean(axis=0)  # Large means would cancel the digits that matter.
    norms = np.einsum("ij,ij->i", common, common) + np.asarray(rare.power(2).sum(axis=1)).ravel()
    by_sample, by_feature = _compressed(rare), _compressed(rare.tocsc())

    def band(rows: slice) -> np.ndarray:
        products = common[rows] @ common[: rows.stop].T
        _add_shared_features(products, rows.start, by_sample, by_feature, np.empty(0))
        sums = norms[rows, None] + norms[: rows.stop]
        squares = sums - 2 * products
        return np.where(squares > 1e-13 * sums, squares, 0)

    return band


def _anova(values: sparse.csr_matrix, kernel: Kernel) -> Band:
    """Sums as if no two samples shared a feature, then corrects for those that they do share."""
    table = values * np.sqrt(kernel.sigma)
    against_zero = table.tocsc()
    by_sample, by_feature = _compressed(table), _compressed(against_zero)
    against_zero.data = np.expm1(-(against_zero.data**2))
    alone = np.asarray(against_zero.sum(axis=1)).ravel()

    def band(rows: slice) -> np.ndarray:
        sums = values.shape[1] + alone[rows, None] + alone[: rows.stop]
        _add_shared_features(sums, rows.start, by_sample, by_feature, against_zero.data)
        return sums if kernel.degree == 1 else sums**kernel.degree

    return band


def _compressed(table: sparse.spmatrix) -> Compressed:
    return table.indptr.astype(np.int64), table.indices.astype(np.uint32), table.data


@compiled
def _add_shared_features(
    sums: np.ndarray,
    first_row: int,
    by_sample: Compressed,
    by_feature: Compressed,
    against_zero: np.ndarray,
) -> None:
    """Adds ANOVA's correction, or without `against_zero` the product, for each shared feature."""
    row_starts, features, row_values = by_sample
    column_starts, samples, column_values = by_feature
    terms = np.empty(sums.shape[1])
    # How many of each feature's samples come up to the row.
    counts = np.zeros(column_starts.size - 1, np.int64)
    for place in range(sums.shape[0]):
        row, line = first_row + place, sums[place]
        for entry in range(row_starts[row], row_starts[row + 1]):
            feature, value = features[entry], row_values[entry]
            start, count = column_starts[feature], counts[feature] + 1
            while samples[start + count - 1] < row:
                count += 1
            counts[feature] = count
            others, their_values = samples[start:], column_values[start:]
            if against_zero.size:
                _corrections(column_values, against_zero, start, count, terms)
                for k in range(count):
                    line[others[k]] += terms[k]
            else:
                for k in range(count):
                    line[others[k]] += value * their_values[k]


@compiled
def _corrections(
    values: np.ndarray, against_zero: np.ndarray, start: int, count: int, terms: np.ndarray
) -> None:
    """Between the last of some entries of a feature and each of them."""
    theirs, their_zeros = values[start:], against_zero[start:]
    own, own_zero = theirs[count - 1], their_zeros[count - 1]
    for k in range(count):
        # exp(-gap^2) - 1 in plain arithmetic, which a processor does for several gaps at once:
        # Taylor's series for a 256th of the exponent, which is then doubled eight times.
        x = -min((own - theirs[k]) ** 2, 40.0) / 256
        y = 1 / 24 + x * (1 / 120 + x * (1 / 720 + x * (1 / 5040)))
        y = x + x * x * (1 / 2 + x * (1 / 6 + x * y))
        for _ in range(8):
            y *= y + 2
        terms[k] = y - (own_zero + their_zeros[k])
