"""The sizes and tests of `associate` beside R's, where the models coincide."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from q2_nonlinear.algorithms import fold_changes
from q2_nonlinear.algorithms.fold_changes import Comparison
from q2_nonlinear.algorithms.replication import pooled_by_reml
from q2_patterns.design.design import Design
from q2_patterns.inference.feature_tests import mid_ranks
from q2_patterns.inference.three_scores import ThreeScores

SCRIPT = """
suppressMessages({library(lme4); library(metafor)})
samples <- read.delim("samples.tsv"); studies <- read.delim("studies.tsv")
say <- function(name, ...) cat(name, format(c(...), digits = 12), "\\n")
held <- subset(samples, sparse > 0)
say("glm", coef(summary(glm(sparse > 0 ~ x, binomial, samples)))["x", 1:2] / log(2))
say("lm", coef(summary(lm(log2(sparse) ~ x, held)))["x", 1:2])
say("lmer", coef(summary(lmer(log2(dense) ~ x + (1 | pair), samples)))["x", 1:2])
say("rma.uni", with(escalc("OR", ai = sum(held$x), bi = sum(samples$x) - sum(held$x),
  ci = sum(!held$x), di = sum(!samples$x) - sum(!held$x), to = "all"), yi / log(2)))
among <- with(samples, replace(0 * sparse, sparse > 0, rank(held$sparse) - (nrow(held) + 1) / 2))
say("scores", kruskal.test(sparse ~ x, samples)$statistic,
  anova(glm(sparse > 0 ~ x, binomial, samples), test = "Rao")$Rao[2], cor(among, samples$x)^2)
for (taxon in split(studies, studies$taxon)) {
  fit <- rma(effect, sei = error, data = taxon,
    control = list(threshold = 1e-10, maxiter = 1e4, stepadj = 0.5))
  say(paste0("taxon", taxon$taxon[1]), fit$beta, fit$se, fit$I2 / 100)
}
"""
SIZE = 400


@pytest.fixture(scope="module")
def samples():
    rng = np.random.default_rng(0)
    x, pair = np.arange(SIZE) % 2, np.arange(SIZE) // 2
    amounts = 2 ** (x + rng.normal(size=SIZE))
    return pd.DataFrame(
        {
            "x": x,
            "pair": pair,
            "sparse": amounts * (rng.random(SIZE) < 0.3 + 0.25 * x),
            "dense": amounts * 2 ** rng.normal(0, 2, SIZE // 2)[pair],
        }
    )


@pytest.fixture(scope="module")
def studies():
    """Five studies x twenty taxa, from alike to far apart, some of them without a size."""
    rng = np.random.default_rng(1)
    errors = rng.uniform(0.1, 1, (5, 20))
    effects = 1 + rng.normal(0, np.hypot(errors, np.linspace(0, 2, 20)))
    effects[0, ::3] = effects[1:3, ::6] = np.nan
    return effects, errors


@pytest.fixture(scope="module")
def in_r(samples, studies, tmp_path_factory):
    found = "find.package(c('lme4', 'metafor'))"
    if not shutil.which("Rscript") or subprocess.call(["Rscript", "-e", found]):
        pytest.skip("R's lme4 and metafor are not installed.")
    folder = tmp_path_factory.mktemp("r")
    samples.to_csv(folder / "samples.tsv", sep="\t")
    effects, errors = studies
    long = {"taxon": np.tile(np.arange(20), 5), "effect": effects.ravel(), "error": errors.ravel()}
    pd.DataFrame(long).dropna().to_csv(folder / "studies.tsv", sep="\t")
    (folder / "run.R").write_text(SCRIPT)
    lines = subprocess.check_output(["Rscript", "run.R"], cwd=folder, text=True).splitlines()
    return {name: np.array(figures, float) for name, *figures in map(str.split, lines)}


def estimated(size, samples, column, subjects=None):
    comparison = Comparison.in_design(
        1.0 * samples["x"].to_numpy(), Design.of_classes(samples["x"], subjects)
    )
    found = size(sparse.csr_matrix(samples[[column]]), comparison)
    return found.effects[0], found.errors[0]


def test_the_odds_ratio_is_metafors_and_near_a_logistic_regressions(samples, in_r):
    odds = estimated(fold_changes.odds_ratios, samples, "sparse")
    assert odds[0] == pytest.approx(in_r["rma.uni"][0])
    assert odds == pytest.approx(in_r["glm"], rel=0.01)


def test_the_fold_change_is_a_regression_among_carriers(samples, in_r):
    effect, error = estimated(fold_changes.folds_where_present, samples, "sparse")
    assert effect == pytest.approx(in_r["lm"][0])
    assert error == pytest.approx(in_r["lm"][1], rel=0.05)


def test_the_fold_change_of_matched_pairs_is_a_mixed_models(samples, in_r):
    found = estimated(fold_changes.folds_where_present, samples, "dense", samples["pair"])
    assert found == pytest.approx(in_r["lmer"], rel=1e-4)


def test_the_statistic_adds_kruskal_wallis_and_a_logistic_score_test(samples, in_r):
    frame = Design.of_classes(samples["x"]).frame
    scores = ThreeScores(mid_ranks(samples[["sparse"]].to_numpy()), frame)
    statistic = scores.statistics(np.arange(1), np.ones(1))(frame.observed[np.newaxis])
    expected = in_r["scores"] @ [1, (SIZE - 1) / SIZE, SIZE - 1]
    assert statistic.item() == pytest.approx(expected, rel=1e-4)  # As far as `glm` iterates.


def test_pooled_sizes_are_metafors(studies, in_r):
    pooled = pooled_by_reml(*studies)
    ours = np.column_stack(
        [pooled.estimates.effects, pooled.estimates.errors, pooled.heterogeneity]
    )
    np.testing.assert_allclose(ours, [in_r[f"taxon{number}"] for number in range(20)], atol=1e-6)
