import numpy as np
import pandas as pd
import pytest

from q2_patterns.design.design import Design
from q2_patterns.runtime.work import seeded
from q2_patterns.study import Dataset, Question
from q2_patterns.study.joined import open_joined
from q2_rulemine.actions.cforest import cforest
from q2_rulemine.algorithms.cforest import Grower, forest_table
from q2_rulemine.algorithms.forest_importance import permute_within_cells
from q2_rulemine.algorithms.settings import ForestSettings
from q2_rulemine.reports.cforest import forest_finding
from tests.support import build


def grow_one(values, classes):
    settings = ForestSettings(1, values.shape[1])
    grower = Grower(forest_table(values), Design.of_classes(classes), settings)
    return grower.tree(np.ones(classes.size), 0)


def forest(values, classes, **settings):
    settings = {"normalization": "none", "n_trees": 100} | settings
    return cforest(build.table(values), build.column(classes), **settings)[1]


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-9, 0), (1, 1e9), (1, -25)])
def test_a_tree_cuts_where_the_classes_part_whatever_the_unit(scale, shift):
    values = np.c_[np.arange(30) % 2, np.arange(30)] * scale + shift
    tree = grow_one(values, (np.arange(30) >= 12).astype(int)).tree
    assert (tree.feature[0], tree.threshold[0]) == (1, values[11, 1])
    assert (tree.means * tree.sizes[:, None]).tolist() == [[12, 18], [12, 0], [0, 18]]
    assert tree.statistic[0] == pytest.approx(29 * 1620 / 2247.5)


def test_the_second_feature_is_tried_when_the_best_has_no_admissible_cut():
    classes = (np.arange(30) >= 24).astype(int)
    assert grow_one(np.c_[classes, np.arange(30)], classes).tree.feature[0] == 1
    assert grow_one(np.c_[classes, classes, np.arange(30)], classes).features.size == 0


@pytest.mark.parametrize(("per_subject", "left_out"), [(1, [4, 10]), (4, [4, 12])])
def test_trees_draw_whole_subjects_from_each_class(per_subject, left_out):
    design = Design.of_classes(np.arange(40) >= 12, np.arange(40) // per_subject)
    grower = Grower(forest_table(np.eye(40)), design, ForestSettings(5, 2, balanced=True))
    for grown, out in grower.trees(5, seeded(0)):
        assert np.bincount(design.labels[out]).tolist() == left_out
        assert grown.tree.sizes[0] == 40 - out.size
        assert set(np.bincount(design.subjects[out])) == {0, per_subject}


def test_a_small_study_of_noise_scores_near_chance_and_names_no_feature():
    rng, classes = np.random.default_rng(0), np.arange(40) % 2
    runs = [forest(rng.random((40, 20)), classes, n_trees=60) for _ in range(8)]
    assert np.mean([run.validation.score("auroc")["value"] for run in runs]) > 0.42
    finding = forest_finding(runs[0], None)
    assert "no better than chance" in finding.answer and "f00" not in finding.answer
    assert not finding.lead and (runs[0].features["importance"] > 0).any()


def test_calls_weigh_a_rare_class_like_a_common_one():
    rng, classes = np.random.default_rng(0), 1 * (np.arange(200) < 20)
    values = rng.normal(size=(200, 8)) + np.outer(classes, [1, 1, 1, 0, 0, 0, 0, 0])
    ours, partys = (
        forest(values, classes, balance_classes=choice).validation.score("balanced_accuracy")
        for choice in (True, False)
    )
    assert ours["value"] > partys["value"] + 0.1


@pytest.mark.parametrize("numeric", [False, True])
def test_a_confounder_earns_neither_a_score_nor_importance(numeric):
    rng, site = np.random.default_rng(0), np.arange(160) % 2
    own = rng.normal(size=160)
    outcome = own + 2 * site if numeric else 1 * (own + 2 * site > 1)
    values = np.c_[4 * site, own, np.zeros((160, 3))] + rng.normal(size=(160, 5))
    confounders = build.metadata(site=np.array(["north", "south"])[site])
    assert forest(values, outcome).features.index[0] == "f0000"
    found = forest(values, outcome, confounders=confounders)
    importance, verdict = found.features["importance"], found.validation.verdict
    assert verdict.beats_chance and importance["f0001"] > 5 * importance["f0000"]
    without_cause = forest(values[:, [0, 2, 3, 4]], outcome, confounders=confounders)
    verdict = without_cause.validation.verdict
    assert not verdict.beats_chance and verdict.unadjusted > 0.5


def test_a_number_is_predicted_and_its_features_are_said_to_rise_or_fall():
    values = np.random.default_rng(0).normal(size=(100, 5))
    scores = forest(values, 2 * values[:, 0] - values[:, 1])
    assert scores.validation.score("r2")["value"] > 0.6
    answer = forest_finding(scores, None).answer
    assert "f0000 is higher at high group" in answer and "f0001" in answer.split("high group")[1]


def test_values_move_only_within_the_cells_of_related_features():
    values = np.tile(np.arange(40.0), (3, 1))
    bins = np.array([np.zeros(40, int), np.arange(40) % 2, np.arange(40) // 20])
    related = np.array([[0, 1, 1], [0, 0, 0], [0, 0, 0]], bool)
    within, free, _ = permute_within_cells(values, bins, related, seeded(0)).astype(int)
    assert sorted(within) == list(range(40)) != list(within)
    assert (bins[:, within] == bins).all() and not (bins[:, free] == bins).all()


def test_conditional_importance_discounts_a_bystander():
    rng = np.random.default_rng(0)
    cause, other = rng.normal(size=(2, 300))
    values = np.c_[cause, cause + rng.normal(0, 0.4, 300), other, rng.normal(size=(300, 3))]
    bystander = {}
    for method in ("marginal", "conditional", "permimp"):
        found = forest(values, 1 * (cause + other > 0), importance_method=method, mtry=2).features
        assert set(found.index[:3]) == {"f0000", "f0001", "f0002"}
        assert found.loc["f0002", "importance"] > 5 * found.loc["f0002", "standard_error"] > 0
        bystander[method] = found.loc["f0001", "importance"] / found.loc["f0002", "importance"]
    assert max(bystander["conditional"], bystander["permimp"]) < 0.7 * bystander["marginal"]


def test_labels_drawn_per_subject_score_well_only_when_subjects_are_ignored():
    rng = np.random.default_rng(0)
    # Interleaved, so that a subject's samples are not neighbours.
    hosts = np.arange(160) % 16
    values = rng.normal(size=(16, 30))[hosts] + rng.normal(0, 0.1, (160, 30))
    scores = forest(
        values, hosts % 2, subjects=build.column(hosts), validation="leave-one-out", n_trees=20
    )
    accuracy = scores.validation.scores.query("metric == 'accuracy'").set_index("model")["value"]
    assert list(accuracy.index[:2]) == ["leave-one-subject-out", "out-of-bag"]
    assert accuracy.iloc[:2].max() < 0.7 and accuracy.filter(like="optimistic").iloc[0] > 0.9


def test_held_out_predictions_belong_to_their_samples():
    hosts = np.arange(60) % 10
    classes = np.random.default_rng(0).integers(3, size=60)
    scores = forest(
        np.c_[classes + 1, hosts + 1],
        classes,
        subjects=build.column(hosts),
        validation="leave-one-subject-out",
        min_split=4,
        min_bucket=2,
    )
    assert scores.predictions["predicted"].tolist() == [str(label) for label in classes]


def test_pqn_is_fitted_without_the_held_out_samples():
    counts = np.random.default_rng(0).integers(1, 99, (9, 5))
    changed = np.r_[counts[:6], counts[6:] * [50, 1, 1, 1, 1]]
    one, other = (
        open_joined(Dataset.of(build.table(c)), None, Question(), "pqn", "none")
        for c in (counts, changed)
    )
    assert one.learns_from_samples and (one.values[:6] != other.values[:6]).nnz
    assert not (one.normalized_by(np.arange(6)) != other.normalized_by(np.arange(6)))[:6].nnz


def test_an_id_in_both_tables_is_ranked_twice():
    classes = np.arange(60) % 2
    noise = np.random.default_rng(0).random((60, 2)) + 1
    found = forest(noise, classes, other_table=build.table(np.c_[classes])).features
    assert found.index[0] == "f0000 (other table)" and "f0000" in found.index
    assert found["higher_in"].iloc[0] == "1"


def test_default_nodes_shrink_to_a_small_study():
    classes = np.arange(20) % 2
    scores = forest(np.random.default_rng(0).random((20, 3)) + np.c_[classes], classes)
    assert scores.validation.verdict.beats_chance and len(scores.relied_on)


def test_nodes_too_large_to_split_are_pointed_out():
    scores = forest(np.eye(16) + 1, np.arange(16) % 2, min_split=20)
    assert scores.validation.score("auroc")["value"] == 0.5
    assert (scores.features["importance"] == 0).all()
    assert "lower `min_split`" in scores.record.cautions[0]


def test_samples_that_every_tree_drew_are_not_scored():
    scores = forest(np.c_[np.arange(600) + 1], np.arange(600) // 300, n_trees=10)
    (unscored,) = scores.record.left_out
    assert len(scores.predictions) + len(unscored.ids) == 600
    assert scores.validation.confusion.to_numpy().sum() == len(scores.predictions) < 600


def test_subjects_are_needed_to_leave_one_out():
    with pytest.raises(ValueError, match="needs `subjects`"):
        forest(np.eye(8), np.arange(8) % 2, validation="leave-one-subject-out")
    with pytest.raises(ValueError, match="names 1 subject"):
        forest(np.eye(8), np.arange(8) % 2, subjects=build.column(["me"] * 8))


def test_leave_one_out_on_cachexia_is_near_partys(shared):
    dataset = "metabolome-cachexia"
    _, scores = build.actions("rulemine")["cforest"](
        shared.table_artifact(dataset),
        shared.column(dataset, "muscle_loss"),
        normalization="none",
        n_trees=80,
        validation="leave-one-out",
        independent_samples=True,
        balance_classes=False,
    )
    first = scores.view(pd.DataFrame).query("metric == 'accuracy'").iloc[0]
    assert first["model"] == "leave-one-out" and first["value"] == pytest.approx(0.714, abs=0.04)
