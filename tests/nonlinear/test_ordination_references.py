"""MCE, PSI, Sammon and MCL against the original programs' stored answers."""

import functools

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from q2_nonlinear.algorithms.clustering import search_inflation
from q2_nonlinear.algorithms.curvilinear import curvilinear_distances
from q2_nonlinear.algorithms.distances import table_distances
from q2_nonlinear.algorithms.markov import MarkovFlow
from q2_nonlinear.algorithms.ordinations import ordinations
from q2_nonlinear.algorithms.psi import separation
from q2_nonlinear.algorithms.ranking import best_null, p_values
from q2_nonlinear.algorithms.settings import Setting
from q2_nonlinear.algorithms.similarity import similarity_graph
from q2_nonlinear.algorithms.tree import spanning_tree
from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes
from q2_patterns.runtime.work import seeded
from tests.support.gastric import AMIR4, MUCOSA, classes, normalized


def rows(shared, name, count):
    table = shared.reference(f"nonlinear/{name}.tsv", dtype={"partition": str})
    assert len(table) == count
    return list(table.itertuples())


def points(dataset, normalisation, method, metric):
    values = normalized(dataset, normalisation)
    if method == "HD":
        return values
    metric = "euclidean" if pd.isna(metric) else metric
    setting = Setting(method.removeprefix("nc").lower(), "", metric, not method.startswith("nc"))
    return ordinations(values, [setting], 2)[0].coordinates


@functools.cache
def distances_and_tree(dataset, normalisation, metric):
    distances = table_distances(normalized(dataset, normalisation), metric)
    return distances, spanning_tree(distances)


def flow_and_cutoff(row, transform):
    distances, tree = distances_and_tree(row.dataset, row.normalisation, row.metric)
    form = {"curvilinear": row.graph != "MCL", "sparsify": row.graph.endswith("sparse")}
    graph = similarity_graph(distances, tree, **form, transform=transform.removesuffix("1p"))
    return MarkovFlow(graph), graph.cutoff


def by_first_appearance(partition):
    return ",".join(str(code + 1) for code in pd.factorize(partition.clusters)[0])


def test_every_mce_case(shared):
    stored = shared.reference("nonlinear/mce-coordinates.tsv", dtype={"sample": str})
    for case in rows(shared, "mce-cases", 54):
        setting = Setting("mce", "", case.metric, case.centred)
        (axes,) = ordinations(normalized(case.dataset, case.normalisation), [setting], 3)
        wanted = stored[stored["case"] == case.case].set_index("sample").drop(columns="case")
        wanted = wanted.loc[shared.table(case.dataset).ids()].to_numpy()
        turned = axes.coordinates * np.sign((axes.coordinates * wanted).sum(axis=0))
        assert np.abs(turned - wanted).max() <= 1e-7 * np.abs(wanted).max(), case
        assert axes.eigenvalues == pytest.approx([case.sigma1, case.sigma2, case.sigma3], rel=1e-8)
        tree = distances_and_tree(case.dataset, case.normalisation, case.metric)[1]
        assert tree.lengths.sum() == pytest.approx(case.mst_length, rel=1e-8)
        assert curvilinear_distances(tree).max() == pytest.approx(case.kernel_max, rel=1e-8)


def test_every_psi_row(shared):
    for row in rows(shared, "psi", 120):
        names, codes = classes(row.dataset, row.column)
        first = [names.index(name) for name in row.positive_order.split(",")]
        order = list(dict.fromkeys([*first, *Classes(tuple(names), codes).positive_order]))
        scored = points(row.dataset, row.normalisation, row.method, row.metric)
        found = separation(scored, codes, order, np.empty((0, codes.size), int))
        wanted = [row.psi_roc, row.psi_pr, row.psi_mcc, row.psi_p]
        assert found.psi == pytest.approx(wanted, abs=1e-8), row
        assert found.psi[3] == pytest.approx(row.psi_p, rel=1e-6), row


def test_enumerated_trustworthiness_counts_ties(shared):
    codes = classes(AMIR4, "ppi")[1]
    for row in rows(shared, "trustworthiness", 10)[:8]:
        subjects = classes(AMIR4, "subject")[1] if row.null == "within subject" else None
        shuffles = Design.of_classes(codes, subjects).shuffles(20_000, seeded(0))
        scored = points(AMIR4, row.normalisation, row.method, row.metric)
        found = separation(scored, codes, [0, 1], shuffles.labels)
        assert len(found.null) == row.draws
        assert found.null[:, 0].mean() == pytest.approx(row.null_mean, abs=1e-8)
        assert p_values([found], shuffles.exact)[0, 0] == row.at_least / row.draws


def test_random_trustworthiness_of_the_headline_and_of_the_best_of_16(shared):
    alone, best = rows(shared, "trustworthiness", 10)[8:]
    codes = classes(MUCOSA, "group")[1]
    shuffled = Design.of_classes(codes).shuffles(1000, seeded(0)).labels
    found = [
        separation(points(MUCOSA, normalisation, method, metric), codes, [2, 1, 0], shuffled)
        for normalisation in ("DCS", "none", "DRS", "LOG")
        for method in ("ncMCE", "MCE")
        for metric in ("pearson", "spearman")
    ]
    for null, row in ((found[0].null, alone), (best_null(found), best)):
        assert null[:, 0].mean() == pytest.approx(row.null_mean, abs=0.01)
    assert p_values(found, exact=False)[0, 0] < 0.003


def test_sammon_stress_is_within_5_percent_of_mass(shared):
    for row in rows(shared, "sammon", 4):
        wanted = pdist(normalized(row.dataset, row.normalisation).toarray())
        mapped = pdist(points(row.dataset, row.normalisation, "Sammon", None))
        assert ((wanted - mapped) ** 2 / wanted).sum() / wanted.sum() <= 1.05 * row.stress, row


def test_every_partition_at_a_fixed_inflation(shared):
    for row in rows(shared, "mcl-fixed-inflation", 64):
        partition = flow_and_cutoff(row, "sqrt")[0].partition(row.inflation)
        assert by_first_appearance(partition) == row.partition, row


def test_every_search_for_an_inflation(shared):
    for row in rows(shared, "mcl-search", 104):
        flow, cutoff = flow_and_cutoff(row, row.transform)
        last = search_inflation(flow.partition, row.requested)[-1]
        assert cutoff == (None if pd.isna(row.cutoff) else row.cutoff), row
        assert (flow.n_components, last.inflation) == (row.components, row.inflation), row
        assert by_first_appearance(last) == row.partition, row
