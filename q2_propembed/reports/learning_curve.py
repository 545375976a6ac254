"""The page of a learning curve."""

import pandas as pd

from q2_patterns.report import Block, Download, Figure, Finding, Row, Stat, Text, plots, text
from q2_patterns.report.design import allowing_for
from q2_patterns.report.validation import METRIC_NAMES
from q2_patterns.runtime.messages import counted, listed
from q2_patterns.study import Record
from q2_propembed.analyses.learning_curve import (
    FURTHEST,
    WORTHWHILE_GAIN,
    CurveNotes,
    LearningCurve,
    Outlook,
)
from q2_propembed.reports.experiment_parts import COLORS, COMPARED, without_confounders

LEARNERS = {
    "forest": "Random forests [@breiman2001]",
    "tuned-forest": "Tuned random forests [@breiman2001]",
    "logistic": "Logistic regressions",
    "rank-kernel": "Kernel ridge regressions on ranks",
}
OTHER_MODEL = (
    "{models} made these curves. The default model of `classify-samples` is another, so its scores "
    "will differ."
)
EXTRAPOLATED = (
    "What more {unit}s would bring is read off a curve that is carried on past the data, so take "
    "it as a rough guide. It assumes that they would be like these."
)


def learning_curve_finding(result: LearningCurve) -> Finding:
    record, notes = result.record, result.record.typed(CurveNotes)
    unit = "subject" if record.n_subjects else "sample"
    aurocs = result.curve[result.curve["metric"] == "auroc"]
    largest = aurocs["subjects"].max()
    trust: list[Block] = []
    if notes.learner not in (None, "rank-kernel"):
        trust.append(Text(OTHER_MODEL.format(models=LEARNERS[notes.learner].split(" [")[0])))
    methods = (
        f"{LEARNERS.get(notes.learner or '', 'Models')} of {record.column} were fitted on "
        f"{COMPARED}, for growing numbers of {unit}s. There were {record.validation}."
    )
    if len(record.class_sizes) > 2:
        methods += " AUROC and AUPR are means over the classes, each against the rest."
    if result.outlook is not None:
        trust.append(Text(EXTRAPOLATED.format(unit=unit)))
        methods += (
            " Mean AUROCs were extrapolated by least squares, with the inverse square of the "
            f"classes' separation taken as linear in one over the number of {unit}s."
        )
    # A curve of an earlier release was never asked for an outlook.
    outlook = (
        [_outlook(result.outlook, unit, aurocs["subjects"].nunique())] if notes.learner else []
    )
    stats = [
        Stat(
            row.representation[0].upper() + row.representation[1:],
            text.score(row.value),
            f"AUROC at {counted(row.subjects, unit)}; 80% of draws from {text.score(row.lower)} "
            f"to {text.score(row.upper)}",
        )
        for row in aurocs[aurocs["subjects"] == largest].itertuples()
    ]
    if result.unadjusted is not None:
        model = f"the embedding at {counted(largest, unit)}"
        trust += without_confounders({model: result.unadjusted})
    cases = notes.positive_class if len(record.class_sizes) == 2 else None
    figures = [_curve_figure(result.curve, metric, unit, cases) for metric in ("auroc", "aupr")]
    return Finding(
        answer=" ".join([*outlook, _growth(aurocs, record, unit)]),
        record=record,
        stats=stats,
        numbers={f"AUROC expected of all {unit}s": result.outlook.auroc} if result.outlook else {},
        lead=[Row(figures)],
        trust=[*trust, Download("draws.tsv", "The scores of every draw (TSV)", result.draws)],
        methods=methods,
    )


def _outlook(outlook: Outlook | None, unit: str, n_sizes: int) -> str:
    if outlook is None:
        reason = "no model has clearly learned anything yet" if n_sizes > 1 else "it has one size"
        return f"This curve cannot tell whether more {unit}s would help: {reason}."
    now = (
        f"With {outlook.representation}, all {counted(outlook.subjects, unit)} should give an "
        f"AUROC of about {text.score(outlook.auroc)}"
    )
    if outlook.subjects_needed is None:
        return (
            f"More {unit}s would help little. {now}, and {FURTHEST} times as many would add less "
            f"than {WORTHWHILE_GAIN}."
        )
    return (
        f"More {unit}s would probably help. {now}, and roughly {outlook.subjects_needed:,} would "
        f"raise that by {WORTHWHILE_GAIN}."
    )


def _growth(aurocs: pd.DataFrame, record: Record, unit: str) -> str:
    """Each representation's score at the smallest and the largest size."""
    by_size = aurocs.set_index(["representation", "subjects"])["value"].map(text.score)
    sizes = sorted({aurocs["subjects"].min(), aurocs["subjects"].max()})
    scores = listed(
        f"{' to '.join(by_size[name][sizes])} with {name}"
        for name in aurocs["representation"].unique()
    )
    trained_on, verb = f"With {counted(sizes[0], unit)}", "is"
    if len(sizes) > 1:
        trained_on, verb = f"From {sizes[0]:,} to {counted(sizes[1], unit)}", "goes from"
    return (
        f"{trained_on} to train on, the mean AUROC for {record.column} {verb} {scores}"
        f"{allowing_for(record)}."
    )


def _curve_figure(curve: pd.DataFrame, metric: str, unit: str, cases: str | None) -> Figure:
    rows, name = curve[curve["metric"] == metric], METRIC_NAMES[metric]
    of_cases = f" for {cases}" if cases and metric == "aupr" else ""
    plot = plots.curves(
        rows,
        "subjects",
        "value",
        f"{unit}s to train on",
        name,
        by="representation",
        band=("lower", "upper"),
        mode="lines+markers",
        colors=COLORS,
        legend="fitted on",
    )
    return Figure(
        name=f"learning-curve-{metric}",
        title=f"{name}{of_cases} on held-out {unit}s",
        caption=f"Lines are means over random draws of the training {unit}s. Bands hold 80% of the "
        "draws, and are not confidence intervals.",
        plot=plots.with_layout(plot, height=400),
        data=rows,
        meanings={
            "representation": "What the model was fitted on.",
            "subjects": "The number of subjects asked for; of samples, if no subjects were given.",
            "samples": "The mean number of training samples.",
            "value": "The mean score over draws.",
            "lower": "The 10th percentile over draws.",
            "upper": "The 90th percentile over draws.",
        },
    )
