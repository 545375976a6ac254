"""RIPPER beside Weka's JRip, and MCFS beside rmcfs, on a table of the paper's size."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.integrate import trapezoid

from benchmarks.harness import CONDA_R, Row, case, peak_gb, run_peer, timed
from q2_patterns.runtime.work import seeded
from q2_rulemine.algorithms.ifs import CrossValidation
from q2_rulemine.algorithms.mcfs import rank_features
from q2_rulemine.algorithms.ripper import Ripper
from q2_rulemine.algorithms.settings import MCFSSettings, RipperSettings
from q2_rulemine.algorithms.sorted_table import SortedTable
from tests.support import data
from tests.support.rule_data import (
    as_stored,
    ranking_agreement,
    rankings_agree,
    trained,
)

DATASET = "bodysite-hmp-1478"
FOLDS = 10
WARM_UP = 40
JRIP = RipperSettings(equal_classes=False)
# Where JRip's curve is measured; the last is the paper's number of ranked features.
MEASURED = [1, 25, 75, 153, 300, 432]
RMCFS = """
folder <- commandArgs(TRUE)[1]
suppressMessages(library(rmcfs))
table <- read.csv(file.path(folder, "table.csv"), colClasses = c(class = "factor"))
time <- system.time(result <- mcfs(
    class ~ ., table, cutoffMethod = "mean", cutoffPermutations = 0, finalCV = FALSE,
    finalRuleset = FALSE, seed = 1, threadsNumber = 1))
write.csv(result$RI, file.path(folder, "ranking.csv"))
cat("\n", time[["user.self"]] + time[["sys.self"]])
"""


def java_home() -> Path:
    """Debian's Java, for both peers: rmcfs cannot read the version of conda-forge's."""
    return max(Path("/usr/lib/jvm").glob("java-*-openjdk-*"))


class JRipFit(NamedTuple):
    seconds: float
    seed: int
    predicted: list[int]


def jrip_fits(training: SortedTable, folds: np.ndarray, sizes: list[int]) -> list[list[JRipFit]]:
    """JRip on the first features, for each size and fold."""
    names = [*(f"f{column}" for column in range(training.values.shape[1])), "fold"]
    header = ["@relation table", *(f"@attribute {name} numeric" for name in names)]
    header += [f"@attribute class {{{','.join(map(str, np.unique(training.classes)))}}}", "@data"]
    rows = np.c_[training.values.toarray(), folds, training.classes]
    with tempfile.NamedTemporaryFile(suffix=".arff") as file:
        np.savetxt(file.name, rows, "%.17g", ",", header="\n".join(header), comments="")
        printed = run_peer(
            java_home() / "bin/java",
            "--add-opens=java.base/java.util=ALL-UNNAMED",
            "--class-path=/usr/share/java/weka.jar",
            Path(__file__).with_name("JRipFolds.java"),
            *(file.name, FOLDS, WARM_UP, *sizes),
        )
    fits = [
        JRipFit(float(seconds), int(seed), [int(label) for label in predicted])
        for seconds, seed, *predicted in map(str.split, printed.splitlines()[FOLDS:])
    ]
    return [fits[start : start + FOLDS] for start in range(0, len(fits), FOLDS)]


def replay(training: SortedTable, folds: np.ndarray, size: int, fits: list[JRipFit]) -> None:
    for fold, fit in enumerate(fits):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        learner = Ripper(training.columns, training.classes, train, JRIP, fit.seed)
        predicted = learner.try_prefixes(np.arange(size), np.array([size]), test).predicted
        np.testing.assert_array_equal(predicted[0], fit.predicted)


@case
def ripper_and_its_curve() -> list[Row]:
    stored, ids, _ = as_stored(DATASET)
    ranking = data.reference(f"rulemine/{DATASET}.mcfs.tsv", dtype={"feature": str})
    counts, classes = stored.values[:, ids.get_indexer(ranking["feature"])], stored.classes

    def cross_validate(sizes: np.ndarray) -> None:
        training = trained(counts[:, : sizes[-1]], classes)
        CrossValidation(training, FOLDS, JRIP, 0).curve(np.arange(sizes[-1]), sizes)

    ours_once, _ = timed(lambda: cross_validate(np.array([ids.size])), repeats=4)
    ours_curve, _ = timed(lambda: cross_validate(np.arange(MEASURED[-1]) + 1), repeats=2)
    peak = peak_gb()

    training, sizes = trained(counts, classes), [*MEASURED, ids.size]
    folds = np.empty(classes.size, dtype=int)
    for fold, (_, test) in enumerate(training.design.folds(FOLDS, seeded(0, "folds"))):
        folds[test] = fold
    theirs = jrip_fits(training, folds, sizes)
    for size, fits in zip(sizes, theirs, strict=True):
        replay(training, folds, size, fits)
    *along_curve, once = (sum(fit.seconds for fit in fits) for fits in theirs)
    shared = {"peer": "Weka's JRip, warm", "peak_gb": peak}
    agreement = "with JRip's seeds, the same held-out prediction for every sample"
    return [
        Row(
            task=f"Ten-fold RIPPER on {DATASET} ({ids.size} features)",
            our_seconds=ours_once,
            peer_seconds=once,
            agreement=agreement,
            note="Ours includes sorting the table and dealing the folds.",
            **shared,
        ),
        Row(
            task=f"The IFS curve over {MEASURED[-1]} subsets of {DATASET}",
            our_seconds=ours_curve,
            peer_seconds=trapezoid(along_curve, MEASURED),
            agreement=f"{agreement}, at {len(MEASURED)} sizes",
            note=f"JRip's time is interpolated between the sizes {MEASURED}.",
            **shared,
        ),
    ]


def rmcfs_ranking(training: SortedTable) -> tuple[float, pd.Series]:
    """The CPU seconds of its `mcfs` call, and the importance of each column."""
    table = pd.DataFrame(training.values.toarray()).add_prefix("f")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table.assign(**{"class": training.classes}).to_csv(folder / "table.csv", index=False)
        (folder / "rank.R").write_text(RMCFS)
        printed = run_peer(
            *(CONDA_R / "bin/Rscript", folder / "rank.R", folder),
            JAVA_HOME=str(java_home()),
            # rJava's own search path would come before LD_LIBRARY_PATH.
            LD_PRELOAD=str(java_home() / "lib/server/libjvm.so"),
        )
        importance = pd.read_csv(folder / "ranking.csv", index_col="attribute")["RI"]
    return float(printed.split()[-1]), importance[table.columns].reset_index(drop=True)


@case
def mcfs_ranking() -> list[Row]:
    stored = as_stored(DATASET)[0]
    ours, ranking = timed(
        lambda: rank_features(trained(stored.values, stored.classes), MCFSSettings(), 0),
        repeats=3,
    )
    peak = peak_gb()
    peer, importance = rmcfs_ranking(stored)
    agreement = ranking_agreement(pd.Series(ranking.importance), importance)
    assert rankings_agree(*agreement), agreement
    return [
        Row(
            task=f"MCFS of {DATASET} with its network ({ranking.n_trees:,} trees)",
            peer="rmcfs",
            our_seconds=ours,
            peer_seconds=peer,
            agreement="Pearson {:.3f}, Spearman {:.3f}, {} of the top ten".format(*agreement),
            peak_gb=peak,
            note="One ranking, without the shuffles, each of which is another.",
        )
    ]
