"""Sums of features by genus, family, order and phylum, the same in training and in prediction."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.data.taxonomy import taxon_members
from q2_patterns.runtime.stored import stored
from q2_propembed.algorithms.matching import equal_shares
from q2_propembed.analyses.matching import MatchedStudy


@stored
@dataclass(frozen=True)
class Taxa:
    """The known feature `features[i]` belongs to the taxon `names[taxa[i]]`."""

    names: np.ndarray
    features: np.ndarray
    taxa: np.ndarray

    @classmethod
    def of(cls, matched: MatchedStudy, taxonomy: pd.Series | None) -> "Taxa | None":
        """A known feature has the lineage of the table's feature that matches it best."""
        names, members = taxon_members(matched.study.feature_ids, taxonomy)
        if not names.size or matched.study.counts.min() < 0:
            return None
        by_known = matched.shares.T.tocsr()
        known = np.flatnonzero(by_known.getnnz(axis=1))
        pairs = members[np.asarray(by_known[known].argmax(axis=1)).ravel()].tocoo()
        return cls(names, known[pairs.row], pairs.col.astype(np.int64))

    def members(self, matched: MatchedStudy) -> sparse.csr_matrix:
        """The study's features x taxa."""
        shape = matched.shares.shape[1], self.names.size
        pairs = self.features, self.taxa
        return matched.shares @ sparse.csr_matrix((np.ones(self.taxa.size), pairs), shape)

    def sums(self, matched: MatchedStudy, taxonomy: pd.Series | None) -> sparse.csr_matrix:
        """Features that the model does not know count too, if `taxonomy` says where."""
        counts, is_new = matched.study.counts, ~matched.is_matched
        sums = counts @ self.members(matched)
        names, new_members = taxon_members(matched.study.feature_ids[is_new], taxonomy)
        if names.size:
            sums += counts[:, is_new] @ (new_members @ equal_shares(names, self.names))
        return sums.sorted_indices()
