"""python -m benchmarks.calibration.listed [pattern]: reruns the rows that match.

Counts go to results/, a file for each action, and from there into docs/study-design.md.
"""

import re
import sys
import time
import warnings

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.calibration.page import RESULTS, write_tables
from benchmarks.calibration.rows import Row, all_rows

HIGHEST_RATE = 0.08


def count(row: Row) -> tuple[int, int]:
    """Among this many rows some pass 8% by chance, so those get three times the trials."""
    events = sum(row.happens(seed, False) for seed in range(row.trials))
    if row.kind == "power" or not HIGHEST_RATE < events / row.trials < 2 * HIGHEST_RATE:
        return events, row.trials
    more = range(row.trials, 3 * row.trials)
    return events + sum(row.happens(seed, False) for seed in more), 3 * row.trials


def keep(row: Row, events: int, trials: int) -> None:
    path = RESULTS / f"{row.action}.tsv"
    empty = pd.DataFrame(columns=["scenario", "kind", "events", "trials"])
    table = pd.read_csv(path, sep="\t", keep_default_na=False) if path.exists() else empty
    table = table.set_index("scenario")
    table.loc[row.scenario] = row.kind, events, trials
    table.to_csv(path, sep="\t")


def main(pattern: str = "") -> None:
    warnings.simplefilter("ignore")
    for row in all_rows():
        if re.search(pattern, f"{row.action} {row.scenario}"):
            start = time.process_time()
            with threadpool_limits(1):
                events, trials = count(row)
            keep(row, events, trials)
            seconds = time.process_time() - start
            print(f"{row.action} {row.scenario}: {events}/{trials}, {seconds:.0f} s", flush=True)
    write_tables()


if __name__ == "__main__":
    main(*sys.argv[1:])
