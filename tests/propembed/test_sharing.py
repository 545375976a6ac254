"""What a stored model must not tell of one person, or of a few."""

import numpy as np
import pandas as pd
import pytest

from q2_patterns.models.forest import LEAF
from q2_propembed.analyses.classifier import Classifier, Regressor
from tests.propembed.interpreting import run
from tests.support import build
from tests.support.compare import payload
from tests.support.embeddings import simulated_counts

SUBJECTS = np.arange(120) // 2
CLASSES = SUBJECTS % 2
AGES = np.random.default_rng(0).uniform(20, 80, 60).round(4)[SUBJECTS]
# The last four features are each in one, two, three and four of the cases.
RARE = [f"f{column:04}" for column in range(30, 34)]
COUNTS = np.pad(simulated_counts(CLASSES), [(0, 0), (0, 4)])
for count in range(4):
    COUNTS[np.isin(SUBJECTS, 10 * count + 1 + 2 * np.arange(count + 1)), 30 + count] = 50 + count
STUDY = {
    "table": build.table_artifact(COUNTS),
    "subjects": build.column([f"Ms {who}" for who in SUBJECTS], name="who"),
    "n_trees": 10,
    "dimensions": 5,
    "depth": "keep",
}


@pytest.mark.parametrize("model", ["auto", "cross-study-ridge", "forest", "logistic"])
def test_a_rare_feature_has_no_class_no_share_and_no_term(model):
    fitted = run("fit_classifier", **STUDY, metadata=build.column(CLASSES), model=model)
    assert not fitted.view(pd.DataFrame).index.isin(RARE).any()
    classifier = fitted.view(Classifier)
    assert np.unique(classifier.intake.read_shares[30:]).size == 1
    assert max(group.columns.max() for group in classifier.model.groups) == 29


def test_households_and_left_out_samples_are_not_listed():
    classes = build.column(np.r_[np.nan, CLASSES[1:]])
    homes = build.metadata(home=[f"house {who // 2}" for who in SUBJECTS])
    options = {"confounders": homes, "missing_samples": "ignore"}
    stored = b"".join(payload(run("fit_classifier", **STUDY, metadata=classes, **options)).values())
    assert b"home" in stored
    assert [secret for secret in (b"house ", b"s0000", b"Ms ") if secret in stored] == []


@pytest.mark.parametrize("model", ["auto", "forest"])
def test_a_regressor_keeps_nobodys_outcome(model):
    sites = build.metadata(site=np.array(["x", "y"])[CLASSES])
    ages = build.column(AGES, name="age")
    fitted = run("fit_regressor", **STUDY, metadata=ages, confounders=sites, model=model)
    manifest = payload(fitted)["result.json"].decode()
    assert [age for age in AGES if f"{age:.4f}".rstrip("0") in manifest] == []
    forest = fitted.view(Regressor).model.forest
    assert forest is None or not np.isclose(forest.shares, AGES, rtol=1e-9, atol=0).any()


def test_every_leaf_of_a_stored_forest_holds_five_subjects():
    options = {"representation": "counts", "normalization": "none"}
    fitted = run("fit_classifier", **STUDY, metadata=build.column(CLASSES), **options)
    forest = fitted.view(Classifier).model.forest
    assert (forest.feature != LEAF).sum() > 10
    nodes = [(root, np.arange(120)) for root in forest.roots]
    for node, rows in nodes:
        assert np.unique(SUBJECTS[rows]).size >= 5
        if forest.feature[node] != LEAF:
            higher = COUNTS[rows, forest.feature[node]] > forest.threshold[node]
            nodes += [(forest.left[node], rows[~higher]), (forest.right[node], rows[higher])]


def test_a_rare_value_of_a_covariate_has_no_say():
    def coefficients(rare):
        diets = np.where(SUBJECTS % 3, "mixed", "fish").astype(object)
        diets[SUBJECTS == 1] = "vegan" if rare else "mixed"
        given = build.metadata(diet=diets, transplant=(SUBJECTS == 3) * float(rare))
        options = {"covariates": given, "model": "logistic", "representation": "counts"}
        fitted = run("fit_classifier", **STUDY, metadata=build.column(CLASSES), **options)
        return fitted.view(Classifier).model.logistic.coefficients[30:, 1]

    fish, mixed, _ = coefficients(rare=False)
    np.testing.assert_allclose(coefficients(rare=True), [fish, mixed, 0, 0], atol=1e-6)
