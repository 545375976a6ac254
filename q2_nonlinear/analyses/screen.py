"""What the screen of a whole metadata file finds. `screening.py` makes it."""

from dataclasses import dataclass

import pandas as pd

from q2_nonlinear.analyses import screen_roles as roles
from q2_nonlinear.analyses.screen_subjects import Level
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.runtime.messages import some_of
from q2_patterns.runtime.stored import stored
from q2_patterns.study import Record

# Why the tests leave out a sample that could not be thinned to the others' depth.
SHALLOW = "far short of the common depth"


@stored
@dataclass(frozen=True)
class NextStep:
    """The arguments of `explore` for this study."""

    outcome: str
    # A column of the user's file. If `subjects` has a column, that is to be saved instead.
    subject_column: str
    # By sample id: what is to be saved as files of their own.
    subjects: pd.DataFrame
    confounders: pd.DataFrame
    # By parameter, those that are not at their default. A flag has empty text.
    options: dict[str, str]
    # Confounders that are not in the file, each with its reason.
    passed_over: dict[str, str]
    # What `explore` will stop to say, if anything.
    obstacle: str


@stored
@dataclass(frozen=True)
class ScreenSettings:
    outcome: str | None
    distance: str


@stored
@dataclass(frozen=True)
class ColumnScreen:
    columns: pd.DataFrame
    # The subjects, and then any level above them.
    levels: tuple[Level, ...]
    entangled: pd.DataFrame
    problems: pd.DataFrame
    record: Record
    next_step: NextStep | None = None

    def __post_init__(self) -> None:
        if unknown := set(self.columns["role"]) - set(roles.ROLES):
            raise ValueError(f"A column's role must be a known one, not {some_of(unknown)}.")

    @property
    def tested(self) -> pd.DataFrame:
        return self.columns[self.columns["p_value"].notna()]

    @property
    def found(self) -> pd.DataFrame:
        """The columns that go with the microbes."""
        return self.columns[self.columns["q_value"] <= SIGNIFICANT]

    @property
    def followed_by_depth(self) -> pd.DataFrame:
        return self.columns[self.columns["depth_q_value"] <= SIGNIFICANT]
