"""The further tests of the whole community, and what they say of the overall one."""

import pandas as pd

from q2_nonlinear.analyses.association import MOST_CLASSES_IN_PAIRS, CommunityTests
from q2_nonlinear.reports import effects as sizes
from q2_nonlinear.reports.taxa import NamedTaxa
from q2_patterns.report import Block, Details, Table, Text, text
from q2_patterns.report.design import hardly_tells

MEANINGS = {
    "test": "What was tested.",
    "p_value": "The share of shuffles that did at least as well.",
    "r2": "The share of the variation that the outcome explains. For a combined test it is "
    "PERMANOVA's, and for the strongest features that of the single strongest.",
    "pseudo_f": "The F ratio, as PERMANOVA reports it.",
    "q_value": "The false discovery rate over all pairs of classes (Benjamini-Hochberg).",
    "kind": "Whether the row is the overall test, one of its parts, or a further test.",
    "verdict": "At the 5% level. 'cannot tell' means that no result could have reached it.",
}
HEADERS = {"r2": "R²", "pseudo_f": "pseudo-F"}
# "richness" counts only the common features, so it can disagree with the test of diversity.
PART_NAMES = {"richness": "number of the common features"}
# Confounders are blamed only if they take away a quarter of what the outcome explains, or more.
SHRUNK_TO = 0.75


def pair_blocks(tests: CommunityTests) -> list[Block]:
    pairs = tests.of_kind("pair").sort_values(["q_value", "r2"], ascending=[True, False])
    if len(tests.record.class_sizes) > MOST_CLASSES_IN_PAIRS:
        return [Text(f"Pairs are tested only for up to {MOST_CLASSES_IN_PAIRS} classes.")]
    if pairs.empty:
        return []
    shown = ["test", "verdict", "q_value", "r2"]
    return [_table("pairs", "Each pair alone, by the same combined test", pairs, shown)]


def _table(name: str, title: str, rows: pd.DataFrame, shown: list[str], caption: str = "") -> Table:
    return Table(
        name=name,
        title=title,
        caption=caption,
        data=rows[list(MEANINGS)],
        shown=shown,
        headers=HEADERS,
        formats={"r2": text.percent, "test": lambda name: PART_NAMES.get(name, name)},
        meanings=MEANINGS,
    )


def trust_blocks(tests: CommunityTests, taxa: NamedTaxa) -> list[Block]:
    sentences = [_dispersion(tests, row) for _, row in tests.of_kind("dispersion").iterrows()]
    if hardly_tells(tests.record) and _compares_within_subjects(tests):
        sentences.append(
            "So few subjects say little of any others. To ask only whether the samples of these "
            "subjects differ, name their column among the `confounders` instead of as `subjects`, "
            "and set `independent_samples`."
        )
    for _, row in tests.of_kind("unadjusted").iterrows():
        if row["verdict"] == "differs" != tests.overall["verdict"]:
            sentences.append(_without_confounders(tests.overall, row))
    if len(lost := taxa.effects.confounded.index):
        sentences.append(
            f"Ignoring the confounders would also make {taxa.some_names(lost, sizes.N_NAMED)} "
            "stand out. Such features may be confounded, or only near the limit."
        )
    caption = (
        "Whitening scales the largest axes of variation down, so that a difference along small "
        "ones shows. Quote the overall p-value: picking the best of these would flatter."
    )
    rows = tests.rows[~tests.rows["kind"].isin(["pair", "diversity"])]
    table = _table("tests", "Every test", rows, ["test", "p_value", "r2", "pseudo_f"], caption)
    notes = [Text(" ".join(sentences))] if sentences else []
    return [*notes, Details("The tests that were combined, with R² and pseudo-F", [table])]


def _compares_within_subjects(tests: CommunityTests) -> bool:
    """Whether some subject has more than one sample on each of two sides."""
    record = tests.record
    if record.subject_column not in tests.metadata:
        return False
    sizes = tests.metadata.groupby([record.subject_column, record.column]).size()
    return bool((sizes > 1).groupby(level=0).sum().max() > 1)


def _without_confounders(adjusted: pd.Series, plain: pd.Series) -> str:
    given = f"Ignoring the confounders would give {text.p_value(plain['p_value'])}"
    shares = f"from {text.percent(plain['r2'])} to {text.percent(adjusted['r2'])}"
    if adjusted["r2"] <= SHRUNK_TO * plain["r2"]:
        return f"{given}. They cut R² {shares}, so they may account for the difference."
    return f"{given}. R² goes only {shares} with them, so they explain little of it."


def _dispersion(tests: CommunityTests, row: pd.Series) -> str:
    evidence = f"(test of dispersion, {text.p_value(row['p_value'])})"
    if row["verdict"] == "cannot tell":
        return "The design cannot tell whether some classes vary more than others."
    if row["verdict"] != "differs":
        return f"No class clearly varies more than another {evidence}."
    widest = max(tests.spread, key=tests.spread.__getitem__)
    return (
        f"Samples vary most in {widest} {evidence}. Part of any overall difference may lie in "
        "that spread, rather than in a shift of the typical sample."
    )
