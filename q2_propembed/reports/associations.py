"""The section on which class each property points to in one cohort."""

from dataclasses import replace

import numpy as np
import pandas as pd

from q2_patterns.errors import counted
from q2_patterns.report import Details, Figure, Row, Section, Stat, Table, text
from q2_patterns.report.plots import class_colors, ranked_bars
from q2_propembed.artifacts.associations import Associations
from q2_propembed.reports.findings import ALPHA, MEANINGS, Finding, null_figure

SHOWN = 15
COLUMNS = MEANINGS | {
    "score": "Points from 200 trees: above 0 where higher values lead to the positive class.",
    "higher_in": "The class that higher values lead to.",
    "stability": "The share of resamples whose own score has this sign.",
    "p_value": "The share of label shuffles in which any property scored as much.",
    "importance": "Gini importance, which has no direction. It adds up to 1.",
}


def by_strength(properties: pd.DataFrame) -> pd.DataFrame:
    return properties.sort_values("score", key=np.abs, ascending=False, kind="stable")


def association_finding(associations: Associations, cohort: str = "") -> Finding:
    ranked = by_strength(associations.properties)
    top, total = ranked.iloc[0], len(ranked)
    found = int((ranked["p_value"] <= ALPHA).sum())
    classes = associations.positive_class, associations.other_class
    contrast = f"{classes[0]} from {classes[1]}"
    if found:
        answer = (
            f"{found:,} of {total:,} properties {'tells' if found == 1 else 'tell'} {contrast} "
            f"more clearly than shuffled labels allow. The strongest, {top.name}, is higher in "
            f"{top['higher_in']}."
        )
    else:
        answer = (
            f"No single property tells {contrast} more clearly than shuffled labels do. The "
            f"closest is {top.name} ({text.p_value(top['p_value'])})."
        )
    where = f" in {cohort}" if cohort else ""
    stats = [
        Stat(f"Properties tied to a class{where}", f"{found:,} of {total:,}", f"p ≤ {ALPHA}"),
        Stat("Strongest score", text.number(top["score"]), text.p_value(top["p_value"])),
        Stat("Its stability", text.percent(top["stability"]), "of resamples agree in sign"),
    ]
    null = null_figure(
        "association-null",
        "The strongest score, against shuffled labels",
        associations.null_maxima,
        abs(top["score"]),
        "largest absolute score",
        "Among many properties, some score well whatever the labels.",
    )
    table = Table(name="scores", title="Scores", data=ranked, meanings=COLUMNS)
    blocks = [Row([_bars(ranked, classes), null]), Details("Every property's score", [table])]
    settings = associations.record.settings
    methods = (
        f"Association scores{where} were counted in forests ({settings['forests']}) and corrected "
        f"over properties by the largest score in each of {settings['association test']}."
    )
    record = associations.record
    if cohort:
        answer = f"{cohort}: {answer}"
        record = replace(record, cautions=tuple(f"{cohort}: {c}" for c in record.cautions))
    return Finding(answer, stats, [Section(f"Association scores{where}", blocks)], record, methods)


def _bars(ranked: pd.DataFrame, classes: tuple[str, str]) -> Figure:
    shown = ranked.head(SHOWN)
    groups = shown["higher_in"].map("higher in {}".format).where(shown["p_value"] <= ALPHA)
    return Figure(
        name="top-scores",
        title="The strongest properties",
        caption=f"{len(shown)} of {counted(len(ranked), 'property', 'properties')} shown.",
        plot=ranked_bars(
            shown.index,
            shown["score"],
            f"score (above 0: higher in {classes[0]})",
            groups=groups.fillna("within chance"),
            colors={f"higher in {name}": color for name, color in class_colors(classes).items()},
        ),
        data=shown,
        meanings=COLUMNS,
    )
