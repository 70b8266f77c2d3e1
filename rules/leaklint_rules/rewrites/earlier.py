"""Spells an expression so that it can be evaluated earlier, on the table as it is there."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from leaklint.api import Data, Site
from leaklint.rewrite import (
    Declined,
    Patch,
    Statement,
    argument,
    column_names,
    constant,
    last_name,
    literal,
    method_call,
    walk,
)
from leaklint_rules.rewrites.alignment import Alignment

# These hand on the values of whatever rows and columns they keep.
_KEEP_VALUES = frozenset(
    {"copy", "drop", "dropna", "drop_duplicates", "reset_index", "query", "sort_values", "sample"}
    | {"head", "tail", "merge", "join", "assign", "insert", "pop", "loc", "iloc", "get_dummies"}
)
_COMPOUND = (ast.BinOp, ast.Compare, ast.BoolOp, ast.UnaryOp, ast.Attribute, ast.Subscript)
_PARTS = (ast.Call, ast.List, ast.Tuple, ast.Slice, *_COMPOUND)


@dataclass(frozen=True)
class Earlier:
    """`table` holds `data` just before `anchor`; `text` is what stands for it.

    Unless `exact`, a column may have had its values recoded since.
    """

    patch: Patch
    anchor: Statement
    table: ast.Name
    data: Data
    text: str
    exact: bool = True

    def spell(self, node: ast.expr, site: Site) -> str:
        """`site` is where `node` is evaluated, and tells who called its function."""
        patch, program = self.patch, self.patch.program
        tables = [name for name in program.free_names(node) if program.tables(name)]
        filtered = bool(tables) and self.text != self.table.id and last_name(node) != "len"
        if not filtered and not self._draws(node) and program.means_the_same(node, self.anchor):
            return patch.code(node)
        if text := self._column(node) or self._length(node):
            return text
        if isinstance(node, ast.Name):
            return self._name(node, site)
        if not isinstance(node, _PARTS) or self._draws(node):
            raise self.unknown(node)
        inner = (n.value if isinstance(n, ast.keyword) else n for n in ast.iter_child_nodes(node))
        changes = {n: self.spell(n, site) for n in inner if isinstance(n, ast.expr)}
        return patch.code(node, changes)

    def unknown(self, node: ast.expr) -> Declined:
        return Declined(f"`{self.patch.code(node)}` is not known yet at this step")

    def _draws(self, node: ast.expr) -> bool:
        calls = [n for n in walk(node) if isinstance(n, ast.Call)]
        return any(
            "random" in self.patch.origin(call.func)
            or last_name(call) in ("sample", "rand", "random", "choice", "permutation", "randint")
            or self.patch.program.helper(call)
            for call in calls
        )

    def _name(self, name: ast.Name, site: Site) -> str:
        program = self.patch.program
        value, at = constant(program, name), program.statement(name)
        if isinstance(value, int | float | str):
            return self.patch.quoted(value) if isinstance(value, str) else repr(value)
        binding = program.binding(name.id, at)
        made = program.assigned(binding)
        if site.caller and (given := program.given(name, site.caller.node)):
            made, site = given, site.caller
        if not (binding and made) or program.changes(name.id, binding.statement, at):
            raise self.unknown(name)
        text = self.spell(made, site)
        plain = isinstance(made, ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.List)
        return text if plain or not isinstance(program.parent(name), _COMPOUND) else f"({text})"

    def _length(self, node: ast.expr) -> str | None:
        match node:
            case ast.Call(func=ast.Name(id="len"), args=[table]):
                pass
            case ast.Subscript(ast.Attribute(table, "shape"), ast.Constant(0)):
                pass
            case _:
                return None
        data = self.patch.program.table(table)
        same = data and Alignment(self.patch.program).has_length_of(data, self.data)
        return self.count if same and self.text == self.table.id else None

    @property
    def count(self) -> str:
        # A sparse matrix has no length.
        return f"len({self.text})" if self.data.frame else f"{self.text}.shape[0]"

    def _column(self, node: ast.expr) -> str | None:
        program = self.patch.program
        match node:
            case ast.Subscript(value=ast.Name() as table, slice=key):
                names, several = column_names(program, key), isinstance(key, ast.List)
            case ast.Call(func=ast.Attribute(ast.Name() as table, "pop"), args=[key]):
                names, several = column_names(program, key), False
            case ast.Attribute(value=ast.Name() as table, attr=word):
                names, several = [word] if word in self.data.rows.source.seen else None, False
            case _:
                return None
        if not (names and program.tables(table)):
            return None
        if not self.has_columns(table, names):
            raise self.unknown(node)
        listed = ", ".join(map(self.patch.quoted, names))
        return f"{self.text}[[{listed}]]" if several or names[1:] else f"{self.text}[{listed}]"

    def has_columns(self, table: ast.Name, names: list[str]) -> bool:
        """Whether some columns of a later table are there already, with the same values."""
        now = self.data
        return (
            bool(now.frame and not now.series)
            and all(n not in now.dropped and (now.complete or n in now.columns) for n in names)
            and all(
                later.marks_of(name) == now.marks_of(name)
                for later in self.patch.program.tables(table)
                for name in names
            )
            and (not self.exact or self.keeps_values(table))
        )

    def keeps_values(self, name: ast.Name) -> bool:
        """The trace notes each column that is assigned to, but no `replace` on a whole table."""
        program = self.patch.program
        at = program.statement(name)
        binding = program.binding(name.id, at)
        if binding is None or at.scope is not self.anchor.scope:
            return False
        since = max(binding.statement.number, self.anchor.number - 1)
        for change in program.changes(name.id, program.statements[since], at):
            parent = program.parent(change.node)
            stores = isinstance(change.statement.node, ast.Assign | ast.AugAssign | ast.Delete)
            one_column = isinstance(parent, ast.Subscript) and column_names(program, parent.slice)
            named = isinstance(parent, ast.Attribute) and parent.attr in self.data.rows.source.seen
            by_key = (
                stores and isinstance(parent, ast.Subscript) and not program.tables(parent.slice)
            )
            helper = isinstance(parent, ast.Call) and self._only_sets_columns(parent)
            if not (one_column or named or by_key or helper or last_name(parent) in _KEEP_VALUES):
                return False
        if binding.statement.number < self.anchor.number:
            return name.id == self.table.id
        source = self.source_of(program.assigned(binding))
        return source is not None and self.keeps_values(source)

    def _only_sets_columns(self, call: ast.Call) -> bool:
        """Whether a helper hands on its first table with no more than some columns assigned."""
        program = self.patch.program
        helper = program.helper(call)
        if not (helper and isinstance(helper.node, ast.FunctionDef) and call.args):
            return False
        own = [given.arg for given in helper.node.args.args[:1]]
        for node in walk(helper.node):
            match node:
                case ast.Return(value=value) if value:
                    pass
                case ast.Assign(targets=[ast.Name(id=name)], value=value) if name in own:
                    pass
                case ast.keyword(arg="inplace") | ast.AugAssign(target=ast.Name()):
                    return False
                case _:
                    continue
            if last_name(self.source_of(value, in_helper=True)) not in own:
                return False
        return True

    def source_of(self, node: ast.expr | None, *, in_helper: bool = False) -> ast.Name | None:
        """The table whose values an expression hands on."""
        while not isinstance(node, ast.Name):
            if (
                isinstance(node, ast.Call)
                and last_name(node) in ("get_dummies", "merge")
                and self.patch.origin(node.func)
            ):
                node = argument(node, 0, "data", "left")
            elif isinstance(node, ast.Call) and not in_helper and self._only_sets_columns(node):
                node = node.args[0]
            elif found := method_call(node, *_KEEP_VALUES):
                node = found[0]
            elif isinstance(node, ast.Subscript) and not isinstance(literal(node.slice), str):
                indexer = last_name(node.value) in ("loc", "iloc")
                node = (
                    node.value.value
                    if indexer and isinstance(node.value, ast.Attribute)
                    else node.value
                )
            else:
                return None
        return node
