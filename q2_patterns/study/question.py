"""What is asked of a dataset."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qiime2 import Metadata, MetadataColumn


@dataclass(frozen=True, kw_only=True)
class Question:
    """An outcome and the design around it. Each field is the actions' parameter of that name.

    The defaults suit an action that lacks the parameter, so the empty question takes every sample
    as it is.

    Parameters
    ----------
    metadata, outcome_type
        The outcome's column, and how to read it: 'classes', 'numeric' or 'auto'.
    reference_class, positive_class
        The class that the others are measured from, and the one that counts as the cases.
    time
        Sampling times. They are allowed for as one more confounder.
    depth
        'match' lets reads be thinned, and 'keep' does not.
    independent_samples
        None for an action that has no use for subjects, so that none are looked for.
    missing_samples
        'error' or 'ignore'. None stops as 'error' does, without offering the parameter as a remedy.
    """

    metadata: "MetadataColumn | None" = None
    outcome_type: str = "classes"
    reference_class: str | None = None
    positive_class: str | None = None
    subjects: "MetadataColumn | None" = None
    studies: "MetadataColumn | None" = None
    time: "MetadataColumn | None" = None
    confounders: "Metadata | None" = None
    confounder_columns: Sequence[str] | None = None
    depth: str | None = None
    read_depths: "MetadataColumn | None" = None
    independent_samples: bool | None = None
    missing_samples: str | None = None

    @property
    def names_a_class(self) -> bool:
        return self.reference_class is not None or self.positive_class is not None
