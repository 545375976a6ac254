"""The finding on taxa, their metabolites and those metabolites' pathways."""

from dataclasses import replace

import numpy as np
import pandas as pd

from q2_nonlinear.analyses.enrichment import Enrichment
from q2_nonlinear.analyses.metabolites import ACTIVITIES, Multilayer
from q2_nonlinear.reports.signed_networks import NETWORK_MEANINGS
from q2_patterns.data.taxonomy import feature_names
from q2_patterns.report import Block, Figure, Finding, Section, Stat, Table, Text, plots, text
from q2_patterns.report.design import direction_heading
from q2_patterns.report.naming import from_each_side, where_higher
from q2_patterns.report.network import network_blocks
from q2_patterns.runtime.messages import counted, listed

N_NAMED, N_RANKED = 3, 15
LINKS = Text(
    "A link says what some species of a genus can do. No metabolite was measured, and the strains "
    "in these samples may differ. The page cannot tell where your files of interactions and "
    "pathways came from, so check the sources that its methods name."
)
LINK_METHODS = (
    "The taxa of a PC-corr network [@ciucci2017] were each linked to the metabolites that any "
    "species of their genus is recorded to consume, produce or degrade [@duran2021], in a table "
    "of interactions such as NJC19 [@lim2020]."
)
LONGEST_TITLE = 60
MEANINGS = NETWORK_MEANINGS | {
    "layer": "1 for a taxon, 2 for a metabolite.",
    "feature": "The taxon's lineage, or the metabolite's name.",
    "suffix": "Added to the name, to tell apart features of one lineage.",
    "group": "Where the metabolite is drawn.",
    "pathway": "The first of the shown pathways that holds the metabolite.",
    "class": "The metabolite's class.",
    "kind": "What the edge joins.",
    "activity": "What the genus can do with the metabolite.",
    "species": "The species of the genus that are linked to the metabolite.",
    "consumption": "Those that consume it.",
    "production": "Those that produce it.",
    "degradation": "Those that degrade it.",
}
PATHWAY_MEANINGS = {
    "pathway": "The pathway's id.",
    "title": "Its title.",
    "size": "Its metabolites in the universe.",
    "hits": "Those of them that are in the network.",
    "expected": "The hits that as many random metabolites would give.",
    "ratio": "The hits divided by those expected.",
    "p_value": "The hypergeometric chance of at least as many hits.",
    "q_value": "The false discovery rate (Benjamini-Hochberg), as in the paper. It is lenient.",
    "random_genera_p": "The share of random sets of as many of the study's genera that have any "
    "pathway with so small a p-value. This decides whether a pathway is significant.",
    "metabolites": "The hits, by name.",
}


def finding(network: Multilayer) -> Finding:
    # The nodes carry their lineages, and so need no taxonomy.
    sides = network.record.class_sizes or filter(None, network.nodes["higher_in"].dropna())
    lead = network_blocks(
        replace(network, size_by="loading"),
        None,
        meanings=MEANINGS,
        colors=plots.class_colors(sides),
    )
    sections, details, methods = [], [], [LINK_METHODS]
    if isinstance(network, Enrichment):
        *figure, table = _pathway_blocks(network)
        lead, sections = figure, [Section("Network", lead), Section("Pathways", [table])]
        methods.append(_enrichment_methods(network))
        if len(network.shares):
            details.append(Section("Each taxon's metabolites, by group", [_share_table(network)]))
    elif len(network.metabolites):
        sections.append(Section("The metabolites", [_metabolite_table(network)]))
    if len(network.metabolites):
        sections.append(Section("What each taxon makes or consumes", [_link_table(network)]))
    if network.loosely_matched is not None and len(network.loosely_matched):
        details.append(
            Section("Taxa that were matched loosely", [_loose_table(network.loosely_matched)])
        )
    if len(network.unmatched):
        details.append(Section("Taxa without a match", [_unmatched_table(network.unmatched)]))
    return Finding(
        title="Taxa and their metabolites",
        answer=" ".join(filter(None, (network.summary, _taxa_named(network)))),
        record=network.record,
        stats=_stats(network),
        lead=lead,
        sections=sections,
        trust=[LINKS],
        details=details,
        methods=" ".join(methods),
    )


def _enrichment_methods(enrichment: Enrichment) -> str:
    is_wikipathways = enrichment.pathways.index.str.fullmatch(r"WP\d+").all()
    source = " from WikiPathways [@agrawal2024]" if is_wikipathways else ""
    return (
        f"We tested {counted(len(enrichment.pathways), 'pathway')}{source} for over-representation "
        "of those metabolites by a hypergeometric test, and compared each p-value with the "
        "smallest that random sets of as many of the study's genera gave."
    )


def _taxon_names(network: Multilayer) -> pd.Series:
    taxa = network.nodes[network.nodes["layer"] == 1]
    return taxa["feature"].map(feature_names(taxa["feature"], None)) + taxa["suffix"]


def _taxa_named(network: Multilayer) -> str:
    taxa = network.nodes[network.nodes["layer"] == 1]
    if taxa.empty:
        return ""
    heaviest = taxa.sort_values("loading", key=lambda values: -values.abs(), kind="stable")
    names, sides = _taxon_names(network), heaviest["higher_in"][heaviest["higher_in"] != ""]
    if sides.empty:
        return f"The taxa include {listed(names[heaviest.index[:N_NAMED]])}."
    n_classes = len(network.record.class_sizes) or (0 if network.record.column else 2)
    return f"Of the taxa, {where_higher(from_each_side(sides, N_NAMED), names, n_classes)}."


def _stats(network: Multilayer) -> list[Stat]:
    n_metabolites = len(network.metabolites)
    links = f"{counted(len(_links(network)), 'link')} to taxa"
    if n_metabolites and not isinstance(network, Enrichment):
        links += f", led by {listed(_metabolite_table(network).data.index[:N_NAMED])}"
    unmatched = f"{len(network.unmatched):,} more had no match"
    if network.loosely_matched is not None and len(network.loosely_matched):
        unmatched = f"{len(network.loosely_matched):,} matched loosely; {unmatched}"
    found = [
        Stat("Taxa", f"{len(network.nodes) - n_metabolites:,}", unmatched),
        Stat("Metabolites", f"{n_metabolites:,}", links),
    ]
    if isinstance(network, Enrichment):
        significant = len(network.enriched)
        universe = f"of {network.universe_size:,} that could have been"
        found += [
            Stat("Metabolites in a pathway", f"{network.query_size:,}", universe),
            Stat("Significant pathways", f"{significant:,}", f"of {len(network.pathways):,}"),
        ]
    return found


def _links(network: Multilayer) -> pd.DataFrame:
    links = network.edges[network.edges["kind"] == "taxon-metabolite"]
    return links.assign(
        name=links["source"].map(_taxon_names(network)),
        metabolite=links["target"].map(network.metabolites),
    )


def _link_table(network: Multilayer) -> Table:
    links = _links(network).rename(columns={"source": "taxon"})
    links = links.sort_values(["name", "activity", "metabolite"], kind="stable")
    links["higher_in"] = links["taxon"].map(network.nodes["higher_in"])
    side = ["higher_in"] if links["higher_in"].ne("").any() else []
    return Table(
        name="links",
        title="Each taxon and metabolite",
        caption="Find a genus or a metabolite by name. The numbers are of the genus's species.",
        data=links[["name", "taxon", *side, "metabolite", "activity", *ACTIVITIES]].reset_index(
            drop=True
        ),
        hover={"name": "taxon"},
        headers={
            "higher_in": direction_heading(network.record),
            "consumption": "species that consume it",
            "production": "that produce it",
            "degradation": "that degrade it",
        },
        meanings=MEANINGS
        | {"taxon": "The taxon's feature id.", "metabolite": "Its name in the interaction table."},
    )


def _metabolite_table(network: Multilayer) -> Table:
    table = (
        _links(network)
        .groupby("metabolite")
        .agg(
            taxa=("source", "size"),
            consumers=("consumption", np.count_nonzero),
            producers=("production", np.count_nonzero),
            degraders=("degradation", np.count_nonzero),
            names=("name", "; ".join),
        )
    )
    return Table(
        name="metabolites",
        title="The metabolites, by how many taxa are linked to them",
        caption="A taxon that both makes and consumes one counts under each.",
        data=table.sort_values("taxa", ascending=False, kind="stable"),
        hover={"taxa": "names"},
        headers={"names": "the taxa"},
        meanings={
            "metabolite": "Its name in the interaction table.",
            "names": "The taxa that are linked to it.",
            "*": "How many of the network's taxa are linked to it, in all and in each way.",
        },
    )


def _pathway_blocks(enrichment: Enrichment) -> list[Block]:
    pathways = enrichment.pathways
    table = Table(
        name="pathways",
        title="Every pathway tested",
        caption="Hits are the pathway's metabolites that are linked to the network's taxa. Many "
        "pathways overlap, so several significant ones may be one finding.",
        data=pathways,
        shown=["title", "size", "hits", "expected", "random_genera_p"],
        headers={"random_genera_p": "p, against random genera", "metabolites": "the hits"},
        hover={"hits": "metabolites"},
        formats={"random_genera_p": "{:.2g}".format},
        meanings=PATHWAY_MEANINGS,
    )
    top = pathways[pathways["hits"] > 0].head(N_RANKED).eval("ratio = hits / expected")
    if top.empty:
        return [table]
    is_long = top["title"].str.len() > LONGEST_TITLE
    titles = top["title"].mask(is_long, top["title"].str[: LONGEST_TITLE - 1] + "…")
    plot = plots.ranked_bars(
        titles + " (" + top["hits"].astype(str) + " of " + top["size"].astype(str) + ")",
        top["ratio"],
        "times as many metabolites as expected",
        groups=np.where(top.index.isin(enrichment.enriched), "significant", "not significant"),
        colors={"significant": plots.BLUE},
        hover=top["title"],
        legend="against random genera",
    )
    figure = Figure(
        name="best-pathways",
        title="The pathways that are most enriched",
        caption="The surest come first. In brackets are each one's metabolites that are in the "
        "network. A small pathway can have a long bar by chance.",
        data=top,
        meanings=PATHWAY_MEANINGS,
        plot=plots.with_line(plot, "x", 1),
    )
    return [figure, table]


def _share_table(enrichment: Enrichment) -> Table:
    shares = enrichment.shares.copy()
    shares.insert(0, "name", shares["taxon"].map(_taxon_names(enrichment)))
    return Table(
        name="shares",
        title="Each taxon's metabolites, by group",
        data=shares,
        formats={"share": text.percent},
        hover={"name": "taxon"},
        meanings={
            "taxon": "The taxon's feature id.",
            "grouping": "Whether the group is a pathway or a class.",
            "group": "The group. A metabolite of several pathways counts in the first.",
            "metabolites": "The taxon's metabolites in this group.",
            "share": "Their share of all the taxon's metabolites.",
        },
    )


def _loose_table(loose: pd.DataFrame) -> Table:
    return Table(
        name="loosely-matched",
        title="Matched without a database's suffix",
        caption="GTDB, Greengenes2 and SILVA split some genera, and the parts may differ.",
        data=loose.assign(name=feature_names(loose.index, loose["lineage"])),
        shown=["name", "genus"],
        hover={"name": "lineage"},
        meanings={"lineage": "What the taxon is known as.", "genus": "What it was taken for."},
    )


def _unmatched_table(unmatched: pd.DataFrame) -> Table:
    names = feature_names(unmatched.index, unmatched["lineage"])
    return Table(
        name="unmatched",
        title="Left out of the network",
        data=unmatched.assign(name=names),
        shown=["name", "reason"],
        hover={"name": "lineage"},
        meanings={"lineage": "What the taxon is known as.", "reason": "Why it has no match."},
    )
