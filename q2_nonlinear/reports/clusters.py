"""What a page says of Markov clusters."""

from dataclasses import dataclass

import pandas as pd

from q2_nonlinear.analyses.agreement import Agreement, ClusterTest
from q2_nonlinear.analyses.clusters import Clustering, ClusterParameters
from q2_nonlinear.reports.ordination import map_widget, normalized_values
from q2_patterns.report import (
    Block,
    Figure,
    Finding,
    Row,
    Section,
    Stat,
    Table,
    Text,
    plots,
    text,
)
from q2_patterns.report.design import allowing_for, cannot_tell, hardly_tells
from q2_patterns.runtime.messages import counted

MAX_CLUSTERS_SHOWN = 12
# Below this, an adjusted Rand index is weak however significant.
CLEAR_AGREEMENT = 0.5


def finding(result: Clustering) -> Finding:
    compared = _comparison(result)
    count = Stat("Clusters", f"{len(result.sizes):,}", f"at inflation {result.inflation:g}")
    search = Section("The search for the clusters' inflation", [_probes(result)])
    return Finding(
        title="Clusters",
        answer=" ".join(filter(None, (_whether_groups_exist(result), _answer(result, compared)))),
        record=result.record,
        stats=[count, *(compared.stats if compared else [])],
        numbers=_numbers(result),
        lead=[Row([_map(result), compared.figure if compared else _sizes(result)])],
        trust=[*_choice_of_count(result), *_without_confounders(result)],
        details=[] if result.requested is None else [search],
        methods=_methods(result),
    )


def _numbers(result: Clustering) -> dict[str, float | None]:
    numbers: dict[str, float | None] = {"Inflation of the clusters": result.inflation}
    if result.modality is not None:
        numbers["p-value of the dip test"] = result.modality.p_value
    if test := result.test:
        numbers["p-value of the clusters' link to the outcome"] = test.p_value
        numbers["R² of the clusters"] = test.explained
        numbers["R² of the clusters, by chance"] = test.chance_explained
    if agreed := result.agreement:
        numbers["Adjusted Rand index"] = agreed.adjusted_rand
        numbers["Share of samples in their group's cluster"] = agreed.accuracy
        numbers["That share, by chance"] = agreed.chance_accuracy
    return numbers


@dataclass(frozen=True)
class _Comparison:
    """How the clusters go with the outcome, in the words and the figure of its kind."""

    test: ClusterTest
    verdict: str  # Follows 'clusters, which'.
    effect: str
    stats: list[Stat]
    figure: Figure


def _comparison(result: Clustering) -> _Comparison | None:
    if result.test is None:
        return None
    if result.agreement is None:
        return _with_a_number(result, result.test)
    return _with_classes(result, result.test, result.agreement)


def _with_classes(result: Clustering, test: ClusterTest, agreed: Agreement) -> _Comparison:
    match, rand = f"match the classes of {result.record.column}", text.score(agreed.adjusted_rand)
    degree = "largely" if agreed.adjusted_rand >= CLEAR_AGREEMENT else "partly"
    verdict = f"{degree} {match}" if test.beats_chance else f"{match} no better than chance could"
    chance = f"best one-to-one matching; chance {text.percent(agreed.chance_accuracy)}"
    stats = [
        Stat("Samples in their group's cluster", text.percent(agreed.accuracy), chance),
        Stat("Adjusted Rand index", rand, "1 is a perfect match"),
    ]
    figure = _against_classes(result, agreed)
    return _Comparison(test, verdict, f"adjusted Rand index {rand}", stats, figure)


def _with_a_number(result: Clustering, test: ClusterTest) -> _Comparison:
    column, explained = result.record.column, text.score(test.explained or 0)
    verdict = f"differ in {column}"
    if not test.beats_chance:
        verdict += " no more than chance could"
    stat = Stat(f"R² of {column}", explained, f"chance {text.score(test.chance_explained or 0)}")
    return _Comparison(test, verdict, f"R² {explained}", [stat], _against_a_number(result))


def _whether_groups_exist(result: Clustering) -> str:
    if (found := result.modality) is None:
        return ""
    evidence = f"dip test, {text.p_value(found.p_value)}{allowing_for(result.record)}"
    if found.groups_exist:
        return f"With their labels hidden, the samples form distinct clusters ({evidence})."
    return (
        f"The samples show no clear gaps ({evidence}), so any clusters may only be slices of one "
        "cloud."
    )


def _answer(result: Clustering, compared: _Comparison | None) -> str:
    record, count = result.record, len(result.sizes)
    found = f"{result.method} finds {counted(count, 'cluster')}"
    if count == 1:
        return f"{result.method} leaves all the samples in one cluster."
    if compared is None:
        largest = result.sizes["samples"].iloc[0]
        return f"{found}; the largest holds {largest:,} of the {len(result.samples):,} samples."
    if hardly_tells(record) and not compared.test.beats_chance:
        against = f"Against {record.column} they have {compared.effect}."
        return f"{found}. {against} {cannot_tell(record)}"
    evidence = f"{compared.effect}; {text.p_value(compared.test.p_value)}{allowing_for(record)}"
    return f"{found}, which {compared.verdict} ({evidence})."


def _choice_of_count(result: Clustering) -> list[Block]:
    """Either way, the count is no finding."""
    if result.requested is None:
        why = (
            "It follows from `inflation`, and a lower one gives fewer. Set `n_clusters` to choose."
        )
    else:
        why = f"The method searched for {result.requested:,}. Set `n_clusters` to change that."
    return [Text(f"The data do not decide the number of clusters. {why}")]


def _without_confounders(result: Clustering) -> list[Block]:
    if result.test is None or result.test.unadjusted_p is None:
        return []
    return [
        Text(
            "Without allowing for the confounders, the clusters' link to "
            f"{result.record.column} has {text.p_value(result.test.unadjusted_p)}."
        )
    ]


def _methods(result: Clustering) -> str:
    record, parameters = result.record, result.record.typed(ClusterParameters)
    name = {"MC-MCL": "minimum curvilinear Markov clustering", "MCL": "Markov clustering"}
    cutoff = "no cut-off" if result.cutoff is None else f"a similarity cut-off of {result.cutoff:g}"
    sentences = [
        f"Samples were grouped by {name[result.method]} ({result.method}) [@vandongen2008; "
        f"@duran2021] of {parameters.metric_name} distances between "
        f"{normalized_values(parameters.normalization)}, with {cutoff} and an inflation "
        f"of {result.inflation:g}."
    ]
    if result.requested is not None:
        is_missed = result.requested != len(result.sizes)
        nearest = ", and the nearest count was taken" if is_missed else ""
        sentences.append(
            f"The inflation was found by searching for {counted(result.requested, 'cluster')}"
            f"{nearest}."
        )
    if result.modality is not None:
        sentences.append(
            "The presence of distinct groups was tested by the dip test [@hartigan1985] on the "
            "first two principal components."
        )
    if result.test is not None:
        sentences.append(
            f"The association of the clusters with {record.column} was tested by permutation."
        )
    return " ".join(sentences)


def _map(result: Clustering) -> Block:
    outcome = None if result.test is None else result.samples["class"].rename(result.record.column)
    return map_widget(
        "clusters",
        f"Clusters on {result.map.name}",
        result.map,
        [result.samples["cluster"], outcome, result.variables],
        result.record,
        "The map only shows the clusters: they were found from all the distances, not these axes.",
    )


def _of_all(result: Clustering) -> str:
    if len(result.sizes) <= MAX_CLUSTERS_SHOWN:
        return ""
    return f" The largest {MAX_CLUSTERS_SHOWN} of {len(result.sizes):,} clusters are shown."


def _sizes(result: Clustering) -> Figure:
    shown = result.sizes["samples"].head(MAX_CLUSTERS_SHOWN)
    return Figure(
        name="cluster-sizes",
        title="Cluster sizes",
        caption=_of_all(result),
        plot=plots.ranked_bars(shown.index, shown, "samples"),
        data=result.sizes,
        meanings={"cluster": "The cluster.", "samples": "How many samples it holds."},
    )


def _against_classes(result: Clustering, agreed: Agreement) -> Figure:
    classes = pd.Index(list(result.record.class_sizes), name="class")
    counts = pd.DataFrame(agreed.counts, classes, list(result.sizes.index))
    return Figure(
        name="clusters-against-classes",
        title=f"Clusters against {result.record.column}",
        caption=f"Counts of samples, shaded by their share of the row.{_of_all(result)}",
        plot=plots.cross_table(
            counts.iloc[:, :MAX_CLUSTERS_SHOWN], str(result.record.column), "cluster"
        ),
        data=counts,
        meanings={"*": "The class's samples in this cluster."},
    )


def _against_a_number(result: Clustering) -> Figure:
    column = str(result.record.column)
    shown = result.samples[result.samples["cluster"].isin(result.sizes.index[:MAX_CLUSTERS_SHOWN])]
    return Figure(
        name="clusters-against-the-number",
        title=f"{column} in each cluster",
        caption=_of_all(result),
        plot=plots.with_layout(
            plots.boxes(shown["class"], shown["cluster"], column, hover=shown.index), height=400
        ),
        data=result.samples.rename(columns={"class": "value"}),
        meanings={"cluster": "The sample's cluster.", "value": f"Its {column}."},
    )


def _probes(result: Clustering) -> Table:
    return Table(
        name="inflation-search",
        title="Inflations tried",
        caption=f"The graph has {counted(result.n_components, 'connected piece')}, and there "
        "cannot be fewer clusters. Another inflation that gives the same count may split the "
        "samples differently.",
        data=result.probes,
        formats={"inflation": "{:g}".format},
        meanings={"inflation": "The inflation.", "clusters": "How many clusters it gave."},
    )
