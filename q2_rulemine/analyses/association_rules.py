"""Association rules as they are stored, and their network."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.results.network import Network
from q2_patterns.runtime.messages import counted, listed
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.study import Record
from q2_rulemine.algorithms.settings import RuleThresholds

MEASURES = ["support", "confidence", "lift", "p_value"]
AND = " & "


@stored
@dataclass(frozen=True)
class RuleTable:
    table: pd.DataFrame  # antecedent, consequent and measures; the lowest p-value first.
    # Each rule's rows of the items: those on the left, filled up with -1, then the right one.
    members: np.ndarray

    def __post_init__(self) -> None:
        require_columns(self.table, "rules", "antecedent", "consequent", *MEASURES)
        if self.members.ndim != 2 or len(self.members) != len(self.table):
            raise ValueError("Each rule must have a row of items.")

    def without_reversals(self) -> "RuleTable":
        """Each pair of items once, in the direction that has the higher confidence."""
        by_confidence = np.argsort(-self.table["confidence"].to_numpy(), kind="stable")
        return self.take(np.sort(by_confidence[first_directions(self.members[by_confidence])]))

    def take(self, rows: np.ndarray | slice) -> "RuleTable":
        return RuleTable(self.table.iloc[rows].reset_index(drop=True), self.members[rows])


def first_directions(members: np.ndarray) -> np.ndarray:
    """Which rules do not merely turn an earlier one round: A => B and B => A are one finding."""
    is_pair = (members >= 0).sum(axis=1) == 2
    ends = pd.DataFrame(np.sort(members[:, [0, -1]], axis=1)).assign(is_pair=is_pair)
    return ~(ends.duplicated().to_numpy() & is_pair)


def rule_sides(members: np.ndarray, item_names: np.ndarray) -> dict[str, np.ndarray]:
    """The text of each rule's two sides."""
    left = item_names[members[:, 0]]
    for items in members[:, 1:-1].T:
        left[items >= 0] += AND + item_names[items[items >= 0]]
    return {"antecedent": left, "consequent": item_names[members[:, -1]]}


@stored
@dataclass(frozen=True)
class Associations:
    items: pd.DataFrame  # By id: feature, block, level, threshold, samples.
    rules: RuleTable  # Also with q_value.
    closest: RuleTable  # Empty unless `rules` is.
    n_tests: int
    n_passing: int  # Those that met the thresholds of support, confidence and lift.
    max_q: float
    focus: tuple[str, ...]
    within_subjects: bool
    record: Record
    # The number of rules that hold when the confounders are ignored, without reversals.
    n_unadjusted: int | None = None
    allows_for_drift: bool = False

    def __post_init__(self) -> None:
        require_columns(self.items, "items", "feature", "block", "level", "threshold", "samples")
        require_columns(self.rules.table, "rules", "q_value")
        if any(r.members.max(initial=-1) >= len(self.items) for r in (self.rules, self.closest)):
            raise ValueError("A rule holds an item that is not listed.")

    @property
    def thresholds(self) -> RuleThresholds:
        return self.record.typed(RuleThresholds)

    def summary(self, focus: str = "chosen feature") -> str:
        if not self.n_tests:
            return "No rule could be tested: too few items are held by enough samples."
        count = int(first_directions(self.rules.members).sum())
        around = f" with the {counted(len(self.focus), focus)}" if self.focus else ""
        if self.max_q == 1:
            return (
                f"{counted(count, 'association')}{around} met the thresholds of support, "
                "confidence and lift. They were not filtered by q, and many may be chance."
            )
        found = counted(count, "association") if count else "No association"
        holds = "hold" if count > 1 else "holds"
        within = " within subjects" if self.within_subjects else ""
        names = [table.column for table in self.record.confounders]
        allowing = f", allowing for {listed(names)}" if names else ""
        return f"{found}{around} {holds}{within} at q ≤ {self.max_q:g}{allowing}."

    def network(self) -> Network:
        """The rules with one item on each side."""
        is_pair = (self.rules.members >= 0).sum(axis=1) == 2
        edges = self.rules.table[is_pair].reset_index(drop=True)
        edges = edges.rename(columns={"antecedent": "source", "consequent": "target"})
        edges.insert(2, "weight", edges["lift"])
        once = is_pair & first_directions(self.rules.members)
        rules = np.bincount(self.rules.members[once][:, [0, -1]].ravel(), minlength=len(self.items))
        nodes = self.items.assign(suffix=": " + self.items["level"], rules=rules)[rules > 0]
        longer = "" if is_pair.all() else " Only those with one item on the left are drawn."
        return Network(
            title="Association rules",
            nodes=nodes,
            edges=edges,
            directed=True,
            record=self.record,
            weight_meaning="How many times likelier the target is, given the source (lift).",
            color_by="block" if nodes["block"].nunique() > 1 else "level",
            size_by="rules",
            summary=self.summary() + longer,
        )
