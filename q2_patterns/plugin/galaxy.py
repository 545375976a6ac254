"""What makes a registration a good form when q2galaxy turns it into a Galaxy tool."""

from typing import Any

from qiime2.plugin import Choices, Str

# What describes the study, in the order that a user should meet it. Tuning comes after.
DESIGN_PARAMETERS = (
    "metadata", "subjects", "confounders", "confounder_columns", "studies", "time",
    "reference_class", "outcome_type", "table_kind", "depth", "read_depths", "independent_samples",
    "missing_samples",
)  # fmt: skip


def keeping_help(kind: Any) -> Any:
    """Rewrites a plain menu, whose help q2galaxy drops, as a union, whose help it keeps.

    Parameters
    ----------
    kind : a primitive type of QIIME 2

    Returns
    -------
    a primitive type of QIIME 2
        One that takes the same values.
    """
    described = kind.to_ast()
    choices = (described.get("predicate") or {}).get("choices", [])
    if described.get("name") != "Str" or len(choices) < 2:
        return kind
    return Str % (Choices(choices[:1]) | Choices(choices[1:]))


def put_design_first(signature: Any) -> None:
    """Moves the design's parameters to the top of a registered action's form.

    Parameters
    ----------
    signature : an action's signature
        q2galaxy follows its `parameters`. Python's positional arguments follow its
        `signature_order`, which stays as it is.
    """
    for name in reversed(DESIGN_PARAMETERS):
        if name in signature.parameters:
            signature.parameters.move_to_end(name, last=False)
