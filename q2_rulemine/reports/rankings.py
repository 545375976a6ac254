"""The figure and the table of features that a method has put in order."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from q2_patterns.report import Table, plots, text
from q2_patterns.report.blocks import Plot
from q2_patterns.report.design import direction_heading
from q2_patterns.study import Record
from q2_rulemine.reports.preparation import Preparation

# So many bars are drawn at first, and a reader may tick others among so many.
DRAWN_FEATURES, OFFERED_FEATURES = 15, 100
MEANINGS = {
    "mean_abundance": "The feature's mean over the samples, as normalised: by default, its share "
    "of the reads.",
    "prevalence": "The share of the samples in which the feature is not zero.",
    "higher_in": "The class, or the end of the number, where the feature is highest.",
}
OTHER_ORDER = (
    "This order need not be that of `qiime nonlinear explore` or `associate`. Those test each "
    "taxon alone. Here a taxon ranks by how much it helps a prediction beside the others."
)


def importance_bars(
    top: pd.DataFrame, title: str, record: Record, marks: Any = "", **options: Any
) -> Plot:
    """Of `name` and `importance`, by `higher_in`. `options` go to `plots.ranked_bars`."""
    bars = plots.ranked_bars(
        top["name"] + marks,
        top["importance"],
        title,
        groups=top["higher_in"],
        colors=plots.class_colors(record.class_sizes or ends_of(record)),
        hover=top.index,
        legend=_direction(record),
        **options,
    )
    return with_first_rows(bars, len(top))


def with_first_rows(plot: Plot, n_rows: int) -> Plot:
    return plots.with_rows_drawn(plot, np.arange(n_rows) < DRAWN_FEATURES)


def ends_of(record: Record) -> tuple[str, str]:
    return f"low {record.column}", f"high {record.column}"


def features_table(
    name: str,
    ranked_by: str,
    features: pd.DataFrame,
    record: Record,
    meanings: Mapping[str, str],
    caption: str = "",
) -> Table:
    formats: dict[str, Callable[[float], str]] = {"trees": text.percent}
    # The means add up to more where a second table, in units of its own, was joined to the first.
    is_share = record.typed(Preparation).normalization == "relative"
    if (
        is_share
        and "mean_abundance" in features
        and np.isclose(features["mean_abundance"].sum(), 1)
    ):
        formats["mean_abundance"] = text.percent
    return Table(
        name=name,
        title=f"All features, by {ranked_by}",
        caption=caption,
        data=features,
        hover={"name": "id"},
        headers={"higher_in": _direction(record), "statistic": "H", "trees": "trees that use it"},
        formats=formats,
        meanings=meanings,
    )


def _direction(record: Record) -> str:
    return direction_heading(record) if record.class_sizes else "higher at"
