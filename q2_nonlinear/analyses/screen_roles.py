"""What each tested column is to the study: its own, a restatement, or entangled with an outcome."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from q2_nonlinear.algorithms.column_tests import KernelTests, Variable, share_explained
from q2_patterns.design.significance import HINT, SIGNIFICANT, benjamini_hochberg

SUBJECT, ABOVE, OUTCOME, CONFOUNDER = "subject", "above subject", "outcome", "confounder"
MATTERS, RESTATES, ACCOUNTED_FOR = "matters", "restates", "accounted for"
NO_EVIDENCE, SET_ASIDE = "no evidence", "set aside"
ROLES = (
    SUBJECT, ABOVE, OUTCOME, CONFOUNDER, MATTERS, RESTATES, ACCOUNTED_FOR, NO_EVIDENCE, SET_ASIDE,
)  # fmt: skip

# A column that explains this share of another says the same thing.
SAME_THING = 0.8


def tested_alone(tests: KernelTests, variables: Sequence[Variable]) -> pd.DataFrame:
    """By name, the strongest first: `z`, `p_value`, `least_p_value` and `q_value`."""
    found = pd.DataFrame(
        [tests.test(variable) for variable in variables],
        pd.Index([variable.name for variable in variables], dtype=object),
        ["z", "p_value", "least_p_value"],
        dtype=float,
    )
    # A column that no labelling could make significant is no test to correct for.
    can_tell = (found["least_p_value"] <= SIGNIFICANT).to_numpy()
    q_values = np.ones(len(found))
    q_values[can_tell] = benjamini_hochberg(found["p_value"].to_numpy()[can_tell])
    return found.assign(q_value=q_values).iloc[np.lexsort((-found["z"], found["p_value"]))]


def beyond_the_others(tests: KernelTests, found: Mapping[Variable, float]) -> pd.DataFrame:
    """Goes down the columns that go with the microbes, and keeps those that add to the stronger.

    `found` has each one's z. Gives by name the `role`, the column that it is `related_to`, and the
    `beyond_p_value`.
    """
    taken: list[Variable] = []
    rows = {}
    # By evidence for each degree of freedom, so that age comes before a column of age and diet.
    for variable in sorted(found, key=lambda v: -found[v] / np.sqrt(v.degrees_of_freedom)):
        # A finer column, such as the diagnosis beside sick or well, can still add to the coarser.
        shares = [(share_explained(variable, v), share_explained(v, variable), v) for v in taken]
        explained, explains, closest = max(shares, key=lambda s: max(s[:2]), default=(0, 0, None))
        p_value = tests.test(variable, taken).p_value if taken else np.nan
        if closest is None or (explained < SAME_THING and p_value <= SIGNIFICANT):
            taken.append(variable)
            rows[variable.name] = MATTERS, "", p_value
        else:
            role = RESTATES if max(explained, explains) >= SAME_THING else ACCOUNTED_FOR
            rows[variable.name] = role, closest.name, p_value
    return pd.DataFrame.from_dict(rows, "index", columns=["role", "related_to", "beyond_p_value"])


def restated_by(column: pd.Series, others: pd.DataFrame, with_outcome: pd.Series) -> str:
    """The first of `others` that says the same as `column`, if any. All have been read.

    A finer column says more only if its p-value `with_outcome` is the smaller.
    """
    own = Variable.of(column)
    for name, values in others.items():
        other, says_more = Variable.of(values), with_outcome[own.name] < with_outcome[name]
        share = max(share_explained(own, other), 0 if says_more else share_explained(other, own))
        if share >= SAME_THING:
            return str(name)
    return ""


def entangled_with(
    outcome: Variable | None,
    variables: Sequence[Variable],
    tests: KernelTests,
    subjects: np.ndarray,
) -> pd.DataFrame:
    """The columns that restate the outcome, or go with it and with the microbes given it.

    Gives by name, the clearest first: whether it `restates` the outcome, the `share` of the outcome
    that it explains, and the `outcome_p_value` and `microbes_p_value`.
    """
    kinds = {"restates": bool, "share": float, "outcome_p_value": float, "microbes_p_value": float}
    rows = {} if outcome is None else dict(_entangled(outcome, variables, tests, subjects))
    found = pd.DataFrame.from_dict(rows, "index", columns=list(kinds)).astype(kinds)
    weaker = found[["outcome_p_value", "microbes_p_value"]].max(axis=1)
    return found.iloc[np.lexsort((weaker, found["restates"]))].rename_axis("column")


def _entangled(
    outcome: Variable,
    variables: Sequence[Variable],
    tests: KernelTests,
    subjects: np.ndarray,
) -> Iterator[tuple[str, tuple[bool, float, float, float]]]:
    against = KernelTests.of_variable(outcome, subjects)
    for variable in variables:
        if variable is outcome:
            continue
        with_outcome = against.test(variable, among=outcome.known).p_value
        share = share_explained(outcome, variable)
        if max(share, share_explained(variable, outcome)) >= SAME_THING:
            yield variable.name, (True, share, with_outcome, np.nan)
        elif with_outcome <= HINT:
            with_microbes = tests.test(variable, [outcome], outcome.known).p_value
            if with_microbes <= HINT:
                yield variable.name, (False, share, with_outcome, with_microbes)
