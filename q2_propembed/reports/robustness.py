"""The page of robustness to the forest's settings."""

import numpy as np
import pandas as pd

from q2_patterns.inference.intervals import WIDENING
from q2_patterns.report import Figure, Finding, Row, Section, plots, text
from q2_patterns.report.design import allowing_for
from q2_patterns.report.validation import interval
from q2_patterns.runtime.messages import counted
from q2_propembed.analyses.robustness import RESAMPLES, Robustness
from q2_propembed.reports.experiment_parts import COLORS, COMPARED, without_confounders


def robustness_finding(scan: Robustness) -> Finding:
    means, record = scan.means, scan.record
    best, settings = means.loc[means["value"].idxmax()], len(scan.grid) // len(means)
    outcome = record.column
    if len(record.class_sizes) > 2:
        outcome = f"the positive class of {outcome} against the rest"
    aurocs = scan.grid["auroc"][_models(scan) == best["model"]]
    return Finding(
        answer=f"Over {counted(settings, 'setting')} of the forest, the AUROC for {outcome} "
        f"ranges from {text.score(aurocs.min())} to {text.score(aurocs.max())} with "
        f"{best['model']}{allowing_for(record)}. No other input has a higher mean: "
        f"{interval(best)}, where chance is 0.5. {_standing(scan)}",
        record=record,
        lead=[Row([_means_figure(means), _differences_figure(scan)])],
        sections=[Section("Setting by setting", [_spread_figure(scan)])],
        trust=without_confounders(scan.unadjusted),
        methods=f"Random forests [@breiman2001] for {record.column} were fitted on {COMPARED}, at "
        f"{counted(settings, 'combination')} of tree depth, number of trees and case weight, and "
        f"scored in {record.validation}. The 95% intervals are percentile intervals from "
        f"{RESAMPLES} bootstrap draws of {'subjects' if record.n_subjects else 'samples'}, widened "
        f"by {WIDENING:.2f}.",
    )


def _standing(scan: Robustness) -> str:
    sides = {"better": len(scan.ahead), "worse": len(scan.behind)}
    clear = [f"clearly {side} in {count}" for side, count in sides.items() if count]
    if not clear:
        return "The embedding is neither clearly better nor clearly worse than counts or PCA."
    compared = counted(len(scan.differences), "comparison")
    return f"The embedding is {' and '.join(clear)} of {compared} with counts and with PCA."


def _models(scan: Robustness) -> np.ndarray:
    """The model of each row of the grid."""
    return scan.means["model"].to_numpy().repeat(len(scan.grid) // len(scan.means))


def _spread_figure(scan: Robustness) -> Figure:
    grid, names = scan.grid, _models(scan)
    plot = plots.boxes(
        grid["auroc"],
        names,
        "AUROC",
        colors={
            name: COLORS[kind] for name, kind in zip(names, grid["representation"], strict=True)
        },
        hover=[
            f"depth {row.depth}, {row.trees} trees, case weight {row.case_weight:g}"
            for row in grid.itertuples()
        ],
    )
    return Figure(
        name="grid",
        title="Held-out AUROC at each setting",
        caption="A short box means that the settings hardly matter. Settings share their samples, "
        "so a box is not a confidence interval, and the best setting's score is optimistic.",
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
        title="Mean over the settings",
        caption="Lines are 95% intervals. A name ends with its number of dimensions.",
        plot=plots.with_line(plot, "x", 0.5, "chance"),
        data=means,
        meanings={"value": "The held-out AUROC, averaged over the settings."},
    )


def _differences_figure(scan: Robustness) -> Figure:
    differences = scan.differences
    is_clear = np.isin(np.arange(len(differences)), [*scan.ahead, *scan.behind])
    plot = plots.ranked_points(
        differences["model"] + " − " + differences["baseline"],
        differences["value"],
        "difference in mean AUROC",
        groups=np.where(is_clear, "clear", "not clear"),
        colors={"clear": plots.BLUE},
        lower=differences["lower"],
        upper=differences["upper"],
    )
    return Figure(
        name="differences",
        title="Paired differences",
        caption="A difference is clear, and blue, only if its 95% interval leaves out zero and "
        "further rounds of cross-validation agree.",
        plot=plots.with_line(plots.with_layout(plot, showlegend=False), "x", 0, "no difference"),
        data=differences,
        meanings={
            "baseline": "What the embedding is compared with.",
            "value": "The embedding's mean AUROC minus the baseline's, on the same folds.",
        },
    )
