"""`associate` beside vegan's PERMANOVA, and lme4's mixed models, and at scale."""

import tempfile
from functools import partial
from pathlib import Path

import biom
import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.harness import Row, case, peak_gb, run_peer, timed
from q2_nonlinear.actions.association import associate
from tests.support import build, data

ADONIS = """
suppressMessages(library(vegan))
counts <- as.matrix(read.delim(file.path(folder, "table.tsv"), row.names = 1))
samples <- read.delim(file.path(folder, "samples.tsv"), row.names = 1, stringsAsFactors = TRUE)
seconds <- system.time({
  distances <- vegdist(counts / rowSums(counts))
  fit <- adonis2(as.formula(paste("distances ~", terms)), samples, permutations, by = "terms")
})
cat(format(c(sum(seconds[1:2]), fit["group", "F"], fit["group", "R2"]), digits = 15))
"""
MIXED_MODELS = """
suppressMessages(library(lme4))
logs <- read.delim(file.path(folder, "table.tsv"), row.names = 1)
samples <- read.delim(file.path(folder, "samples.tsv"), row.names = 1, stringsAsFactors = TRUE)
fit <- function(y) coef(summary(suppressMessages(lmer(y ~ group + (1 | subject), samples))))
invisible(fit(logs[[1]]))
cat(sum(system.time(lapply(logs, fit))[1:2]))
"""
MODELS_TIMED = 60


def adonis2(
    counts: pd.DataFrame, samples: pd.DataFrame, terms: str, permutations: int
) -> list[float]:
    """Its CPU seconds with the distances, and the pseudo-F and R² of the term `group`."""
    with tempfile.TemporaryDirectory() as folder:
        counts.to_csv(Path(folder, "table.tsv"), sep="\t")
        samples.to_csv(Path(folder, "samples.tsv"), sep="\t")
        settings = f"folder <- {folder!r}; terms <- {terms!r}; permutations <- {permutations}"
        Path(folder, "run.R").write_text(settings + ADONIS)
        return [float(word) for word in run_peer("Rscript", Path(folder, "run.R")).split()]


@case
def associate_beside_adonis2() -> list[Row]:
    metadata = data.metadata("gut-otu-agp").to_dataframe()
    samples = (
        metadata.query("sex in ('female', 'male')").head(1000).rename(columns={"sex": "group"})
    )
    counts = data.frame("gut-otu-agp").loc[samples.index]
    counts = counts.loc[:, (counts > 0).mean() >= 0.05]
    table, group = build.table(counts, counts.index), build.column(samples["group"], samples.index)
    options = {"depth": "keep", "independent_samples": True}
    associate(table.filter(counts.index[:50], inplace=False), group, **options)  # Compiles.
    ours, (tests, _) = timed(lambda: associate(table, group, **options), repeats=2)
    peak = peak_gb()
    theirs, *figures = adonis2(counts, samples, "group", 999)
    np.testing.assert_allclose(list(tests.rows.loc[1, ["pseudo_f", "r2"]]), figures, rtol=1e-9)
    return [
        Row(
            task=f"`associate`, 999 shuffles, {len(counts):,} samples x {counts.shape[1]:,} OTUs",
            peer="vegan's `vegdist` and one `adonis2`",
            our_seconds=ours,
            peer_seconds=theirs,
            agreement="the same pseudo-F and R², within 1e-9",
            peak_gb=peak,
            note="Ours is the whole action: all six tests, dispersion and every feature's effect.",
        )
    ]


def mixed_models(values: pd.DataFrame, samples: pd.DataFrame) -> float:
    """The CPU seconds of lme4 for all the columns."""
    with tempfile.TemporaryDirectory() as folder:
        values.to_csv(Path(folder, "table.tsv"), sep="\t")
        samples.to_csv(Path(folder, "samples.tsv"), sep="\t")
        Path(folder, "run.R").write_text(f"folder <- {folder!r}" + MIXED_MODELS)
        return float(run_peer("Rscript", Path(folder, "run.R")))


@case
def associate_beside_a_mixed_model_for_each_taxon() -> list[Row]:
    name = "ibd-otu-multistudy"
    samples = data.metadata(name).to_dataframe().query("study == 'halfvarson'")
    samples = samples.rename(columns={"diagnosis": "group"})
    counts = data.frame(name).loc[samples.index]
    # As MaAsLin does, so that the peer is not charged for taxa that nobody would model.
    counts = counts.loc[:, (counts > 0).mean() >= 0.1]
    table = build.table(counts, counts.index, counts.columns)
    group, subjects = (build.column(samples[c], samples.index, c) for c in ("group", "subject"))
    options = {"subjects": subjects, "taxonomy": data.lineages(name)}
    associate(table, group, permutations=9, **options)  # Compiles.
    ours, (_, effects) = timed(lambda: associate(table, group, **options), repeats=2)
    peak = peak_gb()
    logs = np.log2((counts + 1).div(counts.sum(axis=1), axis=0))
    each = mixed_models(logs.sample(MODELS_TIMED, axis=1, random_state=0), samples) / MODELS_TIMED
    return [
        Row(
            task=f"`associate`, 3 classes, {len(counts):,} samples x {len(effects.taxa):,} taxa",
            peer="one `adonis2`, and lme4's `lmer` for each taxon",
            our_seconds=ours,
            peer_seconds=adonis2(counts, samples, "group", 999)[0] + each * len(effects.taxa),
            agreement="other models; the same size and interval for matched pairs",
            peak_gb=peak,
            note=f"With subjects and every rank. `lmer` is timed on {MODELS_TIMED} taxa.",
        )
    ]


@case
def associate_of_fifty_classes() -> list[Row]:
    counts = data.frame("gut-otu-agp").head(1000)
    counts = counts.loc[:, (counts > 0).mean() >= 0.05]
    table, seconds = build.table(counts), {}
    for count in (2, 2, 50):  # The first run compiles.
        group = build.column([f"class {row % count}" for row in range(len(counts))])
        run = partial(associate, table, group, independent_samples=True)
        seconds[count], _ = timed(run)
    return [
        Row(
            task=f"`associate`, fifty classes, {len(counts):,} samples x {counts.shape[1]:,} OTUs",
            peer="itself, with two classes",
            our_seconds=seconds[50],
            peer_seconds=seconds[2],
            agreement="another question",
            peak_gb=peak_gb(),
            note="Each of 49 classes is tested against the reference.",
        )
    ]


@case
def associate_of_20000_samples() -> list[Row]:
    rng = np.random.default_rng(0)
    real = sparse.csr_matrix(data.table("gut-otu-agp").matrix_data.T)
    real = real[:, real.getnnz(axis=0) >= 0.05 * real.shape[0]]
    one, other = rng.integers(real.shape[0], size=(2, 20_000))
    counts = real[one] + real[other]
    counts.data = rng.binomial(counts.data.astype(int), 0.5).astype(float)
    ids = [f"s{number:05}" for number in range(counts.shape[0])]
    table = biom.Table(counts.T, [f"f{number}" for number in range(counts.shape[1])], ids)
    group = build.column(rng.choice(["a", "b"], len(ids)), ids)
    ours, _ = timed(lambda: associate(table, group))
    peak = peak_gb()
    band, contrasts = rng.random((1000, len(ids))), rng.random((len(ids), 1000))
    product, _ = timed(lambda: band @ contrasts)
    return [
        Row(
            task=f"`associate` at its defaults, {len(ids):,} samples x {counts.shape[1]:,} OTUs",
            peer="the matrix products of its two PERMANOVAs alone",
            our_seconds=ours,
            peer_seconds=2 * product * len(ids) / len(band),
            agreement="no peer runs at this size",
            peak_gb=peak,
            note="Mixtures of two real gut samples. The products are timed on a twentieth.",
        )
    ]
