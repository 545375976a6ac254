"""Classifies new samples with a rule set or a scorecard."""

from abc import ABC, abstractmethod

import numpy as np
import pandas as pd

from q2_patterns.runtime.messages import counted, naming_samples, some_of
from q2_patterns.study import Study
from q2_patterns.study.training_table import TrainingTable


class RuleModel(ABC):
    """What a rule set and a scorecard have in common."""

    class_names: tuple[str, ...]

    @abstractmethod
    def trained_on(self) -> tuple[TrainingTable, str]:
        """The table that it was learned from, and the name of its normalisation."""

    @abstractmethod
    def lacking_in(self, study: Study, taxonomy: pd.Series | None) -> list[str]:
        """The features that it uses, and that the study's table does not list."""

    @abstractmethod
    def classify(self, study: Study, taxonomy: pd.Series | None) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's class code, and its probability of each class."""


def predict_classes(
    model: RuleModel,
    study: Study,
    taxonomy: pd.Series | None,
    missing_features: str,
    same_feature_ids: bool,
) -> tuple[pd.Series, pd.DataFrame]:
    table, normalization = model.trained_on()
    if len(study.lacking(table.feature_ids)) == table.feature_ids.size:
        raise ValueError(
            "The table shares no feature with the one that the rules were learned from. Process "
            "both alike, with the same trimming length or the same reference. Its features are "
            f"{some_of(study.feature_ids)}; those were {some_of(table.feature_ids)}."
        )
    table.check(
        study, normalization, same_feature_ids=same_feature_ids, missing_features=missing_features
    )
    if missing_features == "error" and (lacking := model.lacking_in(study, taxonomy)):
        raise ValueError(
            f"The table lacks {counted(len(lacking), 'feature')} that the rules use. If they were "
            "filtered out, give the whole table. If they were looked for and not found, set "
            "`missing_features` to 'absent' (--p-missing-features absent). They are "
            f"{some_of(lacking)}."
        )
    with naming_samples(study.sample_ids):
        codes, probabilities = model.classify(study, taxonomy)
    names = np.array(model.class_names, dtype=object)
    return (
        pd.Series(names[codes], index=study.index, name="prediction"),
        pd.DataFrame(probabilities, index=study.index, columns=names),
    )
