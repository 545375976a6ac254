"""What a column's name says of its numbers. Values alone cannot tell 30 batches from 30 ages."""

import re
from dataclasses import dataclass


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_BATCHES = _words(
    "batch plate run lane flowcell chip kit lot pool box rack sequencer operator technician"
)
_PEOPLE = _words("subject patient participant person individual volunteer")
# Without a word such as 'id', these may name a species or a stage of life.
_HOSTS = _words("host mouse rat animal infant child baby")
_GROUPS = _BATCHES | _words(
    "pair pairing match matched set stratum block twin twinpair dyad couple family fam household "
    "litter dam mother cage pen tank herd flock farm plot site center centre clinic hospital ward "
    "school village cluster cohort study subject patient participant donor host mouse animal"
)
_LABEL_ENDINGS = _words("id code no nr num number index idx")
_LINKS = _words("at of since to from per in after before")
_LAB_STEPS = _words("extraction extracted sequencing seq run pcr library prep processing batch")
_TIMES = _words("day days week weeks month months hour hours time timepoint visit")
_NEVER_ZERO = _words(
    "age bmi height weight waist glucose cholesterol creatinine albumin hba1c hemoglobin "
    "haemoglobin sbp dbp systolic diastolic ph"
)
_SIGNED = _words("change delta diff difference gain loss z zscore log temp temperature lat lon")
_MEASURES = (
    _TIMES
    | _NEVER_ZERO
    | _SIGNED
    | _words("year years yrs dose score count size order duration depth percent concentration")
)


@dataclass(frozen=True)
class Heading:
    """The words of a column's name, in lower case."""

    words: tuple[str, ...]

    @classmethod
    def of(cls, name: object) -> "Heading":
        """Reads 'plate_id', 'PlateID' and 'plate.id2' alike.

        Parameters
        ----------
        name
            A column's name.

        Returns
        -------
        Heading
        """
        return cls(words_of(re.sub(r"\d+", " ", str(name))))

    @property
    def names_groups(self) -> bool:
        """As 'seq_batch', 'plate_no' and 'record_id' do, and 'family_size' does not."""
        if self._has(_LINKS):
            return False
        if self._last_noun in _GROUPS:
            return True
        return self.words[-1:] in (("id",), ("code",)) and not self._has(_MEASURES)

    @property
    def names_batches(self) -> bool:
        """As 'seq_run' and 'extraction_day' do: groups that the laboratory made."""
        return self._last_noun in _BATCHES or self.names_lab_days

    @property
    def names_individuals(self) -> bool:
        """As 'patient' and 'mouse_id' do, and 'host' and 'subject_age' do not."""
        is_label = self.words[-1:] != (self._last_noun,)
        return self._last_noun in _PEOPLE or (self._last_noun in _HOSTS and is_label)

    @property
    def names_lab_days(self) -> bool:
        """As 'extraction_day' does: the samples of one such day are a batch."""
        is_day = self._has(_words("date day"))
        return is_day and self._has(_LAB_STEPS) and not self._has(_words("since to"))

    @property
    def names_a_measure(self) -> bool:
        return self._has(_MEASURES) and not (self.names_groups or self.names_dates)

    @property
    def names_dates(self) -> bool:
        return self._has(_words("date dob timestamp"))

    @property
    def names_a_time(self) -> bool:
        """As 'study_day', 'age' and 'collection_date' do, and 'extraction_day' does not."""
        is_time = self.names_dates or self._has(_TIMES | _words("age year years season"))
        return is_time and not self.names_lab_days

    @property
    def may_be_negative(self) -> bool:
        return self._has(_SIGNED) or (self._has(_TIMES) and "age" not in self.words)

    @property
    def is_never_zero(self) -> bool:
        return self._has(_NEVER_ZERO) and not self._has(_TIMES | _SIGNED)

    @property
    def _last_noun(self) -> str:
        """'plate' for 'seq_plate_no' and for 'plateid'; none for 'days_since_run'."""
        stem = [word for word in self.words if word not in _LABEL_ENDINGS]
        return re.sub("(id|no|num)$", "", stem[-1]) if stem and not self._has(_LINKS) else ""

    def _has(self, words: frozenset[str]) -> bool:
        return not words.isdisjoint(self.words)


def words_of(name: str) -> tuple[str, ...]:
    """The words of a name in lower case, whether marks or capitals part them.

    Parameters
    ----------
    name
        A column's name, or a label.

    Returns
    -------
    tuple of str
    """
    return tuple(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))
