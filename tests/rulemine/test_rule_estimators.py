import doctest

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from q2_patterns.plugin.examples import FEATURE_IDS, IS_CASE, SAMPLE_IDS, simulated_table
from q2_rulemine.actions.mcfs import mcfs
from q2_rulemine.actions.ripper import ripper
from q2_rulemine.actions.scorecard import scorecard
from q2_rulemine.estimators import (
    MCFS,
    RipperClassifier,
    ScorecardClassifier,
    conditional_forests,
    rule_learners,
)
from tests.support.build import column

COUNTS = simulated_table().matrix_data.T.toarray()
LABELS = np.where(IS_CASE, "ill", "healthy")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [MCFS(draws=5), RipperClassifier(), ScorecardClassifier()])
def test_scikit_learns_checks(estimator):
    check_estimator(estimator)


@pytest.mark.parametrize("family", [rule_learners, conditional_forests])
def test_the_docstrings_examples(family):
    outcome = doctest.testmod(family)
    assert outcome.attempted > 0 and outcome.failed == 0


def test_they_give_what_the_actions_give():
    frame, relative = pd.DataFrame(COUNTS, columns=FEATURE_IDS), {"normalization": "relative"}
    study = {"table": simulated_table(), "metadata": column(LABELS, SAMPLE_IDS)}
    study |= {"depth": "keep", "independent_samples": True}

    ranked = MCFS(draws=5, **relative).fit(sparse.coo_matrix(COUNTS), LABELS)
    importance = mcfs(**study, draws=5, permutations=1)[0]["importance"]
    assert ranked.feature_importances_ == pytest.approx(importance[FEATURE_IDS].to_numpy())

    rules = RipperClassifier(**relative).fit(frame, LABELS).rules_
    assert rules == [f"{row.rule} => {row.label}" for row in ripper(**study).table().itertuples()]

    lines = ScorecardClassifier(**relative).fit(frame, LABELS).card_["ill"]
    assert lines == [line.strip() for line in scorecard(**study)[0].as_text().splitlines()[3:]]


@pytest.mark.parametrize("classifier", [RipperClassifier(), ScorecardClassifier()])
def test_they_work_in_a_grid_search(classifier):
    pipeline = make_pipeline(MCFS(draws=5), classifier)
    search = GridSearchCV(pipeline, {"mcfs__n_features": [2, 6]}, cv=3).fit(COUNTS, LABELS)
    assert search.best_score_ > 0.8


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (MCFS(draws=0), "draws"),
        (RipperClassifier(prune_folds=1), "prune_folds"),
        (ScorecardClassifier(normalization="pqn"), "one of relative, none"),
        (RipperClassifier(normalization="relative"), "needs abundances"),
    ],
)
def test_bad_settings_are_named(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(COUNTS - 1, LABELS)
