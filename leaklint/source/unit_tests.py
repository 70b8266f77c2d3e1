"""Tells unit tests from programs. A script that evaluates a model may be called a test, too."""

from __future__ import annotations

import ast
import os
import re

# pytest's own defaults, and Django's `tests.py`. Plain `test.py` is neither.
_TEST_FILE = re.compile(r"(test_.*|.*_test|tests|conftest)\.py")
_TEST_FOLDERS = ("tests", "test", "unit_tests", "unittests")

_LONG_STRING = re.compile(rb"\"\"\".*?\"\"\"|\'\'\'.*?\'\'\'", re.DOTALL)
_TEST = re.compile(rb"def test_|def test[A-Z]|TestCase\b|fixture\b")
_ASSERTS = re.compile(rb"assert|pytest|unittest")
_STATEMENT_START = re.compile(rb"\n(?=[A-Za-z_@])")
_DEFINITIONS = (b"def ", b"async def ", b"class ", b"@", b"import ", b"from ")
_MAIN_GUARD = re.compile(rb"if\s+__name__\s*==.*?:")
_STARTS_TESTS = re.compile(rb"test\w*\.main\(|\brun_\w*tests\(|^\s*test_\w+\(\)", re.MULTILINE)
_DOES_WORK = re.compile(rb"^[^#\n]*(?:\bprint\(|(?<![\w.])(?:main|test\w*)\(|parse_args\()", re.M)


def is_unit_test(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, path: str) -> bool:
    """Whether pytest or unittest would run a definition, as a test or as a fixture."""
    if any(_is_from_pytest(decorator) for decorator in node.decorator_list):
        return True
    if not isinstance(node, ast.ClassDef):
        # `test(model, loader)` is how training scripts name their evaluation.
        evaluates = node.name == "test" and bool(node.args.args)
        return node.name.startswith("test") and not evaluates and is_test_path(path)
    if any(_last_name(base).endswith("TestCase") for base in node.bases):
        return True
    named = node.name.startswith("Test") or node.name.endswith(("Test", "Tests"))
    methods = (part for part in node.body if isinstance(part, ast.FunctionDef))
    return named and any(is_unit_test(method, path) for method in methods)


def is_test_path(path: str) -> bool:
    folder, name = os.path.split(os.path.abspath(path))
    in_tests = os.path.basename(folder) in _TEST_FOLDERS and name.endswith(".py")
    return in_tests or _TEST_FILE.fullmatch(name) is not None


def holds_only_tests(path: str, text: bytes) -> bool:
    """Whether a script is unit tests and their scaffolding. It is told without parsing."""
    if not (is_test_path(path) and _TEST.search(text) and _ASSERTS.search(text)):
        return False
    statements = _STATEMENT_START.split(_LONG_STRING.sub(b"''", text.removeprefix(b"\xef\xbb\xbf")))
    return not any(_is_program(s) for s in statements if not s.startswith(_DEFINITIONS))


def _is_program(statement: bytes) -> bool:
    if guard := _MAIN_GUARD.match(statement):
        return not _STARTS_TESTS.search(statement[guard.end() :])
    return _DOES_WORK.search(statement) is not None


def _is_from_pytest(decorator: ast.expr) -> bool:
    while isinstance(decorator, ast.Call | ast.Attribute):
        decorator = decorator.func if isinstance(decorator, ast.Call) else decorator.value
    return isinstance(decorator, ast.Name) and decorator.id in ("pytest", "fixture")


def _last_name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")
