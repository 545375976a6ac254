"""How kernel PCA changes with the kernel and sigma."""

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_rulemine.analyses.kernel_pca import Sweep

KernelPCASweep = SemanticType("KernelPCASweep")


class KernelPCASweepDirFmt(ResultDirectoryFormat):
    result = Sweep


def register(registry: Registry) -> None:
    registry.result(
        KernelPCASweep,
        KernelPCASweepDirFmt,
        "The first axis's share and the evenness of the sign groups, by kernel and sigma.",
        views={pd.DataFrame: lambda sweep: sweep.points},
    )
