"""The table of taxa: how each changes with the outcome, and how sure that is."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.study import Record

COLUMNS = ("effect", "lower", "upper", "p_value", "q_value", "higher_in", "prevalence")
# Under this mean share in every class, a taxon is a read or so in a sample of usual depth.
RARE = 1e-4


@dataclass(frozen=True)
class AssociationSettings:
    """The last three name columns, and are empty if none was given."""

    normalization: str = "relative"
    time: str = ""
    modifier: str = ""
    studies: str = ""


@stored
@dataclass(frozen=True)
class FeatureEffects:
    """docs/methods/association.md explains each column."""

    record: Record
    # By id, the surest first. With several contrasts, the plain columns are those of the clearest,
    # but for `higher_in`, which is the highest of all the classes.
    features: pd.DataFrame
    # Of two classes or a number, where a positive and a negative effect are higher.
    poles: tuple[str, ...]
    # For a number, the rise that an effect refers to: one standard deviation.
    step: float | None
    # Whether effects are log2 ratios. If not, they are differences in the table's own units.
    fold_changes: bool
    samples: pd.DataFrame  # by id: outcome and group, and with a time also subject and time
    # By sample id, the values that were tested of the few taxa that a page draws.
    abundances: pd.DataFrame
    # What the classes are measured from; empty for a number.
    reference: str = ""
    # Whether the values are amounts whose totals are real, rather than shares of a sample.
    amounts: bool = False
    # As `features`, for the higher taxa, with their `rank`.
    ranks: pd.DataFrame | None = None
    # By id: the sizes of a `contrast` within each `level` of time, the modifier or the studies.
    strata: pd.DataFrame | None = None

    def __post_init__(self) -> None:
        require_columns(self.features, "effects", *COLUMNS, "effect_of", "contrast", "signal")
        require_columns(self.samples, "samples", "outcome")

    @property
    def settings(self) -> AssociationSettings:
        return self.record.typed(AssociationSettings)

    @property
    def are_shares(self) -> bool:
        return self.fold_changes and not self.amounts

    @property
    def has_absences(self) -> bool:
        """A metabolome, say, has no zeros, and so nothing to say of presence."""
        return bool((self.features["prevalence"] < 1).any())

    @property
    def taxa(self) -> pd.DataFrame:
        """The features, and then the higher taxa."""
        if self.ranks is None:
            return self.features
        return pd.concat([self.features.assign(rank=""), self.ranks])

    @property
    def discoveries(self) -> pd.DataFrame:
        return self.features[self.features["q_value"] <= SIGNIFICANT]

    def signals(self, test: str = "") -> pd.DataFrame:
        """The taxa that name what a test found: the clearest first, but rare ones after the rest.

        `test` starts the names of its columns: '', 'time_', 'modifier_' or 'replicates_'.
        """
        taxa = self.taxa
        if f"{test}signal" not in taxa:
            return taxa.head(0)
        found = taxa[taxa[f"{test}signal"]]
        is_rare = found.filter(regex="^mean:").max(axis="columns").lt(RARE) & self.are_shares
        clarity = found.get(f"{test}statistic", -found[f"{test}q_value"]).round(8)
        return found.iloc[np.lexsort((-clarity, is_rare))]

    def sides(self, taxa: pd.DataFrame, test: str = "") -> pd.DataFrame:
        """For some taxa, the `contrast` of a test, and which of its two sides is the `higher`."""
        contrasts, higher = taxa[f"{test}contrast"], taxa[f"{test}higher_in"]
        for name in contrasts.unique():
            higher = higher.mask(contrasts == name, taxa.get(f"{test}higher_in:{name}", higher))
        return pd.DataFrame({"contrast": contrasts, "higher": higher})

    @property
    def confounded(self) -> pd.DataFrame:
        """The features that stand out without the confounders, and not with them."""
        unadjusted = self.features.get("unadjusted_q_value", self.features["q_value"])
        lost = (unadjusted <= SIGNIFICANT) & (self.features["q_value"] > SIGNIFICANT)
        return self.features.loc[unadjusted[lost].sort_values(kind="stable").index]
