"""The default scan and the forms of Markov clustering on real data, and the scan's false alarms."""

import itertools

import numpy as np
import pandas as pd

from q2_nonlinear.actions.clusters import mc_mcl
from q2_nonlinear.actions.scan import _scan_shard, compare_ordinations
from q2_nonlinear.algorithms.ranking import Separation, p_values
from tests.support import data
from tests.support.gastric import AMIR4, MUCOSA

SWISS_ROLL = "swiss-roll-tripartite"
CLASSES = {
    MUCOSA: "group",
    AMIR4: "ppi",
    "moving-pictures": "body-site",
    "soils-88": "ph-class",
    SWISS_ROLL: "group",
}


def study(dataset: str) -> dict:
    subjects = data.column(AMIR4, "subject") if dataset == AMIR4 else None
    classes = data.column(dataset, CLASSES[dataset])
    return {"table": data.table(dataset), "metadata": classes, "subjects": subjects}


def best_of_the_default_scan(dataset: str) -> dict:
    # The Swiss roll is signed coordinates, not counts.
    options = {"normalizations": ["none"]} if dataset == SWISS_ROLL else {}
    _, result = compare_ordinations(**study(dataset), **options)
    leaders = result.ranking.drop_duplicates("kind").itertuples()
    return {row.kind: f"{row.psi:.3f} {row.ordination}" for row in leaders} | {
        "tried": len(result.ranking),
        "chance": result.null["roc"].mean(),
        "p": result.best["p_value"],
        "depth p": result.record.depth.p_value,
    }


def false_alarms(n_labellings: int, **grid) -> dict[str, float]:
    """Shuffles of the mucosa's classes play the observed labels, against 1,000 further ones."""
    part = _scan_shard(**study(MUCOSA), permutations=n_labellings + 1000, **grid)
    null = np.array([one.separation.null[:, 0] for one in part.scored if one.axes])
    others = null[:, n_labellings:]
    rates = {"corrected": 0.0, "the winner's own": 0.0}
    for played in null[:, :n_labellings].T:
        each = [Separation.of_number(*scores) for scores in zip(played, others, strict=True)]
        winner = played.argmax()
        rates["corrected"] += p_values(each, exact=False)[winner, 0] <= 0.05
        rates["the winner's own"] += p_values([each[winner]], exact=False)[0, 0] <= 0.05
    return {name: count / n_labellings for name, count in rates.items()}


def rand_index_by_form(dataset: str) -> dict[str, str]:
    options = {"normalization": "none", "metric": "euclidean"} if dataset == SWISS_ROLL else {}
    options |= {"if_unreachable": "nearest", "permutations": 1}
    found = {}
    for curvilinear, sparsify in itertools.product((True, False), repeat=2):
        result = mc_mcl(**study(dataset), curvilinear=curvilinear, sparsify=sparsify, **options)
        found[result.method + ", cut" * sparsify] = (
            f"{result.agreement.adjusted_rand:.2f} ({len(result.sizes)} clusters)"
        )
    return found


if __name__ == "__main__":
    for figures in (best_of_the_default_scan, rand_index_by_form):
        print(pd.DataFrame({name: figures(name) for name in CLASSES}).T.to_string(), flush=True)
    print("False alarms, default scan:", false_alarms(5000))
    print("False alarms, the paper's MCE:", false_alarms(5000, grid="paper", methods=["mce"]))
