"""What users wait for: whole `qiime` commands at their defaults, and compiling on first use."""

import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import case, figure

DEMO = Path(__file__).resolve().parents[2] / "scripts" / "demo.sh"
# The pipeline, its data set, and the columns of classes and subjects.
PIPELINES = [
    ("nonlinear explore", "bodysite-hmp-1478", "habitat", None),
    ("propembed classify-samples", "ibd-halfvarson", "ibd", "subject"),
    ("rulemine mine-rules", "bodysite-hmp-1478", "habitat", None),
    ("rulemine kpca-cforest", "skin-hmp-386", None, None),
]


@dataclass(frozen=True)
class Wait:
    table = "waits"

    command: str
    data: str
    seconds: float
    peak_gb: float
    compiling: float

    def cells(self) -> dict[str, str]:
        return {
            "command": f"`{self.command}`",
            "data": self.data,
            "seconds": figure(self.seconds),
            "peak GB": f"{self.peak_gb:.1f}",
            "compiling on first use, s": figure(self.compiling),
        }


def run(command: list[str], folder: Path) -> tuple[float, float]:
    """Seconds by the clock and peak GB, with numba's cache in `folder`."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")}
    with tempfile.TemporaryDirectory() as outputs:
        start = time.perf_counter()
        process = subprocess.Popen(
            [*command, f"{outputs}/results"], env=environment, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, command
        return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


@case
def first_demo() -> list[Wait]:
    with tempfile.TemporaryDirectory() as folder:
        (first, _), (later, peak) = (run([str(DEMO)], Path(folder)) for _ in range(2))
    return [Wait("make demo", "ECAM, on every core", later, peak, first - later)]


def command_line(pipeline: str, table: Path, metadata: Path, classes, subjects) -> list[str]:
    words = ["qiime", *pipeline.split(), "--i-table", table, "--p-missing-samples", "ignore"]
    for name, column in (("metadata", classes), ("subjects", subjects)):
        if column:
            words += [f"--m-{name}-file", metadata, f"--m-{name}-column", column]
    return [*map(str, words), "--output-dir"]


@case
def whole_commands() -> list[Wait]:
    from q2_patterns.plugin.examples import simulated_metadata, simulated_table
    from tests.support import build, data

    lines = []
    for pipeline, dataset, classes, subjects in PIPELINES:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            # The same kernels compile for a tiny study, whose run adds little noise.
            table = build.table_artifact(simulated_table()).save(str(folder / "tiny"))
            metadata = simulated_metadata().save(str(folder / "tiny.tsv"))
            tiny = command_line(
                pipeline, table, metadata, classes and "group", subjects and "subject"
            )
            compiling = run(tiny, folder)[0] - run(tiny, folder)[0]

            table = data.table_artifact(dataset).save(str(folder / "table"))
            metadata = data.DATA / dataset / "metadata.tsv"
            seconds, peak = run(command_line(pipeline, table, metadata, classes, subjects), folder)
        size = "{1:,} x {0:,}".format(*data.table(dataset).shape)
        lines.append(
            Wait(f"qiime {pipeline}", f"{dataset}, {size}", seconds, peak, max(compiling, 0))
        )
        print(lines[-1], flush=True)
    return lines
