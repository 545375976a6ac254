"""RIPPER (Cohen 1995): ordered rules for each class, from the rarest to the commonest."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from q2_patterns.inference.class_metrics import standardizing
from q2_patterns.models.columns import SortedColumns
from q2_patterns.runtime.memory import require_memory
from q2_patterns.runtime.work import seeded, task_seed
from q2_rulemine.algorithms.balancing import learning_rows
from q2_rulemine.algorithms.disclosure import without_narrow_rules
from q2_rulemine.algorithms.ripper_kernel import MEMO, ClassRows, Search, fit_prefixes
from q2_rulemine.algorithms.rule_list import Condition, FittedRules, Rule, tidy_rules
from q2_rulemine.algorithms.settings import RipperSettings
from q2_rulemine.algorithms.sorted_table import SortedTable
from q2_rulemine.algorithms.thresholds import shortened

MEMO_SLOTS = 4093
LARGE_INDEX_BYTES = 10**7


class PrefixFits(NamedTuple):
    """What rules from the first few features do, with a row for each number of features."""

    predicted: np.ndarray
    rule_counts: np.ndarray
    last_listing: list[tuple[int, int]]


class Ripper:
    """A learner for one set of training rows, and any features."""

    def __init__(
        self,
        columns: SortedColumns,
        classes: np.ndarray,
        training: np.ndarray,
        settings: RipperSettings,
        java_seed: int,
    ) -> None:
        self._columns, self._settings, self._seed = columns, settings, java_seed
        self._training = training.astype(np.int64)
        labels = np.argsort(np.bincount(classes[training]), kind="stable")
        members = np.zeros((labels.size, -(-classes.size // 64) * 64), dtype=bool)
        members[:, training] = classes[training] == labels[:, None]
        class_rows = np.packbits(members, axis=1, bitorder="little").view("<i8")
        self._classes = ClassRows(labels, class_rows, members.argmax(axis=0))
        self._log2 = np.log2(np.arange(classes.size + 2).clip(1))
        self._n_samples = classes.size
        self._abandoned = np.zeros(1, dtype=np.int64)

    def rules(self, features: np.ndarray) -> list[Rule]:
        """The rules as JRip lists them, the default last. Ties go to the earlier feature."""
        size, nobody = np.array([features.size]), self._training[:0]
        # On a huge table this is one long compiled call. Waiting for it instead lets Ctrl-C in.
        with ThreadPoolExecutor(1) as pool:
            try:
                fits = pool.submit(self.try_prefixes, features, size, nobody).result()
            except BaseException:
                self._abandoned[0] = 1
                raise
        rules, conditions = [], []
        for label, condition in fits.last_listing:
            if condition >= 0:
                conditions.append(self._decode(condition))
            else:
                rules.append(Rule(tuple(conditions), label))
                conditions = []
        return rules

    def try_prefixes(self, features: np.ndarray, sizes: np.ndarray, test: np.ndarray) -> PrefixFits:
        """Predicts `test` from the first `size` features, for each of the ascending `sizes`."""
        settings, shape = self._settings, (int(sizes[-1]), self._classes.rows.shape[1])
        if (needed := 8 * shape[0] * shape[1]) > LARGE_INDEX_BYTES:
            fix = "Give an `importance` and `n_features`, or lower `max_features`."
            require_memory(needed, f"Learning rules from {shape[0]:,} features", fix)
        search = Search(
            self._columns,
            features[: shape[0]].astype(np.int64),
            np.zeros(shape, dtype=np.int64),
            self._log2,
            np.empty(self._n_samples, dtype=np.int8),
            np.zeros(MEMO_SLOTS if sizes.size > 1 else 61, dtype=MEMO),
            settings.min_covered,
            self._abandoned,
        )
        predicted = np.empty((sizes.size, test.size), dtype=np.int64)
        rule_counts = np.zeros(sizes.size, dtype=np.int64)
        listing = fit_prefixes(
            search,
            sizes.astype(np.int64),
            self._training,
            self._classes,
            settings.prune_folds * settings.prune,
            settings.optimizations * settings.prune,
            settings.check_error_rate,
            self._seed,
            test.astype(np.int64),
            predicted,
            rule_counts,
        )
        return PrefixFits(predicted, rule_counts, listing)

    def _decode(self, condition: int) -> Condition:
        feature, cut = condition >> 32, (condition & 0xFFFFFFFF) >> 1
        values = self._columns.values[self._columns.starts[feature] :]
        if condition & 1:
            return Condition(feature, ">=", float(values[cut]))
        return Condition(feature, "<=", float(values[cut - 1]) if cut else 0.0)


def fit_rules(
    training: SortedTable, features: np.ndarray, settings: RipperSettings, random_state: int
) -> FittedRules:
    """Rules with short thresholds, whose counts and calls are of all the training samples."""
    design, columns, seed = training.design, training.columns, task_seed(random_state, "rules")
    rows = learning_rows(design, settings.equal_classes, seeded(random_state, "balance"))
    learner = Ripper(columns, design.labels, rows, settings, seed)
    rules = [
        Rule(tuple(shortened(condition, columns) for condition in conditions), label)
        for conditions, label in learner.rules(features)
    ]
    if settings.prune:
        rules = without_narrow_rules(rules, training.values, design)
    weights = design.weights() if settings.equal_classes else standardizing(design)
    return tidy_rules(rules, training.values, design.labels, weights, len(design.class_names))
