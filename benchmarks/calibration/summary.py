"""Rates of false findings, stops and power, from the tries that `draws` kept."""

import itertools

import pandas as pd
from scipy.stats import binom

from benchmarks.calibration.claims import ACTIONS
from benchmarks.calibration.draws import FACTORS

HIGHEST_IN_A_CELL = 0.10
CHANCE_OF_A_FALSE_ALARM = 0.05


def by_claim(tries: pd.DataFrame) -> pd.DataFrame:
    """A row for each claim that a try could make, with whether it was `found`."""
    rows = tries.assign(claim=[ACTIONS[action].claims for action in tries["action"]])
    rows = rows.explode("claim", ignore_index=True)
    pairs = zip(rows["claim"], rows["findings"], strict=True)
    return rows.assign(found=[claim in findings.split() for claim, findings in pairs])


def answered_nulls(tries: pd.DataFrame) -> pd.DataFrame:
    """A try that ended in a stop is left out, so that stopping cannot lower a rate."""
    return by_claim(tries[~tries["planted"] & (tries["ending"] == "finished")])


def _cells(rows: pd.DataFrame, most_factors: int) -> pd.DataFrame:
    """The findings and tries of each value of a factor, and of each pair of values if asked."""
    cells = {}
    for count in range(1, most_factors + 1):
        for factors in itertools.combinations(FACTORS, count):
            labels = [f"{name}=" + rows[name] for name in factors]
            label = labels[0] if count == 1 else labels[0] + " " + labels[1]
            cells[factors] = rows.groupby(label.rename("study"))["found"].agg(
                found="sum", tries="size"
            )
    return pd.concat(cells.values())


def clearly_too_high(nulls: pd.DataFrame) -> pd.DataFrame:
    """The values and pairs of values in which one claim is clearly false more than 10% of the time.

    A cell is listed if a true rate of 10% would give so many findings with a chance under 0.05
    divided by the number of cells. So if no cell is above 10%, the list is empty 95 times in 100.
    """
    cells = _cells(nulls, 2)
    chance = binom.sf(cells["found"] - 1, cells["tries"], HIGHEST_IN_A_CELL)
    cells = cells.assign(rate=cells["found"] / cells["tries"], chance=chance)
    return cells[chance < CHANCE_OF_A_FALSE_ALARM / len(cells)].sort_values("chance")


def overall(tries: pd.DataFrame) -> pd.DataFrame:
    """By claim. A stop that could not be answered counts as a planted effect that was missed."""
    claims, nulls = by_claim(tries), answered_nulls(tries).groupby("claim")
    planted = claims[claims["planted"]].groupby("claim")
    asked = (claims["answers"] != "") & ~claims["needless_stop"]
    columns = {
        "nulls": nulls.size(),
        "false": nulls["found"].mean(),
        "cells too high": pd.Series({name: len(clearly_too_high(own)) for name, own in nulls}),
        "fair stops": asked.groupby(claims["claim"]).mean(),
        "needless stops": claims.groupby("claim")["needless_stop"].mean(),
        "planted": planted.size(),
        "power": planted["found"].mean(),
        "seconds": claims.groupby("claim")["seconds"].median(),
    }
    return pd.DataFrame(columns)


def needless_stops(tries: pd.DataFrame) -> pd.DataFrame:
    """Stops and crashes on input that is not ambiguous, by the start of their message."""
    stops = tries[tries["needless_stop"]]
    start = stops["message"].str.replace(r"[\d.]*\d", "#", regex=True).str[:70]
    return stops.groupby(["action", "ending", start])["seed"].agg(tries="size", seed="first")


def power_beside(tries: pd.DataFrame, baseline: pd.DataFrame, claim: str) -> pd.DataFrame:
    """By value of a factor, on the planted draws that both codes finished.

    Power means little where the baseline's nulls are false too often, so that rate is beside it.
    """

    def planted(table: pd.DataFrame) -> pd.DataFrame:
        rows = by_claim(table[table["planted"] & (table["ending"] == "finished")])
        return rows[rows["claim"] == claim]

    def rates(rows: pd.DataFrame) -> pd.Series:
        cells = _cells(rows, 1)
        return pd.concat(
            [pd.Series({"all": rows["found"].mean()}), cells["found"] / cells["tries"]]
        )

    new, old = planted(tries), planted(baseline)
    new, old = new[new["seed"].isin(old["seed"])], old[old["seed"].isin(new["seed"])]
    if new.empty:
        return pd.DataFrame()
    old_nulls = answered_nulls(baseline)
    columns = {
        "tries": pd.concat([pd.Series({"all": len(new)}), _cells(new, 1)["tries"]]),
        "power": rates(new),
        "baseline": rates(old),
        "gain": rates(new) - rates(old),
        "baseline false": rates(old_nulls[old_nulls["claim"] == claim]),
    }
    return pd.DataFrame(columns)


def report(tries: pd.DataFrame, baseline: pd.DataFrame) -> str:
    parts = {"Overall": overall(tries)}
    for claim, nulls in answered_nulls(tries).groupby("claim"):
        parts[f"Clearly above 10% false: {claim}"] = clearly_too_high(nulls).drop(columns="chance")
    parts["Needless stops"] = needless_stops(tries)
    for claim in parts["Overall"].index:
        parts[f"Power beside the baseline: {claim}"] = power_beside(tries, baseline, claim)
    return "\n\n".join(
        f"{title}\n{table.round(3).to_string()}" for title, table in parts.items() if len(table)
    )
