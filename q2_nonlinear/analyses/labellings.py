"""The order in which a study's classes count as positive."""

from collections.abc import Sequence

from q2_patterns.study import Samples


def class_order(samples: Samples, named: Sequence[str], parameter: str) -> list[int]:
    """Class codes in the order in which they count as positive, those `named` first."""
    from q2_nonlinear.algorithms.psi import positive_order

    first = [samples.classes.code_of(name, parameter) for name in named]
    return positive_order(list(samples.classes.sizes.values()), first)
