"""Compares many ordinations, in one step or as shards and their merge."""

from collections.abc import Sequence
from typing import Any

import biom
import skbio
from q2_types.distance_matrix import DistanceMatrix
from q2_types.ordination import PCoAResults
from qiime2 import MetadataColumn
from qiime2.plugin import Float, List, Range, Str
from skbio import OrdinationResults

from q2_nonlinear.actions import separability
from q2_nonlinear.actions.ordination import as_ordination
from q2_nonlinear.actions.scan_run import Scan
from q2_nonlinear.actions.scoring import ranked, summarize
from q2_nonlinear.algorithms.settings import GRIDS, MEASURES, METHODS, METRICS
from q2_nonlinear.artifacts.scan import OrdinationScanShard, ScanShard
from q2_nonlinear.artifacts.separability import Separability, SeparabilityScores
from q2_patterns.plugin.examples import example_study, run_example
from q2_patterns.plugin.parameters import Argument, Count, normalization_argument, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.plugin.sharding import require_all_shards, require_classes
from q2_patterns.runtime.work import single_blas_thread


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
) -> (OrdinationResults, Separability):  # type: ignore[syntax]
    return _merge([Scan(**locals()).run()])


@single_blas_thread
def scan_shard(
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
) -> ScanShard:
    require_classes(metadata)
    return Scan(**locals()).run()


@single_blas_thread
def merge_scans(shards: ScanShard) -> (OrdinationResults, Separability):  # type: ignore[syntax]
    return _merge(shards)  # type: ignore[arg-type]


def _merge(shards: Sequence[ScanShard]) -> tuple[OrdinationResults, Separability]:
    require_all_shards((part.shard, part.n_shards, part.fingerprint) for part in shards)
    trial, scored = shards[0].trial, [one for part in shards for one in part.scored]
    foil = next((part.foil for part in shards if part.foil), None)
    best = ranked(scored, trial.measure)[0]
    assert best.axes is not None
    pcoa = as_ordination(best.name, trial.classes.index.to_numpy(), best.axes)
    return pcoa, summarize(trial, scored, foil)


def find_the_best_ordination(use: Any) -> None:
    pcoa, scores = run_example(
        use,
        "nonlinear",
        "compare_ordinations",
        "pcoa scores",
        **example_study(use),
        permutations=99,
    )
    pcoa.assert_output_type("PCoAResults")
    scores.assert_has_line_matching("scores.tsv", r"PCA \(log-relative\)\troc\t1\.0\t.*")


def _example_shard(use: Any) -> Any:
    arguments = {**example_study(use), "methods": ["pca"], "permutations": 99}
    return run_example(use, "nonlinear", "scan_shard", "part", **arguments)[0]


def scan_one_part(use: Any) -> None:
    _example_shard(use).assert_output_type("OrdinationScanShard")


def merge_the_parts(use: Any) -> None:
    _, scores = run_example(
        use, "nonlinear", "merge_scans", "pcoa scores", shards=[_example_shard(use)]
    )
    scores.assert_output_type("SeparabilityScores")


_NORMALIZATION = normalization_argument()
ARGUMENTS = separability.ARGUMENTS | {
    "distance_matrices": Argument(
        List[DistanceMatrix],
        "Further distances, such as UniFrac, to try with PCoA and MCE. They may hold other "
        "samples too.",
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
        "curve, Matthews correlation, or the Mann-Whitney p. Choose it before looking.",
    ),
}
OUTPUTS = {
    "pcoa": Argument(PCoAResults, "The ordination that separates the classes best."),
    "scores": Argument(
        SeparabilityScores,
        "Every ordination's scores, best first, with p-values that allow for the whole scan.",
    ),
}


def register(registry: Registry) -> None:
    registry.method(
        compare_ordinations,
        name="Find the ordination that separates classes best",
        description=(
            "Scores linear and nonlinear ordinations by projection separability and ranks them. "
            "Each shuffle of the labels also takes its best ordination, so the p-values allow "
            "for the search. See the result with `plot-separability`."
        ),
        arguments=ARGUMENTS,
        outputs=OUTPUTS,
        citations=["duran2021", "cannistraci2013"],
        examples=[find_the_best_ordination],
    )
    registry.method(
        scan_shard,
        name="Run part of a comparison of ordinations",
        description="One part of `compare-ordinations`, for a cluster. `merge-scans` joins them.",
        arguments=ARGUMENTS,
        outputs={"part": Argument(OrdinationScanShard, "This part's ordinations and scores.")},
        citations=["duran2021", "cannistraci2013"],
        examples=[scan_one_part],
    )
    registry.method(
        merge_scans,
        name="Join the parts of a comparison of ordinations",
        description="Gives what `compare-ordinations` gives, from every part of `scan-shard`.",
        arguments={"shards": Argument(List[OrdinationScanShard], "Every part, in any order.")},
        outputs=OUTPUTS,
        citations=["duran2021"],
        examples=[merge_the_parts],
    )
