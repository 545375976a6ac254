"""The finding on properties and pathways."""

import textwrap

import numpy as np
import pandas as pd
from qiime2 import MetadataColumn
from scipy.cluster.hierarchy import leaves_list, linkage

from q2_patterns.report import Block, Download, Figure, Finding, Row, Section, Stat, Table, text
from q2_patterns.report.blocks import Plot
from q2_patterns.report.plots import INK, heatmap, with_layout
from q2_patterns.runtime.messages import counted
from q2_propembed.analyses.pathway_links import PathwayLinks
from q2_propembed.analyses.pathways import PathwayCorrelations, PathwayNotes
from q2_propembed.reports.interpretation_parts import MEANINGS, null_figure, pathway_labels

SHOWN = 20
BESIDE_PCA = " The loadings of a PCA of the same features took the same tests."
HEADERS = {
    "name": "closest pathway",
    "n_pathways": "significant pathways",
    "r_squared": "R²",
    "adjusted_r_squared": "adjusted R²",
}
COLUMNS = MEANINGS | {
    "name": "The pathway's name, if one was given, and its id.",
    "r": "Pearson's correlation of the property with having the pathway.",
    "p_value": "The share of shuffles in which any pathway reached this |r| with this property.",
    "profile_p_value": "The same, with features that have identical pathways counted once.",
    "q_value": "The p-value, or the larger of the two, adjusted over properties.",
    "n_pathways": "The number of significant pathways.",
    "r_squared": "The share of the property's variance that all pathways together fit.",
    "adjusted_r_squared": "That share, less what as many random pathways would fit.",
}


def pathway_finding(correlations: PathwayCorrelations, names: MetadataColumn | None) -> Finding:
    links, pca = correlations.links, correlations.pca_links
    total, linked = len(links.properties), _linked(links)
    level = f"q ≤ {correlations.max_q:g}"
    answer = f"None of the {total:,} properties follows a pathway beyond chance ({level})"
    if linked:
        verb = "follows" if linked == 1 else "follow"
        answer = f"{linked:,} of {total:,} properties {verb} at least one pathway ({level})"
    if pca is not None:
        axes = counted(len(pca.properties), "PCA axis", "PCA axes")
        of_pca = _linked(pca)
        answer += (
            f", against {of_pca or 'none'} of {axes}"
            if linked or of_pca
            else f", and nor does any of {axes}"
        )
    answer += "."
    if linked:
        best = links.significant.iloc[0]
        answer += (
            f" The closest link is between {best['property']} and "
            f"{pathway_labels(pd.Index([best['pathway']]), names)[0]}, r = {text.score(best['r'])}."
        )
    answer += _coverage(correlations)
    adjusted, raw = links.properties[["adjusted_r_squared", "r_squared"]].median()
    fit = f"median adjusted R²; {text.score(raw)} unadjusted"
    if np.isnan(adjusted):
        fit = "unknown, since so many pathways fit anything"
    stats = [
        Stat(
            "Properties with a pathway",
            f"{linked:,} of {total:,}",
            f"{counted(len(links.significant), 'pair')} at {level}",
        ),
        Stat(
            "A typical property's best correlation",
            text.score(links.typical_r),
            f"{text.score(links.null_typical_r.mean())} when shuffled",
        ),
        Stat("Variation that pathways explain", text.score(adjusted), fit),
    ]
    tables = [_pairs(links, names), _properties("properties", "Properties", links, names)]
    tables.append(Download("all-pairs.tsv", "Every property and pathway (TSV)", links.pairs))
    details = [
        Section("Pathways by property", tables),
        Section("The pathway tests", [_nulls(links)]),
    ]
    if pca is not None:
        beside = [_beside_pca(links, pca), _properties("pca-axes", "PCA axes", pca, names)]
        beside.append(Download("all-pca-pairs.tsv", "Every PCA axis and pathway (TSV)", pca.pairs))
        details.append(Section("Pathways of principal components, for comparison", beside))
    notes = correlations.record.typed(PathwayNotes)
    return Finding(
        title="Pathways",
        answer=answer,
        record=correlations.record,
        numbers={"Share of the features without pathway data": notes.share_lacking or None},
        stats=stats,
        lead=[_heatmap(links, names)],
        details=details,
        methods=(
            "Each property was correlated, over features, with the presence of each pathway "
            "[@tataru2020]. P-values were corrected over pathways by the largest absolute "
            f"correlation in each of {notes.shuffles} [@besag1991], "
            f"and adjusted over properties [@benjamini2014]. Pairs with {level} were taken as "
            f"significant.{'' if pca is None else BESIDE_PCA}"
        ),
    )


def _coverage(correlations: PathwayCorrelations) -> str:
    if not (share := correlations.record.typed(PathwayNotes).share_lacking):
        return ""
    return f" {text.percent(share)} of the features have no pathway data, and took no part in this."


def _linked(links: PathwayLinks) -> int:
    return int((links.properties["n_pathways"] > 0).sum())


def _heatmap(links: PathwayLinks, names: MetadataColumn | None) -> Figure:
    pairs = links.pairs
    ranked = pairs.iloc[np.lexsort((-pairs["r"].abs(), pairs["q_value"]))]
    properties = ranked["property"].unique()[:SHOWN]
    ranked = ranked[ranked["property"].isin(properties)]
    # Each property's best pathway comes first, so that no column lacks its reason for being here.
    pathways = pd.concat([ranked.drop_duplicates("property"), ranked])["pathway"].unique()[:SHOWN]
    shown = ranked[ranked["pathway"].isin(pathways)]
    r = shown.pivot(index="pathway", columns="property", values="r")
    r = r.iloc[_alike_together(r), _alike_together(r.T)]
    marked = shown[shown["significant"]]
    dots = {
        "mode": "markers",
        "x": r.columns.get_indexer(marked["property"]),
        "y": r.index.get_indexer(marked["pathway"]),
        "marker": {"color": INK, "size": 5},
        "hoverinfo": "skip",
    }
    labels = pathway_labels(r.index, names)
    cells = heatmap(r.set_axis(labels), "Pearson's r", diverging=True)
    plot = with_layout(
        Plot([*cells.traces, dots], cells.layout),
        xaxis={"range": [-0.5, r.shape[1] - 0.5], "tickangle": -60, "zeroline": False},
        yaxis={"ticktext": [_short(label) for label in labels], "zeroline": False},
        height=cells.layout["height"] + 60,
        showlegend=False,
    )
    return Figure(
        name="pathway-heatmap",
        title="Properties by pathways",
        caption=(
            f"The strongest {r.shape[1]} of {len(links.properties):,} properties and {len(r)} of "
            f"{pairs['pathway'].nunique():,} pathways. A dot marks a significant pair. Relatives "
            "share both pathways and habitats, so a correlation need not be the pathway's doing."
        ),
        plot=plot,
        data=r,
        meanings=MEANINGS | {"*": "Pearson's r with each property."},
    )


def _short(label: str) -> str:
    """Cut in the middle, since the id at the end tells similar names apart."""
    if len(label) <= 56:
        return label
    return f"{textwrap.shorten(label, 44, placeholder='') or label[:44]}… {label.split()[-1][-12:]}"


def _alike_together(rows: pd.DataFrame) -> np.ndarray:
    return leaves_list(linkage(rows, "average")) if len(rows) > 2 else np.arange(len(rows))


def _pairs(links: PathwayLinks, names: MetadataColumn | None) -> Block:
    pairs, title = links.significant, "Significant pairs"
    if pairs.empty:
        pairs, title = links.pairs.nsmallest(10, "p_value"), "The pairs that came closest"
    pairs = pairs.drop(columns="significant").assign(name=pathway_labels(pairs["pathway"], names))
    return Table(
        name="pairs",
        title=title,
        data=pairs,
        shown=["property", "name", *pairs.columns[2:-1]],
        headers={"name": "pathway"},
        meanings=COLUMNS,
    )


def _properties(name: str, title: str, links: PathwayLinks, names: MetadataColumn | None) -> Block:
    table = links.properties.assign(name=pathway_labels(links.properties["pathway"], names))
    return Table(
        name=name,
        title=title,
        caption=(
            "With so many pathways, chance alone gives an R² of "
            f"{text.score(links.rank / (links.n_rows - 1))}. Pathways also tell genomes apart, so "
            "even the adjusted R² may only show that a genome's features are alike."
        ),
        data=table.sort_values("n_pathways", ascending=False, kind="stable"),
        shown=["property", "name", "r", "q_value", "n_pathways", "r_squared", "adjusted_r_squared"],
        headers=HEADERS,
        meanings=COLUMNS,
    )


def _nulls(links: PathwayLinks) -> Row:
    largest = null_figure(
        "largest-r-null",
        "The largest correlation, against shuffled pathways",
        links.null_typical_r,
        links.typical_r,
        "median over properties of the largest |r|",
        "With many pathways, every property correlates with one of them by chance.",
    )
    mantel = null_figure(
        "pathway-mantel-null",
        "Mantel test, against shuffled pathways",
        links.null_mantel_r,
        links.mantel_r,
        "Mantel r",
        f"Do similar properties follow similar pathways? r = {text.score(links.mantel_r)}, and "
        f"shuffled pathways give {text.score(links.null_mantel_r.mean())}: "
        f"{text.p_value(links.mantel_p)}. The published form of the test gives "
        f"{text.p_value(links.published_mantel_p)}, but random pathways pass that one too.",
    )
    return Row([largest, mantel])


def _beside_pca(links: PathwayLinks, pca: PathwayLinks) -> Block:
    rows = [
        {
            "axes": name,
            "count": len(tested.properties),
            "with_a_pathway": _linked(tested),
            "significant_pairs": len(tested.significant),
            "largest_r": tested.typical_r,
            "adjusted_r_squared": tested.properties["adjusted_r_squared"].median(),
            "rows": tested.n_rows,
        }
        for name, tested in (("properties", links), ("PCA loadings", pca))
    ]
    return Table(
        name="beside-pca",
        title="Beside PCA of the same features",
        data=pd.DataFrame(rows),
        headers=HEADERS | {"largest_r": "typical best r", "rows": "features or genomes"},
        meanings={
            "axes": "What was tested.",
            "count": "The number of axes.",
            "with_a_pathway": "Axes with at least one significant pathway.",
            "significant_pairs": "Significant pairs of an axis and a pathway.",
            "largest_r": "The median over axes of the largest |r|.",
            "adjusted_r_squared": "The median over axes of the adjusted R².",
            "rows": "The features, or genomes, that were tested.",
        },
    )
