import numpy as np
import pytest

from q2_patterns.linalg.spectra import centered_product, leading_axes
from q2_patterns.linalg.symmetric import centered_axes, triangle_product


@pytest.mark.parametrize("size", [20, 200])
def test_axes_of_inner_products_are_principal_components(size):
    values = np.random.default_rng(0).normal(5, [3, 2, 1], (size, 3))
    coordinates, eigenvalues = leading_axes(centered_product((values @ values.T).dot), size, 5)
    left, singular, _ = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
    np.testing.assert_allclose(eigenvalues, singular**2)
    np.testing.assert_allclose(np.abs(coordinates), np.abs(left * singular), atol=1e-9)


@pytest.mark.parametrize("size", [1, 3, 8, 61, 1503])
def test_the_lower_triangle_gives_the_whole_product_on_any_threads(size):
    rng = np.random.default_rng(0)
    matrix, vector = rng.normal(size=(size, size)), rng.normal(size=size)
    mirrored = np.tril(matrix) + np.tril(matrix, -1).T
    image = triangle_product(matrix)(vector)
    np.testing.assert_allclose(image, mirrored @ vector, atol=1e-10)
    np.testing.assert_array_equal(triangle_product(matrix, 3)(vector), image)


def test_equal_samples_get_equal_coordinates():
    values = np.random.default_rng(0).normal(size=(100, 5))
    gram = np.tile(np.exp(values @ values.T / 10), (2, 2))
    coordinates, _ = centered_axes(gram, 3)
    np.testing.assert_array_equal(coordinates[:100], coordinates[100:])


@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
@pytest.mark.parametrize("size", [1, 2, 3, 7, 22, 400])
def test_eigenvalues_are_exact_at_any_scale_even_in_noise(size, scale):
    values = np.random.default_rng(0).normal(3, size=(size, 500))
    gram = scale * values @ values.T
    centred = values - values.mean(axis=0)
    exact = scale * np.linalg.eigvalsh(centred @ centred.T)[::-1][: min(4, size - 1)]
    np.testing.assert_allclose(centered_axes(gram, 4)[1][: exact.size], exact, rtol=1e-10)


def test_axes_find_each_of_several_equal_eigenvalues():
    five_clusters = np.kron(np.eye(5), np.ones((30, 30)))
    coordinates, eigenvalues = centered_axes(five_clusters, 6)
    np.testing.assert_allclose(eigenvalues, [30] * 4)
    np.testing.assert_allclose(coordinates @ coordinates.T, five_clusters - 0.2, atol=1e-9)


def test_axes_of_nothing_are_zero():
    coordinates, eigenvalues = centered_axes(np.zeros((50, 50)), 3)
    np.testing.assert_array_equal(coordinates, np.zeros((50, 2)))
    np.testing.assert_array_equal(eigenvalues, [0, 0])
