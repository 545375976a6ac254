"""Finds association rules among features, a second table and metadata."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from q2_patterns.data.taxonomy import feature_names
from q2_patterns.design.codes import crossed, first_rows, varies_within
from q2_patterns.design.design import Design
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.study import LeftOut
from q2_patterns.study.joined import METADATA, JoinedTables, distinct_names
from q2_rulemine.algorithms import items as itemizing
from q2_rulemine.algorithms.feature_values import rounded
from q2_rulemine.algorithms.settings import RuleSearch
from q2_rulemine.analyses.association_rules import (
    Associations,
    RuleTable,
    first_directions,
    rule_sides,
)

# An item is a trait if less than this share of the subjects both hold and lack it.
FEW_CHANGE = 0.4


def find_associations(
    joined: JoinedTables,
    search: RuleSearch,
    focus: Sequence[str],
    n_jobs: int | str,
) -> Associations:
    from q2_rulemine.algorithms.association import Baskets, mine

    study, rows = joined.study, np.flatnonzero(~joined.too_shallow)
    items, states, names = _items(joined, rows, search.quantile, search.min_count(rows.size))
    design = study.design.take(rows)
    if study.record.n_repeats:
        design = _parted_by_traits(design, states[items["block"] == METADATA])
    if unknown := sorted(set(focus) - {*names, *joined.zero_feature_ids}):
        raise ValueError(
            "`focus` names what is neither a feature id nor a column of `variables`. Correct or "
            f"remove {some_of(unknown)}. Those are spelled like {some_of(names)}."
        )
    variables, blocks = (pd.factorize(items[kind])[0] for kind in ("feature", "block"))
    baskets = Baskets(states, variables, blocks, items["feature"].isin(focus or names).to_numpy())
    mined = mine(baskets, search, design, n_jobs)

    def count_rules(other: Design) -> int:
        found = mine(baskets, replace(search, max_rules=sys.maxsize), other, n_jobs)
        return int(first_directions(_members(found.rules, found.antecedents)).sum())

    within_subjects = design.n_subjects < design.size
    itemless = pd.Index(focus or names).difference(items["feature"], sort=False)
    shallow = study.sample_ids[joined.too_shallow]
    return Associations(
        items=items,
        rules=_rule_table(mined.rules, mined.antecedents, items),
        closest=_rule_table(mined.closest, mined.antecedents, items),
        n_tests=mined.n_tests,
        n_passing=mined.n_passing,
        max_q=search.max_q,
        focus=tuple(dict.fromkeys(focus)),
        within_subjects=within_subjects,
        allows_for_drift=within_subjects,
        record=joined.record.noting(
            _settings(search, focus),
            parameters=search,
            cautions=_cautions(items, states, design),
            left_out=[
                LeftOut("sample", "with too few reads for the association rules", tuple(shallow)),
                LeftOut("variable", "with no item of enough support", tuple(itemless)),
            ],
        ),
        n_unadjusted=design.ignoring_confounders(count_rules),
    )


def _items(
    joined: JoinedTables, rows: np.ndarray, quantile: float, min_count: int
) -> tuple[pd.DataFrame, np.ndarray, list[str]]:
    """The frequent items, their states in the samples, and every variable's name."""
    names, frame = list(joined.feature_ids), joined.study.variables
    values = rounded(joined.values[rows])
    found = list(itemizing.feature_items(values, names, joined.blocks, quantile, min_count))
    if frame is not None:
        columns = distinct_names(frame.columns, {*names, *joined.zero_feature_ids}, METADATA)
        frame = frame.iloc[rows].set_axis(columns, axis="columns").sort_index(axis="columns")
        found += itemizing.metadata_items(frame, METADATA, quantile, min_count)
        names += list(frame.columns)
    states = np.array([item.states for item in found], np.int8).reshape(-1, rows.size)
    table = pd.DataFrame(
        [(item.variable, item.block, item.level, item.threshold) for item in found],
        pd.Index([f"{item.variable}:{item.level}" for item in found], dtype=object, name="id"),
        ["feature", "block", "level", "threshold"],
    )
    return table.assign(samples=(states == itemizing.HELD).sum(axis=1)), states, names


def _parted_by_traits(design: Design, states: np.ndarray) -> Design:
    """Subjects that were found by likeness can be two people, whom their traits tell apart."""
    for item in states:
        changing = varies_within(design.subjects, item)[first_rows(design.subjects)]
        if changing.sum() < FEW_CHANGE * (np.bincount(design.subjects) > 1).sum():
            design = replace(design, subjects=crossed(design.subjects, item))
    return design


def _members(rules: pd.DataFrame, antecedents: np.ndarray) -> np.ndarray:
    return np.c_[antecedents[rules["left"].to_numpy()], rules["right"]].astype(np.int32)


def _rule_table(rules: pd.DataFrame, antecedents: np.ndarray, items: pd.DataFrame) -> RuleTable:
    members = _members(rules, antecedents)
    sides = pd.DataFrame(rule_sides(members, items.index.to_numpy()))
    return RuleTable(sides.join(rules.drop(columns=["left", "right"])), members)


def _settings(search: RuleSearch, focus: Sequence[str]) -> dict[str, str]:
    scope = [f"at most {counted(search.max_items, 'item')} on the left"]
    if search.between_blocks:
        scope.append("between blocks only")
    if focus:
        scope.append(f"around {some_of(feature_names(focus, None))}")
    quantile = search.quantile
    return {
        "items": f"low below the {quantile:g} quantile, high above the {1 - quantile:g} quantile",
        "thresholds of rules": f"support {search.min_support:g}, confidence "
        f"{search.min_confidence:g}, lift {search.min_lift:g}, q {search.max_q:g}",
        "rules searched": "; ".join(scope),
    }


def _cautions(items: pd.DataFrame, states: np.ndarray, design: Design) -> Iterator[str]:
    if 2 * design.n_subjects <= design.size:
        fixed = ~itemizing.changes_within(states, design.subjects) & (items["block"] == METADATA)
        if fixed.any():
            yield (
                f"Some values never change within a subject ({some_of(items.index[fixed])}), so "
                "they could not be set against single features, which are compared within subjects."
            )
