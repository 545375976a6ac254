"""The finding of `associate`: whether the groups differ, and in which features."""

import pandas as pd

from q2_nonlinear.analyses.association import MOST_CLASSES_IN_PAIRS, CommunityTests
from q2_nonlinear.analyses.effects import FeatureEffects
from q2_nonlinear.reports.effects import RATE, EffectViews
from q2_patterns.report import Block, Details, Finding, Row, Section, Stat, Table, Text, text
from q2_patterns.report.design import allowing_for, cannot_tell, hardly_tells
from q2_patterns.report.naming import gap_note
from q2_patterns.report.scatter import scatter_widget
from q2_patterns.runtime.messages import listed

MEANINGS = {
    "*": "Of diversity.",
    "test": "What was tested.",
    "p_value": "The share of shuffles that did at least as well.",
    "r2": "The share of the variation that the outcome explains. For a combined test it is "
    "PERMANOVA's, and for the strongest features that of the single strongest.",
    "pseudo_f": "The F ratio, as PERMANOVA reports it.",
    "q_value": "The false discovery rate over all pairs of classes (Benjamini-Hochberg).",
    "kind": "Whether the row is the overall test, one of its parts, or a further test.",
    "verdict": "At the 5% level. 'cannot tell' means that no result could have reached it.",
}
PERMANOVA = "PERMANOVA ("
# By the start of a part's name.
SPELLED_OUT = {
    "whitened Bray": "a PERMANOVA in which the largest principal coordinates were scaled down",
    "whitened Euclidean": "a PERMANOVA in which the largest principal components were scaled down",
    "whitened ranks": "a ridge regression on the ranks of the common features",
    "strongest": "a sum of their rank correlations raised to the sixth power",
    "richness": "a rank test of how many of them each sample held",
}
HEADERS = {"r2": "R²", "pseudo_f": "pseudo-F"}


def association_finding(
    tests: CommunityTests,
    effects: FeatureEffects,
    taxonomy: pd.Series | None,
    draw_samples: bool = True,
) -> Finding:
    """A page that has an ordination of its own need not `draw_samples`, unless over time."""
    views, over_time = EffectViews(effects, taxonomy), not tests.of_kind("time").empty
    beside = [_samples(tests)] if draw_samples and not over_time else []
    sections = [
        Section("The features", [*views.clearest_in_samples(), views.table()]),
        Section("Change over time", [_samples(tests), views.trajectories()] if over_time else []),
        Section("Pairs of classes", _pairs(tests)),
        Section("The samples", beside),
    ]
    may_differ = tests.overall["verdict"] == "differs" or hardly_tells(tests.record)
    features = views.sentence(naming_the_closest=may_differ)
    sentences = _verdict(tests), features, _change_over_time(tests)
    return Finding(
        title="Do the groups differ?",
        answer=" ".join(filter(None, sentences)),
        record=tests.record,
        stats=_stats(tests, effects),
        lead=[Row([views.forest(), views.volcano()])],
        sections=[section for section in sections if section.blocks],
        trust=[*_trust(tests, views), *gap_note(effects.features.index, taxonomy)],
        methods=_methods(tests, effects),
    )


def _verdict(tests: CommunityTests) -> str:
    record, overall = tests.record, tests.overall
    evidence = f"({text.p_value(overall['p_value'])}){allowing_for(record)}"
    names = list(record.class_sizes)
    if not names:
        claim = f"change with {record.column}"
    elif len(names) == 2:
        claim = f"differ between {names[0]} and {names[1]}"
    else:
        claim = f"differ between the {len(names)} classes of {record.column}"
    if overall["verdict"] == "differs":
        return f"The samples {claim} {evidence}."
    if hardly_tells(record):
        explained = f"{record.column} explains {text.percent(overall['r2'])} of the variation"
        return f"The column {explained} {evidence}. {cannot_tell(record)}"
    return f"There is no clear evidence that the samples {claim} {evidence}."


def _change_over_time(tests: CommunityTests) -> str:
    time = tests.record.parameters["time"]
    for _, row in tests.of_kind("time").iterrows():
        who = "the groups" if tests.record.class_sizes else f"high and low {tests.record.column}"
        claim = f"{who} change differently with {time}"
        if row["verdict"] == "cannot tell":
            return f"Too few subjects were followed to tell whether {claim}."
        lead = "" if row["verdict"] == "differs" else "there is no clear evidence that "
        sentence = f"{lead}{claim} ({text.p_value(row['p_value'])})."
        return sentence[0].upper() + sentence[1:]
    return ""


def _stats(tests: CommunityTests, effects: FeatureEffects) -> list[Stat]:
    parts = tests.of_kind("part")
    classic = parts.iloc[0]
    stats = [
        Stat("Overall p-value", f"{tests.overall['p_value']:.2g}", f"{len(parts)} tests combined"),
        Stat(
            "Variation explained (R²)",
            text.percent(classic["r2"]),
            f"{classic['test']} alone: {text.p_value(classic['p_value'])}",
        ),
        Stat(
            "Features that stand out",
            f"{len(effects.discoveries):,}",
            f"of {len(effects.features):,}, at {RATE}",
        ),
    ]
    for _, row in tests.of_kind("unadjusted").iterrows():
        explained = f"R² {text.percent(row['r2'])}"
        stats.append(Stat("Without the confounders", text.p_value(row["p_value"]), explained))
    return stats


def _samples(tests: CommunityTests) -> Block:
    time = tests.record.parameters["time"]
    axes = tests.axes.reindex(
        columns=[*tests.axes, "PC2"][: max(2, tests.axes.shape[1])], fill_value=0
    )
    joined = " Lines join a subject's samples in the order of time." if time else ""
    return scatter_widget(
        "samples",
        "The samples on their principal components",
        axes,
        tests.metadata,
        proportions=tests.explained,
        ellipses=not time,
        join_by=tests.metadata.columns[1] if time else None,
        order_by=time or None,
        caption=f"The tests see every axis, so they can find a difference that two hide.{joined}",
    )


def _pairs(tests: CommunityTests) -> list[Block]:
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
        data=rows,
        shown=shown,
        headers=HEADERS,
        formats={"r2": text.percent},
        meanings=MEANINGS,
    )


def _trust(tests: CommunityTests, views: EffectViews) -> list[Block]:
    sentences = [_dispersion(tests, row) for _, row in tests.of_kind("dispersion").iterrows()]
    for _, row in tests.of_kind("unadjusted").iterrows():
        if row["verdict"] == "differs" != tests.overall["verdict"]:
            sentences.append(
                f"Ignoring the confounders would give {text.p_value(row['p_value'])}, so they may "
                "account for what looks like a difference."
            )
    if confounded := views.confounded():
        sentences.append(confounded)
    if time := tests.record.parameters["time"]:
        sentences.append(f"Time ({time}) was allowed for in every test.")
    caption = (
        "Whitening scales the largest axes of variation down, so that a difference along small "
        "ones shows. Quote the overall p-value: picking the best of these would flatter."
    )
    rows = tests.rows[tests.rows["kind"] != "pair"]
    table = _table("tests", "Every test", rows, ["test", "p_value", "r2", "pseudo_f"], caption)
    notes = [Text(" ".join(sentences))] if sentences else []
    return [*notes, Details("The tests that were combined, with R² and pseudo-F", [table])]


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


def _methods(tests: CommunityTests, effects: FeatureEffects) -> str:
    record, parts = tests.record, tests.of_kind("part")["test"]
    distances = [name[len(PERMANOVA) : -1] for name in parts if name.startswith(PERMANOVA)]
    others = [words for name, words in SPELLED_OUT.items() if parts.str.startswith(name).any()]
    sentences = [
        f"The association of composition with {record.column} was tested by combining "
        "permutational multivariate analysis of variance (PERMANOVA) [@anderson2001] of each "
        f"distance ({'; '.join(distances)}) with {listed(others)}. A weighted sum of their −log "
        f"p-values was compared with the same sum in {record.validation}."
    ]
    if record.class_sizes:
        sentences.append("Dispersion was compared by distances to centroids [@anderson2006].")
    if not tests.of_kind("pair").empty:
        sentences.append("Pairs of classes were tested alike, with Benjamini-Hochberg correction.")
    if time := record.parameters["time"]:
        sentences.append(
            f"Time ({time}) was a confounder in all tests, and the combined test was repeated on "
            "each subject's linear trend over it."
        )
    sentences.append(
        "Each feature's ranks were tested on permutations of the same kind, which were pooled over "
        "features to estimate false discovery rates."
    )
    sentences.append(
        "Log2 fold changes, relative to the change that most features shared, were estimated on "
        "square roots of the abundances and transformed back, by G-estimation [@robins1992] with "
        "robust standard errors."
        if effects.fold_changes
        else "Effects were estimated by least squares, with robust standard errors."
    )
    return " ".join(sentences)
