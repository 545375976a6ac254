"""Do the groups differ, and in which taxa?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import skbio

from q2_nonlinear.analyses.contrasts import Scale
from q2_nonlinear.analyses.diversity import Diversity
from q2_nonlinear.analyses.effects import AssociationSettings, FeatureEffects
from q2_nonlinear.analyses.modifiers import Modifier, Time
from q2_nonlinear.analyses.taxon_table import TaxonTable
from q2_patterns.data.normalization import sample_totals
from q2_patterns.design.draws import Draws
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.linalg.pca import leading_components
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.study import Record, Study

if TYPE_CHECKING:
    from q2_nonlinear.analyses.community import Community, Shuffling

MOST_CLASSES_IN_PAIRS = 12
N_AXES = 3


@stored
@dataclass(frozen=True)
class CommunityTests:
    record: Record
    # A row per test, the overall one first: test, kind, p_value, q_value, r2, pseudo_f, verdict.
    # The kinds are overall, part, dispersion, pair, time, interaction, unadjusted and diversity,
    # whose rows also have a measure, contrast, effect, lower and upper. The verdicts are "differs",
    # "no evidence" and "cannot tell".
    rows: pd.DataFrame
    # Each class's mean distance to its centroid.
    spread: dict[str, float]
    axes: pd.DataFrame  # by id: principal components, for a page to draw the samples on
    explained: np.ndarray
    metadata: pd.DataFrame  # by id: the outcome, then subjects, time and confounders
    diversity: pd.DataFrame | None = None  # by id: a column for each measure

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
    settings: AssociationSettings,
    *,
    taxonomy: pd.Series | None = None,
    matrices: Mapping[str, skbio.DistanceMatrix] | None = None,
    permutations: int = 999,
    random_state: int = 0,
    n_jobs: int | str = 1,
) -> tuple[CommunityTests, FeatureEffects]:
    """The time is among the study's `variables`; a modifier and the studies are confounders."""
    from q2_nonlinear.analyses.community import Shuffling

    shuffling = Shuffling(permutations, random_state, n_jobs)
    shown = {"normalisation": settings.normalization, "seed": random_state}
    study = replace(study, record=study.record.noting(shown, parameters=settings))
    modifiers = _modifiers(study, settings)
    interactions = [(one, one.require_testable(study.design, shuffling)) for one in modifiers]

    table = TaxonTable(study, settings.normalization, taxonomy, shuffling)
    studies = study.confounders[settings.studies].astype(str) if settings.studies else None
    effects = table.effects(modifiers, studies)
    contrasts, scale, record = table.contrasts, table.scale, effects.record
    del table  # The community's tests need the memory.

    samples = _community(study, scale, matrices or {})
    rows, spread, validation = _community_rows(study, samples, interactions, shuffling)
    diversity = None
    if scale is not Scale.TRANSFORMED and not study.kind.are_logs:
        diversity = Diversity.of(study)
        rows += diversity.tests(contrasts, shuffling)
        record = record.noting(decisions=diversity.thinnings)
    record = record.noting(validation=validation)

    drawn = study.normalized("log-relative") if samples.proportions else samples.values
    components = leading_components(drawn, True, N_AXES, n_jobs)
    tests = CommunityTests(
        record=record,
        rows=_with_verdicts(rows),
        spread=spread,
        axes=pd.DataFrame(components.scores, study.index).rename(columns=lambda k: f"PC{k + 1}"),
        explained=components.explained,
        metadata=_metadata(study, effects, modifiers),
        diversity=None if diversity is None else diversity.samples,
    )
    return tests, replace(effects, record=record)


def _modifiers(study: Study, settings: AssociationSettings) -> list[Modifier]:
    modifiers: list[Modifier] = []
    if settings.time and study.variables is not None:
        modifiers.append(Time(study.variables[settings.time]))
    if settings.modifier:
        modifiers.append(Modifier(study.confounders[settings.modifier]))
    return modifiers


def _community(
    study: Study, scale: Scale, matrices: Mapping[str, skbio.DistanceMatrix]
) -> "Community":
    from q2_nonlinear.analyses.community import Community

    reads = study.unthinned.reads if study.unthinned else None
    depths = None if reads is None else sample_totals(reads)
    # Bray-Curtis serves for amounts as it does for shares. Logs are compared as they are.
    are_abundances = scale is not Scale.TRANSFORMED and not study.kind.are_logs
    values = scale.values(study) if are_abundances else study.counts
    return Community(study.sample_ids, values, are_abundances, matrices, depths)


def _community_rows(
    study: Study,
    samples: "Community",
    interactions: list[tuple[Modifier, Draws]],
    shuffling: "Shuffling",
) -> tuple[list[dict], dict[str, float], str]:
    """Also each class's spread, and how the draws were made."""
    from q2_nonlinear.analyses.community import CombinedTest, pairwise_tests

    design = study.design
    test = CombinedTest(samples, design, shuffling)
    rows, spread = [test.overall("overall", "overall"), *test.parts()], {}
    if not design.numeric:
        rows.append(test.dispersion())
        spread = test.spread
        if 2 < len(design.class_names) <= MOST_CLASSES_IN_PAIRS:
            rows += pairwise_tests(samples, design, shuffling)
    for modifier, draws in interactions:
        rows.append(CombinedTest(samples, design, shuffling, draws).overall(*modifier.test))
    if unadjusted := design.ignoring_confounders(lambda d: CombinedTest(samples, d, shuffling)):
        rows.append(unadjusted.overall("overall, without confounders", "unadjusted"))
    return rows, spread, test.draws.description


def _with_verdicts(rows: list[dict]) -> pd.DataFrame:
    given = pd.DataFrame(rows)
    table = given.reindex(columns=["test", "p_value", "r2", "pseudo_f", "q_value", "kind"])
    differs = table["q_value"].fillna(table["p_value"]) <= SIGNIFICANT
    verdicts = np.select([~given["can_tell"], differs], ["cannot tell", "differs"], "no evidence")
    names = given.reindex(columns=["measure", "contrast"]).astype(object)
    sizes = given.reindex(columns=["effect", "lower", "upper"])
    return table.assign(verdict=verdicts.astype(object)).join(
        [names.where(names.notna(), ""), sizes]
    )


def _metadata(study: Study, effects: FeatureEffects, modifiers: list[Modifier]) -> pd.DataFrame:
    columns = {study.record.column: effects.samples["outcome"].to_numpy()}
    if subjects := study.labels.get("subjects"):
        columns[subjects.column or "subject (inferred)"] = subjects.values
    for values in [*(modifier.values for modifier in modifiers), *dict(study.confounders).values()]:
        columns.setdefault(values.name, values.to_numpy())
    return pd.DataFrame(columns, study.index)
