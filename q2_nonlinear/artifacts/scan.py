"""A part of a scan of ordinations, before the parts are ranked together."""

from qiime2.plugin import SemanticType

from q2_nonlinear.analyses.scan import ScanShard
from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry

OrdinationScanShard = SemanticType("OrdinationScanShard")


class OrdinationScanShardDirFmt(ResultDirectoryFormat):
    result = ScanShard


def register(registry: Registry) -> None:
    registry.result(
        OrdinationScanShard,
        OrdinationScanShardDirFmt,
        "Some of a scan's ordinations, each with its scores under every shuffle.",
    )
