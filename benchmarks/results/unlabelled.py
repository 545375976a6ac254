"""What the methods for unlabelled data find in real tables."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import adjusted_rand_score, balanced_accuracy_score

from q2_rulemine.actions.association_rules import association_rules
from q2_rulemine.actions.cforest import cforest
from q2_rulemine.actions.sign_groups import kpca_groups
from tests.support import build, data
from tests.support.diet import DIET, nutrient_table

# The normalisation, and the classes that the groups are compared with.
STUDIES = {
    "metabolome-cachexia": ("pqn", "muscle_loss"),
    "metabolome-sacurine": ("pqn", "gender"),
    "skin-hmp-386": ("relative", "region"),
    "bodysite-hmp-1478": ("relative", "habitat"),
}


def groups(dataset: str, **settings: object) -> dict[str, object]:
    normalization, column = STUDIES[dataset]
    if dataset == "metabolome-cachexia":  # Some patients came twice, and no column says so.
        settings["independent_samples"] = True
    _, found = kpca_groups(
        data.table(dataset), normalization=normalization, permutations=0, **settings
    )
    known = data.column(dataset, column).to_series()[found.labels.index]
    return {
        "dip test": round(found.modality.p_value, 3),
        "sizes": found.groups["samples"].tolist(),
        "stability": found.groups["stability"].round(2).tolist(),
        "adjusted Rand with the classes": round(adjusted_rand_score(known, found.labels), 2),
    }


def forests(dataset: str) -> dict[str, float]:
    """Out-of-bag balanced accuracy on the known classes, beside scikit-learn's forest."""
    counts, column = data.frame(dataset), data.column(dataset, STUDIES[dataset][1])
    _, ours = cforest(data.table(dataset), column, depth="keep", independent_samples=True)
    classes = column.to_series()[counts.index]
    usual = RandomForestClassifier(200, oob_score=True, random_state=0)
    usual.fit(counts.div(counts.sum(axis=1), axis="index"), classes)
    calls = usual.classes_[usual.oob_decision_function_.argmax(axis=1)]
    return {
        "conditional": round(ours.validation.score("balanced_accuracy")["value"], 2),
        "random forest": round(balanced_accuracy_score(classes, calls), 2),
    }


def counted_rules(*tables: object, by_subject: object = None, **settings: object) -> dict[str, int]:
    """Each pair of items once."""
    ways = {
        "thresholds alone": {"max_q": 1.0, "independent_samples": True},
        "q <= 0.05": {"independent_samples": True},
    }
    if by_subject is not None:
        ways["within subjects"] = {"subjects": by_subject}
    return {
        name: len(association_rules(*tables, **settings, **way)[0].rules.without_reversals().table)
        for name, way in ways.items()
    }


def diet_rules(shuffle_seed: int | None) -> dict[str, int]:
    tables = data.table(DIET), nutrient_table(shuffle_seed)
    return counted_rules(*tables, by_subject=data.column(DIET, "subject"), between_blocks=True)


def noise_rules(seed: int) -> dict[str, int]:
    return counted_rules(build.table(np.random.default_rng(seed).random((386, 1000))))


if __name__ == "__main__":
    for dataset in STUDIES:
        print(dataset, groups(dataset))
        print(dataset, "as in the paper", groups(dataset, sigma=0.135, number_of_dimensions=2))
        print(dataset, forests(dataset))
    print("Real diets", diet_rules(None))
    print("Diets shuffled within subjects", pd.DataFrame(map(diet_rules, range(5))).mean())
    print("Noise", pd.DataFrame(map(noise_rules, range(3))).mean())
