"""The tiles, figures and tables of held-out scores."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from q2_patterns.inference.scoring import Validation, Verdict
from q2_patterns.report import plots, text
from q2_patterns.report.blocks import Figure, Stat, Stats, Table
from q2_patterns.runtime.messages import listed
from q2_patterns.study import Record

METRIC_NAMES = {
    "auroc": "AUROC",
    "aupr": "AUPR",
    "mcc": "MCC",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "r2": "R²",
    "mae": "Mean absolute error",
    "spearman": "Spearman correlation",
}
_VALUE = {"value": "The score on held-out samples."}


def listed_models(names: Sequence[str]) -> str:
    """'counts, forest' reads as 'counts (forest)' in a sentence.

    Parameters
    ----------
    names
        Of models, as a `Validation` has them.

    Returns
    -------
    str
    """
    return listed(f"{name.replace(', ', ' (', 1)})" if ", " in name else name for name in names)


def delivered(validation: Validation) -> str:
    return listed_models(validation.scores["model"][:1])


def scores_table(validation: Validation) -> Table:
    return _interval_table(
        validation.scores,
        "model",
        name="scores",
        title="Every model's scores",
        caption="Brackets hold 95% intervals. A score below chance means that "
        "what a model learned in training did not hold in the held-out samples.",
        meanings=dict.fromkeys(METRIC_NAMES, _VALUE["value"]),
    )


def _interval_table(
    scores: pd.DataFrame, by: str, *, name: str, title: str, caption: str, meanings: dict[str, str]
) -> Table:
    """A row for each value of `by`, and a column for each metric, with its interval."""
    metrics = list(scores["metric"].unique())
    columns = {
        f"{metric}_{part}".removesuffix("_value"): rows.set_index(by)[part]
        for metric, rows in scores.groupby("metric", sort=False)
        for part in ("value", "lower", "upper", "chance")
    }
    return Table(
        name=name,
        title=title,
        caption=caption,
        data=pd.DataFrame(columns, index=pd.Index(scores[by].unique(), name=by)),
        shown=[by, *metrics],
        headers=METRIC_NAMES,
        formats={metric: _writer(metric) for metric in metrics},
        intervals={metric: (f"{metric}_lower", f"{metric}_upper") for metric in metrics},
        meanings=meanings | {"*": "The ends of each 95% interval, and what chance would score."},
    )


def _writer(metric: str) -> Callable[[float], str]:
    """An error is in the outcome's own units, which may be of any size."""
    return text.number if metric == "mae" else text.score


def interval(row: pd.Series) -> str:
    """'0.81 (0.72 to 0.90)', for a row with `value`, `lower` and `upper`.

    Parameters
    ----------
    row
        Of a table of scores.

    Returns
    -------
    str
    """
    return f"{text.score(row['value'])} ({text.score(row['lower'])} to {text.score(row['upper'])})"


def headline_scores(validation: Validation, metrics: Sequence[str]) -> Stats:
    """The delivered model's scores, as tiles.

    Parameters
    ----------
    validation
        The held-out scores.
    metrics
        Those to show.

    Returns
    -------
    Stats
    """
    stats = []
    for metric in metrics:
        row, write = validation.score(metric), _writer(metric)
        ends = f"95% interval {write(row['lower'])} to {write(row['upper'])}"
        note = f"{ends}; chance {write(row['chance'])}"
        stats.append(Stat(METRIC_NAMES[metric], write(row["value"]), note))
    return Stats(stats)


def models_figure(validation: Validation, metric: str) -> Figure:
    """Every model's score, with its interval.

    Parameters
    ----------
    validation
        The held-out scores.
    metric
        The one to draw.

    Returns
    -------
    Figure
    """
    rows = validation.scores[validation.scores["metric"] == metric]
    plot = plots.ranked_points(
        rows["model"],
        rows["value"],
        METRIC_NAMES[metric],
        groups=["first", *["rival"] * (len(rows) - 1)],
        colors={"first": plots.BLUE},
        lower=rows["lower"],
        upper=rows["upper"],
    )
    plot = plots.with_layout(plot, showlegend=False)
    mean = f", mean of {validation.n_studies:,} studies" if validation.n_studies > 1 else ""
    return Figure(
        name=f"scores-{metric}",
        title=f"{METRIC_NAMES[metric]} on held-out samples{mean}",
        caption=f"Lines are 95% intervals. Blue: {delivered(validation)}. Grey: its rivals.",
        plot=plots.with_line(plot, "x", rows["chance"].iloc[0], "chance"),
        data=validation.scores,
        meanings=_VALUE,
    )


def differences_figure(validation: Validation, verdict: Verdict) -> Figure:
    metric, model = verdict.metric, delivered(validation)
    rows = validation.differences[validation.differences["metric"] == metric]
    is_clear = rows["model"].isin([*verdict.better_than, *verdict.worse_than])
    plot = plots.ranked_points(
        rows["model"],
        rows["value"],
        f"{METRIC_NAMES[metric]}: the lead of {model}",
        groups=is_clear.map({True: "clear", False: "not clear"}),
        colors={"clear": plots.BLUE},
        lower=rows["lower"],
        upper=rows["upper"],
    )
    caption = "A difference is clear, and blue, only if its 95% interval leaves out zero."
    if verdict.repeats > 1:
        caption += (
            f" Up to {verdict.repeats} rounds of cross-validation must also agree. A point is the "
            "mean of the rounds, so it need not equal the gap between two scores, which come from "
            "the first round alone."
        )
    return Figure(
        name=f"differences-{metric}",
        title="Paired differences",
        caption=caption,
        plot=plots.with_line(plots.with_layout(plot, showlegend=False), "x", 0, "no difference"),
        data=validation.differences,
        meanings={"value": f"The score of {model} minus the row's, on the same samples."},
    )


def confusion_figure(validation: Validation) -> Figure:
    return Figure(
        name="confusion-matrix",
        title=f"Confusion matrix: {delivered(validation)}",
        caption="Counts of held-out samples, shaded by their share of the true class."
        + (" The studies are pooled here." if validation.n_studies > 1 else ""),
        plot=plots.cross_table(validation.confusion, "true class", "predicted class"),
        data=validation.confusion,
        meanings={"true class": "The class in the metadata.", "*": "Samples predicted as this."},
    )


def per_class_table(validation: Validation, record: Record) -> Table:
    """Says how its shares were weighted, where they are not those of the confusion matrix."""
    title, weighting = "Each class against the rest", ""
    if validation.n_studies > 1:
        title += f", as means over {validation.n_studies:,} studies"
        weighting = " Each study counts the same, unlike in the confusion matrix."
    elif record.confounders:
        title += ", allowing for the confounders"
        weighting = (
            " Samples are weighted, unlike in the confusion matrix. One that no sample of another "
            "class is like in the confounders counts for nothing."
        )
    table = _interval_table(
        validation.per_class,
        "class",
        name="per-class-scores",
        title=f"{title}: {delivered(validation)}",
        caption="Recall is the share of a class that is found, precision the share of its calls "
        "that are right, and specificity the share of the other samples that are not called it. "
        f"Brackets hold 95% intervals.{weighting}",
        meanings={
            "recall": "The share of the class's samples that were predicted as it.",
            "precision": "The share of the samples predicted as the class that belong to it.",
            "specificity": "The share of the other samples that were not predicted as the class.",
            "mcc": "Matthews correlation of belonging to the class and being predicted as it.",
        },
    )
    return replace(table, class_rows=["class"])
