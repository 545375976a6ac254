"""Every normalisation by name: fitted on training samples, applied to any.

Tables are samples x features. A sparse table stays sparse wherever zeros stay zero.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import sparse

from q2_patterns.runtime.memory import dense
from q2_patterns.runtime.messages import UnusableSamples
from q2_patterns.runtime.stored import stored

Matrix: TypeAlias = np.ndarray | sparse.csr_matrix

# A usual depth of 16S samples, so that the 1 which is added before a logarithm is about one read.
READS_PER_SAMPLE = 10_000


@stored
@dataclass(frozen=True)
class Normalizer:
    """A fitted normalisation, as plain data. `statistics` has a column per feature."""

    name: str
    statistics: np.ndarray

    def apply(self, counts: Matrix, totals: np.ndarray | None = None) -> Matrix:
        """Normalises samples as those that this was fitted on.

        Parameters
        ----------
        counts
            Its columns are the features that this was fitted on.
        totals
            Give them when the samples also have reads in other features.

        Returns
        -------
        Matrix
        """
        counts = sparse.csr_matrix(counts, dtype=np.float64)
        if totals is None:
            totals = sample_totals(counts)
        return NORMALIZATIONS[self.name].apply(counts, totals, self.statistics)


def fit_normalization(name: str, counts: Matrix) -> Normalizer:
    """Learns what a normalisation needs of the training samples.

    Parameters
    ----------
    name
        A key of `NORMALIZATIONS`.
    counts
        Samples x features.

    Returns
    -------
    Normalizer
    """
    return Normalizer(name, NORMALIZATIONS[name].fit(sparse.csr_matrix(counts, dtype=np.float64)))


def normalize(name: str, counts: Matrix) -> Matrix:
    """Fits and applies on the same samples.

    Parameters
    ----------
    name, counts
        As for `fit_normalization`.

    Returns
    -------
    Matrix
    """
    return fit_normalization(name, counts).apply(counts)


def are_whole(values: np.ndarray) -> bool:
    return np.array_equal(values, np.rint(values))


def sample_totals(counts: Matrix) -> np.ndarray:
    """The sum of each sample.

    Parameters
    ----------
    counts
        Samples x features.

    Returns
    -------
    np.ndarray
    """
    return np.asarray(counts.sum(axis=1), dtype=np.float64).ravel()


def varying(values: Matrix) -> np.ndarray:
    """Which features take more than one value, beyond rounding noise.

    Parameters
    ----------
    values
        Samples x features.

    Returns
    -------
    np.ndarray
        A boolean for each feature.
    """
    highest, lowest = (dense(extreme).ravel() for extreme in (values.max(0), values.min(0)))
    return highest - lowest > 1e-14 * np.maximum(np.abs(highest), np.abs(lowest))


def _nothing(counts: sparse.csr_matrix) -> np.ndarray:
    return np.empty((0, counts.shape[1]))


@dataclass(frozen=True)
class Normalization:
    description: str
    unit: str
    apply: Callable[[sparse.csr_matrix, np.ndarray, np.ndarray], Matrix]
    fit: Callable[[sparse.csr_matrix], np.ndarray] = _nothing
    # Whether multiplying one sample's counts by a constant changes nothing.
    depth_free: bool = False
    allows_negatives: bool = False


def _with_values(counts: sparse.csr_matrix, values: np.ndarray) -> sparse.csr_matrix:
    return sparse.csr_matrix((values, counts.indices.copy(), counts.indptr.copy()), counts.shape)


def _divide_samples(counts: sparse.csr_matrix, divisors: np.ndarray) -> sparse.csr_matrix:
    # A true division: equal proportions must come out equal, which reciprocals do not ensure.
    return _with_values(counts, counts.data / np.repeat(divisors, np.diff(counts.indptr)))


def _each_value(
    function: Callable[[np.ndarray], np.ndarray], per_reads: int | None = None
) -> Callable[[sparse.csr_matrix, np.ndarray, np.ndarray], Matrix]:
    def apply(counts: sparse.csr_matrix, totals: np.ndarray, _: np.ndarray) -> Matrix:
        values = _divide_samples(counts, totals).data * per_reads if per_reads else counts.data
        return _with_values(counts, function(values))

    return apply


def _log(values: np.ndarray) -> np.ndarray:
    return np.log10(1 + values)


def _or_infinite(divisors: np.ndarray) -> np.ndarray:
    """A feature with nothing to divide by becomes zero."""
    return np.where(divisors == 0, np.inf, divisors)


def _divide_features(counts: sparse.csr_matrix, _: np.ndarray, divisors: np.ndarray) -> Matrix:
    return _with_values(counts, counts.data / _or_infinite(divisors[0])[counts.indices])


def _mean_and_deviation(counts: sparse.csr_matrix) -> np.ndarray:
    values = dense(counts, copies=2)
    return np.vstack([values.mean(axis=0), values.std(axis=0, ddof=1) * varying(values)])


def _standardize(power: float) -> Callable[[sparse.csr_matrix, np.ndarray, np.ndarray], Matrix]:
    def apply(counts: sparse.csr_matrix, _: np.ndarray, statistics: np.ndarray) -> Matrix:
        values = dense(counts)
        values -= statistics[0]
        values /= _or_infinite(statistics[1] ** power)
        return values

    return apply


def _standardize_samples(counts: sparse.csr_matrix, *_: np.ndarray) -> Matrix:
    values = dense(counts, copies=2)
    constant = np.flatnonzero(~varying(values.T))
    if constant.size:
        raise UnusableSamples(
            constant,
            "A sample with the same value for every feature cannot be z-scored",
            "Remove such samples, or choose another `normalization`.",
        )
    values -= values.mean(axis=1, keepdims=True)
    return values / values.std(axis=1, ddof=1, keepdims=True)


def _median_profile(counts: sparse.csr_matrix) -> np.ndarray:
    proportions = _divide_samples(counts, sample_totals(counts))
    common = np.flatnonzero(2 * proportions.getnnz(axis=0) >= counts.shape[0])
    reference = np.zeros((1, counts.shape[1]))
    reference[0, common] = np.median(dense(proportions[:, common], copies=2), axis=0)
    return reference


def _quotient_normalize(
    counts: sparse.csr_matrix, totals: np.ndarray, reference: np.ndarray
) -> Matrix:
    proportions = _divide_samples(counts, totals)
    common = np.flatnonzero(reference[0] > 0)
    quotients = dense(proportions[:, common], copies=3) / reference[0, common]
    unmatched = np.flatnonzero(~(quotients > 0).any(axis=1))
    if unmatched.size:
        raise UnusableSamples(
            unmatched,
            "PQN needs each sample to hold a feature that at least half of the samples hold",
            "For a table this sparse, set `normalization` to 'relative'.",
        )
    dilutions = np.nanmedian(np.where(quotients > 0, quotients, np.nan), axis=1)
    return _divide_samples(proportions, dilutions)


def _to_distribution(values: np.ndarray, among: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The values of `target` at the mid-ranks that `values` have in the sorted `among`."""
    ranks = (among.searchsorted(values, "left") + among.searchsorted(values, "right") - 1) / 2
    return np.interp(ranks, np.arange(target.size), target)


def _quantile_samples(counts: sparse.csr_matrix, _: np.ndarray, target: np.ndarray) -> Matrix:
    return np.array([_to_distribution(x, np.sort(x), target[0]) for x in dense(counts, copies=3)])


def _quantile_features(counts: sparse.csr_matrix, _: np.ndarray, training: np.ndarray) -> Matrix:
    target = training.mean(axis=1)
    features = zip(dense(counts, copies=3).T, training.T, strict=True)
    return np.column_stack([_to_distribution(x, among, target) for x, among in features])


def _shift(counts: sparse.csr_matrix, _: np.ndarray, offsets: np.ndarray) -> Matrix:
    return dense(counts, copies=2) + offsets if offsets.any() else counts.copy()


NORMALIZATIONS = {
    "none": Normalization(
        "the values as they are", "table units", _each_value(np.copy), allows_negatives=True
    ),
    "relative": Normalization(
        "proportions of each sample's total",
        "proportion",
        _each_value(np.asarray, per_reads=1),
        depth_free=True,
    ),
    "log-relative": Normalization(
        "log10(1 + 10,000 x proportion)",
        "log10(1 + reads per 10,000)",
        _each_value(_log, READS_PER_SAMPLE),
        depth_free=True,
    ),
    "asinh-relative": Normalization(
        "asinh(10,000 x proportion)",
        "asinh(reads per 10,000)",
        _each_value(np.arcsinh, READS_PER_SAMPLE),
        depth_free=True,
    ),
    "pqn": Normalization(
        "probabilistic quotient normalisation against the median sample",
        "PQN proportion",
        _quotient_normalize,
        _median_profile,
        depth_free=True,
    ),
    "log": Normalization("log10(1 + count)", "log10(1 + count)", _each_value(_log)),
    "asinh": Normalization("asinh(count)", "asinh(count)", _each_value(np.arcsinh)),
    "sqrt": Normalization("the square root of each count", "sqrt(count)", _each_value(np.sqrt)),
    "feature-sum": Normalization(
        "each count over its feature's total",
        "share of the feature's total",
        _divide_features,
        lambda counts: np.asarray(counts.sum(axis=0)),
    ),
    "feature-mean": Normalization(
        "each count over its feature's mean",
        "multiple of the feature's mean",
        _divide_features,
        lambda counts: np.asarray(counts.sum(axis=0)) / counts.shape[0],
    ),
    "zscore": Normalization(
        "z-scores within each feature",
        "standard deviations",
        _standardize(1),
        _mean_and_deviation,
        allows_negatives=True,
    ),
    "zscore-samples": Normalization(
        "z-scores within each sample",
        "standard deviations",
        _standardize_samples,
        depth_free=True,
        allows_negatives=True,
    ),
    "pareto": Normalization(
        "each feature centred, over the root of its standard deviation",
        "Pareto-scaled value",
        _standardize(0.5),
        _mean_and_deviation,
        allows_negatives=True,
    ),
    "quantile-samples": Normalization(
        "one common distribution for all samples",
        "quantile-normalised value",
        _quantile_samples,
        lambda counts: np.sort(dense(counts, copies=2), axis=1).mean(axis=0, keepdims=True),
        allows_negatives=True,
    ),
    "quantile-features": Normalization(
        "one common distribution for all features",
        "quantile-normalised value",
        _quantile_features,
        lambda counts: np.sort(dense(counts, copies=2), axis=0),
        allows_negatives=True,
    ),
    "shift": Normalization(
        "each value plus the magnitude of the table's smallest",
        "shifted value",
        _shift,
        lambda counts: np.full((1, counts.shape[1]), abs(counts.min())),
        allows_negatives=True,
    ),
}
# As PC-corr's own program calls them.
ORIGINAL_NAMES = {
    "relative": "DRS",
    "log": "LOG",
    "feature-sum": "DCS",
    "feature-mean": "MANORM",
    "zscore-samples": "ZSCORE T",
    "quantile-samples": "QUANTILE T",
    "quantile-features": "QUANTILE",
}


def with_original_name(name: str) -> str:
    """A normalisation's description, for help and for files that are read beside other programs.

    Parameters
    ----------
    name
        A key of `NORMALIZATIONS`.

    Returns
    -------
    str
    """
    original = f" ({ORIGINAL_NAMES[name]})" if name in ORIGINAL_NAMES else ""
    return NORMALIZATIONS[name].description + original
