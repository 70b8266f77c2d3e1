"""Gives a value to the groups that a statistic of the training rows lacks.

Where only `map` reads the statistic, the gaps that it leaves are filled. Otherwise the statistic
gets a row for every group, so that a merge or a look-up by key works as before.
"""

from __future__ import annotations

import ast
from dataclasses import dataclass

from leaklint.api import Learn, list_marks
from leaklint.rewrite import Declined, Patch, Program, last_name, root_name, same_code, walk
from leaklint_rules.rewrites.views import View

UNSEEN = "a group that only the held-out rows have would be left without a value"
# These ask for no particular key, and give numbers for numbers.
_PASS_ON = frozenset(
    {"to_dict", "dict", "list", "set", "tolist", "items", "keys", "range"}
    | {"len", "sorted", "sort_values", "sort_index", "rank", "nlargest", "nsmallest", "head"}
    | {"reset_index", "set_index", "rename", "to_frame", "copy", "concat", "DataFrame", "Series"}
    | {"mean", "median", "std", "sum", "min", "max", "quantile", "describe", "fillna", "div"}
    | {"log", "log1p", "sqrt", "exp", "clip", "round", "abs", "unstack", "print", "display"}
)
_PLAIN = (
    ast.Attribute,
    ast.BinOp,
    ast.UnaryOp,
    ast.List,
    ast.comprehension,
    ast.keyword,
    ast.Expr,
)


@dataclass(frozen=True)
class ByGroup:
    """The texts that stand for `call`, once it reads the training rows only."""

    call: ast.Call
    function: str
    learned: str
    every_key: str | None
    """The keys of all rows, if they can be had."""
    count: str | None = None
    """What a group that the training rows lack counts as, if the statistic is a count."""
    last_step: str = ""
    has_text: bool = False
    """Whether it is a table in which some columns may be text."""

    def fallback(self, name: str) -> str:
        # The least and the greatest may be text, which has no mean.
        average = self.function if self.function in ("median", "min", "max") else "mean"
        return self.count or f"{name}.{average}({'numeric_only=True' * self.has_text})"

    def completed(self, name: str) -> str:
        if self.every_key is None:
            raise Declined(UNSEEN)
        if self.count:
            return f"{name}.reindex({self.every_key}, fill_value={self.count}){self.last_step}"
        return f"{name}.reindex({self.every_key}).fillna({self.fallback(name)}){self.last_step}"


def hand_over(view: View, statistic: ByGroup, word: str) -> None:
    """Put the statistic in the place of its call. `word` is its name, if it needs one."""
    patch, program, call = view.patch, view.patch.program, statistic.call
    maps = None if statistic.last_step else _Uses(program, call).only_maps()
    if maps and (copy := view.copy):
        maps = [each for each in maps if copy.reaches(program.statement(each))]
        maps = None if any(copy.hands_to(program.statement(each)) for each in maps) else maps
    # A count on its own has a better value than the average for a group that is new.
    alone = any(len(_statistics_in(program, each.args[0])) < 2 for each in maps or ())
    if maps is None or (statistic.count and alone) or statistic.function in ("min", "max"):
        _complete(patch, statistic, word)
        return
    patch.amend(call, statistic.learned)
    for each in maps:
        if not (_is_filled(program, each) or patch.overwrites(each.args[0])):
            _fill_gaps(patch, each, word if call in walk(each) else "encoding")


def _is_filled(program: Program, look_up: ast.Call) -> bool:
    """Whether the code says itself, here or in its next statement, what a missing key gets."""
    parent, at = program.parent(look_up), program.statement(look_up)
    if not (isinstance(parent, ast.Assign) and program.statements[at.number + 1 :]):
        return isinstance(parent, ast.Attribute) and parent.attr == "fillna"
    following = program.statements[at.number + 1]
    match following.node:
        case ast.Assign([target], ast.Call(ast.Attribute(column, "fillna"), [_], [])):
            same = same_code(target, column) and same_code(target, parent.targets[0])
            return same and following.arms == at.arms and following.scope is at.scope
    return False


def _fill_gaps(patch: Patch, look_up: ast.Call, word: str) -> None:
    program, table = patch.program, look_up.args[0]
    at, text = program.statement(look_up), patch.code(table)
    if not isinstance(table.value if isinstance(table, ast.Subscript) else table, ast.Name):
        name = patch.local(word, at)
        patch.insert_before(at, f"{name} = {text}", above_comments=False)
        patch.replace(table, text := name)
    made = program.resolve(table)
    is_dict = isinstance(made, ast.DictComp) or last_name(made) in ("to_dict", "dict")
    # The trace holds a dict of a statistic as a table, so one that comes from elsewhere may be one.
    from_elsewhere = isinstance(made, ast.Name) or (
        isinstance(made, ast.Subscript) and not program.table(root_name(made))
    )
    if is_dict or from_elsewhere:
        text = f"{patch.imported('pandas', at)}.Series({text})"
    # Mapping a categorical column would give categories, which cannot be filled.
    patch.append(look_up, f".astype(float).fillna({text}.mean())")


def _complete(patch: Patch, statistic: ByGroup, word: str) -> None:
    call, learned = statistic.call, statistic.learned
    at = patch.program.statement(call)
    if patch.program.is_deferred(call):
        piped = f"{learned}.pipe(lambda seen: {statistic.completed('seen')})"
        return patch.replace(call, statistic.completed(learned) if statistic.count else piped)
    gets = {None: "gets a typical value", "0": "counts as none"}.get(statistic.count, "counts once")
    # A helper is edited for the hold-out and again for the folds, and equal lines are made once.
    comment = patch.once(f"# A group that the training rows lack {gets}.")
    match at.node:
        case ast.Assign(targets=[ast.Name(id=name)], value=value) if value is call:
            if not any(isinstance(node, ast.Name) and node.id == name for node in walk(call)):
                patch.replace(call, learned)
                for line in (*comment, f"{name} = {statistic.completed(name)}"):
                    patch.insert_after(at, line)
                return None
    name = patch.local(word, at)
    for line in (f"{name} = {learned}", *comment, f"{name} = {statistic.completed(name)}"):
        patch.insert_before(at, line, above_comments=False)
    return patch.replace(call, name)


def _statistics_in(program: Program, node: ast.expr) -> set[ast.AST]:
    """The places that learn the statistics by group which the names in `node` hold."""
    values = (value for name in program.free_names(node) for value in program.values(name))
    return {x.site.node for value in values for x in list_marks(Learn, value.marks) if x.by}


class _Uses:
    """Follows what `call` gives through the names that it is assigned to."""

    def __init__(self, program: Program, call: ast.Call) -> None:
        self.program, self.call = program, call
        self.reached: list[ast.AST] = [call]
        self.names: set[str] = set()
        self.maps: dict[ast.Call, None] = {}

    def only_maps(self) -> list[ast.Call] | None:
        """The calls of `map` that read it, if nothing else could miss a group.

        For a key that it lacks, `map` leaves a gap; `rates[key]` raises, and a merge drops the row.
        """
        # The list grows as assignments are met.
        return list(self.maps) if all(map(self._bears_gaps, self.reached)) else None

    def _bears_gaps(self, start: ast.AST) -> bool:
        program, node = self.program, start
        for outer in program.ancestors(start):
            match outer:
                case ast.Call(ast.Attribute(attr="map"), [table], []) if table is node:
                    self.maps[outer] = None
                    return self._can_be_filled(outer)
                case ast.Call(ast.Attribute(attr="isin"), [keys]) if keys is node:
                    return True
                case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[keys]) if keys is node:
                    return True
                case ast.Assign(targets=targets) if all(map(self._follow, targets)):
                    pass
                case _ if not self._passes_on(outer):
                    return False
            node = outer
        # pandas lines up a statistic with any table that is indexed by its keys.
        others = (n for n in program.free_names(node) if n.id not in self.names)
        tables = (t for n in set(others) - set(walk(self.call)) for t in program.tables(n))
        return all(table.rows.source.aggregate or table.single for table in tables)

    def _follow(self, target: ast.expr) -> bool:
        """Note who reads a name, or a table of groups that is given a column."""
        program, root = self.program, root_name(target)
        if root is None:
            return False
        at = program.statement(root)
        if root is not target and not (root.id in self.names and program.table(root)):
            return False
        self.names.add(root.id)
        for binding in program.bound_by(at) if root is target else program.bindings(root.id, at):
            readers = (reader.node for reader in program.readers(binding))
            self.reached += [node for node in readers if node not in self.reached]
        owner = at.scope.owner
        return not (owner and isinstance(owner.node, ast.ClassDef))

    def _passes_on(self, node: ast.AST) -> bool:
        match node:
            case ast.Subscript(slice=ast.Slice()):
                return True
            case ast.Subscript(slice=ast.Compare() | ast.BinOp() as condition):
                return self._is_made_from_it(condition)
            case ast.Subscript(value=value) if value is self.call:
                # Unless a column was picked before the statistic, this picks one.
                selected = getattr(self.call.func, "value", None)
                return not isinstance(selected, ast.Subscript | ast.Attribute)
            case ast.Subscript(value=value):
                tables = self.program.tables(value)
                return bool(tables) and all(t.frame and not t.series for t in tables)
            case ast.Call(args=given) if last_name(node) == "zip":
                # In `zip(order, ["low", "high"])`, the values are no numbers.
                keys = last_name(given[-1]) == "index" or isinstance(given[-1], ast.Name)
                return all(map(self._is_made_from_it, given)) and not keys
            case ast.Call() if last_name(node) == "enumerate":
                return isinstance(self.program.parent(node), ast.comprehension)
            case ast.Call():
                return last_name(node) in _PASS_ON
            case ast.DictComp(_, value, [ast.comprehension(ast.Tuple([first, second]), source)]):
                number = first if last_name(source) == "enumerate" else second
                return same_code(value.left if isinstance(value, ast.BinOp) else value, number)
            case ast.Compare():
                # Truth values would not stay so in a column with filled gaps.
                return any(isinstance(a, ast.Subscript) for a in self.program.ancestors(node))
        return isinstance(node, _PLAIN)

    def _is_made_from_it(self, node: ast.expr) -> bool:
        return any(name.id in self.names for name in self.program.free_names(node))

    def _can_be_filled(self, look_up: ast.Call) -> bool:
        """Whether the table can be given a name, without taking another statistic along."""
        program, table = self.program, look_up.args[0]
        inside = set(walk(table)) - set(walk(self.call))
        learns = (x for x in program.trace.all(Learn) if not x.rows.source.aggregate)
        if any(learn.site.node in inside for learn in learns):
            return False
        if isinstance(table, ast.Name):
            return program.binding(table.id, program.statement(table)) is not None
        return not program.is_deferred(look_up)
