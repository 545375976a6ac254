"""The page of incremental feature selection."""

import pandas as pd

from q2_patterns.data.taxonomy import feature_names
from q2_patterns.report import Block, Figure, Finding, Row, Section, Stat, Table, Text, plots, text
from q2_patterns.runtime.messages import counted
from q2_rulemine.analyses.selection import CurveParameters, SelectionCurve
from q2_rulemine.reports.wording import first_few

OPTIMISTIC = (
    "These scores are optimistic. The best of many is taken, and a ranking from the same samples "
    "has seen the test folds, so even shuffled labels can reach an MCC of 0.3 in a small study."
)


def curve_finding(curve: SelectionCurve, taxonomy: pd.Series | None) -> Finding:
    chosen, optimum = curve.chosen, curve.optimum
    parameters = curve.record.typed(CurveParameters)
    size, names = int(chosen["n_features"]), feature_names(curve.features, taxonomy)
    answer = "No feature has an importance above zero, so there was nothing to choose from."
    if size:
        answer = (
            f"Rules for {curve.record.column} need the top {counted(size, 'feature')}: "
            f"{first_few(names.iloc[:size])}. They reach an optimistic MCC of "
            f"{text.score(chosen['mcc'])}; `qiime rulemine mine-rules` gives a score to report."
        )
    features = names.rename("name").reset_index()
    features.insert(0, "rank", features.index + 1)
    table = Table(
        name="features",
        title="The features, in the order in which they were added",
        data=features.assign(chosen=features["rank"] <= size),
        shown=["rank", "name", "chosen"],
        hover={"name": "id"},
        meanings={
            "rank": "The place in the ranking.",
            "chosen": "Whether it is in the chosen set.",
        },
    )
    trust: list[Block] = [Text(OPTIMISTIC)]
    if curve.unadjusted_mcc is not None:
        trust.append(
            Text(f"Without the confounders, the MCC is {text.score(curve.unadjusted_mcc)}.")
        )
    return Finding(
        answer=answer,
        record=curve.record,
        stats=[
            Stat(label, f"{point['n_features']:,}", f"features; MCC {text.score(point['mcc'])}")
            for label, point in (("Chosen", chosen), ("Optimum", optimum))
        ],
        lead=[curve_figures(curve)],
        sections=[Section("The features", [table])],
        trust=trust,
        methods=(
            f"In incremental feature selection [@liu1998], RIPPER [@cohen1995] was scored on up to "
            f"{counted(len(curve.features), 'top feature')} by {parameters.folds}. The top "
            f"{size:,} were kept, the fewest whose Matthews correlation was within "
            f"{parameters.tolerance} of the highest."
        ),
    )


def curve_section(curve: SelectionCurve, nested_mcc: float) -> Section:
    note = Text(f"{OPTIMISTIC} Report the rules' held-out MCC instead.")
    return Section("How many features the rules need", [note, curve_figures(curve, nested_mcc)])


def curve_figures(curve: SelectionCurve, nested_mcc: float | None = None) -> Row:
    chosen, optimum = curve.chosen, curve.optimum
    mode = "lines+markers" if len(curve.points) <= 30 else "lines"
    line = plots.curves(
        curve.points, "n_features", "mcc", "number of top features", "MCC", mode=mode
    )
    marks = [
        {"x": [point["n_features"]], "y": [point["mcc"]], "mode": "markers"}
        | {"name": f"{label}: {point['n_features']:,}", "marker": {"color": color} | marker}
        for label, point, color, marker in (
            ("optimum", optimum, plots.INK, {"size": 15, "symbol": "circle-open"}),
            ("chosen", chosen, plots.VERMILION, {"size": 9}),
        )
    ]
    traces = [{**line.traces[0], "showlegend": False}, *marks]
    if nested_mcc is not None:
        # Named in the legend, since the curve often runs through a label on the line.
        level = {"x": [0, curve.points["n_features"].max()], "y": [nested_mcc] * 2, "mode": "lines"}
        dashed = {"color": plots.INK, "width": 1.2, "dash": "dash"}
        traces.append(
            level | {"name": f"the rules' held-out MCC: {text.score(nested_mcc)}", "line": dashed}
        )
    plot = plots.with_layout(plots.Plot(traces, line.layout), showlegend=True, height=340)
    tolerance = curve.record.typed(CurveParameters).tolerance
    return Row(
        [
            Figure(
                name="ifs-curve",
                title="The selection curve (optimistic)",
                caption="Cross-validated rules on ever more of the top features. The optimum has "
                f"the highest MCC, and the fewest features within {tolerance} of it are chosen.",
                plot=plot,
                data=curve.points,
                meanings={
                    "n_features": "The number of top features.",
                    "mcc": "Matthews correlation, pooled over the folds.",
                    "accuracy": "The share of the samples that were classified rightly.",
                    "mean_rules": "The mean number of rules in a fold, the default one included.",
                    "optimum": "Whether this is the smallest number with the highest MCC.",
                    "chosen": "Whether this is the smallest number within the tolerance of that.",
                },
            ),
            _random_subsets(curve),
        ]
    )


def _random_subsets(curve: SelectionCurve) -> Figure:
    count, chosen = curve.random_mcc.size, curve.chosen
    label = f"{counted(count, 'random set')} of {counted(chosen['n_features'], 'feature')}"
    box = plots.boxes(curve.random_mcc, [label] * count, "MCC", colors={label: plots.GREY})
    box = plots.with_line(box, "y", chosen["mcc"], "chosen features", plots.VERMILION)
    return Figure(
        name="random-subsets",
        title="Random features instead (optimistic)",
        caption=(
            f"The chosen features against random ones: {text.p_value(curve.p_value)}. This favours "
            "the chosen ones, which saw the test folds, so it is no test of a signal."
        ),
        plot=plots.with_layout(box, height=340),
        data=pd.DataFrame({"mcc": curve.random_mcc}),
        meanings={"mcc": "The cross-validated MCC of one random set, on the curve's folds."},
    )
