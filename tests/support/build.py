"""Small inputs for tests."""

import biom
import numpy as np
import pandas as pd
import qiime2
import qiime2.sdk

from q2_patterns import study

# Text that turns into something else in careless code.
AWKWARD_TEXT = [
    "0012",
    "10317.1000",
    "33001E607",
    "NA",
    "TRUE",
    "=1+1",
    "<img src=x onerror=alert(1)>",
    "</script><b>a&amp;b",
    'say "β", it\'s',
    "%{x}",
]
# biom cannot read back ids that are not ASCII.
AWKWARD_IDS = [text.replace("β", "b") for text in AWKWARD_TEXT]


def actions(plugin):
    """A plugin's registered actions by name."""
    return qiime2.sdk.PluginManager().plugins[plugin].actions


def table(values, sample_ids=None, feature_ids=None):
    """A biom table from samples x features."""
    values = np.asarray(values, dtype=float)
    if sample_ids is None:
        sample_ids = [f"s{row:04}" for row in range(values.shape[0])]
    if feature_ids is None:
        feature_ids = [f"f{column:04}" for column in range(values.shape[1])]
    return biom.Table(values.T, list(feature_ids), list(sample_ids))


def open_study(table, metadata=None, subjects=None, *, other_table=None, table_kind="auto", **rest):
    """A study from the arguments as an action takes them."""
    question = _question(metadata, subjects, rest)
    other = None if other_table is None else study.Dataset.of(other_table, name="other table")
    return study.open_study(study.Dataset.of(table, table_kind), question, other=other, **rest)


def open_samples(sample_ids, metadata=None, subjects=None, **rest):
    question = _question(metadata, subjects, rest)
    return study.open_samples(sample_ids, question, **rest)


def _question(metadata, subjects, arguments):
    """Takes the question's own out of `arguments`."""
    own = {name: arguments.pop(name) for name in vars(study.Question()) if name in arguments}
    return study.Question(metadata=metadata, subjects=subjects, **own)


def table_artifact(values, sample_ids=None, feature_ids=None):
    made = values if isinstance(values, biom.Table) else table(values, sample_ids, feature_ids)
    return qiime2.Artifact.import_data("FeatureTable[Frequency]", made)


def column(values, sample_ids=None, name="group"):
    """A metadata column: numeric if the values are numbers, otherwise categorical."""
    if sample_ids is None:
        sample_ids = [f"s{row:04}" for row in range(len(values))]
    frame = pd.DataFrame({name: list(values)}, index=pd.Index(list(sample_ids), name="id"))
    return qiime2.Metadata(frame).get_column(name)


def metadata(**columns):
    """Metadata for the samples of `table`."""
    frame = pd.DataFrame(columns)
    return qiime2.Metadata(frame.set_axis([f"s{row:04}" for row in frame.index]).rename_axis("id"))
