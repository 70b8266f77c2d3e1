"""Learns a statistic by group from the training rows. An unseen group counts as one typical row.

The statistic keeps a row for every group, so a `map`, a `merge` or a look-up works as before.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass

from leaklint.api import Data, Learn, is_named
from leaklint.rewrite import (
    Declined,
    Patch,
    Program,
    argument,
    column_names,
    constant,
    keyword,
    last_name,
    literal,
    method_call,
    spreads,
    walk,
)
from leaklint_rules.rewrites.stages import fill
from leaklint_rules.rewrites.views import View

_UNSEEN = "a group that only the held-out rows have would be left without a value"
_EXPLAINED = "# A group that the training rows lack counts as one typical row."
_COUNTS = ("count", "size", "nunique", "len")
_AVERAGES = ("mean", "median", "std", "var")
_KNOWN = (*_COUNTS, *_AVERAGES, "sum", "min", "max")


@dataclass(frozen=True)
class _Groups:
    """`table.groupby(...)[column]`, in the user's words, and the same of the training rows."""

    view: View
    call: ast.Call
    table: ast.expr
    training: str
    selection: str
    filtered: bool
    series: bool
    first: tuple[str, ...]
    """The statement that gives the training rows a name, if they get one."""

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
        series = {
            key: self.view.picked(key, data._replace(frame=True))
            for key in listed
            for name in program.free_names(key)[:1]
            if (data := program.table(name)) and self._lines_up(data, key)
        }
        return f"{self.training}.groupby({self._arguments(series)}){self.selection}"

    def _lines_up(self, data: Data, key: ast.expr) -> bool:
        if self.filtered or not self.view.covers(data) or last_name(key) in ("values", "to_numpy"):
            raise Declined("the keys of the groups do not line up with the rows")
        return True

    def _arguments(self, changes: dict[ast.expr, str]) -> str:
        patch = self.view.patch
        settings = [k for k in self.call.keywords if k.arg not in ("by", "as_index")]
        return ", ".join([patch.code(self.keys, changes), *map(patch.code, settings)])

    @property
    def every_key(self) -> str:
        """Which groups there are must not depend on a filter, such as one on the target."""
        view = self.view
        whole = view.whole_table(self.table) if self.filtered else self.table
        if whole is None:
            raise Declined(_UNSEEN)
        # A left merge keeps rows without a key, which the inner one dropped.
        missing = view.alignment.inner_merges and not keyword(self.call, "dropna")
        given = self._arguments({}) + ", dropna=False" * bool(missing)
        return f"{view.patch.operand(whole)}.groupby({given}).size().index"

    def fallback(self, function: str, column: str | None = None) -> str:
        """The statistic of a group that the training rows lack."""
        if function not in _KNOWN:
            raise Declined(_UNSEEN)
        if function in _COUNTS or (function == "sum" and self.filtered):
            return "0" if self.filtered else "1"
        column = self.selection if column is None else column
        method = "mean" if function == "sum" else function
        of_all = not (column or self.series)
        return f"{self.training}{column}.{method}({'numeric_only=True' * of_all})"


def narrow_groups(learn: Learn, call: ast.Call, view: View) -> None:
    program = view.patch.program
    if counted := method_call(call, "value_counts"):
        return _counts(learn, call, counted[0], view)
    spread = (method_call(node, "transform", "apply") for node in (call, *program.ancestors(call)))
    if not isinstance(call.func, ast.Attribute):
        raise Declined(_UNSEEN)
    inside = (
        program.is_deferred(call) and last_name(_grouping(program, call.func.value)) != "groupby"
    )
    if inside or last_name(call) == "transform":
        selected, whole = next(filter(None, spread), (call, call))
        return _spread_back(learn, _groups(learn, selected, view), whole)
    return _aggregate(learn, _groups(learn, call.func.value, view), call)


def _grouping(program: Program, node: ast.expr) -> ast.expr:
    node = program.resolve(node)
    return program.resolve(node.value) if isinstance(node, ast.Subscript | ast.Attribute) else node


def _groups(learn: Learn, selected: ast.expr, view: View) -> _Groups:
    patch, program = view.patch, view.patch.program
    at, written = program.statement(selected), program.resolve(selected)
    found = method_call(_grouping(program, selected), "groupby")
    if not (found and program.means_the_same(found[1], at) and program.means_the_same(written, at)):
        raise Declined(_UNSEEN)
    selection = ""
    if isinstance(written, ast.Subscript):
        selection = f"[{patch.code(written.slice)}]"
    elif isinstance(written, ast.Attribute):
        selection = f"[{patch.quoted(written.attr)}]"
    data = learn.data._replace(frame=True)
    if data.type.library not in ("pandas", ""):
        raise Declined("only pandas' statistics by group are rewritten")
    # Only pandas has a `groupby` that is spelled so.
    data = data._replace(type=data.type._replace(library="pandas"))
    training = view.of(found[0], data)
    filtered = not view.covers(data)
    first: tuple[str, ...] = ()
    if not program.is_deferred(selected):
        name = patch.local("training", at)
        first, training = (f"{name} = {training}",), name
    return _Groups(view, found[1], found[0], training, selection, filtered, data.series, first)


def _function(program: Program, node: ast.expr | None) -> str:
    """`mean` for each of `"mean"` and `np.mean`."""
    text = constant(program, node)
    return text if isinstance(text, str) else last_name(node)


def _fallbacks(groups: _Groups, call: ast.Call) -> str:
    """What `fillna` is given: one value, or one for each column that `agg` makes."""
    patch, program = groups.view.patch, groups.view.patch.program
    if last_name(call) not in ("agg", "aggregate"):
        return groups.fallback(last_name(call))
    entries: dict[str, str] = {}
    spec = program.resolve(call.args[0]) if call.args else None
    for given in call.keywords:
        match given:
            case ast.keyword(arg=str(name), value=ast.Tuple(elts=[column, function])):
                own = f"[{patch.code(column)}]"
                entries[patch.quoted(name)] = groups.fallback(_function(program, function), own)
            case ast.keyword(arg=str(name), value=function):
                entries[patch.quoted(name)] = groups.fallback(_function(program, function))
            case _:
                raise Declined(_UNSEEN)
    if isinstance(spec, ast.Dict):
        for key, value in zip(spec.keys, spec.values, strict=True):
            if (
                key is None
                or groups.selection
                or not program.means_the_same(key, program.statement(call))
            ):
                raise Declined(_UNSEEN)
            several = isinstance(value, ast.List)
            for node in value.elts if isinstance(value, ast.List) else [value]:
                name, label = _function(program, node), patch.code(key)
                both = f"({label}, {patch.quoted(name)})"
                nested = several or any(isinstance(v, ast.List) for v in spec.values)
                entries[both if nested else label] = groups.fallback(name, f"[{label}]")
    elif isinstance(spec, ast.List | ast.Tuple):
        names = [_function(program, node) for node in spec.elts]
        if all(name in _COUNTS for name in names):
            return groups.fallback("count")
        if not groups.selection or groups.selection.startswith("[["):
            raise Declined(_UNSEEN)
        entries = {patch.quoted(name): groups.fallback(name) for name in names}
    elif spec:
        return groups.fallback(_function(program, spec))
    return f"{{{', '.join(f'{key}: {value}' for key, value in entries.items())}}}"


def _aggregate(learn: Learn, groups: _Groups, call: ast.Call) -> None:
    patch = groups.view.patch
    given = ", ".join([*map(patch.code, call.args), *map(patch.code, call.keywords)])
    fallback = _fallbacks(groups, call)
    completed = f".reindex({groups.every_key}, fill_value={fallback})"
    if not fallback.isdigit():
        completed = f".reindex({groups.every_key}).fillna({fallback})"
    as_index = argument(groups.call, None, "as_index")
    if as_index and literal(as_index) is not True:
        named = f"name={patch.quoted('size')}" if last_name(call) == "size" else ""
        completed += f".reset_index({named})"
    learned = f"{groups.learned}.{last_name(call)}({given})"
    _complete(patch, call, _word(learn, last_name(call)), learned, completed, groups.first)


def _counts(learn: Learn, call: ast.Call, column: ast.expr, view: View) -> None:
    patch, data = view.patch, learn.data._replace(frame=True)
    settings = {given.arg: literal(given.value) for given in call.keywords}
    plain = settings.keys() <= {"normalize", "dropna"} and not call.args
    if not (plain and data.series) or len(learn.by or ()) != 1:
        raise Declined(_UNSEEN)
    every, unseen = patch.operand(column), "1"
    if not view.covers(data):
        whole = view.whole_table(column)
        if not (whole and data.name and is_named(data.name)):
            raise Declined(_UNSEEN)
        every, unseen = f"{whole.id}[{patch.quoted(data.name)}]", "0"
    training = view.of(column, data)
    if settings.get("normalize") and unseen != "0":
        unseen = f"1 / len({training})"
    every += ".unique()" if settings.get("dropna") is False else ".dropna().unique()"
    completed = f".reindex({every}, fill_value={unseen})"
    if not _is_looked_up(patch.program, call):
        completed += ".sort_values(ascending=False)"
    learned = patch.code(call, {column: training})
    _complete(patch, call, _word(learn, "counts"), learned, completed)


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


def _word(learn: Learn, function: str) -> str:
    """A name such as `mean_by_city`."""
    keys = sorted(re.sub(r"\W+", "_", key).lower() for key in learn.by or () if is_named(key))
    name = "_".join(["stats" if function.startswith("agg") else function, "by", *keys])
    # In a loop over columns, the keys are others in each turn.
    spelled = all(key in learn.site.code for key in learn.by or ())
    fits = keys and spelled and len(name) < 32 and name.isidentifier()
    return name if fits else f"group_{function}"


def _complete(
    patch: Patch, call: ast.Call, word: str, learned: str, completed: str, first: Sequence[str] = ()
) -> None:
    """Put `learned`, and then what gives the other groups their values, in the place of `call`."""
    program, at = patch.program, patch.program.statement(call)
    match at.node:
        case ast.Assign(targets=[ast.Name(id=name)], value=value) if value is call:
            if not any(isinstance(node, ast.Name) and node.id == name for node in walk(call)):
                patch.insert_before(at, *first, above_comments=False)
                patch.replace(call, learned)
                return patch.insert_after(
                    at, *patch.once(_EXPLAINED), f"{name} = {name}{completed}"
                )
    if program.is_deferred(call):
        return patch.replace(call, learned + completed)
    name = patch.local(word, at)
    lines = [*first, f"{name} = {learned}", *patch.once(_EXPLAINED), f"{name} = {name}{completed}"]
    patch.insert_before(at, *lines, above_comments=False)
    return patch.replace(call, name)


def _spread_back(learn: Learn, groups: _Groups, call: ast.Call) -> None:
    """`transform`, which hands each row its group's statistic, or fills the gaps with it."""
    patch, program = groups.view.patch, groups.view.patch.program
    given, at = argument(call, 0, "func"), program.statement(call)
    function, fills = _function(program, given), False
    if isinstance(given, ast.Lambda) and len(given.args.args) == 1:
        stage, own = fill(program, given.body), given.args.args[0].arg
        reduced = method_call(given.body, *_KNOWN)
        if stage and last_name(stage.source) == own:
            function, fills = stage.statistic, True
        elif reduced and last_name(reduced[0]) == own and not reduced[1].args + reduced[1].keywords:
            function = last_name(given.body)
    column, table = groups.selection, patch.operand(groups.table)
    one_column = learn.data.series and not column.startswith("[[")
    spreads_back = fills or last_name(call) == "transform"
    if groups.filtered or not (one_column and spreads_back) or program.is_deferred(call):
        raise Declined(_UNSEEN)
    function = "size" if function == "len" else function
    fallback = groups.fallback(function)
    name, keys = patch.local(_word(learn, function), at), groups.keys
    keys = keys.elts[0] if isinstance(keys, ast.List) and len(keys.elts) == 1 else keys
    held = program.described(keys)
    one_key = isinstance(literal(keys), str) or (
        held and all(v.text or v.is_constant for v in held)
    )
    by_series = any(program.tables(part) for part in program.free_names(keys))
    if (by_series or one_key) and function not in ("min", "max") and not isinstance(keys, ast.List):
        # Mapping a categorical column would give categories, which cannot be filled.
        key = patch.operand(keys) if by_series else f"{table}[{patch.code(keys)}]"
        text = f"{key}.map({name}).astype(float)"
    elif by_series or not (
        column and (column_names(program, keys) or isinstance(keys, ast.List | ast.Name))
    ):
        raise Declined(_UNSEEN)
    else:
        label = patch.quoted(name)
        text = f"{table}.join({name}.rename({label}), on={patch.code(keys)})[{label}]"
    lines = [*groups.first, f"{name} = {groups.learned}.{function}()"]
    text += f".fillna({fallback})"
    if not (fills or _only_gives_values(program, call)):
        text += f".rename({table}{column}.name)"
    if fills or program.parent(call) is not at.node:
        spread = patch.local("of_own_group", at)
        lines, text = [*lines, f"{spread} = {text}"], spread
    patch.insert_before(at, *lines, above_comments=False)
    patch.replace(call, f"{table}{column}.fillna({text})" if fills else text)


def _only_gives_values(program: Program, node: ast.expr) -> bool:
    """Whether a column's own name is of no use, since it goes into a table under another."""
    match program.statement(node).node:
        case ast.Assign(targets=[ast.Subscript() | ast.Attribute()]) | ast.Expr():
            return True
    return False
