"""Calls on a new cohort, whose scores may all have shifted with its lab and its population."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax
from scipy.stats import hypergeom

from q2_patterns.data.labels import spelled_as, usual_spellings
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.stored import stored

# The share of a cohort's controls that its own cut calls controls, and the fewest that can set it.
SPECIFICITY, FEWEST_CONTROLS = 0.8, 4
# A cohort of so many samples is suspect if this share of them is called one class.
FEWEST_IN_A_COHORT, NEARLY_ALL = 10, 0.9
# Below this p-value, even a cohort that is all of one class would not be called so uniformly.
TOO_UNIFORM = 0.01
CURE = (
    "Scores shift between studies. Unless the cohort really is of one class, name some of its "
    "controls in `known_controls`, and they will set the cut."
)


def margins(probabilities: np.ndarray, code: int) -> np.ndarray:
    """The log odds of a class against the likeliest other: above zero where it is called."""
    logs = _logs(probabilities)
    return logs[:, code] - np.delete(logs, code, axis=1).max(axis=1)


def _logs(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities.clip(min=1e-300))  # A forest can give a class no vote.


@stored
@dataclass(frozen=True)
class HeldOutCalls:
    """By class: how its training samples scored while they were held out."""

    sizes: np.ndarray
    hits: np.ndarray
    highest_margins: np.ndarray

    @classmethod
    def of(cls, probabilities: np.ndarray, classes: np.ndarray) -> "HeldOutCalls":
        count = probabilities.shape[1]
        hits = np.bincount(classes[probabilities.argmax(axis=1) == classes], minlength=count)
        highest = np.array([margins(probabilities, code).max() for code in range(count)])
        return cls(np.bincount(classes, minlength=count), hits, np.ceil(10 * highest) / 10)

    def lies_outside(self, probabilities: np.ndarray, code: int) -> bool:
        """Whether a cohort looks more like a class than that class's own samples did."""
        size, called = len(probabilities), (probabilities.argmax(axis=1) == code).sum()
        as_many = hypergeom.sf(called - 1, size + self.sizes[code], called + self.hits[code], size)
        beyond = np.median(margins(probabilities, code)) > self.highest_margins[code]
        return bool(beyond or as_many < TOO_UNIFORM)


def check_calls(
    probabilities: np.ndarray, classes: tuple[str, ...], held_out: HeldOutCalls | None, stop: bool
) -> list[str]:
    """A caution if nearly all are called one class, or a stop if training cannot explain that."""
    counts = np.bincount(probabilities.argmax(axis=1), minlength=1)
    code, size = int(counts.argmax()), len(probabilities)
    if size < FEWEST_IN_A_COHORT or counts[code] < NEARLY_ALL * size:
        return []
    called = f"{counts[code]:,} of {counted(size, 'sample')} are called {classes[code]!r}"
    if stop and held_out is not None and held_out.lies_outside(probabilities, code):
        raise ValueError(
            f"{called}, and their scores lie beyond those that this class had in training. Give "
            "some of the cohort's controls as `known_controls`. Scores shift between studies, and "
            "these will set the cut. If the cohort really is of one class, set `shifted_cohort` "
            "to 'ignore' (--p-shifted-cohort ignore)."
        )
    return [f"{called}. {CURE}"]


@dataclass(frozen=True)
class KnownControls:
    rows: np.ndarray
    code: int

    @classmethod
    def of(cls, column: pd.Series, ids: np.ndarray, classes: tuple[str, ...]) -> "KnownControls":
        known = column.reindex(ids).dropna()
        names = known.map(lambda name: name if isinstance(name, str) else f"{name:.15g}")
        if len(names) < FEWEST_CONTROLS:
            raise ValueError(
                f"`known_controls` has a value for {counted(len(names), 'sample')} of the table. "
                f"Setting the cut takes at least {FEWEST_CONTROLS}, and about 20 do it well."
            )
        name, *others = spelled_as(usual_spellings(names.value_counts()).values(), classes)
        if others or name not in classes:
            raise ValueError(
                "`known_controls` takes one class for the samples that are known to be controls, "
                f"and blanks for all others. The column {column.name!r} holds "
                f"{some_of(names.unique())}, and the classes are {some_of(classes)}."
            )
        return cls(pd.Index(ids).get_indexer(known.index), classes.index(name))

    def recut(self, probabilities: np.ndarray) -> np.ndarray:
        """Scales the controls' class so that a further control is called one four times in five."""
        own = np.sort(margins(probabilities[self.rows], self.code))[::-1]
        logs = _logs(probabilities)
        logs[:, self.code] -= own[math.ceil(SPECIFICITY * (own.size + 1) - 1e-9) - 1] - 1e-9
        return softmax(logs, axis=1)
