"""Do the groups differ, and in which features?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import skbio
from scipy import sparse

from q2_nonlinear.analyses.effects import (
    FeatureEffects,
    Scaled,
    clearest_first,
    feature_table,
    priority,
    relative_to_typical,
)
from q2_nonlinear.analyses.trajectories import draws_of_change
from q2_patterns.data.normalization import sample_totals
from q2_patterns.design.design import Design
from q2_patterns.design.draws import Draws
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.inference.feature_tests import linear_tests, mid_ranks
from q2_patterns.linalg.pca import leading_components
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.runtime.work import seeded
from q2_patterns.study import Record, Study

if TYPE_CHECKING:
    from q2_nonlinear.analyses.community import Community, Shuffling

MOST_CLASSES_IN_PAIRS = 12
N_DRAWN, N_AXES = 6, 3


@stored
@dataclass(frozen=True)
class CommunityTests:
    record: Record
    # A row per test, the overall one first: test, kind, p_value, q_value, r2, pseudo_f, verdict.
    # The kinds are overall, part, dispersion, pair, time and unadjusted. The verdicts are
    # "differs", "no evidence" and "cannot tell".
    rows: pd.DataFrame
    # Each class's mean distance to its centroid.
    spread: dict[str, float]
    axes: pd.DataFrame  # by id: principal components, for a page to draw the samples on
    explained: np.ndarray
    metadata: pd.DataFrame  # by id: the outcome, then subjects, time and confounders

    def __post_init__(self) -> None:
        require_columns(self.rows, "tests", "test", "kind", "p_value", "r2", "verdict")
        if list(self.rows["kind"][:1]) != ["overall"]:
            raise ValueError("The overall test must come first.")

    @property
    def overall(self) -> pd.Series:
        return self.rows.iloc[0]

    def of_kind(self, kind: str) -> pd.DataFrame:
        return self.rows[self.rows["kind"] == kind]


def associate(
    study: Study,
    *,
    normalization: str = "relative",
    depth: str = "match",
    matrices: Mapping[str, skbio.DistanceMatrix] | None = None,
    time: str | None = None,
    permutations: int = 999,
    random_state: int = 0,
    n_jobs: int | str = 1,
) -> tuple[CommunityTests, FeatureEffects]:
    """`time` names a column of the study's `variables`."""
    from q2_nonlinear.analyses.community import Community, Shuffling

    poles = _poles(study)
    values = sparse.csr_matrix(study.normalized(normalization))
    reads = study.unthinned.reads if study.unthinned else None
    depths = None if reads is None else sample_totals(reads)
    proportions = normalization == "relative"
    samples = Community(study.sample_ids, values, proportions, matrices or {}, depths)
    shuffling = Shuffling(permutations, random_state, n_jobs)
    record = study.record.noting(
        {"normalisation": normalization, "seed": random_state},
        parameters={"normalization": normalization, "depth": depth, "time": time or ""},
    )
    study, times, changes = replace(study, record=record), None, None
    if study.variables is not None and time is not None:
        times = study.variables[time]
        changes = draws_of_change(times, study.design, permutations, seeded(random_state, "time"))
    tests = _community_tests(study, samples, times, changes, shuffling)
    study = replace(study, record=tests.record)
    return tests, _effects(study, samples, poles, times, changes, shuffling)


def _poles(study: Study) -> tuple[str, ...]:
    if study.design.numeric:
        return f"high {study.record.column}", f"low {study.record.column}"
    classes = study.design.classes
    return (
        tuple(classes.names[c] for c in classes.positive_order) if len(classes.names) == 2 else ()
    )


def _community_tests(
    study: Study,
    samples: "Community",
    times: pd.Series | None,
    changes: Draws | None,
    shuffling: "Shuffling",
) -> CommunityTests:
    from q2_nonlinear.analyses.community import CombinedTest, pairwise_tests

    design = study.design
    test = CombinedTest(samples, design, shuffling)
    rows, spread = [test.overall("overall", "overall"), *test.parts()], {}
    if not design.numeric:
        rows.append(test.dispersion())
        spread = test.spread
        if 2 < len(design.class_names) <= MOST_CLASSES_IN_PAIRS:
            rows += pairwise_tests(samples, design, shuffling)
    if changes is not None:
        over_time = CombinedTest(samples, design, shuffling, changes)
        rows.append(over_time.overall("change over time", "time"))
    if unadjusted := design.ignoring_confounders(lambda d: CombinedTest(samples, d, shuffling)):
        rows.append(unadjusted.overall("overall, without confounders", "unadjusted"))

    drawn = study.normalized("log-relative") if samples.proportions else samples.values
    components = leading_components(drawn, True, N_AXES, shuffling.n_jobs)
    axes = pd.DataFrame(components.scores, study.index).rename(columns=lambda k: f"PC{k + 1}")
    record = study.record.noting(validation=test.draws.description)
    metadata = _metadata(study, times)
    return CommunityTests(
        record, _with_verdicts(rows), spread, axes, components.explained, metadata
    )


def _with_verdicts(rows: list[dict]) -> pd.DataFrame:
    table = pd.DataFrame(rows).reindex(
        columns=["test", "p_value", "r2", "pseudo_f", "q_value", "kind", "can_tell"]
    )
    can_tell = table.pop("can_tell")
    differs = table["q_value"].fillna(table["p_value"]) <= SIGNIFICANT
    verdicts = np.select([~can_tell, differs], ["cannot tell", "differs"], "no evidence")
    return table.assign(verdict=verdicts.astype(object))


def _outcome(study: Study) -> np.ndarray:
    return study.design.labels if study.design.numeric else study.classes.values


def _metadata(study: Study, times: pd.Series | None) -> pd.DataFrame:
    columns = {study.record.column: _outcome(study)}
    if subjects := study.labels.get("subjects"):
        columns[subjects.column or "subject (inferred)"] = subjects.values
    for values in [*([] if times is None else [times]), *dict(study.confounders).values()]:
        columns.setdefault(values.name, values.to_numpy())
    return pd.DataFrame(columns, study.index)


def _effects(
    study: Study,
    samples: "Community",
    poles: tuple[str, ...],
    times: pd.Series | None,
    changes: Draws | None,
    shuffling: "Shuffling",
) -> FeatureEffects:
    design, scaled = study.design, Scaled(samples.values, samples.values, False)
    if samples.proportions:
        may_thin = study.record.parameters["depth"] == "match"
        scaled = relative_to_typical(study, samples.common(), may_thin)
    settings = shuffling.permutations, shuffling.random_state, shuffling.n_jobs
    features = feature_table(scaled, design, poles, *settings)
    features = features.set_axis(pd.Index(study.feature_ids, name="id"))
    unadjusted = design.ignoring_confounders(lambda d: feature_table(scaled, d, poles, *settings))
    if unadjusted is not None:
        features["unadjusted_q_value"] = unadjusted["q_value"].to_numpy()
    by_sample = pd.DataFrame({"outcome": _outcome(study)}, study.index)
    drawn: list[str] = []
    if changes is not None and times is not None:
        weights = priority(features["prevalence"].to_numpy())
        tests = linear_tests(mid_ranks(scaled.tested), changes, shuffling.n_jobs, weights)
        features["time_q_value"] = tests.q_values
        drawn += list(study.feature_ids[np.argsort(-tests.statistics, kind="stable")[:N_DRAWN]])
        by_sample = by_sample.assign(subject=study.labels["subjects"].values, time=times.to_numpy())
    features = clearest_first(features, scaled, design)
    sides = features["higher_in"].drop_duplicates().index[:N_DRAWN]
    drawn = list(dict.fromkeys([*features.index[:N_DRAWN], *sides, *drawn]))
    shown = samples.values[:, pd.Index(study.feature_ids).get_indexer(drawn)].toarray()
    return FeatureEffects(
        record=study.record,
        features=features,
        poles=poles,
        step=_step(design),
        fold_changes=samples.proportions,
        samples=by_sample,
        abundances=pd.DataFrame(shown, study.index, drawn),
    )


def _step(design: Design) -> float | None:
    return float(design.labels.std(ddof=1)) if design.numeric else None
