"""Over-representation of a set of metabolites in pathways."""

from collections.abc import Mapping, Set
from dataclasses import dataclass

import numpy as np
from scipy.stats import hypergeom

from q2_patterns.resampling import benjamini_hochberg


@dataclass(frozen=True)
class OverRepresentation:
    """An entry for each pathway that has a metabolite in the universe, with a hit or without."""

    pathways: list[str]
    sizes: np.ndarray
    hits: list[list[str]]
    expected: np.ndarray
    p_values: np.ndarray
    q_values: np.ndarray


def over_representation(
    query: Set[str], pathways: Mapping[str, Set[str]], universe: Set[str]
) -> OverRepresentation:
    query = query & universe
    tested = {name: inside for name, members in pathways.items() if (inside := members & universe)}
    sizes = np.array([len(members) for members in tested.values()])
    hits = [sorted(members & query) for members in tested.values()]
    counts = np.array([len(found) for found in hits])
    p_values = np.where(counts, hypergeom.sf(counts - 1, len(universe), sizes, len(query)), 1.0)
    expected = sizes * len(query) / len(universe)
    return OverRepresentation(
        list(tested), sizes, hits, expected, p_values, benjamini_hochberg(p_values)
    )
