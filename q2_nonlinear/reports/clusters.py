"""The sections that show Markov clusters."""

import pandas as pd

from q2_nonlinear.analyses.clusters import Clustering
from q2_nonlinear.reports.ordination import map_widget
from q2_patterns.report import (
    Answer,
    Block,
    Details,
    Figure,
    Row,
    Section,
    Stat,
    Stats,
    Table,
    plots,
    text,
)
from q2_patterns.report.run import cautions, methods_section, record_section
from q2_patterns.runtime.messages import counted
from q2_patterns.stats.significance import SIGNIFICANT

MAX_CLUSTERS_SHOWN = 12
# Below this, an adjusted Rand index is weak however significant.
CLEAR_AGREEMENT = 0.5


def page(result: Clustering) -> list[Section]:
    opening = [Answer(answer(result)), Stats(stats(result)), *cautions(result.record)]
    return [
        Section("Answer", opening),
        *sections(result),
        record_section(result.record),
        methods_section(methods(result), "q2_nonlinear", citations(result)),
    ]


def answer(result: Clustering) -> str:
    found = f"{result.method} puts the samples in {counted(len(result.sizes), 'cluster')}"
    agreed = result.agreement
    if agreed is None:
        largest = result.sizes["samples"].iloc[0]
        return f"{found}; the largest holds {largest:,} of the {len(result.samples):,}."
    classes = f"the classes of {result.record.column}"
    if agreed.p_value > SIGNIFICANT:
        verdict = f"match {classes} no better than chance could"
    else:
        verdict = f"{'largely' if agreed.adjusted_rand >= CLEAR_AGREEMENT else 'partly'} "
        verdict += f"match {classes}"
    return (
        f"{found}. Clusters {verdict} (adjusted Rand index {text.score(agreed.adjusted_rand)}, "
        f"{text.p_value(agreed.p_value)})."
    )


def stats(result: Clustering) -> list[Stat]:
    shown = [Stat("Clusters", f"{len(result.sizes):,}", f"at inflation {result.inflation:g}")]
    if (agreed := result.agreement) is not None:
        shown += [
            Stat(
                "Cluster accuracy",
                text.score(agreed.accuracy),
                f"best one-to-one matching; chance {text.score(agreed.chance_accuracy)}",
            ),
            Stat(
                "Adjusted Rand index",
                text.score(agreed.adjusted_rand),
                f"chance 0; {text.p_value(agreed.p_value)}",
            ),
        ]
    return shown


def sections(result: Clustering) -> list[Section]:
    widget = map_widget(
        "clusters",
        f"Clusters on {result.map.name}",
        result.map,
        result.samples,
        "The map only shows the clusters: they were found from all the distances, not these axes.",
    )
    summary = _sizes(result) if result.agreement is None else _against_classes(result)
    blocks: list[Block] = [Row([widget, summary])]
    if result.requested is not None:
        blocks.append(Details("The search for the inflation", [_probes(result)]))
    return [Section("Clusters", blocks)]


def methods(result: Clustering) -> str:
    settings = result.record.settings
    name = {"MC-MCL": "minimum curvilinear Markov clustering", "MCL": "Markov clustering"}
    cutoff = "no cut-off" if result.cutoff is None else f"a similarity cut-off of {result.cutoff:g}"
    paragraph = (
        f"Samples were grouped by {name[result.method]} ({result.method}; Van Dongen 2008; Durán "
        f"et al. 2021) of {settings['clustering metric']} distances after "
        f"{settings['normalisation']} normalisation, with {cutoff} and inflation "
        f"{result.inflation:g}"
    )
    if result.requested is not None:
        paragraph += f", found by searching for {counted(result.requested, 'cluster')}"
    if result.requested not in (None, len(result.sizes)):
        paragraph += f" and taking the nearest count reached, {len(result.sizes):,}"
    if result.agreement is None:
        return f"{paragraph}."
    return (
        f"{paragraph}. Agreement with the classes was measured by the adjusted Rand index and "
        f"tested against {result.record.validation}."
    )


def citations(result: Clustering) -> list[str]:
    return ["duran2021", "vandongen2008"]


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


def _against_classes(result: Clustering) -> Figure:
    assert result.agreement is not None
    classes = pd.Index(list(result.record.class_sizes), name="class")
    counts = pd.DataFrame(result.agreement.counts, classes, list(result.sizes.index))
    return Figure(
        name="clusters-against-classes",
        title="Clusters against classes",
        caption=f"Counts of samples, shaded by their share of the class.{_of_all(result)}",
        plot=plots.cross_table(
            counts.iloc[:, :MAX_CLUSTERS_SHOWN], str(result.record.column), "cluster"
        ),
        data=counts,
        meanings={"*": "The class's samples in this cluster."},
    )


def _probes(result: Clustering) -> Table:
    return Table(
        name="inflation-search",
        title="Inflations tried",
        caption=f"The graph has {counted(result.n_components, 'connected piece')}, and there "
        "cannot be fewer clusters. Another inflation that gives the same count may split the "
        "samples differently.",
        data=result.probes.assign(inflation=result.probes["inflation"].map("{:g}".format)),
        meanings={"inflation": "The inflation.", "clusters": "How many clusters it gave."},
    )
