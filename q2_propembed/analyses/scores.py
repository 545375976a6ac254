"""How a model and its rivals did on held-out samples."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from q2_patterns.design.codes import members
from q2_patterns.design.design import Design
from q2_patterns.inference.harness import UNADJUSTED, Fold, one_fold, pooled
from q2_patterns.inference.scoring import Splits, plain_scores, score
from q2_patterns.results.held_out import HeldOutScores, prediction_table
from q2_patterns.runtime.stored import stored, stored_as
from q2_patterns.study import Labels, Record

# A feature's stability is how often it is among this many of a model's most important.
TOP_FEATURES = 20


@stored
@dataclass(frozen=True)
class Scores(HeldOutScores):
    # For classes, the first model's probabilities follow its calls.
    predictions: pd.DataFrame = field(metadata=stored_as("samples"))
    by_study: pd.DataFrame | None = None  # study, model, and auroc or spearman
    stability: pd.DataFrame | None = None  # By feature id: stability.
    # study, class, samples, metric, value, lower, upper: how the first model's calls fared.
    calls_by_study: pd.DataFrame | None = None

    @property
    def cut_travels(self) -> bool:
        """False if two studies differ so in a class's recall that their intervals do not meet."""
        assert self.calls_by_study is not None
        recalls = self.calls_by_study.query("metric == 'recall'").groupby("class")
        return not (recalls["lower"].max() > recalls["upper"].min()).any()

    @property
    def recalls(self) -> pd.DataFrame:
        """Each class's, with its interval."""
        return self.validation.per_class.query("metric == 'recall'").set_index("class")

    @property
    def cut_is_lopsided(self) -> bool:
        """Whether two classes are found so unequally that their intervals do not meet."""
        return len(self.recalls) == 2 and self.recalls["lower"].max() > self.recalls["upper"].min()


def score_models(
    folds: Sequence[Fold],
    design: Design,
    sample_ids: np.ndarray,
    studies: Labels | None,
    record: Record,
    *,
    splits: Splits,
    seed: int,
    n_jobs: int | str = 1,
) -> Scores:
    """`splits` is as in `score`."""
    validation = score(folds, design, splits=splits, seed=seed, n_jobs=n_jobs)
    by_model = {name: p for name, p in pooled(folds)[0].items() if name != UNADJUSTED}
    delivered = next(iter(by_model.values()))
    table = prediction_table(design, delivered, sample_ids)
    if not design.numeric:
        table[[f"probability of {name}" for name in design.class_names]] = delivered
    scores = Scores(validation, table, record)
    if studies is None:
        return scores
    metric = scores.verdict.metric
    rows_of = dict(zip(studies.names, members(studies.codes), strict=True))
    by_study = [
        (study, model, plain_scores(design.take(rows), predicted[rows])[metric])
        for study, rows in rows_of.items()
        for model, predicted in by_model.items()
    ]
    return replace(
        scores,
        by_study=pd.DataFrame(by_study, columns=["study", "model", metric]),
        calls_by_study=None
        if design.numeric
        else _calls_by_study(design, delivered, rows_of, seed),
    )


def _calls_by_study(
    design: Design, probabilities: np.ndarray, rows_of: dict[str, np.ndarray], seed: int
) -> pd.DataFrame:
    """A left-out study is a new cohort to the model of its fold, and is scored as one."""
    parts = []
    for study, rows in rows_of.items():
        own = design.take(rows)
        found = score(one_fold({study: probabilities[rows]}), own, splits="cohort", seed=seed)
        calls = found.per_class[found.per_class["metric"].isin(["recall", "specificity"])]
        sizes = found.confusion.sum(axis="columns")
        parts.append(calls.assign(study=study, samples=calls["class"].map(sizes)))
    columns = ["study", "class", "samples", "metric", "value", "lower", "upper"]
    return pd.concat(parts, ignore_index=True)[columns]
