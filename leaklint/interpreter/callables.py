"""The user's own functions and classes, and references into libraries."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from leaklint.interpreter.call import Call
from leaklint.interpreter.containers import Mapping, Seq
from leaklint.interpreter.scope import Scope
from leaklint.interpreter.values import Const, Elements, Scalar, Value, deep_marks
from leaklint.trace.data import Data
from leaklint.trace.marks import Marks

if TYPE_CHECKING:
    from leaklint.interpreter.run import Run

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Reference(Value):
    """Something in a package that is not the user's, by dotted name."""

    def __init__(self, dotted: str) -> None:
        self.dotted = dotted
        self._stand_in: Value | None = None

    @property
    def name(self) -> str:
        return self.dotted.rpartition(".")[2]

    def _as_unknown(self, run: Run) -> Value:
        self._stand_in = self._stand_in or run.unknown(f"`{self.dotted}` is not known")
        return self._stand_in

    def marked(self, marks: Marks) -> Value:
        twin = Reference(self.dotted)
        twin.own = self.own | marks
        return twin

    def as_data(self) -> Data | None:
        return self._stand_in.as_data() if self._stand_in else None

    def attribute(self, run: Run, name: str) -> Value:
        dotted = f"{self.dotted}.{name}"
        return run.catalogue.constants.get(dotted) or Reference(dotted)

    def item(self, run: Run, key: Value) -> Value:
        if handler := run.catalogue.handler(f"{self.dotted}.__getitem__"):
            return handler(Call(run, self.name, [key]))
        return self._as_unknown(run).item(run, key)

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
    def __init__(self, node: FunctionNode, run: Run, defaults: dict[str, Value]) -> None:
        self.node, self.defaults = node, defaults
        self.scope, self.cell, self.statement = run.scope, run.cell, run.statement
        self.name = "lambda" if isinstance(node, ast.Lambda) else node.name
        decorators = () if isinstance(node, ast.Lambda) else node.decorator_list
        self.decorators = {d.id for d in decorators if isinstance(d, ast.Name)}
        self.owner: Class | None = None

    def call(self, call: Call) -> Value:
        return call.run.invoke(self, call)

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
            extra = Mapping((Const(name), value) for name, value in keywords.items())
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
        return self.target.call(
            Call(call.run, call.name, args, kwargs, None, call.node, call.spread)
        )


class Native(Value):
    """A callable that a library model supplies."""

    def __init__(self, handler: Callable[[Call], Value]) -> None:
        self.handler = handler

    def call(self, call: Call) -> Value:
        return self.handler(call)


class Class(Value):
    def __init__(self, name: str, members: dict[str, Value], bases: Sequence[Value]) -> None:
        self.name, self.members = name, members
        parents = [base for base in bases if isinstance(base, Class)]
        inherited = (cls for parent in parents for cls in parent.lineage)
        self.lineage: list[Class] = list(dict.fromkeys([self, *inherited]))
        self.foreign: list[Reference] = [base for base in bases if isinstance(base, Reference)]
        self.fields: list[str] = []
        """Annotated names, which a dataclass takes as arguments."""
        for member in members.values():
            if isinstance(member, Function):
                member.owner = self

    def find(self, name: str, after: Class | None = None) -> Value | None:
        start = self.lineage.index(after) + 1 if after in self.lineage else 0
        return next((c.members[name] for c in self.lineage[start:] if name in c.members), None)

    def attribute(self, run: Run, name: str) -> Value:
        member = self.find(name)
        if isinstance(member, Function) and "classmethod" in member.decorators:
            return Partial(member, [self])
        return member or run.unknown(f"`{self.name}.{name}` is not known")

    def set_attribute(self, run: Run, name: str, value: Value) -> None:
        self.members[name] = value

    def method(self, call: Call) -> Value:
        return self.attribute(call.run, call.name).call(call)

    def call(self, call: Call) -> Value:
        instance = Instance(self)
        for base in (base for cls in self.lineage for base in cls.foreign):
            if handler := call.run.catalogue.handler(base.dotted):
                instance.base = instance.base or handler(call.to(instance, self.name))
        if self.find("__init__"):
            instance.method(call.to(instance, "__init__"))
        else:
            instance.fields.update(zip(self.fields, call.args, strict=False), **call.kwargs)
        return instance


class Instance(Value):
    """An object of the user's class. `base` models the library class that it inherits from."""

    def __init__(self, cls: Class) -> None:
        self.cls = cls
        self.fields: dict[str, Value] = {}
        self.base: Value | None = None
        self.role: Value | None = None
        """What a library model takes this object for, going by its methods."""

    def __copy__(self) -> Instance:
        twin = Instance(self.cls)
        twin.fields, twin.base, twin.own = dict(self.fields), self.base, self.own
        return twin

    @property
    def marks(self) -> Marks:
        return deep_marks(self)

    def children(self) -> Iterable[Value]:
        return [self.base] if self.base else ()

    def member(self, run: Run, name: str, after: Class | None = None) -> Value | None:
        member = (None if after else self.fields.get(name)) or self.cls.find(name, after)
        if not isinstance(member, Function) or (member.owner is None and name in self.fields):
            return member
        if "staticmethod" in member.decorators:
            return member
        bound = Partial(member, [self.cls if "classmethod" in member.decorators else self])
        is_property = member.decorators & {"property", "cached_property"}
        return run.call(bound) if is_property else bound

    def attribute(self, run: Run, name: str) -> Value:
        if member := self.member(run, name):
            return member.marked(self.own) if self.own and isinstance(member, Scalar) else member
        return self.fields.setdefault(name, run.unknown(f"`{self.cls.name}.{name}` is not set"))

    def set_attribute(self, run: Run, name: str, value: Value) -> None:
        self.fields[name] = value

    def method(self, call: Call) -> Value:
        if member := self.member(call.run, call.name):
            protocol = call.run.catalogue.protocols.get(call.name)
            return protocol(call.to(self), member) if protocol else member.call(call)
        if self.base:
            result = self.base.method(call.to(self.base))
            return self if result is self.base else result
        return call.run.unknown_call(call)

    def call(self, call: Call) -> Value:
        if isinstance(self.cls.find("__call__"), Function):
            return self.method(call.to(self, "__call__"))
        return self.base.call(call) if self.base else call.run.unknown_call(call)

    def item(self, run: Run, key: Value) -> Value:
        return run.send(self, "__getitem__", key)

    def elements(self, run: Run) -> Elements:
        if self.cls.find("__iter__"):
            found = run.send(self, "__iter__")
            return Elements((), Scalar()) if isinstance(found, Instance) else found.elements(run)
        return Elements((), self.item(run, Scalar()))


class Super(Value):
    def __init__(self, instance: Instance, owner: Class) -> None:
        self.instance, self.owner = instance, owner

    def method(self, call: Call) -> Value:
        if member := self.instance.member(call.run, call.name, self.owner):
            return member.call(call)
        base = self.instance.base
        return base.method(call.to(base)) if base else Scalar()
