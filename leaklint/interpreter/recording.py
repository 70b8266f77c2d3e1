"""Records what the trace keeps of values: descriptions, and what each name held."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable
from enum import IntEnum

from leaklint.interpreter.core import Table, Tracked, Value
from leaklint.trace.data import Data
from leaklint.trace.description import Description
from leaklint.trace.node import FrozenDict

# A plugin that calls `sys.exit` has failed like any other.
MODEL_FAILURES = (Exception, SystemExit)


class Extent(IntEnum):
    """How much a trace records. Each level costs about a fifth more than the one before."""

    FACTS = 0
    HELD = 1
    """Also what each name held."""
    EDGES = 2
    """Also the versions of tables and estimators."""
    FIGURES = 3
    """Also each expression that holds a score."""


class Recorder:
    def __init__(self) -> None:
        self.held: defaultdict[ast.Name, list[Value | Data]] = defaultdict(list)
        self._descriptions: dict[Value, Description] = {}
        self._values: dict[Description, Value] = {}
        self._unfilled: list[Value] = []

    def describe(self, value: Value) -> Description:
        """The one description of a value. All but an estimator's key is filled in at the end."""
        description = self._descriptions.get(value)
        if description is None:
            description = self._descriptions[value] = Description()
            self._values[description] = value
            self._unfilled.append(value)
            if (
                type(value.key) is int
                and isinstance(value, Tracked)
                and not isinstance(value, Table)
            ):
                vars(description)["key"] = value.key
        return description

    def described_by(self, description: Description) -> Value:
        return self._values[description]

    def finish(
        self, failed: Callable[[BaseException], None]
    ) -> FrozenDict[ast.Name, tuple[Data | Description, ...]]:
        """Fill in the descriptions, and give what each name held."""
        held = {
            name: tuple([v if isinstance(v, Data) else self.describe(v) for v in values])
            for name, values in self.held.items()
        }
        # Describing one value may add those inside it to the list.
        for value in self._unfilled:
            fields = self._descriptions[value].__dict__
            fields["category"], fields["label"] = value.category, value.label
            try:
                fields["marks"] = value.marks
                fields.update(value.description(self.describe))
            except MODEL_FAILURES as error:
                failed(error)
        return FrozenDict(held)
