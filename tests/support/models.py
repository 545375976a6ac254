"""What `propembed` fits its models on, from arguments as its actions take them."""

from q2_patterns.study import Dataset, Question
from q2_propembed.analyses.given import GivenStudy
from q2_propembed.analyses.training import prepare_training


def open_training(
    table,
    metadata,
    embedding=None,
    sequences=None,
    subjects=None,
    *,
    taxonomy=None,
    normalization="asinh-relative",
    **question,
):
    asked = Question(metadata=metadata, subjects=subjects, **question)
    given = GivenStudy(Dataset.of(table), asked, sequences, taxonomy)
    return prepare_training(given, embedding, normalization)
