"""Association rules, and their network."""

import re

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.artifacts.migrations import add_parameters
from q2_patterns.artifacts.network import (
    AssociationRuleNetwork,
    NetworkDirectoryFormat,
    network_views,
)
from q2_patterns.artifacts.storage import Payload
from q2_patterns.plugin.registry import Registry
from q2_patterns.results.network import Network
from q2_rulemine.analyses.association_rules import Associations

AssociationRuleSet = SemanticType("AssociationRuleSet")


def _add_parameters(payload: Payload) -> None:
    record = payload.content["record"]
    add_parameters(record, normalization="normalisation")
    settings = record["settings"]
    for name, value in re.findall(
        r"(support|confidence|lift) (\S+),", settings["thresholds of rules"]
    ):
        record["parameters"][f"min_{name}"] = value
    record["parameters"]["quantile"] = settings["items"].split()[3]


class AssociationRuleSetDirFmt(ResultDirectoryFormat):
    result = Associations
    migrations = (_add_parameters,)


class AssociationRuleNetworkDirFmt(NetworkDirectoryFormat):
    result = Network


def register(registry: Registry) -> None:
    registry.result(
        AssociationRuleSet,
        AssociationRuleSetDirFmt,
        "Rules such as 'fibre:high => Prevotella:high', with their measures and tests.",
        views={pd.DataFrame: lambda associations: associations.rules.table},
    )
    registry.result(
        AssociationRuleNetwork,
        AssociationRuleNetworkDirFmt,
        "Items, joined by the association rules that have one item on each side.",
        views=network_views(),
    )
