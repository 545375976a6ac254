"""What the screen of a metadata file found, in the order that a study is set up."""

import numpy as np
import pandas as pd

from q2_nonlinear.analyses import screen_roles as roles
from q2_nonlinear.analyses.screen import SHALLOW, ColumnScreen, ScreenSettings
from q2_nonlinear.analyses.screen_samples import CONTROL, DUPLICATE, FAILED
from q2_nonlinear.analyses.screen_subjects import Level
from q2_nonlinear.reports.screen_command import command_blocks
from q2_patterns.design.significance import HINT, SIGNIFICANT
from q2_patterns.report import Block, Figure, Finding, Section, Table, Text, plots, text
from q2_patterns.runtime.messages import counted, listed

MOST_BARS, MOST_NAMED, LONGEST_LABEL = 25, 3, 40
OWN, SHARED, UNCLEAR = "adds to the others", "told by a clearer column", "no clear evidence"
UNTESTABLE = "too few subjects to tell"
COLORS = {
    OWN: plots.BLUE,
    SHARED: plots.PALETTE[5],
    UNTESTABLE: plots.PALETTE[4],
    UNCLEAR: plots.GREY,
}
MEANINGS = {
    "column": "The column's name in the metadata.",
    "role": "subject, above subject, outcome or confounder; otherwise matters (it adds to the "
    "clearer columns), restates one, is accounted for by them, has no evidence, or was set aside.",
    "p_value": "Of whether the column alone goes with the whole community.",
    "q_value": "The expected share of false findings among the columns with a p-value this low.",
    "r2": "The share of the variation in the distances that it explains, as PERMANOVA gives it.",
    "r2_beyond_chance": "How far R² has come from that of a meaningless column of this shape to 1.",
    "related_to": "The column that it restates, is closest to, or is entangled with.",
    "adds": "Whether it goes with the community, and still does once clearer columns are given.",
    "beyond_p_value": "Of whether it goes with the community once the clearer columns are given.",
    "least_p_value": "The p-value that a perfect match would have, with these subjects.",
    "depth_q_value": "The q-value of whether read depth goes with the column.",
    "samples": "The samples that have a value.",
    "read_as": "How its cells were read.",
    "note": "Why it was set aside, or what was done to it.",
}
HEADERS = {
    "r2": "R²",
    "r2_beyond_chance": "R² beyond chance",
    "p_value": "p",
    "q_value": "q",
    "note": "why",
    "samples": "samples with a value",
}
PROBLEM_NOUNS = {
    FAILED: ("failed library", "failed libraries"),
    CONTROL: ("blank or mock community", "blanks or mock communities"),
    DUPLICATE: ("duplicate", "duplicates"),
}


def finding(screen: ColumnScreen) -> Finding:
    settings = screen.record.typed(ScreenSettings)
    sections = [
        Section("Which samples belong together", _subject_blocks(screen.levels)),
        Section("Which columns go with the microbes", _column_blocks(screen, settings.distance)),
    ]
    if settings.outcome is not None:
        title = f"What is entangled with {settings.outcome}"
        sections.append(Section(title, _entangled_blocks(screen, settings.outcome)))
    sections += [
        Section("What is wrong with the data", _problem_blocks(screen)),
        Section("What to run next", command_blocks(screen, settings.outcome is not None)),
    ]
    return Finding(
        answer=_answer(screen, settings.outcome),
        record=screen.record,
        sections=sections,
        trust=_trust(screen),
        methods={"The screen": _methods(screen, settings)},
    )


def _some(names: pd.Index) -> str:
    more = len(names) - MOST_NAMED
    return listed([*names[:MOST_NAMED], f"{more:,} more"] if more > 1 else names)


def _answer(screen: ColumnScreen, outcome: str | None) -> str:
    if not screen.levels:
        sentences = ["Nothing was found that joins samples into subjects."]
    else:
        subjects, *above = screen.levels
        within = "".join(f", in the {up.n_groups:,} groups of {up.label}" for up in above)
        sentences = [f"{_naming(subjects)} names {counted(subjects.n_groups, 'subject')}{within}."]
    found, among = screen.found, counted(len(screen.tested), "tested column")
    if found.empty:
        sentences.append(
            f"None of the {among} clearly goes with the microbes."
            if len(screen.tested)
            else "No column could be tested."
        )
    else:
        verb = "goes" if len(found) == 1 else "go"
        leading = found.index[0]
        share = _percent(found.loc[leading, "r2_beyond_chance"])
        sentences.append(
            f"Of {among}, {len(found):,} {verb} with the microbes (q ≤ {SIGNIFICANT}). "
            f"The clearest is {leading}, which explains {share} of their variation beyond chance."
        )
    if outcome is not None:
        confounders = screen.entangled.index[~screen.entangled["restates"]]
        if screen.columns.loc[outcome, "least_p_value"] > SIGNIFICANT:
            sentences.append(f"This design has too few subjects to tell whether {outcome} matters.")
        else:
            goes = "goes" if outcome in found.index else "does not clearly go"
            sentences.append(f"The outcome, {outcome}, {goes} with the microbes.")
        sentences.append(
            f"It may be confounded by {_some(confounders)}."
            if len(confounders)
            else f"No column seems to confound {outcome}."
        )
    if len(screen.problems):
        sentences.append(f"The table seems to hold {_problem_counts(screen)}.")
    return " ".join(sentences)


def _percent(share: float) -> str:
    return text.percent(max(share, 0))


def _subject_blocks(levels: tuple[Level, ...]) -> list[Block]:
    if not levels:
        return [
            Text(
                "Each sample was taken as independent. If some do come from one person, cage or "
                "plot, run the screen again with that column as `subjects`: otherwise columns will "
                "seem to matter that do not."
            )
        ]
    subjects, *above = levels
    first = f"{_naming(subjects)} names {counted(subjects.n_groups, 'subject')}. {_why(subjects)}"
    if not above:
        return [Text(f"{first} No level above them, such as a cage or a family, was found.")]
    (level,) = above
    second = (
        f"{_naming(level)} is a level above them, with {counted(level.n_groups, 'group')}. "
        f"{_why(level)} Give this highest level as `subjects`. The tests on this page keep its "
        "groups whole."
    )
    return [Text(first), Text(second)]


def _naming(level: Level) -> str:
    if level.column:
        return f"The column {level.column}"
    sample, part = level.example
    return f"Part of the sample ids, such as {part} in {sample},"


def _why(level: Level) -> str:
    if level.p_value is not None:
        return f"Those that share it have like microbes ({text.p_value(level.p_value)})."
    reason = {"given": "You gave it as `subjects`. ", "heading": "Its heading says so. "}
    if not level.chance_share:
        return reason.get(level.found_by, "")
    return reason.get(level.found_by, "") + (
        f"For {text.percent(level.nearest_share)} of the samples that share a subject, the most "
        f"similar sample is the same subject's; by chance that would be "
        f"{text.percent(level.chance_share)}."
    )


def _kinds(columns: pd.DataFrame) -> np.ndarray:
    is_found, is_blind = columns["q_value"] <= SIGNIFICANT, columns["least_p_value"] > SIGNIFICANT
    return np.select([columns["adds"], is_found, is_blind], [OWN, SHARED, UNTESTABLE], UNCLEAR)


def _column_blocks(screen: ColumnScreen, distance: str) -> list[Block]:
    tested = screen.tested
    if tested.empty:
        return [Text("No column could be tested. The next section says why.")]
    kinds = pd.Series(_kinds(tested), tested.index)
    drawn = tested.iloc[np.lexsort((-tested["r2_beyond_chance"], kinds == UNCLEAR))[:MOST_BARS]]
    drawn = drawn.assign(r2_beyond_chance=drawn["r2_beyond_chance"].clip(lower=0))
    labels = [
        _short(name) + (f" (≈ {_short(row.related_to)})" if row.role == roles.RESTATES else "")
        for name, row in drawn.iterrows()
    ]
    figure = Figure(
        name="columns-ranked",
        title="Variation explained by each column alone",
        plot=plots.ranked_bars(
            labels,
            100 * drawn["r2_beyond_chance"],
            f"{distance} R² beyond chance (%)",
            groups=kinds[drawn.index].to_numpy(),
            colors=COLORS,
            hover=[f"{name}: q = {q:.2g}" for name, q in drawn["q_value"].items()],
        ),
        caption=(
            f"Blue columns go with the microbes (q ≤ {SIGNIFICANT}). Dark ones still do once the "
            "clearer columns are allowed for. ≈ marks one that restates another. Columns overlap, "
            "so the bars do not add up, and the longest need not have the clearest evidence."
            + (f" These are the first {MOST_BARS} of {len(tested):,}." * (len(tested) > MOST_BARS))
        ),
        data=drawn[["r2_beyond_chance", "q_value", "role"]],
        meanings=MEANINGS,
    )
    table = Table(
        name="columns",
        title="Every tested column, the clearest first",
        data=tested,
        shown=["column", "role", "related_to", "r2", "r2_beyond_chance", "p_value", "q_value"]
        + ["samples", "read_as"],
        hover={"read_as": "note"},
        headers=HEADERS,
        formats={"r2": _percent, "r2_beyond_chance": _percent},
        meanings=MEANINGS,
    )
    return [figure, table]


def _short(name: str) -> str:
    return name if len(name) <= LONGEST_LABEL else name[: LONGEST_LABEL - 1] + "…"


def _entangled_blocks(screen: ColumnScreen, outcome: str) -> list[Block]:
    entangled = screen.entangled
    blocks: list[Block] = []
    confounders = entangled[~entangled["restates"]]
    if confounders.empty:
        blocks.append(Text(f"No other column goes both with {outcome} and with the microbes."))
    else:
        passed_over = screen.next_step.passed_over if screen.next_step else {}
        in_file = [
            f"no. {passed_over[n]}" if n in passed_over else "yes" for n in confounders.index
        ]
        blocks += [
            Text(
                f"These go with {outcome}, and with the microbes beyond it (both p ≤ {HINT}). Ask "
                f"of each: is it a cause or a consequence of {outcome}? Allow for what came first, "
                "such as age, site or batch. Do not allow for what follows from the outcome, such "
                "as a treatment or a loss of weight, since that removes part of the real effect. "
                "No test can tell the two apart."
            ),
            Table(
                name="entangled",
                title="Cause or consequence?",
                data=confounders.drop(columns="restates").assign(in_file=in_file),
                headers={
                    "share": "share of the outcome explained",
                    "outcome_p_value": "p, with the outcome",
                    "microbes_p_value": "p, with the microbes",
                    "in_file": "in confounders.tsv",
                },
                formats={"share": _percent},
                meanings={
                    "column": MEANINGS["column"],
                    "share": "The share of the outcome that it explains, beyond chance.",
                    "outcome_p_value": "Of whether it goes with the outcome.",
                    "microbes_p_value": "Of whether it goes with the community, given the outcome.",
                    "in_file": "Whether the file of confounders below holds it, or why not.",
                },
            ),
        ]
    if len(same := entangled.index[entangled["restates"]]):
        subject = "The column {} says" if len(same) == 1 else "The columns {} say"
        blocks.append(
            Text(
                f"{subject.format(listed(same))} nearly the same as {outcome}. That is harmless "
                "for a subtype or another wording of it. But a batch, a site or a date that does "
                f"so cannot be told from {outcome} in this study."
            )
        )
    return blocks


def _problem_counts(screen: ColumnScreen) -> str:
    counts = screen.problems["problem"].value_counts()
    return listed([counted(counts[p], *nouns) for p, nouns in PROBLEM_NOUNS.items() if p in counts])


def _problem_blocks(screen: ColumnScreen) -> list[Block]:
    blocks: list[Block] = []
    if screen.problems.empty:
        blocks.append(Text("No failed library, blank, mock community or duplicate was found."))
    else:
        them = "it" if len(screen.problems) == 1 else "them"
        blocks += [
            Text(
                f"The table seems to hold {_problem_counts(screen)}. Check {them}, remove {them} "
                "with `qiime feature-table filter-samples`, and run the screen again."
            ),
            Table(
                name="problems",
                title="Samples to check",
                data=screen.problems,
                meanings={"problem": "What it seems to be.", "reason": "What shows that."},
            ),
        ]
    if shallow := [group for group in screen.record.left_out if group.reason == SHALLOW]:
        blocks.append(
            Text(
                f"The tests left out {counted(len(shallow[0].ids), 'sample')} with fewer reads "
                "than the others were thinned to. That alone is no sign of a failed library, and "
                "R² is of all the samples."
            )
        )
    if len(followed := screen.followed_by_depth.index):
        blocks.append(
            Text(
                f"Read depth goes with {listed(followed)} (q ≤ {SIGNIFICANT}). Deeper samples "
                "detect more features. These plugins allow for that unless `depth` is 'keep', but "
                "other tools may take it for biology, and it can swell R²."
            )
        )
    set_aside = screen.columns[screen.columns["role"] == roles.SET_ASIDE]
    if len(set_aside):
        title = f"{counted(len(set_aside), 'column')} set aside"
        data = set_aside[["note"]]
        blocks.append(
            Table(name="set-aside", title=title, data=data, headers=HEADERS, meanings=MEANINGS)
        )
    return blocks


def _trust(screen: ColumnScreen) -> list[Block]:
    blocks: list[Block] = [
        Text(
            "A column that goes with the microbes need not act on them. Of two that overlap, the "
            "one with the clearer evidence is kept, which need not be the cause. If you choose "
            "your question from this page, its p-value in `explore` is no independent test."
        ),
        Text(
            "QIIME 2 has copied the whole metadata file into the provenance of this report. Mind "
            "that before you share it."
        ),
    ]
    tested = screen.tested
    if len(blind := tested.index[tested["least_p_value"] > SIGNIFICANT]):
        blocks.append(
            Text(
                f"This design cannot tell for {_some(blind)}: there are too few subjects for any "
                f"p-value of {SIGNIFICANT} or less, however large the difference."
            )
        )
    return blocks


def _methods(screen: ColumnScreen, settings: ScreenSettings) -> str:
    methods = (
        f"Each of {counted(len(screen.tested), 'metadata column')} was tested against a kernel of "
        "the features' ranks plus its whitened form, by sign flips of whole subjects, or by "
        "permutation where subjects were few. P-values were corrected by Benjamini and Hochberg's "
        f"method. R² is that of PERMANOVA [@anderson2001] on {settings.distance} distances of the "
        "table with all its reads."
    )
    if settings.outcome is None:
        return methods
    return (
        f"{methods} Columns that went with {settings.outcome}, and with the community given it "
        f"(both p ≤ {HINT}), were taken as possible confounders."
    )
