"""How well a conditional inference forest predicts, and which features it needs."""

from dataclasses import dataclass

import pandas as pd

from q2_patterns.results.stored import require_columns, stored
from q2_patterns.stats.scoring import SCORE_COLUMNS, Validation
from q2_patterns.study import Record

IMPORTANCE_COLUMNS = ["importance", "standard_error", "trees", "prevalence"]


@stored
@dataclass(frozen=True)
class ForestScores:
    validation: Validation
    predictions: pd.DataFrame  # By sample id: class, predicted.
    features: pd.DataFrame  # By id, best first: IMPORTANCE_COLUMNS and higher_in.
    importance_method: str
    # Whether the classes were made from the same data.
    descriptive: bool
    record: Record

    def __post_init__(self) -> None:
        require_columns(self.validation.scores, "scores", *SCORE_COLUMNS)
        require_columns(self.predictions, "predictions", "class", "predicted")
        require_columns(self.features, "features", *IMPORTANCE_COLUMNS, "higher_in")
