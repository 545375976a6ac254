"""The steps of Markov clustering on compressed rows. A row holds the flow out of one sample."""

import numpy as np

from q2_patterns.kernels import kernel

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]  # Starts, columns and values.

# The `mcl` program's defaults: flows below PRUNED go, and SELECTED stay at most, unless that
# leaves less than MASS; then RECOVERED stay.
PRUNED, SELECTED, RECOVERED, MASS = 1e-4, 1100.0, 1400.0, 0.9


@kernel
def inflate(flow: Rows, first: int, last: int, inflation: float, inflated: np.ndarray) -> float:
    """Fills in some rows' new values, and gives how far the least even of them is from even."""
    starts, _, values = flow
    chaos = 0.0
    for row in range(first, last):
        old, new = values[starts[row] : starts[row + 1]], inflated[starts[row] : starts[row + 1]]
        largest = total = squares = 0.0
        for value in old:
            largest = max(largest, value)
        for place in range(old.size):
            new[place] = (old[place] / largest) ** inflation
            total += new[place]
            squares += new[place] * new[place]
        for place in range(old.size):
            new[place] /= total
        chaos = max(chaos, total / squares - 1)
    return chaos


@kernel
def sparse_square(flow: Rows, first: int, last: int) -> Rows:
    """Some pruned rows of the flow's square, with their lengths in place of their starts."""
    starts, columns, values = flow
    size = starts.size - 1
    kept = _room(last - first, size)
    sums, reached = np.zeros(size), np.zeros(size, np.bool_)
    targets, amounts = np.zeros(size + 1, np.uint32), np.zeros(size)
    filled = np.int64(0)
    for row in range(first, last):
        count = 0
        for step in range(starts[row], starts[row + 1]):
            middle, share = columns[step], values[step]
            onward, amount = columns[starts[middle] : starts[middle + 1]], values[starts[middle] :]
            for place in range(onward.size):
                column = onward[place]
                sums[column] += share * amount[place]
                targets[count] = column
                count += not reached[column]
                reached[column] = True
        for place in range(count):
            amounts[place] = sums[targets[place]]
            sums[targets[place]], reached[targets[place]] = 0.0, False
        filled = _keep(amounts[:count], targets, kept, row - first, filled)
    return kept[0], kept[1][:filled], kept[2][:filled]


@kernel
def to_dense(flow: Rows, place_of_column: np.ndarray, width: int) -> np.ndarray:
    starts, columns, values = flow
    matrix = np.zeros((starts.size - 1, width))
    for row in range(starts.size - 1):
        for entry in range(starts[row], starts[row + 1]):
            matrix[row, place_of_column[columns[entry]]] = values[entry]
    return matrix


@kernel
def prune(products: np.ndarray, columns: np.ndarray) -> Rows:
    """As `sparse_square`, for rows that are already multiplied out over `columns`."""
    kept = _room(products.shape[0], columns.size)
    filled = np.int64(0)
    for row in range(products.shape[0]):
        filled = _keep(products[row], columns, kept, row, filled)
    return kept[0], kept[1][:filled], kept[2][:filled]


@kernel
def _room(n_rows: int, width: int) -> Rows:
    return np.empty(n_rows, np.int64), np.empty(n_rows * width, np.uint32), np.empty(n_rows * width)


@kernel
def _keep(amounts: np.ndarray, targets: np.ndarray, kept: Rows, row: int, filled: int) -> int:
    lengths, columns, values = kept
    floor = PRUNED
    count, mass = _above(amounts, floor)
    if count > SELECTED:
        floor = _nth_largest(amounts, SELECTED)
        count, mass = _above(amounts, floor)
    if mass < MASS and count < RECOVERED:
        floor = _nth_largest(amounts, RECOVERED)
    end = filled
    for place in range(amounts.size):
        if amounts[place] >= floor and amounts[place] > 0:
            columns[end], values[end] = targets[place], amounts[place]
            end += 1
    lengths[row] = end - filled
    return end


@kernel
def _above(amounts: np.ndarray, floor: float) -> tuple[int, float]:
    count, mass = 0, 0.0
    for amount in amounts:
        count += amount >= floor
        mass += amount * (amount >= floor)
    return count, mass


@kernel
def _nth_largest(amounts: np.ndarray, nth: float) -> float:
    """A floor that `nth` amounts reach, and their near ties. Bisection needs no copy to sort."""
    low, high = 0.0, 1.0 / nth
    while high - low > 1e-9 * high and high > 1e-12:
        middle, count = (low + high) / 2, 0
        for place in range(amounts.size):
            count += amounts[place] >= middle
        if count == nth:
            return middle
        low, high = (middle, high) if count > nth else (low, middle)
    return low
