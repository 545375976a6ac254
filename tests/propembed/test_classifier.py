"""`fit-classifier`, and `predict` on tables like the training table."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
import qiime2

from q2_propembed.analyses.classifier import Classifier
from q2_propembed.analyses.matching import Matches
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
EMBEDDING = embedding_artifact(VECTORS)
STUDIES = build.column(np.arange(48) // 16, name="study")


def taxonomy_artifact(genera):
    ids = pd.Index([f"f{column:04}" for column in range(len(genera))], name="Feature ID")
    frame = pd.DataFrame({"Taxon": [f"k__Bacteria; g__Genus{genus}" for genus in genera]}, ids)
    return qiime2.Artifact.import_data("FeatureData[Taxonomy]", frame)


TAXONOMY = taxonomy_artifact(np.arange(30) // 3)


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
    return fit(embedding=EMBEDDING)


@pytest.mark.parametrize(
    ("model", "representation"),
    [
        ("rank-kernel", "auto"),
        ("cross-study-ridge", "auto"),
        ("forest", "auto"),
        ("forest", "pca"),
        ("logistic", "embedding"),
        ("logistic", "counts"),
    ],
)
def test_three_classes_are_learned_with_an_embedding_from_the_samples(representation, model):
    classes = np.arange(90) % 3
    counts, new = (simulated_counts(classes, effect=3, seed=seed) for seed in (0, 1))
    fitted = fit(counts, classes, representation=representation, model=model)
    assert (probabilities(fitted, new).to_numpy().argmax(axis=1) == classes).mean() > 0.7


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({}, "counts, rank kernel"),
        ({"taxonomy": TAXONOMY}, "counts + taxa, rank kernel"),
        ({"embedding": EMBEDDING}, "embedding + counts, rank kernel"),
        ({"studies": STUDIES}, "counts, cross-study ridge"),
        ({"studies": STUDIES, "embedding": EMBEDDING}, "embedding + common richness, logistic"),
        ({"model": "forest", "taxonomy": TAXONOMY}, "embedding + counts, forest"),
        ({"representation": "embedding", "max_depth": 5, "case_weight": 20.0}, "embedding, forest"),
    ],
)
def test_the_model_follows_what_is_given(options, name):
    assert fit(**options).view(Classifier).model.recipe.name == name


def test_a_model_that_uses_no_embedding_learns_none_and_takes_three_features():
    fitted = fit(COUNTS[:, 1:4] + 1)
    assert fitted.view(Classifier).embedding is None
    assert ((probabilities(fitted, NEW[:, 1:4] + 1)["ill"] > 0.5) == CLASSES).mean() > 0.75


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
    plain = fit(depth="keep")
    assert payload(fit(build.table_artifact(shuffled), depth="keep", n_jobs=2)) == payload(plain)
    deeper = fit(COUNTS * np.arange(1, 49)[:, None], depth="keep")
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


def test_features_that_the_model_never_saw_count_towards_their_genus():
    """Each sample has a strain of its own, whose genus gives its class away."""
    noise = simulated_counts(np.zeros(96), effect=0) + 1
    counts = np.hstack([noise, 50 * np.eye(96)])
    taxonomy = taxonomy_artifact(np.r_[np.full(30, 2), np.arange(96) % 2])
    fitted, ids = fit(counts[:48], taxonomy=taxonomy), [f"new{row:02}" for row in range(48)]
    results = action("predict")(build.table_artifact(counts[48:], ids), fitted, taxonomy=taxonomy)
    assert (results.predictions.view(pd.Series) == NAMES).all()


@pytest.mark.parametrize("model", ["auto", "forest", "cross-study-ridge"])
def test_a_classifier_holds_no_value_of_any_sample_and_can_be_shared(model, tmp_path):
    """Intensities, so that no two samples have a value in common; the last feature is in one."""
    values = np.random.default_rng(0).lognormal(size=(47, 30)) * (COUNTS[:47] > 0)
    values[1:, -1], values[0, -1] = 0, 1.234
    fitted = fit(values, NAMES[:47], model=model)
    files, shares = payload(fitted), values / values.sum(axis=1, keepdims=True)
    arrays = [np.load(io.BytesIO(data)) for name, data in files.items() if name.endswith("npy")]
    assert not [array.shape for array in arrays if 47 in array.shape]
    stored = np.concatenate([array.ravel() for array in arrays]).astype(np.float32)
    secrets = np.r_[values, shares, np.arcsinh(1e4 * shares)].astype(np.float32)
    assert np.isin(secrets[secrets > 0], stored).mean() < 0.002
    assert not np.isclose(stored, shares[0, -1] / 47, rtol=1e-5, atol=0).any()

    fitted.export_data(tmp_path / "exported")
    shared = qiime2.Artifact.import_data("PropertyClassifier", tmp_path / "exported")
    for artifact, tells in ((fitted, True), (shared, False)):
        with zipfile.ZipFile(artifact.save(str(tmp_path / "model"))) as archive:
            assert any(b"s0007" in archive.read(name) for name in archive.namelist()) == tells
    pd.testing.assert_frame_equal(probabilities(shared, NEW), probabilities(fitted, NEW))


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


@pytest.mark.parametrize("model", ["auto", "forest", "logistic"])
def test_covariates_are_used_and_checked(model):
    age = 50 + 20 * CLASSES + np.linspace(0, 5, 48)
    given = covariates(age=age, diet=np.repeat(["a", "b"], 24))
    fitted = fit(simulated_counts(CLASSES, effect=0), covariates=given, model=model, dimensions=3)
    more = covariates(diet="b", unused=np.nan, age=age)
    called = probabilities(fitted, NEW, covariates=more)["ill"] > 0.5
    matches = action("predict")(build.table_artifact(NEW), fitted, covariates=more).matches
    told = matches.view(Matches).record.decisions
    assert [d.reason[-12:] for d in told if d.topic == "provenance"] == ["read unused."]
    assert (called == CLASSES).mean() > 0.9
    for wrong, message in (
        (
            covariates(age=np.r_[["not provided"], age[1:]], diet="a"),
            "1 sample with 'not provided'",
        ),
        (None, "needs the covariates 'age', 'diet'"),
        (covariates(age=age, diet="c"), "never saw.* They are 'c'"),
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
        ({"model": "rank-kernel", "case_weight": 5.0}, "weighs the classes equally"),
        ({"positive_class": "Ill"}, "`positive_class` names 'Ill'"),
        (
            {"counts": COUNTS[:, :3] + 1, "model": "forest"},
            "Learning an embedding needs 5 features",
        ),
    ],
)
def test_fitting_refuses(options, message):
    with pytest.raises(ValueError, match=message):
        fit(**options)


def test_pooled_studies_with_other_read_lengths_share_their_features():
    genes, is_short = random_dna(30, 150), np.arange(48)[:, None] >= 24
    table = build.table_artifact(
        np.hstack([COUNTS * ~is_short, COUNTS * is_short]), None, genes + [g[:90] for g in genes]
    )
    fitted = fit(table, studies=build.column(is_short[:, 0] * 1, name="study"))
    assert fitted.view(Classifier).intake.known.feature_ids.size == 30
    assert ((probabilities(fitted, NEW, genes)["ill"] > 0.5) == CLASSES).mean() > 0.8
