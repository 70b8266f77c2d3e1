"""Resampling by hand: the table is split first, and the user's lines get the training part."""

from __future__ import annotations

import ast
from collections.abc import Sequence, Set

from leaklint.api import Resample
from leaklint.rewrite import (
    Declined,
    Mention,
    Patch,
    Program,
    Statement,
    argument,
    column_names,
    constant,
    keyword,
    last_name,
    method_call,
    same_code,
    walk,
)
from leaklint_rules.rewrites import seeds
from leaklint_rules.rewrites.chain import Use
from leaklint_rules.rewrites.readers import dropped_columns

# Calls that draw, count or join rows, and change no value.
_ON_ROWS = frozenset(
    {"sample", "resample", "choice", "concat", "concatenate", "append", "shuffle", "reset_index"}
    | {"len", "value_counts", "max", "min", "sum", "int", "round", "array", "list", "copy"}
)
_DOES_MORE = "the lines that resample by hand also do something else"


def split_first(patch: Patch, resample: Resample, uses: Sequence[Use]) -> None:
    program, use = patch.program, uses[0]
    call, at = use.call, use.at
    match at.node:
        case ast.Assign(targets=[ast.Tuple(elts=parts)]) if len(parts) == 2 * len(call.args) == 4:
            names = list(map(patch.code, parts))
        case _:
            raise Declined("more or less than features and labels are split")
    if uses[1:] or at.loops or not use.target:
        raise Declined("the resampled rows are split in more than one way")
    if seeds.depends_on_place(program, call):
        raise Declined(seeds.MOVED)
    train, test = patch.fresh_group("train_part", "test_part")
    (features, balanced), (labels, other) = (_on(patch, node, test) for node in call.args)
    statements, sources = _lines_of(program, balanced, use)
    first = statements[0]
    if balanced is not other or program.statement(resample.site.node) not in statements:
        raise Declined(_DOES_MORE)
    settings = []
    for given in call.keywords:
        if given.arg == "stratify" and same_code(given.value, use.target):
            settings.append(f"stratify={_on(patch, use.target, sources[0].id)[0]}")
        elif not program.means_the_same(given.value, first):
            raise Declined(f"`{patch.code(given.value)}` is not known yet at this step")
        else:
            settings.append(patch.code(given))
    maker = patch.imported(
        patch.origin(call.func) or "sklearn.model_selection.train_test_split", first
    )
    lines = [patch.call(f"{train}, {test} = {maker}", [sources[0].id, *settings], first)]
    if any(last_name(node) == "iloc" for each in statements for node in walk(each.node)):
        lines.append(f"{train} = {train}.reset_index(drop=True)")
    patch.insert_before(first, "# Split first, so that only training rows are resampled.", *lines)
    for source in sources:
        patch.replace(source, train)
    # The split also mixed the classes, which the resampling leaves one after the other.
    seed = map(patch.code, filter(None, [keyword(call, "random_state")]))
    shuffle = patch.imported("sklearn.utils.shuffle", at)
    patch.replace_statement(
        at,
        patch.call(f"{names[0]}, {names[2]} = {shuffle}", [*map(patch.code, call.args), *seed], at),
        f"{names[1]}, {names[3]} = {features}, {labels}",
    )


def _on(patch: Patch, node: ast.expr, table: str) -> tuple[str, Mention]:
    """A selection of columns, spelled for another table, and the table that it is made from."""
    program = patch.program
    if isinstance(node, ast.Name):
        at = program.statement(node)
        binding = program.binding(node.id, at)
        made = program.assigned(binding)
        if not (binding and made) or program.changes(node.id, binding.statement, at):
            raise Declined("other code works on the resampled rows before they are split")
        return _on(patch, made, table) if _selected(program, made) else (table, binding)
    inner = _selected(program, node)
    if inner is None:
        raise Declined("other code works on the resampled rows before they are split")
    text, binding = _on(patch, inner, table)
    others = [name for name in program.free_names(node) if name not in program.free_names(inner)]
    if any(program.tables(name) for name in others):
        raise Declined("other code works on the resampled rows before they are split")
    return patch.code(node, {inner: text}), binding


def _selected(program: Program, node: ast.expr) -> ast.expr | None:
    """The table that `node` takes some columns of, for all of its rows."""
    match node:
        case ast.Subscript(
            ast.Attribute(inner, "iloc" | "loc"), ast.Tuple([ast.Slice(None, None, None), _])
        ):
            return inner
        case ast.Subscript(inner, key) if column_names(program, key):
            return inner
        case ast.Attribute(inner, name) if name not in ("T", "index", "iloc", "loc"):
            return inner
    found = method_call(node, "drop", "to_numpy", "astype", "ravel")
    if found and (last_name(node) != "drop" or dropped_columns(program, found[1])):
        return found[0]
    return None


def _lines_of(
    program: Program, balanced: Mention, use: Use
) -> tuple[list[Statement], list[ast.Name]]:
    """The statements that make the balanced table, and where they read the original one."""
    found: set[Statement] = set()
    sources: dict[ast.Name, Mention | None] = {}
    waiting, whole = [balanced], use.features.rows.sources
    while waiting:
        statement = waiting.pop().statement
        if statement in found:
            continue
        found.add(statement)
        if not (isinstance(statement.node, ast.Assign) and statement.arms == use.at.arms):
            raise Declined(_DOES_MORE)
        _require_rows_only(program, statement.node.value, use)
        for name in program.free_names(statement.node.value):
            binding, data = program.binding(name.id, statement), program.table(name)
            if data and _is_original(program, name, use):
                sources[name] = binding
            elif binding and _comes_from(program, binding, whole):
                if program.changes(name.id, binding.statement, statement):
                    raise Declined(_DOES_MORE)
                waiting.append(binding)
    ordered = sorted(found, key=lambda statement: statement.number)
    if len(set(sources.values())) != 1 or not all(
        program.means_the_same(name, ordered[0]) for name in sources
    ):
        raise Declined("the rows are not resampled from one table")
    return ordered, list(sources)


def _is_original(program: Program, name: ast.Name, use: Use) -> bool:
    """Whether a table still has each row once, of every class."""
    data = program.table(name)
    by_class = {s.cut for b in use.features.rows.blocks for s in b.sides} - {
        side.cut for side in use.features.rows.sides
    }
    return (
        data is not None
        and bool(data.frame and not data.series and not data.positions)
        and not any(isinstance(mark, Resample) for mark in data.history)
        and all(side.cut not in by_class for block in data.rows.blocks for side in block.sides)
    )


def _comes_from(program: Program, binding: Mention, whole: Set[object], depth: int = 0) -> bool:
    node = binding.statement.node
    names = program.free_names(node.value) if isinstance(node, ast.Assign) and depth < 4 else []
    return any(
        any(table.rows.sources & whole for table in program.tables(name))
        or any(
            _comes_from(program, other, whole, depth + 1)
            for other in program.bindings(name.id, binding.statement)
        )
        for name in names
    )


def _require_rows_only(program: Program, value: ast.expr, use: Use) -> None:
    labels = use.evaluation.target_names
    for node in walk(value):
        if isinstance(node, ast.Compare):
            words = {
                constant(program, n) or last_name(n)
                for n in walk(node.left)
                if isinstance(n, ast.expr)
            }
            if labels.isdisjoint(words):
                raise Declined(_DOES_MORE)
        if not isinstance(node, ast.Call):
            continue
        if last_name(node) not in _ON_ROWS or constant(program, argument(node, None, "axis")):
            raise Declined(_DOES_MORE)
        if last_name(node) in ("sample", "resample", "choice"):
            count = argument(
                node, {"sample": 0, "choice": 1}.get(last_name(node)), "n", "n_samples", "size"
            )
            replaces = argument(node, None, "replace")
            copies = constant(program, replaces) if replaces else last_name(node) != "sample"
            if not copies and isinstance(constant(program, count), int):
                raise Declined(
                    "the training part may have fewer rows than the number that is drawn"
                )
