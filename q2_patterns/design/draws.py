"""The draw: what the outcome might have been, had it nothing to do with the features.

Subjects with one label swap labels within their strata. A subject whose outcome varies is flipped,
whole, about what the confounders predict. That keeps the order of its samples, so an outcome and a
community that both drift are not taken to follow each other.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from q2_patterns.design.codes import crossed, first_rows
from q2_patterns.design.frame import NOISE, Frame
from q2_patterns.design.shuffles import count_labellings, shuffle_within
from q2_patterns.design.significance import SIGNIFICANT, permutation_p
from q2_patterns.runtime.memory import require_memory
from q2_patterns.runtime.work import blocks

# Of draws x tested columns x rows or features, in one task.
VALUES_AT_ONCE, MOST_DRAWS_AT_ONCE = 4_000_000, 250


@dataclass(frozen=True)
class Draws:
    """The real outcome first, and then the draws. When `exact`, those are all that there are."""

    frame: Frame
    # Draws x rows: the row whose `frame.tested` each row takes.
    donors: np.ndarray
    flips: np.ndarray  # Draws x subjects.
    exact: bool
    description: str
    # The p-value of a perfect difference, however many draws were made.
    least_p: float

    @property
    def count(self) -> int:
        """Of the draws alone."""
        return len(self.donors) - 1

    @property
    def can_tell(self) -> bool:
        return self.least_p <= SIGNIFICANT

    def pieces(self, width: int = 0) -> list[slice]:
        """Cuts the draws into tasks that fit in memory.

        Parameters
        ----------
        width
            The most numbers that a task holds for one contrast, such as its features.

        Returns
        -------
        list of slice
            For `tested` and `contrasts`.
        """
        n_rows, n_columns = self.frame.tested.shape
        size = VALUES_AT_ONCE // (n_columns * max(n_rows, width))
        return blocks(self.count + 1, min(size, MOST_DRAWS_AT_ONCE))

    def tested(self, piece: slice = slice(None)) -> np.ndarray:
        """The drawn outcomes, before framing.

        Parameters
        ----------
        piece
            Which draws; by default all, with the real outcome first.

        Returns
        -------
        np.ndarray
            Draws x rows x columns.
        """
        drawn = self.frame.tested[self.donors[piece]]
        if self.flips.any():
            drawn -= 2 * self.flips[piece][:, self.frame.subjects, None] * self.frame.residuals
        return drawn

    def contrasts(self, piece: slice = slice(None)) -> np.ndarray:
        """The drawn outcomes, as `Frame.contrasts` gives them.

        Parameters
        ----------
        piece
            Which draws; by default all, with the real outcome first.

        Returns
        -------
        np.ndarray
            Draws x rows x columns.
        """
        return self.frame.contrasts(self.tested(piece))

    def p_value(self, statistics: np.ndarray) -> float:
        """The share of the draws that do at least as well as the real outcome.

        Parameters
        ----------
        statistics
            One for the real outcome, and then one for each draw. Larger is further from chance.

        Returns
        -------
        float
        """
        return float(permutation_p(statistics[0], statistics[1:], self.exact))


def draw(
    frame: Frame,
    movers: np.ndarray,
    groups: Sequence[np.ndarray],
    flipped: np.ndarray,
    permutations: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Shuffles and flips; every combination of them instead, if they number no more.

    Parameters
    ----------
    frame
        Its rows with equal `tested` values have one label.
    movers
        For each row, a code that it shares with the rows whose label moves with it.
    groups
        The movers that swap labels among themselves.
    flipped
        Whether each subject is flipped.
    permutations, rng
        How many to draw, and from what.

    Returns
    -------
    donors, flips, exact
        As in `Draws`.
    """
    require_memory(
        12 * permutations * frame.size, f"{permutations:,} shuffles", "Lower `permutations`."
    )
    labels = crossed(*frame.tested.T)
    own = first_rows(labels).astype(np.int32)[labels][first_rows(movers)]
    n_flipped = int(flipped.sum())
    exact = count_labellings(own, groups) << n_flipped <= permutations
    if exact:
        shuffled = shuffle_within(own, groups, permutations, rng, every=True)
        signs = np.array(list(itertools.product((False, True), repeat=n_flipped)), dtype=bool)
        shuffled, signs = shuffled.repeat(len(signs), axis=0), np.tile(signs, (len(shuffled), 1))
    else:
        shuffled = shuffle_within(own, groups, permutations, rng, every=False)
        signs = rng.integers(2, size=(permutations, n_flipped), dtype=bool)
    flips = np.zeros((len(signs) + 1, flipped.size), dtype=bool)
    flips[1:, flipped] = signs
    return np.vstack([own, shuffled]).take(movers, axis=1), flips, exact


def flips_of_all(frame: Frame, permutations: int, rng: np.random.Generator) -> Draws:
    """Draws for columns that no subject has a single label of, such as an interaction's."""
    flipped = np.bincount(frame.subjects, (frame.residuals**2).sum(axis=1)) > NOISE
    donors, flips, exact = draw(frame, np.arange(frame.size), [], flipped, permutations, rng)
    count = f"all {len(donors) - 1:,} possible" if exact else f"{len(donors) - 1:,}"
    least_p = min(2 / 2 ** int(flipped.sum()), 1.0)
    return Draws(frame, donors, flips, exact, f"{count} flips of whole subjects", least_p)
