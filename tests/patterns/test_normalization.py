import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from q2_patterns.data.normalization import NORMALIZATIONS, fit_normalization, normalize, varying
from q2_patterns.runtime.memory import dense
from tests.support import build
from tests.support.build import open_study

COUNTS = np.array([[1.0, 0, 9], [3, 6, 3], [2, 4, 2]])


@pytest.mark.parametrize(
    ("name", "first_sample"),
    [
        ("none", [1, 0, 9]),
        ("relative", [0.1, 0, 0.9]),
        ("log", [np.log10(2), 0, 1]),
        ("log-relative", np.log10([1001, 1, 9001])),
        ("asinh", np.arcsinh([1, 0, 9])),
        ("asinh-relative", np.arcsinh([1000, 0, 9000])),
        ("sqrt", [1, 0, 3]),
        ("feature-sum", [1 / 6, 0, 9 / 14]),
        ("feature-mean", [1 / 2, 0, 27 / 14]),
        ("pqn", [0.05, 0, 0.45]),  # The quotients are 0.4 and 3.6.
        ("zscore", [-1, -10 / 3 / np.sqrt(28 / 3), 13 / 3 / np.sqrt(43 / 3)]),
        ("pareto", [-1, -10 / 3 / (28 / 3) ** 0.25, 13 / 3 / (43 / 3) ** 0.25]),
        ("zscore-samples", np.array([-7, -10, 17]) / 3 / np.sqrt(73 / 3)),
        ("quantile-samples", [2, 5 / 3, 19 / 3]),
        ("quantile-features", [1, 1, 6]),
        ("shift", [1, 0, 9]),
    ],
)
def test_worked_cases(name, first_sample):
    np.testing.assert_allclose(dense(normalize(name, COUNTS))[0], first_sample)


@pytest.mark.parametrize("name", NORMALIZATIONS)
@given(seed=st.integers(0, 10_000), factor=st.floats(1.5, 100))
def test_depth_free_is_declared_truly_and_batches_do_not_matter(name, seed, factor):
    counts = np.random.default_rng(seed).poisson(np.geomspace(0.5, 200, 6), (7, 6)).astype(float)
    scaled = counts * np.r_[factor, np.ones(6)][:, None]
    whole = dense(normalize(name, counts))
    assert np.isfinite(whole).all()
    unchanged = np.allclose(dense(normalize(name, scaled)), whole)
    assert unchanged == NORMALIZATIONS[name].depth_free
    np.testing.assert_allclose(
        dense(fit_normalization(name, counts).apply(counts[3:4])), whole[3:4]
    )


def test_reads_in_other_features_count_towards_the_total():
    fitted = fit_normalization("relative", COUNTS)
    assert dense(fitted.apply(COUNTS[:1], np.array([20.0]))).tolist() == [[0.05, 0, 0.45]]


@pytest.mark.parametrize("name", ["none", "relative", "log-relative", "feature-sum", "pqn"])
def test_sparse_stays_sparse(name):
    assert sparse.issparse(normalize(name, sparse.csr_matrix(COUNTS)))


def test_pqn_names_the_sample_that_shares_nothing_with_the_median():
    study = open_study(build.table([[1, 1, 0], [2, 1, 0], [0, 0, 5]], ["a", "b", "odd"]))
    with pytest.raises(ValueError, match="'relative'.*1 sample: 'odd'"):
        study.normalized("pqn")


def test_rounding_noise_is_not_variation():
    assert varying(np.array([[0.1 + 0.2, 0, 1e-30], [0.3, 0, 2e-30]])).tolist() == [0, 0, 1]
