"""Screens a whole metadata file: its subjects, its samples, and then each of its columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from q2_nonlinear.algorithms.column_tests import ExplainedVariance, KernelTests, Variable
from q2_nonlinear.algorithms.distances import table_distances
from q2_nonlinear.analyses import screen_roles as roles
from q2_nonlinear.analyses.screen import SHALLOW, ColumnScreen, ScreenSettings
from q2_nonlinear.analyses.screen_columns import FEWEST_KNOWN, ReadColumn, read_columns
from q2_nonlinear.analyses.screen_samples import nearly_empty, original_samples, sample_problems
from q2_nonlinear.analyses.screen_subjects import FoundLevel, SubjectSearch
from q2_patterns.data.columns import read_names
from q2_patterns.data.reads import are_even
from q2_patterns.design.codes import crossed
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.inference.rank_kernels import CommunityKernel
from q2_patterns.runtime.messages import some_of
from q2_patterns.runtime.work import seeded
from q2_patterns.study import Dataset, Decision, LeftOut, Question, Record, Study, open_study
from q2_patterns.study.common_depth import at_common_depth
from q2_patterns.study.likeness import MOST_SAMPLES as MOST_OF_A_SUBJECT
from q2_patterns.study.likeness import nearest_samples, some_of_each
from q2_patterns.study.subject_names import Name

# Each test costs the square of the samples. More would add only the very weakest columns.
MOST_SAMPLES = 3000
SHOWN = (
    "role", "p_value", "q_value", "r2", "r2_beyond_chance", "related_to", "adds",
    "beyond_p_value", "least_p_value", "depth_q_value", "samples", "read_as", "note",
)  # fmt: skip


@dataclass(frozen=True)
class WholeFile:
    """A table with all of its metadata, and what the user has said of them."""

    dataset: Dataset
    normalization: str
    depth: str
    metadata: pd.DataFrame
    subjects: pd.Series | None
    outcome: str | None
    independent_samples: bool

    def opened(self, without: Mapping[str, np.ndarray] | None = None) -> Study:
        """Samples that lack metadata or reads are left out, since the page is to tell of them."""
        return open_study(
            self.dataset,
            Question(depth=self.depth, missing_samples="ignore"),
            self.normalization,
            also_in={"the metadata": self.metadata.index},
            unusable=without or {},
        )


def screen_columns(given: WholeFile) -> tuple[ColumnScreen, pd.Series | None]:
    """Also gives each sample's group at the highest level, if no column of the file does."""
    if given.outcome is not None and given.outcome not in given.metadata:
        raise ValueError(
            f"`outcome` must be the name of a column of `metadata`, and {given.outcome!r} is not. "
            f"The columns are {some_of(given.metadata.columns)}."
        )
    study = given.opened()
    metadata, everyone = given.metadata.loc[study.sample_ids], np.ones(study.design.size, bool)
    probes = some_of_each(study.design.subjects, everyone, 1, MOST_SAMPLES, seeded(0, "probes"))
    nearest = nearest_samples(study.counts, probes)
    originals = original_samples(study, probes, nearest)
    search = SubjectSearch(study, metadata.drop(columns=given.outcome or []), probes, nearest)
    levels = search.levels(_given_subjects(given, study), not given.independent_samples)
    codes = [found.codes for found in levels] or [study.design.subjects]

    columns = _columns(metadata, given.outcome, levels, codes[0])
    rows = np.flatnonzero(everyone)
    if rows.size > MOST_SAMPLES:
        most = max(MOST_SAMPLES // (codes[0].max() + 1), MOST_OF_A_SUBJECT)
        rows = some_of_each(codes[0], everyone, most, MOST_SAMPLES, seeded(0, "screen"))
    ids = study.sample_ids
    without = {
        # Otherwise many failed libraries would set the common depth.
        "with too few reads for the tests": ids[nearly_empty(study)],
        "with a duplicate in the table": ids[originals != np.arange(ids.size)],
        "not drawn": np.delete(ids, rows),
    }
    tests, entangled, record = _tests(given, given.opened(without), study.index, columns, codes[-1])
    tests["depth_q_value"] = _against_depth(study, rows, columns, codes[-1])
    sizes, distance = _sizes(given, study, rows, columns, levels)
    table = _described(columns, levels, tests, sizes)

    record = record.noting(parameters=ScreenSettings(given.outcome, distance))
    if rows.size < study.design.size:
        record = record.noting(decisions=[_subsampled(rows.size)])
    if levels:
        highest = levels[-1].level
        record = replace(record, subject_column=highest.label, n_subjects=highest.n_groups)
    problems = sample_problems(study, metadata, originals)
    screen = ColumnScreen(table, tuple(f.level for f in levels), entangled, problems, record)
    is_column = not levels or (levels[-1].level.column in metadata and not levels[-1].has_blanks)
    return screen, None if is_column else pd.Series(levels[-1].codes, study.index)


def _given_subjects(given: WholeFile, study: Study) -> Name | None:
    if given.subjects is None:
        return None
    names = read_names(given.subjects.reindex(study.sample_ids), "subjects").values
    if names.isna().all():
        raise ValueError("`subjects` is blank for all the table's samples. Give another column.")
    return Name(pd.factorize(names)[0], str(names.name))


def _columns(
    metadata: pd.DataFrame, outcome: str | None, levels: Sequence[FoundLevel], subjects: np.ndarray
) -> list[ReadColumn]:
    named = {found.level.label: found.codes for found in levels}
    # Of equal columns the first is kept, and that must be the outcome.
    names = sorted((name for name in metadata if name not in named), key=lambda n: n != outcome)
    columns = read_columns(metadata[names], subjects, named)
    if outcome in named:
        raise ValueError(f"Choose another `outcome`, since {outcome!r} names the subjects.")
    if outcome is not None and columns[0].tested is None:
        raise ValueError(
            f"Choose another `outcome`, since {outcome!r} cannot be tested. {columns[0].note}"
        )
    return columns


def _subsampled(n_drawn: int) -> Decision:
    return Decision(
        "sampling",
        "Samples",
        f"{n_drawn:,} were drawn at random for the tests and for R²",
        "More would take far longer, and add only columns that explain next to nothing.",
        method=f"Columns were tested on {n_drawn:,} samples, drawn at random by subject.",
    )


def _variables(columns: Sequence[ReadColumn], rows: np.ndarray) -> dict[str, Variable]:
    return {c.name: c.tested.take(rows) for c in columns if c.tested is not None}


def _tests(
    given: WholeFile,
    study: Study,
    all_ids: pd.Index,
    columns: Sequence[ReadColumn],
    subjects: np.ndarray,
) -> tuple[pd.DataFrame, pd.DataFrame, Record]:
    """Each column's tests and role, those that are entangled with the outcome, and the record."""
    even, too_shallow = at_common_depth(study)
    shallow = LeftOut("sample", SHALLOW, (*even.sample_ids[too_shallow],))
    record = replace(even.record, n_samples=int((~too_shallow).sum())).noting(left_out=[shallow])
    rows = all_ids.get_indexer(even.sample_ids[~too_shallow])
    subjects, variables = crossed(subjects[rows]), _variables(columns, rows)
    depths = [
        Variable(str(name), values.to_numpy()[~too_shallow], is_number=True)
        for name, values in even.confounders.items()
    ]
    kernel = CommunityKernel.of(even.normalized(given.normalization)[~too_shallow], subjects)
    tests = KernelTests(kernel.products, subjects, depths)

    table = roles.tested_alone(tests, list(variables.values()))
    found = {variables[name]: z for name, z in table["z"][table["q_value"] <= SIGNIFICANT].items()}
    outcome = None if given.outcome is None else variables[given.outcome]
    entangled = roles.entangled_with(outcome, list(variables.values()), tests, subjects)
    table = table.join(roles.beyond_the_others(tests, found)).astype({"role": object})
    table["adds"] = table["role"] == roles.MATTERS
    table.loc[table["role"].isna(), "role"] = roles.NO_EVIDENCE
    table = table.astype({"related_to": object})
    for name, restates in entangled["restates"].items():
        table.loc[name, "role"] = roles.RESTATES if restates else roles.CONFOUNDER
        table.loc[name, "related_to"] = given.outcome
    if outcome is not None:
        table.loc[outcome.name, ["role", "related_to"]] = roles.OUTCOME, ""
    return table, entangled, record


def _against_depth(
    study: Study, rows: np.ndarray, columns: Sequence[ReadColumn], subjects: np.ndarray
) -> pd.Series | float:
    """The q-value of whether each column goes with the reads that the samples came with."""
    depths = study.depths
    if depths is None or are_even(depths):
        return np.nan
    depth = Variable("depth", depths[rows], is_number=True)
    tests = KernelTests.of_variable(depth, crossed(subjects[rows]))
    return roles.tested_alone(tests, list(_variables(columns, rows).values()))["q_value"]


def _sizes(
    given: WholeFile,
    study: Study,
    rows: np.ndarray,
    columns: Sequence[ReadColumn],
    levels: Sequence[FoundLevel],
) -> tuple[pd.DataFrame, str]:
    """R² of the table and the columns as they came, which any other program can reproduce."""
    are_shares = given.normalization != "none"
    metric, name = ("braycurtis", "Bray-Curtis") if are_shares else ("euclidean", "Euclidean")
    distances = table_distances(study.normalized(given.normalization)[rows], metric)
    variance = ExplainedVariance(distances.matrix())
    codes = [np.arange(rows.size), *(crossed(found.codes[rows]) for found in levels)]
    sizes = {}
    for found, own, below in zip(levels, codes[1:], codes, strict=False):
        sizes[found.level.label] = variance.of(Variable("", own * 1.0, is_number=False), below)
    for column in columns:
        if column.whole is not None and column.tested is not None:
            variable = column.whole.take(rows)
            # Among very few subjects, flipping them would keep much of a real change within them.
            usable = [c for c in codes if c.max() + 1 >= FEWEST_KNOWN or variable.is_constant_in(c)]
            sizes[column.name] = variance.of(variable, usable[-1])
    frame = pd.DataFrame.from_dict(sizes, "index", float, ["r2", "r2_beyond_chance"])
    return frame, name


def _described(
    columns: Sequence[ReadColumn],
    levels: Sequence[FoundLevel],
    tests: pd.DataFrame,
    sizes: pd.DataFrame,
) -> pd.DataFrame:
    """The levels, the tested columns from the strongest, and those that were set aside."""
    rows: dict[str, dict[str, object]] = {}
    for found, role in zip(levels, (roles.SUBJECT, roles.ABOVE), strict=False):
        if found.level.column:
            rows[found.level.column] = {"role": role, "read_as": f"{found.level.n_groups:,} groups"}
    by_name = {column.name: column for column in columns}
    for name in [*tests.index, *(name for name in by_name if name not in tests.index)]:
        column = by_name[name]
        rows[name] = {"read_as": column.read_as, "note": column.note}
        if column.tested is None:
            rows[name] |= {"role": roles.SET_ASIDE, "related_to": column.copy_of}
        else:
            rows[name] |= {"samples": column.tested.known.sum(), **tests.loc[name]}
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="column", dtype=object))
    table = table.join(sizes).reindex(columns=SHOWN).rename_axis("column")
    texts = ["role", "related_to", "read_as", "note"]
    table = table.astype({name: object if name in texts else float for name in SHOWN})
    table["adds"] = table["adds"] == 1
    return table.assign(**{name: table[name].where(table[name].notna(), "") for name in texts})
