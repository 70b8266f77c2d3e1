"""CPython's parser. It is quick, but knows no syntax newer than the running Python's."""

from __future__ import annotations

import ast
import warnings

from leaklint.source.syntax.nodes import NotPython, end_of, placed, start_of

# Newer syntax is left to libcst, so that every Python gives the same tree.
_GRAMMAR = (3, 11)
_LOCATED = (ast.expr, ast.stmt, ast.arg, ast.keyword, ast.alias, ast.excepthandler, ast.pattern)


def parse(code: str, first_line: int) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(code, feature_version=_GRAMMAR)
    except SyntaxError as error:
        raise NotPython(error.msg, first_line + (error.lineno or 1) - 1) from None
    except (ValueError, RecursionError, MemoryError):
        raise NotPython("too complex to parse", first_line) from None
    if not code.isascii():
        _count_code_points(module, code)
    if first_line != 1:
        ast.increment_lineno(module, first_line - 1)
    return module.body


def _count_code_points(module: ast.Module, code: str) -> None:
    """CPython counts columns in bytes. Only nodes that span a line with wide characters move."""
    wide = {n: line.encode() for n, line in enumerate(code.split("\n"), 1) if not line.isascii()}

    def convert(line: int, column: int) -> tuple[int, int]:
        return line, len(wide[line][:column].decode(errors="ignore")) if line in wide else column

    pending: list[ast.AST] = [module]
    while pending:
        node = pending.pop()
        if isinstance(node, _LOCATED):
            start, end = start_of(node), end_of(node)
            decorated = bool(getattr(node, "decorator_list", None))
            if not decorated and wide.keys().isdisjoint(range(start[0], end[0] + 1)):
                continue
            placed(node, convert(*start), convert(*end))
        pending.extend(ast.iter_child_nodes(node))
