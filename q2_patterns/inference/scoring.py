"""Scores held-out predictions, with intervals, chance levels and a verdict."""

import functools
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from q2_patterns.design.codes import members
from q2_patterns.design.design import Design
from q2_patterns.inference.class_metrics import CLASS_METRICS, ClassMetrics, confusion_matrix
from q2_patterns.inference.curves import curve, mean_curve
from q2_patterns.inference.harness import REPEATS, UNADJUSTED, Fold, pooled
from q2_patterns.inference.intervals import (
    UNSTABLE_WIDENING,
    WIDENING,
    Interval,
    clear_side,
    cohort_widening,
    interval,
)
from q2_patterns.inference.number_metrics import NumberMetrics
from q2_patterns.runtime.stored import stored
from q2_patterns.runtime.work import blocks, parallel_map, seeded

# The ends of a 95% interval then move by about 2% of its width from seed to seed.
RESAMPLES = 1000
SCORE_COLUMNS = ("model", "metric", "value", "lower", "upper", "chance")
# With fewer, even a perfect score has an interval that reaches chance: 0.025 ** (1 / 5) < 0.5.
FEWEST_SUBJECTS = 6
# Pages give scores to two decimals, and an interval must be seen to leave out chance.
VISIBLE_MARGIN = 0.005
# Only a score above chance is a finding, so that test has one side: 1.645 / 1.96 of the interval's
# lower arm. The whole arm would miss a third of the real differences in small studies. Rules and
# new cohorts keep it, since their resamples are less sure.
ONE_SIDED = 0.839
WEIGHTS_AT_ONCE = 1_000_000
_LOWEST = {"mcc": -1.0, "spearman": -1.0, "r2": -np.inf}

Splits = Literal["random", "fixed", "cohort"]


@stored
@dataclass(frozen=True)
class Verdict:
    """What the scores say of the delivered model, by `metric`."""

    metric: str
    beats_chance: bool
    # False if there are too few subjects for any score to be beyond chance.
    can_tell: bool = True
    better_than: tuple[str, ...] = ()
    worse_than: tuple[str, ...] = ()
    # Rivals that one round of folds sets apart, and that further rounds would have to confirm.
    unconfirmed: tuple[str, ...] = ()
    repeats: int = 1
    # The same learner's score when confounders are ignored in fitting and in scoring.
    unadjusted: float | None = None


@stored
@dataclass(frozen=True)
class Validation:
    """How some models did on samples that took no part in any choice.

    The first model is the delivered one. Intervals are at 95%, from resamples of subjects. For a
    number, the parts that speak of classes are empty.
    """

    scores: pd.DataFrame  # SCORE_COLUMNS, of the first round of folds
    differences: pd.DataFrame  # model, metric, value, lower, upper: the first model minus this
    verdict: Verdict | None = None
    # class, metric, value, lower, upper, chance: of the first model
    per_class: pd.DataFrame = field(default_factory=pd.DataFrame)
    confusion: pd.DataFrame = field(default_factory=pd.DataFrame)  # true by predicted classes
    # model, false_positive_rate, recall, precision: of `positive_class`
    curves: pd.DataFrame = field(default_factory=pd.DataFrame)
    positive_class: str = ""
    # By how much the resamples' intervals were stretched. None where an earlier release stored it.
    widening: float | None = None
    # The number of studies that each score is a mean over.
    n_studies: int = 1
    # As `curves`, but of the first model and by `class`. Only for three classes or more.
    class_curves: pd.DataFrame = field(default_factory=pd.DataFrame)

    def score(self, metric: str, model: str | None = None) -> pd.Series:
        """One row of `scores`, by default the delivered model's.

        Parameters
        ----------
        metric, model
            As the columns of those names have them.

        Returns
        -------
        pd.Series
        """
        rows = self.scores[self.scores["metric"] == metric]
        return (rows if model is None else rows[rows["model"] == model]).iloc[0]


def score(
    folds: Sequence[Fold],
    design: Design,
    *,
    metric: str | None = None,
    splits: Splits = "random",
    unstable: bool = False,
    seed: int = 0,
    n_jobs: int | str = 1,
) -> Validation:
    """Scores every model on the same resamples. With studies, metrics are means over them.

    Parameters
    ----------
    folds
        Rounds after the first may hold only the first model and those to be confirmed.
    design
        Of all the samples. AUPR and the curves are of its positive class.
    metric
        What the verdict goes by: by default AUROC, or Spearman's correlation for a number.
    splits
        'random' folds; 'fixed' ones, which repeating would not change (by study, by subject, out
        of bag); or 'cohort', for one finished model on new samples.
    unstable
        For learners such as rules, whose score varies so much with their training samples that
        intervals are widened further.
    seed, n_jobs
        Of the resamples.

    Returns
    -------
    Validation
        Its first model beats chance by a test at 5% on the resamples behind its interval.
    """
    resample = _Resampler(design, seed, n_jobs)
    metric = metric or resample.metrics.headline
    first, *later = pooled(folds)
    ignoring = first.pop(UNADJUSTED, None)
    delivered, *rivals = first
    widening = UNSTABLE_WIDENING if unstable else WIDENING
    if splits == "cohort":
        widening = cohort_widening(design)
    rounds = [{model: resample(p) for model, p in each.items()} for each in (first, *later)]
    chance = {model: resample.chance(predicted) for model, predicted in first.items()}

    def row(
        model: str, name: str, key: str, n_subjects: int = design.n_subjects
    ) -> tuple[str, float, float, float, float]:
        found = interval(rounds[0][model][key].to_numpy(), widening)
        return name, *_bounded(found, name, n_subjects), chance[model][key]

    def leads(rival: str, name: str) -> list[np.ndarray]:
        shared = [each for each in rounds if rival in each]
        return [(each[delivered][name] - each[rival][name]).to_numpy() for each in shared]

    scores = [
        (model, *row(model, name, name)) for model in first for name in resample.metrics.names
    ]
    differences = [
        (rival, name, *interval(np.mean(leads(rival, name), axis=0), widening))
        for rival in rivals
        for name in resample.metrics.names
    ]
    _, value, lower, _, by_chance = row(delivered, metric, metric)
    if splits != "cohort" and not unstable:
        lower = value - ONE_SIDED * (value - lower)
    can_tell = design.can_tell and design.n_subjects >= FEWEST_SUBJECTS
    beats_chance = can_tell and bool(lower > by_chance + VISIBLE_MARGIN)
    verdict = _ranked(
        Verdict(metric, beats_chance, can_tell, repeats=len(rounds)),
        {rival: leads(rival, metric) for rival in rivals},
        widening,
        needed_rounds=REPEATS if splits == "random" else 1,
    )
    if ignoring is not None:
        unadjusted = design.ignoring_confounders(
            lambda plain: plain_scores(plain, ignoring)[metric]
        )
        verdict = replace(verdict, unadjusted=unadjusted)
    validation = Validation(
        pd.DataFrame(scores, columns=SCORE_COLUMNS),
        pd.DataFrame(differences, columns=SCORE_COLUMNS[:-1]),
        verdict,
        widening=widening,
        n_studies=len(resample.studies),
    )
    if design.numeric:
        return validation
    per_class = [
        (label, *row(delivered, name, f"{name} {code}", _subjects_behind(name, code, design)))
        for code, label in enumerate(design.class_names)
        for name in CLASS_METRICS
    ]
    table = pd.DataFrame(per_class, columns=["class", *SCORE_COLUMNS[1:]])
    return _with_curves(replace(validation, per_class=table), first, design)


def plain_scores(design: Design, predicted: np.ndarray) -> pd.Series:
    """One model's scores, without intervals.

    Parameters
    ----------
    design
        Of the samples. With studies, the scores are means over them.
    predicted
        A number for each sample, or a probability for each sample and class.

    Returns
    -------
    pd.Series
        By metric.
    """
    return _Resampler(design, seed=0, n_jobs=1, resamples=0)(predicted).iloc[0]


def _subjects_behind(metric: str, code: int, design: Design) -> int:
    """A class's recall rests on its own subjects, and its specificity on the others."""
    is_own = design.labels == code
    rows = {"recall": is_own, "specificity": ~is_own}.get(metric, slice(None))
    return max(np.unique(design.subjects[rows]).size, 1)


def _ranked(
    verdict: Verdict, leads: Mapping[str, list[np.ndarray]], widening: float, needed_rounds: int
) -> Verdict:
    better, worse, unconfirmed = [], [], []
    for model, by_round in leads.items():
        side = clear_side(by_round, widening)
        # A baseline without signal can fall below chance, and to pass it then means nothing.
        if not side or not verdict.can_tell or (side > 0 and not verdict.beats_chance):
            continue
        if len(by_round) < needed_rounds:
            unconfirmed.append(model)
        elif side > 0:
            better.append(model)
        else:
            worse.append(model)
    return replace(
        verdict, better_than=tuple(better), worse_than=tuple(worse), unconfirmed=tuple(unconfirmed)
    )


def _with_curves(
    validation: Validation, predictions: Mapping[str, np.ndarray], design: Design
) -> Validation:
    names, positive = design.class_names, design.classes.positive
    is_case, studies = design.labels == positive, design.studies
    delivered = next(iter(predictions.values()))
    trace = curve if studies is None else functools.partial(mean_curve, studies=studies)
    curves = [trace(model, is_case, p[:, positive]) for model, p in predictions.items()]
    if len(names) > 2:
        held = np.unique(design.labels)
        by_class = [trace(names[c], design.labels == c, delivered[:, c]) for c in held]
        table = pd.concat(by_class, ignore_index=True).rename(columns={"model": "class"})
        validation = replace(validation, class_curves=table)
    return replace(
        validation,
        confusion=pd.DataFrame(
            confusion_matrix(design.labels, delivered.argmax(axis=1), len(names)),
            index=pd.Index(names, name="true class"),
            columns=list(names),
        ),
        curves=pd.concat(curves, ignore_index=True),
        positive_class=names[positive],
    )


class _Resampler:
    """Gives a model's metrics: row 0 as observed, and then a row for each resample."""

    def __init__(
        self, design: Design, seed: int, n_jobs: int | str, resamples: int = RESAMPLES
    ) -> None:
        self.metrics = NumberMetrics() if design.numeric else ClassMetrics.of(design.classes)
        self._n_jobs, self.studies = n_jobs, []
        codes = np.zeros(design.size, np.int64) if design.studies is None else design.studies
        for rows in members(codes):
            study, weights = design.take(rows), [np.ones((1, rows.size))]
            if resamples:
                weights.append(
                    study.bootstrap(resamples, seeded(seed, "bootstrap", codes[rows[0]]))
                )
            self.studies.append((rows, study, np.vstack(weights)))

    def __call__(self, predicted: np.ndarray) -> pd.DataFrame:
        parts = []
        for rows, study, weights in self.studies:
            measure = functools.partial(self.metrics.resampled, study, predicted[rows])
            some = [weights[block] for block in blocks(len(weights), WEIGHTS_AT_ONCE // rows.size)]
            with warnings.catch_warnings():
                # A resample may lack a class; its metrics are NaN, and left out of the intervals.
                warnings.simplefilter("ignore", RuntimeWarning)
                parts.append(
                    pd.concat(parallel_map(measure, some, self._n_jobs), ignore_index=True)
                )
        return parts[0] if len(parts) == 1 else pd.concat(parts).groupby(level=0).mean()

    def chance(self, predicted: np.ndarray) -> pd.Series:
        levels = [self.metrics.chance(study, predicted[rows]) for rows, study, _ in self.studies]
        return pd.DataFrame(levels).mean()


def _bounded(found: Interval, metric: str, n_subjects: int) -> Interval:
    value, lower, upper = found
    if metric == "mae":
        return Interval(value, max(lower, 0), upper)
    # Every resample of a perfect score is perfect, though few subjects cannot prove one.
    provable = 0.025 ** (1 / n_subjects)
    if metric not in _LOWEST:  # Nor can they prove that a share is zero.
        upper = max(upper, 1 - provable)
    return Interval(value, min(max(lower, _LOWEST.get(metric, 0)), provable), min(upper, 1))
