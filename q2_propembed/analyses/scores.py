"""How a model and its rivals did on held-out samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.design.codes import members
from q2_patterns.design.design import Design
from q2_patterns.inference.class_metrics import class_metrics
from q2_patterns.inference.harness import UNADJUSTED, Fold, pooled
from q2_patterns.inference.number_metrics import number_metrics
from q2_patterns.inference.scoring import SCORE_COLUMNS, Validation, score
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.study import Labels, Record

# A feature's stability is how often it is among this many of a model's most important.
TOP_FEATURES = 20


@stored
@dataclass(frozen=True)
class Scores:
    validation: Validation
    # By id: class, predicted, then the first model's probabilities; or observed and predicted.
    samples: pd.DataFrame
    record: Record
    by_study: pd.DataFrame | None = None  # study, model, and auroc or spearman
    stability: pd.DataFrame | None = None  # By feature id: stability.

    def __post_init__(self) -> None:
        require_columns(self.validation.scores, "scores", *SCORE_COLUMNS)
        truth = "class" if self.validation.positive_class else "observed"
        require_columns(self.samples, "samples", truth, "predicted")


def score_models(
    folds: Sequence[Fold],
    design: Design,
    sample_ids: np.ndarray,
    studies: Labels | None,
    positive: int,
    record: Record,
    *,
    splits: str,
    seed: int,
    n_jobs: int | str = 1,
) -> Scores:
    """`splits` is as in `score`."""
    cases = None if design.numeric else positive
    validation = score(folds, design, positive=cases, splits=splits, seed=seed, n_jobs=n_jobs)
    predictions = {name: p for name, p in pooled(folds)[0].items() if name != UNADJUSTED}
    delivered = next(iter(predictions.values()))
    if design.numeric:
        columns = {"observed": design.labels, "predicted": delivered}
    else:
        names = np.array(design.class_names, dtype=object)
        columns = {"class": names[design.labels], "predicted": names[delivered.argmax(axis=1)]}
        columns |= {f"probability of {name}": delivered[:, c] for c, name in enumerate(names)}
    samples = pd.DataFrame(columns, index=pd.Index(sample_ids, name="id"))
    if studies is None:
        return Scores(validation, samples, record)
    metric = "spearman" if design.numeric else "auroc"
    by_study = [
        (study, model, plain_metrics(design.take(rows), predicted[rows], positive)[metric])
        for study, rows in zip(studies.names, members(studies.codes), strict=True)
        for model, predicted in predictions.items()
    ]
    table = pd.DataFrame(by_study, columns=["study", "model", metric])
    return Scores(validation, samples, record, table)


def plain_metrics(design: Design, predicted: np.ndarray, positive: int) -> pd.Series:
    """Without intervals."""
    once = np.ones((1, design.size))
    if design.numeric:
        return number_metrics(design, predicted, once).iloc[0]
    ranked = [positive] if len(design.class_names) == 2 else np.unique(design.labels).tolist()
    return class_metrics(design, predicted, once, ranked).iloc[0]
