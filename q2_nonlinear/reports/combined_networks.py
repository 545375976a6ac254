"""The finding of a union or an intersection of PC-corr networks."""

import pandas as pd

from q2_nonlinear.analyses.networks import OverlapTest, PCCorr
from q2_nonlinear.reports import signed_networks
from q2_patterns.report import Block, Figure, Finding, Row, Section, Stat, Table, Text, plots, text
from q2_patterns.study import Record

PART_MEANINGS = {
    "network": "The name given to the network.",
    "title": "What it is.",
    "groups": "Its two groups. Those named first were taken to mean the same.",
    "tested": "The features that could have been nodes.",
    "nodes": "Its nodes.",
    "nodes_tested_in_all": "Those of its nodes that every network tested.",
    "edges": "Its edges.",
    "p_value": "The corrected p-value of the component that it rests on.",
}


def finding(network: PCCorr, taxonomy: pd.Series | None) -> Finding:
    overlap, is_empty = network.overlap, network.nodes.empty
    sentences = [network.summary]
    if overlap and not is_empty:
        sentences.append(_verdict(overlap))
    if not overlap or overlap.verdict == "conserved":
        sentences.append(signed_networks.heaviest_named(network, taxonomy))
    loadings = [] if is_empty else [signed_networks.loading_figure(network, taxonomy)]
    return Finding(
        title="The combined network",
        answer=" ".join(filter(None, sentences)),
        record=network.record,
        classes=_classes(network),
        stats=[*signed_networks.stats(network), *_stats(overlap)],
        lead=signed_networks.drawing(network, taxonomy),
        sections=[Section("The features", loadings)] if loadings else [],
        trust=[*_parts(network), signed_networks.HOW_TO_READ],
        details=[Section("Overlap by chance", _overlap_blocks(network, overlap))]
        if overlap
        else [],
        methods=_methods(network),
    )


def _classes(network: PCCorr) -> Record | None:
    """So that the two groups have the colours that they have on their own networks' pages."""
    reference = network.record.reference_class
    if reference not in network.poles:
        return None
    return Record(class_sizes=dict.fromkeys(network.poles, 0), reference_class=reference)


def _parts(network: PCCorr) -> list[Block]:
    if network.parts is None:
        return []
    shown = ["network", "groups", "nodes", "edges", "p_value"]
    title = "The networks that were combined"
    return [
        Table(name="networks", title=title, data=network.parts, shown=shown, meanings=PART_MEANINGS)
    ]


def _verdict(overlap: OverlapTest) -> str:
    more = "not clearly more" if overlap.verdict == "no evidence" else "more"
    p_value = text.p_value(overlap.node_p_value)
    claim = f"The networks share {more} features than random ones do ({p_value})"
    if overlap.verdict != "unsupported":
        return f"{claim}."
    return (
        f"{claim}, but not every network clearly follows its groups. So these features vary "
        "together in each study, and that may have another cause."
    )


def _stats(overlap: OverlapTest | None) -> list[Stat]:
    if overlap is None:
        return []
    tests = ("Features", "nodes", overlap.node_p_value), ("Edges", "edges", overlap.edge_p_value)
    return [
        Stat(f"{label} by chance", text.number(overlap.null[kind].mean()), text.p_value(p_value))
        for label, kind, p_value in tests
    ]


def _methods(network: PCCorr) -> str:
    if network.overlap is None:
        return (
            "PC-corr networks [@ciucci2017] were united, leaving out the features and edges on "
            "whose direction they disagreed [@duran2021]."
        )
    return (
        "PC-corr networks [@ciucci2017] were intersected, keeping the features and edges that all "
        f"of them held with one direction [@duran2021]. {network.record.validation}"
    )


def _overlap_blocks(network: PCCorr, overlap: OverlapTest) -> list[Block]:
    figures = [
        Figure(
            name=f"conserved-{kind}-null",
            title=f"Conserved {kind} by chance",
            data=overlap.null[[kind]],
            meanings={kind: f"The conserved {kind} in one random draw."},
            plot=plots.with_layout(
                plots.null_histogram(overlap.null[kind], observed, f"conserved {kind}"),
                yaxis=plots.axis("random draws", tickformat=","),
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
