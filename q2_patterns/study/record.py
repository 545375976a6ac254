"""The record of a run. Every result of ours carries one, and its page shows it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from q2_patterns.data.decisions import Decision, LeftOut
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.runtime.stored import stored
from q2_patterns.study.confounders import CrossTable
from q2_patterns.study.depth import DepthCheck


@stored
@dataclass(frozen=True)
class Record:
    n_samples: int | None = None
    n_features: int | None = None
    column: str | None = None
    class_sizes: dict[str, int] = field(default_factory=dict)
    subject_column: str | None = None
    n_subjects: int | None = None
    depth: DepthCheck | None = None
    left_out: tuple[LeftOut, ...] = ()
    # For people, by labels that may be reworded. Code reads `parameters`.
    settings: dict[str, str] = field(default_factory=dict)
    validation: str | None = None
    cautions: tuple[str, ...] = ()
    parameters: dict[str, str] = field(default_factory=dict)
    confounders: tuple[CrossTable, ...] = ()
    # Samples that repeat another exactly, and those that were taken for a subject's further ones.
    n_copies: int = 0
    n_repeats: int = 0
    # The p-value that a perfect difference would have in this design.
    least_p: float = 0.0
    # Whether the classes are groups that an action made from a table, so that tests only describe.
    descriptive: bool = False
    # Of the samples, their values and their design.
    fingerprint: str | None = None
    decisions: tuple[Decision, ...] = ()

    @property
    def can_tell(self) -> bool:
        return self.least_p <= SIGNIFICANT

    def noting(
        self,
        settings: Mapping[str, object] | None = None,
        *,
        parameters: Mapping[str, object] | None = None,
        validation: str | None = None,
        cautions: Iterable[str] = (),
        left_out: Iterable[LeftOut] = (),
        decisions: Iterable[Decision] = (),
    ) -> "Record":
        """This record with more in it. A page shows `cautions` above its answer's details."""
        return replace(
            self,
            settings=self.settings | _as_text(settings),
            parameters=self.parameters | _as_text(parameters),
            validation=validation or self.validation,
            cautions=(*self.cautions, *cautions),
            left_out=(*self.left_out, *(group for group in left_out if group.ids)),
            decisions=tuple(dict.fromkeys((*self.decisions, *decisions))),
        )


def _as_text(values: Mapping[str, object] | None) -> dict[str, str]:
    return {name: str(value) for name, value in (values or {}).items()}


def require_same_study(**records: Record) -> None:
    """Stops unless the results, named as their inputs are, rest on one table and one design.

    Results that were stored without a fingerprint are compared by what their records do hold.
    """
    all_known = all(record.fingerprint for record in records.values())
    marks = {
        record.fingerprint
        if all_known
        else repr((record.n_samples, record.n_features, record.column, record.class_sizes))
        for record in records.values()
    }
    if len(marks) > 1:
        names = " and ".join(f"`{name}`" for name in records)
        raise ValueError(
            f"{names} come from different tables, columns, subjects or confounders, so one says "
            "nothing of the other. Give results of one run."
        )
