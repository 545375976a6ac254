import numpy as np
import pytest
from scipy import sparse

from q2_patterns.linalg import pca


def table(n_samples, n_features):
    rng = np.random.default_rng(0)
    return rng.poisson(rng.gamma(0.5, 2, n_features), (n_samples, n_features)).astype(float)


@pytest.mark.parametrize("largest_gram", [600, 0])
@pytest.mark.parametrize("shape", [(70, 90), (90, 70)])
@pytest.mark.parametrize("centered", [True, False])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix, np.float32])
def test_components_are_the_singular_vectors(monkeypatch, largest_gram, shape, centered, container):
    monkeypatch.setattr(pca, "LARGEST_GRAM", largest_gram)
    monkeypatch.setattr(pca, "VALUES_PER_TASK", 400)
    values = table(*shape)
    left, sizes, right = np.linalg.svd(values - centered * values.mean(axis=0))
    found = pca.leading_components(container(values), centered, 3)
    signs = np.sign((found.loadings * right[:3].T).sum(axis=0))
    assert found.loadings * signs == pytest.approx(right[:3].T, abs=1e-8)
    assert found.scores * signs == pytest.approx(left[:, :3] * sizes[:3], abs=1e-8)
    assert found.explained == pytest.approx(sizes[:3] ** 2 / (sizes**2).sum())
    assert (found.scores.max(axis=0) > -found.scores.min(axis=0)).all()


def test_a_copy_of_a_sample_is_placed_on_it():
    values = table(20, 30)
    found = pca.leading_components(values, True, 3)
    assert found.place(sparse.csr_matrix(values[[4]])) == pytest.approx(found.scores[[4]])


@pytest.mark.parametrize("shape", [(7, 30), (30, 7)])
def test_only_components_that_the_table_has_are_given(shape):
    equal_rows = np.tile(np.linspace(0.1, 0.7, shape[1]), (shape[0], 1))
    assert pca.leading_components(equal_rows, True, 3).scores.shape == (shape[0], 0)
    equal_rows[0, 0] += 1
    assert pca.leading_components(equal_rows, True, 3).explained == pytest.approx([1])
