"""How to pick rows by position, which differs between a DataFrame and an array."""

from __future__ import annotations

import ast
from typing import Literal

from leaklint.rewrite.program import Program
from leaklint.trace.data import Data, TableType
from leaklint.trace.kinds import Container

Indexing = Literal["iloc", "brackets"]


def indexing(program: Program, node: ast.expr, data: Data | None) -> Indexing | None:
    """How rows are picked by position from `node`, which holds `data`, if that is sure."""
    if data is None:
        return None
    # A function's parameter may hold a frame in one call and an array in the next.
    ways = {
        indexing_of(table.type) if table.frame or table.type.library != "pandas" else None
        for table in (data, *program.tables(node))
    }
    return ways.pop() if len(ways) == 1 else None


def indexing_of(kind: TableType) -> Indexing | None:
    if kind.library == "pandas":
        return "iloc"
    by_brackets = kind.library == "numpy" or kind.container in (Container.ARRAY, Container.SPARSE)
    return "brackets" if by_brackets else None
