"""A representation and a learner, fitted together."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import logit

from q2_patterns.design.design import Design
from q2_patterns.design.privacy import FEWEST_DESCRIBED, outcome_limits
from q2_patterns.models.forest import Forest, RandomForest
from q2_patterns.models.linear import Linear, fit_linear
from q2_patterns.runtime.memory import dense
from q2_patterns.runtime.stored import stored
from q2_propembed.algorithms.cross_study import CrossStudyRidge
from q2_propembed.algorithms.profiles import Profiles
from q2_propembed.algorithms.rank_models import RankModel, fit_rank_model
from q2_propembed.algorithms.representations import (
    COVARIATES,
    TAXA,
    ColumnGroup,
    TrainingProfiles,
    side_by_side,
)
from q2_propembed.algorithms.tuning import TRANSFER_GRID, Grid, best_point, case_weights

RANK_LEARNERS = ("rank-kernel", "cross-study-ridge")
LINEAR_LEARNERS = ("logistic", "linear")
CLASS_LEARNERS = (*RANK_LEARNERS, "forest", "tuned-forest", "logistic")
NUMBER_LEARNERS = (*RANK_LEARNERS, "forest", "linear")
WITH_PRIOR = " with the prior"
# A forest can give a class no vote, and its log odds must stay finite.
SUREST = 0.001


@stored
@dataclass(frozen=True)
class Recipe:
    """A learner. Classes weigh the same, unless the `positive` one is given a `case_weight`."""

    groups: tuple[str, ...]
    learner: str
    n_trees: int = 200
    max_depth: int | None = None
    case_weight: float | None = None
    penalty: float = 1.0
    positive: int = 0
    with_prior: bool = False
    # False for a rival that is never stored, whose trees may then grow leaves of one subject.
    private: bool = True
    most_drawn: int | None = None  # By each tree of a forest.

    @property
    def name(self) -> str:
        learner = " ".join(self.learner.rsplit("-", 1))
        name = f"{' + '.join(self.groups)}, {learner}"
        return name + WITH_PRIOR if self.with_prior else name

    def prior_score(self, profiles: Profiles) -> np.ndarray | None:
        return profiles.prior.score if self.with_prior and profiles.prior else None

    def fit(
        self, data: TrainingProfiles, design: Design, seed: int, grid: Grid = TRANSFER_GRID
    ) -> "Model":
        groups = tuple(map(data.group, self.groups))
        limits = outcome_limits(design) if design.numeric else ()
        if self.learner in RANK_LEARNERS:
            ranks = fit_rank_model(
                *_apart(groups, data.profiles),
                design,
                seed,
                across_studies=self.learner == "cross-study-ridge",
                penalty=self.penalty,
                prior=self.prior_score(data.profiles),
                n_sums=sum(group.width for group in groups if group.name == TAXA),
            )
            return Model(self, groups, ranks=ranks, limits=limits)
        values, recipe = side_by_side(groups, data.profiles), self
        if self.learner == "tuned-forest":
            depth, count, weight = best_point(
                grid, values, design, self.positive, seed, data.n_jobs
            )
            recipe = replace(self, max_depth=depth, n_trees=count, case_weight=weight)
        weights = design.weights()
        if recipe.case_weight is not None:
            weights = case_weights(design, self.positive, recipe.case_weight)
        if self.learner in LINEAR_LEARNERS:
            values = dense(values, copies=4)
            linear = fit_linear(values, design, weights, _scale_groups(groups), self.penalty)
            return Model(self, groups, logistic=linear, limits=limits)
        fewest = fewest_in_a_leaf(design) if self.private else 1
        trees = RandomForest(recipe.n_trees, recipe.max_depth, data.n_jobs, fewest, self.most_drawn)
        if recipe.case_weight is None:
            return Model(recipe, groups, trees.fit(values, design, seed))
        return Model(recipe, groups, trees.grow(values, design, weights, seed))


def fewest_in_a_leaf(design: Design) -> int:
    """A tree draws two thirds of the subjects, so it could hardly split under 25 in fives."""
    return int(np.clip(design.n_subjects // 5, 1, FEWEST_DESCRIBED))


@stored
@dataclass(frozen=True)
class Model:
    """`recipe` holds the settings that tuning chose, if there was any."""

    recipe: Recipe
    groups: tuple[ColumnGroup, ...]
    forest: Forest | None = None
    logistic: Linear | None = None  # For a number, this is the linear regression.
    ranks: RankModel | None = None
    limits: tuple[float, ...] = ()  # The range that predictions of a number keep to.

    def __post_init__(self) -> None:
        width = sum(group.width for group in self.groups)
        if self.forest is not None:
            fits = self.forest.importance.size == width > self.forest.feature.max()
        elif self.ranks is not None:
            n_covariates = len(self.ranks.head.coefficients) - self.ranks.head.intercepts.size
            fits = self.ranks.scorer.steps.sizes.size + n_covariates == width
        else:
            fits = self.logistic is not None and len(self.logistic.coefficients) == width
        if not fits:
            raise ValueError("The model needs a forest or coefficients that fit its columns.")

    def predict(self, data: Profiles) -> np.ndarray:
        """Probabilities by sample and class, or a number for each sample."""
        if self.ranks is not None:
            predicted = self.ranks.predict(
                *_apart(self.groups, data), self.recipe.prior_score(data)
            )
        else:
            fitted = self.forest or self.logistic
            assert fitted is not None
            predicted = fitted.predict(side_by_side(self.groups, data))
        return predicted.clip(min(self.limits), max(self.limits)) if self.limits else predicted

    @property
    def has_consensus(self) -> bool:
        scorer = self.ranks and self.ranks.scorer
        return isinstance(scorer, CrossStudyRidge) and scorer.consensus is not None

    def as_prior(self, data: Profiles) -> np.ndarray:
        """A score that is higher for the second of two classes: the consensus, or the log odds."""
        scorer = self.ranks and self.ranks.scorer
        if isinstance(scorer, CrossStudyRidge) and self.has_consensus:
            return scorer.consensus_scores(_apart(self.groups, data)[0])
        return logit(self.predict(data)[:, 1].clip(SUREST, 1 - SUREST))


def _apart(
    groups: tuple[ColumnGroup, ...], profiles: Profiles
) -> tuple[sparse.csr_matrix, np.ndarray]:
    """The columns that are ranked, and any covariates, which are then the last group."""
    if groups[-1].name != COVARIATES:
        return sparse.csr_matrix(side_by_side(groups, profiles)), np.empty((len(profiles), 0))
    return sparse.csr_matrix(side_by_side(groups[:-1], profiles)), profiles.covariates


def _scale_groups(groups: tuple[ColumnGroup, ...]) -> np.ndarray:
    """A code for each column. Covariates have units of their own, so each stands alone."""
    starts = [(np.arange(group.width) == 0) | (group.name == COVARIATES) for group in groups]
    return np.concatenate(starts).cumsum() - 1
