"""A table as an action was given it, before its features are matched to any others."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import pandas as pd

from q2_patterns.study import Dataset, Question, Study, open_study
from q2_patterns.study.sharing import unused_columns

if TYPE_CHECKING:
    from qiime2 import Metadata


@dataclass(frozen=True)
class GivenStudy:
    """Matching can find samples that are of no use, so the study may be opened more than once.

    The fields up to `n_jobs` are the actions' parameters of those names.
    """

    dataset: Dataset
    question: Question
    sequences: pd.Series | None = None
    taxonomy: pd.Series | None = None
    covariates: "Metadata | None" = None
    same_feature_ids: bool = False
    missing_features: str = "error"
    n_jobs: int | str = 1
    # False for a table that is only to be scored, which may have a single sample.
    training: bool = True
    # The columns of `covariates` that a fitted model takes. In training, all of them serve.
    covariate_names: Sequence[str] | None = None
    unusable: Mapping[str, Iterable[str]] = field(default_factory=dict)

    def open(self, normalization: str) -> Study:
        covariates, unused = self.covariates, []
        if covariates is not None and self.covariate_names is not None:
            unused = unused_columns("covariates", covariates, self.covariate_names)
            covariates = type(covariates)(covariates.to_dataframe()[list(self.covariate_names)])
        study = open_study(
            self.dataset,
            self.question,
            normalization,
            training=self.training,
            variables=covariates,
            unusable=self.unusable,
        )
        return replace(study, record=study.record.noting(decisions=unused))

    def without(self, sample_ids: Iterable[str], reason: str) -> "GivenStudy":
        """The samples count as missing ones, which stop the action or are left out."""
        return replace(self, unusable={**self.unusable, reason: sample_ids})
