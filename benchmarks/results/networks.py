"""How often the tests of networks find something where there is nothing."""

import itertools

import numpy as np
import pandas as pd

from q2_nonlinear.actions.conservation import conserve_networks
from q2_nonlinear.actions.pc_corr import pc_corr
from q2_nonlinear.algorithms.enrichment import Library
from q2_nonlinear.artifacts.metabolite_files import read_interactions, read_pathway_sets
from q2_patterns.design.significance import permutation_p
from tests.support import data

AMIR4 = "gastric-fluid-amir4"


def random_genera_with_a_pathway(n_genera: int, trials: int) -> dict[str, float]:
    """The share of random sets of NJC19's genera that have a significant pathway, by universe."""
    records = read_interactions(data.DATA / "njc19/interactions.tsv").query("kind == 'microbe'")
    members = read_pathway_sets(data.DATA / "pathways-wikipathways/pathways.gmt")
    pathways = {name: set(names) for name, names in members.groupby("pathway")["metabolite"]}
    genera = [set(names) for _, names in records.groupby("genus")["metabolite"]]
    library = set(members["metabolite"])
    rng = np.random.default_rng(0)
    draws = [rng.choice(len(genera), n_genera, replace=False) for _ in range(trials)]
    queries = [set().union(*(genera[genus] for genus in draw)) for draw in draws]
    universes = {"interactions": library & set(records["metabolite"]), "library": library}
    rates = {}
    for name, universe in universes.items():
        sets = Library(pathways, universe)
        tests = [sets.test(query) for query in queries]
        rates[name] = np.mean([test.q_values.min() < 0.05 for test in tests])
        best = np.log([test.p_values.min() for test in tests])
        null = np.log(sets.best_of_random_genera(genera, n_genera, 999, rng))
        rates[f"{name}, against random genera"] = np.mean(permutation_p(-best, -null) <= 0.05)
    return rates


def unrelated_networks_called_conserved(trials: int) -> pd.Series:
    """Networks of arbitrary components (3 to 7) of two random halves of Amir4's subjects."""
    table, ppi = data.table(AMIR4), data.column(AMIR4, "ppi")
    subjects = data.column(AMIR4, "subject").to_series()
    rng = np.random.default_rng(0)
    p_values = []
    for _ in range(trials):
        first = subjects.isin(rng.permutation(subjects.unique())[:4])
        networks = [
            pc_corr(
                table.filter(subjects.index[half], inplace=False),
                ppi,
                normalization="log",
                component=int(rng.integers(3, 8)),
                permutations=1,
                independent_samples=True,
            )
            for half in (first, ~first)
        ]
        tests = {
            strata: conserve_networks(networks, abundance_strata=strata, permutations=199).overlap
            for strata in (1, 10)
        }
        p_values.append(
            {"hypergeometric": tests[1].hypergeometric_p_value}
            | {
                f"{kind}s, {strata} strata": getattr(tests[strata], f"{kind}_p_value")
                for kind, strata in itertools.product(("node", "edge"), tests)
            }
        )
    return (pd.DataFrame(p_values) <= 0.05).mean()


if __name__ == "__main__":
    for size in (4, 6, 12, 24):
        print(f"{size} random genera:", random_genera_with_a_pathway(size, 1000))
    print(unrelated_networks_called_conserved(300).to_string())
