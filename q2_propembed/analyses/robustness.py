"""How much each representation's score depends on the forest's settings and on its size."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from q2_patterns.design.design import Design
from q2_patterns.inference.class_metrics import auroc
from q2_patterns.inference.harness import UNADJUSTED, Task, pooled
from q2_patterns.inference.intervals import WIDENING, clear_side, interval
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.runtime.work import parallel_map, seeded
from q2_patterns.study import Record
from q2_propembed.algorithms.profiles import Profiles
from q2_propembed.algorithms.representations import ColumnGroup, TrainingProfiles
from q2_propembed.algorithms.tuning import Grid, GridForests, GrownGrid
from q2_propembed.analyses.training import TrainingSet
from q2_propembed.analyses.validation import FOLDS, MANY_SUBJECTS, hold_out, outer_tasks

GRID_COLUMNS = ("representation", "dimensions", "depth", "trees", "case_weight", "auroc")
# Fewer than for one model, since each is taken at every point of the grid.
RESAMPLES = 200
# Half the work of five, and a large study still leaves hundreds of subjects to train on.
LARGE_STUDY_FOLDS = 3
# A representation and its number of dimensions, which is 0 for counts.
Sized = tuple[str, int]


@stored
@dataclass(frozen=True)
class Robustness:
    grid: pd.DataFrame
    means: pd.DataFrame  # model, value, lower, upper: the AUROC averaged over the grid
    differences: pd.DataFrame  # model, baseline, value, lower, upper: of those means
    record: Record
    # The rows of `differences` in which the embedding is ahead, or behind, in repeated folds.
    ahead: tuple[int, ...] = ()
    behind: tuple[int, ...] = ()
    # By model, the mean AUROC were the confounders ignored.
    unadjusted: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_columns(self.grid, "the grid", *GRID_COLUMNS)


@dataclass(frozen=True)
class _GrownOn:
    group: ColumnGroup
    grown: GrownGrid

    def predict(self, data: Profiles) -> np.ndarray:
        return self.grown.predict(self.group.values(data))


@dataclass(frozen=True)
class _ForestsOn:
    representation: str
    forests: GridForests

    def fit(self, data: TrainingProfiles, design: Design, seed: int) -> _GrownOn:
        group = data.group(self.representation)
        return _GrownOn(group, self.forests.fit(group.values(data.profiles), design, seed))


def scan_grid(
    trainings: Mapping[int, TrainingSet],
    grid: Grid,
    folds: int | None,
    seed: int,
    n_jobs: int | str = 1,
) -> Robustness:
    """`trainings` are by number of dimensions, and hold the same samples."""
    first, *others = trainings.values()
    is_large = first.design.n_subjects >= MANY_SUBJECTS
    tasks, scheme = outer_tasks(first.study, folds, seed, LARGE_STUDY_FOLDS if is_large else FOLDS)

    def scan(model: Sized, some: Sequence[Task]) -> list[dict[str, np.ndarray]]:
        """For each round of these tasks, the held-out votes at every point of the grid."""
        name, size = model
        training = trainings.get(size, first)
        learners = {"grid": _ForestsOn(name, GridForests(grid, first.positive))}
        return pooled(hold_out(training, learners, some, training.source(size), seed, n_jobs)[0])

    first_round, later = (
        [task for task in tasks if (task.repeat > 0) == is_later] for is_later in (False, True)
    )
    counts = "counts", 0
    models = [(name, size) for name in ("embedding", "PCA") for size in trainings] + [counts]
    votes = {model: scan(model, first_round)[0] for model in models}
    aurocs = {model: _aurocs(first, votes[model]["grid"], seed, n_jobs) for model in models}
    means = {model: by_point.mean(axis=0) for model, by_point in aurocs.items()}
    pairs = [
        (("embedding", size), rival) for size in trainings for rival in (("PCA", size), counts)
    ]
    leads = [means[one] - means[other] for one, other in pairs]

    @functools.cache
    def in_every_round(model: Sized) -> np.ndarray:
        again = [_aurocs(first, each["grid"], seed, n_jobs) for each in scan(model, later)]
        return np.array([means[model], *(by_point.mean(axis=0) for by_point in again)])

    # Folds are repeated only where the first round sets two representations apart.
    sides = {
        row: clear_side(list(in_every_round(one) - in_every_round(other)), WIDENING)
        for row, (one, other) in enumerate(pairs)
        if clear_side([leads[row]], WIDENING)
    }

    settings = {"positive class": first.design.class_names[first.positive], "seed": seed}
    if first.embedding is not None:
        settings["embedding"] = " | ".join(
            t.record.settings["embedding"] for t in trainings.values()
        )
    cautions = [caution for other in others for caution in other.record.cautions]
    points = [
        (name, size or np.nan, *point, value)
        for (name, size), by_point in aurocs.items()
        for point, value in zip(grid.points, by_point[:, 0], strict=True)
    ]
    ends, is_case = ["value", "lower", "upper"], first.design.labels == first.positive
    return Robustness(
        pd.DataFrame(points, columns=list(GRID_COLUMNS)),
        pd.DataFrame(
            [
                (_name(model), *np.clip(interval(mean, WIDENING), 0, 1))
                for model, mean in means.items()
            ],
            columns=["model", *ends],
        ),
        pd.DataFrame(
            [
                (*map(_name, pair), *interval(lead, WIDENING))
                for pair, lead in zip(pairs, leads, strict=True)
            ],
            columns=["model", "baseline", *ends],
        ),
        first.record.noting(settings, validation=scheme, cautions=cautions),
        ahead=tuple(row for row, side in sides.items() if side > 0),
        behind=tuple(row for row, side in sides.items() if side < 0),
        unadjusted={
            _name(model): float(np.mean([auroc(is_case, point) for point in each[UNADJUSTED].T]))
            for model, each in votes.items()
            if UNADJUSTED in each
        },
    )


def _aurocs(training: TrainingSet, votes: np.ndarray, seed: int, n_jobs: int | str) -> np.ndarray:
    """Points of the grid x samples of subjects: as observed, and then in each resample.

    The resamples depend on the seed alone, so differences between two calls are paired.
    """
    from q2_patterns.inference.resampled_areas import resampled_aurocs

    design = training.design
    drawn = design.bootstrap(RESAMPLES, seeded(seed, "bootstrap"))
    weights, is_case = np.vstack([np.ones(design.size), drawn]), design.labels == training.positive

    def of_point(own: np.ndarray) -> np.ndarray:
        return resampled_aurocs(is_case, own, weights, design.strata)

    return np.array(parallel_map(of_point, votes.T, n_jobs))


def _name(model: Sized) -> str:
    name, size = model
    return f"{name} {size}" if size else name
