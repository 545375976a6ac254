"""Tries actions on drawn studies, and keeps a line for each try in a folder of TSV files."""

import csv
import dataclasses
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.calibration.claims import ACTIONS
from benchmarks.calibration.generator.factors import Factors, draw_factors
from benchmarks.calibration.user import attempt, fair_questions

FACTORS = [field.name for field in dataclasses.fields(Factors)]
MESSAGE_LENGTH = 200


def fitting_seeds(action: str, seeds: Iterable[int], wanted: dict[str, str]) -> list[int]:
    """Those whose outcome the action takes, and whose factors have the wanted values."""

    def fits(factors: Factors) -> bool:
        is_wanted = all(getattr(factors, name) == value for name, value in wanted.items())
        calibrated = ACTIONS[action]
        return is_wanted and factors.outcome in calibrated.outcomes and calibrated.suits(factors)

    return [seed for seed in seeds if fits(draw_factors(seed))]


def try_once(action: str, seed: int, planted: bool = False) -> dict[str, Any]:
    start = time.process_time()
    study = ACTIONS[action].study(seed, planted)
    result = attempt(ACTIONS[action], study, seed)
    needless = result.ending != "finished" or set(result.answers) - fair_questions(study.factors)
    return {
        "action": action,
        "seed": seed,
        "planted": planted,
        **dataclasses.asdict(study.factors),
        "ending": result.ending,
        "findings": " ".join(result.findings),
        "answers": " ".join(result.answers),
        "needless_stop": bool(needless),
        "seconds": round(time.process_time() - start, 2),
        "message": result.message[:MESSAGE_LENGTH],
    }


def run(folder: Path, action: str, seeds: list[int], planted: bool) -> None:
    """Skips what the folder holds. Runs of different seeds may share a folder at one time."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{action}-{'planted' if planted else 'null'}.tsv"
    done = set(_read(path)["seed"]) if path.exists() else set()
    for seed in seeds:
        if seed in done:
            continue
        line = try_once(action, seed, planted)
        with path.open("a", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(line), delimiter="\t", lineterminator="\n")
            if file.tell() == 0:
                writer.writeheader()
            writer.writerow(line)


def read(folder: Path) -> pd.DataFrame:
    tries = pd.concat(map(_read, sorted(folder.glob("*.tsv"))), ignore_index=True)
    return tries.drop_duplicates(["action", "seed", "planted"])


def _read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", keep_default_na=False)
