"""The figures of docs/methods/relations.md: false findings, power, and planted links.

python -m benchmarks.results.relations [nulls] [power] [planted]
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import stdtr

from benchmarks.calibration import table_pairs
from benchmarks.calibration.table_pairs import exchanged, real, sharing_depth, some_subjects
from benchmarks.harness import run_peer
from q2_nonlinear.actions.relations import _find_relations
from q2_patterns.design.significance import SIGNIFICANT, benjamini_hochberg

REPEATED = ("infants-he", "diet-johnson2019")
INDEPENDENT = ("adenomas-kim", "gastrectomy-erawijantari")
NULLS = {
    "independent samples": (INDEPENDENT, exchanged),
    "repeated subjects": (REPEATED, exchanged),
    "repeated subjects, with blanks": (
        REPEATED,
        lambda pair, rng: table_pairs.with_blanks(exchanged(pair, rng), rng),
    ),
    "counts that share their depth": (INDEPENDENT, sharing_depth),
    "shared depth and repeated subjects": (REPEATED, sharing_depth),
}
SUBJECTS = (20, 40, 80)  # Or as many as there are.

# Mantel's test, and Procrustes' on 2, 5 and 10 axes.
VEGAN = """
suppressMessages(library(vegan))
set.seed(0)
for (trial in seq_len(trials) - 1) {
  read <- function(side) as.matrix(read.table(file.path(folder, paste0(trial, side))))
  microbes <- vegdist(decostand(read("x"), "total"))
  others <- dist(scale(read("y")))
  fits <- sapply(c(2, 5, 10), function(k) {
    protest(cmdscale(microbes, k), cmdscale(others, k), permutations = 199)$signif
  })
  cat(mantel(microbes, others, permutations = 199)$signif, fits, "\\n")
}
"""


def related(pair):
    return _find_relations(**pair.arguments(), independent_samples=True)


def any_by_spearman(pair):
    """Of the features that a tenth of the samples hold. A blank is read as a zero."""
    shares = pair.counts.div(pair.counts.sum(axis="columns"), axis="index")
    sides = [
        side.loc[:, (side != side.min()).mean() >= 0.1] for side in (shares, pair.other.fillna(0))
    ]
    x, y = ((ranks := side.rank().to_numpy()) - ranks.mean(axis=0) for side in sides)
    r = (x / np.linalg.norm(x, axis=0)).T @ (y / np.linalg.norm(y, axis=0))
    t = np.abs(r.ravel()) * np.sqrt((len(x) - 2) / np.maximum(1 - r.ravel() ** 2, 1e-12))
    return (
        benjamini_hochberg(2 * stdtr(len(x) - 2, -t[t > 1.9]), t.size).min(initial=1) <= SIGNIFICANT
    )


def nulls(trials=240):
    """The share of studies with a finding, where each subject has another's second table."""
    rows = []
    for place, (name, (datasets, made_null)) in enumerate(NULLS.items()):
        for trial in range(trials):
            rng = np.random.default_rng([place, trial])
            pair = some_subjects(
                made_null(real(datasets[trial % 2]), rng), SUBJECTS[trial % 3], rng
            )
            tests, pairs, predictability = related(pair)
            found = tests.are_related, pairs.n_found > 0, not predictability.predicted.empty
            rows.append((name, *found, any(found), any_by_spearman(pair)))
    columns = ["study", "test", "pairs", "predictions", "any of them", "plain Spearman"]
    table = pd.DataFrame(rows, columns=columns).set_index("study")
    return pd.concat([table.groupby("study", sort=False).mean(), table.mean().to_frame("all").T])


def independent_draw(dataset, size, rng):
    """One sample for each subject, all of one group or time, so that the peers' tests hold too."""
    pair = real(dataset)
    alike = pair.design["time" if "time" in pair.design else "group"]
    sizes = alike.value_counts()
    rows = np.flatnonzero(alike == rng.choice(sizes.index[sizes >= size].sort_values()))
    pair = pair.take(rng.permutation(rows)[:size])
    return replace(pair, design=pair.design[["subject"]])


def logged(values):
    values = values.loc[:, values.nunique() > 1]
    if (values < 0).any(axis=None):
        return values
    return np.log(values + values.where(values > 0).min() / 2)


def power(trials=60):
    """How often the link between the real tables is found in small draws of them."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for place, dataset in enumerate(table_pairs.STUDIES):
            for trial in range(trials):
                size = (15, 20, 30)[trial % 3]
                pair = independent_draw(dataset, size, np.random.default_rng([place, trial]))
                for side, values in (("x", pair.counts), ("y", logged(pair.other))):
                    np.savetxt(Path(folder, f"{len(rows)}{side}"), values, "%.6g", "\t")
                rows.append((dataset, related(pair)[0].overall["p_value"]))
        Path(folder, "run.R").write_text(f"folder <- {folder!r}; trials <- {len(rows)}{VEGAN}")
        theirs = np.loadtxt(run_peer("Rscript", Path(folder, "run.R")).splitlines())
    table = pd.DataFrame(rows, columns=["study", "relate-tables"]).set_index("study")
    table[["Mantel", "Procrustes, 2 axes", "5 axes", "10 axes"]] = theirs
    found = table <= SIGNIFICANT
    return pd.concat([found.groupby("study", sort=False).mean(), found.mean().to_frame("all").T])


def planted(trials=20, links=30):
    """Thirty null metabolites each get a share of one common taxon's ranks."""
    rows = []
    for trial in range(trials):
        rng, dataset = np.random.default_rng(trial), INDEPENDENT[trial % 2]
        pair = exchanged(real(dataset), rng)
        shares = pair.counts.div(pair.counts.sum(axis="columns"), axis="index")
        taxa = rng.choice(shares.columns[(shares > 0).mean() > 0.5], links)
        other = pair.other.loc[:, pair.other.nunique() > len(shares) / 2].rank(pct=True) - 0.5
        compounds = rng.choice(other.columns, links, replace=False)
        other[compounds] += shares[taxa].rank(pct=True).to_numpy() * rng.uniform(0.3, 1, links)
        pairs, true = related(replace(pair, other=other))[1], set(zip(taxa, compounds, strict=True))
        for name, called in (("pairs", pairs.found), ("beyond the community", pairs.beyond)):
            hits = len(true & set(zip(called["feature"], called["other_feature"], strict=True)))
            rows.append((name, hits, len(called), links))
    totals = pd.DataFrame(rows, columns=["list", "hits", "calls", "links"]).groupby("list").sum()
    return pd.DataFrame(
        {"links found": totals.hits / totals.links, "bystanders": 1 - totals.hits / totals.calls}
    )


if __name__ == "__main__":
    for measured in (nulls, power, planted):
        if measured.__name__ in sys.argv or len(sys.argv) == 1:
            print(f"== {measured.__name__}\n{measured().round(3).to_string()}", flush=True)
