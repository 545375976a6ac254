"""Tables for the tests and benchmarks of MCFS and RIPPER."""

import functools
import json

import numpy as np

from q2_rulemine.algorithms.training import prepare
from tests.support import data

LABELS = {
    "metabolome-cachexia": "muscle_loss",
    "metabolome-sacurine": "gender",
    "genomes-gtdb-cazy": "phylum",
    "genomes-archaea-kegg": "phylum",
    "bodysite-hmp-1478": "habitat",
}


@functools.cache
def as_stored(dataset):
    """The table as the original programs saw it, with its feature ids and class names."""
    frame = data.frame(dataset)
    labels = data.column(dataset, LABELS[dataset]).to_series()[frame.index]
    names, classes = np.unique(labels, return_inverse=True)
    return prepare(frame.to_numpy(), classes, None, "none"), frame.columns, names


def answers(name):
    return json.loads((data.REFERENCE / "rulemine" / name).read_text(encoding="utf-8"))


def ranking_agreement(ours, theirs):
    """Pearson, Spearman, the top ten in common and the ratio of sums, of two Series by feature."""
    ours = ours[theirs.index]
    shared = ours.nlargest(10).index.intersection(theirs.nlargest(10).index).size
    return ours.corr(theirs), ours.corr(theirs, "spearman"), shared, ours.sum() / theirs.sum()


def rankings_agree(pearson, spearman, shared, ratio):
    return pearson >= 0.97 and spearman >= 0.9 and shared >= 8 and 0.9 <= ratio <= 1.1


def planted(seed, n_samples=120, n_features=12):
    """Counts in which a sample is a case if feature 0 is at least 6 and feature 1 at most 5."""
    counts = np.random.default_rng(seed).integers(0, 10, (n_samples, n_features))
    counts[:, -1] += 1
    return counts, np.where((counts[:, 0] >= 6) & (counts[:, 1] <= 5), "case", "control")
