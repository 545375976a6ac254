"""The finding of a union or an intersection of PC-corr networks."""

import pandas as pd

from q2_nonlinear.analyses.networks import OverlapTest, PCCorr
from q2_nonlinear.reports import signed_networks
from q2_patterns.report import Block, Figure, Finding, Row, Section, Stat, Table, Text, plots, text
from q2_patterns.study import Record

# Below this count, an axis left to itself has ticks between the whole numbers.
FEW_TICKS = 8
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
HOW_TO_READ = Text(
    "An edge is a correlation within a study, over both its groups. It partly restates the "
    "outcome, and is no ecological interaction. A feature has a direction if it differs in any one "
    "of the studies, uncorrected for the many features. For the taxa that differ in several, give "
    "`associate` their joined table and `studies`."
)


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
        stats=[
            *signed_networks.stats(network),
            *(_stats(overlap) if overlap else _shared(network)),
        ],
        numbers=_numbers(overlap) if overlap else {},
        lead=signed_networks.drawing(network, taxonomy),
        sections=[Section("The features", loadings)] if loadings else [],
        trust=[*_parts(network), HOW_TO_READ],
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
    table = Table(
        name="networks",
        title=title,
        data=network.parts,
        shown=shown,
        headers={"p_value": "p value of its component"},
        meanings=PART_MEANINGS,
    )
    return [table]


def _shared(union: PCCorr) -> list[Stat]:
    """A union can rest almost wholly on one of its networks."""
    if union.parts is None or union.nodes.empty:
        return []
    counts, names = union.nodes["found_in"].value_counts(), list(union.parts["network"])
    alone = ", ".join(f"{counts[name]:,} only in {name}" for name in names if name in counts)
    return [Stat("Features in every network", f"{counts.get(', '.join(names), 0):,}", alone)]


def _verdict(overlap: OverlapTest) -> str:
    share = "do not clearly share" if overlap.verdict == "no evidence" else "share"
    p_value = text.p_value(overlap.node_p_value)
    claim = f"The networks {share} more features than random ones do ({p_value})"
    if overlap.verdict != "unsupported":
        return f"{claim}."
    return (
        f"{claim}, but not every network clearly follows its groups. So these features vary "
        "together in each study, and that may have another cause."
    )


def _stats(overlap: OverlapTest) -> list[Stat]:
    tests = ("Features", "nodes", overlap.node_p_value), ("Edges", "edges", overlap.edge_p_value)
    return [
        Stat(
            f"{label} by chance",
            text.number(overlap.null[kind].mean()),
            f"on average; {text.p_value(p_value)}",
        )
        for label, kind, p_value in tests
    ]


def _numbers(overlap: OverlapTest) -> dict[str, float]:
    return {
        "Conserved features by chance, on average": overlap.null["nodes"].mean(),
        "p-value of the conserved features": overlap.node_p_value,
        "Conserved edges by chance, on average": overlap.null["edges"].mean(),
        "p-value of the conserved edges": overlap.edge_p_value,
    }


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
                xaxis={"dtick": 1} if max(observed, overlap.null[kind].max()) < FEW_TICKS else {},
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
