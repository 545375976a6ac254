"""Which model is fitted, and which it is compared with."""

from dataclasses import dataclass, replace

import numpy as np

from q2_patterns.design.design import Design
from q2_patterns.design.privacy import fewest_described
from q2_patterns.inference.harness import Learner
from q2_patterns.models.baselines import baselines_for
from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.study import Record
from q2_propembed.algorithms.models import (
    CLASS_LEARNERS,
    LINEAR_LEARNERS,
    NUMBER_LEARNERS,
    RANK_LEARNERS,
    WITH_PRIOR,
    Recipe,
)
from q2_propembed.algorithms.profiles import Profiles
from q2_propembed.algorithms.rank_kernel import LARGEST_PART
from q2_propembed.algorithms.representations import (
    COVARIATES,
    RANDOM,
    REPRESENTATIONS,
    TAXA,
    TrainingProfiles,
)
from q2_propembed.analyses.training import TrainingSet

COVARIATES_ALONE, PRIOR_ALONE = "covariates alone", "the prior alone"
# As in q2-sample-classifier, whose forest is the usual one to beat.
MOST_RIVAL_TREES = 100
# A rival's trees each see as many samples as one part of the rank kernel does.
MOST_RIVAL_DRAWN = LARGEST_PART


@dataclass(frozen=True)
class ModelSettings:
    representation: str = "auto"
    model: str = "auto"
    n_trees: int = 200
    max_depth: int | None = None
    case_weight: float | None = None
    penalty: float = 1.0
    dimensions: int = 100
    random_state: int = 0


@dataclass(frozen=True)
class PriorAlone:
    """The earlier model as it is. It learns nothing from the new study."""

    def fit(self, data: TrainingProfiles, design: Design, seed: int) -> "PriorAlone":
        return self

    def predict(self, data: Profiles) -> np.ndarray:
        assert data.prior is not None
        return data.prior.probabilities


@dataclass(frozen=True)
class FitNotes:
    """The defaults are for earlier releases, which noted less."""

    fit: str | None = None  # A fingerprint of all that shapes a fit.
    random_state: int = 0
    embedding: str | None = None  # 'given', 'learned' or 'none'.
    fewest_subjects: int | None = None  # That a feature had to be in.


def without_prior(name: str) -> str:
    """The name of the rival that is the same model with no prior."""
    return name.removesuffix(WITH_PRIOR)


def choose_recipe(training: TrainingSet, settings: ModelSettings) -> Recipe:
    learner = _learner(training, settings)
    if learner not in (NUMBER_LEARNERS if training.design.numeric else CLASS_LEARNERS):
        kind = "a number" if training.design.numeric else "classes"
        raise ValueError(f"The model {learner!r} cannot predict {kind}. Choose another `model`.")
    if learner in RANK_LEARNERS and settings.case_weight is not None:
        raise ValueError(
            f"The model {learner!r} weighs the classes equally. Leave `case_weight` out, or set "
            "`model` to 'forest' or 'logistic'."
        )
    if training.prior is not None and learner != "rank-kernel":
        raise ValueError(
            f"The model {learner!r} cannot use a `prior`. Leave `model` at 'auto', or leave the "
            "prior out."
        )
    groups = list(REPRESENTATIONS.get(settings.representation) or _usual_groups(training, learner))
    if training.intake.covariates:
        groups.append(COVARIATES)
    return Recipe(
        tuple(groups),
        learner,
        settings.n_trees,
        settings.max_depth,
        settings.case_weight,
        settings.penalty,
        training.positive,
        with_prior=training.prior is not None,
    )


def _usual_groups(training: TrainingSet, learner: str) -> list[str]:
    """What a model sees when no representation is asked for."""
    is_given = training.embedding is not None
    if learner in RANK_LEARNERS:
        groups = ["embedding", "counts"] if is_given else ["counts"]
        if training.intake.taxa is not None:
            groups.append(TAXA)
        return groups
    if training.design.studies is None:
        return ["embedding", "counts"]
    if is_given:
        return ["embedding", "common richness"]
    # An embedding learned from these samples knows nothing more than their counts do.
    return ["embedding", "counts", "common richness"]


def _learner(training: TrainingSet, settings: ModelSettings) -> str:
    """A representation, a depth or a case weight asks for one of the paper's kinds of model."""
    if settings.model != "auto":
        return settings.model
    if training.prior is not None:
        return "rank-kernel"
    as_in_paper = settings.representation != "auto" or settings.max_depth or settings.case_weight
    if training.design.studies is None:
        return "forest" if as_in_paper else "rank-kernel"
    return _linear(training) if as_in_paper or training.embedding else "cross-study-ridge"


def _linear(training: TrainingSet) -> str:
    return "linear" if training.design.numeric else "logistic"


def baseline_recipes(training: TrainingSet) -> dict[str, Recipe]:
    names = baselines_for(training.study)
    return {f"{name} alone": Recipe((name,), _linear(training)) for name in names}


def main_rivals(training: TrainingSet, delivered: Recipe) -> dict[str, Learner]:
    """By name, those that the answer sets the model against. None mixes in the covariates."""
    rivals: dict[str, Learner] = {}
    if delivered.with_prior:
        plain = replace(delivered, with_prior=False)
        rivals |= {plain.name: plain, PRIOR_ALONE: PriorAlone()}
    if COVARIATES in delivered.groups:
        without = replace(delivered, groups=delivered.groups[:-1])
        learner = _linear(training) if delivered.learner in RANK_LEARNERS else delivered.learner
        alone = replace(delivered, groups=(COVARIATES,), learner=learner, with_prior=False)
        rivals |= {COVARIATES_ALONE: alone, without.name: without}
    forest = replace(_in_papers_style(training, delivered), groups=("counts",))
    if forest.learner in LINEAR_LEARNERS:
        forest = replace(forest, learner="forest", private=False)
    return rivals | {forest.name: forest} | baseline_recipes(training)


def representation_rivals(
    training: TrainingSet, delivered: Recipe, settings: ModelSettings
) -> dict[str, Learner]:
    """The paper's comparison, for those who ask for an embedding or a representation."""
    if training.embedding is None and settings.representation == "auto":
        return {}
    style = _in_papers_style(training, delivered)
    recipes = (replace(style, groups=(name,)) for name in ("embedding", "counts", "PCA", RANDOM))
    return {recipe.name: recipe for recipe in recipes}


def _in_papers_style(training: TrainingSet, delivered: Recipe) -> Recipe:
    if delivered.learner not in RANK_LEARNERS:
        return delivered
    learner = "forest" if training.design.studies is None else _linear(training)
    n_trees = min(delivered.n_trees, MOST_RIVAL_TREES)
    return replace(
        delivered,
        learner=learner,
        n_trees=n_trees,
        with_prior=False,
        private=False,
        most_drawn=MOST_RIVAL_DRAWN,
    )


def describe(training: TrainingSet, recipe: Recipe, settings: ModelSettings) -> Record:
    """The study's record with the model's settings, and a fingerprint of all that shapes a fit."""
    shown: dict[str, object] = {"model": recipe.name}
    if recipe.learner == "forest":
        shown |= {"trees": recipe.n_trees, "tree depth": recipe.max_depth or "unlimited"}
    elif recipe.learner != "tuned-forest":
        shown["penalty"] = f"{recipe.penalty:g}"
    if recipe.learner != "tuned-forest" and not training.design.numeric:
        shown["case weight"] = f"{recipe.case_weight:g}" if recipe.case_weight else "balanced"
    source = training.embedding.fingerprint if training.embedding else settings.dimensions
    digest = fingerprint(training.profiles.fingerprint, recipe, source, settings.random_state)
    origin = "given" if training.embedding else "none"
    if training.embedding is None and "embedding" in recipe.groups:
        origin, shown["embedding"] = "learned", "learned from the training samples"
    notes = FitNotes(digest, settings.random_state, origin, fewest_described(training.design))
    return training.record.noting(shown | {"seed": settings.random_state}, parameters=notes)
