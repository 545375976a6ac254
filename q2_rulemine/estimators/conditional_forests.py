"""Conditional inference forests as scikit-learn estimators."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    check_scalar,
)

from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Numbers
from q2_patterns.models.estimator import Seed, TableEstimator, require_one_of
from q2_rulemine.algorithms import cforest
from q2_rulemine.algorithms.out_of_bag import out_of_bag
from q2_rulemine.algorithms.settings import IMPORTANCE_METHODS, N_TREES, forest_settings


class _ConditionalForest(TableEstimator):
    def __init__(
        self,
        n_trees: int = N_TREES,
        *,
        mtry: int | None = None,
        min_split: int | None = None,
        min_bucket: int | None = None,
        min_criterion: float = 0.0,
        importance_method: str = "marginal",
        balanced: bool = True,
        random_state: Seed = 0,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_trees = n_trees
        self.mtry = mtry
        self.min_split = min_split
        self.min_bucket = min_bucket
        self.min_criterion = min_criterion
        self.importance_method = importance_method
        self.balanced = balanced
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _grow(self, X: Any, design: Design) -> np.ndarray:
        """Gives the out-of-bag predictions."""
        check_consistent_length(X, design.subjects)
        check_scalar(self.n_trees, "n_trees", Integral, min_val=1)
        for name in ("mtry", "min_split", "min_bucket"):
            if getattr(self, name) is not None:
                check_scalar(getattr(self, name), name, Integral, min_val=1)
        check_scalar(self.min_criterion, "min_criterion", Real, min_val=0, max_val=1)
        require_one_of("importance_method", self.importance_method, IMPORTANCE_METHODS)
        sizes = self.n_trees, self.mtry, self.min_split, self.min_bucket
        settings = forest_settings(X.shape, *sizes, self.min_criterion, self.balanced)
        seed = self._seed()
        table = cforest.forest_table(X)
        forest = out_of_bag(table, design, settings, seed, self._threads(), self.importance_method)
        self.trees_, self.feature_importances_ = forest.trees, forest.importance
        return forest.predictions

    def _leaf_means(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return cforest.predict(self.trees_, self._checked(X, reset=False))


class ConditionalForestClassifier(ClassifierMixin, _ConditionalForest):
    """A conditional inference forest (Hothorn et al. 2006), as `qiime rulemine cforest` grows it.

    Each split's feature is chosen by a permutation test, which favours no kind of feature.

    Parameters
    ----------
    n_trees : int, default=500
        The number of trees. Each draws 63.2% of the subjects, without replacement.
    mtry : int, default=None
        The features tried at each split; by default the root of their number, and at least 5.
    min_split, min_bucket : int, default=None
        The fewest samples in a node that is split, and in a leaf; by default 20 and 7, or fewer
        with under 45 samples.
    min_criterion : float, default=0.0
        The 1 - p that a feature must exceed to be split on.
    importance_method : {"marginal", "conditional", "permimp"}, default="marginal"
        The last two credit only what a feature adds to those that are related to it.
    balanced : bool, default=True
        Whether trees draw from every class, and weigh classes and subjects equally. False gives
        the forest of R's party.
    random_state : int, RandomState or None, default=0
        One seed gives one forest, whatever `n_jobs`.
    n_jobs : int or None, default=1
        The number of threads; -1 uses every core.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    feature_importances_ : ndarray of shape (n_features,)
        The rise in the out-of-bag error rate when a feature is disturbed. It can be negative.
    oob_decision_function_ : ndarray of shape (n_samples, n_classes)
        Probabilities from the trees that did not draw the sample; NaN if every tree did.

    Notes
    -----
    Values are taken as they are, so turn read counts into proportions first. The tests look for
    a shift in a feature's mean: they miss an effect that shows only in combination, and one
    outlier can hide a shift. Balanced probabilities are those of equally common classes. A forest
    that predicts no better than chance still ranks the features, and that ranking is noise.

    Examples
    --------
    >>> X = [[value, value % 3] for value in range(40)]
    >>> forest = ConditionalForestClassifier(50).fit(X, ["low"] * 20 + ["high"] * 20)
    >>> forest.predict([[2.5, 1], [99, 1]]).tolist()
    ['low', 'high']
    >>> int(forest.feature_importances_.argmax())
    0
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> "ConditionalForestClassifier":
        """`X` is samples x features. `groups` names the subjects, which trees keep whole."""
        X, y = self._checked(X, y)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.oob_decision_function_ = self._grow(X, Design.of_classes(codes, groups))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The mean, over the trees, of the classes' shares in each sample's leaf."""
        return self._leaf_means(X)

    def predict(self, X: Any) -> np.ndarray:
        """The class of highest probability."""
        calls = self.predict_proba(X).argmax(axis=1)
        return self.classes_[calls]


class ConditionalForestRegressor(RegressorMixin, _ConditionalForest):
    """A conditional inference forest (Hothorn et al. 2006) that predicts a number.

    Parameters
    ----------
    n_trees, mtry, min_split, min_bucket, min_criterion, importance_method, random_state, n_jobs
        As for `ConditionalForestClassifier`.
    balanced : bool, default=True
        Whether trees draw from every quartile of the number, and weigh subjects equally. False
        gives the forest of R's party.

    Attributes
    ----------
    feature_importances_ : ndarray of shape (n_features,)
        The rise in the out-of-bag mean squared error when a feature is disturbed.
    oob_prediction_ : ndarray of shape (n_samples,)
        From the trees that did not draw the sample; NaN if every tree did.

    Notes
    -----
    Values are taken as they are, so turn read counts into proportions first. The tests look for a
    straight-line trend, and miss a feature whose effect rises and then falls. Predictions lean
    towards the middle, and never leave the range of the training numbers.

    Examples
    --------
    >>> X = [[value] for value in range(60)]
    >>> forest = ConditionalForestRegressor(50).fit(X, [1.0] * 30 + [5.0] * 30)
    >>> forest.predict([[3], [1000]]).round().tolist()
    [1.0, 5.0]
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> "ConditionalForestRegressor":
        """`X` is samples x features. `groups` names the subjects, which trees keep whole."""
        X, y = self._checked(X, y, y_numeric=True)
        design = Design.of(Numbers(y.astype(np.float64)), groups)
        self.oob_prediction_ = self._grow(X, design)[:, 0]
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The mean, over the trees, of the mean in each sample's leaf."""
        return self._leaf_means(X)[:, 0]
