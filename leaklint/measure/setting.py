"""How a program is to be run, and how a run can fail."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from leaklint import paths
from leaklint.source import Cell


@dataclass(frozen=True)
class Setting:
    """`entries` are those of `root` to copy for each run. Without them it runs in `root` itself."""

    python: str
    root: Path
    folder: Path
    entries: list[Path] | None
    arguments: tuple[str, ...]
    timeout: float
    progress: Callable[[str], None] = lambda step: None


class RunFailed(Exception):
    """`kind` is the name of the program's exception, if there was one."""

    def __init__(self, what: str, where: str = "", kind: str = "") -> None:
        self.what, self.where, self.kind = what, where, kind


def stopped_by(error: BaseException, setting: Setting, where: str) -> RunFailed:
    if isinstance(error, KeyboardInterrupt):
        failure = RunFailed("was interrupted", where)
        failure.__cause__ = error
        return failure
    return RunFailed(f"was stopped after {setting.timeout:g} s (see --timeout)", where)


def place_in(cell: Cell, line: int | None) -> str:
    """With the line's code, since the rewritten version is in no file that the user could open."""
    parts = [paths.shown(cell.path), cell.number and f"cell {cell.number}", line]
    code = "".join(cell.lines[line - 1 : line]).strip() if line else ""
    return ":".join(str(part) for part in parts if part) + f" `{code}`" * bool(code)
