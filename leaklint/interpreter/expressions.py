"""Evaluates expressions."""

from __future__ import annotations

import ast
import builtins
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from leaklint.interpreter import choices, comparisons, operators
from leaklint.interpreter.call import Call
from leaklint.interpreter.callables import Function, FunctionNode, Native, Reference
from leaklint.interpreter.containers import Mapping, Seq
from leaklint.interpreter.modules import Imported, resolved
from leaklint.interpreter.run import Run
from leaklint.interpreter.scope import Scope
from leaklint.interpreter.values import (
    NONE,
    Const,
    Scalar,
    Slice,
    Table,
    Value,
    join,
    key_of,
    text_of,
    text_value,
)
from leaklint.trace.facts import Choose, Learn, Ranking
from leaklint.trace.marks import NO_MARKS, Marks, select_marks

Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp

BUILTIN_NAMES = frozenset([*vars(builtins), "display", "get_ipython", "xrange", "unicode"]) - {"_"}


class Expressions(Run):
    """One method for each kind of node, named after it."""

    yielded: Seq | None = None

    @abstractmethod
    def assign(self, target: ast.expr, value: Value) -> None: ...

    @abstractmethod
    def iterate(
        self, node: ast.expr, target: ast.expr, body: Callable[[], bool], each: bool
    ) -> None:
        """Run `body` for the elements of `node`, until it returns False."""

    def evaluate(self, node: ast.expr) -> Value:
        return _EVALUATORS[type(node)](self, node)

    def _other(self, node: ast.expr) -> Value:
        return Scalar()

    def _Constant(self, node: ast.Constant) -> Value:
        return Const(node.value)

    def _Name(self, node: ast.Name) -> Value:
        value = self.scope.get(node.id)
        if value is None:
            self.node = node
            return self._unbound(node.id)
        if type(value) is Imported:
            self.node = node
            return resolved(self, value)
        self.trace.held[node].append(value.snapshot())
        return value

    def _unbound(self, name: str) -> Value:
        module = self.scope.module
        value: Value
        if name == "__leaklint_run__":
            return Native(self.modules.run_magic)
        if name in BUILTIN_NAMES:
            return Reference(f"builtins.{name}")
        self.trace.undefined.add(name)
        dotted = self.catalogue.guess(name, module.starred)
        value = Reference(dotted) if dotted else self.unknown(f"`{name}` is not defined")
        module.names[name] = value
        return value

    def _Attribute(self, node: ast.Attribute) -> Value:
        value = self.evaluate(node.value)
        self.node = node
        return value.attribute(self, node.attr)

    def _Subscript(self, node: ast.Subscript) -> Value:
        value, key = self.evaluate(node.value), self.evaluate(node.slice)
        self.node = node
        result = value.item(self, key)
        if (
            self.trace.all(Ranking)
            and _takes_an_end(key)
            and (won := choices.winner(self, value.marks))
        ):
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
            return receiver.method(self._arguments(node, callee.attr, receiver))
        function = self.evaluate(callee)
        name = callee.id if isinstance(callee, ast.Name) else ""
        return function.call(self._arguments(node, name, None))

    def _arguments(self, node: ast.Call, name: str, receiver: Value | None) -> Call:
        args: list[Value] = []
        for arg in node.args:
            if type(arg) is ast.Starred:
                args += self._spread([arg], 2).children()
            else:
                args.append(_EVALUATORS[type(arg)](self, arg))
        call = Call(self, name, args, {}, receiver, node)
        for keyword in node.keywords:
            value = self.evaluate(keyword.value)
            if keyword.arg:
                call.kwargs[keyword.arg] = value
            elif isinstance(value, Mapping):
                own = value.own
                call.kwargs.update({k: v.marked(own) if own else v for k, v in value.named.items()})
                call.spread = call.spread if value.closed else value
            else:
                call.spread = value
        self.node = node
        return call

    def _spread(self, nodes: Sequence[ast.expr], guess: int = 0) -> Seq:
        """Evaluate a list of expressions; a starred table is taken to hold `guess` values."""
        values = Seq()
        values.loops, values.repeats, values.branches = len(self.loops), self.repeats, self.branches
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
        mapping = Mapping()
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
        return operators.unary(self, type(node.op), self.evaluate(node.operand))

    def _Compare(self, node: ast.Compare) -> Value:
        operands = [self.evaluate(operand) for operand in (node.left, *node.comparators)]
        self.node = node
        results = [
            comparisons.compare(self, type(op), left, right)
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
        options = [self.evaluate(node.body), self.evaluate(node.orelse)]
        self.node = node
        return self.decided_by(join(options), self.test_marks(node.test, test, ()))

    @abstractmethod
    def test_marks(self, node: ast.expr, test: Value, body: Sequence[ast.stmt]) -> Marks:
        """What the code that a condition guards depends on."""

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
        self.yielded = self.yielded or Seq()
        if isinstance(node, ast.Yield):
            self.yielded.add(self, value)
        else:
            self.yielded.extend(self, value)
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
        return Function(node, self, defaults)

    def _ListComp(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp) -> Value:
        result, repeats, depth = Seq(), self.repeats, len(self.loops)

        def collect(doubt: Marks | None) -> None:
            value = self.evaluate(node.elt)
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
        result = Mapping()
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

            def body() -> bool:
                marks = doubt
                for test in map(self.evaluate, generator.ifs):
                    if test.truth() is False:
                        return True
                    if test.truth() is None:
                        marks = (marks or NO_MARKS) | test.marks
                level(depth + 1, marks)
                return True

            self.iterate(generator.iter, generator.target, body, True)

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
