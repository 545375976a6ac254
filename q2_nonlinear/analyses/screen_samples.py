"""Samples that should not be in a study: failed libraries, laboratory controls and duplicates."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from q2_patterns.data.cells import is_number
from q2_patterns.data.headings import words_of
from q2_patterns.design.codes import first_rows
from q2_patterns.study import Study
from q2_patterns.study.depth import BLANK_BELOW
from q2_patterns.study.repeats import copies, joined

FAILED, CONTROL, DUPLICATE = "failed library", "blank or mock community", "duplicate"

# 'control' and 'negative' alone are classes of people.
_CONTROL = re.compile(
    r"\b(blanks?|mock|ntc|zymo\w*|no template|(neg|pos)(ative|itive)? ?(control|ctrl|ctl)s?"
    r"|(extraction|pcr|kit|reagent|buffer|water) (control|ctrl|neg(ative)?)s?)\b"
)
# More samples than this with such a word are an arm of the study, such as mock-infected mice.
# Longer text is a remark, such as "left the form blank".
MOST_CONTROLS, MOST_WORDS = 0.2, 3
# Two runs of one library differ as chance does, whose chi-square is 1 a feature, give or take this.
# Two samples of one person differ several times more. Features of fewer reads say too little.
AROUND_CHANCE, FEWEST_READS, FEWEST_FEATURES = 0.5, 20, 15


def nearly_empty(study: Study) -> np.ndarray:
    """Marks the samples with next to no reads, beside the whole study's median."""
    depths = study.depths
    if depths is None or study.read_values is None:
        return np.zeros(study.design.size, dtype=bool)
    return depths < BLANK_BELOW * np.median(depths)


def original_samples(study: Study, probes: np.ndarray, nearest: np.ndarray) -> np.ndarray:
    """For each sample, the first that is a copy of it or a run of its library; mostly itself."""
    codes = copies(study.counts)
    if (reads := study.reads) is not None:
        codes = joined(codes, _runs(reads, probes, nearest, codes))
    return first_rows(codes)[codes]


def _runs(
    reads: sparse.csr_matrix, probes: np.ndarray, nearest: np.ndarray, copied: np.ndarray
) -> np.ndarray:
    spread = _chi_square(reads[probes], reads[nearest])
    spread[copied[probes] == copied[nearest]] = np.inf
    is_same = spread <= 1 + AROUND_CHANCE
    # Counts that mostly differ less than chance allows are no reads, but genes in genomes, say.
    is_same &= 2 * (spread < 1 - AROUND_CHANCE).sum() <= is_same.sum()
    pairs = np.ones(is_same.sum()), (probes[is_same], nearest[is_same])
    graph = sparse.csr_matrix(pairs, (copied.size, copied.size))
    return connected_components(graph, directed=False)[1]


def _chi_square(one: sparse.csr_matrix, other: sparse.csr_matrix) -> np.ndarray:
    """Pearson's, a feature, for each pair of rows. It is infinite where too few features tell."""
    both = (one + other).tocoo()
    telling = both.data >= FEWEST_READS
    rows, columns, totals = both.row[telling], both.col[telling], both.data[telling]
    if not rows.size:
        return np.full(one.shape[0], np.inf)
    own = np.asarray(one[rows, columns]).ravel()
    shares = np.bincount(rows, own)[rows] / np.bincount(rows, totals)[rows]
    variances = totals * shares * (1 - shares)
    # One read in a sample leaves nothing to compare.
    squares = np.where(variances > 0, (own - totals * shares) ** 2 / (variances + 1e-12), np.inf)
    n_features = np.bincount(rows, variances >= 1, minlength=one.shape[0])
    chi_square = np.bincount(rows, squares, minlength=one.shape[0])
    return np.where(n_features >= FEWEST_FEATURES, chi_square / np.maximum(n_features, 1), np.inf)


def sample_problems(study: Study, metadata: pd.DataFrame, originals: np.ndarray) -> pd.DataFrame:
    """A row for each problem of a sample: its `id`, the `problem` and the `reason`."""
    ids, depths = study.sample_ids, study.depths
    rows = [(sample, CONTROL, reason) for sample, reason in dict(_controls(metadata)).items()]
    for row in np.flatnonzero(nearly_empty(study)):
        assert depths is not None
        reason = f"It has {depths[row]:,.0f} reads, where the median is {np.median(depths):,.0f}."
        rows.append((ids[row], FAILED, reason))
    for group in study.record.left_out:
        if group.noun == "sample" and group.reason == "with no reads":
            rows += [(sample, FAILED, "It has no reads.") for sample in group.ids]
    for row in np.flatnonzero(originals != np.arange(ids.size)):
        reason = f"It differs from {ids[originals[row]]!r} no more than two runs of a library do."
        rows.append((ids[row], DUPLICATE, reason))
    return pd.DataFrame(rows, columns=["id", "problem", "reason"], dtype=object)


def _controls(metadata: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """Samples that their id or a cell calls a blank or a mock community."""
    texts = [(f"Its {name!r}", cells) for name, cells in metadata.items() if not is_number(cells)]
    for where, cells in [*texts, ("Its id", metadata.index.to_series())]:
        is_id = where == "Its id"
        named = [
            text
            for text in cells.dropna().unique()
            if _CONTROL.search(" ".join(words := words_of(re.sub(r"\d+", " ", text))))
            and (is_id or len(words) <= MOST_WORDS)
        ]
        found = cells[cells.isin(named)]
        if is_id or found.size <= MOST_CONTROLS * cells.size:
            for sample, text in found.items():
                yield sample, "Its id says so." if is_id else f"{where} is {text!r}."
