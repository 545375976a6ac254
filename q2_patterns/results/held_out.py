"""The one result of validating a model. Each plugin's scores add their own parts to it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.design.design import Design
from q2_patterns.inference.scoring import SCORE_COLUMNS, Validation, Verdict
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.study import Record


@stored
@dataclass(frozen=True)
class HeldOutScores:
    """How a model and its rivals did on samples that took no part in any choice."""

    validation: Validation
    predictions: pd.DataFrame  # By sample id: those of `prediction_table`, and perhaps more.
    record: Record

    def __post_init__(self) -> None:
        require_columns(self.validation.scores, "scores", *SCORE_COLUMNS)
        truth = "observed" if self.numeric else "class"
        require_columns(self.predictions, "predictions", truth, "predicted")

    @property
    def numeric(self) -> bool:
        return not self.validation.positive_class

    @property
    def verdict(self) -> Verdict:
        assert self.validation.verdict is not None
        return self.validation.verdict

    @property
    def can_tell(self) -> bool:
        return self.verdict.can_tell

    @property
    def beats_chance(self) -> bool:
        return self.verdict.beats_chance


def prediction_table(design: Design, predicted: np.ndarray, sample_ids: np.ndarray) -> pd.DataFrame:
    """Sets one model's held-out predictions beside the truth.

    Parameters
    ----------
    design, sample_ids
        Of the samples.
    predicted
        A number for each sample, or a probability for each sample and class.

    Returns
    -------
    pd.DataFrame
        By sample id: 'class' and 'predicted' or, for a number, 'observed' and 'predicted'.
    """
    index = pd.Index(sample_ids, name="id")
    if design.numeric:
        return pd.DataFrame({"observed": design.labels, "predicted": predicted}, index=index)
    names = np.array(design.class_names, dtype=object)
    calls = {"class": names[design.labels], "predicted": names[predicted.argmax(axis=1)]}
    return pd.DataFrame(calls, index=index)
