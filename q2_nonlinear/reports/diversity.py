"""Diversity within samples: a sentence, a figure for each measure, and the tests."""

import pandas as pd

from q2_nonlinear.analyses.association import CommunityTests
from q2_nonlinear.analyses.diversity import RICHNESS, SHANNON
from q2_nonlinear.reports.taxa import NamedTaxa
from q2_nonlinear.reports.taxon_samples import along_the_number
from q2_patterns.report import Block, Figure, Row, Table, Text, plots, text
from q2_patterns.runtime.messages import counted, listed

SUBJECT_OF = {SHANNON: "Shannon's index", RICHNESS: "The number of features"}
MEANINGS = {
    "measure": "Shannon's index, in bits, or the number of features that a sample holds.",
    "contrast": "The class that is set against the reference, or the number.",
    "effect": "The difference of the means, allowing for any subjects and confounders.",
    "p_value": "The share of shuffles with a difference at least as large.",
    "q_value": "The false discovery rate over the measure's classes (Benjamini-Hochberg).",
    "verdict": "At the 5% level. 'cannot tell' means that no result could have reached it.",
    "outcome": "The sample's class or number.",
    "value": "Its diversity.",
}


def diversity_blocks(tests: CommunityTests, taxa: NamedTaxa) -> list[Block]:
    rows = tests.of_kind("diversity")
    if tests.diversity is None or rows.empty:
        return []
    sentences = [_sentence(own, taxa) for _, own in rows.groupby("measure", sort=False)]
    if shallow := int(tests.diversity.isna().any(axis="columns").sum()):
        sentences.append(f"This leaves out {counted(shallow, 'sample')} below the common depth.")
    if ((rows["verdict"] == "differs") & (rows["lower"] * rows["upper"] < 0)).any():
        sentences.append(
            "An interval rests on each group's own spread, so it can hold zero where the test "
            "finds a difference."
        )
    if taxa.effects.step is not None:
        sentences.append("The tests are of a straight trend, and cannot see a peak in the middle.")
    figures = [_figure(values.dropna(), taxa) for _, values in tests.diversity.items()]
    blocks: list[Block] = [Text(" ".join(sentences)), Row(figures)]
    if not taxa.one_contrast:
        columns = ["measure", "contrast", "effect", "lower", "upper", "p_value", "q_value"]
        table = Table(
            name="diversity",
            title=f"Diversity, {taxa.against()}",
            data=rows.sort_values("measure", kind="stable")[[*columns, "verdict"]],
            headers={"contrast": "class", "effect": "difference (95% interval)"},
            intervals={"effect": ("lower", "upper")},
            class_rows=["measure", "contrast"],
            meanings=MEANINGS,
        )
        blocks.append(table)
    return blocks


def _sentence(rows: pd.DataFrame, taxa: NamedTaxa) -> str:
    subject, found = SUBJECT_OF[rows["measure"].iloc[0]], rows[rows["verdict"] == "differs"]
    effects, row = taxa.effects, rows.iloc[0]
    if (rows["verdict"] == "cannot tell").all():
        return f"The design cannot tell whether {subject.replace('The', 'the')} differs."
    if not taxa.one_contrast:
        ways = found["effect"].gt(0).map({True: "higher", False: "lower"})
        clauses = [f"{way} in {listed(own['contrast'])}" for way, own in found.groupby(ways)]
        if not clauses:
            return f"{subject} does not clearly differ between {effects.reference} and any class."
        return f"{subject} is {', and '.join(clauses)} than in {effects.reference}."
    size, lower, upper = (text.number(row[name]) for name in ("effect", "lower", "upper"))
    evidence = f"95% interval {lower} to {upper}; {text.p_value(row['p_value'])}"
    if effects.step is not None:
        way = (
            "does not clearly change" if found.empty else "rises" if row["effect"] > 0 else "falls"
        )
        return (
            f"{subject} {way} with {effects.record.column} ({size} {taxa.against()}, {evidence})."
        )
    way = "higher" if row["effect"] > 0 else "lower"
    one, other = effects.poles
    claim = f"is {way} in {one} than in {other}"
    if found.empty:
        claim = f"does not clearly differ between {one} and {other}"
    return f"{subject} {claim} ({one} minus {other}: {size}, {evidence})."


def _figure(values: pd.Series, taxa: NamedTaxa) -> Figure:
    outcome, measure = taxa.effects.samples["outcome"][values.index], str(values.name)
    unit = "Shannon's index (bits)" if measure == SHANNON else measure
    if taxa.effects.step is None:
        plot = plots.boxes(values, outcome, unit, colors=taxa.colors, hover=values.index)
    else:
        plot = along_the_number(taxa, values, plots.axis(unit))
    return Figure(
        name="shannon" if measure == SHANNON else "richness",
        title=SUBJECT_OF[measure],
        data=pd.DataFrame({"outcome": outcome, "value": values}),
        meanings=MEANINGS,
        plot=plot,
    )
