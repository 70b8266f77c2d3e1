"""A step that reads the parts of a split stacked together again is given the training part."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from leaklint.api import Data, Learn, shares
from leaklint.rewrite import Declined, Patch, argument, constant, last_name, root_name
from leaklint_rules.queries.evaluations import Evaluation
from leaklint_rules.rewrites.alignment import ROWS_CHANGE, Alignment
from leaklint_rules.rewrites.narrowing import narrow
from leaklint_rules.rewrites.stages import facts_at
from leaklint_rules.rewrites.views import View

_STACKS = ("concat", "concatenate", "vstack")


def unstack(patch: Patch, learns: Sequence[Learn], evaluations: Sequence[Evaluation]) -> None:
    for learn in learns:
        if learn.by is not None or len(facts_at(patch.program, learn.site.node)) > 1:
            raise Declined(ROWS_CHANGE)
        narrow(learn, _Unstacked(patch, Alignment(patch.program), learn.data, "", evaluations))


@dataclass(frozen=True)
class _Unstacked(View):
    evaluations: Sequence[Evaluation] = ()

    def picked(self, node: ast.expr, data: Data) -> str:
        stack: ast.expr = node
        while not (listed := self._parts(stack)):
            match stack:
                case ast.Subscript(value=inner) | ast.Attribute(value=inner):
                    stack = inner
                case _:
                    raise Declined(ROWS_CHANGE)
        kept = [part for part in listed if self._is_training(part)]
        at = self.patch.program.statement(node)
        if len(kept) != 1 or not self.patch.program.means_the_same(kept[0], at):
            raise Declined(ROWS_CHANGE)
        return self.patch.code(node, {stack: self.patch.operand(kept[0])})

    def _parts(self, node: ast.expr) -> list[ast.expr]:
        program, made = self.patch.program, self.patch.program.resolve(node)
        since, at = program.statement(made), program.statement(node)
        if isinstance(node, ast.Name) and program.changes(node.id, since, at):
            raise Declined(ROWS_CHANGE)
        match made:
            case ast.BinOp(first, ast.Add(), second):
                return [*(self._parts(first) or [first]), second]
            case ast.Call(ast.Attribute(first, "append"), [second]) if program.tables(first):
                return [first, second]
            case ast.Call(args=[ast.List(listed) | ast.Tuple(listed), *_]):
                down = not constant(program, argument(made, 1, "axis"))
                return listed if last_name(made) in _STACKS and down else []
        return []

    def _is_training(self, part: ast.expr) -> bool:
        program = self.patch.program
        inner = argument(part, 0) if isinstance(part, ast.Call) and part.args else part
        data = program.table(root_name(part)) or program.table(root_name(inner))
        return data is not None and all(
            shares(data.rows, e.training.rows) and not shares(data.rows, e.held_out.rows)
            for e in self.evaluations
        )
