"""The blocks that show a `Validation`."""

from collections.abc import Sequence

import pandas as pd

from q2_patterns.report import plots, text
from q2_patterns.report.blocks import Figure, Plot, Row, Stat, Stats, Table
from q2_patterns.stats.scoring import Validation

METRIC_NAMES = {
    "auroc": "AUROC",
    "aupr": "AUPR",
    "mcc": "MCC",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
}
_VALUE = {"value": "The score on held-out samples."}


def interval(row: pd.Series) -> str:
    """'0.81 (0.72 to 0.90)', for a row with `value`, `lower` and `upper`."""
    return f"{text.score(row['value'])} ({text.score(row['lower'])} to {text.score(row['upper'])})"


def headline_scores(validation: Validation, metrics: Sequence[str]) -> Stats:
    return Stats(
        [
            Stat(
                METRIC_NAMES[metric],
                text.score(row["value"]),
                f"95% interval {text.score(row['lower'])} to {text.score(row['upper'])}; "
                f"chance {text.score(row['chance'])}",
            )
            for metric in metrics
            for row in [validation.score(metric)]
        ]
    )


def models_figure(validation: Validation, metric: str) -> Figure:
    rows = validation.scores[validation.scores["metric"] == metric]
    plot = plots.ranked_points(
        rows["model"], rows["value"], METRIC_NAMES[metric], lower=rows["lower"], upper=rows["upper"]
    )
    return Figure(
        name=f"scores-{metric}",
        title=f"{METRIC_NAMES[metric]} on held-out samples",
        caption="Bars are 95% intervals. The delivered model is first.",
        plot=plots.with_line(plot, "x", rows["chance"].iloc[0], "chance"),
        data=validation.scores,
        meanings=_VALUE,
    )


def differences_figure(validation: Validation, metric: str) -> Figure:
    rows = validation.differences[validation.differences["metric"] == metric]
    title = f"{METRIC_NAMES[metric]}: the delivered model's minus this one's"
    plot = plots.ranked_points(
        rows["model"], rows["value"], title, lower=rows["lower"], upper=rows["upper"]
    )
    return Figure(
        name=f"differences-{metric}",
        title="Paired differences",
        caption="The delivered model is better where the whole 95% interval is right of zero.",
        plot=plots.with_line(plot, "x", 0, "no difference"),
        data=validation.differences,
        meanings={"value": "The delivered model's score minus this one's, on the same samples."},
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
    scores = validation.per_class
    cells = [f"{interval(row)}; chance {text.score(row['chance'])}" for _, row in scores.iterrows()]
    table = scores.assign(cell=cells).pivot(index="class", columns="metric", values="cell")
    return Table(
        name="per-class-scores",
        title="Each class against the rest",
        caption="Held-out scores, with 95% intervals in brackets.",
        data=table[list(scores["metric"].unique())].rename(columns={"mcc": "MCC"}),
        meanings={
            "recall": "The share of the class's samples that were predicted as it.",
            "precision": "The share of the samples predicted as the class that belong to it.",
            "specificity": "The share of the other samples that were not predicted as the class.",
            "MCC": "Matthews correlation of belonging to the class and being predicted as it.",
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
            plot=plots.with_layout(plot, xaxis=unit, yaxis=unit, height=420),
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
