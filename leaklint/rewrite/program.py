"""Which binding a name has at a statement, who reads it, and who changes it in place.

Every answer errs towards "it may": a rewrite that relies on one declines too often, not too seldom.
"""

from __future__ import annotations

import ast
import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from leaklint.rewrite.calls import argument, keyword, last_name, literal, spreads
from leaklint.rewrite.declined import Declined
from leaklint.rewrite.scopes import LexicalScope, Walk
from leaklint.rewrite.scopes import Mention as Mention
from leaklint.rewrite.scopes import Statement as Statement
from leaklint.source.syntax.walking import walk
from leaklint.trace.data import Data
from leaklint.trace.description import Description
from leaklint.trace.facts import Learn, Resample, Split, Train
from leaklint.trace.kinds import ValueKind

if TYPE_CHECKING:
    from leaklint.source.document import Cell
    from leaklint.trace.site import Site
    from leaklint.trace.trace import Trace

_MUTATORS = ("append", "extend", "insert", "pop", "remove", "sort", "update", "clear", "fill")
_MAX_HELPER_DEPTH = 4
_number = attrgetter("statement.number")


class _Readers(NamedTuple):
    """The loads of a name: those in its own scope by what they may see, and those further in."""

    by_binding: dict[Mention, list[Mention]]
    inner: list[Mention]


class Program:
    """The index of one file, and of the scripts in which it learns or splits.

    Get it with `trace.remember(Program)`.
    """

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self._walk = Walk(trace.document, _other_scripts(trace))
        self.modules = self._walk.modules
        self.statements = self._walk.statements
        self.names = self._walk.names
        self._free: dict[ast.AST, list[ast.Name]] = {}
        self._mutating: dict[ast.AST, bool] = {}
        self._parted: dict[tuple[LexicalScope, str], tuple[list[Mention], list[Mention]]] = {}
        self._readers: dict[tuple[LexicalScope, str], _Readers] = {}

    def statement(self, node: ast.AST) -> Statement:
        if node not in self._walk.places:
            raise Declined("the code that has to change is in another file")
        return self._walk.places[node]

    def has(self, node: ast.AST) -> bool:
        return node in self._walk.places

    def is_own(self, at: Statement) -> bool:
        return at.scope.top not in self.modules

    def parent(self, node: ast.AST) -> ast.AST | None:
        return self._walk.parents.get(node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """The nodes around `node`, up to its statement."""
        while parent := self._walk.parents.get(node):
            yield parent
            node = parent

    def is_deferred(self, node: ast.AST) -> bool:
        """Whether `node` is not evaluated exactly once when its statement starts."""
        inner = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
        return any(isinstance(a, (*inner, ast.IfExp, ast.While)) for a in self.ancestors(node))

    def reached_from(self, site: Site, name: str) -> Statement:
        """The statement that leads to `site` in the scope that `name` belongs to."""
        statement = self.statement(site.node)
        home = statement.scope.home_of(name)
        while statement.scope is not home and site.caller:
            site = site.caller
            statement = self.statement(site.node)
        return statement

    def loads(self, name: str, at: Statement) -> list[Mention]:
        return at.scope.home_of(name).loads.get(name, [])

    def loads_in(self, statement: Statement) -> list[ast.Name]:
        """The names that a statement reads, leaving out the statements inside it."""
        return self._loads_by_statement.get(statement, [])

    def bindings(self, name: str, at: Statement) -> list[Mention]:
        """The bindings that `name` may have when `at` starts."""
        home = at.scope.home_of(name)
        everything = home.bindings.get(name, [])
        if home is not at.scope:
            return everything
        if (home, name) not in self._parted:
            foreign = [b for b in everything if b.statement.scope is not home and _is_foreign(b)]
            self._parted[home, name] = foreign, [b for b in everything if b not in foreign]
        foreign, own = self._parted[home, name]
        found, surely = list(foreign), -1
        here = bisect_left(own, at.number, key=_number)
        for index in reversed(range(here)):
            found.append(binding := own[index])
            if binding.statement.precedes(at) or isinstance(binding.node, ast.arg):
                surely = binding.statement.number
                break
        if at.loops and (loop := next((x for x in at.loops if x.number > surely), None)):
            found += own[here : bisect_right(own, loop.last, key=_number)]
        return found

    def binding(self, name: str, at: Statement) -> Mention | None:
        """The one binding that `name` has when `at` starts, if there is just one."""
        found = self.bindings(name, at)
        return found[0] if len(found) == 1 else None

    def bound_by(self, statement: Statement) -> list[Mention]:
        """The bindings that an assignment makes."""
        targets = statement.node.targets if isinstance(statement.node, ast.Assign) else []
        return [
            binding
            for node in (part for target in targets for part in walk(target))
            if isinstance(node, ast.Name)
            for binding in statement.scope.home_of(node.id).bindings.get(node.id, [])
            if binding.node is node
        ]

    def bindings_in(self, outer: Statement) -> list[Mention]:
        """The bindings that a statement, and those inside it, make in its scope."""
        inside = self.statements[outer.number : outer.last + 1]
        return [b for s in inside if s.scope is outer.scope for b in self._walk.bound.get(s, ())]

    def assigned(self, binding: Mention | None) -> ast.expr | None:
        """The expression that a plain assignment gave to a name."""
        if binding is None:
            return None
        match binding.statement.node:
            case ast.Assign(targets=[target], value=value) if target is binding.node:
                return value
            case ast.AnnAssign(target=target, value=value) if target is binding.node:
                return value
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
                paired = zip(targets, values, strict=False) if len(targets) == len(values) else ()
                return next((value for target, value in paired if target is binding.node), None)
        return None

    def resolve(self, node: ast.expr) -> ast.expr:
        """`node`, or for a name the expression that it stands for."""
        seen = {node}
        while isinstance(node, ast.Name):
            value = self.assigned(self.binding(node.id, self.statement(node)))
            if value is None or value in seen:
                break
            seen.add(value)
            node = value
        return node

    def readers(self, binding: Mention) -> list[Mention]:
        """The loads that may see `binding`, in inner functions too."""
        start = binding.statement
        self.require_parsed(binding.name)
        home = start.scope.home_of(binding.name)
        if isinstance(binding.node, ast.arg):
            home = self.statements[start.number + 1].scope
        seen, inner = self._readers_in(home, binding.name)
        if not inner:
            return list(seen.get(binding, ()))
        replaced = (
            other.statement.number
            for other in home.bindings[binding.name]
            if other.statement.number > start.number and other.statement.scope is home
            if start.arms[: len(other.statement.arms)] == other.statement.arms
        )
        end = min(replaced, default=len(self.statements))
        return sorted(
            [*seen.get(binding, ()), *(n for n in inner if _number(n) < end)], key=_number
        )

    def require_parsed(self, name: str) -> None:
        if name in self._unparsed_words:
            raise Declined(f"`{name}` is used in code that could not be parsed")

    def _readers_in(self, home: LexicalScope, name: str) -> _Readers:
        if (home, name) not in self._readers:
            seen, inner = self._readers[home, name] = _Readers({}, [])
            for load in home.loads.get(name, []):
                if load.statement.scope is not home:
                    inner.append(load)
                    continue
                for binding in dict.fromkeys(self.bindings(name, load.statement)):
                    seen.setdefault(binding, []).append(load)
        return self._readers[home, name]

    def changes(self, name: str, start: Statement, end: Statement) -> list[Mention]:
        """The loads between two statements that may change the value in place."""
        loop = next((loop for loop in end.loops if not loop.holds(start)), None)
        stop = loop.last + 1 if loop else end.number
        loads = self.loads(name, end)
        first, last = (bisect_left(loads, n, key=_number) for n in (start.number + 1, stop))
        return [n for n in loads[first:last] if n.statement is not end and self.mutates(n.node)]

    def mutates(self, node: ast.AST, depth: int = 0) -> bool:
        """Whether the value that `node` loads is changed in place there."""
        if node not in self._mutating:
            self._mutating[node] = self._mutates(node, depth)
        return self._mutating[node]

    def _mutates(self, node: ast.AST, depth: int) -> bool:
        for parent in self.ancestors(node):
            match parent:
                case ast.Subscript(value=inner) | ast.Attribute(value=inner) if inner is node:
                    if not isinstance(parent.ctx, ast.Load):
                        return True
                case ast.Call(func=inner) if inner is node:
                    in_place = keyword(parent, "inplace")
                    asked = in_place is not None and literal(in_place.value) is not False
                    return asked or last_name(parent) in _MUTATORS
                case ast.Call() if isinstance(node, ast.Name):
                    return last_name(parent) == "shuffle" or self._helper_mutates(parent, depth)
                case ast.List() | ast.Tuple() if isinstance(node, ast.Name):
                    # In `for part in (train, test)`, the body may change each of them.
                    return isinstance(self.parent(parent), ast.For)
                case _:
                    return False
            node = parent
        return False

    def helper(self, call: ast.Call) -> Statement | None:
        """The definition of the user's function that `call` calls."""
        name = call.func.value if isinstance(call.func, ast.Attribute) else call.func
        if not isinstance(name, ast.Name) or not (self.modules or name is call.func):
            return None
        found = self.bindings(name.id, self.statement(call))
        if len(found) == 1 and isinstance(alias := found[0].node, ast.alias):
            package = getattr(found[0].statement.node, "module", None) or ""
            attribute = [] if name is call.func else [last_name(call)]
            *_, module, function = ["", *f"{package}.{alias.name}".split("."), *attribute]
            tops = [top for top, cell in self.modules.items() if PurePath(cell.path).stem == module]
            found = tops[0].bindings.get(function, []) if len(tops) == 1 else []
        elif name is not call.func:
            return None
        return next((b.statement for b in found if isinstance(b.node, ast.FunctionDef)), None)

    def _helper_mutates(self, call: ast.Call, depth: int) -> bool:
        helper = self.helper(call)
        if helper is None or depth > _MAX_HELPER_DEPTH:
            return helper is not None
        scope = self.statements[helper.number + 1].scope
        return any(
            self.mutates(load.node, depth + 1)
            for name, bindings in scope.bindings.items()
            if bindings and isinstance(bindings[0].node, ast.arg)
            for load in scope.loads.get(name, [])
        )

    def free_names(self, root: ast.AST) -> list[ast.Name]:
        """The names that `root` reads, but for a lambda's or a comprehension's own."""
        if root not in self._free:
            names = (node for node in walk(root) if isinstance(node, ast.Name))
            self._free[root] = [name for name in names if name in self._loaded]
        return self._free[root]

    def means_the_same(
        self, node: ast.expr, at: Statement, without: Collection[Statement] = ()
    ) -> bool:
        """Whether `node` would have its value at `at` too, once `without` are gone."""
        here = self.statement(node)
        first, last = sorted((here, at), key=lambda statement: statement.number)
        for name in self.free_names(node):
            home = here.scope.home_of(name.id)
            if home is not at.scope.home_of(name.id):
                return False
            seen = [self._bindings_without(name.id, place, without) for place in (here, at)]
            if seen[0] != seen[1] or (home is not at.scope and len(seen[1]) > 1):
                return False
            own = [n for n in self.loads(name.id, here) if n.statement is first]
            changes = [n for n in own if self.mutates(n.node)] if first is not last else []
            changes += self.changes(name.id, first, last)
            if any(change.statement not in without for change in changes):
                return False
        return True

    def _bindings_without(
        self, name: str, at: Statement, without: Collection[Statement]
    ) -> set[Mention]:
        found: set[Mention] = set()
        waiting, seen = [at], {at}
        while waiting:
            for binding in self.bindings(name, waiting.pop()):
                if binding.statement not in without:
                    found.add(binding)
                elif binding.statement not in seen:
                    seen.add(binding.statement)
                    waiting.append(binding.statement)
        return found

    def values(self, node: ast.AST | None) -> Sequence[Data | Description]:
        """What the analysis found in a name, each time that it was read here."""
        return self.trace.held.get(node, []) if isinstance(node, ast.Name) else []

    def tables(self, node: ast.AST | None) -> list[Data]:
        """Whatever a name held that has rows, be it a list or a value that became a table later."""
        held = (value if isinstance(value, Data) else value.data for value in self.values(node))
        return list(filter(None, held))

    def table(self, node: ast.AST | None) -> Data | None:
        """The table in a name, if it has the same rows each time."""
        values, tables = self.values(node), self.tables(node)
        plain = all(isinstance(v, Data) or v.category == ValueKind.TABLE for v in values)
        alike = len(tables) == len(values) and len({table.rows for table in tables}) == 1
        return tables[-1] if plain and alike else None

    def mentions(self, word: str) -> bool:
        """Whether the code uses a word as a name, an attribute, a keyword or a package."""
        return word in self._identifiers or word in self._unparsed_words

    def described(self, node: ast.AST | None) -> list[Description]:
        """What a name held, if that was never a table."""
        found = [value for value in self.values(node) if isinstance(value, Description)]
        return found if len(found) == len(self.values(node)) else []

    @cached_property
    def is_marimo(self) -> bool:
        document = self.trace.document
        return document.kind == "script" and "marimo.App(" in document.cells[0].text

    @cached_property
    def prefers_single_quotes(self) -> bool:
        cells = self.trace.document.cells
        return sum(cell.text.count("'") - cell.text.count('"') for cell in cells) > 0

    @cached_property
    def indent(self) -> str:
        """One level of the file's indentation."""
        for outer, inner in pairwise(self.statements):
            plain = outer.holds(inner) and inner.node.lineno > outer.node.lineno
            if plain and not outer.node.col_offset and not hasattr(inner.node, "embedded"):
                margin = inner.cell.lines[inner.node.lineno - 1][: inner.node.col_offset]
                if margin.isspace():
                    return margin
        return "    "

    def path(self, site: Site) -> list[Site]:
        """The calls that lead to `site`, outermost first, and then `site`: one for each scope."""
        found = [site]
        while site.caller is not None:
            site = site.caller
            outer, inner = self.statement(site.node), self.statement(found[0].node)
            if outer is inner:
                continue  # A lambda that is called where it is written.
            if outer.scope is inner.scope and isinstance(site.node, ast.Call):
                raise Declined(f"line {inner.node.lineno} is run from elsewhere")
            if isinstance(site.node, ast.Call):
                found.insert(0, site)
        return found

    def given(self, name: ast.Name, call: ast.AST) -> ast.expr | None:
        """What `call` passes for a parameter that still holds it when `name` reads it."""
        binding = self.binding(name.id, self.statement(name))
        if not (binding and isinstance(binding.node, ast.arg) and isinstance(call, ast.Call)):
            return None
        function = binding.statement
        if self.helper(call) is not function or spreads(call):
            return None
        assert isinstance(function.node, ast.FunctionDef)
        spec = function.node.args
        listed = [*spec.posonlyargs, *spec.args]
        position = listed.index(binding.node) if binding.node in listed else None
        return argument(call, position, name.id)

    @cached_property
    def _identifiers(self) -> set[str]:
        found = set()
        body = (statement for cell in self.trace.document.cells for statement in cell.body)
        for node in (node for statement in body for node in walk(statement)):
            match node:
                case ast.Name(id=word) | ast.Attribute(attr=word) | ast.keyword(arg=str(word)):
                    found.add(word)
                case ast.alias(name=dotted) | ast.ImportFrom(module=str(dotted)):
                    found.update(dotted.split("."))
        return found

    @cached_property
    def _loads_by_statement(self) -> dict[Statement, list[ast.Name]]:
        found: dict[Statement, list[ast.Name]] = {}
        for load in self._walk.loads:
            assert isinstance(load.node, ast.Name)
            found.setdefault(load.statement, []).append(load.node)
        return found

    @cached_property
    def _loaded(self) -> set[ast.AST]:
        return {load.node for load in self._walk.loads}

    @cached_property
    def _unparsed_words(self) -> set[str]:
        return {
            word
            for cell in self.trace.document.cells
            for part in cell.unparsed
            for word in re.findall(r"\w+", "".join(cell.lines[part.line - 1 : part.end_line]))
        }


def _other_scripts(trace: Trace) -> list[Cell]:
    found: dict[str, Cell] = {}
    facts = (*trace.all(Learn), *trace.all(Resample), *trace.all(Split), *trace.all(Train))
    for fact in facts if len(trace.cells) > len(trace.document.cells) else ():
        site: Site | None = fact.site
        while site:
            if site.cell.path != trace.document.path and site.cell.number is None:
                found.setdefault(site.cell.path, site.cell)
            site = site.caller
    return list(found.values())


def _is_foreign(binding: Mention) -> bool:
    """Whether a binding that stands in another scope is made through `global` or `nonlocal`."""
    return not isinstance(binding.node, ast.arg)
