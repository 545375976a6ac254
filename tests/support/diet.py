"""The diet study: daily nutrients, and the next day's stool."""

import numpy as np
import pandas as pd

from tests.support import build, data

DIET = "diet-johnson2019"


def nutrients():
    """Samples x nutrients."""
    path = data.DATA / DIET / "nutrients.tsv"
    return pd.read_csv(path, sep="\t", skiprows=1, index_col=0, float_precision="round_trip").T


def nutrient_table(shuffle_seed=None):
    """With a seed, each subject's days of eating are shuffled among that subject's samples."""
    frame = nutrients()
    order = np.arange(len(frame))
    if shuffle_seed is not None:
        rng = np.random.default_rng(shuffle_seed)
        for rows in frame.groupby(data.column(DIET, "subject").to_series()).indices.values():
            order[rows] = rng.permutation(rows)
    return build.table(frame.to_numpy()[order], frame.index, frame.columns)
