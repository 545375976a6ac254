"""Where a dataset is asked a question: joins by id, builds the design, and stays sparse."""

from q2_patterns.data.dataset import Dataset
from q2_patterns.data.decisions import Decision, LeftOut
from q2_patterns.data.labels import Labels
from q2_patterns.study.opening import open_study
from q2_patterns.study.question import Question
from q2_patterns.study.record import Record, require_same_inputs, require_same_study
from q2_patterns.study.samples import Samples, open_samples
from q2_patterns.study.study import Study
from q2_patterns.study.totals import require_known_kind

__all__ = [
    "Dataset",
    "Decision",
    "Labels",
    "LeftOut",
    "Question",
    "Record",
    "Samples",
    "Study",
    "open_samples",
    "open_study",
    "require_known_kind",
    "require_same_inputs",
    "require_same_study",
]
