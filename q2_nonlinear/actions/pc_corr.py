"""`pc-corr`: the network of the features behind the component that tells groups apart."""

import biom
from qiime2 import Metadata, MetadataColumn
from qiime2.plugin import Bool, List, Str

from q2_nonlinear.analyses import pc_corr as analysis
from q2_nonlinear.analyses.component_choice import ComponentSettings
from q2_nonlinear.analyses.networks import PCCorr
from q2_nonlinear.artifacts.networks import PCCorrNetwork
from q2_nonlinear.examples import networks as examples
from q2_patterns.data.kinds import fitting_normalization
from q2_patterns.data.normalization import NORMALIZATIONS
from q2_patterns.plugin.parameters import (
    Argument,
    Column,
    Count,
    Share,
    normalization_argument,
    one_of,
)
from q2_patterns.plugin.registry import Registry
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question, open_study, require_known_kind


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
    confounders: Metadata = None,
    confounder_columns: list = None,
    depth: str = "match",
    independent_samples: bool = False,
    table_kind: str = "auto",
    reference_class: str = None,
    read_depths: MetadataColumn = None,
) -> PCCorr:
    question = Question(
        metadata=metadata,
        outcome_type=outcome_type,
        reference_class=reference_class,
        positive_class=positive_class,
        subjects=subjects,
        confounders=confounders,
        confounder_columns=confounder_columns,
        depth=depth,
        read_depths=read_depths,
        independent_samples=independent_samples,
        missing_samples=missing_samples,
    )
    normalizations = list(dict.fromkeys([normalization, *(scan_normalizations or [])]))
    centerings = [centered, not centered] if scan_centering else [centered]
    study = open_study(Dataset.of(table, table_kind), question, normalizations)
    require_known_kind(study, normalization)
    scan = ComponentSettings(normalizations, centerings, component, scan_components)
    own = "none"
    if normalization != "none" and study.value_kind.are_abundances:
        own = fitting_normalization("relative", table.matrix_data, table.type, table_kind)
    return analysis.pc_corr(study, scan, own, cutoff, permutations, random_state, n_jobs)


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
        name="Build a correlation network of the features that tell groups apart",
        description=(
            "PC-corr finds the principal component that follows the classes or a numeric outcome, "
            "and joins the features that load on it wherever they also correlate. Its p-value is "
            "corrected for the choice of component. Edges are correlations over all samples, not "
            "ecological interactions."
        ),
        arguments=ARGUMENTS,
        outputs=OUTPUTS,
        citations=["ciucci2017", "duran2021"],
        examples=[examples.network_of_cases],
    )
