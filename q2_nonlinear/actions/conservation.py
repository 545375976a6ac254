"""`unite-networks` and `conserve-networks`."""

from typing import Any

from qiime2.plugin import List, Str

from q2_nonlinear.analyses import conservation as analysis
from q2_nonlinear.analyses.networks import PCCorr
from q2_nonlinear.artifacts.networks import PCCorrNetwork
from q2_nonlinear.examples import networks as examples
from q2_patterns.plugin.parameters import Argument, Count, names_for
from q2_patterns.plugin.registry import Registry
from q2_patterns.runtime.work import single_blas_thread


@single_blas_thread
def unite_networks(
    networks: PCCorr,
    names: list = None,
    matching_classes: list = None,
    same_feature_ids: bool = False,
) -> PCCorr:
    return analysis.unite(_aligned(networks, names, matching_classes, same_feature_ids))


@single_blas_thread
def conserve_networks(
    networks: PCCorr,
    names: list = None,
    matching_classes: list = None,
    abundance_strata: int = 10,
    permutations: int = 10_000,
    random_state: int = 0,
    n_jobs: int = 1,
    same_feature_ids: bool = False,
) -> PCCorr:
    aligned = _aligned(networks, names, matching_classes, same_feature_ids)
    return analysis.conserve(aligned, abundance_strata, permutations, random_state, n_jobs)


def _aligned(
    networks: Any, names: list | None, classes: list | None, same_ids: bool
) -> analysis.AlignedNetworks:
    if len(networks) < 2:
        raise ValueError("Give at least two `networks`.")
    names = names_for(names, len(networks), "network")
    aligned = analysis.AlignedNetworks(networks, names, classes)
    if not same_ids:
        aligned.require_same_run()
    return aligned


ARGUMENTS = {
    "networks": Argument(
        List[PCCorrNetwork], "Two or more networks. Features are matched by their ids."
    ),
    "names": Argument(List[Str], "A name for each network, in their order."),
    "matching_classes": Argument(
        List[Str],
        "Needed if the networks name their groups differently: one group of each network, in "
        "their order, all with the same meaning, such as 'after' and 'PPI'. The result uses the "
        "first network's names.",
    ),
    "abundance_strata": Argument(
        Count,
        "In the test, a node takes the identity of a random feature from its own bin of "
        "abundance, among those that every study tested, and the random networks are turned the "
        "way that agrees most. This is the number of bins. 1 is the paper's test, which is far "
        "more lenient: any feature that the study tested, and no turning.",
    ),
    "permutations": Argument(
        Count, "The number of random draws behind each p-value, which is at least 1 / (this + 1)."
    ),
}


def register(registry: Registry) -> None:
    registry.method(
        unite_networks,
        name="Unite PC-corr networks",
        description=(
            "Keeps every node and edge of the networks, such as those of two components of one "
            "study. Nodes whose directions conflict and edges whose signs conflict are left out "
            "and listed."
        ),
        arguments=ARGUMENTS,
        outputs={"network": Argument(PCCorrNetwork, "The union, with the stronger weights.")},
        citations=["duran2021"],
        examples=[examples.union_of_two_networks],
    )
    registry.method(
        conserve_networks,
        name="Find what the networks of several studies share",
        description=(
            "Keeps the features that are higher in the same group in every network, and the edges "
            "that all have with the same sign, and tests whether they are more than chance gives."
        ),
        arguments=ARGUMENTS,
        outputs={
            "network": Argument(PCCorrNetwork, "The conserved network, with the weaker weights.")
        },
        citations=["duran2021"],
        examples=[examples.conserved_between_two_studies],
    )
