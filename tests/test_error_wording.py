"""Galaxy's history shows 255 characters of an error, so the remedy stands in the first 200.

Each `raise` is read from the source and filled in: a list of ids at its greatest length, and any
other value at a usual one. So the order is: what is wrong, what to do, and then the examples.
"""

import ast
import re
from pathlib import Path

import pytest

from q2_patterns.runtime.messages import MAX_EXAMPLE_LENGTH, MAX_EXAMPLES

ROOT = Path(__file__).parents[1]
SHOWN = 200
A_VALUE = "x" * 15
A_LIST = "#" * (MAX_EXAMPLES * MAX_EXAMPLE_LENGTH)
VERBS = (
    "add|ask|call|check|choose|collapse|combine|compute|correct|download|drop|fill|filter|fit|give|"
    "import|install|join|keep|leave|list|lower|make|mark|merge|name|pass|process|put|raise|recode|"
    "remove|rename|run|save|set|show|spell|take|train|try|unpack|upgrade|use|write"
)
# An instruction up to the end of its clause, or a statement of what would be right.
REMEDY = re.compile(
    rf"(?:(?:^|[.;:,?] |\bso |\bor )(?:{VERBS})\b|\b(?:must|needs?|takes)\b)[^.,;:(#]*",
    re.IGNORECASE,
)


def filled(node, lists):
    """The text of an expression. `lists` are the names that hold a list of ids."""
    if isinstance(node, ast.Constant):
        return str(node.value)
    if isinstance(node, ast.JoinedStr):
        return "".join(filled(part, lists) for part in node.values)
    if isinstance(node, ast.FormattedValue):
        return filled(node.value, lists)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return filled(node.left, lists) + filled(node.right, lists)
    if isinstance(node, ast.IfExp):
        return max(filled(node.body, lists), filled(node.orelse, lists), key=len)
    source = ast.unparse(node)
    if re.fullmatch(r"(\w+\.)?(fix|remedy|cure)", source, re.IGNORECASE):
        return "Give what the caller of this function says to give"
    return A_LIST if "some_of(" in source or source in lists else A_VALUE


def late_remedies(source):
    """The lines of the errors that can outrun what is shown before they have said what to do."""
    nodes = list(ast.walk(ast.parse(source)))
    assignments = [node for node in nodes if isinstance(node, ast.Assign)]
    lists = {ast.unparse(a.targets[0]) for a in assignments if "some_of(" in ast.unparse(a.value)}
    late = []
    for node in nodes:
        if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call) and node.exc.args:
            message = filled(node.exc.args[0], lists)
            remedy = REMEDY.search(message)
            if len(message) > SHOWN and not (remedy and remedy.end() <= SHOWN):
                late.append(node.lineno)
    return late


@pytest.mark.parametrize(
    ("message", "is_late"),
    [
        ("The table lacks {some_of(ids)}. Give the whole table.", True),
        ("The table lacks {shown}. Give the whole table.", True),
        ("The table lacks features. Give the whole table. It lacks {some_of(ids)}.", False),
        ("It is so. " * 19 + "Give the whole table.", True),
        ("The table lacks {count} features.", False),
    ],
)
def test_the_reader_tells_a_late_remedy_from_an_early_one(message, is_late):
    assert bool(late_remedies(f"shown = some_of(ids)\nraise ValueError(f{message!r})")) == is_late


@pytest.mark.parametrize("package", ["q2_patterns", "q2_nonlinear", "q2_propembed", "q2_rulemine"])
def test_every_error_gives_its_remedy_early(package):
    late = [
        f"{path.relative_to(ROOT)}:{line}"
        for path in sorted((ROOT / package).rglob("*.py"))
        for line in late_remedies(path.read_text(encoding="utf-8"))
    ]
    assert not late, "\n".join(late)
