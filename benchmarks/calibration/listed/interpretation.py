"""The tests of what an embedding's properties mean. `interpret` reports their verdicts."""

import functools

import numpy as np
import pandas as pd
import skbio

from benchmarks.calibration.generator.factors import stream
from benchmarks.calibration.listed.rows import listed
from benchmarks.calibration.registered import call
from tests.support import build, data
from tests.support.embeddings import stanford_embedding

CORPUS = data.DATA / "gut-asv-corpus"


def _scores(cohort, metadata, seed):
    """Of the cohort's samples that are in `metadata`, in the published embedding."""
    classifier = call(
        "propembed fit-classifier",
        table=data.table(cohort).filter(metadata.ids, inplace=False).remove_empty(),
        metadata=metadata,
        embedding=stanford_embedding(),
        sequences=data.sequences(cohort),
        missing_samples="ignore",
        n_trees=10,
        random_state=seed,
    )
    return call("propembed score-associations", classifier=classifier, positive_class="IBD")


@functools.cache
def _real_scores():
    return _scores("ibd-gevers", data.column("ibd-gevers", "ibd"), seed=0)


@listed("combine-associations")
def a_real_cohort_carries_one_with_random_labels(seed, quick):
    """One cohort is real, and the other has random labels"""
    ids = stream(seed, "cohort").permutation(data.metadata("ibd-agp").ids)[:40].tolist()
    noise = _scores("ibd-agp", build.column(["IBD", "control"] * 20, ids, "ibd"), seed)
    combined = call("propembed combine-associations", associations=[_real_scores(), noise])
    return combined.properties["significant"].any()


@listed("correlate-pathways")
def some_property_follows_a_random_genomes_pathways(seed, quick):
    """Pathways are dealt to genomes at random"""
    presence = pd.read_csv(CORPUS / "pathways.tsv", sep="\t", index_col=0)
    genomes = np.unique(presence, axis=0, return_inverse=True)[1].ravel()
    firsts = stream(seed, "genomes").permutation(np.unique(genomes, return_index=True)[1])
    dealt = presence.iloc[firsts[genomes]].set_axis(presence.index)
    options = {"permutations": 199} if quick else {}
    found = call(
        "propembed correlate-pathways",
        embedding=stanford_embedding(),
        pathways=dealt,
        random_state=seed,
        **options,
    )
    return not found.links.significant.empty


@listed("compare-phylogeny")
def the_embedding_follows_a_tree_with_shuffled_tips(seed, quick):
    """The tree's tips are shuffled"""
    tree = skbio.TreeNode.read(str(CORPUS / "tree.nwk"))
    tips = list(tree.tips())
    for tip, name in zip(
        tips, stream(seed, "tips").permutation([t.name for t in tips]), strict=True
    ):
        tip.name = str(name)
    found = call(
        "propembed compare-phylogeny",
        embedding=stanford_embedding(),
        phylogeny=tree,
        max_tips=300,
        random_state=seed,
    )
    return found.follows_phylogeny
