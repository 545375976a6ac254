"""Tests which foods, traits or other variables go with groups that they did not help to make."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.data.cells import is_number
from q2_patterns.design.codes import crossed, members
from q2_patterns.design.design import Design
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.inference.feature_tests import higher_in, rank_tests
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.runtime.work import seeded
from q2_patterns.study.joined import METADATA, OTHER_TABLE, JoinedTables, distinct_names

# Text with more values than this names samples or subjects, and no kind of them.
MOST_LEVELS = 12
# The first shuffles only say whether any variable comes close enough to be worth the rest.
FIRST_SHUFFLES, SHUFFLES = 199, 999
SHOWN = 6
LINK_COLUMNS = ["feature", "level", "block", "samples", "statistic", "q_value", "higher_in"]


@stored
@dataclass(frozen=True)
class GroupLinks:
    # LINK_COLUMNS, the strongest first: a row for each number, and for each level of a category.
    tests: pd.DataFrame
    # By sample id, the values of the first rows: a level is 1 where it is held.
    top_values: pd.DataFrame

    def __post_init__(self) -> None:
        require_columns(self.tests, "links", *LINK_COLUMNS)

    @property
    def found(self) -> pd.DataFrame:
        return self.tests[self.tests["q_value"] <= SIGNIFICANT]


def link_to_groups(
    linked: JoinedTables, ids: pd.Index, design: Design, seed: int, n_jobs: int | str
) -> GroupLinks | None:
    """Tests the other table and the variables of `linked` between the classes of samples `ids`."""
    places = linked.study.index.get_indexer(ids)
    rows, design = places[places >= 0], design.take(np.flatnonzero(places >= 0))
    is_other = linked.blocks == OTHER_TABLE
    names = [(feature, "", OTHER_TABLE) for feature in linked.feature_ids[is_other]]
    other, columns = linked.values[rows][:, is_other], {}
    if linked.study.variables is not None:
        columns = _as_numbers(linked.study.variables.iloc[rows], set(linked.feature_ids[is_other]))
    names += [(*name, METADATA) for name in columns]
    if not names:
        return None
    given = np.array(list(columns.values())).reshape(-1, rows.size).T
    values = sparse.hstack([other, sparse.csr_matrix(given)], format="csc")

    # A variable is tested where it is known. Those that are known together share their shuffles.
    everywhere = np.ones(rows.size, dtype=bool)
    patterns, codes = np.unique(np.c_[everywhere, ~np.isnan(given)], axis=1, return_inverse=True)
    of_table, *of_variables = codes.ravel()
    pattern_of = np.array([of_table] * other.shape[1] + of_variables)
    families = members(crossed(pattern_of))
    parts = []
    for family in families:
        some = np.flatnonzero(patterns[:, pattern_of[family[0]]])
        found = _tested(values[:, family][some], design.take(some), len(families), seed, n_jobs)
        parts.append(found.set_axis(family))
    tests = pd.DataFrame(names, columns=LINK_COLUMNS[:3]).join(pd.concat(parts))
    tests = tests.sort_values(["q_value", "statistic"], ascending=[True, False], kind="stable")
    top = pd.DataFrame(values[:, tests.index[:SHOWN]].toarray(), linked.study.index[rows])
    return GroupLinks(tests.reset_index(drop=True), top.rename(columns=str))


def _as_numbers(frame: pd.DataFrame, taken: set[str]) -> dict[tuple[str, str], np.ndarray]:
    """By name and level. Of two levels the second says nothing more."""
    columns = {}
    for name, column in zip(distinct_names(frame.columns, taken, METADATA), frame, strict=True):
        values = frame[column]
        levels = np.unique(values.dropna())
        if levels.size > 1 and is_number(values):
            columns[name, ""] = values.to_numpy()
        elif 1 < levels.size <= MOST_LEVELS:
            for level in levels[:1] if levels.size == 2 else levels:
                columns[name, level] = np.where(values.isna(), np.nan, values == level)
    return dict(sorted(columns.items()))


def _tested(
    values: sparse.csc_matrix, design: Design, n_families: int, seed: int, n_jobs: int | str
) -> pd.DataFrame:
    """Each family has an equal share of the false discovery rate."""
    tests = rank_tests(values, design, FIRST_SHUFFLES, seeded(seed, "links"), n_jobs)
    if tests.q_values.min() <= 2 * SIGNIFICANT:
        enough = max(SHUFFLES, 100 * n_families)
        tests = rank_tests(values, design, enough, seeded(seed, "links"), n_jobs)
    columns = {
        "samples": design.size,
        "statistic": tests.statistics,
        "q_value": np.minimum(tests.q_values * n_families, 1),
        "higher_in": higher_in(values, design),
    }
    return pd.DataFrame(columns)
