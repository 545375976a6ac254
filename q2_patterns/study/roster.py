"""Keeps count of the samples that lack something, and stops or leaves them out."""

from collections.abc import Iterable

import pandas as pd

from q2_patterns.data.decisions import LeftOut
from q2_patterns.data.numerals import are_plain_numbers
from q2_patterns.data.placeholders import without_placeholders
from q2_patterns.data.respelling import find_respelling
from q2_patterns.runtime.messages import counted, some_of


class Roster:
    """The samples still in, and why the others are out."""

    def __init__(self, ids: Iterable[str], missing_samples: str | None) -> None:
        self.ids = pd.Index(sorted(map(str, ids)), dtype=object)
        self.left_out: list[LeftOut] = []
        self._missing_samples = missing_samples
        self._placeholders: dict[object, pd.Series] = {}

    def read(self, column: pd.Series, keep_text: bool = False) -> pd.Series:
        """The column with blanks for its placeholders, which are kept for messages.

        Parameters
        ----------
        column
            As the metadata has it.
        keep_text
            For names, which must stay as they are spelled.

        Returns
        -------
        pd.Series
        """
        values = without_placeholders(column, keep_text)
        self._placeholders[column.name] = column[column.notna() & values.isna()]
        return values

    def take(self, values: pd.Series) -> pd.Series:
        """The cells of the samples still in: numbers, if only others' cells made them text.

        Parameters
        ----------
        values
            A column that `read` gave.

        Returns
        -------
        pd.Series
        """
        own = values.loc[self.ids]
        if values.dtype.kind == "f" or are_plain_numbers(values.dropna().unique()):
            return own
        return own.astype(float) if are_plain_numbers(own.dropna().unique()) else own

    def leave_out_blanks(self, values: pd.Series) -> None:
        """Treats the samples that lack a value as missing.

        Parameters
        ----------
        values
            A column that `read` gave.
        """
        words = self._placeholders[values.name]
        words = words[words.index.isin(self.ids)]
        reason = f"with {some_of(sorted(set(words)))} in place of a value of {values.name!r}"
        self.leave_out(reason, words.index)
        self.leave_out(f"with a blank {values.name!r}", values.index[values.isna()])

    def keep_those_in(self, source: str, ids: Iterable[str]) -> None:
        """Treats the other samples as missing. Respelled ids stop it even under 'ignore'.

        Parameters
        ----------
        source, ids
            An input, named as in 'the metadata', and the samples that it holds.
        """
        ids = list(ids)
        # Samples that are out already still own their ids in the source.
        gone = {one for group in self.left_out for one in group.ids}
        if respelled := find_respelling(self.ids, set(ids) - gone):
            raise ValueError(
                f"Spell the sample ids exactly alike here and in {source}. It seems "
                f"that {respelled.cause}. This concerns {counted(len(respelled.pairs), 'sample')}: "
                f"{respelled.example} there."
            )
        found = self.ids.isin(ids)
        if not found.any():
            raise ValueError(
                f"None of the sample ids is in {source}. Ids must be spelled exactly alike. The "
                f"samples are {some_of(self.ids)}; the ids in {source} are {some_of(ids)}."
            )
        self.leave_out(f"not found in {source}", self.ids[~found])

    def leave_out(self, reason: str, ids: Iterable[str]) -> None:
        """Treats samples as missing, which stops unless `missing_samples` is 'ignore'.

        Parameters
        ----------
        reason
            Follows '3 samples'.
        ids
            The samples. Those that are out already do not count.
        """
        out = self.ids.isin(list(ids))
        if not out.any():
            return
        problem, examples = f"{counted(out.sum(), 'sample')} {reason}", some_of(self.ids[out])
        if out.all():
            raise ValueError(f"No sample is left after removing {problem}: {examples}.")
        if self._missing_samples != "ignore":
            fix = "Remove them with `qiime feature-table filter-samples`"
            if self._missing_samples is not None:
                fix += ", or set `missing_samples` to 'ignore' (--p-missing-samples ignore)"
            raise ValueError(f"Cannot use {problem}. {fix}. They are {examples}.")
        self.set_aside(LeftOut("sample", reason, tuple(self.ids[out])))

    def set_aside(self, group: LeftOut) -> None:
        """Leaves samples out whatever `missing_samples` is.

        Parameters
        ----------
        group
            The samples, and why.
        """
        self.left_out.append(group)
        self.ids = self.ids[~self.ids.isin(group.ids)]
