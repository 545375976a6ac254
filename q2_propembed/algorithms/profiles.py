"""What a model sees of samples, and what is known of those that it learns from."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from q2_patterns.study.normalization import normalize, sample_totals, shows_depth
from q2_propembed.algorithms.weights import balanced_weights

# Features above this proportion show up at any usual depth, so their number is no measure of it.
COMMON_PROPORTION = 0.0005
SUMMARIES = ("common richness", "richness", "read depth")


@dataclass(frozen=True)
class Profiles:
    abundances: sparse.csr_matrix  # Normalised, on the features that the model knows.
    summaries: np.ndarray  # A column for each of SUMMARIES.
    covariates: np.ndarray

    def take(self, rows: np.ndarray) -> "Profiles":
        return Profiles(self.abundances[rows], self.summaries[rows], self.covariates[rows])


def proportions_of(counts: sparse.csr_matrix) -> sparse.csr_matrix:
    """Of magnitudes, since a table that is already transformed may have negative values."""
    return normalize("relative", abs(counts))


def summarize(counts: sparse.csr_matrix) -> np.ndarray:
    """The logarithm of each of SUMMARIES, for each sample."""
    # The margin keeps rounding from deciding about a feature that is exactly at the threshold.
    common = sample_totals(proportions_of(counts) > COMMON_PROPORTION * (1 + 1e-9))
    totals = sample_totals(abs(counts))
    # What little differs between the totals of proportions is not depth.
    depths = totals if shows_depth(totals) else np.full_like(totals, totals[0])
    return np.log1p(np.column_stack([common, counts.getnnz(axis=1), depths]))


@dataclass(frozen=True)
class Labelled:
    """Profiles with codes for their classes, subjects and studies."""

    profiles: Profiles
    classes: np.ndarray
    n_classes: int
    positive: int
    subjects: np.ndarray | None = None
    studies: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Labelled":
        subjects, studies = (c if c is None else c[rows] for c in (self.subjects, self.studies))
        profiles = self.profiles.take(rows)
        return Labelled(
            profiles, self.classes[rows], self.n_classes, self.positive, subjects, studies
        )

    def has_every_class(self, rows: np.ndarray) -> bool:
        return np.unique(self.classes[rows]).size == self.n_classes

    def weights(self, case_weight: float | None = None) -> np.ndarray:
        """Balanced, or `case_weight` for the positive class and 1 for the others.

        Studies are balanced either way, or a model could win by recognising them.
        """
        balanced = balanced_weights(self.classes, self.studies)
        if case_weight is None:
            return balanced
        weights = np.where(self.classes == self.positive, float(case_weight), 1.0)
        return weights if self.studies is None else weights * balanced
