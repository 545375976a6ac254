"""RIPPER's inner workings, compiled. They follow Weka's JRip down to its random numbers.

A set of rows is an array of bits, so counting what a rule covers takes a few dozen instructions.
A condition is one integer: `feature << 32 | cut << 1 | above`. If `above`, it holds for the
feature's sorted entries from the `cut`-th on; otherwise for all other rows.

All of it compiles as one kernel, and so has to share a file: see `q2_patterns.runtime.kernels`.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import intrinsic

from q2_patterns.models.columns import SortedColumns
from q2_patterns.runtime.kernels import inner, kernel, light

SAME_GAIN = 1e-9
# A class gets no further rule once its description is this many bits above the shortest so far.
SURPLUS_BITS = 64
MEMO = np.dtype(
    [(name, "i8") for name in ("key", "searched", "condition", "hits")] + [("gain", "f8")]
)
POSITIVE = 2  # In `Search.marks`, where a negative row is 1 and any other 0.


class CoveringRule(NamedTuple):
    conditions: np.ndarray
    cover: np.ndarray


class Search(NamedTuple):
    """What growing a rule needs."""

    columns: SortedColumns
    features: np.ndarray
    # For each of `features`, the rows that have an entry; blank if those are fewer than words.
    present: np.ndarray
    log2: np.ndarray
    marks: np.ndarray
    # The best condition for sets of rows met before, and how many features it was the best of.
    memo: np.ndarray
    min_covered: int
    abandoned: np.ndarray  # Another thread sets this one flag to end the search.


class ClassRows(NamedTuple):
    """Ranked from the smallest."""

    labels: np.ndarray
    rows: np.ndarray  # The training rows of each.
    rank_of_row: np.ndarray


class Goal(NamedTuple):
    """One class to be told from the rest, and what its description length depends on."""

    rows: np.ndarray
    positives: np.ndarray
    share: float
    possible_conditions: int
    check_error: bool


def _emit_popcount(_: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


_popcount: Any = intrinsic(_emit_popcount)


@light
def _count(rows: np.ndarray, others: np.ndarray) -> int:
    total = 0
    for word in range(rows.size):
        total += _popcount(rows[word] & others[word])
    return total


@inner
def _select(rows: np.ndarray, others: np.ndarray, inside: bool) -> np.ndarray:
    """Those of `rows` that are inside, or outside, `others`."""
    selected = np.empty(rows.size, np.int64)
    for word in range(rows.size):
        selected[word] = rows[word] & (others[word] if inside else ~others[word])
    return selected


@inner
def _filled(size: int, value: int) -> np.ndarray:
    array = np.empty(size, np.int64)
    for place in range(size):
        array[place] = value
    return array


@inner
def _meeting(rows: np.ndarray, condition: int, columns: SortedColumns) -> np.ndarray:
    feature, cut = condition >> 32, (condition & 0xFFFFFFFF) >> 1
    above = _filled(rows.size, 0)
    for entry in range(columns.starts[feature] + cut, columns.starts[feature + 1]):
        above[columns.rows[entry] >> 6] |= 1 << (columns.rows[entry] & 63)
    for word in range(rows.size):
        above[word] = rows[word] & (above[word] if condition & 1 else ~above[word])
    return above


@light
def _mark(marks: np.ndarray, positives: np.ndarray, negatives: np.ndarray) -> bool:
    for row in range(marks.size):
        word, bit = np.uint64(row >> 6), row & 63
        marks[row] = (positives[word] >> bit & 1) * POSITIVE + (negatives[word] >> bit & 1)
    return True


@light
def _best_condition(search: Search, positives: np.ndarray, negatives: np.ndarray) -> Any:
    """The condition of highest gain and the positives that it covers; none if nothing gains."""
    key = 0
    for word in range(positives.size):
        key = (key ^ (key >> 29) ^ positives[word]) * 0x2545F4914F6CDD1D
        key = (key ^ (key >> 29) ^ negatives[word]) * 0x2545F4914F6CDD1D
    best = search.memo[(key >> 32) % search.memo.size]
    if best.key != key:
        best.key, best.searched, best.hits, best.gain = key, 0, 0, 0.0

    starts, rows, _, levels = search.columns
    log2, marks, present = search.log2, search.marks, search.present
    n_positive, n_negative = _count(positives, positives), _count(negatives, negatives)
    base = log2[n_positive + 1] - log2[n_positive + n_negative + 1]
    marked = False
    for place in range(best.searched, search.features.size):
        feature = search.features[place]
        start, end = starts[feature], starts[feature + 1]
        present_positive = present_negative = 0
        if end - start >= positives.size:
            for word in range(positives.size):
                present_positive += _popcount(present[place, word] & positives[word])
                present_negative += _popcount(present[place, word] & negatives[word])
        else:
            # At best, a rare feature's entries are all positive, or all negative.
            fewest = n_positive + max(n_negative - (end - start), 0)
            by_absence = n_positive * (log2[n_positive + 1] - log2[fewest + 1] - base)
            if max(by_absence, (start - end) * base) <= best.gain:
                continue
            marked = marked or _mark(marks, positives, negatives)
            for entry in range(start, end):
                present_positive += marks[rows[np.uint64(entry)]] >> 1
                present_negative += marks[rows[np.uint64(entry)]] & 1
        leading = False
        for above in range(2):
            hits = 0 if above else n_positive - present_positive
            misses = 0 if above else n_negative - present_negative
            most = present_positive if above else n_positive
            entry, step = (end - 1, -1) if above else (start, 1)
            while True:
                # Within a feature, a tie goes to the smaller threshold and then to `>=`.
                bar = best.gain + (-SAME_GAIN if leading and above else SAME_GAIN)
                # Even every positive that is left, with no further negative, would not do.
                if most * (log2[most + 1] - log2[most + misses + 1] - base) <= bar:
                    break
                gain = hits * (log2[hits + 1] - log2[hits + misses + 1] - base)
                condition = feature << 32 | (entry + above - start) << 1 | above
                if gain > best.gain + SAME_GAIN or (gain > bar and condition < best.condition):
                    best.gain, best.condition, best.hits, leading = gain, condition, hits, True
                if hits == most:
                    break
                marked = marked or _mark(marks, positives, negatives)
                # Only a positive's value can be the best threshold.
                while marks[rows[np.uint64(entry)]] != POSITIVE:
                    misses += marks[rows[np.uint64(entry)]]
                    entry += step
                level = levels[entry]
                while start <= entry < end and levels[np.uint64(entry)] == level:
                    hits += marks[rows[np.uint64(entry)]] >> 1
                    misses += marks[rows[np.uint64(entry)]] & 1
                    entry += step
    best.searched = search.features.size
    return best.condition, best.hits


@inner
def _grow(rule: CoveringRule, rows: np.ndarray, goal: Goal, search: Search) -> CoveringRule:
    conditions, cover = rule
    positives, negatives = _select(rows, goal.positives, True), _select(rows, goal.positives, False)
    while True:
        for word in range(cover.size):
            positives[word] &= cover[word]
            negatives[word] &= cover[word]
        condition, hits = _best_condition(search, positives, negatives)
        if hits < search.min_covered or search.abandoned[0]:
            return CoveringRule(conditions, cover)
        longer = _filled(conditions.size + 1, condition)
        for place in range(conditions.size):
            longer[place] = conditions[place]
        conditions, cover = longer, _meeting(cover, condition, search.columns)


@inner
def _prune(
    rule: CoveringRule, rows: np.ndarray, goal: Goal, columns: SortedColumns, by_accuracy: bool
) -> CoveringRule:
    total, positives = _count(rows, rows), _select(rows, goal.positives, True)
    if total == 0:
        return rule
    n_positive = _count(positives, positives)
    cover = _filled(rows.size, -1)
    best, best_score = CoveringRule(rule.conditions[:0], cover), (n_positive + 1) / (total + 2)
    for place in range(rule.conditions.size):
        cover = _meeting(cover, rule.conditions[place], columns)
        covered, hits = _count(rows, cover), _count(positives, cover)
        rejected = total - n_positive - (covered - hits)
        score = (hits + rejected) / total if by_accuracy else (hits + 1) / (covered + 2)
        if score > best_score:
            best, best_score = CoveringRule(rule.conditions[: place + 1], cover), score
    return best


@light
def _subset_bits(total: int, chosen: int, chance: float) -> float:
    # 0 * log(0) is left as NaN, and so fails every comparison, as it does in JRip.
    if total == 0:
        return 0.0
    bits = -chosen * np.log2(chance) if chance > 1e-6 else 0.0
    return bits - (total - chosen) * np.log2(1 - chance)


@light
def _rule_bits(rule: CoveringRule, goal: Goal) -> float:
    size = rule.conditions.size
    if size == 0:
        return 0.0
    bits = np.log2(float(size))
    if size > 1:
        bits += 2 * np.log2(bits)
    possible = goal.possible_conditions
    return 0.5 * (bits + _subset_bits(possible, size, size / possible))


@light
def _error_bits(covered: int, hits: int, goal: Goal) -> float:
    """The bits that name the mistakes of rules that cover so many rows and positives."""
    total = _count(goal.rows, goal.rows)
    uncovered, wrong, missed = total - covered, covered - hits, -hits
    missed += _count(goal.rows, goal.positives)
    if covered > uncovered:
        wrong_rate, missed_rate = goal.share * (wrong + missed) / covered, missed / uncovered
    else:
        wrong_rate, missed_rate = wrong / covered, (1 - goal.share) * (wrong + missed) / uncovered
    bits = np.log2(total + 1.0) + _subset_bits(covered, wrong, wrong_rate)
    return bits + _subset_bits(uncovered, missed, missed_rate)


@inner
def _drop_rules(rules: list[CoveringRule], goal: Goal, skipped: int, order: Any) -> Any:
    """Visits rules in `order` and drops those that do not pay, as if `skipped` were not there.

    Gives the description length that is left, and each rule's saving: NaN unless it can go.
    """
    # Nothing is allocated per rule: threads would contend for numba's count of allocations.
    covered, hits = _filled(len(rules), 0), _filled(len(rules), 0)
    left, all_covered, all_hits = _select(goal.rows, goal.rows, True), 0, 0
    savings = np.empty(len(rules))
    for place in range(len(rules)):
        savings[place], cover = np.nan, rules[place].cover
        if place != skipped:
            for word in range(left.size):
                covered[place] += _popcount(left[word] & cover[word])
                hits[place] += _popcount(left[word] & cover[word] & goal.positives[word])
                left[word] &= ~cover[word]
            all_covered, all_hits = all_covered + covered[place], all_hits + hits[place]
    bits, saved = _error_bits(all_covered, all_hits, goal), 0.0
    for place in order:
        without = _error_bits(all_covered - covered[place], all_hits - hits[place], goal)
        saving = bits + _rule_bits(rules[place], goal) - without
        if saving > -1e-6 or (goal.check_error and hits[place] / covered[place] <= 0.5):
            all_covered, all_hits = all_covered - covered[place], all_hits - hits[place]
            bits, savings[place] = without, saving
            saved += 0.0 if np.isnan(saving) else saving
    return bits - saved, savings


@inner
def _added_bits(rules: list[CoveringRule], place: int, goal: Goal) -> float:
    """How much longer the best description is with the rule at `place` than without it."""
    later = range(place + 1, len(rules))
    with_rule = _drop_rules(rules, goal, -1, later)[0] + _rule_bits(rules[place], goal)
    return with_rule - _drop_rules(rules, goal, place, later)[0]


@light
def _next_below(state: int, bound: int) -> tuple[int, int]:
    """`java.util.Random.nextInt`: the next state, and the number."""
    while True:
        state = (state * 0x5DEECE66D + 11) & (1 << 48) - 1
        bits = state >> 17
        if bound & (bound - 1) == 0:
            return state, bound * bits >> 31
        number = int(np.int64(np.uint32(bits) % np.uint32(bound)))
        if bits - number + bound - 1 < 1 << 31:
            return state, number


@inner
def _split(
    order: np.ndarray, rows: np.ndarray, classes: ClassRows, folds: int, state: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """Deals `rows`, taken in `order`, into stratified folds.

    Gives their new order, the rows to grow on, and the generator's next state.
    """
    size = _count(rows, rows)
    bagged, ends = np.empty(size, np.int64), _filled(len(classes.rows) + 1, 0)
    for rank in range(len(classes.rows)):
        ends[rank + 1] = ends[rank] + _count(rows, classes.rows[rank])
    for row in order:
        if rows[np.uint64(row >> 6)] >> (row & 63) & 1:
            bagged[np.uint64(ends[classes.rank_of_row[row]])] = row
            ends[classes.rank_of_row[row]] += 1
    end = 0
    for rank in range(len(classes.rows)):
        start, end = end, ends[rank]
        for last in range(end - 1, start, -1):
            state, other = _next_below(state, last - start + 1)
            here, there = np.uint64(last), np.uint64(start + other)
            bagged[here], bagged[there] = bagged[there], bagged[here]
    dealt, growing, place = np.empty(size, np.int64), _filled(rows.size, 0), 0
    for fold in range(folds):
        for source in range(fold, size, folds):
            dealt[np.uint64(place)] = bagged[np.uint64(source)]
            place += 1
    for row in dealt[: size * (folds - 1) // folds]:
        growing[np.uint64(row >> 6)] |= 1 << (row & 63)
    return dealt, growing, state


@inner
def _rules_for_class(
    goal: Goal,
    search: Search,
    training: np.ndarray,
    classes: ClassRows,
    folds: int,
    optimizations: int,
    state: int,
) -> tuple[list[CoveringRule], int]:
    """The first sweep builds the rules. Each further one revises them, and may add more."""
    empty = CoveringRule(_filled(0, 0), _filled(goal.rows.size, -1))
    rules = [empty]
    rules.pop()
    for sweep in range(1 + optimizations):
        bits = fewest_bits = _error_bits(0, 0, goal)
        left, order, place = goal.rows, training, 0
        while _count(left, goal.positives) > 0 and not search.abandoned[0]:
            is_new = place == len(rules)
            is_idle = not is_new and _count(left, rules[place].cover) == 0
            growing = left
            if folds:
                dealt, growing, state = _split(order, left, classes, folds, state)
                # JRip deals from whichever order its own bookkeeping last left the rows in.
                if is_idle or sweep == place == 0:
                    order = dealt
                elif sweep > 0:
                    order = training
            pruning = _select(left, growing, False)
            if is_new:
                grown = _grow(empty, growing, goal, search)
                rules.append(_prune(grown, pruning, goal, search.columns, False))
                bits += _added_bits(rules, place, goal)
                fewest_bits = bits if bits < fewest_bits else fewest_bits
                taken = _select(left, rules[place].cover, True)
                hits = _count(taken, goal.positives)
                is_poor = goal.check_error and 2 * hits <= _count(taken, taken)
                if bits > fewest_bits + SURPLUS_BITS + 1e-6 or hits == 0 or is_poor:
                    rules.pop()
                    break
            elif not is_idle:
                _revise(rules, place, growing, pruning, goal, search)
            left = _select(left, rules[place].cover, False)
            place += 1
        if sweep > 0:
            # A sweep that runs out of positives early loses the next rule, unvisited.
            savings = _drop_rules(rules, goal, place, range(len(rules) - 1, -1, -1))[1]
            rules = [rules[at] for at in range(len(rules)) if at != place and np.isnan(savings[at])]
    return rules, state


@inner
def _revise(
    rules: list[CoveringRule],
    place: int,
    growing: np.ndarray,
    pruning: np.ndarray,
    goal: Goal,
    search: Search,
) -> None:
    """Keeps the rule at `place`, an extension of it or a fresh one: whichever is briefest."""
    for later in range(place + 1, len(rules)):
        pruning = _select(pruning, rules[later].cover, False)
    old, old_bits = rules[place], _added_bits(rules, place, goal)
    grown = _grow(old, growing, goal, search)
    rules[place] = revision = _prune(grown, pruning, goal, search.columns, True)
    revision_bits = _added_bits(rules, place, goal)
    grown = _grow(CoveringRule(_filled(0, 0), _filled(growing.size, -1)), growing, goal, search)
    rules[place] = _prune(grown, pruning, goal, search.columns, True)
    fresh_bits = _added_bits(rules, place, goal)
    if old_bits <= revision_bits and old_bits <= fresh_bits:
        rules[place] = old
    elif revision_bits <= fresh_bits:
        rules[place] = revision


@inner
def _index_features(
    columns: SortedColumns, features: np.ndarray, training: np.ndarray, present: np.ndarray
) -> np.ndarray:
    """Fills `present`, and gives the distinct training values of the first 0, 1, ... features."""
    distinct, n_training = _filled(features.size + 1, 0), _count(training, training)
    for place in range(features.size):
        start, end = columns.starts[features[place]], columns.starts[features[place] + 1]
        rows, count, entries, last = present[place], 0, 0, -1
        for entry in range(start, end):
            row, level = columns.rows[np.uint64(entry)], columns.levels[np.uint64(entry)]
            if end - start >= rows.size:
                rows[np.uint64(row >> 6)] |= 1 << (row & 63)
            trains = training[np.uint64(row >> 6)] >> (row & 63) & 1
            count, entries = count + (trains & (level != last)), entries + trains
            last = level if trains else last
        distinct[place + 1] = distinct[place] + count + (entries < n_training)
    return distinct


@kernel
def fit_prefixes(
    search: Search,
    sizes: np.ndarray,
    training: np.ndarray,
    classes: ClassRows,
    folds: int,
    optimizations: int,
    check_error: bool,
    seed: int,
    test: np.ndarray,
    predicted: np.ndarray,
    rule_counts: np.ndarray,
) -> list[tuple[int, int]]:
    """Learns rules from the first `size` features, for each of the ascending `sizes`.

    No `folds` means no pruning. Fills a row of `predicted` (for `test`) and a `rule_counts` per
    size, and gives the last rules as (label, condition), each rule closed by the condition -1.
    """
    labels, class_rows, _ = classes
    columns, features, present, log2, marks, memo, min_covered, abandoned = search
    everything = _filled(class_rows.shape[1], -1)
    training_rows = _filled(everything.size, 0)
    for row in training:
        training_rows[row >> 6] |= 1 << (row & 63)
    distinct = _index_features(columns, features, training_rows, present)
    listing = [(0, 0)]
    for run in range(sizes.size):
        top = features[: sizes[run]]
        search = Search(columns, top, present, log2, marks, memo, min_covered, abandoned)
        state = _next_below((seed ^ 0x5DEECE66D) & (1 << 48) - 1, 1)[0]
        left, n_later = everything, training.size
        listing.clear()
        for rank in range(labels.size):
            class_size = _count(class_rows[rank], everything)
            rows, share = _select(left, training_rows, True), class_size / n_later
            goal = Goal(rows, class_rows[rank], share, 2 * distinct[sizes[run]], check_error)
            n_later -= class_size
            rules = [CoveringRule(_filled(0, 0), everything)]
            if rank < labels.size - 1:
                rules, state = _rules_for_class(
                    goal, search, training, classes, folds, optimizations, state
                )
            for rule in rules:
                taken = _select(left, rule.cover, True)
                left = _select(left, taken, False)
                label, most = labels[rank], 0
                for other in range(labels.size):
                    count = _count(taken, class_rows[other])
                    if count > most or (count == most > 0 and labels[other] < label):
                        label, most = labels[other], count
                for place in range(test.size):
                    if taken[test[place] >> 6] >> (test[place] & 63) & 1:
                        predicted[run, place] = label
                rule_counts[run] += 1
                for condition in rule.conditions:
                    listing.append((labels[rank], condition))
                listing.append((labels[rank], -1))
    return listing
