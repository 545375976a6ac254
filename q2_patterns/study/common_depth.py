"""One read depth for all samples, for analyses that have no outcome to match depths by."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr
from scipy.stats import rankdata

from q2_patterns.data.kinds import TableKind
from q2_patterns.data.reads import are_even
from q2_patterns.design.significance import HINT
from q2_patterns.study.depth_rule import allowing_for_depth
from q2_patterns.study.study import Study


def at_common_depth(study: Study, name: str = "table") -> tuple[Study, np.ndarray]:
    """Thins a study whose deeper samples detect more features, or allows for a profile's depth.

    Otherwise rare features occur together, and samples fall into groups, by depth alone.

    Parameters
    ----------
    study
        Without an outcome.
    name
        What the page calls its table.

    Returns
    -------
    Study, np.ndarray
        The array marks the samples that fall far short of the common depth.
    """
    none = np.zeros(study.design.size, dtype=bool)
    is_allowed_for = study.read_depths is not None and not study.can_thin
    if is_allowed_for or not _detection_follows_depth(study):
        return study, none
    if thinning := study.at_one_depth("" if name == "table" else f"the {name}"):
        return study.thinned_to(thinning), thinning.depths < thinning.depths.max()
    if study.shows_detection_limit:
        if not study.may_match or name != "table":
            return study, none
        reason = "The table cannot be thinned, and samples with a lower limit detect more."
        return allowing_for_depth(study, reason), none
    caution = (
        f"Deeper samples of the {name} detect more features, and every read was kept, so part "
        "of any result here may be read depth rather than biology. Set `depth` to 'match', "
        "with a normalisation such as 'relative', to find out."
    )
    return replace(study, record=study.record.noting(cautions=[caution])), none


def _detection_follows_depth(study: Study) -> bool:
    """By Spearman's correlation, one-sided."""
    depths, detected = study.depths, study.counts.getnnz(axis=1)
    # Where the totals may be real, as in a metabolome, a smallest value is hardly a read.
    is_doubtful = study.kind is TableKind.SCALED_COUNTS and study.doubt is not None
    if depths is None or is_doubtful or are_even(depths) or not np.ptp(detected):
        return False
    correlation = np.corrcoef(rankdata(depths), rankdata(detected))[0, 1]
    return bool(ndtr(-correlation * np.sqrt(depths.size - 1)) <= HINT)
