"""Single features, the conditional forest, groups among the samples, and association rules."""

import biom
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.calibration.generator.factors import stream
from benchmarks.calibration.listed.rows import covering, listed
from benchmarks.calibration.listed.trials import (
    Draw,
    adults,
    as_arguments,
    source,
    subjects_of,
    thinned,
)
from benchmarks.calibration.registered import call
from q2_rulemine.estimators import ConditionalForestClassifier
from tests.support import build, data


def real_features_found(seed):
    """With one class thinned to a tenth: how many with depths matched, and how many without."""
    rng, (counts, metadata) = stream(seed, "thinned class"), source("ibd-gevers")
    sides = [np.flatnonzero(metadata["ibd"] == side) for side in ("control", "IBD")]
    counts = counts[np.concatenate([rng.permutation(side)[:100] for side in sides])]
    classes = np.arange(200) // 100
    shallow = thinned(counts, np.where(classes == seed % 2, 0.1, 1), rng)

    def found(table, depth):
        arguments = as_arguments(Draw(table, classes)) | {"permutations": 199, "depth": depth}
        tests = call(
            "rulemine kruskal-wallis", **arguments, independent_samples=True, random_state=seed
        )
        return set(tests.differing.index)

    real = found(counts, "match")
    return len(real & found(shallow, "match")), len(real & found(shallow, "keep"))


@listed("kruskal-wallis", kind="power", slow=True)
def matching_keeps_real_features(seed, quick):
    """Power: with one class thinned to a tenth, matching keeps 80% of the real features found"""
    matched, kept = real_features_found(seed)
    return matched >= 0.8 * kept > 0


@covering("cforest")
def out_of_bag_auroc(training, rest, seed, quick):
    fewer = {"n_trees": 30} if quick else {}
    _, scores = call("rulemine cforest", **training, **fewer, random_state=seed)

    def study(arguments):
        table = arguments["table"].norm(inplace=False)
        return table.matrix_data.T, arguments["metadata"].to_series()[table.ids()] == "case"

    forest = ConditionalForestClassifier(**fewer).fit(*study(training))
    values, classes = study(rest)
    row = scores.validation.score("auroc")
    return row["lower"], row["upper"], roc_auc_score(classes, forest.predict_proba(values)[:, 1])


def _groups(seed, **arguments):
    """Stability and shuffled tables decide no verdict."""
    return call(
        "rulemine kpca-groups", **arguments, resamples=1, permutations=0, random_state=seed
    )[1]


def _has_groups(seed, draw):
    arguments = as_arguments(draw)
    del arguments["metadata"]
    return _groups(seed, **arguments).modality.groups_exist


@listed("kpca-groups")
def groups_in_a_gaussian_cloud(seed, quick):
    """One stretched Gaussian cloud"""
    rng = stream(seed, "cloud")
    values = rng.normal(size=(100, 30)) + rng.normal(size=(100, 2)) @ rng.normal(size=(2, 30))
    return _groups(seed, table=build.table(values), normalization="none").modality.groups_exist


@listed("kpca-groups")
def groups_among_independent_taxa(seed, quick):
    """Sparse counts of taxa that vary independently"""
    rng = stream(seed, "independent")
    abundances = np.exp(rng.normal(rng.normal(0, 2, 150), 2, (60, 150)))
    counts = rng.poisson(2000 * abundances / abundances.sum(axis=1, keepdims=True))
    return _groups(seed, table=build.table(counts)).modality.groups_exist


@listed("kpca-groups")
def groups_by_depth(seed, quick):
    """Half of the samples have a tenth of the reads"""
    rng, halves = stream(seed, "half shallow"), np.arange(100) % 2
    return _has_groups(seed, Draw(thinned(adults(rng), np.where(halves, 0.1, 1), rng), halves))


@listed("kpca-groups")
def groups_by_batch(seed, quick):
    """A batch loses most reads of half of the taxa, and is given as a confounder"""
    rng, batch = stream(seed, "batch"), np.arange(100) % 2
    counts = adults(rng)
    losing = np.repeat(batch, np.diff(counts.indptr)) * (counts.indices % 2)
    counts.data = rng.binomial(counts.data.astype(int), np.where(losing, 0.05, 1))
    return _has_groups(seed, Draw(counts, batch, None, {"batch": np.array(["a", "b"])[batch]}))


@listed("kpca-groups")
def groups_by_person(seed, quick):
    """Eight people with eight samples each"""
    rng, (counts, metadata) = stream(seed, "people"), source("diet-johnson2019")
    rows, subjects = subjects_of(metadata, metadata["subject"].notna(), rng, 8, most=8, least=8)
    return _has_groups(seed, Draw(counts[rows], subjects % 2, subjects))


@listed("kpca-groups", kind="power")
def groups_by_body_site(seed, quick):
    """Power: 30 samples of skin and 30 of the mouth"""
    rng, (counts, metadata) = stream(seed, "sites"), source("bodysite-hmp-1478")
    sites = [np.flatnonzero(metadata["habitat"] == site) for site in ("Skin", "Oral")]
    rows = np.concatenate([rng.permutation(site)[:30] for site in sites])
    return _has_groups(seed, Draw(counts[rows], np.arange(60) // 30))


@listed("association-rules")
def rules_between_strangers(seed, quick):
    """Two tables of different people, in which the same samples have a tenth of the reads"""
    rng, halves = stream(seed, "shared depth"), np.arange(100) % 2
    both, shares = adults(rng, 200), np.where(halves, 0.1, 1)
    table, other = (
        as_arguments(Draw(thinned(counts, shares, rng), halves))["table"]
        for counts in (both[:100], both[100:])
    )
    found, _ = call(
        "rulemine association-rules",
        table=table,
        other_table=other,
        other_normalization="relative",
        between_blocks=True,
        missing_samples="ignore",
    )
    return len(found.rules.table)


@listed("association-rules", slow=True)
def rules_by_age(seed, quick):
    """Metabolomes shuffled among infants of one age, with age as a confounder"""
    metadata = data.metadata("infants-he").to_dataframe()
    path = data.DATA / "infants-he" / "metabolites.tsv"
    levels = pd.read_csv(path, sep="\t", dtype={"sample-id": str}).set_index("sample-id")
    rng, donors = stream(seed, "time"), np.arange(len(levels))
    for rows in metadata.loc[levels.index].groupby("Age").indices.values():
        donors[rows] = rng.permutation(rows)
    found, _ = call(
        "rulemine association-rules",
        table=data.table("infants-he"),
        other_table=biom.Table(levels.to_numpy()[donors].T, levels.columns, levels.index),
        subjects=data.column("infants-he", "Subject"),
        confounders=data.metadata("infants-he"),
        confounder_columns=["Age"],
        between_blocks=True,
    )
    return len(found.rules.table)


@listed("association-rules")
def rules_by_subject_and_time(seed, quick):
    """30 features follow both the subject and time, in 60 people with three visits"""
    rng, (people, visits) = stream(seed, "short series"), np.divmod(np.arange(180), 3)
    shared = rng.uniform(0.5, 4) * (rng.normal(size=60)[people] + visits)
    found, _ = call(
        "rulemine association-rules",
        table=build.table(shared[:, None] + rng.normal(size=(180, 30))),
        subjects=build.column(people),
        confounders=build.metadata(age=visits + rng.random(180)),
        normalization="none",
    )
    return len(found.rules.table)
