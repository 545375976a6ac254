"""Inputs for the tests that interpret an embedding."""

import functools

import numpy as np
import pandas as pd
import qiime2

from q2_propembed.analyses.embedding import imported_embedding
from tests.support import build, data

CORPUS = "gut-asv-corpus"


def run(action, **arguments):
    return build.actions("propembed")[action](**arguments)[0]


def feature_ids(count):
    return [f"f{number:04}" for number in range(count)]


def embedding(vectors, ids=None):
    frame = pd.DataFrame(np.asarray(vectors, dtype=float), ids or feature_ids(len(vectors)))
    return qiime2.Artifact.import_data("FeatureData[PropertyEmbedding]", frame)


def profile(presence, ids=None, names=None):
    names = names or [f"M{number}" for number in range(presence.shape[1])]
    frame = pd.DataFrame(presence, ids or feature_ids(len(presence)), names)
    return qiime2.Artifact.import_data("FeatureData[PathwayProfile]", frame)


@functools.cache
def stanford_embedding():
    path = data.REFERENCE / "propembed/glove-harmonic-100.txt.gz"
    frame = pd.read_csv(path, sep=" ", header=None, index_col=0)
    imported = imported_embedding(frame, data.sequences(CORPUS).to_dict())
    return qiime2.Artifact.import_data("FeatureData[PropertyEmbedding]", imported)


def corpus_file(semantic_type, name):
    return qiime2.Artifact.import_data(semantic_type, str(data.DATA / CORPUS / name))


def corpus_genomes():
    path = data.DATA / CORPUS / "pathway-genomes.tsv"
    return qiime2.Metadata.load(str(path)).get_column("genome")
