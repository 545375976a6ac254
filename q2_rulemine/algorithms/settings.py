"""Each method's settings, with the actions' defaults. Importing this does not import numba."""

import math
from dataclasses import dataclass, field

from q2_patterns.design.design import Design
from q2_patterns.runtime.stored import stored

DEFAULT_FOLDS = 10  # As in Chen et al. (2019).
# With so many subjects, a fold that holds out a fifth of them still learns nearly as much.
MANY_SUBJECTS, FOLDS_OF_MANY = 1000, 5
# rmcfs's number, and about the fewest that can reach p ≤ 0.05.
PERMUTATIONS = 20
# Only in these can features be summed, and a threshold be read off a table by hand.
CARD_NORMALIZATIONS = ("relative", "none")
# Those of `cforest_unbiased` in R's party.
IN_BAG, N_TREES, MIN_SPLIT, MIN_BUCKET = 0.632, 500, 20, 7
MARGINAL = "marginal"
IMPORTANCE_METHODS = (MARGINAL, "conditional", "permimp")
# Lets a count meet a threshold that is equal to it but for rounding.
SLACK = 1 - 1e-12


def default_folds(design: Design) -> int:
    return DEFAULT_FOLDS if design.n_subjects < MANY_SUBJECTS else FOLDS_OF_MANY


@stored
@dataclass(frozen=True)
class MCFSSettings:
    """The defaults are rmcfs's."""

    subset_size: int | None = None
    draws: int = 100
    splits: int = 5
    balance: str = "auto"


@stored
@dataclass(frozen=True)
class IFSSettings:
    max_features: int = 200
    step: int | None = None  # None is for steps that grow with the number of features.
    folds: int = DEFAULT_FOLDS
    tolerance: float = 0.01
    random_subsets: int = 50


@stored
@dataclass(frozen=True)
class RipperSettings:
    """The defaults are JRip's, but for `equal_classes`."""

    prune: bool = True
    prune_folds: int = 3
    min_covered: int = 2
    optimizations: int = 2
    check_error_rate: bool = True
    # Stored shards have a fingerprint of the `repr`, which must stay as version 1 had it.
    equal_classes: bool = field(default=True, repr=False)


@stored
@dataclass(frozen=True)
class MiningSettings:
    normalization: str
    mcfs: MCFSSettings
    ifs: IFSSettings
    ripper: RipperSettings
    permutations: int
    random_state: int


@dataclass(frozen=True)
class CardSettings:
    normalization: str = "relative"
    n_rules: int = 8


@dataclass(frozen=True)
class ForestSettings:
    """party's, unless `balanced`: each tree then draws from every class, and weighs them alike."""

    n_trees: int
    mtry: int
    min_split: int = MIN_SPLIT
    min_bucket: int = MIN_BUCKET
    min_criterion: float = 0.0
    balanced: bool = False


def forest_settings(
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


@dataclass(frozen=True)
class Kernel:
    name: str  # anova, gaussian, laplace or bessel
    sigma: float = 1.0
    degree: int = 1
    order: int = 1


@dataclass(frozen=True)
class RuleThresholds:
    """What makes an item, and what an association rule must reach before it is tested."""

    quantile: float
    min_support: float
    min_confidence: float
    min_lift: float

    def min_count(self, n_samples: int) -> int:
        return max(1, math.ceil(self.min_support * n_samples * SLACK))


@dataclass(frozen=True)
class RuleSearch(RuleThresholds):
    max_q: float
    max_items: int
    max_rules: int
    between_blocks: bool
