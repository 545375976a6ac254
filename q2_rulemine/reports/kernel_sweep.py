"""What a sweep over kernels and sigma shows."""

import pandas as pd

from q2_patterns.report import Block, Figure, Finding, Row, Section, Text, plots, text
from q2_patterns.report.blocks import Plot, Widget
from q2_patterns.report.scatter import scatter_widget
from q2_patterns.report.validation import TIE
from q2_rulemine.analyses.kernel_pca import KERNEL_NAMES, Projection, Sweep
from q2_rulemine.reports.preparation import preparation_methods

MEANINGS = {
    "kernel": "The kernel.",
    "sigma": "The kernel's scale, as in kernlab.",
    "pc1_share": "The first axis's share of the kernel's variance.",
    "evenness": "The entropy of the four sign groups' sizes: 1 if they are equal.",
    "smallest_group": "The number of samples in the smallest of the four.",
    "automatic": "Whether this is the sigma that 'auto' gives.",
}


def sweep_finding(sweep: Sweep) -> Finding:
    automatic = sweep.points[sweep.points["automatic"]]
    best, evenness = automatic.loc[automatic["evenness"].idxmax()], automatic["evenness"]
    quarters = "among the four quarters of its plot"
    if len(automatic) > 1 and evenness.max() - evenness.min() < TIE:
        answer = (
            f"The kernels tie. At its automatic sigma, each spreads the samples {quarters} with an "
            f"evenness of {text.score(evenness.min())} or more, where 1 is equal numbers."
        )
    else:
        answer = (
            f"At its automatic sigma ({best['sigma']:.4g}), the {KERNEL_NAMES[best['kernel']]} "
            f"kernel spreads the samples most evenly {quarters}: evenness "
            f"{text.score(best['evenness'])}, where 1 is equal numbers. Its first axis holds "
            f"{text.percent(best['pc1_share'])} of the variance."
        )
    maps = [projection_widget("kernel-pca", projection) for projection in sweep.projections]
    methods = (
        "Kernel principal component analysis [@scholkopf1998] was run over a range of kernels and "
        "values of sigma, as defined in kernlab [@karatzoglou2004], and the evenness of the four "
        "sign groups [@shiokawa2018] was measured by the entropy of their sizes."
    )
    return Finding(
        answer=answer,
        record=sweep.record,
        lead=sweep_blocks(sweep),
        sections=[Section("Each kernel at its automatic sigma", [Row(maps)])],
        methods=f"{preparation_methods(sweep.record)} {methods}".strip(),
    )


def projection_widget(
    name: str, projection: Projection, colorings: pd.DataFrame | None = None, caption: str = ""
) -> Widget:
    return scatter_widget(
        name,
        projection.title,
        projection.coordinates,
        colorings,
        proportions=projection.proportions,
        densities=False,
        caption=caption,
    )


def sweep_blocks(sweep: Sweep) -> list[Block]:
    note = (
        "The larger sigma is, the more alike two samples must be to count as similar. The "
        "automatic one is set by the median pair. Groups of equal size are convenient, but no "
        "evidence of structure."
    )
    at_edge = [
        KERNEL_NAMES[name]
        for name, rows in sweep.points.groupby("kernel", sort=False)
        if rows["pc1_share"].argmax() in (0, len(rows) - 1)
    ]
    if at_edge:
        note += (
            f" The first axis's share is highest at an end of the range ({', '.join(at_edge)}), "
            "so its maximum cannot choose sigma."
        )
    figures = [
        _curves(sweep.points, "pc1_share", "The first axis's share", "share of the variance"),
        _curves(sweep.points, "evenness", "Evenness of the plot's four quarters", "evenness"),
    ]
    return [Text(note), Row(figures)]


def _curves(points: pd.DataFrame, measure: str, title: str, axis: str) -> Figure:
    named = points.assign(kernel=points["kernel"].map(KERNEL_NAMES))
    lines = plots.curves(named, "sigma", measure, "sigma", axis, by="kernel", mode="lines+markers")
    automatic = points[points["automatic"]]
    rings = {"x": automatic["sigma"], "y": automatic[measure], "name": "automatic"}
    ring = {"symbol": "circle-open", "size": 13, "color": plots.INK}
    plot = Plot([*lines.traces, rings | {"mode": "markers", "marker": ring}], lines.layout)
    if measure == "pc1_share":
        plot = plots.with_layout(plot, yaxis={"tickformat": ".1~%"})
    return Figure(
        name=f"sweep-{measure.replace('_', '-')}",
        title=title,
        plot=plots.with_layout(plot, xaxis={"type": "log", "dtick": 1, "exponentformat": "e"}),
        data=points,
        meanings=MEANINGS,
    )
