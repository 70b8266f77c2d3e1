"""What a trace keeps of a value that is no table: an estimator, a constant, a list."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from leaklint.trace.data import UNKNOWN_TYPE, Data, TableType
from leaklint.trace.kinds import ValueKind
from leaklint.trace.marks import NO_MARKS, Marks
from leaklint.trace.node import EMPTY, Node
from leaklint.trace.site import Site

_ESTIMATORS = frozenset(
    [
        *(ValueKind.ESTIMATOR, ValueKind.STEP, ValueKind.MODEL),
        *(ValueKind.BOOSTER, ValueKind.COMPOSITE, ValueKind.SEARCH),
    ]
)


class Description(Node):
    """One object of the program, as it is at the program's end.

    It passes `isinstance` for the class of values that it describes, so that a rule can ask
    `isinstance(train.params["C"], Const)` with the same `Const` that a library model uses.
    """

    classes: ClassVar[dict[ValueKind, type]] = {}

    category: ValueKind = ValueKind.OTHER
    label: str = ""
    """The first name that it was assigned to."""
    marks: Marks = NO_MARKS
    data: Data | None = None
    """Its rows and columns, if it can be read as a table."""
    parts: tuple[Description, ...] = ()
    """The objects in a list, the alternatives, or the estimators inside an estimator."""

    value: object = None
    """The value of a constant."""
    text: str | None = None
    strings: tuple[str, ...] | None = None
    """The strings that it holds, if all are known."""

    kind: str = ""
    """The name of an estimator's class."""
    key: int | None = None
    """Equal for an estimator and its clones."""
    site: Site | None = None
    params: Mapping[str, Description] = EMPTY
    """An estimator's arguments. See `positional`."""
    selections: tuple[Description, ...] = ()
    """The columns that a `ColumnTransformer` hands to each of its steps."""
    output: TableType = UNKNOWN_TYPE
    """What its `transform` gives."""
    classifier: bool = False
    guessed: bool = False
    """Whether it is only assumed to be a step."""
    imported_as: str = ""
    """The dotted name of such a step's class, if that is known."""
    draws: bool = False
    """Whether it draws random numbers from a generator that other code may use too."""

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self.classes.get(self.category, Description)

    @property
    def is_estimator(self) -> bool:
        return self.category in _ESTIMATORS

    @property
    def is_constant(self) -> bool:
        return self.category == ValueKind.CONSTANT

    def param(self, *names: str) -> object:
        """A constant argument, or `None`."""
        found = (self.params.get(name) for name in names)
        return next((value.value for value in found if value and value.is_constant), None)

    def children(self) -> tuple[Description, ...]:
        return self.parts

    def as_data(self) -> Data | None:
        return self.data

    def truth(self) -> bool | None:
        return bool(self.value) if self.is_constant else self.is_estimator or None


def positional(number: int) -> str:
    """The key in `params` of an argument that is given by position. No keyword can look like it."""
    return str(number)
