"""The dip (Hartigan and Hartigan 1985): how far values lie from any distribution with one peak."""

import numpy as np

from q2_patterns.runtime.kernels import kernel, light


def dip(values: np.ndarray) -> float:
    """From 1 / 2n for evenly spaced values to 1/4 for two equal, tight groups."""
    places = np.sort(values - values.min()) / (np.ptp(values) or 1)
    # Parting ties by a hair keeps every slope finite.
    return _widest_gap(places + 1e-13 * np.arange(places.size)) / (2 * places.size)


@kernel
def _widest_gap(places: np.ndarray) -> float:
    """In samples. The interval that holds the peak narrows until it has no wider gap inside."""
    size = places.size
    below, above, corners = np.zeros(size), np.zeros(size), np.zeros(size, np.int64)
    low, high, widest = 0, size - 1, 1.0
    while low < high:
        _hull(places, low, high, 1, corners, below)
        _hull(places, low, high, -1, corners, above)
        middle = low
        for rank in range(low, high + 1):
            if above[rank] - below[rank] > above[middle] - below[middle]:
                middle = rank
        if above[middle] - below[middle] + 1 <= widest:
            break
        first = last = middle
        while below[first] != first:
            first -= 1
        while above[last] != last:
            last += 1
        for rank in range(low, first):
            widest = max(widest, rank - below[rank] + 1)
        for rank in range(last, high + 1):
            widest = max(widest, above[rank] - rank + 1)
        if first == low and last == high:
            break
        low, high = first, last
    return widest


@light
def _hull(
    places: np.ndarray, low: int, high: int, side: int, corners: np.ndarray, heights: np.ndarray
) -> None:
    """Fills `heights` with the convex hull of (place, rank): its lower side for 1, upper for -1."""
    count = 0
    for rank in range(low, high + 1):
        while count > 1:
            a, b = corners[count - 2], corners[count - 1]
            turn = (places[b] - places[a]) * (rank - a) - (places[rank] - places[a]) * (b - a)
            if side * turn > 0:
                break
            count -= 1
        corners[count] = rank
        count += 1
    heights[high] = high
    for corner in range(count - 1):
        a, b = corners[corner], corners[corner + 1]
        for rank in range(a, b):
            heights[rank] = a + (b - a) * (places[rank] - places[a]) / (places[b] - places[a])
