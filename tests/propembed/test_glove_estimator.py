import doctest

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from q2_patterns.plugin.examples import FEATURE_IDS, IS_CASE, simulated_table
from q2_propembed import estimators
from q2_propembed.actions.embedding import train_embedding
from q2_propembed.actions.properties import embed
from q2_propembed.estimators import GloVe

COUNTS = simulated_table().matrix_data.T.toarray()
WITH_STORED_ZEROS = sparse.coo_matrix((COUNTS.ravel(), np.indices(COUNTS.shape).reshape(2, -1)))


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks():
    check_estimator(GloVe())


def test_the_docstrings_example():
    (example,) = doctest.DocTestFinder().find(GloVe, globs=vars(estimators))[:1]
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted > 0 and outcome.failed == 0


@pytest.mark.parametrize(
    "table", [COUNTS, WITH_STORED_ZEROS, pd.DataFrame(COUNTS, columns=FEATURE_IDS)]
)
def test_it_gives_what_the_actions_give(table):
    properties, _ = embed(simulated_table(), train_embedding(simulated_table(), dimensions=4))
    assert GloVe(4).fit_transform(table) == pytest.approx(properties.samples.to_numpy())


def test_it_is_tuned_in_a_pipeline():
    pipeline = make_pipeline(GloVe(), StandardScaler(), LogisticRegression())
    search = GridSearchCV(pipeline, {"glove__n_components": [4, 8]}, cv=3, error_score="raise")
    assert search.fit(COUNTS, IS_CASE).best_score_ > 0.9


def test_what_would_mislead_is_said():
    with pytest.warns(ConvergenceWarning, match="Every property is zero.*min_prevalence"):
        assert not GloVe().fit_transform(COUNTS[:5]).any()
    with pytest.raises(ValueError, match="`weighting` is 'sum'"):
        GloVe(weighting="sum").fit(COUNTS)
