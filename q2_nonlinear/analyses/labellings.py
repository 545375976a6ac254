"""The order of a study's classes, and the shuffles that every test of that study shares."""

from collections.abc import Sequence

import numpy as np

from q2_patterns.runtime.memory import require_memory
from q2_patterns.runtime.work import seeded
from q2_patterns.stats.resampling import Shuffles, shuffle_labels
from q2_patterns.study import Samples


def class_order(samples: Samples, named: Sequence[str], parameter: str) -> list[int]:
    """Class codes in the order in which they count as positive, those `named` first."""
    from q2_nonlinear.algorithms.psi import positive_order

    first = [samples.classes.code_of(name, parameter) for name in named]
    return positive_order(list(samples.classes.sizes.values()), first)


def study_shuffles(samples: Samples, permutations: int, random_state: int) -> Shuffles:
    """Of the numeric outcome if there is one, and otherwise of the classes."""
    labels = samples.classes.codes.astype(np.uint8) if samples.outcome is None else samples.outcome
    require_memory(
        3 * permutations * labels.nbytes, f"{permutations:,} shuffles", "Lower `permutations`."
    )
    return shuffle_labels(labels, samples.subjects, permutations, seeded(random_state, "shuffles"))
