"""Whether two tables go together, and what the first predicts of the second."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from q2_nonlinear.algorithms.held_out_links import Gradient, predict_features, shared_gradient
from q2_nonlinear.algorithms.ranked_tables import FEWEST_SUBJECTS, RankedTables, free_subjects
from q2_nonlinear.analyses.known_links import known_links
from q2_nonlinear.analyses.maps import other_variables
from q2_nonlinear.analyses.related_pairs import RelatedPairs, drawn_samples, related_pairs
from q2_nonlinear.analyses.two_tables import TwoTables
from q2_patterns.design.design import Split
from q2_patterns.design.significance import SIGNIFICANT, after_overall_test, benjamini_hochberg
from q2_patterns.inference.flip_test import flip_test
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.runtime.work import seeded
from q2_patterns.study import Decision, LeftOut, Record

FOLDS = 5  # As for the other held-out scores.
N_LEADERS, N_PREDICTIONS_KEPT = 8, 3
TIME_IGNORED = Decision(
    "time",
    "Time",
    "not allowed for",
    "`ignore_time` is set. If a subject's samples were taken over time, all that drifts in both "
    "tables counts as a link.",
    overruled_by="`time`",
)


@dataclass(frozen=True)
class RelationParameters:
    """As the record keeps them."""

    normalization: str
    are_variables: bool  # Whether the second table was columns of metadata.
    other_are_shares: bool
    folds: int
    has_blanks: bool


@stored
@dataclass(frozen=True)
class RelationTests:
    record: Record
    # test, p_value, z, verdict: the overall test, its two parts, and any without the confounders.
    rows: pd.DataFrame
    # By id: the held-out scores `table` and `other` along the gradient; and their correlation.
    gradient: pd.DataFrame
    gradient_r: float
    leaders: pd.DataFrame  # side ('table' or 'other'), feature, r: the features that follow it most
    variables: pd.DataFrame | None  # by id: the subjects and confounders

    def __post_init__(self) -> None:
        require_columns(self.rows, "tests", "test", "p_value", "verdict")
        require_columns(self.gradient, "gradient", "table", "other")
        require_columns(self.leaders, "leaders", "side", "feature", "r")

    @property
    def overall(self) -> pd.Series:
        return self.rows.iloc[0]

    @property
    def are_related(self) -> bool:
        return self.overall["verdict"] == "related"


@stored
@dataclass(frozen=True)
class Predictability:
    record: Record
    features: pd.DataFrame  # By id, the best first: r, p_value, q_value, samples.
    held_out: pd.DataFrame  # other_feature, id, predicted, observed: of the best few

    def __post_init__(self) -> None:
        require_columns(self.features, "features", "r", "p_value", "q_value")
        require_columns(self.held_out, "predictions", "other_feature", "predicted", "observed")

    @property
    def predicted(self) -> pd.DataFrame:
        return self.features[self.features["q_value"] <= SIGNIFICANT]


def relate(
    given: TwoTables,
    interactions: pd.DataFrame | None,
    taxonomy: pd.Series | None,
    ignore_time: bool,
    random_state: int,
    n_jobs: int | str,
) -> tuple[RelationTests, RelatedPairs, Predictability]:
    design = given.study.design
    tables = given.ranked_under(design)
    _require_something_to_test(given, tables)
    folds = design.folds(FOLDS, seeded(random_state, "folds"))
    ids = given.study.feature_ids[tables.x_features], given.other.ids[tables.y_features]
    record = _record(given, tables, random_state)
    if ignore_time and given.lacks_time:
        record = record.noting(decisions=[TIME_IGNORED])
    known = None if interactions is None else known_links(*ids, interactions, taxonomy)
    gradient = shared_gradient(tables, folds, n_jobs)
    tests = RelationTests(
        record,
        _test_rows(given, tables),
        pd.DataFrame(gradient.scores, given.study.index, ["table", "other"]),
        gradient.r,
        _leaders(gradient, *ids),
        other_variables(given.study),
    )
    pairs = related_pairs(given, tables, known, record, tests.are_related, n_jobs)
    predictability = _predictability(given, tables, folds, tests, n_jobs)
    has_links = tests.are_related or pairs.n_found or len(predictability.predicted)
    if has_links and given.lacks_time and not ignore_time:
        inferred = (
            " Nothing names the subjects, but many samples have a near twin, as those of one "
            "subject do. If no two share one, set `independent_samples`."
        )
        raise ValueError(
            "Give `time` if subjects were followed, or set `ignore_time` if their samples are of "
            "one time, as in cages, families or replicates. The tables are linked, but so is all "
            "that drifts with age or season." + (inferred if record.n_repeats else "")
        )
    return tests, pairs, predictability


def _require_something_to_test(given: TwoTables, tables: RankedTables) -> None:
    unit = "sample" if given.study.record.n_subjects is None else "subject"
    if free_subjects(tables.frame) < FEWEST_SUBJECTS - 1:
        raise ValueError(
            f"Give more {unit}s, or fewer confounders. Relating two tables takes {FEWEST_SUBJECTS} "
            f"{unit}s, and one more for each further level of a confounder: with fewer, even a "
            f"perfect match could be chance. There are {tables.design.n_subjects:,}."
        )
    other = "variable" if given.other.are_variables else "feature of the other table"
    for kept, noun in ((tables.x_features, "feature of the table"), (tables.y_features, other)):
        if not kept.size:
            raise ValueError(
                f"No {noun} can be tested. Give one that is known in {FEWEST_SUBJECTS} {unit}s, "
                "varies in five of them and a tenth of the samples, and is not fixed by the "
                "confounders."
            )


def _record(given: TwoTables, tables: RankedTables, random_state: int) -> Record:
    other, n_tested = given.other, tables.y_features.size
    reason = "too rare, or fixed by the confounders"
    untested = np.delete(other.ids, tables.y_features)
    left_out = [
        LeftOut("feature", reason, tuple(np.delete(given.study.feature_ids, tables.x_features))),
        LeftOut(
            "variable" if other.are_variables else "other feature",
            "too rare, too often blank, or fixed by the confounders",
            tuple(sorted([*other.rare_ids, *untested])),
        ),
    ]
    has_blanks = any(part.rows.size < tables.frame.size for part in tables.parts)
    others = "variables" if other.are_variables else "features of the other table"
    record = given.study.record.noting(
        {
            "features tested": f"{tables.x_features.size:,}",
            f"{others} tested": f"{n_tested:,}",
            "seed of the folds": random_state,
        },
        parameters=RelationParameters(
            given.normalization, other.are_variables, other.are_shares, FOLDS, has_blanks
        ),
        left_out=left_out,
    )
    return replace(record, least_p=2.0 ** (1 - min(tables.design.n_subjects, 1000)))


def _test_rows(given: TwoTables, tables: RankedTables) -> pd.DataFrame:
    plain, whitened = tables.kernels
    tested = {"overall": tables.kernels, "main gradients": [plain], "all gradients": [whitened]}
    if unadjusted := tables.design.ignoring_confounders(given.ranked_under):
        tested["without the confounders"] = unadjusted.kernels
    tests = [flip_test(kernels) for kernels in tested.values()]
    p_values = np.array([test.p_value for test in tests])
    return pd.DataFrame(
        {
            "test": list(tested),
            "p_value": p_values,
            "z": [test.z for test in tests],
            "verdict": np.where(p_values <= SIGNIFICANT, "related", "no evidence").astype(object),
        }
    )


def _leaders(gradient: Gradient, feature_ids: np.ndarray, other_ids: np.ndarray) -> pd.DataFrame:
    def most_of(side: str, ids: np.ndarray, r: np.ndarray) -> pd.DataFrame:
        best = np.argsort(-np.abs(r).round(10), kind="stable")[:N_LEADERS]
        return pd.DataFrame({"side": side, "feature": ids[best], "r": r[best]})

    sides = [
        most_of("table", feature_ids, gradient.x_correlations),
        most_of("other", other_ids, gradient.y_correlations),
    ]
    return pd.concat(sides, ignore_index=True)


def _predictability(
    given: TwoTables,
    tables: RankedTables,
    folds: list[Split],
    tests: RelationTests,
    n_jobs: int | str,
) -> Predictability:
    found, ids = predict_features(tables, folds, n_jobs), given.other.ids[tables.y_features]
    q_values = after_overall_test(benjamini_hochberg(found.p_values), tests.are_related)
    n_samples = (~np.isnan(found.observed)).sum(axis=0)
    features = pd.DataFrame(
        {"r": found.r, "p_value": found.p_values, "q_value": q_values, "samples": n_samples},
        pd.Index(ids, name="id"),
    )
    order = np.lexsort((-found.r.round(10), q_values > SIGNIFICANT))
    rows, best = drawn_samples(tables.frame.size), order[:N_PREDICTIONS_KEPT]
    held_out = {"other_feature": ids[best].repeat(rows.size)}
    held_out["id"] = np.tile(given.study.sample_ids[rows], best.size)
    for name, values in (("predicted", found.predicted), ("observed", found.observed)):
        standardized = values[:, best] / np.maximum(np.nanstd(values[:, best], axis=0), 1e-300)
        held_out[name] = standardized[rows].T.ravel()
    return Predictability(tests.record, features.iloc[order], pd.DataFrame(held_out).dropna())
