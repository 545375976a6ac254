"""How a table becomes a model's columns, in training and ever after."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.data.normalization import fit_normalization
from q2_patterns.runtime.stored import stored
from q2_patterns.study.training_table import TrainingTable
from q2_propembed.algorithms.profiles import Profiles, summarize
from q2_propembed.analyses.covariates import Covariate, covariate_values
from q2_propembed.analyses.embedding import Vocabulary
from q2_propembed.analyses.matching import MatchedStudy
from q2_propembed.analyses.taxa import Taxa


@stored
@dataclass(frozen=True)
class FeatureMatching:
    """Features are matched to a given embedding's vocabulary, and then to the training table's.

    `read_shares` has the training reads of each feature in that order.
    """

    vocabularies: tuple[Vocabulary, ...]
    read_shares: np.ndarray
    identity: float
    normalization: str
    covariates: tuple[Covariate, ...]
    taxa: Taxa | None = None
    # As in `TrainingTable`.
    value_kind: str | None = None
    usual_totals: tuple[float, ...] = ()
    digests: tuple[str, ...] = ()

    @property
    def known(self) -> Vocabulary:
        """The features of all vocabularies, side by side."""
        ids, sequences = zip(*(vars(each).values() for each in self.vocabularies), strict=True)
        has_sequences = all(each is not None for each in sequences)
        return Vocabulary(np.concatenate(ids), np.concatenate(sequences) if has_sequences else None)

    @property
    def training_table(self) -> TrainingTable:
        ids = self.known.feature_ids
        return TrainingTable(
            ids, self.read_shares, self.value_kind, self.usual_totals, self.digests
        )

    def profiles(self, matched: MatchedStudy, taxonomy: pd.Series | None = None) -> Profiles:
        study = matched.study
        taxa = sparse.csr_matrix((study.sample_ids.size, 0))
        if self.taxa is not None:
            sums = self.taxa.sums(matched, taxonomy)
            taxa = fit_normalization(self.normalization, sums).apply(sums, study.totals)
        return Profiles(
            matched.abundances(self.normalization),
            taxa,
            summarize(study.counts),
            covariate_values(study, self.covariates),
        )
