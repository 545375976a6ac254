"""What a benchmark is: our time beside a peer's or a bound's, on the same data in the same run."""

import os
import resource
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Each gives lines of a table in speed.md or scale/: objects with a method `cells()`.
CASES: dict[str, Callable[[], list[Any]]] = {}

# `make bench` puts conda-forge's R with arules, rmcfs and rsparse here, and psis in python/.
CONDA_R = Path(os.environ.get("BENCH_CONDA_R", Path(__file__).parents[1] / ".venv-peers"))


@dataclass(frozen=True)
class Row:
    """One line of the table of peers. The ratio is `peer_seconds / our_seconds`."""

    task: str  # With the data and its size.
    peer: str  # Or the bound, such as "its matrix products alone".
    our_seconds: float
    peer_seconds: float
    agreement: str  # What was checked between the two answers.
    peak_gb: float  # `peak_gb()` after our side has run, and before a Python peer has.
    note: str = ""  # Anything extrapolated or subsampled.

    def cells(self) -> dict[str, str]:
        return {
            "task": self.task,
            "beside": self.peer,
            "ours, s": figure(self.our_seconds),
            "theirs, s": figure(self.peer_seconds),
            "ratio": f"**{figure(self.peer_seconds / self.our_seconds)}**",
            "peak GB": f"{self.peak_gb:.1f}",
            "checked, and how": f"{self.agreement[0].upper()}{self.agreement[1:]}. {self.note}",
        }


@dataclass(frozen=True)
class ActionCell:
    """One cell of a table that has a line for every action."""

    action: str
    column: str
    outcome: str

    def cells(self) -> dict[str, str]:
        command = self.action.replace("_", "-").replace(".-", "._").replace(".", " ")
        return {"action": f"`{command}`", self.column: self.outcome}


def figure(number: float) -> str:
    """Two significant digits below 10, and whole numbers from there."""
    return f"{number:.2g}" if number < 10 else f"{number:,.0f}"


def case(function: Callable[[], list[Any]]) -> Callable[[], list[Any]]:
    """Registers a benchmark. Each runs in a process of its own, with one BLAS thread."""
    CASES[function.__name__] = function
    return function


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The least CPU time of `work`, child processes included, and its result."""
    seconds = []
    for _ in range(repeats):
        start = _cpu_seconds()
        result = work()
        seconds.append(_cpu_seconds() - start)
    return min(seconds), result


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def peak_gb() -> float:
    """The most memory that this process has held so far, libraries and data included."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def run_peer(*command: object, **environment: str) -> str:
    """The standard output of a peer's program."""
    done = subprocess.run(
        [str(word) for word in command],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stderr[-2000:]}")
    return done.stdout
