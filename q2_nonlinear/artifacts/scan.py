"""A part of a scan of ordinations, before the parts are ranked together."""

from dataclasses import dataclass

import pandas as pd
from qiime2.plugin import SemanticType

from q2_nonlinear.algorithms.foil import Foil
from q2_nonlinear.algorithms.ranking import Separation
from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.linalg.spectra import Axes
from q2_patterns.plugin.registry import Registry
from q2_patterns.results.stored import require_columns
from q2_patterns.study import Record

OrdinationScanShard = SemanticType("OrdinationScanShard")


@dataclass(frozen=True)
class Scored:
    """An ordination or, with no `axes`, a reference."""

    name: str
    kind: str
    separation: Separation
    axes: Axes | None = None
    normalization: str | None = None
    place: int = 0  # In the scan's grid; it settles the last ties.


@dataclass(frozen=True)
class Trial:
    """What all the scores of a run have in common."""

    classes: pd.DataFrame  # by id: class
    measure: str
    dimensions: int
    exact: bool  # Whether the shuffles are all possible labellings.
    record: Record

    def __post_init__(self) -> None:
        require_columns(self.classes, "classes", "class")


@dataclass(frozen=True)
class ScanShard:
    shard: int
    n_shards: int
    fingerprint: str
    trial: Trial
    scored: tuple[Scored, ...]
    foil: Foil | None


class OrdinationScanShardDirFmt(ResultDirectoryFormat):
    result = ScanShard


def register(registry: Registry) -> None:
    registry.result(
        OrdinationScanShard,
        OrdinationScanShardDirFmt,
        "Some of a scan's ordinations, each with its scores under every shuffle.",
    )
