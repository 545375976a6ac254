"""What the tests and benchmarks of embeddings and classifiers share."""

import functools
import gzip

import biom
import numpy as np
import pandas as pd
import qiime2
import skbio
from scipy import sparse

from q2_propembed.actions.embedding import train_embedding
from q2_propembed.algorithms.cooccurrence import cooccurrence
from q2_propembed.algorithms.vocabulary import in_sentence_order, prevalent_features
from q2_propembed.analyses.embedding import imported_embedding
from tests.support import data

IBD_COHORTS = ("ibd-agp", "ibd-contijoch", "ibd-gevers", "ibd-halfvarson", "ibd-vazquez")
STANFORD = data.REFERENCE / "propembed/glove-harmonic-100.txt.gz"


def corpus_cooccurrence(study, weighting):
    columns = in_sentence_order(study.counts, prevalent_features(study.counts, 10, 50_000))
    return cooccurrence(study.counts[:, columns], weighting)


def glove_loss(matrix, words, contexts):
    """From the definition, in float64. The last column of each side is its bias."""
    words, contexts, filled = words.astype(float), contexts.astype(float), matrix > 0
    fitted = words[:, :-1] @ contexts[:, :-1].T + words[:, -1:] + contexts[:, -1]
    cells = matrix[filled].astype(float)
    return np.mean(np.minimum(1, (cells / 100) ** 0.75) * (fitted[filled] - np.log(cells)) ** 2) / 2


@functools.cache
def corpus_embedding():
    return train_embedding(data.table("gut-asv-corpus"), data.sequences("gut-asv-corpus"))


@functools.cache
def stanford_embedding():
    with gzip.open(STANFORD, "rt") as stream:
        frame = pd.read_csv(stream, sep=" ", header=None, index_col=0, dtype={0: str})
    return imported_embedding(frame, data.sequences("gut-asv-corpus"))


def pooled_cohorts(names=IBD_COHORTS):
    """The arguments `table`, `sequences`, `metadata`, `subjects` and `studies`."""
    sequences = pd.concat([data.sequences(name) for name in names])
    sequences = sequences[~sequences.index.duplicated()]
    counts, frames = [], []
    for name in names:
        table = data.table(name)
        own = table.matrix_data.tocoo()
        rows = sequences.index.get_indexer(table.ids("observation"))[own.row]
        counts.append(
            sparse.coo_matrix((own.data, (rows, own.col)), (len(sequences), own.shape[1]))
        )
        frame = data.metadata(name).to_dataframe().loc[table.ids()]
        subjects = name + "/" + frame.get("subject", frame.index.to_series())
        frames.append(frame[["ibd"]].assign(subject=subjects, study=name))
    metadata = qiime2.Metadata(pd.concat(frames).rename_axis("id"))
    return {
        "table": biom.Table(sparse.hstack(counts).tocsr(), list(sequences.index), metadata.ids),
        "sequences": sequences,
        "metadata": metadata.get_column("ibd"),
        "subjects": metadata.get_column("subject"),
        "studies": metadata.get_column("study"),
    }


def random_dna(count, length):
    bases = np.random.default_rng(0).choice(list("ACGT"), (count, length))
    return ["".join(row) for row in bases]


def embedding_artifact(vectors, feature_ids=None):
    if feature_ids is None:
        feature_ids = [f"f{row:04}" for row in range(len(vectors))]
    frame = pd.DataFrame(np.asarray(vectors, dtype=float), index=list(feature_ids))
    return qiime2.Artifact.import_data("FeatureData[PropertyEmbedding]", frame)


def sequences_artifact(sequences):
    series = pd.Series({name: skbio.DNA(text, {"id": name}) for name, text in sequences.items()})
    return qiime2.Artifact.import_data("FeatureData[Sequence]", series)


def simulated_counts(classes, n_features=30, effect=2.0, seed=0):
    """Class c has more of the features 3c to 3c + 2. About a third of the counts are zero."""
    rng = np.random.default_rng(seed)
    logs = rng.normal(0, 1, (len(classes), n_features))
    logs += effect * (np.arange(n_features) // 3 == np.asarray(classes)[:, None])
    return rng.poisson(np.exp(2 * logs))
