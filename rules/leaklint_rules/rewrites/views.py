"""Spells the training rows of an expression, and hands their numbers down to helpers."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from leaklint.api import CutKind, Data, Learn, Resample, Site
from leaklint.rewrite import (
    Declined,
    Patch,
    Statement,
    argument,
    indexing,
    keyword,
    last_name,
    method_call,
    walk,
)
from leaklint_rules.rewrites.alignment import ROWS_CHANGE, Alignment
from leaklint_rules.rewrites.stages import facts_at

_PER_GROUP = ("apply", "transform", "agg", "aggregate")
_MASKS = (CutKind.THRESHOLD, CutKind.EQUALITY, CutKind.CONDITION)
_BY_POSITION = ("iloc", "head", "tail", "sample", "take", "shift", "diff", "rolling", "pct_change")


def site_of(fact: Learn | Resample) -> Site:
    """Where something is learned, or the `apply` that runs that code on each group."""
    caller = fact.site.caller
    by_group = isinstance(fact, Learn) and fact.by is not None and fact.step is None
    if not (by_group and caller and method_call(caller.node, *_PER_GROUP)):
        return fact.site
    own = any(last_name(node) in ("groupby", "value_counts") for node in walk(fact.site.node))
    return fact.site if own else caller


@dataclass(frozen=True)
class Copy:
    """The statements that are edited in a copy, and the places that then see its results."""

    statements: Sequence[Statement]
    reaches: Callable[[Statement], bool]

    def hands_to(self, at: Statement) -> bool:
        """Whether `at` stays outside the copy, and is given what the copy returns."""
        beside = at.scope is self.statements[-1].scope
        return beside and self.reaches(at) and not any(s.holds(at) for s in self.statements)


@dataclass(frozen=True)
class View:
    """`rows` is the text of the training rows' numbers in any table that starts as `base` does."""

    patch: Patch
    alignment: Alignment
    base: Data
    rows: str
    copy: Copy | None = field(default=None, kw_only=True)

    def covers(self, data: Data) -> bool:
        return not (data.transposed or data.single) and self.alignment.starts_with(data, self.base)

    def of(self, node: ast.expr, data: Data) -> str:
        """The text for the training rows of `node`, which holds `data`."""
        if self.covers(data):
            return self.picked(node, data)
        # The expression leaves rows out, so the training rows are picked from the tables in it.
        masks = data.rows.sides - self.base.rows.sides
        if any(side.cut.kind not in _MASKS for side in masks):
            raise Declined(ROWS_CHANGE)
        return self._within(node)

    def beside(self, node: ast.expr, data: Data, table: Data) -> str:
        """The same for labels that line up with `table`, wherever they were loaded from."""
        alike = data.rows.sides == table.rows.sides and self.covers(table)
        return self.picked(node, data) if alike else self.of(node, data)

    def picked(self, node: ast.expr, data: Data) -> str:
        patch = self.patch
        how = indexing(patch.program, node, data)
        if how is None and not (self.rows.startswith(":") and data.type.library != "pyspark"):
            raise Declined(
                f"it is not known whether `{patch.code(node)}` is a DataFrame or an array"
            )
        return f"{patch.operand(node)}{'.iloc' * (how == 'iloc')}[{self.rows}]"

    def named(self, table: ast.Name, data: Data, user: ast.expr) -> str:
        """A name for the training rows of a table that `user` reads more than once."""
        patch, program, text = self.patch, self.patch.program, self.picked(table, data)
        reads = sum(name.id == table.id for name in program.free_names(user))
        if reads < 2 or program.is_deferred(user) or program.is_marimo:
            return text
        name = patch.unused(f"training_{table.id}")
        patch.insert_before(program.statement(user), f"{name} = {text}", above_comments=False)
        return name

    def whole_table(self, node: ast.expr) -> ast.Name | None:
        """The table that an expression takes some rows of."""
        program = self.patch.program
        for name in sorted(program.free_names(node), key=lambda n: (n.lineno, n.col_offset)):
            if data := program.table(name):
                if self.covers(data):
                    return name
                made = program.resolve(name)
                return None if made is name else self.whole_table(made)
        return None

    def _within(self, node: ast.expr, at: Statement | None = None) -> str:
        patch, program = self.patch, self.patch.program
        at = at or program.statement(node)
        if any(isinstance(n, ast.Slice) and (n.lower or n.upper) for n in walk(node)) or any(
            last_name(n) in _BY_POSITION for n in walk(node) if isinstance(n, ast.Attribute)
        ):
            raise Declined(ROWS_CHANGE)
        changes: dict[ast.expr, str] = {}
        for name in (n for n in walk(node) if isinstance(n, ast.Name)):
            tables = [t for t in program.tables(name) if t.rows.sources & self.base.rows.sources]
            tables = [table for table in tables if not table.single]
            if not tables:
                continue
            if any(table.positions for table in tables):
                raise Declined(ROWS_CHANGE)
            made = program.assigned(program.binding(name.id, program.statement(name)))
            if data := next(filter(self.covers, tables), None):
                data = data._replace(frame=data.frame is not False)
                changes[name] = (
                    self.named(name, data, node)
                    if at is program.statement(node)
                    else self.picked(name, data)
                )
            elif made and self._still_holds(name, made, at):
                text = self._within(made, at)
                plain = isinstance(made, ast.Name | ast.Attribute | ast.Subscript | ast.Call)
                changes[name] = text if plain else f"({text})"
            else:
                raise Declined(ROWS_CHANGE)
        if not changes:
            raise Declined(ROWS_CHANGE)
        return patch.code(node, changes)

    def _still_holds(self, name: ast.Name, made: ast.expr, at: Statement) -> bool:
        program = self.patch.program
        changed = program.changes(name.id, program.statement(made), at)
        return not changed and program.means_the_same(made, at)

    def at(self, learn: Learn, depth: int) -> View:
        """The view where `learn` stands, which may be in helpers below the rows' own scope."""
        program = self.patch.program
        path = program.path(site_of(learn))
        calls = [site.node for site in path[:-1]]
        for visit in facts_at(program, learn.site.node):
            way = [site.node for site in program.path(site_of(visit))[:-1]]
            same_way = way[depth:] == calls[depth:]
            if same_way and not self._is_like(visit.data, learn.data):
                return self._in_turn(learn, path[depth:])
        view = self
        for call, inner in zip(path[depth:-1], path[depth + 1 :], strict=True):
            view = replace(view, rows=view._hand_down(call, program.statement(inner.node)))
        return view

    def _in_turn(self, learn: Learn, path: Sequence[Site]) -> View:
        """In `for part in [train, test]`, each table is paired with the rows to learn from."""
        patch, program = self.patch, self.patch.program
        at = program.statement(path[0].node)
        for loop in (loop.node for loop in at.loops if not path[1:]):
            listed = program.resolve(loop.iter) if isinstance(loop, ast.For) else None
            if not (isinstance(loop, ast.For) and isinstance(listed, ast.List | ast.Tuple)):
                continue
            tables = [program.table(item) for item in listed.elts]
            ours = [t is not None and bool(t.rows.sources & self.base.rows.sources) for t in tables]
            named = isinstance(loop.target, ast.Name) and not isinstance(loop.iter, ast.Tuple)
            visits = {
                frozenset(visit.data.rows.sources) for visit in facts_at(program, learn.site.node)
            }
            if all(tables) and sum(ours) == 1 and len(visits) == len(tables) and named:
                rows = f"slice({self.rows[1:]})" if self.rows.startswith(":") else self.rows
                each = ", ".join(rows if own else "slice(None)" for own in ours)
                name = patch.unused("learn_rows")
                patch.replace(loop.target, f"{patch.code(loop.target)}, {name}")
                patch.replace(loop.iter, f"zip({patch.code(loop.iter)}, [{each}])")
                return replace(self, rows=name)
        raise Declined("the same code also runs on other rows")

    def _is_like(self, visit: Data, data: Data) -> bool:
        # A loop over values takes other rows of one table in each turn.
        masks = all(side.cut.kind in _MASKS for side in visit.rows.sides ^ data.rows.sides)
        return (
            visit.rows.sources == data.rows.sources
            and masks
            and (self.covers(visit) == self.covers(data))
        )

    def _hand_down(self, site: Site, inside: Statement) -> str:
        """Other callers of the helper go on using all of their rows."""
        patch, call, function = self.patch, site.node, inside.scope.owner
        assert isinstance(call, ast.Call)
        if not (function and isinstance(function.node, ast.FunctionDef)):
            raise Declined("the step runs when a module or a class is loaded")
        name = function.node.name
        owner = function.scope.owner and function.scope.owner.node
        called = owner.name if name == "__init__" and isinstance(owner, ast.ClassDef) else name
        handed = last_name(call) in ("apply", "pipe") and last_name(argument(call, 0, "func"))
        decorated = [d for d in function.node.decorator_list if last_name(d) != "staticmethod"]
        if called not in (last_name(call), handed) or decorated:
            raise Declined(f"`{name}` is not called directly, so it cannot be told the rows")
        parameter = _first_free(("train_rows", "fold_rows", "learn_rows"), inside, call)
        patch.add_parameter(function, f"{parameter}=slice(None)")
        rows = f"slice({self.rows[1:]})" if self.rows.startswith(":") else self.rows
        patch.set_keywords(call, {parameter: rows})
        return parameter


def _first_free(names: Sequence[str], inside: Statement, call: ast.Call) -> str:
    assert inside.scope.owner
    used = {
        node.id if isinstance(node, ast.Name) else node.arg
        for node in walk(inside.scope.owner.node)
        if isinstance(node, ast.Name | ast.arg)
    }
    for name in names:
        if name not in used and not keyword(call, name):
            return name
    raise Declined("the helper already picks rows in several ways")
