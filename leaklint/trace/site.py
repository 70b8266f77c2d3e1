"""Where in the user's code something happened."""

from __future__ import annotations

import ast
from typing import NamedTuple

from leaklint.diagnostic import Location
from leaklint.source.document import Cell


class Site(NamedTuple):
    """A node, the statement that holds it, and the call through which it was reached."""

    cell: Cell
    node: ast.expr | ast.stmt
    statement: ast.stmt
    caller: Site | None = None

    @property
    def code(self) -> str:
        return self.cell.code(self.node)

    @property
    def callers(self) -> list[Site]:
        """The calls that lead here, innermost first."""
        return [self.caller, *self.caller.callers] if self.caller else []

    def within(self, path: str) -> Site:
        """This place, or for code in an imported module the call in `path` that leads to it."""
        site = self
        while site.cell.path != path and site.caller is not None:
            site = site.caller
        return site

    def location(self, message: str = "") -> Location:
        node = self.node
        return Location(
            self.cell.path,
            self.cell.number,
            node.lineno,
            node.col_offset + 1,
            node.end_lineno or node.lineno,
            (node.end_col_offset or node.col_offset) + 1,
            message,
        )
