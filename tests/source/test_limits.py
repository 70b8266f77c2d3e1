"""Deep and large input is read or refused, and never ends the process."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable

import pytest

from leaklint.source import SourceError, limits, parse_cell, read_source, run_deep

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

SHAPES: dict[str, Callable[[int], str]] = {
    "calls": lambda n: "x" + ".f()" * (n // 2),
    "brackets": lambda n: "[" * n + "]" * n,
    "arguments": lambda n: "f(a, " * n + ")" * n,
    "sum": lambda n: "(1" + "\n+ 1" * n + ")",
    "negation": lambda n: "not " * n + "a",
    "conditional": lambda n: "a if b else " * n + "c",
    "lambdas": lambda n: "lambda a, b: " * (n // 2) + "c",
    "branches": lambda n: "if a:\n  b\n" + "elif a:\n  if b: c\n\n# d\n" * n,
    "field": lambda n: "f'{" + "-" * n + "a}'",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_depth_is_parsed_up_to_the_limit_and_refused_past_it(shape: str) -> None:
    cell = parse_cell(SHAPES[shape](limits.MAX_NESTING - 10), "x.py", None)
    assert (len(cell.body), cell.unparsed) == (1, ())
    for prefix in ("", "%%time\n"):
        with pytest.raises(SourceError, match="5,000 levels"):
            parse_cell(prefix + SHAPES[shape](20_000), "x.py", None)


@pytest.mark.parametrize(
    "unit", ["-1.5,", "(a.b, [1 + 2]),", "'a' 'b',", "lambda a, b: a,", "f'{a.b}-',", "# (((\n"]
)
def test_flat_literals_are_not_deep(unit: str) -> None:
    limits.check_nesting(f"x = [{unit * 6000}]")
    with pytest.raises(SourceError):
        limits.check_nesting(f"x = [{unit * 6000}]" + "[0]" * 6000)


def test_branches_in_a_row_and_foreign_cells_are_not_deep() -> None:
    assert len(parse_cell("if a: b\nelse: c\n" * 3000, "x", None).body) == 3000
    assert parse_cell("%%writefile a\n" + "(" * 20_000, "x", 1).unparsed == ()


def test_a_long_file_may_hold_newer_syntax_and_errors() -> None:
    cell = parse_cell(f"a = '{'é' * 2_000_000}'\ntype B = int\n$\nc", "x.py", None)
    assert [statement.lineno for statement in cell.body] == [1, 2, 4]
    assert [each.line for each in cell.unparsed] == [3]


@pytest.mark.parametrize(
    ("path", "make", "cause"),
    [
        ("a.ipynb", lambda: bytes(limits.MAX_FILE_BYTES + 1), "300 MB"),
        ("a.ipynb", lambda: b'{"cells": ' + b"[" * 1_000_000, "JSON nested"),
        ("a.ipynb", lambda: b'{"cells": %s}' % (b"[" * 600 + b"]" * 600), "JSON nested"),
        ("a.py", lambda: b"#" * (limits.MAX_CODE_CHARACTERS + 1), "characters"),
        ("a.py", lambda: b"1," * limits.MAX_CODE_TOKENS, "tokens"),
        ("a.py", lambda: b"%time a = " * 100 + b"1", "magics nested"),
    ],
)
def test_a_refusal_names_its_limit(path: str, make: Callable[[], bytes], cause: str) -> None:
    with pytest.raises(SourceError, match=cause):
        read_source(path, make()).parse()


def test_outputs_count_for_nothing() -> None:
    cell = {"cell_type": "code", "source": "a", "outputs": ['\\"[' * 1000, "a" * 20_000_000]}
    assert len(read_source("a.ipynb", json.dumps({"cells": [cell]}).encode()).parse().cells) == 1


def test_run_deep_recurses_and_then_restores_the_limits() -> None:
    def depth(n: int) -> int:
        return n and 1 + depth(n - 1)

    before = sys.getrecursionlimit(), threading.stack_size()
    assert run_deep(lambda: run_deep(lambda: depth(50_000))) == 50_000
    with pytest.raises(RecursionError):
        run_deep(lambda: depth(-1))
    assert (sys.getrecursionlimit(), threading.stack_size()) == before


def run(program: str) -> bytes:
    return subprocess.check_output([sys.executable, "-c", program], timeout=60).strip()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps the address space")
def test_deep_code_parses_with_the_address_space_capped() -> None:
    program = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
from leaklint.source import parse_cell
print(sum(len(parse_cell("x" + ".f()" * n, "x", 1).body) for n in [2400] + [1] * 20))
"""
    assert run(program) == b"21"


@posix
def test_ctrl_c_reaches_the_caller_and_stops_the_work() -> None:
    program = """
import os, signal, threading
from leaklint.source import run_deep
signal.signal(signal.SIGINT, signal.default_int_handler)
stopped = threading.Event()
def endless():
    try:
        os.kill(os.getpid(), signal.SIGINT)
        while True: pass
    finally:
        stopped.set()
try:
    run_deep(endless)
except KeyboardInterrupt:
    print(stopped.wait())
"""
    assert run(program) == b"True"
