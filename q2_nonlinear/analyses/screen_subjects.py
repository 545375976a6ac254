"""Which column, or part of the sample ids, names the subjects, and which a level above them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from q2_patterns.data.cells import UnreadableColumn, is_number
from q2_patterns.data.columns import read_names
from q2_patterns.data.headings import Heading
from q2_patterns.data.placeholders import without_placeholders
from q2_patterns.design.codes import crossed, first_rows
from q2_patterns.design.design import Design
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.runtime.stored import stored
from q2_patterns.study import Study
from q2_patterns.study.likeness import ALIKE, MOST_NAMESAKES, likeness_of_namesakes
from q2_patterns.study.subject_names import (
    FEWEST_VALUES,
    Name,
    names_in_ids,
    part_of,
    recurring,
)

# A subject's name is known for this share of the samples, and their nearest samples have it so many
# times as often as chance would. The evidence is a log-likelihood ratio, which chance never nears.
KNOWN_SHARE, TIMES_CHANCE, LEAST_EVIDENCE = 0.8, 5, 20
# Fewer groups than this, if they are large, are more often body sites or studies than subjects.
FEWEST_LARGE_SUBJECTS = 20
# Unless its heading speaks of cages, families or the like, a level above must have groups as small
# as those, more of them than a trial has arms, and a likeness that chance gives to none of hundreds
# of columns.
MOST_IN_AN_UNTITLED_GROUP, FEWEST_UNTITLED_GROUPS, UNTITLED_Z = 4, 7, 4.0


@stored
@dataclass(frozen=True)
class Level:
    """The subjects, or the cages or families that hold them."""

    # For a part of the ids, `column` is empty, and `example` is one id and its part.
    column: str
    example: tuple[str, ...]
    n_groups: int
    # 'given', 'heading', 'nearest' or 'likeness'.
    found_by: str
    # Of the samples whose value recurs, the share whose nearest sample has it, and that by chance.
    nearest_share: float
    chance_share: float
    # Of the likeness of the subjects that share a value, if it was found by that.
    p_value: float | None = None

    @property
    def label(self) -> str:
        return self.column or "part of the sample ids"


@dataclass(frozen=True)
class FoundLevel:
    level: Level
    # For each sample. One whose value is blank stays in the group that it had.
    codes: np.ndarray
    has_blanks: bool


class SubjectSearch:
    """`nearest` gives, for the samples `probes`, the row of the sample that is most alike."""

    def __init__(
        self, study: Study, metadata: pd.DataFrame, probes: np.ndarray, nearest: np.ndarray
    ) -> None:
        self._study, self._probes, self._nearest = study, probes, nearest
        self._samples = np.arange(study.design.size)
        # Of names that group the samples alike, the first is taken.
        names = [*_names_in(metadata), *names_in_ids(study.sample_ids)]
        self._names = [name for name in names if not _heading(name).names_batches]

    def levels(self, given: Name | None, look: bool) -> list[FoundLevel]:
        """The subjects and then any level above; none if no two samples seem to share one."""
        subjects = self._found(given, "given") if given else self._subjects() if look else None
        levels = [subjects] if subjects else []
        if look and (above := self._above(levels)):
            levels.append(above)
        return levels

    def _subjects(self) -> FoundLevel | None:
        scored = [
            (self._evidence(name), name)
            for name in self._names
            if (name.codes >= 0).mean() >= KNOWN_SHARE and _sizes(name.codes).max() > 1
        ]
        scored.sort(key=lambda pair: -round(pair[0], 6))
        for _, name in scored:
            # A column 'patient' with two values says who is one.
            heading = _heading(name)
            are_many = _sizes(name.codes).size >= FEWEST_VALUES or "subject" in heading.words
            if heading.names_individuals and are_many:
                return self._found(name, "heading")
        for evidence, name in scored:
            share, chance, _ = self._shares(name)
            sizes = _sizes(name.codes)
            is_kind = sizes.size < FEWEST_LARGE_SUBJECTS and _usual(sizes) > MOST_NAMESAKES
            if evidence >= LEAST_EVIDENCE and share >= TIMES_CHANCE * chance and not is_kind:
                return self._found(name, "nearest")
        return None

    def _above(self, levels: Sequence[FoundLevel]) -> FoundLevel | None:
        """Without subjects, this finds the families or cages of samples that are one of each."""
        subjects = levels[0].codes if levels else self._samples
        design, best = Design.of(subjects.size, subjects), None
        for name in self._names:
            codes = recurring(name.codes, subjects)
            is_titled = _heading(name).names_groups
            if codes is None or not _could_be_cages(_sizes(codes), is_titled):
                continue
            alike = likeness_of_namesakes(self._study.counts, design, codes, 0 * codes)
            is_clear = alike.p_value <= ALIKE and alike.z >= UNTITLED_Z
            if not (is_clear or (is_titled and alike.p_value <= SIGNIFICANT)):
                continue
            if best is None or alike.z > best[0].z + 1e-6:
                best = alike, name, codes[subjects]
        if best is None:
            return None
        alike, name, codes = best
        found = self._found(name, "likeness")
        codes = crossed(codes, np.where(codes < 0, subjects, 0))
        is_whole = codes.max() == found.codes.max() and not found.has_blanks
        level = replace(found.level, n_groups=int(codes.max()) + 1, p_value=alike.p_value)
        return FoundLevel(level, codes, not is_whole)

    def _shares(self, name: Name) -> tuple[float, float, int]:
        """How often the nearest sample shares a value, how often by chance, and of how many."""
        own = name.codes[self._probes]
        others = np.bincount(name.codes + 1)[own + 1] - 1
        counts = (own >= 0) & (others > 0) & (self._nearest != self._probes)
        if not counts.any():
            return 0.0, 0.0, 0
        share = (name.codes[self._nearest] == own)[counts].mean()
        return float(share), float(others[counts].mean() / (name.codes.size - 1)), int(counts.sum())

    def _evidence(self, name: Name) -> float:
        share, chance, count = self._shares(name)
        if share <= chance:
            return 0.0
        return float(count * (rel_entr(share, chance) + rel_entr(1 - share, 1 - chance)))

    def _found(self, name: Name, found_by: str) -> FoundLevel:
        blank = name.codes < 0
        codes = crossed(name.codes, np.where(blank, self._samples, 0))
        column = ""
        example: tuple[str, ...] = ()
        if isinstance(name.source, str):
            column = name.source
        else:
            commonest = np.bincount(name.codes[~blank]).argmax()
            sample = self._study.sample_ids[name.codes == commonest][0]
            example = sample, part_of(sample, name.source)
        share, chance, _ = self._shares(name)
        level = Level(column, example, first_rows(codes).size, found_by, share, chance)
        return FoundLevel(level, codes, bool(blank.any()))


def _names_in(metadata: pd.DataFrame) -> Iterator[Name]:
    """Text, and then whole numbers unless their heading speaks of a measure."""
    for name in sorted(metadata, key=lambda name: is_number(metadata[name])):
        values = without_placeholders(metadata[name])
        if is_number(values) and Heading.of(name).names_a_measure:
            continue
        with suppress(UnreadableColumn):
            yield Name(pd.factorize(read_names(values, "subjects").values)[0], name)


def _heading(name: Name) -> Heading:
    return Heading.of(name.source if isinstance(name.source, str) else "")


def _could_be_cages(sizes: np.ndarray, is_titled: bool) -> bool:
    if is_titled:
        return _usual(sizes) <= MOST_NAMESAKES
    return _usual(sizes) <= MOST_IN_AN_UNTITLED_GROUP and sizes.size >= FEWEST_UNTITLED_GROUPS


def _sizes(codes: np.ndarray) -> np.ndarray:
    return np.unique(codes[codes >= 0], return_counts=True)[1]


def _usual(sizes: np.ndarray) -> float:
    """The size of the group that a member is in, on average."""
    return float(sizes @ sizes / sizes.sum())
