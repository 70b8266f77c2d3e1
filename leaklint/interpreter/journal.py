"""Undoes changes to names and objects, so that each branch starts from the same state."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar

from leaklint.trace.marks import NO_MARKS, Marks

Item = TypeVar("Item")

ABSENT: Any = object()
"""What a slot holds before it is first set."""


class Owner(Protocol):
    """A scope or an object: anything with slots that code can assign to."""

    born: int

    @property
    def slots(self) -> dict[str, Any]: ...

    def join_slot(self, name: str, values: list[Any]) -> None:
        """Set a slot to what stands for the values that several branches left in it."""


Slot = tuple[Owner, str]
Changes = dict[Slot, Any]


class Checkpoint(NamedTuple):
    position: int
    time: int
    outer_time: int


class Journal:
    """Logs writes to whatever is older than the latest checkpoint. Newer things need no undoing."""

    def __init__(self) -> None:
        self.time = self.since = 0
        self.log: list[tuple[Owner, str, Any]] = []

    def open(self) -> Checkpoint:
        self.time += 1
        checkpoint = Checkpoint(len(self.log), self.time, self.since)
        self.since = self.time
        return checkpoint

    def close(self, checkpoint: Checkpoint) -> None:
        self.since = checkpoint.outer_time
        if not self.since:
            self.log.clear()

    def before(self, checkpoint: Checkpoint) -> Changes:
        """What the slots that have changed since held at the checkpoint."""
        entries = reversed(self.log[checkpoint.position :])
        return {(owner, name): old for owner, name, old in entries if owner.born < checkpoint.time}

    def changes(self, checkpoint: Checkpoint) -> Changes:
        """What those slots hold now."""
        return {(owner, name): owner.slots[name] for owner, name in self.before(checkpoint)}

    def roll_back(self, checkpoint: Checkpoint) -> Changes:
        """Return to the checkpoint, and give the changes that were undone."""
        undone = {}
        for (owner, name), old in self.before(checkpoint).items():
            undone[owner, name] = owner.slots[name]
            if old is ABSENT:
                del owner.slots[name]
            else:
                owner.slots[name] = old
        del self.log[checkpoint.position :]
        return undone


JOURNAL = ContextVar("journal", default=Journal())  # noqa: B039
"""That of the running analysis. The default one never logs, since it has no checkpoint."""


class State(Generic[Item]):
    """Declares an attribute that a branch may change, and how the branches' values are joined.

    Assign a new value to it. A change inside a list or a dict that it holds cannot be undone.
    """

    def __init__(self, join: Callable[[Any, list[Item]], Item], default: Item = ABSENT) -> None:
        self.join, self.default = join, default

    def __set_name__(self, kind: type, name: str) -> None:
        self.name = name

    def __set__(self, owner: Stateful, value: Item) -> None:
        slots, journal = owner.__dict__, owner.journal
        if owner.born < journal.since:
            journal.log.append((owner, self.name, slots.get(self.name, ABSENT)))
        slots[self.name] = value

    # Without `__get__`, reading goes straight to the object's own dict.
    if TYPE_CHECKING:

        def __get__(self, owner: object, kind: type) -> Item: ...


class Stateful:
    """An object with `State` attributes."""

    born: int
    journal: Journal
    _states: ClassVar[dict[str, State[Any]]] = {}
    _defaults: ClassVar[dict[str, Any]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        members = {name: m for base in reversed(cls.__mro__) for name, m in vars(base).items()}
        cls._states = {name: m for name, m in members.items() if isinstance(m, State)}
        cls._defaults = {n: s.default for n, s in cls._states.items() if s.default is not ABSENT}

    def __new__(cls, *args: object, **kwargs: object) -> Self:
        made, journal = object.__new__(cls), JOURNAL.get()
        made.__dict__ = {**cls._defaults, "journal": journal, "born": journal.time}
        return made

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, born=self.journal.time)
        return twin

    @property
    def slots(self) -> dict[str, Any]:
        return self.__dict__

    def join_slot(self, name: str, values: list[Any]) -> None:
        alike = all(value is values[0] for value in values)
        setattr(self, name, values[0] if alike else self._states[name].join(self, values))


def any_marks(owner: object, values: list[Marks]) -> Marks:
    return NO_MARKS.union(*values)


def any_items(owner: object, values: list[tuple[Item, ...]]) -> tuple[Item, ...]:
    return tuple(dict.fromkeys(item for items in values for item in items))


def first_set(owner: object, values: list[Item]) -> Item:
    return next(filter(None, values), values[0])
