"""The choices that make one ordination, and the grids of them that a scan tries."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

METRICS = {
    "pearson": "Pearson",
    "spearman": "Spearman",
    "euclidean": "Euclidean",
    "braycurtis": "Bray-Curtis",
    "jaccard": "Jaccard",
    "hellinger": "Hellinger",
    "cosine": "cosine",
}
ABUNDANCE_METRICS = ("braycurtis", "jaccard", "hellinger")
TRANSFORMS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "none": np.asarray,
    "sqrt": np.sqrt,
    "log": np.log1p,
}
METHODS = {
    "pca": "PCA",
    "pcoa": "PCoA",
    "mce": "MCE",
    "sammon": "Sammon",
    "isomap": "Isomap",
    "tsne": "t-SNE",
}
LINEAR_METHODS = ("pca", "pcoa")
MEASURES = ("roc", "pr", "mcc", "p")
# The one measure for a number: the share of the variance in its ranks that the axes explain.
R2 = "r2"
DEFAULT_INFLATION = 2.0  # That of the `mcl` program.

_RESCALING = {"none", "relative", "pqn"}
_ORDER_KEEPING = {*_RESCALING, "log", "log-relative"}
# Normalisations that a metric cannot tell apart.
_ALIKE = {
    "pearson": _RESCALING,
    "cosine": _RESCALING,
    "hellinger": _RESCALING,
    "spearman": _ORDER_KEEPING,
    "jaccard": {*_ORDER_KEEPING, "feature-sum"},
}


@dataclass(frozen=True)
class Setting:
    """One ordination. With no `normalization`, `metric` is the name of a supplied matrix."""

    method: str
    normalization: str | None
    metric: str = "euclidean"
    centered: bool = True
    transform: str = "none"
    neighbors: int = 10
    perplexity: float = 30

    @property
    def method_name(self) -> str:
        if self.method in ("mce", "pca") and not self.centered:
            return f"nc{METHODS[self.method]}"
        return METHODS[self.method]

    @property
    def kind(self) -> str:
        return "linear" if self.method in LINEAR_METHODS else "nonlinear"

    @property
    def heeds_scale(self) -> bool:
        """False if the metric undoes whatever the normalisation leaves of a sample's total."""
        return self.normalization not in _ALIKE.get(self.metric, ())

    @property
    def name(self) -> str:
        """Such as 'ncMCE (Pearson, feature-sum)'."""
        if self.normalization is None:
            return f"{self.method_name} ({self.metric})"
        detail = {
            "mce": f"{METRICS[self.metric]}, ",
            "pcoa": f"{METRICS[self.metric]}, ",
            "isomap": f"{self.neighbors} neighbours, ",
            "tsne": f"perplexity {self.perplexity:g}, ",
        }
        return f"{self.method_name} ({detail.get(self.method, '')}{self.normalization})"


@dataclass(frozen=True)
class GraphSetting:
    """The graph of samples that Markov clustering runs on."""

    metric: str = "pearson"
    curvilinear: bool = True
    sparsify: bool = True
    transform: str = "none"


@dataclass(frozen=True)
class OrdinationGrid:
    methods: Sequence[str]
    normalizations: Sequence[str]
    metrics: Sequence[str]
    neighbors: Sequence[int]
    perplexities: Sequence[float]

    def changed(self, **parts: Sequence[Any] | None) -> "OrdinationGrid":
        """This grid, with those of its lists replaced that `parts` gives."""
        lists: dict[str, Any] = {
            name: tuple(dict.fromkeys(given)) for name, given in parts.items() if given
        }
        return replace(self, **lists)

    def settings(self, n_samples: int, supplied: Sequence[str] = ()) -> list[Setting]:
        """Every distinct ordination of the grid that so many samples allow."""
        distinct: dict[Setting, Setting] = {}
        for normalization, method in itertools.product(self.normalizations, self.methods):
            for setting in self._variants(method, normalization, n_samples):
                key = setting if setting.heeds_scale else replace(setting, normalization=None)
                distinct.setdefault(key, setting)
        of_matrices = [
            Setting(method, None, name, centered)
            for name in supplied
            for method, centered in (("pcoa", True), ("mce", False), ("mce", True))
            if method in self.methods
        ]
        return [*distinct.values(), *of_matrices]

    def _variants(self, method: str, normalization: str, n_samples: int) -> Iterator[Setting]:
        if method == "pca":
            yield from (Setting(method, normalization, centered=c) for c in (True, False))
        elif method == "pcoa":
            metrics = [m for m in ABUNDANCE_METRICS if m == "braycurtis" or m in self.metrics]
            yield from (Setting(method, normalization, metric) for metric in metrics)
        elif method == "mce":
            for metric, centered in itertools.product(self.metrics, (False, True)):
                yield Setting(method, normalization, metric, centered)
        elif method == "isomap":
            counts = [count for count in self.neighbors if count < n_samples]
            yield from (Setting(method, normalization, neighbors=count) for count in counts)
        elif method == "tsne":
            values = [value for value in self.perplexities if value < n_samples]
            yield from (Setting(method, normalization, perplexity=value) for value in values)
        else:
            yield Setting(method, normalization)


GRIDS = {
    "depth-free": OrdinationGrid(
        methods=("pca", "pcoa", "mce"),
        normalizations=("log-relative", "relative"),
        metrics=("pearson", "spearman", "euclidean", "braycurtis"),
        neighbors=(5, 10, 20),
        perplexities=(10, 30),
    ),
    "paper": OrdinationGrid(
        methods=tuple(METHODS),
        normalizations=("log", "none", "relative", "feature-sum"),
        metrics=("pearson", "spearman"),
        neighbors=range(2, 31),
        perplexities=(2, 3, 5, 7, 10, 15, 20, 30),
    ),
}
