"""Statements. Type parameters and `lazy` are dropped, and `type X = Y` is an assignment."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import Any

import libcst as cst

from leaklint.source.parsing.lowering.cursor import Cursor
from leaklint.source.parsing.lowering.expressions import (
    after,
    arguments,
    expression,
    identifier,
    optional,
    parameters,
    target,
)
from leaklint.source.parsing.lowering.operators import BINARY
from leaklint.source.parsing.lowering.patterns import pattern

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def statements(cursor: Cursor, nodes: Sequence[Any]) -> list[ast.stmt]:
    body: list[ast.stmt] = []
    for node in nodes:
        kind = type(node)
        if kind is cst.SimpleStatementLine:
            body += statements(cursor, node.body)
        elif kind is cst.FunctionDef or kind is cst.ClassDef:
            body.append(_definition(cursor, node))
        else:
            start = cursor.start()
            body.append(cursor.close(_HANDLERS[kind](cursor, node), start))
            # A closing semicolon is outside its statement, but inside the block around it.
            if type(getattr(node, "semicolon", None)) is cst.Semicolon:
                cursor.past(";")
    return body


def _block(cursor: Cursor, suite: cst.BaseSuite) -> list[ast.stmt]:
    cursor.past(":")
    return statements(cursor, suite.body)


def _clause(cursor: Cursor, word: str, node: cst.Else | cst.Finally | None) -> list[ast.stmt]:
    if node is None:
        return []
    cursor.past(word)
    return _block(cursor, node.body)


def _assign(cursor: Cursor, node: cst.Assign) -> ast.stmt:
    targets = [target(cursor, each.target) for each in node.targets]
    return ast.Assign(targets, expression(cursor, node.value))


def _annotated(cursor: Cursor, node: cst.AnnAssign) -> ast.stmt:
    name = target(cursor, node.target)
    assert isinstance(name, ast.Name | ast.Attribute | ast.Subscript)
    annotation = expression(cursor, node.annotation.annotation)
    simple = isinstance(name, ast.Name) and not node.target.lpar
    return ast.AnnAssign(name, annotation, optional(cursor, node.value), int(simple))


def _augmented(cursor: Cursor, node: cst.AugAssign) -> ast.stmt:
    name = target(cursor, node.target)
    assert isinstance(name, ast.Name | ast.Attribute | ast.Subscript)
    sign, operator = BINARY[type(node.operator)]
    return ast.AugAssign(name, operator, after(cursor, sign, node.value))


def _type_alias(cursor: Cursor, node: cst.TypeAlias) -> ast.stmt:
    cursor.past("type")
    name = target(cursor, node.name)
    _skip_type_parameters(cursor, node.type_parameters)
    return ast.Assign([name], expression(cursor, node.value))


def _skip_type_parameters(cursor: Cursor, node: cst.TypeParameters | None) -> None:
    if node is None:
        return
    for each in node.params:
        identifier(cursor, each.param.name)
        if isinstance(each.param, cst.TypeVar):
            optional(cursor, each.param.bound)
        if each.star:
            cursor.past("*")
        optional(cursor, each.default)
    cursor.past("]")


def _delete(cursor: Cursor, node: cst.Del) -> ast.stmt:
    cursor.past("del")
    names = target(cursor, node.target, ast.Del())
    bare = not node.target.lpar
    return ast.Delete(names.elts if bare and isinstance(names, ast.Tuple) else [names])


def _word(word: str, kind: type[ast.stmt]) -> Callable[[Cursor, object], ast.stmt]:
    def lower(cursor: Cursor, _: object) -> ast.stmt:
        cursor.past(word)
        return kind()

    return lower


def _return(cursor: Cursor, node: cst.Return) -> ast.stmt:
    cursor.past("return")
    return ast.Return(optional(cursor, node.value))


def _raise(cursor: Cursor, node: cst.Raise) -> ast.stmt:
    cursor.past("raise")
    error = optional(cursor, node.exc)
    return ast.Raise(error, after(cursor, "from", node.cause.item) if node.cause else None)


def _assert(cursor: Cursor, node: cst.Assert) -> ast.stmt:
    return ast.Assert(after(cursor, "assert", node.test), optional(cursor, node.msg))


def _scope(cursor: Cursor, node: cst.Global | cst.Nonlocal) -> ast.stmt:
    is_global = isinstance(node, cst.Global)
    cursor.past("global" if is_global else "nonlocal")
    names = [identifier(cursor, item.name) for item in node.names]
    return ast.Global(names) if is_global else ast.Nonlocal(names)


def _dotted(cursor: Cursor, node: cst.BaseExpression) -> str:
    if isinstance(node, cst.Attribute):
        return f"{_dotted(cursor, node.value)}.{identifier(cursor, node.attr)}"
    assert isinstance(node, cst.Name)
    return identifier(cursor, node)


def _as_name(cursor: Cursor, node: cst.AsName | None) -> str | None:
    if node is None:
        return None
    cursor.past("as")
    return _dotted(cursor, node.name)


def _alias(cursor: Cursor, node: cst.ImportAlias) -> ast.alias:
    start = cursor.start()
    return cursor.close(ast.alias(_dotted(cursor, node.name), _as_name(cursor, node.asname)), start)


def _import(cursor: Cursor, node: cst.Import | cst.LazyImport) -> ast.stmt:
    cursor.past("import")
    return ast.Import([_alias(cursor, name) for name in node.names])


def _import_from(cursor: Cursor, node: cst.ImportFrom | cst.LazyImportFrom) -> ast.stmt:
    cursor.past("from")
    module = _dotted(cursor, node.module) if node.module else None
    cursor.past("import")
    if isinstance(node.names, cst.ImportStar):
        start = cursor.enter("*")
        return ast.ImportFrom(module, [cursor.close(ast.alias("*"), start)], len(node.relative))
    if node.lpar:
        cursor.past("(")
    names = [_alias(cursor, name) for name in node.names]
    if node.lpar:
        cursor.past(")")
    return ast.ImportFrom(module, names, len(node.relative))


def _if(cursor: Cursor, node: cst.If) -> ast.stmt:
    test, body = after(cursor, "if", node.test), _block(cursor, node.body)
    if isinstance(node.orelse, cst.If):
        return ast.If(test, body, statements(cursor, [node.orelse]))
    return ast.If(test, body, _clause(cursor, "else", node.orelse))


def _while(cursor: Cursor, node: cst.While) -> ast.stmt:
    test, body = after(cursor, "while", node.test), _block(cursor, node.body)
    return ast.While(test, body, _clause(cursor, "else", node.orelse))


def _for(cursor: Cursor, node: cst.For) -> ast.stmt:
    cursor.past("for")
    variable, iterable = target(cursor, node.target), after(cursor, "in", node.iter)
    body, orelse = _block(cursor, node.body), _clause(cursor, "else", node.orelse)
    return (ast.AsyncFor if node.asynchronous else ast.For)(variable, iterable, body, orelse)


def _with(cursor: Cursor, node: cst.With) -> ast.stmt:
    cursor.past("with")
    if isinstance(node.lpar, cst.LeftParen):
        cursor.past("(")
    items = []
    for item in node.items:
        manager, variable = expression(cursor, item.item), None
        if item.asname:
            cursor.past("as")
            variable = target(cursor, item.asname.name)
        items.append(ast.withitem(manager, variable))
    return (ast.AsyncWith if node.asynchronous else ast.With)(items, _block(cursor, node.body))


def _try(cursor: Cursor, node: cst.Try | cst.TryStar) -> ast.stmt:
    grouped = isinstance(node, cst.TryStar)
    body = _block(cursor, node.body)
    handlers = []
    for handler in node.handlers:
        start = cursor.enter("except")
        if grouped:
            cursor.past("*")
        caught, name = optional(cursor, handler.type), _as_name(cursor, handler.name)
        lowered = ast.ExceptHandler(caught, name, _block(cursor, handler.body))
        handlers.append(cursor.close(lowered, start))
    orelse, final = _clause(cursor, "else", node.orelse), _clause(cursor, "finally", node.finalbody)
    return (ast.TryStar if grouped else ast.Try)(body, handlers, orelse, final)


def _match(cursor: Cursor, node: cst.Match) -> ast.stmt:
    subject = after(cursor, "match", node.subject)
    cases = []
    for case in node.cases:
        cursor.past("case")
        shape = pattern(cursor, case.pattern)
        guard = after(cursor, "if", case.guard) if case.guard else None
        cases.append(ast.match_case(shape, guard, _block(cursor, case.body)))
    return ast.Match(subject, cases)


def _definition(cursor: Cursor, node: cst.FunctionDef | cst.ClassDef) -> ast.stmt:
    decorators = [after(cursor, "@", each.decorator) for each in node.decorators]
    start = cursor.start()
    cursor.past("class" if isinstance(node, cst.ClassDef) else "def")
    name = identifier(cursor, node.name)
    _skip_type_parameters(cursor, node.type_parameters)
    # The constructors' signatures differ between Python versions.
    kind: Callable[..., _Definition]
    fields: tuple[object, ...]
    if isinstance(node, cst.ClassDef):
        if isinstance(node.lpar, cst.LeftParen):
            cursor.past("(")
        kind = ast.ClassDef
        fields = (*arguments(cursor, [*node.bases, *node.keywords]), _block(cursor, node.body))
        fields += (decorators,)
    else:
        cursor.past("(")
        signature = parameters(cursor, node.params)
        returns = after(cursor, "->", node.returns.annotation) if node.returns else None
        kind = ast.AsyncFunctionDef if node.asynchronous else ast.FunctionDef
        fields = (signature, _block(cursor, node.body), decorators, returns)
    lowered = kind(name, *fields)
    vars(lowered)["type_params"] = []
    return cursor.close(lowered, start)


_HANDLERS: dict[type, Callable[[Cursor, Any], ast.stmt]] = {
    cst.Expr: lambda cursor, node: ast.Expr(expression(cursor, node.value)),
    cst.Assign: _assign,
    cst.AnnAssign: _annotated,
    cst.AugAssign: _augmented,
    cst.TypeAlias: _type_alias,
    cst.Del: _delete,
    cst.Pass: _word("pass", ast.Pass),
    cst.Break: _word("break", ast.Break),
    cst.Continue: _word("continue", ast.Continue),
    cst.Return: _return,
    cst.Raise: _raise,
    cst.Assert: _assert,
    cst.Global: _scope,
    cst.Nonlocal: _scope,
    cst.Import: _import,
    cst.LazyImport: _import,
    cst.ImportFrom: _import_from,
    cst.LazyImportFrom: _import_from,
    cst.If: _if,
    cst.While: _while,
    cst.For: _for,
    cst.With: _with,
    cst.Try: _try,
    cst.TryStar: _try,
    cst.Match: _match,
}
