"""How prediction improves with the number of training subjects."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from q2_patterns.design.codes import varies_within
from q2_patterns.design.design import Design, Split
from q2_patterns.inference.harness import UNADJUSTED, Fold, Task
from q2_patterns.inference.scoring import plain_scores
from q2_patterns.runtime.messages import counted
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.runtime.work import seeded
from q2_patterns.study import Record
from q2_propembed.algorithms.extrapolation import fit_growth
from q2_propembed.algorithms.models import Model, Recipe
from q2_propembed.algorithms.representations import TrainingProfiles
from q2_propembed.algorithms.tuning import LEARNING_CURVE_GRID
from q2_propembed.analyses.recipes import ModelSettings, choose_recipe, describe
from q2_propembed.analyses.training import TrainingSet
from q2_propembed.analyses.validation import hold_out

COMPARED = ("embedding", "counts", "PCA")
DEFAULT_SHARES = (0.2, 0.4, 0.6, 0.8)
# Draws of many subjects agree closely, so by default a large study gets fewer of them.
DEFAULT_REPEATS, SUBJECTS_DRAWN_FROM = (3, 10), 2_500
# The least gain in AUROC worth recruiting for: smaller gaps in one study are ties.
WORTHWHILE_GAIN = 0.03
# How many times its own size a study is extrapolated to, at most.
FURTHEST = 5
CURVE_COLUMNS = ("representation", "subjects", "samples", "metric", "value", "lower", "upper")


@dataclass(frozen=True)
class CurveNotes:
    """The defaults are for earlier releases, which noted neither."""

    learner: str | None = None
    positive_class: str | None = None


@stored
@dataclass(frozen=True)
class Outlook:
    """What more subjects would bring the representation that does best at the largest size."""

    representation: str
    subjects: int  # All that the study has.
    auroc: float  # Expected from training on them all.
    # For `WORTHWHILE_GAIN` more; None if `FURTHEST` times as many would not bring that.
    subjects_needed: int | None


@stored
@dataclass(frozen=True)
class LearningCurve:
    curve: pd.DataFrame  # The mean over draws, and the middle 80% of them.
    draws: pd.DataFrame  # representation, subjects, samples, metric, value
    record: Record
    # The embedding's mean AUROC at the largest size, were the confounders ignored.
    unadjusted: float | None = None
    # None if there is no curve to carry on: one size only, or nothing learned.
    outlook: Outlook | None = None

    def __post_init__(self) -> None:
        require_columns(self.curve, "the curve", *CURVE_COLUMNS)


@dataclass(frozen=True)
class _OnTheCurvesGrid:
    """The paper tunes on another grid here than for its other forests."""

    recipe: Recipe

    def fit(self, data: TrainingProfiles, design: Design, seed: int) -> Model:
        return self.recipe.fit(data, design, seed, LEARNING_CURVE_GRID)


def draw_learning_curve(
    training: TrainingSet,
    settings: ModelSettings,
    sizes: list[int] | None,
    repeats: int | None,
    n_jobs: int | str = 1,
) -> LearningCurve:
    """Draws subjects by class and without replacement, and tests on all the others."""
    design, seed, recipe = training.design, settings.random_state, choose_recipe(training, settings)
    repeats = repeats or int(np.clip(SUBJECTS_DRAWN_FROM // design.n_subjects, *DEFAULT_REPEATS))
    draws = [
        _draw(design, size, repeat, seed)
        for size, repeat in itertools.product(_sizes(sizes, training.record), range(repeats))
    ]
    is_usable = [_compares_every_class(design, task.split) for task in draws]
    cautions, usable = _skipped(draws, is_usable), list(itertools.compress(draws, is_usable))
    learners = {
        name: _OnTheCurvesGrid(replace(recipe, groups=(name,), private=False)) for name in COMPARED
    }
    source = training.source(settings.dimensions)
    folds, _ = hold_out(training, learners, usable, source, seed, n_jobs)
    rows = []
    for fold, name in itertools.product(folds, COMPARED):
        scored = plain_scores(design.take(fold.rows), fold.predictions[name])
        drawn = fold.number, design.size - fold.rows.size
        rows += [(name, *drawn, metric, scored[metric]) for metric in ("auroc", "aupr")]
    table = pd.DataFrame(rows, columns=list(CURVE_COLUMNS[:5]))
    record = describe(training, recipe, settings).noting(
        {
            "model": recipe.name.rpartition(", ")[2],
            "positive class": design.class_names[training.positive],
        },
        parameters=CurveNotes(recipe.learner, design.class_names[design.classes.positive]),
        validation=f"{counted(repeats, 'draw')} at each size, tested on all who were not drawn",
        cautions=cautions,
    )
    curve = _summary(table)
    unadjusted = design.ignoring_confounders(lambda plain: _largest_unadjusted(plain, folds))
    return LearningCurve(curve, table, record, unadjusted, _outlook(curve, design.n_subjects))


def _outlook(curve: pd.DataFrame, n_subjects: int) -> Outlook | None:
    aurocs = curve[curve["metric"] == "auroc"]
    largest = aurocs[aurocs["subjects"] == aurocs["subjects"].max()]
    best = largest.loc[largest["value"].idxmax()]
    own = aurocs[aurocs["representation"] == best["representation"]]
    # Draws share their samples, and the best of three curves is chosen, so noise alone often keeps
    # most draws above 0.5. The mean must also be two standard errors of a null AUROC above it.
    if len(own) < 2 or best["lower"] <= 0.5 or best["value"] < 0.5 + 2 / np.sqrt(3 * n_subjects):
        return None
    law = fit_growth(own["subjects"].to_numpy(), own["value"].to_numpy())
    now = float(law.auroc(n_subjects))
    needed = law.subjects_for(now + WORTHWHILE_GAIN)
    rounded = int(float(f"{needed:.2g}")) if needed <= FURTHEST * n_subjects else None
    return Outlook(best["representation"], n_subjects, now, rounded)


def _largest_unadjusted(design: Design, folds: list[Fold]) -> float:
    largest = folds[-1].number
    scores = [
        plain_scores(design.take(fold.rows), fold.predictions[UNADJUSTED])
        for fold in folds
        if fold.number == largest
    ]
    return float(pd.DataFrame(scores)["auroc"].mean())


def _sizes(sizes: list[int] | None, record: Record) -> list[int]:
    unit = "subject" if record.n_subjects else "sample"
    available = record.n_subjects or record.n_samples or 0
    if not sizes:
        return sorted({max(2, round(share * available)) for share in DEFAULT_SHARES})
    if max(sizes) >= available:
        raise ValueError(
            f"`sizes` asks for {max(sizes):,} of {counted(available, unit)}, which leaves none to "
            "test on. Give smaller sizes."
        )
    return sorted(set(sizes))


def _draw(design: Design, size: int, repeat: int, seed: int) -> Task:
    """Its number is its size."""
    drawn = design.subsample(size / design.n_subjects, seeded(seed, "draw", size, repeat))
    return Task(0, size, Split(drawn, np.setdiff1d(np.arange(design.size), drawn)))


def _compares_every_class(design: Design, split: Split) -> bool:
    """Held-out classes can be compared only where they share a stratum."""
    if any(np.unique(design.labels[rows]).size < len(design.class_names) for rows in split):
        return False
    tested = design.take(split.test)
    return bool(varies_within(tested.strata, tested.labels).any())


def _skipped(draws: list[Task], is_usable: list[bool]) -> list[str]:
    problem = "left a class out of the training or the test samples"
    skipped = [task.number for task, used in zip(draws, is_usable, strict=True) if not used]
    if len(skipped) == len(draws):
        raise ValueError(f"Every draw {problem}. Give smaller `sizes`, or merge small classes.")
    if not skipped:
        return []
    sizes = ", ".join(f"{size:,}" for size in sorted(set(skipped)))
    return [
        f"Skipped {len(skipped):,} of {counted(len(draws), 'draw')} that {problem} (at {sizes})."
    ]


def _summary(draws: pd.DataFrame) -> pd.DataFrame:
    summary = draws.groupby(["metric", "representation", "subjects"], sort=False).agg(
        samples=("samples", "mean"),
        value=("value", "mean"),
        lower=("value", lambda values: values.quantile(0.1)),
        upper=("value", lambda values: values.quantile(0.9)),
    )
    return summary.reset_index()[list(CURVE_COLUMNS)]
