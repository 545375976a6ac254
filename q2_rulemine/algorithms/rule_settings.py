"""The settings of MCFS, incremental selection and RIPPER. The defaults are the actions' own."""

from dataclasses import dataclass

from q2_patterns.results.stored import stored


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
    step: int = 1
    folds: int = 10
    tolerance: float = 0.01
    random_subsets: int = 1000


@stored
@dataclass(frozen=True)
class RipperSettings:
    prune: bool = True
    prune_folds: int = 3
    min_covered: int = 2
    optimizations: int = 2
    check_error_rate: bool = True


@stored
@dataclass(frozen=True)
class MiningSettings:
    normalization: str
    mcfs: MCFSSettings
    ifs: IFSSettings
    ripper: RipperSettings
    permutations: int
    random_state: int
