"""The samples of a `new_table`, which are placed on a study's axes without moving them."""

import numpy as np
import pandas as pd

from q2_patterns.data.normalization import Matrix, fit_normalization
from q2_patterns.runtime.messages import counted, naming_samples, some_of
from q2_patterns.study.study import Study


def normalized_like(study: Study, new: Study, normalization: str) -> Matrix:
    """The new samples, normalised as fitted on `study`.

    Parameters
    ----------
    study, new
        They share no sample.
    normalization
        By name.

    Returns
    -------
    Matrix
        The columns are the study's features, and then those that only the new samples hold.
    """
    twice = pd.Index(new.sample_ids).intersection(study.sample_ids)
    if twice.size:
        raise ValueError(
            f"`table` and `new_table` share {counted(twice.size, 'sample id')}. An ordination "
            "holds each id once, so rename them, or remove them from `new_table` with "
            f"`qiime feature-table filter-samples`. They are {some_of(twice)}."
        )
    features = np.r_[study.feature_ids, np.setdiff1d(new.feature_ids, study.feature_ids)]
    normalizer = fit_normalization(normalization, study.counts_of(features))
    with naming_samples(new.sample_ids):
        return normalizer.apply(new.counts_of(features))
