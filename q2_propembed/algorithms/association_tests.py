"""Whether a property differs between the classes, in one cohort or in all of several.

Forest scores make a weak test statistic, since properties that carry one signal share its points.
So the test is of ranks.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from q2_patterns.runtime.work import blocks, seeded
from q2_patterns.stats.resampling import permutation_p, shuffle_labels
from q2_propembed.algorithms.associations import Cohort


@dataclass(frozen=True)
class RankTest:
    auroc: np.ndarray  # Above 0.5 where cases have the higher values.
    z: np.ndarray  # The AUROC, in standard deviations from that of shuffled labels.
    null_z: np.ndarray  # Shuffles x properties.
    null_maxima: np.ndarray
    p_values: np.ndarray  # Corrected over properties.


def rank_test(cohort: Cohort, permutations: int, random_state: int) -> RankTest:
    """Every subject weighs the same. Samples are compared, and shuffled, only within a study."""
    subjects, studies = cohort.subject_codes, cohort.study_codes
    excess = np.zeros((1 + permutations, cohort.properties.shape[1]))
    pairs = np.zeros(1 + permutations)
    for study in np.unique(studies):
        rows = np.flatnonzero(studies == study)
        weights = 1 / np.bincount(subjects[rows])[subjects[rows]]
        ranks = np.column_stack([_centered_ranks(v, weights) for v in cohort.properties[rows].T])
        rng = seeded(random_state, "labels", study)
        labellings = _labellings(cohort.is_case[rows], subjects[rows], permutations, rng)
        for block in blocks(len(labellings), 2_000_000 // rows.size):
            cases = labellings[block] * weights
            excess[block] += cases @ ranks
            pairs[block] += cases.sum(axis=1) * (1 - cases.sum(axis=1) / weights.sum())
    # Rounded so that equal labellings tie exactly, wherever they stand in a product.
    auroc = (0.5 + excess / np.maximum(pairs, 1e-3)[:, None]).round(12)
    spread = auroc.std(axis=0)
    z = (auroc - auroc.mean(axis=0)) / np.where(spread > 1e-9, spread, np.inf)
    maxima = np.abs(z[1:]).max(axis=1)
    return RankTest(auroc[0], z[0], z[1:], maxima, permutation_p(np.abs(z[0]) - 1e-9, maxima))


def _centered_ranks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The share of the weight below each value, with half of that at it, less 0.5."""
    levels = rankdata(values, "dense").astype(np.int64) - 1
    shares = np.bincount(levels, weights) / weights.sum()
    return (shares.cumsum() - shares / 2)[levels] - 0.5


def _labellings(
    is_case: np.ndarray, subjects: np.ndarray, permutations: int, rng: np.random.Generator
) -> np.ndarray:
    """The real labels, then the shuffles. A study with few labellings repeats some of them."""
    labels = is_case.astype(np.int8)
    drawn = shuffle_labels(labels, subjects, permutations, rng)
    return np.vstack(
        [labels, rng.choice(drawn.labels, permutations) if drawn.exact else drawn.labels]
    )


def agreed(values: np.ndarray) -> np.ndarray:
    """Over cohorts (the first axis): the value nearest 0 if all have one sign, otherwise 0."""
    return values.min(axis=0).clip(min=0) + values.max(axis=0).clip(max=0)


def agreement_test(z: np.ndarray, nulls: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """p-values of the agreed z, corrected over properties, and the null that the best one faced.

    Each cohort's labels are shuffled in turn while the others stay, and the worst p-value counts.
    Shuffling all at once would let one cohort with a signal carry another that has none.
    """
    observed, maxima = np.abs(agreed(z)), []
    for cohort, null in enumerate(nulls):
        mixed = np.repeat(z[:, None], len(null), axis=1)
        mixed[cohort] = null
        maxima.append(np.abs(agreed(mixed)).max(axis=1))
    p_values = np.array([permutation_p(observed - 1e-9, null) for null in maxima])
    return p_values.max(axis=0), maxima[p_values[:, observed.argmax()].argmax()]
