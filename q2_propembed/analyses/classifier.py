"""Fitted models, with all that they need to score another cohort and no sample's values."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.study import Record
from q2_propembed.algorithms.models import Model
from q2_propembed.analyses.associations import ClassScores
from q2_propembed.analyses.calls import HeldOutCalls
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.analyses.feature_matching import FeatureMatching
from q2_propembed.analyses.prior import Prior


@stored
@dataclass(frozen=True)
class TrainingSamples:
    """What the first release kept of them. Its association scores are made from these."""

    properties: np.ndarray
    classes: np.ndarray
    subjects: np.ndarray | None
    studies: np.ndarray | None
    digests: np.ndarray


@dataclass(frozen=True, kw_only=True)
class FittedModel:
    model: Model
    intake: FeatureMatching
    features: pd.DataFrame  # By id, without the rare ones: importance, higher_in, prevalence.
    group_importance: dict[str, float]
    record: Record

    def __post_init__(self) -> None:
        require_columns(self.features, "features", "importance", "higher_in", "prevalence")
        known = self.intake.known.feature_ids.size
        if any(g.columns.max() >= known for g in self.model.groups if g.reads_features):
            raise ValueError("The model reads features that are in no vocabulary.")


@stored
@dataclass(frozen=True, kw_only=True)
class Regressor(FittedModel):
    """It predicts the number `record.column`."""


@stored
@dataclass(frozen=True, kw_only=True)
class Classifier(FittedModel):
    classes: tuple[str, ...]
    positive_class: str
    floors: dict[str, Model]  # Richness alone and read depth alone, by name.
    embedding: Embedding | None  # The given one, or one that was learned for the model to use.
    associations: dict[str, ClassScores] = field(default_factory=dict)
    held_out: HeldOutCalls | None = None
    id_digests: tuple[str, ...] = ()  # Of the training samples' ids, sorted.
    training: TrainingSamples | None = None
    prior: Prior | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.positive_class not in self.classes:
            raise ValueError("The positive class is not among the classes.")

    @property
    def digests(self) -> np.ndarray:
        """Of the training samples' contents, to tell whether two cohorts overlap."""
        return np.array(self.intake.digests, dtype=object)
