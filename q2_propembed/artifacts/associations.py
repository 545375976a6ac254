"""Which class each property points to: in one cohort, and where several agree."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_patterns.results.stored import require_columns
from q2_patterns.runtime.messages import some_of
from q2_patterns.study import Record

PropertyAssociations = SemanticType("PropertyAssociations")
PropertyAgreement = SemanticType("PropertyAgreement")

VERDICT = ("score", "higher_in", "z", "p_value", "significant")


@dataclass(frozen=True)
class Associations:
    properties: pd.DataFrame  # By property, in the embedding's order.
    null_z: np.ndarray  # Shuffles x properties.
    null_maxima: np.ndarray  # Each shuffle's largest |z|.
    leaders: pd.DataFrame  # The features at either end of each property.
    sample_digests: np.ndarray  # To tell whether two cohorts overlap.
    positive_class: str
    other_class: str
    fingerprint: str  # Of the embedding.
    record: Record

    def __post_init__(self) -> None:
        require_columns(self.properties, "properties", *VERDICT, "stability", "auroc")
        require_columns(self.leaders, "leaders", "property", "end", "feature")
        if self.null_z.shape[1:] != (len(self.properties),):
            raise ValueError("The shuffles must have a column per property.")


@dataclass(frozen=True)
class Agreement:
    properties: pd.DataFrame  # By property, in the embedding's order.
    cohort_scores: pd.DataFrame  # Properties x cohorts.
    null_maxima: np.ndarray
    pathways: pd.DataFrame | None
    leaders: pd.DataFrame
    positive_class: str
    other_class: str
    fingerprint: str
    record: Record

    def __post_init__(self) -> None:
        require_columns(self.properties, "properties", *VERDICT)
        require_columns(self.leaders, "leaders", "property", "end", "feature")
        if self.pathways is not None:
            require_columns(self.pathways, "pathways", "pathway", "tied_to", "n_properties")


class PropertyAssociationsDirFmt(ResultDirectoryFormat):
    result = Associations


class PropertyAgreementDirFmt(ResultDirectoryFormat):
    result = Agreement


def require_one_embedding(fingerprints: Iterable[str]) -> None:
    distinct = dict.fromkeys(fingerprints)
    if len(distinct) > 1:
        raise ValueError(
            f"The inputs come from different embeddings (fingerprints {some_of(distinct)}), and a "
            "property of one has nothing to do with that of another. Give the same `embedding` "
            "to `fit-classifier` for every cohort, and to every later step."
        )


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
