"""What the trace knows of the values that a rewrite handles."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Literal

from leaklint.rewrite.calls import literal, strings
from leaklint.rewrite.program import Program
from leaklint.trace.description import Description
from leaklint.trace.kinds import ValueKind

_POSITIONAL = ("cat_features", "categorical_feature", "monoton", "interaction", "feature_types")


def constant(program: Program, node: ast.expr | None) -> object:
    """The value of a literal, or of a name that always holds the same one; otherwise `None`."""
    known = {value.value for value in program.described(node)}
    return known.pop() if len(known) == 1 else literal(node)


def column_names(program: Program, node: ast.expr) -> list[str] | None:
    """The strings that `node` surely holds."""
    match program.values(node):
        case [Description(strings=found)] if found is not None:
            return list(found)
        case []:
            return strings(node)
    return None


def parts(estimator: object) -> Iterator[Description]:
    """An estimator, and all those inside it."""
    if not isinstance(estimator, Description):
        return
    if estimator.is_estimator:
        yield estimator
    if estimator.is_estimator or estimator.category == ValueKind.ALTERNATIVES:
        for part in estimator.parts:
            yield from parts(part)


def picks_columns(estimator: object) -> Literal["by name", "by position"] | None:
    """Whether an estimator is told about particular columns, and how."""
    keys: list[Description] = []
    for part in parts(estimator):
        keys += part.selections
        keys += [value for name, value in part.params.items() if name.startswith(_POSITIONAL)]
    if not keys:
        return None
    return "by name" if all(key.strings is not None for key in keys) else "by position"


def is_one_table(program: Program, node: ast.expr) -> bool:
    """Whether `node` is neither a dataset object nor several inputs in a list or a dict."""
    several = isinstance(program.resolve(node), ast.List | ast.Tuple | ast.Dict)
    kinds = {value.category for value in program.values(node) if isinstance(value, Description)}
    return not (several or kinds & {ValueKind.DICT, ValueKind.SAMPLES})


def is_dict(program: Program, node: ast.expr) -> bool:
    return {value.category for value in program.described(node)} == {ValueKind.DICT}
