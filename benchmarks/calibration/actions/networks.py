"""`pc-corr`, `conserve-networks` and `enrich-pathways`."""

import functools

import numpy as np
import pandas as pd

from benchmarks.calibration.rows import calibrated, own_row
from benchmarks.calibration.trials import Draw, as_arguments, source
from q2_nonlinear.actions.conservation import conserve_networks
from q2_nonlinear.actions.enrichment import enrich_pathways
from q2_nonlinear.actions.metabolites import link_metabolites
from q2_nonlinear.actions.pc_corr import pc_corr
from q2_nonlinear.artifacts.metabolite_files import read_interactions, read_pathway_sets
from q2_patterns.data.taxonomy import named_ranks
from q2_patterns.runtime.work import seeded
from tests.support import data
from tests.support.networks import made_network


def _network(arguments, seed, quick):
    return pc_corr(**arguments, permutations=99 if quick else 1000, random_state=seed)


@calibrated("pc-corr", numbers=True)
def component_follows(trial):
    return _network(trial.arguments, trial.seed, trial.quick).scan.verdict == "follows"


def _conserved(seed, quick, n_real):
    """Between two halves of one study, of which `n_real` keep their true labels."""
    (counts, metadata), rng = source("ibd-gevers"), seeded(seed, "halves")
    classes = (metadata["ibd"] == "IBD").to_numpy().astype(int)
    by_class = [rng.permutation(np.flatnonzero(classes == code)) for code in (0, 1)]
    networks = []
    for half in (0, 1):
        rows = np.concatenate([own[half::2][:60] for own in by_class])
        labels = classes[rows] if half < n_real else rng.permutation(classes[rows])
        arguments = as_arguments(Draw(counts[rows], labels))
        networks.append(_network(arguments, seed, quick))
    conserved = conserve_networks(networks, permutations=99 if quick else 999, random_state=seed)
    return conserved.overlap.verdict == "conserved"


for scenario, kind, n_real in (
    ("random labels in both studies", "null", 0),
    ("random labels in one of two studies", "null", 1),
    ("real IBD in both studies", "power", 2),
):
    own_row("conserve-networks", scenario, kind)(functools.partial(_conserved, n_real=n_real))


@functools.cache
def _sources():
    lineages = data.taxonomy_artifact("moving-pictures").view(pd.Series)
    genera = sorted({ranks["genus"] for ranks in map(named_ranks, lineages) if "genus" in ranks})
    interactions = read_interactions(data.DATA / "njc19/interactions.tsv")
    return genera, interactions, read_pathway_sets(data.DATA / "pathways-wikipathways/pathways.gmt")


@own_row("enrich-pathways", "random genera of the study")
def pathway_is_enriched(seed, quick):
    (genera, interactions, pathways), rng = _sources(), seeded(seed, "genera")
    chosen = rng.choice(genera, rng.integers(8, 40), replace=False).tolist()
    linked = link_metabolites(made_network(dict.fromkeys(chosen, 0.9), tested=genera), interactions)
    draws = 99 if quick else 1000
    return not enrich_pathways(
        linked, pathways, permutations=draws, random_state=seed
    ).enriched.empty
