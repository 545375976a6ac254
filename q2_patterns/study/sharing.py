"""Results are handed on: what a model's record may keep, and what provenance keeps regardless."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from q2_patterns.data.decisions import Decision
from q2_patterns.design.privacy import FEWEST_DESCRIBED
from q2_patterns.runtime.messages import counted
from q2_patterns.study.record import Record

if TYPE_CHECKING:
    from qiime2 import Metadata

    from q2_patterns.study.samples import Samples

WITHHELD = "withheld"
TOO_FEW_TO_SHARE = (
    f"Do not share this model: a class has under {FEWEST_DESCRIBED} subjects, or the study under "
    f"{2 * FEWEST_DESCRIBED}, so it describes them closely."
)
# As `some_of` and `!r` write a name.
_QUOTED = re.compile(r"""(?<!\w)('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")


def unused_columns(
    parameter: str, given: "Metadata | None", used: Collection[str]
) -> list[Decision]:
    """Names the columns that came along for nothing. QIIME 2 gives no way to drop them.

    Parameters
    ----------
    parameter, given
        A parameter that takes a whole metadata file, and its value.
    used
        The columns that the action reads, from this file or another.

    Returns
    -------
    list of Decision
        One, or none if every column is used.
    """
    unused = [] if given is None else [name for name in given.columns if name not in used]
    if not unused:
        return []
    reason = (
        "QIIME 2 keeps the whole file in the provenance of this result, so whoever gets the result "
        f"can also read {', '.join(unused)}."
    )
    reading = f"{counted(len(unused), 'column')} not used, but kept in provenance"
    overruled_by = "a file of only the columns that are used"
    return [Decision("provenance", f"The file of {parameter}", reading, reason, overruled_by)]


def shareable(record: Record, samples: "Samples") -> Record:
    """Takes out of a record all that could describe a person.

    Parameters
    ----------
    record
        Of a model that was fitted on `samples`. Its scores keep the whole record.
    samples
        The training study.

    Returns
    -------
    Record
        With no ids of samples or subjects, no levels of confounders, and no medians of depth, one
        of which is one sample's own, as the ends of a quartile are one person's outcome.
    """
    private = _private_names(record, samples)

    def cleaned(sentence: str) -> str:
        return _QUOTED.sub(lambda name: WITHHELD if name[0] in private else name[0], sentence)

    left_out = tuple(
        group if group.noun != "sample" else replace(group, ids=(WITHHELD,) * len(group.ids))
        for group in record.left_out
    )
    shared = replace(
        record,
        left_out=left_out,
        confounders=tuple(replace(table, counts={}) for table in record.confounders),
        depth=None if record.depth is None else replace(record.depth, medians={}),
        cautions=tuple(map(cleaned, record.cautions)),
        decisions=tuple(
            replace(d, reading=cleaned(d.reading), reason=cleaned(d.reason))
            for d in record.decisions
        ),
    )
    design = samples.design
    if design.most_folds < FEWEST_DESCRIBED or design.n_subjects < 2 * FEWEST_DESCRIBED:
        return shared.noting({"sharing": TOO_FEW_TO_SHARE})
    return shared


def _private_names(record: Record, samples: "Samples") -> set[str]:
    """Quoted, as they stand in a sentence."""
    names = {*samples.sample_ids, *samples.confounders.to_numpy(dtype=str).ravel().tolist()}
    names.update(name for group in record.left_out if group.noun == "sample" for name in group.ids)
    if "subjects" in samples.labels:
        names.update(samples.labels["subjects"].names)
    return {repr(str(name)) for name in names - set(record.class_sizes)}
