"""The inputs and parameters that several of this plugin's actions share."""

import pandas as pd
from q2_sample_classifier import Importance, ImportanceFormat
from q2_types.feature_data import FeatureData, Taxonomy
from qiime2.plugin import Bool, Int, Range

from q2_patterns.plugin.parameters import SHARED, Argument, Count, Share, Table, one_of
from q2_patterns.runtime.messages import some_of
from q2_rulemine.algorithms.settings import DEFAULT_FOLDS, FOLDS_OF_MANY, MANY_SUBJECTS

TAXA = Argument(
    FeatureData[Taxonomy],
    "Names the features, and lets the scorecard use whole genera, families, orders and phyla.",
)
RULE_ARGUMENTS = {
    "importance": Argument(
        FeatureData[Importance],
        "A ranking of the table's features by its first column, as from `mcfs`. Features whose "
        "importance is not above zero are left out.",
    ),
    "subset_size": Argument(
        Count,
        "The features that each tree may use; by default, the root of their number. Unless this is "
        "set, only the 4,000 best single splitters of a table of over 8,000 features are ranked.",
    ),
    "draws": Argument(Count, "How many random subsets each feature is in, on average."),
    "splits": Argument(Count, "Trees per subset, each on a new split into training and test."),
    "balance": Argument(
        one_of(["auto", "always", "never"]),
        "Whether trees get fewer samples of the large classes when the smallest is under a fifth "
        "of the largest. 'auto' does so if over 500 samples remain, as rmcfs does.",
    ),
    "max_features": Argument(Count, "The largest number of top features to try."),
    "step": Argument(Count, "The number of features added between two points of the curve."),
    "folds": Argument(
        Int % Range(2, None),
        f"The number of cross-validation folds. By default {DEFAULT_FOLDS}, or {FOLDS_OF_MANY} "
        f"from {MANY_SUBJECTS:,} subjects on, and no more than the smallest class has subjects.",
    ),
    "tolerance": Argument(
        Share,
        "The fewest features whose MCC is within this of the highest are chosen.",
    ),
    "random_subsets": Argument(
        Count, "The number of random sets of features that the chosen set is compared with."
    ),
    "prune": Argument(
        Bool,
        "Prune and revise the rules, and drop any that rests on under five subjects. Without this "
        "they are longer, fit noise, and can describe single people.",
    ),
    "prune_folds": Argument(
        Int % Range(2, None), "One in this many samples is set aside to prune a rule (JRip's -F)."
    ),
    "min_covered": Argument(
        Count, "The fewest samples of its class that a condition must cover (JRip's -N)."
    ),
    "optimizations": Argument(
        Int % Range(0, None), "How many times each rule is revised (JRip's -O)."
    ),
    "check_error_rate": Argument(
        Bool, "Reject a rule that is wrong at least half of the time (JRip's -E turns this off)."
    ),
    "equal_classes": Argument(
        Bool,
        "Weigh the classes equally, so that a rare class is called as readily as a common one. "
        "Otherwise every sample weighs the same, as in JRip.",
    ),
}
OTHER_TABLE_ARGUMENTS = {
    "other_table": Argument(
        Table,
        "A second table of the same samples, such as minerals or nutrients. It is normalised on "
        "its own. A feature whose id is in both tables is called '<id> (other table)' here.",
    ),
    "other_normalization": Argument(
        SHARED["normalization"].type, "As `normalization`, for `other_table`."
    ),
}
COMMON_DEPTH = Argument(
    SHARED["depth"].type,
    "What to do when deeper samples detect more features. 'match' thins all samples to the lowest "
    "depth, not counting a few failed libraries; 'keep' uses every read. A `normalization` that "
    "read depth affects always keeps them.",
)


def read_importance(importance: ImportanceFormat) -> pd.Series:
    # q2-sample-classifier's own reader loses ids such as 'NA'.
    table = pd.read_csv(str(importance), sep="\t", dtype=str, keep_default_na=False)
    ids = pd.Index(table.iloc[:, 0], dtype=object)
    if ids.has_duplicates:
        repeated = some_of(ids[ids.duplicated()].unique())
        raise ValueError(
            f"`importance` lists features more than once. Give each one row: {repeated}."
        )
    return pd.Series([float(text) for text in table.iloc[:, 1]], index=ids)
