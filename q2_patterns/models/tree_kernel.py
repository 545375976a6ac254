"""Grows and walks the trees of a random forest. Columns are sorted once for all trees.

scikit-learn sorts again at every node, which takes five to ten times as long on feature tables,
and it takes values that differ by less than 1e-7 for equal.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from q2_patterns.runtime.kernels import kernel, light

# Park and Miller's generator, so that a seed gives the same tree under every NumPy.
MULTIPLIER, MODULUS = 48_271, 2**31 - 1


@kernel
def fill_places(
    starts: np.ndarray, rows: np.ndarray, row_of_places: np.ndarray, places: np.ndarray
) -> None:
    """For each column that has a row of `places`, each sample's place among its entries, from 1."""
    for column in range(row_of_places.size):
        if row_of_places[column] >= 0:
            for entry in range(starts[column], starts[column + 1]):
                places[row_of_places[column], rows[entry]] = entry - starts[column] + 1


@kernel
def grow_tree(
    starts: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    places: np.ndarray,
    row_of_places: np.ndarray,
    slots: np.ndarray,
    targets: np.ndarray,
    subjects: np.ndarray,
    weights: np.ndarray,
    members: np.ndarray,
    limits: tuple[int, int, int, int, int],
    feature: np.ndarray,
    gaps: np.ndarray,
    left: np.ndarray,
    shares: np.ndarray,
    gains: np.ndarray,
) -> int:
    """Fills the last five arrays by node, level by level, and gives the number of nodes.

    A sample has its target in one slot and zero in the others, so the fall in squared error is
    the fall in Gini impurity when the slots are classes. `members` are the drawn samples. The last
    of `limits` is the fewest `subjects` in a leaf.
    """
    state, n_tried, max_depth, smallest_split, fewest = limits
    n_features, n_slots = starts.size - 1, shares.shape[1]
    spans = np.zeros((feature.size, 3), np.int64)  # Start and end in `members`, and depth.
    node_of = np.zeros(slots.size, np.int64)
    found, marks = np.zeros(slots.size + 1, np.int64), np.zeros(slots.size // 64 + 1, np.int64)
    candidates = np.zeros(n_features, np.int64)
    totals, right = np.zeros((2, n_slots))
    # By subject: its samples in the node, and those of them on the right of a split.
    in_node, on_right = np.zeros((2, slots.size), np.int64)
    for column in range(n_features):
        candidates[column] = column
    for sample in members:
        node_of[sample] = 1  # Nodes count from 1 here, since 0 is for samples not drawn.
    spans[0, 1], n_nodes, node = members.size, 1, -1

    while node + 1 < n_nodes:
        node += 1
        start, end, depth = spans[node, 0], spans[node, 1], spans[node, 2]
        own, weight, pure, parent = members[start:end], 0.0, True, 0.0
        for slot in range(n_slots):
            totals[slot] = 0.0
        for sample in own:
            totals[slots[sample]] += weights[sample] * targets[sample]
            weight += weights[sample]
            pure &= slots[sample] == slots[own[0]] and targets[sample] == targets[own[0]]
        for slot in range(n_slots):
            shares[node, slot] = totals[slot] / weight
            parent += totals[slot] ** 2
        if pure or depth == max_depth or own.size < smallest_split:
            continue
        n_subjects = 0
        if fewest > 1:
            for sample in own:
                in_node[subjects[sample]] = 0
            for sample in own:
                n_subjects += in_node[subjects[sample]] == 0
                in_node[subjects[sample]] += 1
            if n_subjects < 2 * fewest:
                continue

        best, chosen, low, high, tried = -1.0, -1, 0.0, 0.0, 0
        while tried < n_features and (tried < n_tried or chosen < 0):
            state = state * MULTIPLIER % MODULUS
            other = tried + (state * (n_features - tried) >> 31)
            column, candidates[other] = candidates[other], candidates[tried]
            candidates[tried] = column
            tried += 1
            count = _gather(
                starts, rows, places, row_of_places, column, own, node_of, node + 1, marks, found
            )
            for slot in range(n_slots):
                right[slot] = 0.0
            right_squares, left_squares, right_weight = 0.0, parent, 0.0
            left_subjects, right_subjects = n_subjects, 0
            if fewest > 1:
                for place in range(count):
                    on_right[subjects[rows[found[place]]]] = 0
            for place in range(count - 1, 0 if count == own.size else -1, -1):
                sample, value = rows[found[place]], values[found[place]]
                slot, moved = slots[sample], weights[sample] * targets[sample]
                right_squares += moved * (moved + 2 * right[slot])
                left_squares += moved * (moved - 2 * (totals[slot] - right[slot]))
                right[slot] += moved
                right_weight += weights[sample]
                if fewest > 1:
                    subject = subjects[sample]
                    on_right[subject] += 1
                    right_subjects += on_right[subject] == 1
                    left_subjects -= on_right[subject] == in_node[subject]
                    if min(left_subjects, right_subjects) < fewest:
                        continue
                below = values[found[place - 1]] if place else 0.0
                merit = right_squares / right_weight + left_squares / (weight - right_weight)
                # The margin keeps rounding from choosing among equally good splits.
                if merit > best * (1 + 1e-10) and below < value:
                    best, chosen, low, high = merit, column, below, value
        if chosen < 0:
            continue

        feature[node], gaps[node, 0], gaps[node, 1] = chosen, low, high
        left[node], gains[node] = n_nodes, best - parent / weight
        count = _gather(
            starts, rows, places, row_of_places, chosen, own, node_of, node + 1, marks, found
        )
        for place in range(count):
            if values[found[place]] >= high:
                node_of[rows[found[place]]] = n_nodes + 2
        middle = start
        for place in range(start, end):
            sample = members[place]
            if node_of[sample] == node + 1:
                node_of[sample] = n_nodes + 1
                members[place], members[middle] = members[middle], sample
                middle += 1
        spans[n_nodes, 0], spans[n_nodes, 1], spans[n_nodes, 2] = start, middle, depth + 1
        n_nodes += 1
        spans[n_nodes, 0], spans[n_nodes, 1], spans[n_nodes, 2] = middle, end, depth + 1
        n_nodes += 1
    return n_nodes


@light
def _gather(
    starts: np.ndarray,
    rows: np.ndarray,
    places: np.ndarray,
    row_of_places: np.ndarray,
    column: int,
    own: np.ndarray,
    node_of: np.ndarray,
    node: int,
    marks: np.ndarray,
    found: np.ndarray,
) -> int:
    """Puts the node's entries of a column into `found`, in rising order, and counts them."""
    start, end, count = starts[column], starts[column + 1], 0
    if row_of_places[column] < 0 or end - start < 3 * own.size:
        for entry in range(start, end):
            found[count] = entry
            count += node_of[rows[entry]] == node
        return count
    if own.size**2 < (end - start) // 16:
        # So few are sorted by insertion in less time than the column's marks take to read.
        for sample in own:
            place = places[row_of_places[column], sample]
            if place == 0:
                continue
            at, entry = count, start + place - 1
            while at > 0 and found[at - 1] > entry:
                found[at] = found[at - 1]
                at -= 1
            found[at] = entry
            count += 1
        return count
    # A small node need not read a long column: marking its places as bits sorts them.
    for sample in own:
        place = places[row_of_places[column], sample]
        marks[place >> 6] |= (place > 0) << (place & 63)
    for word in range((end - start) // 64 + 1):
        bits, marks[word] = marks[word], 0
        while bits:
            lowest: int = trailing_zeros(bits)  # type: ignore[call-arg]
            found[count] = start + 64 * word + lowest - 1
            count += 1
            bits ^= 1 << lowest
    return count


@kernel
def walk_trees(
    roots: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    values: np.ndarray,
    max_depth: int,
    nodes: np.ndarray,
) -> None:
    """Fills `nodes`, trees x samples, with where each sample stops. A depth of -1 is unlimited."""
    for tree in range(roots.size):
        for sample in range(len(values)):
            node, depth = roots[tree], 0
            while feature[node] >= 0 and depth != max_depth:
                is_higher = values[sample, feature[node]] > threshold[node]
                node = right[node] if is_higher else left[node]
                depth += 1
            nodes[tree, sample] = node
