"""`regress-samples`, `fit-regressor` and `predict-regression`."""

import numpy as np
import pandas as pd
import pytest
import qiime2
from scipy.stats import spearmanr
from sklearn.metrics import mean_absolute_error, r2_score

from q2_propembed.actions.regression import fit_regressor, predict_regression
from q2_propembed.actions.validation import _merge_validation, _validation_shard
from tests.support import build
from tests.support.compare import payload

AGES = np.linspace(20, 80, 90)
QUICK = {"n_trees": 10, "folds": 3, "dimensions": 5}


def counts_by(numbers, seed=0):
    """The first three features rise with the number, and the next three fall."""
    rng = np.random.default_rng(seed)
    slopes = np.r_[1, 1, 1, -1, -1, -1, np.zeros(24)]
    shares = np.exp(rng.normal(size=(numbers.size, 30)) + np.outer(numbers - 50, slopes) / 20)
    return rng.poisson(500 * shares / shares.sum(axis=1, keepdims=True))


def frame(**values):
    return qiime2.Metadata(pd.DataFrame(values, build.column(AGES).to_series().index))


def validated(counts, numbers, **options):
    inputs = {"table": build.table(counts), "metadata": build.column(numbers, name="age")}
    return _merge_validation(
        [_validation_shard(**inputs, outcome_type="numeric", **QUICK | options)]
    )


def test_the_pipeline_scores_its_held_out_predictions_and_draws_them(open_page):
    actions, truth = build.actions("propembed"), build.column(AGES, name="age")
    results = actions["regress_samples"](build.table_artifact(counts_by(AGES)), truth, **QUICK)
    scores = results.scores.view(pd.DataFrame).groupby("metric")["value"].first()
    predicted = results.scores.view(qiime2.Metadata).to_dataframe()["predicted"]
    assert scores["r2"] == pytest.approx(r2_score(AGES, predicted)) and scores["r2"] > 0.6
    assert scores["mae"] == pytest.approx(mean_absolute_error(AGES, predicted))
    assert scores["spearman"] == pytest.approx(spearmanr(AGES, predicted)[0])
    features = results.regressor.view(pd.DataFrame)
    assert list(features["higher_in"][:6].sort_index()) == ["high age"] * 3 + ["low age"] * 3
    shown = open_page(results.visualization).inner_text("main")
    assert "predicts age better than chance" in shown and "Predicted against observed age" in shown

    new = actions["predict_regression"](build.table_artifact(counts_by(AGES, 1)), results.regressor)
    (page,) = build.actions("sample-classifier")["scatterplot"](new.predictions, truth)
    assert b"r-squared" in payload(page)["predictive_accuracy.tsv"]


@pytest.mark.parametrize("model", ["auto", "cross-study-ridge", "forest", "linear"])
def test_every_model_predicts_new_samples_within_the_training_range(model):
    fitted = fit_regressor(build.table(counts_by(AGES)), build.column(AGES), model=model)
    wider = np.linspace(0, 100, 90)
    predicted = predict_regression(build.table(counts_by(wider, 1)), fitted)[0]
    assert spearmanr(predicted, wider)[0] > 0.85 and predicted.between(20, 80).all()


def test_studies_are_left_out_in_turn_and_their_own_levels_earn_nothing():
    studies = np.arange(90) % 3
    column, numbers = build.column(studies, name="study"), 20.0 + 30 * studies + AGES / 100
    assert not validated(
        counts_by(numbers), numbers, studies=column
    ).validation.verdict.beats_chance
    real = validated(counts_by(AGES), AGES, studies=column)
    assert real.by_study.query("model == 'counts, cross-study ridge'")["spearman"].min() > 0.7


def test_a_confounder_explains_a_score_away_and_a_covariate_adds_to_it():
    weights = AGES + np.random.default_rng(2).normal(0, 10, 90)
    verdict = validated(counts_by(AGES), weights, confounders=frame(years=AGES)).validation.verdict
    assert not verdict.beats_chance and verdict.unadjusted > 0.6
    validation = validated(counts_by(AGES), AGES, covariates=frame(weight=weights)).validation
    r2 = validation.scores.query("metric == 'r2'").set_index("model")["value"]
    assert r2.iloc[0] > max(r2["covariates alone"], r2["counts, rank kernel"])


@pytest.mark.parametrize(
    ("numbers", "options", "message"),
    [
        (["old", "young"] * 45, {}, "must hold numbers"),
        (AGES, {"covariates": frame(months=12 * AGES)}, "gives away 'age'"),
        (AGES, {"model": "logistic"}, "cannot predict a number"),
    ],
)
def test_what_cannot_be_regressed_is_refused(numbers, options, message):
    with pytest.raises(ValueError, match=message):
        validated(counts_by(AGES), numbers, **options)
