"""`associate` and `plot-association`."""

import biom
import pandas as pd
import qiime2
import skbio
from q2_types.distance_matrix import DistanceMatrix
from q2_types.feature_data import FeatureData, Taxonomy
from qiime2.plugin import List, Str

from q2_nonlinear.actions import scan
from q2_nonlinear.analyses import association as analysis
from q2_nonlinear.analyses.association import CommunityTests
from q2_nonlinear.analyses.effects import AssociationSettings, FeatureEffects
from q2_nonlinear.artifacts.association import AssociationEffects, CommunityAssociationTests
from q2_nonlinear.examples import association as examples
from q2_nonlinear.reports.association import association_finding
from q2_nonlinear.reports.taxa import NamedTaxa
from q2_patterns.plugin.parameters import Argument, Column, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question, open_study, require_known_kind, require_same_study
from q2_patterns.study.confounders import chosen_columns


@single_blas_thread
def associate(
    table: biom.Table,
    metadata: qiime2.MetadataColumn,
    distance_matrices: skbio.DistanceMatrix = None,
    subjects: qiime2.MetadataColumn = None,
    confounders: qiime2.Metadata = None,
    confounder_columns: list = None,
    time: qiime2.MetadataColumn = None,
    names: list = None,
    positive_class: str = None,
    outcome_type: str = "auto",
    normalization: str = "relative",
    depth: str = "match",
    independent_samples: bool = False,
    permutations: int = 999,
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
    table_kind: str = "auto",
    reference_class: str = None,
    read_depths: qiime2.MetadataColumn = None,
    studies: qiime2.MetadataColumn = None,
    modifier: qiime2.MetadataColumn = None,
    taxonomy: pd.Series = None,
) -> (CommunityTests, FeatureEffects):  # type: ignore[syntax]
    confounders, confounder_columns = allowing_also(
        confounders,
        confounder_columns,
        with_other_roles=[metadata, subjects, read_depths],
        groups=studies,
        modifier=modifier,
    )
    question = Question(
        metadata=metadata,
        outcome_type=outcome_type,
        reference_class=reference_class,
        positive_class=positive_class,
        subjects=subjects,
        time=time,
        confounders=confounders,
        confounder_columns=confounder_columns,
        depth=depth,
        read_depths=read_depths,
        independent_samples=independent_samples,
        missing_samples=missing_samples,
    )
    matrices = scan.named_matrices(distance_matrices, names)
    study = open_study(
        Dataset.of(table, table_kind),
        question,
        normalization,
        variables=None if time is None else qiime2.Metadata(time.to_dataframe()),
        also_in={f"the distance matrix {name!r}": matrix.ids for name, matrix in matrices.items()},
    )
    require_known_kind(study, normalization, gives_sizes=True)
    columns = ("" if column is None else column.name for column in (time, modifier, studies))
    return analysis.associate(
        study,
        AssociationSettings(normalization, *columns),
        taxonomy=taxonomy,
        matrices=matrices,
        permutations=permutations,
        random_state=random_state,
        n_jobs=n_jobs,
    )


def allowing_also(
    confounders: qiime2.Metadata | None,
    columns: list[str] | None,
    *,
    with_other_roles: list[qiime2.MetadataColumn | None],
    groups: qiime2.MetadataColumn | None,
    modifier: qiime2.MetadataColumn | None,
    time: qiime2.MetadataColumn | None = None,
) -> tuple[qiime2.Metadata | None, list[str] | None]:
    """`confounders` and `confounder_columns`, with further columns among them."""
    further = groups, modifier, time
    added = {column.name: column.to_series() for column in further if column is not None}
    if not added:
        return confounders, columns
    taken = [column.name for column in with_other_roles if column is not None]
    if twice := [name for name in added if name in taken]:
        raise ValueError(
            "Choose another column for `studies`, `modifier` or `time`. The outcome, the subjects "
            f"and the read depths cannot also be one of those, and {twice[0]!r} is."
        )
    given = None if confounders is None else confounders.to_dataframe()
    readings = chosen_columns(given, columns, taken)
    kept = {} if given is None else {name: given[name] for name in readings}
    readings = dict.fromkeys(added) | readings
    if groups is not None and not all(any(map(str.isalpha, str(v))) for v in added[groups.name]):
        readings[groups.name] = "groups"  # Years and numbers name studies too.
    if time is not None:
        readings[time.name] = readings[time.name] or "time"
    named = [f"{name}:{reading}" if reading else name for name, reading in readings.items()]
    return qiime2.Metadata(pd.DataFrame(kept | added).rename_axis("id")), named


def plot_association(
    output_dir: str, tests: CommunityTests, effects: FeatureEffects, taxonomy: pd.Series = None
) -> None:
    require_same_study(tests=tests.record, effects=effects.record)
    finding = association_finding(tests, NamedTaxa(effects, taxonomy))
    write_report(
        output_dir,
        f"Differences by {tests.record.column}",
        finding,
        plugin="nonlinear",
        taxonomy=taxonomy,
    )


ARGUMENTS = {
    "metadata": Argument(
        Column, "The column of classes, or of a numeric outcome. It may hold other samples too."
    ),
    "distance_matrices": Argument(
        List[DistanceMatrix],
        "Further distances, such as UniFrac. Each gets a PERMANOVA of its own, and joins the "
        "overall test. If the table has to be thinned, read depth is regressed out of them.",
    ),
    "names": scan.ARGUMENTS["names"],
    "time": Argument(
        Column,
        "The column of sampling times, if subjects were followed: numbers, dates, or visits such "
        "as 'week 2'. Time is then allowed for, and a further test asks whether the groups "
        "change differently over it.",
    ),
    "studies": Argument(
        Column,
        "The column that names each sample's study or cohort, if there are several. Studies are "
        "then allowed for, and each taxon is also tested for differing in more than one of them.",
    ),
    "modifier": Argument(
        Column,
        "A column such as sex, site or age. It is allowed for, and a further test asks whether the "
        "difference hangs on it.",
    ),
    "taxonomy": Argument(
        FeatureData[Taxonomy],
        "The features' lineages. Every genus, family, order, class and phylum is then tested too, "
        "under the same false discovery rate. Feature ids that are lineages serve without it.",
    ),
    "positive_class": Argument(
        Str,
        "Of two classes, the one that is higher when an effect is positive. By default it is the "
        "one that is not the `reference_class`.",
    ),
    "normalization": Argument(
        one_of(["relative", "none"]),
        "'relative' is for counts, proportions and intensities. 'none' is for values that are "
        "already transformed: distances are then Euclidean, and effects are plain differences.",
    ),
}
OUTPUTS = {
    "tests": Argument(
        CommunityAssociationTests, "The overall test, its parts with R², and further tests."
    ),
    "effects": Argument(
        FeatureData[AssociationEffects],
        "Each feature's odds ratio of presence, fold change where present and q-value, for each "
        "class against the reference. It also serves as feature metadata.",
    ),
}
CITATIONS = ["anderson2001", "anderson2006", "robins1992", "shannon1948", "viechtbauer2005"]


def register(registry: Registry) -> None:
    registry.method(
        associate,
        name="Test group differences in the community and differential abundance",
        description=(
            "Gives one p-value for the whole community (beta diversity), by combining PERMANOVA "
            "with five tests that see what it misses, and tests diversity and every taxon, for "
            "each class against the reference. It takes classes or a number, and allows for "
            "confounders, subjects and read depth. "
            "`plot-association` shows the results. For pairs of features use `association-rules`, "
            "and for the properties of an embedding `score-associations`."
        ),
        arguments=ARGUMENTS,
        outputs=OUTPUTS,
        citations=CITATIONS,
        examples=[examples.cases_against_controls],
    )
    registry.visualizer(
        plot_association,
        name="Show whether the groups differ, and in which features",
        description="The results of `associate`: the samples, the taxa and diversity.",
        arguments=OUTPUTS,
        citations=CITATIONS,
        examples=[examples.show_the_differences],
    )
