"""Lints a snapshot of an editor's buffers, reusing the cells that did not change."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pygls.uris import to_fs_path

from leaklint import paths
from leaklint.check.fingerprint import local_part
from leaklint.check.lint import lint_document
from leaklint.diagnostic import Diagnostic, Fix
from leaklint.editor import jupyterlab
from leaklint.editor.buffers import Snapshot
from leaklint.editor.callers import candidates_for, lint_callers, with_callers
from leaklint.editor.drafts import Draft, draft_of
from leaklint.editor.project import Configured, Stamp, project_for, stamps_of
from leaklint.report.results import Untraced
from leaklint.ruleset.registry import explain
from leaklint.source import Cell, Document, SourceError, run_deep, split_lines
from leaklint.source.limits import check_code_size


@dataclass(frozen=True)
class Review:
    """The findings in a snapshot.

    `cells` includes those of other files that related locations are in. `problems` is what the
    user should be told, and `stamps` describes the files on disk that the result depends on.
    `callers` are the programs that reach this file, out of the `candidates` that might. `scores`
    counts their held-out scores and this file's. A `failure` kept the analysis from finishing.
    """

    snapshot: Snapshot
    path: str
    project: Configured | None = None
    drafts: dict[int | None, Draft] = field(default_factory=dict)
    diagnostics: tuple[Diagnostic, ...] = ()
    cells: dict[tuple[str, int | None], Cell] = field(default_factory=dict)
    problems: tuple[str, ...] = ()
    stamps: dict[str, Stamp] = field(default_factory=dict)
    candidates: tuple[str, ...] | None = None
    callers: tuple[str, ...] = ()
    scores: int = 0
    untraced: Untraced | None = None
    failure: str | None = None
    _fixes: dict[str, Fix | None] = field(default_factory=dict, init=False)

    @cached_property
    def document(self) -> Document:
        cells = tuple(draft.cell for draft in self.drafts.values())
        return Document(self.path, self.snapshot.kind, cells)

    def line_of(self, path: str, cell: int | None, line: int) -> str:
        draft = self.drafts.get(cell) if path == self.path else None
        if draft and line in draft.mended:
            lines = split_lines(draft.buffer.text)
        else:
            lines = self.cells[path, cell].lines
        return lines[line - 1].rstrip("\r\n") if line <= len(lines) else ""

    def fix_for(self, diagnostic: Diagnostic) -> Fix | None:
        """Sought only when asked for, since trying a rewrite costs two more analyses."""
        if self.project is None or any(draft.mended for draft in self.drafts.values()):
            return None
        mark, settings = diagnostic.fingerprint, self.project.settings
        if mark not in self._fixes:
            others = {local_part(d.fingerprint) for d in self.diagnostics if d.fingerprint != mark}
            accepted = self.project.accepted | others
            outcome = run_deep(lambda: lint_document(self.document, settings, accepted=accepted))
            fixes = {d.fingerprint: d.fix for d in outcome.diagnostics}
            self._fixes[mark] = fixes.get(mark)
        return self._fixes[mark]


def review(snapshot: Snapshot, previous: Review | None) -> Review:
    """Whatever goes wrong becomes one of the result's `problems`."""
    result = Review(snapshot, snapshot.uri)
    try:
        path = _path_of(snapshot.uri)
        result = Review(snapshot, str(path))
        project = project_for(path)
        result = replace(result, project=project, problems=project.problems, stamps=project.stamps)
        if project.excluded:
            return result
        return run_deep(lambda: _lint(result, project, previous))
    except SourceError as error:
        problem = str(error)
    except BaseException as error:  # A panic in libcst's native code is no `Exception`.
        problem = f"internal error: {explain(error)}"
    problems = (*result.problems, f"{Path(result.path).name}: {problem}")
    return replace(result, problems=problems, failure=problem)


def _lint(blank: Review, project: Configured, previous: Review | None) -> Review:
    snapshot = blank.snapshot
    check_code_size([buffer.text for buffer in snapshot.buffers])
    known = {draft.buffer.uri: draft for draft in previous.drafts.values()} if previous else {}
    drafts = {b.number: draft_of(b, blank.path, known.get(b.uri)) for b in snapshot.buffers}
    parsed = replace(blank, drafts=drafts)
    outcome = lint_document(parsed.document, project.settings, fixes=False)
    # Which programs reach this file is worked out again only when something changes on disk.
    if (
        previous
        and previous.candidates is not None
        and stamps_of(previous.stamps) == previous.stamps
    ):
        candidates, tried = previous.candidates, previous.callers
    else:
        candidates = tried = tuple(candidates_for(blank.path, project))
    callers = lint_callers(parsed.document, tried, project)
    outcomes = (*callers.values(), outcome)
    read = (file for each in outcomes for file in each.imports)
    return replace(
        parsed,
        diagnostics=tuple(
            d
            for d in with_callers(blank.path, outcome, outcomes[:-1], project)
            if drafts[d.cell].mended.isdisjoint({d.line, d.end_line})
        ),
        cells={key: cell for each in outcomes for key, cell in each.cells.items()},
        candidates=candidates,
        callers=tuple(callers),
        scores=sum(each.scores for each in outcomes),
        untraced=outcome.untraced,
        failure=next(iter(outcome.errors), None),
        problems=(*project.problems, *outcome.errors),
        stamps=stamps_of([blank.path, *candidates, *read]) | project.stamps,
    )


def _path_of(uri: str) -> Path:
    """A buffer that has no file counts as one in the folder where the server was started."""
    name = to_fs_path(uri) or unquote(urlsplit(uri).path).rpartition("/")[2] or "untitled"
    return jupyterlab.real_path(paths.absolute(name))
