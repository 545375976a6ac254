"""Scores held-out predictions, with intervals, chance levels and a verdict."""

import functools
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from q2_patterns.design.codes import members
from q2_patterns.design.design import Design
from q2_patterns.inference.class_metrics import (
    CLASS_METRICS,
    OVERALL_METRICS,
    class_chance,
    class_metrics,
    confusion_matrix,
)
from q2_patterns.inference.curves import curve, mean_curve
from q2_patterns.inference.harness import REPEATS, UNADJUSTED, Fold, pooled
from q2_patterns.inference.number_metrics import NUMBER_METRICS, number_chance, number_metrics
from q2_patterns.runtime.stored import stored
from q2_patterns.runtime.work import blocks, parallel_map, seeded

RESAMPLES = 1000
SCORE_COLUMNS = ("model", "metric", "value", "lower", "upper", "chance")
# Resampling the test samples misses how much the models vary with their training samples. Widened
# by this much, intervals of cross-validated scores cover as they should.
WIDENING = np.sqrt(2)
# Rules and scorecards hang on a few chosen features, and vary more.
UNSTABLE_WIDENING = 1.62
# With fewer, even a perfect score has an interval that reaches chance.
FEWEST_SUBJECTS = 6
_LOWEST = {"mcc": -1.0, "spearman": -1.0, "r2": -np.inf}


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

    def score(self, metric: str, model: str | None = None) -> pd.Series:
        """One row of `scores`, by default the delivered model's."""
        rows = self.scores[self.scores["metric"] == metric]
        return (rows if model is None else rows[rows["model"] == model]).iloc[0]


def score(
    folds: Sequence[Fold],
    design: Design,
    *,
    metric: str | None = None,
    positive: int | None = None,
    splits: str = "random",
    unstable: bool = False,
    seed: int = 0,
    n_jobs: int | str = 1,
) -> Validation:
    """Scores every model on the same resamples. With studies, metrics are means over them.

    Parameters
    ----------
    folds
        Rounds after the first may hold only the first model and those to be confirmed.
    metric
        What the verdict goes by: by default AUROC, or Spearman's correlation for a number.
    positive
        With two classes, the one that AUPR and the curves are of; by default the design's.
    splits
        'random' folds; 'fixed' ones, which repeating would not change (by study, by subject, out
        of bag); or 'cohort', for one finished model on new samples.
    unstable
        For learners such as rules, whose score varies so much with their training samples that
        intervals are widened further, and beating chance must go by those too.
    """
    metric = metric or ("spearman" if design.numeric else "auroc")
    if positive is None and not design.numeric:
        positive = design.classes.positive
    first, *later = pooled(folds)
    ignoring = first.pop(UNADJUSTED, None)
    delivered, *rivals = first
    widening = UNSTABLE_WIDENING if unstable else WIDENING
    if splits == "cohort":
        widening = _for_few_subjects(design)
    resample = _Resampler(design, positive, seed, n_jobs)
    rounds = [{model: resample(p) for model, p in each.items()} for each in (first, *later)]
    values, chance = rounds[0], {model: resample.chance(p) for model, p in first.items()}
    shown = NUMBER_METRICS if design.numeric else OVERALL_METRICS

    def row(model: str, name: str, key: str) -> tuple[str, float, float, float, float]:
        interval = _bounded(_interval(values[model][key], widening), name, design.n_subjects)
        return name, *interval, chance[model][key]

    leads = {m: [each[delivered] - each[m] for each in rounds if m in each] for m in rivals}
    scores = [(model, *row(model, name, name)) for model in first for name in shown]
    differences = [
        (model, name, *_interval(_mean([lead[name] for lead in leads[model]]), widening))
        for model in rivals
        for name in shown
    ]
    lower = _interval(
        values[delivered][metric], widening if unstable else _for_few_subjects(design)
    )[1]
    can_tell = design.can_tell and design.n_subjects >= FEWEST_SUBJECTS
    beats_chance = bool(lower > chance[delivered][metric]) and can_tell
    verdict = Verdict(metric, beats_chance, can_tell, repeats=len(rounds))
    verdict = _ranked(verdict, leads, widening, REPEATS if splits == "random" else 1)
    if ignoring is not None:
        plain = _Resampler(design.without_confounders(), positive, seed, n_jobs, resamples=0)
        verdict = replace(verdict, unadjusted=float(plain(ignoring)[metric].iloc[0]))
    validation = Validation(
        pd.DataFrame(scores, columns=SCORE_COLUMNS),
        pd.DataFrame(differences, columns=SCORE_COLUMNS[:-1]),
        verdict,
    )
    if positive is None:
        return validation
    per_class = [
        (label, *row(delivered, name, f"{name} {code}"))
        for code, label in enumerate(design.class_names)
        for name in CLASS_METRICS
    ]
    table = pd.DataFrame(per_class, columns=["class", *SCORE_COLUMNS[1:]])
    return _with_classes(replace(validation, per_class=table), first, design, positive)


def _for_few_subjects(design: Design) -> float:
    """Resamples of few subjects vary too little, by what parts Student's t from the normal."""
    count = max(design.most_folds, 2)  # The subjects of the smallest class.
    return min(stdtrit(count - 1, 0.975) / ndtri(0.975) * np.sqrt(count / (count - 1)), WIDENING)


def _ranked(
    verdict: Verdict, leads: Mapping[str, list[pd.DataFrame]], widening: float, needed: int
) -> Verdict:
    """A lead counts if it is clear in the first round and in the mean, and holds in every round."""
    better: list[str] = []
    worse: list[str] = []
    unconfirmed = []
    for model, by_round in leads.items():
        rounds = [lead[verdict.metric] for lead in by_round]
        side = _side(rounds[0], widening)
        # A baseline without signal can fall below chance, and to pass it then means nothing.
        if not side or not verdict.can_tell or (side > 0 and not verdict.beats_chance):
            continue
        if len(rounds) < needed:
            unconfirmed.append(model)
        elif _side(_mean(rounds), widening) == side and all(r.iloc[0] * side > 0 for r in rounds):
            (better if side > 0 else worse).append(model)
    return replace(
        verdict, better_than=tuple(better), worse_than=tuple(worse), unconfirmed=tuple(unconfirmed)
    )


def _mean(rounds: list[pd.Series]) -> pd.Series:
    return pd.Series(np.mean(rounds, axis=0))


def _side(lead: pd.Series, widening: float) -> int:
    _, lower, upper = _interval(lead, widening)
    return int(lower > 0) - int(upper < 0)


def _with_classes(
    validation: Validation, predictions: Mapping[str, np.ndarray], design: Design, positive: int
) -> Validation:
    names, is_case = design.class_names, design.labels == positive
    called = next(iter(predictions.values())).argmax(axis=1)
    studies = design.studies
    trace = curve if studies is None else functools.partial(mean_curve, studies=studies)
    curves = [trace(model, is_case, p[:, positive]) for model, p in predictions.items()]
    return replace(
        validation,
        confusion=pd.DataFrame(
            confusion_matrix(design.labels, called, len(names)),
            index=pd.Index(names, name="true class"),
            columns=list(names),
        ),
        curves=pd.concat(curves, ignore_index=True),
        positive_class=names[positive],
    )


class _Resampler:
    """Gives a model's metrics: row 0 as observed, and then a row for each resample."""

    def __init__(
        self,
        design: Design,
        positive: int | None,
        seed: int,
        n_jobs: int | str,
        resamples: int = RESAMPLES,
    ) -> None:
        self._n_jobs, self._ranked, self._studies = n_jobs, [], []
        if positive is not None:
            count = len(design.class_names)
            self._ranked = [positive] if count == 2 else list(range(count))
        studies = 0 * design.subjects if design.studies is None else design.studies
        for rows in members(studies):
            study, weights = design.take(rows), [np.ones((1, rows.size))]
            if resamples:
                rng = seeded(seed, "bootstrap", studies[rows[0]])
                weights.append(study.bootstrap(resamples, rng))
            self._studies.append((rows, study, np.vstack(weights)))

    def __call__(self, predicted: np.ndarray) -> pd.DataFrame:
        parts = []
        for rows, study, weights in self._studies:
            measure = functools.partial(self._metrics, study, predicted[rows])
            some = [weights[block] for block in blocks(len(weights), 1_000_000 // rows.size)]
            with warnings.catch_warnings():
                # A resample may lack a class; its metrics are NaN, and left out of the intervals.
                warnings.simplefilter("ignore", RuntimeWarning)
                parts.append(
                    pd.concat(parallel_map(measure, some, self._n_jobs), ignore_index=True)
                )
        return parts[0] if len(parts) == 1 else pd.concat(parts).groupby(level=0).mean()

    def _metrics(self, study: Design, predicted: np.ndarray, weights: np.ndarray) -> pd.DataFrame:
        if study.numeric:
            return number_metrics(study, predicted, weights)
        return class_metrics(study, predicted, weights, self._ranked)

    def chance(self, predicted: np.ndarray) -> pd.Series:
        levels = [
            number_chance(study)
            if study.numeric
            else class_chance(study, predicted[rows], self._ranked)
            for rows, study, _ in self._studies
        ]
        return pd.DataFrame(levels).mean()


def _interval(values: pd.Series, widening: float) -> tuple[float, float, float]:
    value, resampled = values.iloc[0], values.iloc[1:].dropna()
    ends = np.percentile(resampled, [2.5, 97.5]) if len(resampled) else np.full(2, np.nan)
    lower, upper = value + widening * (ends - value)
    return value, lower, upper


def _bounded(
    interval: tuple[float, float, float], metric: str, n_subjects: int
) -> tuple[float, float, float]:
    value, lower, upper = interval
    if metric == "mae":
        return value, max(lower, 0), upper
    # Every resample of a perfect score is perfect, though few subjects cannot prove one.
    provable = 0.025 ** (1 / n_subjects)
    return value, min(max(lower, _LOWEST.get(metric, 0)), provable), min(upper, 1)
