"""The record that a model keeps. Models are handed on, so it says nothing of any one person."""

import re
from dataclasses import replace

from q2_patterns.design.privacy import FEWEST_DESCRIBED
from q2_patterns.study.record import Record
from q2_patterns.study.samples import Samples

WITHHELD = "withheld"
TOO_FEW_TO_SHARE = (
    f"Do not share this model: a class has under {FEWEST_DESCRIBED} subjects, or the study under "
    f"{2 * FEWEST_DESCRIBED}, so it describes them closely."
)
# As `some_of` and `!r` write a name.
_QUOTED = re.compile(r"""(?<!\w)('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")


def shareable(record: Record, samples: Samples) -> Record:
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


def _private_names(record: Record, samples: Samples) -> set[str]:
    """Quoted, as they stand in a sentence."""
    names = {*samples.sample_ids, *samples.confounders.to_numpy(dtype=str).ravel().tolist()}
    names.update(name for group in record.left_out if group.noun == "sample" for name in group.ids)
    if "subjects" in samples.labels:
        names.update(samples.labels["subjects"].names)
    return {repr(str(name)) for name in names - set(record.class_sizes)}
