"""What the analysis knows of the values that a rewrite handles."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Literal

from leaklint.interpreter import containers
from leaklint.interpreter.values import Const, Either, Value
from leaklint.libraries.learning.composite import Columns, Composite
from leaklint.libraries.learning.estimator import Estimator
from leaklint.libraries.learning.samples import Samples
from leaklint.rewrite.calls import literal, strings
from leaklint.rewrite.program import Program

_POSITIONAL = ("cat_features", "categorical_feature", "monoton", "interaction", "feature_types")


def constant(program: Program, node: ast.expr | None) -> object:
    """The value of a literal, or of a name that always holds the same one; otherwise `None`."""
    values = program.values(node)
    known = {value.value if isinstance(value, Const) else None for value in values}
    return known.pop() if len(known) == 1 else literal(node)


def column_names(program: Program, node: ast.expr) -> list[str] | None:
    """The strings that `node` surely holds."""
    match program.values(node):
        case [Value() as value]:
            found, closed = containers.strings(value)
            return list(found) if closed else None
        case []:
            return strings(node)
    return None


def parts(estimator: object) -> Iterator[Estimator]:
    """An estimator, and all those inside it."""
    if isinstance(estimator, Either):
        for option in estimator.options:
            yield from parts(option)
    elif isinstance(estimator, Estimator):
        yield estimator
        inner = estimator.parts if isinstance(estimator, Composite) else []
        for part in [*inner, getattr(estimator, "inner", None)]:
            yield from parts(part)


def picks_columns(estimator: object) -> Literal["by name", "by position"] | None:
    """Whether an estimator is told about particular columns, and how."""
    keys: list[Value | None] = []
    for part in parts(estimator):
        keys += part.selections if isinstance(part, Columns) else []
        keys += [value for name, value in part.params.items() if name.startswith(_POSITIONAL)]
    if not (keys := [key for key in keys if key]):
        return None
    return "by name" if all(containers.strings(key)[1] for key in keys) else "by position"


def is_one_table(program: Program, node: ast.expr) -> bool:
    """Whether `node` is neither a dataset object nor several inputs in a list or a dict."""
    several = isinstance(program.resolve(node), ast.List | ast.Tuple | ast.Dict)
    packed = (isinstance(value, containers.Mapping | Samples) for value in program.values(node))
    return not (several or any(packed))


def is_dict(program: Program, node: ast.expr) -> bool:
    values = program.values(node)
    return bool(values) and all(isinstance(value, containers.Mapping) for value in values)
