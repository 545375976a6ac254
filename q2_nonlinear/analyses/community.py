"""Whether the whole community follows the outcome: several tests, combined into one."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import skbio
from scipy import sparse
from scipy.stats import rankdata

from q2_nonlinear.algorithms import community
from q2_nonlinear.algorithms.community import Labellings, Part
from q2_nonlinear.algorithms.distances import Distances, table_distances
from q2_nonlinear.analyses.effects import COMMON
from q2_nonlinear.analyses.ordination import open_distances
from q2_patterns.data.normalization import normalize
from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes
from q2_patterns.design.significance import benjamini_hochberg
from q2_patterns.inference.feature_tests import mid_ranks
from q2_patterns.runtime.memory import dense
from q2_patterns.runtime.work import progress, seeded

# Alone, these find fewer real differences than the other tests, so they count for less.
MINOR_WEIGHT = 1 / 3

Row = dict[str, Any]


@dataclass(frozen=True)
class Community:
    """Samples as the tests see them."""

    sample_ids: np.ndarray
    values: sparse.csr_matrix
    # Whether the values are proportions. If not, they were transformed before they came here.
    proportions: bool
    matrices: Mapping[str, skbio.DistanceMatrix]
    # The depths before thinning, if there was any. The matrices cannot be thinned, and keep them.
    given_depths: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Community":
        depths = None if self.given_depths is None else self.given_depths[rows]
        return replace(
            self, sample_ids=self.sample_ids[rows], values=self.values[rows], given_depths=depths
        )

    def common(self) -> np.ndarray:
        return np.flatnonzero(self.values.getnnz(axis=0) >= COMMON * self.sample_ids.size)


@dataclass(frozen=True)
class Shuffling:
    permutations: int
    random_state: int
    n_jobs: int | str

    def of(self, units: Design) -> Labellings:
        shuffles = units.shuffles(self.permutations, seeded(self.random_state, "shuffles"))
        return Labellings(units, shuffles, self.n_jobs)


class CombinedTest:
    """`weights` (units x samples) make the units of their samples: means, or changes over time."""

    def __init__(
        self, samples: Community, weights: sparse.csr_matrix, units: Design, shuffling: Shuffling
    ) -> None:
        self._labellings, self._n_jobs = shuffling.of(units), shuffling.n_jobs
        self.shuffles = self._labellings.shuffles.description
        self._samples = samples.take(weights.indices)
        self._weights = sparse.csr_matrix((weights.data, np.arange(weights.nnz), weights.indptr))
        self._parts = [*self._of_distances(), *self._of_ranks(), *self._of_given_distances()]

    @classmethod
    def of_means(cls, samples: Community, design: Design, shuffling: Shuffling) -> "CombinedTest":
        means = design.unit_means(sparse.identity(design.size, format="csr"))
        return cls(samples, means.sorted_indices(), design.units, shuffling)

    def overall(self, test: str, kind: str) -> Row:
        """Fisher's sum of -log p, against the same sum in every shuffle. R² is PERMANOVA's."""
        surprise = self._labellings.surprise
        total = sum(weight * surprise(part.statistics) for _, weight, part in self._parts)
        return self._row(test, kind, Part(np.asarray(total), self._parts[0][2].r2))

    def parts(self) -> list[Row]:
        return [self._row(name, "part", part) for name, _, part in self._parts]

    def dispersion(self) -> Row:
        """Anderson's (2006) test of whether classes lie equally far from their centroids."""
        part = community.analysis_of_variance(self.spread, self._labellings)
        return self._row("dispersion", "dispersion", part)

    def _row(self, test: str, kind: str, part: Part) -> Row:
        p_value = self._labellings.p_value(part.statistics)
        figures = {"p_value": p_value, "r2": part.r2, "pseudo_f": part.pseudo_f}
        return {"test": test, "kind": kind, **figures, "can_tell": self._labellings.units.can_tell}

    def _kernel(self, distances: Distances) -> np.ndarray:
        return community.unit_kernel(distances, self._weights, self._n_jobs)

    def _of_distances(self) -> Iterator[tuple[str, float, Part]]:
        values, labellings = self._samples.values, self._labellings
        metric, name = "euclidean", "Euclidean"
        if self._samples.proportions:
            metric, name = "braycurtis", "Bray-Curtis"
        kernel = self._kernel(table_distances(values, metric))
        if not labellings.units.numeric:
            self.spread = community.distances_to_centroids(kernel, labellings.units)
        yield f"PERMANOVA ({name})", MINOR_WEIGHT, community.permanova(kernel, labellings)
        if self._samples.proportions:
            del kernel  # Only one matrix of all units is held at a time.
            name = "Bray-Curtis of logs"
            kernel = self._kernel(table_distances(normalize("log-relative", values), metric))
            yield f"PERMANOVA ({name})", MINOR_WEIGHT, community.permanova(kernel, labellings)
        yield f"whitened {name}", 1, community.whitened(kernel, labellings)

    def _of_ranks(self) -> Iterator[tuple[str, float, Part]]:
        common, labellings = self._samples.values[:, self._samples.common()], self._labellings
        ranks = dense(self._weights @ mid_ranks(common), copies=4)
        if (ranks := community.standardized(ranks, labellings)).size:
            yield "whitened ranks", 1, community.whitened_columns(ranks, labellings)
            yield "strongest features", 1, community.strongest_columns(ranks, labellings)
        if self._samples.proportions:
            richness = self._weights @ rankdata(common.getnnz(axis=1))
            part = community.analysis_of_variance(richness, labellings)
            if part.statistics.any():
                yield "richness", MINOR_WEIGHT, part

    def _of_given_distances(self) -> Iterator[tuple[str, float, Part]]:
        for name, matrix in self._samples.matrices.items():
            kernel = self._kernel(open_distances(matrix, self._samples.sample_ids))
            if self._samples.given_depths is not None:
                depths = self._weights @ np.log(self._samples.given_depths)
                community.take_out(Design.of(depths.size, numbers=[depths]).confounders, kernel)
            yield f"PERMANOVA ({name})", 1, community.permanova(kernel, self._labellings)
            del kernel


def pairwise_tests(samples: Community, design: Design, shuffling: Shuffling) -> list[Row]:
    """The combined test of each pair of classes alone, with q-values over the pairs."""
    rows = []
    pairs = list(itertools.combinations(enumerate(design.class_names), 2))
    for (one, first), (other, second) in progress(pairs, "Pairs of classes"):
        kept = np.flatnonzero(np.isin(design.labels, (one, other)))
        pair = design.take(kept)
        pair = replace(pair, outcome=Classes((first, second), (pair.labels == other).astype(int)))
        test = CombinedTest.of_means(samples.take(kept), pair, shuffling)
        rows.append(test.overall(f"{first} vs {second}", "pair"))
    q_values = benjamini_hochberg(np.array([row["p_value"] for row in rows]))
    return [row | {"q_value": q} for row, q in zip(rows, q_values, strict=True)]
