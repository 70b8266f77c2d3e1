import pytest

from cases import CELL_BREAK, FIXTURES, lint, lint_cells, load, name_of

each_fixture = pytest.mark.parametrize("path", FIXTURES, ids=name_of)


@each_fixture
def test_as_a_script(path):
    code, wanted = load(path)
    assert [(found.line, found.code) for found in lint(code, path.parent.name)] == wanted


@each_fixture
def test_as_a_notebook(path):
    code, wanted = load(path)
    assert lint_cells(CELL_BREAK.split(code), path.parent.name) == wanted


@each_fixture
def test_the_name_says_what_is_expected(path):
    expected = [code for _, code in load(path)[1]]
    if path.stem.startswith("leak_"):
        assert path.parent.name in expected
    else:
        assert path.stem.startswith("clean_")
        assert not expected
