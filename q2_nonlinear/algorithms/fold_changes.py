"""Fold changes of features, taken relative to the typical feature.

Logs need a pseudocount, which shrinks the change of every feature that has zeros; plain means
follow the one largest sample. So a change is that of the mean square root, squared. Multiplying
a group's abundances by four multiplies it by four, however many of them are zero.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse, stats

from q2_patterns.design.frame import Frame
from q2_patterns.runtime.work import blocks, progress

VALUES_PER_BLOCK = 2_000_000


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
    values: sparse.csr_matrix, predictor: np.ndarray, frame: Frame, power: float = 0.5
) -> Estimates:
    """Per unit of `predictor`, in the mean of `values` raised to `power`.

    The samples that have more of the predictor than their confounders would have them are set
    against those that have less, each weighted by that residual. The two sides then have the same
    confounders, which so need no model for each feature.
    """
    roots, weights = values.power(power).tocsc(), _weights(predictor, frame)
    sides = np.maximum([weights, -weights], 0)
    sides /= sides.sum(axis=1, keepdims=True)
    # Half a sighting on each side keeps the change finite for a feature that one of them lacks.
    seen = np.maximum(roots.getnnz(axis=0), 1)
    sighting = (roots.sum(axis=0).A1 / seen).clip(min=np.finfo(float).tiny ** 0.25)
    padding = sighting * (1 - seen / (weights.size + 1)) / 2 * (sides**2).sum(axis=1).max()
    means = sides @ roots + padding
    subjects = _by_subject(frame)
    by_subject = [subjects.multiply(side).tocsr() for side in sides]

    def influences(block: slice) -> np.ndarray:
        more, less = (
            (side @ roots[:, block]).toarray() / mean[block] - side.sum(axis=1).A
            for side, mean in zip(by_subject, means, strict=True)
        )
        return more - less

    variances, df = _jackknife(influences, roots.shape[1], subjects @ weights**2)
    variances += ((padding / means) ** 2).sum(axis=0)
    scale = 1 / (power * np.log(2) * ((sides[0] - sides[1]) @ predictor))
    return Estimates(scale * np.log(means[0] / means[1]), scale * np.sqrt(variances), df)


def differences(values: sparse.csr_matrix, predictor: np.ndarray, frame: Frame) -> Estimates:
    """Least-squares slopes, for values that are already on a scale where differences serve."""
    framed, values = frame(predictor), values.tocsc()
    by_subject = sparse.csr_matrix((framed, (frame.subjects, np.arange(frame.size))))
    slopes = values.T @ _weights(predictor, frame) / (framed @ framed)

    def influences(block: slice) -> np.ndarray:
        left = frame(values[:, block].toarray()) - np.outer(framed, slopes[block])
        return by_subject @ left / (framed @ framed)

    variances, df = _jackknife(influences, values.shape[1], by_subject @ framed)
    return Estimates(slopes, np.sqrt(variances), df)


def estimable(predictor: np.ndarray, frame: Frame) -> bool:
    """Whether the confounders leave anything of the predictor."""
    return bool(frame(predictor).round(9).any())


def _weights(predictor: np.ndarray, frame: Frame) -> np.ndarray:
    return frame.weights(frame(predictor[:, np.newaxis]))[:, 0]


def _by_subject(frame: Frame) -> sparse.csr_matrix:
    """Subjects x samples, with a 1 for each sample that the frame keeps."""
    rows = sparse.csr_matrix((np.ones(frame.size), (frame.subjects, np.arange(frame.size))))
    return rows @ frame.gather.sign()


def _jackknife(
    influences: Callable[[slice], np.ndarray], n_features: int, leverage: np.ndarray
) -> tuple[np.ndarray, float]:
    """Variances from each subject's influence on some features, and their degrees of freedom."""
    shares = leverage / leverage.sum()
    # A subject that pulls the estimate towards itself counts for more.
    inflation = 1 / np.maximum(1 - shares, 1e-6) ** 2
    parts = progress(blocks(n_features, VALUES_PER_BLOCK // shares.size), "Intervals")
    variances = np.concatenate([inflation @ influences(block) ** 2 for block in parts])
    return variances, max(1 / (shares @ shares) - 1, 1)
