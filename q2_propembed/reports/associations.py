"""The section on which class each property points to in one cohort."""

from dataclasses import replace

import numpy as np
import pandas as pd

from q2_patterns.report import Details, Figure, Row, Section, Stat, Table, text
from q2_patterns.report.plots import class_colors, ranked_bars
from q2_patterns.runtime.messages import counted
from q2_patterns.stats.significance import SIGNIFICANT
from q2_propembed.analyses.associations import Associations
from q2_propembed.reports.findings import MEANINGS, Finding, null_figure

SHOWN = 15
COLUMNS = MEANINGS | {
    "score": "Points from 200 trees: above 0 where higher values lead to the positive class.",
    "stability": "The share of resamples whose own score has this sign, and is not 0.",
    "importance": "Gini importance, which has no direction. It adds up to 1.",
    "higher_in": "The class whose samples have the higher values.",
    "auroc": "The chance that a sample of the positive class has the higher value.",
    "z": "The AUROC, in standard deviations from what shuffled labels give.",
    "p_value": "The share of label shuffles in which any property reached this |z|.",
    "significant": f"Whether p ≤ {SIGNIFICANT}, and the score has the sign of z.",
}


def by_strength(properties: pd.DataFrame) -> pd.DataFrame:
    """The significant ones by score, then the rest by how close they came."""
    merit = properties["score"].where(properties["significant"], properties["z"]).abs()
    return properties.iloc[np.lexsort((-merit, ~properties["significant"]))]


def association_finding(associations: Associations, cohort: str = "") -> Finding:
    ranked = by_strength(associations.properties)
    top, total = ranked.iloc[0], len(ranked)
    found = int(ranked["significant"].sum())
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
            f"No single property can be shown to tell {contrast}. The closest is {top.name} "
            f"({text.p_value(top['p_value'])})."
        )
    where = f" in {cohort}" if cohort else ""
    stats = [
        Stat(f"Properties tied to a class{where}", f"{found:,} of {total:,}", f"p ≤ {SIGNIFICANT}"),
        Stat(f"Score of {top.name}", text.number(top["score"]), text.p_value(top["p_value"])),
        Stat("Its stability", text.percent(top["stability"]), "of resamples agree in sign"),
    ]
    null = null_figure(
        "association-null",
        "The clearest difference, against shuffled labels",
        associations.null_maxima,
        ranked["z"].abs().max(),
        "largest |z| of a rank test",
        "Among many properties, some differ whatever the labels. Properties also move together, "
        "so many significant ones may tell one story.",
    )
    table = Table(name="scores", title="Scores", data=ranked, meanings=COLUMNS)
    blocks = [Row([_bars(ranked, classes), null]), Details("Every property's score", [table])]
    settings = associations.record.settings
    methods = (
        f"Association scores{where} were counted in {settings['scored by']}. Each "
        "property's ranks were compared between the classes, with p-values corrected over "
        f"properties by the largest statistic in each of {settings['association test']}."
    )
    record = associations.record
    if cohort:
        answer = f"{cohort}: {answer}"
        record = replace(record, cautions=tuple(f"{cohort}: {c}" for c in record.cautions))
    return Finding(answer, stats, [Section(f"Association scores{where}", blocks)], record, methods)


def _bars(ranked: pd.DataFrame, classes: tuple[str, str]) -> Figure:
    shown = ranked.head(SHOWN).sort_values("score", key=np.abs, ascending=False, kind="stable")
    groups = shown["higher_in"].map("higher in {}".format).where(shown["significant"])
    return Figure(
        name="top-scores",
        title="The strongest properties",
        caption=f"{len(shown)} of {counted(len(ranked), 'property', 'properties')} shown.",
        plot=ranked_bars(
            shown.index,
            shown["score"],
            f"score (above 0: leads to {classes[0]})",
            groups=groups.fillna("not significant"),
            colors={f"higher in {name}": color for name, color in class_colors(classes).items()},
        ),
        data=shown,
        meanings=COLUMNS,
    )
