"""The mutants of one Python file."""

import ast
from collections.abc import Container, Iterator
from re import Pattern
from typing import NamedTuple

Node = ast.expr | ast.stmt | ast.keyword

_SWAPPED: dict[type[ast.cmpop], type[ast.cmpop]] = {
    **{ast.Eq: ast.NotEq, ast.Is: ast.IsNot, ast.In: ast.NotIn, ast.Lt: ast.GtE, ast.Gt: ast.LtE},
    **{ast.NotEq: ast.Eq, ast.IsNot: ast.Is, ast.NotIn: ast.In, ast.GtE: ast.Lt, ast.LtE: ast.Gt},
}


class Mutant(NamedTuple):
    file: str
    function: str
    node: Node
    replacement: str

    def applied_to(self, source: bytes) -> bytes:
        """Python counts columns in bytes."""
        lines, node = source.splitlines(keepends=True), self.node
        assert node.end_lineno
        before = [*lines[: node.lineno - 1], lines[node.lineno - 1][: node.col_offset]]
        after = [lines[node.end_lineno - 1][node.end_col_offset :], *lines[node.end_lineno :]]
        return b"".join([*before, self.replacement.encode(), *after])

    def __str__(self) -> str:
        old = " ".join(ast.unparse(self.node).split())
        return f"{self.file}:{self.node.lineno} in {self.function}: {old[:90]} → {self.replacement[:90]}"


def mutants_of(file: str, source: bytes, lines_run: Container[int], scope: Pattern[str]) -> Iterator[Mutant]:
    """`scope` picks the functions, each of which is spelt as `file:outer.inner`."""

    def walk(node: ast.AST, names: tuple[str, ...]) -> Iterator[Mutant]:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield from (each for statement in node.body for each in walk(statement, (*names, node.name)))
        elif not _only_logs(node):
            if names and scope.search(f"{file}:{'.'.join(names)}"):
                edits = ((old, new) for old, new in _edits(node) if old.lineno in lines_run)
                yield from (Mutant(file, ".".join(names), old, new) for old, new in edits)
            yield from (each for child in ast.iter_child_nodes(node) for each in walk(child, names))

    return walk(ast.parse(source), ())


def _only_logs(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and ast.unparse(node).startswith("logger.")


def _edits(node: ast.AST) -> Iterator[tuple[Node, str]]:
    """Each negates a condition, swaps a comparison, empties an argument or drops a statement."""
    match node:
        case ast.If(test=test) | ast.IfExp(test=test) if not isinstance(test, ast.Compare):
            yield test, f"(not ({ast.unparse(test)}))"
        case ast.Compare(left=left, ops=[operator], comparators=right):
            yield node, f"({ast.unparse(ast.Compare(left, [_SWAPPED[type(operator)]()], right))})"
        case ast.keyword(arg=str(name), value=value) if ast.unparse(value) not in ("None", "False"):
            yield node, f"{name}=None"
        case ast.Expr(value=ast.Call() | ast.Await()) | ast.AugAssign():
            yield node, "pass"
        case ast.Assign(targets=[ast.Attribute() | ast.Subscript()]):
            yield node, "pass"
