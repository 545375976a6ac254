"""The one rule for read depth: thin a table that shows its reads, and allow for them otherwise."""

from dataclasses import replace

import numpy as np
import pandas as pd

from q2_patterns.data.decisions import Decision, LeftOut
from q2_patterns.design.codes import varies_within
from q2_patterns.study.confounders import cross_table, design_with, fixes_outcome
from q2_patterns.study.depth import (
    NO_DEPTH,
    PERMUTATIONS,
    blank_classes,
    check_depth,
    failed_libraries,
)
from q2_patterns.study.detection import require_even_detection
from q2_patterns.study.question import Question
from q2_patterns.study.study import Study
from q2_patterns.study.thinning import to_matched_depths

READ_DEPTH, DETECTION_LIMIT = "read depth", "the detection limit"
# A profile's smallest share is a rough measure of its depth. It serves for a mild difference, but
# not for one that no shuffle reaches.
BEYOND_THE_LIMIT = 1 / (PERMUTATIONS + 1)


def with_depth_check(study: Study) -> Study:
    """Records whether depth follows the outcome.

    Parameters
    ----------
    study
        One without an outcome is left as it is.

    Returns
    -------
    Study
    """
    if study.design.outcome is None:
        return study
    depths = study.depths
    check = NO_DEPTH if depths is None else check_depth(depths, study.design)
    if study.read_values is None and study.read_depths is None:
        check = replace(check, medians={}, of_reads=False)
    return replace(study, record=replace(study.record, depth=check))


def too_shallow_to_match(study: Study, question: Question) -> list[LeftOut]:
    """The blanks and failed libraries, to whose depth the other samples would be thinned.

    Parameters
    ----------
    study
        After `with_depth_check`.
    question
        A class that it names is no blank.

    Returns
    -------
    list of LeftOut
    """
    check, design, depths = study.record.depth, study.design, study.depths
    if check is None or depths is None or not study.can_thin:
        return []
    named = question.reference_class, question.positive_class
    blanks = [
        LeftOut(
            "sample",
            f"of the class {design.class_names[code]!r}, which has under a twentieth of the "
            "others' reads",
            tuple(study.sample_ids[design.labels == code]),
        )
        for code in blank_classes(depths, design)
        if design.class_names[code] not in named
    ]
    if blanks or not check.calls_for_matching:
        return blanks
    failed = study.sample_ids[failed_libraries(depths, design)]
    reason = "with under a twentieth of the reads that are usual in their group"
    return [LeftOut("sample", reason, tuple(failed))] if failed.size else []


def with_matched_depths(study: Study, purpose: str = "") -> Study:
    """Thins a study if it can be thinned and its depth may follow the outcome.

    Parameters
    ----------
    study
        After `with_depth_check`.
    purpose
        As in "the other table".

    Returns
    -------
    Study
    """
    check, reads, depths = study.record.depth, study.reads, study.depths
    if check is None or not (study.can_thin and check.calls_for_matching):
        return study
    assert reads is not None and depths is not None
    thinning = to_matched_depths(reads, study.kind, depths, study.design, check, purpose)
    study = study.thinned_to(thinning)
    return replace(study, record=replace(study.record, depth=replace(check, kept=thinning.kept)))


def with_depth_rule(study: Study) -> Study:
    """Does what the kind of table allows about its read depth, or stops to ask.

    Parameters
    ----------
    study
        After `with_depth_check`.

    Returns
    -------
    Study
    """
    check = study.record.depth
    if study.can_thin:
        return with_matched_depths(study)
    if study.read_depths is not None:
        return allowing_for_depth(study, "`read_depths` was given, and the table was not thinned.")
    if not study.may_match:
        return study
    if not study.shows_detection_limit:
        require_even_detection(study)
        return study
    if not (check and check.calls_for_matching):
        return study
    if check.least_p_value <= BEYOND_THE_LIMIT:
        raise ValueError(
            f"Read depth seems to follow {study.record.column!r}, and the table cannot be thinned. "
            "Give each sample's reads as `read_depths`, or set `depth` to 'keep' to go on anyway. "
            "The sign is that the smallest proportion detected differs with it (p = 0.001). "
            "Deeper samples detect more features, which would pass for biology."
        )
    reason = (
        "The table cannot be thinned, and its samples' smallest proportions may follow the "
        f"outcome (p = {check.least_p_value:.2g})."
    )
    return allowing_for_depth(study, reason)


def allowing_for_depth(study: Study, reason: str) -> Study:
    """Makes the depth of the table as it was given one more confounder.

    Parameters
    ----------
    study
        One that has `depths`.
    reason
        A sentence for the page.

    Returns
    -------
    Study
    """
    design, check = study.design, study.record.depth
    is_known = study.read_values is not None or study.read_depths is not None
    name = READ_DEPTH if is_known else DETECTION_LIMIT
    values = pd.Series((study.unthinned or study).depths, study.confounders.index, name=name)
    confounders = study.confounders.assign(**{name: values})
    design = design_with(
        design.outcome or design.size, design.subjects, design.studies, confounders
    )
    measure = "the number of reads" if is_known else "each sample's smallest proportion"
    decision = Decision(
        "depth",
        "Read depth",
        f"{measure} was allowed for as a confounder",
        reason,
        "" if is_known else "`read_depths` or `depth`",
        f"To allow for sequencing depth, {measure} was a confounder.",
    )
    record = replace(
        study.record.noting(decisions=[decision]),
        confounders=(*study.record.confounders, cross_table(values, design)),
        depth=None if check is None else replace(check, allowed_for=True),
        least_p=0.0 if design.outcome is None else design.least_p,
    )
    return replace(study, design=design, confounders=confounders, record=record)


def require_overlapping_depths(study: Study) -> None:
    """Stops if depth is a confounder, and leaves nothing to compare.

    Parameters
    ----------
    study
        After `with_depth_rule`.
    """
    check, design = study.record.depth, study.design
    if check is None or not (check.allowed_for and check.calls_for_matching):
        return
    mixed = np.any(varies_within(design.strata, design.labels))
    if fixes_outcome(pd.Series(study.depths), design) or not mixed:
        raise ValueError(
            f"Read depth alone tells {study.record.column!r}, and this table cannot be thinned. "
            "Give counts, or subsample the reads to one depth and profile them again. To go on "
            "anyway, leave out `read_depths` and set `depth` to 'keep'."
        )
