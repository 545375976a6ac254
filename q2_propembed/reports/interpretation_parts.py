"""What the pages that interpret an embedding share."""

import numpy as np
import pandas as pd
from qiime2 import MetadataColumn

from q2_patterns.report import Figure
from q2_patterns.report.plots import null_histogram

MEANINGS = {
    "property": "A property: one column of the embedding. Its number and sign are arbitrary.",
    "pathway": "The pathway's id, exactly as imported.",
}
BY_ABUNDANCE = (
    "An embedding trained with harmonic weighting, the default, also puts features of like total "
    "abundance together."
)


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
