"""Unit tests are left out, and scripts that only sound like them are not."""

import ast
import textwrap

import pytest

import leaklint
from leaklint.source.unit_tests import is_unit_test
from scratch import LEAKY

BODY = textwrap.indent(LEAKY, "    ")
PYTEST = f"def test_wines():\n{BODY}    assert len(X)\n"
UNITTEST = (
    "import unittest\n\nclass Wines(unittest.TestCase):\n"
    + textwrap.indent(f"def test_score(self):\n{BODY}", "    ")
    + '\nif __name__ == "__main__":\n    unittest.main()\n'
)
TESTS = {
    "test_wines.py": PYTEST,
    "wines_test.py": UNITTEST,
    "tests/wines.py": f'"""Run it:\n\nprint(1)\n"""\nSEED = 1\n{PYTEST}',
    "conftest.py": f"import pytest\n\n@pytest.fixture\ndef model():\n{BODY}",
    "test_helper.py": f"def fitted():\n{BODY}\ndef test_it():\n    assert fitted()\n",
}
PROGRAMS = {
    "test.py": LEAKY,
    "test_flat.py": LEAKY + "assert len(X)\n",
    "train.py": f"def test(model, loader):\n{BODY}    assert model\n",
    "tests/experiment.py": LEAKY,
    "test_net.py": f"def test_net(path):\n{BODY}    assert path\n\nscore = test_net('a')\n",
    "test_model.py": f'{PYTEST}\nmain = test_wines\nif __name__ == "__main__":\n    main()\n',
}


def test_only_programs_are_checked_unless_tests_are_asked_for(project):
    for name, text in (TESTS | PROGRAMS).items():
        project.write(name, text)
    programs, everything = ([f"{n} LL101" for n in sorted(s)] for s in (PROGRAMS, TESTS | PROGRAMS))
    assert project.found() == project.found("--parse-all") == programs
    assert project.found("--check-tests") == everything
    project.write("leaklint.toml", "check-tests = true\n")
    assert project.found() == everything


def test_the_python_api_leaves_tests_out_too(project):
    assert leaklint.check_source(PYTEST, project.root / "test_wines.py") == []
    assert len(leaklint.check_source(PYTEST, project.root / "wines.py")) == 1


def test_the_key_must_be_a_boolean(project):
    project.write("leaklint.toml", 'check-tests = "yes"\n')
    run = project.check()
    assert run.status == 2
    assert "`check-tests` must be true or false" in run.err


@pytest.mark.parametrize(
    ("path", "code", "expected"),
    [
        ("test_a.py", "def test_fit(tmp_path): ...", True),
        ("test_a.py", "class TestFit:\n def test_fit(self): ...", True),
        ("a.py", "class Fit(unittest.TestCase): ...", True),
        ("a.py", "@pytest.mark.parametrize('n', [1])\ndef check(n): ...", True),
        ("test.py", "def test_model(model): ...", False),
        ("test_a.py", "def test(model, loader): ...", False),
        ("test_a.py", "class Net(LightningModule):\n def test_step(self, batch): ...", False),
        ("test_a.py", "class TestSet(Dataset):\n def __len__(self): ...", False),
    ],
)
def test_which_definitions_are_unit_tests(path, code, expected):
    assert is_unit_test(ast.parse(code).body[0], path) is expected
