"""Gini trees of depth 2. A permutation test grows 200,000, which takes scikit-learn minutes.

A tree's nodes are numbered: 0 the root, 1 and 2 its children, 3 to 6 theirs. The even child of
each pair is the side with the higher values.
"""

import numpy as np

from q2_patterns.kernels import kernel


@kernel
def grow_forest(
    values: np.ndarray,
    order: np.ndarray,
    rows: np.ndarray,
    is_case: np.ndarray,
    weights: np.ndarray,
    n_trees: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Trees on bootstrap samples of `rows`, with the root of the properties tried at each split.

    `values` is properties x samples, and `order` sorts each property. Gives what `grow_tree`
    fills in, a row per tree.
    """
    np.random.seed(seed)  # noqa: NPY002 (numba's own generator, one per thread)
    n_properties, n_samples = values.shape
    used = np.zeros(n_samples, dtype=np.int64)
    for row in rows:
        used[row] = 1
    kept = np.empty((n_properties, len(rows) + 1), dtype=np.int64)
    for k in range(n_properties):
        count = 0
        for sample in order[k]:
            kept[k, count] = sample
            count += used[sample]

    splits, gains = np.empty((n_trees, 3), dtype=np.int64), np.zeros((n_trees, 3))
    labels = np.zeros((n_trees, 7), dtype=np.int64)
    candidates = np.empty((3, int(np.sqrt(n_properties))), dtype=np.int64)
    pool, drawn = np.arange(n_properties), np.zeros(n_samples)
    for tree in range(n_trees):
        for row in rows:
            drawn[row] = 0
        for _ in rows:
            row = rows[int(np.random.random() * len(rows))]  # noqa: NPY002
            drawn[row] += weights[row]
        for node in range(3):
            for place in range(candidates.shape[1]):
                pick = place + int(np.random.random() * (n_properties - place))  # noqa: NPY002
                pool[place], pool[pick] = pool[pick], pool[place]
                candidates[node, place] = pool[place]
        grow_tree(
            values,
            kept,
            len(rows),
            is_case,
            drawn,
            candidates,
            splits[tree],
            labels[tree],
            gains[tree],
        )
    return splits, labels, gains


@kernel
def grow_tree(
    values: np.ndarray,
    order: np.ndarray,
    n_rows: int,
    is_case: np.ndarray,
    weights: np.ndarray,
    candidates: np.ndarray,
    splits: np.ndarray,
    labels: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Grows a tree on the first `n_rows` samples of `order`, trying `candidates[node]` at each.

    Fills in the property that splits each of the nodes 0 to 2 (-1 at a leaf), each node's label
    (+1 unless controls weigh more, then -1), and each split's fall in impurity.
    """
    node_of = np.empty(len(weights), dtype=np.int8)
    cases, controls = np.zeros(7), np.zeros(7)
    members = np.empty(n_rows + 1, dtype=np.int64)
    for sample in order[0, :n_rows]:
        node_of[sample] = 0 if weights[sample] > 0 else -1
        cases[0] += weights[sample] * is_case[sample]
        controls[0] += weights[sample] * (1 - is_case[sample])
    for node in range(3):
        splits[node] = -1
        if cases[node] == 0 or controls[node] == 0:
            continue
        total = cases[node] + controls[node]
        best, cut = -1.0, 0.0
        for k in candidates[node]:
            count = 0
            for sample in order[k, :n_rows]:
                members[count] = sample
                count += node_of[sample] == node
            low, low_cases = 0.0, 0.0
            for place in range(count - 1):
                sample = members[place]
                low += weights[sample]
                low_cases += weights[sample] * is_case[sample]
                # Half the fall in weighted Gini impurity is excess² x total / (low x high).
                excess = low_cases - low * (cases[node] / total)
                spread = low * (total - low)
                if excess**2 > best * spread and values[k, sample] < values[k, members[place + 1]]:
                    best, cut, splits[node] = excess**2 / spread, values[k, sample], k
        if splits[node] < 0:
            continue
        gains[node] = 2 * best * total
        for sample in order[0, :n_rows]:
            if node_of[sample] == node:
                child = 2 * node + 1 + (values[splits[node], sample] > cut)
                node_of[sample] = child
                cases[child] += weights[sample] * is_case[sample]
                controls[child] += weights[sample] * (1 - is_case[sample])
    for node in range(7):
        labels[node] = -1 if controls[node] > cases[node] * (1 + 1e-12) else 1
