"""The design of a study. Nothing else splits, shuffles or resamples its samples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from q2_patterns.design.chance import Chance
from q2_patterns.design.codes import (
    averaging,
    cross_counts,
    crossed,
    first_rows,
    in_order_of_first_rows,
    members,
    varies_within,
)
from q2_patterns.design.confounders import Adjustment, adjustment_for, no_adjustment
from q2_patterns.design.draws import Draws, flips_of_all
from q2_patterns.design.folds import deal_samples
from q2_patterns.design.frame import Frame
from q2_patterns.design.outcomes import Classes, Numbers, Outcome
from q2_patterns.design.sampling import evenly_sampled
from q2_patterns.design.shuffles import Shuffles
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.design.strata import cut_strata
from q2_patterns.design.weights import fitting_weights
from q2_patterns.runtime.stored import stored

Result = TypeVar("Result")


class Split(NamedTuple):
    train: np.ndarray
    test: np.ndarray


@stored
@dataclass(frozen=True)
class Design:
    """What is known of samples besides their features. Make one with `Design.of`.

    Linear tests see the samples through `frame`, and take their null from `draws`. Other statistics
    take theirs from `shuffles`. Either way, labels move only within a *stratum*, whose subjects are
    alike in their study and confounders.
    """

    outcome: Classes | Numbers | None
    subjects: np.ndarray  # Codes without gaps. Where none are known, each sample has its own.
    studies: np.ndarray | None
    confounders: Adjustment  # The studies are among them.
    strata: np.ndarray
    adjusted: bool  # Whether there are confounders besides the studies.

    @classmethod
    def of(
        cls,
        outcome: Outcome | int,
        subjects: np.ndarray | None = None,
        *,
        studies: np.ndarray | None = None,
        categories: Sequence[np.ndarray] = (),
        numbers: Sequence[np.ndarray] = (),
    ) -> "Design":
        """Models the confounders, and cuts the strata.

        Parameters
        ----------
        outcome
            For samples without one, their number.
        subjects, studies
            Codes for each sample.
        categories, numbers
            The confounders.

        Returns
        -------
        Design
        """
        known = None if isinstance(outcome, int) else outcome
        size = outcome if isinstance(outcome, int) else outcome.labels.size
        subjects = np.arange(size) if subjects is None else crossed(subjects)
        plain = no_adjustment(size)
        design = cls(known, subjects, studies, plain, plain.cells, bool([*categories, *numbers]))
        # The category with the most levels is the one that indicators would serve worst.
        categories = sorted(map(crossed, categories), key=lambda codes: -codes.max())
        categories = categories if studies is None else [studies, *categories]
        if not [*categories, *numbers]:
            return design
        confounders = adjustment_for(categories, numbers, subjects, known)
        design = replace(design, confounders=confounders, strata=confounders.cells)
        if known is None or not confounders.columns.size:
            return design
        first = first_rows(design.spells)
        apart = crossed(confounders.cells, design.varies)[first]
        by_spell = Adjustment(apart, averaging(design.spells) @ confounders.columns)
        return replace(design, strata=cut_strata(by_spell, known.columns[first])[design.spells])

    @classmethod
    def of_classes(cls, codes: np.ndarray, subjects: np.ndarray | None = None) -> "Design":
        """For classes that have no names but their codes.

        Parameters
        ----------
        codes, subjects
            Each sample's class, and its subject if known.

        Returns
        -------
        Design
        """
        codes = np.asarray(codes, dtype=np.int64)
        return cls.of(Classes(tuple(map(str, range(codes.max() + 1))), codes), subjects)

    @property
    def size(self) -> int:
        return self.subjects.size

    @property
    def n_subjects(self) -> int:
        return int(self.subjects.max()) + 1

    @property
    def numeric(self) -> bool:
        return isinstance(self.outcome, Numbers)

    @property
    def labels(self) -> np.ndarray:
        """Each sample's class code or number."""
        assert self.outcome is not None
        return self.outcome.labels

    @property
    def classes(self) -> Classes:
        assert isinstance(self.outcome, Classes)
        return self.outcome

    @property
    def class_names(self) -> tuple[str, ...]:
        """Of the whole study, whether or not these samples hold them all."""
        return self.classes.names

    @property
    def groups(self) -> np.ndarray:
        """Each sample's class, or the quartile of its number; zeros without an outcome."""
        return 0 * self.subjects if self.outcome is None else self.outcome.groups

    def take(self, rows: np.ndarray) -> "Design":
        """The design of some samples, with the terms and strata that were chosen for all.

        Parameters
        ----------
        rows
            The samples to keep, in their new order.

        Returns
        -------
        Design
        """
        return Design(
            None if self.outcome is None else self.outcome.with_labels(self.labels[rows]),
            crossed(self.subjects[rows]),
            None if self.studies is None else self.studies[rows],
            self.confounders.take(rows),
            crossed(self.strata[rows]),
            self.adjusted,
        )

    def relabelled(self, labels: np.ndarray) -> "Design":
        """With a row of `shuffles` for its labels.

        Parameters
        ----------
        labels
            One for each sample.

        Returns
        -------
        Design
        """
        assert self.outcome is not None
        return replace(self, outcome=self.outcome.with_labels(labels))

    def without_confounders(self) -> "Design":
        """For showing what allowing for them changed."""
        return Design.of(self.outcome or self.size, self.subjects, studies=self.studies)

    def ignoring_confounders(self, analyse: Callable[["Design"], Result]) -> Result | None:
        """What `analyse` gives `without_confounders`; None if there are none to ignore.

        Parameters
        ----------
        analyse
            Any analysis of a design.

        Returns
        -------
        Result or None
        """
        return analyse(self.without_confounders()) if self.adjusted else None

    @cached_property
    def varies(self) -> np.ndarray:
        """Whether each sample's subject has several labels."""
        return varies_within(self.subjects, self.labels)

    @cached_property
    def spells(self) -> np.ndarray:
        """A code for the samples of one subject that have one label."""
        if self.outcome is None:
            return np.arange(self.size)
        return in_order_of_first_rows(crossed(self.subjects, self.labels))

    def weights(self, by_subject: bool = False) -> np.ndarray:
        """Weights for fitting: studies weigh the same, and so do a stratum's classes.

        Parameters
        ----------
        by_subject
            Whether the samples of a subject that have one label share one sample's weight.

        Returns
        -------
        np.ndarray
            One for each sample, with a mean of 1.
        """
        return fitting_weights(self, by_subject)

    # The frame and the draw

    @cached_property
    def even_rows(self) -> np.ndarray:
        """The samples that tests use: all, unless one group's subjects were sampled more often."""
        if self.outcome is None:
            return np.arange(self.size)
        return evenly_sampled(self.subjects, self.groups, ~self.varies)

    @cached_property
    def frame(self) -> Frame:
        """For testing the outcome. Whether a subject's outcome varies is allowed for too."""
        assert self.outcome is not None
        columns = np.column_stack([self.confounders.columns, self.varies])
        cells = self.confounders.cells
        return Frame(self.outcome.columns, self.subjects, cells, columns, self.even_rows)

    @cached_property
    def _chance(self) -> Chance:
        return Chance(self)

    def draws(self, permutations: int, rng: np.random.Generator) -> Draws:
        """The null of any linear test of the outcome.

        Parameters
        ----------
        permutations
            How many to draw. If there are no more than that, all of them are given.
        rng
            One seed gives the same draws to every test of a design.

        Returns
        -------
        Draws
        """
        return self._chance.draws(permutations, rng)

    def interaction_draws(
        self, other: np.ndarray, allowed: np.ndarray, permutations: int, rng: np.random.Generator
    ) -> Draws:
        """The null of a test of whether the outcome's effect hangs on something else.

        The products of the two are tested, each alone is allowed for, and every subject is flipped.

        Parameters
        ----------
        other
            Samples x columns, such as the place of time or the indicators of a category.
        allowed
            Further columns to allow for, such as a curve over time that all subjects share.
        permutations, rng
            As for `draws`.

        Returns
        -------
        Draws
        """
        assert self.outcome is not None
        own = self.outcome.columns
        products = (own[:, :, None] * other[:, None, :]).reshape(self.size, -1)
        columns = np.hstack([self.confounders.columns, own, other, allowed])
        frame = Frame(products, self.subjects, self.confounders.cells, columns)
        return flips_of_all(frame, permutations, rng)

    def shuffles(self, permutations: int, rng: np.random.Generator) -> Shuffles:
        """The null of a statistic that is not linear, and so needs real labels.

        A subject with several classes has them swapped. A number that varies within subjects has
        its real values dealt out in the order of a draw. Where groups were sampled unevenly, take
        `even_rows` first.

        Parameters
        ----------
        permutations, rng
            As for `draws`.

        Returns
        -------
        Shuffles
        """
        return self._chance.shuffles(permutations, rng)

    @property
    def least_p(self) -> float:
        """The p-value of a perfect difference, by every labelling that draws can reach."""
        return self._chance.least_p

    @property
    def can_tell(self) -> bool:
        return self.least_p <= SIGNIFICANT

    # Folds and resamples

    @property
    def subjects_by_group(self) -> np.ndarray:
        """How many subjects have a sample in each of `groups`."""
        return np.count_nonzero(cross_counts(self.subjects, self.groups), axis=0)

    @property
    def most_folds(self) -> int:
        """With more, some fold would lack a class, or be empty."""
        if not isinstance(self.outcome, Classes):
            return self.n_subjects
        counts = self.subjects_by_group
        return int(counts[counts > 0].min())

    def folds(self, n_folds: int, rng: np.random.Generator) -> list[Split]:
        """Subjects stay whole, and the outcome is spread as evenly as can be.

        Parameters
        ----------
        n_folds
            At most `most_folds`.
        rng
            The source of chance.

        Returns
        -------
        list of Split
        """
        cells = self.confounders.cells * self.adjusted
        return _leaving_out(deal_samples(self.subjects, self.groups, cells, n_folds, rng))

    def leave_one_subject_out(self) -> list[Split]:
        return _leaving_out(self.subjects)

    def leave_one_study_out(self) -> list[Split]:
        assert self.studies is not None
        return _leaving_out(self.studies)

    def subsample(self, fraction: float, rng: np.random.Generator) -> np.ndarray:
        """Sorted rows of `fraction` of the subjects (at least one) of each group in each study.

        A subject with several groups goes by its commonest.

        Parameters
        ----------
        fraction
            Of the subjects.
        rng
            The source of chance.

        Returns
        -------
        np.ndarray
        """
        groups = self.groups if self.studies is None else crossed(self.studies, self.groups)
        drawn = np.zeros(self.n_subjects, dtype=bool)
        for alike in members(cross_counts(self.subjects, groups).argmax(axis=1)):
            drawn[rng.permutation(alike)[: max(1, round(fraction * alike.size))]] = True
        return np.flatnonzero(drawn[self.subjects])

    def bootstrap(self, n_resamples: int, rng: np.random.Generator) -> np.ndarray:
        """How often each sample (columns) is drawn when subjects are drawn with replacement.

        Parameters
        ----------
        n_resamples, rng
            How many to draw, and from what.

        Returns
        -------
        np.ndarray
            Resamples x samples.
        """
        count = self.n_subjects
        draws = rng.integers(count, size=(n_resamples, count))
        return np.array([np.bincount(draw, minlength=count) for draw in draws])[:, self.subjects]


def _leaving_out(parts: np.ndarray) -> list[Split]:
    return [Split(np.flatnonzero(parts != parts[rows[0]]), rows) for rows in members(parts)]
