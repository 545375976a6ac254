"""python -m benchmarks.mutation SOURCE... --tests TEST...: which breakages would the tests miss?

Each mutant changes one operator or number of a source file, in memory, and is printed if the tests
still pass. The usual tools start Python anew for each mutant or pass over dataclasses; here the
libraries are imported once and each mutant is a fork, which takes a second and not ten.
"""

import argparse
import ast
import importlib
import os
import random
import signal
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path

import pytest

LIBRARIES = ("biom", "hypothesis", "numba", "qiime2", "scipy.stats", "skbio", "sklearn.metrics")
SECONDS_FOR_A_MUTANT = 120
SWAPS = {
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult, ast.Pow: ast.Mult,
    ast.And: ast.Or, ast.Or: ast.And, ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitAnd,
    ast.Lt: ast.GtE, ast.LtE: ast.Gt, ast.Gt: ast.LtE, ast.GtE: ast.Lt,
    ast.Eq: ast.NotEq, ast.NotEq: ast.Eq,
}  # fmt: skip


def mutate(node: ast.AST) -> bool:
    """Breaks the node in place, if it is of a kind that can be broken."""
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp) and type(node.op) in SWAPS:
        node.op = SWAPS[type(node.op)]()
    elif isinstance(node, ast.Compare) and type(node.ops[0]) in SWAPS:
        node.ops[0] = SWAPS[type(node.ops[0])]()
    elif isinstance(node, ast.Constant) and type(node.value) is float and node.value > 1e-4:
        node.value /= 2
    elif isinstance(node, ast.Name) and node.id in ("min", "max"):
        node.id = "max" if node.id == "min" else "min"
    else:
        return False
    return True


def nodes_of(tree: ast.AST) -> list[ast.AST]:
    """Without annotations, whose `|` decides nothing."""
    hints = [getattr(n, name, None) for n in ast.walk(tree) for name in ("annotation", "returns")]
    in_hints = {id(node) for hint in hints if hint for node in ast.walk(hint)}
    return [node for node in ast.walk(tree) if id(node) not in in_hints]


def passes(path: Path, tree: ast.Module, tests: list[str]) -> bool:
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    signal.alarm(SECONDS_FOR_A_MUTANT)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
    unchanged = SourceFileLoader.get_code

    def get_code(loader, name):
        is_ours = Path(loader.path) == path.resolve()
        return compile(tree, loader.path, "exec") if is_ours else unchanged(loader, name)

    SourceFileLoader.get_code = get_code
    os._exit(pytest.main(["-x", "-q", "--tb=no", "-p", "no:cacheprovider", *tests]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path)
    parser.add_argument("--tests", nargs="+", required=True)
    parser.add_argument("--share", type=float, default=1.0, help="of the mutants to try")
    given = parser.parse_args()
    for library in LIBRARIES:
        importlib.import_module(library)
    for path in given.sources:
        source, tried, survived = path.read_text(encoding="utf-8"), 0, 0
        if not passes(path, ast.parse(source), given.tests):
            sys.exit("The tests fail without any mutant.")
        for place in range(len(nodes_of(ast.parse(source)))):
            tree = ast.parse(source)
            node = nodes_of(tree)[place]
            if mutate(node) and random.Random(place).random() < given.share:
                tried += 1
                if passes(path, tree, given.tests):
                    survived += 1
                    print(f"{path}:{node.lineno}: {ast.unparse(node)[:100]}", flush=True)
        print(f"{path}: {survived} of {tried} mutants survived", flush=True)


if __name__ == "__main__":
    main()
