"""Runs a file from top to bottom, follows calls, then tries the functions that nothing calls."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from leaklint.interpreter.alternatives import best_first
from leaklint.interpreter.classes import Class, Instance
from leaklint.interpreter.core import Call, Value
from leaklint.interpreter.expressions import Frame
from leaklint.interpreter.functions import Function
from leaklint.interpreter.journal import JOURNAL, Journal
from leaklint.interpreter.lookahead import called_names
from leaklint.interpreter.modules import module_names
from leaklint.interpreter.run import Setup
from leaklint.interpreter.scope import Scope
from leaklint.interpreter.statements import Statements
from leaklint.interpreter.values import join
from leaklint.source import Cell, Document
from leaklint.trace.hints import Hints
from leaklint.trace.node import FrozenDict, drafting
from leaklint.trace.trace import Trace

MAX_DEPTH = 64
# How often one function is followed for one top-level statement. Counting by function means that
# helpers which multiply their calls use up their own allowance, and not the rest of the file's.
MAX_VISITS = 64
# After this many statements in a file, each function is followed only a few times per statement.
MAX_STEPS = 200_000
MIN_VISITS = 2


def interpret(document: Document, hints: Hints, setup: Setup) -> Trace:
    token = JOURNAL.set(Journal())
    try:
        with drafting():
            trace = Trace(document, hints)
            interpreter = Interpreter(trace, setup)
            interpreter.run_file()
            interpreter.finish()
    finally:
        JOURNAL.reset(token)
    return trace


class Interpreter(Statements):
    def __init__(self, trace: Trace, setup: Setup) -> None:
        super().__init__(trace, setup)
        self.frame, self.defined = Frame(), []
        self._stack: list[ast.AST] = []
        self._visits: Counter[ast.AST] = Counter()
        self._called: set[ast.AST] = set()

    def finish(self) -> None:
        trace = self.trace
        trace.held = self.recorder.finish(lambda error: self._failed(error, self.site))
        trace.sources, trace.versions = (
            tuple(self.sources),
            self.edges.finish() if self.edges else (),
        )
        trace.imports, trace.undefined = FrozenDict(self.modules.digests), frozenset(self.undefined)
        trace.searches = FrozenDict(self.modules.searches)
        trace.cells = (*trace.document.cells, *self.modules.cells)
        # Without these cycles, all values are freed at once and the collector has little to do.
        self.scope.names.clear()
        vars(self).clear()

    def run_file(self) -> None:
        self.scope.names.update(module_names("__main__", self.trace.document.path))
        for cell in self.trace.document.cells:
            self.cell = cell
            for statement in cell.body:
                self._visits.clear()
                self.execute([statement])
        self._run_entry_points()

    def execute_document(self, document: Document, scope: Scope) -> None:
        for cell in document.cells:
            with self._entering(cell, scope, Frame()):
                self.execute(cell.body)

    @contextmanager
    def _entering(self, cell: Cell, scope: Scope, frame: Frame) -> Iterator[None]:
        place = self.cell, self.statement, self.node, self.caller, self.stub_entered_at
        outer = self.scope, self.frame
        self.caller = self.site
        self.stub_entered_at = self.caller if cell in self.modules.stub_cells else None
        self.cell, self.scope, self.frame = cell, scope, frame
        try:
            yield
        finally:
            self.cell, self.statement, self.node, self.caller, self.stub_entered_at = place
            self.scope, self.frame = outer

    def invoke(self, function: Function, call: Call, *, entry: bool = False) -> Value:
        node = function.node
        self._called.add(node)
        self._visits[node] += 1
        allowed = MAX_VISITS if self.steps < MAX_STEPS else MIN_VISITS
        if node in self._stack or len(self._stack) >= MAX_DEPTH or self._visits[node] > allowed:
            if self._visits[node] <= allowed + 1:
                self.lose(f"`{function.name}` is not followed again: it is recursive, or too busy")
            return self.unknown_call(call.to(None, function.name))
        if self.edges:
            for value in call.values:
                self.edges.bind(value)
        result = self._follow(function, call, entry)
        if self.edges:
            self.edges.read(result)
        return self.catalogue.hooks.returned(call, result)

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

    def _run_entry_points(self) -> None:
        """A function that nothing calls may be called from elsewhere, with anything."""
        path = self.trace.document.path
        functions = [f for f in self.defined if f.cell.path == path]
        waiting = [f for f in functions if f.node not in self._called]
        mentioned = {name for f in waiting for name in called_names(f.node) if name != f.name}
        instances: dict[Class, Value] = {}
        for function in sorted(waiting, key=lambda f: f.name in mentioned):
            if function.node in self._called:
                continue
            assert isinstance(function.node, ast.stmt)
            self._visits.clear()
            self.cell = function.cell
            self.statement = self.node = function.node
            args = self._receiver(function, instances)
            if function.node not in self._called:
                self.invoke(function, Call(self, function.name, args), entry=True)

    def _receiver(self, function: Function, instances: dict[Class, Value]) -> list[Value]:
        owner = function.owner
        if not isinstance(owner, Class) or "staticmethod" in function.decorators:
            return []
        if "classmethod" in function.decorators:
            return [owner]
        if owner not in instances:
            instances[owner] = self.call(owner) if owner.find("__init__") else Instance(owner)
        return [instances[owner]]
