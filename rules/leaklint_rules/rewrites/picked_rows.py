"""Finds where a hold-out by hand takes its parts, as in `X[mask]` or `df.loc[numbers]`."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from leaklint.api import CutKind, Data, Learn, Prediction, Score, Site
from leaklint.rewrite import Declined, Patch, Program, Statement, indexing, last_name, walk
from leaklint_rules.queries.evaluations import Evaluation

UNKNOWN = "it is not known where the training rows are parted from the others"
# Any other call in a mask may draw other rows when it is run a second time.
_REPEATABLE = ("len", "int", "round", "range", "list", "isin", "isna", "notna", "between")


@dataclass(frozen=True)
class Picked:
    """`loads` read the whole table: first for the training rows, then for the held-out ones."""

    loads: tuple[ast.Name, ...]
    data: Data
    rows: ast.expr
    by_label: bool
    at: Statement
    """The first statement that takes a part."""
    site: Site

    def numbers(self, patch: Patch) -> str:
        """The text for the training rows' positions."""
        table, rows = self.loads[0].id, patch.code(self.rows)
        if self.by_label:
            pandas = patch.imported("pandas", self.at)
            return f"{pandas}.Series(range(len({table})), index={table}.index).loc[{rows}]"
        given = patch.program.table(self.rows)
        if given and given.positions:
            return rows
        return f"{patch.imported('numpy', self.at)}.arange({table}.shape[0])[{rows}]"


def find(
    program: Program, learns: Sequence[Learn], evaluations: Sequence[Evaluation]
) -> list[Picked]:
    """One entry for each training part, which may be scored on several others."""
    parts: dict[ast.Name, dict[ast.Name, None]] = {}
    first: dict[ast.Name, Evaluation] = {}
    for evaluation in (each for known in evaluations for each in _alike(program, known, learns)):
        score = evaluation.score
        assert score
        training = {*_whole_tables(program, score.train.site.node, learns, evaluation)}
        own = (each for each in program.trace.all(Prediction) if each.train is score.train)
        uses = [each.site for each in own if each.features.rows == score.rows] or [score.site]
        held_out = [n for u in uses for n in _whole_tables(program, u.node, learns, evaluation)]
        if len(training) != 1 or not set(held_out) - training:
            raise Declined(UNKNOWN)
        first.setdefault(load := training.pop(), evaluation)
        parts.setdefault(load, {load: None}).update(dict.fromkeys(held_out))
    for unscored in (each.split for each in evaluations if each.score is None):
        if unscored is None or parts.keys().isdisjoint(walk(unscored.site.node)):
            raise Declined(UNKNOWN)
    return [_picked(program, list(loads), first[load]) for load, loads in parts.items()]


def _alike(program: Program, known: Evaluation, learns: Sequence[Learn]) -> Iterator[Evaluation]:
    """One evaluation stands for all the models that are scored on the same parts."""
    for score in program.trace.all(Score) if known.score else ():
        same = (score.train.rows, score.rows) == (known.training.rows, known.held_out.rows)
        if same and not score.features.marks.isdisjoint(learns):
            yield replace(known, score=score)


def _whole_tables(
    program: Program, node: ast.AST, learns: Sequence[Learn], evaluation: Evaluation
) -> Iterator[ast.Name]:
    """The names behind `node` that hold learned columns for the rows of both sides."""
    waiting, seen = [node], {node}
    while waiting:
        for name in program.free_names(waiting.pop()):
            tables = [t for t in program.tables(name) if not t.marks.isdisjoint(learns)]
            if tables and all(evaluation.spans(table.rows) for table in tables):
                if not _only_picks(program, name):
                    yield name
            elif tables and (made := program.resolve(name)) not in {name, *seen}:
                seen.add(made)
                waiting.append(made)


def _only_picks(program: Program, name: ast.Name) -> bool:
    """Whether a table is read inside brackets, as the second in `df[df.fold == 0]` is."""
    node: ast.AST = name
    for outer in program.ancestors(name):
        if isinstance(outer, ast.Subscript) and outer.slice is node:
            return True
        node = outer
    return False


def _picked(program: Program, loads: Sequence[ast.Name], evaluation: Evaluation) -> Picked:
    assert evaluation.score
    table, data = loads[0], program.table(loads[0])
    accessor = program.parent(table)
    subscript = program.parent(accessor) if isinstance(accessor, ast.Attribute) else accessor
    how = accessor.attr if isinstance(accessor, ast.Attribute) else ""
    if not (data and isinstance(subscript, ast.Subscript) and how in ("", "loc", "iloc")):
        raise Declined(UNKNOWN)
    rows = subscript.slice.elts[0] if isinstance(subscript.slice, ast.Tuple) else subscript.slice
    at = min(map(program.statement, loads), key=lambda statement: statement.number)
    cut = evaluation.split.cut.kind if evaluation.split else None
    if not how and indexing(program, table, data) != "brackets":
        # Plain brackets on a DataFrame may also pick columns, or slice by date.
        masked = isinstance(program.resolve(rows), ast.Compare | ast.UnaryOp)
        if not (cut == CutKind.POSITION if isinstance(rows, ast.Slice) else masked):
            raise Declined(UNKNOWN)
    if any(isinstance(n, ast.Call) and last_name(n) not in _REPEATABLE for n in walk(rows)):
        raise Declined("the rows are picked by code that may give others when it runs again")
    for node in (rows, *loads):
        own = program.statement(node)
        in_order = own is at or (at.precedes(own) and own.loops == at.loops)
        same = all(load.id == table.id for load in loads) and program.means_the_same(node, at)
        if not (in_order and same) or program.is_deferred(node):
            raise Declined(UNKNOWN)
    site = evaluation.score.train.site._replace(node=at.node, statement=at.node)
    return Picked(tuple(loads), data, rows, how == "loc", at, site)
