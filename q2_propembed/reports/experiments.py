"""The sections that show a learning curve, and robustness to the forest's settings."""

import pandas as pd

from q2_patterns.report import Answer, Download, Figure, Row, Section, Stat, Stats, plots, text
from q2_patterns.report.run import cautions, record_section
from q2_patterns.report.validation import METRIC_NAMES, interval
from q2_patterns.runtime.messages import counted
from q2_propembed.analyses.experiments import LearningCurve, Robustness


def learning_curve_sections(result: LearningCurve) -> list[Section]:
    unit = "subject" if result.record.n_subjects else "sample"
    aurocs = result.curve[result.curve["metric"] == "auroc"]
    sizes = dict.fromkeys([aurocs["subjects"].min(), aurocs["subjects"].max()])
    ends = {size: aurocs[aurocs["subjects"] == size] for size in sizes}
    answer = Answer(
        " ".join(
            f"With {counted(size, unit)} to train on, the mean AUROC is {_by_representation(rows)}."
            for size, rows in ends.items()
        )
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
    figures = Row([_curve_figure(result.curve, metric) for metric in ("auroc", "aupr")])
    draws = Download("draws.tsv", "The scores of every draw (TSV)", result.draws)
    return [
        Section("Answer", [answer, Stats(stats), *cautions(result.record)]),
        Section("Learning curves", [figures, draws]),
        record_section(result.record),
    ]


def _by_representation(rows: pd.DataFrame) -> str:
    *most, last = (f"{text.score(r.value)} for {r.representation}" for r in rows.itertuples())
    return f"{', '.join(most)} and {last}"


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


def robustness_sections(scan: Robustness) -> list[Section]:
    means, differences = scan.means, scan.differences
    best = means.loc[means["value"].idxmax()]
    ahead, behind = (differences["lower"] > 0).sum(), (differences["upper"] < 0).sum()
    answer = Answer(
        f"Averaged over {counted(len(scan.grid) // len(means), 'setting')} of the forest, "
        f"{best['model']} scores highest, with an AUROC of {interval(best)}. In "
        f"{counted(len(differences), 'comparison')} with counts and with PCA of the same size, the "
        f"embedding is clearly ahead in {ahead} and clearly behind in {behind}."
    )
    paired = Row([_means_figure(means), _differences_figure(differences)])
    return [
        Section("Answer", [answer, *cautions(scan.record)]),
        Section("Over the grid", [_spread_figure(scan), paired]),
        record_section(scan.record),
    ]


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
        caption="The embedding is better where the whole 95% interval is right of zero.",
        plot=plots.with_line(plot, "x", 0, "no difference"),
        data=differences,
        meanings={
            "baseline": "What the embedding is compared with.",
            "value": "The embedding's mean AUROC minus the baseline's, on the same folds.",
        },
    )
