"""Resampling by hand: the table is split first, and the user's lines get the training part.

The held-out rows are then put behind the resampled ones, so that later code prepares both.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence, Set

from leaklint.api import Data, Resample, is_named, list_marks
from leaklint.rewrite import (
    Declined,
    Mention,
    Patch,
    Program,
    Statement,
    argument,
    constant,
    last_name,
    walk,
)
from leaklint_rules.rewrites import lineage, seeds
from leaklint_rules.rewrites.alignment import Alignment
from leaklint_rules.rewrites.chain import Use
from leaklint_rules.rewrites.training_rows import picks

# Calls that draw, count or join rows, and change no value.
_ON_ROWS = frozenset(
    {"sample", "resample", "choice", "concat", "concatenate", "append", "shuffle", "reset_index"}
    | {"len", "value_counts", "max", "min", "sum", "int", "round", "array", "list", "copy"}
    | {"RandomState", "default_rng"}
)
_DOES_MORE = "the lines that resample by hand also do something else"


def split_first(patch: Patch, resample: Resample, uses: Sequence[Use]) -> None:
    program, use = patch.program, uses[0]
    call, at = use.call, use.at
    if uses[1:] or at.loops:
        raise Declined("the resampled rows are split in more than one way")
    if seeds.depends_on_place(program, call):
        raise Declined(seeds.MOVED)
    balanced = _balanced(program, use)
    statements, sources = _lines_of(program, balanced, use)
    first, name, whole = statements[0], balanced.name, sources[0].id
    if program.statement(resample.site.node) not in statements:
        raise Declined(_DOES_MORE)
    tables = [program.table(sources[0]), program.table(program.readers(balanced)[0].node)]
    shapes = {t and (t.type.library, frozenset(t.columns), t.dropped, t.complete) for t in tables}
    if len(shapes) > 1:
        raise Declined(_DOES_MORE)
    settings = []
    for given in call.keywords:
        if given.arg == "stratify" and len(labels := use.evaluation.target_names) == 1:
            settings.append(
                f"stratify={whole}[{patch.quoted(_column(program, sources[0], *labels))}]"
            )
        elif not program.means_the_same(given.value, first):
            raise Declined(f"`{patch.code(given.value)}` is not known yet at this step")
        else:
            settings.append(patch.code(given))
    train, test, size = patch.fresh_group("train_part", "test_part", "train_size")
    maker = patch.imported(
        patch.origin(call.func) or "sklearn.model_selection.train_test_split", first
    )
    lines = [patch.call(f"{train}, {test} = {maker}", [whole, *settings], first)]
    if any(last_name(node) == "iloc" for each in statements for node in walk(each.node)):
        lines.append(f"{train} = {train}.reset_index(drop=True)")
    patch.insert_before(first, "# Split first, so that only training rows are resampled.", *lines)
    for source in sources:
        patch.replace(source, train)
    # The split also mixed the classes, which the resampling leaves one after the other.
    seed = "".join(f", {patch.code(k)}" for k in call.keywords if k.arg == "random_state")
    both = f"[{name}.sample(frac=1{seed}), {test}]"
    patch.insert_after(
        balanced.statement,
        "# The held-out rows go last, as they are.",
        f"{size} = len({name})",
        f"{name} = {patch.imported('pandas', first)}.concat({both}, ignore_index=True)",
    )
    picked = (
        picks(patch, use.evaluation.split, f":{size}", f"{size}:") if use.evaluation.split else []
    )
    if not picked:
        raise Declined("the parts of the split cannot be picked by their row numbers")
    patch.replace_statement(at, *picked)


def _column(program: Program, table: ast.Name, name: str) -> str:
    data = program.table(table)
    if not (data and is_named(name)) or name in data.dropped:
        raise Declined("the labels that the split is stratified by have no name yet")
    return name


def _balanced(program: Program, use: Use) -> Mention:
    """The first table that has the rows which are split, in that order."""
    alignment = Alignment(program)
    found = [
        binding
        for binding, loads in lineage.spine(program, use.call.args).items()
        if (data := program.table(loads[0])) and data.frame and not data.series
        if alignment.same_rows(data, use.features) and data.history >= _resamples(use.features)
    ]
    first = min(found, key=lambda binding: binding.statement.number, default=None)
    readers = [program.table(reader.node) for reader in program.readers(first)] if first else []
    if first is None or not all(t and alignment.same_rows(t, use.features) for t in readers):
        raise Declined("other code adds, removes or reorders the resampled rows before the split")
    # Labels that were cut from the table before would not get the held-out rows.
    if not all(first in lineage.spine(program, [given]) for given in use.call.args):
        raise Declined("the features and the labels are resampled apart from each other")
    return first


def _resamples(table: Data) -> set[Resample]:
    return set(list_marks(Resample, table.history))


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
            # Labels that were picked by position have no name to look for.
            unnamed = not any(map(is_named, labels)) and isinstance(node.ops[0], ast.Eq)
            if labels.isdisjoint(words) and not unnamed:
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
