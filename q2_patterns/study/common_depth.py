"""One read depth for all samples, for analyses that have no outcome to match depths by."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import ndtr
from scipy.stats import rankdata

from q2_patterns.data.normalization import NORMALIZATIONS, sample_totals
from q2_patterns.data.reads import thin
from q2_patterns.design.significance import HINT
from q2_patterns.study.study import Study

# A library below this share of the tenth percentile has failed, and sets nobody's depth.
FAILED_BELOW = 0.5


def at_common_depth(
    study: Study, normalization: str, depth: str, name: str = "table"
) -> tuple[Study, np.ndarray]:
    """Thins the study if deeper samples detect more features. Also marks those left too shallow.

    Otherwise rare features occur together, and samples fall into groups, by depth alone.
    """
    reads, none = study.reads, np.zeros(study.design.size, dtype=bool)
    if reads is None or not _detection_follows_depth(reads):
        return study, none
    if depth == "keep" or not NORMALIZATIONS[normalization].depth_free:
        caution = (
            f"Deeper samples of the {name} detect more features, and every read was kept, so part "
            "of any result here may be read depth rather than biology. Set `depth` to 'match', "
            "with a normalisation such as 'relative', to find out."
        )
        return replace(study, record=study.record.noting(cautions=[caution])), none
    depths = sample_totals(reads)
    shallow = depths < FAILED_BELOW * np.quantile(depths, 0.1)
    common = int(depths[~shallow].min())
    thinned = study.thinned_to(thin(reads, np.minimum(depths, common), study.sample_ids))
    record = thinned.record.noting(
        {f"read depth of the {name}": f"thinned to {common:,} reads a sample"},
        parameters={"common_depth" if name == "table" else "other_depth": common},
    )
    return replace(thinned, record=record), shallow


def _detection_follows_depth(reads: sparse.csr_matrix) -> bool:
    """By Spearman's correlation, one-sided."""
    depths, detected = sample_totals(reads), reads.getnnz(axis=1)
    if np.ptp(depths) <= 1e-3 * depths.max() or not np.ptp(detected):
        return False
    correlation = np.corrcoef(rankdata(depths), rankdata(detected))[0, 1]
    return bool(ndtr(-correlation * np.sqrt(depths.size - 1)) <= HINT)
