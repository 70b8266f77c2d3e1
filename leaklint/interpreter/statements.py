"""Executes statements."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from leaklint.interpreter import operators
from leaklint.interpreter.classes import Class
from leaklint.interpreter.collecting import side_where
from leaklint.interpreter.control_flow import Branch, Exit, two_branches
from leaklint.interpreter.core import NONE, Const, Formula, Scalar, Table, Value, is_table
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.expressions import Expressions
from leaklint.interpreter.formulas import Passes, counter
from leaklint.interpreter.functions import Decorator, Function, Partial, Reference
from leaklint.interpreter.library import Stub
from leaklint.interpreter.lists import Seq
from leaklint.interpreter.lookahead import is_plain_number, is_same_in_each_pass, rebound_names
from leaklint.interpreter.modules import Imported, Module
from leaklint.interpreter.recording import MODEL_FAILURES
from leaklint.interpreter.scope import Scope
from leaklint.interpreter.values import is_fixed
from leaklint.trace.data import Varies
from leaklint.trace.facts import Choose, Score
from leaklint.trace.marks import select_marks

_REGISTERS = re.compile(rb"^(@[\w.]*regist|[\w.]*regist\w*\()", re.MULTILINE | re.IGNORECASE)


class Statements(Expressions):
    """One method for each kind of node, named after it. Each says how it left its block."""

    defined: list[Function]
    _class_body: Scope | None = None

    def execute(self, body: Sequence[ast.stmt]) -> Exit | None:
        edges, budget, left, condition = self.edges, self.budget, None, self.condition
        for node in body:
            self.statement = self.node = node
            budget.steps += 1
            budget.seen.add(node)
            if edges:
                edges.start_statement()
            try:
                left = _EXECUTORS[type(node)](self, node)
            except MODEL_FAILURES as error:
                self.fail(error)
            if edges:
                self.statement = self.node = node
                edges.end_statement()
            if left:
                break
        self.condition = condition
        return left

    def _skip(self, node: ast.stmt) -> None:
        """`pass`, `assert` and the like change no data."""

    def _Expr(self, node: ast.Expr) -> None:
        # Whatever a statement does with a score, other than keep it, shows it to someone.
        value = self.evaluate(node.value)
        if self.trace.count(Score) and not self.stub_entered_at:
            self.node = node.value
            self.show(value.marks)

    def _Assign(self, node: ast.Assign) -> None:
        value = self.evaluate(node.value)
        for target in node.targets:
            self.assign(target, value)

    def _AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.evaluate(node.value))

    def _AugAssign(self, node: ast.AugAssign) -> None:
        old, operand = self.evaluate(node.target), self.evaluate(node.value)
        self.node = node
        if isinstance(old, Seq) and isinstance(node.op, ast.Add) and not old.is_tuple:
            old.extend(self, operand)
            return
        if self.condition and isinstance(operand, Scalar):
            operand = operand.marked(select_marks(Score, self.condition))
        new = operators.binary(self, type(node.op), old, operand)
        if isinstance(old, Table) and isinstance(new, Table) and isinstance(node.target, ast.Name):
            old.data = new.data
        else:
            self.assign(
                node.target, Scalar(new.marks) if self.repeats and isinstance(new, Const) else new
            )

    def assign(self, target: ast.expr, value: Value) -> None:
        if self.condition and (chosen := select_marks(Choose, self.condition)):
            value = value.marked(chosen)
        if type(target) is ast.Name:
            self.scope.set(target.id, value)
            if not self.stub_entered_at:
                if self.edges:
                    self.edges.bind(value, target.id)
                if not value.label and value is not NONE:
                    value.label = target.id
        elif type(target) is ast.Subscript:
            holder, key = self.evaluate(target.value), self.evaluate(target.slice)
            self.node = self._assignment(target)
            if self.edges and not isinstance(holder, Table):
                self.edges.bind(value)
            holder.set_item(self, key, value)
        elif type(target) is ast.Attribute:
            holder = self.evaluate(target.value)
            self.node = self._assignment(target)
            if self.edges and not is_table(holder):
                self.edges.bind(value, target.attr)
            holder.set_attribute(self, target.attr, value)
        elif isinstance(target, ast.Tuple | ast.List):
            self._unpack(target.elts, value)

    def _assignment(self, target: ast.expr) -> ast.expr | ast.stmt:
        return self.statement if isinstance(self.statement, ast.Assign | ast.AugAssign) else target

    def _unpack(self, targets: Sequence[ast.expr], value: Value) -> None:
        star = next((n for n, t in enumerate(targets) if isinstance(t, ast.Starred)), None)
        count = len(targets)
        if star is not None and isinstance(value, Seq):
            count = max(count, len(value.items))
        values = list(value.unpack(self, count))
        if star is not None:
            end = star + count - len(targets) + 1
            values[star:end] = [Seq(values[star:end])]
        for target, element in zip(targets, values, strict=True):
            self.assign(target.value if isinstance(target, ast.Starred) else target, element)

    def _Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Subscript):
                holder, key = self.evaluate(target.value), self.evaluate(target.slice)
                if isinstance(holder, Table | Dict | Seq):
                    self.send(holder, "pop", key)

    def _Return(self, node: ast.Return) -> Exit:
        value = self.evaluate(node.value) if node.value else NONE
        frame = self.frame
        self.node = node.value or node
        if self.edges:
            self.edges.bind(value)
        frame.returned.append(self.decided_by(value, self.condition))
        if frame.start and (frame.early_exits or self.branches > frame.branches):
            frame.early_exits.append(self.journal.changes(frame.start))
        if frame.is_entry:
            self.catalogue.hooks.handed_over(self, value)
        return Exit.RETURN

    def _Raise(self, node: ast.Raise) -> Exit:
        return Exit.RETURN

    def _Break(self, node: ast.Break) -> Exit:
        return Exit.BREAK

    def _Continue(self, node: ast.Continue) -> Exit:
        return Exit.CONTINUE

    def _Global(self, node: ast.Global) -> None:
        if self.scope is not self.scope.module:
            self.scope.outer.update(dict.fromkeys(node.names, self.scope.module))

    def _Nonlocal(self, node: ast.Nonlocal) -> None:
        if self.scope is not self.scope.module:
            self.scope.outer.update({name: self.scope.owner(name) for name in node.names})

    def _Import(self, node: ast.Import) -> None:
        for alias in node.names:
            dotted = alias.name if alias.asname else alias.name.partition(".")[0]
            self.scope.set(alias.asname or dotted, self.modules.load(dotted))
            if isinstance(self.scope.get(alias.asname or dotted), Module):
                self._register(self.modules.load(alias.name))

    def _register(self, module: Value) -> None:
        """A module is followed once it is used, but one that fills a registry may never be."""
        if isinstance(module, Module) and module.path.suffix and not module.was_imported:
            module.was_imported = True
            text = self.read_file(os.path.abspath(module.path)) or b""
            if b"egist" in text and _REGISTERS.search(text):
                _ = module.scope

    def _ImportFrom(self, node: ast.ImportFrom) -> None:
        module = self.modules.load(node.module or "", node.level)
        self._register(module)
        for alias in node.names:
            if alias.name != "*":
                if isinstance(module, Module) and not node.module:
                    self._register(module.attribute(self, alias.name))
                self.scope.set(alias.asname or alias.name, Imported(module, alias.name))
            elif isinstance(module, Module):
                for name, value in list(module.scope.names.items()):
                    if not name.startswith("_"):
                        self.scope.set(name, value)
            elif isinstance(module, Reference):
                self.scope.module.starred.append(module.dotted)

    def _FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        function = self.define(node)
        self.scope.set(node.name, function)
        self.defined.append(function)
        if node.decorator_list and self.scope is not self._class_body:
            self.scope.set(node.name, self._decorated(function, node))

    _AsyncFunctionDef = _FunctionDef

    def _ClassDef(self, node: ast.ClassDef) -> None:
        bases = [self._base(self.evaluate(base)) for base in node.bases]
        outer, self.scope = self.scope, Scope(self.scope)
        enclosing, self._class_body = self._class_body, self.scope
        self.execute(node.body)
        members, self.scope, self._class_body = dict(self.scope.names), outer, enclosing
        for member in members.values():
            if isinstance(member, Function) and member.scope.parent is outer:
                member.scope = outer
        cls = Class(node.name, members, bases)
        for line in node.body:
            if isinstance(line, ast.AnnAssign) and isinstance(line.target, ast.Name):
                kind = line.annotation
                cls.fields[line.target.id] = outer.get(kind.id) if type(kind) is ast.Name else None
        self.scope.set(node.name, cls)
        if node.decorator_list:
            self.scope.set(node.name, self._decorated(cls, node))

    def _decorated(
        self, value: Value, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    ) -> Value:
        """Only a library's `Decorator` may replace what is defined, so that none is ever lost.

        One of the project's own is followed for what else it does, such as filling a registry.
        """
        defined = len(self.defined)
        for expression in reversed(node.decorator_list):
            self.statement = node
            decorator: object = self.evaluate(expression)
            self.node = expression
            if isinstance(decorator, Reference):
                decorator = self.catalogue.handler(decorator.dotted)
            if isinstance(decorator, Decorator):
                value = self.call(decorator, value)
            elif isinstance(decorator, Function | Partial):
                self.call(decorator, value)
        del self.defined[defined:]
        return value

    def _base(self, base: Value) -> Value:
        """A library's class that has a stub is inherited from as the user's own would be."""
        handler = self.catalogue.handler(base.dotted) if isinstance(base, Reference) else None
        return self.stub(handler.path, handler.name) if isinstance(handler, Stub) else base

    def _With(self, node: ast.With | ast.AsyncWith) -> Exit | None:
        for item in node.items:
            value = self.evaluate(item.context_expr)
            if item.optional_vars:
                self.assign(item.optional_vars, value)
        return self.execute(node.body)

    _AsyncWith = _With

    def _Try(self, node: ast.Try | ast.TryStar) -> Exit | None:
        # The path without an exception is the one whose scores get reported.
        left = self.execute(node.body) or self.execute(node.orelse)
        return self.execute(node.finalbody) or left

    _TryStar = _Try

    def _If(self, node: ast.If) -> Exit | None:
        test = self.evaluate(node.test)
        if (truth := test.truth()) is not None:
            return self.execute(node.body if truth else node.orelse)
        self.node = node.test
        marks = self.test_marks(node.test, test, [*node.body, *node.orelse])
        if_true, if_false = (partial(self.execute, body) for body in (node.body, node.orelse))
        side = side_where(self, test) if self.loops else None
        left = self.branch(two_branches(test, if_true, if_false, side), marks)
        ends = (*node.body[-1:], *node.orelse[-1:]) if marks else ()
        if any(isinstance(end, ast.Continue | ast.Return) for end in ends):
            # The rest of the block is the `else` of such a guard.
            self.condition |= select_marks(Choose, marks)
        return left

    def _Match(self, node: ast.Match) -> Exit | None:
        subject = self.evaluate(node.subject)
        bodies: list[Sequence[ast.stmt]] = []
        for case in node.cases:
            pattern = case.pattern
            literal = self.evaluate(pattern.value) if isinstance(pattern, ast.MatchValue) else None
            if is_fixed(subject) and is_fixed(literal) and not case.guard:
                if subject.value != literal.value:
                    continue
                matches = True
            else:
                matches = isinstance(pattern, ast.MatchAs) and not (pattern.pattern or case.guard)
            bodies.append(case.body)
            if matches:
                break
        else:
            bodies.append(())
        return self.branch([Branch(partial(self.execute, body)) for body in bodies], subject.marks)

    def _While(self, node: ast.While) -> Exit | None:
        if self.evaluate(node.test).truth() is False:
            return None
        self.node = node.test
        with self.looping(Varies(self.site)):
            self.repeat(partial(self._pass, node.body, stands_for_all=True), node)
        if self.trace.count(Choose) and not any(type(n) is ast.Call for n in ast.walk(node.test)):
            # What the passes left in the test ends the loop, as a `break` would.
            self.statement = node
            self.test_marks(node.test, self.evaluate(node.test), [ast.Break()])
        return None

    def _For(self, node: ast.For | ast.AsyncFor) -> Exit | None:
        repeats = self.repeats

        def one_pass(element: Value) -> bool:
            self.statement, self.node = node, node.iter
            self.assign(node.target, element)
            return self._pass(node.body, stands_for_all=self.repeats > repeats)

        iterable = self.evaluate(node.iter)
        self.node = node.iter
        self.loop_over(iterable, one_pass, node)
        return self.execute(node.orelse)

    _AsyncFor = _For

    def _pass(self, body: Sequence[ast.stmt], *, stands_for_all: bool) -> bool:
        """Run a loop's body, and say whether the loop goes on."""
        if stands_for_all:
            self._forget_what_changes(body)
        return self.execute(body) in (None, Exit.CONTINUE)

    def _forget_what_changes(self, body: Sequence[ast.stmt]) -> None:
        """If one pass stands for all, a number that the body changes is no longer known."""
        loop, passes = self.loops[-1], Passes()
        for name, step in rebound_names(body).items():
            old = self.scope.get(name)
            if old is None or (old is NONE and not step):
                continue
            steady = (
                step and is_plain_number(step) and is_same_in_each_pass([step], loop.site.statement)
            )
            is_bound = isinstance(loop.site.statement, ast.While) and not (
                old.marks - {*self.loops} or is_table(old)
            )
            if step and steady and (isinstance(old, Const) or is_bound):
                if isinstance(old, Scalar | Table):
                    marks = old.marks | {loop}
                    self.scope.set(name, counter(old, self.evaluate(step), passes, marks))
            elif isinstance(old, Const) and (step or old.value is not None):
                wide = Scalar(old.marks | {loop} if step else old.marks)
                if step:
                    # It moves by steps that are not known, so no slice by it is a sure window.
                    wide.slides, wide.formula = True, Formula(ast.Add, old, Scalar())
                self.scope.set(name, wide)


_EXECUTORS: dict[type, Callable[[Statements, Any], Exit | None]] = {
    kind: getattr(Statements, f"_{kind.__name__}", Statements._skip)
    for kind in ast.stmt.__subclasses__()
}
