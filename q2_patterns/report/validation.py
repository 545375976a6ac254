"""The blocks that show a `Validation`."""

from collections.abc import Callable, Sequence

import pandas as pd

from q2_patterns.inference.scoring import RESAMPLES, VISIBLE_MARGIN, Validation, Verdict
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
# An interval that reaches from chance to this share of the way to a perfect score (an AUROC of 0.8,
# which is commonly called good) cannot tell a useless model from a good one.
GOOD_SHARE = 0.6
# For wording only: a larger gap that is not clear is called uncertain rather than a tie.
TIE = 0.03
_VALUE = {"value": "The score on held-out samples."}


def scores_finding(validation: Validation, record: Record, model: str = "The model") -> Finding:
    """The one wording of held-out scores.

    Parameters
    ----------
    validation, record
        Of a `HeldOutScores`.
    model
        The subject of the first sentence, as in 'The scorecard'.

    Returns
    -------
    Finding
        Its `methods` say how the scores and intervals were made, and name no model.
    """
    verdict, has_rivals = validation.verdict, len(validation.differences) > 0
    assert verdict is not None
    answer = against_chance(validation, record, model)
    if not validation.positive_class:
        answer += _usual_error(validation, record)
    if has_rivals:
        answer += _standing(validation, verdict)
    trust: list[Block] = []
    if verdict.unadjusted is not None:
        adjusted = text.score(validation.score(verdict.metric)["value"])
        trust.append(
            Text(
                f"With the confounders allowed for, the {METRIC_NAMES[verdict.metric]} is "
                f"{adjusted}. Without, it is {text.score(verdict.unadjusted)}."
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
        calls = Row([confusion_figure(validation), per_class_table(validation, record)])
        details.append(Section("Held-out predictions", [curve_figures(validation), calls]))
    return Finding(
        title="How well it predicts",
        answer=answer,
        record=record,
        stats=headline_scores(validation, metrics).stats,
        lead=[models_figure(validation, verdict.metric)] if has_rivals else [],
        trust=trust,
        details=details,
        methods=_methods(validation, verdict, record),
    )


def against_chance(validation: Validation, record: Record, model: str) -> str:
    """The sentence that opens `scores_finding`.

    Parameters
    ----------
    validation, record, model
        As for `scores_finding`.

    Returns
    -------
    str
    """
    verdict = validation.verdict
    assert verdict is not None
    row = validation.score(verdict.metric)
    chance = round(row["chance"], 2) + 0
    figure = f"{METRIC_NAMES[verdict.metric]} {interval(row)}, where chance is {chance:g}"
    if validation.n_studies > 1:
        figure = f"mean {figure}"
    if record.descriptive:
        return f"{model} recovers the groups of {record.column} with {figure}."
    if not verdict.can_tell:
        doubt = TOO_FEW_SUBJECTS if record.can_tell else cannot_tell(record)
        return f"{model} predicts {record.column} with {figure}. {doubt}"
    ending = f"than chance{allowing_for(record)}: {figure}."
    if verdict.beats_chance and row["lower"] > row["chance"] + VISIBLE_MARGIN:
        return f"{model} predicts {record.column} better {ending}"
    if verdict.beats_chance:
        return (
            f"{model} probably predicts {record.column}{allowing_for(record)}: {figure}. That "
            "passes a one-sided test, but the 95% interval still reaches chance."
        )
    if row["upper"] < row["chance"] + GOOD_SHARE * (1 - row["chance"]):
        return f"{model} predicts {record.column} no better {ending}"
    whether = f"{model[0].lower()}{model[1:]} predicts {record.column}"
    return f"These samples cannot tell whether {whether} better {ending}"


def _usual_error(validation: Validation, record: Record) -> str:
    row = validation.score("mae")
    guess = "the confounders alone" if record.confounders else "always guessing the median"
    return (
        f" It is off by {text.number(row['value'])} on average, in the units of {record.column}, "
        f"against {text.number(row['chance'])} for {guess}."
    )


def _methods(validation: Validation, verdict: Verdict, record: Record) -> str:
    unit = "subjects" if record.n_subjects else "samples"
    widened = "" if validation.widening is None else f", widened by {validation.widening:.2f}"
    sentences = [
        f"The 95% intervals are percentile intervals from {RESAMPLES:,} bootstrap draws of "
        f"{unit}{widened}, since such draws understate how much a score varies."
        if widened
        else f"The 95% intervals come from {RESAMPLES:,} bootstrap draws of {unit}."
    ]
    if validation.n_studies > 1:
        sentences.append(f"Scores are means over the {validation.n_studies:,} studies.")
    if verdict.repeats > 1:
        sentences.append(
            f"A model was called better than another only if {verdict.repeats} rounds of "
            "cross-validation agreed."
        )
    return " ".join(sentences)


def _standing(validation: Validation, verdict: Verdict) -> str:
    """How the model compares. Beating weak rivals must not hide a tie with the best one."""
    leads = validation.differences[validation.differences["metric"] == verdict.metric]
    best = leads.sort_values("value", kind="stable")["model"].iloc[0]
    sentences = []
    if verdict.better_than:
        sentences.append(f" It beats {listed_models(verdict.better_than)}.")
    if verdict.worse_than:
        sentences.append(f" It is worse than {listed_models(verdict.worse_than)}.")
    if best not in (*verdict.better_than, *verdict.worse_than):
        own, rival = (validation.score(verdict.metric, name)["value"] for name in (None, best))
        named = f"best rival, {listed_models([best])},"
        sentences.append(
            f" It ties with its {named} which scores {text.score(rival)}."
            if abs(own - rival) < TIE
            else f" Its {named} scores {text.score(rival)}, but that gap could be chance."
        )
    return "".join(sentences)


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
    return Figure(
        name=f"scores-{metric}",
        title=f"{METRIC_NAMES[metric]} on held-out samples",
        caption=f"Lines are 95% intervals. Blue is {listed_models(rows['model'][:1])}, and its "
        "rivals are grey.",
        plot=plots.with_line(plot, "x", rows["chance"].iloc[0], "chance"),
        data=validation.scores,
        meanings=_VALUE,
    )


def differences_figure(validation: Validation, metric: str) -> Figure:
    rows = validation.differences[validation.differences["metric"] == metric]
    delivered = listed_models(validation.scores["model"][:1])
    title = f"{METRIC_NAMES[metric]}: the lead of {delivered}"
    plot = plots.ranked_points(
        rows["model"], rows["value"], title, lower=rows["lower"], upper=rows["upper"]
    )
    return Figure(
        name=f"differences-{metric}",
        title="Paired differences",
        caption="Means over all rounds of folds, with 95% intervals. One model is called better "
        "than another only if the interval leaves out zero and any repeated folds agree.",
        plot=plots.with_line(plot, "x", 0, "no difference"),
        data=validation.differences,
        meanings={"value": f"The score of {delivered} minus the row's, on the same samples."},
    )


def confusion_figure(validation: Validation) -> Figure:
    return Figure(
        name="confusion-matrix",
        title="Confusion matrix",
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
        weighting = " Samples are weighted, unlike in the confusion matrix."
    return _interval_table(
        validation.per_class,
        "class",
        name="per-class-scores",
        title=title,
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
