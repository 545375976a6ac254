"""Which class each property points to: in one cohort, and where several agree."""

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.artifacts.migrations import add_parameters
from q2_patterns.artifacts.storage import Payload
from q2_patterns.plugin.registry import Registry
from q2_propembed.analyses.agreement import CohortAgreement
from q2_propembed.analyses.associations import AssociationScores

PropertyAssociations = SemanticType("PropertyAssociations")
PropertyAgreement = SemanticType("PropertyAgreement")


def _add_scoring(payload: Payload) -> None:
    add_parameters(payload.content["record"], forests="scored by", shuffles="association test")


class PropertyAssociationsDirFmt(ResultDirectoryFormat):
    result = AssociationScores
    migrations = (_add_scoring,)


def _add_rule(payload: Payload) -> None:
    add_parameters(payload.content["record"], rule="agreement")


class PropertyAgreementDirFmt(ResultDirectoryFormat):
    result = CohortAgreement
    migrations = (_add_rule,)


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
