"""Association rules among features, a second table and metadata."""

import biom
import pandas as pd
from qiime2 import Metadata, MetadataColumn, plugin
from qiime2.plugin import Bool, Float, Int, List, Range, Str

from q2_patterns.artifacts.network import AssociationRuleNetwork
from q2_patterns.plugin.parameters import SHARED, Argument, Count, PositiveShare, Share
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.results.network import Network
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question
from q2_patterns.study.joined import open_joined
from q2_rulemine.actions.arguments import COMMON_DEPTH, OTHER_TABLE_ARGUMENTS
from q2_rulemine.algorithms.settings import RuleSearch
from q2_rulemine.analyses.association_rules import Associations
from q2_rulemine.analyses.rule_mining import find_associations
from q2_rulemine.artifacts.association_rules import AssociationRuleSet
from q2_rulemine.examples.unlabelled import find_rules, show_rules
from q2_rulemine.reports.association_rules import rules_finding

# The thresholds of Shiokawa et al. (2018), and the quantile that fits them.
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
    "depth": COMMON_DEPTH,
    "quantile": Argument(
        Float % Range(0, 0.5, inclusive_start=False, inclusive_end=True),
        "A value is low below this quantile, and high above 1 minus it. Where levels such as 0, 1 "
        "and 2 tie, the lowest is low and the highest high. An absent taxon is neither.",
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
    confounders: Metadata = None,
    confounder_columns: list = None,
    depth: str = "match",
    independent_samples: bool = False,
    table_kind: str = "auto",
    read_depths: MetadataColumn = None,
) -> (Associations, Network):  # type: ignore[syntax]
    question = Question(
        subjects=subjects,
        confounders=confounders,
        confounder_columns=confounder_columns,
        depth=depth,
        read_depths=read_depths,
        independent_samples=independent_samples,
        missing_samples=missing_samples,
    )
    if between_blocks and other_table is None and variables is None:
        raise ValueError("`between_blocks` needs a second block: `other_table` or `variables`.")
    joined = open_joined(
        Dataset.of(table, table_kind),
        other_table,
        question,
        normalization,
        other_normalization,
        variables=variables,
        blank_variables=True,
    )
    thresholds = quantile, min_support, min_confidence, min_lift, max_q
    search = RuleSearch(*thresholds, max_items, max_rules, between_blocks)
    found = find_associations(joined, search, focus or (), n_jobs)
    return found, found.network()


def plot_association_rules(
    output_dir: str, rules: Associations, taxonomy: pd.Series = None
) -> None:
    write_report(
        output_dir,
        "Association rules",
        rules_finding(rules, taxonomy),
        plugin="rulemine",
        taxonomy=taxonomy,
    )


def register(registry: Registry) -> None:
    registry.method(
        association_rules,
        name="Find features, foods and traits that go together, without classes",
        description=(
            "Marks each feature as high or low in each sample, and finds rules of co-occurrence "
            "such as 'fibre:high => Prevotella:high'. Each gets an exact test, and a q-value over "
            "all the rules that were looked at. `qiime nonlinear plot-network` draws the network. "
            "To compare groups, use `associate`."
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
        name="Show the features, foods and traits that go together",
        description=(
            "The association rules and their network or, if there are none, what came closest."
        ),
        arguments={"rules": RULES},
        citations=CITATIONS,
        examples=[show_rules],
    )
