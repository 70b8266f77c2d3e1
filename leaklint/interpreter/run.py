"""The state of one analysis, and the services of a `Context`."""

from __future__ import annotations

import ast
import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from leaklint.interpreter.budget import Budget
from leaklint.interpreter.core import Call, Survey, Value, key_of
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.edges import Edges
from leaklint.interpreter.journal import JOURNAL
from leaklint.interpreter.library import Catalogue
from leaklint.interpreter.modules import Modules, module_names
from leaklint.interpreter.project_files import ProjectFiles
from leaklint.interpreter.recording import Extent, Recorder
from leaklint.interpreter.scope import Scope
from leaklint.interpreter.values import Unknown
from leaklint.source import Cell, Document
from leaklint.source.project import Project
from leaklint.source.reading import read_source
from leaklint.trace.data import Data, Varies
from leaklint.trace.description import Description
from leaklint.trace.facts import Choose, Learn, Lost, Score, Show
from leaklint.trace.kinds import CutKind
from leaklint.trace.marks import NO_MARKS, Marks, has_mark, select_marks
from leaklint.trace.rows import Cut, Side, Source
from leaklint.trace.site import Site
from leaklint.trace.trace import Trace

MAX_WORDS = 48

OnFailure = Callable[[BaseException, Site], None]


class Setup(NamedTuple):
    """`failed` is told of each library model that raises.

    Without `links`, no other program is followed for the files that it writes or reads.
    """

    catalogue: Catalogue
    project: Project
    extent: Extent
    failed: OnFailure
    links: bool = True


class Run(ABC):
    cell: Cell
    statement: ast.stmt
    node: ast.expr | ast.stmt
    caller: Site | None = None

    def __init__(self, trace: Trace, setup: Setup) -> None:
        self.trace = trace
        self.setup, self.catalogue, self.project = setup, setup.catalogue, setup.project
        self.project_files = ProjectFiles(setup.project, trace.document)
        self.journal = JOURNAL.get()
        self.budget = Budget()
        self.recorder = Recorder()
        self.held = self.recorder.held if setup.extent >= Extent.HELD else None
        self.notes_figures = setup.extent >= Extent.FIGURES
        self.edges = Edges(self) if setup.extent >= Extent.EDGES else None
        self.files: dict[Hashable, Value] = {}
        """What the code has read from each path, or from each data set that a library ships."""
        self.outputs: dict[str, Value] = {}
        """The `written` of each program that has been started, by its absolute path."""
        self.stub_cells: set[Cell] = set()
        self._stubs: dict[str, Scope] = {}
        self.looked_back: dict[Cut, Data] = {}
        """For a cut at `n - k`, the rows from `n` on."""
        self.sources: list[Source] = []
        self._cuts: dict[Hashable, Cut] = {}
        self._numbers: dict[Hashable, int] = {}
        self._keyed_at: list[Site] = []
        self._keys_at: Counter[Site] = Counter()

    def start_program(self, path: str, launch: int) -> None:
        """Set up all that a Python process has to itself."""
        self.program = os.path.abspath(path)
        self.launch, self.launches = launch, 1
        """A pipeline may start a program several times: which time this is, and out of how many."""
        self.modules = Modules(self, self.catalogue, self.project_files, self.execute_document)
        self.scope = Scope()
        self.scope.names.update(module_names("__main__", path))
        self.stub_entered_at: Site | None = None
        """While a stub runs, the user's call that led into it. All that happens is placed there."""
        self.condition: Marks = NO_MARKS
        """The marks of the conditions that the current code runs under."""
        self.assumed: frozenset[tuple[Hashable, bool]] = frozenset()
        """The keys of those conditions, and whether each is taken to hold."""
        self.sides_taken: tuple[tuple[Varies, Side], ...] = ()
        """The rows of each running loop for which those conditions hold."""
        self.loops: list[Varies] = []
        self.records: dict[Varies, list[Value]] = {}
        """For each loop, the elements of lists that stand for whichever one a pass looks at."""
        self.repeats = 0
        """How many of the running loops do one pass for all their unknown elements together."""
        self.second_pass = False
        """Whether a loop is doing that pass again, to see what the first one left behind."""
        self.written = self.outputs.setdefault(self.program, Dict())
        """What the code has written to each path. Unlike reads, writes belong to their branch."""
        self.settings: dict[str, Value] = {}
        """The global settings of libraries that the code has changed."""
        self.undefined: set[str] = set()

    @abstractmethod
    def survey(self, program: str) -> Survey: ...

    @abstractmethod
    def follow_program(self, program: str) -> Value: ...

    @abstractmethod
    def execute_document(self, document: Document, scope: Scope) -> None:
        """Follow another file's top-level code."""

    @property
    def site(self) -> Site:
        # A named tuple's own constructor takes twice as long.
        return self.stub_entered_at or tuple.__new__(
            Site, (self.cell, self.node, self.statement, self.caller)
        )

    @contextmanager
    def at(self, node: ast.expr | ast.stmt) -> Iterator[None]:
        """Place what happens inside at another node of the current statement."""
        current, self.node = self.node, node
        try:
            yield
        finally:
            self.node = current

    @contextmanager
    def back_at(self, site: Site) -> Iterator[None]:
        """Place what happens inside at a site that the program has passed."""
        here = self.site
        self.cell, self.node, self.statement, self.caller = site
        try:
            yield
        finally:
            self.cell, self.node, self.statement, self.caller = here

    @property
    def is_guessing(self) -> bool:
        """Whether the running function is one that nothing calls."""
        return self.budget.is_guessing

    @property
    def follows_links(self) -> bool:
        return self.setup.links

    def variable(self, name: str) -> Value | None:
        return self.scope.get(name)

    def stub(self, path: str, name: str) -> Value:
        return self._stub_scope(path).names[name]

    def _stub_scope(self, path: str) -> Scope:
        if path not in self._stubs:
            document = _parse_stub(path)
            self.stub_cells.update(document.cells)
            self._stubs[path] = Scope()
            self.execute_document(document, self._stubs[path])
        return self._stubs[path]

    def add_import_folder(self, folder: str) -> None:
        self.modules.add_folder(folder)

    def read_file(self, path: str) -> bytes | None:
        """A settings file, by a path that is relative to the program or to the project."""
        try:
            return self.project_files.settings(path, self.program)
        except OSError as error:
            self.lose(f"`{path}` could not be read: {error.strerror}")
            return None

    def search(self, words: Iterable[str], suffixes: tuple[str, ...]) -> tuple[str, ...]:
        """The project's files with such a suffix that hold any of the words."""
        return self.project_files.search(words, suffixes)

    def import_name(self, dotted: str) -> Value:
        """A module, or something in one, as `importlib` would find it."""
        return self.modules.load(dotted)

    def describe(self, value: Value) -> Description:
        return self.recorder.describe(value)

    def described_by(self, description: Description) -> Value:
        return self.recorder.described_by(description)

    def new_key(self) -> int:
        """A number for an object that is made here. Both passes of a loop get the same one."""
        site = self.site
        self._keyed_at.append(site)
        self._keys_at[site] += 1
        return -1 - self._number((site, self._keys_at[site]))

    def keys_given(self) -> int:
        return len(self._keyed_at)

    def reuse_keys(self, since: int) -> None:
        self._keys_at.subtract(self._keyed_at[since:])
        del self._keyed_at[since:]

    def _number(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))

    def fail(self, error: BaseException) -> Value:
        """A model that raises costs the one operation that it was asked about."""
        if isinstance(error, MemoryError):
            raise error
        self.setup.failed(error, self.site)
        self.lose("the model of this call failed")
        return self.unknown("the result of a call whose model failed")

    def words(self, node: ast.expr) -> str:
        """The user's text for an expression, shortened to fit in a message."""
        if isinstance(node, ast.Name):
            return node.id
        site = self.site
        if node.lineno == node.end_lineno and not hasattr(site.statement, "embedded"):
            text = site.cell.code(node)
            if len(text) <= MAX_WORDS:
                return text
        match node:
            case ast.Call(func=inner):
                return f"{self.words(inner)}(...)"[-2 * MAX_WORDS :]
            case ast.Subscript(value=inner):
                return f"{self.words(inner)}[...]"[-2 * MAX_WORDS :]
            case ast.Attribute(value=inner, attr=name):
                return f"{self.words(inner)}.{name}"[-2 * MAX_WORDS :]
        return "..."

    def call(self, callee: Value, /, *args: Value, **kwargs: Value) -> Value:
        return callee.call(Call(self, "", args, kwargs))

    def send(self, receiver: Value, name: str, *args: Value, call: Call | None = None) -> Value:
        """Call a method, with `args` or with the arguments of `call`."""
        made = call.to(receiver, name) if call else Call(self, name, args, {}, receiver)
        return receiver.method(made)

    def source(self, description: str, frame: bool | None = None) -> Data:
        source = Source(self.site, description)
        self.sources.append(source)
        return Data.of(source, frame)

    def rows_in(self, value: Value) -> Data:
        """`value` as a table. If it was not known to be one, it is a source from now on."""
        if data := value.as_data():
            return data
        key = ("value", key_of(value))
        if key not in self.files:
            self.files[key] = self.unknown("a value whose rows are not known", value.marks)
        return self.rows_in(self.files[key])

    def cut(
        self, kind: CutKind, key: Hashable = None, axis: Hashable = None, bound: object = None
    ) -> Cut:
        """The cut with this `key`; without a key, a new one."""
        line = None if axis is None else self._number(axis)
        if key is None:
            return Cut(kind, line, bound)
        if (kind, key) not in self._cuts:
            self._cuts[kind, key] = Cut(kind, line, bound, self._number(key))
        return self._cuts[kind, key]

    def applied(self, marks: Marks) -> Marks:
        """Note that the statistics among `marks` meet a table here."""
        for mark in marks:
            if type(mark) is Learn and mark.applied is None:
                mark.applied = self.site
        return marks

    @contextmanager
    def sweeping(self) -> Iterator[Marks]:
        """A loop that a library runs over candidates. Gives the mark to put on the candidate."""
        loop = Varies(self.site)
        self.loops.append(loop)
        try:
            yield frozenset([loop])
        finally:
            self.loops.pop().running = False

    def show(self, marks: Marks) -> None:
        if marks and has_mark(Score, marks):
            chosen = select_marks(Choose, self.condition)
            shown = select_marks((Score, Choose), marks) | chosen
            self.trace.add(Show(self.site, shown, tuple(self.loops)))

    def lose(self, reason: str, *, fit: bool = False, hides_code: bool = False) -> None:
        self.trace.add(Lost(self.site, reason, fit, hides_code))

    def unknown(self, reason: str, marks: Marks = NO_MARKS) -> Unknown:
        return Unknown(reason, self.site, marks)

    def unknown_call(self, call: Call, marks: Marks = NO_MARKS, name: str = "") -> Value:
        return self.catalogue.hooks.unknown_call(call, marks, name)


@cache
def _parse_stub(path: str) -> Document:
    return read_source(path, Path(path).read_bytes()).parse()
