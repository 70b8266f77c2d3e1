"""Executes statements."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any

from leaklint.interpreter import choices, operators
from leaklint.interpreter.callables import Class, Function, Reference
from leaklint.interpreter.containers import Mapping, OtherColumn, Seq
from leaklint.interpreter.expressions import Expressions
from leaklint.interpreter.modules import Imported, Module
from leaklint.interpreter.scope import Scope
from leaklint.interpreter.syntax import first_time_checks, rebound_names, weighs_candidates
from leaklint.interpreter.values import NONE, Const, Scalar, Table, Value, join, key_of
from leaklint.trace.facts import Choose, Score, Train
from leaklint.trace.marks import Marks, Varies, has_mark, list_marks, remove_marks, select_marks

# A loop runs once for each known element while the loops around it multiply to no more than this.
MAX_UNROLLED = 256
# A loop over candidates does the same to each, so it is left once it has fitted this many models.
MAX_FITS_IN_LOOP = 16
# In a file with many more, a loop is left as soon as it has candidates enough to choose between.
MANY_FITS, FEW_PASSES = 200, 2


class Exit(Enum):
    RETURN = "return"
    BREAK = "break"
    CONTINUE = "continue"


class Statements(Expressions):
    """One method for each kind of node, named after it. Each says how it left its block."""

    returned: list[Value]
    defined: list[Function | Class]
    unrolled = 1
    steps = 0
    entry = False
    """Whether the current function is one that nothing calls; what it returns is shown."""

    def execute(self, body: Sequence[ast.stmt]) -> Exit | None:
        for node in body:
            self.statement = self.node = node
            self.steps += 1
            if left := _EXECUTORS[type(node)](self, node):
                return left
        return None

    def _skip(self, node: ast.stmt) -> None:
        """`pass`, `assert` and the like change no data."""

    def _Expr(self, node: ast.Expr) -> None:
        # Whatever a statement does with a score, other than keep it, shows it to someone.
        value = self.evaluate(node.value)
        if self.trace.all(Score):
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
        new = operators.binary(self, type(node.op), old, operand)
        if isinstance(old, Table) and isinstance(new, Table) and isinstance(node.target, ast.Name):
            old.data = new.data
        else:
            self.assign(
                node.target, Scalar(new.marks) if self.repeats and type(new) is Const else new
            )

    def assign(self, target: ast.expr, value: Value) -> None:
        if self.condition and (chosen := select_marks(Choose, self.condition)):
            value = value.marked(chosen)
        if type(target) is ast.Name:
            self.scope.set(target.id, value)
            value.label = value.label or target.id
        elif type(target) is ast.Subscript:
            holder, key = self.evaluate(target.value), self.evaluate(target.slice)
            self.node = self._assignment(target)
            holder.set_item(self, key, value)
        elif type(target) is ast.Attribute:
            holder = self.evaluate(target.value)
            self.node = self._assignment(target)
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
                if isinstance(holder, Table | Mapping | Seq):
                    self.send(holder, "pop", key)

    def _Return(self, node: ast.Return) -> Exit:
        value = self.evaluate(node.value) if node.value else NONE
        self.returned.append(self.decided_by(value, self.condition))
        if self.entry:
            self.node = node.value or node
            self.show(value.marks)
            for part in (value, *value.children()):
                for choose in list_marks(Choose, part.choices()):
                    choose.handed_over = True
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

    def _ImportFrom(self, node: ast.ImportFrom) -> None:
        module = self.modules.load(node.module or "", node.level)
        for alias in node.names:
            if alias.name != "*":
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

    _AsyncFunctionDef = _FunctionDef

    def _ClassDef(self, node: ast.ClassDef) -> None:
        bases = [self.evaluate(base) for base in node.bases]
        outer, self.scope = self.scope, Scope(self.scope)
        self.execute(node.body)
        members, self.scope = self.scope.names, outer
        for member in members.values():
            if isinstance(member, Function) and member.scope.parent is outer:
                member.scope = outer
        cls = Class(node.name, members, bases)
        annotated = (line.target for line in node.body if isinstance(line, ast.AnnAssign))
        cls.fields = [target.id for target in annotated if isinstance(target, ast.Name)]
        self.scope.set(node.name, cls)
        self.defined.append(cls)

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
        for target in first_time_checks(node) if self.repeats else ():
            if key_of(self.evaluate(target)) == NONE.key:
                self.assign(target, Scalar())
        test = self.evaluate(node.test)
        if (truth := test.truth()) is not None:
            return self.execute(node.body if truth else node.orelse)
        self.node = node.test
        return self._branch(
            [node.body, node.orelse], self.test_marks(node.test, test, [*node.body, *node.orelse])
        )

    def _Match(self, node: ast.Match) -> Exit | None:
        subject = self.evaluate(node.subject)
        bodies: list[Sequence[ast.stmt]] = []
        for case in node.cases:
            pattern = case.pattern
            literal = self.evaluate(pattern.value) if isinstance(pattern, ast.MatchValue) else None
            if isinstance(subject, Const) and isinstance(literal, Const) and not case.guard:
                if subject.value == literal.value:
                    return self._branch([*bodies, case.body], subject.marks)
            else:
                bodies.append(case.body)
        return self._branch([*bodies, ()], subject.marks)

    def _branch(self, bodies: Sequence[Sequence[ast.stmt]], marks: Marks) -> Exit | None:
        """Run each body from the same names, and join those that reach their end.

        Changes in place are not undone, so the bodies' changes add up.
        """
        scope, condition = self.scope, self.condition
        self.condition = condition | marks
        self.branches += 1
        ends, exits = [], []
        for body in bodies:
            journal = scope.begin()
            left = self.execute(body)
            bound = scope.undo(journal)
            exits.append(left)
            if left is not Exit.RETURN:
                ends.append(bound)
        self.branches -= 1
        self.condition = condition
        scope.merge(ends)
        if all(exits):
            return Exit.RETURN if set(exits) == {Exit.RETURN} else Exit.CONTINUE
        return None

    def test_marks(self, node: ast.expr, test: Value, body: Sequence[ast.stmt]) -> Marks:
        marks = test.marks
        if has_mark(Score, marks) and weighs_candidates(node, body):
            marks |= choices.among(self, marks, "the comparison")
        return remove_marks(Score, marks)

    def _While(self, node: ast.While) -> Exit | None:
        if self.evaluate(node.test).truth() is False:
            return None
        self.node = node.test
        self.loops.append(Varies(self.site))
        self._widen(node.body)
        self.repeats += 1
        self.execute(node.body)
        self.repeats -= 1
        self.loops.pop().running = False
        return None

    def _widen(self, body: Sequence[ast.stmt]) -> None:
        """One pass stands for all, so a constant that the body changes is no longer known."""
        for name, step in rebound_names(body).items():
            old = self.scope.get(name)
            if isinstance(old, Const) and not (old.value is None and step is None):
                wide = Scalar(old.marks.union(self.loops[-1:] if step else ()))
                wide.slides, wide.strides = step is not None, step != "one"
                self.scope.set(name, wide)

    def _For(self, node: ast.For | ast.AsyncFor) -> Exit | None:
        repeats = self.repeats

        def body() -> bool:
            if self.repeats > repeats:
                self._widen(node.body)
            return self.execute(node.body) in (None, Exit.CONTINUE)

        self.iterate(node.iter, node.target, body, False)
        return self.execute(node.orelse)

    _AsyncFor = _For

    def iterate(
        self, node: ast.expr, target: ast.expr, body: Callable[[], bool], each: bool
    ) -> None:
        iterable = self.evaluate(node)
        self.node = node
        known, more = iterable.elements(self)
        if isinstance(more, OtherColumn) and not each:
            # A statement loop over all columns changes them alike, so once is enough.
            known = ()
        if len(known) * self.unrolled > MAX_UNROLLED:
            known, more = (), join([*known, *([more] if more else ())])
        constants = tuple(value.value for value in known if isinstance(value, Const))
        loop = Varies(
            self.site, options=constants or None, counts=isinstance(more, Scalar) and more.slides
        )
        more = more and _in_turn(more, loop)
        if loop.row is None and isinstance(iterable, Seq):
            loop.row = iterable.each_of
        varies = frozenset([loop])
        self.loops.append(loop)
        unrolled, self.unrolled = self.unrolled, self.unrolled * max(1, len(known))
        fits = self.trace.all(Train)
        before = len(fits)
        for done, element in enumerate(known):
            allowed = MAX_FITS_IN_LOOP if len(fits) < MANY_FITS else 1
            if done >= FEW_PASSES and len(fits) - before >= allowed:
                self.node = node
                self.lose(f"only the first {done} passes of this loop are followed")
                break
            self.assign(target, _varying(element, varies))
            if not body():
                break
        else:
            if more:
                self.repeats += 1
                self.assign(target, _varying(more, varies))
                body()
                self.repeats -= 1
        self.unrolled = unrolled
        self.loops.pop().running = False


_EXECUTORS: dict[type, Callable[[Statements, Any], Exit | None]] = {
    kind: getattr(Statements, f"_{kind.__name__}", Statements._skip)
    for kind in ast.stmt.__subclasses__()
}


def _in_turn(element: Value, loop: Varies) -> Value:
    """Note in the loop, and in its element, which table's rows it goes through."""
    if isinstance(element, Seq) and element.is_tuple:
        return element.like(i if isinstance(i, Seq) else _in_turn(i, loop) for i in element.items)
    if not (isinstance(element, Table) and element.known and element.data.single):
        return element
    row = element.data
    if row.turn is None or not row.turn.running:
        row = row._replace(turn=loop)
    loop.row = loop.row or row
    return Table(row)


def _varying(element: Value, varies: Marks) -> Value:
    if isinstance(element, Seq) and element.is_tuple:
        # The number that `enumerate` gives to a fold is no setting.
        if any(
            isinstance(i, Seq) and any(isinstance(j, Table) for j in i.items) for i in element.items
        ):
            return element
        return element.like(i.marked(varies) if isinstance(i, Scalar) else i for i in element.items)
    return element.marked(varies) if isinstance(element, Scalar | Mapping | Seq) else element
