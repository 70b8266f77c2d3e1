"""Parsing only the edited stretches gives the program that parsing all of it does."""

import ast
import inspect
import random
import textwrap

import pytest

from leaklint.diagnostic import Edit
from leaklint.source import edit_document, source_from_text
from leaklint.source.patchwork import patchwork
from leaklint.source.syntax.walking import walk

SCRIPT = """\
# A title
import a
%matplotlib inline
b = 1; c = 'é'

@d
def e(f):
    return (f +
1)
if b:
    g()
# between
else:
    h()
get_ipython().run_cell_magic('time', '', 'i = 1\\nj = 2')
for k in c:
    print k
m = '''
n = 3
'''
last(m)"""
TEXTS = ["", "x = 1\n", "    y = 2\n", "else: z\n", "@w\n", "(\n", "'''\n", "\n", "u + \\\n", "v"]


def program(document):
    statements = [ast.dump(statement) for cell in document.cells for statement in cell.body]
    return statements, sum(len(cell.unparsed) for cell in document.cells)


@pytest.mark.parametrize("end", ["", "\n"])
@pytest.mark.parametrize("seed", range(4))
def test_random_edits(seed, end):
    chance = random.Random(seed)
    document = source_from_text(SCRIPT + end, "a.py").parse()
    lines = range(1, SCRIPT.count("\n") + 3)
    for _ in range(60):
        edits = [
            Edit(None, line, 1, min(line + chance.randrange(2), lines[-1]), 1, chance.choice(TEXTS))
            for line in chance.sample(lines, chance.randint(1, 3))
        ]
        assert program(patchwork(document, edits)) == program(edit_document(document, edits)), edits


def test_the_statements_around_an_edit_keep_their_trees_and_text():
    document = source_from_text("a = 1\nb = 2\nc = 3\nd = 4\ne = 5\n", "a.py").parse()
    cells = patchwork(document, [Edit(None, 3, 5, 3, 6, "(\n    0\n)")]).cells
    found = {statement: cell.code(statement) for cell in cells for statement in cell.body}
    assert list(found.values()) == ["a = 1", "b = 2", "c = (\n    0\n)", "d = 4", "e = 5"]
    assert [old in found for old in document.cells[0].body] == [True, False, False, True, True]


@pytest.mark.parametrize("module", [textwrap, inspect])
def test_the_quick_walk_keeps_the_order_that_fingerprints_rest_on(module):
    tree = ast.parse(inspect.getsource(module))
    assert walk(tree) == [node for node in ast.walk(tree) if not isinstance(node, ast.expr_context)]
