"""What a run found, as plain data that holds all that any output format needs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from leaklint.diagnostic import Diagnostic, Edit, Fix, Location
from leaklint.report.picture.model import Picture
from leaklint.ruleset.selection import RuleInfo
from leaklint.source.project import CODE, WordSearch


@dataclass(frozen=True)
class Excerpt:
    """A location and its lines. `file_lines` are the first and last of them in the raw file."""

    location: Location
    lines: tuple[str, ...]
    file_lines: tuple[int, int]


@dataclass(frozen=True)
class Entry:
    """`excerpts` shows the finding's own place, then its related ones; `diff` shows its fix.

    `cause` is the same finding as it stands in another file, if the cause is there. A `borrowed`
    finding rests on what another program does with a file that the two share.
    """

    diagnostic: Diagnostic
    excerpts: tuple[Excerpt, ...]
    diff: str = ""
    statement: str = ""
    cause: Entry | None = None
    borrowed: bool = False
    picture: Picture | None = None


@dataclass(frozen=True)
class Plan:
    """The edits for a file, each round for the text that the one before it left.

    `fixes` holds each fix in them, and the findings that it was made for.
    """

    rounds: tuple[tuple[Edit, ...], ...]
    fixes: tuple[tuple[Fix, tuple[Diagnostic, ...]], ...]
    diff: str


@dataclass(frozen=True)
class Untraced:
    """Where a program's evaluation was lost. The message says what, and which hint would help."""

    cell: int | None
    line: int
    message: str


@dataclass(frozen=True)
class Reach:
    """The other files whose code a program runs, and the data paths that it reads and writes."""

    followed: Sequence[str] = ()
    reads: Sequence[str] = ()
    writes: Sequence[str] = ()


@dataclass(frozen=True)
class FileResult:
    """A `notice` says why the file was skipped; with `errors`, it was not fully checked.

    `digest` is the SHA-256 of the bytes that were analysed, and None if none were. `excused` holds
    diagnostics of other files that this program's silenced findings make void.
    """

    path: str
    entries: tuple[Entry, ...] = ()
    untraced: Untraced | None = None
    scores: int = 0
    """How many held-out scores were followed."""
    pictures: Sequence[Picture] = ()
    facts: Sequence[tuple[Location | None, str]] = ()
    errors: tuple[str, ...] = ()
    notice: str | None = None
    digest: str | None = None
    imports: dict[str, str | None] = field(default_factory=dict)
    plan: Plan | None = None
    searches: dict[WordSearch, tuple[str, ...]] = field(default_factory=dict)
    excused: tuple[Diagnostic, ...] = ()
    reach: Reach = Reach()

    @property
    def inputs(self) -> dict[str, str | None]:
        """`imports` without the programs that were only looked into, and share no file."""
        return {
            path: digest
            for path, digest in self.imports.items()
            if digest and (path in self.reach.followed or not path.lower().endswith(CODE))
        }


@dataclass(frozen=True)
class Report:
    """`files` is sorted by path. `failures` are errors that belong to no file."""

    files: tuple[FileResult, ...]
    rules: tuple[RuleInfo, ...]
    failures: tuple[str, ...] = ()
    baselined: int = 0

    @property
    def entries(self) -> list[Entry]:
        return [entry for file in self.files for entry in file.entries]

    @property
    def untraced(self) -> list[tuple[str, Untraced]]:
        return [(file.path, file.untraced) for file in self.files if file.untraced]

    @property
    def errors(self) -> list[tuple[str | None, str]]:
        by_file = [(file.path, message) for file in self.files for message in file.errors]
        return [*((None, message) for message in self.failures), *by_file]
