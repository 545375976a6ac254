"""`fit-classifier`, `predict` and `evaluate-classifier`."""

import numpy as np
import pandas as pd
import pytest
import qiime2

from q2_propembed.analyses.classifier import Classifier
from q2_propembed.analyses.matching import Matches
from q2_propembed.analyses.scores import Scores
from tests.support import build
from tests.support.compare import payload
from tests.support.embeddings import (
    embedding_artifact,
    random_dna,
    sequences_artifact,
    simulated_counts,
)

CLASSES = np.arange(48) % 2
NAMES = np.array(["control", "ill"])[CLASSES]
COUNTS, NEW = simulated_counts(CLASSES), simulated_counts(CLASSES, seed=1)
VECTORS = np.random.default_rng(0).normal(size=(30, 12))


def action(name):
    return build.actions("propembed")[name]


def fit(counts=COUNTS, names=NAMES, **options):
    table = counts if isinstance(counts, qiime2.Artifact) else build.table_artifact(counts)
    return action("fit_classifier")(table, build.column(names), **{"n_trees": 20} | options)[0]


def probabilities(classifier, counts, feature_ids=None, **options):
    table = build.table_artifact(counts, feature_ids=feature_ids)
    return action("predict")(table, classifier, **options).probabilities.view(pd.DataFrame)


def covariates(**columns):
    ids = pd.Index([f"s{row:04}" for row in range(48)], name="id")
    return qiime2.Metadata(pd.DataFrame(columns, index=ids))


@pytest.fixture(scope="module")
def classifier():
    return fit(embedding=embedding_artifact(VECTORS))


@pytest.mark.parametrize("model", ["forest", "logistic"])
@pytest.mark.parametrize("representation", ["auto", "embedding", "pca", "counts"])
def test_three_classes_are_learned_with_an_embedding_from_the_samples(representation, model):
    classes = np.arange(90) % 3
    counts, new = (simulated_counts(classes, effect=3, seed=seed) for seed in (0, 1))
    fitted = fit(counts, classes, representation=representation, model=model)
    assert (probabilities(fitted, new).to_numpy().argmax(axis=1) == classes).mean() > 0.7


def test_the_papers_forest_records_what_tuning_chose():
    tuned = fit(model="tuned-forest", representation="counts", positive_class="ill").view(
        Classifier
    )
    recipe = tuned.model.recipe
    assert recipe.max_depth in (2, 4, 6, 8) and recipe.case_weight in (1, 10, 20)
    assert tuned.model.forest.roots.size == recipe.n_trees
    assert f"{recipe.n_trees} trees" in tuned.record.settings["tuning chose"]


@pytest.mark.parametrize(
    "options", [{}, {"model": "logistic", "representation": "embedding-and-richness"}]
)
def test_a_sample_scores_the_same_alone_at_any_depth(options):
    fitted = fit(**options)
    together = probabilities(fitted, NEW).iloc[7]
    np.testing.assert_allclose(probabilities(fitted, NEW[7:8] * 3.7).iloc[0], together, atol=1e-12)


def test_order_and_threads_change_no_byte_and_depth_no_prediction():
    table = build.table(COUNTS)
    shuffled = table.sort_order(table.ids()[::-1]).sort_order(
        table.ids("observation")[::-1], axis="observation"
    )
    plain = fit(n_trees=50)
    assert payload(fit(build.table_artifact(shuffled), n_trees=50, n_jobs=2)) == payload(plain)
    deeper = fit(COUNTS * np.arange(1, 49)[:, None], n_trees=50)
    np.testing.assert_allclose(probabilities(deeper, NEW), probabilities(plain, NEW), atol=1e-12)


@pytest.mark.parametrize("given", [True, False])
def test_a_cohort_with_other_ids_and_shorter_reads_scores_the_same(given):
    genes = random_dna(30, 150)
    # The embedding lacks ten features, which the model then keeps as its own.
    embedding = embedding_artifact(VECTORS[:20], genes[:20]) if given else None
    fitted = fit(build.table_artifact(COUNTS, feature_ids=genes), embedding=embedding)
    ids = [f"ASV{number}" for number in range(30)]
    trimmed = sequences_artifact({name: g[1:91] for name, g in zip(ids, genes, strict=True)})
    pd.testing.assert_frame_equal(
        probabilities(fitted, NEW, ids, sequences=trimmed), probabilities(fitted, NEW, genes)
    )


def test_a_table_that_lacks_most_training_features_gets_a_caution(classifier):
    with pytest.warns(UserWarning, match="of the training reads are in none of these samples"):
        matches = action("predict")(build.table_artifact(NEW[:, :2] + 1), classifier).matches
    assert len(matches.view(Matches).record.cautions) == 1
    with pytest.raises(ValueError, match="None of the table's 2 features has a known id"):
        probabilities(classifier, [[1, 2]], "yz")


def test_awkward_labels_come_back_and_confusion_matrix_takes_predictions(classifier):
    names = np.array(["<b>01</b>", "=1+1"])[CLASSES]
    table = build.table_artifact(NEW)
    results = action("predict")(table, fit(names=names))
    assert list(results.probabilities.view(pd.DataFrame).columns) == ["<b>01</b>", "=1+1"]
    assert (results.predictions.view(pd.Series) == names).mean() > 0.8
    results = action("predict")(table, classifier)
    confusion = build.actions("sample-classifier")["confusion_matrix"]
    (page,) = confusion(results.predictions, build.column(NAMES))
    assert b"Overall Accuracy" in payload(page)["predictive_accuracy.tsv"]


@pytest.mark.parametrize("model", ["forest", "logistic"])
def test_covariates_are_used_and_checked(model):
    age = 50 + 20 * CLASSES + np.linspace(0, 5, 48)
    given = covariates(age=age, diet=np.repeat(["a", "b"], 24))
    fitted = fit(simulated_counts(CLASSES, effect=0), covariates=given, model=model, dimensions=3)
    more = covariates(diet="b", unused=np.nan, age=age)
    called = probabilities(fitted, NEW, covariates=more)["ill"] > 0.5
    assert (called == CLASSES).mean() > 0.9
    for wrong, message in (
        (None, "needs the covariates 'age', 'diet'"),
        (covariates(age=age, diet="c"), "never saw: 'c'"),
        (covariates(age="old", diet="a"), "was a number in training"),
    ):
        with pytest.raises(ValueError, match=message):
            probabilities(fitted, NEW, covariates=wrong)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariates": covariates(group=NAMES)}, "'group' is the column of classes"),
        ({"covariates": covariates(kind=np.tile(["no", "CD", "no", "UC"], 12))}, "gives away"),
        ({"covariates": covariates(coded=CLASSES)}, "gives away"),
        ({"studies": build.column(["x", "y"] + ["y"] * 46, name="study")}, "only one class.*'x'"),
        ({"positive_class": "Ill"}, "`positive_class` names 'Ill'"),
        ({"counts": COUNTS[:, :3] + 1}, "Learning an embedding needs 5 features"),
    ],
)
def test_fitting_refuses(options, message):
    with pytest.raises(ValueError, match=message):
        fit(**options)


def test_an_independent_cohort_is_scored_beside_the_floors(classifier):
    results = action("evaluate_classifier")(
        build.table_artifact(NEW), classifier, build.column(NAMES)
    )
    validation = results.scores.view(Scores).validation
    ill = probabilities(classifier, NEW)["ill"].to_numpy()
    wins = np.sign(np.subtract.outer(ill[CLASSES == 1], ill[CLASSES == 0]))
    assert validation.score("auroc")["value"] == pytest.approx((wins.mean() + 1) / 2)
    assert list(validation.scores["model"].unique()[1:]) == ["richness alone", "read depth alone"]
    assert {"precision", "recall", "specificity"} <= set(validation.per_class["metric"])


def test_training_samples_and_unknown_classes_are_no_independent_cohort(classifier):
    evaluate = action("evaluate_classifier")
    mixed = build.table_artifact(np.vstack([COUNTS[:4], NEW[4:]]))
    with pytest.raises(ValueError, match="4 samples that the classifier was fitted on"):
        evaluate(mixed, classifier, build.column(NAMES))
    scores = evaluate(mixed, classifier, build.column(NAMES), missing_samples="ignore").scores
    assert len(scores.view(Scores).samples) == 44
    with pytest.raises(ValueError, match="does not know: 'Control', 'Ill'"):
        evaluate(build.table_artifact(NEW), classifier, build.column(np.char.title(NAMES)))
