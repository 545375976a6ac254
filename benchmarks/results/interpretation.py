"""Prints the figures on real data in interpretation.md beside it. It takes a few minutes."""

import numpy as np
import pandas as pd
import qiime2
import skbio
from sklearn.metrics import roc_auc_score

from q2_propembed.algorithms.pathways import profile_codes
from q2_propembed.analyses.agreement import CohortAgreement
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.analyses.pathway_links import PathwayTester
from q2_propembed.analyses.pathways import PathwayCorrelations
from tests.propembed import interpreting
from tests.propembed.interpreting import CORPUS, run
from tests.support import build, data

COHORTS = ("ibd-halfvarson", "ibd-agp", "ibd-gevers", "ibd-contijoch", "ibd-vazquez")
NULL_DATA_SETS = 20


def pathways(embedding: qiime2.Artifact, profile: qiime2.Artifact) -> qiime2.Artifact:
    inputs = {"embedding": embedding, "pathways": profile}
    default = run("correlate_pathways", table=data.table_artifact(CORPUS), **inputs)
    grouped = run("correlate_pathways", genomes=interpreting.corpus_genomes(), **inputs)
    found = default.view(PathwayCorrelations)
    for name, links in (
        ("properties", found.links),
        ("PCA axes", found.pca_links),
        ("properties, by genome", grouped.view(PathwayCorrelations).links),
    ):
        with_pathway = (links.properties["n_pathways"] > 0).sum()
        adjusted = links.properties["adjusted_r_squared"].median()
        print(
            f"{name}: {with_pathway} with a pathway, {len(links.significant)} pairs,",
            f"{links.pairs.query('p_value <= 0.05')['property'].nunique()} with p <= 0.05,",
            f"median adjusted R² {adjusted:.3f}, Mantel r {links.mantel_r:.2f} against",
            f"{links.null_mantel_r.mean():.2f} (p = {links.mantel_p:.4f})",
        )
    return default


def shuffled_pathways(embedding: qiime2.Artifact, profile: qiime2.Artifact) -> None:
    """How often the tests reject when the real pathways are dealt out at random."""
    axes, presence = embedding.view(Embedding).frame.align(profile.view(pd.DataFrame), "inner", 0)
    codes, rng = profile_codes(presence.to_numpy()), np.random.default_rng(0)
    firsts = np.unique(codes, return_index=True)[1]
    for unit, deal in (
        ("features", lambda: rng.permutation(codes.size)),
        ("genomes", lambda: rng.permutation(firsts)[codes]),
    ):
        rates = []
        for seed in range(NULL_DATA_SETS):
            dealt = presence.iloc[deal()].set_axis(presence.index)
            links = PathwayTester(dealt, None, None, True, 0.05, 199, seed, 1).links(axes)
            both = links.pairs[["p_value", "profile_p_value"]].max(axis="columns")
            best = links.pairs.assign(both=both).groupby("property")[["p_value", "both"]].min()
            mantels = np.array([links.mantel_p, links.published_mantel_p])
            rates.append([*(best <= 0.05).mean(), *(mantels <= 0.05)])
        names = ("p_value", "with the profile check", "Mantel", "Mantel as published")
        print(f"{unit} shuffled:", dict(zip(names, np.mean(rates, axis=0).round(3), strict=True)))


def inputs_of(cohort: str) -> dict:
    inputs = {"table": data.table_artifact(cohort), "metadata": data.column(cohort, "ibd")}
    if "subject" in data.metadata(cohort).columns:
        inputs["subjects"] = data.column(cohort, "subject")
    sequences = data.sequences(cohort).map(skbio.DNA)
    return inputs | {"sequences": qiime2.Artifact.import_data("FeatureData[Sequence]", sequences)}


def shuffled_labels(classifier: qiime2.Artifact) -> None:
    """The paper's four forests and cut-off, on labels that mean nothing."""
    inputs, rng, high = inputs_of("ibd-agp"), np.random.default_rng(0), []
    labels = inputs["metadata"].to_series()
    for _ in range(5):
        inputs["metadata"] = build.column(rng.permutation(labels), labels.index)
        found = run("score_associations", classifier=classifier, resamples=4, **inputs)
        high.append((found.view(pd.DataFrame)["score"].abs() >= 8).sum())
    print(f"shuffled labels in ibd-agp: four forests give {np.mean(high):.1f} with |score| >= 8")


def associations(
    classifier: qiime2.Artifact, correlations: qiime2.Artifact, profile: qiime2.Artifact
) -> None:
    scoring = {"classifier": classifier, "positive_class": "IBD"}
    scores = {name: run("score_associations", **scoring, **inputs_of(name)) for name in COHORTS}
    for name, artifact in scores.items():
        found = artifact.view(pd.DataFrame)
        significant, high = found["significant"].sum(), (found["score"].abs() >= 8).sum()
        print(f"{name}: {significant} significant, {high} with |score| >= 8")
    for names in (COHORTS[:2], COHORTS[:3:2], COHORTS):
        inputs = {"associations": [scores[name] for name in names], "correlations": correlations}
        for rule in ({}, {"min_score": 8, "max_p": 1}):
            result = run("combine_associations", **rule, **inputs).view(CohortAgreement)
            agreed, tied = result.properties["significant"].sum(), result.pathways["pathway"]
            print(f"{names} {rule}: {agreed} agree, {tied.nunique()} pathways")
            if len(tied) and "ibd-gevers" in names:
                tied_pathways(result, profile, "ibd-gevers")


def tied_pathways(agreement: CohortAgreement, profile: qiime2.Artifact, cohort: str) -> None:
    """Whether the carriers of a tied pathway have more of the reads in the class it is tied to."""
    counts, presence = data.frame(cohort).align(profile.view(pd.DataFrame).T, "inner", axis=1)
    shares = (counts @ presence.T).div(counts.sum(axis="columns").clip(lower=1), axis="index")
    classes = data.column(cohort, "ibd").to_series()[shares.index]
    tied = agreement.pathways[["pathway", "tied_to"]].to_numpy()
    aurocs = [roc_auc_score(classes == tied_to, shares[pathway]) for pathway, tied_to in tied]
    print(f"  in {cohort}, those pathways' AUROCs for their class:", np.round(aurocs, 2))


def main() -> None:
    embedding = interpreting.stanford_embedding()
    profile = interpreting.corpus_file("FeatureData[PathwayProfile]", "pathways.tsv")
    correlations = pathways(embedding, profile)
    shuffled_pathways(embedding, profile)
    tree = interpreting.corpus_file("Phylogeny[Rooted]", "tree.nwk")
    print(run("compare_phylogeny", embedding=embedding, phylogeny=tree).view(pd.DataFrame))
    classifier = run("fit_classifier", embedding=embedding, **inputs_of(COHORTS[0]))
    associations(classifier, correlations, profile)
    shuffled_labels(classifier)


if __name__ == "__main__":
    main()
