"""The table of taxa of `associate`, on real tables: what it finds, and how often it is wrong.

python -m benchmarks.results.taxa [planted] [lopsided] [halves] [coverage] [one_study] [clades]

`planted` and `halves` also run on 0.2.0: give this file to Python in a checkout of that release.
"""

import sys
from collections.abc import Iterator

import biom
import numpy as np
import pandas as pd

from benchmarks.results.association import Pool, pool_of
from q2_nonlinear.actions.association import associate
from tests.support import build, data

SIGNIFICANT, PERMUTATIONS = 0.05, 199
STOOL = ("ibd-gevers", "ibd-agp", "gut-ibs-pozuelo", "ibd-contijoch")
REPEATED = {"ibd-halfvarson": "subject", "gut-ibs-pozuelo": "subject"}
# The data set, its column, and the most samples of a class in each half.
REAL = [
    ("ibd-gevers", "ibd", 60),
    ("ibd-agp", "ibd", 60),
    ("ibd-contijoch", "ibd", 30),
    ("gut-ibs-pozuelo", "ibs", 40),
    ("crc-species-multistudy", "crc", 80),
    ("gut-otu-agp", "ibd", 60),
]
CLASSES = np.array(["control", "case"])


def effects_of(counts: np.ndarray, pool: Pool, is_case: np.ndarray, **options):
    ids = [f"s{row:04}" for row in range(len(counts))]
    table = biom.Table(counts.T, pool.features, ids)
    options = {"independent_samples": "subjects" not in options} | options
    labels = build.column(CLASSES[is_case.astype(int)])
    return associate(
        table,
        labels,
        positive_class="case",
        permutations=PERMUTATIONS,
        missing_samples="ignore",
        **options,
    )[1]


def changed_by(counts: np.ndarray, log2: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The features that fall lose reads, and a sample that grew deeper is drawn down again."""
    expected = counts * 2.0**log2
    expected *= np.minimum(counts.sum(axis=1) / expected.sum(axis=1), 1)[:, np.newaxis]
    whole = np.ceil(np.maximum(expected, counts))
    return rng.binomial(whole.astype(int), expected / np.maximum(whole, 1)).astype(float)


def changes_for(counts: np.ndarray, how: str, rng: np.random.Generator) -> np.ndarray:
    """A seventh of the features in a quarter of the samples change fourfold, or one 32-fold."""
    log2 = np.zeros(counts.shape[1])
    if how == "bloom":
        log2[(counts / counts.sum(axis=1, keepdims=True)).mean(axis=0).argmax()] = 5
    else:
        candidates = np.flatnonzero((counts > 0).mean(axis=0) >= 0.25)
        chosen = rng.choice(candidates, candidates.size // 7, replace=False)
        log2[chosen] = rng.choice([-2, 2], chosen.size)
    return log2


def drawn(
    design: str, trial: int, rng: np.random.Generator
) -> tuple[Pool, pd.DataFrame, np.ndarray, dict]:
    """A pool, its samples, which of them are cases, and the design's arguments."""
    if design == "pairs":
        name = list(REPEATED)[trial % len(REPEATED)]
        pool = pool_of(name)
        samples = pool.metadata.sample(frac=1, random_state=rng).groupby("subject").head(2)
        paired = samples["subject"][samples.duplicated("subject")].head(40)
        samples = samples[samples["subject"].isin(paired)]
        subjects = build.column(samples["subject"], name="subject")
        return pool, samples, samples.duplicated("subject").to_numpy(), {"subjects": subjects}
    if design == "confounded":
        pool = pool_of("ibd-otu-multistudy")
        samples = pool.shuffled(rng).head(120)
        is_case = rng.random(120) < np.where(
            samples["study"] == samples["study"].mode()[0], 0.7, 0.3
        )
        return pool, samples, is_case, {"confounders": build.metadata(study=list(samples["study"]))}
    pool = pool_of(STOOL[trial % len(STOOL)])
    cases, controls = map(int, design.split(" against "))
    samples = pool.shuffled(rng).head(cases + controls)
    return pool, samples, np.arange(len(samples)) < cases, {}


def planted_trials(design: str, how: str, trials: int) -> Iterator[dict]:
    for trial in range(trials):
        rng = np.random.default_rng([4, trial])
        pool, samples, is_case, options = drawn(design, trial, rng)
        counts = pool.counts[samples["row"]].toarray()
        log2 = changes_for(counts, how, rng)
        if how == "presence":
            counts[is_case] *= (log2 == 0) | (rng.random(counts[is_case].shape) < 0.4)
        else:
            counts[is_case] = changed_by(counts[is_case], log2, rng)
        found = effects_of(counts, pool, is_case, **options).discoveries.index
        real = found.isin(pool.features[log2 != 0])
        yield {"found": real.sum(), "false share": (~real).sum() / max(real.size, 1)}


def planted(trials: int = 40) -> pd.DataFrame:
    rows = [
        ("60 against 60", "abundance"),
        ("pairs", "abundance"),
        ("60 against 60", "presence"),
        ("60 against 60", "bloom"),
    ]
    return pd.DataFrame({row: pd.DataFrame(planted_trials(*row, trials)).mean() for row in rows}).T


def lopsided(trials: int = 300) -> pd.Series:
    """So little is found here that one chance find is all that a trial finds: it takes many."""
    found = pd.DataFrame(planted_trials("10 against 90", "abundance", trials))
    return pd.concat(
        [found.mean(), pd.Series({"trials with a false find": found["false share"].gt(0).mean()})]
    )


def halves(splits: int = 4) -> pd.DataFrame:
    """A finding is seen again if the other half has p <= 0.05 for it, in the same direction."""
    rows = []
    for name, column, size in REAL:
        for split in range(splits):
            pool = pool_of(name)
            samples = pool.shuffled(np.random.default_rng([5, split])).dropna(subset=column)
            samples = samples[samples[column].isin(samples[column].value_counts().index[:2])]
            half = samples.groupby(column).cumcount() % 2
            tables = []
            for _, own in samples.groupby(half):
                own = own.groupby(column).head(size)
                is_case = (own[column] == samples[column].min()).to_numpy()
                counts = pool.counts[own["row"]].toarray()
                depth = "keep" if name.startswith("crc") else "match"
                tables.append(effects_of(counts, pool, is_case, depth=depth).features)
            for one, other in (tables, tables[::-1]):
                found = one[one["q_value"] <= SIGNIFICANT]
                again = other.reindex(found.index)
                agrees = again["higher_in"] == found["higher_in"]
                turned = again["higher_in"].isin(CLASSES) & ~agrees
                seen = agrees & (again["p_value"] <= SIGNIFICANT)
                rows.append((name, len(found), seen.sum(), turned.sum()))
    table = pd.DataFrame(rows, columns=["data", "found", "seen again", "turned round"])
    means = table.groupby("data").mean()
    return pd.concat([means, means.mean().to_frame("ALL").T])


def _true_sizes(counts: np.ndarray, log2: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """Of a whole pool against itself with the changes, on the scale of the unchanged features."""
    after = changed_by(counts, log2, rng)
    odds, logs = [], []
    for values in (counts, after):
        held = values > 0
        shares = values / values[:, log2 == 0].sum(axis=1, keepdims=True).clip(1)
        odds.append(np.log2((held.sum(axis=0) + 0.5) / ((~held).sum(axis=0) + 0.5)))
        logs.append(np.log2(np.where(held, shares, 1)).sum(axis=0) / held.sum(axis=0).clip(1))
    return pd.DataFrame(
        {"log2_odds_ratio": odds[1] - odds[0], "log2_fold_change": logs[1] - logs[0]}
    )


def coverage_trials(design: str, trials: int) -> Iterator[dict]:
    """Among the features in a tenth of the samples, as nearly all intervals of rarer ones cover."""
    for trial in range(trials):
        rng = np.random.default_rng([6, trial])
        pool, samples, is_case, options = drawn(design, trial, rng)
        whole, counts = pool.counts.toarray(), pool.counts[samples["row"]].toarray()
        whole = whole[whole.any(axis=1)]
        log2 = changes_for(whole, "abundance", rng)
        counts[is_case] = changed_by(counts[is_case], log2, rng)
        found = effects_of(counts, pool, is_case, **options).features.query("prevalence >= 0.1")
        truth = _true_sizes(whole, log2, rng).assign(changed=log2 != 0).set_axis(pool.features)
        for size in ("log2_odds_ratio", "log2_fold_change"):
            given = found.dropna(subset=size)
            true = truth.loc[given.index]
            covered = true[size].between(given[f"{size}_lower"], given[f"{size}_upper"])
            for changed, own in covered.groupby(true["changed"]):
                yield {"design": design, "size": size, "changed": changed, "covered": own.mean()}


def coverage(trials: int = 20) -> pd.DataFrame:
    designs = ("60 against 60", "15 against 15", "10 against 90", "pairs", "confounded")
    rows = pd.DataFrame(row for design in designs for row in coverage_trials(design, trials))
    return rows.pivot_table("covered", "design", ["size", "changed"])


def one_study(trials: int = 120) -> pd.Series:
    """Four real studies of cancer, with the labels shuffled in all but one."""
    pool, rows = pool_of("crc-species-multistudy"), []
    studies = pool.metadata["study"]
    counts = pool.counts[pool.metadata["row"]].toarray()
    for trial in range(trials):
        rng, is_case = np.random.default_rng([7, trial]), (pool.metadata["crc"] == "CRC").to_numpy()
        for study in np.delete(studies.unique(), trial % studies.nunique()):
            is_case[studies == study] = rng.permutation(is_case[studies == study])
        column = build.column(studies, name="study")
        effects = effects_of(
            counts, pool, is_case, studies=column, depth="keep", random_state=trial
        )
        rows.append([len(effects.signals(test)) > 0 for test in ("replicates_", "")])
    return pd.DataFrame(rows, columns=["any taxon replicates", "any in the pooled test"]).mean()


def clades(trials: int = 30) -> pd.DataFrame:
    """Three whole families change threefold. A find is false if it holds no changed feature."""
    pool, taxonomy, rows = pool_of("gut-otu-agp"), data.lineages("gut-otu-agp"), {}
    families = taxonomy[pool.features].str.extract(r"f__(\w+)", expand=False)
    for trial in range(trials):
        rng = np.random.default_rng([8, trial])
        counts, is_case = (
            pool.counts[pool.shuffled(rng).head(120)["row"]].toarray(),
            np.arange(120) < 60,
        )
        held = pd.DataFrame(counts.T > 0).groupby(families.to_numpy()).any().mean(axis=1)
        chosen = rng.choice(held.index[held >= 0.5], 3, replace=False)
        log2 = families.map(dict(zip(chosen, [1.6, -1.6, 1.6], strict=True))).fillna(0)
        counts[is_case] = changed_by(counts[is_case], log2.to_numpy(), rng)
        above = taxonomy[log2.index[log2 != 0]].unique()
        for label, given in (("features alone", None), ("every rank", taxonomy)):
            found = effects_of(counts, pool, is_case, taxonomy=given).taxa.query("q_value <= 0.05")
            texts = [taxonomy.get(taxon, taxon) for taxon in found.index]
            real = [any(_plain(one).startswith(_plain(text)) for one in above) for text in texts]
            hits = [any(f"f__{family}" in text for text in texts) for family in chosen]
            rows[label, trial] = np.mean(hits), (len(real) - sum(real)) / max(len(real), 1)
    table = pd.DataFrame(rows, index=["families found", "false share"]).T
    return table.groupby(level=0).mean()


def _plain(lineage: str) -> str:
    return "".join(filter(str.isalnum, lineage))


if __name__ == "__main__":
    for trial in (planted, lopsided, halves, coverage, one_study, clades):
        if trial.__name__ in sys.argv or len(sys.argv) == 1:
            print(f"== {trial.__name__}\n{trial().round(3).to_string()}", flush=True)
