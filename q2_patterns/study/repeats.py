"""Finds samples that are not independent: copies, and subjects that the user did not name."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components

from q2_patterns.design.codes import crossed, first_rows
from q2_patterns.design.design import Design
from q2_patterns.design.significance import HINT
from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.runtime.memory import require_memory
from q2_patterns.runtime.shared_work import once
from q2_patterns.runtime.work import seeded
from q2_patterns.study.likeness import (
    Likeness,
    as_profiles,
    centered_ranks,
    probes_among,
    without_gradients,
)
from q2_patterns.study.question import Question
from q2_patterns.study.samples import Known

# Simpler samples can be equal by chance.
FEWEST_VALUES_OF_A_COPY = 8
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
SHARED_BY_CHANCE = 0.01
# Once the gradients are shrunk: a twin's height, and how many twins of each sample count.
FAINT_TWIN, MOST_FAINT_TWINS = 4.0, 3
# A tenth of the samples, within these bounds, are the neighbours that twins are compared with.
NEIGHBORS = (4, 8)
# At least this share of samples has a twin whose label is shared for no reason but the subject.
SHARE_WITH_OWN_TWINS = 0.06
# Where neighbours share labels this well (as Cohen's kappa), the classes need no twins to differ.
DISTINCT_CLASSES = 0.45


def with_repeats(samples: Known, table: sparse.csr_matrix, question: Question) -> Known:
    """Adds to the given subjects the copies, and the subjects that the table shows."""
    if question.independent_samples is None:
        return samples
    design = samples.design
    search = question.subjects is None and not question.independent_samples
    labels = None if design.outcome is None else design.labels
    with_copies, subjects = once(
        lambda: fingerprint(
            "subjects", search, table, labels, design.subjects, design.strata,
            design.confounders.cells,
        ),
        lambda: _subjects_in(table, design, search),
    )  # fmt: skip
    n_copies = design.subjects.max() - with_copies.max()
    n_repeats = with_copies.max() - subjects.max()
    if not n_copies + n_repeats:
        return samples
    samples = samples.with_subjects(subjects)
    return replace(samples, record=replace(samples.record, n_copies=n_copies, n_repeats=n_repeats))


def _subjects_in(
    table: sparse.csr_matrix, design: Design, search: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Codes that join the copies to the given subjects, and codes that add those that are found."""
    with_copies = joined(design.subjects, copies(table))
    if not search:
        return with_copies, with_copies
    # Copies would pass for twins, so the search sees one of each.
    distinct = first_rows(with_copies)
    found = repeated_subjects(table[distinct], design.take(distinct))
    return with_copies, with_copies if found is None else found[with_copies]


def copies(table: sparse.csr_matrix) -> np.ndarray:
    """A code for each sample, shared by those with the same proportions."""
    digests = list(map(str, range(table.shape[0])))
    # Only samples that hold the same features need to be compared.
    holdings = crossed(table.sign() @ np.sqrt(np.arange(1, table.shape[1] + 1)))
    for row in np.flatnonzero(np.bincount(holdings)[holdings] > 1):
        entries = slice(table.indptr[row], table.indptr[row + 1])
        values = table.data[entries]
        if np.unique(values).size >= FEWEST_VALUES_OF_A_COPY:
            shares = (values / np.abs(values).sum()).astype(np.float32)
            digests[row] = fingerprint(table.indices[entries], shares)
    return crossed(np.array(digests))


def joined(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Codes under which samples are together if either grouping has them together."""
    leaders = np.concatenate([first_rows(codes)[codes] for codes in (one, other)])
    links = np.ones(leaders.size), (np.tile(np.arange(one.size), 2), leaders)
    graph = sparse.csr_matrix(links, (one.size, one.size))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def repeated_subjects(table: sparse.csr_matrix, design: Design) -> np.ndarray | None:
    """Subject codes, if many samples have a near twin and twins share their label; else None."""
    ranks = centered_ranks(table)
    if ranks is None:
        return None
    likeness, cut = _plain_twins(ranks, design), ONE_SUBJECT
    if likeness is None:
        likeness, cut = _faint_twins(ranks, design), ONE_FAINT_SUBJECT
    if likeness is None:
        return None
    if design.outcome is None:
        return _grouped(likeness, design.groups, cut)
    kinds = 0 * design.subjects if design.numeric else design.groups
    return crossed(_grouped(likeness, kinds, cut), design.labels)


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
    shuffles = design.shuffles(199, seeded(0, "repeats"))
    observed, *null = _label_sharing(probes, twins, [design.labels, *shuffles.labels])
    return likeness if shuffles.p_value(observed, np.array(null)) <= SHARED_BY_CHANCE else None


def _faint_twins(ranks: np.ndarray, design: Design) -> Likeness | None:
    """Where age or community type hides a subject's own mix, only the labels give it away.

    A real difference between classes makes all neighbours share a label, the nearest hardly more
    than the next. Repeats make the nearest few share it, and the next no more than chance.
    """
    if design.outcome is None:
        return None
    profiles, probes = as_profiles(ranks), probes_among(np.arange(design.size))
    likeness = Likeness(without_gradients(profiles))
    heights, _ = likeness.heights(probes)
    with_twins = np.mean(heights.max(axis=1) > FAINT_TWIN)
    if with_twins <= SHARE_WITH_OWN_TWINS:
        return None
    twins = _nearest(heights, MOST_FAINT_TWINS) * (heights - FAINT_TWIN / 2).clip(0, 3)
    closeness = np.where((twins > 0) | np.isinf(heights), -np.inf, profiles[probes] @ profiles.T)
    neighbors = _nearest(closeness, int(np.clip(design.size // 10, *NEIGHBORS)))
    shuffles = design.shuffles(199, seeded(0, "repeats"))
    observed, *null = _label_sharing(probes, twins, [design.labels, *shuffles.labels])
    (among_neighbors,) = _label_sharing(
        probes, neighbors * twins.sum(axis=1, keepdims=True), [design.labels]
    )
    chance = np.mean(null)
    by_class = max(among_neighbors - chance, 0)
    found = (
        shuffles.p_value(observed, np.array(null)) <= SHARED_BY_CHANCE
        and shuffles.p_value(observed - by_class, np.array(null)) <= HINT
        and with_twins * (observed - by_class - chance) > SHARE_WITH_OWN_TWINS * (1 - chance)
        and by_class < DISTINCT_CLASSES * (1 - chance)
    )
    return likeness if found else None


def _nearest(closeness: np.ndarray, count: int) -> np.ndarray:
    return closeness >= np.partition(closeness, -count, axis=1)[:, -count, None]


def _label_sharing(
    rows: np.ndarray, weights: np.ndarray, labellings: Iterable[np.ndarray]
) -> list[float]:
    """In each labelling, the weighted share of pairs (`rows` x samples) that have one label."""
    places, others = np.nonzero(weights)
    ends, weights = rows[places], weights[places, others]
    return [np.average(labels[ends] == labels[others], weights=weights) for labels in labellings]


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
