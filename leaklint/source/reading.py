"""A file's bytes as cells of text. Nothing here parses code until it is asked to."""

from __future__ import annotations

import io
import tokenize
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from leaklint.diagnostic import Edit
from leaklint.source.deep_stack import run_deep
from leaklint.source.document import Document, SourceCell
from leaklint.source.edits import edited_texts
from leaklint.source.errors import SkippedSource, SourceError
from leaklint.source.limits import check_code_size, check_file_size
from leaklint.source.markdown.fences import fenced_code
from leaklint.source.markdown.front_matter import is_markdown, is_plain_markdown
from leaklint.source.notebook import code_cells, splicing
from leaklint.source.parsing.cell_parser import parse_cell
from leaklint.source.parsing.recovery import MERGE_CONFLICT

_LFS_POINTER = b"version https://git-lfs"


@dataclass(frozen=True, eq=False)
class SourceFile:
    """A decoded script or notebook. `cells` holds the cells of Python; a script has one.

    A text notebook counts as a script, since places in it are lines of the file.
    """

    path: str
    kind: Literal["script", "notebook"]
    data: bytes = field(repr=False)
    cells: tuple[SourceCell, ...]
    encoding: str = "utf-8"

    def parse(self) -> Document:
        """Raises `SourceError` for code past a limit, and for a script in mid-merge."""
        check_code_size([cell.text for cell in self.cells])
        cells = run_deep(
            lambda: tuple(parse_cell(c.text, self.path, c.number, c.tags) for c in self.cells)
        )
        if self.kind == "script" and any(u.reason == MERGE_CONFLICT for u in cells[0].unparsed):
            raise SourceError("has merge-conflict markers; resolve the conflict first")
        return Document(self.path, self.kind, cells)

    def code(self) -> bytes:
        """The Python alone, without prose and outputs, to be searched for words."""
        if self.kind == "notebook":
            texts = [cell.text for cell in self.cells]
        elif is_markdown(self.path):
            texts = [code.text for code in fenced_code(self.cells[0].text, self.path)[0]]
        else:
            return self.data
        return "\n".join(texts).encode(errors="replace")

    def raw_line(self, cell: int | None, line: int) -> int:
        """The line of the file, which for a notebook is JSON, that holds a line of a cell."""
        if cell is None or self.kind == "script":
            return line
        return splicing.raw_line(self.data, self._places[cell - 1], line)

    def edited(self, edits: Sequence[Edit]) -> bytes:
        """The file's bytes after `edits`; `SourceError` if anything else would change with them."""
        texts = edited_texts(self.cells, edits)
        if not texts:
            return self.data
        try:
            if self.kind == "notebook":
                numbered = {number: text for number, text in texts.items() if number}
                return splicing.splice(self.data, self._places, numbered)
            if self.cells[0].text.encode(self.encoding) != self.data:
                raise SourceError(f"would not keep its bytes when written as {self.encoding}")
            return texts[None].encode(self.encoding)
        except UnicodeEncodeError as error:
            raise SourceError(f"cannot hold the edited text in {self.encoding}") from error

    @cached_property
    def _places(self) -> list[splicing.Place]:
        return splicing.source_places(self.data)


def read_source(path: str, data: bytes) -> SourceFile:
    """Decode a file. It is a notebook if `path` ends in `.ipynb`, and otherwise a script."""
    check_file_size(len(data))
    kind = "notebook" if _is_notebook(path) else "script"
    if data.startswith(_LFS_POINTER):
        raise SourceError(f"is a Git LFS pointer, not a {kind}; run `git lfs pull`")
    if kind == "notebook":
        return SourceFile(path, "notebook", data, code_cells.cells_with_code(code_cells.load(data)))
    if is_plain_markdown(path, data):
        raise SkippedSource("is plain Markdown: its front matter declares no notebook")
    if b"\0" in data:
        raise SourceError("holds null bytes, so it is binary or UTF-16; save it as UTF-8")
    if is_markdown(path):
        # Its heading may look like a coding line, as `# Target encoding: a test` does.
        try:
            return source_from_text(data.decode(), path)
        except UnicodeError as error:
            raise SourceError(f"cannot be decoded ({error}); save it as UTF-8") from error
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        text = data.decode(encoding)
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise SourceError(
            f"cannot be decoded ({error}); save it as UTF-8 or correct its coding line"
        ) from error
    return SourceFile(path, "script", data, (SourceCell(None, text),), encoding)


def source_from_text(text: str, path: str) -> SourceFile:
    """The same for text that is already decoded, so that a coding line has no say."""
    data = text.encode("utf-8", "surrogatepass")
    if _is_notebook(path):
        return read_source(path, data)
    encoding = "utf-8-sig" if text.startswith("\ufeff") else "utf-8"
    return SourceFile(
        path, "script", data, (SourceCell(None, text.removeprefix("\ufeff")),), encoding
    )


def _is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")
