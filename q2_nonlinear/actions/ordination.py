"""Ordinations of a table or of distances, and the page that shows any ordination."""

import biom
import qiime2
import skbio
from q2_types.distance_matrix import DistanceMatrix
from q2_types.ordination import PCoAResults
from qiime2.plugin import Bool, Float, Metadata, Range, Str
from skbio import OrdinationResults

from q2_nonlinear.algorithms.settings import METHODS, METRICS, TRANSFORMS, Setting
from q2_nonlinear.analyses.ordination import along_the_tree, ordinate_distances, ordinate_study
from q2_nonlinear.examples import ordination as examples
from q2_nonlinear.reports import ordination as report
from q2_patterns.linalg.ordination import axis_shares, coordinates_of
from q2_patterns.plugin.parameters import SHARED, Argument, Count, Table, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.messages import some_of
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question, Study, open_samples, open_study
from q2_patterns.study.training_table import TrainingTable


@single_blas_thread
def mce(
    table: biom.Table,
    normalization: str = "log-relative",
    metric: str = "pearson",
    transform: str = "none",
    centered: bool = False,
    number_of_dimensions: int = 3,
    n_jobs: int = 1,
    new_table: biom.Table = None,
    same_feature_ids: bool = False,
    missing_features: str = "error",
    table_kind: str = "auto",
) -> OrdinationResults:
    setting = Setting("mce", normalization, metric, centered, transform)
    study, new = _open(
        table, new_table, table_kind, normalization, same_feature_ids, missing_features
    )
    return ordinate_study(study, setting, number_of_dimensions, new, n_jobs=n_jobs)


@single_blas_thread
def mce_from_distances(
    distance_matrix: skbio.DistanceMatrix,
    transform: str = "none",
    centered: bool = False,
    number_of_dimensions: int = 3,
    n_jobs: int = 1,
) -> OrdinationResults:
    setting = Setting("mce", None, "given distances", centered, transform)
    return ordinate_distances(distance_matrix, setting, number_of_dimensions, n_jobs)


@single_blas_thread
def mc_distance(
    distance_matrix: skbio.DistanceMatrix, transform: str = "none", n_jobs: int = 1
) -> skbio.DistanceMatrix:
    return along_the_tree(distance_matrix, transform, n_jobs)


@single_blas_thread
def ordinate(
    table: biom.Table,
    method: str = "pca",
    normalization: str = "log-relative",
    metric: str = "auto",
    centered: bool = True,
    neighbors: int = 10,
    perplexity: float = 30.0,
    number_of_dimensions: int = 3,
    random_state: int = 0,
    n_jobs: int = 1,
    new_table: biom.Table = None,
    same_feature_ids: bool = False,
    missing_features: str = "error",
    table_kind: str = "auto",
) -> OrdinationResults:
    if metric == "auto":
        metric = "braycurtis" if method == "pcoa" else "euclidean"
    setting = Setting(method, normalization, metric, centered, "none", neighbors, perplexity)
    study, new = _open(
        table, new_table, table_kind, normalization, same_feature_ids, missing_features
    )
    return ordinate_study(study, setting, number_of_dimensions, new, random_state, n_jobs)


def plot_ordination(
    output_dir: str,
    pcoa: OrdinationResults,
    metadata: qiime2.Metadata = None,
    color_by: str = None,
    missing_samples: str = "error",
) -> None:
    coordinates = coordinates_of(pcoa)
    samples = open_samples(
        coordinates.index,
        Question(missing_samples=missing_samples),
        variables=metadata,
        blank_variables=True,
        only_colors=True,
    )
    columns = [] if metadata is None else list(metadata.columns)
    if color_by is not None and color_by not in columns:
        raise ValueError(
            f"`color_by` names {color_by!r}, which is not a column of `metadata`. Give a metadata "
            f"file that has it, or another column. Its columns are {some_of(columns) or 'none'}."
        )
    shown = report.finding(coordinates.loc[samples.index], axis_shares(pcoa), samples, color_by)
    write_report(output_dir, "Ordination", shown, plugin="nonlinear")


def _open(
    table: biom.Table,
    new_table: biom.Table | None,
    table_kind: str,
    normalization: str,
    same_feature_ids: bool,
    missing_features: str,
) -> tuple[Study, Study | None]:
    study = open_study(Dataset.of(table, table_kind), Question(), normalization)
    if new_table is None:
        return study, None
    new = open_study(Dataset.of(new_table, table_kind), Question(), normalization, training=False)
    TrainingTable.of(study).check(
        new, normalization, same_feature_ids=same_feature_ids, missing_features=missing_features
    )
    return study, new


METRIC_HELP = (
    "'pearson' and 'spearman' are 1 minus the correlation of two samples; 'jaccard' uses presence "
    "alone, which depends on read depth unless the table is rarefied."
)
ARGUMENTS = {
    "new_table": Argument(
        Table,
        "Further samples, with ids of their own, to place on the axes of `table`, which they do "
        "not move. MCE, PCA and PCoA can do so.",
    ),
    "missing_features": Argument(
        SHARED["missing_features"].type,
        "What to do when `new_table` lacks the features that hold most of the reads of `table`. "
        "'error' stops, since it was probably processed in another way; 'absent' takes them "
        "as zero.",
    ),
    "distance_matrix": Argument(DistanceMatrix, "Distances between samples, such as UniFrac."),
    "metric": Argument(one_of(METRICS), f"The distance between samples. {METRIC_HELP}"),
    "transform": Argument(
        one_of(TRANSFORMS),
        "Applied to each edge of the tree before paths are summed: 'sqrt' and 'log', which is "
        "ln(1 + d), shorten the long edges.",
    ),
    "centered": Argument(
        Bool,
        "Centre the kernel (MCE) or not (ncMCE). Uncentred, axis 1 measures how remote a sample "
        "is in the tree.",
    ),
    "number_of_dimensions": Argument(
        Count, "The number of axes, if the data have so many. Emperor needs at least 2."
    ),
}
_MCE_OUTPUT = Argument(
    PCoAResults,
    "The coordinates. Eigenvalues are the kernel's singular values, and proportions are shares of "
    "its sum of squares, not of the table's variance.",
)
_BASELINE_ARGUMENTS = {
    "method": Argument(
        one_of(method for method in METHODS if method != "mce"),
        "'sammon' is the paper's NMDS. It and 'tsne' fit all axes together, so give them "
        "number_of_dimensions 2 for a flat map.",
    ),
    "metric": Argument(
        one_of(["auto", *METRICS]),
        f"'auto' is Bray-Curtis for PCoA and Euclidean for the others. {METRIC_HELP}",
    ),
    "centered": Argument(Bool, "For PCA: whether each feature's mean is removed."),
    "neighbors": Argument(Count, "For Isomap: how many neighbours each sample is joined to."),
    "perplexity": Argument(
        Float % Range(1, None), "For t-SNE: about how many neighbours each sample heeds."
    ),
}
_PLOT_ARGUMENTS = {
    "pcoa": Argument(PCoAResults, "An ordination from this or any other plugin."),
    "metadata": Argument(Metadata, "Columns to colour by. It may hold other samples too."),
    "color_by": Argument(Str, "The column shown first; by default, the first with a few groups."),
}


def register(registry: Registry) -> None:
    registry.method(
        mce,
        name="Ordinate samples by minimum curvilinear embedding",
        description=(
            "Maps samples by their distances along a minimum spanning tree, which can unfold "
            "gradients and groups that PCA and PCoA lay over one another. It never sees labels."
        ),
        arguments=ARGUMENTS,
        outputs={"pcoa": _MCE_OUTPUT},
        citations=["cannistraci2013"],
        examples=[examples.embed_a_table],
    )
    registry.method(
        mce_from_distances,
        name="Minimum curvilinear embedding of distances",
        description="As `mce`, for UniFrac or any other distance matrix.",
        arguments=ARGUMENTS,
        outputs={"pcoa": _MCE_OUTPUT},
        citations=["cannistraci2013"],
        examples=[examples.embed_distances],
    )
    registry.method(
        mc_distance,
        name="Minimum curvilinear distances",
        description="Replaces each distance by the length of its path in the spanning tree.",
        arguments=ARGUMENTS,
        outputs={
            "curvilinear_distances": Argument(DistanceMatrix, "The path lengths, sorted by id.")
        },
        citations=["cannistraci2013"],
        examples=[examples.make_distances_curvilinear],
    )
    registry.method(
        ordinate,
        name="PCA, PCoA, Sammon, Isomap or t-SNE",
        description="The ordinations that minimum curvilinear embedding is compared with.",
        arguments=ARGUMENTS | _BASELINE_ARGUMENTS,
        outputs={
            "pcoa": Argument(
                PCoAResults,
                "The coordinates. Eigenvalues are each axis's sum of squares. Sammon and t-SNE "
                "have no share of variance, so their proportions are 0.",
            )
        },
        citations=["sammon1969", "tenenbaum2000"],
        examples=[examples.map_with_isomap],
    )
    registry.visualizer(
        plot_ordination,
        name="Plot an ordination",
        description="Two axes at a time, coloured by any metadata column, with an SVG download.",
        arguments=_PLOT_ARGUMENTS,
        citations=["duran2021"],
        examples=[examples.color_by_metadata],
    )
