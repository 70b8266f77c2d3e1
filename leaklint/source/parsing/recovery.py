"""Parses as much of a list of logical lines as is Python, and notes the rest.

Code that fails as a whole is parsed statement by statement. A compound statement that fails is
parsed as an outline, with `pass` for each block, and then its blocks in the same way. So a line is
parsed a few times at most, however many errors there are.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from leaklint.source.document import Unparsed
from leaklint.source.ipython.masking import PLACEHOLDER, Line
from leaklint.source.syntax.nodes import (
    NotPython,
    Parser,
    end_of,
    placed,
    positioned,
    replace_statements,
    start_of,
    unknown,
)

MERGE_CONFLICT = "merge-conflict marker"

_HEADER = re.compile(
    r"\s*(?:async\s+)?(if|elif|else|for|while|try|except|finally|with|def|class|match|case)\b"
    r"\s*(\w*)"
)
_CONTINUATIONS = ("elif", "else", "except", "finally")
_SOFT_KEYWORDS = ("match", "case")
_SELF_CONTAINED = ("if", "for", "while", "with", "def", "class")


@dataclass(frozen=True, slots=True)
class _Clause:
    """A simple statement, or a header with the decorators above it and the block below."""

    decorators: Sequence[Line]
    header: Line
    keyword: str
    block: Sequence[Line]

    @property
    def lines(self) -> list[Line]:
        return [*self.decorators, self.header, *self.block]


def recover(lines: Sequence[Line], parser: Parser) -> tuple[list[ast.stmt], list[Unparsed]]:
    recovery = _Recovery(parser)
    try:
        body = recovery.parse(lines)
    except NotPython:
        body = recovery.block(lines, outermost=True)
    return body, _merged(recovery.unparsed)


@dataclass
class _Recovery:
    parser: Parser
    unparsed: list[Unparsed] = field(default_factory=list)

    def parse(self, lines: Sequence[Line]) -> list[ast.stmt]:
        if not lines:
            return []
        first, column = lines[0].start
        pieces: list[str] = []
        number = first
        for line in lines:
            pieces += "\n" * (line.start[0] - number), line.code
            number = line.start[0] + line.code.count("\n")
        code = "".join(pieces) + "\n"
        if not column:
            return self.parser(code, first)
        wrapper, *rest = self.parser(f"with _:\n{code}", first - 1)
        assert isinstance(wrapper, ast.With)
        return wrapper.body + rest

    def block(self, lines: Sequence[Line], outermost: bool = False) -> list[ast.stmt]:
        body: list[ast.stmt] = []
        previous = None
        for clauses in _statements(lines):
            first = clauses[0].lines[0]
            aligned = (previous, lines[0].indent, 0)
            if previous is not None and first.indent not in aligned:
                self._note(first, "unexpected indentation")
            noted = len(self.unparsed)
            body += self._statement(clauses, outermost)
            # The remainder of a broken line, and the body of a cell magic, may be indented.
            sound = len(self.unparsed) == noted and first.code != PLACEHOLDER
            previous = first.indent if sound else None
        return body

    def _statement(self, clauses: list[_Clause], outermost: bool) -> list[ast.stmt]:
        try:
            if outermost and clauses[0].block:
                with suppress(NotPython):
                    return self.parse([line for clause in clauses for line in clause.lines])
            return self._outlined(clauses)
        except NotPython as error:
            begun = [clause for clause in clauses if clause.lines[0].start[0] <= error.line]
            blamed = (begun or clauses)[-1]
            return [
                statement
                for clause in clauses
                for statement in self._alone(clause, error if clause is blamed else None)
            ]

    def _outlined(self, clauses: list[_Clause]) -> list[ast.stmt]:
        if clauses[0].keyword == "match" and clauses[0].block:
            cases = list(_clauses(clauses[0].block))
            outline, clauses = [clauses[0].header], cases + clauses[1:]
        else:
            outline = []
        blocks: dict[tuple[int, int], Sequence[Line]] = {}
        for clause in clauses:
            outline += *clause.decorators, clause.header
            if clause.block:
                first = clause.block[0]
                margin = clause.header.code[: clause.header.start[1]] + " "
                outline.append(replace(first, code=f"{margin}pass"))
                blocks[first.start[0], len(margin)] = clause.block
        body = self.parse(outline)

        def fill(statement: ast.stmt) -> list[ast.stmt]:
            block = blocks.get(start_of(statement))
            return self._filled(block) if block else [statement]

        replace_statements(body, fill)
        return body

    def _filled(self, block: Sequence[Line]) -> list[ast.stmt]:
        return self.block(block) or [placed(ast.Pass(), block[0].start, block[-1].end)]

    def _alone(self, clause: _Clause, error: NotPython | None) -> list[ast.stmt]:
        """A clause of a statement whose outline fails. `error` is given to the one at fault."""
        if clause.decorators and error:
            for decorator in clause.decorators:
                if decorator.start[0] <= error.line <= decorator.end[0]:
                    self._note(decorator, error.reason)
                    return self._statement([replace(clause, decorators=())], False)
        if error is None and clause.keyword in _SELF_CONTAINED:
            return self._statement([clause], False)
        if error:
            self._note(clause.header, error.reason)
        return [_stand_in(clause, self._filled(clause.block))] if clause.block else []

    def _note(self, line: Line, reason: str) -> None:
        if line.code.startswith(("<<<<<<<", ">>>>>>>")):
            reason = MERGE_CONFLICT
        (first, column), (last, end_column) = line.start, line.end
        self.unparsed.append(Unparsed(first, column + 1, last, end_column + 1, reason))


def _stand_in(clause: _Clause, body: list[ast.stmt]) -> ast.stmt:
    """A block whose header is lost keeps its own scope, or runs on an unknown condition."""
    header = clause.header
    named = _HEADER.match(header.code)
    name = (named and named[2]) or "_"
    statement: ast.stmt
    if clause.keyword in ("def", "class"):
        outline = "def _(*args, **kwargs): 0" if clause.keyword == "def" else "class _: 0"
        statement = ast.parse(outline).body[0]
        for node in positioned(statement):
            placed(node, header.start, header.end)
        vars(statement).update(name=name, body=body)
    else:
        statement = ast.If(unknown(header.start, header.end), body, [])
    return placed(statement, header.start, end_of(body[-1]))


def _statements(lines: Sequence[Line]) -> Iterator[list[_Clause]]:
    clauses: list[_Clause] = []
    for clause in _clauses(lines):
        if clauses and not (
            clause.keyword in _CONTINUATIONS
            and clauses[0].keyword
            and clause.header.indent == clauses[0].header.indent
        ):
            yield clauses
            clauses = []
        clauses.append(clause)
    if clauses:
        yield clauses


def _clauses(lines: Sequence[Line]) -> Iterator[_Clause]:
    first = 0
    while first < len(lines):
        at = first
        while at + 1 < len(lines) and lines[at].code.lstrip().startswith("@"):
            at += 1
        if _keyword(lines[at]) not in ("def", "class"):
            yield from (_Clause((), line, "", ()) for line in lines[first:at])
            first = at
        header, keyword = lines[at], _keyword(lines[at])
        stop = at + 1
        while keyword and stop < len(lines) and lines[stop].indent > header.indent:
            stop += 1
        yield _Clause(lines[first:at], header, keyword, lines[at + 1 : stop])
        first = stop


def _keyword(line: Line) -> str:
    match = _HEADER.match(line.code)
    if match is None or (match[1] in _SOFT_KEYWORDS and not line.code.endswith(":")):
        return ""
    return match[1]


def _merged(unparsed: list[Unparsed]) -> list[Unparsed]:
    """Broken lines in a row, such as pasted output, are one stretch."""
    merged: list[Unparsed] = []
    for each in sorted(unparsed, key=lambda u: u.line):
        if merged and each.line <= merged[-1].end_line + 1:
            reason = each.reason if each.reason == MERGE_CONFLICT else merged[-1].reason
            merged[-1] = replace(
                merged[-1], end_line=each.end_line, end_column=each.end_column, reason=reason
            )
        else:
            merged.append(each)
    return merged
