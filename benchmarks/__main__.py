"""Runs benchmarks, each in a fresh process: python -m benchmarks [name ...].

Once every one has a result in build/benchmarks, rewrites the tables of docs/performance.md.
"""

import importlib
import json
import os
import pkgutil
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import CASES, CONDA_R
from benchmarks.tables import markdown, rewrite

HERE = Path(__file__).parent
RESULTS = HERE.parent / "build" / "benchmarks"
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def run_here(name: str) -> None:
    sys.path.append(str(CONDA_R / "python"))
    lines = [(line.table, line.cells()) for line in CASES[name]()]
    (RESULTS / f"{name}.json").write_text(json.dumps(lines))
    print(markdown([cells for _, cells in lines]))


def main(names: list[str]) -> None:
    for folder in ("peers", "scale"):
        for module in pkgutil.iter_modules([str(HERE / folder)]):
            importlib.import_module(f"benchmarks.{folder}.{module.name}")
    RESULTS.mkdir(parents=True, exist_ok=True)
    if names[:1] == ["--here"]:
        run_here(names[1])
        return
    if not set(names) <= set(CASES):
        sys.exit(f"The benchmarks are: {' '.join(CASES)}")
    for name in names or CASES:
        print(f"== {name}", flush=True)
        command = [sys.executable, "-m", "benchmarks", "--here", name]
        subprocess.run(command, env=os.environ | ONE_THREAD, check=True)
    results = [RESULTS / f"{name}.json" for name in CASES]
    if all(path.exists() for path in results):
        lines = [line for path in results for line in json.loads(path.read_text())]
        rewrite(HERE.parent / "docs" / "performance.md", lines)


if __name__ == "__main__":
    main(sys.argv[1:])
