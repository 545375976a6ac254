"""L2-regularised logistic regression that learns from differences within studies only."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from q2_patterns.results.stored import stored


@stored
@dataclass(frozen=True)
class Logistic:
    """Acts on the columns as they are: centring and scaling are folded in."""

    coefficients: np.ndarray  # Columns x classes.
    intercepts: np.ndarray

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        return softmax(values @ self.coefficients + self.intercepts, axis=1)


def fit_logistic(
    values: np.ndarray,
    groups: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    studies: np.ndarray | None,
    penalty: float,
) -> Logistic:
    """Columns with one code in `groups` share a scale, which gives them a total variance of 1.

    Scaling each property apart would blow up the weak ones, which are mostly noise.
    """
    weights = weights / weights.mean()
    values = values.astype(np.float64)
    center = weights @ values / weights.sum()
    studies = np.zeros(len(values), dtype=int) if studies is None else studies
    for study in np.unique(studies):
        rows = studies == study
        values[rows] -= np.average(values[rows], axis=0, weights=weights[rows])
    variances = np.einsum("i,ij,ij->j", weights, values, values) / weights.sum()
    spread = np.sqrt(np.bincount(groups, variances))
    size = np.sqrt(np.bincount(groups, center**2))
    scales = np.where(spread > 1e-9 * size, spread, np.inf)[groups]
    values /= scales

    fitted = LogisticRegression(C=1 / penalty, max_iter=1000, tol=1e-6).fit(
        values, classes, weights
    )
    coefficients, intercepts = fitted.coef_.T / scales[:, None], fitted.intercept_
    if intercepts.size == 1:  # For two classes, scikit-learn gives the log odds of the second.
        coefficients, intercepts = coefficients * [-0.5, 0.5], intercepts * [-0.5, 0.5]
    return Logistic(coefficients, intercepts - center @ coefficients)
