import numpy as np
import pytest
from scipy.stats import binomtest, norm, spearmanr
from sklearn import metrics
from sklearn.metrics import auc

from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes, Numbers
from q2_patterns.inference.class_metrics import (
    ClassMetrics,
    aupr,
    auroc,
    confusion_matrix,
    standardizing,
)
from q2_patterns.inference.harness import Fold, one_fold
from q2_patterns.inference.intervals import clear_side
from q2_patterns.inference.resampled_areas import resampled_areas
from q2_patterns.inference.scoring import score
from q2_patterns.report.validation import scores_finding
from q2_patterns.runtime.work import seeded
from q2_patterns.study import Record


def validate(predictions, classes, names, subjects=None, studies=None, **options):
    design = Design.of(Classes(tuple(names), classes), subjects, studies=studies)
    return score(one_fold(predictions), design, **options)


def noisy(classes, n_classes, seed=0):
    scores = seeded(seed).integers(1, 4, (classes.size, n_classes)) + np.eye(n_classes)[classes]
    return scores / scores.sum(axis=1, keepdims=True)


def test_areas_equal_scikit_learns_with_ties_and_weights():
    rng = seeded(0)
    is_case, scores = rng.random(50) < 0.3, rng.integers(0, 6, 50)
    weights = rng.integers(0, 3, (4, 50))
    weights[0, scores == 5] = 0
    theirs = metrics.roc_auc_score, metrics.average_precision_score
    expected = [[area(is_case, scores, sample_weight=row) for row in weights] for area in theirs]
    np.testing.assert_allclose(resampled_areas(is_case, scores, weights), expected)
    unweighted = [area(is_case, scores) for area in theirs]
    assert [auroc(is_case, scores), aupr(is_case, scores)] == pytest.approx(unweighted)


def test_a_resample_that_lacks_a_class_has_no_auroc():
    areas = resampled_areas(np.array([True, False]), np.array([1.0, 0.0]), np.eye(2))
    np.testing.assert_array_equal(areas, [[np.nan, np.nan], [1, np.nan]])


def test_three_classes_equal_scikit_learn():
    classes = np.repeat([0, 1, 2], [30, 20, 10])
    probabilities = noisy(classes, 3)
    called = probabilities.argmax(axis=1)
    result = validate({"model": probabilities}, classes, ["a", "b", "c"])
    expected = {
        "auroc": metrics.roc_auc_score(classes, probabilities, multi_class="ovr"),
        "mcc": metrics.matthews_corrcoef(classes, called),
        "accuracy": metrics.accuracy_score(classes, called),
        "balanced_accuracy": metrics.balanced_accuracy_score(classes, called),
    }
    for metric, value in expected.items():
        row = result.score(metric)
        assert row["value"] == pytest.approx(value)
        assert row["lower"] < value < row["upper"]
    assert result.score("accuracy")["chance"] == 0.5
    per_class = result.per_class.set_index(["metric", "class"])["value"].sort_index()
    precision = metrics.precision_score(classes, called, average=None)
    np.testing.assert_allclose(per_class["precision"], precision)
    assert per_class["mcc", "c"] == pytest.approx(
        metrics.matthews_corrcoef(classes == 2, called == 2)
    )
    assert (result.confusion.to_numpy() == metrics.confusion_matrix(classes, called)).all()


def test_repeating_a_subjects_samples_does_not_narrow_the_interval():
    classes = np.arange(30) % 2
    probabilities, rows = noisy(classes, 2), np.repeat(np.arange(30), 8)
    once = validate({"model": probabilities}, classes, ["a", "b"])
    repeated = validate({"model": probabilities[rows]}, classes[rows], ["a", "b"], rows)
    np.testing.assert_allclose(repeated.scores[["lower", "upper"]], once.scores[["lower", "upper"]])


def test_differences_are_paired():
    classes = np.arange(40) % 2
    result = validate({"one": noisy(classes, 2), "twin": noisy(classes, 2)}, classes, ["a", "b"])
    assert (result.differences[["value", "lower", "upper"]] == 0).all(axis=None)


def test_recognising_the_study_earns_nothing():
    studies = np.repeat([0, 1], 20)
    classes = np.r_[np.arange(20) < 2, np.arange(20) < 18].astype(int)
    knows_the_study = {"model": np.eye(2)[studies]}
    assert validate(knows_the_study, classes, ["a", "b"]).score("auroc")["value"] == pytest.approx(
        0.9
    )
    assert (
        validate(knows_the_study, classes, ["a", "b"], studies=studies).score("auroc")["value"]
        == 0.5
    )


def test_curves_enclose_the_mean_areas_of_the_studies():
    studies = np.repeat([0, 1], 60)
    classes = np.r_[np.arange(60) < 15, np.arange(60) < 45].astype(int)
    scores = (np.random.default_rng(0).normal(classes - 3 * studies).round() + 10) / 20
    result = validate({"model": np.c_[1 - scores, scores]}, classes, ["a", "b"], studies=studies)
    rate, recall, precision = result.curves.drop(columns="model").to_numpy().T
    assert auc(rate, recall) == pytest.approx(result.score("auroc")["value"], abs=0.005)
    assert auc(recall, precision) == pytest.approx(result.score("aupr")["value"], abs=0.005)
    assert precision[-1] == 0.5


def test_each_of_three_classes_has_a_curve_and_their_mean_area_is_the_score_over_studies():
    classes, studies = np.arange(120) % 3, np.repeat([0, 1], 60)
    scores = np.random.default_rng(0).normal(
        np.eye(3)[classes] * [0.5, 1, 2] - 3 * studies[:, None]
    )
    result = validate({"model": scores}, classes, ["a", "b", "c"], studies=studies)
    by_class = result.class_curves.groupby("class")
    areas = [auc(own["false_positive_rate"], own["recall"]) for _, own in by_class]
    assert len(areas) == 3 and areas == sorted(areas)
    assert np.mean(areas) == pytest.approx(result.score("auroc")["value"], abs=0.005)


def as_probabilities(scores):
    return np.c_[-scores, scores]


def test_recognising_a_confounder_earns_nothing_and_a_real_signal_stays():
    sites = np.repeat([0, 1], 50)
    classes = (np.arange(100) % 5 == 0) ^ sites
    design = Design.of(Classes(("a", "b"), classes), categories=[sites])
    by_site = score(one_fold({"model": as_probabilities(sites - 0.5)}), design)
    assert by_site.scores["value"][[0, 2, 4]].tolist() == pytest.approx([0.5, 0, 0.5])
    assert not by_site.verdict.beats_chance
    both = score(one_fold({"model": as_probabilities(classes + 5.0 * sites)}), design)
    assert both.score("auroc")["value"] == 1 and both.verdict.beats_chance


def test_numbers_equal_scikit_learn_and_a_confounder_earns_nothing():
    sites = np.arange(80) % 2
    values = seeded(0).normal(3 * sites)
    predicted = seeded(1).normal(3 * sites, 0.3)
    plain = score(one_fold({"model": predicted}), Design.of(Numbers(values)))
    assert plain.scores["value"].tolist() == pytest.approx(
        [
            metrics.r2_score(values, predicted),
            metrics.mean_absolute_error(values, predicted),
            spearmanr(values, predicted)[0],
        ]
    )
    adjusted = score(one_fold({"model": predicted}), Design.of(Numbers(values), categories=[sites]))
    assert plain.verdict.beats_chance and not adjusted.verdict.beats_chance


def test_cross_validated_intervals_are_wider_and_a_perfect_score_has_one():
    classes = np.arange(40) % 2
    rows = [
        validate({"model": noisy(classes, 2)}, classes, "ab", splits=splits).score("mcc")
        for splits in ("cohort", "random")
    ]
    cohort, folds = (row["value"] - row["lower"] for row in rows)
    for_twenty_a_side = 2.093 / 1.96 * (20 / 19) ** 0.5  # Student's t against the normal.
    assert folds == pytest.approx(cohort / for_twenty_a_side * 2**0.5, rel=1e-3)
    perfect = validate({"model": np.eye(2)[classes]}, classes, "ab").score("accuracy")
    assert perfect["lower"] == pytest.approx(0.912, abs=0.001)


@pytest.mark.parametrize(("unstable", "factor"), [(False, 2**0.5), (True, 1.62)])
def test_intervals_are_the_bootstraps_percentiles_widened_as_documented(unstable, factor):
    classes = np.arange(200) % 2
    probabilities, design = noisy(classes, 2), Design.of_classes(classes)
    right = probabilities.argmax(axis=1) == classes
    resampled = design.bootstrap(1000, seeded(0, "bootstrap", 0)) @ right / 200
    offsets = np.percentile(resampled, [2.5, 97.5]) - right.mean()
    rivals = {"model": probabilities, "perfect": np.eye(2)[classes]}
    found = score(one_fold(rivals), design, unstable=unstable)
    ends = found.score("accuracy")[["lower", "upper"]].tolist()
    assert ends == pytest.approx(right.mean() + factor * offsets)
    lead = found.differences.set_index("metric").loc["accuracy", ["lower", "upper"]].tolist()
    assert lead == pytest.approx(right.mean() - 1 + factor * offsets)
    methods = scores_finding(found, Record(column="group")).methods
    assert f"widened by {factor:.2f}" in methods


def test_the_verdict_and_its_words_follow_the_interval_that_is_shown():
    classes, said = np.arange(40) % 2, set()
    noise = seeded(0).normal(size=40)
    noise -= np.array([noise[classes == c].mean() for c in (0, 1)])[classes]
    for effect in np.arange(0, 1.5, 0.15):
        found = validate({"model": as_probabilities(noise + effect * classes)}, classes, "ab")
        value, lower, upper = found.score("auroc")[["value", "lower", "upper"]]
        error = (value - lower) / norm.ppf(0.975)
        assert found.verdict.beats_chance == (value - norm.ppf(0.95) * error > 0.505)
        words = "cannot tell" if upper >= 0.8 else "no better"
        if found.verdict.beats_chance:
            words = "model predicts group better" if round(lower, 2) > 0.5 else "probably predicts"
        assert words in scores_finding(found, Record(column="group")).answer
        said.add(words)
    assert len(said) == 4


def test_a_recall_of_none_or_of_all_has_the_exact_interval_of_its_own_class():
    classes = (np.arange(60) < 10).astype(int)
    found = validate({"model": np.eye(2)[0 * classes]}, classes, "ab").per_class
    recall = found[found["metric"] == "recall"].set_index("class")
    assert recall.loc["a", "lower"] == pytest.approx(binomtest(50, 50).proportion_ci().low)
    assert recall.loc["b", "upper"] == pytest.approx(binomtest(0, 10).proportion_ci().high)


def test_one_model_beats_another_only_if_repeated_folds_agree():
    classes = np.arange(60) % 2
    good, poor, design = np.eye(2)[classes], np.full((60, 2), 0.5), Design.of_classes(classes)

    def verdict(*rounds):
        rows = np.arange(60)
        folds = [Fold(r, 0, rows, {"ours": a, "rival": b}) for r, (a, b) in enumerate(rounds)]
        return score(folds, design).verdict

    assert (verdict((good, poor)).better_than, verdict((good, poor)).unconfirmed) == (
        (),
        ("rival",),
    )
    assert verdict(*[(good, poor)] * 3).better_than == ("rival",)
    assert verdict(*[(poor, good)] * 3).worse_than == ("rival",)
    assert verdict((good, poor), (good, poor), (poor, good)).better_than == ()


def test_three_cages_a_side_cannot_beat_chance():
    cages = np.repeat(np.arange(6), 8)
    verdict = validate({"model": np.eye(2)[cages % 2]}, cages % 2, "ab", cages).verdict
    assert not verdict.can_tell and not verdict.beats_chance


def test_two_people_who_gave_every_class_cannot_show_that_a_model_holds_in_others():
    people, classes = np.arange(40) // 20, np.arange(40) % 4
    validation = validate({"model": np.eye(4)[classes]}, classes, "abcd", people)
    assert validation.score("auroc")["lower"] < 0.5
    assert not validation.verdict.can_tell and not validation.verdict.beats_chance


def test_each_models_score_is_found_by_its_name():
    classes = np.arange(40) % 2
    found = validate({"right": np.eye(2)[classes], "wrong": np.eye(2)[1 - classes]}, classes, "ab")
    assert [found.score("auroc", model)["value"] for model in (None, "right", "wrong")] == [1, 1, 0]


def test_chance_follows_the_shares_of_the_classes_and_of_the_calls():
    classes, called = np.repeat([0, 1, 2], [5, 3, 2]), np.repeat([0, 1], [9, 1])
    design = Design.of_classes(classes)
    chance = ClassMetrics.of(design.classes).chance(design, np.eye(3)[called])
    expected = {"recall 0": 0.9, "specificity 0": 0.1, "precision 1": 0.3, "aupr": 1 / 3}
    assert chance[list(expected)].to_dict() == pytest.approx(expected)


def test_a_class_that_these_samples_lack_keeps_its_place():
    classes = np.r_[0, 0, 1, 1]
    assert confusion_matrix(classes, classes, 3).tolist() == np.diag([2, 2, 0]).tolist()
    design = Design.of(Classes(tuple("abc"), classes))
    found = ClassMetrics([0, 1]).resampled(design, np.eye(3)[classes], np.ones((1, 4)))
    assert found["accuracy"].tolist() == [1]


def test_standardising_gives_each_class_its_own_size_back():
    classes, sites = np.r_[0, 0, 0, 1, 0, 1, 1, 0], np.arange(8) // 4
    weights = standardizing(Design.of(Classes(("a", "b"), classes), categories=[sites]))
    np.testing.assert_allclose(np.bincount(classes, weights), [5, 3])


@pytest.mark.parametrize("side", [1, -1])
def test_a_lead_must_be_clear_at_first_and_on_average_and_hold_in_every_round(side):
    noise = np.r_[0, np.linspace(-1, 1, 200)]

    def verdict(*leads):
        return side * clear_side([side * (lead + noise) for lead in leads], 1)

    assert verdict(2, 2, 2) == 1
    assert [verdict(0.5, 3, 3), verdict(1.1, 0.1, 0.1), verdict(3, 3, -0.1)] == [0, 0, 0]
