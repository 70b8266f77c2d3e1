"""Notebooks and scripts in, cells of statements out, and edits back into the original bytes."""

from leaklint.source.deep_stack import run_deep
from leaklint.source.document import Cell, Document, SourceCell, Unparsed, split_lines
from leaklint.source.edits import apply_edits, edit_document
from leaklint.source.errors import SkippedSource, SourceError
from leaklint.source.parsing.cell_parser import parse_cell
from leaklint.source.reading import SourceFile, read_source, source_from_text
from leaklint.source.writing import write_file

__all__ = [
    "Cell",
    "Document",
    "SkippedSource",
    "SourceCell",
    "SourceError",
    "SourceFile",
    "Unparsed",
    "apply_edits",
    "edit_document",
    "parse_cell",
    "read_source",
    "run_deep",
    "source_from_text",
    "split_lines",
    "write_file",
]
