"""How a table becomes a model's columns, in training and ever after."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.data.normalization import fit_normalization
from q2_patterns.runtime.stored import stored
from q2_patterns.study import Study
from q2_patterns.study.training_table import TrainingTable
from q2_propembed.algorithms.profiles import Profiles, summarize
from q2_propembed.analyses.covariates import Covariate, covariate_values
from q2_propembed.analyses.embedding import Vocabulary
from q2_propembed.analyses.given import GivenStudy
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
        ids = np.concatenate([each.feature_ids for each in self.vocabularies])
        sequences = [each.sequences for each in self.vocabularies if each.sequences is not None]
        has_all = len(sequences) == len(self.vocabularies)
        return Vocabulary(ids, np.concatenate(sequences) if has_all else None)

    @property
    def training_table(self) -> TrainingTable:
        ids = self.known.feature_ids
        return TrainingTable(
            ids, self.read_shares, self.value_kind, self.usual_totals, self.digests
        )

    def match(self, study: Study, given: GivenStudy) -> MatchedStudy:
        """Puts a study, which was opened from `given`, on the model's features."""
        matched = MatchedStudy.start(study, given.sequences, self.identity)
        for vocabulary in self.vocabularies:
            matched = matched.against(vocabulary, given.n_jobs)
        matched.require_a_match()
        return matched

    def require_readable(self, matched: MatchedStudy, given: GivenStudy) -> None:
        """Stops where the model would misread the table."""
        self.training_table.require_same_units(matched.study, self.normalization)
        if not matched.by_sequence and not given.same_feature_ids:
            self.training_table.require_same_run(matched.study, takes_sequences=True)
        if given.missing_features == "error":
            self.training_table.require_most_reads(matched.study, matched.shares.getnnz(axis=0) > 0)

    def profiles(self, matched: MatchedStudy, taxonomy: pd.Series | None = None) -> Profiles:
        study = matched.study
        taxa = sparse.csr_matrix((study.sample_ids.size, 0))
        if self.taxa is not None:
            sums = self.taxa.sums(matched, taxonomy)
            taxa = fit_normalization(self.normalization, sums).apply(sums, study.totals)
        return Profiles(
            matched.abundances(self.normalization),
            taxa,
            summarize(study.counts, study.reads),
            covariate_values(study, self.covariates),
        )
