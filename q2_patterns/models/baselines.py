"""What one number of each sample can predict. To be of interest, a model must beat that."""

import numpy as np
from scipy import sparse

from q2_patterns.data.normalization import sample_totals
from q2_patterns.data.reads import are_even
from q2_patterns.study import Study

RICHNESS, READ_DEPTH = "richness", "read depth"
# Where the median sample holds this share of all features, as in a metabolome, their number says
# only how many values are missing.
NEARLY_ALL_FEATURES = 0.9


def log_richness(counts: sparse.csr_matrix) -> np.ndarray:
    """The log of 1 plus the number of features that each sample holds.

    Parameters
    ----------
    counts
        Samples x features, not normalised.

    Returns
    -------
    np.ndarray
    """
    return np.log1p(counts.getnnz(axis=1))


def log_depth(counts: sparse.csr_matrix) -> np.ndarray:
    """The log of 1 plus each sample's total.

    Parameters
    ----------
    counts
        Samples x features, not normalised.

    Returns
    -------
    np.ndarray
    """
    return np.log1p(sample_totals(abs(counts)))


def baselines_for(study: Study) -> list[str]:
    """The baselines that mean something in a study.

    Parameters
    ----------
    study
        The samples that are scored.

    Returns
    -------
    list of str
        `RICHNESS` unless nearly every sample holds every feature, and `READ_DEPTH` if the table
        shows reads that differ between samples and were not matched.
    """
    names, depth = [], study.record.depth
    if np.median(study.counts.getnnz(axis=1)) < NEARLY_ALL_FEATURES * study.feature_ids.size:
        names.append(RICHNESS)
    totals_are_reads = study.read_values is not None and not are_even(study.totals)
    if totals_are_reads and depth is not None and depth.varies and depth.kept is None:
        names.append(READ_DEPTH)
    return names
