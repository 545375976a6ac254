"""The words and blocks that show a `Validation`."""

from q2_patterns.report.validation.exhibits import (
    METRIC_NAMES,
    headline_scores,
    interval,
    listed_models,
    models_figure,
    per_class_table,
    scores_table,
)
from q2_patterns.report.validation.wording import TIE, against_chance, scores_finding

__all__ = [
    "METRIC_NAMES",
    "TIE",
    "against_chance",
    "headline_scores",
    "interval",
    "listed_models",
    "models_figure",
    "per_class_table",
    "scores_finding",
    "scores_table",
]
