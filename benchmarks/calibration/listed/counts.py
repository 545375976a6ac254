"""Runs listed trials, and keeps their counts in one file."""

import re
from pathlib import Path

import pandas as pd

from benchmarks.calibration.listed.rows import all_rows

KEPT = Path(__file__).parents[1] / "results" / "listed.tsv"


def read() -> pd.DataFrame:
    return pd.read_csv(KEPT, sep="\t", keep_default_na=False, index_col=["action", "study"])


def rerun(pattern: str) -> None:
    """The rows whose action and study, joined by a space, match the pattern."""
    for row in all_rows():
        if re.search(pattern, f"{row.action} {row.study}"):
            events = sum(bool(row.happens(seed, False)) for seed in range(row.trials))
            kept = read().T.to_dict()
            kept[row.action, row.study] = {"kind": row.kind, "events": events, "trials": row.trials}
            table = pd.DataFrame(kept).T.rename_axis(["action", "study"])
            table.sort_index().to_csv(KEPT, sep="\t")
            print(f"{row.action}: {row.study}: {events}/{row.trials}", flush=True)
