"""LL301, for a loop or a tuner: choose on a part of the rows, then score the winner once."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from leaklint.api import (
    Score,
    list_marks,
    shares,
)
from leaklint.rewrite import (
    Declined,
    Patch,
    Statement,
    last_name,
    method_call,
)
from leaklint_rules.queries.tuning import Reported
from leaklint_rules.rewrites import winners
from leaklint_rules.rewrites.captions import relabel
from leaklint_rules.rewrites.final_run import replace_typed, score_best_trial, score_winner
from leaklint_rules.rewrites.readers import describe
from leaklint_rules.rewrites.sweep_parts import check_neighbours, tuning_parts, validation_parts
from leaklint_rules.rewrites.sweep_places import Sweep, find_sweep
from leaklint_rules.rewrites.training_part import TrainingPart, set_aside_by
from leaklint_rules.rewrites.tuned_rows import TunedRows


def choose_inside(patch: Patch, figure: Reported) -> None:
    sweep = find_sweep(patch, figure)
    score, retest = sweep.score, sweep.retest
    rows = TunedRows(
        patch, sweep.at, score.rows.across(score.split.cut) if score.split else score.rows
    )
    tuner = method_call(figure.chosen_at.node, "optimize")
    if tuner and isinstance(tuner[1].func, ast.Attribute) and not isinstance(tuner[0], ast.Name):
        raise Declined(winners.UNKNOWN_WINNER)
    splits_itself = score.split is not None and any(
        each.holds(sweep.program.statement(score.split.site.node))
        for each in (sweep.at, *rows.functions)
    )
    final: dict[ast.expr, str] = {}
    if not splits_itself:
        parts = validation_parts(sweep, rows)
    elif retest and (split := set_aside_by(retest)):
        part = TrainingPart(patch, split, sweep.at)
        parts = {name.id: part.of(name) for name in rows.loads}
    else:
        parts, final = tuning_parts(sweep, rows)
    kept = _kept_models(sweep) if retest and figure.choose else False
    rows.switch(parts, runs_again=retest is None or kept)
    redone: list[Statement] = []
    if figure.choose is None:
        replace_typed(sweep)
    elif tuner and retest is None:
        score_best_trial(sweep, rows, tuner[1], final)
    elif retest is None or kept:
        redone = score_winner(sweep, rows, final)
    if not splits_itself:
        check_neighbours(sweep, next(iter(parts.values())))
        relabel(patch, _showing_scores(sweep))
    _check_leftovers(sweep, redone)


def _kept_models(sweep: Sweep) -> bool:
    """Whether the loop keeps its best model or predictions, which are then due on all rows."""
    program = sweep.program
    found = winners.best_so_far(program, sweep.at, program.statement(sweep.figure.chosen_at.node))
    loads = (
        name for value in (found.values if found else ()) for name in program.free_names(value)
    )
    return any(
        any(value.is_estimator for value in program.described(name))
        or any(not list_marks(Score, data.marks) for data in program.tables(name))
        for name in loads
    )


def _showing_scores(sweep: Sweep) -> list[Statement]:
    """The statements that print or plot the candidates' scores."""
    program, at = sweep.program, sweep.at
    found = program.statements[at.number : at.last + 1]
    lists = [each.scores for each in winners.collected(program, at) if each.scores]
    for reader in (r for binding in lists for r in program.readers(binding)):
        node, line = reader.node, reader.statement
        if line.number <= at.last or not any(sweep.score in v.marks for v in program.values(node)):
            continue
        shows_winner = any(
            last_name(n) in ("max", "min") or isinstance(n, ast.Subscript)
            for n in program.ancestors(node)
        )
        if shows_winner and sweep.retest is None:
            continue
        found.append(line)
    if sweep.retest and sweep.figure.score is not sweep.retest:
        found.append(program.statement(sweep.figure.site.node))
    return found


def _check_leftovers(sweep: Sweep, redone: Sequence[Statement]) -> None:
    """Predictions that the loop leaves behind would now be those of other rows."""
    program, at = sweep.program, sweep.at

    def has_rows(node: ast.AST) -> bool:
        tables = program.tables(node)
        predicts = last_name(node).startswith("predict") and isinstance(node, ast.Call)
        return predicts or any(
            shares(d.rows, sweep.score.graded_rows) and not list_marks(Score, d.marks)
            for d in tables
        )

    for binding in program.bindings_in(at):
        if not any(line.holds(binding.statement) for line in redone):
            for reader in program.readers(binding):
                model = any(value.is_estimator for value in program.described(reader.node))
                if not at.holds(reader.statement) and (model or has_rows(reader.node)):
                    raise Declined(f"`{binding.name}` is also used on {describe(reader)}")
    for each in winners.collected(program, at):
        value = each.values[0]
        items = value.values if isinstance(value, ast.Dict) else getattr(value, "elts", [value])
        if any(map(has_rows, items)) and each.scores:
            raise Declined(f"`{each.scores.name}` keeps predictions, which would be of other rows")
