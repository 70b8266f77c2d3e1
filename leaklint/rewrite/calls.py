"""Small questions about one expression."""

from __future__ import annotations

import ast

from leaklint.source.syntax.walking import walk


def keyword(call: ast.Call, *names: str) -> ast.keyword | None:
    return next((given for given in call.keywords if given.arg in names), None)


def argument(call: ast.Call, position: int | None, *names: str) -> ast.expr | None:
    """An argument that is given by position or by one of `names`."""
    if position is not None and position < len(call.args):
        starred = any(isinstance(given, ast.Starred) for given in call.args[: position + 1])
        return None if starred else call.args[position]
    given = keyword(call, *names)
    return given.value if given else None


def spreads(call: ast.Call) -> bool:
    """Whether `*` or `**` hides some of the arguments."""
    starred = any(isinstance(given, ast.Starred) for given in call.args)
    return starred or any(given.arg is None for given in call.keywords)


def last_name(node: ast.AST | None) -> str:
    """`b` for each of `b`, `a.b` and `a.b()`."""
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
    return ""


def method_call(node: ast.AST | None, *names: str) -> tuple[ast.expr, ast.Call] | None:
    """The receiver and the call, if `node` calls one of these methods."""
    match node:
        case ast.Call(func=ast.Attribute(value=receiver, attr=name)) if name in names:
            return receiver, node
    return None


def root_name(node: ast.AST | None) -> ast.Name | None:
    """The name that a chain of attributes, subscripts and calls starts from."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node if isinstance(node, ast.Name) else None


def literal(node: ast.AST | None) -> object:
    return node.value if isinstance(node, ast.Constant) else None


def strings(node: ast.AST | None) -> list[str] | None:
    """The values of a string, or of a list of strings, that is written out."""
    items = node.elts if isinstance(node, ast.List | ast.Tuple) else [node]
    values = [value for item in items if isinstance(value := literal(item), str)]
    return values if len(values) == len(items) else None


def column_of(node: ast.AST | None) -> tuple[ast.Name, str] | None:
    """The table and the column in `df["age"]`, `df.age` or `df.loc[:, "age"]`."""
    match node:
        case ast.Subscript(value=ast.Name() as table, slice=ast.Constant(value=str(column))):
            return table, column
        case ast.Attribute(value=ast.Name() as table, attr=column):
            return table, column
        case ast.Subscript(
            value=ast.Attribute(value=ast.Name() as table, attr="loc"),
            slice=ast.Tuple(
                elts=[ast.Slice(lower=None, upper=None), ast.Constant(value=str(column))]
            ),
        ):
            return table, column
    return None


def same_code(a: ast.AST | None, b: ast.AST | None) -> bool:
    """Whether two expressions are equal but for their layout."""
    if a is None or b is None:
        return a is b
    first, second = column_of(a), column_of(b)
    if first and second:
        return (first[0].id, first[1]) == (second[0].id, second[1])
    return _shape(a) == _shape(b)


def _shape(root: ast.AST) -> list[object]:
    return [
        (type(node), [field for _, field in ast.iter_fields(node) if _is_plain(field)])
        for node in walk(root)
    ]


def _is_plain(field: object) -> bool:
    return field is not None and not isinstance(field, ast.AST | list)
