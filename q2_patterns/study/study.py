"""Samples with their design and their table."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.data.decisions import LeftOut
from q2_patterns.data.kinds import Doubt, TableKind, ValueKind
from q2_patterns.data.logged_reads import unlogged
from q2_patterns.data.normalization import Matrix, normalize, sample_totals
from q2_patterns.data.reads import are_even, as_reads, smallest_values
from q2_patterns.runtime.messages import naming_samples
from q2_patterns.study.depth import check_depth
from q2_patterns.study.samples import Samples
from q2_patterns.study.thinning import Thinning, to_matched_depths, to_one_depth


@dataclass(frozen=True)
class Study(Samples):
    """Samples with their counts. Features are sorted by id, and the all-zero ones set aside."""

    counts: sparse.csr_matrix
    feature_ids: np.ndarray
    zero_feature_ids: np.ndarray
    # Of the table as it was given.
    value_kind: ValueKind
    kind: TableKind
    doubt: Doubt | None
    # What one read is worth in each sample's `counts`, for a table that shows its reads.
    read_values: np.ndarray | None
    # Whether `depth` and the normalisation let anything be done about read depth.
    may_match: bool
    # As in `Reading`.
    log_base: float | None = None
    # The question's, for each sample.
    read_depths: np.ndarray | None = None
    # The same samples in `other_table`.
    other: "Study | None" = None
    # The study before its reads were thinned, if they were.
    unthinned: "Study | None" = None

    @property
    def totals(self) -> np.ndarray:
        return sample_totals(self.counts)

    @property
    def reads(self) -> sparse.csr_matrix | None:
        """The table in whole reads, if it shows them."""
        return None if self.read_values is None else as_reads(self.counts, self.read_values)

    @property
    def depths(self) -> np.ndarray | None:
        """Each sample's reads or, failing those and `read_depths`, 1 / its smallest proportion."""
        if (reads := self.reads) is not None:
            return sample_totals(reads)
        if self.read_depths is not None or not self.shows_detection_limit:
            return self.read_depths
        shares = self.counts if self.log_base is None else unlogged(self.counts, self.log_base)
        return sample_totals(shares) / smallest_values(shares)

    @property
    def shows_detection_limit(self) -> bool:
        """Whether the table cannot be thinned, yet its smallest proportions stand for its depth."""
        return self.kind is TableKind.PROFILE or self.log_base is not None

    @property
    def can_thin(self) -> bool:
        return self.may_match and self.read_values is not None

    def normalized(self, normalization: str) -> Matrix:
        """Fitted on all samples: inside folds, use `fit_normalization` instead.

        Parameters
        ----------
        normalization
            By name.

        Returns
        -------
        Matrix
        """
        with naming_samples(self.sample_ids):
            return normalize(normalization, self.counts)

    def matched(
        self, purpose: str, rows: np.ndarray | None = None, sizes: np.ndarray | None = None
    ) -> Thinning | None:
        """Matches depths again, for a part of the analysis.

        Parameters
        ----------
        purpose
            Follows "for" on a page, as in "the tests of single features".
        rows
            The samples to match among themselves, such as those of two classes. By default all.
        sizes
            For each of those samples, what its reads are multiplied by to give its depth. A bloom
            leaves fewer reads for all other features, as a shallower run would.

        Returns
        -------
        Thinning or None
            None if the table cannot be thinned, or its depth does not follow the outcome.
        """
        reads = self.reads if self.can_thin else None
        if reads is None:
            return None
        design = self.design
        if rows is not None:
            reads, design = reads[rows], design.take(rows)
        depths = sample_totals(reads) * (1 if sizes is None else sizes)
        check = check_depth(depths, design)
        if not check.calls_for_matching:
            return None
        return to_matched_depths(reads, self.kind, depths, design, check, purpose)

    def at_one_depth(self, purpose: str = "") -> Thinning | None:
        """Thins the table as it was given to one depth, as richness needs.

        Parameters
        ----------
        purpose
            Follows "for" on a page, as in "diversity".

        Returns
        -------
        Thinning or None
            With the features of `unthinned`, if there is one. None if the table cannot be thinned,
            or has one depth already.
        """
        reads = (self.unthinned or self).reads if self.can_thin else None
        if reads is None or are_even(sample_totals(reads)):
            return None
        return to_one_depth(reads, self.kind, purpose)

    def thinned_to(self, thinning: Thinning) -> "Study":
        """With fewer reads of the same features, some of which may have none left.

        Parameters
        ----------
        thinning
            Of all samples. Its decision goes into the record.

        Returns
        -------
        Study
        """
        left = thinning.reads.getnnz(axis=0) > 0
        lost = LeftOut("feature", "too rare to survive thinning", tuple(self.feature_ids[~left]))
        record = self.record.noting(left_out=[lost], decisions=[thinning.decision])
        return replace(
            self,
            unthinned=self.unthinned or self,
            counts=thinning.reads[:, left].sorted_indices(),
            read_values=np.ones(self.design.size),
            feature_ids=self.feature_ids[left],
            zero_feature_ids=np.sort(np.r_[self.zero_feature_ids, self.feature_ids[~left]]),
            record=replace(record, n_features=int(left.sum())),
        )

    def lacking(self, feature_ids: Iterable[str]) -> list[str]:
        """Those of `feature_ids` that the table does not list, not even as all zero.

        Parameters
        ----------
        feature_ids
            Such as a model's.

        Returns
        -------
        list of str
        """
        listed = {*self.feature_ids, *self.zero_feature_ids}
        return [feature for feature in feature_ids if feature not in listed]

    def counts_of(self, feature_ids: Iterable[str]) -> sparse.csr_matrix:
        """The counts of the given features in their order, zero for those that are not here.

        Parameters
        ----------
        feature_ids
            Such as a model's.

        Returns
        -------
        sparse.csr_matrix
        """
        columns = pd.Index(self.feature_ids).get_indexer(list(feature_ids))
        found = np.flatnonzero(columns >= 0)
        picker = sparse.csr_matrix(
            (np.ones(found.size), (columns[found], found)), (self.feature_ids.size, columns.size)
        )
        return (self.counts @ picker).sorted_indices()
