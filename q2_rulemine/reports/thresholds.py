"""A rule's thresholds, drawn on each class's histogram."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from q2_patterns.data.normalization import NORMALIZATIONS
from q2_patterns.report import plots
from q2_patterns.report.blocks import Plot
from q2_rulemine.analyses.rule_sets import RuleSet

PANELS = 2
GAP = 0.04
# The width in pixels of a dot that holds a whole class, and the least of any dot.
WIDEST_DOT, NARROWEST_DOT = 30, 3


def threshold_plot(
    rules: RuleSet, clause: Sequence[tuple[str, str, float]], names: pd.Series
) -> Plot:
    """A panel for each feature of `names`, with a row of dots per class."""
    classes, colors = rules.class_names, plots.class_colors(rules.class_names)
    rows = {"tickvals": list(range(len(classes))), "ticktext": list(classes), "ticks": ""}
    layout: dict[str, Any] = {"showlegend": False, "height": 85 + 28 * len(classes), "shapes": []}
    layout["yaxis"] = rows | {"range": [len(classes) - 0.4, -0.6]}
    traces, width = [], 1 / len(names)
    for panel, (feature, name) in enumerate(names.items()):
        suffix = str(panel + 1) if panel else ""
        bins = rules.spread[rules.spread["feature"] == feature]
        bounds = {operator: at for other, operator, at in clause if other == feature}
        places, edges, axis = _along_axis(bins["value"].to_numpy(), bounds, name, rules)
        domain = [panel * width, (panel + 1) * width - GAP]
        layout[f"xaxis{suffix}"] = axis | {"domain": domain, "anchor": "y"}
        layout["shapes"] += _shading(edges, axis["range"], f"x{suffix}")
        shares = bins["samples"] / bins["class"].map(rules.record.class_sizes).astype(float)
        marker = {
            "color": [colors[label] for label in bins["class"]],
            "size": (WIDEST_DOT * np.sqrt(shares)).clip(NARROWEST_DOT),
            "opacity": 0.75,
        }
        traces.append(
            {"x": places, "y": [classes.index(label) for label in bins["class"]]}
            | {"xaxis": f"x{suffix}", "mode": "markers", "marker": marker}
            | {"customdata": bins["samples"], "meta": "samples"}
            | {"hovertemplate": "%{customdata} samples<extra></extra>"}
        )
    return Plot(traces, layout)


def _along_axis(
    values: np.ndarray, bounds: dict[str, float], name: str, rules: RuleSet
) -> tuple[np.ndarray, dict[str, float], dict[str, Any]]:
    """Where the bins and the thresholds go, and their axis. Logarithms are taken here."""
    normalization = rules.normalizer.name
    unit, factor = NORMALIZATIONS[normalization].unit, 1
    if normalization == "relative":
        unit, factor = "% of the sample", 100
    everything = factor * np.r_[values, list(bounds.values())]
    places, axis = plots.abundance_axis(everything, f"{name}, {unit}")
    if axis.get("type") == "log":
        places = np.log10(places)
        axis |= {"type": "linear", "tickvals": np.log10(axis["tickvals"])}
    # A threshold of zero lies between the zeros and the least of the other values.
    beside_zero = places[everything > 0].min(initial=places.max())
    edges = {
        operator: (place + beside_zero) / 2 if bounds[operator] == 0 else place
        for operator, place in zip(bounds, places[values.size :], strict=True)
    }
    margin = 0.08 * np.ptp(places)
    axis["range"] = [places.min() - margin, places.max() + margin]
    return places[: values.size], edges, axis


def _shading(edges: dict[str, float], ends: Sequence[float], axis: str) -> list[dict[str, Any]]:
    span = {"xref": axis, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    band = {"type": "rect", "x0": edges.get(">=", ends[0]), "x1": edges.get("<=", ends[1])}
    dashed = {
        "type": "line",
        "name": "threshold",
        "line": {"color": plots.INK, "width": 1.2, "dash": "dash"},
    }
    return [
        span | band | {"line": {"width": 0}, "fillcolor": plots.GREY + "33"},
        *(span | dashed | {"x0": at, "x1": at} for at in edges.values()),
    ]
