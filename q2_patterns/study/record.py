"""The record of a run. Every result of ours carries one, and its page shows it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from q2_patterns.study.depth import DepthCheck


@dataclass(frozen=True)
class LeftOut:
    noun: str  # "sample", "feature", ...
    reason: str  # Follows "3 samples", as in "with no reads".
    ids: tuple[str, ...]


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
    settings: dict[str, str] = field(default_factory=dict)
    validation: str | None = None
    cautions: tuple[str, ...] = ()

    def noting(
        self,
        settings: Mapping[str, object] | None = None,
        *,
        validation: str | None = None,
        cautions: Iterable[str] = (),
        left_out: Iterable[LeftOut] = (),
    ) -> "Record":
        """This record with more in it. A page shows `cautions` above its answer's details."""
        return replace(
            self,
            settings=self.settings | {name: str(value) for name, value in (settings or {}).items()},
            validation=validation or self.validation,
            cautions=(*self.cautions, *cautions),
            left_out=(*self.left_out, *(group for group in left_out if group.ids)),
        )
