"""Monte Carlo feature selection, and the incremental selection that follows it."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import qiime2
from sklearn.tree import DecisionTreeClassifier

from q2_patterns.design.design import Design
from q2_rulemine.algorithms import c45
from q2_rulemine.algorithms.c45_kernel import SPLIT
from q2_rulemine.algorithms.ifs import PrefixScores, sizes_to_try
from q2_rulemine.algorithms.mcfs import (
    interdependencies,
    leading_features,
    rank_features,
    rows_per_tree,
)
from q2_rulemine.algorithms.screening import best_splitters
from q2_rulemine.algorithms.settings import IFSSettings, MCFSSettings, default_folds
from q2_rulemine.algorithms.sorted_table import FoldSource, prepare
from q2_rulemine.algorithms.tree_samples import draw_samples, plan_sampling
from q2_rulemine.analyses.ranking import RankedNetwork, label_shuffles, rank_study
from q2_rulemine.analyses.selection import SelectionCurve
from tests.support import build
from tests.support.build import actions, column, table_artifact
from tests.support.rule_data import confounded, planted, trained

mcfs, ifs = (actions("rulemine")[name] for name in ("mcfs", "ifs"))


def test_edges_run_from_ancestors_up_to_five_levels_above():
    chain = np.zeros(8, dtype=SPLIT)
    chain["parent"], chain["feature"] = np.arange(8) - 1, [0, 1, 2, 3, 4, 5, 6, 6]
    chain["size"], chain["gain_ratio"] = [100, 80, 60, 50, 40, 20, 10, 5], np.arange(1, 9) / 10
    edges = interdependencies(chain, 7).toarray()
    assert edges[0] == pytest.approx([0, 0.16, 0.18, 0.2, 0.2, 0.12, 0])
    assert edges[5, 6] == pytest.approx(0.7 * 10 / 20 + 0.8 * 5 / 20)
    assert not np.tril(edges).any()


@pytest.mark.parametrize(
    ("sizes", "balance", "expected"),
    [
        ([30, 47], "auto", [30, 47]),
        ([235, 447, 796], "auto", [80, 152, 270]),
        ([10, 200], "auto", [10, 200]),
        ([10, 200], "always", [10, 45]),
        ([100, 2000], "auto", [92, 409]),
        ([100, 2000], "never", [24, 477]),
    ],
)
def test_large_classes_are_cut_down(sizes, balance, expected):
    assert list(rows_per_tree(np.array(sizes), balance)) == expected


def test_each_tree_draws_evenly_from_each_class_without_replacement():
    classes = np.arange(90) % 3 // 2
    sampling = plan_sampling(Design.of_classes(classes), np.array([[30, 15]]), 0.66)
    rows, n_training = draw_samples(sampling, 4000, np.random.default_rng(0))
    assert set(n_training) == {19 + 9} and (np.diff(np.sort(rows)) > 0).all()
    assert set(classes[rows].sum(axis=1)) == {15} and set(classes[rows[:, :28]].sum(axis=1)) == {9}
    trained = np.bincount(rows[:, :28].ravel()) / 4000
    assert trained == pytest.approx(np.where(classes, 9 / 30, 19 / 60), abs=0.03)


def test_trees_are_not_rewarded_for_recognising_subjects():
    subjects = np.repeat(np.arange(40), 6)
    values = np.random.default_rng(0).random((40, 4))[subjects]
    training = trained(values, subjects % 2)

    def recall(units):
        sampling = plan_sampling(
            Design.of_classes(subjects % 2, units), np.array([[120, 120]]), 0.66
        )
        features = np.tile(np.arange(4), (200, 1))
        samples = draw_samples(sampling, 200, np.random.default_rng(0))
        return c45.grow(training, features, samples).recalls.mean()

    assert recall(subjects) < 0.65 and recall(None) > 0.9


def test_importance_does_not_depend_on_the_unit():
    counts, labels = planted(0)
    classes = (labels == "case").astype(int)
    one, other = (
        rank_features(trained(values, classes), MCFSSettings(draws=10), 0).importance
        for values in (counts, counts * 1e-9 - 3e-9)
    )
    assert one == pytest.approx(other)


@pytest.fixture(scope="module")
def ranked():
    counts, labels = planted(0)
    table = table_artifact(np.c_[counts, np.zeros(120), np.ones(120)])
    return table, column(labels), mcfs(table, column(labels), normalization="none", draws=30)


def test_planted_features_lead_and_no_other_stands_out(ranked):
    importance, network = ranked[2]
    table = importance.view(pd.DataFrame)
    assert table.columns[0] == "importance" and len(table) == 14
    assert list(table.index[table["p_value"] <= 0.05]) == ["f0000", "f0001"]
    assert table.loc[["f0012", "f0013"], ["importance", "p_value"]].values.tolist() == [[0, 1]] * 2
    directions = network.view(qiime2.Metadata).to_dataframe()["mcfs_higher_in"]
    assert list(directions[:2]) == ["case", "control"]
    assert network.view(nx.Graph).has_edge("f0000", "f0001")


def test_p_values_control_the_error_over_all_features():
    counts, _ = planted(1, n_samples=40)
    table, rng = table_artifact(counts), np.random.default_rng(0)
    smallest = [
        mcfs(table, column(rng.permutation(40) % 2), permutations=9, draws=5, random_state=seed)
        .network.view(RankedNetwork)
        .ranking["p_value"]
        .min()
        for seed in range(8)
    ]
    assert 0.3 < np.mean(smallest) < 0.8


def test_any_network_page_draws_it(ranked):
    (page,) = actions("nonlinear")["plot_network"](ranked[2].network)
    assert "trees use together" in (page._archiver.data_dir / "index.html").read_text()


def test_the_smallest_size_within_the_tolerance_is_chosen():
    right = np.array([35, 48, 50, 50, 45])
    confusion = np.array([[right, 50 - right], [50 - right, right]]).transpose(2, 0, 1)
    curve = PrefixScores(np.arange(1, 6), confusion, np.ones(5))
    assert curve.mcc == pytest.approx([0.4, 0.92, 1, 1, 0.8])
    assert [curve.smallest_within(tolerance) for tolerance in (0, 0.07, 0.08, 1)] == [3, 3, 2, 1]
    assert list(sizes_to_try(12, IFSSettings(step=5))) == [5, 10, 12]
    assert list(sizes_to_try(12, IFSSettings(step=5, max_features=10))) == [5, 10]
    assert list(sizes_to_try(20, IFSSettings())) == [1, 2, 3, 4, 5, 6, 7, 9, 12, 15, 18, 20]
    assert list(sizes_to_try(0, IFSSettings())) == [0]


def test_the_curve_chooses_the_planted_features(ranked):
    table, classes, (importance, _) = ranked
    (result,) = ifs(table, classes, importance, normalization="none", random_subsets=40)
    curve = result.view(SelectionCurve)
    assert curve.chosen["n_features"] == 2 and curve.chosen["mcc"] > 0.9
    assert curve.random_mcc.size == 40 and np.median(curve.random_mcc) < 0.3
    assert curve.p_value == (1 + (curve.random_mcc >= curve.chosen["mcc"]).sum()) / 41
    with pytest.raises(ValueError, match="too few for 60 folds. Set `folds` to at most"):
        ifs(table, classes, importance, folds=60)


def test_confounders_put_a_real_marker_above_a_sites(open_page):
    arguments, site = confounded(0, effect=0.9)
    arguments["table"] = table_artifact(arguments["table"])
    importance, network = mcfs(**arguments, confounders=site, draws=20)
    found = network.view(RankedNetwork)
    assert list(found.standing_out.index) == ["f0004"]
    assert (found.ranking["unadjusted_importance"].nlargest(5).index <= "f0004").all()
    words = open_page(actions("rulemine")["plot_mcfs"](network).visualization).inner_text("body")
    assert "allowing for site" in words and "f0004 is higher in case" in words

    arguments["table"] = table_artifact(confounded(0, effect=0)[0]["table"])
    (result,) = ifs(
        **arguments, importance=importance, confounders=site, tolerance=1, step=30, random_subsets=1
    )
    curve = result.view(SelectionCurve)
    assert curve.chosen["mcc"] < 0.2 and curve.unadjusted_mcc > 0.4


def test_shuffles_keep_the_sizes_of_classes_that_were_sampled_unequally_often():
    subjects = np.repeat(np.arange(20), [5, 1] * 10)
    values = np.random.default_rng(0).random((60, 3))
    training = prepare(values, Design.of_classes(subjects % 2, subjects), "none")
    sizes = {tuple(np.bincount(row)) for row in label_shuffles(training.design, 20, 0).labels}
    assert sizes == {tuple(np.bincount(training.evenly_sampled().classes))} == {(10, 10)}


def test_three_cages_a_side_cannot_tell(open_page):
    cages = np.repeat(np.arange(6), 5)
    counts = np.random.default_rng(0).poisson(20 + 200 * np.outer(cages % 2, np.arange(8) == 0))
    network = mcfs(table_artifact(counts), column(cages % 2), column(cages, name="cage")).network
    assert network.view(RankedNetwork).ranking["p_value"].min() >= 0.1
    page = open_page(actions("rulemine")["plot_mcfs"](network).visualization)
    assert "cannot tell" in page.inner_text(".answer")


def test_a_fold_of_a_wide_table_ranks_only_contenders_and_keeps_the_markers():
    classes = np.arange(100) % 2
    values = np.random.default_rng(0).lognormal(size=(100, 900))
    values[:, 500:505] *= 1 + 4 * classes[:, None]
    leading = leading_features(trained(values, classes), MCFSSettings(), 0)
    assert set(leading[:5]) == set(range(500, 505)) and leading.size <= 300


def test_default_folds_go_by_subjects_not_samples():
    classes = np.arange(1000) % 2
    assert default_folds(Design.of_classes(classes)) == 5
    assert default_folds(Design.of_classes(classes, np.arange(1000) % 500)) == 10


def test_a_folds_rows_of_the_sorted_table_are_what_sorting_them_gives():
    counts, labels = planted(0)
    design, rows = Design.of_classes(labels == "case"), np.arange(0, 120, 3)
    shared = FoldSource(counts, design)[rows].prepared(design.take(rows), "relative")
    alone = prepare(counts[rows], design.take(rows), "relative")
    for part in ("starts", "values", "levels"):
        assert getattr(shared.columns, part).tolist() == getattr(alone.columns, part).tolist()
    owners = np.repeat(np.arange(12), np.diff(shared.columns.starts))
    assert (alone.values.toarray()[shared.columns.rows, owners] == shared.columns.values).all()


def test_screening_keeps_the_features_whose_stumps_are_best():
    rng, classes = np.random.default_rng(0), np.arange(45) % 3
    values = rng.poisson(3, (45, 30)) * (rng.random((45, 30)) < 0.6)
    stumps = [DecisionTreeClassifier(max_depth=1).fit(x[:, None], classes).tree_ for x in values.T]
    impurities = [stump.impurity[1:] @ stump.n_node_samples[1:] for stump in stumps]
    kept = best_splitters(trained(values, classes), 8)
    assert list(kept) == sorted(np.argsort(impurities)[:8])


def test_a_wide_table_is_screened_in_every_shuffle_too(monkeypatch):
    monkeypatch.setattr("q2_rulemine.algorithms.mcfs.MOST_RANKED", 20)
    rng, classes = np.random.default_rng(0), np.arange(40) % 2
    values = rng.lognormal(size=(40, 600))
    values[:, 7] *= np.exp(3 * classes)
    study = build.open_study(build.table(values), build.column(classes), normalization="none")
    network = rank_study(study, "none", MCFSSettings(), 20, seed=0)
    assert list(network.standing_out.index) == ["f0007"]
    assert np.count_nonzero(network.ranking["importance"]) <= 20
    assert network.ranking["p_value"].iloc[1] > 0.1
    assert "among the 20 features" in network.record.settings["trees"]
