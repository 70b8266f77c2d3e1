"""LL203: a fit that saw the held-out rows is given the training part of their split."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from leaklint.api import (
    Choose,
    CutKind,
    Finding,
    Fix,
    Part,
    Prediction,
    Score,
    Side,
    Site,
    Split,
    Trace,
    Train,
    list_marks,
    shares,
)
from leaklint.rewrite import (
    Declined,
    Mention,
    Patch,
    Program,
    Statement,
    argument,
    build_fix,
    indexing,
    is_one_table,
    last_name,
    literal,
    same_code,
    walk,
)
from leaklint_rules.rewrites import seeds
from leaklint_rules.rewrites.folds import fold_loop_of
from leaklint_rules.rewrites.new_weights import build_in_loop

_KEEP_ROWS = (
    *("drop", "copy", "ravel", "flatten", "to_numpy", "astype", "array", "asarray", "reshape"),
    *("log", "log1p", "toarray", "transform", "add_constant", "to_categorical"),
)
_WATCHED = ("eval_set", "validation_data")
# What a fitted model holds for each of its training rows.
_PER_ROW = ("fittedvalues", "resid", "labels_", "oob_prediction_", "oob_decision_function_")


def rewrite(trace: Trace, finding: Finding) -> Fix | None:
    if not isinstance(finding.evidence, tuple):
        return None
    score, train, split = finding.evidence
    if split is None:
        return build_fix(trace, "Build the model in the loop", partial(build_in_loop, score=score))
    return build_fix(
        trace, "Fit on the training part", partial(_refit, score=score, train=train, split=split)
    )


def _refit(patch: Patch, score: Score, train: Train, split: Split) -> None:
    forecasts = any(p.train is train and p.forecast for p in patch.trace.all(Prediction))
    if forecasts or any(map(patch.program.mentions, _PER_ROW)):
        raise Declined("later code counts on the model having met all of the rows")
    searches = (
        c.search.site
        for c in list_marks(Choose, train.settings)
        if c.search and c.site == train.site
    )
    fit_on_training_part(patch, score, [train.site, train.model.site, *searches], split)


def fit_on_training_part(
    patch: Patch, score: Score, calls: Sequence[Site | None], split: Split
) -> None:
    """Leave the rows of `score` out of the tables that a fit, or the model itself, is given."""
    program, given = patch.program, []
    for site in filter(None, calls):
        call = site.node
        if not isinstance(call, ast.Call) or not program.has(call):
            continue
        if literal(argument(call, None, "cv")) == "prefit":
            raise Declined("a `prefit` model needs rows that neither trained nor grade it")
        for node in (*call.args, *(each.value for each in call.keywords)):
            names = program.free_names(node)
            tables = [data for name in names for data in program.tables(name)]
            if not any(shares(data.rows, score.rows) for data in tables):
                continue
            parent = program.parent(node)
            role = parent.arg if isinstance(parent, ast.keyword) else ""
            if role == "cv":
                raise Declined("the folds are listed for all rows")
            if role is None or isinstance(node, ast.Starred) or not is_one_table(program, node):
                if role not in _WATCHED:
                    raise Declined("the rows are not passed to the fit as plain tables")
            elif role not in _WATCHED and not any(
                last_name(program.parent(n)) == "shape" for n in names
            ):
                given.append(_from_caller(patch, node, site, split))
    if not given:
        raise Declined("the rows are not passed to the fit as plain tables")
    part = TrainingPart(patch, split, min((at for _, at in given), key=lambda at: at.number))
    for node in {node for node, _ in given}:
        patch.replace(node, part.of(node))


def _from_caller(
    patch: Patch, node: ast.expr, site: Site, split: Split
) -> tuple[ast.expr, Statement]:
    """The table where it is handed to the helper that fits, and the statement that leads there."""
    program = patch.program
    home = program.statement(split.site.node).scope
    while program.statement(site.node).scope is not home and site.caller:
        tables = [name for name in program.free_names(node) if program.tables(name)]
        if any(program.statement(n).scope.home_of(n.id).owner for n in tables):
            given = program.given(tables[0], site.caller.node) if len(tables) == 1 else None
            if given is None:
                raise Declined("the training part is out of reach of the function that fits")
            node = given
        site = site.caller
    return node, program.statement(site.node)


class TrainingPart:
    """Spells a table without the rows that `split` holds out, for code that runs at `at`."""

    def __init__(self, patch: Patch, split: Split, at: Statement) -> None:
        self.patch, self.program, self.split, self.at = patch, patch.program, split, at
        self.start = self.program.statement(split.site.node)
        self.renamed: dict[ast.AST, str] = {}
        self.moves = split.splitter == "train_test_split" and at.precedes(self.start)
        if self.moves:
            self._split_first()

    def of(self, node: ast.expr) -> str:
        program = self.program
        for whole, part in self._pairs():
            if same_code(node, whole) and self._is_unchanged(whole, part):
                return self._name(part)
        if name := self._twin(node):
            return name
        loop = fold_loop_of(program, self.split)
        how = indexing(program, node, program.table(node))
        if loop and how and loop[0].holds(self.at):
            return f"{self.patch.code(node)}{'.iloc' * (how == 'iloc')}[{loop[1]}]"
        if how and (bound := self._start_of_tail(node)):
            return f"{self.patch.code(node)}{'.iloc' * (how == 'iloc')}[:{bound}]"
        if isinstance(node, ast.Name):
            binding = program.binding(node.id, self.at)
            made = program.assigned(binding)
            if (
                binding
                and made
                and not program.changes(node.id, binding.statement, self.at)
                and program.means_the_same(made, self.at)
                and any(map(program.tables, program.free_names(made)))
            ):
                with suppress(Declined):
                    return self.of(made)
            raise Declined(f"the split gives no training part of `{node.id}` as it is at the fit")
        calls = (inner for inner in walk(node) if isinstance(inner, ast.Call))
        if any(last_name(call) not in _KEEP_ROWS or _counts_rows(call) for call in calls):
            raise Declined("the table of the fit is made by code that may need all of its rows")
        names = [
            name
            for name in program.free_names(node)
            if any(d.rows.sources & self.split.data.rows.sources for d in program.tables(name))
        ]
        if not names:
            raise Declined("the table of the fit does not come from the one that is split")
        return self.patch.code(node, {name: self.of(name) for name in names})

    def _start_of_tail(self, node: ast.expr) -> str | None:
        """The `n` of a held-out `X[n:]`, if `node` has the rows of `X` in their order."""
        data, whole = self.program.table(node), self.split.data
        alike = data and (data.rows, data.row_order.changes) == (
            whole.rows,
            whole.row_order.changes,
        )
        match self.split.site.node:
            case ast.Subscript(table, ast.Slice(ast.expr() as start, None, None)) if alike:
                by_position = self.split.cut.kind == CutKind.POSITION and last_name(table) != "loc"
                if (
                    by_position
                    and not isinstance(self.split.cut.bound, str)
                    and self.program.means_the_same(start, self.at)
                ):
                    return self.patch.code(start)
        return None

    def _twin(self, node: ast.expr) -> str | None:
        """A name that other code shows to hold the training rows of the same table."""
        program, whole = self.program, self.program.table(node)
        side = Side(self.split.cut, 0)
        for name, loads in self.at.scope.loads.items() if whole else ():
            for load in loads:
                part = program.table(load.node)
                if not (whole and part and part.rows.sides == whole.rows.sides | {side}):
                    continue
                alike = (part.columns, part.rest, part.type) == (
                    whole.columns,
                    whole.rest,
                    whole.type,
                )
                assert isinstance(load.node, ast.Name)
                if alike and program.means_the_same(load.node, self.at):
                    return name
        return None

    def _pairs(self) -> Iterator[tuple[ast.expr, Mention]]:
        """Each table that the split parts, and its held-out part, with the training part's name."""
        program, call = self.program, self.split.site.node
        if self.split.splitter == "train_test_split" and isinstance(call, ast.Call):
            bound, wholes = program.bound_by(self.start), list[ast.expr | None](call.args)
            caller = self.split.site.caller
            if caller and self.start.scope is not self.at.scope:
                wholes = [
                    (isinstance(n, ast.Name) and (program.given(n, caller.node) or n)) or None
                    for n in call.args
                ]
                bound = (
                    program.bound_by(program.statement(caller.node))
                    if _is_returned(program, self.start)
                    else []
                )
            for number, whole in enumerate(wholes if len(bound) == 2 * len(wholes) else ()):
                for table in (whole, bound[2 * number + 1].node):
                    if isinstance(table, ast.expr):
                        yield table, bound[2 * number]
            return
        side = Side(self.split.cut, 0)
        sliced = {
            part.site.node
            for part in self.patch.trace.all(Part)
            if Side(part.split.cut, part.side) == side
        }
        for statement in program.statements[: self.at.number]:
            for binding in program.bound_by(statement):
                made = program.assigned(binding)
                if not isinstance(made, ast.Subscript):
                    continue
                read = [*(r.node for r in program.readers(binding)), made.slice]
                tables = [data for load in read for data in program.tables(load)]
                if made in sliced or (tables and all(side in d.rows.sides for d in tables)):
                    whole = made.value
                    picks = isinstance(whole, ast.Attribute) and whole.attr in ("loc", "iloc")
                    if not isinstance(made.slice, ast.Tuple | ast.Constant | ast.List):
                        yield getattr(whole, "value", whole) if picks else whole, binding

    def _is_unchanged(self, whole: ast.expr, part: Mention) -> bool:
        program, start = self.program, part.statement
        if self.moves:
            return isinstance(getattr(whole, "ctx", ast.Load()), ast.Load)
        if isinstance(whole, ast.Name) and isinstance(whole.ctx, ast.Store):
            current = program.binding(whole.id, self.at)
            same = current is not None and current.node is whole
        else:
            same = program.means_the_same(whole, self.at)
        kept = part.name == "_" or program.binding(part.name, self.at) is part
        return same and kept and not program.changes(part.name, start, self.at)

    def _name(self, part: Mention) -> str:
        if part.name != "_":
            return part.name
        if self.moves:
            raise Declined("the split throws its training part away")
        if part.node not in self.renamed:
            assert isinstance(part.node, ast.Name)
            stem = "y" if self.program.bound_by(part.statement).index(part) else "X"
            self.renamed[part.node] = self.patch.fresh(f"{stem}_train")
            self.patch.replace(part.node, self.renamed[part.node])
        return self.renamed[part.node]

    def _is_unchanged_by(self, name: str) -> bool:
        """Whether the code from the fit to the split leaves a name alone."""
        home = self.at.scope.home_of(name)
        uses = [*home.bindings.get(name, ()), *home.loads.get(name, ())]
        return not any(self.at.number <= use.statement.number < self.start.number for use in uses)

    def _split_first(self) -> None:
        patch, program, start, at = self.patch, self.program, self.start, self.at
        call = self.split.site.node
        assert isinstance(call, ast.Call)
        given = [*call.args, *(each.value for each in call.keywords)]
        ready = all(program.means_the_same(node, at) for node in given) and start.loops == at.loops
        if not (ready and all(self._is_unchanged_by(b.name) for b in program.bound_by(start))):
            raise Declined("the split comes after the fit, and its tables are not ready before")
        if seeds.depends_on_place(program, call):
            raise Declined(seeds.MOVED)
        maker = patch.imported("sklearn.model_selection.train_test_split", at)
        text = patch.code(start.node, {call.func: maker})
        if len(start.cell.body) == 1:
            patch.replace_statement(start, "# The rows are now split further up, before the fit.")
            patch.insert_before(at, text)
        else:
            patch.insert_before(at, *patch.remove(start), text)


def set_aside_by(score: Score) -> Split | None:
    """The hold-out that gave the rows of a score."""
    splits = [mark for mark in score.features.history if isinstance(mark, Split)]
    held = (s for s in splits if Side(s.cut, 1) in score.rows.sides and s.cut.kind != CutKind.FOLDS)
    return max(held, key=lambda split: split.order, default=None)


def _is_returned(program: Program, split: Statement) -> bool:
    """Whether a function returns the parts of its split as they come."""
    last = split.block[-1]
    if not isinstance(last, ast.Return) or len(split.block) - split.block.index(split.node) > 2:
        return False
    return last is split.node or [b.name for b in program.bound_by(split)] == [
        last_name(item) for item in getattr(last.value, "elts", [])
    ]


def _counts_rows(call: ast.Call) -> bool:
    """As `reshape(100, 1)` does, and `reshape(-1, 1)` does not."""
    return last_name(call) == "reshape" and "-1" not in map(ast.unparse, call.args[:1])
