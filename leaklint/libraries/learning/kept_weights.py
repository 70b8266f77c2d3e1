"""Finds the loop in which a model keeps its weights while the rows are split anew."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from leaklint.interpreter.core import Context
from leaklint.trace.data import Data, Varies
from leaklint.trace.facts import Split
from leaklint.trace.kinds import CutKind
from leaklint.trace.marks import list_marks
from leaklint.trace.rows import Cut, Rows
from leaklint.trace.site import Site


def kept_across(run: Context, rows: Data, built_in: Sequence[Varies]) -> frozenset[Cut]:
    """The cuts that a loop makes again, so that a model trained on `rows` meets both sides.

    `built_in` holds the loops in which the model gets new weights at each pass.
    """
    for loop in run.loops:
        if loop in built_in or loop.resets_weights:
            continue
        drawn = (s.cut for s in list_marks(Split, rows.history) if _draws_again(loop, s))
        cuts = frozenset([*drawn, *_folds_by_hand(loop, rows.rows)])
        if cuts and not _runs_one_pass(loop, run.site):
            return cuts
    return frozenset()


def weights_set_back(run: Context) -> None:
    """Some layer gets new weights here. Which network it belongs to is not known."""
    for loop in run.loops:
        loop.resets_weights = True


def _draws_again(loop: Varies, split: Split) -> bool:
    # A temporal splitter never trains on the rows that it tests later.
    if not split.cut.drawn or split.temporal or split.opaque:
        return False
    if split.cut.kind == CutKind.FOLDS:
        return split.several and split.cut in loop.folds
    rows = split.data.rows
    made_from = [*rows.sources, *(side.cut for side in rows.sides)]
    same_table = all(node.order < loop.order for node in made_from) and split.order > loop.order
    return same_table and loop in split.settings


def _folds_by_hand(loop: Varies, rows: Rows) -> set[Cut]:
    """Training on `fold != k`, or on the rows both before and after a slice that moves."""
    moving = [{s for s in block.sides if s.cut in loop.folds} for block in rows.blocks]
    slices = [{s.number for s in sides if s.cut.kind == CutKind.POSITION} for sides in moving]
    around = {0} in slices and {1} in slices
    return {
        side.cut
        for sides in moving
        for side in sides
        if (around and side.cut.kind == CutKind.POSITION)
        or (side.cut.kind == CutKind.EQUALITY and side.number == 0)
    }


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
