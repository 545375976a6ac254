import numpy as np
import pandas as pd
import pytest
import qiime2
from scipy import sparse, stats

from q2_patterns.linalg.ordination import to_ordination
from q2_patterns.runtime.work import seeded
from q2_rulemine.actions.kpca import kpca
from q2_rulemine.actions.kruskal_wallis import kruskal_wallis
from q2_rulemine.actions.sign_groups import kpca_groups, sign_groups
from q2_rulemine.algorithms.feature_shuffles import shuffle_features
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
    _, found = kpca_groups(table, normalization="none", sigma=0.135)
    assert pd.crosstab(found.labels, truth).max(axis=1).tolist() == [30] * 4
    assert found.groups["stability"].min() > 0.9 and found.checks.p_value == 1 / 21
    tests = kruskal_wallis(table, as_column(found), clusters=found, normalization="none")
    beyond = tests.features.query("null_p_value <= 0.05").index
    assert sorted(beyond) == [f"f{column:04}" for column in range(15)]


def test_groups_in_noise_are_unstable_and_their_tests_match_the_null():
    table = build.table(np.random.default_rng(0).normal(10, 1, (120, 30)))
    _, found = kpca_groups(table, normalization="none")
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
    shuffled = shuffle_features(values, subjects, seeded(0)).toarray()
    held = [{frozenset(column) for column in shuffled[subjects == s].T} for s in range(3)]
    assert held[0] == held[1] == {frozenset({0, 2}), frozenset({1, 3})}
    assert held[2] == {frozenset({4, 5, 6})} and set(shuffled[4]) == {4, 5, 6}


@pytest.mark.parametrize(("subjects", "n_ways"), [(None, 6 * 5 * 4), (np.arange(6) // 2, 6 * 4)])
def test_every_placing_of_a_sparse_feature_is_as_likely_whatever_the_last_ones(subjects, n_ways):
    values = sparse.csr_matrix(np.tile([[1.0], [2], [0], [3], [0], [0]], 6000))
    shuffled = shuffle_features(values, subjects, seeded(0)).toarray()
    _, ways, counts = np.unique(shuffled, axis=1, return_inverse=True, return_counts=True)
    assert counts.size == n_ways and stats.chisquare(counts).pvalue > 0.001
    assert np.mean(np.diff(ways.ravel()) == 0) == pytest.approx(1 / n_ways, rel=0.4)


def test_h_matches_scipy_with_zeros_ties_and_negative_values():
    rng = np.random.default_rng(0)
    values = np.c_[rng.poisson(0.5, 40), rng.integers(-2, 3, 40), rng.normal(size=40), [7] * 40]
    classes = np.arange(40) % 3
    tests = kruskal_wallis(build.table(values), build.column(classes), normalization="none")
    expected = [stats.kruskal(*(x[classes == c] for c in range(3))) for x in values.T[:3]]
    found = tests.features.sort_index()[["statistic", "p_value"]]
    np.testing.assert_allclose(found, [*expected, (0, 1)])
    assert not tests.descriptive


def test_with_subjects_repeated_samples_earn_no_significance():
    rng = np.random.default_rng(0)
    table = build.table(np.repeat(rng.normal(10, 1, (12, 50)), 8, axis=0) + rng.random((96, 50)))
    classes, subjects = build.column(np.arange(96) // 48), build.column(np.arange(96) // 8)
    naive, aware = (
        (kruskal_wallis(table, classes, subjects=column).features["q_value"] <= 0.05).sum()
        for column in (None, subjects)
    )
    assert naive > 10 and aware == 0


def test_clusters_must_be_the_groups_that_are_tested():
    table, truth = planted()
    with pytest.raises(ValueError, match="disagree on the group of 120 samples"):
        kruskal_wallis(table, build.column(truth), clusters=sign_groups(kpca(table)))


@pytest.mark.parametrize("dataset", ["metabolome-cachexia", "metabolome-sacurine", "skin-hmp-386"])
def test_groups_match_kernlab(shared, dataset):
    normalization = "relative" if dataset.startswith("skin") else "pqn"
    found = sign_groups(kpca(shared.table(dataset), sigma=0.135, normalization=normalization))
    expected = shared.reference(f"rulemine/{dataset}.kpca-scores.tsv", index_col=0)
    assert found.labels.to_dict() == expected["anova_group"].to_dict()


@pytest.mark.parametrize("dataset", ["metabolome-cachexia", "metabolome-sacurine"])
def test_pqn_and_kruskal_wallis_match_r(shared, dataset):
    groups = shared.reference(f"rulemine/{dataset}.kpca-scores.tsv", index_col=0)["anova_group"]
    tests = kruskal_wallis(
        shared.table(dataset), build.column(groups, groups.index), normalization="pqn"
    )
    expected = shared.reference(f"rulemine/{dataset}.kruskal.tsv", index_col=0)
    found = tests.features.loc[expected.index, ["statistic", "p_value", "q_value"]]
    np.testing.assert_allclose(found, expected, rtol=1e-6)

    divisors = shared.reference(f"rulemine/{dataset}.pqn.tsv", index_col=0)["divisor"]
    normalized = shared.frame(dataset).div(divisors, axis="index")
    wanted = normalized.loc[tests.samples.index, tests.top_features.index]
    np.testing.assert_allclose(tests.top_values, wanted, rtol=1e-8)
