"""The network of the features behind the component that tells groups apart."""

from dataclasses import replace

import numpy as np
import pandas as pd

from q2_nonlinear.algorithms.pc_corr import (
    SignedNetwork,
    largest_weight,
    pc_corr_network,
    scale_loadings,
)
from q2_nonlinear.analyses.component_choice import (
    ClassTarget,
    ComponentChoice,
    ComponentSettings,
    ComponentTarget,
    NumberTarget,
    choose_component,
    tested_values,
)
from q2_nonlinear.analyses.networks import (
    ComponentScan,
    PCCorr,
    UnadjustedComponent,
    component_verdict,
    network_fields,
)
from q2_nonlinear.analyses.taxon_table import feature_directions
from q2_patterns.data.normalization import normalize
from q2_patterns.design.design import Design
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.runtime.messages import counted
from q2_patterns.study import LeftOut, Record, Study
from q2_patterns.study.training_table import TrainingTable

NODE_COLUMNS = ["loading", "higher_in", "mean_difference", "abundance", "prevalence"]


def pc_corr(
    study: Study,
    scan: ComponentSettings,
    own_normalization: str,
    cutoff: float,
    permutations: int,
    random_state: int,
    n_jobs: int | str,
) -> PCCorr:
    """`own_normalization` is the one that `associate` would test the features under."""
    outcome = NumberTarget(study) if study.design.numeric else ClassTarget(study)
    choice = choose_component(study, outcome, scan, permutations, random_state, n_jobs)
    record = _record(study, choice, scan.component, cutoff, random_state)

    def best_under(design: Design) -> UnadjustedComponent:
        plain = replace(study, design=design)
        best = choose_component(plain, outcome, scan, permutations, random_state, n_jobs).chosen
        return UnadjustedComponent(best[outcome.measure], best["p_value"])

    unadjusted = study.design.ignoring_confounders(best_under)
    tests = feature_directions(study, own_normalization, permutations, random_state, n_jobs)
    directions = tests["higher_in"].where(tests["p_value"] <= SIGNIFICANT, "")
    return _network_of(study, outcome, choice, unadjusted, directions, cutoff, record, n_jobs)


def _network_of(
    study: Study,
    outcome: ComponentTarget,
    choice: ComponentChoice,
    unadjusted: UnadjustedComponent | None,
    directions: pd.Series,
    cutoff: float,
    record: Record,
    n_jobs: int | str,
) -> PCCorr:
    values, varies = tested_values(study, choice.chosen["normalization"])
    ids = study.feature_ids[varies]
    poles, pole_names = outcome.poles(choice.scores)
    scaled = scale_loadings(poles.sign * choice.loadings)
    network = pc_corr_network(values, scaled, cutoff, n_jobs)
    largest = np.abs(network.weights).max(initial=0) or largest_weight(values, scaled, n_jobs)

    tested = pd.DataFrame(_abundances(study), index=pd.Index(study.feature_ids, name="id"))[varies]
    tested = tested.assign(loading=scaled).join(directions)
    fields = network_fields(network, ids, pole_names)
    high, low = ((values.T @ end)[network.nodes] / end.sum() for end in (poles.high, poles.low))
    differences = np.where(np.isclose(high, low, rtol=1e-12, atol=0), 0, high - low)
    nodes = tested.iloc[network.nodes].assign(mean_difference=differences)
    fields["nodes"] = nodes[[column for column in NODE_COLUMNS if column in nodes]]
    samples = pd.DataFrame(
        {"score": poles.sign * choice.scores, "outcome": outcome.shown}, index=study.index
    )
    cutoffs = _sizes_by_cutoff(network, cutoff)
    constant = LeftOut("feature", "that do not vary", tuple(study.feature_ids[~varies]))
    verdict = component_verdict(choice.chosen["p_value"], record.can_tell)
    return PCCorr(
        **fields,
        title=f"PC-corr network of {record.column}, component {choice.chosen['component']}",
        summary=_summary(network, cutoff, largest),
        record=record.noting(left_out=[constant]),
        tested=tested,
        sources=(fingerprint((study.unthinned or study).counts),),
        digests=TrainingTable.of(study).digests,
        scan=ComponentScan(
            choice.rows,
            outcome.measure,
            choice.null_maxima,
            samples,
            cutoffs,
            largest,
            verdict,
            unadjusted,
        ),
    )


def _abundances(study: Study) -> dict[str, np.ndarray]:
    proportions = normalize("relative", abs(study.counts))
    return {
        "abundance": np.asarray(proportions.mean(axis=0)).ravel(),
        "prevalence": study.counts.getnnz(axis=0) / study.sample_ids.size,
    }


def _sizes_by_cutoff(network: SignedNetwork, cutoff: float) -> pd.DataFrame:
    steps = np.arange(101) / 100
    cutoffs = np.r_[cutoff, steps[steps > cutoff]]
    sizes = pd.DataFrame(network.sizes_above(cutoffs), columns=["nodes", "edges", "frustrated"])
    sizes.insert(0, "cutoff", cutoffs)
    return sizes.head(np.count_nonzero(sizes["edges"]) + 1)


def _summary(network: SignedNetwork, cutoff: float, largest: float) -> str:
    if network.weights.size:
        return (
            f"At a cut-off of {cutoff:g}, the network has {counted(network.nodes.size, 'feature')} "
            f"and {counted(network.weights.size, 'edge')}."
        )
    empty = f"No edge passes the cut-off of {cutoff:g}, so the network is empty. "
    if not largest:
        return empty + "No cut-off would give an edge: too few features load on this component."
    return empty + f"The strongest would weigh {largest:.3f}; a lower `cutoff` gives a network."


def _record(
    study: Study, choice: ComponentChoice, component: int | str, cutoff: float, random_state: int
) -> Record:
    chosen = choice.chosen
    how = "the best of those scanned" if component == "auto" else "as asked"
    return study.record.noting(
        {
            "normalisation": chosen["normalization"],
            "component": f"{chosen['component']}, {how}",
            "centred": "yes" if chosen["centered"] else "no",
            "cut-off": f"{cutoff:g}",
            "seed": random_state,
        },
        validation=choice.shuffles.description,
    )
