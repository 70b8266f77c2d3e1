"""`%load_ext leaklint`: listens to an IPython shell, and warns under the cell that just ran."""

from __future__ import annotations

import os
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from leaklint.editor.display import bundle
from leaklint.editor.history import MAX_RUNS
from leaklint.editor.import_path import without_notebook_folder
from leaklint.editor.session import KernelSession, Live
from leaklint.report.text import count, inert
from leaklint.ruleset.registry import explain
from leaklint.source import run_deep, split_lines

Output = dict[str, str]

_MAGIC = "leaklint"
_watchers: dict[object, Watcher] = {}


def load_ipython_extension(shell: Any) -> None:
    unload_ipython_extension(shell)
    watcher = _watchers[shell] = Watcher(shell)
    shell.events.register("post_run_cell", watcher.after_cell)
    shell.register_magic_function(watcher.list_findings, "line", _MAGIC)


def unload_ipython_extension(shell: Any) -> None:
    if watcher := _watchers.pop(shell, None):
        shell.events.unregister("post_run_cell", watcher.after_cell)
        shell.magics_manager.magics["line"].pop(_MAGIC, None)


class Watcher:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._session: KernelSession | None = None
        self._last_number = 0
        self._told: set[str] = set()

    def after_cell(self, result: Any) -> None:
        self._show(lambda: self._new_findings(result))

    def list_findings(self, line: str) -> None:
        """List the data leaks in the cells that have run, with their rewrites."""
        self._show(self._all_findings)

    def _show(self, produce: Callable[[], list[Output]]) -> None:
        """Nothing that goes wrong in here may reach the user's cell."""
        try:
            with without_notebook_folder():
                outputs = run_deep(produce)
        except KeyboardInterrupt:
            return
        except BaseException as error:  # A panic in libcst's native code is no `Exception`.
            outputs = self._notices([f"internal error: {explain(error)}"])
        for output in outputs:
            self._shell.display_pub.publish(output)

    def _new_findings(self, result: Any) -> list[Output]:
        # What stays out of the history was run by the front end, or by a magic such as `%%capture`
        # whose own cell follows.
        if result is None or not result.info.store_history or result.execution_count is None:
            return []
        number, text, error = result.execution_count, result.info.raw_cell, result.error_in_exec
        session = self._session_before(number)
        session.history.delete(self._request("deletedCells") or ())
        if result.error_before_exec is None:
            failed_line = None if error is None else _failed_line(error, text)
            session.record(number, text, self._request("cellId"), failed_line)
        self._last_number = number
        return self._outputs(session, session.refresh())

    def _all_findings(self) -> list[Output]:
        self._told.clear()
        running = len(self._shell.history_manager.input_hist_raw) - 1
        session = self._session or self._session_before(running)
        session.history.delete(self._request("deletedCells") or ())
        session.refresh()
        findings = list(session.findings.values())
        total = count(len(findings), "finding") if findings else "no findings"
        summary = f"leaklint: {total} in {count(len(session.history.latest), 'cell')}"
        if session.untraced:
            summary += f"; not followed: {inert(session.untraced.message)}"
        return [*self._outputs(session, findings), {"text/plain": summary}]

    def _request(self, key: str) -> Any:
        """What the front end sent along with the running cell. A terminal sends nothing."""
        return (getattr(self._shell, "parent_header", {}).get("metadata") or {}).get(key)

    def _session_before(self, number: int) -> KernelSession:
        """Starts from the cells that ran before the extension was loaded, or the shell reset."""
        if self._session is None or number <= self._last_number:
            self._session = KernelSession(_notebook_path(self._shell))
            manager = self._shell.history_manager
            # IPython 9 remembers which cells raised, though not where.
            failed = getattr(manager, "exceptions", ())
            for earlier, text in list(enumerate(manager.input_hist_raw[:number]))[-MAX_RUNS:]:
                if text and earlier not in failed:
                    self._session.record(earlier, text)
        return self._session

    def _outputs(self, session: KernelSession, findings: list[Live]) -> list[Output]:
        return [*self._notices(session.problems), *map(bundle, session.with_rewrites(findings))]

    def _notices(self, problems: Iterable[str]) -> list[Output]:
        new = [problem for problem in problems if problem not in self._told]
        self._told.update(new)
        return [{"text/plain": f"leaklint: {inert(problem)}"} for problem in new]


def _failed_line(error: BaseException, text: str) -> int:
    """The line of the cell at which it raised; the first, if that cannot be told."""
    lines = split_lines(text)
    # IPython drops leading blank lines, and runs the body of `%%time` as code of its own.
    blank = next((index for index, line in enumerate(lines) if line.strip()), 0)
    timed = text.lstrip().startswith("%%time")
    for frame, line in traceback.walk_tb(error.__traceback__):
        code = frame.f_code
        top_level = code.co_name == "<module>" or code.co_name.startswith("<cell line")  # IPython 7
        if top_level and (not timed or code.co_filename.startswith("<timed")):
            return blank + timed + line
    return 1


def _notebook_path(shell: Any) -> Path:
    """VS Code and Jupyter Server name the notebook. Elsewhere only its folder is known."""
    name = shell.user_ns.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME")
    if not isinstance(name, str) or not name.endswith(".ipynb"):
        name = "untitled.ipynb"
    return Path(name) if os.path.isabs(name) else Path.cwd() / os.path.basename(name)
