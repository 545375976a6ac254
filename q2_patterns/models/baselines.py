"""Models that know one number of each sample. To be of interest, a model must beat them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from q2_patterns.data.normalization import sample_totals, shows_depth
from q2_patterns.design.design import Design
from q2_patterns.models.linear import Linear, fit_linear

Summary = Callable[[sparse.csr_matrix], np.ndarray]


def log_richness(counts: sparse.csr_matrix) -> np.ndarray:
    return np.log1p(counts.getnnz(axis=1))


def log_depth(counts: sparse.csr_matrix) -> np.ndarray:
    """What little differs between the totals of proportions is not depth."""
    totals = sample_totals(abs(counts))
    return np.log1p(totals if shows_depth(totals) else np.full_like(totals, totals[0]))


@dataclass(frozen=True)
class SummaryModel:
    summary: Summary
    linear: Linear

    def predict(self, data: sparse.csr_matrix) -> np.ndarray:
        return self.linear.predict(self.summary(data)[:, None])


@dataclass(frozen=True)
class SummaryLearner:
    """A regression on one summary of a table that was not normalised."""

    summary: Summary

    def fit(self, data: sparse.csr_matrix, design: Design, seed: int) -> SummaryModel:
        values = self.summary(data)[:, None]
        return SummaryModel(self.summary, fit_linear(values, design, design.weights()))


BASELINES = {
    "richness alone": SummaryLearner(log_richness),
    "read depth alone": SummaryLearner(log_depth),
}
