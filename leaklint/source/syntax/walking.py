"""Walks syntax trees several times faster than `ast.walk`."""

from __future__ import annotations

import ast

# These fields hold text, numbers and flags, whichever node they are on.
_LEAVES = frozenset(
    {"id", "attr", "arg", "ctx", "kind", "type_comment", "module", "level", "asname"}
    | {"conversion", "simple", "is_async"}
)


BRANCHES: dict[type, tuple[str, ...]] = {
    kind: () if kind is ast.Constant else tuple(f for f in kind._fields if f not in _LEAVES)
    for kind in vars(ast).values()
    if isinstance(kind, type) and issubclass(kind, ast.AST)
}
"""For each kind of node, the fields that may hold other nodes."""


def walk(root: ast.AST) -> list[ast.AST]:
    """The nodes of a tree in the order of `ast.walk`, without the `Load` and `Store` markers."""
    nodes = [root]
    for node in nodes:
        for name in BRANCHES[type(node)]:
            value = getattr(node, name, None)
            if type(value) is list:
                nodes += [child for child in value if isinstance(child, ast.AST)]
            elif isinstance(value, ast.AST):
                nodes.append(value)
    return nodes
