"""The record of a run. Every result of ours carries one, and its page shows it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from q2_patterns.data.decisions import Decision, LeftOut
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.runtime.messages import listed
from q2_patterns.runtime.stored import stored
from q2_patterns.study.confounders import CrossTable
from q2_patterns.study.depth import DepthCheck
from q2_patterns.study.parameters import Settings, Value, as_values, from_values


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
    # For people, by labels that may be reworded. Code reads `parameters`, through `typed`.
    settings: dict[str, str] = field(default_factory=dict)
    validation: str | None = None
    cautions: tuple[str, ...] = ()
    parameters: dict[str, Value] = field(default_factory=dict)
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
    reference_class: str | None = None
    # Of the table and of the design's columns as they were given, before any sample or read was
    # left out. Steps that prepare one study in different ways agree on these.
    given_table: str | None = None
    given_design: str | None = None

    @property
    def can_tell(self) -> bool:
        return self.least_p <= SIGNIFICANT

    def typed(self, kind: type[Settings]) -> Settings:
        """The settings that were noted as `parameters`, as the dataclass `kind`.

        Parameters
        ----------
        kind
            A dataclass. Fields that were not noted keep their defaults.

        Returns
        -------
        Settings
        """
        return from_values(kind, self.parameters)

    def noting(
        self,
        settings: Mapping[str, object] | None = None,
        *,
        parameters: object = None,
        validation: str | None = None,
        cautions: Iterable[str] = (),
        left_out: Iterable[LeftOut] = (),
        decisions: Iterable[Decision] = (),
    ) -> "Record":
        """This record with more in it.

        Parameters
        ----------
        settings
            For the page's "What went in", by label.
        parameters
            A dataclass of the settings that code will read back with `typed`.
        validation
            How the result was tested or validated, in words.
        cautions
            Sentences that a page shows right under its answer.
        left_out, decisions
            What was set aside, and what was guessed.

        Returns
        -------
        Record
        """
        return replace(
            self,
            settings=self.settings | _as_text(settings),
            parameters=self.parameters | ({} if parameters is None else as_values(parameters)),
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
    if all(record.fingerprint for record in records.values()):
        _require_alike({name: record.fingerprint for name, record in records.items()})
    else:
        _require_alike(
            {
                name: (r.n_samples, r.n_features, r.column, r.class_sizes)
                for name, r in records.items()
            }
        )


def require_same_inputs(**records: Record) -> None:
    """As `require_same_study`, for steps that may thin reads or leave samples out differently."""
    with_outcome = {name: record for name, record in records.items() if record.column}
    if all(record.given_table for record in records.values()):
        _require_alike({name: record.given_table for name, record in records.items()})
        _require_alike({name: record.given_design for name, record in with_outcome.items()})
    else:
        _require_alike({name: _samples_given(record) for name, record in records.items()})
        _require_alike({name: (r.column, list(r.class_sizes)) for name, r in with_outcome.items()})


def _samples_given(record: Record) -> int:
    left_out = sum(len(group.ids) for group in record.left_out if group.noun == "sample")
    return (record.n_samples or 0) + left_out


def _require_alike(marks: Mapping[str, object]) -> None:
    if len({repr(mark) for mark in marks.values()}) > 1:
        raise ValueError(
            f"Give results of one run: {listed(f'`{name}`' for name in marks)} come from different "
            "tables, columns, subjects or confounders, so one says nothing of the other."
        )
