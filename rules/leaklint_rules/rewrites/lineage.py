"""What decided which rows a table has, and in what order.

The trace knows which rows may overlap. Picking rows by position asks for more: the very same rows
in the very same order, which `dropna` or a merge changes without a trace.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from leaklint.api import Data, Trace, ValueKind
from leaklint.rewrite import (
    Mention,
    Program,
    Statement,
    argument,
    keyword,
    last_name,
    literal,
    root_name,
    walk,
)

REORDERS = frozenset(
    {"sort_values", "sort_index", "sort", "sorted", "shuffle", "permutation", "sample", "reindex"}
    | {"merge", "merge_asof", "groupby", "take", "nlargest", "nsmallest", "flip", "resample"}
    | {"fit_resample", "fit_sample", "melt", "pivot", "pivot_table", "unstack", "explode"}
)
_FILTERS = ("dropna", "drop_duplicates", "query", "head", "tail", "delete", "unique", "filter")
STACKS = ("concat", "concatenate", "vstack", "append")


def spine(program: Program, roots: Iterable[ast.expr]) -> dict[Mention, list[ast.Name]]:
    """The bindings of the tables that `roots` were made from, with the loads on the way."""
    found: dict[Mention, list[ast.Name]] = {}
    waiting: list[ast.AST] = list(roots)
    while waiting:
        for name in program.free_names(waiting.pop()):
            if not holds_table(program, name):
                continue
            for binding in program.bindings(name.id, program.statement(name)):
                if binding not in found and (made := _making(program, binding)):
                    waiting.append(made)
                found.setdefault(binding, []).append(name)
    return found


def holds_table(program: Program, name: ast.Name) -> bool:
    unknown = any(value.category == ValueKind.TABLE for value in program.described(name))
    return unknown or bool(program.tables(name))


def _making(program: Program, binding: Mention) -> ast.expr | None:
    node = binding.statement.node
    if isinstance(node, ast.For):
        return node.iter
    whole = node.value if isinstance(node, ast.Assign | ast.AugAssign) else None
    return program.assigned(binding) or whole


def row_changes(program: Program, table: ast.expr) -> set[ast.Call]:
    """The calls that added, removed or moved rows on the way to `table`."""
    known = program.trace.remember(_known_changes)
    parts: set[ast.expr | ast.stmt] = {table}
    for binding, loads in spine(program, [table]).items():
        parts.update(filter(None, [_making(program, binding)]))
        for at in set(map(program.statement, loads)):
            changes = program.changes(binding.name, binding.statement, at)
            parts.update(change.statement.node for change in changes)
    for part in parts - known.keys():
        calls = _calls(program, part) if isinstance(part, ast.expr) else _in_place(program, part)
        known[part] = list(calls)
    return {call for part in parts for call in known[part]}


def _known_changes(trace: Trace) -> dict[ast.AST, list[ast.Call]]:
    """Filled as the file's statements are looked into, so that each is walked once."""
    return {}


def has_labels(program: Program, table: ast.Name) -> bool:
    """Whether the code on the way to a table gave it an index of its own."""
    statements = set()
    for binding, loads in spine(program, [table]).items():
        statements.add(binding.statement)
        for load in loads:
            changes = program.changes(binding.name, binding.statement, program.statement(load))
            statements.update(change.statement for change in changes)
    calls = [n for s in statements for n in walk(s.node) if isinstance(n, ast.Call)]
    statements.update(filter(None, map(program.helper, calls)))
    return any(
        last_name(node) == "set_index"
        or (isinstance(node, ast.keyword) and node.arg in ("index_col", "index"))
        or (
            isinstance(node, ast.Attribute)
            and node.attr == "index"
            and isinstance(node.ctx, ast.Store)
        )
        for statement in statements
        for node in walk(statement.node)
    )


def changed_elsewhere(program: Program, data: Data, start: Statement, end: Statement) -> bool:
    """Whether these rows may change in place between two statements, under any name."""
    for call in program.trace.remember(_all_in_place):
        at = program.statement(call)
        if start.number <= at.number < end.number or at.scope is not end.scope:
            tables = program.tables(root_name(call))
            if any(table.rows.sources & data.rows.sources for table in tables):
                return True
    return False


def _all_in_place(trace: Trace) -> list[ast.Call]:
    program = trace.remember(Program)
    plain = (s.node for s in program.statements if isinstance(s.node, ast.Expr))
    return [node.value for node in plain if isinstance(node.value, ast.Call) and _acts(node.value)]


def _acts(call: ast.Call) -> bool:
    return _changes_rows(call) and (bool(keyword(call, "inplace")) or last_name(call) == "shuffle")


def _in_place(program: Program, statement: ast.stmt, depth: int = 0) -> Iterator[ast.Call]:
    for node in walk(statement):
        if isinstance(node, ast.Call):
            if _acts(node):
                yield node
            elif depth < 4 and (helper := program.helper(node)):
                yield from _in_place(program, helper.node, depth + 1)


def _calls(program: Program, root: ast.expr, depth: int = 0) -> Iterator[ast.Call]:
    """The calls in an expression that change rows, and those that its helpers return through."""
    for node in walk(root):
        if not isinstance(node, ast.Call):
            continue
        if _changes_rows(node):
            yield node
        elif depth < 4 and (helper := program.helper(node)):
            yield from _in_place(program, helper.node)
            for inner in program.statements[helper.number + 1 : helper.last + 1]:
                match inner.node:
                    case (
                        ast.Return(value=ast.expr() as value)
                        | ast.Assign(targets=[ast.Name() | ast.Tuple()], value=value)
                    ):
                        yield from _calls(program, value, depth + 1)


def _changes_rows(call: ast.Call) -> bool:
    name = last_name(call)
    sideways = literal(argument(call, 1 if name in ("drop", *STACKS) else None, "axis"))
    if sideways in (1, -1, "columns") or (name == "drop" and keyword(call, "columns")):
        return name == "drop" and keyword(call, "index") is not None
    if name == "join":
        return keyword(call, "on", "how") is not None
    return name in REORDERS or name in ("drop", *_FILTERS, *STACKS)
