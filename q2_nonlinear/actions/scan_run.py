"""Runs a scan of ordinations, or one shard of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import biom
import skbio
from qiime2 import MetadataColumn

from q2_nonlinear.actions.ordination import open_distances
from q2_nonlinear.actions.scoring import Scorer
from q2_nonlinear.algorithms.foil import discriminant_foil
from q2_nonlinear.algorithms.settings import (
    ABUNDANCE_METRICS,
    GRIDS,
    LINEAR_METHODS,
    METHODS,
    Grid,
    Setting,
)
from q2_nonlinear.artifacts.scan import ScanShard, Scored
from q2_patterns.plugin.parameters import names_for
from q2_patterns.plugin.sharding import tasks_of_shard
from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.runtime.messages import naming_samples
from q2_patterns.runtime.work import progress
from q2_patterns.study import LeftOut, Record, Study, open_study

# Emperor opens in three dimensions, so the delivered ordination has a third axis where it can.
DELIVERED_AXES = 3


@dataclass(frozen=True)
class Scan:
    """The arguments of `compare_ordinations`."""

    table: biom.Table
    metadata: MetadataColumn
    distance_matrices: Sequence[skbio.DistanceMatrix] | None
    subjects: MetadataColumn | None
    names: Sequence[str] | None
    grid: str
    methods: Sequence[str] | None
    normalizations: Sequence[str] | None
    metrics: Sequence[str] | None
    neighbors: Sequence[int] | None
    perplexities: Sequence[float] | None
    positive_classes: Sequence[str] | None
    measure: str
    number_of_dimensions: int
    permutations: int
    random_state: int
    missing_samples: str
    n_jobs: int
    shard: int = 0
    n_shards: int = 1

    def run(self) -> ScanShard:
        grid, matrices = self._grid(), self._matrices()
        study = open_study(
            self.table,
            self.metadata,
            self.subjects,
            normalization=grid.normalizations,
            missing_samples=self.missing_samples,
            also_in={f"the distances {name!r}": matrix.ids for name, matrix in matrices.items()},
        )
        given = {name: open_distances(m, study.sample_ids) for name, m in matrices.items()}
        settings, record = _plan(grid, study, list(matrices))
        scorer = Scorer(
            study, self.positive_classes, self.permutations, self.random_state, self.n_jobs
        )
        trial = scorer.trial(record, self.measure, self.number_of_dimensions)

        # Settings with one normalisation and metric share their distances and their tree.
        families: dict[tuple[str | None, str], dict[int, Setting]] = {}
        for place, setting in enumerate(settings):
            families.setdefault((setting.normalization, setting.metric), {})[place] = setting
        tasks: list[Any] = [*families.values(), "references", "foil"]
        scored, foil, main = [], None, grid.normalizations[0]
        with naming_samples(study.sample_ids):
            for task in progress(tasks_of_shard(tasks, self.shard, self.n_shards), "Scan"):
                if task == "references":
                    scored += scorer.references(study, main)
                elif task == "foil":
                    data = study.counts, main, study.classes.codes, study.subjects
                    foil = discriminant_foil(*data, self.random_state, self.n_jobs)
                else:
                    scored += self._score_family(task, study, given, scorer)

        inputs = study.counts, study.sample_ids, study.classes.codes, scorer.shuffles.labels
        digest = fingerprint(
            *inputs, *(m.data for m in matrices.values()), settings, self.measure, trial.record
        )
        return ScanShard(self.shard, self.n_shards, digest, trial, tuple(scored), foil)

    def _grid(self) -> Grid:
        lists = {part: getattr(self, part) for part in vars(GRIDS[self.grid])}
        chosen = {part: tuple(dict.fromkeys(values)) for part, values in lists.items() if values}
        return replace(GRIDS[self.grid], **chosen)

    def _matrices(self) -> dict[str, skbio.DistanceMatrix]:
        matrices = self.distance_matrices or []
        names = names_for(self.names, len(matrices), "matrix", "matrices")
        return dict(zip(names, matrices, strict=True))

    def _score_family(
        self, family: Mapping[int, Setting], study: Study, given: Mapping[str, Any], scorer: Scorer
    ) -> list[Scored]:
        from q2_nonlinear.algorithms.ordinations import ordinations

        settings, dimensions = list(family.values()), self.number_of_dimensions
        normalization = settings[0].normalization
        found = ordinations(
            study.normalized(normalization) if normalization else given[settings[0].metric],
            settings,
            dimensions,
            spare_axes=max(DELIVERED_AXES - dimensions, 0),
            random_state=self.random_state,
            n_jobs=self.n_jobs,
        )
        return [
            Scored(
                setting.name,
                "linear" if setting.method in LINEAR_METHODS else "nonlinear",
                scorer.score(axes.coordinates[:, :dimensions]),
                axes,
                normalization if setting.heeds_scale else None,
                place,
            )
            for (place, setting), axes in zip(family.items(), found, strict=True)
        ]


def _plan(grid: Grid, study: Study, supplied: Sequence[str]) -> tuple[list[Setting], Record]:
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
    record = study.record.noting(
        {
            "ordinations compared": len(settings),
            "methods": ", ".join(name for method, name in METHODS.items() if method in used),
            "normalisations": ", ".join(grid.normalizations),
            "normalisation of the whole table": grid.normalizations[0],
        },
        left_out=[LeftOut("ordination", "unfit for negative values", tuple(s.name for s in unfit))],
    )
    return settings, record
