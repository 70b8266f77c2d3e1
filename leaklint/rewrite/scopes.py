"""One walk over a file that numbers its statements and notes where each name is mentioned."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from leaklint.source.document import Cell, Document
from leaklint.source.syntax.nodes import blocks_of
from leaklint.source.syntax.walking import BRANCHES, walk

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_BINDERS = frozenset(
    {ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp}
    | {ast.alias, ast.Global, ast.Nonlocal, ast.ExceptHandler, ast.MatchAs}
)
_INNER = frozenset(
    {ast.keyword, ast.alias, ast.comprehension, ast.arguments, ast.withitem, ast.ExceptHandler}
    | {ast.match_case, *ast.expr.__subclasses__(), *ast.pattern.__subclasses__()}
)


@dataclass(eq=False)
class LexicalScope:
    """A file's top level, or the body of the function or class that `owner` defines."""

    owner: Statement | None = None
    bindings: defaultdict[str, list[Mention]] = field(default_factory=lambda: defaultdict(list))
    loads: defaultdict[str, list[Mention]] = field(default_factory=lambda: defaultdict(list))
    """Those in inner functions too, where the name is not their own."""
    declared: set[str] = field(default_factory=set)
    """The names that are `global` or `nonlocal` here."""

    @property
    def top(self) -> LexicalScope:
        return self.owner.scope.top if self.owner else self

    def home_of(self, name: str) -> LexicalScope:
        """The scope that `name` belongs to, as seen from this one."""
        scope = self
        while scope.owner and (name in scope.declared or not scope.bindings.get(name)):
            scope = scope.owner.scope
            while scope.owner and isinstance(scope.owner.node, ast.ClassDef):
                scope = scope.owner.scope
        return scope


@dataclass(eq=False)
class Statement:
    """`number` counts statements in reading order; `last` is that of the last one inside."""

    node: ast.stmt
    cell: Cell
    scope: LexicalScope
    number: int
    block: Sequence[ast.stmt]
    arms: tuple[int, ...]
    """The branches and loop bodies of its scope that it stands in."""
    loops: tuple[Statement, ...]
    last: int = 0
    outer: Statement | None = None
    """The compound statement or the definition that it stands in."""

    def precedes(self, other: Statement) -> bool:
        """Whether this has surely run by the time that `other` does."""
        before = self.scope is other.scope and self.number < other.number
        return before and other.arms[: len(self.arms)] == self.arms

    def holds(self, other: Statement) -> bool:
        return self.number <= other.number <= self.last


@dataclass(eq=False, slots=True)
class Mention:
    """A place where a name is read or bound. A parameter's statement is its function."""

    name: str
    node: ast.AST
    statement: Statement


class Walk:
    """The statements of `modules`, which are other files, are numbered after the document's."""

    def __init__(self, document: Document, modules: Sequence[Cell] = ()) -> None:
        self.top = LexicalScope()
        self.statements: list[Statement] = []
        self.parents: dict[ast.AST, ast.AST] = {}
        self.places: dict[ast.AST, Statement] = {}
        self.names: set[str] = set()
        self.loads: list[Mention] = []
        self.bound: defaultdict[Statement, list[Mention]] = defaultdict(list)
        self._scopes: list[LexicalScope] = []
        for cell in document.cells:
            self._block(cell.body, cell, self.top, (), ())
        self.modules = {LexicalScope(): cell for cell in modules}
        for top, cell in self.modules.items():
            self._block(cell.body, cell, top, (), ())
        for scope in self._scopes:
            for name in scope.declared:
                scope.home_of(name).bindings[name] += scope.bindings.pop(name, [])
        for load in self.loads:
            load.statement.scope.home_of(load.name).loads[load.name].append(load)

    def _block(
        self,
        block: Sequence[ast.stmt],
        cell: Cell,
        scope: LexicalScope,
        arms: tuple[int, ...],
        loops: tuple[Statement, ...],
    ) -> None:
        for node in block:
            statement = Statement(node, cell, scope, len(self.statements), block, arms, loops)
            self.statements.append(statement)
            self.places[node] = statement
            self._header(node, statement, frozenset())
            if isinstance(node, ast.Pass):
                self._magic(node, statement)
            elif isinstance(node, _DEFINITIONS):
                self._block(node.body, cell, self._enter(statement, node), (), ())
            elif not isinstance(node, (ast.Assign, ast.Expr)):
                for inner in blocks_of(node):
                    always = isinstance(node, ast.With | ast.AsyncWith)
                    repeats = isinstance(node, _LOOPS) and inner is node.body
                    own = arms if always else (*arms, id(inner))
                    self._block(inner, cell, scope, own, (*loops, statement) if repeats else loops)
            statement.last = len(self.statements) - 1
            for held in self.statements[statement.number + 1 :]:
                held.outer = held.outer or statement

    def _magic(self, node: ast.Pass, statement: Statement) -> None:
        """A magic without Python in it, such as `%store X`, may still read any name it spells."""
        for word in set(re.findall(r"[^\W\d]\w*", statement.cell.code(node))) - {"pass"}:
            name = ast.copy_location(ast.Name(word, ast.Load()), node)
            self.parents[name], self.places[name] = node, statement
            self.loads.append(Mention(word, name, statement))

    def _enter(
        self, statement: Statement, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    ) -> LexicalScope:
        self._bind(node.name, node, statement, statement.scope)
        scope = LexicalScope(statement)
        self._scopes.append(scope)
        if not isinstance(node, ast.ClassDef):
            for parameter in _parameters(node.args):
                self._bind(parameter.arg, parameter, statement, scope)
        return scope

    def _bind(self, name: str, node: ast.AST, statement: Statement, scope: LexicalScope) -> None:
        self.names.add(name)
        scope.bindings[name].append(binding := Mention(name, node, statement))
        if scope is statement.scope:
            self.bound[statement].append(binding)

    def _header(self, node: ast.AST, statement: Statement, hidden: frozenset[str]) -> None:
        """Everything in a statement but the statements inside it."""
        if type(node) in _BINDERS:
            hidden = hidden.union(self._binder(node, statement))
        parents, places = self.parents, self.places
        for name in BRANCHES[type(node)]:
            value = getattr(node, name)
            for child in value if type(value) is list else (value,):
                kind = type(child)
                if kind not in _INNER:
                    continue
                parents[child], places[child] = node, statement
                if kind is ast.Name:
                    self._name(child, statement, hidden)
                elif kind is not ast.Constant:
                    self._header(child, statement, hidden)

    def _binder(self, node: ast.AST, statement: Statement) -> list[str]:
        """Note what a node binds. Returns the names that it hides from the code inside it."""
        match node:
            case ast.Lambda():
                return [parameter.arg for parameter in _parameters(node.args)]
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                targets = (part for loop in node.generators for part in walk(loop.target))
                return [part.id for part in targets if isinstance(part, ast.Name)]
            case ast.alias():
                name = node.asname or node.name.partition(".")[0]
                self._bind(name, node, statement, statement.scope)
            case ast.Global() | ast.Nonlocal() if statement.scope.owner:
                statement.scope.declared.update(node.names)
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                self._bind(name, node, statement, statement.scope)
        return []

    def _name(self, node: ast.Name, statement: Statement, hidden: frozenset[str]) -> None:
        self.names.add(node.id)
        if node.id in hidden:
            return
        context = type(node.ctx)
        if context is not ast.Store or isinstance(self.parents[node], ast.AugAssign):
            self.loads.append(Mention(node.id, node, statement))
        if context is not ast.Load:
            self._bind(node.id, node, statement, statement.scope)


def _parameters(spec: ast.arguments) -> list[ast.arg]:
    listed = [*spec.posonlyargs, *spec.args, spec.vararg, *spec.kwonlyargs, spec.kwarg]
    return [parameter for parameter in listed if parameter]
