"""Which names a cell reads and writes: just enough to tell which runs still matter."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from leaklint.source.syntax.walking import walk

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_OWN_SCOPE = (*_DEFINITIONS, ast.Lambda)
_CERTAIN = (ast.Assign, ast.Import, ast.ImportFrom, *_DEFINITIONS)


@dataclass(frozen=True)
class Usage:
    """`reads` are the names that a cell takes from earlier cells.

    It may assign those in `binds`, surely assigns those in `replaces`, and may alter the objects
    in `changes`. It is `open_ended` if it binds names that it does not spell out. `deferred` maps
    each function and class that it defines to the names that will be read when that is called.
    """

    reads: frozenset[str]
    binds: frozenset[str]
    replaces: frozenset[str]
    changes: frozenset[str]
    open_ended: bool
    deferred: dict[str, frozenset[str]]


def usage_of(body: Iterable[ast.stmt]) -> Usage:
    reads: set[str] = set()
    binds: set[str] = set()
    replaces: set[str] = set()
    changes: set[str] = set()
    deferred: dict[str, frozenset[str]] = {}
    for statement in body:
        nodes = list(_running(statement))
        bound = {name for node in nodes for name in _bound(node)}
        reads |= _loaded(nodes) - replaces
        binds |= bound
        changes.update(name for node in nodes for name in _changed(node))
        if isinstance(statement, _CERTAIN):
            replaces |= bound
        for node in nodes:
            if isinstance(node, _OWN_SCOPE):
                names = bound if isinstance(node, ast.Lambda) else {node.name}
                deferred |= dict.fromkeys(names, _free(node))
    return Usage(
        reads=frozenset(reads),
        binds=frozenset(binds),
        replaces=frozenset(replaces),
        changes=frozenset(changes),
        open_ended="*" in binds or "__leaklint_run__" in reads,
        deferred=deferred,
    )


def _running(statement: ast.stmt) -> Iterator[ast.AST]:
    """The nodes of a statement, without the insides of what it only defines."""
    pending: list[ast.AST] = [statement]
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, _OWN_SCOPE):
            pending += ast.iter_child_nodes(node)


def _loaded(nodes: Iterable[ast.AST]) -> set[str]:
    names = set()
    for node in nodes:
        match node:
            case ast.Name(name, ast.Load()) | ast.AugAssign(ast.Name(name)):
                names.add(name)
    return names


def _free(definition: ast.AST) -> frozenset[str]:
    nodes = walk(definition)
    return frozenset(_loaded(nodes) - {node.arg for node in nodes if isinstance(node, ast.arg)})


def _bound(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(name, ast.Store() | ast.Del()):
            return [name]
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.alias(name, alias):
            return [alias or name.partition(".")[0]]
    return []


def _changed(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()):
            yield from _root(node)
        case ast.Call(ast.Attribute(receiver, method)) if "fit" in method or method == "pop":
            yield from _root(receiver)
        # A call whose result is thrown away is made for what it does to its operands.
        case ast.Expr(ast.Call(ast.Attribute(receiver))):
            yield from _root(receiver)
        case ast.Expr(ast.Call(ast.Name(function), arguments)) if function != "print":
            yield from (name for argument in arguments for name in _root(argument))
        # What the loop does to its variable, it does to the tables or models that it runs over.
        case ast.For(iter=ast.Tuple(items) | ast.List(items)):
            yield from (name for item in items for name in _root(item))
        case ast.For(iter=ast.Name(name)):
            yield name


def _root(node: ast.expr) -> Iterator[str]:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    if isinstance(node, ast.Name):
        yield node.id
