"""`relate-tables` beside scikit-learn's models of single metabolites, and QIIME 2's start-up."""

import sys
import warnings
from functools import partial

import numpy as np
from scipy.stats import sem
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNetCV

from benchmarks.calibration.table_pairs import real
from benchmarks.harness import Row, case, peak_gb, run_peer, timed
from q2_nonlinear.algorithms.held_out_links import predict_features, scoring_frame
from q2_nonlinear.algorithms.ranked_tables import RankedTables, ranks_of, ranks_where_known
from q2_nonlinear.analyses.related_pairs import RelatedPairs
from q2_nonlinear.analyses.relations import FOLDS
from q2_patterns.design.codes import crossed
from q2_patterns.design.design import Design
from q2_patterns.inference.rank_kernels import framed_columns
from tests.support import build
from tests.support.examples import ACTIONS

WITH_METABOLITES = ("adenomas-kim", "gastrectomy-erawijantari", "infants-he")
FOREST = "a random forest of 100 trees for each metabolite"
NET = "a tuned elastic net for each metabolite, as in MelonnPan"
PEERS = {
    FOREST: lambda: RandomForestRegressor(
        100, max_features=1 / 3, min_samples_leaf=5, random_state=0
    ),
    NET: lambda: ElasticNetCV(l1_ratio=0.5, n_alphas=30, eps=0.01, cv=5),
}
# Of each study's metabolites, since the peers would take ten minutes each for all.
SAMPLED = {FOREST: 12, NET: 40}


def _ranked(dataset: str) -> RankedTables:
    pair = real(dataset)
    categories = [crossed(pair.design[name]) for name in ("group", "time") if name in pair.design]
    design = Design.of(len(pair.design), crossed(pair.design["subject"]), categories=categories)
    shares = pair.counts.div(pair.counts.sum(axis="columns"), axis="index").to_numpy()
    return RankedTables.of(ranks_of(shares), ranks_where_known(pair.other.to_numpy(float)), design)


def _peers_scores(model, tables: RankedTables, folds: list, features: np.ndarray) -> np.ndarray:
    """On the same ranks, without the confounders, in the same folds, and scored as ours are."""
    x, y = tables.frame.unshrink(tables.x), tables.frame.unshrink(tables.y[:, features])
    predicted = np.empty(y.shape)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for train, test in folds:
            for column, values in enumerate(y.T):
                predicted[test, column] = model().fit(x[train], values[train]).predict(x[test])
    frame = scoring_frame(tables, folds, np.arange(len(y)))
    products = framed_columns(frame, predicted) * framed_columns(frame, y)
    return products.sum(axis=0) / frame.degrees_of_freedom


def _beside(peer: str) -> Row:
    our_seconds, their_seconds, total, our_r, their_r = 0.0, 0.0, 0, [], []
    for dataset in WITH_METABOLITES:
        tables, rng = _ranked(dataset), np.random.default_rng(0)
        folds, count = tables.design.folds(FOLDS, rng), tables.y.shape[1]
        sampled = rng.choice(count, SAMPLED[peer], replace=False)
        seconds, ours = timed(partial(predict_features, tables, folds, 1), repeats=3)
        our_seconds, total = our_seconds + seconds, total + count
        our_r += list(ours.r[sampled])
        seconds, theirs = timed(partial(_peers_scores, PEERS[peer], tables, folds, sampled))
        their_seconds += seconds * count / sampled.size
        their_r += list(theirs)
    return Row(
        task=f"Held-out predictions of {total:,} metabolites in three studies",
        peer=peer,
        our_seconds=our_seconds,
        peer_seconds=their_seconds,
        agreement=f"mean correlation {np.mean(our_r):.3f} against {np.mean(their_r):.3f} "
        f"(standard error of the difference {sem(np.subtract(our_r, their_r)):.3f})",
        peak_gb=peak_gb(),
        note=f"Both correlations, and their time, are from {len(our_r)} metabolites drawn at "
        "random; that time is scaled up to all.",
    )


@case
def predictions_of_metabolites() -> list[Row]:
    return [_beside(peer) for peer in PEERS]


def _seconds_to_relate(n_features: int, n_others: int) -> float:
    rng = np.random.default_rng(0)
    gradients = rng.normal(size=(500, 5))
    logs = gradients @ rng.normal(0, 0.3, (5, n_features)) + rng.normal(size=(500, n_features))
    other = gradients @ rng.normal(0, 0.2, (5, n_others)) + rng.normal(size=(500, n_others))
    shares = np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True)
    reads = n_features * rng.integers(5, 15, (500, 1))
    tables = build.table(rng.poisson(reads * shares)), build.table(1000 * np.exp(other))
    artifacts = list(map(build.table_artifact, tables))
    seconds, results = timed(lambda: ACTIONS["nonlinear.relate_tables"](*artifacts))
    pairs = results.pairs.view(RelatedPairs)
    assert pairs.n_tested == n_features * n_others and pairs.n_found
    return seconds


@case
def relate_tables_of_millions_of_pairs() -> list[Row]:
    one, peak = min(_seconds_to_relate(500, 2000) for _ in range(2)), peak_gb()
    ten = _seconds_to_relate(1000, 10_000)
    loading = "import q2cli, qiime2.sdk; qiime2.sdk.PluginManager()"
    start_up, _ = timed(lambda: run_peer(sys.executable, "-c", loading), repeats=2)
    note = "Simulated. Ours is the whole pipeline in Python, with its artifacts and its page."
    return [
        Row(
            "`relate-tables`, 500 samples and 500 x 2,000 features",
            "QIIME 2's start-up, with these plugins",
            one, start_up, "every pair was tested", peak, note,
        ),
        Row(
            "`relate-tables`, 500 samples and 1,000 x 10,000 features",
            "ten times our time for a tenth of the pairs",
            ten, 10 * one, "every pair was tested", peak_gb(), note,
        ),
    ]  # fmt: skip
