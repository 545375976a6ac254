"""`correlate-pathways` and its pages."""

from typing import Any

import biom
import numpy as np
import pandas as pd
from qiime2 import MetadataColumn
from qiime2.plugin import Bool

from q2_patterns.plugin.examples import example_table, run_example, show_example
from q2_patterns.plugin.parameters import Argument, Share, Table, normalization_argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_page
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import LeftOut, Record, Study, open_study
from q2_propembed.actions.interpret_inputs import INPUTS, example_pathways, rows_shared
from q2_propembed.actions.pathway_links import FEWEST_ROWS, PathwayTester
from q2_propembed.algorithms.loadings import pca_loadings
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.artifacts.pathways import PathwayCorrelations, PropertyPathwayCorrelations
from q2_propembed.examples.embedding import example_embedding
from q2_propembed.reports.findings import page_of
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
    permutations: int = 10_000,
    random_state: int = 0,
    n_jobs: int = 1,
) -> PathwayCorrelations:
    axes = embedding.frame[rows_shared(embedding, pathways.index, "the pathways", FEWEST_ROWS)]
    groups = _codes(genomes, axes.index, blanks_apart=True), _codes(strata, axes.index)
    tester = PathwayTester(
        pathways.loc[axes.index], *groups, check_profiles, max_q, permutations, random_state, n_jobs
    )
    record, loadings = Record(), None
    if table is not None:
        study = open_study(table, normalization=normalization, missing_samples=missing_samples)
        record = study.record.noting({"normalisation for PCA": normalization})
        loadings = _loadings(study, embedding, axes.index, normalization)
    links = tester.links(axes)
    record = _noting_test(record, tester, embedding, links.pairs["pathway"], genomes, strata)
    pca_links = None if loadings is None else tester.links(loadings)
    return PathwayCorrelations(links, pca_links, max_q, embedding.fingerprint, record)


def _codes(
    column: MetadataColumn | None, features: pd.Index, blanks_apart: bool = False
) -> pd.Series | None:
    """Each feature's group. Those without one form one group, or each its own."""
    if column is None:
        return None
    values = column.to_series().reindex(features)
    if values.isna().all():
        raise ValueError(
            f"The column {column.name!r} has a value for none of the features. Its ids are "
            f"{some_of(column.ids)}, and the features are {some_of(features)}."
        )
    if values.dtype.kind == "f" and (values.dropna() % 1 != 0).any():
        raise ValueError(
            f"The column {column.name!r} was read as numbers that are not all whole. If they are "
            "names, mark the column 'categorical' in a `#q2:types` row under the header."
        )
    codes = pd.factorize(values)[0]
    if blanks_apart:
        codes = np.where(codes < 0, codes.size + np.arange(codes.size), codes)
    return pd.Series(codes, features)


def _loadings(
    study: Study, embedding: Embedding, tested: pd.Index, normalization: str
) -> pd.DataFrame:
    """As many axes as the embedding has, from the same features."""
    rows_shared(embedding, study.feature_ids, "the table", FEWEST_ROWS)
    known = pd.Index(study.feature_ids).isin(embedding.feature_ids)
    values = pca_loadings(study.normalized(normalization)[:, known], len(embedding.properties))
    names = [f"PC{number}" for number in range(1, values.shape[1] + 1)]
    loadings = pd.DataFrame(values, study.feature_ids[known], names)
    return loadings[loadings.index.isin(tested)]


def _noting_test(
    record: Record,
    tester: PathwayTester,
    embedding: Embedding,
    tested: pd.Series,
    genomes: MetadataColumn | None,
    strata: MetadataColumn | None,
) -> Record:
    features, pathways = tester.presence.axes
    shuffled = f"pathway rows of {counted(len(features), 'feature')}"
    cautions = []
    if tester.genomes is not None and genomes is not None:
        shuffled = f"{counted(tester.genomes.nunique(), 'genome')} ({genomes.name})"
    elif tester.tests_profiles:
        shuffled += f", and again of their {tester.n_profiles:,} distinct profiles"
    elif tester.n_profiles < len(features):
        cautions.append(
            f"The {len(features):,} features have only {tester.n_profiles:,} distinct pathway "
            "profiles. If several took theirs from one genome, the p-values flatter: name each "
            "feature's genome in `genomes`."
        )
    if tester.strata is not None and strata is not None:
        shuffled += f", within {counted(tester.strata.nunique(), 'group')} of {strata.name}"
    if len(embedding.properties) > tester.max_q * (tester.permutations + 1):
        cautions.append(
            f"With {tester.permutations:,} shuffles a lone property cannot reach q = "
            f"{tester.max_q:g}, however strong. Raise `permutations`."
        )
    lacking = pd.Index(embedding.feature_ids).difference(features)
    return record.noting(
        {
            "pathway test": f"{tester.permutations:,} shuffles of the {shuffled}",
            "pathways tested": f"{tested.nunique():,}",
            "seed": tester.random_state,
            "embedding fingerprint": embedding.fingerprint,
        },
        cautions=cautions,
        left_out=[
            LeftOut("feature", "without pathways", tuple(lacking)),
            LeftOut("pathway", "in every feature or none", tuple(pathways.difference(tested))),
        ],
    )


def plot_pathways(
    output_dir: str, correlations: PathwayCorrelations, pathway_names: MetadataColumn = None
) -> None:
    finding = pathway_finding(correlations, pathway_names)
    write_page(output_dir, "Properties and pathways", page_of(finding))


def plot_pathway_profile(
    output_dir: str, pathways: pd.DataFrame, pathway_names: MetadataColumn = None
) -> None:
    write_page(output_dir, "Pathway profile", page_of(profile_finding(pathways, pathway_names)))


def _example_correlations(use: Any) -> Any:
    inputs = {"embedding": example_embedding(use), "pathways": example_pathways(use)}
    inputs |= {"table": example_table(use), "permutations": 200}
    return run_example(use, "propembed", "correlate_pathways", "correlations", **inputs)[0]


def correlate_beside_pca(use: Any) -> None:
    _example_correlations(use).assert_output_type("PropertyPathwayCorrelations")


def plot_correlations(use: Any) -> None:
    inputs = {"correlations": _example_correlations(use)}
    show_example(use, "propembed", "plot_pathways", **inputs)


def plot_imported_pathways(use: Any) -> None:
    inputs = {"pathways": example_pathways(use)}
    show_example(use, "propembed", "plot_pathway_profile", **inputs)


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
        citations=["tataru2020", "benjamini2014"],
        examples=[correlate_beside_pca],
    )
    registry.visualizer(
        plot_pathways,
        name="Plot properties against pathways",
        description="The heatmap, the significant pairs, the variance explained and the nulls.",
        arguments=ARGUMENTS,
        citations=["tataru2020"],
        examples=[plot_correlations],
    )
    registry.visualizer(
        plot_pathway_profile,
        name="Summarise imported pathways",
        description="How many features have each pathway, to check an import.",
        arguments=ARGUMENTS,
        citations=["tataru2020"],
        examples=[plot_imported_pathways],
    )
