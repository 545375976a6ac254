"""The default models beside their rivals on real data: the tables of their page of the manual.

python -m benchmarks.results.classification [tasks | across | within | halfvarson | cohorts]
"""

import sys
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from q2_patterns.inference.harness import pooled
from q2_patterns.inference.scoring import plain_scores
from q2_propembed.actions.classifier import fit_classifier
from q2_propembed.actions.prediction import predict
from q2_propembed.algorithms.representations import MAX_LEARNED_FEATURES, MAX_RIVAL_FEATURES
from q2_propembed.analyses.calls import KnownControls
from q2_propembed.analyses.recipes import (
    ModelSettings,
    choose_recipe,
    main_rivals,
    representation_rivals,
)
from q2_propembed.analyses.validation import hold_out, outer_tasks
from tests.support import data
from tests.support.embeddings import (
    IBD_COHORTS,
    corpus_embedding,
    pooled_cohorts,
    stanford_embedding,
)
from tests.support.models import open_training

OUTCOMES = {"gut-ibs-pozuelo": "ibs", "crc-species-multistudy": "crc"}
DEFAULTS = {"independent_samples": False, "normalization": "asinh-relative"}
POOLED = ("ibd-otu-multistudy", "crc-species-multistudy")


def task(name: str, kind: str) -> dict[str, object]:
    outcome_type = "numeric" if kind == "regression" else "classes"
    return data.task(name) | DEFAULTS | {"outcome_type": outcome_type}


def at_default_depth(name: str, kind: str, kept):
    """A profile whose depth follows the outcome stops the action, and its user then keeps it."""
    try:
        return open_training(**task(name, kind), depth="match")
    except ValueError as stop:
        if "`read_depths`" not in str(stop):
            raise
        print(f"{name} stops at the default depth, and is scored with its depth kept.")
        return kept


def default_model(training, tasks) -> list[np.ndarray]:
    """Its held-out predictions in each round of `tasks`."""
    learners = {"default": choose_recipe(training, ModelSettings())}
    folds, _ = hold_out(training, learners, tasks, training.source(100), seed=0)
    return [each["default"] for each in pooled(folds)]


def usual_forest(training, tasks) -> list[np.ndarray]:
    """q2-sample-classifier's default: scikit-learn's 100 trees on the table as it is."""
    design, table = training.design, training.study.counts.toarray()
    shape = (design.size,) if design.numeric else (design.size, len(design.class_names))
    rounds = np.zeros((1 + max(task.repeat for task in tasks), *shape))
    for repeat, _, (train, test) in tasks:
        kind = RandomForestRegressor if design.numeric else RandomForestClassifier
        forest = kind(100, random_state=0).fit(table[train], design.labels[train])
        rounds[repeat, test] = (forest.predict if design.numeric else forest.predict_proba)(
            table[test]
        )
    return list(rounds)


def tasks() -> pd.DataFrame:
    """Means over a round of five folds and two of three. The two unmatched share folds."""
    index, rows = pd.read_csv(data.DATA / "tasks/index.tsv", sep="\t"), {}
    for name, kind in zip(index["name"], index["kind"], strict=True):
        kept = open_training(**task(name, kind), depth="keep")
        matched = at_default_depth(name, kind, kept)
        models = {
            "forest": (usual_forest, kept),
            "ours": (default_model, kept),
            "ours, depth matched": (default_model, matched),
        }
        metrics, rows[name] = ["r2"] if kept.design.numeric else ["auroc", "balanced_accuracy"], {}
        for model, (predictions, training) in models.items():
            rounds = predictions(training, outer_tasks(training.study, None, 0)[0])
            scores = pd.DataFrame(plain_scores(training.design, p) for p in rounds)
            rows[name] |= {(metric, model): scores[metric].mean() for metric in metrics}
    table = pd.DataFrame(rows)
    return table.assign(mean=table.mean(axis="columns")).T


def aurocs(settings: ModelSettings, compare: bool = True, **arguments: object) -> pd.Series:
    """In one round of folds: of the model and, with `compare`, of every rival."""
    training = open_training(**DEFAULTS | arguments)
    recipe = choose_recipe(training, settings)
    learners = {"default": recipe}
    if compare:
        asking = replace(settings, representation="embedding")
        learners |= representation_rivals(training, recipe, asking) | main_rivals(training, recipe)
    first = [task for task in outer_tasks(training.study, None, 0)[0] if not task.repeat]
    most = MAX_LEARNED_FEATURES if "studies" in arguments else MAX_RIVAL_FEATURES
    folds, _ = hold_out(training, learners, first, training.source(100), 0, most_features=most)
    (by_model,) = pooled(folds)
    return pd.Series({m: plain_scores(training.design, p)["auroc"] for m, p in by_model.items()})


def cohort(name: str) -> dict[str, object]:
    metadata = data.metadata(name)
    columns = {"metadata": OUTCOMES.get(name, "ibd"), "subjects": "subject", "studies": "study"}
    arguments = {
        role: metadata.get_column(c) for role, c in columns.items() if c in metadata.columns
    }
    if (data.DATA / name / "sequences.fasta.gz").exists():
        arguments["sequences"] = data.sequences(name)
    arguments["taxonomy"] = data.lineages(name)
    return {"table": data.table(name), "missing_samples": "ignore", **arguments}


def with_and_without_matching(studies: dict[str, dict[str, object]]) -> pd.DataFrame:
    """The rivals' scores are with depth left alone."""
    rows = {}
    for name, arguments in studies.items():
        rows[name] = aurocs(ModelSettings(), **arguments, depth="keep")
        matched = aurocs(ModelSettings(), compare=False, **arguments, depth="match")
        rows[name]["default, depth matched"] = matched["default"]
    return pd.DataFrame(rows).T


def across() -> pd.DataFrame:
    five = pooled_cohorts() | {
        "taxonomy": data.lineages("gut-asv-corpus"),
        "missing_samples": "ignore",
    }
    studies = {
        "five IBD cohorts": five,
        "with the corpus": five | {"embedding": corpus_embedding()},
    }
    return with_and_without_matching(studies | {name: cohort(name) for name in POOLED})


def within() -> pd.DataFrame:
    names = (*IBD_COHORTS, "gut-ibs-pozuelo", "gut-otu-agp")
    scores = with_and_without_matching({name: cohort(name) for name in names}).T
    return scores.assign(mean=scores.mean(axis="columns")).T


def halfvarson() -> pd.DataFrame:
    """The paper's method: the embedding alone, raw counts, and 100 trees of depth 5."""
    paper = ModelSettings(representation="embedding", n_trees=100, max_depth=5)
    arguments = cohort("ibd-halfvarson") | {"normalization": "asinh"}
    embeddings = {"Stanford's vectors": stanford_embedding(), "ours": corpus_embedding()}
    return pd.DataFrame(
        {name: aurocs(paper, **arguments, embedding=e) for name, e in embeddings.items()}
    ).T


def cohorts() -> pd.DataFrame:
    """The share of a left-out study's controls that are called cases, and with 19 of them known."""
    rows = {}
    for name in POOLED:
        arguments = cohort(name)
        whole = arguments.pop("table")
        classes, studies = (arguments[c].to_series()[whole.ids()] for c in ("metadata", "studies"))
        for study in studies.unique():
            own, others = (
                whole.filter(studies.index[studies == study], invert=invert, inplace=False)
                for invert in (False, True)
            )
            classifier = fit_classifier(others, **arguments)
            options = {"missing_features": "absent", "shifted_cohort": "ignore"}
            found = predict(own, classifier, taxonomy=arguments["taxonomy"], **options)[1]
            controls = found[classes[found.index] == "control"].to_numpy()
            code, rng = classifier.classes.index("control"), np.random.default_rng(0)
            orders = [rng.permutation(controls) for _ in range(100)]
            recut = [KnownControls(np.arange(19), code).recut(order)[19:] for order in orders]
            rows[study] = {
                "as it is": np.mean(controls.argmax(axis=1) != code),
                "with known controls": np.mean(np.argmax(recut, axis=2) != code),
            }
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    for part in (tasks, across, within, halfvarson, cohorts):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(part().round(3).to_string(), flush=True)
