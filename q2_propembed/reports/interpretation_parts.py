"""What the pages that interpret an embedding share."""

import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd
from qiime2 import MetadataColumn

from q2_patterns.report import Figure
from q2_patterns.report.colors import COLORS, class_colors, study_colors
from q2_patterns.report.plots import null_histogram
from q2_patterns.study import Record

MEANINGS = {
    "property": "A property: one column of the embedding. Its number and sign are arbitrary.",
    "pathway": "The pathway's id, exactly as imported.",
}
BY_ABUNDANCE = (
    "An embedding trained with harmonic weighting, the default, also puts features of like total "
    "abundance together."
)


@dataclass(frozen=True)
class Sides:
    """The two sides that properties are scored between. One may pool several classes."""

    positive: str
    other: str
    study: Record

    @property
    def colors(self) -> dict[str, str]:
        """A class has its study's colour, and a pool such as 'not CD' one that no class has."""
        of_classes, taken = class_colors(self.study.class_sizes), study_colors(self.study).values()
        free = itertools.cycle([color for color in COLORS if color not in taken])
        return {side: of_classes.get(side) or next(free) for side in (self.other, self.positive)}

    @property
    def heading(self) -> str:
        """Of three or more classes, the higher side need not be the highest class."""
        return "higher side" if len(self.study.class_sizes) > 2 else "higher in"


def null_figure(
    name: str, title: str, null: np.ndarray, observed: float, measure: str, caption: str
) -> Figure:
    return Figure(
        name=name,
        title=title,
        caption=caption,
        plot=null_histogram(null, observed, measure),
        data=pd.DataFrame({"shuffled": null, "observed": observed}),
        meanings={"shuffled": f"The {measure} of one shuffle.", "observed": "The real data's."},
    )


def pathway_labels(pathways: pd.Series | pd.Index, names: MetadataColumn | None) -> np.ndarray:
    """Each pathway's name and id, or its id alone."""
    known = {} if names is None else names.to_series().dropna().to_dict()
    labels = [
        f"{known[pathway]} ({pathway})" if pathway in known else pathway for pathway in pathways
    ]
    return np.array(labels, dtype=object)
