"""Evaluates expressions."""

from __future__ import annotations

import ast
import builtins
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from leaklint.interpreter import collecting, operators
from leaklint.interpreter.alternatives import best_first
from leaklint.interpreter.classes import Class, Instance, Super
from leaklint.interpreter.control_flow import ControlFlow, two_branches
from leaklint.interpreter.core import NONE, Call, Const, Scalar, Table, Value, key_of
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.functions import Function, FunctionNode, Native, Reference
from leaklint.interpreter.journal import Changes, Checkpoint
from leaklint.interpreter.lists import Seq
from leaklint.interpreter.modules import Imported, resolved
from leaklint.interpreter.recording import MODEL_FAILURES
from leaklint.interpreter.scope import Scope
from leaklint.interpreter.values import Slice, join, text_of, text_value
from leaklint.trace.facts import Choose, Learn, Ranking, Score, ScoreExpression
from leaklint.trace.marks import NO_MARKS, Marks, has_mark, select_marks

Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp

BUILTIN_NAMES = frozenset([*vars(builtins), "display", "get_ipython", "xrange", "unicode"]) - {
    "_",
    "super",
}


@dataclass
class Frame:
    """One call of a function, or a file's top level."""

    function: Function | None = None
    start: Checkpoint | None = None
    branches: int = 0
    """How many undecided conditions the call is under."""
    is_entry: bool = False
    """Whether nothing in sight calls the function."""
    returned: list[Value] = field(default_factory=list)
    yielded: Seq | None = None
    early_exits: list[Changes] = field(default_factory=list)
    """What the call had changed at each `return` that only some of its runs reach."""


class Expressions(ControlFlow):
    """One method for each kind of node, named after it."""

    frame: Frame

    @abstractmethod
    def assign(self, target: ast.expr, value: Value) -> None: ...

    @abstractmethod
    def invoke(self, function: Function, call: Call) -> Value:
        """Follow a call into the user's code."""

    def evaluate(self, node: ast.expr) -> Value:
        if type(node) is ast.Constant:
            return Const(node.value)
        try:
            value = _EVALUATORS[type(node)](self, node)
        except MODEL_FAILURES as error:
            self.node = node
            return self.fail(error)
        if self.notes_figures and not self.stub_entered_at and has_mark(Score, value.marks):
            self.trace.add(ScoreExpression(self.site._replace(node=node), value.marks))
        return value

    def _other(self, node: ast.expr) -> Value:
        return Scalar()

    def _Name(self, node: ast.Name) -> Value:
        value, self.node = self.scope.names.get(node.id) or self.scope.get(node.id), node
        if value is None:
            return self._unbound(node.id)
        if type(value) is Imported:
            value = value.value or resolved(self, value)
        if type(value) is Reference:
            return value
        if self.held is not None and not self.stub_entered_at:
            self.held[node].append(value.snapshot())
        if self.edges:
            self.edges.read(value)
        return value

    def _unbound(self, name: str) -> Value:
        if name in BUILTIN_NAMES:
            return Reference(f"builtins.{name}")
        module = self.scope.module
        value: Value
        if name == "__leaklint_run__":
            return Native(partial(self.modules.run_magic, module))
        if name == "__leaklint_skipped__":
            return Native(self._skipped_cell)
        if name == "super":
            return Native(self._super)
        self.undefined.add(name)
        dotted = self.catalogue.guess(name, module.starred)
        value = Reference(dotted) if dotted else self.unknown(f"`{name}` is not defined")
        module.names[name] = value
        return value

    def _skipped_cell(self, call: Call) -> Value:
        magic, code = (str(text.value) for text in call.args if isinstance(text, Const))
        reason = f"`%%{magic}` is not known, so its cell was skipped; move the code to a plain cell"
        self.lose(reason, fit=self.catalogue.hooks.may_learn(code), hides_code=True)
        return NONE

    def _super(self, call: Call) -> Value:
        function = self.frame.function
        parameters = function.node.args.args if function else []
        instance = self.scope.get(parameters[0].arg) if parameters else None
        if function and isinstance(function.owner, Class) and isinstance(instance, Instance):
            return Super(instance, function.owner)
        return Scalar()

    def _Attribute(self, node: ast.Attribute) -> Value:
        value = self.evaluate(node.value)
        self.node = node
        return self._stored(value.attribute(self, node.attr))

    def _stored(self, value: Value) -> Value:
        """Reading a table out of an object or a dict is a read like that of a name."""
        if self.edges and value.versions:
            self.edges.read(value)
        return value

    def _Subscript(self, node: ast.Subscript) -> Value:
        value, key = self.evaluate(node.value), self.evaluate(node.slice)
        self.node = node
        result = self._stored(value.item(self, key))
        if self.loops and type(key) is not Const:
            result = collecting.picked(self, key, result)
        ranked = self.trace.count(Ranking) and _takes_an_end(key)
        if ranked and (won := self.catalogue.hooks.end_taken(self, value.marks)):
            return result.marked(won)
        return result

    def _Slice(self, node: ast.Slice) -> Value:
        bounds = [
            self.evaluate(part) if part else None for part in (node.lower, node.upper, node.step)
        ]
        return Slice(*(None if isinstance(b, Const) and b.value is None else b for b in bounds))

    def _Call(self, node: ast.Call) -> Value:
        callee = node.func
        if isinstance(callee, ast.Attribute):
            receiver = self.evaluate(callee.value)
            make, call = receiver.method, self._arguments(node, callee.attr, receiver)
        else:
            name = callee.id if isinstance(callee, ast.Name) else ""
            make, call = self.evaluate(callee).call, self._arguments(node, name, None)
        steps = self.budget.steps
        result = make(call)
        if self.budget.steps == steps and not self.budget.is_guessing:
            self.catalogue.hooks.called_library(call, result)
        return result

    def _arguments(self, node: ast.Call, name: str, receiver: Value | None) -> Call:
        args: list[Value] = []
        for arg in node.args:
            if type(arg) is ast.Starred:
                args += self._spread([arg], 2).children()
            else:
                args.append(self.evaluate(arg))
        call = Call(self, name, args, {}, receiver, node)
        if entry := self.stub_entered_at:
            call.node, call.in_stub = entry.node if isinstance(entry.node, ast.Call) else None, True
        for keyword in node.keywords:
            value = self.evaluate(keyword.value)
            if keyword.arg:
                call.kwargs[keyword.arg] = value
            elif isinstance(value, Dict):
                own = value.own
                call.kwargs.update({k: v.marked(own) if own else v for k, v in value.named.items()})
                call.spread = call.spread if value.closed else value
            else:
                call.spread = value
        self.node = node
        return call

    def _spread(self, nodes: Sequence[ast.expr], guess: int = 0) -> Seq:
        """Evaluate a list of expressions; a starred table is taken to hold `guess` values."""
        values = Seq().made_in(self)
        for node in nodes:
            if not isinstance(node, ast.Starred):
                values.items.append(self.evaluate(node))
                continue
            value = self.evaluate(node.value)
            if guess and isinstance(value, Table):
                values.items.extend(value.unpack(self, guess))
            else:
                values.extend(self, value)
        return values

    def _List(self, node: ast.List | ast.Set) -> Value:
        return self._spread(node.elts)

    _Set = _List

    def _Tuple(self, node: ast.Tuple) -> Value:
        values = self._spread(node.elts)
        values.is_tuple = True
        return values

    def _Dict(self, node: ast.Dict) -> Value:
        mapping = Dict()
        mapping.loops = len(self.loops)
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                mapping.update(self.evaluate(value))
            else:
                mapping.put(self.evaluate(key), self.evaluate(value))
        return mapping

    def _BinOp(self, node: ast.BinOp) -> Value:
        left, right = self.evaluate(node.left), self.evaluate(node.right)
        self.node = node
        return operators.binary(self, type(node.op), left, right)

    def _UnaryOp(self, node: ast.UnaryOp) -> Value:
        operand = self.evaluate(node.operand)
        self.node = node
        return operators.unary(self, type(node.op), operand)

    def _Compare(self, node: ast.Compare) -> Value:
        operands = [self.evaluate(operand) for operand in (node.left, *node.comparators)]
        self.node = node
        results = [
            operators.compare(self, type(op), left, right)
            for op, left, right in zip(node.ops, operands, operands[1:], strict=False)
        ]
        return join(results)

    def _BoolOp(self, node: ast.BoolOp) -> Value:
        decides = isinstance(node.op, ast.Or)
        undecided: list[Value] = []
        for operand in node.values:
            value = self.evaluate(operand)
            if value.truth() is decides:
                if isinstance(value, Const) and isinstance(value.value, bool):
                    return value
                return join([*undecided, value])
            if value.truth() is None:
                undecided.append(value)
        return join(undecided) if undecided else value

    def _IfExp(self, node: ast.IfExp) -> Value:
        test = self.evaluate(node.test)
        if (truth := test.truth()) is not None:
            return self.evaluate(node.body if truth else node.orelse)
        options: list[Value] = []

        def option(part: ast.expr) -> None:
            options.append(self.evaluate(part))

        self.node = node
        if_true, if_false = (partial(option, part) for part in (node.body, node.orelse))
        self.branch(two_branches(test, if_true, if_false), NO_MARKS)
        either = join(best_first(options, lambda value: value))
        return self.decided_by(either, self.test_marks(node.test, test, []))

    def test_marks(self, node: ast.expr, test: Value, body: list[ast.stmt]) -> Marks:
        """What the code that a condition guards depends on."""
        return self.catalogue.hooks.condition(self, test.marks, node, body)

    def decided_by(self, value: Value, marks: Marks) -> Value:
        """A plain value that a condition picked carries the condition's marks."""
        if not marks:
            return value
        return value.marked(marks if isinstance(value, Scalar) else select_marks(Choose, marks))

    def _JoinedStr(self, node: ast.JoinedStr) -> Value:
        parts = [self.evaluate(part) for part in node.values]
        marks = NO_MARKS.union(*[part.marks for part in parts])
        return text_value("".join(map(text_of, parts)), marks, hash(tuple(map(key_of, parts))))

    def _FormattedValue(self, node: ast.FormattedValue | ast.Await | ast.Starred) -> Value:
        return self.evaluate(node.value)

    _Await = _Starred = _FormattedValue

    def _NamedExpr(self, node: ast.NamedExpr) -> Value:
        value = self.evaluate(node.value)
        self.assign(node.target, value)
        return value

    def _Yield(self, node: ast.Yield | ast.YieldFrom) -> Value:
        value = self.evaluate(node.value) if node.value else NONE
        yielded = self.frame.yielded = self.frame.yielded or Seq()
        if isinstance(node, ast.Yield):
            yielded.add(self, value)
        else:
            yielded.extend(self, value)
        return Scalar()

    def _Lambda(self, node: ast.Lambda) -> Value:
        return self.define(node)

    def define(self, node: FunctionNode) -> Function:
        spec = node.args
        positional = [*spec.posonlyargs, *spec.args]
        given = [
            *zip(reversed(positional), reversed(spec.defaults), strict=False),
            *zip(spec.kwonlyargs, spec.kw_defaults, strict=True),
        ]
        defaults = {arg.arg: self.evaluate(default) for arg, default in given if default}
        return Function(node, defaults, (self.scope, self.cell, self.statement), self.invoke)

    def _ListComp(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp) -> Value:
        result, repeats, depth = Seq().made_in(self), self.repeats, len(self.loops)

        def collect(doubt: Marks | None) -> None:
            value = self.evaluate(node.elt)
            self.node = node
            result.note_element(self, value)
            if self.repeats > repeats:
                result.each_of = self.loops[depth].row
                result.more = join([result.more, value]) if result.more else value
            else:
                result.items.append(value)
                result.sure = result.sure and doubt is None
            result.own |= select_marks((Learn, Choose), doubt or NO_MARKS)

        self._comprehend(node, collect)
        return result

    _SetComp = _GeneratorExp = _ListComp

    def _DictComp(self, node: ast.DictComp) -> Value:
        result = Dict()
        self._comprehend(
            node, lambda _: result.put(self.evaluate(node.key), self.evaluate(node.value))
        )
        return result

    def _comprehend(self, node: Comprehension, collect: Callable[[Marks | None], None]) -> None:
        """Call `collect` for each element, with the marks of the filters that may not hold."""

        def level(depth: int, doubt: Marks | None) -> None:
            if depth == len(node.generators):
                collect(doubt)
                return
            generator = node.generators[depth]

            def one_pass(element: Value) -> bool:
                self.assign(generator.target, element)
                marks, outer = doubt, self.sides_taken
                try:
                    for test in map(self.evaluate, generator.ifs):
                        if test.truth() is False:
                            return True
                        if test.truth() is None:
                            marks = (marks or NO_MARKS) | test.marks
                            if side := collecting.side_where(self, test):
                                self.sides_taken += ((self.loops[-1], side),)
                    level(depth + 1, marks)
                finally:
                    self.sides_taken = outer
                return True

            iterable = self.evaluate(generator.iter)
            self.node = generator.iter
            self.loop_over(iterable, one_pass, None)

        outer, self.scope = self.scope, Scope(self.scope)
        try:
            level(0, None)
        finally:
            self.scope = outer


_EVALUATORS: dict[type, Callable[[Expressions, Any], Value]] = {
    kind: getattr(Expressions, f"_{kind.__name__}", Expressions._other)
    for kind in ast.expr.__subclasses__()
}


def _takes_an_end(key: Value) -> bool:
    first = key.items[0] if isinstance(key, Seq) and key.is_tuple and key.items else key
    return isinstance(first, Const) and first.value in (0, -1)
