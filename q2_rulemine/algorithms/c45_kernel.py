"""Pruned C4.5 trees, as Weka's J48 grows them, on random splits of the samples. Compiled.

A tree numbers its own samples from 1, the training ones first; 0 stands for every other row.
An entry is one integer: `level << 32 | class << 24 | sample`.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from q2_patterns.kernels import kernel
from q2_rulemine.algorithms.columns import SortedColumns

# Compiled only as part of their caller. They allocate nothing, so they need count no references.
inner = register_jitable(error_model="numpy", _nrt=False)

TIE = 1e-6
Z = 0.67449  # The normal quantile of C4.5's 25% confidence level.
LEAF = -1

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


class Strata(NamedTuple):
    """Stratum s is `members[starts[s]:starts[s + 1]]`, of which `drawn[s]` are wanted."""

    members: np.ndarray
    starts: np.ndarray
    drawn: np.ndarray


class Sampling(NamedTuple):
    rows: Strata  # By class.
    # Of each class's drawn rows, so many train; with subjects, those of the drawn subjects do.
    training: np.ndarray
    subjects: Strata
    subject_of_row: np.ndarray  # Empty without subjects.


class Tree(NamedTuple):
    nodes: np.ndarray
    counts: np.ndarray  # Nodes x classes.
    members: np.ndarray
    classes: np.ndarray  # By sample.
    levels: np.ndarray  # Columns x samples; -1 for a zero.


@inner
def _draw(strata: Strata) -> None:
    """Moves a random draw to the front of each stratum."""
    members, starts, drawn = strata
    for stratum in range(drawn.size):
        for place in range(starts[stratum], starts[stratum] + drawn[stratum]):
            other = place + int(np.random.random() * (starts[stratum + 1] - place))  # noqa: NPY002
            members[place], members[other] = members[other], members[place]


@inner
def _number_samples(
    sampling: Sampling, tree: Tree, sample_of_row: np.ndarray, subject_trains: np.ndarray
) -> int:
    """Draws a tree's samples, and gives the number of training ones."""
    rows, subjects = sampling.rows, sampling.subjects
    for row in range(sample_of_row.size):
        sample_of_row[row] = 0
    _draw(rows)
    _draw(subjects)
    for stratum in range(subjects.drawn.size):
        for place in range(subjects.starts[stratum], subjects.starts[stratum + 1]):
            is_drawn = place - subjects.starts[stratum] < subjects.drawn[stratum]
            subject_trains[subjects.members[place]] = is_drawn
    n_training, last = 0, tree.classes.size
    for label in range(rows.drawn.size):
        for place in range(rows.drawn[label]):
            row = rows.members[rows.starts[label] + place]
            if sampling.subject_of_row.size:
                trains = subject_trains[sampling.subject_of_row[row]] == 1
            else:
                trains = place < sampling.training[label]
            n_training, last = n_training + trains, last - (not trains)
            sample_of_row[row] = n_training if trains else last
            tree.classes[sample_of_row[row]] = label
    for place in range(n_training):
        tree.members[place] = place + 1
    return n_training


@inner
def _tally(tree: Tree, number: int, first: int, last: int) -> None:
    node, counts = tree.nodes[number], tree.counts[number]
    for label in range(counts.size):
        counts[label] = 0
    for place in range(first, last):
        counts[tree.classes[tree.members[place]]] += 1
    node.first, node.last, node.label = first, last, 0
    for label in range(counts.size):
        if counts[label] > counts[node.label]:
            node.label = label
    node.errors = last - first - counts[node.label]


@inner
def _hand_down(tree: Tree, number: int) -> None:
    """Gives a node's samples to its children."""
    node, members = tree.nodes[number], tree.members
    levels, cut, middle = tree.levels[node.column], node.cut, node.first
    for place in range(node.first, node.last):
        sample = members[place]
        members[place], members[middle] = members[middle], sample
        middle += levels[sample] <= cut
    _tally(tree, node.left, node.first, middle)
    _tally(tree, node.left + 1, middle, node.last)


@inner
def _leaf_of(tree: Tree, number: int, sample: int) -> int:
    while tree.nodes[number].column != LEAF:
        node = tree.nodes[number]
        number = node.left + (tree.levels[node.column, sample] > node.cut)
    return number


@inner
def _best_cuts(
    entries: np.ndarray,
    spans: np.ndarray,
    counts: np.ndarray,
    size: int,
    x_log_x: np.ndarray,
    right: np.ndarray,
    gains: np.ndarray,
    cuts: np.ndarray,
) -> None:
    """Each column's corrected information gain at a node, and its first entry on the right."""
    least = int(min(25.0, max(2.0, 0.1 * size / counts.size)) + 1 - TIE)
    tie = TIE * size
    for column in range(gains.size):
        first, last = spans[column, 0], spans[column, 1]
        gains[column] = 0.0
        if last - first < least:
            continue
        for label in range(counts.size):
            right[label] = 0
        # Going down from the largest value, the zeros are never visited.
        purity, best, cut, candidates = x_log_x[size], -1.0, 0, 0
        for moved in range(1, min(last - first, size - least) + 1):
            place = last - moved
            entry = entries[np.uint64(place)]
            label = np.uint64(entry >> 24 & 255)
            on_right, on_left = right[label], counts[label] - right[label]
            right[label] = on_right + 1
            purity += (x_log_x[np.uint64(on_right + 1)] - x_log_x[np.uint64(on_right)]) - (
                x_log_x[np.uint64(on_left)] - x_log_x[np.uint64(on_left - 1)]
            )
            is_step = (place == first) | (entries[np.uint64(place - 1)] >> 32 != entry >> 32)
            admissible = is_step & (moved >= least)
            candidates += admissible
            gain = purity - x_log_x[np.uint64(moved)] - x_log_x[np.uint64(size - moved)]
            gain -= 1e9 * (not admissible)
            cut = place if gain > best - tie else cut
            best = gain if gain > best else best
        if candidates:
            gains[column], cuts[column] = (best - x_log_x[candidates] / candidates) / size, cut


@inner
def _choose_split(
    node: np.void, spans: np.ndarray, gains: np.ndarray, cuts: np.ndarray, x_log_x: np.ndarray
) -> None:
    """The highest gain ratio among the columns of at least average gain."""
    total, useful = 0.0, 0
    for gain in gains:
        if gain > TIE:
            total, useful = total + gain, useful + 1
    size = node["size"]
    for column in range(gains.size):
        if gains[column] > TIE and gains[column] >= total / useful - 1e-3:
            moved = spans[column, 1] - cuts[column]
            ratio = gains[column] * size / (x_log_x[size] - x_log_x[moved] - x_log_x[size - moved])
            if ratio > node["gain_ratio"] + TIE:
                node["column"], node["gain"], node["gain_ratio"] = column, gains[column], ratio


@inner
def _share_entries(
    entries: np.ndarray, spans: np.ndarray, tree: Tree, number: int, spare: np.ndarray
) -> None:
    """Parts each column's entries between a node's children, keeping them sorted."""
    node = tree.nodes[number]
    levels, cut, left = tree.levels[node.column], node.cut, node.left
    for column in range(spans.shape[1]):
        first, last = spans[number, column, 0], spans[number, column, 1]
        middle, moved = np.int64(first), 0
        for place in range(first, last):
            entry = entries[np.uint64(place)]
            goes_right = levels[np.uint64(entry & 0xFFFFFF)] > cut
            entries[np.uint64(middle)] = spare[np.uint64(moved)] = entry
            middle, moved = middle + 1 - goes_right, moved + goes_right
        for place in range(moved):
            entries[np.uint64(middle + place)] = spare[np.uint64(place)]
        spans[left, column, 0], spans[left, column, 1] = first, middle
        spans[left + 1, column, 0], spans[left + 1, column, 1] = middle, last


@inner
def _collapse(tree: Tree, n_nodes: int) -> None:
    """Makes a leaf of each subtree that gets no more training samples right than a leaf."""
    for number in range(n_nodes - 1, -1, -1):
        node = tree.nodes[number]
        node.cost = node.errors
        if node.column != LEAF:
            node.cost = tree.nodes[node.left].cost + tree.nodes[node.left + 1].cost
            if node.cost >= node.errors:
                node.column = LEAF


@inner
def _expected_errors(size: int, errors: int) -> float:
    if errors == 0:
        return size * (1 - 0.25 ** (1 / size))
    rate = (errors + 0.5) / size
    spread = Z * np.sqrt(rate / size - rate * rate / size + Z * Z / (4 * size * size))
    return size * (rate + Z * Z / (2 * size) + spread) / (1 + Z * Z / size)


@inner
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


@inner
def _prune(tree: Tree, stack: np.ndarray, added: np.ndarray, reached: np.ndarray) -> None:
    """Bottom up, with subtree raising. On the stack, `~number` is a node whose children are done."""
    stack[0], depth = 0, 1
    while depth:
        depth -= 1
        children_done = stack[depth] < 0
        number = ~stack[depth] if children_done else stack[depth]
        node = tree.nodes[number]
        if node.column != LEAF and not children_done:
            _hand_down(tree, number)
            stack[depth], stack[depth + 1], stack[depth + 2] = ~number, node.left, node.left + 1
            depth += 3
            continue
        node.cost = _expected_errors(node.last - node.first, node.errors)
        if node.column == LEAF:
            continue
        left, right = tree.nodes[node.left], tree.nodes[node.left + 1]
        right_is_larger = right.last - right.first >= left.last - left.first
        larger, smaller = node.left + right_is_larger, node.left + 1 - right_is_larger
        raised, kept = (
            _cost_if_raised(tree, larger, smaller, added, reached),
            left.cost + right.cost,
        )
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


@inner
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


@inner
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
        for sample in range(levels.size):
            levels[sample] = -1
        spans[column, 0] = end
        for entry in range(columns.starts[feature], columns.starts[feature + 1]):
            sample = np.uint64(sample_of_row[columns.rows[np.uint64(entry)]])
            levels[sample] = level = columns.levels[np.uint64(entry)]
            entries[np.uint64(end)] = level << 32 | tree.classes[sample] << 24 | np.int64(sample)
            end += np.uint64(np.int64(sample) - 1) < np.uint64(n_training)
        spans[column, 1] = end


@kernel
def grow_trees(
    columns: SortedColumns,
    tree_features: np.ndarray,
    sampling: Sampling,
    seed: int,
    tree: Tree,
    x_log_x: np.ndarray,
    splits: np.ndarray,
    recalls: np.ndarray,
) -> int:
    """Grows a tree on each row of `tree_features`, using `tree` as its work space.

    Fills `recalls` with each tree's mean recall on its test samples, and `splits` with the split
    nodes in preorder. Gives the number of those.
    """
    np.random.seed(seed)  # noqa: NPY002  (numba keeps this generator per thread)
    (n_columns, room), n_classes = tree.levels.shape, tree.counts.shape[1]
    sample_of_row = np.empty(sampling.rows.members.size, np.int64)
    subject_trains = np.empty(sampling.subjects.members.size, np.int64)
    entries, spare = np.empty(n_columns * room + 2, np.int64), np.empty(room, np.int64)
    stack, cuts = np.empty(2 * room + 3, np.int64), np.empty(n_columns, np.int64)
    right, tested = np.empty(n_classes, np.int64), np.empty(n_classes, np.int64)
    spans, gains = np.empty((room, n_columns, 2), np.int32), np.empty(n_columns)
    added = np.zeros((room, n_classes + 1), np.int64)
    n_splits = 0
    for run in range(len(tree_features)):
        features = tree_features[run]
        n_training = _number_samples(sampling, tree, sample_of_row, subject_trains)
        recalls[run] = 0.0
        if n_training == 0:
            continue
        _gather_entries(columns, features, sample_of_row, n_training, tree, entries, spans[0])
        _tally(tree, 0, 0, n_training)
        number, n_nodes = -1, 1
        while number + 1 < n_nodes:
            number += 1
            node, span = tree.nodes[number], spans[number]
            node.column, node.gain_ratio, node.size = LEAF, 0.0, node.last - node.first
            if node.size < 4 or node.errors == 0:
                continue
            _best_cuts(entries, span, tree.counts[number], node.size, x_log_x, right, gains, cuts)
            _choose_split(node, span, gains, cuts, x_log_x)
            if node.column == LEAF:
                continue
            # The threshold is the largest training value that is not above the midpoint.
            place, start = cuts[node.column], columns.starts[features[node.column]]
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
            _hand_down(tree, number)
            if tree.nodes[node.left].errors or tree.nodes[node.left + 1].errors:
                _share_entries(entries, spans, tree, number, spare)
        _collapse(tree, n_nodes)
        _prune(tree, stack, added, spare)
        recalls[run] = _mean_recall(tree, n_training, tested, right)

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
