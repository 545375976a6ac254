"""Stops to ask what a table is, where the features' changes hang on that."""

import numpy as np

from q2_patterns.data.kinds import SHORT_PANEL, Doubt
from q2_patterns.design.significance import HINT, SIGNIFICANT
from q2_patterns.runtime.memory import dense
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
        Whether the action gives fold changes, against the typical feature. Ranks are the same for
        values and for their logs.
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
    design, given = study.design, study.unthinned or study
    is_short = given.feature_ids.size < SHORT_PANEL
    # In a short panel, even a slight difference of the totals shows in every compound's share.
    level = HINT if is_short else TOTALS_DIFFER
    # A small study may not reach that level at all.
    level = max(level, min(design.least_p, SIGNIFICANT))
    divisors = [_typical_levels(given)] if gives_sizes else []
    if is_short or not gives_sizes:
        divisors.append(given.totals)
    p_value = min(p_values_of(divisor, design)[0] for divisor in divisors)
    if p_value <= level:
        if study.doubt is Doubt.LOGS:
            third = "'log2' if the values are logarithms"
        else:
            third = "'counts' if they are read depth"
        raise ValueError(
            "Set `table_kind` to 'absolute' if the samples' totals are real, as in cells per gram "
            "or a panel of metabolites, to 'profile' if they are only dilution, or to "
            f"{third}. The samples' overall level follows {study.record.column!r} "
            f"(p = {p_value:.2g}), so which features are higher hangs on whether to divide by it."
        )


def _typical_levels(study: Study) -> np.ndarray:
    """How many times its usual value the median feature has. A few large changes leave that."""
    common = dense(study.counts[:, 2 * study.counts.getnnz(axis=0) > study.design.size], copies=3)
    if not common.any(axis=1).all():
        return study.totals
    present = np.where(common > 0, common, np.nan)
    return np.nanmedian(present / np.nanmedian(present, axis=0), axis=1)
