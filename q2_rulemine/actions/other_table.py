"""The arguments of the actions that join a second table to the first."""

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
