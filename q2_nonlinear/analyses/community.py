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
from q2_nonlinear.analyses.contrasts import COMMON
from q2_nonlinear.analyses.ordination import open_distances
from q2_patterns.data.normalization import normalize
from q2_patterns.design.design import Design
from q2_patterns.design.draws import Draws
from q2_patterns.design.outcomes import Classes
from q2_patterns.design.significance import benjamini_hochberg
from q2_patterns.inference.feature_tests import mid_ranks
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

    def of(self, design: Design) -> Draws:
        return design.draws(self.permutations, seeded(self.random_state, "shuffles"))


class CombinedTest:
    """Of the outcome of `design` or, with their `draws`, of its interactions."""

    def __init__(
        self, samples: Community, design: Design, shuffling: Shuffling, draws: Draws | None = None
    ) -> None:
        self.draws = shuffling.of(design) if draws is None else draws
        self._labellings, self._n_jobs = Labellings(self.draws, shuffling.n_jobs), shuffling.n_jobs
        self._samples, self._rows = samples, design.take(self.draws.frame.samples)
        # The frame's samples, with those of each row together.
        gather = self.draws.frame.gather
        self._by_row = samples.take(gather.indices)
        self._means = sparse.csr_matrix((gather.data, np.arange(gather.nnz), gather.indptr))
        self._parts = [*self._of_distances(), *self._of_ranks(), *self._of_given_distances()]

    @property
    def spread(self) -> dict[str, float]:
        """Each class's mean distance to its centroid."""
        means = np.bincount(self._rows.labels, self._spread) / np.bincount(self._rows.labels)
        return dict(zip(self._rows.class_names, means, strict=True))

    def overall(self, test: str, kind: str) -> Row:
        """Fisher's sum of -log p, against the same sum in every shuffle. R² is PERMANOVA's."""
        surprise = self._labellings.surprise
        total = sum(weight * surprise(part.statistics) for _, weight, part in self._parts)
        return self._row(test, kind, Part(np.asarray(total), self._parts[0][2].r2))

    def parts(self) -> list[Row]:
        return [self._row(name, "part", part) for name, _, part in self._parts]

    def dispersion(self) -> Row:
        """Anderson's (2006) test of whether classes lie equally far from their centroids."""
        part = community.analysis_of_variance(self._spread, self._labellings)
        return self._row("dispersion", "dispersion", part)

    def _row(self, test: str, kind: str, part: Part) -> Row:
        p_value = self.draws.p_value(part.statistics)
        figures = {"p_value": p_value, "r2": part.r2, "pseudo_f": part.pseudo_f}
        return {"test": test, "kind": kind, **figures, "can_tell": self.draws.can_tell}

    def _kernel(self, distances: Distances) -> np.ndarray:
        return community.row_kernel(distances, self._means, self._n_jobs)

    def _of_distances(self) -> Iterator[tuple[str, float, Part]]:
        values, labellings = self._by_row.values, self._labellings
        metric, name = "euclidean", "Euclidean"
        if self._samples.proportions:
            metric, name = "braycurtis", "Bray-Curtis"
        kernel = self._kernel(table_distances(values, metric))
        if not self._rows.numeric:
            self._spread = community.distances_to_centroids(kernel, self._rows)
        yield f"PERMANOVA ({name})", MINOR_WEIGHT, community.permanova(kernel, labellings)
        if self._samples.proportions:
            del kernel  # Only one matrix of all rows is held at a time.
            name = "Bray-Curtis of logs"
            kernel = self._kernel(table_distances(normalize("log-relative", values), metric))
            yield f"PERMANOVA ({name})", MINOR_WEIGHT, community.permanova(kernel, labellings)
        yield f"whitened {name}", 1, community.whitened(kernel, labellings)

    def _of_ranks(self) -> Iterator[tuple[str, float, Part]]:
        common, labellings = self._samples.values[:, self._samples.common()], self._labellings
        ranks, variances = community.standardized(mid_ranks(common), labellings.frame)
        if ranks.size:
            yield "whitened ranks", 1, community.whitened_columns(ranks, labellings)
            yield "strongest features", 1, community.strongest_columns(ranks, variances, labellings)
        if self._samples.proportions:
            richness = labellings.frame.gather @ rankdata(common.getnnz(axis=1))
            part = community.analysis_of_variance(richness, labellings)
            if part.statistics.any():
                yield "richness", MINOR_WEIGHT, part

    def _of_given_distances(self) -> Iterator[tuple[str, float, Part]]:
        for name, matrix in self._samples.matrices.items():
            kernel = self._kernel(open_distances(matrix, self._by_row.sample_ids))
            if self._by_row.given_depths is not None:
                depths = self._means @ np.log(self._by_row.given_depths)
                by_depth = Design.of(depths.size, numbers=[depths]).confounders
                community.on_both_sides(by_depth.residuals, kernel)
                community.as_distances(kernel)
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
        test = CombinedTest(samples.take(kept), pair, shuffling)
        rows.append(test.overall(f"{first} vs {second}", "pair"))
    q_values = benjamini_hochberg(np.array([row["p_value"] for row in rows]))
    return [row | {"q_value": q} for row, q in zip(rows, q_values, strict=True)]
