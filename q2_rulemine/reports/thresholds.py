"""A rule's thresholds, drawn on each class's values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from q2_patterns.report import plots
from q2_patterns.report.blocks import Plot
from q2_patterns.study.normalization import NORMALIZATIONS
from q2_rulemine.analyses.rule_sets import RuleSet

PANELS = 3
GAP = 0.04
# Values that span more than this factor are drawn on a logarithmic axis.
WIDE_RANGE = 30
GOLDEN_RATIO = (1 + 5**0.5) / 2


class _Scale:
    """Where values go on an axis. On a logarithmic one, zeros stand apart at the left."""

    def __init__(self, values: np.ndarray, normalization: str) -> None:
        positive = values[values > 0]
        self.ticks: dict[str, Any] = {"tickformat": "~%"} if normalization == "relative" else {}
        self._zero_at, self._zero_width = None, 0.0
        is_logged = normalization.startswith("log")
        is_wide = positive.size and positive.max() > WIDE_RANGE * positive.min()
        if not is_logged and values.min() >= 0 and is_wide:
            low, high = np.log10([positive.min(), positive.max()])
            self._zero_at, self._zero_width = low - 0.08 * (high - low), 0.14 * (high - low)
            powers = np.arange(np.ceil(low), np.floor(high) + 1)
            percent = normalization == "relative"
            labels = [f"{10 ** (p + 2):g}%" if percent else f"{10**p:g}" for p in powers]
            middle = self._zero_at - self._zero_width / 2
            self.ticks = {"tickvals": [middle, *powers], "ticktext": ["0", *labels]}
        # Whole numbers each get a band too, and a threshold stands between two bands.
        self.half_step = 0.5 if self._zero_at is None and not (values % 1).any() else 0.0
        places = self.scatter(values)
        margin = 0.05 * np.ptp(places) + self.half_step
        self.ends = [places.min() - margin, places.max() + margin]

    def place(self, values: Any) -> np.ndarray:
        values = np.asarray(values, dtype=float)
        if self._zero_at is None:
            return values
        return np.log10(np.maximum(values, 10**self._zero_at))

    def scatter(self, values: np.ndarray) -> np.ndarray:
        """As `place`, with tied values spread over their band, so that their number shows."""
        ties = pd.Series(values).groupby(values)
        along = ((ties.cumcount() + 0.5) / ties.transform("size")).to_numpy()
        shift = self.half_step * (along - 0.5) - self._zero_width * along * (values == 0)
        return self.place(values) + shift


def threshold_plot(
    rules: RuleSet, clause: Sequence[tuple[str, str, float]], names: pd.Series
) -> Plot:
    """A panel for each feature of `names`, with a strip of points per class."""
    classes, normalization = rules.class_names, rules.normalizer.name
    colors = plots.class_colors(classes)
    unit = NORMALIZATIONS[normalization].unit
    rows = {"tickvals": list(range(len(classes))), "ticktext": list(classes), "ticks": ""}
    layout: dict[str, Any] = {"showlegend": False, "height": 95 + 28 * len(classes), "shapes": []}
    layout["yaxis"] = rows | {"range": [len(classes) - 0.5, -0.5]}
    traces = []
    width = 1 / max(len(names), 2)
    for panel, (feature, name) in enumerate(names.items()):
        suffix = str(panel + 1) if panel else ""
        data = rules.spread[rules.spread["feature"] == feature]
        bounds = {operator: at for other, operator, at in clause if other == feature}
        scale = _Scale(np.r_[data["value"], list(bounds.values())], normalization)
        title = name if normalization == "relative" else f"{name} ({unit})"
        domain = [panel * width, (panel + 1) * width - GAP]
        layout[f"xaxis{suffix}"] = plots.axis(
            title, domain=domain, range=scale.ends, anchor="y", **scale.ticks
        )
        edges = {
            operator: float(scale.place(at)) + scale.half_step * (1 if operator == "<=" else -1)
            for operator, at in bounds.items()
        }
        left, right = edges.get(">=", scale.ends[0]), edges.get("<=", scale.ends[1])
        span = {"xref": f"x{suffix}", "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
        layout["shapes"].append(
            span | {"type": "rect", "x0": left, "x1": right, "line": {"width": 0}}
            | {"fillcolor": plots.GREY + "33"}
        )  # fmt: skip
        for at in edges.values():
            line = {"color": plots.INK, "width": 1.2, "dash": "dash"}
            layout["shapes"].append(span | {"type": "line", "x0": at, "x1": at, "line": line})
        for row, label in enumerate(classes):
            values = data.loc[data["class"] == label, "value"].to_numpy()
            jitter = 0.7 * (np.arange(values.size) * GOLDEN_RATIO % 1 - 0.5)
            traces.append(
                {"x": scale.scatter(values), "y": row + jitter, "xaxis": f"x{suffix}"}
                | {"mode": "markers", "marker": {"color": colors[label], "size": 5, "opacity": 0.7}}
                | {"customdata": values, "hovertemplate": "%{customdata:.3g}<extra></extra>"}
            )
    return Plot(traces, layout)
