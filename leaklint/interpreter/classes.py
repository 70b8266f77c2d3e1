"""The user's own classes, and their instances."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from leaklint.interpreter.core import (
    Call,
    Const,
    Context,
    Elements,
    Handler,
    Scalar,
    Table,
    Tracked,
    Value,
)
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.functions import Function, Partial, Reference
from leaklint.interpreter.journal import State, Stateful
from leaklint.interpreter.lists import Seq, pair
from leaklint.interpreter.values import (
    Likely,
    copied,
    deep_marks,
    is_fixed,
    join_members,
    join_values,
)
from leaklint.trace.data import Varies
from leaklint.trace.facts import Choose, Score
from leaklint.trace.marks import Marks, select_marks
from leaklint.trace.node import EMPTY

_AS_TEXT = ("__str__", "__repr__")


class Class(Stateful, Value):
    members: State[dict[str, Value]] = State(join_members)

    def __init__(self, name: str, members: dict[str, Value], bases: Sequence[Value]) -> None:
        self.name, self.members = name, members
        parents = [base for base in bases if isinstance(base, Class)]
        inherited = (cls for parent in parents for cls in parent.lineage)
        self.lineage: list[Class] = list(dict.fromkeys([self, *inherited]))
        self.foreign: list[Reference] = [base for base in bases if isinstance(base, Reference)]
        self.fields: dict[str, Value | None] = {
            name: kind for parent in reversed(parents) for name, kind in parent.fields.items()
        }
        """Annotated names, which a dataclass takes as arguments, and what each annotation names."""
        for member in members.values():
            if isinstance(member, Function):
                member.owner = self

    @property
    def foreign_bases(self) -> list[Reference]:
        return [base for cls in self.lineage for base in cls.foreign]

    def find(self, name: str, after: Class | None = None) -> Value | None:
        start = self.lineage.index(after) + 1 if after in self.lineage else 0
        return next((c.members[name] for c in self.lineage[start:] if name in c.members), None)

    def attribute(self, run: Context, name: str) -> Value:
        member = self.find(name)
        if isinstance(member, Function) and "classmethod" in member.decorators:
            return Partial(member, [self])
        return member or run.unknown(f"`{self.name}.{name}` is not known")

    def set_attribute(self, run: Context, name: str, value: Value) -> None:
        self.members = {**self.members, name: value}

    def method(self, call: Call) -> Value:
        inherited = None if self.find(call.name) else self.library_method(call.run, call.name)
        if inherited:
            return inherited(call.to(self))
        return self.attribute(call.run, call.name).call(call)

    def library_method(self, run: Context, name: str) -> Handler | None:
        """A method that a library lists for one of the bases, as `BaseModel.model_dump`."""
        bases = (base.dotted for base in self.foreign_bases)
        return next(filter(None, (run.catalogue.inherited(base, name) for base in bases)), None)

    def call(self, call: Call) -> Value:
        instance = Instance(self)
        instance.arguments, instance.made_in = call.values, tuple(call.run.loops)
        for base in self.foreign_bases:
            if handler := call.run.catalogue.handler(base.dotted):
                instance.base = instance.base or handler(call.to(instance, self.name))
        if self.find("__init__"):
            instance.method(call.to(instance, "__init__"))
        else:
            instance.fields = self._field_values(call)
            if finish := self.library_method(call.run, "__init__"):
                finish(call.to(instance))
            if self.find("__post_init__"):
                call.run.send(instance, "__post_init__")
        return instance

    def _field_values(self, call: Call) -> dict[str, Value]:
        values = dict(zip(self.fields, call.args, strict=False), **call.kwargs)
        for name in self.fields if call.spread else ():
            default = self.find(name)
            if name not in values and is_fixed(default):
                # What is passed with `**` may override it.
                unset = default.value is None
                values[name] = call.run.unknown(f"`{name}`") if unset else Likely(default.value)
        return values


class Instance(Stateful, Value):
    """An object of the user's class. `base` models the library class that it inherits from."""

    fields: State[dict[str, Value]] = State(join_members, EMPTY)
    role: State[Value | None] = State(join_values, None)
    """What a library model takes this object for, going by its methods."""

    def __init__(self, cls: Class) -> None:
        self.cls = cls
        self.base: Value | None = None
        self.arguments: Sequence[Value] = ()
        self.made_in: tuple[Varies, ...] = ()
        self._unset: dict[str, Value] = {}

    def __copy__(self) -> Instance:
        twin = Instance(self.cls)
        twin.fields, twin.own, twin.arguments = self.fields, self.own, self.arguments
        # A copy of a network is trained, and chosen, apart from the original.
        twin.base = copied(self.base) if isinstance(self.base, Tracked) else self.base
        return twin

    def marked(self, marks: Marks) -> Value:
        if isinstance(self.base, Tracked):
            self.base.marked(marks)
        return super().marked(marks)

    @property
    def marks(self) -> Marks:
        return deep_marks(self)

    def marks_alone(self) -> Marks:
        if self.base or not (self.cls.fields or any(map(self.cls.find, _AS_TEXT))):
            return self.own
        # Printing a record of results shows its numbers.
        numbers = (f.marks for f in self.fields.values() if isinstance(f, Scalar | Table))
        return self.own.union(*(select_marks((Score, Choose), marks) for marks in numbers))

    def children(self) -> Iterable[Value]:
        return [self.base] if self.base else ()

    def member(self, run: Context, name: str, after: Class | None = None) -> Value | None:
        member = (None if after else self.fields.get(name)) or self.cls.find(name, after)
        if not isinstance(member, Function) or (member.owner is None and name in self.fields):
            return member
        if "staticmethod" in member.decorators:
            return member
        bound = Partial(member, [self.cls if "classmethod" in member.decorators else self])
        is_property = member.decorators & {"property", "cached_property"}
        return run.call(bound) if is_property else bound

    def attribute(self, run: Context, name: str) -> Value:
        if member := self.member(run, name):
            return member.marked(self.own) if self.own and isinstance(member, Scalar) else member
        if isinstance(self.base, Dict) and name in self.base.named:
            return self.base.attribute(run, name)
        if name == "__dict__":
            return Attributes(self)
        return self._unset.setdefault(name, run.unknown(f"`{self.cls.name}.{name}` is not set"))

    def set_attribute(self, run: Context, name: str, value: Value) -> None:
        self.fields = {**self.fields, name: value}

    def method(self, call: Call) -> Value:
        if member := self.member(call.run, call.name):
            protocol = call.run.catalogue.protocols.get(call.name)
            return protocol(call.to(self), member) if protocol else member.call(call)
        if inherited := self.cls.library_method(call.run, call.name):
            return inherited(call.to(self))
        if self.base:
            result = self.base.method(call.to(self.base))
            return self if result is self.base else result
        unset = self._unset.get(call.name)
        return unset.call(call) if unset else call.run.unknown_call(call)

    def call(self, call: Call) -> Value:
        if isinstance(self.cls.find("__call__"), Function):
            return self.method(call.to(self, "__call__"))
        if self.base:
            return self.base.call(call)
        protocol = call.run.catalogue.protocols.get("inherited __call__")
        return protocol(call.to(self), self) if protocol else call.run.unknown_call(call)

    def _as_tuple(self, run: Context) -> Seq | None:
        if not any(base.dotted.endswith(".NamedTuple") for base in self.cls.foreign_bases):
            return None
        return pair(*(self.attribute(run, name) for name in self.cls.fields))

    def item(self, run: Context, key: Value) -> Value:
        if fields := self._as_tuple(run):
            return fields.item(run, key)
        if isinstance(self.base, Dict) and self.base.entries and not self.cls.find("__getitem__"):
            return self.base.item(run, key)
        if not (isinstance(key, Scalar) or self.cls.find("__getitem__") or self.base):
            # A data set that inherits its brackets gives some of its rows.
            return Table(run.rows_in(self)._replace(frame=False)).item(run, key)
        return run.send(self, "__getitem__", key)

    def elements(self, run: Context) -> Elements:
        if fields := self._as_tuple(run):
            return fields.elements(run)
        if self.cls.find("__iter__"):
            found = run.send(self, "__iter__")
            if not isinstance(found, Instance):
                return found.elements(run)
            return Elements(
                (), run.send(found, "__next__") if found.cls.find("__next__") else Scalar()
            )
        return Elements((), self.item(run, Scalar()))


class Attributes(Dict):
    """`instance.__dict__`."""

    def __init__(self, instance: Instance) -> None:
        super().__init__((Const(name), value) for name, value in instance.fields.items())
        self.instance, self.more = instance, Scalar()

    def method(self, call: Call) -> Value:
        result = super().method(call)
        if call.name == "update":
            self.instance.fields = {**self.instance.fields, **self.named}
        return result


class Super(Value):
    def __init__(self, instance: Instance, owner: Class) -> None:
        self.instance, self.owner = instance, owner

    def method(self, call: Call) -> Value:
        if member := self.instance.member(call.run, call.name, self.owner):
            return member.call(call)
        base = self.instance.base
        return base.method(call.to(base)) if base else Scalar()
