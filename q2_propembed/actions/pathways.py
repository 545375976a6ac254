"""`correlate-pathways` and its pages."""

import biom
import pandas as pd
from qiime2 import MetadataColumn
from qiime2.plugin import Bool

from q2_patterns.plugin.parameters import (
    Argument,
    Count,
    Share,
    Table,
    normalization_argument,
    one_of,
)
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.work import single_blas_thread
from q2_propembed.actions.interpret_inputs import INPUTS, own_study
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.analyses.pathways import PathwayCorrelations, pathway_correlations
from q2_propembed.artifacts.pathways import PropertyPathwayCorrelations
from q2_propembed.examples import interpretation as examples
from q2_propembed.reports.pathway_profile import profile_finding
from q2_propembed.reports.pathways import pathway_finding


@single_blas_thread
def correlate_pathways(
    embedding: Embedding,
    pathways: pd.DataFrame,
    table: biom.Table = None,
    genomes: MetadataColumn = None,
    strata: MetadataColumn = None,
    check_profiles: bool = True,
    max_q: float = 0.05,
    normalization: str = "asinh-relative",
    missing_samples: str = "error",
    permutations: int | str = "auto",
    random_state: int = 0,
    n_jobs: int = 1,
    same_feature_ids: bool = False,
    table_kind: str = "auto",
) -> PathwayCorrelations:
    study = own_study(
        embedding, table, table_kind, normalization, missing_samples, same_feature_ids
    )
    return pathway_correlations(
        embedding,
        pathways,
        study,
        genomes=None if genomes is None else genomes.to_series(),
        strata=None if strata is None else strata.to_series(),
        check_profiles=check_profiles,
        max_q=max_q,
        normalization=normalization,
        permutations=permutations,
        random_state=random_state,
        n_jobs=n_jobs,
    )


def plot_pathways(
    output_dir: str, correlations: PathwayCorrelations, pathway_names: MetadataColumn = None
) -> None:
    finding = pathway_finding(correlations, pathway_names)
    write_report(output_dir, "Properties and pathways", finding, plugin="propembed")


def plot_pathway_profile(
    output_dir: str, pathways: pd.DataFrame, pathway_names: MetadataColumn = None
) -> None:
    finding = profile_finding(pathways, pathway_names)
    write_report(output_dir, "Pathway profile", finding, plugin="propembed")


ARGUMENTS = INPUTS | {
    "table": Argument(
        Table,
        "The table that the embedding was trained on, or another with its feature ids. Its PCA "
        "loadings then take the same tests, for comparison.",
    ),
    "normalization": normalization_argument(["asinh-relative", "asinh", "relative", "none"]),
    "check_profiles": Argument(
        Bool,
        "Without `genomes`, features with identical pathways probably took them from one genome. "
        "If set, a pair is significant only if it also passes with those counted once.",
    ),
    "permutations": Argument(
        Count | one_of(["auto"]),
        "The most shuffles behind a p-value, which cannot fall below 1 / (this + 1). A property "
        "takes no more once 50 have matched its best pathway. 'auto' is up to 10,000, but stops as "
        "soon as it is clear which pairs pass `max_q`.",
    ),
    "max_q": Argument(Share, "The largest q-value at which a pair counts as significant."),
}


def register(registry: Registry) -> None:
    registry.method(
        correlate_pathways,
        name="Test which pathways each property follows",
        description=(
            "Correlates each property with the presence of each pathway, over features. Both signs "
            "count. p-values come from shuffling whole pathway rows and are corrected over "
            "pathways; q-values are adjusted over properties too. Also gives the variance that "
            "pathways explain, and a Mantel test judged against the same shuffles."
        ),
        arguments=ARGUMENTS,
        outputs={
            "correlations": Argument(PropertyPathwayCorrelations, "Every pair, and its test.")
        },
        citations=["tataru2020", "benjamini2014", "besag1991"],
        examples=[examples.correlate_beside_pca],
    )
    registry.visualizer(
        plot_pathways,
        name="Plot properties against pathways",
        description="The heatmap, the significant pairs, the variance explained and the nulls.",
        arguments=ARGUMENTS,
        citations=["tataru2020"],
        examples=[examples.plot_correlations],
    )
    registry.visualizer(
        plot_pathway_profile,
        name="Summarise imported pathways",
        description="How many features have each pathway, to check an import.",
        arguments=ARGUMENTS,
        citations=["tataru2020"],
        examples=[examples.plot_imported_pathways],
    )
