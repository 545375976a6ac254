import numpy as np
import pytest
from scipy import stats

from q2_rulemine.actions.kruskal_wallis import kruskal_wallis
from q2_rulemine.reports import kruskal_wallis as report
from tests.support import build

AS_IN_R = {"p_value_method": "chi-square"}


def test_rare_features_of_a_small_class_are_no_findings():
    table = build.table(np.random.default_rng(0).poisson([5, *[0.03] * 400], (100, 401)))
    settings = {"metadata": build.column(1 * (np.arange(100) < 6)), "normalization": "none"}
    assert len(kruskal_wallis(table, **settings, **AS_IN_R).differing) > 0
    assert kruskal_wallis(table, **settings).differing.empty


def test_a_perfect_marker_among_many_features_is_found_with_subjects():
    subjects = np.arange(60) // 3
    values = np.random.default_rng(0).random((60, 500))
    values[:, 0] += subjects % 2
    columns = {"metadata": build.column(subjects % 2), "subjects": build.column(subjects)}
    tests = kruskal_wallis(build.table(values), **columns, normalization="none")
    assert "f0000" in report.tests_finding(tests, None).answer
    assert tests.differing.index[0] == "f0000"


def test_features_are_counted_with_and_without_a_confounder():
    rng, site = np.random.default_rng(0), np.arange(100) % 2
    classes = site ^ (np.arange(100) % 10 < 2)
    values = rng.normal(size=(100, 6)) + 4 * np.c_[classes, np.tile(site, (5, 1)).T]
    confounders = build.metadata(site=np.array(["north", "south"])[site])
    tests = kruskal_wallis(
        build.table(values), build.column(classes), normalization="none", confounders=confounders
    )
    assert tests.differing.index[0] == "f0000" and tests.n_unadjusted == 6


def test_three_cages_a_side_cannot_tell():
    cages = np.arange(30) // 5
    table = build.table(np.random.default_rng(0).random((30, 4)) + np.c_[cages % 2])
    columns = {"metadata": build.column(cages % 2), "subjects": build.column(cages)}
    tests = kruskal_wallis(table, **columns, normalization="none")
    assert "cannot tell" in report.tests_finding(tests, None).answer


def test_h_matches_scipy_with_zeros_ties_and_negative_values():
    rng = np.random.default_rng(0)
    values = np.c_[rng.poisson(0.5, 40), rng.integers(-2, 3, 40), rng.normal(size=40), [7] * 40]
    classes = np.arange(40) % 3
    tests = kruskal_wallis(
        build.table(values), build.column(classes), normalization="none", **AS_IN_R
    )
    expected = [stats.kruskal(*(x[classes == c] for c in range(3))) for x in values.T[:3]]
    found = tests.features.sort_index()[["statistic", "p_value"]]
    np.testing.assert_allclose(found, [*expected, (0, 1)])
    assert not tests.descriptive


def test_with_subjects_repeated_samples_earn_no_significance():
    rng = np.random.default_rng(0)
    table = build.table(np.repeat(rng.normal(10, 1, (12, 50)), 8, axis=0) + rng.random((96, 50)))
    classes, subjects = build.column(np.arange(96) // 48), build.column(np.arange(96) // 8)
    naive = len(kruskal_wallis(table, classes, independent_samples=True).differing)
    aware = len(kruskal_wallis(table, classes, subjects=subjects).differing)
    assert naive > 10 and aware == 0


@pytest.mark.parametrize("dataset", ["metabolome-cachexia", "metabolome-sacurine"])
def test_pqn_and_kruskal_wallis_match_r(shared, dataset):
    groups = shared.reference(f"rulemine/{dataset}.kpca-scores.tsv", index_col=0)["anova_group"]
    tests = kruskal_wallis(
        shared.table(dataset),
        build.column(groups, groups.index),
        normalization="pqn",
        **AS_IN_R | {"independent_samples": True},
    )
    expected = shared.reference(f"rulemine/{dataset}.kruskal.tsv", index_col=0)
    found = tests.features.loc[expected.index, ["statistic", "p_value", "q_value"]]
    np.testing.assert_allclose(found, expected, rtol=1e-6)

    divisors = shared.reference(f"rulemine/{dataset}.pqn.tsv", index_col=0)["divisor"]
    normalized = shared.frame(dataset).div(divisors, axis="index")
    wanted = normalized.loc[tests.samples.index, tests.top_features.index]
    np.testing.assert_allclose(tests.top_values, wanted, rtol=1e-8)


def test_the_answer_passes_over_a_feature_whose_means_point_the_other_way():
    classes = np.arange(60) % 2
    values = np.random.default_rng(0).random((60, 2)) + classes[:, None] * [2, 0.6]
    values[0, 0] = 1000
    tests = kruskal_wallis(build.table(values), build.column(classes), normalization="none")
    answer = report.tests_finding(tests, None).answer
    assert list(tests.differing.index) == ["f0000", "f0001"]
    assert "f0001" in answer and "f0000" not in answer
