"""The pages of a learning curve, and of robustness to the forest's settings."""

import pandas as pd

from q2_patterns.inference.intervals import WIDENING
from q2_patterns.report import (
    Block,
    Download,
    Figure,
    Finding,
    Row,
    Section,
    Stat,
    Text,
    plots,
    text,
)
from q2_patterns.report.design import allowing_for
from q2_patterns.report.validation import METRIC_NAMES, interval
from q2_patterns.runtime.messages import counted, listed
from q2_propembed.analyses.learning_curve import (
    FURTHEST,
    WORTHWHILE_GAIN,
    CurveNotes,
    LearningCurve,
    Outlook,
)
from q2_propembed.analyses.robustness import RESAMPLES, Robustness

COMPARED = (
    "a GloVe embedding [@pennington2014; @tataru2020], on normalised abundances and on their "
    "principal components"
)


LEARNERS = {
    "forest": "Random forests [@breiman2001]",
    "tuned-forest": "Tuned random forests [@breiman2001]",
    "logistic": "Logistic regressions",
    "rank-kernel": "Kernel ridge regressions on ranks",
}
EXTRAPOLATED = (
    "What more subjects would bring is read off a curve that is carried on past the data, so take "
    "it as a rough guide. It assumes that they would be like these."
)


def learning_curve_finding(result: LearningCurve) -> Finding:
    record, notes = result.record, result.record.typed(CurveNotes)
    unit = "subject" if record.n_subjects else "sample"
    aurocs = result.curve[result.curve["metric"] == "auroc"]
    sizes = dict.fromkeys([aurocs["subjects"].min(), aurocs["subjects"].max()])
    ends = {size: aurocs[aurocs["subjects"] == size] for size in sizes}
    scores = [
        f"With {counted(size, unit)} to train on, the mean AUROC for {record.column} is "
        f"{_by_representation(rows)}{allowing_for(record)}."
        for size, rows in ends.items()
    ]
    trust: list[Block] = []
    methods = (
        f"{LEARNERS.get(notes.learner or '', 'Models')} of {record.column} were fitted on "
        f"{COMPARED}, for growing numbers of {unit}s. There were {record.validation}."
    )
    if result.outlook is not None:
        trust.append(Text(EXTRAPOLATED))
        methods += (
            " Mean AUROCs were extrapolated by least squares, with the inverse square of the "
            f"classes' separation taken as linear in one over the number of {unit}s."
        )
    # A curve of an earlier release was never asked for an outlook.
    outlook = [_outlook(result.outlook, unit, len(sizes))] if notes.learner else []
    stats = [
        Stat(
            row.representation[0].upper() + row.representation[1:],
            text.score(row.value),
            f"AUROC at {counted(row.subjects, unit)}; 80% of draws from {text.score(row.lower)} "
            f"to {text.score(row.upper)}",
        )
        for row in ends[max(ends)].itertuples()
    ]
    if result.unadjusted is not None:
        largest = f"the embedding at {counted(max(ends), unit)}"
        trust += _without_confounders({largest: result.unadjusted})
    cases = notes.positive_class if len(record.class_sizes) == 2 else None
    figures = [_curve_figure(result.curve, metric, unit, cases) for metric in ("auroc", "aupr")]
    return Finding(
        answer=" ".join([*outlook, *scores]),
        record=record,
        stats=stats,
        numbers={"AUROC expected of all subjects": result.outlook.auroc} if result.outlook else {},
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


def _without_confounders(aurocs: dict[str, float]) -> list[Block]:
    scores = [f"{text.score(value)} for {name}" for name, value in aurocs.items()]
    if not scores:
        return []
    return [Text(f"Without allowing for the confounders, the AUROC is {listed(scores)}.")]


def _by_representation(rows: pd.DataFrame) -> str:
    return listed(f"{text.score(row.value)} with {row.representation}" for row in rows.itertuples())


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
    )
    return Figure(
        name=f"learning-curve-{metric}",
        title=f"{name}{of_cases} on those not drawn",
        caption="Lines are means over draws, and bands hold 80% of them. Draws share their "
        "samples, so the bands are no confidence intervals.",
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


def robustness_finding(scan: Robustness) -> Finding:
    means, differences, record = scan.means, scan.differences, scan.record
    best, settings = means.loc[means["value"].idxmax()], len(scan.grid) // len(means)
    return Finding(
        answer=f"Averaged over {counted(settings, 'setting')} of the forest, {best['model']} "
        f"scores highest for {record.column}{allowing_for(record)}: AUROC {interval(best)}, where "
        f"chance is 0.5. In {counted(len(differences), 'comparison')} with counts and with PCA of "
        f"the same size, the embedding is clearly ahead in {len(scan.ahead)}, clearly behind in "
        f"{len(scan.behind)} and tied in {len(differences) - len(scan.ahead) - len(scan.behind)}.",
        record=record,
        lead=[Row([_means_figure(means), _differences_figure(differences)])],
        sections=[Section("Over the grid", [_spread_figure(scan)])],
        trust=_without_confounders(scan.unadjusted),
        methods=f"Random forests [@breiman2001] for {record.column} were fitted on {COMPARED}, at "
        f"{counted(settings, 'combination')} of depth, number of trees and case weight, and scored "
        f"in {record.validation}. The 95% intervals are percentile intervals from {RESAMPLES} "
        f"bootstrap draws of subjects, widened by {WIDENING:.2f}.",
    )


def _spread_figure(scan: Robustness) -> Figure:
    grid = scan.grid
    names = scan.means["model"].repeat(len(grid) // len(scan.means))
    colors = plots.class_colors(list(grid["representation"]))
    plot = plots.boxes(
        grid["auroc"],
        names,
        "AUROC",
        colors={
            name: colors[kind] for name, kind in zip(names, grid["representation"], strict=True)
        },
        hover=[
            f"depth {row.depth}, {row.trees} trees, case weight {row.case_weight:g}"
            for row in grid.itertuples()
        ],
    )
    return Figure(
        name="grid",
        title="Held-out AUROC at each setting",
        caption="A name ends with its number of dimensions. Settings share their samples, so the "
        "spread is no uncertainty, and the best setting's score is optimistic.",
        plot=plots.with_layout(plot, height=380),
        data=grid,
        meanings={
            "representation": "What the forest was fitted on.",
            "dimensions": "The number of properties or components asked for.",
            "depth": "The depth of the trees.",
            "trees": "The number of trees.",
            "case_weight": "The weight of each sample of the positive class.",
            "auroc": "Of the pooled held-out predictions, the positive class against the rest.",
        },
    )


def _means_figure(means: pd.DataFrame) -> Figure:
    plot = plots.ranked_points(
        means["model"], means["value"], "mean AUROC", lower=means["lower"], upper=means["upper"]
    )
    return Figure(
        name="means",
        title="Mean over the grid",
        caption="Bars are 95% intervals from resampling subjects.",
        plot=plots.with_line(plot, "x", 0.5, "chance"),
        data=means,
        meanings={"value": "The held-out AUROC, averaged over the settings."},
    )


def _differences_figure(differences: pd.DataFrame) -> Figure:
    plot = plots.ranked_points(
        differences["model"] + " − " + differences["baseline"],
        differences["value"],
        "difference in mean AUROC",
        lower=differences["lower"],
        upper=differences["upper"],
    )
    return Figure(
        name="differences",
        title="Paired differences",
        caption="With 95% intervals. A difference is clear only if its interval leaves out zero "
        "and any repeated folds agree.",
        plot=plots.with_line(plot, "x", 0, "no difference"),
        data=differences,
        meanings={
            "baseline": "What the embedding is compared with.",
            "value": "The embedding's mean AUROC minus the baseline's, on the same folds.",
        },
    )
