"""What `interpret` shows of a classifier without an embedding, if it is not given the samples."""

import shlex
from dataclasses import replace

import pandas as pd

from q2_patterns.report import Command, Finding, Section, Text
from q2_propembed.analyses.classifier import Classifier
from q2_propembed.analyses.classifier_associations import design_columns
from q2_propembed.reports.classifier import model_finding

NO_PROPERTIES = (
    "No properties were tested, since the classifier has no embedding and keeps no samples: the "
    "command below tests them."
)
HOW = (
    "Give `interpret` the study again, with your own files' names, and any other options of the "
    "design that the classifier had. It then learns an embedding from the table, or takes the one "
    "in `--i-embedding`. Any `pathways` or `phylogeny` are used only then, since they are "
    "compared with the embedding."
)


def features_finding(classifier: Classifier, taxonomy: pd.Series | None) -> Finding:
    """Stands in for a classifier's association scores, where one of those given has none."""
    finding = replace(model_finding(classifier, taxonomy), title="What the classifier rests on")
    if classifier.embedding is not None:
        return finding
    command = Command(interpret_command(classifier, taxonomy is not None))
    return replace(
        finding,
        answer=f"{finding.answer} {NO_PROPERTIES}",
        sections=[Section("To test properties against the classes", [Text(HOW), command])],
    )


def interpret_command(classifier: Classifier, has_taxonomy: bool) -> str:
    lines = ["qiime propembed interpret --i-classifiers classifier.qza --i-table table.qza"]
    if has_taxonomy:
        lines.append("--i-taxonomy taxonomy.qza")
    columns = {"metadata": [classifier.record.column or ""]} | design_columns(classifier)
    for parameter, names in columns.items():
        if parameter == "confounders":
            lines.append("--m-confounders-file confounders.tsv")
        else:
            name = shlex.quote(names[0])
            lines.append(f"--m-{parameter}-file metadata.tsv --m-{parameter}-column {name}")
    return " \\\n  ".join([*lines, "--o-visualization interpreted.qzv"])
