"""A sampler is taken out where it stands, and resamples the rows that each model is fitted on.

Whatever code lies in between then works on the rows as they were.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Sequence

from leaklint.api import Data, Resample, Train, source_columns
from leaklint.rewrite import (
    Declined,
    Patch,
    Program,
    Statement,
    argument,
    column_names,
    constant,
    is_one_table,
    keyword,
    last_name,
    literal,
    method_call,
    parts,
    spreads,
    walk,
)
from leaklint_rules.queries.evaluations import Evaluation
from leaklint_rules.rewrites import lineage, searches
from leaklint_rules.rewrites.chain import require_shares
from leaklint_rules.rewrites.in_pipeline import Folded, put_before, require_plain_call
from leaklint_rules.rewrites.stages import facts_at
from leaklint_rules.rewrites.training_rows import outermost

_LATER = "# Not resampled yet: that happens where a model is fitted, to its training rows only."
_PER_ROW = ("sample_weight", "groups", "validation_split", "base_margin", "init_score")
_RESHAPES = ("reshape", "expand_dims", "to_categorical", "newaxis", "stack", "tensor", "DMatrix")
# What may leave text or gaps in a column, and the models that would not have raised on those.
_NOT_NUMBERS = frozenset(
    {"log", "log2", "log10", "sqrt", "cut", "qcut", "where", "select", "map", "apply", "astype"}
    | {"shift", "diff", "rolling", "merge", "replace"}
)
_TOLERANT = ("Tree", "Forest", "Hist", "XGB", "LGBM", "CatBoost")
_PARAMETER = "sampler"


def resample_at_fits(
    patch: Patch,
    resample: Resample,
    evaluations: Sequence[Evaluation],
    folded: Callable[[Evaluation], Folded | None],
) -> None:
    """`folded` gives the call in which a library makes an evaluation's folds, if one does."""
    program, found = patch.program, method_call(resample.site.node, "fit_resample", "fit_sample")
    if not (found and resample.step) or spreads(found[1]):
        raise Declined("the call that resamples is not written out")
    step, call = found
    require_shares(resample)
    _require_plain(program, resample, call)
    if not all(e.split and e.split.splitter and e.score for e in evaluations):
        raise Declined("the resampled rows are cut by hand, or no model is fitted on them")
    fits = _Fits(patch, resample, step, _take_out(patch, resample, call))
    validated = {each.use.call: each for e in evaluations if (each := folded(e))}
    for each in validated.values():
        fits.in_pipeline(each)
    trains = [t for t in patch.trace.all(Train) if resample in t.features.history]
    fits.before([train for train in trains if train.site.node not in validated])


def _require_plain(program: Program, resample: Resample, call: ast.Call) -> None:
    if len(facts_at(program, call)) > 1:
        raise Declined("the same sampler also runs on other rows, or with other settings")
    if any(step.kind.endswith(("SMOTENC", "SMOTEN")) for step in parts(resample.step)):
        raise Declined("the sampler picks columns, which later code may rename or reorder")
    if program.mentions("oob_decision_function_"):
        raise Declined("out-of-bag predictions would no longer line up with the training rows")
    models = [t.model for t in program.trace.all(Train) if resample in t.features.history]
    tolerant = program.mentions("Pipeline") or program.mentions("make_pipeline")
    tolerant |= any(word in p.kind for m in models for p in parts(m) for word in _TOLERANT)
    needs_numbers = not any(step.kind.startswith("Random") for step in parts(resample.step))
    for name, values in program.trace.held.items():
        if not any(isinstance(v, Data) and resample in v.history for v in values):
            continue
        if not program.has(name):
            raise Declined("the resampled rows are worked on in another file")
        outer = [node for node in program.ancestors(name) if isinstance(node, ast.expr)]
        if any(last_name(node) in _RESHAPES for node in outer) or any(
            isinstance(node, ast.Subscript) and "None" in ast.unparse(node.slice) for node in outer
        ):
            raise Declined(f"line {name.lineno} gives the rows a shape that no sampler takes")
        if isinstance(program.statement(name).node, ast.Assign) and tolerant and needs_numbers:
            unsure = any(last_name(node) in _NOT_NUMBERS for node in outer)
            if unsure or any(isinstance(getattr(node, "op", None), ast.Div) for node in outer):
                raise Declined(
                    f"line {name.lineno} may leave text or gaps, which a sampler rejects"
                )
        if any(_is_typed_row(node, name) for node in outer):
            raise Declined(f"line {name.lineno} asks for a row that may no longer be there")


def _is_typed_row(node: ast.expr, table: ast.Name) -> bool:
    match node:
        case ast.Subscript(ast.Attribute(inner, "iloc" | "loc") | inner, key) if inner is table:
            number = literal(key.elts[0] if isinstance(key, ast.Tuple) else key)
            return isinstance(number, int) and number > 0
    return False


def _take_out(patch: Patch, resample: Resample, call: ast.Call) -> list[str]:
    """The results were copies with a new index. Returns the comments of a line that is gone."""
    program, at = patch.program, patch.program.statement(call)
    tables = argument(call, 0, "X"), argument(call, 1, "y")
    loads = [reader.node for b in program.bound_by(at) for reader in program.readers(b)]
    picks = (outer for outer in map(program.parent, loads) if isinstance(outer, ast.Subscript))
    if last_name(call) == "fit_sample" and any(not column_names(program, n.slice) for n in picks):
        raise Declined("later code counts on the arrays that `fit_sample` gave")
    texts = []
    for table in tables:
        if table is None:
            raise Declined("the call that resamples is not written out")
        name = next(filter(program.tables, program.free_names(table)), None)
        data = program.table(table) or resample.data
        plain = not (data.row_order.changes or data.rows.sides)
        plain = plain and not (name and lineage.has_labels(program, name))
        text = patch.code(table)
        if data.type.library == "pandas" and not plain and last_name(table) != "values":
            text = f"{patch.operand(table)}.reset_index(drop=True)"
        elif not loads or (any(map(program.mutates, loads)) and not _is_handed_on(program, table)):
            text = f"{patch.operand(table)}.copy()"
        texts.append(text)
    if texts == [binding.name for binding in program.bound_by(at)]:
        return patch.remove(at)
    patch.insert_before(at, _LATER, above_comments=False)
    bare = program.parent(call) is at.node
    patch.replace(call, ", ".join(texts) if bare else f"({', '.join(texts)})")
    return []


def _is_handed_on(program: Program, table: ast.expr) -> bool:
    """Whether the result takes the name of a table that no other name holds."""
    at = program.statement(table)
    again = isinstance(table, ast.Name) and table.id in (b.name for b in program.bound_by(at))
    made = program.assigned(program.binding(last_name(table), at))
    return again and made is not None and not isinstance(made, ast.Name)


class _Fits:
    def __init__(self, patch: Patch, resample: Resample, step: ast.expr, comments: list[str]):
        self.patch, self.program = patch, patch.program
        self.resample, self.step, self.comments = resample, step, comments

    def _insert(self, at: Statement, *lines: str) -> None:
        self.patch.insert_before(at, *self.comments, *lines, above_comments=False)
        self.comments = []

    def in_pipeline(self, folded: Folded) -> None:
        patch, call = self.patch, folded.use.call
        require_plain_call(call)
        if self._other_visits(call):
            raise Declined("the helper that cross-validates is also given other rows")
        self._require_same_labels(folded.use.labels)
        self._insert(self.program.statement(folded.model))
        new = searches.NewSteps(True, only_resample=True)
        put_before(patch, folded, lambda at: (_PARAMETER, self._sampler(at)), "imblearn", new)

    def before(self, trains: Sequence[Train]) -> None:
        """Fits on the same rows, one after the other, share one resampling."""
        program = self.program
        groups: list[list[ast.Call]] = []
        by_call: defaultdict[ast.AST, list[Train]] = defaultdict(list)
        for train in trains:
            self._require_same_labels(train.target)
            by_call[train.site.node].append(train)
        for call in map(self._plain_fit, by_call):
            alike = (group for group in groups if self._same_rows(group[0], call))
            if (group := next(alike, None)) is None:
                groups.append([call])
            else:
                group.append(call)
        for group in groups:
            at = self._place(group[0])
            pair = ", ".join(map(self.patch.code, _rows_of(group[0])))
            names = [self.patch.local(f"{word}_resampled", at) for word in "Xy"]
            if self._other_visits(group[0]):
                sampler = self._handed(by_call[group[0]], program.statement(group[0]))
                text = f"{sampler}.fit_resample({pair}) if {sampler} else ({pair})"
            else:
                text = f"{self._sampler(at)}.{last_name(self.resample.site.node)}({pair})"
            self._insert(at, f"{', '.join(names)} = {text}")
            for call in group:
                for node, name in zip(_rows_of(call), names, strict=True):
                    self.patch.replace(node, name)

    def _plain_fit(self, call: ast.AST) -> ast.Call:
        program = self.program
        if not (isinstance(call, ast.Call) and last_name(call) == "fit") or spreads(call):
            raise Declined("a model is trained on the resampled rows by other means than `fit`")
        if keyword(call, *_PER_ROW) or call.args[2:] or program.is_deferred(call):
            raise Declined(f"the fit on line {call.lineno} is given more than features and labels")
        if not all(is_one_table(program, node) for node in _rows_of(call)):
            raise Declined(f"the fit on line {call.lineno} is given more than features and labels")
        return call

    def _place(self, call: ast.Call) -> Statement:
        """The fit's statement, or a loop over models that it stands in."""
        at = self.program.statement(call)
        loop = outermost(at, [])
        same = all(self.program.means_the_same(node, loop) for node in _rows_of(call))
        return loop if same and isinstance(loop.node, ast.For) else at

    def _same_rows(self, first: ast.Call, call: ast.Call) -> bool:
        program, place = self.program, self._place(first)
        pairs = zip(_rows_of(first), _rows_of(call), strict=True)
        at = program.statement(call)
        return (place.precedes(at) or place.holds(at)) and all(
            ast.dump(a) == ast.dump(b) and program.means_the_same(b, place) for a, b in pairs
        )

    def _other_visits(self, call: ast.AST) -> bool:
        trains = (train for train in self.patch.trace.all(Train) if train.site.node is call)
        return any(self.resample not in train.features.history for train in trains)

    def _require_same_labels(self, labels: Data | None) -> None:
        call = self.resample.site.node
        assert isinstance(call, ast.Call)
        given = argument(call, 1, "y")
        own = self.program.table(given) if isinstance(given, ast.Name) else None
        if labels is None or (own and source_columns(own.marks) != source_columns(labels.marks)):
            raise Declined("a model is fitted on other labels than the sampler")
        if own and own.series and labels.frame and not labels.series:
            raise Declined("the labels have become a table by the time of the fit")

    def _sampler(self, at: Statement) -> str:
        """The user's sampler, or a new one that is set up alike where that is out of reach."""
        program, made = self.program, self.program.resolve(self.step)
        if program.means_the_same(self.step, at):
            return self.patch.code(self.step)
        if isinstance(made, ast.Call) and (dotted := self.patch.origin(made.func)):
            given = [*made.args, *(k.value for k in made.keywords)]
            known = {n: constant(program, n) for node in given for n in program.free_names(node)}
            moved = {n: v for n, v in known.items() if not program.means_the_same(n, at)}
            if None not in moved.values():
                changes: dict[ast.expr, str] = {n: repr(v) for n, v in moved.items()}
                return self.patch.code(
                    made, {made.func: self.patch.imported(dotted, at), **changes}
                )
        raise Declined(f"`{self.patch.code(self.step)}` is out of reach where the model is fitted")

    def _handed(self, trains: Sequence[Train], at: Statement) -> str:
        """A helper that also fits on other rows is told the sampler by the callers that had one."""
        program, function = self.program, at.scope.owner
        calls = {train.site.caller.node for train in trains if train.site.caller}
        visits = [t for t in self.patch.trace.all(Train) if t.site.node is trains[0].site.node]
        others = {t.site.caller.node for t in visits if t.site.caller and t not in trains}
        if not (function and calls) or calls & others:
            raise Declined("one fit is given resampled rows and others in turn")
        used = {node.id for node in walk(function.node) if isinstance(node, ast.Name)}
        name = _PARAMETER if _PARAMETER not in used else self.patch.unused(_PARAMETER)
        self.patch.add_parameter(function, f"{name}=None")
        for call in calls:
            if not (isinstance(call, ast.Call) and program.helper(call) is function):
                raise Declined("the model is fitted in a method, which also gets other rows")
            self.patch.set_keywords(call, {name: self._sampler(program.statement(call))})
        return name


def _rows_of(fit: ast.Call) -> tuple[ast.expr, ast.expr]:
    table, labels = argument(fit, 0, "X", "x"), argument(fit, 1, "y")
    if not (table and labels):
        raise Declined(f"the fit on line {fit.lineno} is not given features and labels")
    return table, labels
