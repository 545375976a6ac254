"""The finding on properties that several cohorts agree on."""

import pandas as pd
from qiime2 import MetadataColumn

from q2_patterns.report import Figure, Finding, Row, Section, Stat, Table, Text, text
from q2_patterns.report.blocks import Plot
from q2_patterns.report.design import hardly_tells
from q2_patterns.report.plots import heatmap, with_layout
from q2_patterns.study import Record
from q2_propembed.analyses.agreement import AgreementNotes, CohortAgreement
from q2_propembed.reports.associations import SHOWN
from q2_propembed.reports.drivers import (
    by_strength,
    count_sentence,
    driver_figure,
    drivers_of,
    strongest_sentence,
)
from q2_propembed.reports.interpretation_parts import (
    MEANINGS,
    Sides,
    null_figure,
    pathway_labels,
)

TOGETHER = (
    "Cohorts that point one way are evidence together, so a property can agree across them and "
    "yet be unclear in one alone."
)
COLUMNS = MEANINGS | {
    "score": "The cohorts' score nearest 0 if all have one sign, and otherwise 0.",
    "higher_in": "The class that has the higher values in every cohort.",
    "z": "As the score, for the cohorts' rank tests.",
    "p_value": "The share of label shuffles in which any property agreed as strongly.",
    "significant": "Whether the property passes both the score and the p-value.",
    "name": "The pathway's name, if one was given, and its id.",
    "tied_to": "The class that is higher in the properties that rise with this pathway.",
    "n_properties": "Agreed properties that tie the pathway to that class.",
    "n_opposed": "Agreed properties that tie it to the other class.",
    "properties": "The properties counted.",
}


def agreement_finding(
    agreement: CohortAgreement, taxonomy: pd.Series | None, names: MetadataColumn | None
) -> Finding:
    ranked, record = by_strength(agreement.properties), agreement.record
    top, agreed = ranked.iloc[0], int(ranked["significant"].sum())
    count = agreement.cohort_scores.shape[1]
    cohorts = "both cohorts" if count == 2 else f"all {count} cohorts"
    drivers = drivers_of(agreement, top.name, taxonomy)
    sides = Sides(agreement.positive_class, agreement.other_class, agreement.classes or Record())
    figures = [_scores(agreement, ranked, sides.colors)]
    if agreed:
        opening = count_sentence(agreed, len(ranked), "points", "point")
        answer = f"{opening} to the same class in {cohorts}. {strongest_sentence(top, drivers)}"
        if agreement.drivers is not None and drivers.empty:
            answer += f" No single feature accounts for that in {cohorts}."
    elif not hardly_tells(record):
        answer = f"No property points clearly to the same class in {cohorts}."
    else:
        answer = (
            "These cohorts can hardly show agreement. One is so small that even a perfect "
            f"difference in it would give {text.p_value(record.least_p)}."
        )
    if agreed and not drivers.empty:
        where = f" in {cohorts}. A bar is the least of the cohorts' parts"
        figures.append(driver_figure(drivers, sides.colors, where))
    stats = [
        Stat("Properties that agree", f"{agreed:,} of {len(ranked):,}", f"in {cohorts}"),
        Stat(
            f"Agreed score of {top.name}",
            text.number(top["score"]),
            f"that of its weakest cohort; {text.p_value(top['p_value'])}",
        ),
    ]
    null = null_figure(
        "agreement-null",
        "The strongest agreement, against shuffled labels",
        agreement.null_maxima,
        ranked["z"].abs().max(),
        "largest agreed |z|",
        "Each cohort's labels are shuffled in turn while the others stay. Shown is the cohort "
        "whose shuffles did best, so every cohort has to contribute.",
    )
    table = Table(
        name="agreement",
        title="Agreed scores",
        data=ranked,
        headers={"higher_in": sides.heading},
        meanings=COLUMNS,
    )
    details = [Section("Every property's agreed score, and the test", [table, null])]
    if agreement.pathways is not None:
        found = agreement.pathways["pathway"].nunique()
        stats.append(Stat("Pathways that they share", f"{found:,}", "leads, not tests"))
        if found:
            tied = _pathways(agreement.pathways, names)
            details.insert(0, Section(tied.title, [tied]))
    return Finding(
        title="Across cohorts",
        answer=answer,
        record=record,
        classes=agreement.classes,
        trust=[Text(TOGETHER)] if agreed else [],
        stats=stats,
        lead=[Row(figures)],
        details=details,
        methods="Cohorts were taken to agree on a property [@tataru2020] if it had "
        f"{record.typed(AgreementNotes).rule}. P-values were of the weakest cohort's statistic, "
        "corrected over properties, and the largest of those from shuffling each cohort in turn.",
    )


def _scores(agreement: CohortAgreement, ranked: pd.DataFrame, colors: dict[str, str]) -> Figure:
    shown, which = ranked.index[ranked["significant"]][:SHOWN], "that agree best"
    if shown.empty:
        shown, which = ranked.index[:SHOWN], "that come closest to agreeing"
    cells = heatmap(agreement.cohort_scores.loc[shown], "score", diverging=True)
    scale = [[0, colors[agreement.other_class]], [0.5, "#FFFFFF"]]
    scale.append([1, colors[agreement.positive_class]])
    plot = Plot(
        [{**cells.traces[0], "colorscale": scale, "texttemplate": "%{z:.1f}"}], cells.layout
    )
    return Figure(
        name="cohort-scores",
        title="Each cohort's scores",
        caption=(
            f"The {len(shown)} of {len(agreement.properties):,} properties {which}. A score counts "
            "how often higher values lead small decision trees to one class: above 0 to "
            f"{agreement.positive_class}, and below 0 to {agreement.other_class}."
        ),
        plot=with_layout(plot, xaxis={"zeroline": False}),
        data=agreement.cohort_scores,
        meanings=MEANINGS | {"*": "The property's score in that cohort."},
    )


def _pathways(pathways: pd.DataFrame, names: MetadataColumn | None) -> Table:
    return Table(
        name="tied-pathways",
        title="Pathways tied to the agreed properties",
        caption=(
            "These are leads, not tests. A pathway follows a property over all features, rare ones "
            "too, so it need not be more abundant in the class that it is tied to. Properties are "
            "correlated, so two of them are not two independent witnesses."
        ),
        data=pathways.assign(name=pathway_labels(pathways["pathway"], names)),
        shown=["name", "tied_to", "n_properties", "n_opposed", "properties"],
        meanings=COLUMNS,
    )
