"""Association rules among features, a second table and metadata."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import biom
import numpy as np
import pandas as pd
from qiime2 import Metadata, MetadataColumn, plugin
from qiime2.plugin import Bool, Float, Int, List, Range, Str

from q2_patterns.artifacts.network import AssociationRuleNetwork
from q2_patterns.plugin.parameters import SHARED, Argument, Count, PositiveShare, Share
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_page
from q2_patterns.results.network import Network
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import LeftOut
from q2_patterns.study.joined import JoinedTables, distinct_names, open_joined
from q2_rulemine.actions.other_table import OTHER_TABLE_ARGUMENTS
from q2_rulemine.algorithms import items as itemizing
from q2_rulemine.algorithms.feature_values import rounded
from q2_rulemine.analyses.association_rules import Associations, RuleTable, rule_sides
from q2_rulemine.artifacts.association_rules import AssociationRuleSet
from q2_rulemine.examples.unlabelled import find_rules, show_rules
from q2_rulemine.reports.association_rules import rules_page

if TYPE_CHECKING:
    from q2_rulemine.algorithms.association import RuleSearch

METADATA = "metadata"
QUANTILE, MIN_SUPPORT, MIN_CONFIDENCE, MIN_LIFT = 0.25, 0.0625, 0.25, 1.2
MAX_Q, MAX_RULES = 0.05, 1_000_000

ARGUMENTS = OTHER_TABLE_ARGUMENTS | {
    "variables": Argument(
        plugin.Metadata,
        "Metadata whose every column gives items: high and low for numbers, and one per value for "
        "text or for a number with two values. A rule is tested where its cells are not blank.",
    ),
    "subjects": Argument(
        SHARED["subjects"].type,
        "The column that names each sample's subject. Give it whenever one contributes several "
        "samples. Rules are then tested within subjects, so they describe days and not people.",
    ),
    "quantile": Argument(
        Float % Range(0, 0.5, inclusive_start=False, inclusive_end=True),
        "A value is low below this quantile, and high above 1 minus it.",
    ),
    "min_support": Argument(
        PositiveShare, "The least share of the samples that hold all a rule's items."
    ),
    "min_confidence": Argument(
        Share,
        "The least share of the samples with the left side that also hold the right.",
    ),
    "min_lift": Argument(
        Float % Range(0, None), "The least ratio of that share to the share among all samples."
    ),
    "max_q": Argument(
        PositiveShare,
        "The highest false discovery rate, over all rules tested. 1 keeps every rule that meets "
        "the three thresholds, as the paper does; pure noise yields very many of those.",
    ),
    "max_items": Argument(Int % Range(1, 10), "The most items on the left of a rule."),
    "between_blocks": Argument(
        Bool,
        "Only rules whose right side is from another of `table`, `other_table` and `variables` "
        "than their left side.",
    ),
    "focus": Argument(List[Str], "Only rules that hold one of these feature ids or columns."),
    "max_rules": Argument(Count, "Past this many rules, stop and say what to change."),
}
RULES = Argument(AssociationRuleSet, "The rules, with support, confidence, lift, p and q.")
CITATIONS = ["agrawal1993", "shiokawa2018"]


@single_blas_thread
def association_rules(
    table: biom.Table,
    other_table: biom.Table = None,
    variables: Metadata = None,
    subjects: MetadataColumn = None,
    normalization: str = "relative",
    other_normalization: str = "none",
    quantile: float = QUANTILE,
    min_support: float = MIN_SUPPORT,
    min_confidence: float = MIN_CONFIDENCE,
    min_lift: float = MIN_LIFT,
    max_q: float = MAX_Q,
    max_items: int = 1,
    between_blocks: bool = False,
    focus: list = None,
    max_rules: int = MAX_RULES,
    missing_samples: str = "error",
    n_jobs: int = 1,
) -> (Associations, Network):  # type: ignore[syntax]
    from q2_rulemine.algorithms.association import Baskets, RuleSearch, mine

    if between_blocks and other_table is None and variables is None:
        raise ValueError("`between_blocks` needs a second block: `other_table` or `variables`.")
    joined = open_joined(
        table,
        other_table,
        normalization,
        other_normalization,
        subjects=subjects,
        variables=variables,
        blank_variables=True,
        missing_samples=missing_samples,
    )
    study = joined.study
    thresholds = min_support, min_confidence, min_lift, max_q
    search = RuleSearch(*thresholds, max_items, max_rules, between_blocks)
    items, states, names = _items(joined, quantile, search.min_count(study.sample_ids.size))
    if unknown := sorted(set(focus or ()) - {*names, *joined.zero_feature_ids}):
        raise ValueError(
            f"`focus` names what is neither a feature id nor a column of `variables`: "
            f"{some_of(unknown)}. Those are spelled like {some_of(names)}."
        )
    in_focus = items["feature"].isin(focus or names).to_numpy()
    codes = (pd.factorize(items[kind])[0] for kind in ("feature", "block"))
    # With one sample from each subject, the samples are independent.
    strata = None if study.record.n_subjects == study.sample_ids.size else study.subjects
    mined = mine(Baskets(states, next(codes), next(codes), in_focus), search, strata, n_jobs)
    rules = _rule_table(mined.rules, mined.antecedents, items)
    itemless = pd.Index(names).difference(items["feature"], sort=False)
    found = Associations(
        items=items,
        rules=rules,
        closest=_rule_table(mined.closest, mined.antecedents, items),
        n_tests=mined.n_tests,
        n_passing=mined.n_passing,
        max_q=max_q,
        focus=tuple(dict.fromkeys(focus or ())),
        within_subjects=strata is not None,
        record=joined.record.noting(
            _settings(search, quantile, focus, strata is not None),
            cautions=_cautions(joined, items, states, rules, strata),
            left_out=[LeftOut("variable", "with no item of enough support", tuple(itemless))],
        ),
    )
    return found, found.network()


def _items(
    joined: JoinedTables, quantile: float, min_count: int
) -> tuple[pd.DataFrame, np.ndarray, list[str]]:
    """The frequent items, their states in the samples, and every variable's name."""
    names, frame = list(joined.feature_ids), joined.study.variables
    values = rounded(joined.values)
    found = list(itemizing.feature_items(values, names, joined.blocks, quantile, min_count))
    if frame is not None:
        columns = distinct_names(frame.columns, {*names, *joined.zero_feature_ids}, METADATA)
        frame = frame.set_axis(columns, axis="columns").sort_index(axis="columns")
        found += itemizing.metadata_items(frame, METADATA, quantile, min_count)
        names += list(frame.columns)
    states = np.array([item.states for item in found], np.int8).reshape(-1, values.shape[0])
    table = pd.DataFrame(
        [(item.variable, item.block, item.level, item.threshold) for item in found],
        pd.Index([f"{item.variable}:{item.level}" for item in found], dtype=object, name="id"),
        ["feature", "block", "level", "threshold"],
    )
    return table.assign(samples=(states == itemizing.HELD).sum(axis=1)), states, names


def _rule_table(rules: pd.DataFrame, antecedents: np.ndarray, items: pd.DataFrame) -> RuleTable:
    members = np.c_[antecedents[rules["left"].to_numpy()], rules["right"]].astype(np.int32)
    sides = pd.DataFrame(rule_sides(members, items.index.to_numpy()))
    return RuleTable(sides.join(rules.drop(columns=["left", "right"])), members)


def _settings(
    search: "RuleSearch", quantile: float, focus: list | None, within: bool
) -> dict[str, str]:
    scope = [f"at most {counted(search.max_items, 'item')} on the left"]
    scope += ["between blocks only"] if search.between_blocks else []
    scope += [f"around {some_of(focus)}"] if focus else []
    return {
        "items": f"low below the {quantile:g} quantile, high above the {1 - quantile:g} quantile",
        "thresholds of rules": f"support {search.min_support:g}, confidence "
        f"{search.min_confidence:g}, lift {search.min_lift:g}, q {search.max_q:g}",
        "rules searched": "; ".join(scope),
        "test of rules": "exact and one-sided, within subjects"
        if within
        else "Fisher's, one-sided; every sample was taken as independent",
    }


def _cautions(
    joined: JoinedTables,
    items: pd.DataFrame,
    states: np.ndarray,
    rules: RuleTable,
    subjects: np.ndarray | None,
) -> Iterator[str]:
    if subjects is not None:
        fixed = ~itemizing.varies_within(states, subjects) & (items["block"] == METADATA)
        if fixed.any():
            yield (
                f"Some items never change within a subject ({some_of(items.index[fixed])}), so no "
                "rule about them can hold. To compare people, keep one sample per subject."
            )
    deep = itemizing.follows_depth(states, joined.study.totals)
    is_presence, ends = items["threshold"].to_numpy() == 0, rules.members[:, [0, -1]]
    suspect = (deep[ends].all(axis=1) & is_presence[ends].any(axis=1)).sum()
    if suspect > 0.05 * len(rules.table):
        yield (
            f"In {suspect:,} of {counted(len(rules.table), 'rule')}, both sides are commoner in "
            "samples with higher totals. Deeper samples detect more features, so rare ones occur "
            "together for that reason alone. If these are reads, rarefy and run this again."
        )


def plot_association_rules(
    output_dir: str, rules: Associations, taxonomy: pd.Series = None
) -> None:
    write_page(output_dir, "Association rules", rules_page(rules, taxonomy))


def register(registry: Registry) -> None:
    registry.method(
        association_rules,
        name="Find features, foods and traits that go together",
        description=(
            "Marks each feature as high or low in each sample, and finds rules such as "
            "'fibre:high => Prevotella:high'. Each gets an exact test, and a q-value over all "
            "the rules that were looked at. `qiime nonlinear plot-network` draws the network."
        ),
        arguments=ARGUMENTS,
        outputs={
            "rules": RULES,
            "network": Argument(AssociationRuleNetwork, "The rules with one item on each side."),
        },
        citations=CITATIONS,
        examples=[find_rules],
    )
    registry.visualizer(
        plot_association_rules,
        name="Show association rules",
        description="The rules and their network or, if there are none, what came closest.",
        arguments={"rules": RULES},
        citations=CITATIONS,
        examples=[show_rules],
    )
