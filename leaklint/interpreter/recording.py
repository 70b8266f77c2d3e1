"""Records what the trace keeps of values: their descriptions, and their versions with the edges."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable

from leaklint.interpreter.classes import Class
from leaklint.interpreter.core import Const, Scalar, Table, Tracked, Value
from leaklint.interpreter.functions import Function, Reference
from leaklint.interpreter.journal import any_items
from leaklint.interpreter.lists import PythonContainer, Seq
from leaklint.interpreter.values import Unknown
from leaklint.trace.data import Data
from leaklint.trace.description import Description
from leaklint.trace.node import FrozenDict
from leaklint.trace.site import Site
from leaklint.trace.versions import Version

# A plugin that calls `sys.exit` has failed like any other.
MODEL_FAILURES = (Exception, SystemExit)
# A list that collects from more tables than this keeps its edges to the latest.
MAX_INPUTS = 32
_SHARED = (Const, Reference, Function, Class)


class Recorder:
    """`site` tells where the interpreter is."""

    def __init__(self, site: Callable[[], Site]) -> None:
        self._site = site
        self.versions: list[Version] = []
        self.reads: list[tuple[Value, tuple[Version, ...]]] = []
        """What the current statement has read, each with the versions that it had then."""
        self.held: defaultdict[ast.Name, list[Value | Data]] = defaultdict(list)
        self._descriptions: dict[Value, Description] = {}
        self._values: dict[Description, Value] = {}
        self._unfilled: list[Value] = []

    def describe(self, value: Value) -> Description:
        """The one description of a value. All but an estimator's key is filled in at the end."""
        if value not in self._descriptions:
            description = self._descriptions[value] = Description()
            self._values[description] = value
            self._unfilled.append(value)
            if isinstance(value, Tracked) and not isinstance(value, Table):
                vars(description)["key"] = value.key if type(value.key) is int else None
        return self._descriptions[value]

    def described_by(self, description: Description) -> Value:
        return self._values[description]

    def read(self, value: Value) -> None:
        if isinstance(value, Tracked):
            self.settle(value, changed_here=False)
        elif not (value.versions or isinstance(value, PythonContainer)):
            return
        self.reads.append((value, value.versions))
        if value.versions:
            site = self._site()
            for version in value.versions:
                version.note_read(site)

    def bind(self, value: Value, name: str = "") -> None:
        """`value` is assigned, passed or returned, so the current statement has finished it."""
        if isinstance(value, Tracked):
            self.settle(value, name)
        elif isinstance(value, Seq) and value.is_tuple:
            for item in value.items:
                if isinstance(item, Tracked):
                    self.settle(item)
            value.versions = any_items(None, [item.versions for item in value.items])
        elif self.reads and not value.versions and not isinstance(value, _SHARED):
            value.versions = self._inputs()

    def end_statement(self) -> None:
        """Whatever the statement changed in place, it has read first."""
        for value, _ in self.reads:
            if isinstance(value, Tracked):
                self.settle(value)
            elif isinstance(value, PythonContainer) and value.was_added_to():
                value.versions = self._inputs()[-MAX_INPUTS:]

    def settle(self, value: Tracked, name: str = "", *, changed_here: bool = True) -> None:
        """Make a new version of `value`, unless its latest one still describes it."""
        state, fits, earlier = value.snapshot(), value.fitted_facts(), value.versions
        if isinstance(state, Table) and not fits:
            # An unknown value that has not been used as a table or an estimator yet.
            if changed_here and self.reads and not earlier:
                value.versions = self._inputs()
            return
        held = state if isinstance(state, Data) else self.describe(state)
        if len(earlier) == 1 and earlier[0].value is held and earlier[0].fits == fits:
            earlier[0].name = earlier[0].name or name
            return
        inputs = any_items(None, [earlier, self._inputs()]) if changed_here else earlier
        in_place = any(read is value for read, _ in self.reads)
        version = Version(self._site(), name or value.label, held, inputs, fits, in_place)
        self.versions.append(version)
        value.versions = (version,)

    def _inputs(self) -> tuple[Version, ...]:
        return tuple(dict.fromkeys([v for _, versions in self.reads for v in versions]))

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
            fields = vars(self._descriptions[value])
            fields.update(category=value.category, label=value.label)
            try:
                fields.update(marks=value.marks)
                if not isinstance(value, Scalar | Unknown):
                    fields.update(data=value.as_data())
                fields.update(value.description(self.describe))
            except MODEL_FAILURES as error:
                failed(error)
        return FrozenDict(held)
