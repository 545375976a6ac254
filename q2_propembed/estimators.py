"""The plugin's methods as scikit-learn estimators. They need no QIIME 2."""

import warnings
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import (
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, check_scalar

from q2_patterns.data.normalization import normalize
from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes, Numbers, Outcome
from q2_patterns.models.estimator import Seed, TableEstimator, require_one_of
from q2_patterns.runtime.work import single_blas_thread
from q2_propembed.algorithms.glove import NothingToLearn
from q2_propembed.algorithms.profiles import proportions_of
from q2_propembed.algorithms.rank_models import fit_rank_model
from q2_propembed.algorithms.vocabulary import (
    NORMALIZATIONS,
    WEIGHTINGS,
    prevalent_features,
    train_vectors,
)


class GloVe(ClassNamePrefixFeaturesOutMixin, TransformerMixin, TableEstimator):
    """A property embedding of features, from which of them occur together (Tataru & David 2020).

    `fit` is `qiime propembed train-embedding`, and `transform` is `embed` for a table with the
    same columns: each sample becomes the sum of its features' vectors, weighted by abundance.

    Parameters
    ----------
    n_components : int, default=100
        The number of properties, the strongest first. Those that the data do not have are zero.
    weighting : {"harmonic", "count"}, default="harmonic"
        What a sample adds for each pair of its features. "count": 1. "harmonic": one over their
        distance when its features are listed by their total in the table.
    min_prevalence : int, default=10
        Features in fewer samples than this get a vector of zeros.
    max_features : int, default=50_000
        The most features to learn, by prevalence. Memory is 4 bytes times their number squared.
    normalization : str, default="asinh-relative"
        What `transform` weighs the vectors by: asinh of counts per 10,000. Or "asinh",
        "log-relative", "relative" or "none".
    random_state : int, RandomState or None, default=0
        The seed.
    n_jobs : int or None, default=1
        The number of threads; -1 uses every core.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        Each feature's vector is a column.
    vocabulary_ : ndarray
        The positions of the features that were learned.
    losses_ : tuple of float
        GloVe's loss after each sweep of training.

    Notes
    -----
    Only presence teaches it anything, so it suits sparse tables of many samples, and not
    metabolomes in which every sample holds every feature. The properties of two fits have nothing
    to do with each other. They grow with a sample's richness, and thus with its read depth. Within
    one study they seldom predict better than the abundances themselves.

    Examples
    --------
    Two guilds of four features, each common in every other sample, part on the first property.

    >>> chances = np.tile(np.kron(np.eye(2), np.full(4, 0.7)) + 0.1, (100, 1))
    >>> counts = np.random.RandomState(0).binomial(1, chances)
    >>> glove = GloVe(n_components=1, weighting="count").fit(counts)
    >>> (glove.components_[0] * glove.components_[0, 0] > 0).tolist()
    [True, True, True, True, False, False, False, False]
    >>> glove.transform(counts).shape
    (200, 1)
    """

    _needs_abundances = True

    def __init__(
        self,
        n_components: int = 100,
        *,
        weighting: str = "harmonic",
        min_prevalence: int = 10,
        max_features: int = 50_000,
        normalization: str = "asinh-relative",
        random_state: Seed = 0,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_components = n_components
        self.weighting = weighting
        self.min_prevalence = min_prevalence
        self.max_features = max_features
        self.normalization = normalization
        self.random_state = random_state
        self.n_jobs = n_jobs

    @single_blas_thread
    def fit(self, X: Any, y: Any = None) -> "GloVe":
        """Learns from `X`, the counts or proportions of samples x features. `y` is ignored."""
        for name in ("n_components", "min_prevalence", "max_features"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        require_one_of("weighting", self.weighting, WEIGHTINGS)
        require_one_of("normalization", self.normalization, NORMALIZATIONS)
        counts = _without_stored_zeros(self._checked(X))
        self.vocabulary_ = prevalent_features(counts, self.min_prevalence, self.max_features)
        self.components_ = np.zeros((self.n_components, counts.shape[1]))
        self.losses_: tuple[float, ...] = ()
        self._n_features_out = self.n_components
        try:
            trained = train_vectors(
                counts,
                self.vocabulary_,
                self.n_components,
                self.weighting,
                self._threads(),
                random_state=self._seed(),
            )
        except NothingToLearn as reason:
            # scikit-learn expects a transformer to fit any table.
            warnings.warn(f"Every property is zero. {reason}", ConvergenceWarning, stacklevel=3)
        else:
            self.components_[: trained.vectors.shape[1], self.vocabulary_] = trained.vectors.T
            self.losses_ = trained.losses
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Each sample's properties. One sample gets the same alone or in a batch."""
        check_is_fitted(self)
        counts = _without_stored_zeros(self._checked(X, reset=False))
        return normalize(self.normalization, counts) @ self.components_.T


class _RankKernel(TableEstimator):
    def __init__(
        self, penalty: float = 1.0, *, normalization: str = "auto", random_state: Seed = 0
    ) -> None:
        self.penalty = penalty
        self.normalization = normalization
        self.random_state = random_state

    @single_blas_thread
    def _fit(self, table: Any, outcome: Outcome, groups: Any) -> None:
        check_scalar(self.penalty, "penalty", Real, min_val=0, include_boundaries="neither")
        require_one_of("normalization", self.normalization, ("auto", "relative", "none"))
        check_consistent_length(table, groups)
        is_relative = (
            table.min() >= 0 if self.normalization == "auto" else self.normalization != "none"
        )
        self.normalization_ = "relative" if is_relative else "none"
        design = Design.of(outcome, None if groups is None else np.asarray(groups))
        self.model_ = fit_rank_model(
            *self._columns(table), design, self._seed(), penalty=self.penalty
        )
        self.feature_importances_ = self.model_.scorer.importance

    def _predicted(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.predict(*self._columns(self._checked(X, reset=False)))

    def _columns(self, table: Any) -> tuple[sparse.csr_matrix, np.ndarray]:
        """What is ranked, and no covariates."""
        values = _without_stored_zeros(table)
        if self.normalization_ == "relative":
            values = proportions_of(values)
        return values, np.empty((values.shape[0], 0))


class RankKernelClassifier(ClassifierMixin, _RankKernel):
    """Kernel ridge regression on the features' ranks, with calls that weigh the classes equally.

    It is the default model of `qiime propembed classify-samples`. Samples are alike if they rank
    alike in the features that go with the class. The fitted model holds no training sample.

    Parameters
    ----------
    penalty : float, default=1.0
        The strength of the regularisation. It seldom needs tuning.
    normalization : {"auto", "relative", "none"}, default="auto"
        Whether proportions of each sample's total are ranked, or the values as they are. "auto"
        takes proportions unless the training table has negative values.
    random_state : int, RandomState or None, default=0
        The seed.

    Attributes
    ----------
    classes_ : ndarray
        The classes, in the order of the columns of `predict_proba`.
    feature_importances_ : ndarray of shape (n_features,)
        Each feature's share of the distance between samples.

    Notes
    -----
    Unlike the action, it does not match read depths: if one class was sequenced more deeply, it
    will learn that. Where subjects repeat, give `groups` to `fit` and validate with `GroupKFold`.
    Columns that are no parts of one whole need `normalization="none"`. A random forest does better
    where a few thresholds decide. The probabilities assume that the classes are equally common.

    Examples
    --------
    >>> rng = np.random.RandomState(0)
    >>> ill = np.arange(200) % 2
    >>> logs = rng.normal(2, 1, (200, 20)) + 2 * np.outer(ill, np.arange(20) < 3)
    >>> counts = rng.poisson(np.exp(logs))
    >>> classifier = RankKernelClassifier().fit(counts[:100], ill[:100])
    >>> bool(classifier.score(counts[100:], ill[100:]) > 0.85)
    True
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> "RankKernelClassifier":
        """`X` is samples x features. `groups` names each sample's subject, if subjects repeat."""
        table, y = self._checked(X, y)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if self.classes_.size < 2:
            raise ValueError("At least two classes are needed, and `y` has one class.")
        self._fit(table, Classes(tuple(map(str, self.classes_)), codes), groups)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Samples x classes. One sample gets the same alone or in a batch."""
        return self._predicted(X)

    def predict(self, X: Any) -> np.ndarray:
        """Each sample's likeliest class."""
        likeliest = self._predicted(X).argmax(axis=1)
        return self.classes_[likeliest]


class RankKernelRegressor(RegressorMixin, _RankKernel):
    """Kernel ridge regression of a number on the features' ranks.

    It is the default model of `qiime propembed regress-samples`. Samples are alike if they rank
    alike in the features that go with the number. The fitted model holds no training sample.

    Parameters
    ----------
    penalty : float, default=1.0
        The strength of the regularisation. It seldom needs tuning.
    normalization : {"auto", "relative", "none"}, default="auto"
        Whether proportions of each sample's total are ranked, or the values as they are. "auto"
        takes proportions unless the training table has negative values.
    random_state : int, RandomState or None, default=0
        The seed.

    Attributes
    ----------
    limits_ : tuple of float
        The least and the greatest number in training, between which predictions stay.
    feature_importances_ : ndarray of shape (n_features,)
        Each feature's share of the distance between samples.

    Notes
    -----
    It cannot extrapolate, and it draws predictions towards the mean. A few extreme numbers can
    rule the fit, so take the logarithm of a skewed one. Unlike the action, it does not match read
    depths. Where subjects repeat, give `groups` to `fit` and validate with `GroupKFold`.

    Examples
    --------
    >>> rng = np.random.RandomState(0)
    >>> ph = rng.uniform(4, 8, 200)
    >>> logs = rng.normal(0, 0.5, (200, 20)) + np.outer(ph, np.linspace(0, 1, 20))
    >>> counts = rng.poisson(np.exp(logs))
    >>> regressor = RankKernelRegressor().fit(counts[:100], ph[:100])
    >>> bool(regressor.score(counts[100:], ph[100:]) > 0.6)
    True
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> "RankKernelRegressor":
        """`X` is samples x features. `groups` names each sample's subject, if subjects repeat."""
        table, y = self._checked(X, y, y_numeric=True)
        self.limits_ = float(y.min()), float(y.max())
        self._fit(table, Numbers(y.astype(np.float64)), groups)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """A number for each sample, the same alone or in a batch."""
        return self._predicted(X).clip(*self.limits_)


def _without_stored_zeros(table: Any) -> sparse.csr_matrix:
    """A sparse table in which every entry is a feature that is present."""
    counts = sparse.csr_matrix(table, copy=True)
    counts.sum_duplicates()
    counts.eliminate_zeros()
    return counts
