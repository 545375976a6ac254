"""Association rules X => y, with exact tests and q-values over every rule that was looked at."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaln

from q2_patterns.design.design import Design
from q2_patterns.design.significance import benjamini_hochberg
from q2_patterns.runtime.memory import require_memory
from q2_patterns.runtime.work import blocks, parallel_map
from q2_rulemine.algorithms.exact_tests import fisher
from q2_rulemine.algorithms.item_tests import ConditionalTest
from q2_rulemine.algorithms.items import HELD, UNKNOWN
from q2_rulemine.algorithms.settings import SLACK, RuleSearch

MAX_PAIRS = 1_000_000_000
PAIRS_PER_TASK = 200_000
CLOSEST = 10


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


def mine(baskets: Baskets, search: RuleSearch, design: Design, n_jobs: int | str) -> FoundRules:
    miner = _Miner(baskets, search, design)
    antecedents = miner.frequent_sets(n_jobs)
    n_pairs, certain = len(antecedents) * len(baskets.states), []
    focus_share = baskets.in_focus.sum() / max(baskets.in_focus.size, 1)
    require_memory(
        50 * n_pairs * min(1, search.max_q + 0.05) * min(1, 2 * focus_share),
        f"Testing {n_pairs:,} rules",
        "Raise `min_support`, or lower `max_q` or `max_items`.",
    )

    def scan(task: tuple[np.ndarray, np.ndarray]) -> _Part:
        part = miner.scan(antecedents, *task)
        # Bonferroni's survivors also survive the FDR, so too many are known to be too many early.
        bounds = np.minimum(part.rules["p_value"] * n_pairs, 1)
        certain.append(int((bounds <= search.max_q).sum()))
        _require_few(sum(certain), search)
        return part

    parts = parallel_map(scan, miner.pairings(antecedents), n_jobs, "Rules")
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
    order = np.lexsort((rules["right"], rules["left"], -rules["lift"], strength))
    return rules.iloc[order].reset_index(drop=True)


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
    def __init__(self, baskets: Baskets, search: RuleSearch, design: Design) -> None:
        self._baskets, self._search, self._states = baskets, search, baskets.states
        self._n_items, self._n_samples = baskets.states.shape
        independent = design.n_subjects == design.size and not design.adjusted
        self._conditional = None if independent else ConditionalTest(self._states, design)
        # Single precision counts exactly up to 16 million.
        self._held = (self._states == HELD).astype(np.float32)
        self._sizes = self._held.sum(axis=1)
        known = self._states != UNKNOWN
        self._known = None if known.all() else known.astype(np.float32)
        self._log_factorials = gammaln(np.arange(self._n_samples + 1) + 1)

    def _blocks(self, n_antecedents: int, n_consequents: int) -> list[slice]:
        """At least one, so that a search without items still gives its empty tables."""
        size = min(PAIRS_PER_TASK // max(n_consequents, 1), 2_000_000 // self._n_samples)
        return blocks(max(n_antecedents, 1), size)

    def pairings(self, antecedents: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Rows of the antecedents, with the items that they could give a rule in focus with."""
        in_focus, items = self._baskets.in_focus, np.arange(self._n_items)
        focused = in_focus[_members(antecedents)].any(axis=1)
        kinds = (np.flatnonzero(focused), items), (np.flatnonzero(~focused), items[in_focus])
        return [
            (rows[some], consequents)
            for rows, consequents in kinds
            for some in self._blocks(rows.size, consequents.size)
        ]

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
            tasks = self._blocks(len(levels[-1]), self._n_items)
            levels.append(np.vstack(parallel_map(extended, tasks, n_jobs, "Item sets")))
        padding = [((0, 0), (0, len(levels) - sets.shape[1])) for sets in levels]
        return np.vstack(
            [np.pad(s, p, constant_values=-1) for s, p in zip(levels, padding, strict=True)]
        )

    def scan(self, antecedents: np.ndarray, left: np.ndarray, right: np.ndarray) -> _Part:
        search, members = self._search, _members(antecedents[left])
        states = self._states[members].min(axis=1)
        rows, columns = np.nonzero(self._allowed(members, right))
        both, first, second, size = (c[rows, columns] for c in self._counts(states, right))
        passing = np.flatnonzero(
            (both >= search.min_count(self._n_samples))
            & (both >= search.min_confidence * SLACK * first)
            & (both * size >= search.min_lift * SLACK * first * second)
        )
        listed = passing if passing.size else np.argsort(-both, kind="stable")[:CLOSEST]
        listed = listed[both[listed] > 0]
        rules = {
            "left": left[rows[listed]],
            "right": right[columns[listed]],
            "support": both[listed] / self._n_samples,
            "confidence": both[listed] / first[listed],
            "lift": both[listed] * size[listed] / (first[listed] * second[listed]),
        }
        if self._conditional is None:
            p_values = fisher(both, first, second, size, self._log_factorials)
            rules["p_value"], others = p_values[listed], np.delete(p_values, passing)
        else:
            # This test is dear, so the rules that fail a threshold count as p = 1.
            pairs = rows[listed], columns[listed]
            rules |= self._conditional.measures(states, right, *pairs, search.max_q)
            others = np.empty(0)
        table = pd.DataFrame(rules | {"samples": both[listed]})
        return _Part(
            rules=table[(rules["p_value"] <= search.max_q) & bool(passing.size)],
            other_p_values=others[others <= search.max_q],
            closest=table.iloc[np.argsort(rules["p_value"], kind="stable")[:CLOSEST]],
            n_tests=rows.size,
            n_passing=passing.size,
        )

    def _allowed(self, members: np.ndarray, right: np.ndarray) -> np.ndarray:
        kinds = self._baskets.blocks if self._search.between_blocks else self._baskets.variables
        return np.logical_and.reduce([kinds[items, None] != kinds[right] for items in members.T])

    def _counts(self, states: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, ...]:
        """Among samples where both sides are known: those with both, left, right, and all."""
        some = right if right.size < self._n_items else slice(None)  # A slice makes no copy.
        held, others = (states == HELD).astype(np.float32), self._held[some]
        if self._known is None:
            margins = [held.sum(axis=1)[:, None], self._sizes[some], np.array(self._n_samples)]
        else:
            known, others_known = (states != UNKNOWN).astype(np.float32), self._known[some]
            margins = [held @ others_known.T, known @ others.T, known @ others_known.T]
        return np.broadcast_arrays(*(c.astype(np.int64) for c in (held @ others.T, *margins)))


def _members(sets: np.ndarray) -> np.ndarray:
    """Item sets, filled up with their first item instead of -1."""
    return np.where(sets < 0, sets[:, :1], sets)
