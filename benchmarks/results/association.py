"""The power and level of `associate`, and its effects where changes were planted.

python -m benchmarks.results.association [power] [tasks] [level] [planted]
"""

import functools
import sys
from collections.abc import Iterator

import biom
import numpy as np
import pandas as pd
from scipy import sparse, stats

from q2_nonlinear.algorithms.community import Labellings, permanova, row_kernel
from q2_nonlinear.algorithms.distances import table_distances
from q2_nonlinear.analyses.association import associate
from q2_nonlinear.analyses.community import CombinedTest, Community, Shuffling
from q2_nonlinear.analyses.effects import AssociationSettings
from q2_patterns.design.significance import SIGNIFICANT, benjamini_hochberg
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
PLANTED_IN = ("ibd-gevers", "ibd-agp", "gut-ibs-pozuelo", "ibd-contijoch")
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
            kept, matched = (pool.study(labels, depth) for depth in ("keep", "match"))
            rows["kept", name, draw] = found = p_values(kept, draw)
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


def _with_changes(counts: np.ndarray, how: str, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Every other sample is changed, and then drawn down to its old depth if it grew deeper."""
    prevalence, truth = (counts > 0).mean(axis=0), np.zeros(counts.shape[1])
    if how == "one bloom":
        truth[(counts / counts.sum(axis=1, keepdims=True)).mean(axis=0).argmax()] = 5
    else:
        candidates = np.flatnonzero(prevalence >= 0.25)
        chosen = rng.choice(candidates, candidates.size // 7, replace=False)
        truth[chosen] = rng.choice(
            {"up and down": [-2, 2], "up": [2], "down": [-2]}[how], chosen.size
        )
    changed = counts[1::2] * 2**truth
    changed *= np.minimum(counts[1::2].sum(axis=1) / changed.sum(axis=1), 1)[:, np.newaxis]
    counts = counts.copy()
    whole = np.ceil(np.maximum(changed, counts[1::2]))
    counts[1::2] = rng.binomial(whole.astype(int), changed / np.maximum(whole, 1))
    return counts, truth


def planted_trials(
    trials: int, datasets: tuple[str, ...], size: int, changes: tuple[str, ...]
) -> Iterator[dict]:
    for how in changes:
        for trial in range(trials):
            pool, rng = pool_of(datasets[trial % len(datasets)]), np.random.default_rng([3, trial])
            samples = pool.shuffled(rng).head(2 * size)
            counts, truth = _with_changes(pool.counts[samples["row"]].toarray(), how, rng)
            labels = pd.Series(np.resize(["before", "after"], len(samples)), samples.index)
            study = pool.study(labels, "match", counts)
            features = associate(study, AssociationSettings(), permutations=199)[1].features
            features = features.join(pd.Series(truth, pool.features, name="truth"))
            real, found = features["truth"] != 0, features["q_value"] <= SIGNIFICANT
            covered = ~(
                (features["truth"] < features["lower"]) | (features["truth"] > features["upper"])
            )

            seen = counts.any(axis=0)
            logs = np.log(counts[:, seen] + 1)
            logs -= logs.mean(axis=1, keepdims=True)
            wilcoxon = stats.mannwhitneyu(logs[::2], logs[1::2]).pvalue
            theirs, is_real = benjamini_hochberg(wilcoxon) <= SIGNIFICANT, truth[seen] != 0
            yield {
                "planted": how,
                "found": (found & real).sum(),
                "found by Wilcoxon on CLR": (theirs & is_real).sum(),
                "false share": (found & ~real).sum() / max(found.sum(), 1),
                "false share of Wilcoxon": (theirs & ~is_real).sum() / max(theirs.sum(), 1),
                "changed covered": covered[real].mean(),
                "unchanged covered": covered[~real].mean(),
            }


def planted(trials: int = 60, size: int = 60) -> pd.DataFrame:
    """A seventh of the features in a quarter of the samples change fourfold, or one 32-fold."""
    rows = planted_trials(trials, PLANTED_IN, size, ("up and down", "up", "down", "one bloom"))
    return pd.DataFrame(rows).groupby("planted", sort=False).mean()


if __name__ == "__main__":
    for trial in (power, tasks, level, planted):
        if trial.__name__ in sys.argv or len(sys.argv) == 1:
            print(f"== {trial.__name__}\n{trial().round(3).to_string()}", flush=True)
