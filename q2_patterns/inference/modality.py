"""Whether samples fall into distinct groups at all, or form one cloud that any method would cut."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata

from q2_patterns.design.design import Design
from q2_patterns.design.significance import SIGNIFICANT, permutation_p
from q2_patterns.runtime.stored import stored
from q2_patterns.runtime.work import progress, seeded

N_AXES = 2
SIMULATIONS = 999
# Once so many simulations have reached the dip, no further ones can make it significant.
SETTLED = 50


@stored
@dataclass(frozen=True)
class Modality:
    dips: tuple[float, ...]  # Of the first axes.
    p_value: float  # Of the better axis, corrected for trying both.
    groups_exist: bool


def check_modality(scores: np.ndarray, design: Design, random_state: int) -> Modality:
    """Hartigan's dip test on the first two axes of an ordinary PCA (samples x axes).

    Nonlinear axes will not do: they pile the samples of one cloud up at their ends.

    Parameters
    ----------
    scores
        Samples x axes.
    design
        Its subjects are allowed for.
    random_state
        The seed of the simulated clouds.

    Returns
    -------
    Modality
    """
    from q2_patterns.inference.dip import dip

    axes = scores.T[:N_AXES]
    dips = [dip(axis) for axis in axes]
    p_values = []
    for axis, observed in zip(axes, dips, strict=True):
        rng, shared = seeded(random_state, "dip"), _share_of_subjects(axis, design)
        null, reached = [], 0
        for _ in progress(range(SIMULATIONS)):
            null.append(dip(_flat_cloud(design, shared, rng)))
            reached += null[-1] >= observed
            if reached == SETTLED:
                break
        p_values.append(float(permutation_p(observed, np.array(null))))
    p_value = min(N_AXES * min(p_values, default=1.0), 1.0)
    return Modality(tuple(dips), p_value, p_value <= SIGNIFICANT)


def _flat_cloud(design: Design, shared: float, rng: np.random.Generator) -> np.ndarray:
    """Uniform values, the hardest case with one peak, in which a subject's samples lie close."""
    own = rng.normal(size=design.n_subjects)[design.subjects]
    return ndtr(np.sqrt(shared) * own + np.sqrt(1 - shared) * rng.normal(size=design.size))


def _share_of_subjects(axis: np.ndarray, design: Design) -> float:
    """The intraclass correlation of the axis's normal scores."""
    repeats = design.size - design.n_subjects
    scores = ndtri((rankdata(axis) - 0.5) / axis.size)
    if not repeats or not scores.any():
        return 0.0
    means = np.bincount(design.subjects, scores) / np.bincount(design.subjects)
    within = ((scores - means[design.subjects]) ** 2).sum() / repeats
    return float(max(1 - within / scores.var(ddof=1), 0))
