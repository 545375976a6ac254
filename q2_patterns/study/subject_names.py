"""Looks for a name of subjects that was not given: in the sample ids, or in an unused column.

A name matters if samples that share it share both their outcome and their microbes. So does a
consequence of the outcome, such as a kind of surgery, and no test tells the two apart. So the name
is put to the user, and never chosen.
"""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.data.cells import UnreadableColumn
from q2_patterns.data.columns import read_confounder
from q2_patterns.design.codes import averaging, cross_counts, crossed, first_rows, varies_within
from q2_patterns.design.design import Design
from q2_patterns.design.significance import TIE
from q2_patterns.runtime.messages import some_of
from q2_patterns.study.likeness import (
    ALIKE,
    MOST_NAMESAKES,
    likeness_of_namesakes,
    unexplained_outcome,
)

# 'P03T1' has the parts 'P03' and 'T1', and '12B' has '12' and 'B'.
_PART = re.compile(r"[^\W\d_]+\d*|\d+")
MOST_PARTS = 6
# Fewer values are the study's arms or sites, and fewer samples change no test.
FEWEST_VALUES, SHARE_THAT_RECURS = 4, 0.25
# The least correlation of the outcome between namesakes (Cohen's kappa, for classes). One that
# drifts between visits reaches only the first, and still gives false findings. Groups of more than
# `MOST_NAMESAKES` are as often batches, which need the second, and an outcome.
SHARED_IN_SMALL_GROUPS, SHARED_IN_LARGE_GROUPS = 0.2, 0.5
# A value that holds more of a class is a kind of sample, such as 'healthy'. Two cages a side pass.
LARGEST_SHARE_OF_A_CLASS = 2 / 3


@dataclass(frozen=True)
class Name:
    """Something that may name subjects. `codes` has -1 for a sample without a value."""

    codes: np.ndarray
    # A column's name, or else the places of the first and last of the ids' parts.
    source: str | tuple[int, int]


def names_in_ids(sample_ids: np.ndarray) -> Iterator[Name]:
    """Groups the samples by each part of their ids, and by each run of parts.

    Parameters
    ----------
    sample_ids
        In the order of the study.

    Returns
    -------
    iterator of Name
        The shorter runs first.
    """
    parts = pd.DataFrame([_PART.findall(sample)[:MOST_PARTS] for sample in sample_ids])
    codes = [pd.factorize(values)[0] for _, values in parts.items()]
    runs = itertools.combinations_with_replacement(range(len(codes)), 2)
    for first, last in sorted(runs, key=lambda run: run[1] - run[0]):
        together = crossed(*codes[first : last + 1])
        yield Name(np.where(codes[last] < 0, -1, together), (first, last))


def part_of(sample_id: str, run: tuple[int, int]) -> str:
    """Cuts a run of parts out of an id.

    Parameters
    ----------
    sample_id
        One that has those parts.
    run
        The `source` of a name in the ids.

    Returns
    -------
    str
    """
    parts = list(_PART.finditer(sample_id))
    return sample_id[parts[run[0]].start() : parts[run[1]].end()]


def names_in_columns(columns: pd.DataFrame, subjects: np.ndarray) -> Iterator[Name]:
    """The columns that read as groups. A measure names nobody, however often it recurs."""
    for name, values in columns.items():
        try:
            column = read_confounder(values, subjects)
        except UnreadableColumn:
            continue
        if not column.is_number:
            yield Name(pd.factorize(column.values)[0], str(name))


def recurring(codes: np.ndarray, subjects: np.ndarray) -> np.ndarray | None:
    """Finds the subjects that share a name with others.

    Parameters
    ----------
    codes, subjects
        Each sample's code in a `Name`, and its subject.

    Returns
    -------
    np.ndarray or None
        Each subject's code if it has just one and shares it, else -1. None if too few do.
    """
    own = np.where(varies_within(subjects, codes), -1, codes)[first_rows(subjects)]
    shared = (own >= 0) & (np.bincount(own + 1)[own + 1] > 1)
    if np.unique(own[shared]).size < FEWEST_VALUES or shared.mean() < SHARE_THAT_RECURS:
        return None
    return np.where(shared, own, -1)


def names_of_subjects(
    names: Iterable[Name], table: sparse.csr_matrix, design: Design
) -> list[Name]:
    """Those that join the design's subjects into larger ones, the clearest first."""
    first = first_rows(design.subjects)
    outcome = None
    if design.outcome is not None:
        outcome = averaging(design.subjects) @ unexplained_outcome(design)
    found, tried = [], set()
    for name in names:
        codes = recurring(_without_kinds(name.codes, design), design.subjects)
        # With no more values than there are classes, it tells of the classes.
        if codes is None or np.unique(codes[codes >= 0]).size <= design.groups.max() + 1:
            continue
        grouping = first_rows(crossed(codes))[crossed(codes)].tobytes()
        if grouping in tried or not _matters(codes, outcome):
            continue
        tried.add(grouping)
        strata = crossed(design.confounders.cells[first], design.groups[first])
        likeness = likeness_of_namesakes(table, design, codes, strata)
        if likeness.p_value <= ALIKE:
            found.append((likeness.z, name))
    return [name for _, name in sorted(found, key=lambda pair: -pair[0])]


def _without_kinds(codes: np.ndarray, design: Design) -> np.ndarray:
    counts = cross_counts(codes + 1, design.groups)
    is_kind = (counts > LARGEST_SHARE_OF_A_CLASS * counts.sum(axis=0)).any(axis=1)
    return np.where(is_kind[codes + 1], -1, codes)


def _matters(codes: np.ndarray, outcome: np.ndarray | None) -> bool:
    """Whether namesakes share their outcome; without one, whether they are as few as subjects."""
    rows = np.flatnonzero(codes >= 0)
    groups = crossed(codes[rows])
    sizes = np.bincount(groups)[groups, None]
    are_few = bool(sizes.mean() <= MOST_NAMESAKES)
    if outcome is None:
        return are_few
    own = outcome[rows]
    others = ((averaging(groups) @ own)[groups] * sizes - own) / (sizes - 1)
    kappa = (own * others).sum() / max((own**2).sum(), TIE)
    # Two standard errors of kappa among strangers.
    by_chance = 2 * np.sqrt(2 * (1 / (sizes - 1)).sum()) / rows.size
    least = SHARED_IN_SMALL_GROUPS if are_few else SHARED_IN_LARGE_GROUPS
    return bool(kappa >= max(least, by_chance) - TIE)


def question_about(names: list[Name], sample_ids: np.ndarray, subjects_given: bool) -> str:
    """The message that puts the first of `names` to the user."""
    source = names[0].source
    what = "a level above the subjects" if subjects_given else "subjects"
    if isinstance(source, str):
        opening = f"The column {source!r} seems to name {what}. Give it as `subjects`"
    else:
        opening = f"Part of the sample ids seems to name {what}. Give a column of it as `subjects`"
    others = [name.source for name in names[1:] if isinstance(name.source, str)]
    return (
        f"{opening}, or set `independent_samples` if it does not. "
        + ("" if isinstance(source, str) else _shown_in_ids(names[0], source, sample_ids))
        + "Samples that share it have like microbes, so counting them as independent would give "
        "false findings. If it is a batch or a site with several classes in it, give it in "
        "`confounders` instead. If it follows from the outcome, as a treatment does, it is no "
        "subject."
        + (f" Other columns that fit are {some_of(others)}: give the highest." if others else "")
    )


def _shown_in_ids(name: Name, run: tuple[int, int], sample_ids: np.ndarray) -> str:
    commonest = np.bincount(name.codes[name.codes >= 0]).argmax()
    one, other = sample_ids[name.codes == commonest][:2]
    stranger = sample_ids[(name.codes >= 0) & (name.codes != commonest)][0]
    return (
        f"The part is {part_of(one, run)!r} in {one!r} and {other!r}, and "
        f"{part_of(stranger, run)!r} in {stranger!r}. "
    )
