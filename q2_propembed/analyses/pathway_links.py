"""Runs the pathway tests on labelled tables, and labels what they give."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from q2_patterns.design.significance import permutation_p
from q2_patterns.runtime.messages import counted
from q2_patterns.runtime.stored import require_columns, stored
from q2_propembed.algorithms import pathways as algorithm

FEWEST_ROWS = 5
# For a test whose Mantel statistic and null histogram no page shows.
FEW_WHOLE_SHUFFLES = 100
# Features may share a profile because there are few pathways rather than few genomes. Then the
# profiles are few, and are a fair share of all those that the pathways could make.
FEW_PROFILES, SHARE_OF_POSSIBLE_PROFILES = 20, 0.25


@stored
@dataclass(frozen=True)
class PathwayLinks:
    """The tests of one set of axes: an embedding's properties, or PCA loadings."""

    pairs: pd.DataFrame
    properties: pd.DataFrame  # By property: its best pathway, and the variance explained.
    n_rows: int  # Features or genomes.
    rank: int
    # The median over properties of the largest |r|.
    typical_r: float
    null_typical_r: np.ndarray
    mantel_r: float
    null_mantel_r: np.ndarray
    mantel_p: float
    published_mantel_p: float

    def __post_init__(self) -> None:
        tests = ("pathway", "r", "p_value", "q_value")
        require_columns(self.pairs, "pairs", "property", *tests, "significant")
        require_columns(
            self.properties, "properties", *tests, "n_pathways", "r_squared", "adjusted_r_squared"
        )

    @property
    def significant(self) -> pd.DataFrame:
        """The significant pairs, strongest first."""
        found = self.pairs[self.pairs["significant"]]
        return found.sort_values("r", key=np.abs, ascending=False, kind="stable")


@dataclass(frozen=True)
class PathwayTester:
    presence: pd.DataFrame  # Features x pathways.
    genomes: pd.Series | None  # Codes by feature, as are the strata.
    strata: pd.Series | None
    check_profiles: bool
    max_q: float
    permutations: int
    random_state: int
    n_jobs: int | str
    # Whether to stop once it is clear which pairs pass, rather than refine the smallest p-values.
    stops_early: bool = False

    @cached_property
    def n_profiles(self) -> int:
        return int(algorithm.profile_codes(self.presence.to_numpy()).max()) + 1

    @cached_property
    def tests_profiles(self) -> bool:
        """Whether features with equal pathways, likely of one genome, are also tested as one."""
        wanted = self.check_profiles and self.genomes is None
        possible = 2 ** int((self.presence.nunique() > 1).sum())
        by_chance = (
            self.n_profiles < FEW_PROFILES
            and self.n_profiles / possible >= SHARE_OF_POSSIBLE_PROFILES
        )
        return wanted and self.n_profiles < len(self.presence) and not by_chance

    def links(
        self, axes: pd.DataFrame, whole_shuffles: int = algorithm.WHOLE_SHUFFLES
    ) -> PathwayLinks:
        """`axes` has a row for each feature to test, and a column per property."""
        presence = self.presence.loc[axes.index]
        genomes = None if self.genomes is None else self.genomes[axes.index].to_numpy()
        vectors, rows, strata = self._rows(axes, presence, genomes)
        varies = np.ptp(rows, axis=0) > 0
        if len(rows) < FEWEST_ROWS or not varies.any():
            raise ValueError(
                f"The test needs at least {FEWEST_ROWS} features, or genomes if `genomes` is "
                f"given, and a pathway that only some of them have. There are {len(rows):,}, and "
                f"they differ in {counted(varies.sum(), 'pathway')}."
            )
        presence, matrix = presence.loc[:, varies], algorithm.pathway_matrix(rows[:, varies])
        test = self._test(vectors, matrix, strata, whole_shuffles)
        columns = {"r": test.r, "p_value": test.p_values}
        cautious = test.p_values
        if self.tests_profiles:
            columns["profile_p_value"] = self._by_profile(axes, presence, test.r)
            cautious = np.maximum(cautious, columns["profile_p_value"])
        columns["q_value"] = algorithm.adjust_over_properties(cautious)
        columns["significant"] = columns["q_value"] <= self.max_q * (1 + 1e-12)
        index = pd.MultiIndex.from_product([axes, presence], names=["property", "pathway"])
        pairs = pd.DataFrame({name: v.ravel() for name, v in columns.items()}, index).reset_index()

        best = np.lexsort((-np.abs(test.r), columns["q_value"]))[:, 0]
        r_squared, adjusted, rank = algorithm.variance_explained(vectors, matrix)
        properties = pairs.iloc[best + presence.shape[1] * np.arange(best.size)].assign(
            n_pathways=columns["significant"].sum(axis=1),
            r_squared=r_squared,
            adjusted_r_squared=adjusted,
        )
        return PathwayLinks(
            pairs=pairs,
            properties=properties.set_index("property").drop(columns="significant"),
            n_rows=len(rows),
            rank=rank,
            typical_r=float(np.median(np.abs(test.r).max(axis=1))),
            null_typical_r=np.median(test.null_maxima, axis=1),
            mantel_r=test.mantel_r,
            null_mantel_r=test.null_mantel,
            mantel_p=float(permutation_p(test.mantel_r - algorithm.ROUNDING, test.null_mantel)),
            published_mantel_p=algorithm.mantel_as_published(
                vectors, test.r, self.permutations, self.random_state
            ),
        )

    def _by_profile(self, axes: pd.DataFrame, presence: pd.DataFrame, r: np.ndarray) -> np.ndarray:
        """p-values with one row per distinct profile; 1 where that turns the sign of `r`."""
        codes = algorithm.profile_codes(presence.to_numpy())
        vectors, rows, strata = self._rows(axes, presence, codes)
        test = self._test(vectors, algorithm.pathway_matrix(rows), strata, FEW_WHOLE_SHUFFLES)
        return np.where(test.r * r > 0, test.p_values, 1.0)

    def _rows(
        self, axes: pd.DataFrame, presence: pd.DataFrame, groups: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Vectors, pathways and strata of features or groups. A group has its first's stratum."""
        vectors, rows = axes.to_numpy(), presence.to_numpy()
        strata = None if self.strata is None else self.strata[axes.index].to_numpy()
        if groups is None:
            return vectors, rows, strata
        _, first, codes = np.unique(groups, return_index=True, return_inverse=True)
        means = algorithm.group_means(vectors, codes), algorithm.group_means(rows, codes)
        return *means, None if strata is None else strata[first]

    def _test(
        self,
        vectors: np.ndarray,
        matrix: algorithm.PathwayMatrix,
        strata: np.ndarray | None,
        whole_shuffles: int,
    ) -> algorithm.PathwayTest:
        enough = self.max_q if self.stops_early else None
        settings = self.permutations, self.random_state, self.n_jobs, whole_shuffles, enough
        return algorithm.correlate(vectors, matrix, strata, *settings)
