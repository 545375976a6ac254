"""Whether a difference hangs on something else: on time, or on a column such as sex or site."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from q2_nonlinear.algorithms.fold_changes import Comparison
from q2_nonlinear.analyses.contrasts import Contrast, Scale
from q2_nonlinear.analyses.hierarchy import Hierarchy
from q2_nonlinear.analyses.sizes import clearer, in_full, sizes_of
from q2_nonlinear.analyses.taxon_tests import (
    ContrastTaxa,
    clearest_of,
    pole_of,
    signals_in,
    tests_of,
)
from q2_patterns.data.cells import is_number
from q2_patterns.data.labels import natural_order
from q2_patterns.design.codes import averaging, crossed, varies_within
from q2_patterns.design.confounders import curve_of
from q2_patterns.design.design import Design
from q2_patterns.design.draws import Draws
from q2_patterns.design.outcomes import places
from q2_patterns.runtime.work import seeded

if TYPE_CHECKING:
    from q2_nonlinear.analyses.community import Shuffling

# Each level adds a column to the test, and has a size of its own.
MOST_LEVELS = 12


@dataclass(frozen=True)
class Modifier:
    """A column that has been read, and is among the study's confounders."""

    values: pd.Series
    role = "modifier"

    @property
    def test(self) -> tuple[str, str]:
        """The name and kind of its row among the community's tests."""
        return f"interaction with {self.values.name}", "interaction"

    def draws(self, design: Design, rows: np.ndarray, shuffling: "Shuffling") -> Draws:
        """For testing its products with the outcome, in the study's `rows` with their `design`."""
        values = self.values.to_numpy()[rows]
        if is_number(self.values):
            # A curve that all subjects share gives different slopes to those seen at other values.
            tested, allowed = np.hsplit(curve_of(values), [1])
        else:
            tested = 1.0 * (values[:, None] == np.unique(self.values)[1:])
            allowed = np.empty((rows.size, 0))
        if design.numeric:
            # Nor is a curve along the outcome an interaction with whatever follows the outcome.
            allowed = np.hstack([allowed, curve_of(design.labels)[:, 1:]])
        rng = seeded(shuffling.random_state, self.role)
        return design.interaction_draws(tested, allowed, shuffling.permutations, rng)

    def require_testable(self, design: Design, shuffling: "Shuffling") -> Draws:
        """The draws of the whole study."""
        name, count = self.values.name, self.values.nunique()
        if count < 2 or (count > MOST_LEVELS and not is_number(self.values)):
            raise ValueError(
                f"`modifier` needs a number, or 2 to {MOST_LEVELS} groups, and {name!r} has "
                f"{count:,}. Choose another column, or group its values."
            )
        draws = self.draws(design, np.arange(design.size), shuffling)
        if not draws.frame.n_contrasts:
            raise ValueError(
                "Name the column among the `confounders` instead. `modifier` needs the outcome to "
                f"vary at two or more values of {name!r}."
            )
        return draws

    def levels(
        self, taxa: ContrastTaxa, chosen: np.ndarray, scale: Scale
    ) -> dict[str, pd.DataFrame]:
        """The sizes of the `chosen` taxa within each level, or each half of a number."""
        labels, tables = self._labels(), {}
        for level in natural_order(set(labels)):
            if part := taxa.contrast.among(labels == level):
                values = taxa.values[np.isin(taxa.contrast.rows, part.rows)][:, chosen]
                tables[level] = in_full(sizes_of(values, part.comparison(), scale))
        return tables

    def sized(self, taxa: ContrastTaxa, tests: pd.DataFrame, scale: Scale) -> pd.DataFrame:
        """Several levels have no one size between them."""
        return tests

    def _labels(self) -> np.ndarray:
        if not is_number(self.values):
            return self.values.to_numpy()
        halves = self.values.groupby(places(self.values.to_numpy()) > 0)
        return halves.transform(lambda half: f"{half.min():.6g} to {half.max():.6g}").to_numpy()


class Time(Modifier):
    """Its sizes are changes within subjects, from the study's first time to its last."""

    role = "time"
    test = "change over time", "time"

    def require_testable(self, design: Design, shuffling: "Shuffling") -> Draws:
        followed = varies_within(design.subjects, self.values.to_numpy())
        draws = self.draws(design, np.arange(design.size), shuffling)
        if np.unique(design.labels[followed]).size < 2 or not draws.frame.n_contrasts:
            raise ValueError(
                "Give `subjects`, or name the time among the `confounders` instead. `time` needs "
                f"subjects that were sampled at two or more values of {self.values.name!r}, in at "
                "least two groups."
            )
        return draws

    def levels(
        self, taxa: ContrastTaxa, chosen: np.ndarray, scale: Scale
    ) -> dict[str, pd.DataFrame]:
        """The change over time on each side of the contrast."""
        changes = zip(taxa.contrast.poles, self._changes(taxa.contrast), strict=True)
        values = taxa.values[:, chosen]
        return {pole: in_full(sizes_of(values, change, scale)) for pole, change in changes}

    def sized(self, taxa: ContrastTaxa, tests: pd.DataFrame, scale: Scale) -> pd.DataFrame:
        """With the change on one side less that on the other."""
        one, other = self._changes(taxa.contrast)
        sizes = sizes_of(taxa.values, one.minus(other) if one and other else None, scale)
        tests = tests.assign(higher_in=pole_of(tests["direction"], taxa.contrast))
        effects = clearer(sizes, tests["direction"].to_numpy())
        return tests.join(effects[["effect", "lower", "upper", "effect_of"]])

    def _changes(self, contrast: Contrast) -> list[Comparison | None]:
        times = self.values.to_numpy()[contrast.rows] / np.ptp(self.values.to_numpy())
        subjects, upper = contrast.design.subjects, places(contrast.predictor) > 0
        spells = crossed(subjects, upper)
        within = times - (averaging(spells) @ times)[spells]
        return [Comparison.along(times, within * side, subjects) for side in (upper, ~upper)]


def modified(
    modifier: Modifier,
    contrasts: list[ContrastTaxa],
    hierarchy: Hierarchy,
    scale: Scale,
    shuffling: "Shuffling",
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each taxon's test in the contrast where it is clearest, and its sizes there by level."""
    families = [
        (taxa, modifier.draws(taxa.contrast.design, taxa.contrast.rows, shuffling))
        for taxa in contrasts
    ]
    tables = [
        modifier.sized(taxa, tests, scale)
        for taxa, tests in zip(contrasts, tests_of(families, shuffling.n_jobs), strict=True)
    ]
    table, strata = clearest_of(tables, [taxa.contrast for taxa in contrasts]), []
    for taxa in contrasts:
        name = taxa.contrast.name
        chosen = np.intersect1d(np.flatnonzero(table["contrast"] == name), taxa.tested)
        strata += [
            sizes.set_axis(chosen).assign(by=modifier.role, contrast=name, level=level)
            for level, sizes in modifier.levels(taxa, chosen, scale).items()
        ]
    table = table.assign(signal=signals_in(table, hierarchy)).drop(columns="direction")
    return table.add_prefix(f"{modifier.role}_"), pd.concat(strata)
