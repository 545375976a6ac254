"""From a user's inputs to what models are fitted on, the same for every action that fits them."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import biom
import numpy as np
import pandas as pd
from qiime2 import Metadata, MetadataColumn

from q2_patterns.runtime.messages import some_of
from q2_patterns.runtime.work import seeded
from q2_patterns.stats.design import Design
from q2_patterns.stats.outcomes import Classes
from q2_patterns.stats.resampling import assign_folds, class_counts, splits
from q2_patterns.study import Record, Study, open_study
from q2_patterns.study.depth import check_depth
from q2_propembed.actions.covariates import covariate_values, describe_covariates
from q2_propembed.algorithms.comparison import Split
from q2_propembed.algorithms.models import Recipe
from q2_propembed.algorithms.profiles import Labelled, Profiles, summarize
from q2_propembed.algorithms.representations import COVARIATES, REPRESENTATIONS, ColumnGroup
from q2_propembed.analyses.classifier import Covariate
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.analyses.matching import MatchedStudy


@dataclass(frozen=True)
class Training:
    matched: MatchedStudy
    data: Labelled
    embedding: ColumnGroup | None  # None where it is to be learned.
    normalization: str
    covariates: tuple[Covariate, ...]
    record: Record

    @property
    def study(self) -> Study:
        return self.matched.study

    @property
    def positive_class(self) -> str:
        return self.study.classes.names[self.data.positive]

    def splits(self, folds: int, random_state: int) -> tuple[list[Split], str]:
        """The outer splits, and how to describe them."""
        study = self.study
        if study.studies is not None:
            _require_separate_studies(study)
            parts = splits(study.studies.codes)
            return parts, f"leave-one-study-out over {len(parts)} studies"
        study.require_folds(folds)
        rng = seeded(random_state, "folds")
        parts = splits(assign_folds(study.classes.codes, study.subjects, folds, rng))
        if not all(self.data.has_every_class(training) for training, _ in parts):
            raise ValueError(
                "One fold holds all the subjects of a class, so no model could learn it. Lower "
                "`folds`, or merge the smallest class with another."
            )
        unit = "sample" if study.subjects is None else "subject"
        return parts, f"{folds}-fold cross-validation by {unit}"


def open_training(
    table: biom.Table,
    metadata: MetadataColumn,
    embedding: Embedding | None,
    sequences: pd.Series | None,
    subjects: MetadataColumn | None,
    *,
    covariates: Metadata | None = None,
    studies: MetadataColumn | None = None,
    positive_class: str | None,
    normalization: str,
    identity: float,
    missing_samples: str,
    n_jobs: int | str,
) -> Training:
    """Features that match the embedding take their match's place; the others stay themselves.

    Matching uses no labels and treats each feature alone, so it need not be redone in folds.
    """
    reopen = functools.partial(
        open_study,
        table,
        metadata,
        subjects,
        normalization=normalization,
        missing_samples=missing_samples,
        studies=studies,
        variables=covariates,
    )
    matched = MatchedStudy.start(reopen(), sequences, identity)
    record, given = matched.study.record, None
    source = "learned from the training samples"
    if embedding is not None:
        matched = matched.against(embedding.vocabulary, n_jobs).checked(reopen)
        record = matched.matches().record
        given = ColumnGroup("embedding", np.arange(embedding.feature_ids.size), embedding.vectors)
        source = f"given, {given.width:,} properties, fingerprint {embedding.fingerprint}"
    matched = matched.against(matched.unmatched, n_jobs)
    study, described = matched.study, describe_covariates(matched.study)
    data = Labelled(
        profiles_of(matched, normalization, described),
        study.classes.codes,
        len(study.classes.names),
        _positive(study, positive_class),
        study.subjects,
        None if study.studies is None else study.studies.codes,
    )
    settings = {"embedding": source, "normalisation": normalization}
    if described:
        settings["covariates"] = ", ".join(covariate.name for covariate in described)
    if study.studies is not None:
        sizes = ", ".join(f"{name} ({size:,})" for name, size in study.studies.sizes.items())
        settings["studies"] = f"{study.studies.column}: {sizes}"
    record = record.noting(settings, cautions=[*_check_studies(study), *_depth_in_studies(study)])
    return Training(matched, data, given, normalization, described, record)


def profiles_of(
    matched: MatchedStudy, normalization: str, covariates: tuple[Covariate, ...]
) -> Profiles:
    study = matched.study
    return Profiles(
        matched.abundances(normalization),
        summarize(study.counts),
        covariate_values(study, covariates),
    )


def choose_recipe(training: Training, representation: str, model: str, *settings: Any) -> Recipe:
    """Counts predict best within a study, and a linear model of properties carries over best.

    `settings` are the further fields of `Recipe`, in its order.
    """
    pooled = training.data.studies is not None
    if representation == "auto" and not pooled:
        representation = "embedding-and-counts"
    elif representation == "auto":
        # An embedding learned from these samples knows nothing more than their counts do.
        is_given = training.embedding is not None
        representation = "embedding-and-richness" if is_given else "embedding-counts-and-richness"
    if model == "auto":
        model = "logistic" if pooled else "forest"
    recipe = Recipe(REPRESENTATIONS[representation], model, *settings)
    return replace(recipe, groups=(*recipe.groups, COVARIATES)) if training.covariates else recipe


def recipe_settings(recipe: Recipe, random_state: int) -> dict[str, object]:
    settings: dict[str, object] = {"model": recipe.name}
    if recipe.learner == "logistic":
        settings["penalty"] = f"{recipe.penalty:g}"
    if recipe.learner == "forest":
        settings |= {"trees": recipe.n_trees, "tree depth": recipe.max_depth or "unlimited"}
    if recipe.learner != "tuned-forest":
        settings["case weight"] = f"{recipe.case_weight:g}" if recipe.case_weight else "balanced"
    return settings | {"seed": random_state}


def _positive(study: Study, name: str | None) -> int:
    if name is not None:
        return study.classes.code_of(name, "positive_class")
    sizes = np.bincount(study.classes.codes)
    return int(np.flatnonzero(sizes == sizes.min())[-1])


def _check_studies(study: Study) -> list[str]:
    """Stops where a study is a class in disguise, and gives a caution where it partly is."""
    if study.studies is None:
        return []
    names = np.array(study.studies.names, dtype=object)
    held = np.count_nonzero(class_counts(study.classes.codes, study.studies.codes), axis=1)
    if (held == 1).any():
        raise ValueError(
            f"These studies hold only one class of {study.classes.column!r}, so their class cannot "
            f"be told from their batch: {some_of(names[held == 1])}. Remove them with "
            "`qiime feature-table filter-samples`."
        )
    partial = names[held < len(study.classes.names)]
    if not partial.size:
        return []
    return [
        f"Some classes are missing from the studies {some_of(partial)}, so differences between "
        "those classes and the rest may partly be differences between studies."
    ]


def _depth_in_studies(study: Study) -> list[str]:
    """Depth can give the class away in one study and still look harmless when all are pooled."""
    if study.studies is None:
        return []
    aurocs = {}
    for code, name in enumerate(study.studies.names):
        rows = study.studies.codes == code
        held, classes = np.unique(study.classes.codes[rows], return_inverse=True)
        subjects = None if study.subjects is None else study.subjects[rows]
        names = [study.classes.names[place] for place in held]
        depth = check_depth(study.totals[rows], Design.of(Classes(tuple(names), classes), subjects))
        if depth.confounded:
            aurocs[name] = depth.auroc
    if not aurocs:
        return []
    return [
        f"Read depth alone tells the classes apart within {some_of(aurocs)} (AUROC up to "
        f"{max(aurocs.values()):.2f}), so a model may find depth there rather than biology. "
        "Rarefy the table and run this again to find out."
    ]


def _require_separate_studies(study: Study) -> None:
    assert study.studies is not None
    spread = np.count_nonzero(class_counts(study.classes.codes, study.studies.codes), axis=0)
    if (spread < 2).any():
        rare = np.array(study.classes.names, dtype=object)[spread < 2]
        raise ValueError(
            f"Leaving out a study needs each class in at least two of {study.studies.column!r}, "
            f"and these are in one: {some_of(rare)}. Remove them, or leave `studies` out."
        )
    if study.subjects is not None:
        shared = np.count_nonzero(class_counts(study.studies.codes, study.subjects), axis=1) > 1
        if shared.any():
            names = np.array(study.labels["subjects"].names, dtype=object)[shared]
            raise ValueError(
                f"These subjects are in more than one study: {some_of(names)}. If they are "
                "different people, put the study's name in their ids. If not, keep each in one "
                "study, or the model would be tested on people that it has seen."
            )
