"""Minimum curvilinear embedding and clustering as scikit-learn estimators. They need no QIIME 2."""

import warnings
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, check_scalar

from q2_nonlinear.algorithms.clustering import cluster_samples
from q2_nonlinear.algorithms.ordinations import ordinations
from q2_nonlinear.algorithms.placement import place
from q2_nonlinear.algorithms.settings import (
    DEFAULT_INFLATION,
    METRICS,
    TRANSFORMS,
    GraphSetting,
    Setting,
)
from q2_patterns.data.normalization import NORMALIZATIONS, Matrix, fit_normalization
from q2_patterns.models.estimator import TableEstimator, require_abundances, require_one_of


class _Curvilinear(TableEstimator):
    """What the two estimators do to a table before they build its tree."""

    metric: str
    normalization: str
    edge_transform: str

    def _fit_table(self, X: Any) -> Matrix:
        require_one_of("metric", self.metric, METRICS)
        require_one_of("normalization", self.normalization, NORMALIZATIONS)
        require_one_of("edge_transform", self.edge_transform, TRANSFORMS)
        X = self._checked(X, ensure_min_samples=2)
        self.normalizer_ = fit_normalization(self.normalization, X)
        return self._normalized(X)

    def _normalized(self, X: Matrix) -> Matrix:
        require_abundances(X, self.normalization)
        return self.normalizer_.apply(X)


class MCE(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Curvilinear):
    """Minimum curvilinear embedding (Cannistraci et al. 2013).

    Maps samples by their distances along a minimum spanning tree. `qiime nonlinear mce` is this
    with ``metric="pearson"`` and ``normalization="log-relative"``.

    Parameters
    ----------
    n_components : int, default=2
        The number of axes. Those that the data do not have are zero.
    metric : str, default="euclidean"
        Or "pearson", "spearman", "cosine", "braycurtis", "jaccard" or "hellinger".
    normalization : str, default="none"
        Applied first. For read counts use "log-relative" or "relative".
    centered : bool, default=False
        Whether the kernel is centred (MCE) or not (ncMCE). Uncentred, the first axis measures
        how remote a sample is in the tree.
    edge_transform : {"none", "sqrt", "log"}, default="none"
        Applied to each edge of the tree before paths are summed.
    n_jobs : int or None, default=1
        The number of threads; -1 uses every core.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
        The coordinates of the training samples.
    singular_values_ : ndarray of shape (n_components,)
        Each axis's sum of squares.

    Notes
    -----
    A spanning tree has branches even where the samples are one cloud, so arms in the picture are
    no evidence of groups, and one edge can change it. Counts that are not normalised are mapped
    largely by their read depth. `transform` hangs each sample from its nearest training sample,
    so the fitted estimator holds the training table.

    Examples
    --------
    A path round a corner is laid out straight, and a copy of a sample lands on it.

    >>> corner = [[0, 0], [1, 0], [3, 0], [3, 3]]
    >>> mce = MCE(n_components=1, centered=True).fit(corner)
    >>> mce.embedding_.ravel().round(2).tolist()
    [-2.5, -1.5, 0.5, 3.5]
    >>> mce.transform([[3, 0], [3, 4]]).ravel().round(2).tolist()
    [0.5, 4.5]
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        metric: str = "euclidean",
        normalization: str = "none",
        centered: bool = False,
        edge_transform: str = "none",
        n_jobs: int | None = 1,
    ) -> None:
        self.n_components = n_components
        self.metric = metric
        self.normalization = normalization
        self.centered = centered
        self.edge_transform = edge_transform
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> "MCE":
        """Embeds `X`, of samples x features. `y` is ignored."""
        check_scalar(self.n_components, "n_components", Integral, min_val=1)
        self._values = self._fit_table(X)
        self._setting = Setting("mce", None, self.metric, self.centered, self.edge_transform)
        (self._axes,) = ordinations(
            self._values, [self._setting], self.n_components, n_jobs=self._threads()
        )
        self._n_features_out = self.n_components
        self.embedding_ = self._on_every_axis(self._axes.coordinates)
        self.singular_values_ = self._on_every_axis(self._axes.eigenvalues[np.newaxis])[0]
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """The coordinates of `X` on its own axes."""
        return self.fit(X).embedding_

    def transform(self, X: Any) -> np.ndarray:
        """The coordinates of any samples on the fitted axes."""
        check_is_fitted(self)
        values = self._normalized(self._checked(X, reset=False))
        return self._on_every_axis(
            place(self._values, values, self._setting, self._axes, self._threads())
        )

    def _on_every_axis(self, found: np.ndarray) -> np.ndarray:
        return np.pad(found, [(0, 0), (0, self._n_features_out - found.shape[1])])


class MCMCL(ClusterMixin, _Curvilinear):
    """Minimum curvilinear Markov clustering (Durán et al. 2021).

    Clusters samples by where random walks on their similarities get trapped. `qiime nonlinear
    mc-mcl` is this with ``metric="pearson"`` and ``normalization="log-relative"``.

    Parameters
    ----------
    n_clusters : int, default=None
        Search for the inflation that gives this many clusters. If none does, the nearest count
        is taken, with a `ConvergenceWarning`.
    inflation : float, default=2.0
        Used if `n_clusters` is None. A higher one gives more, smaller clusters.
    metric : str, default="euclidean"
        Or "pearson", "spearman", "cosine", "braycurtis", "jaccard" or "hellinger".
    normalization : str, default="none"
        Applied first. For read counts use "log-relative" or "relative".
    curvilinear : bool, default=True
        Whether distances are measured along the spanning tree (MC-MCL) or directly (MCL).
    cut_off : bool, default=True
        Whether the highest cut-off that keeps the samples connected is taken off every similarity.
    edge_transform : {"none", "sqrt", "log"}, default="none"
        Applied to each edge of the tree before paths are summed.
    n_jobs : int or None, default=1
        The number of threads; -1 uses every core.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each sample's cluster, numbered from 0, the largest first.
    inflation_ : float
        The inflation that gave them.

    Notes
    -----
    The method cuts one cloud or a gradient into clusters as readily as it finds real groups.
    Memory grows with the square of the samples.

    Examples
    --------
    >>> points = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8]]
    >>> MCMCL(n_clusters=2).fit_predict(points).tolist()
    [0, 0, 0, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        inflation: float = DEFAULT_INFLATION,
        metric: str = "euclidean",
        normalization: str = "none",
        curvilinear: bool = True,
        cut_off: bool = True,
        edge_transform: str = "none",
        n_jobs: int | None = 1,
    ) -> None:
        self.n_clusters = n_clusters
        self.inflation = inflation
        self.metric = metric
        self.normalization = normalization
        self.curvilinear = curvilinear
        self.cut_off = cut_off
        self.edge_transform = edge_transform
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> "MCMCL":
        """Clusters `X`, of samples x features. `y` is ignored."""
        check_scalar(self.inflation, "inflation", Real, min_val=1.01)
        if self.n_clusters is not None:
            check_scalar(self.n_clusters, "n_clusters", Integral, min_val=1)
        found = cluster_samples(
            self._fit_table(X),
            GraphSetting(self.metric, self.curvilinear, self.cut_off, self.edge_transform),
            n_clusters=self.n_clusters,
            inflation=self.inflation,
            n_jobs=self._threads(),
        ).chosen
        if self.n_clusters not in (None, found.count):
            warnings.warn(
                f"No inflation gave {self.n_clusters} clusters; the nearest is {found.count}.",
                ConvergenceWarning,
                stacklevel=2,
            )
        self.labels_, self.inflation_ = found.clusters, found.inflation
        return self
