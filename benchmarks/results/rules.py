"""Prints the figures of rules.md beside it: python -m benchmarks.results.rules [part ...]."""

import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score

from q2_patterns.inference.class_metrics import auroc, confusion_matrix, mcc
from q2_patterns.inference.harness import cross_predict, pooled, repeated_folds
from q2_patterns.runtime.work import seeded
from q2_rulemine.algorithms.ifs import CrossValidation, sizes_to_try
from q2_rulemine.algorithms.learners import ForestLearner, RuleMiner
from q2_rulemine.algorithms.mcfs import best_first, rank_features
from q2_rulemine.algorithms.settings import (
    CardSettings,
    IFSSettings,
    MCFSSettings,
    MiningSettings,
    RipperSettings,
)
from q2_rulemine.algorithms.sorted_table import FoldSource
from q2_rulemine.analyses.card_learning import run_card
from q2_rulemine.analyses.mining import RuleScores
from q2_rulemine.analyses.outer_folds import CARD, FOREST, RULES
from tests.support import data
from tests.support.build import actions, open_study
from tests.support.rule_data import LABELS, answers, as_stored, ranking_agreement, trained

JRIP = RipperSettings(equal_classes=False)
STUDIES = [
    ("bodysite-hmp-1478", None, "relative"),
    ("genomes-gtdb-cazy", None, "none"),
    ("genomes-gtdb-cazy", "family", "none"),
    ("metabolome-sacurine", None, "none"),
    ("metabolome-cachexia", None, "none"),
]


def agreement():
    for dataset in LABELS:
        training, ids, _ = as_stored(dataset)
        jrip = answers("summary.json")[dataset]["jrip_cv"]
        ours = [
            CrossValidation(training, 10, JRIP, seed)
            .curve(np.arange(ids.size), np.array([ids.size]))
            .mcc
            for seed in range(jrip["repeats"])
        ]
        rmcfs = data.reference(f"rulemine/{dataset}.mcfs.tsv", dtype={"feature": str})
        importance = pd.Series(rank_features(training, MCFSSettings(), 0).importance, ids)
        figures = ranking_agreement(importance, rmcfs.set_index("feature").mean(axis="columns"))
        print(
            f"{dataset}: MCC {np.mean(ours):.3f} (JRip {jrip['mcc_mean']:.3f}); "
            "Pearson {:.3f}, Spearman {:.3f}, top ten {}, sum {:.2f}".format(*figures)
        )


def shuffled_scores(shuffles, ranking, folds=10):
    """For each shuffle of the cachexia labels: the nested MCC, and the paper's protocol's."""
    stored = as_stored("metabolome-cachexia")[0]
    scores = []
    for seed in range(shuffles):
        classes = seeded(seed, "labels").permutation(stored.classes)
        selection = IFSSettings(max_features=40, step=1, folds=folds)
        settings = MiningSettings("none", ranking, selection, RipperSettings(), 1, seed)
        training = trained(stored.values, classes)
        splits = repeated_folds(training.design, folds, [0], seed, "outer folds")
        miner = {RULES: RuleMiner(settings)}
        source = FoldSource(stored.values, training.design)
        held_out, _ = cross_predict(miner, source, training.design, splits, seed)
        nested = mcc(confusion_matrix(classes, pooled(held_out)[0][RULES].argmax(axis=1), 2))
        ranked = best_first(rank_features(training, ranking, seed).importance)
        validation = CrossValidation(training, folds, settings.ripper, seed)
        best = validation.curve(ranked, sizes_to_try(ranked.size, selection)).mcc.max()
        scores.append((nested, best))
    return np.array(scores)


def shuffled():
    scores = shuffled_scores(20, MCFSSettings())
    for name, values in zip(("nested", "the paper's protocol"), scores.T, strict=True):
        error = values.std(ddof=1) / np.sqrt(values.size)
        print(
            f"shuffled cachexia, {name}: mean MCC {values.mean():.3f} (standard error {error:.3f})"
        )


def studies():
    for dataset, subjects, normalization in STUDIES:
        results = actions("rulemine")["mine_rules"](
            data.table_artifact(dataset),
            data.column(dataset, LABELS[dataset]),
            subjects and data.column(dataset, subjects),
            normalization=normalization,
            independent_samples=dataset == "metabolome-cachexia",  # As in the original programs.
            missing_samples="ignore",  # Seven genomes have no enzyme of any family.
            # Neither has any part in the rules or their scores.
            permutations=1,
            random_subsets=1,
        )
        validation = results.scores.view(RuleScores).validation
        scores = [
            "{value:.3f} ({lower:.3f} to {upper:.3f})".format(**validation.score("mcc", model))
            for model in (RULES, CARD, FOREST)
        ]
        print(
            f"{dataset}, subjects {subjects}: {len(results.rules.view(pd.DataFrame)) - 1} rules, "
            f"MCC {scores[0]}, card {scores[1]}, forest {scores[2]}",
            flush=True,
        )


def task_scores(name):
    """AUROC and balanced accuracy: means over three rounds of five folds that all models share."""
    arguments = data.task(name)
    taxonomy, rows = arguments.pop("taxonomy"), {}
    kept, matched = (
        open_study(**arguments, depth=depth, independent_samples=False)
        for depth in ("keep", "match")
    )
    design, source = kept.design, FoldSource(kept.counts, kept.design)
    splits = repeated_folds(design, 5, range(3), 0)
    settings = MiningSettings("relative", MCFSSettings(), IFSSettings(), RipperSettings(), 1, 0)
    rivals = {
        "scikit-learn's forest": UsualForest(),
        "our forest": ForestLearner("relative"),
        RULES: RuleMiner(settings),
    }
    runs = {
        "": cross_predict(rivals, source, design, splits, 0)[0],
        " with taxa": run_card(kept, taxonomy, CardSettings(), splits, {}, 0, 1).folds,
        " without taxa": run_card(kept, None, CardSettings(), splits, {}, 0, 1).folds,
        " with taxa, depth matched": run_card(
            matched, taxonomy, CardSettings(), splits, {}, 0, 1
        ).folds,
    }
    for variant, folds in runs.items():
        for repeat, predictions in enumerate(pooled(folds)):
            for model, shares in predictions.items():
                rows[model + variant, repeat] = {
                    "auroc": float(auroc(design.labels == 1, shares[:, 1])),
                    "balanced": balanced_accuracy_score(design.labels, shares.argmax(axis=1)),
                }
    return pd.DataFrame(rows).T.groupby(level=0, sort=False).mean()


class UsualForest:
    """q2-sample-classifier's default: scikit-learn's 100 trees on the table as it is."""

    def fit(self, data, design, seed):
        forest = RandomForestClassifier(random_state=seed).fit(data.counts.toarray(), design.labels)
        return SimpleNamespace(predict=lambda new: forest.predict_proba(new.counts))


def tasks():
    index = pd.read_csv(data.DATA / "tasks/index.tsv", sep="\t")
    scores = {name: task_scores(name) for name in index["name"][index["kind"] == "classification"]}
    print(
        pd.DataFrame({name: table["auroc"] for name, table in scores.items()})
        .T.round(2)
        .to_string()
    )
    print((sum(scores.values()) / len(scores)).round(3))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (agreement, shuffled, studies, tasks)}
    for name in sys.argv[1:] or parts:
        parts[name]()
