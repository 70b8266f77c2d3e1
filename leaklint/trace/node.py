"""The nodes of a trace: numbered as they are made, and read-only once the trace is finished."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import FrozenInstanceError, dataclass
from typing import Any, NoReturn, Self, TypeVar

from leaklint.trace.site import Site

Key = TypeVar("Key")
Item = TypeVar("Item")

_DRAFT: ContextVar[list[Node] | None] = ContextVar("draft", default=None)
# A node that a rule makes for itself belongs to no trace, and sorts after those that do.
_outside_ids = itertools.count(1 << 40)


class Node:
    """Anything in a trace that has an identity. `id` counts in the order in which the code runs.

    Some things are known only later, such as whether a choice's winner is handed to a caller. So
    the interpreter may still fill in fields until the trace is finished.
    """

    id: int

    def __new__(cls, *args: object, **kwargs: object) -> Self:
        node = object.__new__(cls)
        draft = _DRAFT.get()
        if draft is None:
            node.__dict__["id"] = next(_outside_ids)
        else:
            node.__dict__["id"] = len(draft)
            draft.append(node)
        return node

    def __setattr__(self, name: str, value: object) -> None:
        fields = self.__dict__
        if "_sealed" in fields:
            raise FrozenInstanceError(f"cannot assign to `{name}`: the trace is finished")
        fields[name] = value

    @property
    def order(self) -> int:
        return self.id

    def seal(self) -> None:
        self.__dict__["_sealed"] = True


@dataclass(eq=False, repr=False)
class Fact(Node):
    """Something that happened at a place. A value carries the facts that it depends on as marks."""

    site: Site


@contextmanager
def drafting() -> Iterator[None]:
    """Numbers the nodes that are made inside, from 0, and seals them at the end."""
    nodes: list[Node] = []
    token = _DRAFT.set(nodes)
    try:
        yield
    finally:
        _DRAFT.reset(token)
    for node in nodes:
        node.seal()


class FrozenDict(dict[Key, Item]):
    """A dict that cannot be changed. Unlike `MappingProxyType`, it is as quick to read as one."""

    __slots__ = ()

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("this mapping is part of a trace, and cannot be changed")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse


EMPTY: FrozenDict[Any, Any] = FrozenDict()
