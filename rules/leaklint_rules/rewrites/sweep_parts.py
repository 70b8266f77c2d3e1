"""Cuts the rows that a sweep chooses on, apart from those that grade its winner."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping

from leaklint.api import (
    Data,
    Origin,
    Prediction,
    Score,
    Varies,
    list_marks,
    shares,
)
from leaklint.rewrite import (
    Declined,
    Program,
    argument,
    constant,
    indexing,
    last_name,
    method_call,
    walk,
)
from leaklint_rules.rewrites import winners
from leaklint_rules.rewrites.inner_split import (
    explained,
    part_settings,
    require_table,
    validation_part,
)
from leaklint_rules.rewrites.sweep_places import VALIDATES, Sweep
from leaklint_rules.rewrites.tuned_rows import TunedRows

_CHOSEN = "The setting is chosen on a part of the training rows; the held-out rows only grade it."
_SET_ASIDE = "Some rows are set aside, so that the winner is scored on rows that did not choose it."
_FEW_NEIGHBOURS = 50


def validation_parts(sweep: Sweep, rows: TunedRows) -> dict[str, str]:
    """The new names for the training tables, and for their held-out counterparts."""
    patch, program, score = sweep.patch, sweep.program, sweep.score
    if any(p.forecast and p.train is score.train for p in patch.trace.all(Prediction)):
        raise Declined("the forecast's horizon is set for the held-out period")
    _check_counts(sweep, rows)
    others = TunedRows(patch, sweep.at, score.train.rows)
    rows.loads |= others.loads
    training: dict[str, ast.Name] = {}
    held_out: dict[str, ast.Name] = {}
    for name, tables in rows.loads.items():
        tested, trained = (
            any(shares(data.rows, part) for data in tables)
            for part in (score.rows, score.train.rows)
        )
        if tested and trained:
            raise Declined(f"the sweep also reads `{name.id}`, which holds all rows")
        (held_out if tested else training).setdefault(name.id, name)
    if not training:
        return _predicted_again(sweep, rows, held_out)
    given = sorted(
        training.values(), key=lambda name: _is_labels(program, name, score.train.target)
    )
    places = _counterparts(program, given, list(held_out.values()), score)
    names = validation_part(patch, score, given, sweep.at, "val", _CHOSEN)
    parts = {name.id: names[2 * number] for number, name in enumerate(given)}
    return parts | {name: names[2 * n + 1] for name, n in zip(held_out, places, strict=True)}


def _check_counts(sweep: Sweep, rows: TunedRows) -> None:
    """A number such as `n_test = len(y_test)` would not fit the new parts."""
    program = sweep.program
    for root in (sweep.at, *rows.functions):
        for name in program.free_names(root.node):
            made = program.resolve(name)
            outside = made is not name and not root.holds(program.statement(made))
            if outside and re.fullmatch(r"len\(\w+\)|\w+\.shape\[0\]", ast.unparse(made)):
                tables = (d for n in program.free_names(made) for d in program.tables(n))
                if any(data.rows in (sweep.score.rows, sweep.score.train.rows) for data in tables):
                    raise Declined(f"`{name.id}` counts rows that the sweep would no longer read")


def _origins(data: Data) -> set[object]:
    return {(o.source, o.name) for o in list_marks(Origin, data.marks) if not o.via}


def _is_labels(program: Program, name: ast.Name, target: Data | None) -> tuple[bool, bool]:
    """Sorts labels behind features, also where both are columns of one array."""
    data = program.tables(name)[0]
    return target is not None and _origins(data) == _origins(target), data.series


def _counterparts(
    program: Program, training: list[ast.Name], held_out: list[ast.Name], score: Score
) -> list[int]:
    """For each held-out table, the position of the training table with the same columns."""

    def is_features(name: ast.Name) -> tuple[bool, bool]:
        data = program.tables(name)[0]
        return bool(_origins(data) & _origins(score.features)), not data.series

    def is_one_hot(name: ast.Name) -> bool:
        return last_name(program.resolve(name)) in ("to_categorical", "get_dummies", "one_hot")

    ordered = sorted(held_out, key=is_features, reverse=True)
    told_apart = len(set(map(is_features, held_out))) == len(
        {_is_labels(program, name, score.train.target) for name in training}
    )
    alike = len(held_out) == len(training) <= 2 and is_one_hot(ordered[-1]) == is_one_hot(
        training[-1]
    )
    if not (alike and told_apart and len(set(map(is_features, held_out))) == len(held_out)):
        raise Declined("the sweep does not read one training table for each held-out one")
    return [ordered.index(name) for name in held_out]


def _predicted_again(
    sweep: Sweep, rows: TunedRows, held_out: Mapping[str, ast.Name]
) -> dict[str, str]:
    """A threshold is tried on predictions that were made before the sweep."""
    patch, program, train = sweep.patch, sweep.program, sweep.score.train
    fit = method_call(train.site.node, "fit")
    predicted = [n for n in held_out.values() if list_marks(Prediction, rows.loads[n][0].marks)]
    made = program.resolve(predicted[0]) if len(predicted) == 1 and len(held_out) == 2 else None
    calls = [
        method_call(n, "predict_proba", "decision_function", "predict")
        for n in walk(made or sweep.at.node)
    ]
    found = [call for call in calls if call]
    if not (made and fit and train.composable and len(fit[1].args) == 2 and not fit[1].keywords):
        raise Declined("the candidates are fitted before the sweep, on all training rows")
    if len(found) != 1 or len(found[0][1].args) != 1 or not program.means_the_same(made, sweep.at):
        raise Declined("the predictions that the sweep reads cannot be made again for other rows")
    x_fit, x_val, y_fit, y_val = validation_part(
        patch, sweep.score, fit[1].args, sweep.at, "val", _CHOSEN
    )
    model, call = found[0]
    model = fit[0] if model is fit[1] else model
    unfitted = patch.code(model)
    if not isinstance(model, ast.Call):
        unfitted = f"{patch.imported('sklearn.base.clone', sweep.at)}({unfitted})"
    changes = {found[0][0]: f"{unfitted}.fit({x_fit}, {y_fit})", call.args[0]: x_val}
    name = patch.fresh(f"val_{predicted[0].id}")
    patch.insert_before(sweep.at, f"{name} = {patch.code(made, changes)}")
    return {each: name if each == predicted[0].id else y_val for each in held_out}


def tuning_parts(sweep: Sweep, rows: TunedRows) -> tuple[dict[str, str], dict[ast.expr, str]]:
    """Set rows aside. Gives the tables without them, and what the winner is then split by."""
    patch, program, at, split = sweep.patch, sweep.program, sweep.at, sweep.score.split
    assert split
    call = split.site.node
    if list_marks(Varies, split.settings) or not isinstance(call, ast.Call) or not rows.loads:
        raise Declined("the candidates are splits, and no part is set aside for a test")
    tables = {name.id: name for name in sorted(rows.loads, key=lambda n: rows.loads[n][0].series)}
    for load in tables.values():
        require_table(patch, load, at)
        if rows.loads[load][0].positions or rows.loads[load][0].rows != split.data.rows:
            raise Declined(f"`{load.id}` does not line up with the rows that the sweep splits")
    labels = next(
        (n for n, load in tables.items() if _is_labels(program, load, split.target)[0]), None
    )
    settings, why = part_settings(sweep.score, labels), explained(patch, _SET_ASIDE)
    maker = patch.imported("sklearn.model_selection.train_test_split", at)
    if split.splitter == "train_test_split" and not sweep.retest:
        if list(map(ast.unparse, call.args)) != list(tables):
            raise Declined("the sweep changes its tables before it splits them")
        names = patch.fresh_group(
            *(f"{n}_{side}" for n in tables for side in ("tuning", "held_out"))
        )
        patch.insert_before(
            at, *why, patch.call(f"{', '.join(names)} = {maker}", [*tables, *settings], at)
        )
        return dict(zip(tables, names[::2], strict=True)), {call: f"({', '.join(names)})"}
    tuning, testing, *names = patch.fresh_group(
        "tuning_rows", "test_rows", *(f"{n}_tuning" for n in tables)
    )
    given = [f"range(len({labels or next(iter(tables))}))", *settings]
    lines = [*why, patch.call(f"{tuning}, {testing} = {maker}", given, at)]
    own_loop = last_name(call) not in VALIDATES
    for (name, load), new in zip(tables.items(), names, strict=True):
        if (how := indexing(program, load, rows.loads[load][0])) is None:
            raise Declined(f"it is not known whether `{name}` is a DataFrame or an array")
        # A fold loop may take the positions for labels, as `y[rows]` does.
        renumbered = ".reset_index(drop=True)" if own_loop and how == "iloc" else ""
        lines.append(f"{new} = {name}{'.iloc' * (how == 'iloc')}[{tuning}]{renumbered}")
    patch.insert_before(at, *lines)
    fold = f"[({tuning}, {testing})]"
    if sweep.retest:
        again, other = sweep.retest.site.node, sweep.retest.split
        same = other and (other.data.rows, other.data.row_order) == (
            split.data.rows,
            split.data.row_order,
        )
        if not (
            isinstance(again, ast.Call)
            and last_name(again) in VALIDATES
            and same
            and at.precedes(program.statement(again))
        ):
            raise Declined("the winner is scored again by code that cannot be given one test part")
        patch.set_keywords(again, {"cv": fold})
    if own_loop and not (
        isinstance(split.site.statement, ast.For) and _averages(sweep, split.site.statement)
    ):
        raise Declined("the sweep's own fold loop counts on all rows and all folds")
    return dict(zip(tables, names, strict=True)), {call: fold}


def _averages(sweep: Sweep, loop: ast.For) -> bool:
    """Whether a fold loop only collects its scores, so that it works for one fold too."""
    block = sweep.program.statement(loop).block
    nodes = [node for statement in block for node in walk(statement)]
    stores = (n for n in walk(loop) if isinstance(n, ast.Subscript) and type(n.ctx) is ast.Store)
    adds_up = any(isinstance(n, ast.AugAssign) or last_name(n) == "sum" for n in nodes)
    return not (any(stores) or adds_up)


def check_neighbours(sweep: Sweep, fitted: str) -> None:
    """A model that asks for more neighbours than it has rows raises."""
    patch, program, train = sweep.patch, sweep.program, sweep.score.train
    made = train.model.site.node if train.model.site else None
    if "Neighbors" not in train.estimator or not isinstance(made, ast.Call):
        return
    asked, start = argument(made, 0, "n_neighbors"), program.statement(made)
    if asked is None or not program.free_names(asked):
        return
    loops = [loop.node for loop in start.loops if isinstance(loop.node, ast.For)]
    own = [loop for loop in loops if last_name(asked) in winners.variables([loop])]
    inline = [node.iter for node in walk(sweep.at.node) if isinstance(node, ast.comprehension)]
    tried = [loop.iter for loop in own] or inline or [asked]
    if all(_is_few(program, node) for node in tried):
        return
    choice = program.statement(sweep.figure.chosen_at.node)
    lined_up = any(winners.collected(program, sweep.at))
    if own and isinstance(choice.node, ast.If) and not lined_up and isinstance(asked, ast.Name):
        first = program.statement(own[0].body[0])
        patch.insert_before(first, f"if {asked.id} > len({fitted}):\n{program.indent}continue")
    else:
        patch.doubt("the smaller training part may have fewer rows than the neighbours asked for")


def _is_few(program: Program, values: ast.expr) -> bool:
    """Whether a list, a range or a tuner's suggestion holds small numbers only."""
    values = program.resolve(values)
    items = values.args if isinstance(values, ast.Call) else getattr(values, "elts", None)
    if isinstance(values, ast.BinOp):
        items = [values.left, values.right]
    if items is None:
        value = constant(program, values)
        return isinstance(value, str) or (isinstance(value, int) and value <= _FEW_NEIGHBOURS)
    counts_rows = last_name(values) == "len"
    return not counts_rows and all(_is_few(program, item) for item in items)
