"""Tables for the tests and benchmarks of MCFS and RIPPER."""

import functools
import io
import json
import re

import numpy as np
import qiime2

from q2_patterns.design.design import Design
from q2_rulemine.algorithms.rule_list import tidy_rules
from q2_rulemine.algorithms.sorted_table import prepare
from tests.support import build, data
from tests.support.compare import payload

LABELS = {
    "metabolome-cachexia": "muscle_loss",
    "metabolome-sacurine": "gender",
    "genomes-gtdb-cazy": "phylum",
    "genomes-archaea-kegg": "phylum",
    "bodysite-hmp-1478": "habitat",
}


def trained(values, classes, normalization="none"):
    return prepare(values, Design.of_classes(classes), normalization)


def jrips_calls(rules, training):
    """The rules tidied with every sample weighing the same."""
    classes = training.classes
    return tidy_rules(rules, training.values, classes, np.ones(classes.size), classes.max() + 1)


@functools.cache
def as_stored(dataset):
    """The table as the original programs saw it, with its feature ids and class names."""
    frame = data.frame(dataset)
    labels = data.column(dataset, LABELS[dataset]).to_series()[frame.index]
    names, classes = np.unique(labels, return_inverse=True)
    return trained(frame.to_numpy(), classes), frame.columns, names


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


def confounded(seed, effect, n_samples=160):
    """A study's arguments, and its sites: 80% of one site's samples are cases, 20% of the other's.

    Features 0 to 3 mark the site, and feature 4 is `effect` log units higher in the cases.
    """
    rng, site = np.random.default_rng(seed), np.arange(n_samples) % 2
    is_case = (np.arange(n_samples) // 2 % 5 == 0) ^ site
    logs = rng.normal(0, 0.5, (n_samples, 30))
    logs[:, :4] += 3 * site[:, None]
    logs[:, 4] += effect * is_case
    arguments = {
        "table": build.table(np.exp(logs)),
        "metadata": build.column(np.where(is_case, "case", "control")),
        "normalization": "none",
    }
    return arguments, qiime2.Metadata(build.column(site.astype(str), name="site").to_dataframe())


def stored_numbers(artifact):
    """Every number with a fraction in an artifact's files."""
    numbers = []
    for name, content in payload(artifact).items():
        if name.endswith(".npy"):
            numbers += np.load(io.BytesIO(content)).ravel().tolist()
        else:
            numbers += map(float, re.findall(rb"\d+\.\d+(?:e-\d+)?", content))
    return np.array(numbers)
