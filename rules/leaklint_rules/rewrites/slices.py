"""The statements that lead from the first learned step to a table, and what they start from."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from leaklint.api import Data, Description, Learn, Stored, Trace, Write, list_marks
from leaklint.rewrite import Declined, Program, Statement, column_names, last_name, walk
from leaklint_rules.rewrites.training_rows import outermost

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_FITS = ("fit", "fit_transform", "fit_predict", "partial_fit", "set_params", "add", "setdefault")
_LEAVES = (ast.Return, ast.Yield, ast.YieldFrom, ast.Await, ast.Global, ast.Nonlocal)


@dataclass
class Effects:
    """What a statement does with the names of its scope, through the helpers that it calls too."""

    loads: list[ast.Name] = field(default_factory=list)
    reads: set[str] = field(default_factory=set)
    binds: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)
    """The names whose values it changes in place, under this name or another."""
    helpers: set[Statement] = field(default_factory=set)

    @property
    def writes(self) -> set[str]:
        return self.binds | self.changes


class _Index:
    def __init__(self, trace: Trace) -> None:
        self.program = trace.remember(Program)
        self.effects = cache(self._effects)

    @cached_property
    def holders(self) -> dict[str, list[Statement]]:
        found: dict[str, list[Statement]] = {}
        for statement in self.program.statements:
            for name in aliased(self.program, statement):
                found.setdefault(name.id, []).append(statement)
        return found

    def _effects(self, unit: Statement) -> Effects:
        program, scope, found = self.program, unit.scope, Effects()
        found.binds = {binding.name for binding in program.bindings_in(unit)}
        waiting = [] if isinstance(unit.node, _DEFINITIONS) else [unit]
        while waiting:
            outer = waiting.pop()
            for statement in program.statements[outer.number : outer.last + 1]:
                for name in program.loads_in(statement):
                    home = statement.scope.home_of(name.id)
                    bound = [b.statement for b in home.bindings.get(name.id, ())]
                    called = {s for s in bound if isinstance(s.node, _DEFINITIONS)} - found.helpers
                    found.helpers |= called
                    waiting += called
                    if home is not scope:
                        continue
                    found.loads.append(name)
                    shared = set(self._sharing(name, statement if outer is unit else unit))
                    found.reads |= shared
                    found.changes |= shared if self._changes(name) else set()
        return found

    def _changes(self, name: ast.Name) -> bool:
        program, parent = self.program, self.program.parent(name)
        fitted = isinstance(parent, ast.Attribute) and parent.attr in _FITS
        given = isinstance(parent, ast.Call) and parent.func is not name and program.helper(parent)
        handed = given and any(value.is_estimator for value in program.described(name))
        in_place = isinstance(parent, ast.AugAssign) and parent.target is name
        return bool(fitted or handed or in_place or program.mutates(name))

    def _sharing(self, name: ast.Name, at: Statement, depth: int = 0) -> Iterator[str]:
        """A name, and those that it is another name for, or holds, or takes its turn from."""
        yield name.id
        for binding in self.program.bindings(name.id, at) if depth < 4 else ():
            for other in aliased(self.program, binding.statement):
                yield from self._sharing(other, binding.statement, depth + 1)


def aliased(program: Program, statement: Statement) -> list[ast.Name]:
    """The tables and lists of tables that a statement hands on without a copy."""
    node = statement.node
    value = node.iter if isinstance(node, ast.For) else getattr(node, "value", None)
    waiting, found = [value] if isinstance(node, ast.For | ast.Assign) else [], []
    while waiting:
        match waiting.pop():
            case ast.Name() as name if any(map(_holds_tables, program.values(name))):
                found.append(name)
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Dict(values=items):
                waiting += items
            case ast.Call(func=ast.Name(id="zip" | "enumerate"), args=items):
                waiting += items
            case ast.Call(func=ast.Attribute(value=inner, attr="items" | "values")):
                waiting.append(inner)
    return found


def _holds_tables(value: Data | Description) -> bool:
    return isinstance(value, Data) or any(part.data for part in (value, *value.parts))


def holders(program: Program, name: str) -> list[Statement]:
    """The statements that hand on what `name` holds without a copy."""
    return program.trace.remember(_Index).holders.get(name, [])


def effects(program: Program, unit: Statement) -> Effects:
    return program.trace.remember(_Index).effects(unit)


@dataclass(frozen=True)
class CodeSlice:
    """`statements` begin with definitions from before `first`, which they need their own copy of.

    `inputs` are the names that they read as `first` finds them, and that are changed later.
    """

    first: Statement
    statements: tuple[Statement, ...]
    inputs: dict[str, ast.Name]
    parts: dict[Statement, list[int]]
    """Of an assignment to several names, those that are needed."""


def units(program: Program, first: Statement, end: Statement) -> list[Statement]:
    """The statements from `first` up to `end`, each as large as it can be without holding `end`."""
    found, number = [], first.number
    while number < end.number:
        statement = program.statements[number]
        if statement.holds(end):
            number += 1
            continue
        if end.arms[: len(statement.arms)] == statement.arms:
            found.append(statement)
        number = statement.last + 1
    return found


def slice_to(
    program: Program,
    learns: Sequence[Learn],
    depth: int,
    roots: Collection[ast.Name],
    end: Statement,
    last: Statement,
) -> CodeSlice:
    """What `roots`, which are read from `end` on and until `last`, are made by."""
    steps = [program.statement(program.path(learn.site)[depth].node) for learn in learns]
    first = outermost(min(steps, key=lambda step: step.number), [end])
    if not first.precedes(end):
        raise Declined("the step does not always run before the split")
    between, learned = units(program, first, end), set(learns)
    later = [*between, *units(program, end, last), outermost(last, between)]
    written = [name for unit in later for name in effects(program, unit).writes]
    needed = {name.id: name for name in roots}
    taken: list[Statement] = []
    parts: dict[Statement, list[int]] = {}
    for unit in reversed(between):
        done = effects(program, unit)
        if done.writes.isdisjoint(needed) or isinstance(unit.node, (*_DEFINITIONS, ast.Delete)):
            continue
        fresh = not done.changes and all(written.count(name) == 1 for name in done.binds)
        if (
            fresh
            and not _is_touched(program, done.loads, learned)
            and not any(map(unit.holds, steps))
        ):
            continue
        loads = done.loads
        if pairs := paired(unit):
            whole = any(map(unit.holds, steps))
            parts[unit] = [n for n, (name, _) in enumerate(pairs) if whole or name in needed]
            loads = [name for n in parts[unit] for name in program.free_names(pairs[n][1])]
        if isinstance(unit.node, ast.Assign | ast.AnnAssign):
            needed = {name: load for name, load in needed.items() if name not in done.binds}
        own = _bound_first(program, unit, loads)
        needed.update({load.id: load for load in reversed(loads) if load.id not in own})
        needed.update({n: loads[0] for n in done.reads - needed.keys() - own if not pairs})
        taken.insert(0, unit)
    if not all(any(unit.holds(step) for unit in taken) for step in steps):
        raise Declined("the step's result reaches the folds by a way that was not followed")
    _require_complete(program, taken, between, roots, depth)
    before = _own_definitions(program, taken, needed, first, set(written))
    for unit in (*before, *taken):
        _require_repeatable(program, unit)
    defined = {name for unit in before for name in effects(program, unit).binds}
    inputs = {
        name: load
        for name, load in needed.items()
        if name in written and name not in defined and program.bindings(name, first)
        if not _is_counter(program, name, end)
    }
    for loop in (loop for loop in end.loops if not loop.holds(first)):
        if not effects(program, loop).writes.isdisjoint(inputs):
            raise Declined("the table changes from one turn of a loop to the next")
    return CodeSlice(first, tuple(sorted((*before, *taken), key=lambda s: s.number)), inputs, parts)


def _is_counter(program: Program, name: str, end: Statement) -> bool:
    """Whether a name is the variable of a loop around `end`, and so is read as it is there."""
    return all(binding.statement in end.loops for binding in program.bindings(name, end))


def _bound_first(program: Program, unit: Statement, loads: Iterable[ast.Name]) -> set[str]:
    """The names that a compound statement only reads after it has bound them itself."""
    inside: dict[str, bool] = {}
    for load in loads:
        at = program.statement(load)
        found = program.bindings(load.id, at) if unit.holds(at) and at is not unit else []
        sure = any(
            unit.holds(b.statement) and (b.statement.precedes(at) or b.statement in at.loops)
            for b in found
        )
        inside[load.id] = inside.get(load.id, True) and sure
    return {name for name, sure in inside.items() if sure}


def paired(unit: Statement) -> list[tuple[str, ast.expr]]:
    match unit.node:
        case ast.Assign(targets=[ast.Tuple(elts=names)], value=ast.Tuple(elts=values)):
            plain = [name.id for name in names if isinstance(name, ast.Name)]
            if len(plain) == len(names) == len(values):
                return list(zip(plain, values, strict=True))
    return []


def _is_touched(program: Program, loads: Iterable[ast.Name], learned: set[Learn]) -> bool:
    steps = {learn.step for learn in learned if learn.step}
    values = (value for load in loads for value in program.values(load))
    return any(
        not learned.isdisjoint(value.marks) or (isinstance(value, Description) and value in steps)
        for value in values
    )


def _require_complete(
    program: Program,
    taken: Sequence[Statement],
    between: Sequence[Statement],
    roots: Collection[ast.Name],
    depth: int,
) -> None:
    """The trace knows of changes that no name shows, as by a helper in another file."""
    skipped = [unit for unit in between if unit not in taken and not effects(program, unit).binds]
    tables = [table for root in roots for table in program.tables(root)]
    sites = [
        mark.site for table in tables for mark in table.marks if isinstance(mark, Stored | Learn)
    ]
    for site in sites:
        while site.caller and not program.has(site.node):
            site = site.caller
        path = program.path(site)
        at = program.statement(path[depth].node) if depth < len(path) else None
        if at and any(unit.holds(at) for unit in skipped):
            raise Declined(
                f"line {at.node.lineno} changes the table in a way that cannot be repeated"
            )


def _own_definitions(
    program: Program,
    taken: Sequence[Statement],
    needed: dict[str, ast.Name],
    first: Statement,
    written: set[str],
) -> list[Statement]:
    """Steps that are fitted anew, lists of the tables, and helpers that read what is made anew."""
    found: set[Statement] = set()
    changed = {name for unit in taken for name in effects(program, unit).changes}
    for name, load in list(needed.items()):
        binding = program.binding(name, first)
        made, held = program.assigned(binding), program.described(load) if load.id == name else []
        if binding and made and (others := aliased(program, binding.statement)):
            if changed.isdisjoint(other.id for other in others) and name not in changed:
                continue
            if any(
                program.bindings(o.id, first) != program.bindings(o.id, binding.statement)
                for o in others
            ):
                raise Declined(f"`{name}` holds tables that have no name of their own any more")
            needed.update({other.id: other for other in others})
            found.add(binding.statement)
        elif (
            name in changed
            and any(value.is_estimator for value in held)
            and program.bindings(name, first)
        ):
            configured = binding and any(
                binding.statement.number < reader.statement.number < first.number
                for reader in program.readers(binding)
            )
            if not (binding and made and program.means_the_same(made, first)) or configured:
                raise Declined(f"`{name}` cannot be made anew for each fold")
            found.add(binding.statement)
    remade = {name for unit in taken for name in effects(program, unit).writes}
    remade |= written & needed.keys()
    helpers = {helper for unit in taken for helper in effects(program, unit).helpers}
    for helper in sorted(helpers, key=lambda each: each.number) * 2:
        inside = program.statements[helper.number + 1 : helper.last + 1]
        free = {
            name.id
            for statement in inside
            for name in program.loads_in(statement)
            if statement.scope.home_of(name.id) is first.scope
        }
        if helper.scope is first.scope and not free.isdisjoint(remade):
            assert isinstance(helper.node, _DEFINITIONS)
            if len(first.scope.bindings[helper.node.name]) > 1:
                raise Declined(f"`{helper.node.name}` is defined more than once")
            found.add(helper)
            remade.add(helper.node.name)
    return sorted(found, key=lambda statement: statement.number)


def _require_repeatable(program: Program, unit: Statement) -> None:
    for name in effects(program, unit).writes:
        program.require_parsed(name)
    statements = [unit, *effects(program, unit).helpers]
    for write in program.trace.all(Write):
        at = write.site.within(program.trace.document.path).node
        if program.has(at) and any(each.holds(program.statement(at)) for each in statements):
            raise Declined(f"line {at.lineno} writes a file, and would do so in each fold")
    for statement in program.statements[unit.number : unit.last + 1]:
        node, own = statement.node, statement.scope is unit.scope
        jumps = isinstance(node, ast.Break | ast.Continue) and not any(
            map(unit.holds, statement.loops)
        )
        if own and (jumps or isinstance(node, _LEAVES)):
            raise Declined(f"line {node.lineno} cannot stand in a function of its own")
    for statement in statements:
        if any(isinstance(node, ast.Global | ast.Nonlocal) for node in walk(statement.node)):
            raise Declined(f"line {statement.node.lineno} sets names outside its function")


def leaves_out(program: Program, load: ast.Name, unit: Statement, depth: int) -> bool:
    """Whether `unit` only assigns to columns, and `load` only picks other ones."""
    parent, table = program.parent(load), program.table(load)
    picked = column_names(program, parent.slice) if isinstance(parent, ast.Subscript) else None
    if isinstance(parent, ast.Attribute) and table and parent.attr in table.rows.source.seen:
        picked = [parent.attr]
    done = effects(program, unit)
    nodes = (node for each in (unit, *done.helpers) for node in walk(each.node))
    if not (picked and table) or load.id in done.binds or any(map(_does_more, nodes)):
        return False
    stores = [store for name in picked for store in list_marks(Stored, table.marks_of(name))]
    paths = [program.path(store.site) for store in stores if program.has(store.site.node)]
    return len(paths) == len(stores) and not any(
        unit.holds(program.statement(path[depth].node)) for path in paths if depth < len(path)
    )


def _does_more(node: ast.AST) -> bool:
    """Whether code changes a table in place other than by assigning to columns."""
    match node:
        case ast.keyword(arg="inplace") | ast.Attribute(attr="columns" | "index", ctx=ast.Store()):
            return True
    return isinstance(node, ast.Delete) or (isinstance(node, ast.Call) and last_name(node) == "pop")
