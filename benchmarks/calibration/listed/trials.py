"""Small studies drawn from real tables. In the nulls, the labels say nothing of the microbes."""

import functools
from dataclasses import dataclass, field

import biom
import numpy as np
import pandas as pd
import qiime2
from scipy import sparse

from benchmarks.calibration.generator.factors import stream
from tests.support import data

SAMPLES, FEATURES = 100, 300
CLASS_NAMES = np.array(["control", "case", *"cdefgh"])


@dataclass(frozen=True)
class Draw:
    counts: sparse.csr_matrix
    outcome: np.ndarray
    subjects: np.ndarray | None = None
    confounders: dict = field(default_factory=dict)


@functools.cache
def source(dataset):
    """Counts, samples x features, and their metadata."""
    table, metadata = data.table(dataset), data.metadata(dataset).to_dataframe()
    known = np.isin(table.ids(), metadata.index)
    return sparse.csr_matrix(table.matrix_data.T)[known], metadata.loc[table.ids()[known]]


def subjects_of(metadata, among, rng, count, most=1, least=1, column="subject"):
    """The rows of `count` subjects, with up to `most` samples each, and their subjects."""
    rows = np.flatnonzero(among)
    groups = pd.Series(rows).groupby(metadata[column].to_numpy()[rows]).indices.values()
    groups = [rows[group] for group in groups if group.size >= least]
    chosen = [rng.permutation(groups[g])[:most] for g in rng.permutation(len(groups))[:count]]
    return np.concatenate(chosen), np.repeat(np.arange(len(chosen)), [c.size for c in chosen])


def thinned(counts, shares, rng):
    counts = counts.copy()
    counts.data = rng.binomial(counts.data.astype(int), np.repeat(shares, np.diff(counts.indptr)))
    return counts


def adults(rng, count=SAMPLES):
    counts, _ = source("ibd-agp")
    return counts[rng.permutation(counts.shape[0])[:count]]


def _two_sites(rng, count, most=1):
    """Stool from two studies."""
    counts, metadata = source("ibd-otu-multistudy")
    (one, first), (other, second) = (
        subjects_of(metadata, metadata["study"] == study, rng, count, most)
        for study in ("halfvarson", "hmp2")
    )
    site = np.repeat([0, 1], [one.size, other.size])
    return counts[np.r_[one, other]], site, np.r_[first, second + count]


def small(rng):
    """40 samples, with random classes"""
    return Draw(adults(rng, 40), np.arange(40) % 2)


def unbalanced(rng):
    """10 samples against 90"""
    return Draw(adults(rng), (np.arange(SAMPLES) < 10).astype(int))


def shallow(rng):
    """One class has a tenth of the reads"""
    classes = np.arange(SAMPLES) % 2
    return Draw(thinned(adults(rng), np.where(classes, 0.1, 1), rng), classes)


def site(rng):
    """The classes lie 80:20 in one site and 20:80 in another; subjects repeat"""
    counts, sites, subjects = _two_sites(rng, 30, most=2)
    classes = (subjects % 5 == 0) ^ sites
    return Draw(counts, classes, subjects, {"site": np.array(["north", "south"])[sites]})


def number(rng):
    """A number that follows a site and read depth"""
    counts, sites, _ = _two_sites(rng, 45)
    own = rng.normal(size=sites.size)
    counts = thinned(counts, 10 ** (-1 / (1 + np.exp(2 * own))), rng)
    return Draw(counts, own + 2 * sites, None, {"site": np.array(["north", "south"])[sites]})


def real_ibd(rng):
    """Real IBD, 32:8 in one study and 8:32 in another"""
    counts, metadata = source("ibd-otu-multistudy")
    cells = {("halfvarson", "IBD"): 32, ("halfvarson", "control"): 8}
    cells |= {("risk", "IBD"): 8, ("risk", "control"): 32}
    rows = np.concatenate(
        [
            subjects_of(metadata, (metadata["study"] == s) & (metadata["ibd"] == c), rng, size)[0]
            for (s, c), size in cells.items()
        ]
    )
    chosen = metadata.iloc[rows]
    classes = (chosen["ibd"] == "IBD").to_numpy().astype(int)
    return Draw(counts[rows], classes, None, {"site": chosen["study"].to_numpy()})


def as_arguments(draw, features=FEATURES):
    """With the features that are found most often. Ids carry no trace of the draw's order."""
    size = draw.outcome.size
    ids = pd.Index([f"s{n:04}" for n in stream(size, "ids").permutation(size)], name="id")
    kept = np.sort(np.argsort(-draw.counts.getnnz(axis=0), kind="stable")[:features])
    table = biom.Table(draw.counts[:, kept].T.astype(float), [f"taxon-{f}" for f in kept], ids)

    def column(name, values):
        return qiime2.Metadata(pd.DataFrame({name: values}, index=ids)).get_column(name)

    numeric = draw.outcome.dtype.kind == "f"
    outcome = draw.outcome if numeric else CLASS_NAMES[draw.outcome.astype(int)]
    arguments = {
        "table": table,
        "metadata": column("outcome", outcome),
        "missing_samples": "ignore",
    }
    if draw.subjects is not None:
        arguments["subjects"] = column("subject", [f"p{code}" for code in draw.subjects])
    if draw.confounders:
        arguments["confounders"] = qiime2.Metadata(pd.DataFrame(draw.confounders, index=ids))
    return arguments


def arguments_of(scenario, seed):
    return as_arguments(scenario(stream(seed, scenario.__name__)))


def training_and_rest(seed):
    """40 people, half with IBD, and the `table` and `metadata` of the study's other 399."""
    counts, metadata = source("ibd-agp")
    rng, classes = stream(seed, "coverage"), (metadata["ibd"] == "IBD").to_numpy().astype(int)
    own = np.concatenate([rng.permutation(np.flatnonzero(classes == c))[:20] for c in (0, 1)])
    whole = as_arguments(Draw(counts, classes))
    ids = whole["table"].ids()[own]
    training, rest = (
        whole | {"table": whole["table"].filter(ids, invert=invert, inplace=False)}
        for invert in (False, True)
    )
    return training, rest
