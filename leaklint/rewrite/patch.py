"""Collects the edits of one fix, in terms of nodes and statements."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from difflib import unified_diff
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

from leaklint.diagnostic import Edit, FileDiff, Fix
from leaklint.rewrite import definitions, imports, layout
from leaklint.rewrite.calls import keyword
from leaklint.rewrite.declined import Declined
from leaklint.rewrite.program import Program, Statement
from leaklint.rewrite.request import Request
from leaklint.rewrite.scopes import LexicalScope
from leaklint.source.document import Cell, split_lines
from leaklint.source.edits import apply_edits
from leaklint.source.syntax.walking import walk

if TYPE_CHECKING:
    from leaklint.trace.trace import Trace

Node = ast.expr | ast.stmt | ast.keyword
Position = tuple[int, int]
Recipe = Callable[["Patch"], object]

_EMPTIED = "# This now happens further down, where it learns from the training rows only."


def build_fix(trace: Trace, title: str, recipe: Recipe) -> Fix:
    """The fix that `recipe` writes, or one without edits that says why it declined."""
    patch = Patch(trace, title)
    try:
        recipe(patch)
        return patch.finish()
    except Declined as reason:
        return Fix(title, False, str(reason), ())


def attempt(trace: Trace, *recipes: tuple[str, Recipe], usual: int = -1) -> Fix:
    """The first fix that is applicable; or else a suggestion, or the `usual` way's refusal."""
    fixes = []
    for title, recipe in recipes:
        fixes.append(build_fix(trace, title, recipe))
        if fixes[-1].applicable:
            return fixes[-1]
    return next((fix for fix in fixes if fix.edits or fix.diffs), fixes[usual])


class Patch:
    """New statements are given without indentation, and take that of the place they go to."""

    def __init__(self, trace: Trace, title: str) -> None:
        self.trace, self.title = trace, title
        self.program = trace.remember(Program)
        self._imports: dict[LexicalScope, imports.Imports] = {}
        self._edits: dict[Edit, Statement] = {}
        """Each edit, and the statement that it changes or stands beside."""
        self._definitions: dict[Edit, Statement] = {}
        self._amended: dict[ast.expr, str] = {}
        self._locals: dict[tuple[str, int], str] = {}
        self._local_uses: Counter[tuple[str, Statement]] = Counter()
        self._removed: dict[Statement, int] = {}
        self._taken: set[str] = set()
        self._reason: str | None = None

    def fork(self) -> Patch:
        """A patch for a copy of some statements. It shares this one's names and imports."""
        other = Patch(self.trace, self.title)
        other._imports, other._taken, other._locals = self._imports, self._taken, self._locals
        return other

    def copies(self, fork: Patch, statements: Sequence[Statement]) -> list[str]:
        """The statements as `fork` leaves them. Its edits to others are made to the file itself."""
        fork._apply_amendments()
        edits: dict[Statement, list[Edit]] = {statement: [] for statement in statements}
        around = {n: each for each in statements for n in range(each.number, each.last + 1)}
        for edit, at in fork._edits.items():
            if at.number in around:
                edits[around[at.number]].append(edit)
            else:
                self._edits[edit] = at
        return [layout.edited_text(each, _in_order(own)) for each, own in edits.items()]

    def define(self, at: Statement, header: str, *blocks: str) -> None:
        """Put a function or a class before `at`. Its blocks may each have any indentation."""
        margin = layout.indentation(at)
        text = definitions.definition(header, blocks, margin, self.program.indent)
        line = layout.span(at)[0] - len(layout.comments_above(at))
        edit = Edit(self._cell(at), line, 1, line, 1, text + ("\n" if margin else "\n\n"))
        self._edits[edit] = self._definitions[edit] = at

    def once(self, comment: str) -> list[str]:
        """A comment, unless this fix has made it already."""
        made = comment in self._taken
        self._taken.add(comment)
        return [] if made else [comment]

    def doubt(self, reason: str) -> None:
        """Keep the edits as a suggestion that is not applied."""
        self._reason = self._reason or reason

    def fresh(self, name: str) -> str:
        """`name`, numbered if the file already uses it."""
        return self.fresh_group(name)[0]

    def local(self, name: str, at: Statement) -> str:
        """A fresh name for what only `at` reads, so that other statements can use it again."""
        self._local_uses[name, at] += 1
        key = name, self._local_uses[name, at]
        if key not in self._locals or self.program.is_marimo:
            self._locals[key] = self.fresh(name)
        return self._locals[key]

    def amend(self, node: ast.expr, text: str) -> None:
        """Replace a node, also where `code` later gives the text around it."""
        self._amended[node] = text

    def _apply_amendments(self) -> None:
        for node, text in self._amended.items():
            if not self.overwrites(node):
                self.replace(node, text)
        self._amended.clear()

    def fresh_group(self, *names: str) -> list[str]:
        """Several new names, all with the same number."""
        found = self.unused_group(*names)
        self.take(*found)
        return found

    def take(self, *names: str) -> None:
        self._taken.update(names)

    def spare_group(self, at: Statement, *names: str) -> list[str]:
        """Like `unused_group`, but names whose last use comes before `at` can serve again."""
        scope = at.scope
        uses = [
            m.statement
            for n in names
            for m in (*scope.bindings.get(n, ()), *self.program.loads(n, at))
        ]
        over = all(use.scope is scope and use.number < at.number for use in uses)
        free = uses and over and not (at.loops or self.program.is_marimo)
        return list(names) if free and self._taken.isdisjoint(names) else self.unused_group(*names)

    def unused(self, name: str) -> str:
        """What `fresh` would give, without taking it."""
        return self.unused_group(name)[0]

    def unused_group(self, *names: str) -> list[str]:
        found, number = list(names), 1
        while any(name in self.program.names or name in self._taken for name in found):
            number += 1
            found = [f"{name}_{number}" for name in names]
        return found

    def imported(self, dotted: str, at: Statement) -> str:
        """How the code at `at` can name a library's object. It is imported if need be."""
        return self._imports_of(at).name(dotted, at)

    def _imports_of(self, at: Statement) -> imports.Imports:
        if (top := at.scope.top) not in self._imports:
            self._imports[top] = imports.Imports(self.program, self.fresh, top)
        return self._imports[top]

    def _cell(self, at: Statement) -> int | None:
        """Until `finish`, the edits of other files stand in cells with negative numbers."""
        if self.program.is_own(at):
            return at.cell.number
        return -1 - list(self.program.modules).index(at.scope.top)

    def origin(self, node: ast.expr) -> str:
        """The dotted name that `node` was imported as, or an empty string."""
        return imports.origin(self.program, node)

    def code(self, node: Node, changes: Mapping[ast.expr, str] | None = None) -> str:
        """The user's text for a node, with other text for some of the nodes inside it."""
        statement = self.program.statement(node)
        layout.require_visible(statement)
        lines, pieces, done = statement.cell.lines, [], _start(node)
        amended = (
            {n: self._amended[n] for n in walk(node) if n in self._amended} if self._amended else {}
        )
        changed = {**amended, **(changes or {})}.items()
        for inner, text in sorted(changed, key=lambda item: (_start(item[0]), -len(item[1]))):
            if _start(inner) < done:
                continue
            pieces += [_between(lines, done, _start(inner)), text]
            done = _end(inner)
        text = "".join(pieces) + _between(lines, done, _end(node))
        # Continuation lines are indented again when the text is put into a new statement.
        margin = " " * statement.node.col_offset
        return re.sub(r"\r\n?", "\n", text).replace("\n" + margin, "\n")

    def operand(self, node: ast.expr) -> str:
        """The text of a node, in brackets if an attribute could not follow it otherwise."""
        plain = isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call)
        return self.code(node) if plain else f"({self.code(node)})"

    def quoted(self, text: str) -> str:
        """A string literal, in the quotes that the file prefers."""
        single, plain = self.program.prefers_single_quotes, repr(text)
        return plain if single or '"' in text or "'" in text else f'"{plain[1:-1]}"'

    def call(
        self,
        start: str,
        arguments: Sequence[str],
        at: Statement,
        end: str = "",
        *,
        margin: int = 0,
        brackets: str = "()",
    ) -> str:
        """The text of a call that stands `margin` further in than `at`, wrapped if it is long."""
        return layout.call_text(start, arguments, at.node.col_offset + margin, end, brackets)

    def fits(self, node: Node, text: str) -> bool:
        """Whether `text` can stand for `node` without making its line too long."""
        line = self.program.statement(node).cell.lines[node.lineno - 1].rstrip()
        length = len(line) - len(self.code(node).split("\n")[0]) + len(text)
        return "\n" not in text and length <= layout.LINE_LENGTH

    def replace(self, node: Node, text: str) -> None:
        self._splice(node, _start(node), _end(node), text)

    def insert_within(self, node: Node, offset: int, text: str) -> None:
        """Put text some characters after the start of a node."""
        self.replace_within(node, offset, offset, text)

    def replace_within(self, node: Node, start: int, end: int, text: str) -> None:
        """Replace some characters of a node's first line, counted from its start."""
        line, column = _start(node)
        self._splice(node, (line, column + start), (line, column + end), text)

    def prepend_items(self, first: ast.expr, texts: Sequence[str]) -> None:
        """Put items before the first in a list or a call, each on its own line if that one is."""
        at = self.program.statement(first)
        before = at.cell.lines[first.lineno - 1][: first.col_offset]
        extra = "" if before.strip() else before[at.node.col_offset :]
        between = ", " if before.strip() else ",\n"
        text = "".join(text + between for text in texts)
        self.insert_within(first, 0, text.replace("\n", "\n" + extra))

    def append(self, node: Node, text: str) -> None:
        self._splice(node, _end(node), _end(node), text)

    def add_parameter(self, function: Statement, text: str) -> None:
        """Give a function one more parameter, which has a default."""
        node = function.node
        assert isinstance(node, ast.FunctionDef)
        spec = node.args
        if spec.kwarg:
            line, column = spec.kwarg.lineno, spec.kwarg.col_offset
            place = line, function.cell.lines[line - 1].rindex("**", 0, column)
            self._splice(node, place, place, f"{text}, ")
            return
        listed = [*spec.posonlyargs, *spec.args, spec.vararg, *spec.kwonlyargs]
        given = [part for part in (*listed, *spec.defaults, *spec.kw_defaults) if part]
        if given:
            line, column = max((p.end_lineno or 0, p.end_col_offset or 0) for p in given)
        else:
            line, column = node.lineno, function.cell.lines[node.lineno - 1].index("(") + 1
        if spec.posonlyargs or re.match(r"\s*\)\s*[,)]", function.cell.lines[line - 1][column:]):
            raise Declined(f"`{node.name}` cannot be given one more parameter")
        self._splice(node, (line, column), (line, column), ", " * bool(given) + text)

    def rename_method(self, call: ast.Call, name: str) -> None:
        assert isinstance(call.func, ast.Attribute)
        line, column = _end(call.func)
        self._splice(call, (line, column - len(call.func.attr)), (line, column), name)

    def set_keywords(self, call: ast.Call, changes: Mapping[str, str | None]) -> None:
        """Set, add or (with `None`) drop keyword arguments. The call must keep its first one."""
        given: list[Node] = sorted([*call.args, *call.keywords], key=_start)
        added = []
        for name, text in changes.items():
            old = keyword(call, name)
            if old is None:
                added += [] if text is None else [f"{name}={text}"]
            elif text is not None:
                self.replace(old.value, text)
        dropped = [k for k in call.keywords if changes.get(k.arg or "", "") is None]
        for old in dropped:
            if added:
                self.replace(old, added.pop(0))
            else:
                self._drop_argument(given[given.index(old) - 1], old)
        if added:
            line, column = _end(call)
            last = self._outer_end(given[-1], call) if given else (line, column - 1)
            self._splice(call, last, last, ", " * bool(given) + ", ".join(added))

    def _drop_argument(self, previous: Node, old: ast.keyword) -> None:
        call = self.program.parent(old)
        assert isinstance(call, ast.Call)
        start, lines = self._outer_end(previous, call), self.program.statement(old).cell.lines
        if "#" in _between(lines, start, _start(old)):
            raise Declined(f"a comment stands among the arguments on line {old.lineno}")
        self._splice(old, start, self._outer_end(old, call), "")

    def _outer_end(self, given: Node, call: ast.Call) -> Position:
        """Where an argument ends, with any brackets of its own."""
        line, column = _end(given)
        text = self.program.statement(call).cell.lines[line - 1]
        while (match := re.match(r"\s*\)", text[column:])) and (
            (line, column + match.end()) < _end(call)
        ):
            column += match.end()
        return line, column

    def insert_before(self, at: Statement, *texts: str, above_comments: bool = True) -> None:
        if not texts:
            return
        indent = layout.indentation(at)
        if at.cell.lines[at.node.lineno - 1].lstrip().startswith("elif"):
            raise Declined("no statement can go before an `elif`")
        line = layout.span(at)[0] - (len(layout.comments_above(at)) if above_comments else 0)
        text = "".join(_indented(text, indent) + "\n" for text in texts)
        self._edits[Edit(self._cell(at), line, 1, line, 1, text)] = at

    def insert_after(self, at: Statement, *texts: str) -> None:
        indent, line = layout.indentation(at), layout.span(at)[1]
        text = "".join("\n" + _indented(text, indent) for text in texts)
        if line < len(at.cell.lines) or at.cell.text.endswith(("\n", "\r")):
            self._edits[Edit(self._cell(at), line + 1, 1, line + 1, 1, text[1:] + "\n")] = at
        else:
            column = len(at.cell.lines[-1]) + 1
            self._edits[Edit(self._cell(at), line, column, line, column, text)] = at

    def replace_statement(self, at: Statement, *texts: str) -> None:
        layout.indentation(at)
        self.replace(at.node, "\n".join(texts))

    def remove(self, at: Statement, *, with_comments: bool = True) -> list[str]:
        """Take out a statement. Returns its comments, to be put where its work is done now."""
        layout.indentation(at)
        above = layout.comments_above(at) if with_comments else []
        self._removed[at] = layout.span(at)[0] - len(above)
        return [*above, *filter(None, [layout.trailing_comment(at).strip()])]

    def overwrites(self, node: ast.AST) -> bool:
        """Whether the edits so far take a node's text away."""
        statement = self.program.statement(node)
        if any(removed.holds(statement) for removed in self._removed):
            return True
        assert isinstance(node, ast.expr)
        return any(
            edit.cell == self._cell(statement)
            and (edit.line, edit.column - 1) <= _start(node)
            and _end(node) <= (edit.end_line, edit.end_column - 1)
            for edit in self._edits
        )

    def writes(self, name: str) -> bool:
        """Whether the new text so far uses a name."""
        return any(re.search(rf"(?<![\w.]){name}\b", edit.text) for edit in self._edits)

    def finish(self) -> Fix:
        self._apply_amendments()
        self.trace.remember(Request).require_features(edit.text for edit in self._edits)
        self._imports_of(self.program.statements[0])
        for needed in self._imports.values():
            needed.finish(self)
        edits = _in_order([*self._edits, *self._removals()])
        for number, edit in enumerate(edits):
            if at := self._definitions.get(edit):
                edits[number] = layout.set_apart(edit, at, edits[:number])
        if self.program.is_marimo:
            from leaklint.rewrite.marimo_cells import rewired

            own = [edit for edit in edits if edit.cell is None]
            edits = _in_order([*edits, *rewired(self.trace.document.cells[0], own)])
        others = {-1 - number: cell for number, cell in enumerate(self.program.modules.values())}
        if changed := sorted({others[edit.cell].path for edit in edits if edit.cell in others}):
            self.doubt(f"it has to change {' and '.join(changed)}")
            cells = {cell.number: cell for cell in self.trace.document.cells} | others
            diffs = (_diff(cells[n], list(own)) for n, own in groupby(edits, lambda e: e.cell))
            return Fix(self.title, False, self._reason, (), tuple(diffs))
        return Fix(self.title, self._reason is None, self._reason, tuple(edits))

    def _removals(self) -> list[Edit]:
        edits: list[Edit] = []
        gone = {statement.node for statement in self._removed}
        for at, first in sorted(self._removed.items(), key=lambda item: item[0].number):
            emptied = at.block is not at.cell.body and gone.issuperset(at.block)
            text = layout.indentation(at) + "pass\n" if emptied and at.node is at.block[-1] else ""
            edits.append(Edit(self._cell(at), first, 1, layout.span(at)[1] + 1, 1, text))
        cells = {self._cell(at): at.cell for at in self._removed}
        for number, cell in cells.items():
            if gone.issuperset(cell.body) and all(e.cell != number for e in self._edits):
                last = max(n for n, edit in enumerate(edits) if edit.cell == number)
                imports_only = isinstance(cell.body[-1], ast.ImportFrom)
                edits[last] = replace(edits[last], text="" if imports_only else _EMPTIED)
        touched = {(edit.cell, edit.line) for edit in [*edits, *self._edits]}
        starts = {(edit.cell, edit.end_line): edit.line for edit in edits}
        for position, edit in enumerate(edits):
            # A paragraph that is gone takes one of its two blank lines along.
            lines, first = cells[edit.cell].lines, edit.line
            while (edit.cell, first) in starts:
                first = starts[edit.cell, first]
            blank_after = edit.end_line <= len(lines) and not lines[edit.end_line - 1].strip()
            blank_before = first == 1 or not lines[first - 2].strip()
            free = (edit.cell, edit.end_line) not in touched and not any(
                (other.cell, other.line) == (edit.cell, first) for other in self._edits
            )
            if blank_after and blank_before and free and not edit.text:
                edits[position] = replace(edit, end_line=edit.end_line + 1)
        return edits

    def _splice(self, node: Node, start: Position, end: Position, text: str) -> None:
        at = self.program.statement(node)
        layout.require_visible(at)
        quoted = any(isinstance(outer, ast.JoinedStr) for outer in self.program.ancestors(node))
        # Before Python 3.12, neither can stand inside the braces of an f-string.
        if quoted and re.search("['\"\n]", text):
            raise Declined("the code that has to change stands inside an f-string")
        line = at.cell.lines[at.node.lineno - 1]
        text = text.replace("\n", "\n" + line[: len(line) - len(line.lstrip())])
        self._edits[Edit(self._cell(at), start[0], start[1] + 1, end[0], end[1] + 1, text)] = at


def _diff(cell: Cell, edits: Sequence[Edit]) -> FileDiff:
    edited = split_lines(apply_edits(cell.text, edits))
    name = cell.path if cell.number is None else f"{cell.path}:cell {cell.number}"
    lines = unified_diff(cell.lines, edited, name, name)
    ended = (n if n.endswith("\n") else n + "\n\\ No newline at end of file\n" for n in lines)
    return FileDiff(cell.path, "".join(ended))


def _in_order(edits: Sequence[Edit]) -> list[Edit]:
    found = list(dict.fromkeys(edits))
    found.sort(key=lambda e: (e.cell or 0, e.line, e.column, e.end_line, e.end_column))
    for first, second in pairwise(found):
        ends, starts = (first.end_line, first.end_column), (second.line, second.column)
        if first.cell == second.cell and ends > starts:
            raise Declined(f"line {second.line} would have to change in two ways")
    return found


def _start(node: Node) -> Position:
    return node.lineno, node.col_offset


def _end(node: Node) -> Position:
    return node.end_lineno or node.lineno, node.end_col_offset or 0


def _between(lines: Sequence[str], start: Position, end: Position) -> str:
    part = list(lines[start[0] - 1 : end[0]])
    part[-1] = part[-1][: end[1]]
    part[0] = part[0][start[1] :]
    return "".join(part)


def _indented(text: str, indent: str) -> str:
    return "\n".join(indent + line if line else line for line in text.split("\n"))
