"""All that a report draws with: the kinds of plot, the parts of their layout, and colours."""

from q2_patterns.report.blocks import Plot
from q2_patterns.report.colors import BLUE, GREY, INK, PALETTE, VERMILION, class_colors
from q2_patterns.report.plots.kinds import (
    boxes,
    cross_table,
    curves,
    heatmap,
    null_histogram,
    ranked_bars,
    ranked_points,
)
from q2_patterns.report.plots.layout import (
    abundance_axis,
    axis,
    legend_title,
    with_layout,
    with_line,
    with_note,
    with_rows_drawn,
)

__all__ = [
    "BLUE",
    "GREY",
    "INK",
    "PALETTE",
    "VERMILION",
    "Plot",
    "abundance_axis",
    "axis",
    "boxes",
    "class_colors",
    "cross_table",
    "curves",
    "heatmap",
    "legend_title",
    "null_histogram",
    "ranked_bars",
    "ranked_points",
    "with_layout",
    "with_line",
    "with_note",
    "with_rows_drawn",
]
