"""Every estimator reads `n_jobs` and `random_state` as scikit-learn's own do."""

import importlib

import numpy as np
import pytest

from q2_patterns.models.estimator import TableEstimator
from q2_patterns.runtime import work

ESTIMATORS = [
    found
    for plugin in ("nonlinear", "propembed", "rulemine")
    for name, found in vars(importlib.import_module(f"q2_{plugin}.estimators")).items()
    if isinstance(found, type) and issubclass(found, TableEstimator)
    if not name.startswith("_") and found is not TableEstimator
]
SMALL = {"n_trees": 10, "draws": 5, "n_components": 2}
CLASSES = np.arange(40) % 2
COUNTS = np.random.RandomState(0).poisson(1 + 3 * np.outer(CLASSES, np.arange(8) < 3)) + np.eye(
    40, 8
)


def taking(parameter):
    return [kind for kind in ESTIMATORS if parameter in kind().get_params()]


def answer(kind, **settings):
    small = {name: size for name, size in SMALL.items() if name in kind().get_params()}
    model = kind(**small, **settings).fit(COUNTS, CLASSES)
    if hasattr(model, "labels_"):
        return model.labels_
    method = next(
        name for name in ("predict_proba", "predict", "transform") if hasattr(model, name)
    )
    return getattr(model, method)(COUNTS)


@pytest.mark.parametrize("kind", taking("n_jobs"))
def test_any_n_jobs_gives_the_same_answer(kind):
    expected = answer(kind)
    for n_jobs in (None, -1):
        np.testing.assert_array_equal(answer(kind, n_jobs=n_jobs), expected)


@pytest.mark.parametrize("n_jobs, threads", [(None, 1), (3, 3), (0, 8), (-1, 8), (-2, 7), (-20, 1)])
def test_negative_n_jobs_count_back_from_all_cores(n_jobs, threads, monkeypatch):
    monkeypatch.setattr(work.os, "sched_getaffinity", lambda _: range(8), raising=False)
    assert {kind(n_jobs=n_jobs)._threads() for kind in taking("n_jobs")} == {threads}


@pytest.mark.parametrize("kind", taking("random_state"))
def test_a_seed_may_be_a_random_state_a_numpy_integer_or_none(kind):
    first, again = (answer(kind, random_state=np.random.RandomState(1)) for _ in range(2))
    np.testing.assert_array_equal(first, again)
    by_number = answer(kind, random_state=3)
    np.testing.assert_array_equal(answer(kind, random_state=np.int64(3)), by_number)
    assert len(answer(kind, random_state=None)) == len(COUNTS)
