"""Groups of samples from an ordination, and what they are worth."""

from dataclasses import dataclass

import pandas as pd

from q2_patterns.results.stored import require_columns, stored
from q2_patterns.study import Record
from q2_rulemine.analyses.kernel_pca import Projection, Sweep

# The column's name also tells later steps that the classes were made from the data.
GROUP = "sign_group"


@stored
@dataclass(frozen=True)
class GroupChecks:
    """What needs the table, and not only its ordination."""

    # A row per shuffled table: pc1_share, significant_share, highest_statistic.
    null: pd.DataFrame
    # Of the first axis's share.
    p_value: float
    pca: Projection
    sweep: Sweep

    def __post_init__(self) -> None:
        measures = "pc1_share", "significant_share", "highest_statistic"
        require_columns(self.null, "shuffles", *measures)


@stored
@dataclass(frozen=True)
class Grouping:
    samples: pd.DataFrame  # By id: sign_group.
    groups: pd.DataFrame  # By group, empty ones too: signs, samples, tiny and perhaps stability.
    n_axes: int
    evenness: float
    projection: Projection
    checks: GroupChecks | None
    record: Record

    def __post_init__(self) -> None:
        require_columns(self.samples, "samples", GROUP)
        require_columns(self.groups, "groups", "signs", "samples", "tiny")
        if self.samples.index.has_duplicates or not self.labels.isin(self.groups.index).all():
            raise ValueError("Every sample must be in exactly one of the listed groups.")

    @property
    def labels(self) -> pd.Series:
        return self.samples[GROUP]

    @property
    def in_tiny_groups(self) -> pd.Index:
        return self.samples.index[self.labels.map(self.groups["tiny"])]
