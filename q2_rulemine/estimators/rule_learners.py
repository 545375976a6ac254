"""Feature ranking, rule lists and scorecards as scikit-learn estimators."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    check_scalar,
)

from q2_patterns.data.normalization import NORMALIZATIONS, Matrix
from q2_patterns.design.design import Design
from q2_patterns.inference.harness import cross_predict, repeated_folds
from q2_patterns.models.estimator import Seed, TableEstimator, require_abundances, require_one_of
from q2_rulemine.algorithms.learners import CardLearner, MinedRules, held_out_margins
from q2_rulemine.algorithms.mcfs import best_first, rank_features
from q2_rulemine.algorithms.ripper import fit_rules
from q2_rulemine.algorithms.rule_list import Condition
from q2_rulemine.algorithms.scorecard import fitted_slope
from q2_rulemine.algorithms.settings import CARD_NORMALIZATIONS, MCFSSettings, RipperSettings
from q2_rulemine.algorithms.sorted_table import FoldSource, prepare

CALIBRATION_FOLDS = 5


class _OfClasses(TableEstimator):
    """What the estimators that learn from classes do with their inputs."""

    normalization: str

    def _training(self, X: Any, y: Any, groups: Any = None, **least: int) -> tuple[Matrix, Design]:
        """`least` has the lowest value of each of the estimator's whole-number parameters."""
        require_one_of("normalization", self.normalization, NORMALIZATIONS)
        for name, lowest in least.items():
            if getattr(self, name) is not None:
                check_scalar(getattr(self, name), name, Integral, min_val=lowest)
        X, y = self._checked(X, y)
        check_classification_targets(y)
        check_consistent_length(y, groups)
        require_abundances(X, self.normalization)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if self.classes_.size < 2:
            raise ValueError("At least two classes are needed, and y has only one class.")
        return X, Design.of_classes(codes, None if groups is None else np.asarray(groups))

    def _new_samples(self, X: Any) -> Matrix:
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        require_abundances(X, self.normalization)
        return X

    def _worded(self, conditions: Iterable[Condition]) -> list[str]:
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(self.n_features_in_)])
        return [f"{names[feature]} {operator} {at!r}" for feature, operator, at in conditions]


class MCFS(SelectorMixin, _OfClasses):
    """Monte Carlo feature selection (Draminski et al. 2008).

    Credits each feature for its splits in many C4.5 trees on random subsets of the features and
    samples. `qiime rulemine mcfs` is this with ``normalization="relative"``.

    Parameters
    ----------
    n_features : int or None, default=None
        How many of the best features `transform` keeps; by default all that any tree used.
    normalization : str, default="none"
        Applied before ranking. For read counts use "relative". `transform` returns the chosen
        columns as they were given.
    subset_size : int or None, default=None
        The features that each tree may use; by default the root of their number.
    draws : int, default=100
        How many random subsets each feature is in, on average.
    splits : int, default=5
        Trees per subset, each on a new split into training and test samples.
    random_state : int, RandomState or None, default=0
        The seed.
    n_jobs : int or None, default=1
        The number of threads, which does not change the result; -1 uses every core.

    Attributes
    ----------
    feature_importances_ : ndarray with a value for each feature of X
        Each feature's mean credit in the trees that could use it.

    Notes
    -----
    Some features lead under any labels, and correlated features share their credit. A model
    scores too well on samples that helped to choose its features: put both in one `Pipeline`,
    and cross-validate that.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).random((80, 9))
    >>> MCFS(n_features=2).fit(X, X[:, 3] + X[:, 7] > 1).get_support(indices=True).tolist()
    [3, 7]
    """

    def __init__(
        self,
        n_features: int | None = None,
        *,
        normalization: str = "none",
        subset_size: int | None = None,
        draws: int = MCFSSettings.draws,
        splits: int = MCFSSettings.splits,
        random_state: Seed = 0,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_features = n_features
        self.normalization = normalization
        self.subset_size = subset_size
        self.draws = draws
        self.splits = splits
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> "MCFS":
        """`groups` names each sample's subject, so that no tree is tested on one that it knows."""
        X, design = self._training(X, y, groups, n_features=1, subset_size=1, draws=1, splits=1)
        settings = MCFSSettings(self.subset_size, self.draws, self.splits)
        training = prepare(X, design, self.normalization)
        ranking = rank_features(training, settings, self._seed(), self._threads(), with_edges=False)
        self.feature_importances_ = ranking.importance
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        importance = self.feature_importances_
        ranked = np.argsort(-importance, kind="stable")
        kept = best_first(importance) if self.n_features is None else ranked[: self.n_features]
        return np.isin(np.arange(importance.size), kept)


class RipperClassifier(ClassifierMixin, _OfClasses):
    """An ordered list of if-then rules, learned by RIPPER (Cohen 1995) as Weka's JRip does.

    `qiime rulemine ripper` is this with ``normalization="relative"``.

    Parameters
    ----------
    normalization : str, default="none"
        Applied first. For read counts use "relative".
    prune : bool, default=True
        Whether rules are pruned and revised. Without this they are longer, and fit noise.
    prune_folds : int, default=3
        One in this many samples is set aside to prune a rule.
    min_covered : int, default=2
        The fewest samples of its class that a condition must cover.
    optimizations : int, default=2
        How many times each rule is revised.
    equal_classes : bool, default=True
        Whether classes weigh the same in calls and probabilities. False is as in JRip.
    random_state : int, RandomState or None, default=0
        The seed.

    Attributes
    ----------
    rules_ : list of str
        The rules in order. The first that a sample meets decides.

    Notes
    -----
    Rules suit classes that a few thresholds decide. Where many features each say a little, as in
    most diseases, `ScorecardClassifier` predicts better. Rules are found even for random labels,
    and change with the seed: judge them by cross-validation.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).integers(10, size=(200, 4))
    >>> y = np.where((X[:, 0] >= 6) & (X[:, 1] <= 5), "case", "control")
    >>> RipperClassifier().fit(X, y).rules_
    ['x0 >= 6.0 and x1 <= 5.0 => case', 'otherwise => control']
    """

    def __init__(
        self,
        *,
        normalization: str = "none",
        prune: bool = RipperSettings.prune,
        prune_folds: int = RipperSettings.prune_folds,
        min_covered: int = RipperSettings.min_covered,
        optimizations: int = RipperSettings.optimizations,
        equal_classes: bool = RipperSettings.equal_classes,
        random_state: Seed = 0,
    ) -> None:
        self.normalization = normalization
        self.prune = prune
        self.prune_folds = prune_folds
        self.min_covered = min_covered
        self.optimizations = optimizations
        self.equal_classes = equal_classes
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> "RipperClassifier":
        X, design = self._training(X, y, prune_folds=2, min_covered=1, optimizations=0)
        settings = RipperSettings(
            bool(self.prune),
            self.prune_folds,
            self.min_covered,
            self.optimizations,
            equal_classes=self.equal_classes,
        )
        training, features = prepare(X, design, self.normalization), np.arange(X.shape[1])
        rules = fit_rules(training, features, settings, self._seed())
        self.model_ = MinedRules(training.normalizer, features, rules)
        self.rules_ = [
            f"{' and '.join(self._worded(rule)) or 'otherwise'} => {self.classes_[label]}"
            for rule, label in zip(rules.conditions, rules.labels, strict=True)
        ]
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        X = self._new_samples(X)
        return self.model_.rules.shares[self.model_.taken(X)]

    def predict(self, X: Any) -> np.ndarray:
        X = self._new_samples(X)
        return self.classes_[self.model_.rules.labels[self.model_.taken(X)]]


class ScorecardClassifier(ClassifierMixin, _OfClasses):
    """A few threshold rules that earn points, chosen by boosting, with classes weighing the same.

    `qiime rulemine scorecard` is this with ``normalization="relative"``, and can add taxon sums.

    Parameters
    ----------
    n_rules : int, default=8
        The most lines on the card; with more than two classes, for each class.
    normalization : {"none", "relative"}, default="none"
        For read counts use "relative".
    random_state : int, RandomState or None, default=0
        Deals the folds that calibrate the probabilities. The card does not depend on it.

    Attributes
    ----------
    card_ : dict
        The lines that count towards each class; of two classes, towards the second only.
    cuts_ : dict
        A sample is of the class whose total is furthest above its cut. Of two classes, one that
        is below the cut is of the first.

    Notes
    -----
    Each feature is used once, at zero or a quartile, so a card needs several informative features,
    and cannot follow a sharp boundary or an interaction as `RipperClassifier` can. A card is found
    even for random labels: judge it by cross-validation.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).integers(2, size=(200, 6))
    >>> model = ScorecardClassifier(n_rules=3).fit(X, X[:, 0] + X[:, 1] - X[:, 2] > 0)
    >>> sorted(model.card_[True])
    ['+1 if x0 > 0.0', '+1 if x1 > 0.0', '+1 if x2 <= 0.0']
    >>> model.predict([[1, 0, 0, 0, 0, 0], [1, 0, 1, 0, 0, 0]]).tolist()
    [True, False]
    """

    def __init__(
        self, n_rules: int = 8, *, normalization: str = "none", random_state: Seed = 0
    ) -> None:
        self.n_rules = n_rules
        self.normalization = normalization
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> "ScorecardClassifier":
        """`groups` names each sample's subject, whose samples then share one sample's weight."""
        require_one_of("normalization", self.normalization, CARD_NORMALIZATIONS)
        X, design = self._training(X, y, groups, n_rules=1)
        design = replace(design, outcome=design.classes.with_positive(1))
        learner, seed = CardLearner(self.normalization, self.n_rules), self._seed()
        source = FoldSource(X, design)
        self.model_ = learner.fit(source, design, seed)
        tasks = repeated_folds(design, CALIBRATION_FOLDS, [0], seed)
        folds, cards = cross_predict(
            {"card": learner}, source, design, tasks, seed, note=lambda m, *_: m
        )
        self.slope_ = fitted_slope(held_out_margins(cards, folds, X), design)
        self.card_, self.cuts_ = {}, {}
        for label, conditions, points, cut in self.model_.tallies:
            name = self.classes_.tolist()[label]
            self.card_[name] = [f"+{points} if {line}" for line in self._worded(conditions)]
            self.cuts_[name] = cut
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        X = self._new_samples(X)
        return softmax(self.slope_ * self.model_.margins(X), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        called = self.predict_proba(X).argmax(axis=1)
        return self.classes_[called]
