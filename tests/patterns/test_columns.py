import numpy as np
import pytest

from q2_patterns.models.columns import sort_columns


@pytest.mark.parametrize("density", [0.2, 0.9])
def test_each_column_is_sorted_and_keeps_zeros_only_beside_negative_values(density):
    rng = np.random.default_rng(0)
    values = rng.integers(1, 6, (40, 6)) * (rng.random((40, 6)) < density)
    values[0, 2], values[:, 4] = -3, 0

    starts, rows, data, levels = sort_columns(values)

    for feature, column in enumerate(values.T):
        own = slice(*starts[feature : feature + 2])
        assert list(data[own]) == sorted(column if feature == 2 else column[column != 0])
        assert list(column[rows[own]]) == list(data[own]) and len(set(rows[own])) == len(data[own])
        assert list(levels[own]) == list(own.start + np.searchsorted(data[own], data[own]))
