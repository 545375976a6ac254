"""Validation beside the baselines, and the paper's experiments."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold

from q2_propembed.actions.training import choose_recipe, open_training
from q2_propembed.actions.validation import merge_validation, validation_shard
from q2_propembed.algorithms.comparison import hold_out
from q2_propembed.algorithms.forest import grow_forest
from q2_propembed.analyses.experiments import LearningCurve, Robustness
from tests.support import build
from tests.support.build import AWKWARD_TEXT
from tests.support.compare import payload
from tests.support.embeddings import (
    corpus_embedding,
    embedding_artifact,
    pooled_cohorts,
    simulated_counts,
    stanford_embedding,
)

CLASSES = np.arange(48) % 2
COUNTS = simulated_counts(CLASSES)
QUICK = {"n_trees": 10, "folds": 3, "dimensions": 5}


def action(name):
    return build.actions("propembed")[name]


def validated(counts, classes, **options):
    shard = validation_shard(build.table(counts), metadata=build.column(classes), **QUICK | options)
    return merge_validation([shard])


def opened(table, metadata, embedding=None, sequences=None, subjects=None, **options):
    settings = {"normalization": "asinh-relative", "identity": 0.99, "missing_samples": "error"}
    settings |= {"positive_class": None, "n_jobs": 1}
    return open_training(table, metadata, embedding, sequences, subjects, **settings | options)


def held_out_auroc(training, representation="auto", n_trees=200):
    """Of one model, which spares fitting the baselines; a mean over any studies."""
    data, recipe = training.data, choose_recipe(training, representation, "auto", n_trees)
    parts = hold_out(data, training.splits(5, 0)[0], [recipe], training.embedding or 5, seed=0)
    rows = np.concatenate([part.rows for part in parts])
    scores = np.concatenate([part.probabilities[0, :, 1] for part in parts])
    studies = np.zeros(rows.size) if data.studies is None else data.studies[rows]
    members = [studies == study for study in np.unique(studies)]
    return np.mean([roc_auc_score(data.classes[rows][m], scores[m]) for m in members])


def test_halfvarson_scores_as_in_the_reference(shared):
    """On its folds, and with its counts: those of the features that match the embedding."""
    name = "ibd-halfvarson"
    training = opened(
        shared.table(name),
        shared.column(name, "ibd"),
        stanford_embedding(),
        shared.sequences(name),
        shared.column(name, "subject"),
        normalization="asinh",
    )
    data, embedding = training.data, training.embedding
    folds = StratifiedGroupKFold(5, shuffle=True, random_state=0)
    splits = list(folds.split(data.classes, data.classes, data.subjects))

    def auroc(values):
        scores = np.empty(len(values))
        for fitting, held_out in splits:
            part = values[fitting], data.classes[fitting], data.take(fitting).weights()
            forest = grow_forest(*part, n_trees=100, max_depth=5, seed=0)
            scores[held_out] = forest.probabilities(values[held_out])[:, 1]
        return roc_auc_score(data.classes, scores)

    counts = data.profiles.abundances[:, embedding.columns].toarray()
    assert auroc(embedding.values(data.profiles)) == pytest.approx(0.91, abs=0.03)
    assert auroc(counts[:, counts.any(axis=0)]) == pytest.approx(0.87, abs=0.03)


def test_the_default_for_studies_carries_over_between_five_ibd_cohorts(shared):
    assert held_out_auroc(opened(embedding=corpus_embedding(), **pooled_cohorts())) >= 0.67


def test_within_a_study_the_default_keeps_up_with_a_forest_on_counts(shared):
    """Three cohorts and 40 trees; `benchmarks.results.classification` has seven and 200."""
    gaps = []
    for name in ("ibd-agp", "ibd-contijoch", "ibd-gevers"):
        labelled = shared.table(name), shared.column(name, "ibd")
        training = opened(*labelled, corpus_embedding(), shared.sequences(name))
        default, counts = (held_out_auroc(training, kind, 40) for kind in ("auto", "counts"))
        gaps.append(default - counts)
    assert np.mean(gaps) >= -0.02


def test_labels_drawn_per_subject_score_at_chance_only_if_subjects_are_given():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(60), 4)
    table = build.table(rng.poisson(simulated_counts(np.zeros(60), effect=0)[subjects] * 5))

    def with_random_labels(subject_column):
        classes = build.column(rng.permutation(np.arange(60) % 2)[subjects])
        return held_out_auroc(opened(table, classes, subjects=subject_column), n_trees=10)

    # One draw of 60 labels scatters by about 0.08.
    honest = [with_random_labels(build.column(subjects, name="subject")) for _ in range(12)]
    assert np.mean(honest) == pytest.approx(0.5, abs=0.05)
    assert with_random_labels(None) > 0.9


def test_thinning_one_class_does_not_go_unnoticed():
    counts = simulated_counts(CLASSES, n_features=200, effect=0)
    thinned = np.random.default_rng(0).binomial(counts, np.where(CLASSES, 1 / 3, 1)[:, None])
    scores = validated(thinned, CLASSES)
    assert scores.record.depth.confounded
    assert scores.validation.score("auroc", "read depth alone")["lower"] > 0.7


def test_depth_is_checked_within_each_study_since_pooling_can_hide_it():
    studies = np.arange(48) // 24
    counts = (
        COUNTS / COUNTS.sum(axis=1, keepdims=True) * np.where(CLASSES ^ studies, 9e3, 3e3)[:, None]
    )
    columns = build.column(CLASSES), build.column(studies, name="study")
    record = opened(build.table(counts), columns[0], studies=columns[1]).record
    assert not record.depth.confounded
    assert "within '0', '1' (AUROC up to 1.00)" in record.cautions[0]


def test_recognising_the_study_earns_nothing():
    studies = np.repeat(np.arange(4), 50)
    classes = (np.arange(200) % 10 == 0) ^ (studies % 2)
    counts = simulated_counts(studies % 2, effect=3)
    assert validated(counts, classes).validation.score("auroc")["value"] > 0.8
    scores = validated(counts, classes, studies=build.column(studies, name="study"))
    auroc = scores.validation.score("auroc")
    assert auroc["model"] == "embedding + counts + common richness, logistic"
    assert auroc["lower"] < 0.5
    own = scores.by_study[scores.by_study["model"] == auroc["model"]]
    assert len(own) == 4 and own["auroc"].mean() == pytest.approx(auroc["value"])


def test_a_held_out_sample_has_no_say_in_what_is_learned():
    def first_fold(counts):
        shard = validation_shard(
            build.table(counts), metadata=build.column(CLASSES), **QUICK, n_shards=3
        )
        return shard.splits[0]

    before, changed = first_fold(COUNTS), COUNTS.copy()
    changed[before.rows[0]] = np.arange(30) % 3
    after = first_fold(changed)
    assert (after.probabilities[:, 1:] == before.probabilities[:, 1:]).all()
    assert (after.probabilities[:, 0] != before.probabilities[:, 0]).any()


def test_pipeline_is_the_same_in_shards_and_shows_awkward_names_as_text(open_page):
    ids = [text for text in AWKWARD_TEXT if text.isascii()]  # Debian's biom needs ASCII.
    ids += [f"f{number}" for number in range(30 - len(ids))]
    names = np.array(AWKWARD_TEXT[6:8])[CLASSES]
    inputs = build.table_artifact(COUNTS, feature_ids=ids), build.column(names)
    whole = action("classify_samples")(*inputs, **QUICK)
    sharded = action("classify_samples")(*inputs, **QUICK, n_shards=4, n_jobs=2)
    assert [payload(result) for result in whole[:2]] == [payload(r) for r in sharded[:2]]

    scores = whole.scores.view(pd.DataFrame)
    assert list(scores["model"].unique()) == [
        *(f"{name}, forest" for name in ("embedding + counts", "embedding", "counts", "PCA")),
        *("random embedding, forest", "richness alone", "read depth alone"),
    ]
    assert set(whole.classifier.view(pd.DataFrame).index[:4]) <= set(ids[:6])
    shown = open_page(whole.visualization).inner_text("main")
    assert "better than chance" in shown and AWKWARD_TEXT[6] in shown


def test_shards_of_different_runs_do_not_merge():
    inputs = {"table": build.table(COUNTS), "metadata": build.column(CLASSES)}
    shards = [
        validation_shard(**inputs, **QUICK, shard=shard, n_shards=2, max_depth=shard + 1)
        for shard in (0, 1)
    ]
    with pytest.raises(ValueError, match="different inputs or parameters"):
        merge_validation(shards)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"studies": ["one"] * 48}, "each class in at least two"),
        ({"studies": np.arange(48) // 24, "subjects": np.arange(48) % 24}, "more than one study"),
        ({"subjects": np.arange(48) % 4}, "Set `folds` to at most 2"),
    ],
)
def test_splits_that_cannot_be_honest_are_refused(columns, message):
    with pytest.raises(ValueError, match=message):
        validated(
            COUNTS, CLASSES, **{role: build.column(v, name=role) for role, v in columns.items()}
        )


def test_learning_curve_rises_and_reports_skipped_draws():
    classes = (np.arange(120) % 4 == 0).astype(int)
    inputs = build.table_artifact(simulated_counts(classes, effect=1)), build.column(classes)
    options = {"repeats": 4, "model": "logistic", "dimensions": 5}
    with_skips = action("learning_curve")(*inputs, sizes=[12, 80, 119], **options)[0].view(
        LearningCurve
    )
    counts = with_skips.curve.query("metric == 'auroc' and representation == 'counts'")
    assert list(counts["samples"]) == [12, 80] and np.diff(counts["value"]) > 0.03
    assert "Skipped 4 of 12 draws" in with_skips.record.cautions[0]
    with pytest.raises(ValueError, match="120 of 120 samples, which leaves none"):
        action("learning_curve")(*inputs, sizes=[120])


def test_robustness_tells_a_useful_embedding_from_one_blind_to_the_signal():
    useful, blind = np.zeros((30, 1)), np.zeros((30, 2))
    useful[:3], useful[3:6], blind[10:12] = 1, -1, np.eye(2)
    inputs = build.table_artifact(COUNTS), build.column(CLASSES)
    grid = {"max_depths": [1, 3], "tree_counts": [5, 15], "case_weights": [1.0], "folds": 3}
    embeddings = [embedding_artifact(blind), embedding_artifact(useful)]
    scan = action("robustness")(*inputs, embeddings, **grid)[0].view(Robustness)
    means = scan.means.set_index("model")["value"]
    assert len(scan.grid) == 5 * 4 and means["embedding 1"] > 0.9
    behind = scan.differences.set_index(["model", "baseline"]).loc["embedding 2", "counts"]
    assert behind["value"] == pytest.approx(means["embedding 2"] - means["counts"])
    assert behind["upper"] < 0

    learned = action("robustness")(*inputs, dimensions=[3], **grid)[0].view(Robustness)
    assert list(learned.means["model"]) == ["embedding 3", "PCA 3", "counts"]
    with pytest.raises(ValueError, match="not both"):
        action("robustness")(*inputs, embeddings, dimensions=[3])
