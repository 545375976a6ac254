"""The blocks that show a `Validation`."""

from collections.abc import Callable, Sequence

import pandas as pd

from q2_patterns.inference.scoring import Validation
from q2_patterns.report import plots, text
from q2_patterns.report.blocks import Block, Figure, Plot, Row, Section, Stat, Stats, Table, Text
from q2_patterns.report.design import allowing_for, cannot_tell
from q2_patterns.report.finding import Finding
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
TOO_FEW_SUBJECTS = (
    "This design cannot tell whether that would hold in others: it has too few subjects to test on."
)
_VALUE = {"value": "The score on held-out samples."}


def scores_finding(validation: Validation, record: Record, model: str = "The model") -> Finding:
    """The one wording of held-out scores. `model` is the subject of its first sentence."""
    verdict, has_rivals = validation.verdict, len(validation.differences) > 0
    assert verdict is not None
    row = validation.score(verdict.metric)
    chance = round(row["chance"], 2) + 0
    figure = f"{METRIC_NAMES[verdict.metric]} {interval(row)}, where chance is {chance:g}"
    if record.descriptive:
        answer = f"{model} recovers the groups of {record.column} with {figure}."
    elif not verdict.can_tell:
        doubt = TOO_FEW_SUBJECTS if record.can_tell else cannot_tell(record)
        answer = f"{model} predicts {record.column} with {figure}. {doubt}"
    else:
        how = "better than chance" if verdict.beats_chance else "no better than chance"
        answer = f"{model} predicts {record.column} {how}{allowing_for(record)}: {figure}."
    answer += _standing(validation) if has_rivals else ""
    trust: list[Block] = []
    if verdict.beats_chance and row["lower"] <= row["chance"]:
        trust.append(
            Text(
                "The score's interval reaches chance although the model beats it. The interval is "
                "wider than the test needs, since it also allows for other training samples."
            )
        )
    if verdict.unadjusted is not None:
        trust.append(
            Text(
                f"With the confounders allowed for, the {METRIC_NAMES[verdict.metric]} is "
                f"{text.score(row['value'])}. Without, it is {text.score(verdict.unadjusted)}."
            )
        )
    details = [Section("Every model's scores", [scores_table(validation)])]
    if has_rivals:
        details.append(
            Section("Paired differences", [differences_figure(validation, verdict.metric)])
        )
    metrics = ["r2", "spearman", "mae"]
    if validation.positive_class:
        metrics = list(dict.fromkeys([verdict.metric, "auroc", "balanced_accuracy"]))
        calls = Row([confusion_figure(validation), per_class_table(validation)])
        details.append(Section("Held-out predictions", [curve_figures(validation), calls]))
    return Finding(
        title="How well it predicts",
        answer=answer,
        record=record,
        stats=headline_scores(validation, metrics).stats,
        lead=[models_figure(validation, verdict.metric)] if has_rivals else [],
        trust=trust,
        details=details,
    )


def _standing(validation: Validation) -> str:
    """How the model compares. Beating weak rivals must not hide a tie with the best one."""
    verdict = validation.verdict
    assert verdict is not None
    standings = {"It beats": verdict.better_than, "It is worse than": verdict.worse_than}
    if not any(standings.values()):
        return " It is not clearly better or worse than the alternatives."
    said = "".join(f" {how} {listed_models(names)}." for how, names in standings.items() if names)
    leads = validation.differences[validation.differences["metric"] == verdict.metric]
    best = leads.sort_values("value", kind="stable")["model"].iloc[0]
    if best in (*verdict.better_than, *verdict.worse_than):
        return said
    return f"{said[:-1]}, but does not clearly differ from its best rival, {listed_models([best])}."


def listed_models(names: Sequence[str]) -> str:
    """'counts, forest' reads as 'counts (forest)' in a sentence."""
    return listed(f"{name.replace(', ', ' (', 1)})" if ", " in name else name for name in names)


def scores_table(validation: Validation) -> Table:
    return _interval_table(
        validation.scores,
        "model",
        name="scores",
        title="Every model's scores",
        caption="With 95% intervals from resampling subjects. A score below chance means that "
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
    """'0.81 (0.72 to 0.90)', for a row with `value`, `lower` and `upper`."""
    return f"{text.score(row['value'])} ({text.score(row['lower'])} to {text.score(row['upper'])})"


def headline_scores(validation: Validation, metrics: Sequence[str]) -> Stats:
    return Stats(
        [
            Stat(
                METRIC_NAMES[metric],
                write(row["value"]),
                f"95% interval {write(row['lower'])} to {write(row['upper'])}; "
                f"chance {write(row['chance'])}",
            )
            for metric in metrics
            for row, write in [(validation.score(metric), _writer(metric))]
        ]
    )


def models_figure(validation: Validation, metric: str) -> Figure:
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
    return Figure(
        name=f"scores-{metric}",
        title=f"{METRIC_NAMES[metric]} on held-out samples",
        caption="Lines are 95% intervals. This page's model is blue, and its rivals are grey.",
        plot=plots.with_line(plot, "x", rows["chance"].iloc[0], "chance"),
        data=validation.scores,
        meanings=_VALUE,
    )


def differences_figure(validation: Validation, metric: str) -> Figure:
    rows = validation.differences[validation.differences["metric"] == metric]
    title = f"{METRIC_NAMES[metric]}: the lead of this page's model"
    plot = plots.ranked_points(
        rows["model"], rows["value"], title, lower=rows["lower"], upper=rows["upper"]
    )
    return Figure(
        name=f"differences-{metric}",
        title="Paired differences",
        caption="Means over all rounds of folds, with 95% intervals. One model is called better "
        "than another only if the interval leaves out zero and repeated folds agree.",
        plot=plots.with_line(plot, "x", 0, "no difference"),
        data=validation.differences,
        meanings={"value": "The score of this page's model minus the row's, on the same samples."},
    )


def confusion_figure(validation: Validation) -> Figure:
    return Figure(
        name="confusion-matrix",
        title="Confusion matrix",
        caption="Counts of held-out samples, shaded by their share of the true class.",
        plot=plots.cross_table(validation.confusion, "true class", "predicted class"),
        data=validation.confusion,
        meanings={"true class": "The class in the metadata.", "*": "Samples predicted as this."},
    )


def per_class_table(validation: Validation) -> Table:
    return _interval_table(
        validation.per_class,
        "class",
        name="per-class-scores",
        title="Each class against the rest",
        caption="Recall is the share of a class that is found, precision the share of its calls "
        "that are right, and specificity the share of the other samples that are not called it. "
        "Brackets hold 95% intervals.",
        meanings={
            "recall": "The share of the class's samples that were predicted as it.",
            "precision": "The share of the samples predicted as the class that belong to it.",
            "specificity": "The share of the other samples that were not predicted as the class.",
            "mcc": "Matthews correlation of belonging to the class and being predicted as it.",
        },
    )


def curve_figures(validation: Validation) -> Row:
    """The ROC and the precision-recall curves of every model."""
    positive, data = validation.positive_class, validation.curves
    roc = plots.curves(
        data, "false_positive_rate", "recall", "false positive rate", "recall", by="model"
    )
    diagonal = {"type": "line", "x0": 0, "y0": 0, "x1": 1, "y1": 1}
    diagonal["line"] = {"color": plots.GREY, "width": 1, "dash": "dash"}
    recall = plots.curves(data, "recall", "precision", "recall", "precision", by="model")

    def figure(name: str, title: str, plot: Plot) -> Figure:
        unit = {"range": [-0.01, 1.01]}
        return Figure(
            name=name,
            title=f"{title} for {positive}",
            caption="Of held-out predictions. The dashed line is chance.",
            plot=plots.with_layout(plot, xaxis=unit, yaxis=unit, height=380),
            data=data,
            meanings={
                "false_positive_rate": "The share of the other samples above the threshold.",
                "recall": "The share of the class's samples above the threshold.",
                "precision": "The share of the samples above the threshold that are of the class.",
            },
        )

    prevalence = data["precision"].iloc[-1]
    return Row(
        [
            figure("roc", "ROC curve", plots.with_layout(roc, shapes=[diagonal])),
            figure(
                "precision-recall", "Precision-recall", plots.with_line(recall, "y", prevalence)
            ),
        ]
    )
