"""Which pathways hold more of a network's metabolites than chance gives."""

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_nonlinear.algorithms.enrichment import Library
from q2_nonlinear.analyses.metabolites import Multilayer
from q2_patterns.design.significance import SIGNIFICANT, permutation_p
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.runtime.work import seeded
from q2_patterns.study import LeftOut

N_SHOWN = 3  # As in the paper's figures.
OTHER_PATHWAYS = "other significant pathways"
UNIVERSES = {
    "interactions": "the metabolites in both the pathways and the interaction table",
    "library": "all metabolites of the pathways",
}


@stored
@dataclass(frozen=True)
class Enrichment(Multilayer):
    """The test of each pathway, and the network with its metabolites grouped by the outcome."""

    # By pathway: title, size, hits, expected, p_value, q_value, random_genera_p, metabolites.
    pathways: pd.DataFrame
    shares: pd.DataFrame  # taxon, grouping, group, metabolites, share
    universe_size: int
    query_size: int

    def __post_init__(self) -> None:
        super().__post_init__()
        require_columns(self.pathways, "pathways", "title", "size", "hits", "p_value", "q_value")
        require_columns(self.shares, "shares", "taxon", "grouping", "group", "share")

    @property
    def enriched(self) -> pd.Index:
        return _enriched(self.pathways)


def _enriched(tests: pd.DataFrame) -> pd.Index:
    """The q-value takes metabolites for independent draws, so random genera give the verdict."""
    return tests.index[tests["random_genera_p"] <= SIGNIFICANT]


def enrich_pathways(
    network: Multilayer,
    pathways: pd.DataFrame,
    metabolite_edges: pd.DataFrame | None,
    metabolite_classes: pd.Series | None,
    universe: str,
    shown_pathways: list | None,
    permutations: int,
    random_state: int,
) -> Enrichment:
    known = set(network.repertoires["metabolite"])
    pathways = pathways.assign(metabolite=_respelled(pathways["metabolite"], known, "pathways"))
    library = set(pathways["metabolite"])
    among = library if universe == "library" else library.intersection(known)
    query = set(network.metabolites)
    tests = _tests(network, pathways, among, permutations, random_state)
    significant = _enriched(tests)

    groupings = {"pathway": _pathway_groups(pathways, significant, shown_pathways)}
    if metabolite_classes is not None:
        groupings["class"] = _classes(metabolite_classes, known)
    nodes = _grouped(network, groupings)
    edges = network.edges
    if metabolite_edges is not None:
        drawn = significant.union(shown_pathways or [])
        edges = _with_pathway_edges(network, metabolite_edges, pathways, drawn)
    record = network.record.noting(
        {
            "universe": f"{UNIVERSES[universe]} ({len(among):,})",
            "seed of random genera": random_state,
        },
        cautions=_cautions(network, universe, library),
        left_out=[LeftOut("metabolite", "in no pathway", tuple(sorted(query - library)))],
    )
    changed = {
        "nodes": nodes,
        "edges": edges,
        "record": record,
        "summary": _summary(network, tests),
    }
    return Enrichment(
        **vars(network) | changed,
        pathways=tests,
        shares=_shares(nodes, network.edges, list(groupings)),
        universe_size=len(among),
        query_size=len(query & among),
    )


def _respelled(names: pd.Series, known: Iterable[str], source: str | None = None) -> pd.Series:
    """`names`, with those that differ from a known one only in letter case spelled like it."""
    known = set(known)
    by_letters = {name.casefold(): name for name in sorted(known)}
    names = names.map(lambda name: name if name in known else by_letters.get(name.casefold(), name))
    if source and known.isdisjoint(names):
        raise ValueError(
            f"No metabolite of `{source}` is in the interaction table. Metabolites are matched by "
            f"name, so give both the same names. It has {some_of(names.unique())}; the table has "
            f"{some_of(sorted(known))}."
        )
    return names


def _tests(
    network: Multilayer, pathways: pd.DataFrame, universe: Set[str], draws: int, random_state: int
) -> pd.DataFrame:
    grouped, query = pathways.groupby("pathway"), set(network.metabolites)
    library = Library({name: set(members) for name, members in grouped["metabolite"]}, universe)
    found = library.test(query)
    by_genus = network.repertoires.groupby("genus")["metabolite"].agg(set)
    repertoires = list(by_genus[list(network.study_genera or by_genus.index)])
    rng = seeded(random_state, "genera")
    best = library.best_of_random_genera(repertoires, network.n_genera, draws, rng)
    tests = pd.DataFrame(
        {
            "title": grouped["title"].first()[list(library.members)],
            "size": library.sizes,
            "hits": found.hits,
            "expected": found.expected,
            "p_value": found.p_values,
            "q_value": found.q_values,
            # On a log scale, so that tiny p-values are not taken for ties.
            "random_genera_p": permutation_p(_surprise(found.p_values), _surprise(best)),
            "metabolites": ["; ".join(sorted(own & query)) for own in library.members.values()],
        }
    )
    return tests.rename_axis("pathway").sort_values("p_value", kind="stable")


def _surprise(p_values: np.ndarray) -> np.ndarray:
    return -np.log(np.maximum(p_values, 1e-300))


def _pathway_groups(pathways: pd.DataFrame, significant: pd.Index, shown: list | None) -> pd.Series:
    """By metabolite: the first of the shown pathways that holds it, or one group for the rest."""
    titles = pathways.groupby("pathway")["title"].first()
    if unknown := [name for name in shown or [] if name not in titles.index]:
        raise ValueError(
            f"Give `shown_pathways` only ids of `pathways`. It names {some_of(unknown)}, and the "
            f"pathways' ids are {some_of(titles.index)}."
        )
    shown = list(dict.fromkeys(shown or significant[:N_SHOWN]))
    labels = {name: f"{place}. {titles[name]}" for place, name in enumerate(shown, start=1)}
    order = pd.DataFrame({"pathway": [*shown, *significant.difference(shown)]}, dtype=object)
    first = order.merge(pathways, on="pathway").drop_duplicates("metabolite")
    return first.set_index("metabolite")["pathway"].map(lambda p: labels.get(p, OTHER_PATHWAYS))


def _classes(classes: pd.Series, known: Iterable[str]) -> pd.Series:
    classes = classes.set_axis(_respelled(classes.index.to_series(), known, "metabolite_classes"))
    return classes[~classes.index.duplicated()]


def _grouped(network: Multilayer, groupings: dict[str, pd.Series]) -> pd.DataFrame:
    """The nodes, drawn by the first grouping that says anything about them."""
    columns = {
        name: network.metabolites.map(groups.to_dict().get).reindex(network.nodes.index).fillna("")
        for name, groups in groupings.items()
    }
    drawn = next((c for c in columns.values() if (c != "").any()), network.nodes["group"])
    return network.nodes.assign(**columns, group=drawn)


def _with_pathway_edges(
    network: Multilayer, pairs: pd.DataFrame, pathways: pd.DataFrame, significant: pd.Index
) -> pd.DataFrame:
    if not pairs["pathway"].isin(pathways["pathway"]).any():
        raise ValueError(
            "`metabolite_edges` and `pathways` must use the same ids. The first is for the "
            f"pathways {some_of(pairs['pathway'].unique())}, and `pathways` has "
            f"{some_of(pathways['pathway'].unique())}."
        )
    node_of = {name: node for node, name in network.metabolites.items()}
    pairs = pairs[pairs["pathway"].isin(significant)]
    ends = (_respelled(pairs[end], node_of) for end in ("metabolite_a", "metabolite_b"))
    joined = {
        tuple(sorted((node_of[one], node_of[other])))
        for one, other in zip(*ends, strict=True)
        if one != other and one in node_of and other in node_of
    }
    if not joined:
        return network.edges
    edges = pd.DataFrame(sorted(joined), columns=["source", "target"])
    edges = edges.assign(weight=1.0, frustrated=False, kind="metabolite-metabolite", activity="")
    return pd.concat([network.edges, edges], ignore_index=True)


def _shares(nodes: pd.DataFrame, edges: pd.DataFrame, groupings: list[str]) -> pd.DataFrame:
    links = edges[edges["kind"] == "taxon-metabolite"]
    totals = links["source"].value_counts()
    rows = [
        (taxon, grouping, group, count, count / totals[taxon])
        for grouping in groupings
        for (taxon, group), count in links.groupby(["source", links["target"].map(nodes[grouping])])
        .size()
        .items()
        if group
    ]
    return pd.DataFrame(rows, columns=["taxon", "grouping", "group", "metabolites", "share"])


def _cautions(network: Multilayer, universe: str, library: Set[str]) -> Iterator[str]:
    query = set(network.metabolites)
    if universe == "library":
        yield (
            "The universe holds metabolites that no taxon could have been linked to. With it, "
            "random sets of genera usually have a small q-value too."
        )
    if 2 * len(query & library) < len(query):
        yield (
            f"Only {len(query & library):,} of the {len(query):,} metabolites are in any pathway. "
            "They are matched by name: check that both files name them alike."
        )


def _summary(network: Multilayer, tests: pd.DataFrame) -> str:
    if network.metabolites.empty:
        return f"There are no metabolites to test. {network.summary}"
    if not tests["hits"].any():
        return "None of the network's metabolites is in a pathway."
    count, best = len(_enriched(tests)), tests.iloc[0]
    pathways = counted(len(tests), "pathway")
    rivals = f"random sets of {counted(network.n_genera, 'genus', 'genera')} from the same study"
    evidence = (
        f"{best['title']}, with {best['hits']:,} of its {best['size']:,} metabolites where "
        f"{best['expected']:.1f} are expected (p = {best['random_genera_p']:.2g}, corrected for "
        "all pathways)"
    )
    if not count:
        return (
            f"None of {pathways} is clearly more enriched than in {rivals}. The closest is "
            f"{evidence}."
        )
    return (
        f"{count:,} of {pathways} {'is' if count == 1 else 'are'} more enriched than in {rivals}. "
        f"The strongest is {evidence}."
    )
