"""The findings of a running kernel, kept up to date as cells run."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from leaklint.check.fingerprint import local_part
from leaklint.check.lint import Outcome, lint_document
from leaklint.config import Settings
from leaklint.diagnostic import Diagnostic
from leaklint.editor.history import CellRun, KernelHistory
from leaklint.editor.project import Configured, project_for
from leaklint.report.picture.model import Picture
from leaklint.report.results import Untraced
from leaklint.source import Cell, Document, SourceError
from leaklint.source.parsing.cell_parser import reparse_cell

Identity = tuple[int, str, str]
"""A cell's key, a rule and the code that it points at: the same however often the cell is run."""


@dataclass(frozen=True)
class RunsAnalysis:
    """One analysis of some runs. `prompts` gives the number that each one's cell now shows."""

    document: Document
    settings: Settings
    outcome: Outcome
    keys: dict[int | None, int]
    prompts: dict[int | None, int | None]


@dataclass(frozen=True)
class Live:
    """A current finding, and the analysis that its positions refer to."""

    diagnostic: Diagnostic
    view: RunsAnalysis
    picture: Picture | None = None

    @property
    def cells(self) -> list[int | None]:
        d = self.diagnostic
        return [d.cell, *(at.cell for at in d.related if at.path == d.path)]


@dataclass
class KernelSession:
    """Call its methods inside `run_deep`. `problems` is what the user should be told."""

    path: Path
    history: KernelHistory = field(default_factory=KernelHistory)
    findings: dict[Identity, Live] = field(default_factory=dict)
    problems: tuple[str, ...] = ()
    untraced: Untraced | None = None
    _shown: dict[Identity, str] = field(default_factory=dict)

    def record(
        self, number: int, text: str, cell_id: str | None = None, failed_line: int | None = None
    ) -> None:
        flagged = {live.view.keys[cell] for live in self.findings.values() for cell in live.cells}
        # A cell past the limits is data that was pasted in.
        with suppress(SourceError):
            cell = reparse_cell(Cell(str(self.path), number, "", ()), text)
            self.history.record(cell, cell_id, failed_line, flagged)

    def refresh(self) -> list[Live]:
        """Analyse again, and return the findings that the user has not been shown."""
        project = project_for(self.path)
        runs = [] if project.excluded else self.history.relevant()
        view = self._view(runs, [run.cell for run in runs], project)
        findings = _by_identity(view, project)
        outdated = {run.cell.number for run in runs if self._text(run.key) != run.cell.text}
        if doubtful := [i for i, live in findings.items() if live.diagnostic.cell in outdated]:
            # The cause is in code that has since been edited. Would the new code leak in its place?
            edited = self._view(runs, [self._as_typed(run) for run in runs], project)
            confirmed = _by_identity(edited, project)
            for identity in doubtful:
                del findings[identity]
                if identity in confirmed:
                    findings[identity] = confirmed[identity]
        new = [live for identity, live in findings.items() if identity not in self._shown]
        # A finding may lapse half way through "run all". It is news again only after an edit.
        self._shown = {
            i: text for i, text in self._shown.items() if text and text == self._text(i[0])
        }
        self._shown |= {identity: self._text(identity[0]) for identity in findings}
        self.findings, self.problems = findings, (*project.problems, *view.outcome.errors)
        self.untraced = view.outcome.untraced
        return new

    def with_rewrites(self, findings: Sequence[Live]) -> list[Live]:
        """Rewrites are sought only for what is about to be shown, since each is tried out."""
        rewritten = []
        for view in {id(live.view): live.view for live in findings}.values():
            wanted = {live.diagnostic.fingerprint for live in findings if live.view is view}
            others = {d.fingerprint for d in view.outcome.diagnostics} - wanted
            accepted = frozenset(map(local_part, others))
            outcome = lint_document(view.document, view.settings, accepted=accepted, pictures=True)
            drawn = {placed.diagnostic: placed.picture for placed in outcome.placed}
            rewritten += [
                Live(d, view, drawn[d]) for d in outcome.diagnostics if d.fingerprint in wanted
            ]
        return [live if self._can_be_followed(live) else _without_fix(live) for live in rewritten]

    def _can_be_followed(self, live: Live) -> bool:
        """A rewrite is no use if it edits code that is no longer in the notebook."""
        texts = {cell.number: cell.text for cell in live.view.document.cells}
        fix, keys = live.diagnostic.fix, live.view.keys
        return fix is not None and all(self._text(keys[e.cell]) == texts[e.cell] for e in fix.edits)

    def _text(self, key: int) -> str:
        """What a cell held when it last ran; nothing, once it is deleted."""
        latest = self.history.latest.get(key)
        return latest.cell.text if latest else ""

    def _as_typed(self, run: CellRun) -> Cell:
        """The code that a run's cell holds now, in that run's place."""
        text = self._text(run.key)
        # Parsed anew, because the analysis tells functions apart by the identity of their nodes.
        return run.cell if text == run.cell.text else reparse_cell(run.cell, text)

    def _view(
        self, runs: Sequence[CellRun], cells: Iterable[Cell], project: Configured
    ) -> RunsAnalysis:
        document = Document(str(self.path), "notebook", tuple(cells))
        prompts = {}
        for run, cell in zip(runs, document.cells, strict=True):
            latest = self.history.latest.get(run.key, run)
            prompts[cell.number] = (latest.cell if latest.cell.text == cell.text else cell).number
        outcome = lint_document(document, project.settings, fixes=False)
        keys = {run.cell.number: run.key for run in runs}
        return RunsAnalysis(document, project.settings, outcome, keys, prompts)


def _by_identity(view: RunsAnalysis, project: Configured) -> dict[Identity, Live]:
    """Of the findings that several runs of one cell give, the last."""
    findings: dict[Identity, Live] = {}
    accepted = set()
    unaccepted = set(project.unaccepted(view.outcome))
    for d in view.outcome.diagnostics:
        lines = view.outcome.cells[d.path, d.cell].lines[d.line - 1 : d.end_line]
        lines[-1] = lines[-1][: d.end_column - 1]
        identity = view.keys[d.cell], d.code, "".join("".join(lines)[d.column - 1 :].split())
        findings[identity] = Live(d, view)
        if d not in unaccepted:
            accepted.add(identity)
    return {identity: live for identity, live in findings.items() if identity not in accepted}


def _without_fix(live: Live) -> Live:
    return replace(live, diagnostic=replace(live.diagnostic, fix=None))
