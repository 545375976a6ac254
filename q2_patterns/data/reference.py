"""The one rule for the class that the others are measured from."""

import re
from collections.abc import Collection

from q2_patterns.data.decisions import Decision
from q2_patterns.data.headings import words_of
from q2_patterns.data.labels import Labels, natural_order

# These patterns are for names in lower case, with spaces between their words.
_CONTROL = re.compile(
    r"\b(controls?|ctrl?|ctl|healthy|placebo|vehicle|sham|baseline|untreated|unaffected|uninfected"
    r"|unexposed|wild ?type|wt|h[cv]|normal|^(con|ck)$)\d*\b"
)
_NO_CONTROL = re.compile(r"\b((non|not|un) (healthy|normal|control)|poor(ly)?|gram|triple)\b")
_ABSENCE = re.compile(
    r"(.* )?(neg(ative)?|never|naive)( .*)?|(no|not|without|before)( .*)?|.* free"
    r"|none|n|nc|false|absent|unchecked|pre|ref(erence)?|lean|chow|normotensive"
    r"|pre ?(treat|op\b|operat|interv|therap|dos|expos|abx|antibio|fmt|surg|transplant).*"
)
_ZERO = re.compile(r"[^\d<>]*0+([.,]0+)?(?![.,]?\d)[^\d]*")
_OF_THE_LAB = re.compile(
    r"(.* )?(blanks?|ntc|mock|qc|(neg(ative)?|pos(itive)?|extraction|pcr|kit|reagent|template) "
    r"(controls?|ctrl))( .*)?"
)
# How strongly a name suggests the reference. Each word such as 'control' adds to the last.
_NO_CLAIM, _LAB_CLAIM, _ABSENCE_CLAIM, _CONTROL_CLAIM = range(4)


def _spaced(name: str) -> str:
    return " ".join(words_of(name))


def _claim(name: str, sizes: dict[str, int]) -> int:
    """Readers expect a change to be measured from 'control', or else from 'no' or 'day 0'."""
    text, others = _spaced(name), [_spaced(other) for other in sizes if other != name]
    if _OF_THE_LAB.fullmatch(text):
        # In a feeding or infection trial, 'negative control' and 'mock' are arms of full size.
        is_arm = bool(re.search("neg|mock", text)) and 2 * sizes[name] > max(sizes.values())
        return _LAB_CLAIM if is_arm else _NO_CLAIM
    if _NO_CONTROL.search(text):
        return _NO_CLAIM
    if words := _CONTROL.findall(text):
        return _ABSENCE_CLAIM if "disease" in text else _CONTROL_CLAIM + len(words) - 1
    if text in ("n", "no", "nc") and {"s", "se", "dk", "fi", "sc", "ny", "ca"} & set(others):
        return _NO_CLAIM  # North, Norway and North Carolina.
    is_absence = _ABSENCE.fullmatch(text) or _ZERO.fullmatch(name) or _is_opposite(text, others)
    return _ABSENCE_CLAIM if is_absence else _NO_CLAIM


def _is_opposite(text: str, others: Collection[str]) -> bool:
    """As 'non-smoker' and 'premenopausal' are, and 'non-alcoholic fatty liver' is not."""
    joined = [other.replace(" ", "") for other in others]
    if text.startswith("pre"):
        return "post" + text[3:].replace(" ", "") in joined
    rest = text.removeprefix("non").strip()
    return text.startswith("non") and (" " not in rest or rest.replace(" ", "") in joined)


def order_classes(
    classes: Labels, reference_class: str | None = None, positive_class: str | None = None
) -> tuple[tuple[int, ...], Decision]:
    """Chooses the reference class, and the positive one.

    The reference is the class that was named, or else one with a name like a control's, or else the
    largest; of equals, the first in their natural order. The positive class is the one that was
    named, or else the last by that same rule that is no laboratory blank.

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

    claims = {name: _claim(name, sizes) for name in names}
    ranked = sorted(natural_order(names), key=lambda name: (-claims[name], -sizes[name]))
    reference = reference_class or next(name for name in ranked if name != positive_class)
    ranked.remove(reference)
    cases = [name for name in ranked if not _OF_THE_LAB.fullmatch(_spaced(name))]
    positive = positive_class or (cases or ranked)[-1]
    others = [name for name in ranked if name != positive]
    order = tuple(map(names.index, (positive, *sorted(others, key=names.index), reference)))
    if reference_class is not None:
        reason = "It was named."
    elif positive_class is not None and not others:
        reason = f"{positive_class!r} was named as the positive class."
    elif claims[reference]:
        reason = "It is named like a control."
    elif positive_class is not None:
        reason = "No other name marks a control, and beside the positive class none is larger."
    elif any(sizes[name] == sizes[reference] for name in ranked):
        reason = "No name marks a control, and it comes first among the largest classes."
    else:
        reason = "No name marks a control, and it is the largest class."
    method = f"The class “{reference}” was the reference."
    about = "The reference class"
    return order, Decision("reference", about, reference, reason, "`reference_class`", method)
