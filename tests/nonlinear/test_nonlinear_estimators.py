import doctest

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from q2_nonlinear import estimators
from q2_nonlinear.actions.clusters import mc_mcl
from q2_nonlinear.actions.ordination import mce
from q2_nonlinear.estimators import MCE, MCMCL
from q2_patterns.plugin.examples import FEATURE_IDS, IS_CASE, simulated_table

COUNTS = simulated_table().matrix_data.T.toarray()
LIKE_THE_ACTIONS = {"metric": "pearson", "normalization": "log-relative"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [MCE(), MCMCL()])
def test_scikit_learns_checks(estimator):
    check_estimator(estimator)


def test_the_docstrings_examples():
    outcome = doctest.testmod(estimators)
    assert outcome.attempted > 0 and outcome.failed == 0


@pytest.mark.parametrize(
    "table", [COUNTS, sparse.coo_matrix(COUNTS), pd.DataFrame(COUNTS, columns=FEATURE_IDS)]
)
def test_they_give_what_the_actions_give(table):
    embedded = MCE(3, **LIKE_THE_ACTIONS).fit_transform(table)
    assert embedded == pytest.approx(mce(simulated_table()).samples.to_numpy())
    labels = MCMCL(2, **LIKE_THE_ACTIONS).fit_predict(table)
    assert [f"C{label + 1}" for label in labels] == list(
        mc_mcl(simulated_table(), n_clusters=2).samples["cluster"]
    )


def test_mce_is_tuned_in_a_pipeline():
    pipeline = make_pipeline(MCE(**LIKE_THE_ACTIONS), LogisticRegression())
    search = GridSearchCV(pipeline, {"mce__centered": [False, True]}, cv=3, error_score="raise")
    assert search.fit(COUNTS, IS_CASE).best_score_ > 0.9


def test_what_would_mislead_is_said():
    with pytest.warns(ConvergenceWarning, match="nearest is 3"):
        MCMCL(2, metric="braycurtis").fit(np.kron(np.eye(3), [[5, 6], [6, 5]]))
    with pytest.raises(ValueError, match="`metric` is 'manhattan'"):
        MCE(metric="manhattan").fit(COUNTS)
    with pytest.raises(ValueError, match="needs abundances"):
        MCE(**LIKE_THE_ACTIONS).fit(COUNTS).transform(-COUNTS)
