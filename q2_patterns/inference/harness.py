"""Fits learners on the training part of splits, and predicts the rest."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from q2_patterns.design.design import Design, Split
from q2_patterns.runtime.stored import stored
from q2_patterns.runtime.work import parallel_map, seeded

# The name under which the first learner is fitted and scored as if there were no confounders.
UNADJUSTED = "without allowing for confounders"
# The rounds of cross-validation that must agree before one model is called better than another.
# The later ones only confirm a lead, so a few folds will do.
REPEATS, MOST_LATER_FOLDS = 3, 3


class Predictor(Protocol):
    def predict(self, data: Any) -> np.ndarray:
        """A number for each sample, or a probability for each sample and class of the study."""


class Learner(Protocol):
    def fit(self, data: Any, design: Design, seed: int) -> Predictor:
        """Everything that is learned is learned here: normalising, selecting and tuning too.

        Parameters
        ----------
        data, design
            Of the training samples alone.
        seed
            For any chance in the fitting.

        Returns
        -------
        Predictor
        """


class Task(NamedTuple):
    """One split of one round of cross-validation. A shard is some of them."""

    repeat: int
    number: int
    split: Split


@stored
@dataclass(frozen=True)
class Fold:
    """What each model predicted for the rows that one split held out."""

    repeat: int
    number: int
    rows: np.ndarray
    predictions: dict[str, np.ndarray]


def as_tasks(splits: Sequence[Split], repeat: int = 0) -> list[Task]:
    """Numbers the splits of a round of cross-validation.

    Parameters
    ----------
    splits
        Of one round.
    repeat
        Its number. Scores are shown for round 0.

    Returns
    -------
    list of Task
    """
    return [Task(repeat, number, split) for number, split in enumerate(splits)]


def repeated_folds(
    design: Design, n_folds: int, repeats: Sequence[int], seed: int, name: str = "folds"
) -> list[Task]:
    """Deals the subjects into folds, anew for each round.

    Parameters
    ----------
    design, n_folds
        What is split, and into how many parts.
    repeats
        The numbers of the rounds. Round 0 is the one that scores are shown for.
    seed, name
        Together they fix the deals.

    Returns
    -------
    list of Task
    """
    tasks = []
    for repeat in repeats:
        # Round 0 has no key of its own, so that it is the deal of a run that has no further rounds.
        rng = seeded(seed, name, repeat) if repeat else seeded(seed, name)
        tasks += as_tasks(design.folds(n_folds, rng), repeat)
    return tasks


def later_rounds(design: Design, n_folds: int, seed: int, name: str = "folds") -> list[Task]:
    """The rounds that confirm a lead of one model over another.

    Parameters
    ----------
    design, n_folds, seed, name
        Those that `repeated_folds` was given for the first round.

    Returns
    -------
    list of Task
    """
    return repeated_folds(design, min(n_folds, MOST_LATER_FOLDS), range(1, REPEATS), seed, name)


def cross_predict(
    learners: Mapping[str, Learner],
    data: Any,
    design: Design,
    tasks: Sequence[Task],
    seed: int,
    n_jobs: int | str = 1,
    *,
    prepare: Callable[[Any, Design, Task], Any] | None = None,
    note: Callable[[Any, Any, Task], Any] | None = None,
) -> tuple[list[Fold], list[Any]]:
    """Fits every learner on the training part of every task, and predicts the rest.

    Parameters
    ----------
    learners
        By name. The first is the delivered one, which is also fitted as `UNADJUSTED` if there are
        confounders.
    design, tasks, seed, n_jobs
        Of all the samples; the splits; the seed of every fit; and the threads.
    data
        Anything that `data[rows]` takes samples from.
    prepare
        `prepare(training, design, task)` gives what the learners of a fold are fitted on, so that
        they can share an embedding or sorted columns. Models predict from plain `data[rows]`.
    note
        `note(model, prepared, task)` keeps something of the first learner's model in each fold.

    Returns
    -------
    folds, notes : list
        One of each for each task.
    """
    entries = [(name, learner, False) for name, learner in learners.items()]
    if design.adjusted:
        entries.append((UNADJUSTED, entries[0][1], True))

    def hold_out(task: Task) -> tuple[Fold, Any]:
        train, test = task.split
        own, training, testing = design.take(train), data[train], data[test]
        prepared = training if prepare is None else prepare(training, own, task)
        predictions: dict[str, np.ndarray] = {}
        noted = None
        for name, learner, unadjusted in entries:
            if unadjusted and task.repeat:
                continue
            model = learner.fit(prepared, own.without_confounders() if unadjusted else own, seed)
            if note is not None and not predictions:
                noted = note(model, prepared, task)
            predictions[name] = model.predict(testing)
        return Fold(task.repeat, task.number, test, predictions), noted

    done = parallel_map(hold_out, tasks, n_jobs, "Folds")
    return [fold for fold, _ in done], [noted for _, noted in done]


def one_fold(predictions: Mapping[str, np.ndarray]) -> list[Fold]:
    """Lets `score` take predictions that were made out of bag, or for a new cohort.

    Parameters
    ----------
    predictions
        Of every sample, by model.

    Returns
    -------
    list of Fold
    """
    n_samples = len(next(iter(predictions.values())))
    return [Fold(0, 0, np.arange(n_samples), dict(predictions))]


def pooled(folds: Sequence[Fold]) -> list[dict[str, np.ndarray]]:
    """Joins the folds of each round.

    Parameters
    ----------
    folds
        In any order.

    Returns
    -------
    list of dict
        For each round in turn, each model's held-out predictions in the order of the samples.
    """
    rounds = []
    in_order = sorted(folds, key=lambda fold: (fold.repeat, fold.number))
    for _, members in itertools.groupby(in_order, key=lambda fold: fold.repeat):
        parts = list(members)
        order = np.argsort(np.concatenate([part.rows for part in parts]))
        rounds.append(
            {
                model: np.concatenate([part.predictions[model] for part in parts])[order]
                for model in parts[0].predictions
            }
        )
    return rounds
