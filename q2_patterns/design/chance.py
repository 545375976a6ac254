"""Which labels of a design could have fallen otherwise by chance, and in how many ways."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.stats import rankdata

from q2_patterns.design.codes import averaging, crossed, first_rows, members
from q2_patterns.design.confounders import Adjustment
from q2_patterns.design.draws import Draws, draw
from q2_patterns.design.shuffles import Shuffles, count_labellings, count_renamings, shuffle_within
from q2_patterns.design.strata import slopes_matter
from q2_patterns.runtime.memory import require_memory

if TYPE_CHECKING:
    from q2_patterns.design.design import Design

# Ten flips give 1,024 labellings, about as many as the default draws. Fewer subjects with three or
# more classes each are shuffled within themselves instead, which gives far more.
FEWEST_FLIPPED_WITH_SEVERAL_CLASSES = 10


class Chance:
    """The workings of `Design.draws`, `Design.shuffles` and `Design.least_p`."""

    def __init__(self, design: "Design") -> None:
        assert design.outcome is not None
        self._design, self._first = design, first_rows(design.spells)
        # These are by spell.
        self._labels, self._tested = design.labels[self._first], design.outcome.columns[self._first]
        self._varies = design.varies[self._first]
        # By subject.
        self._flipped = design.varies[first_rows(design.subjects)]
        if self._tested.shape[1] > 1 and self._flipped.sum() < FEWEST_FLIPPED_WITH_SEVERAL_CLASSES:
            self._flipped[:] = False

    def draws(self, permutations: int, rng: np.random.Generator) -> Draws:
        frame, flipping = self._design.frame, bool(self._flipped.any())
        movers, groups = self._design.spells[frame.samples], self._exchangeable(not flipping)
        donors, flips, exact = draw(frame, movers, groups, self._flipped, permutations, rng)
        described = self._described(len(donors) - 1, exact, flipping)
        return Draws(frame, donors, flips, exact, described, self.least_p)

    def shuffles(self, permutations: int, rng: np.random.Generator) -> Shuffles:
        design = self._design
        require_memory(
            24 * permutations * design.size, f"{permutations:,} shuffles", "Lower `permutations`."
        )
        if design.numeric and self._flipped.any():
            return self._dealt(self.draws(permutations, rng))
        labels = self._labels if design.numeric else self._labels.astype(np.int16)
        groups = self._exchangeable(within_subjects=True)
        exact = count_labellings(labels, groups) <= permutations
        shuffled = shuffle_within(labels, groups, permutations, rng, every=exact)
        described = self._described(len(shuffled), exact, flipping=False)
        return Shuffles(shuffled.take(design.spells, axis=1), exact, described)

    @cached_property
    def least_p(self) -> float:
        n_flipped = int(self._flipped.sum())
        groups = self._exchangeable(within_subjects=not n_flipped)
        # A mirror image follows the features as well as the real outcome does.
        ties = 2 if self._design.numeric or not groups else count_renamings(self._labels, groups)
        if n_flipped:
            ties = min(ties, 2)
        return min(ties / (count_labellings(self._labels, groups) << n_flipped), 1.0)

    def _dealt(self, draws: Draws) -> Shuffles:
        """The number's real values, in the order of each draw. Equal draws get equal values."""
        design, frame = self._design, draws.frame
        # A sample that the frame left out follows another of its subject's.
        row_of_subject = np.empty(design.n_subjects, dtype=np.int64)
        row_of_subject[frame.subjects] = np.arange(frame.size)
        rows = row_of_subject[design.subjects]
        rows[frame.samples] = np.arange(frame.size)
        ranks = rankdata(draws.tested(slice(1, None))[:, rows, 0].round(9), axis=1)
        values = np.sort(design.labels)[ranks.astype(int) - 1]
        return Shuffles(values, draws.exact, draws.description)

    def _exchangeable(self, within_subjects: bool) -> list[np.ndarray]:
        """The groups of spells that swap labels among themselves."""
        design, varies = self._design, self._varies
        subjects, strata = design.subjects[self._first], design.strata[self._first]
        if within_subjects and varies.any():
            columns = averaging(design.spells) @ design.confounders.columns
            model = Adjustment(subjects, columns).take(np.flatnonzero(varies))
            # Strata are narrow, and must not part a subject's few classes for no reason.
            if not slopes_matter(model, self._tested[varies]):
                strata = np.where(varies, 0, strata)
        groups = members(crossed(np.where(varies, subjects, design.n_subjects), strata))
        return [group for group in groups if within_subjects or not varies[group[0]]]

    def _described(self, count: int, exact: bool, flipping: bool) -> str:
        design, ways = self._design, []
        if self._varies.any():
            ways.append(
                "by flipping whole subjects whose outcome varies" if flipping else "within subjects"
            )
        if design.n_subjects < design.size and not self._varies.all():
            ways.append(
                "between subjects that have one label" if ways else "between whole subjects"
            )
        words = (
            f"all {count:,} possible labellings" if exact else f"{count:,} shuffles of the labels"
        )
        if ways:
            words += ", " + " and ".join(ways)
        if design.adjusted:
            return f"{words}, among samples that are alike in the confounders"
        return words if design.studies is None else f"{words}, within studies"
