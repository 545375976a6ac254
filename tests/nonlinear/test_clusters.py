"""Markov clustering, and the `mc_mcl` action."""

import numpy as np
import pandas as pd
import pytest
import qiime2
from scipy.stats import spearmanr
from sklearn.metrics import adjusted_rand_score

from q2_nonlinear.actions.clusters import mc_mcl
from q2_nonlinear.algorithms import markov_kernels
from q2_nonlinear.algorithms.clustering import search_inflation, search_the_gap
from q2_nonlinear.algorithms.markov import Partition
from q2_nonlinear.analyses.agreement import compare_clusters
from q2_nonlinear.analyses.clusters import Clustering
from q2_nonlinear.reports import clusters as report
from q2_patterns.design.design import Design
from q2_patterns.plugin.examples import (
    FEATURE_IDS,
    IS_CASE,
    SAMPLE_IDS,
    simulated_metadata,
    simulated_table,
)
from q2_patterns.runtime import memory
from tests.support import build
from tests.support.gastric import MUCOSA

NONLINEAR = build.actions("nonlinear")
COUNTS = simulated_table().matrix_data.T.toarray()
# Three pairs of samples with no feature in common: the graph falls into three pieces.
ISLANDS = np.kron(np.eye(3), [[5, 6], [6, 5]])


def clustering(table, **options):
    return NONLINEAR["mc_mcl"](table, **options).clusters.view(Clustering)


@pytest.mark.parametrize(
    ("options", "accuracy"),
    [
        ({}, 0.708),
        ({"sparsify": False, "transform": "sqrt"}, 0.667),
        ({"curvilinear": False}, 0.667),
    ],
)
def test_the_papers_accuracies(shared, options, accuracy):
    table, group = shared.table_artifact(MUCOSA), shared.column(MUCOSA, "group")
    found = clustering(table, metadata=group, normalization="log", **options)
    assert (len(found.sizes), round(found.agreement.accuracy, 3)) == (3, accuracy)


def test_agreement_matches_one_to_one():
    classes, clusters = np.array([0, 0, 0, 0, 1, 1]), np.array([0, 0, 1, 1, 2, 2])
    test, found, _ = compare_clusters(clusters, Design.of_classes(classes), 100, 0)
    assert found.accuracy == pytest.approx(4 / 6)
    assert found.adjusted_rand == pytest.approx(adjusted_rand_score(classes, clusters))
    assert found.p_value == test.p_value == pytest.approx(3 / 15)


@pytest.mark.parametrize(("size", "decay", "kept"), [(1200, 1, 1100), (12_000, 0.1, 1400)])
def test_a_wide_flow_is_capped_but_never_pruned_to_nothing(size, decay, kept):
    shares = np.exp(-decay * np.linspace(0, 1, size))
    # Sample 0 flows everywhere, and every other sample stays put.
    flow = (
        np.r_[0, size + np.arange(size)],
        np.r_[0:size, 1:size].astype(np.uint32),
        np.r_[1e-30, shares[1:] / shares[1:].sum(), np.ones(size - 1)],
    )
    _, columns, _ = markov_kernels.square(flow, 0, 1)
    assert sorted(columns) == list(range(1, kept + 1))


def test_a_missed_count_is_an_error_or_the_nearest_with_a_caution():
    table = build.table_artifact(ISLANDS)
    with pytest.raises(ValueError, match=r"gives 2 clusters.* It reached 3 .*3 connected pieces"):
        clustering(table, n_clusters=2)
    found = clustering(table, n_clusters=2, if_unreachable="nearest")
    assert list(found.samples["cluster"]) == ["C1", "C1", "C2", "C2", "C3", "C3"]
    assert found.record.cautions[0].endswith("The nearest count, 3, was taken.")


def test_a_count_that_only_the_classes_suggest_adapts():
    found = clustering(build.table_artifact(ISLANDS), metadata=build.column("aaaabb"))
    assert (len(found.sizes), found.requested, found.record.cautions) == (3, 2, ())


def test_one_cloud_is_not_called_groups_and_two_are():
    cloud = np.random.default_rng(0).normal(size=(80, 5))
    options = {
        "normalization": "none",
        "metric": "euclidean",
        "n_clusters": 2,
        "if_unreachable": "nearest",
    }
    one = mc_mcl(build.table(cloud), **options)
    cloud[:40, 0] += 7
    two = mc_mcl(build.table(cloud), **options)
    assert report.finding(one).answer.startswith("The samples show no clear gaps")
    assert report.finding(two).answer.startswith("With their labels hidden, the samples form")
    sites = qiime2.Metadata(build.column("a" * 40 + "b" * 40, name="site").to_dataframe())
    assert not mc_mcl(build.table(cloud), confounders=sites, **options).modality.groups_exist


def test_clusters_that_are_only_a_confounder_do_not_match_the_classes():
    classes = build.column(
        ["a"] * 19 + ["b"] * 5 + ["a"] * 5 + ["b"] * 19,
        np.r_[np.array(SAMPLE_IDS)[IS_CASE], np.array(SAMPLE_IDS)[~IS_CASE]],
    )
    options = {"confounders": simulated_metadata(), "confounder_columns": ["group"]}
    found = mc_mcl(simulated_table(), classes, independent_samples=True, **options)
    assert found.requested == 4
    assert found.test.unadjusted_p < 0.01 and not found.test.beats_chance
    assert "no better than chance could" in report.finding(found).answer


def test_a_number_is_compared_between_the_clusters(open_page):
    values = IS_CASE + np.random.default_rng(0).random(48)
    options = {"n_clusters": 2, "independent_samples": True, "depth": "keep"}
    (clusters,) = NONLINEAR["mc_mcl"](
        build.table_artifact(COUNTS), build.column(values, name="pH"), **options
    )
    assert clusters.view(Clustering).test.explained == pytest.approx(
        spearmanr(values, IS_CASE)[0] ** 2
    )
    assert "which differ in pH" in open_page(NONLINEAR["plot_clusters"](clusters)[0]).inner_text(
        ".answer"
    )


def test_a_count_in_the_gap_that_the_authors_search_skips_is_found():
    def partition(inflation):
        return Partition(inflation, np.arange(2 + (inflation > 1.26) + 3 * (inflation > 1.27)))

    probes = search_inflation(partition, 3)
    assert {probe.count for probe in probes} == {2, 6}
    assert search_the_gap(partition, probes, 3)[-1].count == 3
    assert search_the_gap(partition, probes, 4)[-1].inflation in (1.27, 1.271)
    assert search_the_gap(partition, search_inflation(partition, 2), 2) == []


def test_a_count_and_an_inflation_exclude_each_other():
    with pytest.raises(ValueError, match="`n_clusters` or `inflation`, not both"):
        clustering(build.table_artifact(ISLANDS), n_clusters=3, inflation=2.0)


def test_too_many_samples_are_refused_at_once(monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 8 * 48**2)
    with pytest.raises(MemoryError, match="Markov clustering of 48 samples.*filter-samples"):
        clustering(build.table_artifact(COUNTS), independent_samples=True)


def test_depth_order_and_labels_change_nothing():
    scaled = COUNTS * np.linspace(0.3, 7, len(COUNTS))[:, np.newaxis]
    other = build.table_artifact(scaled[::-1, ::-1], SAMPLE_IDS[::-1], FEATURE_IDS[::-1])
    group = simulated_metadata().get_column("group")
    labelled = clustering(build.table_artifact(simulated_table()), metadata=group)
    assert labelled.agreement.accuracy == 1
    assert clustering(other, n_clusters=2).samples["cluster"].equals(labelled.samples["cluster"])


def test_threads_change_nothing(shared):
    roll = "swiss-roll-tripartite"
    options = {"normalization": "none", "metric": "euclidean", "inflation": 1.6}
    one, two = (clustering(shared.table_artifact(roll), n_jobs=n, **options) for n in (1, 2))
    assert len(one.sizes) > 3 and one.samples.equals(two.samples)


def test_clusters_serve_as_metadata_and_keep_awkward_text(open_page):
    ids = build.AWKWARD_TEXT[:6]
    labels = build.column(np.repeat(build.AWKWARD_TEXT[6:9], 2), ids)
    (clusters,) = NONLINEAR["mc_mcl"](build.table_artifact(ISLANDS, ids), labels)
    series = clusters.view(pd.Series)
    assert list(series.index) == sorted(ids) and series.nunique() == 3
    assert clusters.view(qiime2.Metadata).get_column("cluster").to_series().equals(series)
    page = open_page(NONLINEAR["plot_clusters"](clusters)[0])
    assert set(build.AWKWARD_TEXT[6:9]) <= set(page.locator(".ytick").all_text_contents())


def test_page_without_classes_shows_the_sizes(open_page):
    (clusters,) = NONLINEAR["mc_mcl"](build.table_artifact(ISLANDS))
    page = open_page(NONLINEAR["plot_clusters"](clusters)[0])
    assert "3 clusters; the largest holds 2 of the 6" in page.inner_text(".answer")
