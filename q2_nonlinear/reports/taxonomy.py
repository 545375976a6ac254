"""Where the findings lie in the taxonomy, and what each class is made of."""

import pandas as pd

from q2_nonlinear.analyses.hierarchy import TESTED_RANKS
from q2_nonlinear.reports.effects import rank_table
from q2_nonlinear.reports.taxa import RATE, NamedTaxa
from q2_patterns.report import Block, Figure, Row, plots
from q2_patterns.report.blocks import Plot
from q2_patterns.report.colors import COLORS

N_BRANCHES = 15
# Bars have as many colours as a reader can tell apart, at the lowest rank where those hold so
# much of the community.
N_IN_BARS, SHARE_IN_BARS = 10, 0.7
OTHERS = "all others"
ROUND_STEPS = [first * 10**power for power in range(7) for first in (1, 2, 5)]


def taxonomy_blocks(taxa: NamedTaxa) -> list[Block]:
    ranks = [rank for rank in TESTED_RANKS if rank in taxa.ranks]
    figures = []
    if ranks and len(taxa.effects.discoveries) > 1:
        figures.append(_findings_by_branch(taxa, "family" if "family" in ranks else ranks[-1]))
    if ranks and taxa.groups and taxa.effects.fold_changes:
        figures.append(_composition(taxa, ranks))
    blocks: list[Block] = [Row(figures)] if figures else []
    if taxa.effects.ranks is not None:
        blocks.append(rank_table(taxa))
    return blocks


def _findings_by_branch(taxa: NamedTaxa, rank: str) -> Figure:
    branches, poles = taxa.ranks[rank].fillna(f"no named {rank}"), taxa.effects.poles
    if rank != "phylum" and "phylum" in taxa.ranks:
        branches = (taxa.ranks["phylum"] + ": ").fillna("") + branches
    found = taxa.discoveries_by_contrast()
    rises = found["higher_in"] == (poles[0] if poles else found["contrast"])
    rows = pd.DataFrame({"side": found["higher_in" if poles else "contrast"], "rises": rises})
    rows = rows.assign(branch=branches[found.index].to_numpy(), features=2 * rises - 1)
    shown = sorted(rows["branch"].value_counts().index[:N_BRANCHES])
    counts = rows[rows["branch"].isin(shown)].groupby(["branch", "side", "rises"], as_index=False)
    counts = counts.sum().drop(columns="rises")
    labels = [f"{branch} ({(branches == branch).sum():,})" for branch in shown]
    traces = [
        {"type": "bar", "orientation": "h", "name": side, "marker": {"color": taxa.colors[side]}}
        | {"x": own["features"], "y": own["branch"].map(shown.index), "width": 0.72}
        for side, own in counts.groupby("side")
    ]
    ways = (
        f"← {poles[1]}, {poles[0]} →"
        if poles
        else f"← lower, higher than {taxa.effects.reference} →"
    )
    layout = plots.ranked_bars(labels, [0] * len(labels), f"features ({ways})").layout
    # Counts that are drawn to the left are no negative numbers.
    widest = counts.groupby(["branch", counts["features"] > 0])["features"].sum().abs().max()
    step = next(step for step in ROUND_STEPS if 3 * step >= widest)
    ticks = range(-3 * step, 4 * step, step)
    x_axis = {"tickvals": list(ticks), "ticktext": [f"{abs(tick):,}" for tick in ticks]}
    plot = plots.with_layout(
        Plot(traces, layout), barmode="relative", showlegend=True, xaxis=x_axis
    )
    return Figure(
        name="findings-by-branch",
        title=f"The features that differ, by {rank}",
        caption=f"Those that pass {RATE}, in the branches that hold the most. In brackets are all "
        "the features of the branch.",
        data=counts,
        meanings={
            "branch": f"The {rank}.",
            "side": "Where the features are higher; or, of several classes, the one that differs.",
            "features": "Their number, which is negative for those drawn to the left.",
        },
        plot=plots.with_layout(plot, **plots.legend_title("higher in" if poles else "class")),
    )


def _composition(taxa: NamedTaxa, ranks: list[str]) -> Figure:
    effects = taxa.effects
    means = effects.features[[f"mean:{group}" for group in taxa.groups]]
    means = means.set_axis(taxa.groups, axis="columns") * (100 if effects.are_shares else 1)
    for rank in ranks:
        sums = means.groupby(taxa.ranks[rank]).sum()
        largest = sums.loc[sums.sum(axis="columns").nlargest(N_IN_BARS).index]
        if largest.sum().sum() >= SHARE_IN_BARS * means.sum().sum():
            break
    colors = dict(zip(largest.index, COLORS, strict=False)) | {OTHERS: plots.GREY}
    largest.loc[OTHERS] = (means.sum() - largest.sum()).clip(lower=0).round(9)
    traces = [
        {"type": "bar", "name": name, "x": taxa.groups, "y": row, "marker": {"color": colors[name]}}
        | {"hovertemplate": "%{y:.3g}"}
        for name, row in largest.iterrows()
    ]
    layout = {
        "xaxis": plots.axis(str(effects.record.column), type="category"),
        "yaxis": plots.axis("mean % of the sample" if effects.are_shares else "mean amount"),
        "barmode": "stack",
        "height": 420,
        "showlegend": True,
    }
    return Figure(
        name="composition",
        title=f"Composition, by {rank}",
        caption="Plain means of the samples, with no allowance for subjects or confounders.",
        data=largest.rename_axis("taxon"),
        meanings={"taxon": f"The {rank}.", "*": "Its mean in that group, as on the axis."},
        plot=Plot(traces, layout | plots.legend_title(rank)),
    )
