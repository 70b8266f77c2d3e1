"""IPython's syntax, Python 2, and the scripts that notebooks are exported to."""

import ast

import pytest

from leaklint.source import Cell, parse_cell


def nodes(cell: Cell) -> list[ast.AST]:
    return list(ast.walk(ast.Module(list(cell.body), [])))


def meaning(cell: Cell) -> str:
    assert cell.unparsed == ()
    return ast.unparse(ast.Module(list(cell.body), []))


CELLS = {
    "time = 3\nls = time - 1": "time = 3\nls = time - 1",
    "!ls\nx = (a\n% b\n!= c)": "pass\nx = a % b != c",
    "!ls\nx = a \\\n% b\nprint('a=%d' % x)": "pass\nx = a % b\nprint('a=%d' % x)",
    "!ls\nx = '''\n%time a\n!b'''": "pass\nx = '\\n%time a\\n!b'",
    "%%time\nx = f()": "pass\nx = f()",
    "\n%%capture out\n%%prun -s time\nx = f()": "pass\npass\nx = f()",
    "%%time\n  x = f()\n  y": "pass\nx = f()\ny",
    "%time x = f()": "x = f()",
    "%time x = f(a,\n  b)  # slow\ny": "x = f(a, b)\ny",
    "x, y = %time f()": "x, y = f()",
    "%time %prun -s cumulative -q f(x)": "f(x)",
    "if a:\n    %time for b in c: f(b)\n    d": "if a:\n for b in c: f(b)\n d",
    "%timeit x = f()": "pass",
    "t = %timeit -o f()": "t = __leaklint_magic__()",
    "%%timeit\nx = f()": "pass",
    "if a:\n    !ls\nb": "if a: pass\nb",
    "x = !ls 'a\nd['k'] = !echo (\ny": "x = __leaklint_magic__()\nd['k'] = __leaklint_magic__()\ny",
    "x?\n??x\nnp.*load*?\ndf.head??\ny  # why?": "pass\npass\npass\npass\ny",
    "% matplotlib inline\nx": "pass\nx",
    "!pip install \\\n  a \\\n  b\nx": "pass\nx",
    "pip install -q x\ncd ../data\nconda install y\nx": "pass\npass\npass\nx",
    "%%bash\nfor f in *; do\n\n echo '$f\ndone": "pass",
    "%%sql\nSELECT 1": "pass",
    "%%pyspark\nx = f()": "pass\nx = f()",
    "%%local\nx = f()": "pass\nx = f()",
    "%%cudf.pandas.profile\nx = f()": "pass\nx = f()",
    "%%remote gpu\nx = f()": "__leaklint_skipped__('remote', ' gpu\\nx = f()')",
    "%sql\nSELECT 1": "pass",
    "%sql SELECT 1\nx": "pass\nx",
    "%%writefile a.py\n# %%\nx = 1": "pass",
    "    x = 1\n    if x:\n        y": "x = 1\nif x: y",
    " x = 1\ny = 2": "x = 1\ny = 2",
    ">>> for a in b:\n...     c(a,\n... 1)\n...\n>>> d\ne": "for a in b: c(a, 1)\nd\ne",
    "In [1]: if a:\n   ...:     b\n\nIn [10]: c": "if a: b\nc",
    "x = await f()": "x = await f()",
    "%run -i 'my dir/a.py' --n 1": "__leaklint_run__('my dir/a.py')",
    "%run -m pkg.prep": "__leaklint_run__('pkg/prep.py')",
    "\ufeffx = 1\ny = '\ud800'": "x = 1\ny = '\ufffd'",
    "": "",
    "# nothing": "",
}
COLAB = "# Commented out IPython magic to ensure Python compatibility.\n"
EXPORTED = {
    "get_ipython().run_line_magic('run', 'a.ipynb 1')": "__leaklint_run__('a.ipynb')",
    "get_ipython().magic(u'run a.py')": "__leaklint_run__('a.py')",
    "get_ipython().magic('time x = f()')": "x = f()",
    "x = get_ipython().run_line_magic('time', 'f()')": "x = f()",
    "get_ipython().run_cell_magic('time', '', '!ls\\nx = f()\\n')": "pass\nx = f()",
    "get_ipython().run_cell_magic('time', '', 'x = ' 'f()')": "x = f()",
    "get_ipython().run_cell_magic('sh', '', 'a')": "get_ipython().run_cell_magic('sh', '', 'a')",
    "a\n# MAGIC %run ./prep $x=1\nb": "a\n__leaklint_run__('./prep')\nb",
    COLAB + "# %%time\n# if a:\n#     b\n# \n# c\n\n# d\ne": "pass\nif a: b\nc\ne",
    COLAB + "a\n# %time b = f()\n# %matplotlib inline\nc": "a\nb = f()\nc",
    COLAB + "# %%bash\n# ls\n\nc": "pass\nc",
    "# %%time\n# a\n# %time b\nc": "c",
    "# MAGIC %run\n# MAGIC ./prep": "__leaklint_run__('./prep')",
    "# %%\n%%bash\nls -l $a\n\necho b\n# %%\n%%time\nx = 1": "pass\npass\nx = 1",
    "%%bash\necho a\n\nx = 1": "pass\nx = 1",
}
PYTHON_2 = {
    "print a": "print(a)",
    "print'a %d' % b, c,": "print('a %d' % b, c)",
    "if a: print b; print -c\nprint": "if a: print(b); print(-c)\nprint",
    "print >>f, a": "print(a, file=f)",
    "print 'print a <> 1L'  # print b": "print('print a <> 1L')",
    "try: a\nexcept (B, C), e: raise D, 'e'": "try: a\nexcept (B, C) as e: raise D; 'e'",
    "x = a <> 10L, 0xFFL, 017, 1e-07, 1.05, ur'\\d', `b`": "x = a != 10, 255, 15, 1e-07, 1.05,"
    " r'\\d', b",
    "exec 'a'": "exec('a')",
}


@pytest.mark.parametrize(("text", "expected"), [*CELLS.items(), *PYTHON_2.items()], ids=ascii)
def test_a_cell_means(text: str, expected: str) -> None:
    assert meaning(parse_cell(text, "x.ipynb", 1)) == ast.unparse(ast.parse(expected))


@pytest.mark.parametrize(("text", "expected"), EXPORTED.items())
def test_an_exported_script_means(text: str, expected: str) -> None:
    assert meaning(parse_cell(text, "x.py", None)) == ast.unparse(ast.parse(expected))


@pytest.mark.parametrize(
    "text",
    [
        "%%time\n!a \\\n b\nx = fit(é)",
        "if a:\n  %time x = fit(é)",
        "x = %time fit(é)",
        ">>> fit(é)",
        "print 10L, ur'a', fit(é)",
        "get_ipython().run_cell_magic('time', '', 'a = \\'\\\\n\\'\\nx = fit(é)')",
        'get_ipython().run_cell_magic("time", "", """\na = 1\n%time x = fit(é)""")',
    ],
)
def test_code_keeps_its_place(text: str) -> None:
    cell = parse_cell(text, "x.ipynb", 1)
    calls = [node for node in nodes(cell) if isinstance(node, ast.Call)]
    assert [cell.code(call) for call in calls if ast.unparse(call) == "fit(é)"] == ["fit(é)"]


def test_a_masked_magic_spans_all_its_lines() -> None:
    cell = parse_cell("if a:\n  x = !b \\\n c\n!d", "x.ipynb", 1)
    assert [*map(cell.code, cell.body)] == ["if a:\n  x = !b \\\n c", "!d"]


def test_statements_in_strings_are_embedded_and_their_errors_placed() -> None:
    text = "a\nget_ipython().run_cell_magic('time', '', 'if b:\\n  c\\nd = = 1')"
    cell = parse_cell(text, "x.py", None)
    statements = [node for node in nodes(cell) if isinstance(node, ast.stmt)]
    assert [hasattr(node, "embedded") for node in statements] == [False, True, True]
    (error,) = cell.unparsed
    assert cell.lines[error.line - 1][error.column - 1 : error.end_column - 1] == "d = = 1"


MARIMO = """\
import marimo
app = marimo.App()
with app.setup:
    import numpy
@app.cell(hide_code=True)
def _(model, X):
    model.score(X)
    return
@app.cell
def _(X):
    model = fit(X)
    return (model,)
@app.cell
async def load():
    X = await read()
    X
    return (X,)
@app.function
def fit(X):
    return X
@app.cell
def _(p):
    q = p
    return (q,)
@app.cell
def _(q):
    p = q
    return (p,)
"""


def test_marimo_cells_run_in_the_order_of_their_dependencies() -> None:
    cell = parse_cell(MARIMO, "x.py", None)
    assert [ast.unparse(statement) for statement in cell.body[2:]] == [
        "import numpy",
        "def fit(X):\n    return X",
        "X = await read()",
        "X",
        "model = fit(X)",
        "model.score(X)",
        "q = p",
        "p = q",
    ]
