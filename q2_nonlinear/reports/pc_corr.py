"""Sections on a PC-corr network: what it holds, and the evidence for it."""

import pandas as pd

from q2_nonlinear.analyses.networks import ComponentScan, OverlapTest, PCCorr
from q2_patterns.report import Block, Figure, Row, Section, Stat, Table, Text, plots, text
from q2_patterns.report.blocks import Plot
from q2_patterns.report.network import network_blocks
from q2_patterns.runtime.messages import counted
from q2_patterns.stats.significance import SIGNIFICANT
from q2_patterns.study.taxonomy import feature_names

N_RANKED = 20
COUNT_TICKS = [step * 10**power for power in range(7) for step in (1, 3)]
MEASURES = {"auc": "AUC", "spearman": "Spearman's correlation"}
NETWORK_MEANINGS = {
    "loading": "The loading on the component, on a log scale from -1 to 1.",
    "higher_in": "The group towards which the feature's loading points.",
    "mean_difference": "The mean normalised value in the group of positive loadings, less that in "
    "the other (for a number: above and below its mean). Its sign can differ from the loading's.",
    "abundance": "The mean proportion of a sample's total.",
    "prevalence": "The share of samples that hold the feature.",
    "found_in": "The networks that have this node.",
    "frustrated": "Whether the correlation's sign contradicts the directions of its two ends.",
}
SCAN_MEANINGS = {
    "normalization": "How the values were transformed.",
    "centered": "Whether features were centred before the PCA.",
    "component": "The principal component.",
    "explained": "Its share of the total sum of squares.",
    "auc": "The area under the ROC curve of its scores, as a mean over pairs of classes.",
    "aupr": "The area under their precision-recall curve, likewise.",
    "mann_whitney_p": "The paper's p-value, likewise. It ignores the scan and the subjects.",
    "spearman": "Spearman's correlation of its scores with the outcome.",
    "pearson": "Pearson's correlation, in the same direction.",
    "own_p_value": "By shuffles, for this component alone. Valid only if it was fixed in advance.",
    "p_value": "By shuffles, corrected for choosing among all these rows.",
    "chosen": "Whether the network is built on it.",
}
PART_MEANINGS = {
    "network": "The name given to the network.",
    "title": "What it is.",
    "groups": "Its two groups. Those named first were taken to mean the same.",
    "tested": "The features that could have been nodes.",
    "nodes": "Its nodes.",
    "nodes_tested_in_all": "Those of its nodes that every network tested.",
    "edges": "Its edges.",
    "p_value": "The corrected p-value of its component, if it is built on one.",
}


def answer(network: PCCorr) -> str:
    if network.scan:
        return f"{_component_answer(network, network.scan)} {network.summary}"
    if network.overlap and len(network.nodes):
        p_value = network.overlap.node_p_value
        more = "more" if p_value <= SIGNIFICANT else "not clearly more"
        return (
            f"{network.summary} That is {more} features than networks with random identities share "
            f"({text.p_value(p_value)})."
        )
    return network.summary


def _component_answer(network: PCCorr, scan: ComponentScan) -> str:
    chosen = scan.chosen
    verb = "tracks" if chosen["p_value"] <= SIGNIFICANT else "does not clearly track"
    return (
        f"Principal component {chosen['component']} {verb} {network.record.column} "
        f"({MEASURES[scan.measure]} {text.score(chosen[scan.measure])}; "
        f"{text.p_value(chosen['p_value'])}, corrected for a choice among "
        f"{counted(len(scan.rows), 'component')})."
    )


def methods(network: PCCorr) -> str:
    if network.scan is None:
        return f"PC-corr networks (Ciucci et al. 2017) were combined: {network.title}."
    chosen, rows = network.scan.chosen, network.scan.rows
    return (
        f"A PC-corr network (Ciucci et al. 2017) was built at a cut-off of "
        f"{network.scan.cutoffs['cutoff'][0]:g} on component {chosen['component']} of "
        f"{'a centred' if chosen['centered'] else 'an uncentred'} PCA of the table after "
        f"{chosen['normalization']} normalisation. The component's "
        f"{MEASURES[network.scan.measure]} was "
        f"tested against the best of {counted(len(rows), 'component')} in each of "
        f"{network.record.validation}."
    )


def stats(network: PCCorr) -> list[Stat]:
    counts = network.nodes["higher_in"].value_counts()
    directions = ", ".join(f"{counts.get(pole, 0):,} higher in {pole}" for pole in network.poles)
    frustrated = f"{network.edges['frustrated'].sum():,} frustrated"
    found = [
        Stat("Features", f"{len(network.nodes):,}", directions),
        Stat("Edges", f"{len(network.edges):,}", frustrated),
    ]
    if scan := network.scan:
        chosen = scan.chosen
        chance = f"the best by chance averages {text.score(scan.null_maxima.mean())}"
        uncorrected = f"this component alone: {text.p_value(chosen['own_p_value'])}"
        if "mann_whitney_p" in chosen:
            uncorrected += (
                f"; the paper's uncorrected test: {text.number(chosen['mann_whitney_p'])}"
            )
        found += [
            Stat(MEASURES[scan.measure], text.score(chosen[scan.measure]), chance),
            Stat("Corrected p-value", text.number(chosen["p_value"]), uncorrected),
        ]
    if overlap := network.overlap:
        p_values = {"nodes": overlap.node_p_value, "edges": overlap.edge_p_value}
        found += [
            Stat(f"{kind.capitalize()} by chance", text.number(null.mean()), text.p_value(p))
            for (kind, p), null in zip(p_values.items(), overlap.null.to_numpy().T, strict=True)
        ]
    return found


def sections(network: PCCorr, taxonomy: pd.Series | None) -> list[Section]:
    colors = plots.class_colors(list(network.record.class_sizes or network.poles))
    blocks = network_blocks(network, taxonomy, meanings=NETWORK_MEANINGS, colors=colors)
    if len(network.nodes):
        note = (
            "Edges are correlations over all samples, groups pooled. They partly restate the "
            "difference between the groups, and are not ecological interactions."
        )
        beside = [_cutoff_figure(network.scan)] if network.scan else []
        blocks += [Text(note), Row([_loading_figure(network, taxonomy, colors), *beside])]
    found = [Section("Network", blocks)]
    if network.scan:
        found.append(
            Section("The network's component", _scan_blocks(network, network.scan, colors))
        )
    if network.overlap:
        found.append(Section("Could it be chance?", _overlap_blocks(network, network.overlap)))
    if network.parts is not None:
        parts = Table(name="networks", title="Inputs", data=network.parts, meanings=PART_MEANINGS)
        found.append(Section("The networks that were combined", [parts]))
    return found


def _loading_figure(network: PCCorr, taxonomy: pd.Series | None, colors: dict[str, str]) -> Figure:
    nodes = network.nodes.sort_values("loading", key=lambda values: -values.abs(), kind="stable")
    nodes.insert(0, "name", feature_names(nodes.index, taxonomy))
    top = nodes.head(N_RANKED)
    caption = f"{len(top):,} of {len(nodes):,} shown, coloured by the group that each is higher in."
    if "mean_difference" in nodes and (
        against := (nodes["loading"] * nodes["mean_difference"] <= 0).sum()
    ):
        caption += (
            f" That direction is the component's: for {against:,} of the {len(nodes):,}, the "
            "feature's own mean is not higher in that group."
        )
    plot = plots.ranked_bars(
        top["name"],
        top["loading"],
        "scaled loading",
        groups=top["higher_in"],
        colors={pole: colors[pole] for pole in network.poles},
        hover=top.index,
    )
    return Figure(
        name="loadings",
        title="The features that load most",
        caption=caption,
        data=nodes,
        meanings=NETWORK_MEANINGS,
        plot=plot,
    )


def _cutoff_figure(scan: ComponentScan) -> Figure:
    sizes = scan.cutoffs.melt("cutoff", ["nodes", "edges"]).query("value > 0")
    plot = plots.curves(
        sizes, "cutoff", "value", "cut-off", "count", by="variable", mode="lines+markers"
    )
    return Figure(
        name="cut-offs",
        title="The network shrinks as the cut-off rises",
        caption=f"The last edge goes at {scan.largest_weight:.3f}.",
        data=scan.cutoffs,
        meanings={
            "cutoff": "The cut-off.",
            "nodes": "The features that keep an edge.",
            "edges": "The edges that exceed it.",
            "frustrated": "Those of the edges that are frustrated.",
        },
        plot=plots.with_layout(
            plot, yaxis={"type": "log", "tickvals": COUNT_TICKS, "tickformat": ","}
        ),
    )


def _scan_blocks(network: PCCorr, scan: ComponentScan, colors: dict[str, str]) -> list[Block]:
    chosen, samples, measure = scan.chosen, scan.samples, MEASURES[scan.measure]
    axis = f"component {chosen['component']} ({text.percent(chosen['explained'])})"
    if scan.measure == "auc":
        plot = plots.boxes(
            samples["score"], samples["outcome"], axis, colors=colors, hover=samples.index
        )
    else:
        points = {"mode": "markers", "x": samples["outcome"], "y": samples["score"]}
        points |= {"text": samples.index, "marker": {"color": plots.BLUE, "opacity": 0.7}}
        axes = {"xaxis": plots.axis(str(network.record.column)), "yaxis": plots.axis(axis)}
        plot = Plot([points], {**axes, "height": 280})
    scores = Figure(
        name="component-scores",
        title="Samples along the component",
        data=samples,
        meanings={"score": "The sample's score.", "outcome": "Its class or number."},
        plot=plot,
    )
    null = Figure(
        name="component-null",
        title="The best component of shuffled labels",
        caption=f"The best of {len(scan.rows):,}, in each of {network.record.validation}.",
        data=pd.DataFrame({"best": scan.null_maxima}),
        meanings={"best": f"The highest {measure} of any scanned component in one shuffle."},
        plot=plots.null_histogram(scan.null_maxima, chosen[scan.measure], measure),
    )
    rows = scan.rows.sort_values(scan.measure, ascending=False, kind="stable")
    table = Table(name="components", title="Components scanned", data=rows, meanings=SCAN_MEANINGS)
    return [Row([scores, null]), table]


def _overlap_blocks(network: PCCorr, overlap: OverlapTest) -> list[Block]:
    figures = [
        Figure(
            name=f"conserved-{kind}-null",
            title=f"Conserved {kind} by chance",
            data=overlap.null[[kind]],
            meanings={kind: f"The conserved {kind} in one random draw."},
            plot=plots.with_layout(
                plots.null_histogram(overlap.null[kind], observed, f"conserved {kind}"),
                yaxis=plots.axis("random draws"),
            ),
        )
        for kind, observed in (("nodes", len(network.nodes)), ("edges", len(network.edges)))
    ]
    note = (
        f"{network.record.validation} The edges' p-value is never below the nodes', since features "
        "that correlate in any study would share edges."
    )
    if overlap.hypergeometric_p_value is not None:
        note += (
            " A hypergeometric test of the nodes in common gives "
            f"{text.p_value(overlap.hypergeometric_p_value)}. It ignores direction and abundance, "
            "so it is lenient."
        )
    return [Text(note), Row(figures)]
