"""Repeats a result's cautions as warnings."""

import warnings

import qiime2.core.exceptions

from q2_patterns.study import Record

# The only kind of warning that the command line shows, in the releases that have it.
VisibleWarning = getattr(qiime2.core.exceptions, "RachisWarning", UserWarning)


def warn_of(record: Record) -> None:
    """For actions whose user may never open a page."""
    for caution in record.cautions:
        warnings.warn(caution, VisibleWarning, stacklevel=2)
