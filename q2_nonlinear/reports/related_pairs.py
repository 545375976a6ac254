"""What the page of two tables says of their pairs of features."""

import numpy as np
import pandas as pd

from q2_nonlinear.analyses.related_pairs import ENDS, RelatedPairs
from q2_nonlinear.reports.two_tables import MEANINGS, TableWords
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.report import Block, Figure, Finding, Row, Section, Table, Text, plots, text
from q2_patterns.report.blocks import Plot, Widget
from q2_patterns.report.design import allowing_for
from q2_patterns.report.network import network_blocks
from q2_patterns.runtime.messages import counted, listed

N_NAMED = 2
PAIR_MEANINGS = MEANINGS | {
    "r": "The correlation of the two features' ranks, beyond the confounders.",
    "p_value": "Its p-value, counting each subject once. One above 0.05 is given as 1.",
    "beyond_r": "The correlation that is left given all the community's other features.",
    "beyond_q_value": "The false discovery rate of that, and never below the plain one.",
    "known": "What the interaction table says that the genus does with the compound.",
    "activity": "What the interaction table says that the genus does with the compound.",
    "side": "The table that holds the feature.",
}
BYSTANDERS = Text(
    "A correlation is no mechanism. Most correlated pairs are bystanders, which follow a gradient "
    "that many features share, and a microbe's share also falls whenever another's rises. The "
    "pairs beyond the community hold far fewer bystanders, but they miss some real "
    "links, and are not shown to be direct or causal."
)
VERBS = {"consumption": "consume", "production": "make", "degradation": "degrade"}


def finding(result: RelatedPairs, words: TableWords, taxonomy: pd.Series | None) -> Finding:
    pairs = _named(result.pairs, words)
    sections = []
    if result.n_beyond:
        sections.append(Section("Pairs beyond the community", _beyond(result, taxonomy)))
    if result.n_matched:
        sections.append(Section("Pairs that are already known", _known(result, pairs, words)))
    return Finding(
        title="Pairs of features",
        answer=_answer(result, words),
        lead=[Row([_heatmap(result, words), _scatter(result, words)]), _all_pairs(result, pairs)],
        sections=sections,
        trust=[BYSTANDERS] if result.n_found else [],
        methods=_methods(result, words),
    )


def _named(pairs: pd.DataFrame, words: TableWords) -> pd.DataFrame:
    names = {
        "name": pairs["feature"].map(words.names),
        "other_name": pairs["other_feature"].map(words.other_names),
    }
    return pd.concat([pd.DataFrame(names), pairs], axis="columns")


def _answer(result: RelatedPairs, words: TableWords) -> str:
    tested = counted(result.n_tested, "pair")
    if not result.n_found:
        return f"None of the {tested} of features clearly correlates."
    # One feature often leads several pairs, and is named once.
    first = (result.beyond if result.n_beyond else result.found).drop_duplicates("feature")
    examples = listed(
        f"{pair.name} with {pair.other_name} (r = {text.score(pair.r)})"
        for pair in _named(first.head(N_NAMED), words).itertuples()
    )
    verb = "correlates" if result.n_found == 1 else "correlate"
    found = f"Of the {tested} of features, {result.n_found:,} {verb}"
    if not result.n_beyond:
        return f"{found}, led by {examples}, but none clearly beyond the rest of the community."
    verb = "does" if result.n_beyond == 1 else "do"
    return (
        f"{found}, and {result.n_beyond:,} still {verb} beyond the rest of the community, led by "
        f"{examples}."
    )


def _table(name: str, title: str, pairs: pd.DataFrame, caption: str) -> Table:
    shown = ["name", "other_name", "r", "q_value", "beyond_r", "beyond_q_value", "known"]
    return Table(
        name=name,
        title=title,
        caption=caption,
        data=pairs.reset_index(drop=True),
        shown=[column for column in shown if column in pairs],
        hover={"name": "feature", "other_name": "other_feature"},
        headers={
            "name": "feature",
            "other_name": "with",
            "beyond_r": "r beyond the community",
            "beyond_q_value": "its q value",
        },
        formats={"r": text.score, "beyond_r": text.score},
        meanings=PAIR_MEANINGS,
    )


def _all_pairs(result: RelatedPairs, pairs: pd.DataFrame) -> Table:
    caption = "Any beyond the community come first. Find a feature by name to see its partners."
    if result.n_found > len(pairs):
        title = f"The clearest {len(pairs):,} of the {result.n_found:,} pairs that correlate"
        caption += " To get the others, run again with fewer features."
    elif result.n_found == len(pairs):
        title = "Every pair that correlates"
    elif result.n_found:
        title = "Every pair that correlates, and those that came closest"
    else:
        title, caption = (
            "The pairs that came closest",
            "Chance alone gives correlations like these.",
        )
    return _table("pairs", title, pairs, caption)


def _heatmap(result: RelatedPairs, words: TableWords) -> Figure:
    cells = _named(result.map.cells, words)
    rows, columns = (cells[name].unique() for name in ("name", "other_name"))
    shape = rows.size, columns.size
    is_beyond, is_found = (cells[q] <= SIGNIFICANT for q in ("beyond_q_value", "q_value"))
    marks = np.select([is_beyond, is_found], ["◆", "•"], "").reshape(shape)
    r = pd.DataFrame(cells["r"].to_numpy().reshape(shape), rows, columns)
    plot = plots.heatmap(r, "rank correlation", diverging=True)
    trace = {**plot.traces[0], "text": marks, "texttemplate": "%{text}", "textfont": {"size": 11}}
    # A scale that always spans moderate correlations leaves weak ones pale.
    reach = max(cells["r"].abs().max(), 0.5)
    trace |= {"zmin": -reach, "zmax": reach}
    label_room = 5.5 * max(map(len, columns))
    caption = "Click a cell to see its samples."
    if result.n_found:
        caption += (
            f" A dot marks a pair with q ≤ {SIGNIFICANT}, and a diamond one that also holds beyond "
            "the community."
        )
    return Figure(
        name="pair-heatmap",
        title="The features of the clearest pairs" if result.n_found else "The closest pairs",
        caption=caption,
        data=cells,
        meanings=PAIR_MEANINGS,
        plot=plots.with_layout(
            Plot([trace], plot.layout),
            height=round(plot.layout["height"] + label_room),
            xaxis={"tickangle": -90},
        ),
    )


def _scatter(result: RelatedPairs, words: TableWords) -> Widget:
    drawn = result.map
    cells = _named(drawn.cells, words)
    names, other_names = (list(cells[name].unique()) for name in ("name", "other_name"))
    first = cells[ENDS].eq(result.pairs[ENDS].iloc[0]).all(axis="columns").argmax()
    are_shares = words.parameters.normalization == "relative", words.parameters.other_are_shares
    titles = [
        f"{name}, relative abundance" if is_share else name
        for own, is_share in zip((names, other_names), are_shares, strict=True)
        for name in own
    ]
    columns = [*(f"table: {name}" for name in names), *(f"other: {name}" for name in other_names)]
    caption = f"The correlation is of the ranks{allowing_for(words.record)}."
    if drawn.sample_ids.size < (words.record.n_samples or 0):
        caption += f" {drawn.sample_ids.size:,} of the samples are drawn."
    return Widget(
        name="pair-samples",
        title="The samples behind a pair",
        caption=caption,
        script="pair",
        saves_what_is_drawn=True,
        content={
            "samples": drawn.sample_ids,
            "names": names,
            "otherNames": other_names,
            "first": int(first),
            "notes": [_note(cell) for cell in cells.to_dict("records")],
            "measured": list(map(_axis_of, drawn.values.T, titles)),
            "ranks": drawn.adjusted_ranks.T.round(3),
            "startsWithRanks": bool(words.record.confounders),
        },
        data=pd.DataFrame(drawn.values, pd.Index(drawn.sample_ids, name="id"), columns),
        meanings={"*": "The value that was ranked, for each feature of the heatmap."},
    )


def _axis_of(values: np.ndarray, title: str) -> dict[str, object]:
    places, axis = plots.abundance_axis(values, title)
    return {"values": values, "places": places, "axis": axis}


def _note(cell: dict) -> str:
    q_value = cell["q_value"]
    note = f"r = {text.score(cell['r'])}, "
    note += f"q = {q_value:.2g}" if q_value <= SIGNIFICANT else f"q > {SIGNIFICANT}"
    if cell["beyond_q_value"] <= SIGNIFICANT:
        note += "; holds beyond the community"
    if cell.get("known"):
        note += f"; the genus can {_verbs(cell['known'])} it"
    return note


def _verbs(activities: str) -> str:
    return listed(VERBS[activity] for activity in activities.split(", "))


def _beyond(result: RelatedPairs, taxonomy: pd.Series | None) -> list[Block]:
    lead = Text(
        "These pairs correlate more than the community as a whole accounts for, so they are the "
        "first to follow up. They head the table of pairs above."
    )
    network = result.network(result.beyond, "Pairs beyond the community")
    return [lead, *network_blocks(network, taxonomy, "pairs-beyond", PAIR_MEANINGS)]


def _known(result: RelatedPairs, pairs: pd.DataFrame, words: TableWords) -> list[Block]:
    n_features, n_others = result.n_matched
    matched = (
        f"The interaction table names the genus of {counted(n_features, 'tested feature')}, and "
        f"{words.others(n_others)}."
    )
    if not n_features:
        return [Text(f"{matched} Give a `taxonomy` with names down to the genus.")]
    if not n_others:
        return [Text(f"{matched} Compounds are matched by name, so name them as that table does.")]
    known = pairs[(pairs["q_value"] <= SIGNIFICANT) & (pairs["known"] != "")]
    if known.empty:
        return [Text(f"{matched} It knows none of the pairs that correlate.")]
    caption = (
        "A record says what some species of the genus can do. A maker tends to rise with its "
        "product, but a consumer may rise or fall with its food."
    )
    return [
        Text(f"{matched} It knows {len(known):,} of the listed pairs that correlate."),
        _table("known-pairs", "What the genus does with the compound", known, caption),
    ]


def _methods(result: RelatedPairs, words: TableWords) -> str:
    methods = (
        f"Each of {counted(result.n_tested, 'pair')} of features was tested by its partial rank "
        "correlation, with the larger of the usual p-value and one from a variance that is robust "
        f"across {words.units}. Each was tested again in a linear mixed model with the community's "
        "other features as a random effect [@kang2010]. The false discovery rate of each set of "
        f"tests was controlled at {SIGNIFICANT:.0%} [@benjamini1995]."
    )
    if result.n_matched:
        methods += (
            " Pairs were looked up by genus and compound name in a table of interactions such as "
            "NJC19 [@lim2020]."
        )
    return methods
