"""Runs benchmarks, each in a fresh process: python -m benchmarks [name ...]."""

import dataclasses
import importlib
import json
import os
import pkgutil
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import CASES

HERE = Path(__file__).parent
RESULTS = HERE.parent / "build" / "benchmarks"
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def main(names: list[str]) -> None:
    for module in pkgutil.iter_modules([str(HERE / "peers")]):
        importlib.import_module(f"benchmarks.peers.{module.name}")
    RESULTS.mkdir(parents=True, exist_ok=True)
    if names[:1] == ["--here"]:
        rows = CASES[names[1]]()
        (RESULTS / f"{names[1]}.json").write_text(json.dumps([dataclasses.asdict(r) for r in rows]))
        for row in rows:
            print(f"{row.peer_seconds / row.our_seconds:.3g}x (target {row.target:g}x): {row}")
        return
    for name in names or CASES:
        command = [sys.executable, "-m", "benchmarks", "--here", name]
        subprocess.run(command, env=os.environ | ONE_THREAD, check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
