"""Steps that the migrations of several formats share."""

from typing import Any

import pandas as pd

from q2_patterns.artifacts.storage import Payload
from q2_patterns.inference.scoring import Verdict


def add_verdict(payload: Payload, metric: str) -> None:
    """Version 1 stored none. Its scores are of one round of folds, so no model beats another."""
    scores = payload.read("validation.scores", pd.DataFrame)
    delivered = scores[scores["metric"] == metric].iloc[0]
    beats_chance = bool(delivered["lower"] > delivered["chance"])
    payload.content["validation"]["verdict"] = Verdict(metric, beats_chance)


def add_parameters(record: dict[str, Any], **labels: str) -> None:
    """Version 1 kept settings only under their English labels, which `labels` has by parameter."""
    settings = record["settings"]
    record["parameters"] = {name: settings[at] for name, at in labels.items() if at in settings}
