"""The types of `associate`: tests of the whole community, and each feature's effect."""

import pandas as pd
from q2_types.feature_data import FeatureData
from qiime2.plugin import SemanticType

from q2_nonlinear.analyses.association import CommunityTests
from q2_nonlinear.analyses.effects import FeatureEffects
from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry

CommunityAssociationTests = SemanticType("CommunityAssociationTests")
AssociationEffects = SemanticType("AssociationEffects", variant_of=FeatureData.field["type"])


class CommunityAssociationTestsDirFmt(ResultDirectoryFormat):
    result = CommunityTests


class AssociationEffectsDirFmt(ResultDirectoryFormat):
    result = FeatureEffects


def register(registry: Registry) -> None:
    registry.result(
        CommunityAssociationTests,
        CommunityAssociationTestsDirFmt,
        "Whether whole communities follow an outcome: one combined test, and its parts.",
        views={pd.DataFrame: lambda tests: tests.rows},
    )
    registry.result(
        FeatureData[AssociationEffects],
        AssociationEffectsDirFmt,
        "Each feature's change with an outcome, with its interval and q-value.",
        views={pd.DataFrame: lambda effects: effects.features},
        metadata=lambda effects: effects.features,
    )
