"""Runs a file from top to bottom, follows calls, then tries the functions that nothing calls."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

from leaklint.interpreter.alternatives import best_first
from leaklint.interpreter.budget import FREE_STEPS, LONG_COMPUTATION, likeness
from leaklint.interpreter.classes import Class, Instance
from leaklint.interpreter.core import Call, Survey, Value, is_table
from leaklint.interpreter.expressions import Frame
from leaklint.interpreter.functions import Function, Reference
from leaklint.interpreter.journal import JOURNAL, Journal
from leaklint.interpreter.lookahead import names_in
from leaklint.interpreter.modules import Imported, Module
from leaklint.interpreter.project_files import ProjectFiles
from leaklint.interpreter.recording import Extent
from leaklint.interpreter.run import Setup
from leaklint.interpreter.scope import Scope
from leaklint.interpreter.statements import Statements
from leaklint.interpreter.values import Likely, copied, is_fixed, join
from leaklint.source import Cell, Document
from leaklint.source.errors import SkippedSource, SourceError
from leaklint.source.project import until_files_change
from leaklint.source.unit_tests import is_unit_test
from leaklint.trace.facts import (
    FileLink,
    Prediction,
    Read,
    Score,
    Split,
    Train,
    Write,
)
from leaklint.trace.hints import Hints
from leaklint.trace.node import FrozenDict, drafting
from leaklint.trace.trace import Trace

MAX_DEPTH = 64
# How often one function is followed for one top-level statement. Counting by function means that
# helpers which multiply their calls use up their own allowance, and not the rest of the file's.
MAX_VISITS = 64

_EVENTS = (Split, Train, Prediction, Score, Read, Write)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@until_files_change
def _surveys() -> dict[Hashable, tuple[Survey, ProjectFiles]]:
    return {}


def interpret(document: Document, hints: Hints, setup: Setup) -> Trace:
    token = JOURNAL.set(Journal())
    try:
        with drafting():
            trace = Trace(document, hints)
            interpreter = Interpreter(trace, setup)
            interpreter.run_program(document)
            setup.catalogue.hooks.ended(interpreter)
            interpreter.finish()
    finally:
        JOURNAL.reset(token)
    return trace


class Interpreter(Statements):
    def start_program(self, path: str, launch: int) -> None:
        super().start_program(path, launch)
        self.frame, self.defined, self.branches, self._unrolled = Frame(), [], 0, 1
        self._stack: list[ast.AST] = []
        self._visits: Counter[ast.AST] = Counter()
        self._called: set[ast.AST] = set()
        self._refused: set[tuple[ast.AST, str]] = set()
        self._only_computes: dict[ast.AST, bool] = {}
        self._results: dict[Hashable, Value] = {}

    def finish(self) -> None:
        trace, files = self.trace, self.project_files
        trace.held = self.recorder.finish(lambda error: self.setup.failed(error, self.site))
        trace.sources = tuple(self.sources)
        trace.versions = self.edges.finish() if self.edges else ()
        trace.imports, trace.searches = FrozenDict(files.digests), FrozenDict(files.searches)
        trace.undefined = frozenset(self.undefined)
        trace.cells = tuple(dict.fromkeys([*trace.document.cells, *files.cells]))
        # Without these cycles, all values are freed at once and the collector has little to do.
        self.scope.names.clear()
        vars(self).clear()

    def run_program(self, document: Document, launch: int = 0) -> None:
        self.start_program(document.path, launch)
        for cell in document.cells:
            self.cell = cell
            for statement in cell.body:
                self._visits.clear()
                self.execute([statement])
        with self.budget.guessing():
            self._run_entry_points(document.path)
        if launch + 1 < self.launches:
            self.run_program(document, launch + 1)

    def survey(self, program: str) -> Survey:
        """Found by a trace of its own, so that a program that shares no file leaves no facts."""
        key = (program, self.trace.hints, self.project, self.project_files.name(program))
        if key not in _surveys():
            _surveys()[key] = self._trace_alone(program)
        found, needs = _surveys()[key]
        self.project_files.digests.update(needs.digests)
        self.project_files.searches.update(needs.searches)
        return found

    def _trace_alone(self, program: str) -> tuple[Survey, ProjectFiles]:
        needs = ProjectFiles(self.project, self.trace.document)
        try:
            document = needs.code(needs.name(program))
        except (OSError, SourceError, SkippedSource):
            return Survey(), needs
        alone = self.setup._replace(extent=Extent.FACTS, failed=lambda *_: None, links=False)
        trace = interpret(document, self.trace.hints, alone)
        needs.digests.update(trace.imports)
        needs.searches.update(trace.searches)
        needs.cells.clear()
        reads = frozenset(read.path for read in trace.all(Read))
        return Survey(reads, frozenset(write.path for write in trace.all(Write))), needs

    def follow_program(self, program: str) -> Value:
        """Run another program as if it started here, once, and give what it has written."""
        if program not in self.outputs:
            document = self.project_files.code(self.project_files.name(program))
            link = self.trace.add(FileLink(self.site, document.path))
            outer, self.caller = dict(vars(self)), link.site
            try:
                self.run_program(document)
            finally:
                vars(self).update(outer, caller=outer.get("caller"))
        return self.outputs[program]

    def execute_document(self, document: Document, scope: Scope) -> None:
        for cell in document.cells:
            with self._entering(cell, scope, Frame()):
                self.execute(cell.body)

    @contextmanager
    def _entering(self, cell: Cell, scope: Scope, frame: Frame) -> Iterator[None]:
        place = self.cell, self.statement, self.node, self.caller, self.stub_entered_at
        outer = self.scope, self.frame
        self.caller = self.site
        self.stub_entered_at = self.caller if cell in self.stub_cells else None
        self.cell, self.scope, self.frame = cell, scope, frame
        try:
            yield
        finally:
            self.cell, self.statement, self.node, self.caller, self.stub_entered_at = place
            self.scope, self.frame = outer

    def invoke(self, function: Function, call: Call, *, entry: bool = False) -> Value:
        node = function.node
        is_new = node not in self._called
        self._called.add(node)
        self._visits[node] += 1
        key = (node, likeness(call)) if self.budget.steps > FREE_STEPS else None
        if key in self._results and self.budget.is_low:
            result = self._results[key]
            return copied(result) if is_table(result) else result
        if reason := self._why_not_follow(function, is_new):
            if (node, reason) not in self._refused:
                self._refused.add((node, reason))
                self.lose(f"`{function.name}` is not followed here: {reason}", hides_code=True)
            return self.unknown_call(call.to(None, function.name))
        if self.edges:
            for value in call.values:
                self.edges.bind(value)
        steps, events = self.budget.steps, self._events()
        since = len(self.trace.facts)
        result = self._follow(function, call, entry)
        if self._events() > events:
            self._only_computes[node] = False
        elif self.budget.steps - steps > LONG_COMPUTATION and function.owner is None:
            self._only_computes.setdefault(node, any(map(is_table, call.values)))
        if self.edges:
            self.edges.read(result)
        result = self.catalogue.hooks.returned(call, node, result, since)
        if key:
            self._results[key] = copied(result) if is_table(result) else result
        return result

    def _events(self) -> int:
        return sum(map(self.trace.count, _EVENTS))

    def _why_not_follow(self, function: Function, is_new: bool) -> str | None:
        if function.node in self._stack or len(self._stack) >= MAX_DEPTH:
            return "it is recursive, or too deep in calls"
        if self._visits[function.node] > MAX_VISITS:
            return "it is called too often"
        if self._only_computes.get(function.node) and (
            self.budget.is_low or self.budget.is_guessing
        ):
            return "it is a long computation that was followed once"
        # New code brings steps of its own, so one busy helper does not hide the rest of the file.
        return (
            "the file's budget of steps has run out"
            if self.budget.is_spent and not is_new
            else None
        )

    def _follow(self, function: Function, call: Call, entry: bool) -> Value:
        node, start = function.node, self.journal.open()
        frame = Frame(function, start, self.branches, entry)
        self._stack.append(node)
        try:
            with self._entering(function.cell, function.bind(call), frame):
                if isinstance(node, ast.Lambda):
                    self.statement, self.node = function.statement, node
                    frame.returned.append(self.evaluate(node.body))
                    return frame.yielded or frame.returned[0]
                left = self.execute(node.body)
            if frame.early_exits:
                last = self.journal.roll_back(start)
                self.join_states(frame.early_exits if left else [*frame.early_exits, last])
        finally:
            self._stack.pop()
            self.journal.close(start)
        return frame.yielded or join(best_first(frame.returned, lambda value: value))

    def _run_entry_points(self, path: str) -> None:
        """A function that nothing calls may be called from elsewhere, with anything."""
        functions = [f for f in self.defined if f.cell.path == path]
        if path != self.trace.document.path or not self.setup.links:
            # A class that is only defined stores nothing for others.
            functions = [f for f in functions if f.owner is None]
        tests = set() if self.project.check_tests else self._unit_tests(path)
        waiting = [f for f in functions if f.node not in self._called and f.node not in tests]
        waiting = _worth_running(waiting, functions, self._may_learn)
        mentioned = {name for f in waiting for name in names_in(f.node) if name != f.name}
        instances: dict[Class, Value] = {}
        for function in sorted(waiting, key=lambda f: f.name in mentioned):
            if function.node in self._called:
                continue
            assert isinstance(function.node, ast.stmt)
            self._visits.clear()
            self.cell = function.cell
            self.statement = self.node = function.node
            if function.launch:
                function.launch()
            args = self._receiver(function, instances)
            if function.node not in self._called:
                call = Call(self, function.name, args, _options(function))
                self.invoke(function, call, entry=True)

    def _may_learn(self, function: Function, name: str) -> bool:
        """Whether a name stands for a fit, a split or a write, or for code in another file."""
        value = function.scope.get(name)
        if isinstance(value, Imported) and isinstance(value.module, Reference):
            name = value.name
        elif isinstance(value, Imported | Module) or (
            isinstance(value, Function) and value.cell.path != function.cell.path
        ):
            return True
        return self.catalogue.hooks.may_learn(name)

    def _unit_tests(self, path: str) -> set[ast.AST]:
        """The test functions, and the methods of test classes."""
        top = (
            node
            for cell in {f.cell for f in self.defined}
            if cell.path == path
            for node in cell.body
        )
        tests = (n for n in top if isinstance(n, _DEFINITIONS) and is_unit_test(n, path))
        return {inner for test in tests for inner in (test, *test.body)}

    def _receiver(self, function: Function, instances: dict[Class, Value]) -> list[Value]:
        owner = function.owner
        if not isinstance(owner, Class) or "staticmethod" in function.decorators:
            return []
        if "classmethod" in function.decorators:
            return [owner]
        if owner not in instances:
            make = owner.find("__init__")
            options = _options(make) if isinstance(make, Function) else {}
            instances[owner] = self.call(owner, **options) if make else Instance(owner)
        return [instances[owner]]


def _options(function: Function) -> dict[str, Value]:
    """A caller that is not in sight may pass other values, so a default decides no condition."""
    defaults = function.defaults.items()
    return {name: Likely(value.value, value.own) for name, value in defaults if is_fixed(value)}


def _worth_running(
    waiting: list[Function], functions: list[Function], may_learn: Callable[[Function, str], bool]
) -> list[Function]:
    """Those that can come to a fit or a split, by themselves or through the other functions."""
    leading: set[str] = set()
    worth: set[Function] = set()
    found = [f for f in functions if any(may_learn(f, name) for name in names_in(f.node))]
    while found:
        worth.update(found)
        leading.update(f.name for f in found)
        leading.update(f.owner.name for f in found if isinstance(f.owner, Class))
        found = [f for f in functions if f not in worth and leading & names_in(f.node)]
    return [function for function in waiting if function in worth]
