"""Grows a conditional inference tree (Hothorn et al. 2006), and sends samples down it.

Kernels take short plain tuples: numba 0.56 works out the type of a long or named one in Python
on every call, which takes as long as growing a tree and keeps other threads waiting.
"""

from typing import NamedTuple

import numpy as np

from q2_patterns.runtime.kernels import inner, kernel

LEAF = -1
# Statistics that differ by less than this share are tied.
TIE = 1e-12

Columns = tuple[np.ndarray, np.ndarray, np.ndarray]  # The first three of `SortedColumns`.
Splits = tuple[np.ndarray, np.ndarray, np.ndarray]  # The first three of `ConditionalTree`.
# By sample: classes, numbers and weights. Without classes all are class 0; without numbers, none.
Response = tuple[np.ndarray, np.ndarray, np.ndarray]


class ForestTable(NamedTuple):
    columns: Columns
    # Common features are also rows of `dense`, so that a small node need not read all of one.
    dense: np.ndarray
    dense_row: np.ndarray  # By feature; -1 for a rare one.


class ConditionalTree(NamedTuple):
    """Arrays by node. A split's children are the nodes `left` (x <= threshold) and `left + 1`."""

    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    statistic: np.ndarray
    # Of the samples that the tree was grown on: their number, and the classes' shares or the mean.
    sizes: np.ndarray
    means: np.ndarray

    @property
    def splits(self) -> Splits:
        return self.feature, self.threshold, self.left


class _Node(NamedTuple):
    """The outcome in one node. A feature's linear statistics are its sums times `scores`."""

    classes: np.ndarray
    # By sample, and zero outside the node. A score is the weight, times a number's deviation.
    weights: np.ndarray
    scores: np.ndarray
    # By class: its samples, the mean score per weight, and the sum of score^2 / weight.
    counts: np.ndarray
    expected: np.ndarray
    norms: np.ndarray


@kernel
def grow(
    columns: Columns,
    dense: np.ndarray,
    dense_row: np.ndarray,
    response: Response,
    splits: Splits,
    statistics: np.ndarray,
    sizes: np.ndarray,
    means: np.ndarray,
    rows: np.ndarray,
    critical_values: np.ndarray,
    mtry: int,
    min_split: int,
    min_bucket: int,
    seed: int,
) -> int:
    """Fills the tree and gives its number of nodes. `rows` come sorted by class, and are reordered.

    A split's statistic must exceed `critical_values[k]`, where it has k degrees of freedom.
    """
    np.random.seed(seed)  # noqa: NPY002 (numba keeps this generator apart for each thread)
    table, (features, thresholds, left) = ForestTable(columns, dense, dense_row), splits
    n_samples, n_classes = response[0].size, means.shape[1]
    here = _Node(
        response[0],
        np.zeros(n_samples),
        np.zeros(n_samples),
        np.zeros(n_classes, np.int64),
        np.zeros(n_classes),
        np.zeros(n_classes),
    )
    pool, sums = np.arange(dense_row.size), np.zeros(n_classes)
    values, spare = np.zeros(n_samples), np.zeros(rows.size, np.int64)
    starts = np.zeros(left.size, np.int64)
    sizes[0], n_nodes, node = rows.size, 1, -1
    while node + 1 < n_nodes:
        node += 1
        own = rows[starts[node] : starts[node] + sizes[node]]
        weight, degrees = _enter(here, own, response, means[node])
        if own.size >= min_split and degrees > 0:
            candidates = _draw(pool, mtry)
            smallest = max(min_bucket, (own.size + 99) // 100 + 1)  # party's floor is 1% + 1.
            for feature, statistic in _best_two(table, candidates, own, here, weight, sums):
                if statistic > critical_values[degrees] and features[node] == LEAF:
                    threshold = _cut(columns, feature, here, weight, own.size, smallest, sums)
                    if not np.isnan(threshold):
                        features[node], thresholds[node] = feature, threshold
                        statistics[node], left[node] = statistic, n_nodes
        for row in own:
            here.weights[row] = here.scores[row] = 0
        if features[node] != LEAF:
            _spread(columns, features[node], own, values)
            n_left = _partition(own, values, thresholds[node], spare)
            starts[n_nodes], sizes[n_nodes] = starts[node], n_left
            starts[n_nodes + 1], sizes[n_nodes + 1] = starts[node] + n_left, own.size - n_left
            n_nodes += 2
    return n_nodes


@inner
def _enter(here: _Node, own: np.ndarray, response: Response, mean: np.ndarray) -> tuple[float, int]:
    """Fills `here` and `mean`, and gives the node's weight and its tests' degrees of freedom."""
    classes, numbers, weights = response
    weight, degrees = 0.0, -1
    for label in range(mean.size):
        here.counts[label] = here.norms[label] = 0
    for row in own:
        degrees += here.counts[classes[row]] == 0
        here.counts[classes[row]] += 1
        here.norms[classes[row]] += weights[row]
        here.weights[row] = here.scores[row] = weights[row]
        weight += float(weights[row])
    if not numbers.size:
        for label in range(mean.size):
            mean[label] = here.expected[label] = here.norms[label] / weight
        return weight, degrees
    here.norms[0] = 0
    for row in own:
        mean[0] += numbers[row] * weights[row] / weight
        degrees |= numbers[row] != numbers[own[0]]
    for row in own:
        here.scores[row] *= numbers[row] - mean[0]
        here.norms[0] += here.scores[row] * (numbers[row] - mean[0])
    return weight, degrees


@inner
def _draw(pool: np.ndarray, count: int) -> np.ndarray:
    """A random part of `pool`. If it is the larger part, the rest is drawn instead."""
    drawn = min(count, pool.size - count)
    for place in range(drawn):
        other = place + int(np.random.random() * (pool.size - place))  # noqa: NPY002
        pool[place], pool[other] = pool[other], pool[place]
    return pool[:count] if drawn == count else pool[drawn:]


@inner
def _best_two(
    table: ForestTable,
    candidates: np.ndarray,
    own: np.ndarray,
    here: _Node,
    weight: float,
    sums: np.ndarray,
) -> tuple[tuple[int, float], tuple[int, float]]:
    """The features of highest (n - 1) SS_explained / SS_total; on a tie, the first column."""
    (starts, rows, values), dense, dense_row = table
    classes, weights, scores, counts, expected, norms = here
    best, second, highest, next_highest = 0, 0, 0.0, 0.0
    for feature in candidates:
        total, squares, line = 0.0, 0.0, dense_row[feature]
        if line >= 0:
            # Counting from one of the node's values keeps the digits of a feature far from zero.
            origin, first = dense[line, own[0]], 0
            for label in range(counts.size):
                scored = 0.0
                for place in range(first, first + counts[label]):
                    row = np.uint32(own[np.uint32(place)])
                    value = dense[line, row] - origin
                    scored += value * scores[row]
                    total += value * weights[row]
                    squares += value * weights[row] * value
                sums[label] = scored
                first += counts[label]
        else:
            for label in range(counts.size):
                sums[label] = 0
            for entry in range(np.uint64(starts[feature]), np.uint64(starts[feature + 1])):
                row, value = rows[entry], values[entry]
                sums[np.uint32(classes[row])] += value * scores[row]
                total += value * weights[row]
                squares += value * weights[row] * value
        about_mean, explained = squares - total**2 / weight, 0.0
        if about_mean <= TIE * squares:
            continue
        for label in range(counts.size):
            if counts[label]:
                explained += (sums[label] - expected[label] * total) ** 2 / norms[label]
        statistic = (own.size - 1) * explained / about_mean
        if statistic > highest * (1 - TIE if feature < best else 1 + TIE):
            best, second, highest, next_highest = feature, best, statistic, highest
        elif statistic > next_highest * (1 - TIE if feature < second else 1 + TIE):
            second, next_highest = feature, statistic
    return (best, highest), (second, next_highest)


@inner
def _cut(
    columns: Columns,
    feature: int,
    here: _Node,
    weight: float,
    size: int,
    smallest: int,
    right: np.ndarray,
) -> float:
    """The value that sets one class, or the number, apart most; NaN if no cut is admissible."""
    starts, rows, values = columns
    classes, weights, scores, counts, expected, norms = here
    for label in range(counts.size):
        right[label] = 0
    threshold, highest, n_right, right_weight, above = np.nan, 0.0, 0, 0.0, np.inf
    # From the top down, so that the zeros, which have no entries, come last and all at once.
    for entry in range(starts[feature + 1] - 1, starts[feature] - 2, -1):
        at_zeros = entry < starts[feature]
        if not at_zeros and weights[rows[entry]] == 0:
            continue
        value = 0.0 if at_zeros else values[entry]
        if value < above and smallest <= n_right <= size - smallest:
            for label in range(counts.size):
                if counts[label] > 0:
                    excess = right[label] - expected[label] * right_weight
                    variance = norms[label] * (1 - expected[label]) * right_weight
                    score = excess**2 / (variance * (weight - right_weight))
                    if score >= highest * (1 - TIE):
                        threshold, highest = value, score
        if not at_zeros:
            row = rows[entry]
            right[classes[row]] += scores[row]
            n_right, right_weight, above = n_right + 1, right_weight + weights[row], value
    return threshold


@inner
def _spread(columns: Columns, feature: int, wanted: np.ndarray, by_row: np.ndarray) -> None:
    """Makes `by_row` hold the feature's values, at least at the `wanted` rows."""
    starts, rows, values = columns
    for row in wanted:
        by_row[row] = 0
    for entry in range(starts[feature], starts[feature + 1]):
        by_row[rows[entry]] = values[entry]


@inner
def _partition(own: np.ndarray, values: np.ndarray, threshold: float, spare: np.ndarray) -> int:
    """Moves the rows that go left to the front, keeping the order on both sides."""
    n_left = n_right = 0
    for row in own:
        if values[row] <= threshold:
            own[n_left] = row
            n_left += 1
        else:
            spare[n_right] = row
            n_right += 1
    for place in range(n_right):
        own[n_left + place] = spare[place]
    return n_left


@kernel
def gather(columns: Columns, n_samples: int, features: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Some of the table as a dense array, features x rows."""
    found, by_row = np.zeros((features.size, rows.size)), np.zeros(n_samples)
    for line in range(features.size):
        _spread(columns, features[line], rows, by_row)
        for place in range(rows.size):
            found[line, place] = by_row[rows[place]]
    return found


@kernel
def leaves(splits: Splits, lines: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each sample's leaf. A split reads `values[lines[node]]`."""
    feature, threshold, left = splits
    found = np.zeros(values.shape[1], np.int64)
    for sample in range(found.size):
        node = 0
        while feature[node] != LEAF:
            node = left[node] + (values[lines[node], sample] > threshold[node])
        found[sample] = node
    return found


@kernel
def extra_losses(
    splits: Splits,
    sizes: np.ndarray,
    lines: np.ndarray,
    calls: np.ndarray,
    values: np.ndarray,
    disturbed: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray,
    worst: float,
    seed: int,
) -> np.ndarray:
    """How much the tree's weighted loss rises with each line of `values` disturbed in turn.

    A sample's loss is the squared gap between its leaf's call and the truth, up to `worst`, which
    is 1 for classes. Where `disturbed` is NaN, it takes a random side, by the sides' sizes.
    """
    np.random.seed(seed)  # noqa: NPY002
    feature, threshold, left = splits
    extra, last_seen = np.zeros(values.shape[0]), np.full(values.shape[0], -1, np.int64)
    reached = leaves(splits, lines, values)
    for sample in range(truth.size):
        before = min((calls[reached[sample]] - truth[sample]) ** 2, worst)
        # Only a feature on the sample's own path can lead it elsewhere.
        fork = 0
        while feature[fork] != LEAF:
            line, node = lines[fork], fork
            if last_seen[line] != sample:
                last_seen[line] = sample
                while feature[node] != LEAF:
                    value = (disturbed if lines[node] == line else values)[lines[node], sample]
                    if np.isnan(value):
                        draw = np.random.random() * sizes[node]  # noqa: NPY002
                        node = left[node] + (draw >= sizes[left[node]])
                    else:
                        node = left[node] + (value > threshold[node])
                after = min((calls[node] - truth[sample]) ** 2, worst)
                extra[line] += weights[sample] * (after - before)
            fork = left[fork] + (values[line, sample] > threshold[fork])
    return extra
