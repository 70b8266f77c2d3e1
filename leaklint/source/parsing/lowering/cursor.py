"""A place in the text, moved forward as the tree is lowered in source order."""

from __future__ import annotations

import re

from leaklint.source.syntax.nodes import N, Position

# No node starts with any of these, so nobody has to step over them.
_FILLER = frozenset(" \t\f\n\\,:;=#")
_FILLERS = re.compile(r"(?:[ \t\f\n\\,:;=]+|#.*)*")


class Cursor:
    """Between nodes, it rests just after the last token, which is where a node ends."""

    __slots__ = ("line", "line_end", "line_start", "offset", "text")

    def __init__(self, code: str, first_line: int) -> None:
        self.text = code + "\n"
        self.offset = 0
        self.line = first_line
        self.line_start = 0
        self.line_end = self.text.index("\n")

    def start(self) -> Position:
        """Move to the first token of the next node."""
        offset = self.offset
        if self.text[offset] in _FILLER and (match := _FILLERS.match(self.text, offset)):
            self.offset = offset = match.end()
        if offset > self.line_end:
            self._catch_up()
        return self.line, offset - self.line_start

    def past(self, token: str) -> None:
        """Move past the next `token` outside comments. No string may lie in between."""
        text, offset = self.text, self.offset
        found = text.index(token, offset)
        while found != offset and (comment := text.find("#", offset, found)) >= 0:
            offset = text.index("\n", comment)
            found = text.index(token, offset)
        self.offset = found + len(token)

    def enter(self, token: str) -> Position:
        """Move past `token`, and tell where it started."""
        self.past(token)
        line, column = self.here()
        return line, column - len(token)

    def here(self) -> Position:
        if self.offset > self.line_end:
            self._catch_up()
        return self.line, self.offset - self.line_start

    def close(self, node: N, start: Position) -> N:
        """Make `node` reach from `start` to here."""
        if self.offset > self.line_end:
            self._catch_up()
        fields = node.__dict__
        fields["lineno"], fields["col_offset"] = start
        fields["end_lineno"] = self.line
        fields["end_col_offset"] = self.offset - self.line_start
        return node

    def _catch_up(self) -> None:
        while self.offset > self.line_end:
            self.line += 1
            self.line_start = self.line_end + 1
            self.line_end = self.text.index("\n", self.line_start)
