"""ROC and precision-recall curves."""

import numpy as np
import pandas as pd

from q2_patterns.inference.class_metrics import tallies

CURVE_POINTS = 400


def curve(model: str, is_case: np.ndarray, scores: np.ndarray) -> pd.DataFrame:
    cases, others = (tally.cumsum() for tally in tallies(is_case, scores))
    kept = np.unique(np.linspace(0, cases.size - 1, CURVE_POINTS).round().astype(int))
    precision = (cases / (cases + others))[kept]
    return pd.DataFrame(
        {
            "model": model,
            "false_positive_rate": np.r_[0, others[kept] / max(others[-1], 1)],
            "recall": np.r_[0, cases[kept] / max(cases[-1], 1)],
            "precision": np.r_[precision[0], precision],
        }
    )


def mean_curve(
    model: str, is_case: np.ndarray, scores: np.ndarray, studies: np.ndarray
) -> pd.DataFrame:
    """Averages the studies at equal recall, so that the curves enclose their mean areas."""
    recall, rates, precisions = np.linspace(0, 1, CURVE_POINTS), [], []
    for study in np.intersect1d(studies[is_case], studies[~is_case]):
        counts = tallies(is_case[studies == study], scores[studies == study])
        cases, others = (np.r_[0, tally.cumsum()] for tally in counts)
        wanted = recall * cases[-1]
        at = np.searchsorted(cases, np.maximum(wanted, 0.5))
        # Tied scores make a slanting step.
        along = (wanted - cases[at - 1]) / (cases[at] - cases[at - 1])
        rates.append((others[at - 1] + along * (others[at] - others[at - 1])) / others[-1])
        reached = np.r_[at[0], at, -1]
        precisions.append(cases[reached] / (cases + others)[reached])
    return pd.DataFrame(
        {
            "model": model,
            "false_positive_rate": np.r_[0, np.mean(rates, axis=0), 1],
            "recall": np.r_[0, recall, 1],
            "precision": np.mean(precisions, axis=0),
        }
    )
