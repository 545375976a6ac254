"""The tables and classes that R's party was run on."""

import functools

import numpy as np

from q2_patterns.design.design import Design
from q2_rulemine.algorithms.cforest import forest_table
from tests.support import data
from tests.support.rule_data import LABELS

SKIN = "skin-hmp-386"


def skin_groups():
    return data.reference(f"rulemine/{SKIN}.kpca-scores.tsv", index_col=0)["anova_group"]


@functools.cache
def as_party_saw(dataset, column=None):
    """The table in the file's order, its design and its feature ids. Skin has its sign groups."""
    frame, column = data.frame(dataset), column or LABELS.get(dataset)
    labels = data.column(dataset, column).to_series() if column else skin_groups()
    classes = np.unique(labels[frame.index], return_inverse=True)[1]
    return forest_table(frame.to_numpy()), Design.of_classes(classes), frame.columns
