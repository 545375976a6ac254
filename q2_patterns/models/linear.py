"""L2-regularised regression, logistic for classes, that learns from differences within studies."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, Ridge

from q2_patterns.design.codes import members
from q2_patterns.design.design import Design
from q2_patterns.runtime.stored import require_finite, stored

# The log odds of a class that no training sample has.
UNSEEN = -30.0


@stored
@dataclass(frozen=True)
class Linear:
    """Acts on the columns as they are: centring and scaling are folded in."""

    coefficients: np.ndarray  # Columns x classes, or x 1 for a number.
    intercepts: np.ndarray

    def __post_init__(self) -> None:
        require_finite("model", self.coefficients, self.intercepts)

    def scores(self, values: np.ndarray) -> np.ndarray:
        """The linear scores, before any softmax.

        Parameters
        ----------
        values
            Samples x features.

        Returns
        -------
        np.ndarray
            Samples x classes, or one column for a number.
        """
        return values @ self.coefficients + self.intercepts

    def predict(self, values: np.ndarray) -> np.ndarray:
        """Each class's probability, or a number, for each sample.

        Parameters
        ----------
        values
            Samples x features.

        Returns
        -------
        np.ndarray
        """
        scores = self.scores(values)
        return scores[:, 0] if self.intercepts.size == 1 else softmax(scores, axis=1)


def fit_linear(
    values: np.ndarray,
    design: Design,
    weights: np.ndarray,
    scale_groups: np.ndarray | None = None,
    penalty: float = 1.0,
) -> Linear:
    """Fits a logistic or a ridge regression to differences from each study's mean.

    Parameters
    ----------
    values
        Samples x columns.
    design, weights
        Of the samples.
    scale_groups
        Columns with one code share a scale that gives them a total variance of 1. Scaling each of
        an embedding's properties apart would blow up the weak ones, which are mostly noise. By
        default each column stands alone.
    penalty
        On the scaled columns; 1 / C for a logistic model.

    Returns
    -------
    Linear
    """
    groups = np.arange(values.shape[1]) if scale_groups is None else scale_groups
    weights, values = weights / weights.mean(), values.astype(np.float64)
    center = weights @ values / weights.sum()
    for rows in [slice(None)] if design.studies is None else members(design.studies):
        values[rows] -= np.average(values[rows], axis=0, weights=weights[rows])
    variances = np.einsum("i,ij,ij->j", weights, values, values) / weights.sum()
    spread = np.sqrt(np.bincount(groups, variances))
    size = np.sqrt(np.bincount(groups, center**2))
    scales = np.where(spread > 1e-9 * size, spread, np.inf)[groups]
    values /= scales

    if design.numeric:
        fitted = Ridge(penalty).fit(values, design.labels, weights)
        coefficients, intercepts = fitted.coef_[:, None], np.array([fitted.intercept_])
    else:
        coefficients, intercepts = _logistic(values, design, weights, penalty)
    coefficients = coefficients / scales[:, None]
    return Linear(coefficients, intercepts - center @ coefficients)


def _logistic(
    values: np.ndarray, design: Design, weights: np.ndarray, penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    fitted = LogisticRegression(C=1 / penalty, max_iter=1000, tol=1e-6)
    fitted.fit(values, design.labels, weights)
    # For two classes, scikit-learn gives the log odds of the second.
    halves = [-0.5, 0.5] if fitted.classes_.size == 2 else 1.0
    intercepts = np.full(len(design.class_names), UNSEEN)
    coefficients = np.zeros((values.shape[1], intercepts.size))
    coefficients[:, fitted.classes_] = fitted.coef_.T * halves
    intercepts[fitted.classes_] = fitted.intercept_ * halves
    return coefficients, intercepts
