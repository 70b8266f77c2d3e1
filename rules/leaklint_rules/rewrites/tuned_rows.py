"""Makes a sweep, and the functions that it calls, read other rows."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping

from leaklint.api import Data, Rows, Score, list_marks, shares
from leaklint.rewrite import Declined, Patch, Statement, last_name, literal, spreads


class TunedRows:
    """The tables that the statement `at` takes from outside, itself or through `functions`."""

    def __init__(self, patch: Patch, at: Statement, rows: Rows) -> None:
        self.patch, self.program, self.at = patch, patch.program, at
        self.functions: list[Statement] = []
        self.loads: dict[ast.Name, list[Data]] = {}
        self.added: dict[Statement, list[str]] = {}
        """The parameters that each function has been given."""
        for root in self._roots():
            for name in self.program.free_names(root.node):
                tables = [d for d in self.program.tables(name) if not list_marks(Score, d.marks)]
                own = any(shares(data.rows, rows) for data in tables)
                if own and self._is_outside(name, root) and not self._reads_no_rows(name):
                    self.loads[name] = tables

    def _roots(self) -> Iterator[Statement]:
        waiting = [self.at]
        while waiting:
            yield (root := waiting.pop())
            for name in self.program.free_names(root.node):
                for binding in self.program.bindings(name.id, self.program.statement(name)):
                    function = binding.statement
                    inner = any(other.holds(function) for other in (self.at, *self.functions))
                    if isinstance(binding.node, ast.FunctionDef) and not inner:
                        self.functions.append(function)
                        waiting.append(function)

    def _is_outside(self, name: ast.Name, root: Statement) -> bool:
        bindings = self.program.bindings(name.id, self.program.statement(name))
        return not any(root.holds(b.statement) and b.statement is not self.at for b in bindings)

    def _reads_no_rows(self, name: ast.Name) -> bool:
        parent = self.program.parent(name)
        outer = self.program.parent(parent) if parent else None
        width = isinstance(outer, ast.Subscript) and literal(outer.slice) in (1, 2)
        return last_name(parent) == "columns" or (last_name(parent) == "shape" and width)

    def switch(self, parts: Mapping[str, str], *, runs_again: bool) -> None:
        """Read `parts` in place of the tables that they are keyed by.

        A function that is also run for other code, or `runs_again`, takes them as parameters.
        """
        program = self.program
        for root in (self.at, *self.functions):
            loads = [n for n in self.loads if n.id in parts and root.holds(program.statement(n))]
            if root is self.at or not (runs_again or self._serves_others(root)):
                for name in loads:
                    self.patch.replace(name, parts[name.id])
            elif loads:
                self.pass_in(root, [n for n in parts if any(n == load.id for load in loads)], parts)

    def _uses(self, function: Statement) -> list[ast.AST]:
        assert isinstance(function.node, ast.FunctionDef)
        return [load.node for load in self.program.loads(function.node.name, function)]

    def _serves_others(self, function: Statement) -> bool:
        users = map(self.program.statement, self._uses(function))
        return not all(any(f.holds(user) for f in (self.at, *self.functions)) for user in users)

    def pass_in(self, function: Statement, names: list[str], parts: Mapping[str, str]) -> None:
        patch, program, node = self.patch, self.program, function.node
        assert isinstance(node, ast.FunctionDef)
        spec = node.args
        if node.decorator_list or spec.vararg or spec.kwonlyargs or spec.kwarg or not spec.args:
            raise Declined(f"`{node.name}` cannot be given the rows as parameters")
        self.added[function] = names
        patch.add_parameter(function, ", ".join(["*"] * bool(spec.defaults) + names))
        for use in self._uses(function):
            call, user = program.parent(use), program.statement(use)
            if any(other.holds(user) for other in self.functions) or not isinstance(call, ast.Call):
                raise Declined(f"`{node.name}` is not called by the sweep itself")
            inside = self.at.holds(user)
            values = [parts[name] if inside else name for name in names]
            if call.func is use and not spreads(call):
                last = call.keywords[-1] if call.keywords else call.args[-1]
                patch.append(last, ", " + self.more_arguments(function, call, values))
            elif last_name(call) == "optimize" and isinstance(use, ast.Name):
                trial, given = spec.args[0].arg, self.more_arguments(function, None, values)
                patch.replace(use, f"lambda {trial}: {node.name}({trial}, {given})")
            else:
                raise Declined(f"`{node.name}` is not called by the sweep itself")

    def more_arguments(self, function: Statement, call: ast.Call | None, values: list[str]) -> str:
        assert isinstance(function.node, ast.FunctionDef)
        by_name = function.node.args.defaults or (call and call.keywords)
        pairs = zip(self.added[function], values, strict=True)
        return ", ".join(f"{name}={value}" if by_name else value for name, value in pairs)
