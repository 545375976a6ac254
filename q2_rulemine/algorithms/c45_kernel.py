"""Pruned C4.5 trees, as Weka's J48 grows them. Compiled.

A tree numbers its own samples from 1, the training ones first; 0 stands for every other row.
An entry is one integer: `level << 32 | class << 24 | sample`.
"""

from typing import NamedTuple

import numpy as np

from q2_patterns.models.columns import SortedColumns
from q2_patterns.runtime.kernels import kernel, light
from q2_rulemine.algorithms.tree_samples import TreeSamples

TIE = 1e-6
Z = 0.67449  # The normal quantile of C4.5's 25% confidence level.
LEAF = -1
ONE = np.uint64(1)

# A node's children are `left` and `left + 1`, and its samples are `members[first:last]`.
NODE = np.dtype(
    [(name, "i8") for name in ("column", "cut", "left", "first", "last", "label", "errors", "size")]
    + [(name, "f8") for name in ("gain", "gain_ratio", "cost")]
)
# `parent` is a place in the same array, or -1 at a root.
SPLIT = np.dtype(
    [(name, "i4") for name in ("tree", "parent", "feature", "size")]
    + [(name, "f8") for name in ("threshold", "gain", "gain_ratio", "share")]
)


class Tree(NamedTuple):
    nodes: np.ndarray
    counts: np.ndarray  # Nodes x classes.
    members: np.ndarray
    classes: np.ndarray  # By sample.
    levels: np.ndarray  # Columns x samples; -1 for a zero.


class Scratch(NamedTuple):
    """Work space for finding a node's split."""

    x_log_x: np.ndarray
    # What moving a class's next sample to the right adds to the sides' purity, class by class.
    steps: np.ndarray
    cursors: np.ndarray  # Each class's first step, and its next one.
    sides: np.ndarray  # By the size of the right side: the part of the gain that sizes decide.
    gains: np.ndarray  # By column: the corrected information gain, and
    cuts: np.ndarray  # the first entry on the right.


@light
def _describe(node: np.void, counts: np.ndarray, first: int, last: int) -> None:
    most = 0
    for label in range(counts.size):
        most = label if counts[label] > counts[most] else most
    node["first"], node["last"], node["label"] = first, last, most
    node["errors"] = last - first - counts[most]


@light
def _is_done(node: np.void) -> bool:
    return bool(node["last"] - node["first"] < 4 or node["errors"] == 0)


@light
def _hand_down(tree: Tree, number: int, spare: np.ndarray) -> None:
    """Gives a node's samples to its children, keeping their order."""
    node, members, counts = tree.nodes[number], tree.members, tree.counts
    levels, cut, middle, moved = tree.levels[node.column], node.cut, node.first, 0
    for place in range(node.first, node.last):
        sample = members[np.uint64(place)]
        goes_right = levels[np.uint64(sample)] > cut
        members[np.uint64(middle)] = spare[np.uint64(moved)] = sample
        middle, moved = middle + 1 - goes_right, moved + goes_right
    left, right = counts[node.left], counts[node.left + 1]
    for label in range(right.size):
        right[label] = 0
    for place in range(moved):
        members[np.uint64(middle + place)] = sample = spare[np.uint64(place)]
        right[np.uint64(tree.classes[np.uint64(sample)])] += 1
    for label in range(right.size):
        left[label] = counts[number, label] - right[label]
    _describe(tree.nodes[node.left], left, node.first, middle)
    _describe(tree.nodes[node.left + 1], right, middle, node.last)


@light
def _leaf_of(tree: Tree, number: int, sample: int) -> int:
    node = tree.nodes[np.uint64(number)]
    while node.column != LEAF:
        number = node.left + (tree.levels[np.uint64(node.column), np.uint64(sample)] > node.cut)
        node = tree.nodes[np.uint64(number)]
    return number


@light
def _best_cuts(
    entries: np.ndarray, spans: np.ndarray, counts: np.ndarray, size: int, scratch: Scratch
) -> None:
    x_log_x, steps, cursors, sides, gains, cuts = scratch
    least = int(min(25.0, max(2.0, 0.1 * size / counts.size)) + 1 - TIE)
    tie, start = TIE * size, 0
    for label in range(counts.size):
        cursors[0, label] = start
        for moved in range(counts[label]):
            right, left = np.uint64(moved), np.uint64(counts[label] - moved - 1)
            steps[np.uint64(start + moved)] = (x_log_x[right + ONE] - x_log_x[right]) - (
                x_log_x[left + ONE] - x_log_x[left]
            )
        start += counts[label]
    for moved in range(size):
        sides[np.uint64(moved)] = x_log_x[np.uint64(moved)] + x_log_x[np.uint64(size - moved)]
    sides[0] = 1e9  # Stands for every cut that is not admissible.
    for column in range(gains.size):
        first, last = spans[column, 0], spans[column, 1]
        gains[column] = 0.0
        if last - first < least:
            continue
        for label in range(counts.size):
            cursors[1, label] = cursors[0, label]
        # Going down from the largest value, the zeros are never visited.
        purity, best, cut, candidates = x_log_x[size], -1.0, 0, 0
        below, entries[first - 1] = entries[first - 1], -1
        for moved in range(1, min(last - first, size - least) + 1):
            place = last - moved
            entry = entries[np.uint64(place)]
            its_class = np.uint64(entry >> 24 & 255)
            purity += steps[np.uint64(cursors[1, its_class])]
            cursors[1, its_class] += 1
            admissible = ((entries[np.uint64(place - 1)] ^ entry) >> 32 != 0) & (moved >= least)
            candidates += admissible
            gain = purity - sides[np.uint64(moved * admissible)]
            cut = place if gain > best - tie else cut
            best = gain if gain > best else best
        entries[first - 1] = below
        if candidates:
            gains[column], cuts[column] = (best - x_log_x[candidates] / candidates) / size, cut


@light
def _choose_split(node: np.void, spans: np.ndarray, scratch: Scratch) -> None:
    """The highest gain ratio among the columns of at least average gain."""
    gains, total, useful = scratch.gains, 0.0, 0
    for gain in gains:
        if gain > TIE:
            total, useful = total + gain, useful + 1
    size = node["size"]
    for column in range(gains.size):
        if gains[column] > TIE and gains[column] >= total / useful - 1e-3:
            moved = spans[column, 1] - scratch.cuts[column]
            ratio = gains[column] * size / (scratch.x_log_x[size] - scratch.sides[moved])
            if ratio > node["gain_ratio"] + TIE:
                node["column"], node["gain"], node["gain_ratio"] = column, gains[column], ratio


@light
def _share_entries(
    entries: np.ndarray, spans: np.ndarray, tree: Tree, number: int, spare: np.ndarray
) -> None:
    """Parts each column's entries between a node's children, keeping them sorted."""
    node = tree.nodes[number]
    levels, cut, left = tree.levels[node.column], node.cut, node.left
    right_is_done = _is_done(tree.nodes[left + 1])
    for column in range(spans.shape[1]):
        first, last = spans[number, column, 0], spans[number, column, 1]
        middle, moved = np.int64(first), 0
        # Most splits of sparse counts peel off a pure leaf, whose entries nothing will read.
        if right_is_done:
            for place in range(first, last):
                entries[np.uint64(middle)] = entry = entries[np.uint64(place)]
                middle += levels[np.uint64(entry & 0xFFFFFF)] <= cut
        else:
            for place in range(first, last):
                entry = entries[np.uint64(place)]
                goes_right = levels[np.uint64(entry & 0xFFFFFF)] > cut
                entries[np.uint64(middle)] = spare[np.uint64(moved)] = entry
                middle, moved = middle + 1 - goes_right, moved + goes_right
            for place in range(moved):
                entries[np.uint64(middle + place)] = spare[np.uint64(place)]
        spans[left, column, 0], spans[left, column, 1] = first, middle
        spans[left + 1, column, 0], spans[left + 1, column, 1] = middle, last


@light
def _collapse(tree: Tree, n_nodes: int) -> None:
    """Makes a leaf of each subtree that gets no more training samples right than a leaf."""
    for number in range(n_nodes - 1, -1, -1):
        node = tree.nodes[number]
        node.cost = node.errors
        if node.column != LEAF:
            node.cost = tree.nodes[node.left].cost + tree.nodes[node.left + 1].cost
            if node.cost >= node.errors:
                node.column = LEAF


@light
def _expected_errors(size: int, errors: int) -> float:
    if errors == 0:
        return size * (1 - 0.25 ** (1 / size))
    rate = (errors + 0.5) / size
    spread = Z * np.sqrt(rate / size - rate * rate / size + Z * Z / (4 * size * size))
    return size * (rate + Z * Z / (2 * size) + spread) / (1 + Z * Z / size)


@light
def _cost_if_raised(
    tree: Tree, larger: int, smaller: int, added: np.ndarray, reached: np.ndarray
) -> float:
    """The expected errors of a subtree that also gets its sibling's samples."""
    sibling, n_classes, n_reached = tree.nodes[smaller], tree.counts.shape[1], 0
    for place in range(sibling.first, sibling.last):
        leaf = _leaf_of(tree, larger, tree.members[place])
        if added[leaf, n_classes] == 0:
            reached[n_reached] = leaf
            n_reached += 1
        added[leaf, n_classes] += 1
        added[leaf, tree.classes[tree.members[place]]] += 1
    cost = tree.nodes[larger].cost
    for leaf in reached[:n_reached]:
        node, most = tree.nodes[leaf], 0
        for label in range(n_classes):
            most = max(most, tree.counts[leaf, label] + added[leaf, label])
            added[leaf, label] = 0
        size = node.last - node.first + added[leaf, n_classes]
        added[leaf, n_classes] = 0
        cost += _expected_errors(size, size - most) - node.cost
    return cost


@light
def _prune(tree: Tree, stack: np.ndarray, added: np.ndarray, spare: np.ndarray) -> None:
    """Bottom up, with subtree raising. A node is stacked as `~number` below its children."""
    stack[0], depth = 0, 1
    while depth:
        depth -= 1
        children_done = stack[depth] < 0
        number = ~stack[depth] if children_done else stack[depth]
        node = tree.nodes[number]
        if node.column != LEAF and not children_done:
            # Only below a raised subtree do the children not hold these samples already.
            if (
                tree.nodes[node.left].first != node.first
                or tree.nodes[node.left + 1].last != node.last
            ):
                _hand_down(tree, number, spare)
            stack[depth], stack[depth + 1], stack[depth + 2] = ~number, node.left, node.left + 1
            depth += 3
            continue
        node.cost = _expected_errors(node.last - node.first, node.errors)
        if node.column == LEAF:
            continue
        left, right = tree.nodes[node.left], tree.nodes[node.left + 1]
        right_is_larger = right.last - right.first >= left.last - left.first
        larger, smaller = node.left + right_is_larger, node.left + 1 - right_is_larger
        raised, kept = _cost_if_raised(tree, larger, smaller, added, spare), left.cost + right.cost
        if node.cost <= min(raised, kept) + 0.1 + TIE:
            node.column = LEAF
        elif raised <= kept + 0.1 + TIE:
            child = tree.nodes[larger]
            node.column, node.cut, node.left = child.column, child.cut, child.left
            node.size, node.gain, node.gain_ratio = child.size, child.gain, child.gain_ratio
            stack[depth] = number
            depth += 1
        else:
            node.cost = kept


@light
def _mean_recall(tree: Tree, n_training: int, tested: np.ndarray, right: np.ndarray) -> float:
    for label in range(tested.size):
        tested[label] = right[label] = 0
    for sample in range(n_training + 1, tree.classes.size):
        tested[tree.classes[sample]] += 1
        label = tree.nodes[_leaf_of(tree, 0, sample)].label
        right[label] += label == tree.classes[sample]
    total, present = 0.0, 0
    for label in range(tested.size):
        if tested[label]:
            total, present = total + right[label] / tested[label], present + 1
    return total / max(present, 1)


@light
def _gather_entries(
    columns: SortedColumns,
    features: np.ndarray,
    sample_of_row: np.ndarray,
    n_training: int,
    tree: Tree,
    entries: np.ndarray,
    spans: np.ndarray,
) -> None:
    """Fills the tree's levels, and the root's entries."""
    end = 1  # Entry 0 is only there to be looked at from entry 1.
    for column in range(features.size):
        levels, feature = tree.levels[column], features[column]
        for place in range(levels.size):
            levels[place] = -1
        spans[column, 0] = end
        for entry in range(columns.starts[feature], columns.starts[feature + 1]):
            sample = np.uint64(sample_of_row[columns.rows[np.uint64(entry)]])
            levels[sample] = level = columns.levels[np.uint64(entry)]
            entries[np.uint64(end)] = level << 32 | tree.classes[sample] << 24 | np.int64(sample)
            end += bool(np.uint64(np.int64(sample) - 1) < np.uint64(n_training))
        spans[column, 1] = end


@kernel
def grow_trees(
    columns: SortedColumns,
    classes: np.ndarray,
    tree_features: np.ndarray,
    samples: TreeSamples,
    tree: Tree,
    scratch: Scratch,
    splits: np.ndarray,
    recalls: np.ndarray,
) -> int:
    """Grows a tree on each row of `tree_features` and `samples`, with `tree` as its work space.

    Fills `recalls` with each tree's mean recall on its test samples, and `splits` with the split
    nodes in preorder. Gives the number of those.
    """
    (n_columns, room), n_classes = tree.levels.shape, tree.counts.shape[1]
    sample_of_row = np.empty(classes.size, np.int64)
    entries, spare = np.empty(n_columns * room + 2, np.int64), np.empty(room, np.int64)
    stack = np.empty(2 * room + 3, np.int64)
    spans = np.empty((room, n_columns, 2), np.int32)
    added = np.zeros((room, n_classes + 1), np.int64)
    n_splits = 0
    for run in range(len(tree_features)):
        features, n_training = tree_features[run], samples.n_training[run]
        for place in range(classes.size):
            sample_of_row[place] = 0
        for sample in range(1, room):
            row = np.uint64(samples.rows[run, sample - 1])
            sample_of_row[row], tree.classes[sample] = sample, classes[row]
        recalls[run] = 0.0
        if n_training == 0:
            continue
        _gather_entries(columns, features, sample_of_row, n_training, tree, entries, spans[0])
        for label in range(n_classes):
            tree.counts[0, label] = 0
        for sample in range(n_training):
            tree.members[sample] = sample + 1
            tree.counts[0, np.uint64(tree.classes[sample + 1])] += 1
        _describe(tree.nodes[0], tree.counts[0], 0, n_training)
        number, n_nodes = -1, 1
        while number + 1 < n_nodes:
            number += 1
            node, span = tree.nodes[number], spans[number]
            node.column, node.gain_ratio, node.size = LEAF, 0.0, node.last - node.first
            if _is_done(node):
                continue
            _best_cuts(entries, span, tree.counts[number], node.size, scratch)
            _choose_split(node, span, scratch)
            if node.column == LEAF:
                continue
            # The threshold is the largest training value that is not above the midpoint.
            place, start = scratch.cuts[node.column], columns.starts[features[node.column]]
            upper = entries[place] >> 32
            lower = columns.values[entries[place - 1] >> 32] if place > span[node.column, 0] else 0
            midpoint = lower + (columns.values[upper] - lower) * (0.5 + 1e-9)
            node.cut = upper - 1
            while node.cut >= start and (
                columns.values[node.cut] > midpoint
                or not 0 < sample_of_row[columns.rows[node.cut]] <= n_training
            ):
                node.cut -= 1
            node.left = n_nodes
            n_nodes += 2
            _hand_down(tree, number, spare)
            if not (_is_done(tree.nodes[node.left]) and _is_done(tree.nodes[node.left + 1])):
                _share_entries(entries, spans, tree, number, spare)
        _collapse(tree, n_nodes)
        _prune(tree, stack, added, spare)
        recalls[run] = _mean_recall(tree, n_training, scratch.cursors[0], scratch.cursors[1])

        stack[0], spare[0], depth = 0, -1, 1
        while depth:
            depth -= 1
            node, split = tree.nodes[stack[depth]], splits[n_splits]
            if node.column != LEAF:
                split.tree, split.parent, split.feature = run, spare[depth], features[node.column]
                split.size, split.share = node.size, node.size / n_training
                split.gain, split.gain_ratio = node.gain, node.gain_ratio
                is_zero = node.cut < columns.starts[split.feature]
                split.threshold = 0.0 if is_zero else columns.values[node.cut]
                stack[depth], stack[depth + 1] = node.left + 1, node.left
                spare[depth] = spare[depth + 1] = n_splits
                depth, n_splits = depth + 2, n_splits + 1
    return n_splits
