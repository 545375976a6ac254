"""Steps that the migrations of several formats share."""

from typing import Any

import pandas as pd

from q2_patterns.artifacts.storage import Payload
from q2_patterns.inference.scoring import Verdict


def add_verdict(payload: Payload, metric: str) -> None:
    """Version 1 stored none. Its scores are of one round of folds, so no model beats another.

    Parameters
    ----------
    payload : Payload
        It is changed in place.
    metric : str
        The score that the verdict is about.
    """
    scores = payload.read("validation.scores", pd.DataFrame)
    delivered = scores[scores["metric"] == metric].iloc[0]
    beats_chance = bool(delivered["lower"] > delivered["chance"])
    payload.content["validation"]["verdict"] = Verdict(metric, beats_chance)


def add_parameters(record: dict[str, Any], **labels: str) -> None:
    """Adds settings by name to a record of version 1, which had only their English labels.

    Parameters
    ----------
    record : dict
        It is changed in place.
    **labels : str
        The label of each parameter.
    """
    settings = record["settings"]
    record["parameters"] = {name: settings[at] for name, at in labels.items() if at in settings}
