"""The rows of the calibration: an action, and a kind of study to try it on."""

import functools
import importlib
import inspect
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.calibration.trials import NULLS, make_trial, number, real_ibd, training_and_rest

TRIALS, TRIALS_IF_SLOW = 100, 40


@dataclass(frozen=True)
class Row:
    action: str
    scenario: str
    # 'null': a finding is false. 'power': it is true. 'coverage': an interval missed the truth.
    kind: str
    # From a seed, and whether repeat counts may be lowered, to whether that happened.
    happens: Callable[[int, bool], bool]
    trials: int

    @property
    def description(self) -> str:
        own = inspect.isfunction(self.happens) and self.happens.__doc__
        return own or self.scenario.capitalize().replace("ibd", "IBD")


_ROWS: list[Row] = []


def calibrated(action: str, *, numbers: bool = False, classes: bool = True, slow: bool = False):
    """Registers `finds(trial) -> bool` for every null and for power. Use the default settings."""

    def register(finds):
        def happens(scenario, seed, quick):
            return bool(finds(make_trial(scenario, seed, quick)))

        for scenario in (*NULLS, real_ibd):
            if numbers if scenario is number else classes:
                kind = "power" if scenario is real_ibd else "null"
                trials = TRIALS_IF_SLOW if slow or kind == "power" else TRIALS
                run = functools.partial(happens, scenario)
                _ROWS.append(Row(action, scenario.__name__, kind, run, trials))
        return finds

    return register


def own_row(action: str, scenario: str, kind: str = "null", slow: bool = False):
    """Registers `happens(seed, quick) -> bool`, for a scenario that only this action has."""

    def register(happens):
        _ROWS.append(Row(action, scenario, kind, happens, TRIALS_IF_SLOW if slow else TRIALS))
        return happens

    return register


def covering(action: str):
    """Registers `interval(trial, rest) -> (lower, upper, truth)`.

    The truth is the score, on `rest`, of the model that the trial's samples give.
    """

    def register(interval):
        def misses(seed, quick):
            """40 people; the truth is their model's score on 399 others"""
            lower, upper, truth = interval(*training_and_rest(seed, quick))
            return not lower <= truth <= upper

        _ROWS.append(Row(action, "intervals", "coverage", misses, TRIALS))
        return interval

    return register


def all_rows() -> list[Row]:
    for module in pkgutil.iter_modules([str(Path(__file__).with_name("actions"))]):
        importlib.import_module(f"benchmarks.calibration.actions.{module.name}")
    return sorted(_ROWS, key=lambda row: row.action)
