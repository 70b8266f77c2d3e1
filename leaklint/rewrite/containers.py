"""Tells a DataFrame from an array, where picking rows by position depends on it.

The analysis only guesses at this, since no finding turns on it. A wrong guess here would break the
program, so the code that made the table has to bear it out.
"""

from __future__ import annotations

import ast
from typing import Literal

from leaklint.libraries.learning.estimator import Estimator
from leaklint.rewrite.calls import keyword, last_name
from leaklint.rewrite.imports import origin
from leaklint.rewrite.program import Program
from leaklint.rewrite.scopes import Mention
from leaklint.trace.data import Data

Indexing = Literal["iloc", "brackets"]

_NOT_PANDAS = ("polars", "pyspark", "dask")
_LABELLED_OUTPUT = ("set_output", "transform_output", "category_encoders", "feature_engine")
_TO_ARRAY = ("values", "to_numpy", "toarray", "reshape", "ravel", "flatten", "as_matrix")
_TO_OTHER = ("tolist", "to_list", "to_dict", "index", "columns", "unique", "tocoo", "pipe")
_ELEMENTWISE = ("log", "log1p", "log2", "log10", "sqrt", "abs", "exp", "expm1", "square", "clip")
_KEEP_KIND = ("train_test_split", "fit_resample", "shuffle")
_MAX_DEPTH = 200


def indexing(program: Program, node: ast.expr, data: Data | None) -> Indexing | None:
    """How rows are picked by position from `node`, which holds `data`, if that is sure."""
    if data is None or any(map(program.mentions, _NOT_PANDAS)):
        return None
    guess: Indexing | None = None if data.frame is None else "iloc" if data.frame else "brackets"
    found = _Reader(program, guess).kind(node, 0)
    return None if (found, guess) == ("iloc", "brackets") else found


class _Reader:
    """`guess` stands in where the table comes from a parameter or from a helper."""

    def __init__(self, program: Program, guess: Indexing | None) -> None:
        self.program, self.guess = program, guess
        self.known: dict[Mention, Indexing | None] = {}

    def kind(self, node: ast.expr, depth: int) -> Indexing | None:
        match node:
            case _ if depth > _MAX_DEPTH:
                return None
            case ast.Name():
                return self._name(node, depth + 1)
            case ast.Attribute(attr=name) if name in (*_TO_ARRAY, *_TO_OTHER):
                return "brackets" if name in _TO_ARRAY else None
            case (
                ast.Attribute(value=inner) | ast.Subscript(value=inner) | ast.UnaryOp(operand=inner)
            ):
                return "brackets" if last_name(inner) == "c_" else self.kind(inner, depth + 1)
            case ast.BinOp(left=left, right=right) | ast.Compare(left=left, comparators=[right]):
                kinds = [self.kind(side, depth + 1) for side in (left, right)]
                return "iloc" if "iloc" in kinds else kinds[0]
            case ast.Call():
                return self._call(node, depth + 1)
        return None

    def _name(self, node: ast.Name, depth: int) -> Indexing | None:
        program = self.program
        if node not in program.free_names(node):
            return self.guess
        kinds = set()
        for binding in program.bindings(node.id, program.statement(node)):
            if binding not in self.known:
                # A loop may bind a name from itself, which says nothing new.
                self.known[binding] = self.guess
                self.known[binding] = self._bound(binding, depth)
            kinds.add(self.known[binding])
        return kinds.pop() if len(kinds) == 1 else None

    def _bound(self, binding: Mention, depth: int) -> Indexing | None:
        statement = binding.statement.node
        if isinstance(binding.node, ast.arg) or isinstance(statement, ast.For | ast.AugAssign):
            return self.guess
        if value := self.program.assigned(binding):
            return self.kind(value, depth)
        match statement:
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Call() as call):
                if last_name(call) not in _KEEP_KIND or binding.node not in targets:
                    return self._call(call, depth)
                position = targets.index(binding.node) * len(call.args) // len(targets)
                return self.kind(call.args[position], depth) if call.args else None
        return None

    def _call(self, call: ast.Call, depth: int) -> Indexing | None:
        program, name = self.program, last_name(call)
        maker = origin(program, call.func)
        if maker.startswith("pandas.") or maker == "seaborn.load_dataset":
            return "iloc"
        if maker.startswith("sklearn.datasets."):
            plain = name.startswith(("make_", "load_")) and name != "load_files"
            return self.guess if keyword(call, "as_frame") else "brackets" if plain else None
        if maker.startswith("numpy.") and name in _ELEMENTWISE and call.args:
            return self.kind(call.args[0], depth)
        if maker.startswith(("numpy.", "sklearn.preprocessing.")) or name == "to_categorical":
            return "brackets"
        if program.helper(call):
            return self.guess
        if maker or not isinstance(call.func, ast.Attribute):
            return None
        receiver = self.kind(call.func, depth)
        if name in ("transform", "fit_transform") and (receiver, self.guess) != ("iloc", "iloc"):
            foreign = not all(isinstance(v, Estimator) for v in program.values(call.func.value))
            return None if foreign or any(map(program.mentions, _LABELLED_OUTPUT)) else "brackets"
        return receiver
