"""Stops to ask what a table is, where the features' changes hang on that."""

from q2_patterns.data.kinds import SHORT_PANEL, Doubt
from q2_patterns.design.significance import HINT, SIGNIFICANT
from q2_patterns.study.depth import p_values_of
from q2_patterns.study.study import Study

# Totals that have nothing to do with the outcome stop one study in a hundred.
TOTALS_DIFFER = 0.01
# The actions' defaults. Whoever chose another, such as 'pqn' or 'none', has settled the matter.
BY_DEFAULT = ("relative", "log-relative")


def require_known_kind(study: Study, normalization: str, gives_sizes: bool = False) -> None:
    """For actions that say which features are higher, and by how much.

    Dividing by the totals turns a fall of most features into a rise of the rest. That is right if
    the totals are dilution, and wrong if they are cells per gram. The values cannot show which.

    Parameters
    ----------
    study
        With an outcome.
    normalization
        The one that will be used.
    gives_sizes
        Whether the action gives fold changes. Ranks are the same for values and for their logs.
    """
    # Groups that were made from the table's own proportions are described in those.
    if study.doubt is None or normalization not in BY_DEFAULT or study.record.descriptive:
        return
    if study.doubt is Doubt.LOGS and gives_sizes:
        raise ValueError(
            "The table's values may be logarithms. Set `table_kind` to 'log2' if they are, to "
            "'absolute' for amounts whose totals are real, or to 'profile' if only shares of a "
            "sample count. Taken as amounts, logarithms would give changes that are far too small."
        )
    design = study.design
    # In a short panel, even a slight difference of the totals shows in every compound's share.
    level = HINT if study.feature_ids.size < SHORT_PANEL else TOTALS_DIFFER
    # A small study may not reach that level at all.
    level = max(level, min(design.least_p, SIGNIFICANT))
    p_value, _ = p_values_of((study.unthinned or study).totals, design)
    if p_value <= level:
        if study.doubt is Doubt.LOGS:
            third = "'log2' if the values are logarithms"
        else:
            third = "'counts' if they are read depth"
        raise ValueError(
            "Set `table_kind` to 'absolute' if the samples' totals are real, as in cells per gram "
            "or a panel of metabolites, to 'profile' if they are only dilution, or to "
            f"{third}. The totals follow {study.record.column!r} (p = {p_value:.2g}), "
            "so which features are higher hangs on whether to divide by them."
        )
