"""The listed trials: an action, and a kind of study to try it on."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.calibration.listed.trials import training_and_rest

TRIALS, TRIALS_IF_SLOW = 100, 40

# From a seed, and whether repeat counts may be lowered, to whether the event happened.
Happens = Callable[[int, bool], bool]


@dataclass(frozen=True)
class Row:
    action: str
    study: str
    # 'null': a finding is false. 'power': it is true. 'coverage': an interval missed the truth.
    kind: str
    happens: Happens
    trials: int


_ROWS: list[Row] = []


def listed(action: str, study: str = "", kind: str = "null", slow: bool = False) -> Callable:
    """Registers a trial. Without `study`, the function's docstring describes it."""

    def register(happens: Happens) -> Happens:
        trials = TRIALS_IF_SLOW if slow else TRIALS
        _ROWS.append(Row(action, study or happens.__doc__, kind, happens, trials))
        return happens

    return register


def covering(action: str) -> Callable:
    """Registers `interval(training, rest, seed, quick) -> (lower, upper, truth)`.

    The truth is the score, on `rest`, of the model that the training samples give.
    """

    def register(interval: Callable) -> Callable:
        @listed(action, kind="coverage")
        def misses(seed: int, quick: bool) -> bool:
            """40 people; the truth is their model's score on 399 others"""
            lower, upper, truth = interval(*training_and_rest(seed), seed, quick)
            return not lower <= truth <= upper

        return interval

    return register


def all_rows() -> list[Row]:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        importlib.import_module(f"{__package__}.{module.name}")
    return sorted(_ROWS, key=lambda row: row.action)
