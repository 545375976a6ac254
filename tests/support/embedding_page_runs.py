"""Makes the pages of embeddings and of their experiments, from small draws of real gut studies."""

import functools

import biom
import qiime2

from tests.support import data
from tests.support.examples import ACTIONS
from tests.support.page_runs import run_with_pages

CORPUS = "gut-asv-corpus"
MOST_SAMPLES, MOST_FEATURES = 120, 100
# Each action takes those that it has. They shorten a run, and change nothing that pages promise.
QUICK = {"permutations": 199, "folds": 3, "n_trees": 20, "repeats": 3, "dimensions": 8}
SMALL_GRID = {
    "dimensions": [4, 8],
    "max_depths": [2, 5],
    "tree_counts": [10],
    "case_weights": [1.0],
}


def _imported(semantic_type, name):
    return qiime2.Artifact.import_data(semantic_type, str(data.DATA / CORPUS / name))


def _drawn(dataset, column):
    """The `table` and `metadata` of some samples, with the features that the corpus most has."""
    frame = data.metadata(dataset).to_dataframe().sample(MOST_SAMPLES, random_state=0)
    table = data.table(dataset).filter(frame.index, inplace=False)
    counts = table.to_dataframe(True).filter(_common_features(), axis="index")
    counts = counts.loc[:, counts.sum() > 0]
    table = biom.Table(counts.to_numpy(), list(counts.index), list(counts.columns))
    return {
        "table": qiime2.Artifact.import_data("FeatureTable[Frequency]", table),
        "metadata": qiime2.Metadata(frame).get_column(column),
    }


@functools.cache
def _common_features():
    corpus = data.table(CORPUS)
    by_prevalence = (-corpus.matrix_data.getnnz(axis=1)).argsort(kind="stable")
    return list(corpus.ids("observation")[by_prevalence[:MOST_FEATURES]])


class _Runs:
    """Runs actions of `propembed`, with the corpus's names wherever they are taken."""

    def __init__(self):
        names = qiime2.Metadata.load(str(data.DATA / CORPUS / "pathway-names.tsv"))
        self.given = QUICK | {"taxonomy": data.taxonomy_artifact(CORPUS)}
        self.names = {"pathway_names": names.get_column("name")}
        self.pages = []

    def __call__(self, action, **arguments):
        results, pages = run_with_pages(f"propembed.{action}", self.given | arguments)
        self.pages += pages
        return results[0] if len(results) == 1 else results


@functools.cache
def _corpus():
    table = _drawn(CORPUS, "study")["table"]
    (embedding,) = ACTIONS["propembed.train_embedding"](table, dimensions=QUICK["dimensions"])
    return {"table": table, "embedding": embedding}


@functools.cache
def _pathways():
    return _imported("FeatureData[PathwayProfile]", "pathways.tsv")


def _of_an_embedding(run):
    corpus = _corpus() | run.names | {"pathways": _pathways()}
    corpus["phylogeny"] = _imported("Phylogeny[Rooted]", "tree.nwk")
    run("plot_pathway_profile", **corpus)
    run("plot_embedding", **corpus)
    run("plot_pathways", correlations=run("correlate_pathways", **corpus), **run.names)
    run("plot_phylogeny", comparison=run("compare_phylogeny", **corpus))
    run("plot_neighbors", neighbors=run("find_neighbors", **corpus))
    run("interpret", **corpus)


def _of_three_classes(run):
    study = _drawn("ibd-gevers", "diagnosis")
    classifier = run("fit_classifier", **study)
    run("plot_classifier", classifier=classifier)
    run("interpret", classifiers=[classifier])
    run("interpret", classifiers=[classifier], embedding=_corpus()["embedding"], **study)
    properties, matches = run("embed", table=study["table"], embedding=_corpus()["embedding"])
    run("plot_properties", properties=properties)
    run("plot_matches", matches=matches)


def _of_experiments(run):
    study = _drawn("ibd-contijoch", "ibd")
    run("plot_learning_curve", curve=run("learning_curve", **study))
    run("plot_robustness", scan=run("robustness", **study, **SMALL_GRID))


def _of_two_cohorts(run):
    studies = {name: _drawn(name, "ibd") for name in ("ibd-contijoch", "ibd-gevers")}
    embedding, names = _corpus()["embedding"], list(studies)
    fitted = [run("fit_classifier", embedding=embedding, **study) for study in studies.values()]
    scores = [run("score_associations", classifier=one, permutations=1000) for one in fitted]
    run("plot_associations", associations=scores[0])
    run("plot_agreement", agreement=run("combine_associations", associations=scores, names=names))
    run("interpret", classifiers=fitted, names=names, pathways=_pathways(), **run.names)


# Each with the number of pages that it makes.
STUDIES = {
    "an embedding": (_of_an_embedding, 6),
    "three classes": (_of_three_classes, 5),
    "experiments": (_of_experiments, 2),
    "two cohorts": (_of_two_cohorts, 3),
}


def embedding_pages(study):
    run = _Runs()
    STUDIES[study][0](run)
    return run.pages
