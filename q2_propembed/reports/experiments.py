"""The pages of a learning curve, and of robustness to the forest's settings."""

import pandas as pd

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
from q2_propembed.analyses.learning_curve import LearningCurve
from q2_propembed.analyses.robustness import Robustness

COMPARED = (
    "a GloVe embedding [@pennington2014; @tataru2020], on normalised abundances and on their "
    "principal components"
)


def learning_curve_finding(result: LearningCurve) -> Finding:
    record = result.record
    unit = "subject" if record.n_subjects else "sample"
    aurocs = result.curve[result.curve["metric"] == "auroc"]
    sizes = dict.fromkeys([aurocs["subjects"].min(), aurocs["subjects"].max()])
    ends = {size: aurocs[aurocs["subjects"] == size] for size in sizes}
    answer = " ".join(
        f"With {counted(size, unit)} to train on, the mean AUROC for {record.column} is "
        f"{_by_representation(rows)}{allowing_for(record)}."
        for size, rows in ends.items()
    )
    stats = [
        Stat(
            row.representation[0].upper() + row.representation[1:],
            text.score(row.value),
            f"AUROC at {counted(row.subjects, unit)}; 80% of draws from {text.score(row.lower)} "
            f"to {text.score(row.upper)}",
        )
        for row in ends[min(ends)].itertuples()
    ]
    unadjusted = {}
    if result.unadjusted is not None:
        unadjusted = {f"the embedding at {counted(max(ends), unit)}": result.unadjusted}
    figures = Row([_curve_figure(result.curve, metric) for metric in ("auroc", "aupr")])
    draws = Download("draws.tsv", "The scores of every draw (TSV)", result.draws)
    return Finding(
        answer=answer,
        record=record,
        stats=stats,
        lead=[figures],
        trust=[*_without_confounders(unadjusted), draws],
        methods=f"Models of {record.column} were fitted on {COMPARED}, for growing numbers of "
        f"{unit}s. There were {record.validation}.",
    )


def _without_confounders(aurocs: dict[str, float]) -> list[Block]:
    scores = [f"{text.score(value)} for {name}" for name, value in aurocs.items()]
    if not scores:
        return []
    return [Text(f"Without allowing for the confounders, the AUROC is {listed(scores)}.")]


def _by_representation(rows: pd.DataFrame) -> str:
    return listed(f"{text.score(row.value)} with {row.representation}" for row in rows.itertuples())


def _curve_figure(curve: pd.DataFrame, metric: str) -> Figure:
    rows, name = curve[curve["metric"] == metric], METRIC_NAMES[metric]
    plot = plots.curves(
        rows,
        "samples",
        "value",
        "training samples",
        name,
        by="representation",
        band=("lower", "upper"),
        mode="lines+markers",
    )
    return Figure(
        name=f"learning-curve-{metric}",
        title=f"{name} on those not drawn",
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
        f"the same size, repeated folds put the embedding clearly ahead in {len(scan.ahead)} and "
        f"clearly behind in {len(scan.behind)}.",
        record=record,
        lead=[Row([_means_figure(means), _differences_figure(differences)])],
        sections=[Section("Over the grid", [_spread_figure(scan)])],
        trust=_without_confounders(scan.unadjusted),
        methods=f"Random forests [@breiman2001] for {record.column} were fitted on {COMPARED}, at "
        f"{counted(settings, 'combination')} of depth, number of trees and case weight, and scored "
        f"in {record.validation}.",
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
        "and repeated folds agree.",
        plot=plots.with_line(plot, "x", 0, "no difference"),
        data=differences,
        meanings={
            "baseline": "What the embedding is compared with.",
            "value": "The embedding's mean AUROC minus the baseline's, on the same folds.",
        },
    )
