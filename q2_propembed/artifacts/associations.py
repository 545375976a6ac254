"""Which class each property points to: in one cohort, and where several agree."""

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_propembed.analyses.agreement import Agreement
from q2_propembed.analyses.associations import Associations

PropertyAssociations = SemanticType("PropertyAssociations")
PropertyAgreement = SemanticType("PropertyAgreement")


class PropertyAssociationsDirFmt(ResultDirectoryFormat):
    result = Associations


class PropertyAgreementDirFmt(ResultDirectoryFormat):
    result = Agreement


def register(registry: Registry) -> None:
    registry.result(
        PropertyAssociations,
        PropertyAssociationsDirFmt,
        "The class that each property points to, with its stability and permutation test.",
        views={pd.DataFrame: lambda associations: associations.properties.reset_index()},
    )
    registry.result(
        PropertyAgreement,
        PropertyAgreementDirFmt,
        "Properties that point the same way in several cohorts, and the pathways tied to them.",
        views={pd.DataFrame: lambda agreement: agreement.properties.reset_index()},
    )
