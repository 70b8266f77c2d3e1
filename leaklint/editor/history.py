"""What a kernel has run, and which of those runs its variables still depend on.

Running a cell again does not undo the first run: a model fitted in between keeps what it was given.
So an earlier run stays in its place for as long as a run that counts has used what it wrote.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher

from leaklint.editor.usage import Usage, usage_of
from leaklint.source import Cell
from leaklint.source.syntax.walking import walk

MAX_RUNS = 400
"""How many runs count for their own sake. As many again may count because those depend on them."""
MAX_CHARACTERS = 400_000

_LIKENESS = 0.6
_WORD = re.compile(r"\w+")


@dataclass(frozen=True, eq=False)
class CellRun:
    """One execution. All runs of a cell share a `key`, and `cell.number` is the prompt's number.

    `typed` is the whole cell, and `cell` the part of it that ran without raising.
    """

    key: int
    typed: Cell
    cell: Cell
    usage: Usage


@dataclass
class KernelHistory:
    """`latest` holds each cell's last run by key, and lacks the cells that have been deleted."""

    latest: dict[int, CellRun] = field(default_factory=dict)
    _runs: list[CellRun] = field(default_factory=list)
    _keys: dict[str, int] = field(default_factory=dict)
    _deferred: dict[str, frozenset[str]] = field(default_factory=dict)

    def record(
        self, typed: Cell, cell_id: str | None, failed_line: int | None, flagged: Collection[int]
    ) -> None:
        """`flagged` are the keys of the cells that the current findings point at."""
        cell = typed
        if failed_line is not None:
            done = tuple(s for s in typed.body if (s.end_lineno or s.lineno) < failed_line)
            if not done:
                return
            cell = replace(typed, body=done)
        key = self._key(typed, cell_id, flagged)
        if cell_id is not None:
            self._keys[cell_id] = key
        usage = usage_of(cell.body)
        self._deferred |= usage.deferred
        run = CellRun(key, typed, cell, replace(usage, reads=self._through_calls(usage.reads)))
        self._runs.append(run)
        self.latest[key] = run
        if len(self._runs) > 3 * MAX_RUNS:
            self._forget()

    def delete(self, cell_ids: Iterable[str]) -> None:
        for cell_id in cell_ids:
            if cell_id in self._keys:
                self.latest.pop(self._keys.pop(cell_id), None)

    def relevant(self) -> list[CellRun]:
        """Each cell's last run, and the earlier runs that those depend on, oldest first."""
        kept: list[CellRun] = []
        # Both look forward in time: to the nearest run that reads a name, and to a cell's next run.
        readers: dict[str, int] = {}
        successors: dict[int, int] = {}
        room, nearest = MAX_CHARACTERS, len(self._runs)
        for index in reversed(range(len(self._runs))):
            run = self._runs[index]
            successor = successors.get(run.key, len(self._runs))
            successors[run.key] = index
            current = self.latest.get(run.key) is run and len(kept) < MAX_RUNS
            if not (current or self._is_used(run, readers, successor, nearest)):
                continue
            if len(run.cell.text) > room:
                continue
            kept.append(run)
            room, nearest = room - len(run.cell.text), index
            if len(kept) == 2 * MAX_RUNS:
                break
            for name in run.usage.replaces:
                readers.pop(name, None)
            readers |= dict.fromkeys(run.usage.reads, index)
        return kept[::-1]

    def _is_used(self, run: CellRun, readers: dict[str, int], successor: int, nearest: int) -> bool:
        """Whether a run's work was read before the cell's next run did it over."""
        usage = run.usage
        if usage.open_ended and nearest < successor:
            return True
        if any(readers.get(name, successor) < successor for name in usage.changes | usage.binds):
            return True
        # A variable outlives the line that assigned it, when that is edited away.
        repeated = any(
            again.cell.text == run.cell.text and again.cell is again.typed
            for again in self._runs[successor : successor + 1]
        )
        return not repeated and not usage.binds.isdisjoint(readers)

    def _key(self, cell: Cell, cell_id: str | None, flagged: Collection[int]) -> int:
        if cell_id in self._keys:
            return self._keys[cell_id]
        named = set(self._keys.values())
        nameless = [run for key, run in self.latest.items() if key not in named]
        for run in nameless:
            if run.typed.text.strip() == cell.text.strip():
                return run.key
        # Notebooks are full of cells that look alike, so only one that had a reason to change is
        # taken to have been edited.
        suspects = [run for run in nameless if run.key in flagged or run.cell is not run.typed]
        likeness = {run.key: _likeness(run.typed, cell) for run in suspects}
        best = max(likeness, key=likeness.__getitem__, default=None)
        return best if best is not None and likeness[best] >= _LIKENESS else cell.number or 0

    def _through_calls(self, names: frozenset[str]) -> frozenset[str]:
        found, pending = set(names), list(names)
        while pending:
            more = self._deferred.get(pending.pop(), frozenset()) - found
            found |= more
            pending += more
        return frozenset(found)

    def _forget(self) -> None:
        wanted = {*self.relevant(), *self._runs[-MAX_RUNS // 2 :]}
        self._runs = [run for run in self._runs if run in wanted]
        self.latest = {key: run for key, run in self.latest.items() if run in wanted}
        self._keys = {name: key for name, key in self._keys.items() if key in self.latest}


def _likeness(old: Cell, new: Cell) -> float:
    """Nothing, if each assigns to something that the other does not: that is a copy, adapted."""
    before, after = _targets(old), _targets(new)
    if before - after and after - before:
        return 0
    return SequenceMatcher(None, _words(old), _words(new)).ratio()


def _words(cell: Cell) -> list[str]:
    return _WORD.findall("\n".join(map(cell.code, cell.body)))


def _targets(cell: Cell) -> set[str]:
    return {
        cell.code(node)
        for statement in cell.body
        for node in walk(statement)
        if isinstance(node, ast.Name | ast.Subscript) and isinstance(node.ctx, ast.Store)
    }
