"""Records the versions of tables and estimators, and the edges between them."""

from __future__ import annotations

from collections import defaultdict

from leaklint.interpreter.classes import Class
from leaklint.interpreter.core import Const, Context, Table, Tracked, Value
from leaklint.interpreter.functions import Function, Reference
from leaklint.interpreter.journal import any_items
from leaklint.interpreter.lists import PythonContainer, Seq
from leaklint.trace.data import Data
from leaklint.trace.site import Site
from leaklint.trace.versions import Version

# A value that is made from more tables than this keeps its edges to the latest.
MAX_INPUTS = 32
_SHARED = (Const, Reference, Function, Class)

Reads = dict[Value, tuple[Version, ...]]


class Edges:
    def __init__(self, run: Context) -> None:
        self._run = run
        self._versions: list[Version] = []
        self._readers: defaultdict[Version, dict[Site, None]] = defaultdict(dict)
        self._reads: Reads = {}
        """What the current statement has read, each with the versions that it had then."""
        self._outer: list[Reads] = []

    def start_statement(self) -> None:
        self._outer.append(self._reads)
        self._reads = {}

    def end_statement(self) -> None:
        """Whatever the statement changed in place, it has read first."""
        site = self._run.site
        for value, versions in self._reads.items():
            for version in versions:
                self._readers[version][site] = None
            if isinstance(value, Tracked):
                self.settle(value)
            elif isinstance(value, PythonContainer) and value.was_added_to():
                value.versions = self._inputs()
        self._reads = self._outer.pop()

    def read(self, value: Value) -> None:
        if isinstance(value, Tracked):
            self.settle(value, changed_here=False)
        if value.versions or isinstance(value, Tracked | PythonContainer):
            self._reads[value] = value.versions

    def bind(self, value: Value, name: str = "") -> None:
        """`value` is assigned, passed or returned, so the current statement has finished it."""
        if isinstance(value, Tracked):
            self.settle(value, name)
        elif isinstance(value, Seq) and value.is_tuple:
            for item in value.items:
                if isinstance(item, Tracked):
                    self.settle(item)
            value.versions = any_items(None, [item.versions for item in value.items])
        elif self._reads and not value.versions and not isinstance(value, _SHARED):
            value.versions = self._inputs()

    def settle(self, value: Tracked, name: str = "", *, changed_here: bool = True) -> None:
        """Make a new version of `value`, unless its latest one still describes it."""
        state, fits, earlier = value.snapshot(), value.fitted_facts(), value.versions
        if isinstance(state, Table) and not fits:
            # An unknown value that has not been used as a table or an estimator yet.
            if changed_here and self._reads and not earlier:
                value.versions = self._inputs()
            return
        held = state if isinstance(state, Data) else self._run.describe(state)
        if len(earlier) == 1 and earlier[0].value is held and earlier[0].fits == fits:
            if name and not earlier[0].name:
                earlier[0].name = name
            return
        inputs = any_items(None, [earlier, self._inputs()]) if changed_here else earlier
        in_place = value in self._reads
        version = Version(self._run.site, name or value.label, held, inputs, fits, in_place)
        self._versions.append(version)
        value.versions = (version,)

    def _inputs(self) -> tuple[Version, ...]:
        return any_items(None, list(self._reads.values()))[-MAX_INPUTS:]

    def finish(self) -> tuple[Version, ...]:
        for version, sites in self._readers.items():
            version.read_at = tuple(sites)
        return tuple(self._versions)
