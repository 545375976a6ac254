"""Runs a scan of ordinations, or one shard of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import skbio

from q2_nonlinear.algorithms.settings import (
    ABUNDANCE_METRICS,
    METHODS,
    OrdinationGrid,
    Setting,
)
from q2_nonlinear.analyses.lda import LDABaseline, lda_baseline
from q2_nonlinear.analyses.ordination import as_ordination, open_distances
from q2_nonlinear.analyses.scorer import ScanContext, Scored, ScoreSettings, StudyScorer
from q2_nonlinear.analyses.separability import Separability, ranked, summarize
from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.runtime.messages import naming_samples
from q2_patterns.runtime.shards import require_all_shards, tasks_of_shard
from q2_patterns.runtime.stored import stored, stored_as
from q2_patterns.runtime.work import progress
from q2_patterns.study import LeftOut, Record, Study

# Emperor opens in three dimensions, so the delivered ordination has a third axis where it can.
DELIVERED_AXES = 3


@dataclass(frozen=True)
class ScanParameters:
    """What a scan tried, as its record keeps it."""

    methods: tuple[str, ...]
    normalizations: tuple[str, ...]


@stored
@dataclass(frozen=True)
class ScanShard:
    shard: int
    n_shards: int
    fingerprint: str
    scored: tuple[Scored, ...]
    context: ScanContext = field(metadata=stored_as("trial"))
    lda: LDABaseline | None = field(metadata=stored_as("foil"))


def scan(
    study: Study,
    grid: OrdinationGrid,
    matrices: Mapping[str, skbio.DistanceMatrix],
    scoring: ScoreSettings,
    shard: int = 0,
    n_shards: int = 1,
    n_jobs: int = 1,
) -> ScanShard:
    given = {name: open_distances(matrix, study.sample_ids) for name, matrix in matrices.items()}
    settings, record = _plan(grid, study, list(matrices))
    scorer = StudyScorer(study, scoring, n_jobs, any_given=bool(matrices))
    context = scorer.context(record)

    # Settings with one normalisation and metric share their distances and their tree.
    families: dict[tuple[str | None, str], dict[int, Setting]] = {}
    for place, setting in enumerate(settings):
        families.setdefault((setting.normalization, setting.metric), {})[place] = setting
    tasks: list[Any] = [*families.values(), "references"]
    if scorer.suits_whole_table:
        tasks.append("lda")
    scored, lda, main = [], None, grid.normalizations[0]
    with naming_samples(study.sample_ids):
        for task in progress(tasks_of_shard(tasks, shard, n_shards), "Scan"):
            if task == "references":
                scored += scorer.references(study, main)
            elif task == "lda":
                lda = lda_baseline(study, main, scoring.random_state, n_jobs)
            else:
                scored += _score_family(task, study, given, scorer, scoring, n_jobs)

    digest = fingerprint(*(m.data for m in matrices.values()), settings, scoring, context.record)
    return ScanShard(shard, n_shards, digest, tuple(scored), context, lda)


def merge(shards: Sequence[ScanShard]) -> tuple[skbio.OrdinationResults, Separability]:
    """The best ordination of a whole scan, and the scores of all."""
    require_all_shards((part.shard, part.n_shards, part.fingerprint) for part in shards)
    context, scored = shards[0].context, [one for part in shards for one in part.scored]
    lda = next((part.lda for part in shards if part.lda), None)
    best = ranked(scored, context.measure)[0]
    assert best.axes is not None
    pcoa = as_ordination(best.name, context.classes.index.to_numpy(), best.axes)
    return pcoa, summarize(context, scored, lda)


def _score_family(
    family: Mapping[int, Setting],
    study: Study,
    given: Mapping[str, Any],
    scorer: StudyScorer,
    scoring: ScoreSettings,
    n_jobs: int,
) -> list[Scored]:
    from q2_nonlinear.algorithms.ordinations import ordinations

    settings, dimensions = list(family.values()), scoring.number_of_dimensions
    normalization = settings[0].normalization
    found = ordinations(
        study.normalized(normalization) if normalization else given[settings[0].metric],
        settings,
        dimensions,
        spare_axes=max(DELIVERED_AXES - dimensions, 0),
        random_state=scoring.random_state,
        n_jobs=n_jobs,
    )
    return [
        replace(
            scorer.scored(setting.name, setting.kind, axes),
            normalization=normalization if setting.heeds_scale else None,
            place=place,
        )
        for (place, setting), axes in zip(family.items(), found, strict=True)
    ]


def _plan(
    grid: OrdinationGrid, study: Study, supplied: Sequence[str]
) -> tuple[list[Setting], Record]:
    """The settings that this table allows, and the record of them."""
    from q2_nonlinear.algorithms.ordinations import require_room

    if supplied and not {"mce", "pcoa"} & set(grid.methods):
        raise ValueError("Only MCE and PCoA use `distance_matrices`. Add one of them to `methods`.")
    wanted = grid.settings(study.sample_ids.size, supplied)
    signed = study.counts.data.min() < 0
    unfit = [s for s in wanted if signed and s.normalization and s.metric in ABUNDANCE_METRICS]
    settings = [setting for setting in wanted if setting not in unfit]
    if not settings:
        raise ValueError(
            "No ordination of the grid suits this table. `neighbors` and `perplexities` must be "
            f"below the number of samples, {study.sample_ids.size:,}, and Bray-Curtis, Jaccard "
            "and Hellinger need values that are not negative."
        )
    used = {setting.method for setting in settings}
    require_room(used, study.sample_ids.size)
    methods = [method for method in METHODS if method in used]
    record = study.record.noting(
        {
            "ordinations compared": len(settings),
            "methods": ", ".join(METHODS[method] for method in methods),
            "normalisations": ", ".join(grid.normalizations),
        },
        parameters=ScanParameters(tuple(methods), tuple(grid.normalizations)),
        left_out=[LeftOut("ordination", "unfit for negative values", tuple(s.name for s in unfit))],
    )
    return settings, record
