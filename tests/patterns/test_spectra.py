import numpy as np
import pytest

from q2_patterns.spectra import centered_product, leading_axes


@pytest.mark.parametrize("size", [20, 200])
def test_axes_of_inner_products_are_principal_components(size):
    values = np.random.default_rng(0).normal(5, [3, 2, 1], (size, 3))
    coordinates, eigenvalues = leading_axes(centered_product((values @ values.T).dot), size, 5)
    left, singular, _ = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
    np.testing.assert_allclose(eigenvalues, singular**2)
    np.testing.assert_allclose(np.abs(coordinates), np.abs(left * singular), atol=1e-9)
