"""Keeps the parameters and returns of a marimo notebook's cells true to their edited bodies."""

from __future__ import annotations

import ast
import symtable
from collections import Counter
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from leaklint.diagnostic import Edit
from leaklint.rewrite.declined import Declined
from leaklint.source.document import Cell
from leaklint.source.edits import apply_edits
from leaklint.source.parsing.marimo import CellFunction, is_cell


def rewired(script: Cell, edits: Sequence[Edit]) -> list[Edit]:
    """The further edits that `edits` call for."""
    try:
        before, after = (_cells(text) for text in (script.text, apply_edits(script.text, edits)))
        old, new = (list(map(_names, cells)) for cells in (before, after))
    except SyntaxError:
        raise Declined("the cells of the marimo notebook could not be read") from None
    times, earlier = (Counter(n for defined, _ in names for n in defined) for names in (new, old))
    if twice := [name for name in times if times[name] > max(earlier[name], 1)]:
        raise Declined(f"two cells would define `{min(twice)}`, which marimo forbids")
    makers = {name: number for number, (defined, _) in enumerate(new) for name in defined}
    needs = [read & makers.keys() for _, read in new]
    try:
        TopologicalSorter({n: map(makers.get, read) for n, read in enumerate(needs)}).prepare()
    except CycleError:
        raise Declined("the cells would depend on each other in a circle") from None
    used, was_used = set().union(*needs), set().union(*(read for _, read in old))
    found: list[Edit] = []
    for cell, (defined, _), read, (_, was_read) in zip(before, new, needs, old, strict=True):
        given = {parameter.arg for parameter in cell.args.args}
        if read != was_read & earlier.keys() and read != given:
            found.append(_parameters(script, cell, sorted(read)))
        last = cell.body[-1]
        returned = {node.id for node in ast.walk(last) if isinstance(node, ast.Name)}
        wanted = defined & (used | (returned - was_used))
        if isinstance(last, ast.Return) and wanted != returned:
            found.append(_return(script, last, sorted(wanted)))
    return found


def _cells(text: str) -> list[CellFunction]:
    body = ast.parse(text).body
    return [node for node in body if isinstance(node, CellFunction) and is_cell(node)]


def _names(cell: CellFunction) -> tuple[set[str], set[str]]:
    """What a cell defines for the others, and what it reads from outside."""
    body = cell.body[:-1] if isinstance(cell.body[-1], ast.Return) else cell.body
    lines = ast.unparse(ast.Module(body, [])).replace("\n", "\n ")
    table = symtable.symtable(f"async def cell():\n {lines or 'pass'}", "cell", "exec")
    [scope] = table.get_children()
    own = {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_local()}
    return {name for name in own if not name.startswith("_")}, set(_read_in(scope))


def _read_in(scope: symtable.SymbolTable) -> Iterator[str]:
    yield from (symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global())
    for inner in scope.get_children():
        yield from _read_in(inner)


def _parameters(script: Cell, cell: CellFunction, names: Sequence[str]) -> Edit:
    written = {parameter.arg: ast.unparse(parameter) for parameter in cell.args.args}
    start = script.lines[cell.lineno - 1].index("(") + 2
    header = range(cell.lineno, cell.body[0].lineno)
    end = next((n for n in header if "):" in script.lines[n - 1]), None)
    if end is None:
        raise Declined(f"the cell on line {cell.lineno} is not laid out as marimo writes it")
    text = ", ".join(written.get(name, name) for name in names)
    return Edit(None, cell.lineno, start, end, script.lines[end - 1].index("):") + 1, text)


def _return(script: Cell, last: ast.Return, names: Sequence[str]) -> Edit:
    text = f" ({names[0]},)" if len(names) == 1 else f" {', '.join(names)}".rstrip()
    end = last.end_lineno or last.lineno
    column = len(script.lines[end - 1].encode()[: last.end_col_offset].decode())
    return Edit(None, last.lineno, last.col_offset + len("return") + 1, end, column + 1, text)
