"""Validation beside the baselines, and the paper's experiments."""

import re

import numpy as np
import pandas as pd
import pytest
import qiime2
from scipy.stats import norm
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold

from q2_patterns.inference.harness import pooled
from q2_patterns.models.forest import grow_forest
from q2_propembed.actions.classifier import fit_classifier
from q2_propembed.actions.classify import plot_classification
from q2_propembed.actions.learning_curve import learning_curve
from q2_propembed.actions.robustness import robustness
from q2_propembed.actions.validation import _merge_validation, _validation_shard
from q2_propembed.algorithms.extrapolation import fit_growth
from q2_propembed.analyses.embedding import Embedding, imported_embedding
from q2_propembed.analyses.learning_curve import LearningCurve
from q2_propembed.analyses.recipes import ModelSettings, choose_recipe
from q2_propembed.analyses.robustness import Robustness
from q2_propembed.analyses.validation import hold_out, outer_tasks
from q2_propembed.reports.classification import validated_model_finding
from q2_propembed.reports.learning_curve import learning_curve_finding
from q2_propembed.reports.robustness import robustness_finding
from q2_propembed.reports.scores import held_out_finding
from tests.support import build
from tests.support.build import AWKWARD_TEXT
from tests.support.compare import payload
from tests.support.data import SHARED
from tests.support.embeddings import (
    corpus_embedding,
    embedding_artifact,
    pooled_cohorts,
    simulated_counts,
    stanford_embedding,
)
from tests.support.models import open_training

CLASSES = np.arange(48) % 2
COUNTS = simulated_counts(CLASSES)
QUICK = {"n_trees": 10, "folds": 3, "dimensions": 5}


def action(name):
    return build.actions("propembed")[name]


def validated(counts, classes, **options):
    shard = _validation_shard(
        build.table(counts), metadata=build.column(classes), **QUICK | options
    )
    return _merge_validation([shard])


def held_out_auroc(training, **settings):
    """Of one model in one round, which spares fitting the rivals; a mean over any studies."""
    design, learners = training.design, {"it": choose_recipe(training, ModelSettings(**settings))}
    tasks = [task for task in outer_tasks(training.study, None, 0)[0] if not task.repeat]
    scores = pooled(hold_out(training, learners, tasks, training.source(5), 0)[0])[0]["it"][:, 1]
    studies = np.zeros(design.size) if design.studies is None else design.studies
    members = [studies == study for study in np.unique(studies)]
    return np.mean([roc_auc_score(design.labels[m], scores[m]) for m in members])


def columns(**values):
    ids = pd.Index([f"s{row:04}" for row in range(len(next(iter(values.values()))))], name="id")
    return qiime2.Metadata(pd.DataFrame(values, index=ids))


def test_halfvarson_scores_as_in_the_reference(shared):
    """On its folds, and with its counts: those of the features that match the embedding."""
    name = "ibd-halfvarson"
    training = open_training(
        shared.table(name),
        shared.column(name, "ibd"),
        stanford_embedding(),
        shared.sequences(name),
        shared.column(name, "subject"),
        normalization="asinh",
    )
    design, embedding = training.design, training.source(0)
    folds = StratifiedGroupKFold(5, shuffle=True, random_state=0)
    splits = list(folds.split(design.labels, design.labels, design.subjects))

    def auroc(values):
        scores = np.empty(len(values))
        for fitting, held_out in splits:
            part = values[fitting], design.labels[fitting], design.take(fitting).weights()
            forest = grow_forest(*part, n_trees=100, max_depth=5, seed=0)
            scores[held_out] = forest.predict(values[held_out])[:, 1]
        return roc_auc_score(design.labels, scores)

    counts = training.profiles.abundances[:, embedding.columns].toarray()
    assert auroc(embedding.values(training.profiles)) == pytest.approx(0.91, abs=0.03)
    assert auroc(counts[:, counts.any(axis=0)]) == pytest.approx(0.87, abs=0.03)


def test_the_default_for_studies_carries_over_between_five_ibd_cohorts(shared):
    assert held_out_auroc(open_training(embedding=corpus_embedding(), **pooled_cohorts())) >= 0.67


def test_the_cross_study_ridge_carries_over_between_cancer_studies(shared):
    name = "crc-species-multistudy"
    labelled = shared.table(name), shared.column(name, "crc")
    assert held_out_auroc(open_training(*labelled, studies=shared.column(name, "study"))) >= 0.76


def test_copies_of_samples_stay_in_one_fold(shared):
    folder = SHARED / "cases/duplicate-samples"
    frame = pd.read_csv(folder / "table.tsv", sep="\t", index_col=0).T
    groups = qiime2.Metadata.load(str(folder / "metadata.tsv")).get_column("group")
    shard = _validation_shard(
        build.table(frame, frame.index, frame.columns), metadata=groups, **QUICK
    )
    validation = _merge_validation([shard]).validation
    assert validation.score("auroc")["value"] < 0.65 and not validation.verdict.beats_chance


def test_labels_drawn_per_subject_score_at_chance_only_if_subjects_are_given():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(60), 4)
    table = build.table(rng.poisson(simulated_counts(np.zeros(60), effect=0)[subjects] * 5))

    def with_random_labels(subject_column):
        classes = build.column(rng.permutation(np.arange(60) % 2)[subjects])
        return held_out_auroc(open_training(table, classes, subjects=subject_column))

    # One draw of 60 labels scatters by about 0.08.
    honest = [with_random_labels(build.column(subjects, name="subject")) for _ in range(12)]
    assert np.mean(honest) == pytest.approx(0.5, abs=0.05)
    assert with_random_labels(None) > 0.9


def test_a_shallower_class_is_no_finding_unless_depth_is_kept():
    classes = np.arange(80) % 2
    counts = simulated_counts(classes, n_features=200, effect=0)
    thinned = np.random.default_rng(0).binomial(counts, np.where(classes, 0.1, 1)[:, None])
    assert not validated(thinned, classes).validation.verdict.beats_chance
    kept = validated(thinned, classes, depth="keep")
    assert kept.record.depth.confounded and kept.validation.verdict.beats_chance


def test_a_confounder_explains_a_score_away_and_the_page_gives_both():
    sites = np.repeat([0, 1], 60)
    classes, confounders = (
        (np.arange(120) % 5 == 0) ^ sites,
        columns(site=np.array(["x", "y"])[sites]),
    )
    scores = validated(simulated_counts(sites, effect=3), classes, confounders=confounders)
    verdict, finding = scores.validation.verdict, held_out_finding(scores)
    assert not verdict.beats_chance and verdict.unadjusted > 0.7
    assert "no better than chance, allowing for site" in finding.answer
    assert f"Without, it is {verdict.unadjusted:.2f}" in finding.trust[0].text


@pytest.mark.parametrize(
    ("marker", "effect", "wording"), [(2.5, 0, "adds nothing clear"), (0.5, 2, "adds to them")]
)
def test_the_page_says_what_the_microbiome_adds_to_covariates(marker, effect, wording):
    classes = np.arange(120) % 2
    counts = simulated_counts(classes, effect=effect)
    covariates = columns(crp=marker * classes + np.random.default_rng(1).normal(size=120))
    scores, plain = (validated(counts, classes, covariates=c) for c in (covariates, None))
    aurocs, without = (
        each.validation.scores.query("metric == 'auroc'").set_index("model")["value"]
        for each in (scores, plain)
    )
    pd.testing.assert_series_equal(aurocs[without.index], without)
    assert aurocs.iloc[0] > max(aurocs["covariates alone"], without.iloc[0]) - 0.02
    assert f"the microbiome {wording}" in held_out_finding(scores).answer


def test_default_folds_shrink_and_leads_are_confirmed_in_repeated_folds():
    subjects = build.column(np.arange(48) % 8, name="subject")
    scores = validated(COUNTS, CLASSES, subjects=subjects, folds=None)
    assert scores.record.validation.startswith("4-fold cross-validation by subject (there are too")
    verdict = scores.validation.verdict
    assert verdict.repeats == 3 and "richness alone" in verdict.better_than


def test_the_papers_comparison_runs_only_when_it_is_asked_for():
    def models(**options):
        return set(validated(COUNTS, CLASSES, **options).validation.scores["model"])

    compared = {f"{name}, forest" for name in ("embedding", "PCA", "random embedding")}
    assert not compared & models()
    assert compared <= models(representation="counts")
    assert compared <= models(embedding=embedding_artifact(np.eye(30)[:, :5]).view(Embedding))


def test_no_rival_means_nothing():
    def baselines(values, **options):
        models = validated(values, CLASSES, **options).validation.scores["model"]
        return {name for name in models if name.endswith("alone")}

    shallow = np.random.default_rng(0).binomial(COUNTS, np.where(CLASSES, 0.2, 1)[:, None])
    assert baselines(shallow, depth="keep") == {"richness alone", "read depth alone"}
    assert baselines(shallow) == {"richness alone"}
    assert baselines(np.random.default_rng(0).lognormal(size=(48, 30))) == set()


def test_the_page_gives_each_studys_calls_and_says_when_the_cut_does_not_travel():
    studies, classes = np.repeat(np.arange(3), 60), np.arange(180) % 2
    counts, column = simulated_counts(classes), build.column(studies, name="study")
    assert (
        "does not travel" not in held_out_finding(validated(counts, classes, studies=column)).answer
    )
    counts[studies == 0, 3:6] *= 1000
    scores = validated(counts, classes, studies=column)
    finding, calls = held_out_finding(scores), scores.predictions
    shown = finding.sections[0].blocks[0].data
    is_case = calls["class"] == scores.validation.positive_class
    right = calls["class"] == calls["predicted"]
    for metric, rows in (("recall", is_case), ("specificity", ~is_case)):
        np.testing.assert_allclose(shown[metric], right[rows].groupby(studies[rows]).mean())
    assert list(shown["samples"]) == list(shown["others"]) == [30] * 3
    assert "does not travel" in finding.answer


def test_recognising_the_study_earns_nothing():
    studies = np.repeat(np.arange(4), 50)
    classes = (np.arange(200) % 10 == 0) ^ (studies % 2)
    counts = simulated_counts(studies % 2, effect=3)
    assert validated(counts, classes).validation.score("auroc")["value"] > 0.8
    scores = validated(counts, classes, studies=build.column(studies, name="study"))
    auroc = scores.validation.score("auroc")
    assert auroc["model"] == "counts, cross-study ridge"
    assert auroc["lower"] < 0.5
    own = scores.by_study[scores.by_study["model"] == auroc["model"]]
    assert len(own) == 4 and own["auroc"].mean() == pytest.approx(auroc["value"])


def test_a_held_out_sample_has_no_say_in_what_is_learned():
    def first_fold(counts):
        shard = _validation_shard(
            build.table(counts), metadata=build.column(CLASSES), **QUICK, n_shards=3, depth="keep"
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
    assert list(scores["model"].unique())[:3] == [
        "counts, rank kernel",
        "counts, forest",
        "richness alone",
    ]
    assert set(whole.classifier.view(pd.DataFrame).index[:4]) <= set(ids[:6])
    shown = open_page(whole.visualization).inner_text("main")
    assert "better than chance" in shown and AWKWARD_TEXT[6] in shown


@pytest.mark.parametrize(
    "change",
    [
        {"table": build.table(simulated_counts(CLASSES, effect=0))},
        {
            "embedding": imported_embedding(
                pd.DataFrame(np.eye(30)[:, :5], build.table(COUNTS).ids("observation"))
            )
        },
        {"covariates": columns(age=np.arange(48.0))},
        {"subjects": build.column(np.arange(48) % 24, name="subject")},
        {"penalty": 1.0000001},
        {"dimensions": 4},
        {"random_state": 1},
    ],
    ids=lambda change: next(iter(change)),
)
def test_results_of_different_data_or_settings_are_never_joined(change, tmp_path):
    given = {"table": build.table(COUNTS), "metadata": build.column(CLASSES), "dimensions": 5}
    quick = {"n_trees": 2, "folds": 2}
    shards = [
        _validation_shard(**arguments, **quick, shard=shard, n_shards=2)
        for shard, arguments in ((0, given), (1, given), (1, given | change))
    ]
    with pytest.raises(ValueError, match="different inputs or parameters"):
        _merge_validation(shards[::2])
    other = fit_classifier(**given | change, n_trees=2)
    with pytest.raises(ValueError, match="different tables|not those of this classifier"):
        plot_classification(str(tmp_path), other, _merge_validation(shards[:2]))


def test_features_are_named_in_the_answer_only_if_the_model_beats_chance():
    def answer(counts):
        fitted = fit_classifier(build.table(counts), build.column(CLASSES), dimensions=5)
        return validated_model_finding(fitted, validated(counts, CLASSES), None).answer

    assert re.search(r"rests on most, f000[0-5].* higher in", answer(COUNTS))
    assert "rests" not in answer(simulated_counts(CLASSES, effect=0))


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"studies": ["one"] * 48}, "each class in at least two"),
        ({"studies": np.arange(48) // 24, "subjects": np.arange(48) % 24}, "more than one study"),
        ({"subjects": np.arange(48) % 4}, "Set `folds` to at most 2"),
    ],
)
def test_splits_that_cannot_be_honest_are_refused(roles, message):
    with pytest.raises(ValueError, match=message):
        validated(
            COUNTS, CLASSES, **{role: build.column(v, name=role) for role, v in roles.items()}
        )


@pytest.mark.parametrize(("size", "draws"), [(60, 10), (600, 4)])
def test_a_large_study_gets_fewer_draws(size, draws):
    counts = np.random.default_rng(0).poisson(1, (size, 12)) + np.eye(12)[0]
    labels = build.column(np.array(["a", "b"])[np.arange(size) % 2])
    curve = learning_curve(build.table(counts), labels, sizes=[20], n_trees=2, dimensions=2)
    assert set(curve.draws.groupby(["representation", "metric"]).size()) == {draws}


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


def test_a_curve_is_carried_on_by_the_law_of_two_normal_classes():
    sizes = np.array([10, 20, 40, 80])
    law = fit_growth(sizes, norm.cdf((2 * (0.3 + 20 / sizes)) ** -0.5))
    assert (law.floor, law.noise) == pytest.approx((0.3, 20), rel=1e-3)
    assert law.subjects_for(law.auroc(300)) == pytest.approx(300)
    assert law.subjects_for(0.95) == law.subjects_for(1.01) == np.inf


@pytest.mark.parametrize(
    ("effect", "words"),
    [(0, "cannot tell"), (0.7, "would probably help"), (5, "would help little")],
)
def test_the_learning_curve_says_whether_more_subjects_would_help(effect, words):
    classes = np.arange(120) % 2
    inputs = build.table(simulated_counts(classes, effect=effect)), build.column(classes)
    curve = learning_curve(*inputs, model="logistic", dimensions=5, repeats=6)
    finding = learning_curve_finding(curve)
    assert words in finding.answer and finding.methods.startswith("Logistic regressions")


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
    assert set(scan.differences["model"].iloc[list(scan.behind)]) == {"embedding 2"}
    answer = robustness_finding(scan).answer
    best = means.idxmax().split()
    own = scan.grid[scan.grid["representation"] == best[0]]
    own = own[own["dimensions"].fillna(0) == int(best[1] if best[1:] else 0)]["auroc"]
    assert f"ranges from {own.min():.2f} to {own.max():.2f} with {means.idxmax()}" in answer
    assert f"clearly worse in {len(scan.behind)} of 4 comparisons" in answer

    learned = action("robustness")(*inputs, dimensions=[3], **grid)[0].view(Robustness)
    assert list(learned.means["model"]) == ["embedding 3", "PCA 3", "counts"]
    with pytest.raises(ValueError, match="not both"):
        action("robustness")(*inputs, embeddings, dimensions=[3])


def test_the_experiments_allow_for_a_confounder_and_give_the_score_without():
    sites = np.repeat([0, 1], 60)
    inputs = (
        build.table(simulated_counts(sites, effect=3)),
        build.column((np.arange(120) % 5 == 0) ^ sites),
    )
    confounders = columns(site=np.array(["x", "y"])[sites])
    curve = learning_curve(
        *inputs, sizes=[60], repeats=3, n_trees=20, dimensions=5, confounders=confounders
    )
    assert curve.curve.query("metric == 'auroc'")["value"].max() < 0.62 < curve.unadjusted
    grid = {"max_depths": [3], "tree_counts": [20], "case_weights": [1.0], "dimensions": [5]}
    scan = robustness(*inputs, **grid, confounders=confounders)
    assert scan.means["value"].max() < 0.62 < min(scan.unadjusted.values())
    assert "Without allowing for the confounders" in robustness_finding(scan).trust[0].text
