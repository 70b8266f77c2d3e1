"""Names a finding by its code instead of its position.

A fingerprint has two parts. The first stands for the rule, the statement, and which of several
equal statements it is; the second for the file. A baseline keeps only the first part, under a path
of its own, so that it does not depend on the folder from which leaklint is run.
"""

from __future__ import annotations

import ast
import hashlib
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from leaklint.source.syntax.walking import walk

if TYPE_CHECKING:
    from leaklint.source.document import Cell
    from leaklint.trace.site import Site

_LOCAL_DIGITS = 20
_NAMED_BY_KIND = (ast.Call, ast.Subscript, ast.operator, ast.unaryop, ast.cmpop)


def fingerprint(code: str, shape: str, occurrence: int, path: str) -> str:
    local = _digest(code, shape, occurrence)[:_LOCAL_DIGITS]
    return local + _digest(local, path)[:12]


def local_part(fingerprint: str) -> str:
    return fingerprint[:_LOCAL_DIGITS]


def shape_of(site: Site) -> str:
    """The code at `site`, without the layout, comments and quotes that a formatter changes."""
    compound = getattr(site.statement, "body", None) or isinstance(site.statement, ast.Match)
    nodes = [site.node] if compound else [site.statement, site.node]
    words = [word for node in nodes for word in _words(node)]
    # Code that could not be parsed has no tree to speak of.
    return " ".join(words) if words else "".join(site.code.split())


def copies_before(site: Site, cells: Iterable[Cell]) -> int:
    """How often the code at `site` stands earlier in its file.

    A program sees only some of the findings in a module, so counting those would not do.
    """
    shape, start = shape_of(site), (site.cell.number or 0, site.node.lineno, site.node.col_offset)
    return sum(
        type(node) is type(site.node)
        and isinstance(node, ast.expr | ast.stmt)
        and (cell.number or 0, node.lineno, node.col_offset) < start
        and shape_of(site._replace(cell=cell, node=node, statement=statement)) == shape
        for cell in {c.number: c for c in cells if c.path == site.cell.path}.values()
        for statement in walk(ast.Module(list(cell.body), []))
        if isinstance(statement, type(site.statement))
        for node in walk(statement)
    )


def _words(root: ast.AST) -> Iterator[str]:
    # `ast.dump` recurses, and its output differs from one Python to the next.
    for node in walk(root):
        if type(node) is ast.Name:
            yield node.id
        elif type(node) is ast.Attribute:
            yield node.attr
        elif type(node) is ast.keyword and node.arg:
            yield node.arg
        elif type(node) is ast.Constant and node.value not in (None, ...):
            yield hex(node.value) if isinstance(node.value, int) else ascii(node.value)
        elif isinstance(node, _NAMED_BY_KIND):
            yield type(node).__name__


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
