import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.utils.estimator_checks import check_estimator

from q2_patterns.plugin.examples import FEATURE_IDS, IS_CASE, simulated_table
from q2_rulemine.actions.cforest import cforest
from q2_rulemine.estimators import ConditionalForestClassifier, ConditionalForestRegressor
from tests.support import build

COUNTS = simulated_table().matrix_data.T.toarray()
FORESTS = [ConditionalForestClassifier, ConditionalForestRegressor]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("forest", FORESTS)
def test_scikit_learns_checks(forest):
    check_estimator(forest(10))


@pytest.mark.parametrize(
    "table", [COUNTS, sparse.coo_matrix(COUNTS), pd.DataFrame(COUNTS, columns=FEATURE_IDS)]
)
def test_the_classifier_is_the_actions_forest(table):
    subjects = np.arange(48) // 2
    forest = ConditionalForestClassifier(30).fit(table, IS_CASE, groups=subjects)
    importance, _ = cforest(
        build.table(COUNTS),
        build.column(1 * IS_CASE),
        subjects=build.column([f"p{subject:02}" for subject in subjects]),
        normalization="none",
        n_trees=30,
    )
    assert forest.feature_importances_ == pytest.approx(importance["importance"].sort_index())


def test_a_new_sample_scores_the_same_alone_or_among_negative_ones():
    values = np.random.default_rng(0).normal(size=(120, 3)).round(1)
    forest = ConditionalForestRegressor(30).fit(values[:80], values[:80, 0])
    together = forest.predict(values[80:])
    assert together == pytest.approx([forest.predict(row[None])[0] for row in values[80:]])
    assert forest.score(values[80:], values[80:, 0]) > 0.7


def test_the_classifier_is_tuned_in_a_pipeline():
    pipeline = make_pipeline(Normalizer("l1"), ConditionalForestClassifier(20))
    grid = {"conditionalforestclassifier__mtry": [2, 10]}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise")
    assert search.fit(COUNTS, IS_CASE).best_score_ > 0.9
