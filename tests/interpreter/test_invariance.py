"""Changes that keep a program's meaning keep its findings."""

import ast
import builtins
import random

import pytest

from cases import FIXTURES, codes, lint_cells, load, name_of

PROGRAMS = [path for path in FIXTURES if path.parent.name != "LL001"]
each_program = pytest.mark.parametrize("path", PROGRAMS, ids=name_of)

MISLEADING = ["X_train", "X_test", "y_train", "y_test", "train", "test", "scaler", "target", "cv"]
UNRELATED = [
    "import os",
    "other_table = __import__('pandas').read_csv('other.csv')",
    "import pandas as other_pandas; other = other_pandas.read_csv('other.csv'); other.mean()",
    "print('working')",
    "def other_helper(a, b=2):\n    return a * b",
    "other_total = sum(n * n for n in range(10))",
    "for other_word in ('a', 'b'):\n    print(other_word.upper())",
]


def program(path):
    code, wanted = load(path)
    return ast.parse(code), sorted(code for _, code in wanted), random.Random(name_of(path))


def codes_of(body, path):
    return codes("\n".join(map(ast.unparse, body)), path.parent.name)


@each_program
def test_renaming_variables(path):
    tree, wanted, chance = program(path)
    nodes = list(ast.walk(tree))
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
    declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    declared |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    own = sorted(bound - parameters - declared - set(vars(builtins)))
    taken = {node.id for node in names} - set(own) | parameters
    free = [name for name in MISLEADING if name not in taken]
    free += [f"v{n}" for n in range(len(own) - len(free))]
    renamed = dict(zip(own, chance.sample(free, len(own)), strict=True))
    for node in names:
        node.id = renamed.get(node.id, node.id)
    assert codes_of(tree.body, path) == wanted


@each_program
def test_moving_statements_into_a_helper(path):
    tree, wanted, chance = program(path)
    movable = [
        n
        for n, node in enumerate(tree.body)
        if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr | ast.For)
    ]
    for index in chance.sample(movable, min(3, len(movable))):
        statement = tree.body[index]
        names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
        written = sorted({node.id for node in names if isinstance(node.ctx, ast.Store)})
        earlier = {
            node.id
            for before in tree.body[:index]
            for node in ast.walk(before)
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        }
        given = ", ".join(sorted({node.id for node in names} & earlier))
        results = "".join(f"{name}, " for name in written)
        helper = ast.parse(
            f"if True:\n def step_{index}({given}):\n  return ({results})\n"
            f" [{results}] = step_{index}({given})"
        ).body[0]
        helper.body[0].body.insert(0, statement)
        tree.body[index] = helper
    assert codes_of(tree.body, path) == wanted


@each_program
def test_splitting_and_merging_cells(path):
    tree, wanted, chance = program(path)
    cells = [""]
    for statement in tree.body:
        cells[-1] += ast.unparse(statement) + "\n"
        if chance.random() < 0.6:
            cells.append("")
    assert sorted(code for _, code in lint_cells(cells, path.parent.name)) == wanted


@each_program
def test_adding_unrelated_statements(path):
    tree, wanted, chance = program(path)
    for extra in chance.sample(UNRELATED, 4):
        tree.body.insert(chance.randint(0, len(tree.body)), ast.parse(extra))
    assert codes_of(tree.body, path) == wanted


@each_program
def test_swapping_branches(path):
    tree, wanted, _ = program(path)
    for node in ast.walk(tree):
        if isinstance(node, ast.If | ast.IfExp):
            node.test = ast.UnaryOp(ast.Not(), node.test)
            node.body, node.orelse = node.orelse or [ast.Pass()], node.body
    assert codes_of(tree.body, path) == wanted


@each_program
@pytest.mark.parametrize("arm", ["body", "orelse"])
def test_putting_the_program_in_a_branch(path, arm):
    tree, wanted, _ = program(path)
    [branch] = ast.parse("if unknown_option:\n    pass\nelse:\n    pass").body
    setattr(branch, arm, tree.body)
    assert codes_of([branch], path) == wanted
