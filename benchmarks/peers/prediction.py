"""The default model and our forest, beside q2-sample-classifier's forest on the same folds."""

import functools

import numpy as np
from scipy import sparse

from benchmarks.harness import Row, case, peak_gb, timed
from benchmarks.results.classification import default_model, usual_forest
from q2_patterns.design.design import Design
from q2_patterns.inference.harness import cross_predict, pooled
from q2_patterns.inference.scoring import plain_scores
from q2_patterns.models.forest import RandomForest
from q2_propembed.algorithms.rank_models import fit_rank_model
from q2_propembed.algorithms.representations import TrainingProfiles
from q2_propembed.analyses.recipes import ModelSettings, choose_recipe
from q2_propembed.analyses.validation import outer_tasks
from tests.support import data
from tests.support.models import open_training

STUDIES = {"ibd-halfvarson": "ibd", "bodysite-hmp-1478": "habitat", "ibd-otu-multistudy": "ibd"}
PEER = "scikit-learn's forest of 100 trees, five folds"


def validate_and_fit(training, tasks):
    whole = TrainingProfiles(training.profiles, training.design, 100, seed=0)
    choose_recipe(training, ModelSettings()).fit(whole, training.design, seed=0)
    return default_model(training, tasks)


def our_forest(training, tasks):
    learners, counts = {"forest": RandomForest()}, training.study.counts
    return [pooled(cross_predict(learners, counts, training.design, tasks, 0)[0])[0]["forest"]]


@case
def default_classifier() -> list[Row]:
    rows = []
    for name, column in STUDIES.items():
        metadata = data.metadata(name)
        subjects = metadata.get_column("subject") if "subject" in metadata.columns else None
        labelled = {"table": data.table(name), "metadata": metadata.get_column(column)}
        training = open_training(**labelled, subjects=subjects, normalization="relative")
        tasks = [task for task in outer_tasks(training.study, None, 0)[0] if not task.repeat]
        size = "{:,} x {:,}".format(*training.study.counts.shape)
        ours = {"Rank kernel, five folds and the fit": validate_and_fit, "Our forest": our_forest}
        results = {
            task: timed(functools.partial(run, training, tasks), 2) for task, run in ours.items()
        }
        peak = peak_gb()
        peer_seconds, theirs = timed(functools.partial(usual_forest, training, tasks))
        for task, (seconds, predicted) in results.items():
            own, other = (
                plain_scores(training.design, each[0])["auroc"] for each in (predicted, theirs)
            )
            agreement = f"AUROC {own:.3f} against {other:.3f}"
            rows.append(
                Row(f"{task}: {name}, {size}", PEER, seconds, peer_seconds, agreement, peak)
            )
    return rows


@case
def rank_kernel_growth() -> list[Row]:
    def fitted(n_samples):
        rng, classes = np.random.default_rng(0), np.arange(n_samples) % 2
        logs = rng.normal(size=(n_samples, 1000)) + 0.3 * np.outer(classes, np.arange(1000) < 30)
        table = sparse.csr_matrix(np.exp(logs) * (logs > 1))
        design, no_covariates = Design.of_classes(classes[1000:]), np.empty((n_samples - 1000, 0))
        seconds, model = timed(lambda: fit_rank_model(table[1000:], no_covariates, design, 0))
        called = model.predict(table[:1000], np.empty((1000, 0))).argmax(axis=1)
        return seconds, (called == classes[:1000]).mean()

    fitted(1100)
    (small, first), (large, second) = fitted(5000), fitted(21_000)
    agreement = f"accuracy on new samples {second:.2f}, up from {first:.2f}"
    task, bound = "Rank kernel: simulated, 20,000 x 1,000", "five times its time for 4,000 samples"
    return [Row(task, bound, large, 5 * small, agreement, peak_gb())]
