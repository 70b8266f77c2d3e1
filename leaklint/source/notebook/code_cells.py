"""The code cells of a notebook's JSON, in format 4 or the worksheets of formats 2 and 3."""

from __future__ import annotations

import json
import re
from typing import Any

from leaklint.source.deep_stack import run_deep
from leaklint.source.document import SourceCell
from leaklint.source.errors import SkippedSource, SourceError
from leaklint.source.limits import MAX_JSON_NESTING

Json = dict[str, Any]

_TOO_DEEP = f"holds JSON nested more than {MAX_JSON_NESTING} levels deep"
_PYTHON = re.compile(r"i?python|pyspark|py\d*$", re.IGNORECASE)
_CONFLICT = re.compile(rb"^<{7}(?: |\r?$)", re.MULTILINE)
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<[!?a-zA-Z]")


def load(data: bytes) -> Json:
    try:
        # Outputs are never looked at, and `int` refuses very long numbers.
        notebook = run_deep(lambda: json.loads(data.decode("utf-8-sig"), parse_int=_short_int))
    except RecursionError as error:
        raise SourceError(_TOO_DEEP) from error
    except ValueError as error:
        raise SourceError(_cause(data, error)) from error
    except MemoryError as error:
        raise SourceError("is too large for the memory available") from error
    if not isinstance(notebook, dict):
        raise SourceError("is JSON, but not a notebook: it has no list of cells")
    _check_depth(notebook)
    return notebook


def all_cells(notebook: Json) -> list[Json]:
    sheets = [notebook] if "cells" in notebook else notebook.get("worksheets")
    if not isinstance(sheets, list) or not all(isinstance(_get(s, "cells"), list) for s in sheets):
        raise SourceError("is JSON, but not a notebook: it has no list of cells")
    cells = [cell for sheet in sheets for cell in sheet["cells"]]
    for number, cell in enumerate(cells, 1):
        if not isinstance(_get(cell, "cell_type"), str):
            raise SourceError(f"is a damaged notebook: cell {number} has no `cell_type`")
    return cells


def cells_with_code(notebook: Json) -> tuple[SourceCell, ...]:
    """The cells that hold Python, numbered among all cells."""
    kernel = _name(
        _get(notebook, "metadata", "language_info", "name"),
        _get(notebook, "metadata", "kernelspec", "language"),
        _get(notebook, "metadata", "language"),
    )
    found: list[SourceCell] = []
    other = None if kernel is None or _PYTHON.match(kernel) else kernel
    for number, cell in enumerate(all_cells(notebook), 1):
        if cell["cell_type"] != "code":
            continue
        # Format 3 calls every cell Python, whatever the kernel.
        language = _name(
            _get(cell, "metadata", "vscode", "languageId"), kernel, cell.get("language")
        )
        if language is None or _PYTHON.match(language):
            found.append(SourceCell(number, _text(cell, number), _tags(cell)))
        else:
            other = other or language
    if other and not found:
        raise SkippedSource(f"is a notebook in {other}, not Python")
    return tuple(found)


def source_key(cell: Json) -> str:
    return "input" if "input" in cell and "source" not in cell else "source"


def lacks_line_ends(items: list[str]) -> bool:
    """Whether a list of source lines was written, as some generators do, without their ends."""
    return len(items) > 1 and all(item.splitlines() in ([], [item]) for item in items[:-1])


def _text(cell: Json, number: int) -> str:
    match cell.get(source_key(cell)):
        case None:
            return ""
        case str(text):
            return text
        case list(items) if all(isinstance(item, str) for item in items):
            return ("\n" if lacks_line_ends(items) else "").join(items)
    raise SourceError(f"is a damaged notebook: the source of cell {number} is not text")


def _tags(cell: Json) -> frozenset[str]:
    tags = _get(cell, "metadata", "tags")
    return frozenset(t for t in (tags if isinstance(tags, list) else ()) if isinstance(t, str))


def _get(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _name(*candidates: object) -> str | None:
    return next((name for name in candidates if isinstance(name, str) and name), None)


def _check_depth(notebook: Json) -> None:
    """`json` has a limit too, but it varies with the version of Python."""
    level: list[Any] = [notebook]
    for _ in range(MAX_JSON_NESTING):
        level = [
            child
            for value in level
            for child in (value.values() if type(value) is dict else value)
            if type(child) in (dict, list)
        ]
        if not level:
            return
    raise SourceError(_TOO_DEEP)


def _short_int(digits: str) -> int:
    return int(digits[:20])


def _cause(data: bytes, error: ValueError) -> str:
    if not data.strip():
        return "is empty, not a notebook"
    if _CONFLICT.search(data):
        return "has merge-conflict markers; resolve the conflict first"
    if _MARKUP.match(data):
        return "is an HTML page, not a notebook; download the raw file instead"
    if not isinstance(error, json.JSONDecodeError) or b"\0" in data[:4]:
        return "is not UTF-8 text, as a notebook must be; save it as UTF-8"
    place = f"line {error.lineno}, column {error.colno}"
    if error.msg.startswith("Unterminated") or not error.doc[error.pos :].strip():
        return f"is truncated: its JSON breaks off at {place}"
    return f"is not valid JSON: {error.msg.removesuffix(' at').lower()} at {place}"
