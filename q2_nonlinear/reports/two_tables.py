"""What the page of two tables calls them and their features."""

from collections.abc import Iterable

import pandas as pd

from q2_nonlinear.analyses.relations import RelationParameters
from q2_patterns.data.taxonomy import feature_names
from q2_patterns.runtime.messages import counted
from q2_patterns.study import Record

MEANINGS = {
    "name": "A readable name for the feature.",
    "other_name": "A readable name for the other feature.",
    "other_feature": "The id of the other table's feature, or the variable's name.",
    "p_value": "The chance of a result as strong, were there no link.",
    "q_value": "The false discovery rate (Benjamini-Hochberg).",
}


class TableWords:
    def __init__(
        self,
        record: Record,
        feature_ids: Iterable[str],
        other_ids: Iterable[str],
        taxonomy: pd.Series | None,
    ) -> None:
        self.record, self.parameters = record, record.typed(RelationParameters)
        self.names = feature_names(feature_ids, taxonomy)
        self.other_names = feature_names(other_ids, taxonomy)
        self.units = "samples" if record.n_subjects is None else "subjects"
        self.other, self.noun, self.nouns = (
            ("the variables", "variable", "variables")
            if self.parameters.are_variables
            else ("the other table", "feature of the other table", "features of the other table")
        )

    def others(self, count: int) -> str:
        return counted(count, self.noun, self.nouns)
