"""Metrics of predicted numbers, in many resamples at once, and what chance would score."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from q2_patterns.design.design import Design


class NumberMetrics:
    """The ways to score predicted numbers. `ClassMetrics` has the same for classes."""

    names = ("r2", "mae", "spearman")
    headline = "spearman"

    def resampled(self, design: Design, predicted: np.ndarray, weights: np.ndarray) -> pd.DataFrame:
        """A row for each row of `weights`. Confounders are first taken out of both sides."""
        shares = weights / weights.sum(axis=1, keepdims=True)

        def covariance(one: np.ndarray, other: np.ndarray) -> np.ndarray:
            return shares @ (one * other) - (shares @ one) * (shares @ other)

        observed, errors = _left(design, design.labels), _left(design, design.labels - predicted)
        observed = observed - observed.mean()
        # Ranks are taken once, not in each resample.
        ranks = [_left(design, rankdata(values)) for values in (design.labels, predicted)]
        spread = np.sqrt(np.prod([covariance(r, r).clip(0) for r in ranks], axis=0))
        variance = covariance(observed, observed)
        varies = variance > 1e-12 * observed.var()
        return pd.DataFrame(
            {
                "r2": 1 - shares @ errors**2 / np.where(varies, variance, np.nan),
                "mae": shares @ np.abs(errors),
                "spearman": covariance(*ranks) / np.where(spread > 1e-3, spread, np.inf),
            }
        )

    def chance(self, design: Design, predicted: np.ndarray) -> pd.Series:
        """What always predicting the median scores, and for R² the mean."""
        observed = _left(design, design.labels)
        return pd.Series(
            {"r2": 0, "mae": np.abs(observed - np.median(observed)).mean(), "spearman": 0}
        )


def _left(design: Design, values: np.ndarray) -> np.ndarray:
    return design.confounders.residuals(values) if design.adjusted else values
