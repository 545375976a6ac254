"""The finding on which class each property points to in one cohort."""

from typing import Any

import numpy as np
import pandas as pd

from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.report import Block, Figure, Finding, Row, Section, Stat, Table, Text, text
from q2_patterns.report.design import allowing_for, cannot_tell, hardly_tells
from q2_patterns.report.plots import ranked_bars, ranked_points, with_line
from q2_patterns.runtime.messages import counted
from q2_propembed.analyses.associations import AssociationNotes, AssociationScores
from q2_propembed.reports.drivers import (
    by_strength,
    count_sentence,
    driver_figure,
    drivers_of,
    strongest_sentence,
)
from q2_propembed.reports.interpretation_parts import MEANINGS, Sides, null_figure

SHOWN = 10
COLUMNS = MEANINGS | {
    "score": "Points from 200 trees: above 0 where higher values lead to the positive class.",
    "stability": "The share of resamples whose score has this sign, rather than 0 or the other.",
    "importance": "Gini importance, which has no direction. It adds up to 1.",
    "higher_in": "The class whose samples have the higher values.",
    "auroc": "How often the positive class has the higher value, in pairs of like subjects.",
    "z": "The positive class's ranks, in standard deviations from what shuffled labels give.",
    "unadjusted_p_value": "The p-value if the confounders are ignored.",
    "p_value": "The share of label shuffles in which any property reached this |z|.",
    "significant": f"Whether p ≤ {SIGNIFICANT}, and the score has the sign of z.",
}


def association_finding(associations: AssociationScores, taxonomy: pd.Series | None) -> Finding:
    ranked, record = by_strength(associations.properties), associations.record
    top, found = ranked.iloc[0], int(ranked["significant"].sum())
    sides = Sides(associations.positive_class, associations.other_class, record)
    drivers = drivers_of(associations, top.name, taxonomy)
    notes = record.typed(AssociationNotes)
    figures = [_aurocs(ranked, sides)]
    if found and not drivers.empty:
        figures.append(driver_figure(drivers, sides.colors))
    auroc = max(top["auroc"], 1 - top["auroc"])
    side = sides.other if top["auroc"] < 0.5 else sides.positive
    of_what = "of subjects' means, " if notes.of_means else ""
    stats = [
        Stat(
            "Properties that differ",
            f"{found:,} of {len(ranked):,}",
            f"p ≤ {SIGNIFICANT}, corrected",
        ),
        Stat(
            f"AUROC of {top.name}",
            text.score(auroc),
            f"{of_what}for {side}; {text.p_value(top['p_value'])}",
        ),
    ]
    null = null_figure(
        "association-null",
        "The clearest difference, against shuffled labels",
        associations.null_maxima,
        ranked["z"].abs().max(),
        "largest |z| of a rank test",
        "Among many properties, some differ whatever the labels.",
    )
    table = Table(
        name="scores",
        title="Scores",
        data=ranked,
        headers={"auroc": "AUROC", "higher_in": sides.heading},
        meanings=COLUMNS,
    )
    return Finding(
        title="Properties and classes",
        answer=_answer(associations, ranked, drivers),
        record=record,
        stats=stats,
        numbers={f"AUROC of {top.name} for {side}": auroc},
        lead=[Row(figures)],
        trust=_trust(associations),
        details=[
            Section(
                "Every property's score, and the test",
                [Row([_scores(ranked, sides), null]), table],
            )
        ],
        methods=_methods(associations, notes),
    )


def _methods(associations: AssociationScores, notes: AssociationNotes) -> str:
    between = "the classes"
    if len(associations.record.class_sizes) > 2:
        between = f"{associations.positive_class} and the other classes together"
    methods = (
        "Samples' properties, the abundance-weighted sums of their features' vectors, were given "
        f"association scores [@tataru2020] by {notes.forests}. Each property's ranks were compared "
        f"between {between}, with p-values corrected over properties by the largest statistic in "
        f"each of {notes.shuffles}."
    )
    if associations.drivers is None:
        return methods
    return (
        f"{methods} A property's difference was split into its features' parts, and features were "
        f"named if they also differed in a rank test of their own (q ≤ {SIGNIFICANT})."
    )


def _answer(associations: AssociationScores, ranked: pd.DataFrame, drivers: pd.DataFrame) -> str:
    top, found, record = ranked.iloc[0], int(ranked["significant"].sum()), associations.record
    rest = "the other classes" if len(record.class_sizes) > 2 else associations.other_class
    contrast = f"between {associations.positive_class} and {rest}{allowing_for(record)}"
    if hardly_tells(record) and not found:
        return f"{top.name} differs most {contrast}. {cannot_tell(record)}"
    if not found:
        return (
            f"No single property can be shown to differ {contrast}. The closest is {top.name} "
            f"({text.p_value(top['p_value'])})."
        )
    count = count_sentence(found, len(ranked), "differs", "differ")
    answer = f"{count} {contrast}. {strongest_sentence(top, drivers)}"
    spread = associations.drivers is not None and drivers.empty
    return answer + " No single feature accounts for that." * spread


def _trust(associations: AssociationScores) -> list[Block]:
    properties, sentences = associations.properties, []
    if len(associations.record.class_sizes) > 2:
        sentences.append(
            f"Only {associations.positive_class} was set against the rest. To see another class, "
            "name it in `positive_class`."
        )
    if properties["significant"].sum() > 1:
        sentences.append(
            "Properties move together, so those that differ may all tell one story, such as "
            "lower richness."
        )
    if "unadjusted_p_value" in properties:
        adjusted, plain = (properties[["p_value", "unadjusted_p_value"]] <= SIGNIFICANT).sum()
        sentences.append(
            f"The rank test passes {counted(adjusted, 'property', 'properties')} with the "
            f"confounders allowed for, and {plain:,} without."
        )
    return [Text(" ".join(sentences))] if sentences else []


def _aurocs(ranked: pd.DataFrame, sides: Sides) -> Figure:
    shown = ranked.head(SHOWN)
    axis = f"AUROC (above 0.5: higher in {sides.positive})"
    plot = ranked_points(shown.index, shown["auroc"], axis, **_coloring(shown, sides))
    return Figure(
        name="top-properties",
        title=f"The properties that best tell {sides.positive} from {sides.other}",
        caption=f"The clearest {len(shown)} of {len(ranked):,}. They were picked on these "
        "samples, so expect them to lie nearer 0.5 in others.",
        plot=with_line(plot, "x", 0.5),
        data=shown,
        meanings=COLUMNS,
    )


def _scores(ranked: pd.DataFrame, sides: Sides) -> Figure:
    shown = ranked.sort_values("score", key=np.abs, ascending=False, kind="stable").head(SHOWN)
    axis = f"association score (above 0: points to {sides.positive})"
    return Figure(
        name="top-scores",
        title="The highest association scores",
        caption=(
            "The score counts how often higher values lead small decision trees to one class "
            "rather than the other. Properties that carry one signal share its points."
        ),
        plot=ranked_bars(shown.index, shown["score"], axis, **_coloring(shown, sides)),
        data=shown,
        meanings=COLUMNS,
    )


def _coloring(properties: pd.DataFrame, sides: Sides) -> dict[str, Any]:
    groups = properties["higher_in"].where(properties["significant"], "neither, clearly")
    return {"groups": groups, "colors": sides.colors, "legend": sides.heading}
