"""A helper that splits its own table is handed the function that builds the table's features."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from leaklint.rewrite import Declined, Patch, Program, Statement


@dataclass(frozen=True)
class Handing:
    """`given` maps the helper's parameters that bring learned values to what `call` passes.

    `loads` are the names through which its split, at `at`, reads those values.
    """

    call: ast.Call
    function: Statement
    at: Statement
    loads: Sequence[ast.Name]
    given: dict[str, ast.expr]
    is_learned: Callable[[ast.Name], object]

    def spell(self, patch: Patch, node: ast.expr, tables: dict[str, str]) -> str:
        """`node`, made from other `tables` in the place of the parameters."""
        changes: dict[ast.expr, str] = {}
        for name in filter(self.is_learned, patch.program.free_names(node)):
            made = _made_by(patch.program, name)
            text = self.spell(patch, made, tables) if made else tables[name.id]
            changes[name] = (
                f"({text})" if isinstance(made, ast.BinOp) and name is not node else text
            )
        return patch.code(node, changes)

    def has_other_callers(self, program: Program, calls: Collection[ast.Call]) -> bool:
        assert isinstance(self.function.node, ast.FunctionDef)
        loads = program.loads(self.function.node.name, self.function)
        others = any(program.parent(load.node) not in calls for load in loads)
        return others or not program.is_own(self.function)

    def take_builder(self, patch: Patch, name: str, *, optional: bool) -> None:
        """Callers that pass none keep their table as it is."""
        assert isinstance(self.function.node, ast.FunctionDef)
        needs_default = optional or self.function.node.args.defaults
        patch.add_parameter(self.function, f"{name}=None" if needs_default else name)
        if optional:
            tables = f"({', '.join(self.given)})" if len(self.given) > 1 else next(iter(self.given))
            unchanged = f"{patch.program.indent}{name} = lambda rows: {tables}"
            patch.insert_before(self.at, f"if {name} is None:", unchanged)


def handing(
    program: Program,
    call: ast.AST,
    at: Statement,
    loads: Sequence[ast.Name],
    is_learned: Callable[[ast.Name], object],
) -> Handing:
    function = at.scope.owner
    if not (isinstance(call, ast.Call) and function and program.helper(call) is function):
        raise Declined("the rows are split in a method, or more than one call away from the step")
    given: dict[str, ast.expr] = {}
    waiting = list(filter(is_learned, loads))
    while waiting:
        name = waiting.pop(0)
        binding = program.binding(name.id, program.statement(name))
        unchanged = binding and not program.changes(name.id, binding.statement, at)
        made, passed = _made_by(program, name), program.given(name, call)
        if unchanged and passed and program.binding(name.id, at) is binding:
            given[name.id] = passed
        elif unchanged and made and _only_selects(program, made, at, is_learned):
            waiting += filter(is_learned, program.free_names(made))
        else:
            raise Declined(f"the helper that evaluates works on `{name.id}` before it splits")
    return Handing(call, function, at, loads, given, is_learned)


def _made_by(program: Program, name: ast.Name) -> ast.expr | None:
    at = program.statement(name)
    binding = program.binding(name.id, at)
    return program.assigned(binding) if binding and binding.statement.scope is at.scope else None


def _only_selects(
    program: Program, made: ast.expr, at: Statement, is_learned: Callable[[ast.Name], object]
) -> bool:
    """Whether an expression can be evaluated again at `at`, on another table."""
    others = (name for name in program.free_names(made) if not is_learned(name))
    plain = isinstance(made, ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.BinOp)
    return plain and all(program.means_the_same(name, at) for name in others)
