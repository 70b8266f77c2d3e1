"""What magics mean, whether typed with `%` or exported as calls on `get_ipython()`."""

from __future__ import annotations

import ast
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import accumulate

from leaklint.source.document import Unparsed
from leaklint.source.ipython.masking import PYTHON_MAGICS, Magic
from leaklint.source.syntax.escapes import ESCAPE, split_literal, unescape
from leaklint.source.syntax.nodes import (
    STRING,
    Position,
    call,
    end_of,
    placed,
    positioned,
    start_of,
    unknown,
)
from leaklint.source.syntax.walking import walk

Reader = Callable[[str], tuple[list[ast.stmt], list[Unparsed]]]
Locate = Callable[[Position], Position]

# Stacked magics and the options of the profilers. Those in the class take a value.
_PREAMBLE = re.compile(
    rf"(?:[ \t]*(?:%(?:{'|'.join(map(re.escape, sorted(PYTHON_MAGICS)))})\b"
    r"|-[fslTDbiu][ \t]+[\w./-]+[ \t]|--?[a-zA-Z][\w-]*[ \t]+(?=[\w-])))*+[ \t]*"
)
_RUN_PATH = re.compile(
    r"""(?:\s*(?:-[Nbp]\s+\d\S*|-(?!m\b)\S+))*+\s*(?P<module>-m\s+)?"""
    r"""(?:"(?P<double>[^"]+)"|'(?P<single>[^']+)'|(?P<bare>\S+))"""
)
_LITERAL = re.compile(rf"[rRuU]?{STRING}")
_DATABRICKS_RUN = re.compile(r"^# MAGIC[ \t]+%run\b(?:\s*\n# MAGIC)*+(.*)", re.MULTILINE)
_COLAB_HEADER = "# Commented out IPython magic"
_COLAB_MAGIC = re.compile(
    rf"^(?:{_COLAB_HEADER}.*\n(?P<cell># %%.*(?:\n#.*)*)|(?P<line># %(?:time|run) .*))",
    re.MULTILINE,
)
# What these hold is no part of the notebook's program, so nothing is lost by leaving it out.
_OTHER_CELL_MAGICS = frozenset(
    {"bash", "sh", "cmd", "shell", "sx", "system", "script", "perl", "ruby", "R", "scala"}
    | {"sql", "bigquery", "html", "HTML", "js", "javascript", "latex", "markdown", "md", "svg"}
    | {"writefile", "file", "timeit", "configure"}
)


@dataclass
class Expansion:
    """Replaces the magics among the statements of `code`. `read` parses the code that they hold."""

    code: str
    masked: Mapping[Position, Magic]
    read: Reader
    unparsed: list[Unparsed] = field(default_factory=list)

    def expand(self, statement: ast.stmt) -> list[ast.stmt]:
        if not isinstance(statement, (ast.Expr, ast.Assign)):
            return [statement]
        if statement.value.lineno not in self._lines_of_magics:
            return [statement]
        start, end = start_of(statement.value), end_of(statement.value)
        if magic := self.masked.get(start):
            end = magic.end
            body = self._typed(magic, start)
        elif (exported := self._exported(statement.value)) is not None:
            body = exported
        else:
            return [statement]
        if isinstance(statement, ast.Expr):
            return body or [placed(ast.Pass(), start, end)]
        match body:
            case [*before, ast.Expr(value) as last]:
                statement.value = value
                if hasattr(last, "embedded"):
                    vars(statement)["embedded"] = True
            case _:
                before, statement.value = body, unknown(start, end)
        return [*before, placed(statement, start_of(statement), end)]

    def commented_out(self) -> Iterator[ast.stmt]:
        """The code of the magics that Colab's export turns into comments."""
        if _COLAB_HEADER not in self.code:
            return
        for match in _COLAB_MAGIC.finditer(self.code):
            above = bisect_left(self._line_starts, match.start("cell" if match["cell"] else "line"))
            code = "\n".join(line[2:] for line in (match["cell"] or match["line"]).split("\n"))
            yield from _as_embedded(self._inner(code, partial(_moved, above, len("# "))))

    def _typed(self, magic: Magic, start: Position) -> list[ast.stmt]:
        if magic.whole_cell:
            return _skipped(magic.name, magic.argument, start, magic.end)
        if magic.name == "run":
            return _run(magic.argument, start, magic.end)
        if magic.name not in PYTHON_MAGICS:
            return []
        line, column = magic.argument_start

        def locate(position: Position) -> Position:
            return line + position[0] - 1, position[1] + (column if position[0] == 1 else 0)

        return self._inner(_without_preamble(magic.argument), locate)

    def _exported(self, value: ast.expr) -> list[ast.stmt] | None:
        match value:
            case ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), method), arguments):
                texts = [a.value if isinstance(a, ast.Constant) else None for a in arguments]
            case _:
                return None
        match method, texts:
            case "run_cell_magic", [str(name), _, str(code)] if name in PYTHON_MAGICS:
                return self._embedded(code, code, arguments[-1])
            case "run_cell_magic", [str(name), _, str(code)]:
                return _skipped(name, code, start_of(value), end_of(value)) or None
            case "run_line_magic", [str(name), str(text)]:
                argument = text
            case "magic", [str(text)]:
                name = text.partition(" ")[0]
                argument, name = " " * len(name) + text[len(name) :], name.lstrip("%")
            case _:
                return None
        if name == "run":
            return _run(argument, start_of(value), end_of(value))
        if name in PYTHON_MAGICS:
            return self._embedded(_without_preamble(argument), text, arguments[-1])
        return None

    def _embedded(self, code: str, value: str, literal: ast.expr) -> list[ast.stmt]:
        """`code` is the literal's `value`, perhaps with a preamble blanked out."""
        places = self._places_in(literal)
        starts = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", value))]

        def locate(position: Position) -> Position:
            if len(places) != len(value) + 1:
                return start_of(literal)
            return places[min(starts[position[0] - 1] + position[1], len(value))]

        exact = len(places) == len(value) + 1
        return _as_embedded(self._inner(code, locate, None if exact else end_of(literal)))

    def _inner(self, code: str, locate: Locate, end: Position | None = None) -> list[ast.stmt]:
        body, unparsed = self.read(code)
        for node in positioned(ast.Module(body, [])):
            placed(node, locate(start_of(node)), end or locate(end_of(node)))
        for each in unparsed:
            line, column = locate((each.line, each.column - 1))
            last, end_column = end or locate((each.end_line, each.end_column - 1))
            self.unparsed.append(Unparsed(line, column + 1, last, end_column + 1, each.reason))
        return body

    def _places_in(self, literal: ast.expr) -> list[Position]:
        """Where each character of a single literal's value is written, and where the value ends."""
        (line, column), (last, end_column) = start_of(literal), end_of(literal)
        starts = self._line_starts
        text = self.code[starts[line - 1] + column : starts[last - 1] + end_column]
        if not _LITERAL.fullmatch(text):
            return []
        prefix, opening, content = split_literal(text)
        column += opening
        places: list[Position] = []
        offset = 0
        while offset < len(content):
            escape = None if "r" in prefix else ESCAPE.match(content, offset)
            written = escape[0] if escape else content[offset]
            places += [(line, column)] * (len(unescape(escape)) if escape else 1)
            line, column = (line + 1, 0) if written[-1] == "\n" else (line, column + len(written))
            offset += len(written)
        return [*places, (line, column)]

    @cached_property
    def _lines_of_magics(self) -> set[int]:
        lines = enumerate(self.code.split("\n"), 1)
        return {n for n, line in lines if "get_ipython" in line} | {n for n, _ in self.masked}

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.code.split("\n"))]


def databricks_runs(code: str) -> list[ast.stmt]:
    """A call for each `%run`, which Databricks exports as a comment."""
    runs: list[ast.stmt] = []
    line, counted = 1, 0
    for match in _DATABRICKS_RUN.finditer(code):
        line, counted = line + code.count("\n", counted, match.start()), match.start()
        end = line + match[0].count("\n"), len(match[0].rpartition("\n")[2])
        runs += _run(match[1], (line, 0), end)
    return runs


def _moved(lines: int, columns: int, position: Position) -> Position:
    return position[0] + lines, position[1] + columns


def _as_embedded(body: list[ast.stmt]) -> list[ast.stmt]:
    """Marks code that stands in a string or a comment, where no rewrite may touch it."""
    for node in walk(ast.Module(body, [])):
        if isinstance(node, ast.stmt):
            vars(node)["embedded"] = True
    return body


def _skipped(name: str, code: str, start: Position, end: Position) -> list[ast.stmt]:
    """A call that owns up to the body of an unknown cell magic, which may or may not be Python."""
    if name in PYTHON_MAGICS or name in _OTHER_CELL_MAGICS:
        return []
    return [_statement("__leaklint_skipped__", [name, code], start, end)]


def _statement(function: str, texts: list[str], start: Position, end: Position) -> ast.stmt:
    arguments: list[ast.expr] = [placed(ast.Constant(text), start, end) for text in texts]
    return placed(ast.Expr(call(function, arguments, start, end)), start, end)


def _without_preamble(argument: str) -> str:
    preamble = _PREAMBLE.match(argument)
    size = preamble.end() if preamble else 0
    return " " * size + argument[size:]


def _run(argument: str, start: Position, end: Position) -> list[ast.stmt]:
    match = _RUN_PATH.match(argument.replace("\\\n", " "))
    if match is None:
        return []
    path = match["double"] or match["single"] or match["bare"]
    if match["module"]:
        path = path.replace(".", "/") + ".py"
    return [_statement("__leaklint_run__", [path], start, end)]
