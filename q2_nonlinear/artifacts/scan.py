"""A part of a scan of ordinations, before the parts are ranked together."""

from qiime2.plugin import SemanticType

from q2_nonlinear.analyses.scan import ScanShard
from q2_nonlinear.artifacts.separability import add_scan_parameters
from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.artifacts.storage import Payload
from q2_patterns.plugin.registry import Registry

OrdinationScanShard = SemanticType("OrdinationScanShard")


def _add_parameters(payload: Payload) -> None:
    add_scan_parameters(payload.content["trial"]["record"])


class OrdinationScanShardDirFmt(ResultDirectoryFormat):
    result = ScanShard
    migrations = (_add_parameters,)


def register(registry: Registry) -> None:
    registry.result(
        OrdinationScanShard,
        OrdinationScanShardDirFmt,
        "Some of a scan's ordinations, each with its scores under every shuffle.",
    )
