"""Spells a statistic by group so that it reads the training rows only."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from leaklint.api import Data, Learn, Trace, is_named
from leaklint.rewrite import (
    Declined,
    Program,
    argument,
    column_names,
    constant,
    keyword,
    last_name,
    literal,
    method_call,
    root_name,
    spreads,
    walk,
)
from leaklint_rules.rewrites.stages import fill
from leaklint_rules.rewrites.unseen_groups import UNSEEN, ByGroup, hand_over
from leaklint_rules.rewrites.views import View

_COUNTS = frozenset({"count", "size", "nunique", "len"})
_AVERAGES = frozenset({"mean", "average", "median", "quantile", "std", "var", "sem", "skew"})
_NUMBERS = _COUNTS | _AVERAGES | {"sum", "min", "max"}
_GIVEN_FUNCTIONS = ("agg", "aggregate", "apply", "transform")
_USERS_OWN = "value"


@dataclass(frozen=True)
class _Groups:
    """`table.groupby(...)[column]`, in the user's words, and the same of the training rows."""

    view: View
    call: ast.Call
    table: ast.expr
    training: str
    selection: str
    filtered: bool
    named_keys: str = ""

    @property
    def keys(self) -> ast.expr:
        keys = argument(self.call, 0, "by")
        if keys is None or spreads(self.call):
            raise Declined("the keys of the groups are not written out")
        return keys

    @property
    def learned(self) -> str:
        program = self.view.patch.program
        listed = self.keys.elts if isinstance(self.keys, ast.List) else [self.keys]
        changes: dict[ast.expr, str] = {}
        for key, name in ((k, n) for k in listed for n in _rows_in(program, k)):
            data = program.table(name)
            if self.filtered or not (data and self.view.covers(data)):
                raise Declined("the keys of the groups do not line up with the rows")
            # What is worked out from a table may be an array or an index, which have no `iloc`.
            node = key if isinstance(key, ast.Subscript) and key.value is name else name
            changes[node] = self.view.picked(node, data._replace(frame=data.frame is not False))
        return f"{self.training}.groupby({self._arguments(changes)}){self.selection}"

    def _arguments(self, changes: dict[ast.expr, str]) -> str:
        patch = self.view.patch
        settings = [k for k in self.call.keywords if k.arg not in ("by", "as_index")]
        return ", ".join(
            [self.named_keys or patch.code(self.keys, changes), *map(patch.code, settings)]
        )

    @property
    def every_key(self) -> str | None:
        """Which groups there are must not depend on a filter, such as one on the target."""
        view = self.view
        whole = view.whole_table(self.table) if self.filtered else self.table
        # A left merge keeps rows without a key, which the inner one dropped.
        missing = view.patch.trace.remember(_has_inner_merge) and not keyword(self.call, "dropna")
        given = self._arguments({}) + ", dropna=False" * bool(missing)
        return f"{view.patch.operand(whole)}.groupby({given}).size().index" if whole else None

    def count_of_unseen(self, function: str) -> str | None:
        """A group counts its own row, unless a filter may have left that out."""
        if function in _COUNTS or (function == "sum" and self.filtered):
            return "0" if self.filtered else "1"
        return None


def narrow_groups(learn: Learn, call: ast.Call, view: View) -> None:
    if not isinstance(call.func, ast.Attribute):
        raise Declined(UNSEEN)
    program, subject = view.patch.program, call.func.value
    if last_name(call) in ("crosstab", "pivot_table"):
        statistic = _pivot(learn, call, subject, view)
    elif last_name(call) == "value_counts" and not _is_grouped(program, subject):
        statistic = _counts(learn, call, subject, view)
    elif last_name(call) == "transform" or _fills_with(program, call):
        return _spread_back(learn, _groups(learn, subject, view), call)
    else:
        statistic = _aggregate(_groups(learn, subject, view), call)
    return hand_over(view, statistic, _word(learn, statistic.function))


def _has_inner_merge(trace: Trace) -> bool:
    """Asked of the whole file, so that a helper which is edited twice gets the same line twice."""
    program = trace.remember(Program)
    for node in (node for cell in trace.document.cells for top in cell.body for node in walk(top)):
        if isinstance(node, ast.Call) and last_name(node) in ("merge", "join"):
            how = argument(node, None, "how")
            if constant(program, how) == "inner" if how else last_name(node) == "merge":
                return True
    return False


def _rows_in(program: Program, key: ast.expr) -> list[ast.Name]:
    """The tables whose rows a key is made of. `column.name` only names a column."""
    names = (name for name in program.free_names(key) if program.tables(name))
    return [name for name in names if last_name(program.parent(name)) not in ("name", "columns")]


def _is_grouped(program: Program, node: ast.expr) -> bool:
    node = program.resolve(node)
    inner = node.value if isinstance(node, ast.Subscript | ast.Attribute) else node
    return last_name(program.resolve(inner)) == "groupby"


def _in_pandas(learn: Learn) -> Data:
    if learn.data.type.library not in ("pandas", ""):
        raise Declined("only pandas' statistics by group are rewritten")
    # Only pandas spells them so.
    return learn.data._replace(frame=True, type=learn.data.type._replace(library="pandas"))


def _groups(learn: Learn, selected: ast.expr, view: View) -> _Groups:
    patch, program = view.patch, view.patch.program
    at, written = program.statement(selected), program.resolve(selected)
    grouping, selection = written, ""
    if isinstance(written, ast.Subscript):
        grouping, selection = program.resolve(written.value), f"[{patch.code(written.slice)}]"
    elif isinstance(written, ast.Attribute):
        grouping, selection = program.resolve(written.value), f"[{patch.quoted(written.attr)}]"
    data, found = _in_pandas(learn), method_call(grouping, "groupby")
    if not (found and program.means_the_same(found[1], at) and program.means_the_same(written, at)):
        raise Declined(UNSEEN)
    training = view.of(found[0], data)
    return _Groups(view, found[1], found[0], training, selection, not view.covers(data))


def _function(program: Program, call: ast.Call) -> str:
    """One word for what `call` works out. It must give each group numbers."""
    names = {last_name(call)}
    if last_name(call) in _GIVEN_FUNCTIONS:
        given = call.args[:1] or [each.value for each in call.keywords]
        names = {name for node in given for name in _functions(program, node)}
    if not names or not names <= _NUMBERS | {_USERS_OWN}:
        raise Declined(UNSEEN)
    return names.pop() if len(names) == 1 else "count" if names <= _COUNTS else "stats"


def _functions(program: Program, node: ast.expr) -> Iterator[str]:
    """The names in an argument of `agg`, such as `mean` for each of `"mean"` and `np.mean`."""
    match written := program.resolve(node):
        case ast.Tuple(elts=[_, function]):
            yield from _functions(program, function)
        case ast.List(elts=items) | ast.Dict(values=items):
            yield from (name for item in items for name in _functions(program, item))
        case _ if isinstance(text := constant(program, node), str):
            yield text
        case _:
            yield _USERS_OWN if _gives_a_number(program, written) else last_name(written)


def _gives_a_number(program: Program, function: ast.expr) -> bool:
    """Whether a function of the user's reads its group only through means, counts and the like."""
    made: ast.AST | None = function
    if isinstance(function, ast.Name):
        binding = program.binding(function.id, program.statement(function))
        made = binding.node if binding else None
    if not isinstance(made, ast.Lambda | ast.FunctionDef) or not made.args.args:
        return False
    reads = (n for n in walk(made) if isinstance(n, ast.Name) and n.id == made.args.args[0].arg)
    return all(any(last_name(a) in _NUMBERS for a in program.ancestors(n)) for n in reads)


def _aggregate(groups: _Groups, call: ast.Call) -> ByGroup:
    patch, last_step = groups.view.patch, ""
    function = (
        "value_counts" if last_name(call) == "value_counts" else _function(patch.program, call)
    )
    as_index = argument(groups.call, None, "as_index")
    if as_index and literal(as_index) is not True:
        named = f"name={patch.quoted('size')}" if last_name(call) == "size" else ""
        last_step = f".reset_index({named})"
    several = function == "quantile" and any(isinstance(n, ast.List) for n in call.args)
    if several or (last_step and last_name(call) == "apply"):
        raise Declined(UNSEEN)
    given = ", ".join([*map(patch.code, call.args), *map(patch.code, call.keywords)])
    learned = f"{groups.learned}.{last_name(call)}({given})"
    unseen = groups.count_of_unseen(function)
    tables = patch.program.tables(groups.table)
    whole = not groups.selection and bool(tables) and not any(table.series for table in tables)
    has_text = function == "stats" or (whole and function == "sum")
    # A table of shares has a row for each group and value, so it cannot be completed by group.
    every_key = None if function == "value_counts" else groups.every_key
    return ByGroup(call, function, learned, every_key, unseen, last_step, has_text)


def _counts(learn: Learn, call: ast.Call, column: ast.expr, view: View) -> ByGroup:
    patch, data = view.patch, learn.data._replace(frame=True)
    settings = {given.arg: literal(given.value) for given in call.keywords}
    plain = settings.keys() <= {"normalize", "dropna"} and not call.args
    if not (plain and data.series) or len(learn.by or ()) != 1:
        raise Declined(UNSEEN)
    every, unseen = patch.operand(column), "1"
    if not view.covers(data):
        whole = view.whole_table(column)
        if not (whole and data.name and is_named(data.name)):
            raise Declined(UNSEEN)
        every, unseen = f"{whole.id}[{patch.quoted(data.name)}]", "0"
    training = view.of(column, data)
    if settings.get("normalize") and unseen != "0":
        unseen = f"1 / len({training})"
    every += ".unique()" if settings.get("dropna") is False else ".dropna().unique()"
    last_step = "" if _is_looked_up(patch.program, call) else ".sort_values(ascending=False)"
    learned = patch.code(call, {column: training})
    return ByGroup(call, "counts", learned, every, unseen, last_step)


def _is_looked_up(program: Program, node: ast.AST) -> bool:
    """Whether a table of counts is only read by key, so that its order does not matter."""
    parent = program.parent(node)
    if isinstance(parent, ast.Attribute) and parent.attr == "to_dict":
        return _is_looked_up(program, program.parent(parent) or parent)
    if isinstance(parent, ast.Assign):
        bound = program.bound_by(program.statement(node))
        readers = [reader.node for binding in bound for reader in program.readers(binding)]
        return all(last_name(program.parent(reader)) == "map" for reader in readers)
    return last_name(parent) == "map"


def _pivot(learn: Learn, call: ast.Call, subject: ast.expr, view: View) -> ByGroup:
    """A `crosstab` of two columns, or a `pivot_table` with the groups down its side."""
    patch, program, data = view.patch, view.patch.program, _in_pandas(learn)
    if last_name(call) == "crosstab":
        tables = [keys := argument(call, 0, "index"), argument(call, 1, "columns")]
        every = keys and f"{patch.operand(keys)}.dropna().unique()"
        plain = len(call.args) <= 2 and not keyword(call, "values")
    else:
        first = int(bool(patch.origin(call.func)))
        tables = [table := argument(call, 0, "data") if first else subject]
        keys = argument(call, first + 1, "index")
        every = (
            table and keys and f"{patch.operand(table)}.groupby({patch.code(keys)}).size().index"
        )
        plain = len(call.args) <= first + 2 and not keyword(call, "columns")
        plain &= bool(keys and column_names(program, keys))
    function = argument(call, None, "aggfunc")
    plain &= function is None or set(_functions(program, function)) <= _NUMBERS
    plain &= all(table and program.tables(root_name(table)) for table in tables)
    if not (plain and every) or keyword(call, "margins"):
        raise Declined(UNSEEN)
    learned = patch.code(call, {table: view.of(table, data) for table in tables if table})
    return ByGroup(call, "stats", learned, every if view.covers(data) else None)


def _word(learn: Learn, function: str) -> str:
    """A name such as `mean_by_city`."""
    keys = sorted(re.sub(r"\W+", "_", key).lower() for key in learn.by or () if is_named(key))
    name = "_".join([function, "by", *keys])
    # In a loop over columns, the keys are others in each turn.
    spelled = all(key in learn.site.code for key in learn.by or ())
    fits = keys and spelled and len(name) < 26 and name.isidentifier()
    return name if fits else f"group_{function}"


def _fills_with(program: Program, call: ast.Call) -> str | None:
    """The statistic in `lambda ages: ages.fillna(ages.median())`."""
    given = argument(call, 0, "func")
    if isinstance(given, ast.Lambda) and len(given.args.args) == 1:
        stage = fill(program, given.body)
        if stage and last_name(stage.source) == given.args.args[0].arg:
            return stage.statistic
    return None


def _spread_back(learn: Learn, groups: _Groups, call: ast.Call) -> None:
    """`transform`, which hands each row its group's statistic, or fills the gaps with it."""
    patch, program = groups.view.patch, groups.view.patch.program
    at, fills = program.statement(call), _fills_with(program, call)
    function, given = fills or _function(program, call), argument(call, 0, "func")
    column, table = groups.selection, patch.operand(groups.table)
    one_column = learn.data.series and not column.startswith("[[")
    plain = one_column and function in _NUMBERS | {_USERS_OWN} and not groups.filtered
    if not (plain and given) or call.args[1:]:
        raise Declined("this `transform` does more than give one column its group's statistic")
    method = f"{'size' if function == 'len' else function}()"
    if function in (_USERS_OWN, "average"):
        method = f"agg({patch.code(given)})"
    deferred, lines = program.is_deferred(call), []
    name = "seen" if deferred else patch.local(_word(learn, function), at)
    keys = groups.keys
    if (
        isinstance(keys, ast.List)
        and keys.elts[1:]
        and column_names(program, keys)
        and not deferred
    ):
        # They are needed three times.
        lines.append(f"{(listed := patch.local('keys', at))} = {patch.code(keys)}")
        groups = replace(groups, named_keys=listed)
    unseen = groups.count_of_unseen(function)
    statistic = ByGroup(call, function, f"{groups.learned}.{method}", None, unseen)
    lines.append(f"{name} = {statistic.learned}")
    text, is_named_so = _look_up(groups, name, function)
    text += f".fillna({statistic.fallback(name)})"
    if not (fills or is_named_so or _only_gives_values(program, call)):
        text += f".rename({column[1:-1] or f'{table}.name'})"
    if deferred:
        lines, text = [], f"{statistic.learned}.pipe(lambda {name}: {text})"
    elif fills or program.parent(call) is not at.node:
        spread = patch.local(f"own_group_{function}", at)
        lines, text = [*lines, f"{spread} = {text}"], spread
    patch.insert_before(at, *lines, above_comments=False)
    patch.replace(call, f"{table}{column}.fillna({text})" if fills else text)


def _look_up(groups: _Groups, name: str, function: str) -> tuple[str, bool]:
    """Each row's entry in the statistic called `name`, and whether it has its column's name."""
    patch, program, keys = groups.view.patch, groups.view.patch.program, groups.keys
    keys = keys.elts[0] if isinstance(keys, ast.List) and len(keys.elts) == 1 else keys
    table, held = patch.operand(groups.table), program.described(keys)
    one_key = isinstance(literal(keys), str) or (
        held and all(v.text or v.is_constant for v in held)
    )
    by_series = bool(tables := _rows_in(program, keys))
    one_key = one_key or (isinstance(keys, ast.Attribute) and keys.attr == "name")
    arrays = any(last_name(node) in ("index", "values", "to_numpy", "where") for node in walk(keys))
    if arrays or not all(table.frame for name in tables for table in program.tables(name)):
        raise Declined("the keys of the groups are not a column")
    # Unlike brackets, `join` also finds a key that has become the index.
    named = set(column_names(program, keys) or ())
    in_index = any(not named.isdisjoint(each.dropped) for each in program.tables(groups.table))
    if (
        (by_series or (one_key and not in_index))
        and function not in ("min", "max")
        and not isinstance(keys, ast.List)
    ):
        # Mapping a categorical column would give categories, which cannot be filled.
        key = patch.operand(keys) if by_series else f"{table}[{patch.code(keys)}]"
        return f"{key}.map({name}).astype(float)", False
    listed = column_names(program, keys) or isinstance(keys, ast.List | ast.Name)
    if by_series or not (groups.selection and listed):
        raise Declined(UNSEEN)
    on, label = groups.named_keys or patch.code(keys), patch.quoted(name)
    if groups.named_keys and function not in _COUNTS and not in_index:
        return f"{table}[{on}].join({name}, on={on}){groups.selection}", True
    return f"{table}.join({name}.rename({label}), on={on})[{label}]", False


def _only_gives_values(program: Program, node: ast.expr) -> bool:
    """Whether a column's own name is of no use, since it goes into a table under another."""
    match program.statement(node).node:
        case ast.Assign(targets=[ast.Subscript() | ast.Attribute()]) | ast.Expr():
            return True
    outer = [*program.ancestors(node)][:3]
    return any(isinstance(n, ast.Call) and last_name(n) == "assign" for n in outer)
