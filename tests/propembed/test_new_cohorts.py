"""`predict` and `evaluate-classifier` on cohorts that differ from the training table."""

import zipfile

import numpy as np
import pandas as pd
import pytest
import qiime2

from q2_patterns.plugin.examples import simulated_metadata, simulated_table
from q2_propembed.actions.classifier import fit_classifier
from q2_propembed.actions.prediction import evaluate_classifier, predict
from q2_propembed.analyses.classifier import Classifier
from q2_propembed.examples.classification import simulated_cohort
from q2_propembed.reports.scores import held_out_finding
from tests.support import build
from tests.support.data import SHARED
from tests.support.embeddings import simulated_counts
from tests.support.stored import FOLDER

CLASSES = np.arange(120) % 2
NAMES = np.array(["control", "ill"])[CLASSES]
COUNTS, NEW = (10 * simulated_counts(CLASSES, effect=0.7, seed=seed) for seed in (0, 1))
NEW_IDS = [f"new{row:03}" for row in range(120)]
# As from a lab whose methods favour the features of the ill.
SHIFTED = (NEW + 10) * np.repeat([1, 300, 1, 1, 1, 1, 1, 1, 1, 1], 3) * (np.arange(30) >= 2)
TRUTH = build.column(NAMES, NEW_IDS)


@pytest.fixture(scope="module")
def classifier():
    return fit_classifier(build.table(COUNTS), build.column(NAMES), dimensions=3)


def cohort(counts):
    return build.table(counts, NEW_IDS[: len(counts)])


def controls(count=19):
    return build.column(["control"] * count, NEW_IDS[: 2 * count : 2], "known")


def case_table(case, name):
    frame = pd.read_csv(SHARED / "cases" / case / name, sep="\t", index_col=0).T
    return build.table(frame, frame.index, frame.columns)


def case_metadata(case, name="metadata.tsv"):
    return qiime2.Metadata.load(str(SHARED / "cases" / case / name))


def test_an_independent_cohort_is_scored_beside_the_baselines(classifier):
    validation = evaluate_classifier(cohort(NEW), classifier, TRUTH, depth="keep")[0].validation
    ill = predict(cohort(NEW), classifier)[1]["ill"].to_numpy()
    wins = np.sign(np.subtract.outer(ill[CLASSES == 1], ill[CLASSES == 0]))
    assert validation.score("auroc")["value"] == pytest.approx((wins.mean() + 1) / 2)
    assert list(validation.scores["model"].unique()[1:]) == ["richness alone", "read depth alone"]
    assert validation.verdict.beats_chance
    with pytest.raises(ValueError, match="does not know.* 'controls', 'ills'"):
        evaluate_classifier(cohort(NEW), classifier, build.column(np.char.add(NAMES, "s"), NEW_IDS))


@pytest.mark.parametrize(("counts", "is_lopsided"), [(NEW, False), (SHIFTED, True)])
def test_the_answer_says_how_the_calls_fared_in_the_new_cohort(classifier, counts, is_lopsided):
    scores = evaluate_classifier(cohort(counts), classifier, TRUTH, depth="keep")[0]
    answer, calls = held_out_finding(scores).answer, scores.predictions
    for name, own in calls.groupby("class"):
        assert f"{(own['predicted'] == name).mean():.0%} of the {name} samples" in answer
    assert ("`known_controls`" in answer) == is_lopsided


@pytest.mark.parametrize(
    ("counts", "ids"),
    [
        (COUNTS[:, 5:], None),
        (np.random.default_rng(0).binomial(COUNTS, 0.1), None),
        (COUNTS, NEW_IDS),
        (COUNTS * (COUNTS > 10) / 7, NEW_IDS),
    ],
    ids=["filtered", "rarefied", "renamed", "renamed, filtered and scaled"],
)
def test_training_samples_are_no_independent_cohort(classifier, counts, ids):
    with pytest.raises(ValueError, match=r"1[12]\d samples that the classifier was fitted on"):
        evaluate_classifier(build.table(counts, ids), classifier, build.column(NAMES, ids))


def test_a_few_training_samples_can_be_left_out_even_if_training_thinned_them():
    deep_cases = np.random.default_rng(0).poisson(COUNTS * (1 + 9 * CLASSES[:, None]))
    fitted = fit_classifier(build.table(deep_cases), build.column(NAMES), dimensions=3)
    assert fitted.record.depth.kept < 0.5
    mixed = cohort(np.vstack([deep_cases[:4], NEW[4:]]))
    scores, _ = evaluate_classifier(mixed, fitted, TRUTH, missing_samples="ignore")
    assert list(scores.predictions.index) == NEW_IDS[4:]


def test_a_classifier_of_the_first_release_predicts_and_knows_its_own_samples(tmp_path):
    with zipfile.ZipFile(FOLDER / "PropertyClassifierDirFmt-1.zip") as archive:
        archive.extractall(tmp_path)
    old = qiime2.Artifact.import_data("PropertyClassifier", tmp_path).view(Classifier)
    groups = simulated_metadata().get_column("group")
    assert (predict(simulated_cohort(), old)[0].to_numpy() == groups.to_series()).mean() > 0.9
    with pytest.raises(ValueError, match="24 samples that the classifier was fitted on"):
        evaluate_classifier(simulated_table(), old, groups)


def test_a_shifted_cohort_is_not_silently_called_one_class(classifier):
    with pytest.raises(ValueError, match="of 120 samples are called 'ill'.*known_controls"):
        predict(cohort(SHIFTED), classifier)
    with pytest.warns(UserWarning, match="called 'ill'"):
        matches = predict(cohort(SHIFTED), classifier, shifted_cohort="ignore")[2]
    assert "Scores shift between studies" in matches.record.cautions[0]


def test_failed_libraries_are_named_and_are_no_shifted_cohort(classifier):
    shares = SHIFTED[:15] / SHIFTED[:15].sum(axis=1, keepdims=True)
    failed = np.random.default_rng(0).poisson(shares * np.median(COUNTS.sum(axis=1)) / 40)
    with pytest.raises(ValueError, match="of 15 samples are called 'ill'"):
        predict(cohort(failed), classifier, missing_features="absent")
    ids = [*build.table(COUNTS).ids(), *NEW_IDS[:15]]
    both = build.table(np.r_[np.random.default_rng(1).poisson(COUNTS), failed], ids)
    with pytest.warns(UserWarning, match="predictions for 15 samples with under a twentieth"):
        calls = predict(both, classifier)[0]
    assert calls.size == 135


def test_a_healthy_cohort_is_called_as_it_would_be_among_cases(classifier):
    healthy = predict(cohort(NEW[::2]), classifier)[0].to_numpy()
    assert (healthy == predict(cohort(NEW), classifier)[0].to_numpy()[::2]).all()


def test_known_controls_set_the_cut_at_the_sixteenth_of_nineteen(classifier):
    calls, probabilities, _ = predict(cohort(SHIFTED), classifier, known_controls=controls())
    assert (calls[list(controls().ids)] == "control").sum() == 16
    assert 0.1 < (calls.iloc[38::2] == "ill").mean() < 0.35
    assert list(probabilities.idxmax(axis="columns")) == list(calls)
    scores, _ = evaluate_classifier(
        cohort(SHIFTED), classifier, TRUTH, known_controls=controls(), depth="keep"
    )
    pd.testing.assert_series_equal(
        scores.predictions["predicted"], calls.drop(list(controls().ids)), check_names=False
    )


@pytest.mark.parametrize(
    ("known", "message"),
    [
        (controls(3), "at least 4"),
        (TRUTH, "blanks for all others.*holds 'control', 'ill'"),
        (controls(60), "leaves a class without samples"),
    ],
)
def test_controls_that_cannot_set_a_cut_are_refused(classifier, known, message):
    with pytest.raises(ValueError, match=message):
        evaluate_classifier(cohort(NEW), classifier, TRUTH, known_controls=known)


def test_a_table_that_the_model_would_misread_is_refused(classifier):
    with pytest.raises(ValueError, match=r"held \d+% of the training reads.*missing_features"):
        predict(cohort(NEW[:, :8] + 1), classifier)
    few = predict(cohort(NEW[:9, :8] + 1), classifier, missing_features="absent")[0]
    assert len(few) == 9
    with pytest.raises(ValueError, match="None of the table's 2 features has a known id"):
        predict(build.table([[1, 2]], feature_ids="yz"), classifier)
    of_counts = fit_classifier(
        build.table(COUNTS), build.column(NAMES), normalization="asinh", dimensions=3
    )
    with pytest.raises(ValueError, match="trained on counts.*holds proportions"):
        predict(cohort(NEW / NEW.sum(axis=1, keepdims=True)), of_counts)


def test_serial_ids_of_another_run_are_refused(shared):
    case = "renumbered-asvs"
    table, groups = case_table(case, "table.tsv"), case_metadata(case).get_column("group")
    fitted = fit_classifier(table, groups, dimensions=3)
    assert len(predict(table, fitted)[0]) == table.shape[1]
    with pytest.raises(ValueError, match="same_feature_ids.*`sequences`"):
        predict(case_table(case, "table_run2.tsv"), fitted)
    calls = predict(case_table(case, "table_run2_same_ids.tsv"), fitted, same_feature_ids=True)[0]
    truth = case_metadata(case, "metadata_run2.tsv").get_column("group").to_series()
    assert (calls == truth[calls.index]).mean() > 0.9


def test_a_study_that_repeats_the_training_study_under_new_ids_is_refused(shared):
    table, metadata = (
        case_table("duplicate-samples", "table.tsv"),
        case_metadata("duplicate-samples"),
    )
    first = list(metadata.get_ids("study = 'A'"))
    one, other = (table.filter(first, invert=invert, inplace=False) for invert in (False, True))
    fitted = fit_classifier(one, metadata.get_column("group"), dimensions=3)
    with pytest.raises(ValueError, match="that the classifier was fitted on"):
        evaluate_classifier(other, fitted, metadata.get_column("group"))
