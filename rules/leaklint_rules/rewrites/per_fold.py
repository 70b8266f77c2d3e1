"""Runs the user's own lines once for each fold, learning from its training rows only.

The lines become a function of the training rows' numbers. A loop over folds or a hold-out calls it
itself, and for `cross_val_score` or a search a small transformer does.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from leaklint.api import (
    Container,
    Data,
    Learn,
    Prediction,
    Side,
    Site,
    Split,
    Statistic,
    ValueKind,
    list_marks,
)
from leaklint.rewrite import (
    Declined,
    Mention,
    Patch,
    Program,
    Statement,
    column_names,
    indexing,
    indexing_of,
    last_name,
    literal,
    trailing_comment,
)
from leaklint_rules.queries.evaluations import Evaluation
from leaklint_rules.queries.learning import LeakKind, leaks
from leaklint_rules.rewrites import hazards, searches, seeds, slices, training_rows
from leaklint_rules.rewrites.alignment import ROWS_CHANGE, Alignment
from leaklint_rules.rewrites.builders import Handing, handing
from leaklint_rules.rewrites.in_pipeline import (
    Folded,
    check_helpers,
    own_pipeline,
    put_before,
    require_plain_call,
)
from leaklint_rules.rewrites.narrowing import narrow
from leaklint_rules.rewrites.picked_rows import Picked
from leaklint_rules.rewrites.slices import CodeSlice, effects
from leaklint_rules.rewrites.training_rows import Named, outermost
from leaklint_rules.rewrites.views import Copy, View, site_of

# A reader would not check more lines than these against the ones that they repeat.
MAX_LINES = 80
_TRANSFORMER = "FeaturesPerFold"
_METHODS = '''"""Turns row numbers into features that are learned from the training rows."""

def __init__(self, build):
    self.build = build

def fit(self, rows, y=None):
    self.features_ = self.build(rows)
    return self

def transform(self, rows):
    return {picked}[rows]'''


@dataclass
class Consumer:
    """A call or a loop that makes folds, a call of `train_test_split`, or a hold-out by hand."""

    site: Site
    split: Split | None
    data: Data
    folded: Folded | None = None
    loop: Statement | None = None
    rows: str = ""
    """A loop's name for the training rows."""
    roots: list[ast.Name] = field(default_factory=list)
    """The names that bring learned values to it, in the scope of the steps."""
    handing: Handing | None = None
    picked: Picked | None = None

    @property
    def is_hold_out(self) -> bool:
        return not (self.folded or self.loop or self.picked)

    @property
    def call(self) -> ast.AST:
        """What has to be told about the function that builds the features."""
        return self.handing.call if self.handing else self.site.node


def of_loop(program: Program, evaluation: Evaluation) -> Consumer:
    split, score = evaluation.split, evaluation.score
    assert split
    inside = program.path(score.train.site) if score else []
    for site in inside:
        for loop in program.statement(site.node).loops:
            names = fold_names(loop.node)
            loads = program.loads(names[0], loop) if names else []
            tables = (t for n in loads if loop.holds(n.statement) for t in program.tables(n.node))
            if names and any(t.positions and Side(split.cut, 0) in t.rows.sides for t in tables):
                data = evaluation.training
                before = data._replace(rows=split.data.rows)
                at = site._replace(node=loop.node, statement=loop.node)
                return Consumer(
                    at, split, before if split.data.positions else split.data, None, loop, names[0]
                )
    raise Declined("no loop that takes the folds' row numbers is in sight")


def fold_names(loop: ast.stmt) -> tuple[str, str] | None:
    """The names of the training and the held-out row numbers in a loop's header."""
    if not isinstance(loop, ast.For):
        return None
    match loop.target:
        case ast.Tuple(elts=[ast.Name(), ast.Tuple(elts=[ast.Name(id=train), ast.Name(id=test)])]):
            return train, test
        case ast.Tuple(elts=[ast.Name(id=train), ast.Name(id=test)]):
            return None if last_name(loop.iter) == "enumerate" else (train, test)
    return None


class Replay:
    """One fix. `outer` names the training rows of a hold-out that is mended in place."""

    def __init__(self, patch: Patch, learns: Sequence[Learn], outer: Named | None) -> None:
        self.patch, self.program, self.learns = patch, patch.program, learns
        self.outer, self.keeps_lines = outer, outer is not None
        self.alignment = Alignment(self.program)
        self.replaced: set[ast.AST] = set()
        """The loads that no longer need what the original lines make."""
        self.raw: dict[tuple[str, Statement], str] = {}
        self.classes: dict[str, str] = {}
        self.depth = 0
        self.hold_outs: list[Consumer] = []
        self.builders: dict[Statement, str] = {}
        """The parameter through which each helper is handed a function that builds features."""

    def write(self, consumers: Sequence[Consumer], evaluations: Sequence[Evaluation]) -> None:
        patch, program = self.patch, self.program
        sites = [*(learn.site for learn in self.learns), *(each.site for each in consumers)]
        self.depth = training_rows.shared_depth(program, sites)
        consumers = sorted(consumers, key=lambda each: self._at(each.site).number)
        last = self._at(consumers[-1].site)
        check_helpers(patch, [each.folded for each in consumers if each.folded])
        groups: dict[object, tuple[CodeSlice, list[Learn], list[Consumer]]] = {}
        self.hold_outs = [each for each in consumers if each.is_hold_out]
        for each in consumers:
            learns = self._find_roots(each)
            if each.is_hold_out:
                self._take_along(each, learns)
            found = slices.slice_to(
                program, learns, self.depth, each.roots, self._at(each.site), last
            )
            key = found.statements, self._result(each)
            groups.setdefault(key, (found, learns, []))[2].append(each)
        if any(_shares_call(a, b) for *_, a in groups.values() for *_, b in groups.values()):
            raise Declined("one helper cross-validates several tables")
        lines = sum(_length(unit) for found, _, _ in groups.values() for unit in found.statements)
        if lines > MAX_LINES:
            raise Declined(f"{lines} lines would have to run again for each fold")
        for _, learns, own in groups.values():
            for each in own:
                self.replaced.update(self._replaced_by(each))
                self._check(each, learns)
        dead = set() if self.keeps_lines else self._dead([found for found, _, _ in groups.values()])
        self._doubt_repeats({u for found, _, _ in groups.values() for u in found.statements} - dead)
        written: set[ast.AST] = set()
        for found, learns, own in groups.values():
            name = self._function(found, learns, own, dead, evaluations)
            for each in {(each.site.node, each.call): each for each in own}.values():
                builder = self._hand(each, name, consumers) if each.handing else name
                if each.handing and each.site.node in written:
                    continue
                written.add(each.site.node)
                if each.loop:
                    self._call_in_loop(each, builder)
                elif each.folded:
                    self._wrap(each, builder, learns)
                elif each.picked:
                    self._call_at_parts(each.picked, builder)
                else:
                    self._call_at_split(each, builder, learns)
        for unit in dead:
            self._remove(unit, [found for found, _, _ in groups.values()])
        self.alignment.finish(patch, dead)

    def _doubt_repeats(self, copied: set[Statement]) -> None:
        """A line that leaks and is not mended here would stand in the file twice."""
        program = self.program
        found = (*leaks(program.trace, LeakKind.LEARNED), *leaks(program.trace, LeakKind.TARGET))
        for leak in found:
            node = leak.learn.site.node
            left = leak.learn not in self.learns and program.has(node)
            if left and any(unit.holds(program.statement(node)) for unit in copied):
                self.patch.doubt(f"it would repeat the leak on line {node.lineno}")

    def _at(self, site: Site) -> Statement:
        return self.program.statement(self.program.path(site)[self.depth].node)

    def _find_roots(self, each: Consumer) -> list[Learn]:
        """Note the names that bring learned values to the folds. Returns what was learned."""
        program, scope = self.program, self._at(each.site).scope
        if each.loop:
            inside = program.statements[each.loop.number + 1 : each.loop.last + 1]
            each.roots = [
                name
                for statement in inside
                for name in program.loads_in(statement)
                if self._learned_in(name) and not self._is_other_data(name, each)
                if not any(
                    each.loop.holds(b.statement) for b in program.bindings(name.id, statement)
                )
            ]
        elif each.folded:
            each.roots = list(program.free_names(each.folded.use.table))
        elif each.picked:
            each.roots = list(each.picked.loads)
            if _shaping(self.learns) or each.picked.at is not self._at(each.site):
                raise Declined("the rows are split by code that cannot be run earlier")
        else:
            assert isinstance(each.site.node, ast.Call)
            split = (name for given in each.site.node.args for name in program.free_names(given))
            each.roots = list(filter(self._learned_in, split))
        if any(
            program.statement(n).scope.home_of(n.id) is not scope.home_of(n.id) for n in each.roots
        ):
            call, at = program.path(each.site)[self.depth].node, program.statement(each.site.node)
            each.handing = handing(program, call, each.loop or at, each.roots, self._learned_in)
            passed = each.handing.given.values()
            each.roots = [name for given in passed for name in program.free_names(given)]
        reached = {learn for name in each.roots for learn in self._learned_in(name)}
        if not reached:
            raise Declined("the step's result reaches the folds by a way that was not followed")
        return [learn for learn in self.learns if learn in reached]

    def _is_other_data(self, name: ast.Name, each: Consumer) -> bool:
        """Rows that are only predicted may keep the encodings that all labelled rows gave."""
        tables = self.program.tables(name)
        apart = all(
            t.rows.sources.isdisjoint(each.data.rows.sources) and not t.rows.source.aggregate
            for t in tables
        )
        own = self.program.table(name)
        return apart and bool(own and own.frame and not own.series) and not _shaping(self.learns)

    def _take_along(self, each: Consumer, learns: Sequence[Learn]) -> None:
        """Code after a hold-out must see the steps, and what they made, as its model did."""
        program, at, shaping = self.program, self._at(each.site), _shaping(learns)
        parts = {other.split for other in self.hold_outs}
        predicted = (p.features for p in program.trace.all(Prediction))
        whole = {
            mark for table in predicted if parts.isdisjoint(table.history) for mark in table.marks
        }
        # Scaled or filled columns stay what they were, for all but a model.
        shaping = [x for x in shaping if x in whole or not _keeps_columns(x)]
        splits = {self._at(other.site) for other in self.hold_outs}
        made: set[Mention] = set()

        def is_shaped(name: ast.Name, statement: Statement) -> bool:
            """Whether a name holds such a step, or what was made from one before any split."""
            tables, bindings = program.tables(name), program.bindings(name.id, statement)
            if any(parts & t.history or list_marks(Prediction, t.marks) for t in tables):
                return False
            learned = not self._learned_in(name).isdisjoint(shaping) and not any(
                value.is_estimator and all(x.step is not value for x in shaping)
                for value in program.described(name)
            )
            return learned or not made.isdisjoint(bindings)

        for statement in program.statements if shaping else ():
            loads = [] if statement in splits else program.loads_in(statement)
            names = [n for n in loads if statement.scope.home_of(n.id) is at.scope]
            names = [name for name in names if is_shaped(name, statement)]
            if statement.number <= at.last:
                made.update(program.bound_by(statement) if names else ())
                continue
            for name in names:
                if any(
                    b.statement.number < at.number for b in program.bindings(name.id, statement)
                ):
                    if self.hold_outs[1:] or not self._rebinds(each, [name]):
                        raise Declined(f"later code needs `{name.id}` as all the rows made it")
                    each.roots.append(name)

    def _rebinds(self, each: Consumer, names: Sequence[ast.Name]) -> bool:
        """Whether a hold-out can give new values to names, with no other name left on the old."""
        program, ids = self.program, {name.id for name in names}
        aliases = {n.id for s in program.statements for n in slices.aliased(program, s)}
        here = program.statement(each.site.node) is self._at(each.site)
        return here and ids.isdisjoint(aliases) and not program.is_marimo

    def _replaced_by(self, each: Consumer) -> list[ast.AST]:
        """The loads that will get their table from the new function."""
        if each.picked:
            return []  # The table still tells which rows are picked.
        if each.handing or not each.is_hold_out:
            return [] if each.handing else list(each.roots)
        program, at = self.program, self._at(each.site)
        counted = program.free_names(self._counted(each))
        later = (n for root in each.roots for n in program.loads(root.id, at))
        rebound = [n.node for n in later if at.precedes(n.statement)]
        found = [root for root in each.roots if root not in counted]
        return [*found, *rebound] if self._rebinds(each, each.roots) else [*found]

    def _counted(self, each: Consumer) -> ast.expr:
        """The table that tells how many rows a hold-out splits: one that is raw, if any is."""
        assert isinstance(each.site.node, ast.Call)
        tables, names = each.site.node.args, self.program.free_names
        return next((t for t in tables if not any(map(self._learned_in, names(t)))), tables[-1])

    def _learned_in(self, name: ast.Name) -> set[Learn]:
        program, parent = self.program, self.program.parent(name)
        marks = [value.marks for value in program.values(name)]
        if isinstance(parent, ast.Subscript) and (keys := column_names(program, parent.slice)):
            marks = [t.marks_of(key) for t in program.tables(name) for key in keys] or marks
        steps = program.described(name)
        return {x for x in self.learns if x.step in steps or any(x in found for found in marks)}

    def _result(self, each: Consumer) -> str:
        if each.handing:
            return ", ".join(map(self.patch.code, each.handing.given.values()))
        if each.folded:
            return self.patch.code(each.folded.use.table)
        return ", ".join(dict.fromkeys(name.id for name in each.roots))

    def _check(self, each: Consumer, learns: Sequence[Learn]) -> None:
        program = self.program
        if each.folded:
            require_plain_call(each.folded.use.call)
            if any(len({t.rows for t in program.tables(name)}) > 1 for name in each.roots):
                raise Declined("one helper cross-validates several tables")
            if not (each.folded.helper and each.folded.helper.fits):
                return
        elif each.is_hold_out:
            return
        elif changed := next(filter(program.mutates, _loads_of(each)), None):
            raise Declined(f"`{changed.id}` is changed inside the loop")
        shaping = _shaping(learns)
        for prediction in program.trace.all(Prediction) if shaping else ():
            if prediction.train and not set(shaping).isdisjoint(prediction.features.marks):
                made, used = (self._within(each, f.site) for f in (prediction.train, prediction))
                if made and not used:
                    raise Declined("a fold's model is later given a table that all rows prepared")

    def _within(self, each: Consumer, site: Site) -> bool:
        outer = each.loop or self._at(each.site)
        path = self.program.path(site.within(self.program.trace.document.path))
        return any(outer.holds(self.program.statement(step.node)) for step in path)

    def _function(
        self,
        found: CodeSlice,
        learns: Sequence[Learn],
        consumers: Sequence[Consumer],
        dead: set[Statement],
        evaluations: Sequence[Evaluation],
    ) -> str:
        patch, program, fork = self.patch, self.program, self.patch.fork()
        rows = patch.unused("train_rows")
        rows = rows if rows == "train_rows" else patch.unused("fold_rows")
        refitted = partial(self._is_refitted, found, consumers)
        hazards.check(fork, learns, evaluations, refitted)
        views = _Views(self, fork, consumers, rows)
        done: set[ast.AST] = set()
        for learn in learns:
            view = views.of(learn).at(learn, self.depth)
            if site_of(learn).node not in done:
                done.add(site_of(learn).node)
                narrow(learn, replace(view, copy=Copy(found.statements, refitted)))
        self.alignment.finish(fork)
        for unit, kept in found.parts.items():
            pairs = slices.paired(unit)
            if len(kept) < len(pairs):
                fork.replace(unit.node, self._assignment(pairs, kept))
        texts = patch.copies(fork, found.statements)
        for number, unit in enumerate(found.statements):
            # Its comments stay with the original.
            while unit not in dead and texts[number].lstrip().startswith("#"):
                texts[number] = texts[number].partition("\n")[2]
            if unit not in dead:
                texts[number] = texts[number].removesuffix(trailing_comment(unit))
        starts = [self._start(found, name, load, dead) for name, load in found.inputs.items()]
        models = (each.folded.model for each in consumers if each.folded)
        uses = [own_pipeline(program, model) or model for model in models]
        places = [self._at(each.site) for each in consumers]
        places += [s for s in map(program.statement, uses) if s.scope is found.first.scope]
        place = min(places, key=lambda statement: statement.number)
        place = outermost(place, [found.first])
        if not all(place.holds(other) or place.precedes(other) for other in places):
            raise Declined("the folds are made in several branches")
        for each in consumers:
            if each.folded:
                self._class_for(each, each.handing.at if each.handing else place)
        name = patch.fresh("build_features")
        said = f'"""The features of all rows, with everything learned from `{rows}` alone."""'
        result = f"return {self._result(consumers[0])}"
        patch.define(place, f"def {name}({rows}):", said, *starts, *texts, result)
        return name

    def _is_refitted(self, found: CodeSlice, consumers: Sequence[Consumer], at: Statement) -> bool:
        """Whether a statement may see what fewer rows gave, and not the original lines' result."""
        if at.scope is not found.first.scope or any(unit.holds(at) for unit in found.statements):
            return True
        return any(
            self._at(each.site).holds(at)
            or (each.is_hold_out and self._at(each.site).number < at.number)
            for each in consumers
        )

    def _assignment(self, pairs: Sequence[tuple[str, ast.expr]], kept: Sequence[int]) -> str:
        names = ", ".join(pairs[n][0] for n in kept)
        return f"{names} = {', '.join(self.patch.code(pairs[n][1]) for n in kept)}"

    def _start(self, found: CodeSlice, name: str, load: ast.Name, dead: set[Statement]) -> str:
        """Set an input aside before the steps. Returns the line that takes it up again."""
        patch, program, first = self.patch, self.program, found.first
        later = [s for s in program.statements[first.number :] if s.scope is first.scope]
        changed = any(
            name in effects(program, unit).changes
            for unit in later
            if unit.last == unit.number and not any(gone.holds(unit) for gone in dead)
        )
        changes = any(name in effects(program, unit).changes for unit in found.statements)
        held = program.values(load) if load.id == name else []
        if (changed or changes) and not (held and all(map(_can_be_copied, held))):
            raise Declined(f"`{name}` is changed in place, and it is not known how to copy it")
        if (name, first) not in self.raw:
            self.raw[name, first] = raw = patch.fresh(f"{name}_raw")
            patch.insert_before(first, f"{raw} = {name}{'.copy()' * changed}")
        return f"{name} = {self.raw[name, first]}{'.copy()' * changes}"

    def _dead(self, found: Sequence[CodeSlice]) -> set[Statement]:
        """The original statements whose results nothing reads any more."""
        program, dead = self.program, set[Statement]()
        for unit in sorted({u for s in found for u in s.statements}, key=lambda u: -u.number):
            if unit.loops or any(u.loops for u in dead):
                return set()
            kept = self._outside_parts(unit, found)
            names = effects(program, unit).writes - {slices.paired(unit)[n][0] for n in kept}
            outside = {n for k in kept for n in program.free_names(slices.paired(unit)[k][1])}
            self.replaced.update(set(effects(program, unit).loads) - outside if kept else ())
            if all(self._is_unread(name, unit, dead, found) for name in names):
                dead.add(unit)
            elif kept:
                self.replaced.difference_update(effects(program, unit).loads)
        return dead

    def _outside_parts(self, unit: Statement, found: Sequence[CodeSlice]) -> list[int]:
        inside = {n for each in found for n in each.parts.get(unit, ())}
        return [n for n in range(len(slices.paired(unit))) if n not in inside]

    def _is_unread(
        self, name: str, unit: Statement, dead: set[Statement], found: Sequence[CodeSlice]
    ) -> bool:
        program = self.program
        bindings = unit.scope.bindings.get(name, [])
        given = (
            any(isinstance(b.node, ast.arg) for b in bindings)
            or unit.scope.home_of(name) is not unit.scope
        )
        if given and name in effects(program, unit).changes:
            return False  # The caller sees the change.
        if any(
            b.statement.number > unit.last and isinstance(b.statement.node, ast.Delete)
            for b in bindings
        ):
            return False
        holders = slices.holders(program, name)
        if any(not any(gone.holds(s) for gone in (*dead, unit)) for s in holders):
            return False
        for load in program.loads(name, unit):
            at, node = load.statement, load.node
            assert isinstance(node, ast.Name)
            if at.scope is unit.scope and at.number < unit.number:
                continue
            if unit.holds(at) or node in self.replaced:
                continue
            if any(gone.holds(at) for gone in dead) and not self._outside_parts(at, found):
                continue
            counts = _only_counts(program, node) and name not in effects(program, unit).binds
            if not (counts and self._keeps_rows(unit)) and not slices.leaves_out(
                program, node, unit, self.depth
            ):
                return False
        return True

    def _keeps_rows(self, unit: Statement) -> bool:
        return (
            "inplace" not in unit.cell.code(unit.node) and not effects(self.program, unit).helpers
        )

    def _remove(self, unit: Statement, found: Sequence[CodeSlice]) -> None:
        if kept := self._outside_parts(unit, found):
            self.patch.replace(unit.node, self._assignment(slices.paired(unit), kept))
        else:
            self.patch.remove(unit)

    def _hand(self, each: Consumer, function: str, consumers: Sequence[Consumer]) -> str:
        """Pass `function` to the helper. Returns what the helper calls it."""
        own = each.handing
        assert own
        alike = [o.handing for o in consumers if o.handing and o.handing.function is own.function]
        if any(list(other.given) != list(own.given) for other in alike):
            raise Declined("the helper that evaluates is handed learned values in several ways")
        if own.function not in self.builders:
            self.builders[own.function] = name = self.patch.fresh("build")
            first = min(alike, key=lambda other: other.at.number)
            others = own.has_other_callers(self.program, [other.call for other in alike])
            if others and not all(o.at is first.at or first.at.precedes(o.at) for o in alike):
                raise Declined("the folds are made in several branches")
            first.take_builder(self.patch, name, optional=others)
        self.patch.set_keywords(own.call, {self.builders[own.function]: function})
        return self.builders[own.function]

    def _tables_in_helper(self, own: Handing, function: str, rows: str) -> list[str]:
        """The lines that make anew what a helper splits."""
        patch = self.patch
        tables = {name: patch.fresh(f"{name}_fold") for name in own.given}
        lines = [f"{', '.join(tables.values())} = {function}({rows})"]
        names: dict[str, str] = {}
        for load in own.loads:
            if (text := own.spell(patch, load, tables)) in tables.values():
                names[text] = text
            elif text not in names:
                names[text] = patch.fresh(f"{load.id}_fold")
                lines.append(f"{names[text]} = {text}")
            patch.amend(load, names[text])
        return lines

    def _call_at_split(self, each: Consumer, function: str, learns: Sequence[Learn]) -> None:
        """The rows are drawn where they were, so any seed gives the same ones."""
        patch, program, call = self.patch, self.program, each.site.node
        assert isinstance(call, ast.Call)
        at, counted = program.statement(call), self._counted(each)
        if any(x.step and x.step.draws for x in learns) and seeds.depends_on_place(program, call):
            raise Declined(seeds.MOVED)
        dense = each.data.container != Container.SPARSE or counted is not call.args[0]
        count = f"len({patch.code(counted)})" if dense else f"{patch.operand(counted)}.shape[0]"
        given = [f"range({count})", *map(patch.code, call.keywords)]
        train, test = patch.local("train_rows", at), patch.local("test_rows", at)
        if each.handing:
            lines = self._tables_in_helper(each.handing, function, train)
        else:
            same = self._rebinds(each, each.roots)
            names = {r.id: r.id if same else patch.local(f"{r.id}_fold", at) for r in each.roots}
            for root in each.roots if not same else ():
                patch.amend(root, names[root.id])
            lines = [f"{', '.join(names.values())} = {function}({train})"]
        assert each.split
        picked = training_rows.picks(patch, each.split, train, test)
        if program.is_deferred(call) or not (picked or seeds.has_own_seed(program, call)):
            raise Declined("the split has no seed, so its rows cannot be told in advance")
        start = f"{train}, {test if picked else '_'} = {patch.code(call.func)}"
        patch.insert_before(at, patch.call(start, given, at), *lines, above_comments=False)
        if picked:
            patch.replace_statement(at, *picked)

    def _call_at_parts(self, picked: Picked, function: str) -> None:
        patch = self.patch
        name = patch.local(f"{picked.loads[0].id}_fold", picked.at)
        line = patch.call(f"{name} = {function}", [picked.numbers(patch)], picked.at)
        patch.insert_before(picked.at, line, above_comments=False)
        for load in picked.loads:
            patch.replace(load, name)

    def _call_in_loop(self, each: Consumer, function: str) -> None:
        """Code after the loop, or its next run, must not see a fold's table."""
        patch, program, loop = self.patch, self.program, each.loop
        assert loop
        if each.handing:
            lines = self._tables_in_helper(each.handing, function, each.rows)
            patch.insert_before(program.statements[loop.number + 1], *lines)
            return
        names = {name.id: name.id for name in each.roots}
        for name in names:
            others = (n for n in program.loads(name, loop) if n.statement.number > loop.last)
            inside = (n for n in program.loads(name, loop) if loop.holds(n.statement))
            changed = any(program.mutates(load.node) for load in inside)
            if (
                loop.loops
                or program.is_marimo
                or changed
                or any(others)
                or program.statement(each.roots[0]).scope is not self._at(each.site).scope
            ):
                names[name] = patch.local(f"{name}_fold", loop)
        for root in each.roots:
            if names[root.id] != root.id:
                patch.replace(root, names[root.id])
        line = f"{', '.join(names.values())} = {function}({each.rows})"
        patch.insert_before(program.statements[loop.number + 1], line)

    def _class_for(self, each: Consumer, place: Statement) -> str:
        assert each.folded
        patch, program, table = self.patch, self.program, each.folded.use.table
        # A helper's other callers may pass another type of table.
        whole = [table, *filter(self._learned_in, each.handing.loads if each.handing else ())]
        values = (value for node in whole[1:] for value in program.values(node))
        others = (value for value in values if value.marks.isdisjoint(self.learns))
        if not all(isinstance(value, Data) and indexing_of(value.type) for value in others):
            raise Declined("it is not known how to pick rows of each table that the helper gets")
        ways = {indexing(program, node, each.data) for node in whole}
        how = ways.pop() if len(ways) == 1 else None
        picked = f"getattr(self.features_, {patch.quoted('iloc')}, self.features_)"
        picked = {"iloc": "self.features_.iloc", "brackets": "self.features_"}.get(
            how or "", picked
        )
        picked += ".tocsr()" * (each.data.container == Container.SPARSE)
        if picked not in self.classes:
            while place.scope.owner:
                place = place.scope.owner
            place = outermost(place, [])
            bases = [
                patch.imported(f"sklearn.base.{n}", place)
                for n in ("TransformerMixin", "BaseEstimator")
            ]
            self.classes[picked] = name = patch.fresh(_TRANSFORMER)
            patch.define(
                place, f"class {name}({', '.join(bases)}):", _METHODS.format(picked=picked)
            )
        return self.classes[picked]

    def _wrap(self, each: Consumer, function: str, learns: Sequence[Learn]) -> None:
        patch, program, folded = self.patch, self.program, each.folded
        assert folded
        use, at = folded.use, program.statement(folded.use.call)
        if use.target is None:
            raise Declined("the folds are given no labels")
        if each.handing:
            if len(each.handing.given) > 1:
                raise Declined("the helper that evaluates is handed learned values in several ways")
            built = f"{function}(rows)"
            text = each.handing.spell(patch, use.table, dict.fromkeys(each.handing.given, built))
            function = function if text == built else f"lambda rows: {text}"
        step = f"{self._class_for(each, at)}({function})"
        numbers = f"{patch.imported('numpy', at)}.arange(len({patch.code(use.target)}))"
        if folded.helper and "iloc" in folded.helper.picks:
            numbers = f"{patch.imported('pandas', at)}.Series({numbers})"
        new = searches.NewSteps(all(searches.repeatable(x.step.kind) for x in learns if x.step))
        put_before(patch, folded, lambda _: ("features", step), "sklearn", new, numbers)
        patch.replace(use.table, numbers)


class _Views:
    """The fold's rows in the table that each step reads, which may have further rows."""

    def __init__(self, replay: Replay, fork: Patch, consumers: Sequence[Consumer], rows: str):
        self.replay, self.fork, self.rows = replay, fork, rows
        self.sites = [each.site for each in consumers]
        self.data, self.wider = consumers[0].data, list[View]()
        if not all(replay.alignment.same_rows(each.data, self.data) for each in consumers):
            raise Declined(ROWS_CHANGE)

    def of(self, learn: Learn) -> View:
        replay, data = self.replay, self.data
        own = View(self.fork, replay.alignment, data, self.rows)
        if own.covers(learn.data) or not learn.rows.sides <= data.rows.sides:
            return own
        if not any(view.covers(learn.data) for view in self.wider):
            self.wider.append(self._numbered(learn))
        return next((view for view in self.wider if view.covers(learn.data)), own)

    def _numbered(self, learn: Learn) -> View:
        replay, data = self.replay, self.data
        cuts = {side.cut for side in data.rows.sides - learn.rows.sides if not side.number}
        splits = [s for s in list_marks(Split, data.history) if s.cut in cuts and s.splitter]
        if splits:
            part = splits[-1].data.on(splits[-1].data.rows.on(Side(splits[-1].cut, 0)))
            moved = {
                c
                for c in data.row_order.changes - part.row_order.changes
                if c.site.node is not splits[-1].site.node
            }
            if part.rows != data.rows or not all(map(replay.alignment.keeps_rows, moved)):
                raise Declined(ROWS_CHANGE)
        named = replay.outer if splits else None
        if named is None:
            table = None if splits else data
            named = training_rows.name_rows(
                replay.patch, [learn], splits, table=table, array=True, readers=self.sites
            )
            named.view.alignment.finish(replay.patch)
        named.view.alignment.finish(self.fork)
        if named.depth != replay.depth:
            raise Declined(ROWS_CHANGE)
        replay.keeps_lines = True
        rows = f"{named.view.rows}[{self.rows}]" if named.view.rows else self.rows
        return View(self.fork, replay.alignment, named.view.base, rows)


def _shares_call(a: Sequence[Consumer], b: Sequence[Consumer]) -> bool:
    return a is not b and bool({each.call for each in a} & {each.call for each in b})


def _loads_of(each: Consumer) -> Sequence[ast.Name]:
    return each.handing.loads if each.handing else each.roots


def _keeps_columns(learn: Learn) -> bool:
    return learn.step is not None and learn.step.kind.endswith(("Scaler", "Imputer"))


def _shaping(learns: Sequence[Learn]) -> list[Learn]:
    """A column that is filled or encoded a little differently still means the same."""
    return [x for x in learns if x.step or x.statistic in (Statistic.CORRELATION, None)]


def _length(unit: Statement) -> int:
    return (unit.node.end_lineno or 0) - unit.node.lineno + 1


def _can_be_copied(value: object) -> bool:
    if isinstance(value, Data):
        return value.type.library in ("pandas", "numpy", "scipy", "")
    category = getattr(value, "category", None)
    return category in (ValueKind.LIST, ValueKind.DICT, ValueKind.TABLE)


def _only_counts(program: Program, load: ast.Name) -> bool:
    match program.parent(load):
        case ast.Call(func=ast.Name(id="len")):
            return True
        case ast.Call(func=ast.Attribute(attr="split"), args=[first, *_]):
            return first is load
        case ast.Attribute(attr="shape") as shape:
            outer = program.parent(shape)
            return isinstance(outer, ast.Subscript) and literal(outer.slice) == 0
    return False
