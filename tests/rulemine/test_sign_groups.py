import tracemalloc

import numpy as np
import pandas as pd
import pytest
import qiime2
from scipy import sparse, stats

from q2_patterns.design.design import Design
from q2_patterns.linalg.ordination import to_ordination
from q2_patterns.runtime.work import seeded
from q2_rulemine.actions.kpca import kpca
from q2_rulemine.actions.kruskal_wallis import kruskal_wallis
from q2_rulemine.actions.sign_groups import kpca_groups, sign_groups
from q2_rulemine.algorithms.feature_shuffles import shuffle_features
from q2_rulemine.analyses import kernel_groups
from q2_rulemine.reports.group_links import links_findings
from q2_rulemine.reports.sign_groups import groups_finding
from tests.support import build


def ordination(coordinates):
    coordinates = np.asarray(coordinates, dtype=float)
    ids, variances = [f"s{row:04}" for row in range(len(coordinates))], coordinates.var(axis=0)
    return to_ordination("test", ids, coordinates, variances, variances / variances.sum())


def as_column(grouping):
    return build.column(grouping.labels, grouping.labels.index, "sign_group")


def planted(n_samples=120):
    """Two independent switches, which move ten and five of thirty features."""
    rng = np.random.default_rng(0)
    switches = np.c_[np.arange(n_samples) % 2, np.arange(n_samples) // 2 % 2]
    values = rng.normal(10, 1, (n_samples, 30))
    values[:, :15] += 4 * np.repeat(switches, [10, 5], axis=1)
    return build.table(values), switches @ [1, 2]


def test_quadrants_are_named_and_zero_is_positive():
    pcoa = ordination([[3, 3], [-1, 1], [-1, -1], [1, -1], [0, 0]])
    assert sign_groups(pcoa).labels.tolist() == ["Q1", "Q2", "Q3", "Q4", "Q1"]
    pcoa.samples *= -1
    assert sign_groups(pcoa).labels.tolist() == ["Q1", "Q2", "Q3", "Q4", "Q1"]


def test_groups_serve_as_a_series_and_as_metadata():
    pcoa = qiime2.Artifact.import_data("PCoAResults", ordination([[2, 2, 2], [-1, 1, -1]]))
    (clusters,) = build.actions("rulemine")["sign_groups"](pcoa, number_of_dimensions=3)
    assert clusters.view(pd.Series).to_dict() == {"s0000": "G+++", "s0001": "G-+-"}
    assert clusters.view(qiime2.Metadata).get_column("sign_group").get_value("s0001") == "G-+-"


def test_tiny_and_empty_groups_are_reported():
    found = sign_groups(ordination([[9, 9], *[[-1, 1]] * 3, *[[-1, -1]] * 3]))
    assert found.groups["samples"].to_dict() == {"Q1": 1, "Q2": 3, "Q3": 3, "Q4": 0}
    empty, tiny = found.record.cautions
    assert "Empty groups: 'Q4'." in empty and "3 samples: 'Q1'." in tiny


def test_more_axes_than_there_are_is_an_error():
    with pytest.raises(ValueError, match="only 2 axes.*number_of_dimensions"):
        sign_groups(ordination([[1, 1], [-1, -1]]), number_of_dimensions=3)


@pytest.mark.parametrize(("strong", "n_samples", "n_axes"), [(1, 400, 1), (3, 400, 3), (3, 30, 1)])
def test_the_automatic_axes_end_at_the_gap_if_the_samples_suffice(strong, n_samples, n_axes):
    spreads = np.where(np.arange(8) < strong, 4, 1)
    pcoa = ordination(np.random.default_rng(0).normal(0, spreads, (n_samples, 8)))
    assert sign_groups(pcoa, "auto").n_axes == n_axes


def test_planted_groups_are_found_stable_and_explained():
    table, truth = planted()
    _, found = kpca_groups(table, normalization="none", sigma=0.135, number_of_dimensions=2)
    assert pd.crosstab(found.labels, truth).max(axis=1).tolist() == [30] * 4
    assert found.groups["stability"].min() > 0.9 and found.checks.p_value == 1 / 21
    tests = kruskal_wallis(table, as_column(found), clusters=found, normalization="none")
    beyond = tests.features.query("null_p_value <= 0.05").index
    assert sorted(beyond) == [f"f{column:04}" for column in range(15)]


def quick_groups(values, **settings):
    settings = {"normalization": "none", "resamples": 5, "permutations": 0} | settings
    return kpca_groups(build.table(values), **settings)[1]


@pytest.mark.parametrize("sizes", [(40, 40), (60, 20), (30, 30, 30), (40, 25, 20), (60,) * 4])
def test_the_number_of_groups_follows_the_data(sizes):
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    centers = rng.normal(0, 1.5, (len(sizes), 30))
    found = quick_groups(centers[truth] + rng.normal(20, 1, (truth.size, 30)))
    assert found.groups["samples"].tolist() == list(sizes)
    assert pd.crosstab(found.labels, truth).max(axis=1).tolist() == list(sizes)
    assert found.groups["stability"].min() > 0.9
    assert f"fall into {len(sizes)} distinct groups" in groups_finding(found).answer


def test_a_gradient_is_halved_and_not_called_groups():
    rng = np.random.default_rng(0)
    found = quick_groups(rng.normal(20, 1, (100, 30)) + rng.normal(0, 2, (100, 1)))
    assert set(found.labels) == {"G+", "G-"} and found.groups["stability"].min() > 0.75
    assert "no distinct groups" in groups_finding(found).answer


def test_groups_of_a_confounder_give_way_to_those_behind_it():
    rng, batch, kind = np.random.default_rng(0), np.arange(120) % 2, np.arange(120) // 2 % 2
    values = rng.normal(20, 1, (120, 30)) + np.outer(batch, rng.normal(0, 4, 30))
    confounders = build.metadata(batch=np.array(["a", "b"])[batch])
    found = quick_groups(values, confounders=confounders)
    assert found.checks.unadjusted.groups_exist and not found.modality.groups_exist
    found = quick_groups(values + np.outer(kind, rng.normal(0, 2, 30)), confounders=confounders)
    assert pd.crosstab(found.labels, kind).max(axis=1).tolist() == [60, 60]


def test_read_depth_makes_no_groups():
    depths = np.repeat([300, 30_000], 50)[:, None]
    counts = np.random.default_rng(0).poisson(depths * np.geomspace(1e-5, 0.1, 100))
    kept = quick_groups(counts, normalization="log-relative", depth="keep")
    assert kept.modality.groups_exist and "may be read depth" in kept.record.cautions[0]
    assert not quick_groups(counts, normalization="log-relative").modality.groups_exist


def test_variables_are_tested_between_the_groups_where_they_are_known():
    rng, kind = np.random.default_rng(0), np.arange(80) % 2
    variables = build.metadata(
        fibre=np.where(np.arange(80) < 50, 2 * kind + rng.normal(size=80), np.nan),
        diet=np.where(kind, "vegan", rng.choice(["meat", "fish"], 80)),
        salt=rng.normal(size=80),
        # Known in one group and in a few of the other, and alike in both.
        dose=np.where(kind | (np.arange(80) < 10), rng.normal(size=80), np.nan),
        barcode=[f"x{row}" for row in range(80)],
    )
    found = quick_groups(rng.normal(20, 1, (80, 20)) + 3 * kind[:, None], variables=variables)
    links = found.links.found.set_index(["feature", "level"])
    assert set(found.links.tests["feature"]) == {"fibre", "diet", "salt", "dose"}
    assert set(links.index.get_level_values(0)) == {"fibre", "diet"}
    assert links.loc[("fibre", ""), "samples"] == 50
    highest = links.loc[[("fibre", ""), ("diet", "vegan")], "higher_in"]
    assert set(highest) == {found.labels["s0001"]}


def test_with_two_people_the_closest_variable_is_named_and_the_design_cannot_tell():
    rng, site = np.random.default_rng(0), np.arange(40) % 2
    found = quick_groups(
        rng.normal(20, 1, (40, 20)) + 4 * site[:, None],
        subjects=build.column(np.arange(40) // 20),
        variables=build.metadata(site=np.array(["gut", "skin"])[site]),
    )
    (finding,) = links_findings(found)
    assert "site: gut" in finding.answer and "cannot tell" in finding.answer


def test_groups_in_noise_are_unstable_and_their_tests_match_the_null():
    table = build.table(np.random.default_rng(0).normal(10, 1, (120, 30)))
    _, found = kpca_groups(table, normalization="none", number_of_dimensions=2)
    assert not found.modality.groups_exist
    assert found.groups["stability"].max() < 0.6 and found.checks.p_value > 0.05
    tests = kruskal_wallis(table, as_column(found), clusters=found, normalization="none")
    by_chance = tests.null["significant_share"]
    assert tests.descriptive and (tests.features["q_value"] <= 0.05).sum() > 3
    assert 0.1 < by_chance.min() <= tests.significant_share <= by_chance.max()
    assert tests.features["null_p_value"].min() > 0.05


def test_features_that_only_tell_subjects_apart_are_no_structure():
    rng = np.random.default_rng(0)
    values = np.repeat(rng.normal(10, 1, (12, 30)), 8, axis=0) + rng.normal(0, 0.3, (96, 30))
    table, subjects = build.table(values), build.column(np.arange(96) // 8, name="host")
    _, naive = kpca_groups(table, normalization="none")
    _, aware = kpca_groups(table, subjects=subjects, normalization="none")
    assert naive.checks.p_value <= 0.05 < aware.checks.p_value


@pytest.mark.parametrize("normalization", ["relative", "log-relative"])
def test_sharing_a_total_is_no_structure(normalization):
    rng = np.random.default_rng(0)
    independent = np.exp(rng.normal(np.r_[7, np.zeros(19)], 1, (60, 20)))
    _, found = kpca_groups(build.table(independent), normalization=normalization, resamples=1)
    assert found.projection.proportions[0] > 0.2 and found.checks.p_value > 0.05


def test_a_shuffle_keeps_each_subjects_values_together():
    subjects = np.array([0, 1, 0, 1, 2, 2, 2])
    values = sparse.csr_matrix(np.tile([[0.0], [1], [2], [3], [4], [5], [6]], 40))
    shuffled = shuffle_features(values, Design.of(values.shape[0], subjects), seeded(0)).toarray()
    held = [{frozenset(column) for column in shuffled[subjects == s].T} for s in range(3)]
    assert held[0] == held[1] == {frozenset({0, 2}), frozenset({1, 3})}
    assert held[2] == {frozenset({4, 5, 6})} and set(shuffled[4]) == {4, 5, 6}


@pytest.mark.parametrize(("subjects", "n_ways"), [(None, 6 * 5 * 4), (np.arange(6) // 2, 6 * 4)])
def test_every_placing_of_a_sparse_feature_is_as_likely_whatever_the_last_ones(subjects, n_ways):
    values = sparse.csr_matrix(np.tile([[1.0], [2], [0], [3], [0], [0]], 6000))
    shuffled = shuffle_features(values, Design.of(values.shape[0], subjects), seeded(0)).toarray()
    _, ways, counts = np.unique(shuffled, axis=1, return_inverse=True, return_counts=True)
    assert counts.size == n_ways and stats.chisquare(counts).pvalue > 0.001
    assert np.mean(np.diff(ways.ravel()) == 0) == pytest.approx(1 / n_ways, rel=0.4)


def test_clusters_must_be_the_groups_that_are_tested():
    table, truth = planted()
    with pytest.raises(ValueError, match="disagree on the group of 120 samples"):
        kruskal_wallis(
            table, build.column(truth), clusters=sign_groups(kpca(table)), table_kind="profile"
        )


@pytest.mark.parametrize("dataset", ["metabolome-cachexia", "metabolome-sacurine", "skin-hmp-386"])
def test_groups_match_kernlab(shared, dataset):
    normalization = "relative" if dataset.startswith("skin") else "pqn"
    found = sign_groups(kpca(shared.table(dataset), sigma=0.135, normalization=normalization))
    expected = shared.reference(f"rulemine/{dataset}.kpca-scores.tsv", index_col=0)
    assert found.labels.to_dict() == expected["anova_group"].to_dict()


def test_inner_products_hold_no_second_matrix_of_all_pairs(monkeypatch):
    monkeypatch.setattr(kernel_groups, "PRODUCTS_PER_TASK", 50_000)
    table = sparse.hstack([sparse.random(1000, 300, 0.05, random_state=0), np.ones((1000, 2))])
    tracemalloc.start()
    products = kernel_groups._inner_products(table, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(products, (table @ table.T).toarray())
    assert peak < 1.25 * products.nbytes
