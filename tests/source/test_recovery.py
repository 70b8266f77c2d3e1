"""Code that does not parse costs only its own statement."""

import ast
import inspect
import random
import textwrap

import pytest

from leaklint.source import Cell, parse_cell
from leaklint.source.ipython.masking import mask
from leaklint.source.parsing import lowering
from leaklint.source.parsing.recovery import recover
from leaklint.source.syntax.nodes import end_of, positioned, start_of

UNKNOWN = "if __leaklint_magic__():"


@pytest.mark.parametrize(
    ("text", "kept", "lines"),
    [
        ("a\nb = = 1\nc", "a\nc", [(2, 2)]),
        ("a\nsome pasted\noutput here\nc", "a\nc", [(2, 3)]),
        ("a = f(1,\nb = 2\nc = 3", "b = 2\nc = 3", [(1, 1)]),
        ("a = f(1,\n      2\nb\ng(3))\nc", "b\nc", [(1, 2), (4, 4)]),
        ("a = [\n1,\n2]\nb = = 1", "a = [1, 2]", [(4, 4)]),
        ("print('a)\nb = 1", "b = 1", [(1, 1)]),
        ("a\nb = '''c\nd", "a", [(2, 3)]),
        ("def f():\n  a\n  b(\n  return c\nd", "def f():\n a\n return c\nd", [(3, 3)]),
        ("for a in b:\n  if c:\n    d.\n  e", "for a in b:\n if c: pass\n e", [(3, 3)]),
        ("if a:\n  $\nelif b:\n  c\nelse:\n  d", "if a: pass\nelif b: c\nelse: d", [(2, 2)]),
        ("try:\n  a\n  $\nexcept E:\n  b", "try: a\nexcept E: b", [(3, 3)]),
        ("match a:\n  case 1:\n    $\n    b", "match a:\n case 1: b", [(3, 3)]),
        ("@d\nclass A:\n  b\n  $", "@d\nclass A: b", [(4, 4)]),
        ("@d d\ndef f():\n  a", "def f(): a", [(1, 1)]),
        ("@d\na", "a", [(1, 1)]),
        ("for a in\n  b\nc", f"{UNKNOWN} b\nc", [(1, 1)]),
        ("def f(a b):\n  return a\nc", "def f(*args, **kwargs): return a\nc", [(1, 1)]),
        ("if a:\n  b\nelif:\n  c", f"if a: b\n{UNKNOWN} c", [(3, 3)]),
        ("else:\n  a\nb", f"{UNKNOWN} a\nb", [(1, 1)]),
        ("if a:\nb", "b", [(1, 1)]),
        ("a\n  b\n  c\nd", "a\nb\nc\nd", [(2, 2)]),
        ("if a:\n    b\n  c\nd", "if a:\n b\n c\nd", [(3, 3)]),
        ("if a:\n\tb\n        c", "if a:\n b\n c", []),
        ("a\n\0\nb", "a\nb", [(2, 2)]),
    ],
)
def test_the_rest_is_kept(text: str, kept: str, lines: list[tuple[int, int]]) -> None:
    cell = parse_cell(text, "x.py", None)
    assert ast.unparse(ast.Module(list(cell.body), [])) == ast.unparse(ast.parse(kept))
    assert [(each.line, each.end_line) for each in cell.unparsed] == lines


def test_the_place_and_reason_are_given() -> None:
    (error,) = parse_cell("if a:\n    b = = 1  # c", "x.py", None).unparsed
    assert (error.line, error.column, error.end_column) == (2, 5, 12)
    assert error.reason == "expected an expression"


@pytest.mark.parametrize("unit", ["  a = = 1\n  b\n", "  f(a,\n  b = 1\n", "  if a:\n    $\n"])
def test_the_parser_sees_each_line_a_few_times_however_many_errors(unit: str) -> None:
    text = "def f():\n" + unit * 200
    sizes = []

    def parser(code: str, first_line: int) -> list[ast.stmt]:
        sizes.append(len(code))
        return lowering.parse(code, first_line)

    recover(mask(text, True)[0], parser)
    assert sum(sizes) < 8 * len(text)


def assert_within_text(cell: Cell) -> None:
    widths = [len(line.rstrip("\r\n")) for line in cell.lines] + [0]
    spans = [(start_of(n), end_of(n)) for s in cell.body for n in positioned(s)]
    spans += [((u.line, u.column - 1), (u.end_line, u.end_column - 1)) for u in cell.unparsed]
    for start, end in spans:
        assert (1, 0) <= start <= end, cell.text
        assert start[1] <= widths[start[0] - 1], cell.text
        assert end[1] <= widths[end[0] - 1], cell.text


PIECES = [
    *"\n\n\n\n\r\t\f\\()[]{}'\"`:;,.=!?%#@*é😀\u2028\0",
    *["\n  ", "\n    ", " ", "'''", "f'{", "\r\n", "a", "fit(a)", "x = ", "1", "10L", "ur'a'"],
    *["%%time\n", "%time ", "%run ", "%%bash", "!ls", ">>> ", "... ", "In [1]: ", "pip ", "# %%"],
    *["if a:", "else:", "elif ", "try:", "except A, b:", "def f():", "class A:", "for a in b:"],
    *["match a:", "case 1:", "print ", "print >>", "exec ", "raise A,", "lambda ", "# MAGIC %run "],
    *["get_ipython().run_cell_magic('time', '', '", "get_ipython().magic('time ", "')", "\\n"],
]


@pytest.mark.parametrize("seed", range(4))
def test_any_jumble_parses_with_positions_inside_the_text(seed: int) -> None:
    rng = random.Random(seed)
    for _ in range(400):
        text = "".join(rng.choices(PIECES, k=rng.randint(1, 20)))
        assert_within_text(parse_cell(text, "x", rng.choice([None, 1])))


def test_magics_between_statements_move_nothing() -> None:
    rng = random.Random(0)
    statements = ["a = f(b,\n  c)", "if a:\n  b", "s = '''\n!x'''", "t = (a\n% b)", "a"]
    magics = ["!echo '(", "%cd \\\n  [", "a?", "??a", "pip install a", "% env A=1", "%%capture"]
    for _ in range(100):
        parts = rng.choices(statements + magics, k=8)
        cell = parse_cell("\n".join(parts), "x", 1)
        assert ([*map(cell.code, cell.body)], cell.unparsed) == (parts, ())


def test_real_code_with_lines_deleted_keeps_its_last_statement() -> None:
    rng = random.Random(0)
    lines = ast.unparse(ast.parse(inspect.getsource(textwrap))).replace('"""', "#").split("\n")
    for _ in range(10):
        kept = [line for line in lines if rng.random() > 0.1]
        cell = parse_cell("\n".join([*kept, "last = 1"]), "x.py", None)
        assert_within_text(cell)
        assert cell.code(cell.body[-1]) == "last = 1"
