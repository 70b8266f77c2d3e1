"""Expressions. A handler starts on its node's first token and stops after its last."""

from __future__ import annotations

import ast
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import libcst as cst

from leaklint.source.parsing.lowering.cursor import Cursor
from leaklint.source.parsing.lowering.operators import BINARY, BOOLEAN, COMPARISON, UNARY
from leaklint.source.parsing.lowering.strings import compound_string, simple_string

LOAD, STORE = ast.Load(), ast.Store()
_SINGLETONS = {"True": True, "False": False, "None": None}


def expression(cursor: Cursor, node: cst.BaseExpression) -> ast.expr:
    if node.lpar:
        return _parenthesized(cursor, node)
    start = cursor.start()
    return cursor.close(_HANDLERS[type(node)](cursor, node), start)


def optional(cursor: Cursor, node: cst.BaseExpression | None) -> ast.expr | None:
    return None if node is None else expression(cursor, node)


def target(cursor: Cursor, node: cst.BaseExpression, context: ast.expr_context = STORE) -> ast.expr:
    lowered = expression(cursor, node)
    if type(lowered) is ast.Name:
        lowered.ctx = context
        return lowered
    pending = [lowered]
    while pending:
        part = pending.pop()
        vars(part)["ctx"] = context
        if isinstance(part, ast.Tuple | ast.List):
            pending += part.elts
        elif isinstance(part, ast.Starred):
            pending.append(part.value)
    return lowered


def identifier(cursor: Cursor, node: cst.Name) -> str:
    name = node.value
    cursor.past(name)
    return name if name.isascii() else unicodedata.normalize("NFKC", name)


def arguments(cursor: Cursor, args: Sequence[cst.Arg]) -> tuple[list[ast.expr], list[ast.keyword]]:
    positional: list[ast.expr] = []
    keywords: list[ast.keyword] = []
    for arg in args:
        if arg.keyword is not None:
            start = cursor.start()
            name = identifier(cursor, arg.keyword)
            keywords.append(cursor.close(ast.keyword(name, expression(cursor, arg.value)), start))
        elif arg.star == "**":
            start = cursor.enter("**")
            keywords.append(cursor.close(ast.keyword(None, expression(cursor, arg.value)), start))
        elif arg.star:
            positional.append(_starred(cursor, arg.value))
        else:
            positional.append(expression(cursor, arg.value))
    return positional, keywords


def parameters(cursor: Cursor, node: cst.Parameters) -> ast.arguments:
    def lower(param: cst.Param) -> tuple[ast.arg, ast.expr | None]:
        start = cursor.start()
        name = identifier(cursor, param.name)
        annotation = expression(cursor, param.annotation.annotation) if param.annotation else None
        return cursor.close(ast.arg(name, annotation), start), optional(cursor, param.default)

    leading = [lower(param) for param in node.posonly_params]
    if leading:
        cursor.past("/")
    ordinary = [lower(param) for param in node.params]
    if isinstance(node.star_arg, cst.Param | cst.ParamStar):
        cursor.past("*")
    rest = lower(node.star_arg)[0] if isinstance(node.star_arg, cst.Param) else None
    named = [lower(param) for param in node.kwonly_params]
    options = None
    if node.star_kwarg:
        cursor.past("**")
        options = lower(node.star_kwarg)[0]
    return ast.arguments(
        [arg for arg, _ in leading],
        [arg for arg, _ in ordinary],
        rest,
        [arg for arg, _ in named],
        [default for _, default in named],
        options,
        [default for _, default in leading + ordinary if default],
    )


def _parenthesized(cursor: Cursor, node: cst.BaseExpression) -> ast.expr:
    # The innermost pair is part of a tuple or a generator, and of no other node.
    owned = type(node) in (cst.Tuple, cst.GeneratorExp)
    for _ in node.lpar:
        opening = cursor.enter("(")
    start = opening if owned else cursor.start()
    lowered = _HANDLERS[type(node)](cursor, node)
    if owned:
        cursor.past(")")
    cursor.close(lowered, start)
    for _ in range(len(node.lpar) - owned):
        cursor.past(")")
    return lowered


def _name(cursor: Cursor, node: cst.Name) -> ast.expr:
    name = node.value
    cursor.offset += len(name)
    if name in _SINGLETONS:
        return ast.Constant(_SINGLETONS[name])
    return ast.Name(name if name.isascii() else unicodedata.normalize("NFKC", name), LOAD)


def _integer(cursor: Cursor, node: cst.Integer) -> ast.expr:
    cursor.offset += len(node.value)
    try:
        return ast.Constant(int(node.value, 0))
    except ValueError:
        # Python refuses to convert thousands of digits.
        return ast.Constant(float(node.value))


def _inexact(cursor: Cursor, node: cst.Float | cst.Imaginary) -> ast.expr:
    cursor.offset += len(node.value)
    return ast.Constant(float(node.value) if isinstance(node, cst.Float) else complex(node.value))


def _ellipsis(cursor: Cursor, _: cst.Ellipsis) -> ast.expr:
    cursor.past("...")
    return ast.Constant(...)


def _string(cursor: Cursor, node: cst.BaseExpression) -> ast.expr:
    return compound_string(cursor, node, expression)


def _attribute(cursor: Cursor, node: cst.Attribute) -> ast.expr:
    return ast.Attribute(expression(cursor, node.value), identifier(cursor, node.attr), LOAD)


def _call(cursor: Cursor, node: cst.Call) -> ast.expr:
    function = expression(cursor, node.func)
    args = node.args
    if len(args) == 1 and type(args[0].value) is cst.GeneratorExp and not args[0].value.lpar:
        start = cursor.enter("(")
        generator = expression(cursor, args[0].value)
        cursor.past(")")
        return ast.Call(function, [cursor.close(generator, start)], [])
    cursor.past("(")
    positional, keywords = arguments(cursor, args)
    cursor.past(")")
    return ast.Call(function, positional, keywords)


def _subscript(cursor: Cursor, node: cst.Subscript) -> ast.expr:
    value = expression(cursor, node.value)
    cursor.past("[")
    first = node.slice[0].slice
    bare_colon = type(first) is cst.Slice and first.lower is None
    start = None if bare_colon else cursor.start()
    items = [_index(cursor, element.slice) for element in node.slice]
    index = items[0]
    trailing = type(node.slice[-1].comma) is cst.Comma
    if trailing:
        cursor.past(",")
    if trailing or len(items) > 1 or isinstance(index, ast.Starred):
        index = cursor.close(ast.Tuple(items, LOAD), start or (index.lineno, index.col_offset))
    cursor.past("]")
    return ast.Subscript(value, index, LOAD)


def _index(cursor: Cursor, node: cst.BaseSlice) -> ast.expr:
    if type(node) is cst.Index:
        return _starred(cursor, node.value) if node.star else expression(cursor, node.value)
    assert isinstance(node, cst.Slice)
    start = cursor.start() if node.lower else None
    lower = optional(cursor, node.lower)
    colon = cursor.enter(":")
    upper = optional(cursor, node.upper)
    if type(node.second_colon) is cst.Colon:
        cursor.past(":")
    return cursor.close(ast.Slice(lower, upper, optional(cursor, node.step)), start or colon)


def _starred(cursor: Cursor, value: cst.BaseExpression) -> ast.expr:
    start = cursor.enter("*")
    return cursor.close(ast.Starred(expression(cursor, value), LOAD), start)


def _elements(cursor: Cursor, elements: Sequence[cst.BaseElement]) -> list[ast.expr]:
    return [expression(cursor, e if type(e) is cst.StarredElement else e.value) for e in elements]


def _tuple(cursor: Cursor, node: cst.Tuple) -> ast.expr:
    elements = _elements(cursor, node.elements)
    if elements and type(node.elements[-1].comma) is cst.Comma:
        cursor.past(",")
    return ast.Tuple(elements, LOAD)


def _list(cursor: Cursor, node: cst.List) -> ast.expr:
    cursor.past("[")
    elements = _elements(cursor, node.elements)
    cursor.past("]")
    return ast.List(elements, LOAD)


def _set(cursor: Cursor, node: cst.Set) -> ast.expr:
    cursor.past("{")
    elements = _elements(cursor, node.elements)
    cursor.past("}")
    return ast.Set(elements)


def _dict(cursor: Cursor, node: cst.Dict) -> ast.expr:
    keys: list[ast.expr | None] = []
    values: list[ast.expr] = []
    cursor.past("{")
    for element in node.elements:
        if type(element) is cst.DictElement:
            keys.append(expression(cursor, element.key))
        else:
            keys.append(None)
            cursor.past("**")
        values.append(expression(cursor, element.value))
    cursor.past("}")
    return ast.Dict(keys, values)


def _clauses(cursor: Cursor, node: cst.CompFor | None) -> list[ast.comprehension]:
    clauses = []
    while node is not None:
        cursor.past("for")
        variable = target(cursor, node.target)
        cursor.past("in")
        iterable = expression(cursor, node.iter)
        tests = [after(cursor, "if", clause.test) for clause in node.ifs]
        clauses.append(ast.comprehension(variable, iterable, tests, int(bool(node.asynchronous))))
        node = node.inner_for_in
    return clauses


def _generator(cursor: Cursor, node: cst.GeneratorExp) -> ast.expr:
    return ast.GeneratorExp(expression(cursor, node.elt), _clauses(cursor, node.for_in))


def _comprehension(cursor: Cursor, node: cst.ListComp | cst.SetComp) -> ast.expr:
    is_list = isinstance(node, cst.ListComp)
    element = after(cursor, "[" if is_list else "{", node.elt)
    clauses = _clauses(cursor, node.for_in)
    cursor.past("]" if is_list else "}")
    return ast.ListComp(element, clauses) if is_list else ast.SetComp(element, clauses)


def _dict_comprehension(cursor: Cursor, node: cst.DictComp | cst.StarredDictComp) -> ast.expr:
    if isinstance(node, cst.DictComp):
        key, value = after(cursor, "{", node.key), expression(cursor, node.value)
    else:
        start = cursor.enter("**")
        key, value = cursor.close(ast.Constant(...), start), expression(cursor, node.value)
    clauses = _clauses(cursor, node.for_in)
    cursor.past("}")
    return ast.DictComp(key, value, clauses)


def after(cursor: Cursor, token: str, node: cst.BaseExpression) -> ast.expr:
    """The expression that follows `token`."""
    cursor.past(token)
    return expression(cursor, node)


def _binary(cursor: Cursor, node: cst.BinaryOperation) -> ast.expr:
    sign, operator = BINARY[type(node.operator)]
    return ast.BinOp(expression(cursor, node.left), operator, after(cursor, sign, node.right))


def _unary(cursor: Cursor, node: cst.UnaryOperation) -> ast.expr:
    sign, operator = UNARY[type(node.operator)]
    return ast.UnaryOp(operator, after(cursor, sign, node.expression))


def _boolean(cursor: Cursor, node: cst.BooleanOperation) -> ast.expr:
    word, operator = BOOLEAN[type(node.operator)]
    left, right = expression(cursor, node.left), after(cursor, word, node.right)
    if isinstance(left, ast.BoolOp) and left.op is operator and not node.left.lpar:
        left.values.append(right)
        return left
    return ast.BoolOp(operator, [left, right])


def _comparison(cursor: Cursor, node: cst.Comparison) -> ast.expr:
    lowered = ast.Compare(expression(cursor, node.left), [], [])
    for comparison in node.comparisons:
        sign, operator = COMPARISON[type(comparison.operator)]
        lowered.ops.append(operator)
        lowered.comparators.append(after(cursor, sign, comparison.comparator))
    return lowered


def _conditional(cursor: Cursor, node: cst.IfExp) -> ast.expr:
    body = expression(cursor, node.body)
    return ast.IfExp(after(cursor, "if", node.test), body, after(cursor, "else", node.orelse))


def _lambda(cursor: Cursor, node: cst.Lambda) -> ast.expr:
    cursor.past("lambda")
    return ast.Lambda(parameters(cursor, node.params), expression(cursor, node.body))


def _named(cursor: Cursor, node: cst.NamedExpr) -> ast.expr:
    name = target(cursor, node.target)
    assert isinstance(name, ast.Name)
    return ast.NamedExpr(name, expression(cursor, node.value))


def _yield(cursor: Cursor, node: cst.Yield) -> ast.expr:
    cursor.past("yield")
    if isinstance(node.value, cst.From):
        return ast.YieldFrom(after(cursor, "from", node.value.item))
    return ast.Yield(optional(cursor, node.value))


_HANDLERS: dict[type, Callable[[Cursor, Any], ast.expr]] = {
    cst.Name: _name,
    cst.Integer: _integer,
    cst.Float: _inexact,
    cst.Imaginary: _inexact,
    cst.Ellipsis: _ellipsis,
    cst.SimpleString: simple_string,
    cst.ConcatenatedString: _string,
    cst.FormattedString: _string,
    cst.TemplatedString: _string,
    cst.Attribute: _attribute,
    cst.Call: _call,
    cst.Subscript: _subscript,
    cst.StarredElement: lambda cursor, node: _starred(cursor, node.value),
    cst.Tuple: _tuple,
    cst.List: _list,
    cst.Set: _set,
    cst.Dict: _dict,
    cst.GeneratorExp: _generator,
    cst.ListComp: _comprehension,
    cst.SetComp: _comprehension,
    cst.DictComp: _dict_comprehension,
    cst.StarredDictComp: _dict_comprehension,
    cst.BinaryOperation: _binary,
    cst.UnaryOperation: _unary,
    cst.BooleanOperation: _boolean,
    cst.Comparison: _comparison,
    cst.IfExp: _conditional,
    cst.Lambda: _lambda,
    cst.NamedExpr: _named,
    cst.Await: lambda cursor, node: ast.Await(after(cursor, "await", node.expression)),
    cst.Yield: _yield,
}
