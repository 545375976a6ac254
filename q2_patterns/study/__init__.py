"""The only door for users' data: joins by id, checks, sorts by id, and stays sparse."""

from q2_patterns.study.labels import Labels
from q2_patterns.study.record import LeftOut, Record, require_same_study
from q2_patterns.study.samples import Samples, design_arguments, open_samples
from q2_patterns.study.table import Study, open_study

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
