"""The design of a study. Nothing else splits, shuffles or resamples its samples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from q2_patterns.design.codes import (
    averaging,
    cross_counts,
    crossed,
    first_rows,
    members,
    varies_within,
)
from q2_patterns.design.confounders import Adjustment, adjustment_for, no_adjustment
from q2_patterns.design.folds import deal_subjects
from q2_patterns.design.outcomes import Classes, Numbers, Outcome
from q2_patterns.design.shuffles import Shuffles, count_labellings, count_renamings, shuffle_within
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.design.strata import cut_strata, slopes_matter
from q2_patterns.design.units import even_averaging
from q2_patterns.runtime.memory import require_memory
from q2_patterns.runtime.stored import stored

Values = TypeVar("Values", np.ndarray, sparse.csr_matrix)

# Folds spread each class evenly over so many cells of the confounders at most.
MOST_CELLS_IN_FOLDS = 20
# A sample with nothing to be compared with weighs next to nothing, but its class stays known.
UNMATCHED_WEIGHT = 1e-6


class Split(NamedTuple):
    train: np.ndarray
    test: np.ndarray


@stored
@dataclass(frozen=True)
class Design:
    """What is known of samples besides their features. Make one with `Design.of`.

    A *unit* is the samples of one subject that have one label. Shuffles move units: within their
    subject if it has several, and otherwise among the units of their *stratum*, which are alike in
    their study and confounders.
    """

    outcome: Classes | Numbers | None
    subjects: np.ndarray  # Codes without gaps. Where none are known, each sample has its own.
    studies: np.ndarray | None
    confounders: Adjustment  # The studies are among them.
    strata: np.ndarray
    adjusted: bool  # Whether there are confounders besides the studies.
    averaged: bool = False  # Whether these are the `units` of more samples.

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
        """For samples without an outcome, give their number. The last two are the confounders."""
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
        labels = None if known is None else known.labels
        confounders = adjustment_for(categories, numbers, design._unit_codes, labels)
        design = replace(design, confounders=confounders, strata=confounders.cells)
        if known is None or not confounders.columns.size:
            return design
        units = design.units
        strata = cut_strata(units.confounders, known.columns(units.labels))
        return replace(design, strata=strata[design._unit_codes])

    @classmethod
    def of_classes(cls, codes: np.ndarray, subjects: np.ndarray | None = None) -> "Design":
        """For classes that have no names but their codes."""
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
        return Design(
            None if self.outcome is None else self.outcome.with_labels(self.labels[rows]),
            crossed(self.subjects[rows]),
            None if self.studies is None else self.studies[rows],
            self.confounders.take(rows),
            crossed(self.strata[rows]),
            self.adjusted,
        )

    def relabelled(self, labels: np.ndarray) -> "Design":
        """With a row of `shuffles` for its labels."""
        assert self.outcome is not None
        return replace(self, outcome=self.outcome.with_labels(labels))

    def without_confounders(self) -> "Design":
        """For showing what allowing for them changed."""
        return Design.of(self.outcome or self.size, self.subjects, studies=self.studies)

    # Units

    @cached_property
    def _unit_codes(self) -> np.ndarray:
        """Numbered in the order of their first samples. Without an outcome, each is a sample."""
        if self.outcome is None:
            return np.arange(self.size)
        codes = crossed(self.subjects, self.labels)
        return crossed(first_rows(codes)[codes])

    @cached_property
    def units(self) -> "Design":
        """The design of the units, whose values `unit_means` gives. Its shuffles are ours."""
        if self._unit_codes.max() + 1 == self.size:
            return self
        first = self.take(first_rows(self._unit_codes))
        columns = self.unit_means(self.confounders.columns)
        confounders = Adjustment(first.confounders.cells, columns)
        return replace(first, confounders=confounders, averaged=True)

    def unit_means(self, values: Values) -> Values:
        """The mean row of each unit. For a kernel, apply it to both sides."""
        several = self._unit_codes.max() + 1 < self.size
        return self._averaging @ values if several else values

    def unit_averaging(self) -> sparse.csr_matrix:
        """Units x samples: the plain mean of all of each unit's samples, however many."""
        return averaging(self._unit_codes)

    @property
    def even_rows(self) -> np.ndarray:
        """The rows behind `unit_means`: all, unless one group was sampled more often."""
        return np.unique(self._averaging.indices)

    @cached_property
    def _averaging(self) -> sparse.csr_matrix:
        return even_averaging(self._unit_codes, self.groups)

    @cached_property
    def _changes_label(self) -> np.ndarray:
        """Whether each sample's subject has several labels."""
        return varies_within(self.subjects, self.labels)

    # Confounders

    @cached_property
    def adjustment(self) -> Adjustment:
        """Takes out of values the mean, the confounders, and subjects that have several labels."""
        own = np.where(self._changes_label, self.subjects, -1)
        return Adjustment(crossed(self.confounders.cells, own), self.confounders.columns)

    def contrasts(self, labellings: np.ndarray) -> np.ndarray:
        """What `adjustment` leaves of each labelling, as orthonormal columns Y.

        The result is labellings x samples x columns. The sum of squares that a labelling explains
        is |Y'x|^2 for a feature x, and the trace of Y'GY for a kernel G. Use it on `units`.
        """
        assert self.outcome is not None
        columns = self.outcome.columns(labellings).transpose(1, 0, 2)
        left = self.adjustment.residuals(columns.reshape(self.size, -1))
        left = left.reshape(columns.shape).transpose(1, 0, 2)
        sizes, turns = np.linalg.eigh(left.transpose(0, 2, 1) @ left)
        return left @ (turns / np.sqrt(np.where(sizes > 1e-9, sizes, np.inf))[:, None, :])

    def weights(self, by_subject: bool = False) -> np.ndarray:
        """For fitting, with a mean of 1: studies weigh the same, and so do a stratum's classes.

        With `by_subject`, the samples of a unit share one sample's weight.
        """
        weights = np.ones(self.size)
        if by_subject:
            weights /= np.bincount(self._unit_codes)[self._unit_codes]
        if isinstance(self.outcome, Classes):
            cells = crossed(self.strata, self.labels)
            weights /= np.bincount(cells, weights)[cells]
            if self.adjusted:
                # A stratum says as much as its smallest classes allow.
                scarcity = np.bincount(self.strata, weights / np.bincount(cells)[cells])
                mixed = varies_within(self.strata, self.labels)
                weights *= np.where(mixed, 1, UNMATCHED_WEIGHT) / scarcity[self.strata]
        if self.studies is not None:
            weights /= np.bincount(self.studies, weights)[self.studies]
        return weights / weights.mean()

    # Shuffles

    @cached_property
    def _exchangeable(self) -> list[np.ndarray]:
        """The groups of `units` that swap labels among themselves."""
        if self.units is not self:
            return self.units._exchangeable
        assert self.outcome is not None
        changing, alike = self._changes_label, self.strata
        if changing.any():
            rows = np.flatnonzero(changing)
            # Strata are narrow, and must not part a subject's few units for no reason.
            if not slopes_matter(
                self.adjustment.take(rows), self.outcome.columns(self.labels)[rows]
            ):
                alike = np.where(changing, self.confounders.cells, self.strata)
        return members(crossed(np.where(changing, self.subjects, self.n_subjects), alike))

    def shuffles(self, permutations: int, rng: np.random.Generator) -> Shuffles:
        """Shuffled labels of the samples; every labelling instead, if they number no more."""
        labels = self.units.labels if self.numeric else self.units.labels.astype(np.int16)
        require_memory(
            3 * permutations * self.size * labels.itemsize,
            f"{permutations:,} shuffles",
            "Lower `permutations`.",
        )
        shuffled, exact = shuffle_within(labels, self._exchangeable, permutations, rng)
        count = f"{len(shuffled):,}"
        what = f"all {count} possible labellings" if exact else f"{count} shuffles of the labels"
        return Shuffles(shuffled.take(self._unit_codes, axis=1), exact, what + self._scheme())

    def _scheme(self) -> str:
        ways = []
        if self._changes_label.any():
            ways.append("within subjects")
        if (self.averaged or self.n_subjects < self.size) and not self._changes_label.all():
            ways.append(
                "between subjects that have one label" if ways else "between whole subjects"
            )
        scheme = ", " + " and ".join(ways) if ways else ""
        if self.adjusted:
            return f"{scheme}, among samples that are alike in the confounders"
        return scheme if self.studies is None else f"{scheme}, within studies"

    @cached_property
    def least_p(self) -> float:
        """The p-value of a perfect difference, by every labelling that shuffles can reach."""
        labels, groups = self.units.labels, self._exchangeable
        # A number's mirror image follows the features as well as the number does.
        ties = 2 if self.numeric else count_renamings(labels, groups)
        return min(ties / count_labellings(labels, groups), 1.0)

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
        """Subjects stay whole, and the outcome is spread as evenly as can be."""
        counts, cells = cross_counts(self.subjects, self.groups), self.confounders.cells
        if self.adjusted and 0 < cells.max() < MOST_CELLS_IN_FOLDS:
            by_cell = cross_counts(self.subjects, crossed(self.groups, cells))
            # A cell too small to reach every fold would only unsettle the classes.
            counts = np.hstack([counts, by_cell[:, np.count_nonzero(by_cell, axis=0) >= n_folds]])
        return _leaving_out(deal_subjects(counts, n_folds, rng)[self.subjects])

    def leave_one_subject_out(self) -> list[Split]:
        return _leaving_out(self.subjects)

    def leave_one_study_out(self) -> list[Split]:
        assert self.studies is not None
        return _leaving_out(self.studies)

    def subsample(self, fraction: float, rng: np.random.Generator) -> np.ndarray:
        """Sorted rows of `fraction` of the subjects (at least one) of each group in each study.

        A subject with several groups goes by its commonest.
        """
        groups = self.groups if self.studies is None else crossed(self.studies, self.groups)
        drawn = np.zeros(self.n_subjects, dtype=bool)
        for alike in members(cross_counts(self.subjects, groups).argmax(axis=1)):
            drawn[rng.permutation(alike)[: max(1, round(fraction * alike.size))]] = True
        return np.flatnonzero(drawn[self.subjects])

    def bootstrap(self, n_resamples: int, rng: np.random.Generator) -> np.ndarray:
        """How often each sample (columns) is drawn when subjects are drawn with replacement."""
        count = self.n_subjects
        draws = rng.integers(count, size=(n_resamples, count))
        return np.array([np.bincount(draw, minlength=count) for draw in draws])[:, self.subjects]


def _leaving_out(parts: np.ndarray) -> list[Split]:
    return [Split(np.flatnonzero(parts != parts[rows[0]]), rows) for rows in members(parts)]
