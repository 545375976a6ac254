"""The only door for users' data: joins by id, checks, sorts by id, and stays sparse."""

from q2_patterns.data.decisions import LeftOut
from q2_patterns.data.labels import Labels
from q2_patterns.study.record import Record, require_same_study
from q2_patterns.study.samples import Samples, design_arguments, open_samples
from q2_patterns.study.study import Study, open_study

__all__ = [
    "Labels",
    "LeftOut",
    "Record",
    "Samples",
    "Study",
    "design_arguments",
    "open_samples",
    "open_study",
    "require_same_study",
]
