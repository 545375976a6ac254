"""Writes the rates of a folder of runs, and the worst listed trials, into docs/study-design.md."""

from pathlib import Path

import pandas as pd

from benchmarks.calibration import summary
from benchmarks.calibration.listed import counts
from benchmarks.tables import Line, markdown, write

PAGE = Path(__file__).parents[2] / "docs" / "study-design.md"
SHOWN_ABOVE = 0.07


def write_tables(tries: pd.DataFrame, baseline: pd.DataFrame) -> None:
    drawn = [
        {
            "action": f"`{claim}`",
            "null studies": f"{row['nulls']:,.0f}",
            "false findings": f"{row['false']:.1%}",
            "kinds of study above 10%": f"{row['cells too high']:.0f}",
            "needless stops": f"{row['needless stops']:.1%}",
            "planted effects found": _share(row["power"]),
            "found by 0.2.0": _share(_on_the_same_draws(baseline, tries, claim)),
        }
        for claim, row in summary.overall(tries).iterrows()
    ]
    write(PAGE, "calibration", markdown(drawn))
    write(PAGE, "listed trials", markdown(_worst_listed()))


def _share(rate: float) -> str:
    return "" if pd.isna(rate) else f"{rate:.0%}"


def _on_the_same_draws(baseline: pd.DataFrame, tries: pd.DataFrame, claim: str) -> float:
    """The baseline's power, if it was tried on all of these draws."""
    old, new = (summary.by_claim(table[table["planted"]]) for table in (baseline, tries))
    found = old[old["claim"] == claim].set_index("seed")["found"].astype(float)
    return found.reindex(new["seed"][new["claim"] == claim]).mean(skipna=False)


def _worst_listed() -> list[Line]:
    rows = counts.read().reset_index()
    rows = rows[(rows["kind"] != "power") & (rows["events"] / rows["trials"] > SHOWN_ABOVE)]
    return [
        {
            "action": f"`{row.action}`",
            "the study": row.study,
            "wrong": f"{row.events} of {row.trials} "
            + ("intervals" if row.kind == "coverage" else "trials"),
        }
        for row in rows.itertuples()
    ]
