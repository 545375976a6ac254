"""What the methods for unlabelled data find in real tables, and where there is nothing."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import adjusted_rand_score

from q2_rulemine.actions.association_rules import association_rules
from q2_rulemine.actions.cforest import cforest
from q2_rulemine.actions.kpca import kpca
from q2_rulemine.actions.kruskal_wallis import kruskal_wallis
from q2_rulemine.actions.sign_groups import kpca_groups, sign_groups
from tests.support import build, data
from tests.support.diet import DIET, nutrient_table

# The normalisation, and the classes that the groups are compared with.
STUDIES = {
    "metabolome-cachexia": ("pqn", "muscle_loss"),
    "metabolome-sacurine": ("pqn", "gender"),
    "skin-hmp-386": ("relative", "region"),
}


def real_study(dataset: str, sigma: float | str) -> dict[str, object]:
    normalization, column = STUDIES[dataset]
    table, classes = data.table(dataset), data.column(dataset, column)
    _, found = kpca_groups(table, sigma=sigma, normalization=normalization)
    groups = build.column(found.labels, found.labels.index)
    tests = kruskal_wallis(table, groups, clusters=found, normalization=normalization)
    known = classes.to_series()[found.labels.index]
    return {
        "kernel": found.record.settings["kernel"],
        "sizes": found.groups["samples"].tolist(),
        "stability": found.groups["stability"].round(2).tolist(),
        "adjusted Rand with the classes": round(adjusted_rand_score(known, found.labels), 2),
        "AUROC of depth": round(found.record.depth.auroc, 2),
        "features with p < 0.05": round(tests.significant_share, 2),
        "the same in shuffled tables": round(tests.null["significant_share"].mean(), 2),
    }


def forests(dataset: str) -> dict[str, float]:
    """Out-of-bag accuracy on the known classes, beside scikit-learn's forest."""
    counts, classes = data.frame(dataset), data.column(dataset, STUDIES[dataset][1])
    ours = cforest(data.table(dataset), classes)[1].validation.score("accuracy")["value"]
    usual = RandomForestClassifier(500, oob_score=True, random_state=0)
    usual.fit(counts.div(counts.sum(axis=1), axis="index"), classes.to_series()[counts.index])
    return {"conditional": round(ours, 2), "random forest": round(usual.oob_score_, 2)}


def diet_rules(shuffle_seed: int | None) -> dict[str, int]:
    """Rules from a nutrient to a taxon."""
    tables, counts = (data.table(DIET), nutrient_table(shuffle_seed)), {}
    for name, settings in {
        "thresholds alone": {"max_q": 1.0},
        "q <= 0.05": {},
        "q <= 0.05 within subjects": {"subjects": data.column(DIET, "subject")},
    }.items():
        found, _ = association_rules(*tables, between_blocks=True, **settings)
        counts[name] = found.rules.table["antecedent"].isin(nutrient_items(found.items)).sum()
    return counts


def nutrient_items(items: pd.DataFrame) -> pd.Index:
    return items.index[items["block"] == "other table"]


def noise_rules(seed: int) -> dict[str, int]:
    found, _ = association_rules(build.table(np.random.default_rng(seed).random((386, 1000))))
    return {"thresholds alone": found.n_passing, "q <= 0.05": len(found.rules.table)}


def rules_around_top_features_of_noise(seed: int) -> bool:
    """Whether choosing the features by groups from the same table makes a rule appear."""
    table = build.table(np.random.default_rng(seed).random((120, 40)))
    labels = sign_groups(kpca(table, normalization="none")).labels
    groups = build.column(labels, labels.index)
    top = cforest(table, groups, normalization="none", n_trees=100)[0].index[:12]
    return len(association_rules(table, normalization="none", focus=list(top))[0].rules.table) > 0


def structure_in_independent_counts(seed: int, n_taxa: int, spread: float, depth: int) -> bool:
    """Whether the first axis beats shuffled tables when taxa vary independently."""
    rng = np.random.default_rng(seed)
    abundances = np.exp(rng.normal(rng.normal(0, 2, n_taxa), spread, (60, n_taxa)))
    counts = rng.poisson(depth * abundances / abundances.sum(axis=1, keepdims=True))
    _, found = kpca_groups(build.table(counts), resamples=1)
    return found.checks.p_value <= 0.05


if __name__ == "__main__":
    for dataset in STUDIES:
        for sigma in (0.135, "auto"):
            print(dataset, real_study(dataset, sigma))
        print(dataset, forests(dataset))
    print("Real diets", diet_rules(None))
    print("Diets shuffled within subjects", pd.DataFrame(map(diet_rules, range(20))).mean())
    print("Noise", pd.DataFrame(map(noise_rules, range(10))).agg(["mean", "max"]))
    print("Around top features", np.mean([*map(rules_around_top_features_of_noise, range(100))]))
    for name, simulation in {"dense": (40, 1, 10_000), "sparse": (150, 2, 2000)}.items():
        found = [structure_in_independent_counts(seed, *simulation) for seed in range(100)]
        print("Structure in independent counts,", name, np.mean(found))
