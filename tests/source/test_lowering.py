"""The lowered tree is CPython's own, node for node and position for position."""

import ast
import inspect
from importlib import import_module

import libcst
import pytest
from differential import differences

from leaklint.diagnostic import Edit
from leaklint.source import Document, edit_document, parse_cell

FORMS = [
    "x = y = (1), ((2, 3)), (), (4,), 5,",
    "a, *b, (c, [d, *e]) = f",
    "x: int; y.z: list[int] = []; w **= 2; v //= 3;",
    "del a, (b), c[0], (d, e), [f]\ndel (a, b)",
    "f(a, *b, c=1, *d, **e)(x for x in y)((x for x in y), 1)((x) for x in (y))",
    "a[:], a[::], a[1:], a[:2:], a[::3], a[:, 1], a[(1):, ...], a[1,], a[*b], a[(1, 2)], a[:,]",
    "a and b and (c and d) or not e or (f or g) and h",
    "a < b <= c != d is not e not in f in g is h",
    "-a ** +b * ~c @ d / e // f % g << h >> i & j ^ k | l",
    "1_0, 0x1F, 0b1, 0o7, 00, 1.e3, .5j, 1..real, ..., None, True",
    "{}, {**a, b: c}, {*a, b}, {a: b for a, b in c if d if e for f in g}, {a for a in b}",
    "lambda: 0; lambda a, /, b=1, *c, d, e=2, **f: (g := a if b else c); lambda *, a: a",
    "x = [  # a ] comment, with in and if\n  a  # (\n  for a  # in\n  in b\n]",
    "x = a \\\n  . b \\\n  + (  # )\n  c\n)",
    r"""'a\n\x41\101\u00e9\N{BULLET}\q'""",
    r"""b'\xff\u1234' b'b'; u'a' 'b'; r'\n' "#"; ''; '''a'b'''; Rb'\d'""",
    "x = '''a\n# b\\\nc''' 'd'",
    "f'{a} {b!r:>{w}.{p}f} {{c}} {d = } {e=:#x} {f[\"k\"]} {(g)} {h, i} {j:}' 'k' f''",
    "x = f'''\n{a}\n  {b +\n c}\\n''' rf'\\d{e}'",
    "é = '😀' + ñ.ü(ﬁ=1)  # 😀\nµ = é",
    "import a, b.c as d\nfrom . import e\nfrom ...f.g import (h as i, j,)\nfrom k import *",
    "if a: b;\nelif c:\n    d\nelse:\n    if e: f\n\n# end\n",
    "for a, in b, c: break\nelse: pass\nwhile a:\n\tcontinue\nelse:\n\tpass",
    "try: a\nexcept (B, C) as d: raise\nexcept: raise E from f\nelse: g\nfinally: assert h, i",
    "try: a\nexcept* B: c",
    "with a as b, c as (d, e): pass\nwith (a as b, c,): pass\nwith (a): pass\nwith (a, b) as c: 0",
    "@a\n@b.c(d)\nclass E(F, *h, g=1, **i): pass\nclass J(): k: int = 1",
    "@a\nasync def f(a: 'x' = 1, /, *b: int, c=2, **d) -> (e):\n"
    "    global g, h\n    async with i: await j\n    async for k in l: yield\n"
    "    return [m async for m in n], (yield o)",
    "def f(a, /):\n    def g(*a: *b):\n        nonlocal c\n        yield from d\n        return",
    "match a, b:\n  case 1 | (-2) | 3+4j | 'x' | None | (True) | c.d: pass\n"
    "  case [e, *_] | (f, *g) | () | ([h]) | ((i,)): pass\n  case j, k,: pass\n"
    "  case {1: l, **m} | N(o, p=(q as r)) if s: pass\n  case _: pass",
    "(x): int = 1",
    "a if b else.5",
    "\x0cx = 1\ny = '\u2028'\nz = 2",
]


@pytest.mark.parametrize("code", FORMS)
def test_each_form_matches_cpython(code: str) -> None:
    assert differences(code) == []


@pytest.mark.parametrize("module", ["dataclasses", "textwrap", "asyncio.tasks", "statistics"])
def test_the_standard_library_matches_cpython(module: str) -> None:
    assert differences(inspect.getsource(import_module(module))) == []


@pytest.mark.parametrize(
    ("code", "nearest"),
    [
        ("type A[T: int = str] = list[T]", "A = list[T]"),
        ("def f[T, *U, **V](a: T): pass", "def f(a: T): pass"),
        ("class C[T: (int, str)](B): pass", "class C(B): pass"),
        ('f"{d["k"]}"', "f\"{d['k']}\""),
        ("t'{a} b'", "f'{a} b'"),
        ("try: a\nexcept B, C: d", "try: a\nexcept (B, C): d"),
        ("lazy import a\nlazy from b import c", "import a\nfrom b import c"),
        ("{**a for a in b}", "{...: a for a in b}"),
    ],
)
def test_newer_syntax_becomes_the_nearest_older(code: str, nearest: str) -> None:
    cell = parse_cell(code + "\nlast(1)", "x.py", None)
    assert [*map(ast.dump, cell.body[:-1])] == [*map(ast.dump, ast.parse(nearest).body)]
    assert cell.code(cell.body[-1]) == "last(1)"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_columns_count_code_points_with_any_line_end(line_end: str) -> None:
    cell = parse_cell(f"a = '\u2028\x0c'{line_end}b = '😀', f'é{{score(x)}}'", "x.py", None)
    (call,) = (node for node in ast.walk(cell.body[1]) if isinstance(node, ast.Call))
    assert (call.lineno, call.col_offset, cell.code(call)) == (2, 13, "score(x)")


@pytest.mark.parametrize(
    "code", ["é = '😀'; b = f(é)\n", "%%time\n!ls\nprint a\n", "type A = int\n", "a = = 1\nb\n"]
)
def test_an_edited_cell_reads_as_it_would_afresh(code: str) -> None:
    kept, changed = parse_cell("a = 1", "x", 1), parse_cell(code, "x", 3, frozenset({"tag"}))
    end = code.count("\n") + 1
    document = Document("x", "notebook", (kept, changed))
    first, second = edit_document(document, [Edit(3, end, 1, end, 1, "z = 1\n")]).cells
    fresh = parse_cell(code + "z = 1\n", "x", 3)
    assert first is kept
    assert (second.text, second.tags, second.unparsed) == (fresh.text, changed.tags, fresh.unparsed)
    assert [*map(second.code, second.body)] == [*map(fresh.code, fresh.body)]


def test_libcst_still_validates_for_its_other_users() -> None:
    parse_cell("a\n$", "x.py", None)
    with pytest.raises(libcst.CSTValidationError):
        libcst.Name("not a name")
