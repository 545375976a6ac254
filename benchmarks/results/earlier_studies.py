"""What earlier studies are worth: the consensus across studies, and a `prior` for a new one.

python -m benchmarks.results.earlier_studies [consensus | prior]
"""

import sys
import warnings
from unittest import mock

import numpy as np
import pandas as pd

from benchmarks.results.classification import POOLED, cohort
from q2_patterns.design.design import Split
from q2_patterns.inference.harness import as_tasks
from q2_patterns.inference.scoring import plain_scores
from q2_patterns.runtime.work import seeded
from q2_patterns.study import Dataset, Question
from q2_propembed.actions.classifier import fit_classifier
from q2_propembed.algorithms import rank_models
from q2_propembed.analyses.fitting import with_prior
from q2_propembed.analyses.given import GivenStudy
from q2_propembed.analyses.recipes import PRIOR_ALONE, ModelSettings, choose_recipe, main_rivals
from q2_propembed.analyses.training import prepare_training
from q2_propembed.analyses.validation import hold_out, outer_tasks
from tests.support import data
from tests.support.embeddings import pooled_cohorts
from tests.support.models import open_training

SIZES, DRAWS = (20, 30, 40), 10


def collections() -> dict[str, dict]:
    five = pooled_cohorts() | {"taxonomy": data.lineages("gut-asv-corpus")}
    return {"five IBD cohorts": five | {"missing_samples": "ignore"}} | {
        name: cohort(name) for name in POOLED
    }


def aurocs(training, learners, tasks) -> pd.DataFrame:
    """Tasks x learners."""
    folds, _ = hold_out(training, learners, tasks, 0, seed=0)
    return pd.DataFrame(
        {
            name: plain_scores(training.design.take(fold.rows), fold.predictions[name])["auroc"]
            for name in learners
        }
        for fold in folds
    )


def consensus() -> pd.DataFrame:
    """Each study when it is left out."""
    parts = {}
    for name, arguments in collections().items():
        training = open_training(**arguments, depth="match")
        recipe, (tasks, _) = (
            choose_recipe(training, ModelSettings()),
            outer_tasks(training.study, None, 0),
        )
        both = aurocs(training, {"with the consensus": recipe}, tasks)
        with mock.patch.object(rank_models, "fit_consensus", return_value=None):
            ridge = aurocs(training, {"ridge alone": recipe}, tasks)
        parts[name] = ridge.join(both).set_axis(training.study.studies.names)
    table = pd.concat(parts)
    return table.assign(gain=table["with the consensus"] - table["ridge alone"])


def prior() -> pd.DataFrame:
    """Each study in turn is the new one, and a classifier of the others is its prior."""
    rows = {}
    for name, arguments in collections().items():
        whole = arguments.pop("table")
        studies = arguments["studies"].to_series().reindex(whole.ids()).dropna()
        for study in studies.unique():
            own, others = (
                whole.filter(studies.index[studies == study], invert=invert, inplace=False)
                for invert in (False, True)
            )
            question = Question(
                metadata=arguments["metadata"],
                subjects=arguments.get("subjects"),
                depth="match",
                missing_samples="ignore",
            )
            given = GivenStudy(
                Dataset.of(own),
                question,
                arguments.get("sequences"),
                arguments["taxonomy"],
                missing_features="absent",
            )
            earlier = fit_classifier(others, **arguments)
            rows[name, study] = _by_size(with_prior(prepare_training(given), earlier, given))
    return pd.DataFrame(rows).T


def _by_size(training) -> pd.Series:
    design, recipe = training.design, choose_recipe(training, ModelSettings())
    rivals = main_rivals(training, recipe)
    learners = {
        "with": recipe,
        "without": next(iter(rivals.values())),
        "alone": rivals[PRIOR_ALONE],
    }
    found = {}
    for size in (size for size in SIZES if size <= design.n_subjects - 10):
        splits = []
        for draw in range(DRAWS):
            # As many cases as controls, where the study has them to spare.
            drawn = _balanced(design, size, seeded(draw, "labelled", size))
            splits.append(Split(drawn, np.setdiff1d(np.arange(design.size), drawn)))
        found[str(size)] = aurocs(training, learners, as_tasks(splits)).mean()
    tasks, _ = outer_tasks(training.study, None, 0)
    found["all"] = aurocs(training, learners, tasks).mean()
    return pd.concat(found)


def _balanced(design, size, rng) -> np.ndarray:
    by_class = [np.unique(design.subjects[design.labels == code]) for code in (0, 1)]
    few, many = sorted(by_class, key=len)
    count = min(size // 2, 2 * few.size // 3)
    drawn = np.r_[rng.permutation(few)[:count], rng.permutation(many)[: size - count]]
    return np.flatnonzero(np.isin(design.subjects, drawn))


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    for part in (consensus, prior):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            table = part()
            print(table.round(3).to_string(), table.mean().round(3).to_string(), sep="\n\n")
