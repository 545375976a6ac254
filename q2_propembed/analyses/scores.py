"""How a model and its rivals did on held-out samples, whole or in shards."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.results.stored import require_columns, stored
from q2_patterns.stats.scoring import SCORE_COLUMNS, Validation
from q2_patterns.study import Labels, Record

# A feature's stability is how often it is among this many of a model's most important.
TOP_FEATURES = 20


@stored
@dataclass(frozen=True)
class Scores:
    validation: Validation
    samples: pd.DataFrame  # By id: class, predicted, then the first model's probabilities.
    record: Record
    by_study: pd.DataFrame | None = None  # study, model, auroc
    stability: pd.DataFrame | None = None  # By feature id: stability.

    def __post_init__(self) -> None:
        require_columns(self.validation.scores, "scores", *SCORE_COLUMNS)
        require_columns(self.samples, "samples", "class", "predicted")


@stored
@dataclass(frozen=True)
class ScoredSplit:
    rows: np.ndarray
    probabilities: np.ndarray  # Models x rows x classes.
    top_features: tuple[str, ...]


@stored
@dataclass(frozen=True)
class ValidationShard:
    shard: int
    n_shards: int
    fingerprint: str
    splits: tuple[ScoredSplit, ...]
    models: tuple[str, ...]
    sample_ids: np.ndarray
    labels: dict[str, Labels]
    positive: int
    random_state: int
    record: Record

    def __post_init__(self) -> None:
        n_classes = len(self.labels["classes"].names)
        for split in self.splits:
            if split.probabilities.shape != (len(self.models), split.rows.size, n_classes):
                raise ValueError("A split needs a probability for each model, sample and class.")
