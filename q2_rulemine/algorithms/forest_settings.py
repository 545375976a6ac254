"""How a conditional inference forest is grown. Importing this does not import numba."""

import math
from dataclasses import dataclass

IN_BAG = 0.632
N_TREES, MIN_SPLIT, MIN_BUCKET = 500, 20, 7
MARGINAL = "marginal"
IMPORTANCE_METHODS = (MARGINAL, "conditional", "permimp")


@dataclass(frozen=True)
class ForestSettings:
    """party's, unless `balanced`: each tree then draws from every class, and weighs them alike."""

    n_trees: int
    mtry: int
    min_split: int = MIN_SPLIT
    min_bucket: int = MIN_BUCKET
    min_criterion: float = 0.0
    balanced: bool = False


def settings_for(
    shape: tuple[int, int],
    n_trees: int,
    mtry: int | None,
    min_split: int | None,
    min_bucket: int | None,
    min_criterion: float,
    balanced: bool,
) -> ForestSettings:
    """What is None follows the table's shape. With party's sizes, a small study grows no split."""
    n_samples, n_features = shape
    mtry = min(mtry or max(5, round(math.sqrt(n_features))), n_features)
    leaf = min(MIN_BUCKET, max(2, int(IN_BAG * n_samples / 4)))
    min_split = min_split or min(MIN_SPLIT, 3 * leaf - 1)
    return ForestSettings(n_trees, mtry, min_split, min_bucket or leaf, min_criterion, balanced)
