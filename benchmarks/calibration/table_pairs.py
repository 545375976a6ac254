"""Real studies with two tables, and nulls made from them, for `relate-tables`."""

import functools
from dataclasses import dataclass, replace

import biom
import numpy as np
import pandas as pd
import qiime2

from tests.support import data

# Each study's columns of subjects, of the group to allow for, and of time.
STUDIES = {
    "adenomas-kim": ("Subject", "group", None),
    "gastrectomy-erawijantari": ("Subject", "group", None),
    "infants-he": ("Subject", "diet", "Age"),
    "diet-johnson2019": ("subject", None, "study_day"),
}


@dataclass(frozen=True)
class TablePair:
    """Samples in rows, in one order. `design` has `subject`, and any `group` and `time`."""

    counts: pd.DataFrame
    other: pd.DataFrame
    design: pd.DataFrame

    def take(self, rows: np.ndarray) -> "TablePair":
        return TablePair(self.counts.iloc[rows], self.other.iloc[rows], self.design.iloc[rows])

    def arguments(self) -> dict:
        """For `_find_relations`."""
        design = qiime2.Metadata(self.design.rename_axis("id"))
        given = {"table": _table(self.counts), "other_table": _table(self.other)}
        given["subjects"] = design.get_column("subject")
        if "group" in design.columns:
            given |= {"confounders": design, "confounder_columns": ["group"]}
        if "time" in design.columns:
            given["time"] = design.get_column("time")
        return given


def _table(values: pd.DataFrame) -> biom.Table:
    return biom.Table(values.to_numpy(float).T, list(values.columns), list(values.index))


@functools.cache
def real(dataset: str) -> TablePair:
    """With each subject's samples in the order of time."""
    roles = dict(zip(STUDIES[dataset], ("subject", "group", "time"), strict=True))
    design = data.metadata(dataset).to_dataframe().filter(roles).rename(columns=roles)
    design = design.sort_values([role for role in ("subject", "time") if role in design])
    if dataset == "diet-johnson2019":
        other = pd.read_csv(
            data.DATA / dataset / "nutrients.tsv", sep="\t", header=1, index_col=0
        ).T
    else:
        other = pd.read_csv(data.DATA / dataset / "metabolites.tsv", sep="\t", index_col=0)
    return TablePair(data.frame(dataset).loc[design.index], other.loc[design.index], design)


def exchanged(pair: TablePair, rng: np.random.Generator) -> TablePair:
    """Half of a group's subjects, with the other half's second tables at the times that both came.

    A donor that stayed in the study would leave a trace of the real link in it.
    """
    design = pair.design.reindex(columns=["subject", "group", "time"], fill_value=0)
    donors = {}
    for _, own in design.drop_duplicates("subject").groupby("group"):
        in_turn = rng.permutation(own["subject"])
        donors |= zip(in_turn[::2], in_turn[1::2], strict=False)
    visits = pd.Series(range(len(design)), pd.MultiIndex.from_frame(design[["subject", "time"]]))
    wanted = pd.MultiIndex.from_arrays([design["subject"].map(donors), design["time"]])
    source = visits[~visits.index.duplicated()].reindex(wanted).to_numpy()
    kept = pair.take(np.flatnonzero(~np.isnan(source)))
    other = pair.other.iloc[source[~np.isnan(source)].astype(int)]
    return replace(kept, other=other.set_axis(kept.counts.index))


def with_blanks(pair: TablePair, rng: np.random.Generator) -> TablePair:
    """Twelve assays were not run for the samples that are poorest in taxa, nor here and there."""
    other = pair.other.astype(float)
    richness = (pair.counts > 0).sum(axis="columns").rank(pct=True).to_numpy()
    for name in rng.choice(other.columns, 12, replace=False):
        other[name] = other[name].mask((richness < 0.3) | (rng.random(len(other)) < 0.05))
    return replace(pair, other=other)


def sharing_depth(pair: TablePair, rng: np.random.Generator) -> TablePair:
    """Two unrelated tables of counts, whose depths vary a hundredfold together."""
    pair = exchanged(replace(pair, other=pair.counts.add_prefix("other ")), rng)
    shared = rng.normal(0, 1, (len(pair.counts), 1))

    def sequenced(counts: pd.DataFrame) -> pd.DataFrame:
        reads = np.maximum(3000 * np.exp(shared + rng.normal(0, 0.2, shared.shape)), 100)
        shares = counts.div(counts.sum(axis="columns"), axis="index")
        return pd.DataFrame(rng.poisson(reads * shares), counts.index, counts.columns)

    return replace(pair, counts=sequenced(pair.counts), other=sequenced(pair.other))


def some_subjects(pair: TablePair, count: int, rng: np.random.Generator) -> TablePair:
    chosen = rng.permutation(pair.design["subject"].unique())[:count]
    return pair.take(np.flatnonzero(pair.design["subject"].isin(chosen)))
