"""Metrics of held-out predictions, with intervals and chance levels."""

import functools
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.runtime.work import blocks, parallel_map, seeded
from q2_patterns.stats.resampling import bootstrap_weights

RESAMPLES = 1000
CURVE_POINTS = 400
SCORE_COLUMNS = ("model", "metric", "value", "lower", "upper", "chance")
OVERALL_METRICS = ("auroc", "aupr", "mcc", "accuracy", "balanced_accuracy")
CLASS_METRICS = ("recall", "precision", "specificity", "mcc")


def confusion_matrix(classes: np.ndarray, predicted: np.ndarray, n_classes: int) -> np.ndarray:
    """True classes in rows, predicted ones in columns."""
    cells = classes.astype(np.int64) * n_classes + predicted
    return np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)


def mcc(confusion: np.ndarray) -> np.ndarray:
    """Matthews correlation of confusion matrices on the last two axes; 0 where undefined."""
    true, called = confusion.sum(axis=-1, dtype=float), confusion.sum(axis=-2, dtype=float)
    total = true.sum(axis=-1)
    covariance = np.trace(confusion, axis1=-2, axis2=-1) * total - (true * called).sum(axis=-1)
    spread = np.sqrt((total**2 - (called**2).sum(axis=-1)) * (total**2 - (true**2).sum(axis=-1)))
    return covariance / np.where(spread > 0, spread, np.inf)


def _tallies(is_case: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The number of cases and of others at each distinct score, highest first."""
    level = np.unique(-scores, return_inverse=True)[1]
    cases = np.bincount(level, is_case)
    return cases, np.bincount(level) - cases


def auroc(is_case: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The area under the ROC curve."""
    cases, others = _tallies(is_case, scores)
    return _ratio((others * (cases.cumsum() - cases / 2)).sum(), cases.sum() * others.sum())


def aupr(is_case: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Average precision."""
    cases, others = _tallies(is_case, scores)
    return _ratio((cases * (cases.cumsum() / (cases + others).cumsum())).sum(), cases.sum())


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return numerator / np.where(denominator > 0, denominator, np.nan)


@dataclass(frozen=True)
class Validation:
    """How some models did on samples that took no part in any choice.

    The first model is the delivered one. Intervals hold 95% of the resamples of subjects.
    """

    scores: pd.DataFrame  # SCORE_COLUMNS
    differences: pd.DataFrame  # model, metric, value, lower, upper: the first model minus this
    per_class: pd.DataFrame  # class, metric, value, lower, upper, chance: of the first model
    confusion: pd.DataFrame  # true classes by predicted ones: of the first model
    curves: pd.DataFrame  # model, false_positive_rate, recall, precision: of `positive_class`
    positive_class: str

    def score(self, metric: str, model: str | None = None) -> pd.Series:
        """One row of `scores`, by default the delivered model's."""
        rows = self.scores[self.scores["metric"] == metric]
        return (rows if model is None else rows[rows["model"] == model]).iloc[0]


def validate(
    probabilities: Mapping[str, np.ndarray],
    classes: np.ndarray,
    class_names: Sequence[str],
    subjects: np.ndarray | None = None,
    *,
    positive: int | None = None,
    studies: np.ndarray | None = None,
    random_state: int = 0,
    n_jobs: int | str = 1,
) -> Validation:
    """Scores each model's held-out probabilities (samples x classes) on the same resamples.

    With two classes, AUROC and AUPR are those of `positive`, by default the rarer; with more,
    they are means over classes. With `studies`, every metric and curve is a mean over studies,
    so that telling studies apart earns nothing.
    """
    n_classes = len(class_names)
    if positive is None:
        positive = n_classes - 1 - int(np.bincount(classes, minlength=n_classes)[::-1].argmin())
    ranked = [positive] if n_classes == 2 else list(range(n_classes))
    delivered, *rivals = probabilities
    with warnings.catch_warnings():
        # A resample may lack a class; its metrics are NaN and left out of means and intervals.
        warnings.simplefilter("ignore", RuntimeWarning)
        values, chance = _resampled(
            probabilities, classes, subjects, studies, ranked, random_state, n_jobs
        )
        scores = [
            (model, metric, *_interval(values[model][metric]), chance[model][metric])
            for model in probabilities
            for metric in OVERALL_METRICS
        ]
        differences = [
            (model, metric, *_interval(values[delivered][metric] - values[model][metric]))
            for model in rivals
            for metric in OVERALL_METRICS
        ]
        per_class = [
            (name, metric, *_interval(values[delivered][key]), chance[delivered][key])
            for code, name in enumerate(class_names)
            for metric in CLASS_METRICS
            for key in [f"{metric} {code}"]
        ]
    interval = ["metric", "value", "lower", "upper"]
    curve = _curve if studies is None else functools.partial(_mean_curve, studies=studies)
    return Validation(
        scores=pd.DataFrame(scores, columns=["model", *interval, "chance"]),
        differences=pd.DataFrame(differences, columns=["model", *interval]),
        per_class=pd.DataFrame(per_class, columns=["class", *interval, "chance"]),
        confusion=pd.DataFrame(
            confusion_matrix(classes, probabilities[delivered].argmax(axis=1), n_classes),
            index=pd.Index(class_names, name="true class"),
            columns=list(class_names),
        ),
        curves=pd.concat(
            [curve(m, classes == positive, p[:, positive]) for m, p in probabilities.items()],
            ignore_index=True,
        ),
        positive_class=class_names[positive],
    )


def _resampled(
    probabilities: Mapping[str, np.ndarray],
    classes: np.ndarray,
    subjects: np.ndarray | None,
    studies: np.ndarray | None,
    ranked: list[int],
    random_state: int,
    n_jobs: int | str,
) -> tuple[dict[str, pd.DataFrame], dict[str, pd.Series]]:
    """Each model's metrics (row 0 as observed, then a row per resample) and chance levels."""
    values: dict[str, list[pd.DataFrame]] = {model: [] for model in probabilities}
    chance: dict[str, list[pd.Series]] = {model: [] for model in probabilities}
    studies = np.zeros(classes.size, dtype=int) if studies is None else studies
    for study in np.unique(studies):
        rows = np.flatnonzero(studies == study)
        members = None if subjects is None else subjects[rows]
        drawn = bootstrap_weights(
            members, rows.size, RESAMPLES, seeded(random_state, "bootstrap", study)
        )
        weights = np.vstack([np.ones(rows.size), drawn])
        for model, predicted in probabilities.items():
            score = functools.partial(_metrics, classes[rows], predicted[rows], ranked=ranked)
            some = [weights[block] for block in blocks(len(weights), 1_000_000 // rows.size)]
            parts = parallel_map(score, some, n_jobs)
            values[model].append(pd.concat(parts, ignore_index=True))
            chance[model].append(_chance(classes[rows], predicted[rows], ranked))
    return (
        {model: pd.concat(parts).groupby(level=0).mean() for model, parts in values.items()},
        {model: pd.DataFrame(parts).mean() for model, parts in chance.items()},
    )


def _metrics(
    classes: np.ndarray, probabilities: np.ndarray, weights: np.ndarray, ranked: list[int]
) -> pd.DataFrame:
    from q2_patterns.stats.resampled_areas import resampled_areas

    n_classes = probabilities.shape[1]
    cells = classes.astype(np.int64) * n_classes + probabilities.argmax(axis=1)
    confusion = np.array([np.bincount(cells, row, n_classes**2) for row in weights])
    confusion = confusion.reshape(-1, n_classes, n_classes)
    hits, true, called = np.diagonal(confusion, 0, 1, 2), confusion.sum(2), confusion.sum(1)
    total = true.sum(axis=1, keepdims=True)
    rejections = total - true - called + hits
    one_against_rest = np.stack([hits, true - hits, called - hits, rejections], axis=-1)
    by_class = {
        "recall": _ratio(hits, true),
        "precision": hits / np.maximum(called, 1),
        "specificity": _ratio(rejections, total - true),
        "mcc": mcc(one_against_rest.reshape(-1, n_classes, 2, 2)),
    }
    areas = [resampled_areas(classes == c, probabilities[:, c], weights) for c in ranked]
    return pd.DataFrame(
        {
            **dict(zip(("auroc", "aupr"), np.nanmean(areas, axis=0), strict=True)),
            "mcc": mcc(confusion),
            "accuracy": hits.sum(axis=1) / total[:, 0],
            "balanced_accuracy": np.nanmean(by_class["recall"], axis=1),
            **{f"{name} {c}": by_class[name][:, c] for name in by_class for c in range(n_classes)},
        }
    )


def _chance(classes: np.ndarray, probabilities: np.ndarray, ranked: list[int]) -> pd.Series:
    """What predictions unrelated to the classes score; for accuracy, naming the largest class."""
    n_classes = probabilities.shape[1]
    shares = np.bincount(classes, minlength=n_classes) / classes.size
    called = np.bincount(probabilities.argmax(axis=1), minlength=n_classes) / classes.size
    present = np.where(shares > 0, shares, np.nan)
    by_class = {"recall": called, "precision": shares, "specificity": 1 - called, "mcc": 0 * shares}
    return pd.Series(
        {
            "auroc": 0.5,
            "aupr": np.nanmean(present[ranked]),
            "mcc": 0.0,
            "accuracy": shares.max(),
            "balanced_accuracy": 1 / np.count_nonzero(shares),
            **{f"{name} {c}": by_class[name][c] for name in by_class for c in range(n_classes)},
        }
    )


def _interval(values: pd.Series) -> tuple[float, float, float]:
    lower, upper = np.nanpercentile(values.iloc[1:], [2.5, 97.5])
    return values.iloc[0], lower, upper


def _curve(model: str, is_case: np.ndarray, scores: np.ndarray) -> pd.DataFrame:
    cases, others = (tally.cumsum() for tally in _tallies(is_case, scores))
    kept = np.unique(np.linspace(0, cases.size - 1, CURVE_POINTS).round().astype(int))
    precision = (cases / (cases + others))[kept]
    return pd.DataFrame(
        {
            "model": model,
            "false_positive_rate": np.r_[0, others[kept] / max(others[-1], 1)],
            "recall": np.r_[0, cases[kept] / max(cases[-1], 1)],
            "precision": np.r_[precision[0], precision],
        }
    )


def _mean_curve(
    model: str, is_case: np.ndarray, scores: np.ndarray, studies: np.ndarray
) -> pd.DataFrame:
    """Averages the studies at equal recall, so that the curves enclose their mean areas."""
    recall, rates, precisions = np.linspace(0, 1, CURVE_POINTS), [], []
    for study in np.intersect1d(studies[is_case], studies[~is_case]):
        tallies = _tallies(is_case[studies == study], scores[studies == study])
        cases, others = (np.r_[0, tally.cumsum()] for tally in tallies)
        wanted = recall * cases[-1]
        at = np.searchsorted(cases, np.maximum(wanted, 0.5))
        # Tied scores make a slanting step.
        along = (wanted - cases[at - 1]) / (cases[at] - cases[at - 1])
        rates.append((others[at - 1] + along * (others[at] - others[at - 1])) / others[-1])
        reached = np.r_[at[0], at, -1]
        precisions.append(cases[reached] / (cases + others)[reached])
    return pd.DataFrame(
        {
            "model": model,
            "false_positive_rate": np.r_[0, np.mean(rates, axis=0), 1],
            "recall": np.r_[0, recall, 1],
            "precision": np.mean(precisions, axis=0),
        }
    )
