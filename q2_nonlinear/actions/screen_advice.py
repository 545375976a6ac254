"""Sets up `explore` from a screen, and tries the set-up, so that the printed command runs."""

from dataclasses import replace

import pandas as pd
from qiime2 import Metadata

from q2_nonlinear.analyses import screen_roles as roles
from q2_nonlinear.analyses.screen import ColumnScreen, NextStep
from q2_nonlinear.analyses.screening import WholeFile
from q2_patterns.data.cells import UnreadableColumn
from q2_patterns.data.columns import read_confounder
from q2_patterns.data.placeholders import without_placeholders
from q2_patterns.runtime.messages import some_of
from q2_patterns.study import Question, open_samples, open_study, require_known_kind

# A sample that lacks a confounder is lost to the analysis. Each confounder also costs power, and
# past the clearest few they are mostly chance.
KEPT_SHARE, MOST_CONFOUNDERS = 0.8, 6


def next_step(
    screen: ColumnScreen, given: WholeFile, groups: pd.Series | None, table_kind: str
) -> NextStep | None:
    """For the outcome, or else the strongest column. `groups` are subjects that no column holds."""
    outcome = given.outcome or next(iter(screen.found.index), None)
    if outcome is None:
        return None
    ids = given.dataset.sample_ids.intersection(given.metadata.index).sort_values().rename("id")
    metadata = given.metadata.loc[ids]
    subject_column, to_save = "", pd.DataFrame(index=ids[:0])
    if groups is not None:
        to_save = pd.DataFrame({"subject": [f"group-{code + 1}" for code in groups]}, groups.index)
    elif screen.levels:
        subject_column = screen.levels[-1].column
    subjects = metadata[[subject_column]] if subject_column else to_save
    question = Question(
        metadata=Metadata(metadata[[outcome]]).get_column(outcome),
        outcome_type="auto",
        subjects=Metadata(subjects).get_column(subjects.columns[0]) if subjects.size else None,
        depth=given.depth,
        independent_samples=given.independent_samples,
        missing_samples="ignore",
    )
    confounders, passed_over = _confounders(screen, metadata, question)
    if confounders.size:
        question = replace(question, confounders=Metadata(confounders))

    options = {"table_kind": table_kind} if table_kind != "auto" else {}
    options |= {"depth": given.depth} if given.depth != "match" else {}
    options |= {"independent_samples": ""} if given.independent_samples else {}
    obstacle = _obstacle(given, question)
    if obstacle or _obstacle(given, replace(question, missing_samples="error")):
        options["missing_samples"] = "ignore"
    if like_options := [name for name in (outcome, subject_column) if name.startswith("--")]:
        obstacle = f"Rename {some_of(like_options)}, which the command line takes for an option."
    return NextStep(outcome, subject_column, to_save, confounders, options, passed_over, obstacle)


def _obstacle(given: WholeFile, question: Question) -> str:
    try:
        study = open_study(given.dataset, question, given.normalization)
        require_known_kind(study, given.normalization, gives_sizes=True)
    except ValueError as error:
        return str(error)
    return ""


def _confounders(
    screen: ColumnScreen, metadata: pd.DataFrame, question: Question
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The clearest that leave something to compare, as they were read; and why not the others."""
    assert question.metadata is not None
    taken, passed_over = pd.DataFrame(index=metadata.index), {}
    has_outcome = without_placeholders(metadata[question.metadata.name]).notna()
    subjects = None
    if question.subjects is not None:
        subjects = pd.factorize(question.subjects.to_series().reindex(metadata.index))[0]
    for name in screen.entangled.index[~screen.entangled["restates"]]:
        if taken.shape[1] == MOST_CONFOUNDERS:
            passed_over[name] = f"{MOST_CONFOUNDERS} clearer ones are in the file."
            continue
        try:
            more = taken.join(read_confounder(metadata[name], subjects).values)
        except UnreadableColumn as error:
            passed_over[name] = f"It {error.problem}"
            continue
        if same := roles.restated_by(more[name], taken, screen.entangled["outcome_p_value"]):
            passed_over[name] = f"It restates {same}."
        elif more[has_outcome].notna().all(axis=1).mean() < KEPT_SHARE:
            passed_over[name] = "Its blanks would cost over a fifth of the samples."
        elif not _leaves_comparisons(more, question):
            passed_over[name] = "With it, no samples that are alike would differ in the outcome."
        else:
            taken = more
    return taken if taken.size else taken.iloc[:0], passed_over


def _leaves_comparisons(confounders: pd.DataFrame, question: Question) -> bool:
    try:
        samples = open_samples(
            confounders.index, replace(question, confounders=Metadata(confounders))
        )
        return (
            samples.record.can_tell or not open_samples(confounders.index, question).record.can_tell
        )
    except ValueError:
        return False
