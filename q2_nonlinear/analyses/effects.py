"""How much each feature changes with the outcome, relative to the typical feature."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from q2_nonlinear.algorithms import fold_changes
from q2_patterns.design.design import Design
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.inference.feature_tests import explained, higher_in, linear_tests, mid_ranks
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.runtime.work import seeded
from q2_patterns.study import Record, Study

# The share of the samples from which a feature counts as common.
COMMON = 0.1
# With fewer common features none is typical, and changes are those of proportions.
FEWEST_FOR_A_TYPICAL = 5
FEW_SUBJECTS = 13
COLUMNS = ("effect", "lower", "upper", "p_value", "q_value", "higher_in", "prevalence")


@stored
@dataclass(frozen=True)
class FeatureEffects:
    record: Record
    # By id, the surest first: `COLUMNS`, `statistic`, and any `unadjusted_q_value` and
    # `time_q_value`.
    features: pd.DataFrame
    # Where a positive and a negative effect are higher. With more than two classes there are no
    # poles, and an effect compares the class `higher_in` with all the others.
    poles: tuple[str, ...]
    # For a number, the rise that an effect refers to: one standard deviation.
    step: float | None
    # Whether effects are log2 changes. If not, they are differences in the table's own units.
    fold_changes: bool
    samples: pd.DataFrame  # by id: outcome, and with a time also subject and time
    # By sample id, the values of the few features that a page draws.
    abundances: pd.DataFrame

    def __post_init__(self) -> None:
        require_columns(self.features, "effects", *COLUMNS)
        require_columns(self.samples, "samples", "outcome")

    @property
    def discoveries(self) -> pd.DataFrame:
        return self.features[self.features["q_value"] <= SIGNIFICANT]

    @property
    def confounded(self) -> pd.DataFrame:
        """The features that stand out without the confounders, and not with them."""
        unadjusted = self.features.get("unadjusted_q_value", self.features["q_value"])
        lost = (unadjusted <= SIGNIFICANT) & (self.features["q_value"] > SIGNIFICANT)
        return self.features.loc[unadjusted[lost].sort_values(kind="stable").index]

    @property
    def changing_differently(self) -> pd.DataFrame:
        found = self.features[self.features["time_q_value"] <= SIGNIFICANT]
        return found.sort_values("time_q_value", kind="stable")


@dataclass(frozen=True)
class Scaled:
    """Values for estimating effects, and the same for testing them, perhaps from fewer reads."""

    values: sparse.csr_matrix
    tested: sparse.csr_matrix
    as_folds: bool


def relative_to_typical(study: Study, common: np.ndarray, may_thin: bool) -> Scaled:
    """Abundances scaled so that the typical feature is the same in every sample."""
    proportions, design = study.normalized("relative"), study.design
    sizes = _typical_sizes(proportions[:, common], design)
    values = sparse.csr_matrix(sparse.diags(1 / sizes) @ proportions)
    # A bloom leaves fewer reads for all the rest, which then go unseen as in a shallower sample.
    thinning = study.matched("the tests of single features", sizes=sizes) if may_thin else None
    if thinning is None:
        return Scaled(values, values, True)
    tested = sparse.diags(1 / thinning.depths) @ thinning.reads
    return Scaled(values, sparse.csr_matrix(tested), True)


def _typical_sizes(common: sparse.csr_matrix, design: Design) -> np.ndarray:
    """How many times its usual proportion the typical feature has in each sample."""
    if common.shape[1] < FEWEST_FOR_A_TYPICAL:
        return np.ones(design.size)
    sizes = fold_changes.median_quotients(common)
    # A sample's median still leans a little towards the features that do change.
    for predictor in _predictors(design):
        shared = _seen_on_both_sides(common, predictor)
        enough = shared.sum() >= max(FEWEST_FOR_A_TYPICAL, shared.size / 2)
        if enough and fold_changes.estimable(predictor, design.frame):
            # Only plain means stay true down to single reads.
            scaled = sparse.diags(1 / sizes) @ common[:, shared]
            changes = fold_changes.log2_changes(scaled, predictor, design.frame, power=1)
            sizes *= 2 ** (changes.typical() * (predictor - predictor.mean()))
    return sizes


def _predictors(design: Design) -> Iterator[np.ndarray]:
    if design.numeric:
        yield _standard_scores(design.labels)
        return
    count = len(design.class_names)
    yield from ((design.labels == code).astype(float) for code in range(count if count > 2 else 1))


def _seen_on_both_sides(values: sparse.csr_matrix, predictor: np.ndarray) -> np.ndarray:
    above = predictor > predictor.mean()
    return (values[above].getnnz(axis=0) > 0) & (values[~above].getnnz(axis=0) > 0)


def _standard_scores(numbers: np.ndarray) -> np.ndarray:
    return (numbers - numbers.mean()) / numbers.std(ddof=1)


def priority(prevalence: np.ndarray) -> np.ndarray:
    """Rare features need more evidence, or thousands of them would drown the common ones."""
    return np.minimum(prevalence / COMMON, 1) ** 0.25


def feature_table(
    scaled: Scaled,
    design: Design,
    poles: tuple[str, ...],
    permutations: int,
    random_state: int,
    n_jobs: int | str,
) -> pd.DataFrame:
    """A row for each feature, in their order. `poles` are those of `FeatureEffects`."""
    values, rng = scaled.values, seeded(random_state, "shuffles")
    prevalence, ranks = values.getnnz(axis=0) / design.size, mid_ranks(scaled.tested)
    tests = linear_tests(ranks, design.draws(permutations, rng), n_jobs, priority(prevalence))
    ends = {"ends": (poles[1], poles[0])} if design.numeric else {}
    table = pd.DataFrame(np.nan, range(values.shape[1]), COLUMNS[:3]).assign(
        p_value=tests.p_values,
        q_value=tests.q_values,
        higher_in=higher_in(values, design, **ends),
        prevalence=prevalence,
        statistic=tests.statistics,
    )
    estimate = fold_changes.log2_changes if scaled.as_folds else fold_changes.differences
    for columns, predictor in _comparisons(design, poles, table["higher_in"].to_numpy()):
        if columns.size and fold_changes.estimable(predictor, design.frame):
            found = estimate(values[:, columns], predictor, design.frame)
            table.iloc[columns, :3] = np.column_stack([found.effects, *found.interval()])
    if poles:
        # Ranks and means may point opposite ways. Such a feature has no direction to report.
        by_effect = np.select([table["effect"] > 1e-9, table["effect"] < -1e-9], poles, "")
        table.loc[table["higher_in"] != by_effect, "q_value"] = 1.0
        table["higher_in"] = by_effect.astype(object)
    return table


def clearest_first(table: pd.DataFrame, scaled: Scaled, design: Design) -> pd.DataFrame:
    clarity, q_values = table["statistic"].to_numpy(), table["q_value"].to_numpy()
    if design.frame.size < min(design.size, FEW_SUBJECTS):
        # Among so few means hundreds of features separate perfectly, so the samples decide.
        each = Design.of(design.outcome or design.size).frame
        clarity = explained(mid_ranks(scaled.tested), each)(each.observed[np.newaxis])[0]
        q_values = q_values > SIGNIFICANT
    # Rounding lets the order of ids, not of sums, decide between equal statistics.
    return table.iloc[np.lexsort((-clarity.round(8), q_values))]


def _comparisons(
    design: Design, poles: tuple[str, ...], highest: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Features, and the predictor that their effects refer to."""
    if design.numeric:
        yield np.arange(highest.size), _standard_scores(design.labels)
        return
    highest = np.where(highest == "", design.class_names[0], highest)
    for name in poles[:1] or design.class_names:
        features = np.arange(highest.size) if poles else np.flatnonzero(highest == name)
        yield features, (design.labels == design.class_names.index(name)).astype(float)
