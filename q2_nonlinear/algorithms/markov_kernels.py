"""The steps of Markov clustering on compressed rows. A row holds the flow out of one sample."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from q2_patterns.runtime.kernels import kernel, light

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]  # Starts, columns and values.

# The `mcl` program's defaults: flows below PRUNED go, and SELECTED stay at most, unless that
# leaves less than MASS; then RECOVERED stay.
PRUNED, SELECTED, RECOVERED, MASS = 1e-4, 1100.0, 1400.0, 0.9
_BAND = 16
_UNMET = np.uint32(2**32 - 1)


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


@intrinsic
def _add_scaled(_: Any, sums: Any, slot: Any, shares: Any, step: Any, value: Any) -> Any:
    """sums[slot] += value * shares[step], for rows of _BAND. LLVM leaves so short a loop scalar."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), _BAND)

        def row(at: int) -> Any:
            array = context.make_array(signature.args[at])(context, builder, arguments[at])
            rows = builder.bitcast(array.data, vector.as_pointer())
            return builder.gep(rows, [arguments[at + 1]])

        scale = ir.Constant(vector, ir.Undefined)
        for lane in range(_BAND):
            scale = builder.insert_element(scale, arguments[4], ir.IntType(32)(lane))
        term = builder.fmul(scale, builder.load(row(2), align=8))
        builder.store(builder.fadd(builder.load(row(0), align=8), term), row(0), align=8)

    return types.void(sums, types.int64, shares, types.int64, types.float64), generate


def square(flow: Rows, first: int, last: int) -> Rows:
    """Some pruned rows of the flow's square.

    Neighbouring rows flow to much the same samples, so a band of them are multiplied at once,
    side by side in the processor's vector registers.
    """
    # Arrays are made here, since making them in a kernel adds to the time that it takes to compile.
    size, n_rows = flow[0].size - 1, last - first
    kept = (
        np.zeros(n_rows + 1, np.int64),
        np.empty(n_rows * size, np.uint32),
        np.empty(n_rows * size),
    )
    bands, lists = np.empty((2, size, _BAND)), np.full((3, size), _UNMET)
    _square(flow, first, last, bands, lists, np.empty(size), kept)
    filled = kept[0][-1]
    return kept[0], kept[1][:filled].copy(), kept[2][:filled].copy()


@kernel
def _square(
    flow: Rows,
    first: int,
    last: int,
    bands: np.ndarray,
    lists: np.ndarray,
    amounts: np.ndarray,
    kept: Rows,
) -> None:
    starts, columns, values = flow
    # Columns get a slot when first met, so that no step has to visit all of them.
    shares, sums, middles, targets, slot_of = bands[0], bands[1], lists[0], lists[1], lists[2]
    for top in range(first, last, _BAND):
        height, n_middles, n_targets = min(_BAND, last - top), 0, 0
        for lane in range(height):
            for entry in range(starts[top + lane], starts[top + lane + 1]):
                column = columns[entry]
                if slot_of[column] == _UNMET:
                    slot_of[column], middles[n_middles], shares[n_middles] = n_middles, column, 0.0
                    n_middles += 1
                shares[slot_of[column], lane] = values[entry]
        for middle in middles[:n_middles]:
            slot_of[middle] = _UNMET
        for step in range(n_middles):
            for entry in range(starts[middles[step]], starts[middles[step] + 1]):
                column, value = columns[entry], values[entry]
                if slot_of[column] == _UNMET:
                    slot_of[column], targets[n_targets], sums[n_targets] = n_targets, column, 0.0
                    n_targets += 1
                _add_scaled(sums, slot_of[column], shares, step, value)  # type: ignore[call-arg]
        for target in targets[:n_targets]:
            slot_of[target] = _UNMET
        for lane in range(height):
            for slot in range(n_targets):
                amounts[slot] = sums[slot, lane]
            _keep(amounts[:n_targets], targets, kept, top + lane - first)


@light
def _keep(amounts: np.ndarray, targets: np.ndarray, kept: Rows, row: int) -> None:
    starts, columns, values = kept
    floor = PRUNED
    count, mass = _above(amounts, floor)
    if count > SELECTED:
        floor = _nth_largest(amounts, SELECTED)
        count, mass = _above(amounts, floor)
    if mass < MASS and count < RECOVERED:
        floor = _nth_largest(amounts, RECOVERED)
    end = starts[row]
    for place in range(amounts.size):
        if amounts[place] >= floor and amounts[place] > 0:
            columns[end], values[end] = targets[place], amounts[place]
            end += 1
    starts[row + 1] = end


@kernel(fastmath=True)
def _above(amounts: np.ndarray, floor: float) -> tuple[int, float]:
    count, mass = 0, 0.0
    for place in range(amounts.size):
        count += amounts[place] >= floor
        mass += amounts[place] if amounts[place] >= floor else 0.0
    return count, mass


@light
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
