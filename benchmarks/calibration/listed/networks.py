"""`conserve-networks` and `enrich-pathways`."""

import functools

import numpy as np
import pandas as pd

from benchmarks.calibration.generator.factors import stream
from benchmarks.calibration.listed.rows import listed
from benchmarks.calibration.listed.trials import Draw, as_arguments, source
from benchmarks.calibration.registered import call
from q2_nonlinear.artifacts.metabolite_files import read_interactions, read_pathway_sets
from q2_patterns.data.taxonomy import named_ranks
from tests.support import data
from tests.support.networks import made_network


def _network(arguments, seed, quick):
    return call(
        "nonlinear pc-corr", **arguments, permutations=99 if quick else 1000, random_state=seed
    )


def _conserved(seed, quick, n_real):
    """Between two halves of one study, of which `n_real` keep their true labels."""
    (counts, metadata), rng = source("ibd-gevers"), stream(seed, "halves")
    classes = (metadata["ibd"] == "IBD").to_numpy().astype(int)
    by_class = [rng.permutation(np.flatnonzero(classes == code)) for code in (0, 1)]
    networks = []
    for half in (0, 1):
        rows = np.concatenate([own[half::2][:60] for own in by_class])
        labels = classes[rows] if half < n_real else rng.permutation(classes[rows])
        arguments = as_arguments(Draw(counts[rows], labels))
        networks.append(_network(arguments, seed, quick))
    conserved = call(
        "nonlinear conserve-networks",
        networks=networks,
        permutations=99 if quick else 999,
        random_state=seed,
    )
    return conserved.overlap.verdict == "conserved"


for study, kind, n_real in (
    ("Random labels in both studies", "null", 0),
    ("Random labels in one of two studies", "null", 1),
    ("Real IBD in both studies", "power", 2),
):
    listed("conserve-networks", study, kind)(functools.partial(_conserved, n_real=n_real))


@functools.cache
def _sources():
    lineages = data.taxonomy_artifact("moving-pictures").view(pd.Series)
    genera = sorted({ranks["genus"] for ranks in map(named_ranks, lineages) if "genus" in ranks})
    interactions = read_interactions(data.DATA / "njc19/interactions.tsv")
    return genera, interactions, read_pathway_sets(data.DATA / "pathways-wikipathways/pathways.gmt")


@listed("enrich-pathways", "Random genera of the study")
def pathway_is_enriched(seed, quick):
    (genera, interactions, pathways), rng = _sources(), stream(seed, "genera")
    chosen = rng.choice(genera, rng.integers(8, 40), replace=False).tolist()
    linked = call(
        "nonlinear link-metabolites",
        network=made_network(dict.fromkeys(chosen, 0.9), tested=genera),
        interactions=interactions,
    )
    draws = 99 if quick else 1000
    return not call(
        "nonlinear enrich-pathways",
        network=linked,
        pathways=pathways,
        permutations=draws,
        random_state=seed,
    ).enriched.empty
