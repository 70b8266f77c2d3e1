"""The layout stays one that a newcomer can read."""

import ast
import graphlib
from collections import Counter

from scratch import CHECKOUT

ROOTS = {"leaklint": CHECKOUT, "leaklint_rules": CHECKOUT / "rules"}
MODULES = {
    ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_bytes()
    )
    for package, root in ROOTS.items()
    for path in (root / package).rglob("*.py")
    if path.parent.name != "stubs" or path.stem == "__init__"
}


def imported_by(tree):
    """Imports for types, and those inside functions, count too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in MODULES else node.module
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_few_modules_are_loose():
    assert len(list((CHECKOUT / "leaklint").glob("*.py"))) <= 10


def test_no_imports_go_in_a_circle():
    graph = {name: MODULES.keys() & imported_by(tree) for name, tree in MODULES.items()}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


def test_no_two_classes_have_one_name():
    classes = (n for tree in MODULES.values() for n in tree.body if isinstance(n, ast.ClassDef))
    names = Counter(node.name.lstrip("_") for node in classes)
    assert [name for name, count in names.items() if count > 1] == []
