"""Which class each property points to in one cohort."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.results.stored import require_columns, stored
from q2_patterns.study import Record

VERDICT = ("score", "higher_in", "z", "p_value", "significant")


@stored
@dataclass(frozen=True)
class Associations:
    properties: pd.DataFrame  # By property, in the embedding's order.
    null_z: np.ndarray  # Shuffles x properties.
    null_maxima: np.ndarray  # Each shuffle's largest |z|.
    leaders: pd.DataFrame  # The features at either end of each property.
    sample_digests: np.ndarray  # To tell whether two cohorts overlap.
    positive_class: str
    other_class: str
    fingerprint: str  # Of the embedding.
    record: Record

    def __post_init__(self) -> None:
        require_columns(self.properties, "properties", *VERDICT, "stability", "auroc")
        require_columns(self.leaders, "leaders", "property", "end", "feature")
        if self.null_z.shape[1:] != (len(self.properties),):
            raise ValueError("The shuffles must have a column per property.")


def higher_in(scores: np.ndarray, positive: str, other: str) -> np.ndarray:
    return np.array(["", positive, other], dtype=object)[np.sign(scores).astype(int)]
