"""Numbers as people type them: with units, decimal commas, or marks between the thousands."""

import re
from collections.abc import Collection

from q2_patterns.runtime.messages import some_of

DAYS_IN = {"hour": 1 / 24, "day": 1.0, "week": 7.0, "month": 30.44, "year": 365.25}
_SPELLINGS = {
    "hour": "h|hrs?|hours?",
    "day": "d|days?",
    "week": "w|wks?|weeks?",
    "month": "mos?|months?",
    "year": r"y|yo|yrs?|years?([ _]old)?",
}
# Only known units count, so that a well such as '12B' stays a name.
_UNIT = "|".join(
    [*_SPELLINGS.values(), r"%|°\s?[cf]|[kmµμunp]?(g|l|m|mol)|cm|lbs?|ppm|mmhg|kcal|min|i?u"]
)
_NUMERAL = re.compile(
    r"(?P<digits>[-+−]?(\d{1,3}([\s'’]\d{3})+([.,]\d+)?|[.,]?\d+([.,]\d+)*)(e[-+]?\d{1,2})?)"
    rf"\s*(?P<unit>({_UNIT})(\s?/\s?[\w^²]+)*)?",
    re.IGNORECASE,
)
_PLAIN = re.compile(r"[-+]?(?!0\d)(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?", re.IGNORECASE)
_LIMIT = re.compile(r"[<>≤≥~]=?\s*\S.*|[\d.,]+\s*\+")
_WITH_THOUSANDS = {
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?"),
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?"),
}


class UnclearCells(ValueError):
    """Its message follows a column's name, and gives the remedy before the examples."""


def is_numeral(label: str) -> bool:
    """Whether a cell is one number, perhaps with its unit. A leading zero marks a code."""
    return bool(_NUMERAL.fullmatch(label)) and not re.match(r"0\d", label)


def is_limit(label: str) -> bool:
    """Whether a cell is like '<5', '<LOD' or '90+'."""
    return bool(_LIMIT.fullmatch(label))


def are_plain_numbers(labels: Collection[str]) -> bool:
    """Whether QIIME 2 would have taken the cells for numbers, and none has a leading zero.

    Parameters
    ----------
    labels
        The different cells of a column.

    Returns
    -------
    bool
    """
    return all(map(_PLAIN.fullmatch, labels))


def time_unit(word: str) -> str | None:
    """The key of `DAYS_IN` that a word such as 'wks' stands for."""
    return next((unit for unit, ways in _SPELLINGS.items() if re.fullmatch(ways, word)), None)


def read_numerals(labels: Collection[str]) -> tuple[dict[str, float], str]:
    """Reads the cells of one column together, since each shows what a comma means in the others.

    Parameters
    ----------
    labels
        The column's different cells.

    Returns
    -------
    numbers : dict
        By cell.
    unit : str
        Empty if there is none.

    Raises
    ------
    UnclearCells
        If a cell is no number, the units differ, or a comma could mean two things.
    """
    parts = {label: found for label in labels if (found := _NUMERAL.fullmatch(label))}
    if others := sorted(set(labels) - set(parts)):
        instead = ", such as the limit for '<5'," if any(map(is_limit, others)) else ""
        raise UnclearCells(
            f"must hold numbers. Write a plain number{instead} or a blank in place of "
            f"{some_of(others)}."
        )
    spelled = {re.sub(r"\s(?!old)", "", p["unit"].lower()) for p in parts.values() if p["unit"]}
    units = sorted({time_unit(unit) or unit for unit in spelled})
    if len(units) > 1:
        raise UnclearCells(f"mixes units. Write all its numbers in one: it has {some_of(units)}.")
    digits = {
        label: re.sub(r"[\s'’]", "", part["digits"]).replace("−", "-")
        for label, part in parts.items()
    }
    mark = _thousands_mark(list(digits.values()))
    numbers = {
        label: float(text.replace(mark, "").replace(",", ".")) for label, text in digits.items()
    }
    return numbers, "".join(units)


def _thousands_mark(cells: list[str]) -> str:
    """The mark between the thousands, or '' if commas and points are all decimal."""
    can_part = {
        mark: all(pattern.fullmatch(cell) for cell in cells if mark in cell)
        for mark, pattern in _WITH_THOUSANDS.items()
    }
    with_two = [cell for cell in cells if len(re.findall("[.,]", cell)) > 1]
    with_comma = [cell for cell in cells if "," in cell]
    if with_two:
        mark = re.findall("[.,]", with_two[0])[0]
        if can_part[mark] and all(mark in cell for cell in with_two):
            return mark
    elif not with_comma:
        return ""
    elif not can_part[","]:
        # Beside decimal commas, '1.234' could be either.
        if not any(map(_WITH_THOUSANDS["."].fullmatch, cells)):
            return ""
    elif any(abs(float(cell)) >= 100 for cell in cells if "," not in cell):
        return ","  # Hundreds lead up to '1,234'.
    raise UnclearCells(
        "has marks that may be decimal or part the thousands. Write plain numbers with a decimal "
        f"point in place of {some_of(sorted(with_two or with_comma))}."
    )
