"""`screen-metadata` beside vegan's PERMANOVA of one column after another."""

import io
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import qiime2

from benchmarks.harness import Row, case, peak_gb, run_peer, timed
from q2_nonlinear.actions.screen import _screen_columns
from tests.support import build, data

COLUMN_BY_COLUMN = """
suppressMessages(library(vegan))
set.seed(1)
for (study in seq_len(studies) - 1) {
  read <- function(name) read.delim(
    file.path(folder, paste0(name, study)), row.names = 1, na.strings = "", stringsAsFactors = TRUE
  )
  counts <- as.matrix(read("table"))
  columns <- read("columns")
  once <- system.time(distances <- as.matrix(vegdist(counts / rowSums(counts))))
  for (place in seq_along(columns)) {
    x <- columns[[place]]
    known <- !is.na(x)
    seconds <- system.time(
      fit <- adonis2(as.dist(distances[known, known]) ~ x, data.frame(x = x[known]), permutations)
    )
    figures <- c(fit[1, "R2"], fit[1, "Pr(>F)"], sum(seconds[1:2]), sum(once[1:2]))
    cat(study, place - 1, format(figures, digits = 15), "\\n")
  }
}
"""


def adonis2_of_each(
    studies: Sequence[tuple[pd.DataFrame, pd.DataFrame]], permutations: int = 999
) -> pd.DataFrame:
    """For each study's counts and columns, a row by `study` and the column's `place`."""
    with tempfile.TemporaryDirectory() as folder:
        for number, (counts, columns) in enumerate(studies):
            counts.to_csv(Path(folder, f"table{number}"), sep="\t")
            columns.to_csv(Path(folder, f"columns{number}"), sep="\t")
        settings = (
            f"folder <- {folder!r}; studies <- {len(studies)}; permutations <- {permutations}"
        )
        Path(folder, "run.R").write_text(settings + COLUMN_BY_COLUMN)
        printed = run_peer("Rscript", Path(folder, "run.R"))
    names = ["study", "place", "r2", "p_value", "seconds", "distance_seconds"]
    return pd.read_csv(io.StringIO(printed), sep=r"\s+", names=names)


def screened(counts: pd.DataFrame, columns: pd.DataFrame, **options: object):
    table = build.table(counts, counts.index)
    return _screen_columns(table, qiime2.Metadata(columns.rename_axis("id")), **options)


@case
def screen_beside_adonis2() -> list[Row]:
    real = data.metadata("gut-otu-agp").to_dataframe().drop_duplicates("subject").head(1000)
    counts = data.frame("gut-otu-agp").loc[real.index]
    counts = counts.loc[:, (counts > 0).mean() >= 0.05]
    rng, columns = np.random.default_rng(0), {}
    for place in range(200):
        numbers = pd.Series(rng.normal(size=len(real)), real.index)
        groups = pd.qcut(numbers, 2 + place % 5, labels=False).map("g{}".format)
        # Every other column has blanks of its own.
        known = rng.random(len(real)) >= 0.2 * (place % 2)
        columns[f"c{place}"] = (numbers if place % 4 < 2 else groups).where(known)
    columns = pd.DataFrame(columns)
    screened(counts.head(50), columns.iloc[:50, :4])  # Compiles.
    ours, screen = timed(lambda: screened(counts, columns, outcome="c2"))
    peak = peak_gb()
    some = columns.iloc[:, :4]
    theirs = adonis2_of_each([(counts, some)])
    np.testing.assert_allclose(screen.columns.loc[some.columns, "r2"], theirs["r2"], rtol=1e-9)
    return [
        Row(
            task=f"`screen-metadata`, 200 columns, 1,000 samples x {counts.shape[1]:,} OTUs",
            peer="vegan's `vegdist` once, and `adonis2` with 999 shuffles for each column",
            our_seconds=ours,
            peer_seconds=theirs["distance_seconds"][0]
            + theirs["seconds"].mean() * columns.shape[1],
            agreement="the same R², within 1e-9",
            peak_gb=peak,
            note="`adonis2` ran on four columns, one of each kind, and its time is taken 50 times. "
            "Ours also tests each column against the outcome and against read depth.",
        )
    ]
