"""The one rule for the class that the others are measured from."""

import re

from q2_patterns.data.decisions import Decision
from q2_patterns.data.labels import Labels

# Readers expect a change to be measured from a class that is named like this. Words are parted by
# spaces here, whatever parts them in the name.
_LIKE_A_CONTROL = re.compile(
    r"(.* )?(controls?|ctrl?|healthy|placebo|vehicle|sham|baseline|untreated|unaffected|uninfected"
    r"|unexposed|wild ?type|wt|h[cv]|normal|neg(ative)?|never)( .*)?"
    r"|(no|not|without)( .*)?|non.*|n|false|absent|before|pre( .*)?|mock|ref(erence)?"
    r"|([a-z]+ ?)?0+( ?[a-z]+)*"
)


def is_like_a_control(name: str) -> bool:
    """Whether a class is named like 'control', 'nonIBD', 'no', 'before' or 'day 0'."""
    return bool(_LIKE_A_CONTROL.fullmatch(re.sub(r"[\W_]+", " ", name).strip().casefold()))


def order_classes(
    classes: Labels, reference_class: str | None = None, positive_class: str | None = None
) -> tuple[tuple[int, ...], Decision]:
    """Chooses the reference class, and the positive one.

    The reference is the class that was named, or else one with a name like a control's, or else the
    largest; of equals, the first. The positive class is the one that was named, or else the last by
    that same rule.

    Parameters
    ----------
    classes
        The outcome.
    reference_class, positive_class
        The actions' parameters.

    Returns
    -------
    order : tuple of int
        The codes of all classes, with the positive one first and the reference last.
    decision : Decision
    """
    names, sizes = classes.names, classes.sizes
    named = {"reference_class": reference_class, "positive_class": positive_class}
    for parameter, name in named.items():
        if name is not None:
            classes.code_of(name, parameter)
    if reference_class is not None and reference_class == positive_class:
        raise ValueError(
            f"`reference_class` and `positive_class` both name {reference_class!r}. Name two "
            "different classes, or leave one of them out."
        )

    def claim(name: str) -> tuple[bool, bool, bool, int]:
        return (
            name != reference_class,
            name == positive_class,
            not is_like_a_control(name),
            -sizes[name],
        )

    reference, *others, positive = sorted(names, key=claim)
    order = tuple(map(names.index, (positive, *sorted(others, key=names.index), reference)))
    if reference_class is not None:
        reason = "It was named."
    elif positive_class is not None and not others:
        reason = f"{positive_class!r} was named as the positive class."
    elif is_like_a_control(reference):
        reason = "It is named like a control."
    else:
        reason = "No class is named like a control, and none is larger."
    method = f"Differences were measured from the class {reference}."
    about = "The reference class"
    return order, Decision("reference", about, reference, reason, "`reference_class`", method)
