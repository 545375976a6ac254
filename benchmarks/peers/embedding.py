"""GloVe beside rsparse's, and at the paper's scale beside its own matrix products."""

import tempfile
from pathlib import Path

import biom
import numpy as np
from scipy import sparse

from benchmarks.harness import CONDA_R, Row, case, peak_gb, run_peer, timed
from q2_patterns.runtime.work import blocks
from q2_propembed.actions.embedding import train_embedding
from q2_propembed.algorithms.glove import ROWS_PER_TASK, fit_glove
from tests.support import data
from tests.support.build import open_study
from tests.support.embeddings import corpus_cooccurrence, glove_loss

DIMENSIONS = 100
# With rsparse's own learning rate. The paper's 100 epochs would take it over five minutes.
EPOCHS = 30
RSPARSE = """
arguments <- commandArgs(TRUE); size <- as.integer(arguments[2])
x <- matrix(readBin(file.path(arguments[1], "x"), "double", size^2), size)
x <- methods::as(methods::as(Matrix::Matrix(x, sparse = TRUE), "generalMatrix"), "TsparseMatrix")
set.seed(0)
lgr::get_logger("rsparse")$set_threshold("warn")
model <- rsparse::GloVe$new(rank = as.integer(arguments[3]), x_max = 100)
time <- system.time(words <- model$fit_transform(x, as.integer(arguments[4]), n_threads = 1))
sides <- c(words, model$bias_i, t(model$components), model$bias_j)
writeBin(as.numeric(sides), file.path(arguments[1], "sides"))
cat(time[["user.self"]] + time[["sys.self"]])
"""


def rsparse_glove(matrix: np.ndarray) -> tuple[float, float]:
    """The CPU seconds of its fit alone, and its loss as we compute ours."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        matrix.astype(np.float64).tofile(folder / "x")
        (folder / "fit.R").write_text(RSPARSE)
        printed = run_peer(
            CONDA_R / "bin/Rscript", folder / "fit.R", folder, len(matrix), DIMENSIONS, EPOCHS
        )
        words, contexts = np.fromfile(folder / "sides").reshape(2, DIMENSIONS + 1, -1)
    return float(printed.split()[-1]), glove_loss(matrix, words.T, contexts.T)


@case
def glove_on_the_corpus() -> list[Row]:
    matrix = corpus_cooccurrence(open_study(data.table("gut-asv-corpus")), "harmonic")
    losses = np.array(fit_glove(matrix.copy(), DIMENSIONS, tolerance=0, max_sweeps=15).losses)
    peer, peer_loss = rsparse_glove(matrix)
    sweeps = int(np.flatnonzero(losses <= peer_loss)[0]) + 1
    ours, fit = timed(lambda: fit_glove(matrix.copy(), DIMENSIONS, max_sweeps=sweeps), repeats=3)
    peak = peak_gb()
    loss = glove_loss(matrix, fit.words, fit.contexts)
    assert loss <= peer_loss
    return [
        Row(
            task=f"GloVe of gut-asv-corpus ({len(matrix):,} features, {DIMENSIONS} dimensions)",
            peer=f"rsparse, {EPOCHS} epochs",
            our_seconds=ours,
            peer_seconds=peer,
            agreement=f"loss {loss:.6f} after {sweeps} sweeps, against {peer_loss:.6f}",
            peak_gb=peak,
            note="Both start from the co-occurrence matrix. Ours stops once it has the lower loss.",
        )
    ]


def simulated_corpus(n_samples: int, n_features: int) -> biom.Table:
    """Presence follows 20 hidden gradients; each feature is in at least about 0.2% of samples."""
    rng = np.random.default_rng(0)
    rarity = np.maximum(0.002, 20 / (np.arange(n_features) + 25))
    niches = rng.normal(0, 0.3, (20, n_features))
    parts = []
    for rows in blocks(n_samples, 500):
        fit = np.exp(rng.normal(size=(rows.stop - rows.start, 20)) @ niches - 0.9)
        present = sparse.csr_matrix(rng.random(fit.shape) < rarity * fit, dtype=np.float64)
        present.data = np.ceil(rng.lognormal(3, 1.5, present.nnz))
        parts.append(present)
    ids = [[f"{kind}{i:05}" for i in range(n)] for kind, n in (("f", n_features), ("s", n_samples))]
    return biom.Table(sparse.vstack(parts).T, *ids)


def products_of_one_side(size: int) -> float:
    """The five products that each block of rows takes, timed on a tenth of the blocks."""
    rng = np.random.default_rng(0)
    design = rng.random((size, DIMENSIONS + 1), dtype=np.float32)
    rows, cells = design[:ROWS_PER_TASK], np.empty((ROWS_PER_TASK, size), dtype=np.float32)
    sampled = max(1, size // ROWS_PER_TASK // 10)

    def products() -> None:
        for _ in range(sampled):
            np.matmul(rows, design.T, out=cells) @ design
            np.matmul(rows, design.T, out=cells) @ design
            np.matmul(rows, design.T, out=cells)

    return timed(products, repeats=3)[0] * size / (sampled * ROWS_PER_TASK)


@case
def glove_at_the_papers_scale() -> list[Row]:
    n_samples, n_features = 18_480, 26_726
    table = simulated_corpus(n_samples, n_features)
    ours, embedding = timed(lambda: train_embedding(table, dimensions=DIMENSIONS))
    peak, sweeps = peak_gb(), len(embedding.losses)
    size, dimensions = embedding.vectors.shape
    assert size > 0.99 * n_features and dimensions == DIMENSIONS and not embedding.record.cautions
    # The start takes two more products.
    bound = products_of_one_side(size) * (2 * sweeps + 2 / 5)
    return [
        Row(
            task=f"train-embedding, simulated ({n_samples:,} samples x {size:,} features)",
            peer="its matrix products alone",
            our_seconds=ours,
            peer_seconds=bound,
            agreement=f"converged in {sweeps} sweeps, at a loss of {embedding.losses[-1]:.6f}",
            peak_gb=peak,
            note=f"{ours / 60:.1f} CPU minutes, with counting pairs. The products are timed on a "
            "tenth of the rows and scaled up.",
        )
    ]
