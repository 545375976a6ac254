"""Runs whole commands from this checkout or an earlier one, and measures what they use."""

import os
import resource
import signal
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import figure

THIS_CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = THIS_CHECKOUT / "build" / "benchmarks"
# An earlier commit's command is stopped after so many CPU seconds, to keep the benchmark short.
PATIENCE = 600


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_gb: float
    page_mb: float
    unpacked_mb: float
    finished: bool

    def __str__(self) -> str:
        if not self.finished:
            return f"stopped after {PATIENCE} s"
        page = f"a report of {self.page_mb:.1f} MB, or {self.unpacked_mb:.1f} unpacked"
        return f"{figure(self.seconds)} s, {self.peak_gb:.1f} GB, {page}"


def checkouts() -> list[Path]:
    """This checkout, and the one that `--earlier` names, if any."""
    return [THIS_CHECKOUT, *map(Path, filter(None, [os.environ.get("BENCH_EARLIER")]))]


def environment(checkout: Path) -> dict[str, str]:
    own = BUILD / ("this" if checkout == THIS_CHECKOUT else "earlier")
    return os.environ | {
        "PYTHONPATH": str(checkout),
        "XDG_CONFIG_HOME": str(own / "config"),  # The command line's cache of plugins.
        "NUMBA_CACHE_DIR": str(own / "kernels"),
    }


def warm_up(checkout: Path, action: str) -> None:
    """Refreshes the command line's cache, and compiles the kernels of the action's example."""
    code = (
        "from q2cli.core.cache import CACHE; CACHE.refresh()\n"
        f"from tests.support.examples import example_call; example_call({action!r})"
    )
    subprocess.run(
        [sys.executable, "-c", code], cwd=checkout, env=environment(checkout), check=True
    )


def run(checkout: Path, command: list[object], **variables: str) -> Cost:
    """Runs `command` with a folder for its results as the last word."""
    with tempfile.TemporaryDirectory() as folder:
        # A stopped command can leave QIIME 2's cache locked, so each has a cache of its own.
        variables = environment(checkout) | {"TMPDIR": folder} | variables
        results = Path(folder, "results")
        words = [*map(str, command), results]
        process = subprocess.Popen(words, env=variables, cwd=folder, stdout=subprocess.DEVNULL)
        if checkout != THIS_CHECKOUT:
            resource.prlimit(process.pid, resource.RLIMIT_CPU, (PATIENCE, PATIENCE))
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        stopped = checkout != THIS_CHECKOUT and process.returncode == -signal.SIGKILL
        assert process.returncode == 0 or stopped, words
        page = max(map(_megabytes, results.glob("*.qzv")), default=(0, 0))
    seconds = usage.ru_utime + usage.ru_stime
    return Cost(seconds, usage.ru_maxrss * 1024 / 1e9, *page, not stopped)


def _megabytes(report: Path) -> tuple[float, float]:
    with zipfile.ZipFile(report) as archive:
        return report.stat().st_size / 1e6, sum(file.file_size for file in archive.infolist()) / 1e6
