"""One-sided exact tests of whether two items occur together more than by chance."""

import numpy as np

from q2_patterns.runtime.kernels import kernel


@kernel
def _chance(both: int, first: int, second: int, size: int, log_factorials: np.ndarray) -> float:
    """The hypergeometric probability that sets of `first` and `second` samples share `both`."""
    f = log_factorials
    margins = f[first] + f[size - first] + f[second] + f[size - second] - f[size]
    cells = f[both] + f[first - both] + f[second - both] + f[size - first - second + both]
    return np.exp(margins - cells)


@kernel
def fisher(
    both: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    size: np.ndarray,
    log_factorials: np.ndarray,
) -> np.ndarray:
    """Fisher's test of each pair, from its four counts."""
    p_values = np.ones(both.size)
    # Quantile items mostly have the same size, so neighbouring pairs repeat their counts.
    last_with = np.full(log_factorials.size, -1, np.int64)
    for pair in range(both.size):
        shared, a, b, n = both[pair], first[pair], second[pair], size[pair]
        earlier, fewest = last_with[shared], max(0, a + b - n)
        if earlier >= 0 and first[earlier] == a and second[earlier] == b and size[earlier] == n:
            p_values[pair] = p_values[earlier]
        elif shared > fewest:
            last_with[shared] = pair
            # Summing away from the mean, the terms only shrink.
            upward = shared * n > a * b
            k = shared if upward else shared - 1
            term, total = _chance(k, a, b, n, log_factorials), 0.0
            while term > 1e-17 * total:
                total += term
                if upward:
                    term *= (a - k) * (b - k) / ((k + 1) * (n - a - b + k + 1))
                    k += 1
                else:
                    term *= k * (n - a - b + k) / ((a - k + 1) * (b - k + 1))
                    k -= 1
            p_values[pair] = total if upward else 1 - total
    return p_values


@kernel
def within_strata(
    antecedents: np.ndarray,
    items: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    log_factorials: np.ndarray,
) -> np.ndarray:
    """The p-value and the lift of each pair, over all shuffles of one side within each stratum.

    Stratum s has the samples `starts[s]` to `starts[s + 1]`. A negative state is unknown.
    """
    found = np.ones((rows.size, 2))
    margins = np.zeros((starts.size - 1, 3), np.int64)
    below, after = np.zeros(items.shape[1] + 1), np.zeros(items.shape[1] + 1)
    for pair in range(rows.size):
        left, right, shared, expected = antecedents[rows[pair]], items[columns[pair]], 0, 0.0
        for stratum in range(len(margins)):
            a = b = n = 0
            for sample in range(starts[stratum], starts[stratum + 1]):
                if left[sample] >= 0 and right[sample] >= 0:
                    a, b, n = a + left[sample], b + right[sample], n + 1
                    shared += left[sample] * right[sample]
            margins[stratum, 0], margins[stratum, 1], margins[stratum, 2] = a, b, n
            expected += a * b / max(n, 1)
        if shared == 0:
            continue
        # below[t] is the chance that the strata so far share t samples, for t from `low` to `high`.
        below[0], low, high, reached = 1.0, 0, 1, 0.0
        for stratum in range(len(margins)):
            a, b, n = margins[stratum, 0], margins[stratum, 1], margins[stratum, 2]
            if a and b:
                higher = min(shared, high + min(a, b))
                for total in range(low, higher):
                    after[total] = 0
                for k in range(max(0, a + b - n), min(a, b) + 1):
                    chance = _chance(k, a, b, n, log_factorials)
                    short = max(low, min(high, shared - k))
                    source, target = below[low:short], after[low + k :]
                    for place in range(source.size):
                        target[place] += chance * source[place]
                    for total in range(short, high):
                        reached += chance * below[total]
                below, after, high = after, below, higher
                # The lowest totals are the least likely to reach `shared`, so theirs is a relative
                # error. The highest matter until they underflow.
                while low < high and below[low] < 1e-25:
                    low += 1
                while low < high and below[high - 1] < 1e-305:
                    high -= 1
                if low == high:
                    break
        found[pair, 0], found[pair, 1] = min(reached, 1.0), shared / expected
    return found
