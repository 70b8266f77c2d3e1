"""LL301, for a loop over settings: choose on validation rows, then score the winner once."""

from __future__ import annotations

import ast

from leaklint.api import CutKind, Score, ScoreKind, list_marks
from leaklint.rewrite import (
    Declined,
    Patch,
    Program,
    Statement,
    argument,
    constant,
    last_name,
    method_call,
    same_code,
    walk,
)
from leaklint_rules.queries.tuning import Reported
from leaklint_rules.rewrites.inner_split import validation_part
from leaklint_rules.rewrites.readers import describe

_NOT_A_SWEEP = "the winner is picked by code that is not a plain loop over settings"
_FEW_NEIGHBOURS = 50


def choose_on_validation(patch: Patch, figure: Reported) -> None:
    program = patch.program
    if figure.choose is None:
        raise Declined("the winner is typed in, so it has to be picked again by hand")
    score = figure.choose.scores[0]
    loop = _loop(program, figure.choose.scores)
    fit, held_out = _names(program, loop, score)
    why = "The setting is chosen on a part of the training rows; the held-out rows only grade it."
    x_fit, x_val, y_fit, y_val = validation_part(patch, score, fit, loop, "val", why)
    given = (*(node.id for node in fit), *held_out)
    renamed = dict(zip(given, (x_fit, y_fit, x_val, y_val), strict=True))
    for name in program.free_names(loop.node):
        if name.id in renamed:
            patch.replace(name, renamed[name.id])
    _check_neighbours(patch, loop, score)
    kept: set[str] = set()
    if figure.score in figure.choose.scores:
        kept = _score_winner(patch, loop, figure)
    elif best := _best_so_far(program, loop):
        kept = set(best[:2])
    _check_leftovers(program, loop, kept)


def _loop(program: Program, scores: tuple[Score, ...]) -> Statement:
    score = scores[0]
    graded, fitted = (program.statement(site.node) for site in (score.site, score.train.site))
    loop = graded.loops[-1] if graded.loops else None
    alone = all(other.site.node is score.site.node for other in scores)
    if not (loop and alone and isinstance(loop.node, ast.For) and fitted.loops == graded.loops):
        raise Declined(_NOT_A_SWEEP)
    if (
        score.kind != ScoreKind.PLAIN
        or score.curve
        or (score.split and score.split.cut.kind == CutKind.FOLDS)
    ):
        raise Declined("the loop scores on folds or a curve, which cannot be nested")
    jumps = (ast.Break, ast.Continue, ast.Return)
    if loop.node.orelse or any(isinstance(node, jumps) for node in walk(loop.node)):
        raise Declined(_NOT_A_SWEEP)
    return loop


def _names(
    program: Program, loop: Statement, score: Score
) -> tuple[tuple[ast.Name, ast.Name], tuple[str, str]]:
    """The training features and labels, and the names of the held-out ones."""
    found = method_call(score.train.site.node, "fit")
    given = found[1].args if found and not found[1].keywords else []
    sources = score.rows.sources | score.train.rows.sources
    outside = {
        name: data
        for name in program.free_names(loop.node)
        for data in program.tables(name)
        if data.rows.sources & sources and not list_marks(Score, data.marks)
        if not any(
            loop.holds(b.statement) for b in program.bindings(name.id, program.statement(name))
        )
    }
    training = [node for node in given if isinstance(node, ast.Name) and node in outside]
    others = {
        name.id: data for name, data in outside.items() if name.id not in {n.id for n in training}
    }
    features = [name for name, data in others.items() if data.marks == score.features.marks]
    scored = all(data.rows == score.rows for data in others.values())
    if not (len(given) == len(training) == len(others) == 2 and len(features) == 1 and scored):
        raise Declined("the loop does not simply fit on two tables and score on two others")
    labels = next(name for name in others if name != features[0])
    return (training[0], training[1]), (features[0], labels)


def _check_neighbours(patch: Patch, loop: Statement, score: Score) -> None:
    """A model that asks for more neighbours than it has rows raises."""
    assert isinstance(loop.node, ast.For)
    if "Neighbors" not in score.train.estimator:
        return
    values = patch.program.resolve(loop.node.iter)
    listed = values.args if isinstance(values, ast.Call) else getattr(values, "elts", [None])
    numbers = [constant(patch.program, node) for node in listed]
    if not all(isinstance(n, int) and n <= _FEW_NEIGHBOURS for n in numbers):
        patch.doubt("the smaller training part may have fewer rows than the neighbours asked for")


def _check_leftovers(program: Program, loop: Statement, kept: set[str]) -> None:
    """What the loop leaves behind would now be about the validation rows."""
    for statement in program.statements[loop.number + 1 : loop.last + 1]:
        for binding in program.bound_by(statement):
            late = [r for r in program.readers(binding) if not loop.holds(r.statement)]
            if late and binding.name not in kept:
                raise Declined(f"`{binding.name}` is also used on {describe(late[0])}")
        for name in program.loads_in(statement):
            stored = last_name(program.parent(name)) == "append" or (
                isinstance(statement.node, ast.Assign) and statement.node.value is name
            )
            if stored and (data := program.table(name)) and not list_marks(Score, data.marks):
                raise Declined(f"the loop keeps `{name.id}`, which would be about other rows")


def _best_so_far(program: Program, loop: Statement) -> tuple[str, str, ast.If] | None:
    """The names of the best score and the best setting in `if score > best: ...`."""
    assert isinstance(loop.node, ast.For)
    for node in loop.node.body:
        if not (isinstance(node, ast.If) and isinstance(node.test, ast.Compare)) or node.orelse:
            continue
        inner = (program.statement(line) for line in node.body)
        stored = {b.name: program.assigned(b) for line in inner for b in program.bound_by(line)}
        compared = (node.test.left, *node.test.comparators)
        best = [name for name in stored if any(last_name(side) == name for side in compared)]
        setting = [name for name, value in stored.items() if same_code(value, loop.node.target)]
        if len(best) == len(setting) == 1 and len(stored) == 2:
            return best[0], setting[0], node
    return None


def _score_winner(patch: Patch, loop: Statement, figure: Reported) -> set[str]:
    """Run the loop's body once more, for the winner and on the original rows."""
    program, node = patch.program, loop.node
    assert isinstance(node, ast.For)
    if not isinstance(node.target, ast.Name):
        raise Declined(_NOT_A_SWEEP)
    comment = "# The winner is fitted on all training rows, and scored once on the held-out ones."
    if found := _best_so_far(program, loop):
        best, setting, test = found
        starts = [b for b in program.bindings(best, loop) if not loop.holds(b.statement)]
        if len(starts) != 1 or starts[0].statement.loops != loop.loops:
            raise Declined(_NOT_A_SWEEP)
        kept = next(
            b for s in test.body for b in program.bound_by(program.statement(s)) if b.name == best
        )
        value = program.assigned(kept)
        assert value
        lines = _replayed(patch, node, test, value, setting)
        patch.insert_after(loop, comment, *lines[:-1], f"{best} = {lines[-1]}")
        return {best, setting}
    end, value, extremes = _collected(program, loop, figure)
    scores = patch.code(extremes[0].args[0])
    setting, result = patch.fresh(f"best_{node.target.id}"), patch.fresh("held_out_score")
    lines = _replayed(patch, node, end, value, setting)
    position = f"{scores}.index({last_name(extremes[0])}({scores}))"
    picked = f"{setting} = {patch.operand(node.iter)}[{position}]"
    patch.insert_after(loop, comment, picked, *lines[:-1], f"{result} = {lines[-1]}")
    for call in extremes:
        patch.replace(call, result)
    return set()


def _collected(
    program: Program, loop: Statement, figure: Reported
) -> tuple[ast.stmt, ast.expr, list[ast.Call]]:
    """`scores.append(value)` in the loop, and each later `max(scores)` that is a figure."""
    node, pick = loop.node, figure.chosen_at.node
    assert isinstance(node, ast.For)
    scores = argument(pick, 0) if isinstance(pick, ast.Call) else None
    values = program.resolve(node.iter)
    listed = isinstance(values, ast.List | ast.Tuple) or last_name(values) in ("range", "arange")
    binding = program.binding(scores.id, loop) if isinstance(scores, ast.Name) else None
    empty = isinstance(start := program.assigned(binding), ast.List) and not start.elts
    if not (binding and empty and listed and binding.statement.loops == loop.loops):
        raise Declined(_NOT_A_SWEEP)
    readers = program.readers(binding)
    appends = [reader.statement.node for reader in readers if program.mutates(reader.node)]
    calls = (program.parent(reader.node) for reader in readers)
    extremes = [
        call
        for call in calls
        if isinstance(call, ast.Call) and last_name(call) in ("max", "min")
        if len(call.args) == 1 and not call.keywords and last_name(program.parent(call)) != "index"
        if loop.precedes(program.statement(call)) and not loop.holds(program.statement(call))
    ]
    match appends:
        case [ast.Expr(value=ast.Call(args=[value]) as call) as end] if end in node.body:
            if last_name(call) == "append" and len(set(map(last_name, extremes))) == 1:
                return end, value, extremes
    raise Declined(_NOT_A_SWEEP)


def _replayed(
    patch: Patch, loop: ast.For, end: ast.stmt, value: ast.expr, setting: str
) -> list[str]:
    """The statements before `end` that `value` depends on, and then `value`, for one setting."""
    program = patch.program
    needed = {name.id for name in program.free_names(value)}
    chosen: list[ast.stmt | ast.expr] = [value]
    for line in reversed(loop.body[: loop.body.index(end)]):
        bound = {binding.name for binding in program.bound_by(program.statement(line))}
        fitted = (
            method_call(line.value, "fit", "set_params") if isinstance(line, ast.Expr) else None
        )
        if bound & needed or (fitted and last_name(fitted[0]) in needed):
            chosen.insert(0, line)
            needed.update(name.id for name in program.free_names(line))
        elif not (bound or isinstance(line, ast.Expr)):
            raise Declined(_NOT_A_SWEEP)
    return [
        patch.code(
            node, {n: setting for n in program.free_names(node) if same_code(n, loop.target)}
        )
        for node in chosen
    ]
