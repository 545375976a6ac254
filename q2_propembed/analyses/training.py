"""From a study to what models are fitted on, the same for every action that fits them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from q2_patterns.design.codes import cross_counts, members
from q2_patterns.design.design import Design
from q2_patterns.design.privacy import widely_held
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.study import Record, Study
from q2_patterns.study.training_table import TrainingTable
from q2_propembed.algorithms.attribution import Attribution, passed_to_table
from q2_propembed.algorithms.profiles import Profiles, proportions_of
from q2_propembed.algorithms.representations import ColumnGroup
from q2_propembed.analyses.covariates import (
    covariate_values,
    describe_covariates,
    without_rare_values,
)
from q2_propembed.analyses.embedding import Embedding, Vocabulary
from q2_propembed.analyses.feature_matching import FeatureMatching
from q2_propembed.analyses.given import GivenStudy
from q2_propembed.analyses.matching import MatchedStudy, match_to_embedding
from q2_propembed.analyses.prior import Prior
from q2_propembed.analyses.taxa import Taxa

# Reads of one region vary a little in length without any trimming.
SAME_LENGTH = 0.98


@dataclass(frozen=True)
class MatchNotes:
    matched_by: str | None = None  # 'sequence' or 'id', if the features were matched to others.


@dataclass(frozen=True)
class StudyNotes:
    study_column: str | None = None


@dataclass(frozen=True)
class TrainingSet:
    matched: MatchedStudy
    intake: FeatureMatching
    profiles: Profiles
    embedding: Embedding | None  # None where it is to be learned.
    record: Record
    prior: Prior | None = None

    @property
    def study(self) -> Study:
        return self.matched.study

    @property
    def design(self) -> Design:
        return self.study.design

    @property
    def positive(self) -> int:
        """The design's positive class as recipes and shards store it: 0 for a number."""
        return 0 if self.design.numeric else self.design.classes.positive

    def source(self, dimensions: int) -> ColumnGroup | int:
        """The given embedding, whose features come first, or else the size of the one to learn."""
        if self.embedding is None:
            return dimensions
        vectors = self.embedding.vectors
        return ColumnGroup("embedding", np.arange(len(vectors)), vectors)

    @cached_property
    def _described_proportions(self) -> sparse.csr_matrix:
        counts = self.study.counts
        return proportions_of(counts).multiply(widely_held(counts, self.design)).tocsr()

    def importance(self, attribution: Attribution) -> np.ndarray:
        """Of each of the table's features, with its parts in the sums of its taxa.

        A rare feature gets none: its part in a sum is its few carriers' abundance.
        """
        proportions, taxa = self._described_proportions, self.intake.taxa
        own = passed_to_table(attribution.features, proportions, self.matched.shares)
        if taxa is None:
            return own
        return own + passed_to_table(attribution.taxa, proportions, taxa.members(self.matched))


def prepare_training(
    given: GivenStudy,
    embedding: Embedding | None = None,
    normalization: str = "asinh-relative",
    identity: float = 0.99,
) -> TrainingSet:
    """Features that match the embedding take their match's place; the others stay themselves.

    Matching uses no labels and treats each feature alone, so it need not be redone in folds.
    """
    n_jobs = given.n_jobs
    if embedding is None:
        matched = MatchedStudy.start(given.open(normalization), given.sequences, identity)
        record, settings = matched.study.record, {}
        if (longest := _of_longest_reads(matched)) is not None:
            matched = matched.against(longest, n_jobs)
            trimmed = {"read lengths": "shorter reads were matched to the studies with the longest"}
            record = record.noting(trimmed, parameters=MatchNotes("sequence"))
    else:
        matched = match_to_embedding(given, embedding, normalization, identity)
        notes = MatchNotes("sequence" if matched.by_sequence else "id")
        record = matched.matches().record.noting(parameters=notes)
        size = counted(len(embedding.properties), "property", "properties")
        settings = {"embedding": f"given, {size}, fingerprint {embedding.fingerprint}"}
    matched = matched.against(matched.unmatched, n_jobs)
    study = matched.study
    table = TrainingTable.of(study)
    intake = FeatureMatching(
        matched.vocabularies,
        matched.read_shares(),
        identity,
        normalization,
        describe_covariates(study),
        Taxa.of(matched, given.taxonomy),
        table.value_kind,
        table.usual_totals,
        table.digests,
    )
    settings["normalisation"] = normalization
    if intake.covariates:
        settings["covariates"] = ", ".join(covariate.name for covariate in intake.covariates)
    if study.studies is not None:
        sizes = ", ".join(f"{name} ({size:,})" for name, size in study.studies.sizes.items())
        settings["studies"] = f"{study.studies.column}: {sizes}"
        record = record.noting(parameters=StudyNotes(study.studies.column))
    record = record.noting(settings, cautions=_check_studies(study))
    profiles = intake.profiles(matched)
    if study.variables is not None:
        common = replace(study, variables=without_rare_values(study.variables, study.design))
        profiles = replace(profiles, covariates=covariate_values(common, intake.covariates))
    return TrainingSet(matched, intake, profiles, embedding, record)


def _of_longest_reads(matched: MatchedStudy) -> Vocabulary | None:
    """Studies that were trimmed to other lengths share no feature until matched to these."""
    study, sequences = matched.study, matched.own.sequences
    if sequences is None or study.studies is None:
        return None
    lengths = np.array([len(sequence) for sequence in sequences])
    found = np.array(
        [study.counts[rows].getnnz(axis=0) > 0 for rows in members(study.studies.codes)]
    )
    usual = np.array([np.median(lengths[own]) for own in found])
    is_longest = usual >= SAME_LENGTH * usual.max()
    return None if is_longest.all() else matched.own.take(found[is_longest].any(axis=0))


def _check_studies(study: Study) -> list[str]:
    """Stops where a study is an outcome in disguise, and gives a caution where it partly is."""
    if study.studies is None:
        return []
    names, design = np.array(study.studies.names, dtype=object), study.design
    levels = np.unique(design.labels, return_inverse=True)[1]
    held = np.count_nonzero(cross_counts(study.studies.codes, levels), axis=1)
    if (held == 1).any():
        noun = "value" if design.numeric else "class"
        raise ValueError(
            f"Some studies hold only one {noun} of {study.record.column!r}, so their {noun} cannot "
            "be told from their batch. Remove them with `qiime feature-table filter-samples`: "
            f"{some_of(names[held == 1])}."
        )
    if design.numeric or (held > levels.max()).all():
        return []
    return [
        f"Some classes are missing from the studies {some_of(names[held <= levels.max()])}, so "
        "only the other studies can say how those classes differ from the rest."
    ]
