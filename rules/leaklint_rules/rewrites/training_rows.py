"""Names the training rows before the steps that learn, which then read those rows only.

The split is made first, on row numbers, so every table keeps its rows, columns and type.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePath

from leaklint.api import CutKind, Data, Learn, Side, Site, Split, list_marks
from leaklint.rewrite import (
    Declined,
    Patch,
    Program,
    Statement,
    indexing,
    keyword,
    last_name,
    literal,
    method_call,
    root_name,
    spreads,
)
from leaklint_rules.queries.evaluations import Evaluation, first_of_each
from leaklint_rules.rewrites import filters, seeds
from leaklint_rules.rewrites.alignment import ROWS_CHANGE, Alignment
from leaklint_rules.rewrites.earlier import Earlier
from leaklint_rules.rewrites.narrowing import narrow
from leaklint_rules.rewrites.views import View, site_of

_SPLIT = "sklearn.model_selection.train_test_split"
_SAME_SEED = "# The split below has the same seed, so these are its training rows."
_MANY_WAYS = "its result is split in more than one way"
# How many statements before the first step are searched for a table with the rows to be split.
_REACH = 300
_TRIES = 4


@dataclass(frozen=True)
class Named:
    """The numbers of some rows, and how many calls deep their name is known."""

    view: View
    depth: int


def restrict(
    patch: Patch, learns: Sequence[Learn], evaluations: Sequence[Evaluation], *, array: bool = False
) -> Named:
    named = name_training_rows(patch, learns, evaluations, array=array)
    narrow_all(learns, named)
    named.view.alignment.finish(patch)
    return named


def narrow_all(learns: Sequence[Learn], named: Named) -> None:
    done: set[ast.AST] = set()
    for learn in learns:
        view = named.view.at(learn, named.depth)
        if site_of(learn).node not in done:
            done.add(site_of(learn).node)
            narrow(learn, view)


def name_training_rows(
    patch: Patch, learns: Sequence[Learn], evaluations: Sequence[Evaluation], *, array: bool = False
) -> Named:
    """With `array`, the numbers are a NumPy array."""
    if not all(evaluation.split for evaluation in evaluations):
        raise Declined("it is not known where the training rows are parted from the others")
    narrowest = max(evaluations, key=lambda e: len(_hold_outs(e, evaluations)))
    splits = _hold_outs(narrowest, evaluations)
    cuts = {split.cut for split in splits}
    if not splits or any(e.split and e.split.cut not in cuts for e in evaluations):
        raise Declined(_MANY_WAYS)
    twins = {e.split.site.node: e.split for e in evaluations if e.split}
    return name_rows(patch, learns, splits, list(twins.values()), array=array)


def _hold_outs(evaluation: Evaluation, everyone: Sequence[Evaluation]) -> list[Split]:
    """The splits that lead to the training rows, as for a test and then a validation part."""
    training, scored = evaluation.training, {e.split.cut for e in everyone if e.split}
    found = {
        split.cut: split
        for split in reversed(list_marks(Split, training.history))
        if split.cut in scored or split.splitter == "train_test_split"
        if split.cut.kind != CutKind.FOLDS
        if Side(split.cut, 0) in training.rows.sides or split.splitter is None
    }
    own = evaluation.split
    assert own
    found[own.cut] = found.get(own.cut, own) if own.splitter is None else own
    ordered = sorted(found.values(), key=lambda split: len(split.data.rows.sides))
    return [split for split in ordered if len(split.data.rows.sides) <= len(own.data.rows.sides)]


def name_rows(
    patch: Patch,
    learns: Sequence[Learn],
    splits: Sequence[Split],
    twins: Sequence[Split] = (),
    *,
    table: Data | None = None,
    array: bool = False,
    readers: Sequence[Site] = (),
) -> Named:
    """Number the rows of `table`, or those left on the training side of each split in turn.

    `twins` are all the places that make the same cuts. `readers` must see the name too.
    """
    program, first = patch.program, min(learns, key=lambda learn: learn.order)
    splits = [split for split in splits if not any(s.cut is split.cut for s in first.rows.sides)]
    if not (splits or table):
        raise Declined("the step runs on each part of the split on its own")
    alignment = Alignment(program)
    if splits and (earlier := _drawn_before(program, splits[-1], first)):
        return _by_earlier_split(patch, alignment, first, earlier)
    wanted = _table_of(program, splits[0]) if splits else table
    assert wanted
    for twin in twins:
        same = next((split for split in splits if split.cut is twin.cut), twin)
        if not alignment.same_rows(_table_of(program, twin), _table_of(program, same)):
            raise Declined(ROWS_CHANGE)
    reasons = []
    for start, depth, sites in _starts(patch, alignment, learns, splits, wanted, readers):
        try:
            rows = _Draw(start, alignment, sites, splits, twins, array).write()
        except Declined as reason:
            reasons.append(reason)
            continue
        return Named(View(patch, alignment, start.data if sites else wanted, rows), depth)
    raise reasons[0] if reasons else Declined(ROWS_CHANGE)


def _table_of(program: Program, split: Split) -> Data:
    """The table that is split, also where its row numbers stand for it."""
    node = split.site.node
    if split.data.positions and isinstance(node, ast.Call) and node.args:
        # Row numbers do not know which rows were dropped, but the labels beside them do.
        given = (program.resolve(node.args[0]), *node.args[1:])
        names = (name for each in given for name in program.free_names(each))
        tables = (t for t in map(program.table, names) if t and not t.positions)
        return next((table for table in tables if table.rows == split.data.rows), split.data)
    return split.data


def shared_depth(program: Program, sites: Sequence[Site]) -> int:
    """How many calls all of these places are reached through."""
    paths = [[step.node for step in program.path(site)[:-1]] for site in sites]
    same = [len(set(calls)) == 1 for calls in zip(*paths, strict=False)]
    return [*same, False].index(False)


def outermost(inner: Statement, apart_from: Sequence[Statement]) -> Statement:
    """The largest statement around `inner`, in its scope, that holds none of the others."""
    while (outer := inner.outer) and outer.scope is inner.scope:
        if any(map(outer.holds, apart_from)):
            break
        inner = outer
    return inner


def _starts(
    patch: Patch,
    alignment: Alignment,
    learns: Sequence[Learn],
    splits: Sequence[Split],
    wanted: Data,
    readers: Sequence[Site],
) -> Iterator[tuple[Earlier, int, list[Site]]]:
    """Places before the steps where a table has the rows to be split, and the filters to come."""
    program, sites = patch.program, [learn.site for learn in learns]
    common = shared_depth(program, [*sites, *readers, *(split.site for split in splits)])
    for depth in range(common, shared_depth(program, sites) + 1):
        steps = [program.statement(program.path(site)[depth].node) for site in sites]
        ends = [program.path(split.site)[depth].node for split in splits if depth == common]
        first = min(steps, key=lambda statement: statement.number)
        anchor = outermost(first, list(map(program.statement, ends)))
        if not all(anchor.holds(step) or anchor.precedes(step) for step in steps):
            raise Declined("the step does not always run before the split")
        tables = first_of_each(_tables_at(program, anchor), lambda each: (each[0], each[1].id))
        same = [each for each in tables if alignment.same_rows(each[2], wanted)]
        for at, name, data in same[:_TRIES]:
            yield Earlier(patch, at, name, data, name.id), depth, []
        wider = [each for each in tables if each[0] is anchor and not each[2].series]
        for at, name, data in [] if same else wider[:_TRIES]:
            with suppress(Declined):
                between = filters.filters_between(alignment, data, wanted)
                yield Earlier(patch, at, name, data, name.id), depth, between


def _tables_at(program: Program, anchor: Statement) -> Iterator[tuple[Statement, ast.Name, Data]]:
    """The tables that `anchor` and the statements before it read, and the latest place for each."""
    before = program.statements[max(anchor.number - _REACH, 0) : anchor.number]
    inside = program.statements[anchor.number : anchor.last + 1]
    for statement in (*inside, *reversed(before)):
        if statement.scope is not anchor.scope:
            continue
        if not (anchor.holds(statement) or statement.precedes(anchor)):
            continue
        for name in program.loads_in(statement):
            data = program.table(name)
            if data is None or data.positions or data.single or data.transposed:
                continue
            early, late = sorted((statement, anchor), key=lambda each: each.number)
            same = program.bindings(name.id, statement) == program.bindings(name.id, anchor)
            since = program.statements[early.number - 1] if early.number else early
            untouched = same and not program.changes(name.id, since, late)
            if (
                untouched
                or statement is anchor
                or (same and anchor.holds(statement) and _only_stores(program, name, since, late))
            ):
                yield anchor, name, data
            elif statement.precedes(anchor):
                yield statement, name, data
            elif _is_first_reader(program, name, anchor):
                yield anchor, name, program.tables(name)[0]


def _is_first_reader(program: Program, name: ast.Name, loop: Statement) -> bool:
    """Whether the first turn of a loop reads here the table that the loop starts with."""
    at = program.statement(name)
    mentions = [*program.loads(name.id, at), *program.bindings(name.id, at)]
    return not any(loop.number <= each.statement.number < at.number for each in mentions)


def _only_stores(program: Program, name: ast.Name, start: Statement, end: Statement) -> bool:
    changes = program.changes(name.id, start, end)
    return all(isinstance(program.parent(change.node), ast.Subscript) for change in changes)


@dataclass
class _Draw:
    """Writes the statements that name the rows, and makes the splits agree with them."""

    start: Earlier
    alignment: Alignment
    filters: list[Site]
    splits: Sequence[Split]
    twins: Sequence[Split]
    array: bool

    def write(self) -> str:
        patch, start, anchor = self.start.patch, self.start, self.start.anchor
        if self.splits and self.splits[-1].splitter is None:
            if self.filters or self.splits[1:] or self.array:
                raise Declined(_MANY_WAYS)
            return self._by_hand(self.splits[0])
        if any(split.splitter != "train_test_split" for split in self.splits):
            raise Declined("the rows are split by code that cannot be run earlier")
        lines: list[str] = []
        if self.filters and (first := filters.first_rows(start, self.filters)):
            start, self.filters = first, []
        numbers = f"range({start.count})"
        if self.filters:
            kept = patch.unused("kept")
            lines = filters.kept_rows(start, self.filters, kept)
            start, numbers = replace(start, text=kept), f"{kept}.index"
        if not (self.splits or self.filters):
            return ""
        if not self.splits:
            patch.insert_before(anchor, "# The rows that are left further down.", *lines)
            patch.fresh(start.text)
            return numbers
        train, test = patch.spare_group(anchor, "train_rows", "test_rows")
        picked = self._picks(train, test)
        added = {} if picked else self._seeds()
        start = replace(start, exact=not picked)
        settings = [self._settings(start, split, train, added) for split in self.splits]
        # From here on, nothing declines.
        patch.take(train, test)
        if self.filters:
            patch.fresh(start.text)
        elif self.array:
            numbers = f"{patch.imported('numpy', anchor)}.arange({start.count})"
        comment = _SAME_SEED
        if picked:
            comment = "# Split first, so that what follows learns from the training rows only."
            patch.replace_statement(patch.program.statement(self.splits[0].site.node), *picked)
        self.alignment.seeds |= added
        maker = self._maker()
        for given in settings:
            left = f"{train}, {test if picked else '_'}"
            lines.append(patch.call(f"{left} = {maker}", [numbers, *given], anchor))
            numbers = train
        if (path := self.splits[0].site.cell.path) != anchor.cell.path:
            comment = comment.replace("below", f"in {PurePath(path).name}")
        patch.insert_before(anchor, comment, *lines)
        return train

    def _maker(self) -> str:
        patch, call = self.start.patch, self.splits[0].site.node
        assert isinstance(call, ast.Call)
        if patch.program.means_the_same(call.func, self.start.anchor):
            return patch.code(call.func)
        return patch.imported(patch.origin(call.func) or _SPLIT, self.start.anchor)

    def _calls(self) -> list[ast.Call]:
        nodes = dict.fromkeys(split.site.node for split in (*self.splits, *self.twins))
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        if len(calls) < len(nodes) or any(map(spreads, calls)):
            raise Declined("the arguments of the split are not written out")
        return calls

    def _picks(self, train: str, test: str) -> list[str]:
        """The split's own statement can go if it runs once each time that the rows are drawn."""
        patch, anchor, calls = self.start.patch, self.start.anchor, self._calls()
        program, at = patch.program, patch.program.statement(calls[0])
        once = (
            anchor.precedes(at) and anchor.loops == at.loops and not program.is_deferred(calls[0])
        )
        if calls[1:] or self.filters or self.array or not once or self.splits[0].data.positions:
            return []
        named = all(isinstance(given, ast.Name) for given in calls[0].args)
        unmovable = (
            seeds.depends_on_place(program, calls[0])
            and seeds.global_seed(program, calls[0]) is None
        )
        if unmovable or (not named and seeds.is_repeatable(program, calls[0])):
            return []
        return picks(patch, self.splits[0], train, test)

    def _seeds(self) -> dict[ast.Call, int]:
        """The splits that are given a seed, so that their rows can be told in advance."""
        program, added = self.start.patch.program, {}
        for call in self._calls():
            if seeds.is_repeatable(program, call):
                continue
            if (seed := seeds.global_seed(program, call)) is not None:
                added[call] = seed
                continue
            if seeds.depends_on_place(program, call):
                raise Declined(seeds.MOVED)
            for given in filter(None, (keyword(call, "random_state"), keyword(call, "shuffle"))):
                if given.arg == "random_state" or not isinstance(given.value, ast.Constant):
                    code = self.start.patch.code(given.value)
                    raise Declined(f"it is not known that `{code}` gives the same rows each time")
            at = program.statement(call)
            if at.loops or at.scope is not self.start.anchor.scope:
                raise Declined("the split has no seed, so its rows cannot be told in advance")
            added[call] = 0
        return added

    def _settings(
        self, start: Earlier, split: Split, rows: str, added: dict[ast.Call, int]
    ) -> list[str]:
        program, call = start.patch.program, split.site.node
        assert isinstance(call, ast.Call)
        found = []
        for given in call.keywords:
            if program.means_the_same(given.value, start.anchor):
                found.append(start.patch.code(given))
            elif given.arg == "stratify" and split is not self.splits[0]:
                found.append(f"stratify={self._inner_labels(start, given.value, rows)}")
            else:
                found.append(f"{given.arg}={start.spell(given.value, split.site)}")
        seed = added.get(call, seeds.global_seed(program, call))
        if seed is not None and not keyword(call, "random_state"):
            found.append(f"random_state={seed}")
        return found

    def _inner_labels(self, start: Earlier, node: ast.expr, rows: str) -> str:
        """The labels of a second split are a part that the first one gave."""
        program, outer = start.patch.program, self.splits[0].site
        binding = program.binding(last_name(node), program.statement(node))
        pair = program.parent(binding.node) if binding else None
        made = binding and binding.statement.node is outer.statement and len(self.splits) == 2
        if not (binding and made and isinstance(pair, ast.Tuple) and isinstance(node, ast.Name)):
            raise start.unknown(node)
        assert isinstance(outer.node, ast.Call) and isinstance(binding.node, ast.Name)
        whole = outer.node.args[pair.elts.index(binding.node) // 2]
        how = indexing(program, whole, program.table(root_name(whole)))
        if (
            how is None
            or self.filters
            or program.changes(node.id, binding.statement, program.statement(node))
        ):
            raise start.unknown(node)
        return f"{start.spell(whole, outer)}{'.iloc' * (how == 'iloc')}[{rows}]"

    def _by_hand(self, split: Split) -> str:
        """The training rows are those before a bound, or those for which a condition holds."""
        start, patch, node = self.start, self.start.patch, split.site.node
        program = patch.program
        if (sample := method_call(node, "sample")) and start.data.frame:
            return self._sampled(split, sample[1])
        rows = node.slice if isinstance(node, ast.Subscript) else None
        rows = rows.elts[0] if isinstance(rows, ast.Tuple) else rows
        if isinstance(rows, ast.Slice) and isinstance(node, ast.Subscript):
            first = literal(rows.lower or ast.Constant(0)) == 0 and not rows.step
            if not (rows.upper and first) or last_name(node.value) == "loc":
                raise Declined("the training rows are not simply the first ones")
            return f":{self._bound(rows.upper, split.site)}"
        if rows is None or split.cut.kind not in (CutKind.THRESHOLD, CutKind.EQUALITY):
            raise Declined("the rows are split by code that cannot be run earlier")
        if not isinstance(program.resolve(rows), ast.Compare | ast.UnaryOp):
            raise Declined("the rows are split by code that cannot be run earlier")
        mask = start.spell(rows, split.site)
        name = patch.fresh("train_rows")
        patch.insert_before(
            start.anchor,
            "# These are the training rows of the split below.",
            f"{name} = {patch.imported('numpy', start.anchor)}.flatnonzero({mask})",
        )
        return name

    def _sampled(self, split: Split, call: ast.Call) -> str:
        """One seed draws the same positions from any table of one length."""
        start, patch = self.start, self.start.patch
        if not seeds.is_repeatable(patch.program, call) or keyword(call, "weights", "replace"):
            raise Declined("the split has no seed, so its rows cannot be told in advance")
        given = [start.spell(value, split.site) for value in call.args]
        given += [f"{k.arg}={start.spell(k.value, split.site)}" for k in call.keywords]
        name = patch.fresh("train_rows")
        drawn = f"{start.text}.reset_index(drop=True).sample({', '.join(given)}).index"
        patch.insert_before(start.anchor, _SAME_SEED, f"{name} = {drawn}")
        return name

    def _bound(self, bound: ast.expr, site: Site) -> str:
        """A bound such as `n = int(len(table) * 0.8)` is moved up."""
        start, patch = self.start, self.start.patch
        program, anchor = patch.program, start.anchor
        if program.means_the_same(bound, anchor):
            return patch.code(bound)
        made = program.resolve(bound)
        text, definition = start.spell(made, site), program.statement(made)
        if isinstance(bound, ast.Name) and program.parent(made) is definition.node:
            loads = program.loads(bound.id, anchor)
            used = any(anchor.number <= n.statement.number <= definition.number for n in loads)
            same = program.bindings(bound.id, anchor) == program.bindings(bound.id, definition)
            if same and not used and anchor.precedes(definition):
                comments = patch.remove(definition, with_comments=False)
                patch.insert_before(anchor, *comments, f"{bound.id} = {text}")
                return bound.id
        name = patch.fresh("train_size")
        patch.insert_before(anchor, f"{name} = {text}")
        return name


def picks(patch: Patch, split: Split, train: str, test: str) -> list[str]:
    """The statements that take the place of the split, if its parts can be picked by number."""
    program, call = patch.program, split.site.node
    assert isinstance(call, ast.Call)
    match split.site.statement:
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=value) if value is call:
            parts = [patch.code(target) for target in targets]
        case _:
            return []
    known = [split.data, split.target, *map(program.table, call.args[2:])]
    lines = []
    for number, (node, data) in enumerate(zip(call.args, known, strict=False)):
        how = indexing(program, node, data)
        rebound = {name.id for name in program.free_names(node)} & set(parts[: 2 * number])
        if how is None or rebound or len(parts) != 2 * len(call.args):
            return []
        if data and data.container == "sparse" and program.mentions("hstack"):
            return []
        whole = patch.operand(node) + (".iloc" if how == "iloc" else "")
        first, second = parts[2 * number : 2 * number + 2]
        line = f"{first}, {second} = {whole}[{train}], {whole}[{test}]"
        long = len(line) > 90
        lines += [f"{first} = {whole}[{train}]", f"{second} = {whole}[{test}]"] if long else [line]
        if long and first in {name.id for name in program.free_names(node)}:
            return []
    return lines


def _drawn_before(program: Program, split: Split, learn: Learn) -> Split | None:
    drawn = (s for s in program.trace.all(Split) if s.cut is split.cut and s.order < learn.order)
    return next((s for s in drawn if s.data.positions or s.site.node is split.site.node), None)


@dataclass(frozen=True)
class _NamedParts(View):
    """The training part has a name already: `parts` gives it for each table that was split."""

    parts: tuple[tuple[ast.expr, str], ...] = ()

    def picked(self, node: ast.expr, data: Data) -> str:
        program, root = self.patch.program, root_name(node)
        alone = sum(bool(program.tables(name)) for name in program.free_names(node)) == 1
        for given, part in self.parts:
            same = root and isinstance(given, ast.Name) and given.id == root.id
            if root and same and alone and program.means_the_same(given, program.statement(node)):
                return self.patch.code(node, {root: part})
        raise Declined("the step reads another table than the one that was split")


def _by_earlier_split(patch: Patch, alignment: Alignment, learn: Learn, split: Split) -> Named:
    """The rows were split before the step, which then read the whole table all the same."""
    program, call = patch.program, split.site.node
    depth = shared_depth(program, [learn.site, split.site])
    start, at = program.statement(call), program.statement(program.path(learn.site)[depth].node)
    match start.node:
        case ast.Assign(targets=[ast.Tuple(elts=targets)]) if start.precedes(at):
            parts = [target.id if isinstance(target, ast.Name) else "" for target in targets[::2]]
        case _:
            raise Declined("the training part is out of reach at this step")
    assert isinstance(call, ast.Call)
    for part in parts:
        binding = program.binding(part, at)
        if not binding or binding.statement is not start or program.changes(part, start, at):
            raise Declined("the training part has changed by the time of this step")
    base = _table_of(program, split)
    if split.data.positions and last_name(program.resolve(call.args[0])) in ("range", "arange"):
        return Named(View(patch, alignment, base, parts[0]), depth)
    if split.data.positions or at is not program.statement(learn.site.node):
        raise Declined("the training part is out of reach at this step")
    return Named(
        _NamedParts(patch, alignment, base, "", tuple(zip(call.args, parts, strict=False))), depth
    )
