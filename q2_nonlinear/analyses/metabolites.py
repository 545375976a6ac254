"""Joins a network's taxa to what their genera consume and produce."""

from collections.abc import Iterable, Set
from dataclasses import dataclass, field, replace

import pandas as pd

from q2_nonlinear.analyses.networks import PCCorr
from q2_patterns.data.lineage import genus_of_species, plain_genera, without_candidatus
from q2_patterns.data.taxonomy import (
    feature_names,
    lineages,
    named_ranks,
)
from q2_patterns.results.network import Network
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.study import LeftOut, Record

# What a table of microbe-metabolite interactions can say that an organism does.
ACTIVITIES = ("consumption", "production", "degradation")


@stored
@dataclass(frozen=True)
class Multilayer(Network):
    """Taxa in layer 1 and metabolites in layer 2. An edge's `kind` says which it joins."""

    unmatched: pd.DataFrame  # by id: lineage, reason
    repertoires: pd.DataFrame  # Every pair of `genus` and `metabolite` in the interaction table.
    n_genera: int  # How many of those genera the taxa stand for.
    # Those that the study's features belong to, which random sets are drawn from; if none, all.
    study_genera: tuple[str, ...] = field(default=(), kw_only=True)
    # By id: lineage, genus. These taxa match only without a database's suffix.
    loosely_matched: pd.DataFrame | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_columns(self.nodes, "nodes", "layer", "group", "feature")
        require_columns(self.edges, "edges", "kind")
        require_columns(self.repertoires, "repertoires", "genus", "metabolite")

    @property
    def metabolites(self) -> pd.Series:
        """Their names, by node id."""
        return self.nodes.loc[self.nodes["layer"] == 2, "feature"]


def link_metabolites(
    network: PCCorr,
    interactions: pd.DataFrame,
    taxonomy: pd.Series | None,
    match_higher_ranks: bool,
) -> Multilayer:
    records = microbial_records(interactions)
    known = lineages(network.tested.index, taxonomy)
    listed = set(records["genus"])
    _require_overlap(known, listed, taxonomy is not None)
    others = {*known, *(() if taxonomy is None else taxonomy)} if match_higher_ranks else set()
    genera = _genera_of_taxa(known, others, listed)
    own = genera[genera["taxon"].isin(network.nodes.index)]
    loose = own[own["loose"]].groupby("taxon")["genus"].agg(", ".join).map(str.title)
    return replace(
        _multilayer(network, known, own, records, _record(network, interactions)),
        study_genera=tuple(sorted(set(genera["genus"]))),
        loosely_matched=pd.DataFrame({"lineage": known[loose.index], "genus": loose}).rename_axis(
            "id"
        ),
    )


def microbial_records(interactions: pd.DataFrame) -> pd.DataFrame:
    """What microbes are known to do, with each genus in lower case."""
    records = interactions[(interactions["kind"] == "microbe") & ~interactions["negative"]]
    return records.assign(genus=records["genus"].map(without_candidatus).str.casefold())


def _genus(lineage: str) -> str:
    """Of a lineage or, for any other text, of the species or genus that it may name."""
    ranks = named_ranks(lineage)
    if "genus" in ranks:
        return without_candidatus(ranks["genus"])
    name = ranks.get("species", "") if ranks or ";" in lineage else lineage
    # Under an unnamed genus, a species in lower case is only an epithet.
    return "" if ranks and name[:1].islower() else genus_of_species(name)


def listed_genera(lineage: str, listed: Set[str]) -> set[str]:
    """Its genus if that is listed; otherwise those that its name is a database's variant of."""
    genus = _genus(lineage)
    exact = {genus.casefold()}.intersection(listed)
    return exact or {name.casefold() for name in plain_genera(genus)}.intersection(listed)


def _require_overlap(known: pd.Series, genera: Set[str], has_taxonomy: bool) -> None:
    if any(listed_genera(lineage, genera) for lineage in known):
        return
    fix = "Check that the `taxonomy` is this table's" if has_taxonomy else "Give a `taxonomy`"
    raise ValueError(
        "None of the features that the network's study tested belongs to a genus of the "
        f"interaction table. {fix}, with names down to the genus. They are known as "
        f"{some_of(known)}; the table's genera are {some_of(sorted(map(str.capitalize, genera)))}."
    )


def _genera_of_taxa(taxa: pd.Series, others: Iterable[str], listed: Set[str]) -> pd.DataFrame:
    """Rows of `taxon`, `genus` and `loose`. One without a genus gets what `others` put under it."""
    under: dict[tuple[str, str], set[str]] = {}
    for lineage in others:
        for rank_and_name in named_ranks(lineage).items():
            under.setdefault(rank_and_name, set()).update(listed_genera(lineage, listed))
    rows = []
    for lineage, own in taxa.groupby(taxa):
        genus, deepest = _genus(lineage).casefold(), [("", ""), *named_ranks(lineage).items()][-1]
        names = listed_genera(lineage, listed) if genus else under.get(deepest, set())
        loose = bool(genus) and genus not in listed
        rows += [(taxon, name, loose) for taxon in own.index for name in sorted(names)]
    return pd.DataFrame(rows, columns=["taxon", "genus", "loose"], dtype=object).astype(
        {"loose": bool}
    )


def _links(found: pd.DataFrame) -> pd.DataFrame:
    """A row per taxon and metabolite, with the number of species behind each activity."""
    pair = ["taxon", "metabolite"]
    links = found.groupby(pair)["organism"].nunique().rename("species").to_frame()
    for activity in ACTIVITIES:
        species = found[found["activity"] == activity].groupby(pair)["organism"].nunique()
        links[activity] = species.reindex(links.index, fill_value=0)
    links = links.reset_index().astype({"taxon": object, "metabolite": object})
    all_species = links["taxon"].map(found.groupby("taxon")["organism"].nunique())
    activities = [
        ", ".join(activity for activity, count in zip(ACTIVITIES, counts, strict=True) if count)
        for counts in links[list(ACTIVITIES)].to_numpy()
    ]
    return links.assign(
        weight=(links["species"] / all_species).astype(float),
        activity=pd.Series(activities, dtype=object),
    )


def _multilayer(
    network: PCCorr, known: pd.Series, genera: pd.DataFrame, records: pd.DataFrame, record: Record
) -> Multilayer:
    found = genera.merge(records, on="genus")
    links = _links(found)
    matched = network.nodes.index.isin(links["taxon"])
    taxa = _taxon_nodes(network.nodes[matched], known)
    clashes = links["metabolite"].isin(taxa.index)
    links = links.assign(
        id=links["metabolite"].mask(clashes, links["metabolite"] + " (metabolite)")
    )
    by_metabolite = links.groupby("id")
    metabolites = pd.DataFrame(
        {"layer": 2, "feature": by_metabolite["metabolite"].first(), "suffix": ""}
        | {"group": by_metabolite["activity"].agg(_activity_group)}
    )
    among_taxa = network.edges[["source", "target"]].isin(set(taxa.index)).all(axis="columns")
    links = links.rename(columns={"taxon": "source", "id": "target"}).drop(columns="metabolite")
    edges = pd.concat(
        [
            network.edges[among_taxa].assign(kind="taxon-taxon", activity=""),
            links.assign(kind="taxon-metabolite", frustrated=False),
        ],
        ignore_index=True,
    )
    unmatched = _unmatched(known[network.nodes.index[~matched]])
    left_out = LeftOut("node", "without a match in the interaction table", tuple(unmatched.index))
    return Multilayer(
        title="Taxa and their metabolites",
        nodes=pd.concat([taxa, metabolites]).rename_axis("id"),
        edges=edges,
        directed=False,
        record=record.noting(left_out=[left_out]),
        weight_meaning="between taxa, the PC-corr weight; to a metabolite, the share of species",
        color_by="higher_in",
        size_by=None,
        summary=_summary(network, len(taxa), len(metabolites)),
        unmatched=unmatched,
        repertoires=records.groupby(["genus", "metabolite"]).size().index.to_frame(index=False),
        n_genera=found["genus"].nunique(),
    )


def _taxon_nodes(nodes: pd.DataFrame, known: pd.Series) -> pd.DataFrame:
    """Each is named by its lineage, so that a page needs no taxonomy to name it."""
    own = known[nodes.index]
    # 'g__Blautia' and 'g__Blautia; s__' are one taxon, and must be told apart by their ids.
    own = own.groupby([repr(named_ranks(text) or text) for text in own]).transform("first")
    tags = " [" + feature_names(nodes.index, None) + "]"
    suffixes = tags.where(own.duplicated(keep=False), "")
    return nodes[["loading", "higher_in"]].assign(layer=1, feature=own, suffix=suffixes, group="")


def _activity_group(activities: pd.Series) -> str:
    kinds = set(", ".join(activities).split(", "))
    return "several activities" if len(kinds) > 1 else f"{kinds.pop()} only"


def _unmatched(own: pd.Series) -> pd.DataFrame:
    has_genus = own.map(_genus).astype(bool)
    reasons = has_genus.map(
        {True: "its genus is not in the interaction table", False: "it has no named genus"}
    )
    return pd.DataFrame({"lineage": own, "reason": reasons}).rename_axis("id")


def _summary(network: PCCorr, n_taxa: int, n_metabolites: int) -> str:
    if network.nodes.empty:
        return f"There are no taxa to link to metabolites. {network.summary}"
    taxa = counted(len(network.nodes), "taxon", "taxa")
    if not n_taxa:
        return f"The network has {taxa}, and none belongs to a genus of the interaction table."
    return (
        f"The interaction table covers {n_taxa:,} of the network's {taxa}, and links them to "
        f"{counted(n_metabolites, 'metabolite')}. No metabolite was measured."
    )


def _record(network: PCCorr, interactions: pd.DataFrame) -> Record:
    microbes = interactions[interactions["kind"] == "microbe"]
    negative = int(microbes["negative"].sum())
    lost_marks = (
        "The interaction table marks no record as negative. NJC19 also records what species do not "
        "do; if this is a copy that has lost those marks, some links are false."
    )
    settings = {
        "taxa from": network.title,
        "interaction table": f"{counted(len(microbes) - negative, 'record')} of "
        f"{counted(microbes['organism'].nunique(), 'microbe')}; {negative:,} negative records and "
        f"{len(interactions) - len(microbes):,} of host cells were ignored",
    }
    return network.record.noting(
        settings, cautions=[*network.doubts, *([] if negative else [lost_marks])]
    )
