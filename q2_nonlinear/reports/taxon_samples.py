"""A few taxa in the samples themselves, drawn from the values that were tested."""

import numpy as np
import pandas as pd

from q2_nonlinear.reports.taxa import NamedTaxa
from q2_patterns.design.outcomes import places
from q2_patterns.report import Block, Figure, Row, plots
from q2_patterns.report.blocks import Plot

N_DRAWN, TIME_BINS = 3, 6
SCALED = "scaled abundance"
MEANINGS = {
    "outcome": "The sample's class or number.",
    "group": "Its class or quartile.",
    "subject": "Its subject.",
    "time": "When it was taken.",
    "prevalence": "The share of its class's samples that hold the taxon.",
    "value": "The taxon's value, as on the axis.",
}


def in_samples(taxa: NamedTaxa) -> list[Block]:
    found = taxa.signals()
    stored = found[found.index.isin(taxa.effects.abundances.columns)]
    figures = [_in_samples(taxa, taxon) for taxon in taxa.leading(stored, N_DRAWN).index]
    return [Row(figures, narrow=True)] if figures else []


def trajectories(taxa: NamedTaxa) -> list[Block]:
    stored = taxa.signals("time_").index.intersection(taxa.effects.abundances.columns, sort=False)
    figures = [_over_time(taxa, taxon) for taxon in stored[:N_DRAWN]]
    return [Row(figures, narrow=True)] if figures else []


def along_the_number(taxa: NamedTaxa, heights: pd.Series, y_axis: dict) -> Plot:
    numbers = taxa.effects.samples["outcome"][heights.index]
    points = {"mode": "markers", "x": numbers, "y": heights, "text": heights.index}
    points |= {"marker": {"color": plots.BLUE, "size": 5, "opacity": 0.6}}
    x_axis = plots.axis(str(taxa.effects.record.column))
    return Plot([points], {"xaxis": x_axis, "yaxis": y_axis, "height": 240})


def _values(taxa: NamedTaxa, taxon: str) -> tuple[pd.Series, str]:
    effects = taxa.effects
    if effects.are_shares:
        return 100 * effects.abundances[taxon], SCALED if taxa.sizes else "% of the sample"
    return effects.abundances[taxon], "amount" if effects.amounts else "value"


def _in_samples(taxa: NamedTaxa, taxon: str) -> Figure:
    (values, unit), outcome = _values(taxa, taxon), taxa.effects.samples["outcome"]
    row, data = taxa.table.loc[taxon], taxa.effects.samples.assign(value=values)
    tested = (
        "" if taxa.one_contrast else f", for {row['contrast']} against {taxa.effects.reference}"
    )
    caption = f"q = {row['q_value']:.2g}{tested}."
    if taxa.effects.step is not None:
        heights, y_axis = plots.abundance_axis(values, unit)
        plot = along_the_number(taxa, pd.Series(heights, values.index), y_axis)
    else:
        held = (values > 0) | (not taxa.effects.fold_changes)
        carriers = values[held]
        plot = plots.boxes(
            carriers, outcome[held], unit, colors=taxa.colors, hover=carriers.index, abundances=True
        )
        if not held.all():
            prevalence = held.groupby(outcome).mean()
            data["prevalence"] = outcome.map(prevalence)
            plot = _under_prevalence_bars(plot, prevalence, taxa.colors)
            caption += " Bars are the samples that hold it, and boxes its abundance in those."
    if unit == SCALED:
        caption += " Abundance is the percentage, scaled to the typical feature as for the test"
        caption += ", so it can pass 100." if values.max() > 100 else "."
    return _figure("abundance", taxa.names[taxon], plot, caption, data)


def _under_prevalence_bars(boxes: Plot, prevalence: pd.Series, colors: dict[str, str]) -> Plot:
    bars = [
        {"type": "bar", "name": name, "x": [name], "y": [prevalence[name]], "yaxis": "y2"}
        | {"marker": {"color": color}, "width": 0.5, "hovertemplate": "%{y:.0%}<extra></extra>"}
        for name, color in colors.items()
    ]
    above = plots.axis("present", domain=[0.72, 1], range=[0, 1.02], tickformat=".0%", dtick=0.5)
    plot = Plot([*bars, *boxes.traces], boxes.layout)
    return plots.with_layout(plot, yaxis={"domain": [0, 0.64]}, yaxis2=above, height=320)


def _over_time(taxa: NamedTaxa, taxon: str) -> Figure:
    effects, (values, unit) = taxa.effects, _values(taxa, taxon)
    heights, y_axis = plots.abundance_axis(values, unit)
    samples = effects.samples.assign(height=heights, value=values).sort_values(
        "time", kind="stable"
    )
    groups = samples["outcome"]
    if effects.step is not None:
        groups = np.where(places(groups.to_numpy()) > 0, *effects.poles)
    traces = []
    for name, group in samples.groupby(groups):
        # A gap after each subject keeps their lines apart within one trace.
        lines = [(rows["time"], rows["height"]) for _, rows in group.groupby("subject")]
        x, y = (np.concatenate([np.r_[line[k], np.nan] for line in lines]) for k in (0, 1))
        traces.append(
            {"mode": "lines", "name": name, "showlegend": False, "x": x, "y": y, "opacity": 0.2}
            | {"line": {"color": taxa.colors[name], "width": 1}, "hoverinfo": "skip"}
        )
        periods = np.ceil(TIME_BINS * group["time"].rank(pct=True))
        means = group.groupby(periods)[["time", "height"]].mean()
        if y_axis.get("type") == "log":
            means["height"] = np.exp(np.log(group["height"]).groupby(periods).mean())
        traces.append(
            {"mode": "lines", "name": name, "x": means["time"], "y": means["height"]}
            | {"line": {"color": taxa.colors[name], "width": 3}}
        )
    x_axis = plots.axis(effects.settings.time)
    layout = {"xaxis": x_axis, "yaxis": y_axis, "height": 280, "showlegend": True}
    plot = Plot(traces, layout | plots.legend_title(effects.record.column))
    q_value = taxa.table.loc[taxon, "time_q_value"]
    caption = f"Changing differently: q = {q_value:.2g}. Thin lines are subjects, thick ones means."
    title = f"{taxa.names[taxon]} over time"
    return _figure("trajectories", title, plot, caption, effects.samples.assign(value=values))


def _figure(name: str, title: str, plot: Plot, caption: str, data: pd.DataFrame) -> Figure:
    return Figure(name=name, title=title, caption=caption, data=data, meanings=MEANINGS, plot=plot)
