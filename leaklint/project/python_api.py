"""What `leaklint.check_file` and `leaklint.check_source` do, apart so that they import lazily."""

from __future__ import annotations

import warnings
from pathlib import Path

from leaklint.check.lint import lint_document
from leaklint.config import settings_for
from leaklint.diagnostic import Diagnostic
from leaklint.project.file_check import read_bytes
from leaklint.ruleset import registry
from leaklint.source import SkippedSource, read_source, run_deep, source_from_text
from leaklint.source.project import forget_files


def diagnose(path: str, text: str | None) -> list[Diagnostic]:
    forget_files()
    settings = settings_for(Path(path))
    try:
        source = (
            read_source(path, read_bytes(path)) if text is None else source_from_text(text, path)
        )
    except SkippedSource as skipped:
        warnings.warn(f"{path}: {skipped}", RuntimeWarning, stacklevel=3)
        return []
    outcome = run_deep(lambda: lint_document(source.parse(), settings))
    for message in (*registry.load().failures, *outcome.errors):
        warnings.warn(f"{path}: {message}", RuntimeWarning, stacklevel=3)
    return list(outcome.diagnostics)
