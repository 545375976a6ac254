"""Prints the figures of docs/methods/rules.md: python -m benchmarks.results.rules [part ...]."""

import sys

import numpy as np
import pandas as pd

from q2_patterns.runtime.work import seeded
from q2_patterns.stats.scoring import confusion_matrix, mcc
from q2_rulemine.algorithms.held_out import pooled
from q2_rulemine.algorithms.ifs import CrossValidation, sizes_to_try
from q2_rulemine.algorithms.mcfs import best_first, rank_features
from q2_rulemine.algorithms.nested import hold_out, outer_splits
from q2_rulemine.algorithms.rule_settings import (
    IFSSettings,
    MCFSSettings,
    MiningSettings,
    RipperSettings,
)
from q2_rulemine.algorithms.training import prepare
from q2_rulemine.analyses.mining import FOREST, RuleScores
from tests.support import data
from tests.support.build import actions
from tests.support.rule_data import LABELS, answers, as_stored, ranking_agreement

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
            CrossValidation(training, 10, RipperSettings(), seed)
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
        selection = IFSSettings(max_features=40, folds=folds)
        settings = MiningSettings("none", ranking, selection, RipperSettings(), 1, seed)
        held_out = [
            hold_out(stored.values, classes, None, settings, number, split)
            for number, split in enumerate(outer_splits(classes, None, settings))
        ]
        nested = mcc(confusion_matrix(classes, pooled(held_out)[0].argmax(axis=1), 2))
        training = prepare(stored.values, classes, None, "none")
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
            missing_samples="ignore",  # Seven genomes have no enzyme of any family.
            # Neither has any part in the rules or their scores.
            permutations=1,
            random_subsets=1,
        )
        validation = results.scores.view(RuleScores).validation
        scores = [
            "{value:.3f} ({lower:.3f} to {upper:.3f})".format(**validation.score("mcc", model))
            for model in (None, FOREST)
        ]
        print(
            f"{dataset}, subjects {subjects}: {len(results.rules.view(pd.DataFrame)) - 1} rules, "
            f"MCC {scores[0]}, forest {scores[1]}",
            flush=True,
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (agreement, shuffled, studies)}
    for name in sys.argv[1:] or parts:
        parts[name]()
