"""The finding on neighbours, correlated pairs and synonyms."""

from collections.abc import Sequence

import pandas as pd

from q2_patterns.data.taxonomy import feature_names, lineages
from q2_patterns.report import Block, Download, Finding, Section, Stat, Table, text
from q2_patterns.report.naming import gap_note
from q2_patterns.runtime.messages import counted, some_of
from q2_propembed.analyses.neighbors import NeighborNotes, Neighbors
from q2_propembed.reports.interpretation_parts import BY_ABUNDANCE

NAMED = 2
COLUMNS = {
    "neighbor": "The other feature's id.",
    "neighbor_name": "The other feature's readable name.",
    "rank": "1 for the nearest neighbour.",
    "similarity": "The cosine similarity of their properties: 1 if they keep the same company.",
    "spearman": "Spearman's correlation of their abundances over samples.",
}


def neighbor_finding(
    neighbors: Neighbors, taxonomy: pd.Series | None, features: Sequence[str] = ()
) -> Finding:
    closest = neighbors.closest
    names = feature_names(closest.index, taxonomy)
    pairs = closest.reset_index().sort_values("similarity", ascending=False, kind="stable")
    best, typical = pairs.iloc[0], text.score(closest["similarity"].median())
    answer = (
        f"The two features that keep the most similar company are {names[best['feature']]} and "
        f"{names[best['neighbor']]}{_similarity(best)}."
    )
    stats = [Stat("Similarity to the nearest neighbour", typical, "median over features")]
    lead: list[Block] = []
    closest_to = []
    for wanted in features:
        rows = neighbors.nearest["feature"].isin(_look_up(wanted, closest.index, taxonomy))
        own = neighbors.nearest[rows]
        lead.append(_table("look-up", f"Neighbours of {wanted}", own, names, BY_ABUNDANCE))
        closest_to.append(own.loc[own["similarity"].idxmax()])
    if closest_to:
        answer = " ".join(
            f"The feature whose company is most like that of {names[pair['feature']]} is "
            f"{names[pair['neighbor']]}{_similarity(pair)}."
            for pair in closest_to[:NAMED]
        )
    lead += [
        _table("nearest", "Each feature's nearest neighbour", pairs, names, BY_ABUNDANCE),
        Download("all-neighbours.tsv", "All neighbours of every feature (TSV)", neighbors.nearest),
        *gap_note(closest.index, taxonomy),
    ]
    methods = "Features were compared by the cosine similarity of their properties [@tataru2020]."
    sections = []
    if neighbors.correlated is not None and neighbors.synonyms is not None:
        rule, found = neighbors.record.typed(NeighborNotes).synonyms, len(neighbors.synonyms)
        answer += (
            f" “Pairs of features” lists the closest {counted(found, 'pair')} of synonyms, which "
            "keep the same company although their abundances do not correlate."
            if found
            else " No pair keeps the same company without correlating in abundance."
        )
        strongest = text.score(neighbors.correlated["spearman"].max())
        stats.append(Stat("Most correlated pair", strongest, "Spearman's ρ"))
        caption = (
            f"Pairs with {rule}. They may fill one role, or both may simply be everywhere, or "
            "rare. These are leads, not tests."
        )
        tables = [
            _table("correlated", "The most correlated pairs", neighbors.correlated, names),
            _table("synonyms", "Synonyms, the closest first", neighbors.synonyms, names, caption),
        ]
        sections.append(Section("Pairs of features", tables))
        methods += f" Pairs with {rule}, where ρ is Spearman's correlation, were taken as synonyms."
    return Finding(
        title="Neighbours",
        answer=answer,
        record=neighbors.record,
        stats=stats,
        numbers={"Median similarity to the nearest neighbour": closest["similarity"].median()},
        lead=lead,
        sections=sections,
        methods=methods,
    )


def _similarity(pair: pd.Series) -> str:
    return f" (cosine similarity {text.score(pair['similarity'])} out of 1)"


def _look_up(wanted: str, ids: pd.Index, taxonomy: pd.Series | None) -> Sequence[str]:
    if wanted in ids:
        return [wanted]
    known = lineages(ids, taxonomy).str.casefold() + " " + ids.str.casefold()
    words = wanted.casefold().split()
    found = ids[[bool(words) and all(word in about for word in words) for about in known]]
    if found.empty:
        raise ValueError(
            f"`features` names {wanted!r}, which is neither a feature id nor part of a lineage in "
            f"`taxonomy`. Give one of those. The embedding's ids are {some_of(ids)}."
        )
    return found


def _table(
    name: str, title: str, pairs: pd.DataFrame, names: pd.Series, caption: str = ""
) -> Table:
    labels = {"name": pairs["feature"].map(names), "neighbor_name": pairs["neighbor"].map(names)}
    return Table(
        name=name,
        title=title,
        caption=caption,
        data=pd.concat([pd.DataFrame(labels), pairs], axis="columns").reset_index(drop=True),
        shown=["name", "neighbor_name", *pairs.columns.drop(["feature", "neighbor"])],
        headers={"name": "feature", "neighbor_name": "neighbour", "spearman": "Spearman's ρ"},
        hover={"name": "feature", "neighbor_name": "neighbor"},
        meanings=COLUMNS,
    )
