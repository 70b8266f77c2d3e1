"""A model that is written out in NumPy: weights that multiply the rows and change in a loop."""

from __future__ import annotations

import ast

from leaklint.interpreter.core import Call, Context, Handler, Operator, Table, Value, is_table
from leaklint.libraries.learning.networks import Network, train_on
from leaklint.trace.facts import Loss
from leaklint.trace.marks import NOISE, Origin, has_mark


def operated(run: Context, op: Operator, left: Value, right: Value) -> Value | None:
    if op is ast.MatMult:
        return product(run, left, right)
    updates = op in (ast.Add, ast.Sub) and run.loops and is_table(left)
    if updates and _key(left) in run.files and has_mark(Loss, right.marks):
        train_on(Call(run, "backward"), right.marks)
        return left
    return None


def or_else(handler: Handler) -> Handler:
    """`dot`, where the second factor may be a model's weights."""

    def handle(call: Call) -> Value:
        factors = [*([call.receiver] if call.receiver else ()), *call.args]
        return (product(call.run, *factors) if len(factors) == 2 else None) or handler(call)

    return handle


def product(run: Context, rows: Value, weights: Value) -> Value | None:
    """`rows @ weights`, where the weights start as zeros or as random numbers."""
    if not (is_table(rows) and is_table(weights)) or has_mark(Loss, rows.marks):
        return None
    start = weights.data
    made_up = NOISE in start.marks or not has_mark(Origin, start.marks)
    if not made_up or start.rows.sides or start.rows.sources & rows.data.rows.sources:
        return None
    if _key(weights) not in run.files:
        made = run.files[_key(weights)] = Network(Call(run, weights.label or "the weights"))
        made.made_in = tuple(loop for loop in run.loops if loop.id < start.rows.source.id)
    network = run.files[_key(weights)]
    assert isinstance(network, Network)
    return Table(network.output_for(run, rows.data, rows.label)._replace(type=rows.data.type))


def _key(weights: Value) -> tuple[str, object]:
    return "weights", weights.data.rows.source if is_table(weights) else None
