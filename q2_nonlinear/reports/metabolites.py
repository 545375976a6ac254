"""Sections on taxa, their metabolites and those metabolites' pathways."""

import numpy as np
import pandas as pd

from q2_nonlinear.analyses.enrichment import Enrichment
from q2_nonlinear.analyses.metabolites import Multilayer
from q2_nonlinear.reports.pc_corr import NETWORK_MEANINGS
from q2_patterns.report import Block, Figure, Section, Stat, Table, plots
from q2_patterns.report.network import network_blocks
from q2_patterns.stats.significance import SIGNIFICANT
from q2_patterns.study.taxonomy import feature_names

N_RANKED = 15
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
    "p_value": "The hypergeometric chance of at least as many hits.",
    "q_value": "The false discovery rate (Benjamini-Hochberg), over all pathways tested.",
    "random_genera_p": "The share of random sets of as many genera that have any pathway with so "
    "small a p-value. Unlike the q-value, it allows for metabolites that most genera use.",
    "metabolites": "The hits, by name.",
}


def stats(network: Multilayer) -> list[Stat]:
    n_metabolites = len(network.metabolites)
    n_links = (network.edges["kind"] == "taxon-metabolite").sum()
    unmatched = f"{len(network.unmatched):,} more had no match"
    found = [
        Stat("Taxa", f"{len(network.nodes) - n_metabolites:,}", unmatched),
        Stat("Metabolites", f"{n_metabolites:,}", f"{n_links:,} links to taxa"),
    ]
    if isinstance(network, Enrichment):
        significant = (network.pathways["q_value"] < SIGNIFICANT).sum()
        universe = f"in a universe of {network.universe_size:,}"
        found += [
            Stat("Metabolites in a pathway", f"{network.query_size:,}", universe),
            Stat("Significant pathways", f"{significant:,}", f"of {len(network.pathways):,}"),
        ]
    return found


def sections(network: Multilayer, taxonomy: pd.Series | None) -> list[Section]:
    found = []
    blocks = network_blocks(network, taxonomy, meanings=MEANINGS)
    if isinstance(network, Enrichment):
        found.append(Section("Pathways", _pathway_blocks(network.pathways)))
        if len(network.shares):
            blocks.append(_share_table(network))
    found.append(Section("Network", blocks))
    if len(network.unmatched):
        found.append(Section("Taxa without a match", [_unmatched_table(network.unmatched)]))
    return found


def _pathway_blocks(pathways: pd.DataFrame) -> list[Block]:
    table = Table(
        name="pathways",
        title="Every pathway tested",
        caption="Point at a pathway's hits for their names. Many pathways overlap, so several "
        "significant ones may be one finding.",
        data=pathways,
        hover={"hits": "metabolites"},
        meanings=PATHWAY_MEANINGS,
    )
    top = pathways[pathways["hits"] > 0].head(N_RANKED)
    if top.empty:
        return [table]
    is_long = top["title"].str.len() > LONGEST_TITLE
    plot = plots.ranked_bars(
        top["title"].mask(is_long, top["title"].str[: LONGEST_TITLE - 1] + "…"),
        -np.log10(top["q_value"].clip(lower=1e-300)),
        "−log10 q",
        groups=np.where(top["q_value"] < SIGNIFICANT, "significant", "not significant"),
        colors={"significant": plots.BLUE},
        hover=top["title"],
    )
    plot = plots.with_layout(plot, showlegend=False)
    figure = Figure(
        name="best-pathways",
        title="The pathways that are most enriched",
        data=top,
        meanings=PATHWAY_MEANINGS,
        plot=plots.with_line(plot, "x", -np.log10(SIGNIFICANT), f"q = {SIGNIFICANT}"),
    )
    return [figure, table]


def _share_table(enrichment: Enrichment) -> Table:
    taxa = enrichment.nodes.loc[enrichment.shares["taxon"]]
    names = taxa["feature"].map(feature_names(taxa["feature"], None)) + taxa["suffix"]
    shares = enrichment.shares.copy()
    shares.insert(0, "name", names.to_numpy())
    return Table(
        name="shares",
        title="Each taxon's metabolites, by group",
        data=shares,
        hover={"name": "taxon"},
        meanings={
            "taxon": "The taxon's feature id.",
            "grouping": "Whether the group is a pathway or a class.",
            "group": "The group. A metabolite of several pathways counts in the first.",
            "metabolites": "The taxon's metabolites in this group.",
            "share": "Their share of all the taxon's metabolites.",
        },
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
