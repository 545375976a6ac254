"""Fold changes of features, taken relative to the typical feature.

Logs need a pseudocount, which shrinks the change of every feature that has zeros; plain means
follow the one largest sample. So a change is that of the mean square root, squared. Multiplying
a group's abundances by four multiplies it by four, however many of them are zero.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, stats

from q2_patterns.design.design import Design
from q2_patterns.runtime.work import blocks, progress

VALUES_PER_BLOCK = 2_000_000
MOST_STEPS = 60


@dataclass(frozen=True)
class Estimates:
    """An entry for each feature."""

    effects: np.ndarray
    errors: np.ndarray
    df: float

    def interval(self, level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        margins = stats.t.ppf((1 + level) / 2, self.df) * self.errors
        return self.effects - margins, self.effects + margins

    def typical(self) -> float:
        """The effect that most features share, by Tukey's biweight; 0 if they share none."""
        center = np.median(self.effects)
        errors = np.maximum(self.errors, 1e-9)
        for _ in range(20):
            weights = (1 - ((self.effects - center) / errors / 3) ** 2).clip(0) ** 2 / errors**2
            if 2 * np.count_nonzero(weights) <= weights.size:
                return 0.0
            center = np.average(self.effects, weights=weights)
        return float(center)


def median_quotients(proportions: sparse.csr_matrix) -> np.ndarray:
    """How many times its usual proportion the median feature has, of those that a sample holds."""
    logs = proportions.copy()
    logs.data = np.log(logs.data)
    usual = np.asarray(logs.sum(axis=0)).ravel() / logs.getnnz(axis=0)
    quotients = np.split(logs.data - usual[logs.indices], logs.indptr[1:-1])
    return np.exp([np.median(own) if own.size else 0 for own in quotients])


def log2_changes(
    values: sparse.csr_matrix, predictor: np.ndarray, design: Design, power: float = 0.5
) -> Estimates:
    """Per unit of `predictor`, in the mean of `values` raised to `power`.

    The change is the one that, once undone, leaves the feature uncorrelated with what the
    confounders leave of the predictor (G-estimation; Robins et al. 1992). So they may multiply
    abundances in any way, and need no model for each feature.
    """
    roots, x = _by_unit(values.power(power), predictor, design)
    ends = np.array([np.average(x, weights=np.maximum(side * x, 0)) for side in (1, -1)])
    # Half a sighting at each end keeps the change finite for a feature that one group lacks.
    seen = np.maximum(roots.getnnz(axis=0), 1)
    half = np.asarray(roots.sum(axis=0)).ravel() / seen * (1 - seen / x.size) / 2
    padding = np.outer(np.abs(ends).max() / np.abs(ends), half)
    padded, padded_x = sparse.csc_matrix(sparse.vstack([roots, padding])), np.r_[x, ends]

    slopes = np.zeros(roots.shape[1])
    undone, longest = padded.copy(), 2 / np.ptp(x)
    for _ in range(MOST_STEPS):
        exponents = np.repeat(slopes, np.diff(padded.indptr)) * padded_x[padded.indices]
        undone.data = padded.data * np.exp(-exponents)
        curvatures = undone.T @ padded_x**2
        steps = np.clip(undone.T @ padded_x / curvatures, -longest, longest)
        if np.abs(steps).max() < 1e-10 * longest:
            break
        slopes += steps

    variances, df = _score_variances(undone[:-2], x, design.units)
    variances += undone[-2:].power(2).T @ ends**2
    scale = 1 / (power * np.log(2))
    return Estimates(scale * slopes, scale * np.sqrt(variances) / curvatures, df)


def differences(values: sparse.csr_matrix, predictor: np.ndarray, design: Design) -> Estimates:
    """Least-squares slopes, for values that are already on a scale where differences serve."""
    means, x = _by_unit(values, predictor, design)
    variances, df = _score_variances(means, x, design.units)
    return Estimates(means.T @ x / (x @ x), np.sqrt(variances) / (x @ x), df)


def estimable(predictor: np.ndarray, design: Design) -> bool:
    """Whether the confounders leave anything of the predictor."""
    return bool(design.units.adjustment.residuals(design.unit_means(predictor)).round(9).any())


def _by_unit(
    values: sparse.csr_matrix, predictor: np.ndarray, design: Design
) -> tuple[sparse.csc_matrix, np.ndarray]:
    left = design.units.adjustment.residuals(design.unit_means(predictor))
    return sparse.csc_matrix(design.unit_means(values)), left


def _score_variances(
    values: sparse.csc_matrix,
    x: np.ndarray,
    units: Design,
) -> tuple[np.ndarray, float]:
    """The variance of x'values from subjects' residuals, and its degrees of freedom."""
    by_subject = sparse.csr_matrix((x, (units.subjects, np.arange(x.size))))
    shares = by_subject @ x / (x @ x)
    # As in a jackknife, a subject that pulls the fit towards itself counts for more.
    inflation = 1 / np.maximum(1 - shares, 1e-6) ** 2
    variances = []
    for block in progress(blocks(values.shape[1], VALUES_PER_BLOCK // x.size), "Intervals"):
        left = units.adjustment.residuals(values[:, block].toarray())
        left -= np.outer(x, x @ left / (x @ x))
        variances.append(inflation @ (by_subject @ left) ** 2)
    return np.concatenate(variances), max(1 / (shares @ shares) - 1, 1)
