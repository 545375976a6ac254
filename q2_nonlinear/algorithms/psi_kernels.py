"""Scores every pair of classes, for many labellings of the same points."""

import math

import numpy as np

from q2_patterns.runtime.kernels import kernel, light

# What `score_labellings` gives for a pair. TIES sums t^3 - t over groups of t tied scores.
AUC, AUPR, MCC, TIES, N_POSITIVE, N_NEGATIVE = range(6)
# Scores this close, relative to their size, differ by rounding error alone.
_TIE = 1e-12
_SHORT_RUN = 24


def score_labellings(
    starts: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    labellings: np.ndarray,
    n_classes: int,
    projected: bool,
) -> np.ndarray:
    """Labellings x pairs x statistics. Of a pair, the class with the lower code is positive.

    The points come by axis, each sorted from its largest value down; those not listed are zero.
    Unless `projected` on the line between medians, they have one axis, which is their score.
    """
    # Arrays are made here, since making them in a kernel adds to the time that it takes to compile.
    size = labellings.shape[1]
    found, along = (
        np.zeros((len(labellings), math.comb(n_classes, 2), 6)),
        np.zeros((n_classes, size)),
    )
    if not projected:
        along[:, rows] = -np.outer(np.arange(n_classes), values)
    by_class = (
        np.zeros((n_classes, size), np.int64),
        np.zeros((2, n_classes), np.int64),
        np.zeros(n_classes),
    )
    by_pair = (
        np.zeros((2, size)),
        np.zeros((2, size), np.int64),
        np.zeros((2, 2 * size + 2), np.int64),
    )
    _score(
        starts,
        rows,
        values,
        np.ascontiguousarray(labellings),
        projected,
        along,
        *by_class,
        *by_pair,
        found,
    )
    return found


@kernel
def _score(
    starts: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    labellings: np.ndarray,
    projected: bool,
    along: np.ndarray,
    members: np.ndarray,
    counts: np.ndarray,
    medians: np.ndarray,
    scores: np.ndarray,
    marks: np.ndarray,
    spare: np.ndarray,
    found: np.ndarray,
) -> None:
    """Fills `found`. The arrays from `members` to `spare` are work space."""
    (n_classes, size), sizes, seen = members.shape, counts[0], counts[1]
    for draw in range(len(labellings)):
        labels = labellings[draw]
        for label in range(n_classes):
            sizes[label] = 0
        for sample in range(size):
            members[labels[sample], sizes[labels[sample]]] = sample
            sizes[labels[sample]] += 1
        if projected:
            _project_on_medians(starts, rows, values, labels, sizes, seen, medians, along)
        pair = 0
        for positive in range(n_classes):
            for negative in range(positive + 1, n_classes):
                count, reach = np.int64(0), 0.0
                for label in (positive, negative):
                    for member in range(sizes[label]):
                        sample = members[label, member]
                        toward, away = along[positive, sample], along[negative, sample]
                        scores[0, count], marks[0, count] = away - toward, label == positive
                        reach = max(reach, abs(toward) + abs(away))
                        count += 1
                _sort(scores, marks, count, spare)
                _measure(scores[0, :count], marks[0], _TIE * reach, spare, found[draw, pair])
                pair += 1


@light
def _project_on_medians(
    starts: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    labels: np.ndarray,
    sizes: np.ndarray,
    seen: np.ndarray,
    medians: np.ndarray,
    along: np.ndarray,
) -> None:
    """Fills `along` with each point's product with each class's coordinate-wise median."""
    smallest = labels.size
    for label in range(sizes.size):
        smallest = min(smallest, sizes[label])
        for sample in range(labels.size):
            along[label, sample] = 0
    for axis in range(starts.size - 1):
        listed, sorted_values = rows[starts[axis] : starts[axis + 1]], values[starts[axis] :]
        if 2 * listed.size < smallest:
            continue
        for label in range(sizes.size):
            seen[label], medians[label] = 0, 0
        unfinished = sizes.size
        for entry in range(listed.size):
            label = labels[listed[entry]]
            # 0 at the middle of an odd class, and -1 and 1 at the middle two of an even one.
            past_middle = 2 * seen[label] + 1 - sizes[label]
            seen[label] += 1
            if abs(past_middle) <= 1:
                medians[label] += sorted_values[entry] * (1.0 if past_middle == 0 else 0.5)
                unfinished -= past_middle >= 0
                if unfinished == 0:
                    break
        for label in range(sizes.size):
            median, products = medians[label], along[label]
            if median != 0:
                for entry in range(listed.size):
                    products[listed[entry]] += median * sorted_values[entry]


@light
def _sort(scores: np.ndarray, marks: np.ndarray, count: np.int64, spare: np.ndarray) -> None:
    """Sorts the first row of `scores`, and of `marks` with it, in about linear time.

    Values are dealt into buckets of equal width, crowded buckets are dealt again, and one
    insertion sort finishes. The second rows are work space.
    """
    keys, tags, edges, pending = scores[0], marks[0], spare[0], spare[1]
    pending[0], pending[1], depth = 0, count, 2
    while depth:
        depth -= 2
        start, stop = pending[depth], pending[depth + 1]
        run, run_tags = keys[start:stop], tags[start:stop]
        low = high = run[0]
        for key in run:
            low, high = min(low, key), max(high, key)
        if high - low < 1e-290:
            continue
        n_buckets = 2 * run.size
        scale = (n_buckets - 1) / (high - low)
        for bucket in range(n_buckets):
            edges[bucket] = 0
        for place in range(run.size):
            scores[1, place], marks[1, place] = run[place], run_tags[place]
            edges[np.uint32((run[place] - low) * scale)] += 1
        filled = 0
        for bucket in range(n_buckets):
            held, edges[bucket] = edges[bucket], filled
            if held > _SHORT_RUN:
                pending[depth], pending[depth + 1] = start + filled, start + filled + held
                depth += 2
            filled += held
        for place in range(run.size):
            home = np.uint32((scores[1, place] - low) * scale)
            slot = np.uint32(edges[home])
            run[slot], run_tags[slot] = scores[1, place], marks[1, place]
            edges[home] += 1
    for place in range(1, count):
        key, tag, hole = keys[place], tags[place], place
        while hole > 0 and keys[hole - 1] > key:
            keys[hole], tags[hole] = keys[hole - 1], tags[hole - 1]
            hole -= 1
        keys[hole], tags[hole] = key, tag


@light
def _measure(
    scores: np.ndarray, marks: np.ndarray, tolerance: float, spare: np.ndarray, found: np.ndarray
) -> None:
    """The statistics of sorted scores, in which marked samples should come first."""
    # Running totals of samples, and of positives, before each group of tied scores.
    called, hits = spare[0], spare[1]
    called[0], hits[0] = 0, 0
    groups = n_positive = outranking = np.int64(0)
    ties, count = 0.0, scores.size
    for place in range(count):
        n_positive += marks[place]
        if place == count - 1 or scores[place + 1] - scores[place] > tolerance:
            tied = place + 1 - called[groups]
            outranking += (tied - n_positive + hits[groups]) * (n_positive + hits[groups])
            ties += (tied * tied - 1.0) * tied
            groups += 1
            called[groups], hits[groups] = place + 1, n_positive
    n_pairs = n_positive * (count - n_positive)
    reverse = outranking < n_pairs

    area, last_hits, last_precision = 0.0, 0, 0.0
    for step in range(1, groups + 1):
        true = n_positive - hits[groups - step] if reverse else hits[step]
        precision = true / (count - called[groups - step] if reverse else called[step])
        if step == 1 and precision == 1:
            last_precision = 1.0
        area += (true - last_hits) * (precision + last_precision)
        last_hits, last_precision = true, precision

    first = _hits_among_first(called, hits, groups, n_positive)
    last = n_positive - _hits_among_first(called, hits, groups, count - n_positive)
    found[AUC] = max(outranking, 2 * n_pairs - outranking) / (2 * n_pairs)
    found[AUPR] = area / (2 * n_positive)
    found[MCC] = (max(first, last) * count - n_positive**2) / n_pairs
    found[TIES], found[N_POSITIVE], found[N_NEGATIVE] = ties, n_positive, count - n_positive


@light
def _hits_among_first(
    called: np.ndarray, hits: np.ndarray, groups: np.int64, count: np.int64
) -> float:
    """A tie across the boundary counts in proportion, so the order of samples has no say."""
    group = min(groups, count)
    while called[group - 1] >= count:
        group -= 1
    share = (count - called[group - 1]) / (called[group] - called[group - 1])
    return hits[group - 1] + share * (hits[group] - hits[group - 1])
