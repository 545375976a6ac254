"""The types of `associate`: tests of the whole community, and each feature's effect."""

import pandas as pd
from q2_types.feature_data import FeatureData
from qiime2.plugin import SemanticType

from q2_nonlinear.analyses.association import CommunityTests
from q2_nonlinear.analyses.effects import FeatureEffects
from q2_nonlinear.analyses.sizes import DIFFERENCE, ROOT_MEAN
from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.artifacts.storage import Payload
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.plugin.registry import Registry

CommunityAssociationTests = SemanticType("CommunityAssociationTests")
AssociationEffects = SemanticType("AssociationEffects", variant_of=FeatureData.field["type"])


class CommunityAssociationTestsDirFmt(ResultDirectoryFormat):
    result = CommunityTests


def _name_the_one_size(payload: Payload) -> None:
    """Version 1 had one size. Among several classes it set the highest against all the rest."""
    content, features = payload.content, payload.read("features", pd.DataFrame)
    poles, is_number = content["poles"], content["step"] is not None
    column = content["record"]["column"]
    content["features"] = features.assign(
        effect_of=ROOT_MEAN if content["fold_changes"] else DIFFERENCE,
        contrast=column if is_number else poles[0] if poles else features["higher_in"],
        signal=features["q_value"] <= SIGNIFICANT,
    )
    if "time_q_value" in features:
        content["features"]["time_signal"] = features["time_q_value"] <= SIGNIFICANT
    content["reference"] = "" if is_number else poles[1] if poles else "the rest"


class AssociationEffectsDirFmt(ResultDirectoryFormat):
    result = FeatureEffects
    migrations = (_name_the_one_size,)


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
