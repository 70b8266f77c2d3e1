"""The user's own functions, and references into libraries."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence

from leaklint.interpreter.core import Call, Const, Context, Scalar, Value
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.lists import Seq
from leaklint.interpreter.scope import Scope
from leaklint.source.document import Cell
from leaklint.trace.data import Data
from leaklint.trace.marks import Marks

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Reference(Value):
    """Something in a package that is not the user's, by dotted name."""

    def __init__(self, dotted: str) -> None:
        self.dotted = dotted
        self._stand_in: Value | None = None

    @property
    def name(self) -> str:
        return self.dotted.rpartition(".")[2]

    def _as_unknown(self, run: Context) -> Value:
        self._stand_in = self._stand_in or run.unknown(f"`{self.dotted}` is not known")
        return self._stand_in

    def marked(self, marks: Marks) -> Value:
        twin = Reference(self.dotted)
        twin.own = self.own | marks
        return twin

    def as_data(self) -> Data | None:
        return self._stand_in.as_data() if self._stand_in else None

    def attribute(self, run: Context, name: str) -> Value:
        dotted = f"{self.dotted}.{name}"
        return run.catalogue.constants.get(dotted) or Reference(dotted)

    def item(self, run: Context, key: Value) -> Value:
        if handler := run.catalogue.handler(f"{self.dotted}.__getitem__"):
            return handler(Call(run, self.name, [key]))
        return self._as_unknown(run).item(run, key)

    def set_item(self, run: Context, key: Value, value: Value) -> None:
        run.show(value.marks)
        super().set_item(run, key, value)

    def call(self, call: Call) -> Value:
        result = _library_call(self.dotted, call.to(None, self.name))
        return result.marked(self.own) if self.own else result

    def method(self, call: Call) -> Value:
        run = call.run
        dotted = f"{self.dotted}.{call.name}"
        if call.name in run.catalogue.roles and not run.catalogue.handler(dotted):
            return run.send(self._as_unknown(run), call.name, call=call)
        return _library_call(dotted, call.to(None))


def _library_call(dotted: str, call: Call) -> Value:
    handler = call.run.catalogue.handler(dotted)
    return handler(call) if handler else call.run.unknown_call(call, name=dotted)


class Function(Value):
    """`invoke` follows a call of it. `owner` is the class that it is a method of."""

    def __init__(
        self,
        node: FunctionNode,
        defaults: dict[str, Value],
        home: tuple[Scope, Cell, ast.stmt],
        invoke: Callable[[Function, Call], Value],
    ) -> None:
        self.node, self.defaults, self._invoke = node, defaults, invoke
        self.scope, self.cell, self.statement = home
        self.name = "lambda" if isinstance(node, ast.Lambda) else node.name
        decorators = () if isinstance(node, ast.Lambda) else node.decorator_list
        self.decorators = {d.id for d in decorators if isinstance(d, ast.Name)}
        self.owner: Value | None = None
        self.launch: Callable[[], object] | None = None
        """How a framework calls it, if the code itself never does."""

    @property
    def parameters(self) -> list[ast.arg]:
        spec = self.node.args
        return [*spec.posonlyargs, *spec.args, *spec.kwonlyargs]

    def call(self, call: Call) -> Value:
        return self._invoke(self, call)

    def bind(self, call: Call) -> Scope:
        """A new scope with the parameters bound; those that the call leaves out are unknown."""
        scope, spec = Scope(self.scope), self.node.args
        positional = [arg.arg for arg in (*spec.posonlyargs, *spec.args)]
        given = dict(zip(positional, call.args, strict=False))
        keywords = dict(call.kwargs)
        for name in (*positional, *(arg.arg for arg in spec.kwonlyargs)):
            value = given.get(name) or keywords.pop(name, None)
            if value is None and call.spread is not None:
                value = call.run.unknown(f"`{name}` may be passed with `**`", call.spread.marks)
            scope.names[name] = (
                value or self.defaults.get(name) or call.run.unknown(f"the argument `{name}`")
            )
        if spec.vararg:
            scope.names[spec.vararg.arg] = Seq(call.args[len(positional) :], is_tuple=True)
        if spec.kwarg:
            extra = Dict((Const(name), value) for name, value in keywords.items())
            if call.spread:
                extra.update(call.spread)
            scope.names[spec.kwarg.arg] = extra
        return scope


class Partial(Value):
    """A callable with its first arguments given: a bound method, or `functools.partial`."""

    def __init__(
        self, target: Value, args: Sequence[Value], kwargs: dict[str, Value] | None = None
    ) -> None:
        self.target, self.args, self.kwargs = target, args, kwargs or {}

    def call(self, call: Call) -> Value:
        args, kwargs = [*self.args, *call.args], {**self.kwargs, **call.kwargs}
        whole = call.to(None)
        whole.args, whole.kwargs = args, kwargs
        return self.target.call(whole)


class Native(Value):
    """A callable that a library model supplies."""

    def __init__(self, handler: Callable[[Call], Value]) -> None:
        self.handler = handler

    def call(self, call: Call) -> Value:
        return self.handler(call)


class Decorator(Value):
    """A library's decorator, as an entry of its `calls`. It may be used bare or with arguments.

    `apply` gets the call that gave the arguments and the function, and returns what the name holds.
    """

    def __init__(self, apply: Callable[[Call, Function], Value], given: Call | None = None) -> None:
        self.apply, self.given = apply, given

    def __call__(self, call: Call) -> Value:
        return self.call(call)

    def call(self, call: Call) -> Value:
        first = call.args[0] if call.args else None
        if isinstance(first, Function):
            return self.apply(self.given or call.with_args(**call.kwargs), first)
        is_options = self.given is None and (first is None or isinstance(first, Scalar | Seq))
        return first if first and not is_options else Decorator(self.apply, call)
