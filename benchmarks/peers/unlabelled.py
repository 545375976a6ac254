"""Kernel PCA, conditional forests and association rules beside kernlab, party and arules."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import CONDA_R, Row, case, peak_gb, run_peer, timed
from q2_patterns.design.design import Design
from q2_rulemine.actions.association_rules import association_rules
from q2_rulemine.actions.cforest import cforest
from q2_rulemine.actions.kpca import kpca
from q2_rulemine.algorithms.cforest import forest_table
from q2_rulemine.algorithms.out_of_bag import out_of_bag
from q2_rulemine.algorithms.settings import ForestSettings
from tests.support import build, data
from tests.support.forest_data import SKIN, skin_groups

N_TREES, MTRY = 80, 900
CONDITIONAL_TREES = 4
SHAPE = "386 samples x 1,000 features"

# Each script sets `found`, and wraps what is timed in `cpu`.
PRELUDE = """
folder <- commandArgs(TRUE)[1]
x <- read.delim(file.path(folder, "input.tsv"), check.names = FALSE)
cpu <- function(work) cat(sum(system.time(work)[1:2]), "")
set.seed(1)
"""
ENDING = 'write.table(found, file.path(folder, "found.tsv"), sep = "\\t", row.names = FALSE)'
KERNLAB = """
library(kernlab)
x <- scale(as.matrix(x))
cpu(fit <- kpca(x, kernel = "anovadot", kpar = list(sigma = 0.135, degree = 1), features = 10))
found <- data.frame(eigenvalue = eig(fit))
"""
PARTY = f"""
suppressMessages(library(party))
x$y <- factor(x$y)
grow <- function(trees) cforest(y ~ ., x, controls = cforest_unbiased(ntree = trees, mtry = {MTRY}))
cpu(fit <- grow({N_TREES}))
few <- grow({CONDITIONAL_TREES})
cpu(conditional <- varimp(few, conditional = TRUE))
accuracy <- mean(predict(fit, OOB = TRUE) == x$y)
found <- data.frame(marginal = varimp(fit), conditional = conditional, accuracy = accuracy)
"""
ARULES = """
suppressMessages(library(arules))
baskets <- as(as.matrix(x) == 1, "transactions")
limits <- list(support = 0.0625, confidence = 0.25, minlen = 2, maxlen = 2, maxtime = 0)
cpu({
    rules <- suppressWarnings(apriori(baskets, limits, control = list(verbose = FALSE)))
    rules <- rules[quality(rules)$lift >= 1.2]
})
side <- function(items) itemLabels(items)[items@data@i + 1]
found <- data.frame(antecedent = side(lhs(rules)), consequent = side(rhs(rules)))
"""


def run_r(
    script: str, table: pd.DataFrame, rscript: object = "/usr/bin/Rscript"
) -> tuple[list[float], pd.DataFrame]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table.to_csv(folder / "input.tsv", sep="\t", index=False)
        (folder / "peer.R").write_text(PRELUDE + script + ENDING)
        seconds = run_peer(rscript, folder / "peer.R", folder)
        return [float(s) for s in seconds.split()], pd.read_csv(folder / "found.tsv", sep="\t")


@case
def anova_kernel_pca() -> list[Row]:
    table, counts = data.table(SKIN), data.frame(SKIN)
    ours, found = timed(lambda: kpca(table, sigma=0.135), repeats=4)
    peak = peak_gb()
    (peer,), expected = run_r(KERNLAB, counts.div(counts.sum(axis="columns"), axis="index"))
    np.testing.assert_allclose(found.eigvals, expected["eigenvalue"], rtol=1e-8)
    return [
        Row(
            task=f"ANOVA kernel PCA, skin, {SHAPE}",
            peer="kernlab",
            our_seconds=ours,
            peer_seconds=peer,
            agreement="ten eigenvalues within 1e-8",
            peak_gb=peak,
            note="Ours includes normalising and scaling. It gains from the table's 94% zeros.",
        )
    ]


@case
def conditional_forest() -> list[Row]:
    counts = data.frame(SKIN)
    groups = skin_groups()[counts.index]
    classes, settings = np.unique(groups, return_inverse=True)[1], ForestSettings(N_TREES, MTRY)

    def forest(method: str):
        table = forest_table(counts.to_numpy())
        return out_of_bag(table, Design.of_classes(classes), settings, 0, method=method)

    ours, marginal = timed(lambda: forest("marginal"), repeats=4)
    ours_conditional, conditional = timed(lambda: forest("conditional"), repeats=3)
    study = data.table(SKIN), build.column(groups, groups.index)
    paper = {"normalization": "none", "n_trees": N_TREES, "mtry": MTRY}
    paper |= {"balance_classes": False, "independent_samples": True}
    one_out, (_, scores) = timed(lambda: cforest(*study, validation="leave-one-out", **paper))
    peak = peak_gb()

    (peer, peer_conditional), found = run_r(PARTY, counts.add_prefix("f").assign(y=groups))
    accuracy = np.mean(marginal.predictions.argmax(axis=1) == classes)
    one_out_accuracy, theirs = scores.validation.score("accuracy")["value"], found["accuracy"][0]
    r_marginal = np.corrcoef(marginal.importance, found["marginal"])[0, 1]
    r_conditional = np.corrcoef(conditional.importance, found["conditional"])[0, 1]
    assert abs(accuracy - theirs) <= 0.04 and abs(one_out_accuracy - theirs) <= 0.04
    assert r_marginal >= 0.9 and r_conditional >= 0.8, (r_marginal, r_conditional)
    return [
        Row(
            task=f"The paper's forest ({N_TREES} trees, mtry {MTRY}), skin, {SHAPE}",
            peer="party",
            our_seconds=ours,
            peer_seconds=peer,
            agreement=f"out-of-bag accuracy {accuracy:.3f} and {theirs:.3f}; marginal "
            f"importances correlate {r_marginal:.3f}",
            peak_gb=peak,
            note="Ours includes out-of-bag prediction and marginal importance; party's does not.",
        ),
        Row(
            task="Leave-one-out of that forest",
            peer="party",
            our_seconds=one_out,
            peer_seconds=peer * classes.size,
            agreement=f"accuracy {one_out_accuracy:.3f}, against party's out-of-bag {theirs:.3f}",
            peak_gb=peak,
            note=f"party's time is {classes.size} times that of its one forest.",
        ),
        Row(
            task="Conditional importance of that forest",
            peer="party",
            our_seconds=ours_conditional,
            peer_seconds=peer_conditional * N_TREES / CONDITIONAL_TREES,
            agreement=f"importances correlate {r_conditional:.2f} with those of its few trees",
            peak_gb=peak,
            note=f"party's time is extrapolated from {CONDITIONAL_TREES} trees. Ours includes "
            "growing the forest.",
        ),
    ]


@case
def pair_rules() -> list[Row]:
    values = np.random.default_rng(0).random((386, 1000))
    table = build.table(values)
    ours, (found, _) = timed(
        lambda: association_rules(table, normalization="none", max_q=1.0, independent_samples=True),
        repeats=3,
    )
    peak = peak_gb()
    frame = pd.DataFrame(values, columns=table.ids("observation"))
    high, low = frame > frame.quantile(0.75), frame < frame.quantile(0.25)
    items = high.add_suffix(":high").join(low.add_suffix(":low")).astype(int)
    (peer,), expected = run_r(ARULES, items, CONDA_R / "bin" / "Rscript")
    sides = ["antecedent", "consequent"]
    assert set(found.rules.table.set_index(sides).index) == set(expected.set_index(sides).index)
    return [
        Row(
            task=f"Pair rules at the paper's thresholds, dense noise, {SHAPE}",
            peer="arules",
            our_seconds=ours,
            peer_seconds=peer,
            agreement=f"the same {len(expected):,} rules",
            peak_gb=peak,
            note=f"Ours also makes the items, {found.n_tests:,} Fisher tests and their q-values.",
        )
    ]
