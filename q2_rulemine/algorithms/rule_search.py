"""Which association rules are wanted. Importing this does not import numba."""

import math
from dataclasses import dataclass

# Lets a count meet a threshold that is equal to it but for rounding.
SLACK = 1 - 1e-12


@dataclass(frozen=True)
class RuleSearch:
    min_support: float
    min_confidence: float
    min_lift: float
    max_q: float
    max_items: int
    max_rules: int
    between_blocks: bool

    def min_count(self, n_samples: int) -> int:
        return max(1, math.ceil(self.min_support * n_samples * SLACK))
