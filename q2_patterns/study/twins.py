"""Infers subjects that nothing names, from samples that have a near twin."""

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage

from q2_patterns.design.codes import crossed
from q2_patterns.design.confounders import Adjustment
from q2_patterns.design.design import Design
from q2_patterns.design.significance import HINT, TIE, permutation_p
from q2_patterns.runtime.memory import require_memory
from q2_patterns.runtime.work import blocks
from q2_patterns.study.likeness import (
    ALIKE,
    FEWEST_PEERS,
    PAIRS_AT_ONCE,
    Likeness,
    as_profiles,
    centered_ranks,
    orders_within,
    probes_among,
    unexplained_outcome,
    without_gradients,
)

# With fewer features, strangers look like twins.
FEWEST_FEATURES = 40
# A twin lies so many robust SDs above a sample's usual peer; a sharp one stands out from the
# closest tenth of the peers too, as mere look-alikes do not.
TWIN, SHARP_TWIN = 5.0, 4.0
# With one sample a person, up to 46% of samples have a twin of either kind.
SHARE_WITH_TWINS = 0.5
# Samples this alike on average are one subject. It is low, since joining two subjects only costs
# power, while splitting one gives false findings.
ONE_SUBJECT, ONE_FAINT_SUBJECT = 2.0, 0.8
# A larger part of a class is a kind of sample, such as a body site, and not a subject.
LARGEST_SHARE_OF_A_CLASS = 1 / 3
# Once the gradients are shrunk: a twin's height, and how many twins of each sample count.
FAINT_TWIN, MOST_FAINT_TWINS = 4.0, 3
# A tenth of the samples, within these bounds, are the neighbours that twins are compared with.
NEIGHBORS = (4, 8)
# At least this share of samples has a twin whose label is shared for no reason but the subject.
SHARE_WITH_OWN_TWINS = 0.06
# Where neighbours share labels this well (as Cohen's kappa), the classes need no twins to differ.
DISTINCT_CLASSES = 0.45


def subjects_of_twins(table: sparse.csr_matrix, design: Design) -> np.ndarray | None:
    """Subject codes, if many samples have a near twin and twins share their label; else None."""
    ranks = centered_ranks(table)
    if len(ranks) < FEWEST_PEERS or ranks.shape[1] < FEWEST_FEATURES:
        return None
    likeness, cut = _plain_twins(ranks, design), ONE_SUBJECT
    if likeness is None:
        likeness, cut = _faint_twins(ranks, design), ONE_FAINT_SUBJECT
    if likeness is None:
        return None
    # A number may move between a subject's visits.
    classes = 0 * design.subjects if design.numeric else design.groups
    return crossed(_grouped(likeness, classes, cut), classes)


def _plain_twins(ranks: np.ndarray, design: Design) -> Likeness | None:
    """An adult keeps their own mix of features, the rare ones above all, from sample to sample."""
    likeness = Likeness(as_profiles(ranks / (ranks.std(axis=0) + 1e-6)), design)
    probes = probes_among(np.arange(design.size))
    heights, sharpness = likeness.heights(probes)
    candidates = (sharpness > SHARP_TWIN, heights > TWIN)
    twins = next((t for t in candidates if t.any(axis=1).mean() > SHARE_WITH_TWINS), None)
    if twins is None:
        return None
    if design.outcome is None:
        return likeness
    observed, null = _outcome_sharing(probes, twins, design)
    return likeness if permutation_p(observed, null) <= ALIKE else None


def _faint_twins(ranks: np.ndarray, design: Design) -> Likeness | None:
    """Where age or community type hides a subject's own mix, only the labels give it away.

    A real difference between classes makes all neighbours share a label, the nearest hardly more
    than the next. Repeats make the nearest few share it, and the next no more than chance.
    """
    if design.outcome is None:
        return None
    cells = design.confounders.cells
    profiles = as_profiles(_within_studies(ranks, cells) if cells.any() else ranks)
    probes = probes_among(np.arange(design.size))
    likeness = Likeness(without_gradients(profiles))
    heights, _ = likeness.heights(probes)
    with_twins = np.mean(heights.max(axis=1) > FAINT_TWIN)
    if with_twins <= SHARE_WITH_OWN_TWINS:
        return None
    twins = _nearest(heights, MOST_FAINT_TWINS) * (heights - FAINT_TWIN / 2).clip(0, 3)
    closeness = np.where((twins > 0) | np.isinf(heights), -np.inf, profiles[probes] @ profiles.T)
    neighbors = _nearest(closeness, int(np.clip(design.size // 10, *NEIGHBORS)))
    observed, null = _outcome_sharing(probes, twins, design)
    among_neighbors, _ = _outcome_sharing(probes, neighbors * twins.sum(axis=1)[:, None], design)
    by_class = max(among_neighbors, 0)
    found = (
        permutation_p(observed, null) <= ALIKE
        and permutation_p(observed - by_class, null) <= HINT
        and with_twins * (observed - by_class) > SHARE_WITH_OWN_TWINS
        and by_class < DISTINCT_CLASSES
    )
    return likeness if found else None


def _within_studies(ranks: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Takes out each large cell's mean, and richness, which studies and their diseases differ in.

    Otherwise strangers from one study pass for twins. Within a single study richness stays, since
    it helps to tell mice apart.
    """
    large_cells = crossed(np.where(np.bincount(cells)[cells] >= FEWEST_PEERS, cells, -1))
    model, left = Adjustment(large_cells, ranks.mean(axis=1, keepdims=True)), np.empty_like(ranks)
    for features in blocks(ranks.shape[1], PAIRS_AT_ONCE // len(ranks)):
        left[:, features] = model.residuals(ranks[:, features])
    return left


def _nearest(closeness: np.ndarray, count: int) -> np.ndarray:
    return closeness >= np.partition(closeness, -count, axis=1)[:, -count, None]


def _outcome_sharing(
    rows: np.ndarray, weights: np.ndarray, design: Design
) -> tuple[float, np.ndarray]:
    """Kappa of weighted pairs (`rows` x samples) beyond the confounders, and in shuffles."""
    places, others = np.nonzero(weights)
    ends, weights = rows[places], weights[places, others]
    outcome = unexplained_outcome(design)
    gaps = np.array(
        [
            weights @ ((outcome[order[ends]] - outcome[order[others]]) ** 2).sum(axis=1)
            for order in orders_within(design.strata)
        ]
    )
    kappas = 1 - gaps / (gaps[1:].mean() + TIE)
    return kappas[0], kappas[1:]


def _grouped(likeness: Likeness, classes: np.ndarray, cut: float) -> np.ndarray:
    """Clusters by average linkage, and cuts again those that are too large for a subject."""
    require_memory(
        14 * likeness.size**2,
        "Grouping the samples, many of which seem to share a subject,",
        "Give `subjects`, or set `independent_samples` if no two samples share one.",
    )
    ceiling = 1000.0
    tree = linkage(ceiling - likeness.scores().clip(-50, 50).astype(np.float64), "average")
    largest = np.maximum(LARGEST_SHARE_OF_A_CLASS * np.bincount(classes), 2)[classes]
    groups, too_large = 0 * classes, np.ones(classes.size, dtype=bool)
    while too_large.any():
        groups = crossed(groups, too_large * fcluster(tree, ceiling - cut, "distance"))
        within = crossed(groups, classes)
        too_large, cut = np.bincount(within)[within] > largest, cut * 1.2
    return groups
