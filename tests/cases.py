"""Loads the fixtures, and lints programs as scripts and as notebooks."""

import json
import re
import tempfile
from functools import cache
from pathlib import Path

import leaklint
from leaklint.check.tracing import trace_document
from leaklint.source import read_source
from leaklint.source.project import Project
from leaklint.trace.hints import Hints

FOLDER = Path(__file__).parents[1] / "fixtures"
FIXTURES = sorted(FOLDER.glob("LL*/*.py"))
EXPECT = re.compile(r"\s*# expect: (LL\d+)$")
# A new cell starts after a blank line, wherever a new top-level statement does.
CELL_BREAK = re.compile(r"(?<=\n\n)(?=[^\s)\]}])(?!else|elif|except|finally)")
_SCRATCH = tempfile.TemporaryDirectory()


def name_of(path):
    return f"{path.parent.name}/{path.stem}"


def load(path):
    """A fixture's code without its comments of expectation, and those as (line, code)."""
    lines = path.read_text(encoding="utf-8").splitlines()
    wanted = [(n, found[1]) for n, line in enumerate(lines, 1) if (found := EXPECT.search(line))]
    return "".join(EXPECT.sub("", line) + "\n" for line in lines), wanted


def notebook(cells):
    blank = {"cell_type": "code", "metadata": {}, "execution_count": None, "outputs": []}
    listed = [{**blank, "source": cell} for cell in cells]
    return json.dumps({"cells": listed, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


@cache
def _home(rule):
    """A project with no other file but the rule's configuration, which turns on advice."""
    home = Path(_SCRATCH.name, rule)
    home.mkdir()
    configured = FOLDER / rule / "leaklint.toml"
    (home / "leaklint.toml").write_bytes(configured.read_bytes() if configured.exists() else b"")
    return home


def lint(code, rule="LL101", filename="case.py"):
    return leaklint.check_source(code, filename=str(_home(rule) / filename))


def codes(code, rule="LL101"):
    return sorted(found.code for found in lint(code, rule))


def lint_cells(cells, rule="LL101"):
    """Findings as (line, code), with lines counted through the cells."""
    starts = [sum(cell.count("\n") for cell in cells[:n]) for n in range(len(cells))]
    found = lint(notebook(cells), rule, "case.ipynb")
    return [(starts[d.cell - 1] + d.line, d.code) for d in found]


def traced(code, filename="case.py"):
    """The trace of a program, which no model may have failed on."""
    errors = []
    document = read_source(filename, code.encode()).parse()
    trace = trace_document(document, Hints(), errors, project=Project(str(_home("LL101"))))
    assert errors == []
    return trace
