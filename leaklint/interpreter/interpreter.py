"""Runs a file from top to bottom, follows calls, then tries the functions that nothing calls."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from leaklint.interpreter import scoring
from leaklint.interpreter.call import Call
from leaklint.interpreter.callables import Class, Function, Instance
from leaklint.interpreter.library import Catalogue
from leaklint.interpreter.scope import Scope
from leaklint.interpreter.statements import Statements
from leaklint.interpreter.syntax import called_names
from leaklint.interpreter.values import Const, Scalar, Table, Value, join
from leaklint.source import Cell, Document
from leaklint.trace.facts import Prediction, Score
from leaklint.trace.hints import Hints
from leaklint.trace.marks import has_mark
from leaklint.trace.trace import Trace

MAX_DEPTH = 64
# How often one function is followed for one top-level statement. Counting by function means that
# helpers which multiply their calls use up their own allowance, and not the rest of the file's.
MAX_VISITS = 64
# After this many statements in a file, each function is followed only a few times per statement.
MAX_STEPS = 200_000
MIN_VISITS = 2


def interpret(document: Document, hints: Hints, catalogue: Catalogue) -> Trace:
    interpreter = Interpreter(Trace(document, hints), catalogue)
    interpreter.run_file()
    return interpreter.trace


class Interpreter(Statements):
    def __init__(self, trace: Trace, catalogue: Catalogue) -> None:
        super().__init__(trace, catalogue)
        self.returned, self.defined = [], []
        self._stack: list[ast.AST] = []
        self._visits: Counter[ast.AST] = Counter()
        self._called: set[ast.AST] = set()

    def run_file(self) -> None:
        self.scope.names["__name__"] = Const("__main__")
        for cell in self.trace.document.cells:
            self.cell = cell
            for statement in cell.body:
                self._visits.clear()
                self.execute([statement])
        self._run_entry_points()

    def execute_document(self, document: Document, scope: Scope) -> None:
        for cell in document.cells:
            with self._entering(cell, scope, None):
                self.execute(cell.body)

    @contextmanager
    def _entering(self, cell: Cell, scope: Scope, function: Function | None) -> Iterator[None]:
        place = self.cell, self.statement, self.node, self.caller
        frame = self.scope, self.function, self.returned, self.yielded, self.entry
        self.caller = self.site
        self.cell, self.scope, self.function = cell, scope, function
        self.returned, self.yielded, self.entry = [], None, False
        try:
            yield
        finally:
            self.cell, self.statement, self.node, self.caller = place
            self.scope, self.function, self.returned, self.yielded, self.entry = frame

    def invoke(self, function: Function, call: Call, *, entry: bool = False) -> Value:
        node = function.node
        self._called.add(node)
        self._visits[node] += 1
        allowed = MAX_VISITS if self.steps < MAX_STEPS else MIN_VISITS
        if node in self._stack or len(self._stack) >= MAX_DEPTH or self._visits[node] > allowed:
            if self._visits[node] <= allowed + 1:
                self.lose(f"`{function.name}` is not followed again: it is recursive, or too busy")
            return self.unknown_call(call.to(None, function.name))
        self._stack.append(node)
        with self._entering(function.cell, function.bind(call), function):
            self.entry = entry
            if isinstance(node, ast.Lambda):
                self.statement, self.node = function.statement, node
                self.returned.append(self.evaluate(node.body))
            else:
                self.execute(node.body)
            result = self.yielded or join(self.returned)
        self._stack.pop()
        return self._as_metric(call, result)

    def _as_metric(self, call: Call, result: Value) -> Value:
        """A function that turns predictions and their labels into one number is a metric."""
        if len(call.values) < 2 or not self.trace.all(Prediction) or isinstance(result, Const):
            return result
        number = isinstance(result, Scalar) or (isinstance(result, Table) and not result.known)
        if number and not has_mark(Score, result.marks) and scoring.meets_labels(call.values):
            return Scalar(scoring.grade(self, call.marks))
        return result

    def _run_entry_points(self) -> None:
        """A function that nothing calls may be called from elsewhere, with anything."""
        path = self.trace.document.path
        functions = [f for f in self.defined if isinstance(f, Function) and f.cell.path == path]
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
        if owner is None or "staticmethod" in function.decorators:
            return []
        if "classmethod" in function.decorators:
            return [owner]
        if owner not in instances:
            instances[owner] = self.call(owner) if owner.find("__init__") else Instance(owner)
        return [instances[owner]]
