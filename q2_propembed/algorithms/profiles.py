"""What a model sees of samples."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from q2_patterns.data.normalization import normalize, sample_totals
from q2_patterns.models.baselines import READ_DEPTH, RICHNESS, log_depth, log_richness
from q2_patterns.runtime.fingerprint import fingerprint

# Features above this proportion show up at any usual depth, so their number is no measure of it.
COMMON_PROPORTION = 0.0005
SUMMARIES = ("common richness", RICHNESS, READ_DEPTH)


@dataclass(frozen=True)
class PriorScores:
    """What a classifier of earlier studies says of each sample, in the new study's two classes."""

    score: np.ndarray  # Higher for the second class, on any scale.
    probabilities: np.ndarray


@dataclass(frozen=True)
class Profiles:
    abundances: sparse.csr_matrix  # Normalised, on the features that the model knows.
    taxa: sparse.csr_matrix  # Sums by genus, family, order and phylum, normalised alike.
    summaries: np.ndarray  # A column for each of SUMMARIES.
    covariates: np.ndarray
    prior: PriorScores | None = None

    def __getitem__(self, rows: np.ndarray | slice) -> "Profiles":
        prior = self.prior and PriorScores(self.prior.score[rows], self.prior.probabilities[rows])
        return Profiles(
            self.abundances[rows],
            self.taxa[rows],
            self.summaries[rows],
            self.covariates[rows],
            prior,
        )

    @property
    def fingerprint(self) -> str:
        prior = self.prior and self.prior.score
        return fingerprint(self.abundances, self.taxa, self.summaries, self.covariates, prior)

    def __len__(self) -> int:
        return len(self.summaries)


def proportions_of(counts: sparse.csr_matrix) -> sparse.csr_matrix:
    """Of magnitudes, since a table that is already transformed may have negative values."""
    return normalize("relative", abs(counts))


def summarize(counts: sparse.csr_matrix, reads: sparse.csr_matrix | None = None) -> np.ndarray:
    """The logarithm of each of SUMMARIES, for each sample. Without `reads`, none is deeper."""
    # The margin keeps rounding from deciding about a feature that is exactly at the threshold.
    common = sample_totals(proportions_of(counts) > COMMON_PROPORTION * (1 + 1e-9))
    depth = np.zeros(common.size) if reads is None else log_depth(reads)
    return np.column_stack([np.log1p(common), log_richness(counts), depth])
