"""A fitted model, with all that it needs to score another cohort."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.results.stored import require_columns, stored
from q2_patterns.study import Record
from q2_propembed.algorithms.models import Model
from q2_propembed.analyses.embedding import Embedding, Vocabulary


@stored
@dataclass(frozen=True)
class Covariate:
    name: str
    levels: tuple[str, ...]  # Empty for a number.


@stored
@dataclass(frozen=True)
class FeatureMatching:
    """How a table becomes the model's columns.

    Features are matched to each vocabulary in turn: a given embedding's, then the training
    table's own. `read_shares` has the training reads of each feature in that order.
    """

    vocabularies: tuple[Vocabulary, ...]
    read_shares: np.ndarray
    identity: float
    normalization: str
    covariates: tuple[Covariate, ...]


@stored
@dataclass(frozen=True)
class TrainingSamples:
    """For association scores, and to recognise the samples again. Ids and counts are not kept."""

    properties: np.ndarray
    classes: np.ndarray
    subjects: np.ndarray | None
    studies: np.ndarray | None
    digests: np.ndarray


@stored
@dataclass(frozen=True)
class Classifier:
    classes: tuple[str, ...]
    positive_class: str
    model: Model
    floors: dict[str, Model]  # Richness alone and read depth alone, by name.
    embedding: Embedding  # Given or learned. The model need not use it.
    intake: FeatureMatching
    training: TrainingSamples
    features: pd.DataFrame  # By id, the most important first: importance, higher_in, prevalence.
    group_importance: dict[str, float]
    record: Record

    def __post_init__(self) -> None:
        require_columns(self.features, "features", "importance", "higher_in", "prevalence")
        if self.positive_class not in self.classes:
            raise ValueError("The positive class is not among the classes.")
        known = sum(vocabulary.feature_ids.size for vocabulary in self.intake.vocabularies)
        if any(g.columns.max() >= known for g in self.model.groups if g.reads_features):
            raise ValueError("The model reads features that are in no vocabulary.")
