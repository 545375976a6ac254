"""What kind of table it is. `read_kind` decides that once, and nothing else guesses."""

from dataclasses import dataclass, replace
from enum import Enum

import numpy as np
from scipy import sparse
from scipy.stats import spearmanr

from q2_patterns.data.decisions import Decision
from q2_patterns.data.logged_reads import base_of_logged_reads
from q2_patterns.data.normalization import NORMALIZATIONS, are_whole, sample_totals
from q2_patterns.data.reads import (
    MOST_READS,
    MOST_READS_OF_THE_RAREST,
    are_even,
    as_reads,
    exact_read_values,
    smallest_values,
    stretched_read_values,
)


class TableKind(Enum):
    """What can be done about a table's totals and its depth. Each value is worded for a page."""

    COUNTS = "counts of reads"
    SCALED_COUNTS = "counts in other units"
    PROFILE = "a profile, which does not show its reads"
    AMOUNTS = "amounts, which have no read depth"
    ABSOLUTE = "amounts whose totals are real"
    LOG2 = "log2 of amounts"
    PRESENCE = "presence and absence"
    TRANSFORMED = "transformed values"

    @property
    def totals_are_real(self) -> bool:
        return self is TableKind.ABSOLUTE

    @property
    def are_logs(self) -> bool:
        return self is TableKind.LOG2

    @property
    def are_ready(self) -> bool:
        """Whether the values are used as they are."""
        return self in (TableKind.LOG2, TableKind.PRESENCE, TableKind.TRANSFORMED)


class ValueKind(str, Enum):
    """A table's units, which a model compares with those that it was trained on, and stores."""

    COUNTS = "counts"
    PROPORTIONS = "proportions"
    PERCENTAGES = "percentages"
    AMOUNTS = "amounts"  # Intensities, concentrations, copies per million.
    PRESENCE = "presence and absence"
    TRANSFORMED = "transformed values"

    @property
    def are_abundances(self) -> bool:
        return self not in (ValueKind.PRESENCE, ValueKind.TRANSFORMED)


class Doubt(Enum):
    """What the values alone cannot rule out."""

    REAL_TOTALS = "real totals"
    LOGS = "logs"


@dataclass(frozen=True)
class Reading:
    """What a table was taken for, and why."""

    kind: TableKind
    reason: str
    # What one read is worth in each sample, for a table that shows its reads.
    read_values: np.ndarray | None = None
    doubt: Doubt | None = None
    # For logarithms of reads, which cannot be thinned but show their depth.
    log_base: float | None = None
    # Whether `table_kind` said so.
    is_stated: bool = False

    def decision(self, name: str) -> Decision:
        is_open = name == "table" and not self.is_stated
        overruled_by = "`table_kind`" if is_open else ""
        return Decision("table", f"The {name}", self.kind.value, self.reason, overruled_by)


# The QIIME 2 types whose values are ready as they are.
KIND_OF_TYPE: dict[str | None, TableKind] = {
    "PresenceAbsence": TableKind.PRESENCE,
    "PercentileNormalized": TableKind.TRANSFORMED,
    "Unconstrained": TableKind.TRANSFORMED,
}
_WITHOUT_DIVISION = {
    "relative": "none",
    "pqn": "none",
    "log-relative": "log",
    "asinh-relative": "asinh",
}
# Rounded shares may add up to a little more than the whole.
_ROUNDING = 1.02
# A targeted panel has up to a few dozen compounds. Among so few, a sample's smallest value is no
# detection limit, and one compound can move the total.
SHORT_PANEL = 30
# No instrument counts beyond 2^40. Logs also stay within ten times their median, which the
# largest abundance of a community exceeds by far.
LARGEST_LOG, SPAN_OF_LOGS = 40, 10
# The slope of log(smallest value) on log(total) is 1 where each sample was multiplied by its cell
# count, and 0 where totals are depth. PICRUSt2's and RPK tables reach about 0.5.
GROWS_WITH_TOTAL = 0.75
# In estimated counts and RPK, the typical feature that is sometimes absent is also seen at 1 to 3
# times a sample's smallest value. In a metabolome each compound has its own limit, and that was 7.
OWN_LIMIT = 5
# Sparse RPK tables reach 7 too, but their larger samples detect more features, at this level.
DETECTS_MORE = 0.01


def read_kind(
    values: sparse.csr_matrix, table_type: str | None, table_kind: str
) -> tuple[Reading, ValueKind]:
    """Decides what a table is.

    Parameters
    ----------
    values
        Samples x features, with no stored zeros.
    table_type
        The 'Frequency' of FeatureTable[Frequency].
    table_kind
        The actions' parameter, which overrules the values unless it is 'auto'.

    Returns
    -------
    Reading, ValueKind
        The units follow from the values alone, so that a model knows them again.
    """
    units = _units(values, table_type)
    reading = _reading(values, units, table_type, table_kind)
    if reading.kind in (TableKind.LOG2, TableKind.TRANSFORMED) or reading.doubt is Doubt.LOGS:
        reading = replace(reading, log_base=base_of_logged_reads(values))
    return reading, units


def _reading(
    values: sparse.csr_matrix, units: ValueKind, table_type: str | None, table_kind: str
) -> Reading:
    if not values.nnz:
        return Reading(TableKind.AMOUNTS, "Every value is 0.")
    if table_kind != "auto":
        return replace(_stated(values, units, table_kind), is_stated=True)
    if table_type in KIND_OF_TYPE:
        return Reading(KIND_OF_TYPE[table_type], f"It is a FeatureTable[{table_type}].")
    if units is ValueKind.TRANSFORMED:
        return Reading(TableKind.TRANSFORMED, "Some values are negative.")
    if units is ValueKind.PRESENCE:
        return Reading(TableKind.PRESENCE, "Every value is 0 or 1.")
    return _counts(values, units) or _other_than_counts(values, units)


def _units(values: sparse.csr_matrix, table_type: str | None) -> ValueKind:
    if table_type in KIND_OF_TYPE:
        return ValueKind(KIND_OF_TYPE[table_type].value)
    if (values.data < 0).any():
        return ValueKind.TRANSFORMED
    totals = sample_totals(values)
    if totals.max() <= _ROUNDING:
        return ValueKind.PROPORTIONS
    if (values.data == 1).all():
        return ValueKind.PRESENCE
    if are_whole(values.data) and table_type != "Normalized":
        return ValueKind.COUNTS
    # Percentages sum to less where a share was unclassified or filtered out.
    is_percent = totals.max() <= 100 * _ROUNDING and np.median(totals) > 50
    return ValueKind.PERCENTAGES if is_percent else ValueKind.AMOUNTS


def _stated(values: sparse.csr_matrix, units: ValueKind, table_kind: str) -> Reading:
    reason = f"`table_kind` is {table_kind!r}."
    if table_kind == "log2":
        return Reading(TableKind.LOG2, reason)
    if not units.are_abundances:
        raise ValueError(
            f"`table_kind` is {table_kind!r}, but the table holds {units.value}. Set it to 'auto', "
            "or to 'log2' if the values are logarithms."
        )
    if table_kind == "absolute":
        return Reading(TableKind.ABSOLUTE, reason)
    if table_kind == "profile":
        return Reading(TableKind.PROFILE if _has_zeros(values) else TableKind.AMOUNTS, reason)
    if are_whole(values.data):
        return replace(_whole_numbers(values), reason=reason)
    if (read_values := exact_read_values(values)) is not None:
        return Reading(TableKind.COUNTS, reason, read_values)
    return Reading(TableKind.SCALED_COUNTS, reason, smallest_values(values))


def _counts(values: sparse.csr_matrix, units: ValueKind) -> Reading | None:
    totals = sample_totals(values)
    if are_whole(values.data):
        has_rare = values.data.min() <= MOST_READS_OF_THE_RAREST
        if not has_rare or totals.max() >= MOST_READS:
            return None
        return _whole_numbers(values)
    if (read_values := exact_read_values(values)) is None:
        return None
    reason = "Each sample's values are exact multiples of one number, which is taken for a read."
    doubt = Doubt.REAL_TOTALS if _totals_vary(values, units) else None
    return Reading(TableKind.COUNTS, reason, read_values, doubt)


def _whole_numbers(values: sparse.csr_matrix) -> Reading:
    if (read_values := stretched_read_values(values)) is None:
        return Reading(TableKind.COUNTS, "Its values are whole numbers.", np.ones(values.shape[0]))
    reason = (
        "Its whole numbers skip values, as reads do that were scaled up. Each sample's smallest "
        "step is taken for one read."
    )
    return Reading(TableKind.SCALED_COUNTS, reason, read_values)


def _other_than_counts(values: sparse.csr_matrix, units: ValueKind) -> Reading:
    totals_vary, smallest = _totals_vary(values, units), smallest_values(values)
    doubt = Doubt.REAL_TOTALS if totals_vary else None
    if units is ValueKind.AMOUNTS and _may_be_logs(values.data):
        reason = "Its values are no counts, and lie close together, as logarithms do."
        return Reading(TableKind.AMOUNTS, reason, doubt=Doubt.LOGS)
    if not _has_zeros(values):
        return Reading(TableKind.AMOUNTS, "Its values are no counts, and none is 0.", doubt=doubt)
    if totals_vary and values.shape[1] < SHORT_PANEL:
        reason = f"Its values are no counts, and it has under {SHORT_PANEL} features."
        return Reading(TableKind.AMOUNTS, reason, doubt=doubt)
    one_read = "Each sample's smallest value is taken for one read."
    if totals_vary:
        is_a_read = _smallest_is_a_read(values, smallest)
        own_limits = _have_own_limits(values, smallest)
        if own_limits and not (is_a_read and _larger_samples_detect_more(values)):
            reason = "Its values are no counts, and its features vanish at levels of their own."
            return Reading(TableKind.AMOUNTS, reason, doubt=doubt)
        reason = f"Its values are no counts, but it has zeros and its totals vary. {one_read}"
        doubt = None if is_a_read and not own_limits else doubt
        return Reading(TableKind.SCALED_COUNTS, reason, smallest, doubt)
    if _smallest_recurs(values, smallest):
        reason = f"In most samples several features share the smallest value. {one_read}"
        return Reading(TableKind.SCALED_COUNTS, reason, smallest)
    return Reading(TableKind.PROFILE, "Its values are shares of a sample, and no multiples of one.")


def _has_zeros(values: sparse.csr_matrix) -> bool:
    """Among the samples and features that hold anything."""
    return values.nnz < np.count_nonzero(values.getnnz(0)) * np.count_nonzero(values.getnnz(1))


def _totals_vary(values: sparse.csr_matrix, units: ValueKind) -> bool:
    """Beyond what shares do when some of their features were left out."""
    totals = sample_totals(values)
    are_shares = units in (ValueKind.PROPORTIONS, ValueKind.PERCENTAGES)
    return not (are_shares or are_even(totals[totals > 0]))


def _may_be_logs(values: np.ndarray) -> bool:
    return bool(values.max() <= min(LARGEST_LOG, SPAN_OF_LOGS * np.median(values)))


def _smallest_recurs(values: sparse.csr_matrix, smallest: np.ndarray) -> bool:
    rows = np.repeat(np.arange(smallest.size), np.diff(values.indptr))
    return bool(np.mean(np.bincount(rows, values.data == smallest[rows]) > 1) > 0.5)


def _have_own_limits(values: sparse.csr_matrix, smallest: np.ndarray) -> bool:
    by_feature = as_reads(values, smallest).T.tocsr()
    held_by = by_feature.getnnz(axis=1)
    sometimes_absent = (held_by > 0) & (held_by < np.count_nonzero(values.getnnz(axis=1)))
    return bool(np.median(smallest_values(by_feature)[sometimes_absent]) > OWN_LIMIT)


def _larger_samples_detect_more(values: sparse.csr_matrix) -> bool:
    detected = values.getnnz(axis=1)
    if not np.ptp(detected):
        return False
    return bool(
        spearmanr(sample_totals(values), detected, alternative="greater")[1] <= DETECTS_MORE
    )


def _smallest_is_a_read(values: sparse.csr_matrix, smallest: np.ndarray) -> bool:
    """In estimated counts the least that is seen is a read or so, however large the total."""
    totals = sample_totals(values)
    totals, smallest = totals[totals > 0], smallest[totals > 0]
    slope = np.polyfit(np.log(totals), np.log(smallest), 1)[0]
    is_near_one = 1 / MOST_READS_OF_THE_RAREST <= np.median(smallest) <= MOST_READS_OF_THE_RAREST
    return bool(slope < GROWS_WITH_TOTAL and is_near_one)


def fitting_normalization(
    name: str, values: sparse.csr_matrix, table_type: str | None, table_kind: str = "auto"
) -> str:
    """A normalisation, less what has been done already, cannot be done or must not be.

    Parameters
    ----------
    name
        The normalisation that was asked for.
    values, table_type, table_kind
        As for `read_kind`.

    Returns
    -------
    str
    """
    if NORMALIZATIONS[name].allows_negatives:
        return name
    if table_kind == "log2" or table_type in KIND_OF_TYPE:
        return "none"
    if table_kind == "absolute":
        return _WITHOUT_DIVISION.get(name, name)
    if table_type == "Normalized" and table_kind == "auto":
        return "none" if (values.data < 0).any() else _WITHOUT_DIVISION.get(name, name)
    return name
