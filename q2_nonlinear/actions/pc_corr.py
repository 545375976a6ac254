"""`pc-corr`: the network of the features behind the component that tells groups apart."""

from typing import Any

import biom
import numpy as np
import pandas as pd
from qiime2 import MetadataColumn
from qiime2.plugin import Bool, List, Str

from q2_nonlinear.actions.component_choice import (
    Choice,
    Classes,
    Numbers,
    choose_component,
    tested_values,
)
from q2_nonlinear.actions.network_tables import network_fields
from q2_nonlinear.algorithms.pc_corr import (
    SignedNetwork,
    largest_weight,
    pc_corr_network,
    scale_loadings,
)
from q2_nonlinear.artifacts.networks import ComponentScan, PCCorr, PCCorrNetwork
from q2_patterns.plugin.examples import example_study, run_example
from q2_patterns.plugin.parameters import (
    Argument,
    Column,
    Count,
    Share,
    normalization_argument,
    one_of,
)
from q2_patterns.plugin.registry import Registry
from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.runtime.messages import counted
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.stats.significance import SIGNIFICANT
from q2_patterns.study import LeftOut, Record, Study, open_study
from q2_patterns.study.normalization import NORMALIZATIONS, normalize

MOST_CODED_CLASSES = 10


@single_blas_thread
def pc_corr(
    table: biom.Table,
    metadata: MetadataColumn,
    subjects: MetadataColumn = None,
    normalization: str = "log-relative",
    component: int | str = "auto",
    centered: bool = True,
    cutoff: float = 0.5,
    positive_class: str = None,
    outcome_type: str = "auto",
    scan_components: int = 5,
    scan_normalizations: list = None,
    scan_centering: bool = False,
    permutations: int = 1000,
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
) -> PCCorr:
    normalizations = list(dict.fromkeys([normalization, *(scan_normalizations or [])]))
    centerings = [centered, not centered] if scan_centering else [centered]
    numeric = _is_numeric(metadata, outcome_type, positive_class)
    study = open_study(
        table,
        metadata,
        subjects,
        normalization=normalizations,
        numeric_outcome=numeric,
        missing_samples=missing_samples,
    )
    outcome = Numbers(study) if numeric else Classes(study, positive_class)
    scan = (normalizations, centerings, component, scan_components)
    choice = choose_component(study, outcome, *scan, permutations, random_state, n_jobs)
    record = _record(study, choice, component, cutoff, random_state)
    return _network_of(study, outcome, choice, cutoff, record, n_jobs)


def _is_numeric(metadata: MetadataColumn, outcome_type: str, positive_class: str | None) -> bool:
    if outcome_type == "numeric" and positive_class is not None:
        raise ValueError("A numeric outcome has no classes, so leave out `positive_class`.")
    values = metadata.to_series().dropna()
    if outcome_type != "auto" or values.dtype.kind != "f" or positive_class is not None:
        return outcome_type == "numeric"
    return bool((values % 1).any()) or values.nunique() > MOST_CODED_CLASSES


def _network_of(
    study: Study,
    outcome: Classes | Numbers,
    choice: Choice,
    cutoff: float,
    record: Record,
    n_jobs: int,
) -> PCCorr:
    values, varies = tested_values(study, choice.chosen["normalization"])
    ids = study.feature_ids[varies]
    poles, pole_names = outcome.poles(choice.scores)
    scaled = scale_loadings(poles.sign * choice.loadings)
    network = pc_corr_network(values, scaled, cutoff, n_jobs)
    largest = np.abs(network.weights).max(initial=0) or largest_weight(values, scaled, n_jobs)

    tested = pd.DataFrame(_abundances(study), index=pd.Index(study.feature_ids, name="id"))[varies]
    fields = network_fields(network, ids, pole_names)
    high, low = ((values.T @ end)[network.nodes] / end.sum() for end in (poles.high, poles.low))
    differences = np.where(np.isclose(high, low, rtol=1e-12, atol=0), 0, high - low)
    fields["nodes"] = fields["nodes"].assign(mean_difference=differences).join(tested)
    samples = pd.DataFrame(
        {"score": poles.sign * choice.scores, "outcome": outcome.shown}, index=study.index
    )
    cutoffs = _sizes_by_cutoff(network, cutoff)
    constant = LeftOut("feature", "that do not vary", tuple(study.feature_ids[~varies]))
    return PCCorr(
        **fields,
        title=f"PC-corr network of {record.column}, component {choice.chosen['component']}",
        summary=_summary(network, cutoff, largest),
        record=record.noting(
            left_out=[constant], cautions=_against_their_loadings(fields["nodes"])
        ),
        tested=tested,
        sources=(fingerprint(study.counts),),
        scan=ComponentScan(
            choice.rows, outcome.measure, choice.null_maxima, samples, cutoffs, largest
        ),
    )


def _against_their_loadings(nodes: pd.DataFrame) -> list[str]:
    against = (nodes["loading"] * nodes["mean_difference"] < 0).sum()
    if against <= len(nodes) / 4:
        return []
    return [
        f"'Higher in' is the component's direction. For {against:,} of the network's "
        f"{counted(len(nodes), 'feature')}, their own means differ the other way: check "
        "`mean_difference` before saying that a feature is higher in a group."
    ]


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
    return empty + f"The strongest would weigh {largest:.3f}; a cut-off below that gives a network."


def _record(
    study: Study, choice: Choice, component: int | str, cutoff: float, random_state: int
) -> Record:
    chosen = choice.chosen
    how = "the best of those scanned" if component == "auto" else "as asked"
    by_chance = (
        f"Component {chosen['component']} follows {study.record.column} no better than the best "
        f"component of shuffled labels often does (p = {chosen['p_value']:.2g}), so its network "
        "may describe variation that has another cause."
    )
    return study.record.noting(
        {
            "normalisation": chosen["normalization"],
            "component": f"{chosen['component']}, {how}",
            "centred": "yes" if chosen["centered"] else "no",
            "cut-off": f"{cutoff:g}",
            "seed": random_state,
        },
        validation=choice.shuffles.description,
        cautions=[by_chance] if chosen["p_value"] > SIGNIFICANT else [],
    )


def network_of_cases(use: Any) -> None:
    (network,) = run_example(use, "nonlinear", "pc_corr", "network", **example_study(use))
    network.assert_output_type("PCCorrNetwork")
    network.assert_has_line_matching("nodes.tsv", r"F05\t.*\tcontrol\t.*")


ARGUMENTS = {
    "metadata": Argument(
        Column, "The column of classes, or of a numeric outcome. It may hold other samples too."
    ),
    "normalization": normalization_argument(NORMALIZATIONS),
    "component": Argument(
        Count | one_of(["auto"]),
        "The principal component to build on, from 1. 'auto' takes the scanned one that follows "
        "the column best: by AUC (its mean over pairs of classes), or by Spearman's correlation.",
    ),
    "centered": Argument(Bool, "Whether each feature's mean is removed before the PCA."),
    "cutoff": Argument(
        Share,
        "An edge needs its correlation and the scaled loadings of both ends to exceed this in "
        "magnitude. Raise it for a smaller network.",
    ),
    "positive_class": Argument(
        Str,
        "The class that positive loadings and AUPR refer to. By default it is the first by name, "
        "leaving aside the largest. It changes no node, edge or p-value.",
    ),
    "outcome_type": Argument(
        one_of(["auto", "classes", "numeric"]),
        "How the column is read. 'auto' takes text, and whole numbers with at most "
        f"{MOST_CODED_CLASSES} different values, as classes, and other numbers as numeric.",
    ),
    "scan_components": Argument(
        Count,
        "How many leading components are scanned; at least `component`, if that is a number. The "
        "p-value is corrected for all of them, so scanning more costs power.",
    ),
    "scan_normalizations": Argument(
        List[one_of(NORMALIZATIONS)],
        "Further normalisations to scan beside `normalization`. The network uses the best.",
    ),
    "scan_centering": Argument(Bool, "Whether to scan both centred and uncentred PCA."),
}
OUTPUTS = {
    "network": Argument(
        PCCorrNetwork, "The features, the group each is higher in, and their edges."
    )
}


def register(registry: Registry) -> None:
    registry.method(
        pc_corr,
        name="Build the network of features that tell groups apart (PC-corr)",
        description=(
            "Finds the principal component that follows the classes or a numeric outcome, and "
            "joins the features that load on it wherever they also correlate. Its p-value is "
            "corrected for the choice of component. Edges are correlations over all samples, not "
            "ecological interactions."
        ),
        arguments=ARGUMENTS,
        outputs=OUTPUTS,
        citations=["ciucci2017", "duran2021"],
        examples=[network_of_cases],
    )
