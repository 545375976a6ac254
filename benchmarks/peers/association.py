"""`associate` beside vegan's PERMANOVA, and on 20,000 samples."""

import tempfile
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
