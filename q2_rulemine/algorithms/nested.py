"""The whole flow, from ranking to rules, run inside one outer fold."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier

from q2_patterns.models.columns import sort_columns
from q2_patterns.runtime.work import progress, seeded, task_seed
from q2_patterns.stats.resampling import assign_folds, splits
from q2_patterns.study.normalization import fit_normalization
from q2_rulemine.algorithms.held_out import HeldOutFold
from q2_rulemine.algorithms.ifs import CrossValidation, sizes_to_try
from q2_rulemine.algorithms.mcfs import best_first, rank_features
from q2_rulemine.algorithms.ripper import fit_rules
from q2_rulemine.algorithms.rule_list import first_match
from q2_rulemine.algorithms.rule_settings import MiningSettings
from q2_rulemine.algorithms.training import Training, rule_values

FOREST_TREES, TREES_AT_ONCE = 100, 20


def outer_splits(
    classes: np.ndarray, subjects: np.ndarray | None, settings: MiningSettings
) -> list[tuple[np.ndarray, np.ndarray]]:
    rng = seeded(settings.random_state, "outer folds")
    return splits(assign_folds(classes, subjects, settings.ifs.folds, rng))


def hold_out(
    counts: sparse.csr_matrix,
    classes: np.ndarray,
    subjects: np.ndarray | None,
    settings: MiningSettings,
    number: int,
    split: tuple[np.ndarray, np.ndarray],
) -> HeldOutFold:
    train, test = split
    seed = task_seed(settings.random_state, "outer fold", number)
    normalizer = fit_normalization(settings.normalization, counts[train])
    values = rule_values(normalizer, counts)
    own = values[train]
    training = Training(normalizer, own, sort_columns(own), classes[train], None)
    if subjects is not None:
        training = replace(training, subjects=subjects[train])

    ranked = best_first(rank_features(training, settings.mcfs, seed, with_edges=False).importance)
    inner = CrossValidation(training, settings.ifs.folds, settings.ripper, seed)
    curve = inner.curve(ranked, sizes_to_try(ranked.size, settings.ifs))
    selected = ranked[: curve.smallest_within(settings.ifs.tolerance)]
    rules = fit_rules(training, selected, settings.ripper, seed)

    forest = _grow_forest(training, seed)
    by_forest = np.zeros((test.size, classes.max() + 1))
    by_forest[:, forest.classes_] = forest.predict_proba(values[test])
    shares = np.pad(rules.shares, [(0, 0), (0, by_forest.shape[1] - rules.shares.shape[1])])
    taken = first_match(rules.conditions, values)
    return HeldOutFold(number, test, selected, rules.features, taken, shares, by_forest)


def _grow_forest(training: Training, seed: int) -> RandomForestClassifier:
    """A few trees at a time, so that Ctrl-C can end it in any thread."""
    forest = RandomForestClassifier(warm_start=True, random_state=seed)
    values = training.values.astype(np.float32).tocsc()
    for size in progress(range(TREES_AT_ONCE, FOREST_TREES + 1, TREES_AT_ONCE)):
        forest.set_params(n_estimators=size).fit(values, training.classes)
    return forest
