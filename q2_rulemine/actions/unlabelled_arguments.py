"""The arguments that the actions on unlabelled data share: a second table, and read depth."""

from q2_patterns.plugin.parameters import SHARED, Argument, Table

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
