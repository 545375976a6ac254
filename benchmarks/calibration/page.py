"""Writes the kept counts into docs/study-design.md."""

from pathlib import Path

import pandas as pd

from benchmarks.calibration.rows import all_rows
from benchmarks.calibration.trials import NULLS, real_ibd
from benchmarks.tables import markdown, write

RESULTS = Path(__file__).with_name("results")
PAGE = Path(__file__).parents[2] / "docs" / "study-design.md"
KINDS = {"null": "false findings", "power": "real findings", "coverage": "intervals that missed"}


def write_tables() -> None:
    rows = pd.concat(
        pd.read_csv(path, sep="\t", keep_default_na=False).assign(action=f"`{path.stem}`")
        for path in sorted(RESULTS.glob("*.tsv"))
    )
    rows["rate"] = (rows["events"] / rows["trials"]).map("{:.0%}".format)
    shared = {scenario.__name__: scenario.__doc__ for scenario in (*NULLS, real_ibd)}
    heading = {name: name.replace("_", " ").replace("ibd", "IBD") for name in shared}
    common, others = (rows[rows["scenario"].isin(shared) == wanted] for wanted in (True, False))
    described = {(f"`{row.action}`", row.scenario): row.description for row in all_rows()}
    by_action = [
        {"action": action}
        | dict.fromkeys(heading.values(), "")
        | dict(zip(own["scenario"].map(heading), own["rate"], strict=True))
        | {"trials of a null": str(own["trials"][own["kind"] == "null"].min())}
        for action, own in common.groupby("action")
    ]
    tables = [
        by_action,
        [{"column": heading[name], "the study": meaning} for name, meaning in shared.items()],
        [
            {"action": row.action, "the study": described[row.action, row.scenario]}
            | {"counts": KINDS[row.kind]}
            | {"share": row.rate, "trials": str(row.trials)}
            for row in others.itertuples()
        ],
    ]
    write(PAGE, "calibration", "\n\n".join(map(markdown, tables)))
