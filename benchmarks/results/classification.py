"""The default classifier beside its baselines on real cohorts: the tables of its doc page.

python -m benchmarks.results.classification [across | within | halfvarson]
"""

import sys

import pandas as pd

from q2_propembed.actions.validation import merge_validation, validation_shard
from tests.support import data
from tests.support.embeddings import (
    IBD_COHORTS,
    corpus_embedding,
    pooled_cohorts,
    stanford_embedding,
)

OUTCOMES = {"gut-ibs-pozuelo": "ibs", "crc-species-multistudy": "crc"}


def aurocs(**arguments: object) -> pd.Series:
    scores = merge_validation([validation_shard(**arguments)]).validation.scores
    return scores[scores["metric"] == "auroc"].set_index("model")["value"]


def cohort(name: str) -> dict[str, object]:
    """With the corpus's embedding where there are sequences, and otherwise one learned in folds."""
    metadata = data.metadata(name)
    columns = {"metadata": OUTCOMES.get(name, "ibd"), "subjects": "subject", "studies": "study"}
    arguments = {
        role: metadata.get_column(c) for role, c in columns.items() if c in metadata.columns
    }
    if (data.DATA / name / "sequences.fasta.gz").exists():
        arguments |= {"sequences": data.sequences(name), "embedding": corpus_embedding()}
    return {"table": data.table(name), "missing_samples": "ignore", **arguments}


def across() -> pd.DataFrame:
    others = ("crc-species-multistudy", "ibd-otu-multistudy")
    scores = {"five IBD cohorts": aurocs(**pooled_cohorts(), embedding=corpus_embedding())}
    return pd.DataFrame(scores | {name: aurocs(**cohort(name)) for name in others}).T


def within() -> pd.DataFrame:
    names = (*IBD_COHORTS, "gut-ibs-pozuelo", "gut-otu-agp")
    scores = pd.DataFrame({name: aurocs(**cohort(name)) for name in names})
    return scores.assign(mean=scores.mean(axis="columns")).T


def halfvarson() -> pd.DataFrame:
    """The paper's method: the embedding alone, raw counts, and 100 trees of depth 5."""
    paper = {
        "representation": "embedding",
        "normalization": "asinh",
        "n_trees": 100,
        "max_depth": 5,
    }
    arguments = cohort("ibd-halfvarson") | paper
    stanfords = aurocs(**arguments | {"embedding": stanford_embedding()})
    return pd.DataFrame({"Stanford's vectors": stanfords, "ours": aurocs(**arguments)}).T


if __name__ == "__main__":
    for part in (across, within, halfvarson):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(part().round(3).to_string(), flush=True)
