"""Finds the loop in which a model keeps its weights while the rows are split anew."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from leaklint.interpreter.core import Context
from leaklint.trace.data import Data, Varies
from leaklint.trace.facts import Split
from leaklint.trace.kinds import CutKind
from leaklint.trace.marks import list_marks
from leaklint.trace.rows import Side
from leaklint.trace.site import Site


def kept_across(run: Context, rows: Data, built_in: Sequence[Varies]) -> Split | None:
    """The split whose other draws a model that is trained on `rows` is trained on too.

    `built_in` holds the loops in which the model gets new weights at each pass.
    """
    for loop in run.loops:
        if loop in built_in:
            continue
        for split in list_marks(Split, rows.history):
            # A temporal splitter never trains on the rows that it tests later.
            mixes = split.cut.drawn and not (split.temporal or split.opaque)
            trains = mixes and Side(split.cut, 0) in rows.rows.sides
            if trains and _draws_again(loop, split) and not _runs_one_pass(loop, run.site):
                return split
    return None


def _draws_again(loop: Varies, split: Split) -> bool:
    if split.cut.kind == CutKind.FOLDS:
        return split.several and split.cut in loop.folds
    rows = split.data.rows
    made_from = [*rows.sources, *(side.cut for side in rows.sides)]
    same_table = all(node.order < loop.order for node in made_from) and split.order > loop.order
    several = loop.options is None or len(loop.options) > 1
    return same_table and several and loop in split.settings


def _runs_one_pass(loop: Varies, fit: Site) -> bool:
    """As with a plain `break`, or with `if fold != wanted: continue`."""
    statement = loop.site.statement
    if not isinstance(statement, ast.For):
        return False
    counters = _names(statement.target)
    leads_to_fit = set()
    site: Site | None = fit
    while site:
        leads_to_fit.add(site.node)
        site = site.caller
    for inner in statement.body:
        if isinstance(inner, ast.Break | ast.Return):
            return True
        if isinstance(inner, ast.If) and counters & _names(inner.test):
            nodes = ast.walk(inner)
            if any(isinstance(n, ast.Break | ast.Continue) or n in leads_to_fit for n in nodes):
                return True
    return False


def _names(node: ast.expr) -> set[str]:
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}
