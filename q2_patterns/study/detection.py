"""The last trace of read depth in a table that shows only what was detected.

Presence and absence, or z-scores, hold neither reads nor a detection limit. Nor can richness stand
for depth, since it may be the finding. So where most features move as one, only the user can tell.
"""

import numpy as np
from scipy import sparse

from q2_patterns.data.kinds import Doubt
from q2_patterns.design.design import Design
from q2_patterns.design.frame import NOISE
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.runtime.work import seeded
from q2_patterns.study.depth import PERMUTATIONS
from q2_patterns.study.study import Study

# Metabolomes are usually filtered until at most a fifth of their values are missing.
LEAST_SHARE_ABSENT = 0.25


def require_even_detection(study: Study) -> None:
    """Stops if most features are detected more often on one side of the outcome.

    Parameters
    ----------
    study
        One without `depths`.
    """
    are_amounts = study.kind.totals_are_real or study.doubt is Doubt.REAL_TOTALS
    if study.design.outcome is None or are_amounts:
        return
    detected = _detected(study.counts)
    if detected.nnz > (1 - LEAST_SHARE_ABSENT) * np.prod(detected.shape):
        return
    if (p_value := _p_value_of_agreement(detected, study.design)) <= SIGNIFICANT:
        raise ValueError(
            "Read depth may follow the outcome, and this table does not show it. Give the counts "
            "or `read_depths`, or set `depth` to 'keep' if depths were even or these are genomes. "
            f"How often most features are detected follows {study.record.column!r} "
            f"(p = {p_value:.2g}), as it would if some samples were sequenced more deeply."
        )


def _detected(values: sparse.csr_matrix) -> sparse.csr_matrix:
    """However a table was transformed, absence is the lowest value of its feature or its sample."""
    cells = values.tocoo()
    of_sample, of_feature = (values.min(axis=axis).toarray().ravel() for axis in (1, 0))
    above = cells.data > np.maximum(of_sample[cells.row], of_feature[cells.col])
    return sparse.csr_matrix(
        (np.ones(above.sum()), (cells.row[above], cells.col[above])), values.shape
    )


def _p_value_of_agreement(detected: sparse.csr_matrix, design: Design) -> float:
    """Each feature has one vote, so that a few large changes do not pass for depth."""
    draws = design.draws(PERMUTATIONS, seeded(0, "detection"))
    products, leads = design.frame.products(detected), []
    for piece in draws.pieces(detected.shape[1]):
        contrasts = draws.contrasts(piece)
        changes = products(contrasts)
        votes = (np.sign(changes) * (np.abs(changes) > NOISE)).sum(axis=0)
        leads.append((votes.reshape(len(contrasts), -1) ** 2).sum(axis=1))
    return draws.p_value(np.concatenate(leads))
