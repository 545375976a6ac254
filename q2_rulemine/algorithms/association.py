"""Association rules X => y, with exact tests and q-values over every rule that was looked at."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaln

from q2_patterns.runtime.memory import require_memory
from q2_patterns.runtime.work import blocks, parallel_map
from q2_patterns.stats.resampling import benjamini_hochberg
from q2_rulemine.algorithms.exact_tests import fisher, within_strata
from q2_rulemine.algorithms.items import HELD, UNKNOWN

MAX_PAIRS = 1_000_000_000
PAIRS_PER_TASK = 200_000
# A pair's test within subjects takes at most the square of the samples in steps.
STEPS_PER_EXACT_TASK = 10**9
CLOSEST = 10
# Lets a count meet a threshold that is equal to it but for rounding.
SLACK = 1 - 1e-12


@dataclass(frozen=True)
class RuleSearch:
    min_support: float
    min_confidence: float
    min_lift: float
    max_q: float
    max_items: int
    max_rules: int
    between_blocks: bool

    def min_count(self, n_samples: int) -> int:
        return max(1, math.ceil(self.min_support * n_samples * SLACK))


@dataclass(frozen=True)
class Baskets:
    states: np.ndarray  # Items x samples.
    # By item: codes, and whether it is one of those that a rule must hold.
    variables: np.ndarray
    blocks: np.ndarray
    in_focus: np.ndarray


@dataclass(frozen=True)
class FoundRules:
    """`rules` has `left`, a row of `antecedents`, and `right`, an item, before its measures."""

    antecedents: np.ndarray  # Items, filled up with -1.
    rules: pd.DataFrame
    # The best that there were, if no rule was kept.
    closest: pd.DataFrame
    n_tests: int
    n_passing: int  # Those that met the thresholds of support, confidence and lift.


def mine(
    baskets: Baskets, search: RuleSearch, subjects: np.ndarray | None, n_jobs: int | str
) -> FoundRules:
    miner = _Miner(baskets, search, subjects)
    antecedents = miner.frequent_sets(n_jobs)
    n_pairs, certain = len(antecedents) * len(baskets.states), []
    focus_share = baskets.in_focus.sum() / max(baskets.in_focus.size, 1)
    require_memory(
        50 * n_pairs * min(1, search.max_q + 0.05) * min(1, 2 * focus_share),
        f"Testing {n_pairs:,} rules",
        "Raise `min_support`, or lower `max_q` or `max_items`.",
    )

    def scan(some: slice) -> _Part:
        part = miner.scan(antecedents[some], some.start)
        # Bonferroni's survivors also survive the FDR, so too many are known to be too many early.
        bounds = np.minimum(part.rules["p_value"] * n_pairs, 1)
        certain.append(int((bounds <= search.max_q).sum()))
        _require_few(sum(certain), search)
        return part

    parts = parallel_map(scan, miner.tasks(len(antecedents)), n_jobs, "Rules")
    n_tests = sum(part.n_tests for part in parts)
    rules = pd.concat([part.rules for part in parts], ignore_index=True)
    p_values = np.concatenate([rules["p_value"], *(part.other_p_values for part in parts)])
    q_values = benjamini_hochberg(p_values, n_tests)[: len(rules)]
    rules.insert(list(rules).index("p_value") + 1, "q_value", q_values)
    rules = _best_first(rules[q_values <= search.max_q])
    _require_few(len(rules), search)
    n_passing = sum(part.n_passing for part in parts)
    near = pd.concat([part.closest for part in parts if part.n_passing or not n_passing])
    closest = _best_first(near).head(0 if len(rules) else CLOSEST)
    return FoundRules(antecedents, rules, closest, n_tests, n_passing)


def _best_first(rules: pd.DataFrame) -> pd.DataFrame:
    # The two directions of a pair have one p-value but for rounding, which must not order them.
    strength = np.log(np.maximum(rules["p_value"], 1e-300)).round(8)
    return rules.iloc[np.lexsort((-rules["lift"], strength))].reset_index(drop=True)


def _require_few(count: int, search: RuleSearch) -> None:
    if count > search.max_rules:
        raise ValueError(
            f"There are more than {search.max_rules:,} rules. Raise `min_support`, "
            "`min_confidence` or `min_lift`; lower `max_q` or `max_items`; narrow the search with "
            "`between_blocks` or `focus`; or raise `max_rules`."
        )


def _require_searchable(n_antecedents: int, n_items: int) -> None:
    if n_antecedents * n_items > MAX_PAIRS:
        raise ValueError(
            f"The {n_items:,} items allow more than {MAX_PAIRS:,} rules, which is the limit of "
            "the search. Raise `min_support`, lower `max_items`, or remove features."
        )


@dataclass(frozen=True)
class _Part:
    # Those that met the three thresholds with p <= max_q: no other can have q <= max_q.
    rules: pd.DataFrame
    other_p_values: np.ndarray
    closest: pd.DataFrame
    n_tests: int
    n_passing: int


class _Miner:
    def __init__(self, baskets: Baskets, search: RuleSearch, subjects: np.ndarray | None) -> None:
        self._baskets, self._search = baskets, search
        self._n_items, self._n_samples = baskets.states.shape
        self._states, self._starts = baskets.states, None
        if subjects is not None:
            self._states = np.ascontiguousarray(self._states[:, subjects.argsort(kind="stable")])
            self._starts = np.r_[0, np.bincount(subjects).cumsum()]
        # Single precision counts exactly up to 16 million.
        self._held = (self._states == HELD).astype(np.float32)
        self._sizes = self._held.sum(axis=1)
        known = self._states != UNKNOWN
        self._known = None if known.all() else known.astype(np.float32)
        self._log_factorials = gammaln(np.arange(self._n_samples + 1) + 1)

    def tasks(self, n_antecedents: int) -> list[slice]:
        """At least one, so that a search without items still gives its empty tables."""
        size = min(PAIRS_PER_TASK // max(self._n_items, 1), 2_000_000 // self._n_samples)
        return blocks(max(n_antecedents, 1), size)

    def frequent_sets(self, n_jobs: int | str) -> np.ndarray:
        _require_searchable(self._n_items, self._n_items)
        levels, counts = [np.arange(self._n_items)[:, None]], [self._n_items]
        min_count = self._search.min_count(self._n_samples)

        def extended(some: slice) -> np.ndarray:
            sets = levels[-1][some]
            frequent = self._held[sets].min(axis=1) @ self._held.T >= min_count
            rows, added = np.nonzero(frequent & (np.arange(self._n_items) > sets[:, -1:]))
            counts.append(rows.size)
            _require_searchable(sum(counts), self._n_items)
            return np.c_[sets[rows], added]

        while len(levels) < self._search.max_items and len(levels[-1]):
            tasks = self.tasks(len(levels[-1]))
            levels.append(np.vstack(parallel_map(extended, tasks, n_jobs, "Item sets")))
        padding = [((0, 0), (0, len(levels) - sets.shape[1])) for sets in levels]
        return np.vstack(
            [np.pad(s, p, constant_values=-1) for s, p in zip(levels, padding, strict=True)]
        )

    def scan(self, sets: np.ndarray, first_row: int) -> _Part:
        search = self._search
        members = np.where(sets < 0, sets[:, :1], sets)
        states = self._states[members].min(axis=1)
        rows, columns = np.nonzero(self._allowed(members))
        both, first, second, size = self._counts(states, rows, columns)
        passing = np.flatnonzero(
            (both >= search.min_count(self._n_samples))
            & (both >= search.min_confidence * SLACK * first)
            & (both * size >= search.min_lift * SLACK * first * second)
        )
        listed = passing if passing.size else np.argsort(-both, kind="stable")[:CLOSEST]
        listed = listed[both[listed] > 0]
        rules = {
            "left": first_row + rows[listed],
            "right": columns[listed],
            "support": both[listed] / self._n_samples,
            "confidence": both[listed] / first[listed],
            "lift": both[listed] * size[listed] / (first[listed] * second[listed]),
        }
        if self._starts is None:
            p_values = fisher(both, first, second, size, self._log_factorials)
            rules["p_value"], others = p_values[listed], np.delete(p_values, passing)
        else:
            # This test is dear, so the rules that fail a threshold count as p = 1.
            tested = self._within_subjects(states, rows[listed], columns[listed], self._starts)
            (rules["p_value"], rules["lift_within_subjects"]), others = tested.T, np.empty(0)
        table = pd.DataFrame(rules | {"samples": both[listed]})
        return _Part(
            rules=table[(rules["p_value"] <= search.max_q) & bool(passing.size)],
            other_p_values=others[others <= search.max_q],
            closest=table.iloc[np.argsort(rules["p_value"], kind="stable")[:CLOSEST]],
            n_tests=rows.size,
            n_passing=passing.size,
        )

    def _within_subjects(
        self, states: np.ndarray, rows: np.ndarray, columns: np.ndarray, starts: np.ndarray
    ) -> np.ndarray:
        def test(some: slice) -> np.ndarray:
            pairs = rows[some], columns[some]
            return within_strata(states, self._states, *pairs, starts, self._log_factorials)

        tasks = blocks(max(rows.size, 1), STEPS_PER_EXACT_TASK // self._n_samples**2)
        return np.vstack(parallel_map(test, tasks))

    def _allowed(self, members: np.ndarray) -> np.ndarray:
        baskets = self._baskets
        kinds = baskets.blocks if self._search.between_blocks else baskets.variables
        allowed = baskets.in_focus[members].any(axis=1)[:, None] | baskets.in_focus
        for items in members.T:
            allowed &= kinds[items, None] != kinds
        return allowed

    def _counts(
        self, states: np.ndarray, rows: np.ndarray, columns: np.ndarray
    ) -> list[np.ndarray]:
        """Among samples where both sides are known: those with both, left, right, and all."""
        held = (states == HELD).astype(np.float32)
        both = (held @ self._held.T)[rows, columns]
        if self._known is None:
            size = np.full(rows.size, self._n_samples)
            margins = [held.sum(axis=1)[rows], self._sizes[columns], size]
        else:
            known = (states != UNKNOWN).astype(np.float32)
            factors = (held, self._known), (known, self._held), (known, self._known)
            margins = [(left @ right.T)[rows, columns] for left, right in factors]
        return [counts.astype(np.int64) for counts in (both, *margins)]
