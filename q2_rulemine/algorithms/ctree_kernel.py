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


class ForestTable(NamedTuple):
    columns: Columns
    # Common features are also rows of `dense`, so that a small node need not read all of one.
    dense: np.ndarray
    dense_row: np.ndarray  # By feature; -1 for a rare one.
    classes: np.ndarray


class ConditionalTree(NamedTuple):
    """Arrays by node. A split's children are the nodes `left` (x <= threshold) and `left + 1`."""

    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    statistic: np.ndarray
    counts: np.ndarray  # Nodes x classes, of the samples that the tree was grown on.

    @property
    def splits(self) -> Splits:
        return self.feature, self.threshold, self.left


@kernel
def grow(
    columns: Columns,
    dense: np.ndarray,
    dense_row: np.ndarray,
    classes: np.ndarray,
    splits: Splits,
    statistics: np.ndarray,
    class_counts: np.ndarray,
    rows: np.ndarray,
    critical_values: np.ndarray,
    mtry: int,
    min_split: int,
    min_bucket: int,
    seed: int,
) -> int:
    """Fills the tree and gives its number of nodes. `rows` come sorted by class, and are reordered.

    A split's statistic must exceed `critical_values[k]` in a node that holds k classes.
    """
    np.random.seed(seed)  # noqa: NPY002 (numba keeps this generator apart for each thread)
    table = ForestTable(columns, dense, dense_row, classes)
    tree = ConditionalTree(splits[0], splits[1], splits[2], statistics, class_counts)
    n_classes, n_features = tree.counts.shape[1], table.dense_row.size
    pool, sums = np.arange(n_features), np.zeros(n_classes + 1)
    # A row's class while it is in the current node; otherwise `n_classes`.
    member = np.full(table.classes.size, n_classes, np.uint8)
    values, spare = np.zeros(table.classes.size), np.zeros(rows.size, np.int64)
    starts, stops = np.zeros(tree.left.size, np.int64), np.zeros(tree.left.size, np.int64)
    stops[0], n_nodes, node = rows.size, 1, -1
    while node + 1 < n_nodes:
        node += 1
        own, counts = rows[starts[node] : stops[node]], tree.counts[node]
        present = 0
        for row in own:
            present += counts[table.classes[row]] == 0
            counts[table.classes[row]] += 1
        if own.size < min_split or present < 2:
            continue
        for row in own:
            member[row] = table.classes[row]
        candidates = _draw(pool, mtry)
        smallest = max(min_bucket, (own.size + 99) // 100 + 1)  # party's floor is 1% + 1.
        for feature, statistic in _best_two(table, candidates, own, member, counts, sums):
            if statistic > critical_values[present] and tree.feature[node] == LEAF:
                threshold = _cut(columns, feature, member, counts, own.size, smallest)
                if not np.isnan(threshold):
                    tree.feature[node], tree.threshold[node] = feature, threshold
                    tree.statistic[node], tree.left[node] = statistic, n_nodes
        for row in own:
            member[row] = n_classes
        if tree.feature[node] != LEAF:
            _spread(columns, tree.feature[node], own, values)
            middle = starts[node] + _partition(own, values, tree.threshold[node], spare)
            starts[n_nodes], stops[n_nodes] = starts[node], middle
            starts[n_nodes + 1], stops[n_nodes + 1] = middle, stops[node]
            n_nodes += 2
    return n_nodes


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
    member: np.ndarray,
    counts: np.ndarray,
    sums: np.ndarray,
) -> tuple[tuple[int, float], tuple[int, float]]:
    """The features of highest (n - 1) SS_between / SS_total; on a tie, the first column."""
    starts, rows, values = table.columns
    dense, dense_row, n_classes = table.dense, table.dense_row, counts.size
    best, second, highest, next_highest = 0, 0, 0.0, 0.0
    for feature in candidates:
        squares, line = 0.0, dense_row[feature]
        if line >= 0:
            # Counting from one of the node's values keeps the digits of a feature far from zero.
            origin, first = dense[line, own[0]], 0
            for label in range(n_classes):
                total = 0.0
                for place in range(first, first + counts[label]):
                    value = dense[line, np.uint32(own[np.uint32(place)])] - origin
                    total += value
                    squares += value * value
                sums[label] = total
                first += counts[label]
        else:
            for label in range(n_classes + 1):
                sums[label] = 0
            for entry in range(np.uint64(starts[feature]), np.uint64(starts[feature + 1])):
                found, value = member[rows[entry]], values[entry]
                sums[found] += value
                squares += value * value * (found < n_classes)
        if squares == 0:
            continue
        total = between = 0.0
        for label in range(n_classes):
            total += sums[label]
            between += sums[label] ** 2 / max(counts[label], 1)
        about_mean = squares - total**2 / own.size
        if about_mean <= TIE * squares:
            continue
        statistic = (own.size - 1) * (between - total**2 / own.size) / about_mean
        if statistic > highest * (1 - TIE if feature < best else 1 + TIE):
            best, second, highest, next_highest = feature, best, statistic, highest
        elif statistic > next_highest * (1 - TIE if feature < second else 1 + TIE):
            second, next_highest = feature, statistic
    return (best, highest), (second, next_highest)


@inner
def _cut(
    columns: Columns,
    feature: int,
    member: np.ndarray,
    counts: np.ndarray,
    size: int,
    smallest: int,
) -> float:
    """The value that sets one class apart most, as a z-score; NaN if no cut is admissible."""
    starts, rows, values = columns
    right = np.zeros(counts.size, np.int64)
    threshold, highest, n_right, above = np.nan, 0.0, 0, np.inf
    # From the top down, so that the zeros, which have no entries, come last and all at once.
    for entry in range(starts[feature + 1] - 1, starts[feature] - 2, -1):
        at_zeros = entry < starts[feature]
        if not at_zeros and member[rows[entry]] == counts.size:
            continue
        value = 0.0 if at_zeros else values[entry]
        if value < above and smallest <= n_right <= size - smallest:
            for label in range(counts.size):
                if counts[label] > 0:
                    excess = float(right[label] * size - n_right * counts[label])
                    variance = float(counts[label] * (size - counts[label])) * n_right
                    score = excess**2 / (variance * (size - n_right))
                    if score >= highest * (1 - TIE):
                        threshold, highest = value, score
        if not at_zeros:
            right[member[rows[entry]]] += 1
            n_right, above = n_right + 1, value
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
def extra_errors(
    splits: Splits,
    sizes: np.ndarray,
    lines: np.ndarray,
    values: np.ndarray,
    wrong: np.ndarray,
    classes: np.ndarray,
    disturbed: np.ndarray,
    seed: int,
) -> np.ndarray:
    """How many more samples the tree gets wrong with each line of `values` disturbed in turn.

    `wrong[leaf, class]` is 1 for an error. Where `disturbed` is NaN, the sample takes a random
    side, in proportion to the sides' sizes.
    """
    np.random.seed(seed)  # noqa: NPY002
    feature, threshold, left = splits
    extra, last_seen = np.zeros(values.shape[0]), np.full(values.shape[0], -1, np.int64)
    reached = leaves(splits, lines, values)
    for sample in range(classes.size):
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
                label = classes[sample]
                extra[line] += wrong[node, label] - wrong[reached[sample], label]
            fork = left[fork] + (values[line, sample] > threshold[fork])
    return extra
