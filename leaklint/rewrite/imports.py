"""Finds the name under which a library's object is imported, or imports it beside the others."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Protocol

from leaklint.rewrite import layout
from leaklint.rewrite.declined import Declined
from leaklint.rewrite.program import Program, Statement
from leaklint.rewrite.scopes import LexicalScope
from leaklint.trace.trace import Trace

_CUSTOMARY = {"numpy": "np", "pandas": "pd"}
_BEFORE_MODEL_SELECTION = ("sklearn.cross_validation", "sklearn.grid_search")


def _import_statements(trace: Trace) -> list[Statement]:
    statements = trace.remember(Program).statements
    return [s for s in statements if isinstance(s.node, ast.Import | ast.ImportFrom)]


def _imported_once(trace: Trace) -> list[tuple[str, Statement, ast.alias]]:
    """The names that could be taken out of their `from` import, were they left unused."""
    found = [
        (name, statement, alias)
        for statement in trace.remember(_import_statements)
        if _extends(statement, _module(statement)) and trace.remember(Program).is_own(statement)
        for alias, name, _ in _aliases(statement)
    ]
    times = Counter(name for name, _, _ in found)
    return [each for each in found if times[each[0]] == 1]


def _aliases(statement: Statement) -> Iterator[tuple[ast.alias, str, str]]:
    """Each alias of an import, the name that it binds, and what that name stands for."""
    node = statement.node
    if isinstance(node, ast.ImportFrom):
        for alias in node.names:
            yield alias, alias.asname or alias.name, f"{node.module}.{alias.name}"
    elif isinstance(node, ast.Import):
        for alias in node.names:
            yield alias, alias.asname or alias.name, alias.name


def origin(program: Program, node: ast.expr) -> str:
    """The dotted name that an expression was imported as; empty if it was not."""
    if isinstance(node, ast.Attribute):
        owner = origin(program, node.value)
        return owner and f"{owner}.{node.attr}"
    if not isinstance(node, ast.Name):
        return ""
    bindings = program.bindings(node.id, program.statement(node))
    found = {
        dotted if name == node.id else node.id
        for binding in bindings
        for alias, name, dotted in _aliases(binding.statement)
        if alias is binding.node
    }
    imported = all(isinstance(binding.node, ast.alias) for binding in bindings)
    return found.pop() if imported and len(found) == 1 else ""


class StatementEdits(Protocol):
    """What `Imports` needs of the patch that it belongs to."""

    def insert_before(self, at: Statement, *texts: str, above_comments: bool = True) -> None: ...
    def insert_after(self, at: Statement, *texts: str) -> None: ...
    def replace_statement(self, at: Statement, *texts: str) -> None: ...
    def remove(self, at: Statement, *, with_comments: bool = True) -> list[str]: ...
    def overwrites(self, node: ast.AST) -> bool: ...
    def writes(self, name: str) -> bool: ...


class Imports:
    """The imports that one patch needs in the file of `top`. They become edits in `finish`."""

    def __init__(self, program: Program, fresh: Callable[[str], str], top: LexicalScope) -> None:
        self._program, self._fresh, self._top = program, fresh, top
        self._existing = program.trace.remember(_import_statements)
        if program.modules:
            self._existing = [s for s in self._existing if s.scope.top is top]
        self._needed: dict[str, str] = {}
        self._first: Statement | None = None

    def name(self, dotted: str, at: Statement) -> str:
        module, _, attribute = dotted.rpartition(".")
        for wanted, suffix in ((dotted, ""), (module, f".{attribute}")):
            if found := self._bound(wanted, at):
                return found + suffix
        imported = any(meaning == dotted for s in self._existing for _, _, meaning in _aliases(s))
        old = any(_module(statement) in _BEFORE_MODEL_SELECTION for statement in self._existing)
        if old and module.startswith("sklearn.") and not imported:
            raise Declined("the file is written for a scikit-learn that is too old for it")
        if self._first is None or at.number < self._first.number:
            self._first = at
        if dotted not in self._needed:
            plain = _CUSTOMARY.get(dotted, attribute or dotted)
            taken = plain in self._needed.values() or self._means_otherwise(plain, dotted, at)
            package = dotted.partition(".")[0]
            self._needed[dotted] = self._fresh(f"{package}_{plain}") if taken else plain
        return self._needed[dotted]

    def _bound(self, dotted: str, at: Statement) -> str | None:
        for statement in self._existing:
            for _, name, meaning in _aliases(statement):
                if meaning != dotted:
                    continue
                bindings = self._program.bindings(name.partition(".")[0], at)
                sure = any(b.statement.precedes(self._outermost(at, b.statement)) for b in bindings)
                if sure and all(self._imports(b.statement, name, dotted) for b in bindings):
                    return name
        return None

    def _means_otherwise(self, name: str, dotted: str, at: Statement) -> bool:
        bindings = at.scope.home_of(name).bindings.get(name, [])
        return not all(self._imports(binding.statement, name, dotted) for binding in bindings)

    @staticmethod
    def _imports(statement: Statement, name: str, dotted: str) -> bool:
        return any((own, meaning) == (name, dotted) for _, own, meaning in _aliases(statement))

    @staticmethod
    def _outermost(at: Statement, seen_from: Statement | None = None) -> Statement:
        while at.scope.owner and not (seen_from and at.scope is seen_from.scope):
            at = at.scope.owner
        return at

    def finish(self, patch: StatementEdits) -> None:
        """Add the needed imports, and take out those that the patch has left unused."""
        unused = {} if self._top in self._program.modules else self._unused(patch)
        for statement, alias in self._superseded():
            if alias not in unused.setdefault(statement, []):
                unused[statement].append(alias)
        added: dict[Statement, list[str]] = {statement: [] for statement in unused}
        if self._first:
            top = self._outermost(self._first)
            earlier = [s for s in self._existing if s.precedes(top) and layout.has_own_lines(s)]
            lines: dict[str, list[str]] = {}
            for dotted, local in sorted(self._needed.items()):
                module, _, attribute = dotted.rpartition(".")
                text = attribute if local == attribute else f"{attribute} as {local}"
                if host := next((s for s in earlier if _extends(s, module)), None):
                    added.setdefault(host, []).append(text)
                else:
                    lines.setdefault(module, []).append(text)
            for module, names in lines.items():
                for text in [f"from {module} import {', '.join(names)}"] if module else names:
                    self._place(patch, text if module else f"import {text}", earlier, top)
        for statement, names in added.items():
            self._amend(patch, statement, names, unused.get(statement, []))

    def _place(
        self, patch: StatementEdits, line: str, earlier: list[Statement], top: Statement
    ) -> None:
        module = line.split()[1]
        related = [s for s in earlier if _module(s).split(".")[0] == module.split(".")[0]]
        neighbours = _first_run(related or earlier)
        if not neighbours:
            own = (s for s in self._program.statements if s.scope is self._top)
            first = next(s for s in own if not _is_docstring(s))
            anchor = first if layout.has_own_lines(first) else top
            patch.insert_before(anchor, line)
            return
        # Python's own modules and `__future__` come first, so only a sibling is ever stepped over.
        later = next((s for s in neighbours if _module(s) > module), None) if related else None
        if later:
            patch.insert_before(later, line, above_comments=False)
        else:
            patch.insert_after(neighbours[-1], line)

    def _superseded(self) -> Iterator[tuple[Statement, ast.alias]]:
        """The later imports of what now has to be imported earlier."""
        top = self._outermost(self._first) if self._first else None
        for statement in self._existing:
            later = (
                top
                and not top.arms
                and statement.scope is top.scope
                and statement.number > top.number
            )
            if later and _extends(statement, _module(statement)):
                found = (
                    a for a, name, dotted in _aliases(statement) if self._needed.get(dotted) == name
                )
                yield from ((statement, alias) for alias in found)

    def _unused(self, patch: StatementEdits) -> dict[Statement, list[ast.alias]]:
        found: dict[Statement, list[ast.alias]] = {}
        trace = self._program.trace
        for name, statement, alias in trace.remember(_imported_once):
            loads = self._program.loads(name, statement)
            if loads and all(patch.overwrites(load.node) for load in loads):
                # A pattern that begins with plain text is searched for much faster.
                word = re.compile(rf"{name}(?<!\w{name})\b")
                # A magic or a string may use the name where no tree shows it.
                count = sum(len(word.findall(cell.text)) for cell in trace.document.cells)
                if count == len(loads) + 1 and not patch.writes(name):
                    found.setdefault(statement, []).append(alias)
        return found

    @staticmethod
    def _amend(
        patch: StatementEdits, statement: Statement, added: list[str], gone: list[ast.alias]
    ) -> None:
        node = statement.node
        assert isinstance(node, ast.ImportFrom)
        names = [
            f"{alias.name} as {alias.asname}" if alias.asname else alias.name
            for alias in node.names
            if alias not in gone
        ]
        in_order = names == sorted(names)
        names = sorted([*names, *added]) if in_order else [*names, *added]
        start = f"from {node.module} import "
        if not names:
            patch.remove(statement, with_comments=False)
        elif len(start + ", ".join(names)) + node.col_offset <= layout.LINE_LENGTH:
            patch.replace_statement(statement, start + ", ".join(names))
        else:
            body = "".join(f"    {name},\n" for name in names)
            patch.replace_statement(statement, f"{start}(\n{body})")


def _module(statement: Statement) -> str:
    node = statement.node
    if isinstance(node, ast.ImportFrom):
        return node.module or ""
    return node.names[0].name if isinstance(node, ast.Import) else ""


def _extends(statement: Statement, module: str) -> bool:
    """Whether this is a `from module import ...` that can be written anew without loss."""
    node = statement.node
    if not isinstance(node, ast.ImportFrom) or node.module != module or node.level:
        return False
    plain = layout.has_own_lines(statement) and "#" not in statement.cell.code(node)
    return plain and node.names[0].name != "*"


def _first_run(imports: list[Statement]) -> list[Statement]:
    """Those of `imports` that stand together with the first."""
    run = imports[:1]
    for statement in imports[1:]:
        if statement.cell is not run[0].cell or statement.node.lineno > run[-1].node.lineno + 8:
            break
        run.append(statement)
    return run


def _is_docstring(statement: Statement) -> bool:
    node = statement.node
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
