"""Sets aside the rows of a table that are no features, and the columns that are no samples."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from q2_patterns.data.decisions import LeftOut
from q2_patterns.data.lineage import read_lineage, split_path
from q2_patterns.data.normalization import sample_totals
from q2_patterns.runtime.messages import counted, some_of

_BOOKKEEPING = re.compile(
    # HUMAnN and MetaPhlAn; samtools.
    r"((READS_)?UNMAPPED|UNINTEGRATED|UNGROUPED|UniRef\d+_unknown)([:|].*)?|UNKNOWN|\*"
    # Kraken, mOTUs, CoverM, sylph and Emu, with the taxid that Kraken may add.
    r"|(?i:(unmapped|unclassified|unassigned|unaligned|unbinned)([ _.]reads)?( \(taxid 0\))?"
    r"|mapped[_.](filtered|unclassified))"
    # Kaiju and MEGAN.
    r"|(cannot be assigned to|belong to) a (\(non-viral\) )?\w+.*|(?i:not[ _]assigned|no[ _]hits?)"
    # HTSeq, STAR and featureCounts.
    r"|_{0,2}(no_feature|too_low_aQual|not_aligned|alignment_not_unique)|__ambiguous"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)|Unassigned_(Unmapped|NoFeatures|Ambiguity)"
    # What people and metabolomics programs note of each sample in a row of the table.
    r"|(?i:(injection|run|analytical)[ _.]order|batch([ _.]id)?|label|class|group|file[ _.]type"
    r"|total[ _.](reads|counts?|ion[ _.](current|count))|(library|lib)[ _.]size"
    r"|(read|sequencing)[ _.]depth)|TIC"
)
# Columns that describe each feature, in MZmine, MS-DIAL, XCMS, Compound Discoverer, Progenesis,
# featureCounts, MetaPhlAn, Bracken, mOTUs and PICRUSt2. Marks between words are spaces here.
_ANNOTATION = re.compile(
    r"row (id|m z|retention time|ion mobility|ccs|number of detected peaks)|m z"
    r"|(mz|rt)(med|min|max)"
    r"|npeaks|retention (time|index)( min)?|rt min|(calc )?mw|molecular weight|neutral mass( da)?"
    r"|alignment id|average (rt min|mz|ri)|reference (rt|m z)|fill|s n average|total score|area max"
    r"|(gene |effective )?length|(ncbi )?tax(onomy)? ?id|(metadata )?nsti|pcgroup"
)
# These could also name samples, so it takes one of the above, or both mz and rt.
_MAYBE_ANNOTATION = re.compile(r"mz|rt|mass|charge|start|end|chr")
_SUM = re.compile(r"(grand[ _])?totals?|sum", re.IGNORECASE)
_TOP_TAXON = re.compile(r"root|cellular[ _]organisms|131567|([dk]__)?bacteria", re.IGNORECASE)
# Shares of the reads. Totals match their parts within the first, and miss by more than the second
# if they are no totals at all.
ROUNDING, FAR_OFF = 0.01, 0.2


@dataclass(frozen=True)
class Features:
    ids: np.ndarray
    values: sparse.csr_matrix  # Samples x features.
    left_out: tuple[LeftOut, ...] = ()

    def without(self, rows: np.ndarray, reason: str) -> "Features":
        if not rows.any():
            return self
        group = LeftOut("row", reason, tuple(sorted(self.ids[rows])))
        return Features(self.ids[~rows], self.values[:, ~rows], (*self.left_out, group))

    def named(self, pattern: re.Pattern[str]) -> np.ndarray:
        return np.array([bool(pattern.fullmatch(name.strip())) for name in self.ids], dtype=bool)


def features_only(ids: np.ndarray, values: sparse.csr_matrix) -> Features:
    """The finest level of the table that is complete, with each read counted once.

    Parameters
    ----------
    ids
        Those of the table's rows.
    values
        Samples x rows.

    Returns
    -------
    Features
    """
    features = Features(ids, values)
    features = features.without(_is_bookkeeping(features), "of bookkeeping")
    features = features.without(_is_sum(features), "with the sum of all others")
    if not features.ids.size:
        raise ValueError(f"The table has no features. Give one with more rows than {some_of(ids)}.")
    parents = _parents(features.ids)
    parts = features.ids[parents >= 0]
    # A few ids that start like others are chance, as among lipids.
    if 3 * parts.size > parents.size or _are_strata(parts):
        return _finest_level(features, parents)
    _refuse_unlabelled_totals(features)
    return features


def columns_of_no_sample(ids: Sequence[str], values: sparse.csr_matrix) -> np.ndarray:
    """Finds the columns that were imported as samples, but describe the features or sum them.

    Parameters
    ----------
    ids
        Those of the table's columns.
    values
        Columns x rows.

    Returns
    -------
    numpy.ndarray of bool
    """
    names = [re.sub(r"[\W_]+", " ", name).strip().casefold() for name in ids]
    found, maybe, sums = (
        np.array([bool(pattern.fullmatch(name)) for name in names], dtype=bool)
        for pattern in (_ANNOTATION, _MAYBE_ANNOTATION, _SUM)
    )
    if found.any() or {"mz", "rt"} <= set(names):
        found |= maybe
    # Bracken's combined table gives each sample twice: as counts, and as fractions.
    known = set(ids)
    found |= [name.endswith("_frac") and f"{name[:-5]}_num" in known for name in ids]
    if sums.any() and not sums.all():
        totals = sample_totals(values)
        found |= sums & (totals >= totals[~found & ~sums].sum() * (1 - ROUNDING))
    return found & ~found.all()


def _is_bookkeeping(features: Features) -> np.ndarray:
    found = features.named(_BOOKKEEPING)
    found |= features.ids == "numOtus"  # mothur's shared file.
    if any("mOTU" in name for name in features.ids):
        found |= features.ids == "-1"
    return found


def _is_sum(features: Features) -> np.ndarray:
    found = features.named(_SUM)
    if found.any():
        rest = sample_totals(features.values[:, ~found])[:, None]
        found[found] = (features.values[:, found].toarray() >= rest * (1 - ROUNDING)).all(axis=0)
    return found


def _parents(ids: np.ndarray) -> np.ndarray:
    """For each row, the nearest row whose id is the start of its own, or -1."""
    paths = [split_path(name) for name in ids]
    rows = {path: row for row, path in enumerate(paths)}
    starts = ((path[:end] for end in range(len(path) - 1, 0, -1)) for path in paths)
    return np.array([next((rows[s] for s in each if s in rows), -1) for each in starts], np.intp)


def _finest_level(features: Features, parents: np.ndarray) -> Features:
    is_part = parents >= 0
    is_total = np.isin(np.arange(parents.size), parents)
    belongs = sparse.csr_matrix(
        (np.ones(is_part.sum()), (np.flatnonzero(is_part), parents[is_part])), (parents.size,) * 2
    )
    parts = features.values @ belongs
    remainders = features.values - parts
    excess = -remainders.minimum(0).sum() / (parts.sum() or 1)
    mismatch = sample_totals(abs(remainders[:, is_total]))
    is_complete = (mismatch <= ROUNDING * sample_totals(features.values[:, ~is_part])).all()
    if is_complete:
        return features.without(is_total, "with totals of finer rows")
    if _are_strata(features.ids[is_part]):
        # A pathway of HUMAnN is not the sum of its species, and only the community's is complete.
        return features.without(is_part, "with one species' part of a function")
    if excess > FAR_OFF:  # Such rows hold only the reads that no finer row has.
        return features
    if excess > ROUNDING:
        raise ValueError(
            f"The table lists {counted(is_total.sum(), 'row')} beside finer ones. They look like "
            "totals but do not add up, as after rarefying. Keep the rows of one rank, and only "
            f"then filter or rarefy. They are {some_of(features.ids[is_total])}."
        )
    return _with_remainders(features, is_total, remainders)


def _are_strata(ids: np.ndarray) -> bool:
    """Whether there are ids, and all are like HUMAnN's 'K00001|g__Dorea.s__Dorea_longicatena'."""
    pairs = (name.partition("|") for name in ids)
    return bool(ids.size) and all(
        (carrier == "unclassified" or read_lineage(carrier)) and not read_lineage(function)
        for function, _, carrier in pairs
    )


def _with_remainders(
    features: Features, is_total: np.ndarray, remainders: sparse.csr_matrix
) -> Features:
    """Kraken leaves many reads above the species. Those of each total become a feature."""
    remainders = sparse.csr_matrix(remainders.multiply(remainders > 1e-4 * features.values))
    remainders.eliminate_zeros()
    kept = ~is_total | (remainders.getnnz(axis=0) > 0)
    separator = "|" if any("|" in name for name in features.ids) else ";"
    ids = features.ids.copy()
    ids[is_total] = [f"{name.rstrip(';')}{separator}unclassified" for name in ids[is_total]]
    # The table may have a row of that name already.
    unique, columns = np.unique(ids[kept], return_inverse=True)
    merge = sparse.csr_matrix((np.ones(columns.size), (np.arange(columns.size), columns)))
    reason = "with totals of finer rows (the reads that those lack are kept as unclassified)"
    return replace(
        features.without(is_total, reason), ids=unique, values=remainders[:, kept] @ merge
    )


def _refuse_unlabelled_totals(features: Features) -> None:
    """A Kraken report names its rows without their lineages, so no level can be picked."""
    for row in np.flatnonzero(features.named(_TOP_TAXON)):
        top = features.values[:, row].toarray().ravel()
        is_largest = top >= features.values.max(axis=1).toarray().ravel()
        if (is_largest & (sample_totals(features.values) >= 3 * top)).all():
            raise ValueError(
                f"The row {features.ids[row]!r} is the total of other rows, as in a Kraken report. "
                "Give a table of one rank, such as Bracken's, or with lineages as ids. Otherwise "
                "reads count once for each rank, and the ids do not say which rows belong to which."
            )
