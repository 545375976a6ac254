"""The sentence, the forest plot, the volcano plot and the tables of the taxa that differ."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from q2_nonlinear.analyses.sizes import COLUMN_OF, FOLD, ODDS, columns_of
from q2_nonlinear.reports.taxa import LABEL_OF, MEANINGS, RATE, NamedTaxa
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.report import Figure, Table, plots, text
from q2_patterns.report.blocks import Plot

N_NAMED, N_CLOSEST, N_IN_FOREST, N_TO_CHOOSE_FROM = 4, 2, 15, 150
MOST_IN_VOLCANO = 3000
UNCLEAR = "no clear difference"
SYMBOL_OF = {ODDS: "diamond", FOLD: "circle"}


def taxa_sentence(taxa: NamedTaxa, whole_differs: bool, naming_the_closest: bool) -> str:
    found, reference = taxa.signals(), taxa.effects.reference
    if count := len(found):
        verb = "stand{} out" if taxa.one_contrast else "differ{} from"
        claim = verb.format("s" if count == 1 else "") + f" {reference}" * (not taxa.one_contrast)
        named = taxa.directions(taxa.leading(found, N_NAMED))
        yet = "" if whole_differs else "Even so, "
        return f"{yet}{taxa.counted(count)} {claim}: {named}."
    none = f"No single {taxa.nouns[0]} stands out at {RATE}"
    closest = taxa.table[taxa.table["higher_in"] != ""].head(N_CLOSEST)
    if closest.empty or not naming_the_closest:
        return f"{none}."
    return f"{none}; of those that come closest, {taxa.named_against(closest)}."


def forest(taxa: NamedTaxa) -> Figure:
    found, column = taxa.signals(), taxa.effects.record.column
    others = taxa.table.drop(found.index).sort_values("q_value", kind="stable")
    first = taxa.each_side(found, N_IN_FOREST) if len(found) else others.head(N_IN_FOREST)
    rows = pd.concat([first, found, others.head(N_TO_CHOOSE_FROM)])
    rows = rows[~rows.index.duplicated()].head(N_TO_CHOOSE_FROM).dropna(subset="effect")
    plural = taxa.nouns[1].capitalize()
    title, shown = f"{plural} that differ by {column}", f"These are all that pass {RATE}."
    if found.empty:
        title = f"{plural} that come closest to differing by {column}"
        shown = f"None passes {RATE}, so these may be chance."
    elif not found.index.isin(first.dropna(subset="effect").index).all():
        shown = f"The clearest from each side, of the {len(found):,} that pass {RATE}."
    if len(found) < (taxa.table["q_value"] <= SIGNIFICANT).sum():
        shown += " A taxon stands for those in its lineage that repeat it."
    notes = [shown, "Lines are 95% intervals.", taxa.step_note()]
    if taxa.effects.are_shares:
        notes.append("Changes are relative to the typical feature.")
    return sizes_figure(
        taxa, rows, first.index, "clearest-effects", title, " ".join(filter(None, notes))
    )


def sizes_figure(
    taxa: NamedTaxa,
    rows: pd.DataFrame,
    drawn: pd.Index,
    name: str,
    title: str,
    caption: str,
    test: str = "",
) -> Figure:
    """The `effect` of a test for each of `rows`, of which the reader first sees those `drawn`."""
    columns = "effect", "lower", "upper", "effect_of", "q_value", "higher_in", "contrast"
    own = rows[[test + column for column in columns]].set_axis(columns, axis="columns")
    own = own.assign(name=rows["name"]).sort_values("effect", ascending=False, kind="stable")
    found = own[own.index.isin(drawn) & (own["q_value"] <= SIGNIFICANT)]
    if (found["lower"] * found["upper"] < 0).any():
        caption += " The test uses ranks, so a clear finding can have an uncertain size."
    kinds = own["effect_of"].unique()
    legend = ("rises more in" if test else "higher in") if taxa.one_contrast else "class"
    labels = own["name"]
    if not taxa.one_contrast:  # A grey point has no colour to tell its class by.
        labels = labels.mask(own["q_value"] > SIGNIFICANT, labels + ", in " + own["contrast"])
    plot = plots.ranked_points(
        labels,
        own["effect"],
        "change over time: " * bool(test) + _axis_title(taxa, own["effect_of"]),
        groups=_sides(taxa, own),
        colors=taxa.colors,
        lower=own["lower"],
        upper=own["upper"],
        legend=legend,
    )
    traces = list(plot.traces)
    if len(kinds) > 1:
        traces = [_with_symbols(trace, own["effect_of"].iloc[trace["y"]]) for trace in traces]
        shown = set(own["effect_of"][own.index.isin(drawn)])
        traces += [_key_to(kind) for kind in SYMBOL_OF if kind in shown]
    plot = plots.with_rows_drawn(Plot(traces, plot.layout), own.index.isin(drawn))
    return Figure(
        name=name,
        title=title,
        caption=caption,
        data=own[["name", *columns]].rename(columns={"higher_in": "rises_more_in"} if test else {}),
        meanings=MEANINGS | {"rises_more_in": "Where the taxon rises more, or falls less."},
        plot=plots.with_line(plot, "x", 0),
    )


def _axis_title(taxa: NamedTaxa, kinds: pd.Series) -> str:
    label = taxa.label_of(kinds.iloc[0]) if kinds.nunique() == 1 else "log2 ratio"
    return f"{label}, {taxa.against()}"


def _sides(taxa: NamedTaxa, rows: pd.DataFrame) -> pd.Series:
    sides = rows["higher_in" if taxa.one_contrast else "contrast"]
    return sides.where(rows["q_value"] <= SIGNIFICANT, UNCLEAR)


def _with_symbols(trace: Mapping[str, Any], kinds: pd.Series) -> dict:
    """A legend shows a trace's first symbol, which would pass for that of its whole class.

    So a square that stands nowhere comes before each point, whichever rows are drawn.
    """

    def each_after(unseen: object, values: Iterable[object]) -> list:
        return [item for value in values for item in (unseen, value)]

    bars = {ends: each_after(np.nan, trace["error_x"][ends]) for ends in ("array", "arrayminus")}
    symbols = each_after("square", (SYMBOL_OF.get(kind, "circle") for kind in kinds))
    return {
        **trace,
        "x": np.array(each_after(np.nan, trace["x"])),
        "y": np.repeat(trace["y"], 2),
        "error_x": trace["error_x"] | {ends: np.array(lengths) for ends, lengths in bars.items()},
        "marker": trace["marker"] | {"symbol": symbols},
        "text": each_after("", kinds),
    }


def _key_to(kind: str) -> dict:
    marker = {"symbol": f"{SYMBOL_OF[kind]}-open", "color": plots.INK, "size": 8}
    return {"mode": "markers", "name": kind, "x": [None], "y": [None], "marker": marker}


def volcano(taxa: NamedTaxa) -> Figure:
    features = taxa.table.loc[taxa.effects.features.index]
    drawn = features.head(MOST_IN_VOLCANO).dropna(subset="effect")
    height = -np.log10(drawn["q_value"])
    traces = [
        {"mode": "markers", "name": name, "x": rows["effect"], "y": height[rows.index]}
        | {"marker": {"color": taxa.colors.get(name, plots.GREY), "size": 6, "opacity": 0.7}}
        | {"text": rows["name"], "hovertemplate": "%{text}<br>%{x:.2f}<extra></extra>"}
        for name, rows in drawn.groupby(_sides(taxa, drawn))
    ]
    x_axis = plots.axis(_axis_title(taxa, drawn["effect_of"]))
    layout = {"xaxis": x_axis, "yaxis": plots.axis("−log10 q"), "showlegend": True}
    plot = Plot(traces, layout | plots.legend_title("higher in" if taxa.one_contrast else "class"))
    cut = f"The clearest {MOST_IN_VOLCANO:,} of {len(features):,} features are drawn. "
    return Figure(
        name="volcano",
        title="Volcano plot: change against q-value",
        caption=cut * (len(features) > MOST_IN_VOLCANO)
        + f"Each point is a feature's clearer size. Those above the line pass {RATE}.",
        data=drawn[["name", "effect", "effect_of", "q_value", "higher_in", "contrast"]],
        meanings=MEANINGS,
        plot=plots.with_line(plot, "y", -np.log10(SIGNIFICANT), f"q = {SIGNIFICANT}"),
    )


def feature_table(taxa: NamedTaxa) -> Table:
    rows = taxa.table.loc[taxa.effects.features.index].drop(columns="rank", errors="ignore")
    above = taxa.ranks.reindex(columns=["family", "order", "class", "phylum"]).astype(object)
    within = above.apply(lambda row: next(iter(row.dropna()), ""), axis="columns")
    if within.any():
        rows = rows.assign(within=within, lineage=taxa.lineages)
    of_a_class = f"of the class tested, which is the clearest, against {taxa.effects.reference}"
    sizes = taxa.against() if taxa.one_contrast else of_a_class
    caption = (
        f"Sizes are {sizes}, with 95% intervals. A classifier or a scorecard may name "
        "other features: it needs only a few that predict well together, and passes over those "
        "that repeat them."
    )
    return _table(taxa, rows, "effects", "Every feature, the clearest first", caption)


def rank_table(taxa: NamedTaxa) -> Table:
    assert taxa.effects.ranks is not None
    caption = (
        "Each is the sum of its features, under the same false discovery rate. A finding is named "
        "once, by the highest taxon that is clearer than all those inside it."
    )
    rows = taxa.table.loc[taxa.effects.ranks.index]
    return _table(taxa, rows, "ranks", "Every higher taxon, the clearest first", caption)


def _share(share: float) -> str:
    return "<0.001%" if 0 < share < 1e-5 else text.percent(share)


def _table(taxa: NamedTaxa, rows: pd.DataFrame, name: str, title: str, caption: str) -> Table:
    effects = taxa.effects
    sizes = {COLUMN_OF[size]: columns_of(size) for size in taxa.sizes}
    headers = {COLUMN_OF[size]: taxa.label_of(size) for size in taxa.sizes}
    if not sizes:
        sizes = {"effect": ["effect", "lower", "upper"]}
        headers = {"effect": LABEL_OF[rows["effect_of"].iloc[0]]}
    of_groups = [f":{group}" for group in taxa.groups] if len(taxa.groups) == 2 else [""]
    prevalences, means = ([kind + end for end in of_groups] for kind in ("prevalence", "mean"))
    if (not effects.fold_changes and taxa.sizes) or not effects.has_absences:
        prevalences = []
    headers |= {column: column.replace(":", " in ") for column in (*prevalences, *means)}
    naming = ["signal"] if "rank" in rows else []
    contrast = [] if taxa.one_contrast else ["contrast"]
    shown = ["name", "within", "higher_in", *contrast, *sizes, "q_value", *naming]
    formats: dict[str, Callable[..., str]] = dict.fromkeys(prevalences, text.percent)
    formats |= dict.fromkeys(means, _share if effects.are_shares else text.number)
    formats |= dict.fromkeys(sizes, text.score if effects.fold_changes else text.number)
    return Table(
        name=name,
        title=title,
        caption=caption,
        data=rows,
        shown=[column for column in (*shown, *prevalences, *means) if column in rows],
        hover={"name": "id"} | ({"within": "lineage"} if "within" in rows else {}),
        headers=headers | taxa.headers | {"signal": "names a finding"},
        intervals={column: (ends[1], ends[2]) for column, ends in sizes.items()},
        formats=formats,
        class_columns=["prevalence:", "mean:"],
        meanings=MEANINGS,
    )
