"""The power and level of the overall test of `associate`.

python -m benchmarks.results.association [power] [tasks] [level]
"""

import functools
import sys

import biom
import numpy as np
import pandas as pd
from scipy import sparse, stats

from q2_nonlinear.algorithms.community import Labellings, permanova, row_kernel
from q2_nonlinear.algorithms.distances import table_distances
from q2_nonlinear.analyses.association import associate
from q2_nonlinear.analyses.community import CombinedTest, Community, Shuffling
from q2_nonlinear.analyses.effects import AssociationSettings
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.study import Study
from tests.support import build, data
from tests.support.build import open_study

# The data set, its column, the samples drawn from each class, and the study if it has several.
COMPARISONS = [
    ("ibd-gevers", "ibd", 20, None),
    ("ibd-halfvarson", "ibd", 9, None),
    ("ibd-contijoch", "ibd", 14, None),
    ("ibd-agp", "ibd", 40, None),
    ("gut-ibs-pozuelo", "ibs", 35, None),
    ("crc-species-multistudy", "crc", 20, "FengQ_2015"),
    ("crc-species-multistudy", "crc", 25, "ZellerG_2014"),
    ("gut-otu-agp", "sex", 100, None),
    ("gut-otu-agp", "ibd", 20, None),
    ("metabolome-sacurine", "gender", 14, None),
    ("metabolome-cachexia", "muscle_loss", 22, None),
]
TASK_SAMPLES = 30
PERMUTATIONS = 399


class Pool:
    """A table to draw small studies from, with one sample of a subject in each."""

    def __init__(self, table: biom.Table, metadata: pd.DataFrame) -> None:
        self.counts, self.features = (
            sparse.csr_matrix(table.matrix_data.T),
            table.ids("observation"),
        )
        rows = pd.Series(range(table.shape[1]), table.ids())
        self.metadata = metadata.assign(row=rows).dropna(subset="row").astype({"row": int})

    def shuffled(self, rng: np.random.Generator) -> pd.DataFrame:
        samples = self.metadata.sample(frac=1, random_state=rng)
        return samples.drop_duplicates("subject") if "subject" in samples else samples

    def study(self, labels: pd.Series, depth: str, counts: np.ndarray | None = None) -> Study:
        counts = self.counts[self.metadata["row"][labels.index]] if counts is None else counts
        table = biom.Table(counts.T, self.features, labels.index)
        outcome_type = "numeric" if labels.dtype.kind == "f" else "classes"
        return open_study(
            table,
            build.column(labels, labels.index),
            depth=depth,
            outcome_type=outcome_type,
            missing_samples="ignore",
        )


@functools.cache
def pool_of(dataset: str, study: str | None = None) -> Pool:
    metadata = data.metadata(dataset).to_dataframe()
    return Pool(data.table(dataset), metadata.query("study == @study") if study else metadata)


def real_labels(pool: Pool, column: str, size: int, rng: np.random.Generator) -> pd.Series:
    """`size` samples of each of the two largest classes; or twice as many, for a number."""
    labels = pool.shuffled(rng)[column].dropna()
    if labels.dtype.kind == "f":
        return labels.head(2 * size)
    labels = labels[labels.isin(labels.value_counts().index[:2])]
    return labels.groupby(labels).head(size)


def p_values(study: Study, seed: int) -> dict[str, float]:
    values, shuffling = study.normalized("relative"), Shuffling(PERMUTATIONS, seed, 1)
    test = CombinedTest(Community(study.sample_ids, values, True, {}), study.design, shuffling)
    labellings, each = (
        Labellings(shuffling.of(study.design)),
        sparse.identity(study.design.size, format="csr"),
    )
    jaccard = permanova(row_kernel(table_distances(values, "jaccard"), each, 1), labellings)
    bray = permanova(row_kernel(table_distances(values, "braycurtis"), each, 1), labellings)
    ranks = [stats.rankdata(part.statistics, "min") for part in (bray, jaccard)]
    return {
        "associate": test.overall("", "")["p_value"],
        "Bray-Curtis": labellings.draws.p_value(bray.statistics),
        "Jaccard": labellings.draws.p_value(jaccard.statistics),
        "the better of those, corrected": labellings.draws.p_value(
            np.maximum(*ranks).astype(float)
        ),
    }


def power_of(comparisons: dict[str, tuple[Pool, str, int]], draws: int) -> pd.DataFrame:
    rows = {}
    for name, (pool, column, size) in comparisons.items():
        for draw in range(draws):
            labels = real_labels(pool, column, size, np.random.default_rng([1, draw]))
            kept = pool.study(labels, "keep")
            rows["kept", name, draw] = found = p_values(kept, draw)
            try:
                matched = pool.study(labels, "match")
            except ValueError as stop:
                if "`read_depths`" not in str(stop):
                    raise
                # A profile whose depth follows the outcome stops, and so finds nothing.
                rows["matched", name, draw] = dict.fromkeys(found, 1.0)
                continue
            thinned = matched.record.fingerprint != kept.record.fingerprint
            rows["matched", name, draw] = p_values(matched, draw) if thinned else found
    rates = (pd.DataFrame(rows).T <= SIGNIFICANT).groupby(level=[0, 1]).mean()
    means = rates.groupby(level=0).mean().assign(name="ALL").set_index("name", append=True)
    return pd.concat([rates, means])


def power(draws: int = 50) -> pd.DataFrame:
    pools = {f"{s or d}, {c}": (pool_of(d, s), c, size) for d, c, size, s in COMPARISONS}
    return power_of(pools, draws)


def tasks(draws: int = 20) -> pd.DataFrame:
    pools = {}
    for name in pd.read_csv(data.DATA / "tasks/index.tsv", sep="\t")["name"]:
        metadata = data.metadata(f"tasks/{name}").to_dataframe()
        pools[name] = Pool(data.task(name)["table"], metadata), "target", TASK_SAMPLES // 2
    return power_of(pools, draws)


def level(trials: int = 1000) -> pd.Series:
    """The same draws with their labels shuffled."""
    rows = []
    for trial in range(trials):
        dataset, column, size, study = COMPARISONS[trial % len(COMPARISONS)]
        pool, rng = pool_of(dataset, study), np.random.default_rng([2, trial])
        labels = real_labels(pool, column, size, rng)
        labels = pd.Series(rng.permutation(labels), labels.index)
        tests, effects = associate(
            pool.study(labels, "match"), AssociationSettings(), permutations=199, random_state=trial
        )
        found = tests.rows.set_index("test")["verdict"][["overall", "dispersion"]] == "differs"
        rows.append(found.to_dict() | {"any feature": not effects.discoveries.empty})
    return pd.DataFrame(rows).mean()


if __name__ == "__main__":
    for trial in (power, tasks, level):
        if trial.__name__ in sys.argv or len(sys.argv) == 1:
            print(f"== {trial.__name__}\n{trial().round(3).to_string()}", flush=True)
