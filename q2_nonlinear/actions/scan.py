"""Compares many ordinations, in one step or as shards and their merge."""

from collections.abc import Sequence

import biom
import skbio
from q2_types.distance_matrix import DistanceMatrix
from q2_types.ordination import PCoAResults
from qiime2 import Metadata, MetadataColumn
from qiime2.plugin import Float, List, Range, Str
from skbio import OrdinationResults

from q2_nonlinear.actions import separability
from q2_nonlinear.algorithms.settings import GRIDS, MEASURES, METHODS, METRICS
from q2_nonlinear.analyses.scan import ScanShard, merge, scan
from q2_nonlinear.analyses.scorer import ScoreSettings
from q2_nonlinear.analyses.separability import Separability
from q2_nonlinear.artifacts.scan import OrdinationScanShard
from q2_nonlinear.artifacts.separability import SeparabilityScores
from q2_nonlinear.examples import scan as examples
from q2_patterns.data.kinds import fitting_normalization
from q2_patterns.plugin.parameters import Argument, Count, names_for, normalization_argument, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.plugin.sharding import require_classes
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question, open_study


@single_blas_thread
def compare_ordinations(
    table: biom.Table,
    metadata: MetadataColumn,
    distance_matrices: skbio.DistanceMatrix = None,
    subjects: MetadataColumn = None,
    names: list = None,
    grid: str = "depth-free",
    methods: list = None,
    normalizations: list = None,
    metrics: list = None,
    neighbors: list = None,
    perplexities: list = None,
    positive_classes: list = None,
    measure: str = "roc",
    number_of_dimensions: int = 2,
    permutations: int = 1000,
    random_state: int = 0,
    missing_samples: str = "error",
    n_jobs: int = 1,
    confounders: Metadata = None,
    confounder_columns: list = None,
    depth: str = "match",
    independent_samples: bool = False,
    outcome_type: str = "auto",
    table_kind: str = "auto",
    reference_class: str = None,
    read_depths: MetadataColumn = None,
) -> (OrdinationResults, Separability):  # type: ignore[syntax]
    whole = _scan_shard(
        table=table,
        metadata=metadata,
        distance_matrices=distance_matrices,
        subjects=subjects,
        names=names,
        grid=grid,
        methods=methods,
        normalizations=normalizations,
        metrics=metrics,
        neighbors=neighbors,
        perplexities=perplexities,
        positive_classes=positive_classes,
        measure=measure,
        number_of_dimensions=number_of_dimensions,
        permutations=permutations,
        random_state=random_state,
        missing_samples=missing_samples,
        n_jobs=n_jobs,
        confounders=confounders,
        confounder_columns=confounder_columns,
        depth=depth,
        independent_samples=independent_samples,
        outcome_type=outcome_type,
        table_kind=table_kind,
        reference_class=reference_class,
        read_depths=read_depths,
    )
    return merge([whole])


@single_blas_thread
def _scan_shard(
    table: biom.Table,
    distance_matrices: skbio.DistanceMatrix = None,
    metadata: MetadataColumn = None,
    subjects: MetadataColumn = None,
    names: list = None,
    grid: str = "depth-free",
    methods: list = None,
    normalizations: list = None,
    metrics: list = None,
    neighbors: list = None,
    perplexities: list = None,
    positive_classes: list = None,
    measure: str = "roc",
    number_of_dimensions: int = 2,
    permutations: int = 1000,
    random_state: int = 0,
    missing_samples: str = "error",
    n_jobs: int = 1,
    shard: int = 0,
    n_shards: int = 1,
    confounders: Metadata = None,
    confounder_columns: list = None,
    depth: str = "match",
    independent_samples: bool = False,
    outcome_type: str = "auto",
    table_kind: str = "auto",
    reference_class: str = None,
    read_depths: MetadataColumn = None,
) -> ScanShard:
    require_classes(metadata)
    question = Question(
        metadata=metadata,
        outcome_type=outcome_type,
        reference_class=reference_class,
        subjects=subjects,
        confounders=confounders,
        confounder_columns=confounder_columns,
        depth=depth,
        read_depths=read_depths,
        independent_samples=independent_samples,
        missing_samples=missing_samples,
    )
    chosen = GRIDS[grid].changed(
        methods=methods,
        normalizations=normalizations,
        metrics=metrics,
        neighbors=neighbors,
        perplexities=perplexities,
    )
    scoring = ScoreSettings(
        positive_classes, measure, number_of_dimensions, permutations, random_state
    )
    matrices = named_matrices(distance_matrices, names)
    fitting = [
        fitting_normalization(name, table.matrix_data, table.type, table_kind)
        for name in chosen.normalizations
    ]
    chosen = chosen.changed(normalizations=fitting)
    also_in = {f"the distances {name!r}": matrix.ids for name, matrix in matrices.items()}
    dataset = Dataset.of(table, table_kind)
    study = open_study(dataset, question, chosen.normalizations, also_in=also_in)
    return scan(study, chosen, matrices, scoring, shard, n_shards, n_jobs)


@single_blas_thread
def _merge_scans(shards: ScanShard) -> (OrdinationResults, Separability):  # type: ignore[syntax]
    return merge(shards)  # type: ignore[arg-type]


def named_matrices(
    matrices: Sequence[skbio.DistanceMatrix] | None, names: Sequence[str] | None
) -> dict[str, skbio.DistanceMatrix]:
    matrices = matrices or []
    return dict(zip(names_for(names, len(matrices), "matrix", "matrices"), matrices, strict=True))


_NORMALIZATION = normalization_argument()
ARGUMENTS = separability.ARGUMENTS | {
    "distance_matrices": Argument(
        List[DistanceMatrix],
        "Further distances, such as UniFrac, to try with PCoA and MCE. They may hold other "
        "samples too. They cannot be thinned, so if the table's depths are matched, read depth is "
        "also taken as a confounder.",
    ),
    "names": Argument(List[Str], "A name for each distance matrix, in the same order."),
    "grid": Argument(
        one_of(GRIDS),
        "'depth-free': PCA, PCoA and MCE on 'log-relative' and 'relative' values, which is quick "
        "and unmoved by a sample's total. 'paper': every method, on the paper's normalisations, "
        "three of which keep read depth; slow above a few hundred samples. The next five "
        "parameters each replace one part of the grid.",
    ),
    "methods": Argument(List[one_of(METHODS)], "The methods. PCA and MCE run centred and not."),
    "normalizations": Argument(
        List[_NORMALIZATION.type],
        f"{_NORMALIZATION.help} The first also serves the whole table (HD) and the LDA.",
    ),
    "metrics": Argument(
        List[one_of(METRICS)],
        "MCE's distances. PCoA uses Bray-Curtis, and Jaccard and Hellinger if they are listed. "
        "The other methods are Euclidean.",
    ),
    "neighbors": Argument(List[Count], "The numbers of neighbours that Isomap tries."),
    "perplexities": Argument(List[Float % Range(1, None)], "The perplexities that t-SNE tries."),
    "measure": Argument(
        one_of(MEASURES),
        "The index that ranks the ordinations: the area under the ROC or the precision-recall "
        "curve, Matthews correlation, or the Mann-Whitney p. Choose it before looking. A number is "
        "always ranked by R², the share of the variance in its ranks that the axes explain.",
    ),
}
OUTPUTS = {
    "pcoa": Argument(PCoAResults, "The ordination that shows the classes or the number best."),
    "scores": Argument(
        SeparabilityScores,
        "Every ordination's scores, best first, with p-values that allow for the whole scan.",
    ),
}


def register(registry: Registry) -> None:
    registry.method(
        compare_ordinations,
        name="Find the ordination that shows classes or a number best",
        description=(
            "Scores linear and nonlinear ordinations by how well they separate the classes or "
            "follow the number, and ranks them. Each shuffle of the labels also takes its best "
            "ordination, so the p-values allow for the search. See the result with "
            "`plot-separability`. `associate` has more power to tell whether there is a difference."
        ),
        arguments=ARGUMENTS,
        outputs=OUTPUTS,
        citations=["duran2021", "cannistraci2013"],
        examples=[examples.find_the_best_ordination],
    )
    registry.method(
        _scan_shard,
        name="Run part of a comparison of ordinations",
        description="`explore` runs this for each part of `compare-ordinations`.",
        arguments=ARGUMENTS,
        outputs={"part": Argument(OrdinationScanShard, "This part's ordinations and scores.")},
        citations=["duran2021", "cannistraci2013"],
        examples=[examples.scan_one_part],
    )
    registry.method(
        _merge_scans,
        name="Join the parts of a comparison of ordinations",
        description="`explore` runs this to join the parts that `_scan-shard` gave.",
        arguments={"shards": Argument(List[OrdinationScanShard], "Every part, in any order.")},
        outputs=OUTPUTS,
        citations=["duran2021"],
        examples=[examples.merge_the_parts],
    )
