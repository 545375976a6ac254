"""How pages word features, their thresholds and their directions."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal

import pandas as pd

from q2_patterns.data.normalization import NORMALIZATIONS
from q2_patterns.data.taxonomy import feature_names
from q2_patterns.report import Block, Finding, Stat, Text
from q2_patterns.report.naming import from_each_side, gap_note, where_higher
from q2_patterns.runtime.messages import counted, listed

NAMED_FEATURES, MOST_SIDES_NAMED = 4, 8
OTHER_TAXA = (
    "A model's taxa need not be those that `qiime nonlinear explore` or `associate` lists. Those "
    "test each taxon alone, and name all that differ. A model keeps a few that add to one another, "
    "so it passes over a taxon that repeats a chosen one, and may take one that is not significant."
)
_SIDES = {">=": "at least", "<=": "at most", ">": "above"}


def condition_text(name: str, operator: str, threshold: float, normalization: str) -> str:
    """With every digit of the threshold, so that a reader gets what `predict` gets."""
    if threshold == 0 and normalization != "none":
        return f"{name} is {'absent' if operator == '<=' else 'present'}"
    value, unit = _in_its_unit(threshold, normalization)
    return f"{name} is {_SIDES[operator]} {value}{unit}"


def clause_text(
    clause: Sequence[tuple[str, str, float]], names: pd.Series, normalization: str
) -> str:
    """A rule's conditions, in which two bounds on one feature are one range."""
    bounds: dict[str, list[tuple[str, float]]] = {}
    for feature, operator, threshold in clause:
        bounds.setdefault(feature, []).append((operator, threshold))
    parts = []
    for feature, own in bounds.items():
        if sorted(operator for operator, _ in own) == ["<=", ">="]:
            (low, _), (high, unit) = (
                _in_its_unit(dict(own)[o], normalization) for o in (">=", "<=")
            )
            parts.append(f"{names[feature]} is from {low} to {high}{unit}")
        else:
            parts += [condition_text(names[feature], *bound, normalization) for bound in own]
    return " and ".join(parts)


def _in_its_unit(threshold: float, normalization: str) -> tuple[str, str]:
    number = Decimal(repr(float(threshold))).normalize()
    if normalization == "relative":
        return f"{number.scaleb(2):f}%", " of the sample"
    unit = "" if normalization == "none" else f" ({NORMALIZATIONS[normalization].unit})"
    return f"{number:,f}", unit


def first_few(names: Iterable[str]) -> str:
    """'a, b, c, d and 5 more'."""
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - NAMED_FEATURES
    return listed([*distinct[:NAMED_FEATURES], f"{more:,} more"] if more > 1 else distinct)


def named(features: pd.DataFrame, taxonomy: pd.Series | None) -> pd.DataFrame:
    """A table by feature id, with the readable names first."""
    table = features.copy()
    table.insert(0, "name", feature_names(table.index, taxonomy))
    return table


def directions(features: pd.DataFrame, n_classes: int) -> str:
    """'A and B are higher in cases; C in controls', of the first rows' `name` and `higher_in`."""
    count = max(NAMED_FEATURES, min(n_classes, MOST_SIDES_NAMED))
    first = from_each_side(features["higher_in"][features["higher_in"] != ""], count)
    if first.empty:
        return f"{first_few(features['name'])} can be given no direction"
    return where_higher(first, features["name"], n_classes)


def unadjusted_blocks(
    subject: str, used: Sequence[str], unadjusted: Sequence[str] | None, names: pd.Series
) -> list[Block]:
    """What `subject` would use if the confounders were ignored."""
    if unadjusted is None:
        return []
    if set(used) == set(unadjusted):
        return [Text(f"Without the confounders, {subject} would use the same features.")]
    others = [names.get(feature, feature) for feature in unadjusted if feature not in used]
    kept = f"{len(unadjusted) - len(others):,} of its {counted(len(used), 'feature')}"
    added = (
        f", and add {first_few(others)}, which may only follow the confounders" if others else ""
    )
    return [Text(f"Without the confounders, {subject} would keep {kept}{added}.")]


def of_model(stats: Sequence[Stat], model: str) -> list[Stat]:
    """On a page with several models, each figure says whose it is."""
    return [replace(stat, label=f"{model}: {stat.label}") for stat in stats]


def gap_finding(feature_ids: Iterable[str], taxonomy: pd.Series | None) -> Finding:
    """Says how many features the taxonomy lacks, if it lacks any."""
    return Finding(answer="", trust=gap_note(feature_ids, taxonomy))
