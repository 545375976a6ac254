"""The settings of MCFS, incremental selection and RIPPER. The defaults are the actions' own."""

from dataclasses import dataclass, field

from q2_patterns.design.design import Design
from q2_patterns.runtime.stored import stored

DEFAULT_FOLDS = 10
# With so many subjects, a fold that holds out a fifth of them still learns nearly as much.
MANY_SUBJECTS, FOLDS_OF_MANY = 1000, 5
PERMUTATIONS = 20
# Only in these can features be summed, and a threshold be read off a table by hand.
CARD_NORMALIZATIONS = ("relative", "none")


def default_folds(design: Design) -> int:
    return DEFAULT_FOLDS if design.n_subjects < MANY_SUBJECTS else FOLDS_OF_MANY


@stored
@dataclass(frozen=True)
class MCFSSettings:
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
