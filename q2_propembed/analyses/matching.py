"""Puts a study on the features that an embedding or a classifier knows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.data.normalization import sample_totals
from q2_patterns.design.privacy import pooled_means
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.study import Record, Study
from q2_propembed.algorithms.matching import best_shares, equal_shares
from q2_propembed.algorithms.profiles import proportions_of
from q2_propembed.analyses.embedding import Embedding, Vocabulary, sequences_of
from q2_propembed.analyses.given import GivenStudy
from q2_propembed.analyses.vsearch import align

# Shares of a sample's reads, below which a match gets a caution. They decide no result.
POOR_MEDIAN, POOR_SAMPLE = 0.8, 0.5


@stored
@dataclass(frozen=True)
class Matches:
    samples: pd.DataFrame  # By id: matched_reads and matched_features, as shares of the sample's.
    features: pd.DataFrame  # By id: matches, identity, first_match, share_of_reads.
    record: Record

    def __post_init__(self) -> None:
        require_columns(self.samples, "samples", "matched_reads", "matched_features")
        require_columns(
            self.features, "features", "matches", "identity", "first_match", "share_of_reads"
        )

    @property
    def matched_features(self) -> int:
        return int((self.features["matches"] > 0).sum())

    @property
    def median_reads(self) -> float:
        return float(self.samples["matched_reads"].median())


@dataclass(frozen=True)
class MatchedStudy:
    """`shares` takes the study's features (rows) to those of `vocabularies`, side by side."""

    study: Study
    own: Vocabulary
    identity: float
    vocabularies: tuple[Vocabulary, ...]
    shares: sparse.csr_matrix
    identities: np.ndarray

    @classmethod
    def start(cls, study: Study, sequences: pd.Series | None, identity: float) -> "MatchedStudy":
        own = Vocabulary(study.feature_ids, sequences_of(study.feature_ids, sequences))
        size = study.feature_ids.size
        return cls(study, own, identity, (), sparse.csr_matrix((size, 0)), np.full(size, np.nan))

    @property
    def is_matched(self) -> np.ndarray:
        return self.shares.getnnz(axis=1) > 0

    @property
    def unmatched(self) -> Vocabulary:
        return self.own.take(~self.is_matched)

    def against(self, known: Vocabulary, n_jobs: int | str) -> "MatchedStudy":
        """Matches the features that have no match yet to one more vocabulary."""
        rows = np.flatnonzero(~self.is_matched)
        shares, found = _match(self.own.take(rows), known, self.identity, n_jobs)
        identities = self.identities.copy()
        identities[rows] = found
        placed = sparse.identity(identities.size, format="csc")[:, rows] @ shares
        return replace(
            self,
            vocabularies=(*self.vocabularies, known),
            shares=sparse.hstack([self.shares, placed], format="csr"),
            identities=identities,
        )

    def checked(self, given: GivenStudy, normalization: str) -> "MatchedStudy":
        """Stops if nothing matched. A sample without a match counts as a missing one."""
        self.require_a_match()
        empty = self.study.sample_ids[self.study.counts[:, self.is_matched].getnnz(axis=1) == 0]
        if not empty.size:
            return self
        return self.on(
            given.without(empty, "with no reads in matched features").open(normalization)
        )

    def require_a_match(self) -> None:
        if not self.is_matched.any():
            raise ValueError(self._why_nothing_matched())

    def on(self, study: Study) -> "MatchedStudy":
        """For a study that has only some of these features."""
        kept = pd.Index(self.own.feature_ids).get_indexer(study.feature_ids)
        own, shares, identities = self.own.take(kept), self.shares[kept], self.identities[kept]
        return replace(self, study=study, own=own, shares=shares, identities=identities)

    def abundances(self, normalization: str) -> sparse.csr_matrix:
        """Each feature is transformed before those that share a match are added."""
        return sparse.csr_matrix(
            self.study.normalized(normalization) @ self.shares
        ).sorted_indices()

    def read_shares(self) -> np.ndarray:
        """Each known feature's mean share of a sample's reads, as a model may keep it."""
        return pooled_means(proportions_of(self.study.counts) @ self.shares, self.study.design)

    def matches(self) -> Matches:
        """Its record is the study's, with how the features matched and any caution."""
        proportions = proportions_of(self.study.counts)
        matched = proportions[:, self.is_matched]
        samples = pd.DataFrame(
            {
                "matched_reads": np.minimum(sample_totals(matched), 1),
                "matched_features": matched.getnnz(axis=1) / proportions.getnnz(axis=1),
            },
            index=self.study.index,
        )
        known = np.concatenate([vocabulary.feature_ids for vocabulary in self.vocabularies])
        shares, first = self.shares.sorted_indices(), np.full(self.identities.size, "", object)
        first[self.is_matched] = known[shares.indices[shares.indptr[:-1][self.is_matched]]]
        features = pd.DataFrame(
            {
                "matches": shares.getnnz(axis=1).astype(np.int64),
                "identity": self.identities,
                "first_match": first,
                "share_of_reads": np.asarray(proportions.mean(axis=0)).ravel(),
            },
            index=pd.Index(self.own.feature_ids, name="id"),
        )
        return Matches(samples, features, self._record(samples["matched_reads"]))

    @property
    def by_sequence(self) -> bool:
        return self.own.sequences is not None and self.vocabularies[0].sequences is not None

    def _record(self, reads: pd.Series) -> Record:
        cautions = []
        poor = reads.index[reads < POOR_SAMPLE]
        worst = f"under half of the reads in {counted(poor.size, 'sample')} ({some_of(poor)})"
        if reads.median() < POOR_MEDIAN:
            cautions.append(
                f"Poor match: known features hold {reads.median():.0%} of the reads in the "
                f"median sample{f', and {worst}' if poor.size else ''}. " + self._remedy()
            )
        elif poor.size:
            cautions.append(
                f"Most samples match well, but known features hold {worst}. Trust those less."
            )
        method = f"by sequence at {self.identity:.4g} identity" if self.by_sequence else "by id"
        matched = f"{self.is_matched.sum():,} of {counted(self.identities.size, 'feature')}"
        summary = f"{matched} {method}, with {reads.median():.1%} of the median sample's reads"
        return self.study.record.noting({"matched": summary}, cautions=cautions)

    def _remedy(self) -> str:
        if self.by_sequence:
            return "Check that both come from the same region of the gene, or lower `identity`."
        if self.vocabularies[0].sequences is not None:
            return "Give `sequences` to match by sequence rather than by id."
        return (
            "The known features have no sequences, so they match by id only. To match by "
            "sequence, train or import them with their sequences."
        )

    def _why_nothing_matched(self) -> str:
        size = counted(self.identities.size, "feature")
        if self.by_sequence:
            problem = f"None of the table's {size} is {self.identity:.4g} identical to a known one."
        else:
            problem = (
                f"None of the table's {size} has a known id. Its ids are "
                f"{some_of(self.own.feature_ids)}; the known ones are "
                f"{some_of(self.vocabularies[0].feature_ids)}."
            )
        return f"{problem} {self._remedy()}"


def match_to_embedding(
    given: GivenStudy, embedding: Embedding, normalization: str, identity: float
) -> MatchedStudy:
    study = given.open(normalization)
    # Reads that we thinned away are no fault of the table's, so it is checked as it came.
    whole = study.unthinned or study
    matched = MatchedStudy.start(whole, given.sequences, identity)
    matched = matched.against(embedding.vocabulary, given.n_jobs)
    if not (given.same_feature_ids or matched.by_sequence):
        embedding.require_same_run(whole, takes_sequences=True)
    checked = matched.checked(given, normalization)
    return matched.on(study) if checked is matched else checked


def _match(
    queries: Vocabulary, known: Vocabulary, identity: float, n_jobs: int | str
) -> tuple[sparse.csr_matrix, np.ndarray]:
    """By sequence if both have them, since ids such as ASV1 mean nothing across studies."""
    if queries.sequences is None or known.sequences is None:
        shares = equal_shares(queries.feature_ids, known.feature_ids)
        return shares, np.full(shares.shape[0], np.nan)
    shares = equal_shares(queries.sequences, known.sequences)
    is_equal = shares.getnnz(axis=1) > 0
    if is_equal.all() or not known.sequences.size:
        return shares, np.where(is_equal, 1.0, np.nan)
    rest = np.flatnonzero(~is_equal)
    hits = align(queries.sequences[rest], known.sequences, identity, n_jobs)
    near, identities = best_shares(
        replace(hits, queries=rest[hits.queries]), identity, shares.shape
    )
    return shares + near, np.where(is_equal, 1.0, identities)
