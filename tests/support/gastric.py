"""The settings of the stored ordination, separability and clustering answers, in our words."""

import functools

import numpy as np

from q2_patterns.data.normalization import normalize
from tests.support import data

MUCOSA, AMIR4 = "gastric-mucosa-paroni-sterbini", "gastric-fluid-amir4"
NORMALIZATIONS = {"none": "none", "DRS": "relative", "DCS": "feature-sum", "LOG": "log"}


@functools.cache
def normalized(dataset, normalisation):
    """Samples in the file's order, by the features that are not all zero."""
    counts = data.table(dataset).matrix_data.T.tocsr()
    return normalize(NORMALIZATIONS[normalisation], counts[:, counts.getnnz(axis=0) > 0])


def classes(dataset, column):
    """The sorted names, and each sample's code in the file's order."""
    labels = data.column(dataset, column).to_series()[data.table(dataset).ids()]
    names, codes = np.unique(labels.to_numpy(dtype=object), return_inverse=True)
    return list(names), codes
