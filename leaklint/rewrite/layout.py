"""The lines around a statement: its indentation, its comments, and how long a new one may be."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from leaklint.diagnostic import Edit
from leaklint.rewrite.declined import Declined
from leaklint.rewrite.scopes import Statement
from leaklint.source.edits import apply_edits

LINE_LENGTH = 100

# Cell marks, and comments that speak to a tool, belong to their place and not to a statement.
_MARKER = re.compile(r"#\s*(%%|In\s*\[|COMMAND|MAGIC|!|-\*-|leaklint: ignore-file|<codecell>)")


def span(statement: Statement) -> tuple[int, int]:
    node = statement.node
    decorators = getattr(node, "decorator_list", ())
    return min(n.lineno for n in (node, *decorators)), node.end_lineno or node.lineno


def require_visible(statement: Statement) -> None:
    if hasattr(statement.node, "embedded"):
        raise Declined("the code stands inside a string that is passed to a magic")


def has_own_lines(statement: Statement) -> bool:
    node, lines = statement.node, statement.cell.lines
    if hasattr(node, "embedded") or node.lineno > len(lines):
        return False
    before = lines[node.lineno - 1][: node.col_offset]
    return not before.strip() and _rest(statement).lstrip(" \t;")[:1] in ("", "#")


def indentation(statement: Statement) -> str:
    """The indentation of a statement that has its lines to itself."""
    require_visible(statement)
    if not has_own_lines(statement):
        raise Declined(f"line {statement.node.lineno} holds more than one statement, or a magic")
    return statement.cell.lines[statement.node.lineno - 1][: statement.node.col_offset]


def _rest(statement: Statement) -> str:
    line = statement.cell.lines[span(statement)[1] - 1]
    return line[statement.node.end_col_offset :].rstrip("\r\n")


def trailing_comment(statement: Statement) -> str:
    """The comment after a statement, with the spaces before it."""
    rest = _rest(statement).lstrip(";")
    return rest.rstrip() if rest.strip().startswith("#") else ""


def comments_above(statement: Statement) -> list[str]:
    """The comment lines that stand right above a statement."""
    lines, first = statement.cell.lines, span(statement)[0] - 1
    position = statement.block.index(statement.node)
    floor = (statement.block[position - 1].end_lineno or 0) if position else 0
    found: list[str] = []
    for line in reversed(lines[floor:first]):
        text = line.strip()
        if not text.startswith("#") or _MARKER.match(text):
            break
        found.insert(0, text)
    return found


def edited_text(statement: Statement, edits: Sequence[Edit]) -> str:
    """A statement's lines and its comments, after edits that lie within or beside them."""
    indentation(statement)
    first, last = span(statement)
    above = first - len(comments_above(statement)) - 1
    moved = [replace(e, line=e.line - above, end_line=e.end_line - above) for e in edits]
    text = apply_edits("".join(statement.cell.lines[above:last]), moved)
    return re.sub(r"\r\n?", "\n", text).rstrip("\n")


def set_apart(edit: Edit, at: Statement, earlier: Sequence[Edit]) -> Edit:
    """An inserted definition, with the blank lines above it that the earlier edits leave out."""
    own = [other for other in earlier if other.cell == edit.cell]
    above = apply_edits("".join(at.cell.lines[: edit.line - 1]), own).replace("\r", "")
    blank = len(above) - len(above.rstrip("\n")) - 1
    wanted = 1 if at.node.col_offset else 2
    opens = not above.strip() or above.rstrip().endswith(":")
    return edit if opens else replace(edit, text="\n" * (wanted - blank) + edit.text)


def call_text(start: str, arguments: Sequence[str], indent: int, end: str, brackets: str) -> str:
    """`start(arguments)end`, on as few lines as fit."""
    joined = ", ".join(arguments)
    opening, closing = start + brackets[0], brackets[1] + end
    if "\n" not in joined:
        if indent + len(opening + joined + closing) <= LINE_LENGTH:
            return opening + joined + closing
        if indent + 4 + len(joined) <= LINE_LENGTH:
            return f"{opening}\n    {joined}\n{closing}"
    body = "".join("    " + given.replace("\n", "\n    ") + ",\n" for given in arguments)
    return f"{opening}\n{body}{closing}"
