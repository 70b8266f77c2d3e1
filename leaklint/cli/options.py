"""The options of `leaklint check`, as one value."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from leaklint.project.task import Detail

FORMATS = {
    "full": Detail.FIXES,
    "concise": Detail.PLAIN,
    "json": Detail.FIXES,
    "html": Detail.PAGE,
    "lsp": Detail.FILE_LINES,
    "sarif": Detail.FILE_LINES,
    "github": Detail.FILE_LINES,
    "gitlab": Detail.FILE_LINES,
}


@dataclass(frozen=True)
class Options:
    paths: tuple[str, ...]
    select: tuple[str, ...] | None
    extend_select: tuple[str, ...] | None
    ignore: tuple[str, ...] | None
    fail_on: str | None
    fail_on_untraced: bool
    fix: bool
    diff: bool
    output_format: str
    output_file: Path | None
    summary_file: Path | None
    statistics: bool
    quiet: bool
    color: str
    baseline: Path | None
    no_baseline: bool
    write_baseline: Path | None
    exclude: tuple[str, ...] | None
    force_exclude: bool
    no_respect_gitignore: bool
    stdin_filename: str | None
    parse_all: bool
    check_tests: bool
    with_dependents: bool
    config: Path | None
    no_cache: bool
    cache_dir: Path | None
    jobs: int | None

    @property
    def for_people(self) -> bool:
        return self.output_format in ("full", "concise")

    @property
    def detail(self) -> Detail:
        if self.write_baseline or (self.statistics and self.for_people):
            return Detail.PLAIN
        return FORMATS[self.output_format]

    @property
    def reads_stdin(self) -> bool:
        return "-" in self.paths or (self.stdin_filename is not None and not self.paths)
