"""Works out in advance which rows will be left, where they are filtered after a step."""

from __future__ import annotations

import ast
from dataclasses import replace

from leaklint.api import Cut, Data, RowEffect, Site, Split, Stored, list_marks
from leaklint.rewrite import (
    Declined,
    argument,
    column_names,
    constant,
    keyword,
    last_name,
    literal,
    method_call,
    same_code,
    walk,
)
from leaklint_rules.rewrites.alignment import ROWS_CHANGE, Alignment
from leaklint_rules.rewrites.earlier import Earlier

_BY_COLUMNS = {"dropna": "subset", "drop_duplicates": "subset", "sort_values": "by"}
_REPEATABLE = (RowEffect.FILTERED, RowEffect.REORDERED, RowEffect.UNSTACKED, RowEffect.MERGED)
_HARMLESS = ("inplace", "ignore_index", "axis")


def filters_between(alignment: Alignment, first: Data, last: Data) -> list[Site]:
    """The places that leave out or move rows on the way from one table to another, in order."""
    changes = last.row_order.changes - first.row_order.changes
    changes = frozenset(change for change in changes if not alignment.keeps_rows(change))
    cuts = _cuts(last) - _cuts(first)
    splits = [split for split in list_marks(Split, last.history) if split.cut in cuts]
    simple = all(change.effect in _REPEATABLE for change in changes)
    narrowed = first._replace(rows=last.rows, row_order=last.row_order)
    within = first.row_order.changes <= last.row_order.changes and all(
        any(b.source is a.source and a.sides <= b.sides for a in first.rows.blocks)
        for b in last.rows.blocks
    )
    if not (simple and within and {s.cut for s in splits} == cuts) or any(
        s.splitter for s in splits
    ):
        raise Declined(ROWS_CHANGE)
    if not alignment.same_rows(narrowed, last):
        raise Declined("the table passes through code that was not understood before the split")
    sites = {site.node: site for site in (*(c.site for c in changes), *(s.site for s in splits))}
    if not sites:
        raise Declined(ROWS_CHANGE)
    return sorted(
        sites.values(),
        key=lambda site: (alignment.moment(site), site.node.end_lineno, site.node.end_col_offset),
    )


def _cuts(table: Data) -> set[Cut]:
    return {side.cut for block in table.rows.blocks for side in block.sides}


def first_rows(start: Earlier, sites: list[Site]) -> Earlier | None:
    """The table that is left, if the only filter takes the first ones."""
    node = sites[0].node
    rows = node.slice if isinstance(node, ast.Subscript) else None
    rows = rows.elts[0] if isinstance(rows, ast.Tuple) else rows
    if sites[1:] or not isinstance(rows, ast.Slice) or rows.lower or rows.step or not rows.upper:
        return None
    if isinstance(node, ast.Subscript) and last_name(node.value) == "loc":
        return None
    part = f"{start.text}{'.iloc' * bool(start.data.frame)}[:{start.spell(rows.upper, sites[0])}]"
    return replace(start, text=part)


def kept_rows(start: Earlier, sites: list[Site], name: str) -> list[str]:
    """Statements after which the index of `name` holds the numbers of the rows that are left."""
    program, later = start.patch.program, replace(start, text=name)
    if not start.data.frame:
        raise Declined(ROWS_CHANGE)
    lines = [f"{name} = {start.text}.reset_index(drop=True)"]
    for site in sites:
        at = program.statement(site.node)
        if not start.anchor.precedes(at) or at.arms != start.anchor.arms:
            raise Declined(ROWS_CHANGE)
        try:
            lines.append(f"{name} = {name}{_filter(later, site)}")
        except Declined:
            raise Declined(
                f"{ROWS_CHANGE}, and line {site.node.lineno} cannot be run in advance"
            ) from None
    return lines


def _filter(start: Earlier, site: Site) -> str:
    """What follows the table in a filter."""
    node, program = site.node, start.patch.program
    if isinstance(node, ast.Compare) or method_call(node, "isna", "isnull", "notna", "notnull"):
        # A flag that tells stacked tables apart.
        if not (isinstance(node, ast.expr) and isinstance(program.parent(node), ast.Subscript)):
            raise Declined(ROWS_CHANGE)
        return f"[{start.spell(node, site)}]"
    outer = list(program.ancestors(node))
    if last_name(outer[0]) == "index" and (dropping := method_call(outer[1], "drop")):
        return _drop(start, site, dropping[0], argument(dropping[1], 0, "labels", "index"))
    # The trace also follows rows through their labels, which is no filter of this table.
    if any(last_name(each) in ("index", "isin") for each in outer) or not isinstance(
        outer[-1], ast.Assign | ast.Expr
    ):
        raise Declined(ROWS_CHANGE)
    if isinstance(node, ast.Subscript):
        rows = node.slice.elts[0] if isinstance(node.slice, ast.Tuple) else node.slice
        if isinstance(rows, ast.Slice) and last_name(node.value) != "loc":
            return f".iloc[{start.spell(rows, site)}]"
        if isinstance(program.resolve(rows), ast.Compare | ast.BinOp | ast.UnaryOp | ast.Call):
            return f"[{start.spell(rows, site)}]"
    if isinstance(node, ast.Call) and last_name(node) == "merge":
        return _merge(start, site, node)
    found = method_call(node, *_BY_COLUMNS, "sample", "drop", "head", "tail", "query")
    if found is None:
        raise Declined(ROWS_CHANGE)
    call, method = found[1], last_name(node)
    if method == "drop":
        return _drop(start, site, found[0], argument(call, 0, "labels", "index"))
    given = [start.spell(value, site) for value in call.args]
    given += [
        f"{k.arg}={start.spell(k.value, site)}" for k in call.keywords if k.arg not in _HARMLESS
    ]
    if method == "sample" and not isinstance(
        constant(program, argument(call, None, "random_state")), int
    ):
        raise Declined(ROWS_CHANGE)
    if method in (*_BY_COLUMNS, "query"):
        table = start.source_of(found[0])
        named = argument(call, None if method == "dropna" else 0, _BY_COLUMNS.get(method, "expr"))
        columns = column_names(program, named) if named else None
        if method == "query":
            columns = _queried(named)
        if table and not named and found[0] is table and not keyword(call, "thresh", "how"):
            filled = _filled_since(start, table, gaps_only=method == "dropna")
            others = f"{start.text}.columns.drop([{', '.join(map(start.patch.quoted, filled))}])"
            given += [f"subset={others}"] if filled else []
        elif not (table and columns and start.has_columns(table, columns)):
            raise Declined(ROWS_CHANGE)
    return f".{method}({', '.join(given)})"


def _merge(start: Earlier, site: Site, call: ast.Call) -> str:
    """A merge may drop rows or repeat them. It numbers them anew, so the old numbers ride along."""
    patch, program = start.patch, start.patch.program
    assert isinstance(call.func, ast.Attribute)
    tables = call.args if patch.origin(call.func) else [call.func.value, *call.args]
    keys, how = argument(call, None, "on", "left_on"), argument(call, None, "how")
    table, columns = start.source_of(tables[0]), keys and column_names(program, keys)
    if len(tables) != 2 or (how and constant(program, how) not in ("inner", "left")):
        raise Declined(ROWS_CHANGE)
    known = program.means_the_same(tables[1], start.anchor)
    if not (known and table and columns and start.has_columns(table, columns)):
        raise Declined(ROWS_CHANGE)
    given = [
        patch.code(tables[1]),
        *(f"{k.arg}={start.spell(k.value, site)}" for k in call.keywords),
    ]
    numbered = f".assign(row_number={start.text}.index)"
    return f"{numbered}.merge({', '.join(given)}).set_index({patch.quoted('row_number')})"


def _drop(start: Earlier, site: Site, table: ast.expr, labels: ast.expr | None) -> str:
    """`df.drop(df[mask].index)` or `df.drop(df.index[numbers])`."""
    match labels:
        case ast.Subscript(ast.Attribute(masked, "index"), numbers) if same_code(masked, table):
            if not _has_distinct_labels(start.patch.program.table(table) or start.data):
                raise Declined(ROWS_CHANGE)
            return f".drop({start.text}.index[{start.spell(numbers, site)}])"
        case ast.Attribute(ast.Subscript(ast.Attribute(masked, "loc"), mask), "index"):
            pass
        case ast.Attribute(ast.Subscript(masked, mask), "index"):
            pass
        case _:
            raise Declined(ROWS_CHANGE)
    if not (
        _has_distinct_labels(start.patch.program.table(table) or start.data)
        and same_code(masked, table)
    ):
        raise Declined(ROWS_CHANGE)
    return f"[~({start.spell(mask, site)})]"


def _has_distinct_labels(table: Data) -> bool:
    """Stacked tables may share labels, and a label takes all of its rows along."""
    return not table.rows.parts


def _queried(node: ast.expr | None) -> list[str] | None:
    try:
        tree = ast.parse(str(literal(node)), mode="eval")
    except SyntaxError:
        return None
    return (
        [name.id for name in ast.walk(tree) if isinstance(name, ast.Name)]
        if literal(node)
        else None
    )


def _filled_since(start: Earlier, table: ast.Name, *, gaps_only: bool) -> list[str]:
    """The columns that have changed, for a filter that reads all. Each must have been filled."""
    now, later = start.data, start.patch.program.table(table)
    if not (later and start.keeps_values(table)) or (later.rest, later.dropped) != (
        now.rest,
        now.dropped,
    ):
        raise Declined(ROWS_CHANGE)
    changed = [name for name in later.columns if later.marks_of(name) != now.marks_of(name)]
    for name in changed:
        stores = list_marks(Stored, later.marks_of(name) - now.marks_of(name))
        statements = [store.site.statement for store in stores if store.column == name]
        fills = statements and all(_only_fills(each, name) for each in statements)
        if not (gaps_only and fills and name.isprintable()):
            raise Declined(ROWS_CHANGE)
    if not later.columns.keys() >= now.columns.keys():
        raise Declined(ROWS_CHANGE)
    return changed


def _only_fills(statement: ast.stmt, column: str) -> bool:
    """Whether a statement fills a column with one of its own statistics, and so leaves no gap."""
    value = statement.value if isinstance(statement, ast.Assign | ast.Expr) else None
    found = method_call(value, "fillna")
    grouped = any(last_name(node) in ("groupby", "map") for node in walk(statement))
    target = statement.targets[0] if isinstance(statement, ast.Assign) else found and found[0]
    return found is not None and not grouped and same_code(found[0], target or None)
