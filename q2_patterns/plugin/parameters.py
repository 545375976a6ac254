"""Inputs and parameters that mean the same in every action, and their help."""

import functools
import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import qiime2.plugin
from q2_types import feature_table
from q2_types.feature_data import FeatureData, Taxonomy
from qiime2.plugin import (
    Bool,
    Categorical,
    Choices,
    Float,
    Int,
    List,
    Metadata,
    MetadataColumn,
    Numeric,
    Range,
    Str,
)

from q2_patterns.data.labels import MOST_CODED_CLASSES
from q2_patterns.data.normalization import NORMALIZATIONS, with_original_name
from q2_patterns.runtime.messages import counted, some_of


class Argument(NamedTuple):
    """The QIIME 2 type and the help of an input, a parameter or an output."""

    type: Any
    help: str


# Newer releases have more of these.
_TABLE_TYPES = (
    "Frequency", "RelativeFrequency", "Composition", "PresenceAbsence", "PercentileNormalized",
    "Normalized", "Unconstrained",
)  # fmt: skip
_CONTENTS = [getattr(feature_table, name) for name in _TABLE_TYPES if hasattr(feature_table, name)]
Table = feature_table.FeatureTable[functools.reduce(operator.or_, _CONTENTS)]
Column = MetadataColumn[Categorical | Numeric]
Count = Int % Range(1, None)
Positive = Float % Range(0, None, inclusive_start=False)
Share = Float % Range(0, 1, inclusive_end=True)
PositiveShare = Float % Range(0, 1, inclusive_start=False, inclusive_end=True)
# QIIME 2 has had a type for threads since 2024.2.
Threads = getattr(qiime2.plugin, "Threads", Int % Range(0, None) | Str % Choices(["auto"]))

COMMON_NORMALIZATIONS = ("none", "relative", "log-relative", "log", "feature-sum", "pqn")


def one_of(choices: Iterable[str]) -> Any:
    """Makes the type of a parameter that is a menu.

    Parameters
    ----------
    choices : iterable of str

    Returns
    -------
    a primitive type of QIIME 2
    """
    return Str % Choices(list(choices))


def names_for(
    names: Sequence[str] | None, count: int, noun: str, plural: str | None = None
) -> list[str]:
    """Checks the `names` of a list of artifacts, which lose their own.

    Parameters
    ----------
    names : sequence of str or None
    count : int
        The number of artifacts.
    noun, plural : str
        What they are, such as 'network'.

    Returns
    -------
    list of str
        By default 'network 1', 'network 2' and so on.
    """
    if not names:
        return [f"{noun} {number}" for number in range(1, count + 1)]
    if not len(names) == len(set(names)) == count:
        raise ValueError(
            f"`names` needs a different name for each of {counted(count, noun, plural)}, and it "
            f"has {some_of(names)}."
        )
    return list(names)


def normalization_argument(names: Iterable[str] = COMMON_NORMALIZATIONS) -> Argument:
    """Describes an action's `normalization`.

    Parameters
    ----------
    names : iterable of str
        The keys of `NORMALIZATIONS` that it offers.

    Returns
    -------
    Argument
        A menu whose help explains each.
    """
    names = list(names)
    meanings = "; ".join(f"'{name}': {with_original_name(name)}" for name in names)
    depth_free = ", ".join(f"'{name}'" for name in names if NORMALIZATIONS[name].depth_free)
    return Argument(
        one_of(names),
        f"How values are transformed first. {meanings}. Read depth affects all but {depth_free}.",
    )


# An action gets these by naming its argument so, unless it describes that argument itself.
SHARED = {
    "table": Argument(
        Table,
        "Counts, proportions or intensities of features in samples. A table whose type says that "
        "it is already normalised or transformed is not normalised again.",
    ),
    "taxonomy": Argument(
        FeatureData[Taxonomy],
        "Names for the features in the report. It may hold other features too, or lack some.",
    ),
    "metadata": Argument(
        Column, "The column of classes: text, or whole numbers. It may hold other samples too."
    ),
    "subjects": Argument(
        Column,
        "The column that names the independent units, whenever one gives several samples. Name "
        "the highest level: the family, cage or plot if there is one, and otherwise the person or "
        "animal. Splits and shuffles keep each whole. Matched sets that each hold a case and its "
        "controls are better given in `confounders`.",
    ),
    "confounders": Argument(
        Metadata,
        "What to allow for, such as batch, site, age or medication: categories or numbers. Samples "
        "are then compared only with others that are alike in these.",
    ),
    "confounder_columns": Argument(
        List[Str],
        "The columns of `confounders` to allow for; by default, all but the outcome and the "
        "subjects. 'batch:groups', 'dose:number' or 'visit:time' says how a column is read.",
    ),
    "depth": Argument(
        one_of(["match", "keep"]),
        "What to do when read depth follows the outcome. 'match' thins the deeper samples until it "
        "does not, since deeper samples detect more features; 'keep' uses every read. A "
        "`normalization` that read depth affects always keeps them.",
    ),
    "read_depths": Argument(
        MetadataColumn[Numeric],
        "The column with the number of reads behind each sample, for a table that does not show "
        "them, such as MetaPhlAn's percentages. Read depth is then allowed for.",
    ),
    "table_kind": Argument(
        one_of(["auto", "counts", "profile", "absolute", "log2"]),
        "What the table's values are, if the report shows that they were misread. 'counts': reads, "
        "perhaps estimated or scaled; 'profile': shares of a sample, whose totals mean nothing; "
        "'absolute': amounts whose totals are real, such as cells per gram or a panel of "
        "metabolites; 'log2': logarithms of amounts.",
    ),
    "reference_class": Argument(
        Str,
        "The class that the others are measured from. By default it is one with a name like "
        "'control' or 'before', or else the largest.",
    ),
    "independent_samples": Argument(
        Bool,
        "Say that nothing joins the samples beyond `subjects`. Otherwise the action stops to ask "
        "if part of the sample ids, or an unused column of `confounders`, seems to name subjects "
        "or families, and without `subjects` it keeps samples together that are near twins.",
    ),
    "outcome_type": Argument(
        one_of(["auto", "classes", "numeric"]),
        "How the column is read. 'auto' takes text, numbered batches, and whole numbers or dates "
        f"with at most {MOST_CODED_CLASSES} different values as classes, and others as numeric.",
    ),
    "normalization": normalization_argument(),
    "missing_samples": Argument(
        one_of(["error", "ignore"]),
        "What to do with samples that are not in the metadata, have a blank or a term such as "
        "'not provided' in a column that is used, or have no reads. 'error' stops; 'ignore' leaves "
        "them out and lists them in the report.",
    ),
    "same_feature_ids": Argument(
        Bool,
        "State that serial ids such as ASV1 name the same features in all the inputs, as they do "
        "when these come from one denoising run. Otherwise such ids are refused.",
    ),
    "missing_features": Argument(
        one_of(["error", "absent"]),
        "What to do when the table lacks features that the model relies on. 'error' stops, since "
        "they may have been filtered out; 'absent' takes them as looked for and not found.",
    ),
    "permutations": Argument(
        Count, "The number of shuffles behind each p-value, which cannot fall below 1 / (this + 1)."
    ),
    "random_state": Argument(
        Int % Range(0, None), "The seed. One seed gives one result, whatever the number of jobs."
    ),
    "n_jobs": Argument(Threads, "The number of threads; 0 or 'auto' uses every core."),
    "n_shards": Argument(
        Count,
        "The number of parts that the heaviest step is cut into, for `--parallel` to spread over "
        "processes or a cluster. It does not change the result.",
    ),
    "shard": Argument(Int % Range(0, None), "Which part to compute, from 0 to n_shards - 1."),
}
