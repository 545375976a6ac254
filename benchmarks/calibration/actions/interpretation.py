"""The tests of what an embedding's properties mean. `interpret` reports their verdicts."""

import functools

import numpy as np
import pandas as pd
import skbio

from benchmarks.calibration.rows import calibrated, own_row
from q2_patterns.design.design import Design
from q2_patterns.runtime.work import seeded
from q2_patterns.study import Record
from q2_propembed.actions.agreement import combine_associations
from q2_propembed.actions.embedding import train_embedding
from q2_propembed.actions.pathways import correlate_pathways
from q2_propembed.actions.phylogeny import compare_phylogeny
from q2_propembed.algorithms.pathways import profile_codes
from q2_propembed.analyses.associations import default_scores, stored_associations
from q2_propembed.analyses.matching import match_to_embedding
from tests.support import data
from tests.support.build import open_study
from tests.support.embeddings import stanford_embedding

CORPUS = data.DATA / "gut-asv-corpus"
NORMALIZATION = "asinh-relative"


def _matched(embedding, table, sequences=None, **design):
    defaults = {"normalization": NORMALIZATION, "depth": "match", "independent_samples": False}
    reopen = functools.partial(open_study, table, **design, **defaults)
    matched = match_to_embedding(reopen, embedding, sequences, 0.99, False, 1)
    return matched.abundances(NORMALIZATION), matched.study.design


def _as_a_classifier_keeps(abundances, design, embedding):
    """The second class against the rest."""
    name = design.class_names[1]
    kept = default_scores(abundances, design, embedding, name)
    return stored_associations(kept, embedding, name, Record(), np.array([]))


@calibrated("score-associations")
def some_property_differs(trial):
    options = {"dimensions": 10} if trial.quick else {}
    embedding = train_embedding(trial.arguments["table"], missing_samples="ignore", **options)
    scores = _as_a_classifier_keeps(*_matched(embedding, **trial.arguments), embedding)
    return scores.properties["significant"].any()


@functools.cache
def _cohort(name):
    table, sequences = data.table(name), data.sequences(name)
    labels = {"metadata": data.column(name, "ibd"), "missing_samples": "ignore"}
    return _matched(stanford_embedding(), table, sequences, **labels)


@functools.cache
def _real_scores():
    abundances, design = _cohort("ibd-gevers")
    classes = Design.of_classes(design.labels, design.subjects)
    return _as_a_classifier_keeps(abundances, classes, stanford_embedding())


@own_row("combine-associations", "one_real_cohort")
def a_real_cohort_carries_one_with_random_labels(seed, quick):
    """One cohort is real, and the other has random labels"""
    abundances, _ = _cohort("ibd-agp")
    drawn = abundances[seeded(seed, "cohort").permutation(abundances.shape[0])[:40]]
    noise = _as_a_classifier_keeps(
        drawn, Design.of_classes(np.arange(40) % 2), stanford_embedding()
    )
    return combine_associations([_real_scores(), noise]).properties["significant"].any()


@own_row("correlate-pathways", "pathways_dealt_to_genomes")
def some_property_follows_a_random_genomes_pathways(seed, quick):
    """Pathways are dealt to genomes at random"""
    presence = pd.read_csv(CORPUS / "pathways.tsv", sep="\t", index_col=0)
    genomes = profile_codes(presence.to_numpy())
    firsts = seeded(seed, "genomes").permutation(np.unique(genomes, return_index=True)[1])
    dealt = presence.iloc[firsts[genomes]].set_axis(presence.index)
    options = {"permutations": 199} if quick else {}
    found = correlate_pathways(stanford_embedding(), dealt, random_state=seed, **options)
    return not found.links.significant.empty


@own_row("compare-phylogeny", "shuffled_tips")
def the_embedding_follows_a_tree_with_shuffled_tips(seed, quick):
    """The tree's tips are shuffled"""
    tree = skbio.TreeNode.read(str(CORPUS / "tree.nwk"))
    tips = list(tree.tips())
    for tip, name in zip(
        tips, seeded(seed, "tips").permutation([t.name for t in tips]), strict=True
    ):
        tip.name = str(name)
    found = compare_phylogeny(stanford_embedding(), tree, max_tips=300, random_state=seed)
    return found.follows_phylogeny
