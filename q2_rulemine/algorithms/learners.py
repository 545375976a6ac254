"""The ways from counts to rules or a scorecard, each as a learner of the validation harness."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax

from q2_patterns.data.normalization import Matrix, Normalizer
from q2_patterns.design.design import Design
from q2_patterns.inference.harness import Fold
from q2_patterns.models.forest import Forest, RandomForest
from q2_patterns.models.linear import Linear, fit_linear
from q2_rulemine.algorithms.rule_list import FittedRules, first_match
from q2_rulemine.algorithms.scorecard import Tally, fit_tallies, margins
from q2_rulemine.algorithms.settings import MiningSettings
from q2_rulemine.algorithms.sorted_table import FoldSource, rule_values

# The folds of the curve inside an outer fold, and the ratio of one of its sizes to the last. The
# coarse curve costs about 0.01 of MCC, which is worth it only where the fine one takes long.
MOST_INNER_FOLDS, COARSE_CURVE = 5, (3, 1.7)


@dataclass(frozen=True)
class MinedRules:
    normalizer: Normalizer
    selected: np.ndarray
    rules: FittedRules

    def taken(self, counts: Matrix) -> np.ndarray:
        """The number of the rule that takes each sample."""
        values = rule_values(self.normalizer, counts, only=self.rules.features)
        return first_match(self.rules.conditions, values)

    def predict(self, data: FoldSource) -> np.ndarray:
        return self.rules.shares[self.taken(data.counts)]


@dataclass(frozen=True)
class RuleMiner:
    """Ranks the features, chooses how many to keep, and learns rules from those."""

    settings: MiningSettings

    def fit(self, data: FoldSource, design: Design, seed: int) -> MinedRules:
        from q2_rulemine.algorithms.ifs import GROWTH, CrossValidation, sizes_to_try
        from q2_rulemine.algorithms.mcfs import ROUGH_ENTRIES, leading_features
        from q2_rulemine.algorithms.ripper import fit_rules

        selection, learning = self.settings.ifs, self.settings.ripper
        training = data.prepared(design, self.settings.normalization)
        ranked = leading_features(training.evenly_sampled(), self.settings.mcfs, seed)
        is_large = training.values.nnz > ROUGH_ENTRIES
        folds, growth = COARSE_CURVE if is_large else (MOST_INNER_FOLDS, GROWTH)
        inner = CrossValidation(training, min(selection.folds, folds), learning, seed)
        curve = inner.curve(ranked, sizes_to_try(ranked.size, selection, growth))
        selected = ranked[: curve.smallest_within(selection.tolerance)]
        rules = fit_rules(training, selected, learning, seed)
        return MinedRules(training.normalizer, selected, rules)


@dataclass(frozen=True)
class FittedCard:
    normalizer: Normalizer
    sums: sparse.spmatrix | None
    tallies: list[Tally]
    n_classes: int

    def margins(self, counts: Matrix) -> np.ndarray:
        values = rule_values(self.normalizer, counts, sums=self.sums)
        return margins(self.tallies, values, self.n_classes)

    def predict(self, data: FoldSource) -> np.ndarray:
        """These order samples and make calls. Only held-out margins can calibrate them."""
        return softmax(self.margins(data.counts), axis=1)


@dataclass(frozen=True)
class CardLearner:
    normalization: str
    n_rules: int
    # Features x taxa. The taxa follow the features as further columns.
    sums: sparse.spmatrix | None = None

    def fit(self, data: FoldSource, design: Design, seed: int) -> FittedCard:
        training = data.prepared(design, self.normalization, self.sums)
        n_classes = len(design.class_names)
        labels = np.unique(design.labels).tolist()
        if n_classes == 2:  # One total then tells both apart.
            labels = [design.classes.positive]
        tallies = fit_tallies(training, labels, self.n_rules, self.sums)
        return FittedCard(training.normalizer, self.sums, tallies, n_classes)


@dataclass(frozen=True)
class FittedForest:
    normalizer: Normalizer
    forest: Forest

    def predict(self, data: FoldSource) -> np.ndarray:
        return self.forest.predict(self.normalizer.apply(data.counts))


@dataclass(frozen=True)
class ForestLearner:
    """The rival: a random forest on all features, normalised as the rules' are."""

    normalization: str

    def fit(self, data: FoldSource, design: Design, seed: int) -> FittedForest:
        training = data.prepared(design, self.normalization)
        forest = RandomForest().fit(training.values, design, seed, training.columns)
        return FittedForest(training.normalizer, forest)


@dataclass(frozen=True)
class FittedBaseline:
    summary: Callable[[sparse.csr_matrix], np.ndarray]
    model: Linear

    def predict(self, data: FoldSource) -> np.ndarray:
        return self.model.predict(self.summary(data.counts)[:, None])


@dataclass(frozen=True)
class BaselineLearner:
    """A rival that knows one number of each sample, such as its richness."""

    summary: Callable[[sparse.csr_matrix], np.ndarray]

    def fit(self, data: FoldSource, design: Design, seed: int) -> FittedBaseline:
        model = fit_linear(self.summary(data.counts)[:, None], design, design.weights())
        return FittedBaseline(self.summary, model)


def held_out_margins(
    cards: Sequence[FittedCard], folds: Sequence[Fold], counts: Matrix
) -> np.ndarray:
    """Each sample's margins on the card of the fold that held it out."""
    found = np.empty((counts.shape[0], cards[0].n_classes))
    for card, fold in zip(cards, folds, strict=True):
        found[fold.rows] = card.margins(counts[fold.rows])
    return found
