"""Figures and sentences on each feature's effect."""

import numpy as np
import pandas as pd

from q2_nonlinear.analyses.effects import FeatureEffects
from q2_patterns.data.taxonomy import feature_names
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.report import Block, Figure, Row, Table, plots, text
from q2_patterns.report.blocks import Plot
from q2_patterns.report.naming import from_each_side, where_higher
from q2_patterns.runtime.messages import counted, listed

N_NAMED, N_CLOSEST, N_IN_FOREST, N_DRAWN = 4, 2, 15, 3
TIME_BINS = 6
MOST_IN_VOLCANO = 3000
UNCLEAR = "no clear difference"
RATE = f"a false discovery rate of {SIGNIFICANT:.0%}"
MEANINGS = {
    "*": "See the manual.",
    "lower": "The lower end of the effect's 95% interval, which is not widened for the many tests.",
    "upper": "Its upper end.",
    "p_value": "The share of shuffles in which the feature's ranks follow the outcome as closely.",
    "q_value": "The false discovery rate among the features that are at least as clear as this.",
    "higher_in": "Where the feature is more abundant.",
    "prevalence": "The share of samples that hold the feature.",
    "statistic": "The rank statistic that orders the features. It is lowered for rare ones.",
    "unadjusted_q_value": "The q-value that ignoring the confounders would give.",
    "time_q_value": "The false discovery rate for the groups changing differently over time.",
}


class EffectViews:
    def __init__(self, effects: FeatureEffects, taxonomy: pd.Series | None) -> None:
        self._effects, self._found = effects, effects.discoveries
        self._names = feature_names(effects.features.index, taxonomy)
        self._table = effects.features.assign(name=self._names)[["name", *effects.features]]
        self._colors = plots.class_colors(list(effects.record.class_sizes or effects.poles))
        self._size = "log2 change" if effects.fold_changes else "difference"
        self._meanings = MEANINGS | {"effect": f"The {self._scale()}."}

    def _scale(self) -> str:
        effects, size = self._effects, self._size
        if effects.step is not None:
            step = text.number(effects.step)
            return f"{size} per standard deviation of {effects.record.column} ({step})"
        if effects.poles:
            return f"{size}, {effects.poles[0]} against {effects.poles[1]}"
        return f"{size}, the highest class against the rest"

    def sentence(self, naming_the_closest: bool) -> str:
        if count := len(self._found):
            named = from_each_side(self._found["higher_in"], N_NAMED)
            verb = "stands" if count == 1 else "stand"
            return f"{counted(count, 'feature')} {verb} out: {self._where_higher(named)}."
        closest = self._table["higher_in"].loc[lambda places: places != ""].head(N_CLOSEST)
        if closest.empty or not naming_the_closest:
            return f"No single feature stands out at {RATE}."
        return (
            f"No single feature stands out at {RATE}; of those that come closest, "
            f"{self._where_higher(closest)}."
        )

    def confounded(self) -> str:
        """Names the features that stand out only if the confounders are ignored."""
        names = list(self._names[self._effects.confounded.index])
        if not names:
            return ""
        more = [f"{len(names) - N_NAMED:,} more"] if len(names) > N_NAMED else []
        named = listed([*names[:N_NAMED], *more])
        return (
            f"Ignoring the confounders would also make {named} stand out. Such features may be "
            "confounded, or only near the limit."
        )

    def _where_higher(self, higher_in: pd.Series) -> str:
        return where_higher(higher_in, self._names, len(self._effects.record.class_sizes))

    def forest(self) -> Figure:
        top = self._table.head(N_IN_FOREST)
        if len(self._found):
            top = self._table.loc[from_each_side(self._found["higher_in"], N_IN_FOREST).index]
        top = top.dropna(subset="effect").sort_values("effect", ascending=False, kind="stable")
        plot = plots.ranked_points(
            top["name"],
            top["effect"],
            self._scale(),
            groups=self._groups(top),
            colors=self._colors,
            lower=top["lower"],
            upper=top["upper"],
            legend="higher in",
        )
        title = f"Features that differ by {self._effects.record.column}"
        shown = f"The clearest from each side, of the {len(self._found):,} that pass {RATE}."
        if self._found.empty:
            title = f"Features that come closest to differing by {self._effects.record.column}"
            shown = f"None passes {RATE}, so these may be chance."
        elif len(self._found) <= N_IN_FOREST:
            shown = f"These are all that pass {RATE}."
        notes = [shown, "Lines are 95% intervals."]
        if self._effects.fold_changes:
            notes.append("Changes are relative to the typical feature.")
        if len(self._found) and (top["lower"] * top["upper"] < 0).any():
            notes.append("The test uses ranks, so a clear feature can have an uncertain size.")
        return Figure(
            name="clearest-effects",
            title=title,
            caption=" ".join(notes),
            data=top,
            meanings=self._meanings,
            plot=plots.with_line(plot, "x", 0),
        )

    def _groups(self, features: pd.DataFrame) -> pd.Series:
        return features["higher_in"].where(features.index.isin(self._found.index), UNCLEAR)

    def volcano(self) -> Figure:
        drawn = self._table.head(MOST_IN_VOLCANO).dropna(subset="effect")
        height = -np.log10(drawn["q_value"])
        traces = [
            {"mode": "markers", "name": name, "x": rows["effect"], "y": height[rows.index]}
            | {"marker": {"color": self._colors.get(name, plots.GREY), "size": 6, "opacity": 0.7}}
            | {"text": rows["name"], "hovertemplate": "%{text}<br>%{x:.2f}<extra></extra>"}
            for name, rows in drawn.groupby(self._groups(drawn))
        ]
        layout = {"xaxis": plots.axis(self._scale()), "yaxis": plots.axis("−log10 q")}
        plot = Plot(traces, layout | {"showlegend": True} | plots.legend_title("higher in"))
        cut = f"The clearest {MOST_IN_VOLCANO:,} of {len(self._table):,} features are drawn. "
        return Figure(
            name="volcano",
            title="Volcano plot: change against q-value",
            caption=cut * (len(self._table) > MOST_IN_VOLCANO)
            + f"Each point is a feature, and those above the dashed line pass {RATE}.",
            data=drawn,
            meanings=self._meanings,
            plot=plots.with_line(plot, "y", -np.log10(SIGNIFICANT), f"q = {SIGNIFICANT}"),
        )

    def table(self) -> Table:
        shown = ["name", "higher_in", "effect", "q_value", "time_q_value", "prevalence"]
        return Table(
            name="effects",
            title="Every feature, the clearest first",
            data=self._table,
            shown=[column for column in shown if column in self._table],
            hover={"name": "id"},
            headers={
                "effect": f"{self._size} (95% interval)",
                "time_q_value": "q value, changing differently",
            },
            intervals={"effect": ("lower", "upper")},
            formats={"prevalence": text.percent}
            | ({"effect": text.score} if self._effects.fold_changes else {}),
            meanings=self._meanings,
        )

    def clearest_in_samples(self) -> list[Block]:
        named = from_each_side(self._found["higher_in"], N_DRAWN).index
        figures = [
            self._in_samples(feature) for feature in named if feature in self._effects.abundances
        ]
        return [Row(figures, narrow=True)] if figures else []

    def trajectories(self) -> Row:
        """Of the features that change differently, and then of those that differ most."""
        clearest = [*self._effects.signals("time_").index, *self._table.index[:N_DRAWN]]
        drawn = [
            feature
            for feature in dict.fromkeys(clearest)
            if feature in self._effects.abundances and feature in self._names
        ]
        return Row([self._over_time(feature) for feature in drawn[:N_DRAWN]], narrow=True)

    def _values(self, feature: str) -> tuple[pd.Series, str]:
        values = self._effects.abundances[feature]
        return (
            (100 * values, "% of the sample") if self._effects.fold_changes else (values, "value")
        )

    def _in_samples(self, feature: str) -> Figure:
        (values, unit), outcome = self._values(feature), self._effects.samples["outcome"]
        if self._effects.step is None:
            plot = plots.boxes(
                values, outcome, unit, colors=self._colors, hover=values.index, abundances=True
            )
        else:
            heights, y_axis = plots.abundance_axis(values, unit)
            points = {"mode": "markers", "x": outcome, "y": heights, "text": values.index}
            points |= {"marker": {"color": plots.BLUE, "size": 5, "opacity": 0.6}}
            x_axis = plots.axis(str(self._effects.record.column))
            plot = Plot([points], {"xaxis": x_axis, "yaxis": y_axis, "height": 240})
        return self._figure_of(feature, "abundance", plot, "q_value")

    def _over_time(self, feature: str) -> Figure:
        values, unit = self._values(feature)
        heights, y_axis = plots.abundance_axis(values, unit)
        samples = self._effects.samples.assign(height=heights, value=values).sort_values(
            "time", kind="stable"
        )
        groups = samples["outcome"]
        if self._effects.step is not None:
            groups = np.where(groups > groups.median(), *self._effects.poles)
        traces = []
        for name, group in samples.groupby(groups):
            # A gap after each subject keeps their lines apart within one trace.
            lines = [(rows["time"], rows["height"]) for _, rows in group.groupby("subject")]
            x, y = (np.concatenate([np.r_[line[k], np.nan] for line in lines]) for k in (0, 1))
            traces.append(
                {"mode": "lines", "showlegend": False, "x": x, "y": y, "opacity": 0.25}
                | {"line": {"color": self._colors[name], "width": 1}, "hoverinfo": "skip"}
            )
            periods = np.ceil(TIME_BINS * group["time"].rank(pct=True))
            means = group.groupby(periods)[["time", "value"]].mean()
            traces.append(
                {"mode": "lines", "name": name, "x": means["time"]}
                | {"y": means["value"].clip(lower=heights.min())}
                | {"line": {"color": self._colors[name], "width": 3}}
            )
        x_axis = plots.axis(self._effects.record.parameters["time"])
        layout = {"xaxis": x_axis, "yaxis": y_axis, "height": 280, "showlegend": True}
        plot = Plot(traces, layout | plots.legend_title(self._effects.record.column))
        return self._figure_of(feature, "trajectories", plot, "time_q_value")

    def _figure_of(self, feature: str, name: str, plot: Plot, test: str) -> Figure:
        asked = (
            "Thick lines are the groups' arithmetic means. Changing differently: "
            if test == "time_q_value"
            else ""
        )
        return Figure(
            name=name,
            title=self._names[feature],
            caption=f"{asked}q = {self._table.loc[feature, test]:.2g}",
            data=self._effects.samples.assign(value=self._effects.abundances[feature]),
            meanings={
                "outcome": "The sample's class or number.",
                "subject": "Its subject.",
                "group": "Its class or quartile.",
                "time": "When it was taken.",
                "value": "The feature's proportion, or its value in a transformed table.",
            },
            plot=plot,
        )
