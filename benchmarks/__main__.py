"""Runs benchmarks, each in a fresh process, and writes their lines into the pages beside them."""

import argparse
import importlib
import os
import pkgutil
import subprocess
import sys
from pathlib import Path

from benchmarks import tables
from benchmarks.harness import CASES, CONDA_R

HERE = Path(__file__).parent
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def benchmarks_by_table() -> dict[str, list[str]]:
    """Every module of `peers` fills the one table of that name; each of `scale` has its own."""
    found: dict[str, list[str]] = {}
    for folder in ("peers", "scale"):
        for module in pkgutil.iter_modules([str(HERE / folder)]):
            path = importlib.import_module(f"benchmarks.{folder}.{module.name}").__name__
            for name in (name for name, case in CASES.items() if case.__module__ == path):
                found.setdefault("peers" if folder == "peers" else module.name, []).append(name)
    return found


def main() -> None:
    by_table = benchmarks_by_table()
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog="\n".join(f"{table}: {' '.join(names)}" for table, names in by_table.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", help="tables or benchmarks; by default, all")
    parser.add_argument("--earlier", type=Path, help="a checkout to time whole commands beside")
    parser.add_argument("--print-only", action="store_true", help="leave the pages as they are")
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    names = [name for asked in options.names or by_table for name in by_table.get(asked, [asked])]
    if not set(names) <= set(CASES):
        parser.error(f"The tables and their benchmarks are:\n{parser.epilog}")

    if options.here:
        sys.path.append(str(CONDA_R / "python"))
        (name,) = names
        lines = [line.cells() for line in CASES[name]()]
        print(tables.markdown(lines))
        if not options.print_only:
            table = next(table for table, names in by_table.items() if name in names)
            tables.record(table, name, lines, by_table[table])
        return
    earlier = {"BENCH_EARLIER": str(options.earlier.resolve())} if options.earlier else {}
    for name in names:
        print(f"== {name}", flush=True)
        command = [sys.executable, "-m", "benchmarks", "--here", name]
        command += ["--print-only"] * options.print_only
        subprocess.run(command, env=os.environ | ONE_THREAD | earlier, check=True)


if __name__ == "__main__":
    main()
