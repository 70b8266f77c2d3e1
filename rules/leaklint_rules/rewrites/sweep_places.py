"""Finds the statement that tries a choice's candidates, be it a loop or a tuner's call."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from leaklint.api import (
    CutKind,
    Score,
    ScoreKind,
    Site,
)
from leaklint.rewrite import (
    Declined,
    Patch,
    Program,
    Statement,
    last_name,
    walk,
)
from leaklint_rules.queries.tuning import Reported, retests
from leaklint_rules.rewrites import winners
from leaklint_rules.rewrites.winners import Winner

VALIDATES = ("cross_val_score", "cross_validate")


@dataclass
class Sweep:
    """`at` tries all candidates, each with a `score`. `retest` grades the winner afterwards."""

    patch: Patch
    figure: Reported
    score: Score
    at: Statement
    retest: Score | None

    @property
    def program(self) -> Program:
        return self.patch.program

    @property
    def on_folds(self) -> bool:
        return self.score.split is not None and self.score.split.cut.kind == CutKind.FOLDS

    def leading_to(self, site: Site) -> ast.AST | None:
        """The node in the sweep's own scope through which `site` is reached."""
        nodes = (each.node for each in self.program.path(site))
        return next((n for n in nodes if self.program.statement(n).scope is self.at.scope), None)

    def winner(self) -> Winner:
        program, choice = self.program, self.figure.chosen_at.node
        if self.figure.choose:
            kept = winners.best_so_far(program, self.at, program.statement(choice))
            return kept or winners.picked_from_list(program, self.at, choice)
        scored = self.leading_to(self.score.site)
        for found in winners.collected(program, self.at):
            lines = winners.needed_for(program, self.at, found, None)
            nodes = [n for root in (*found.values, *(s.node for s in lines)) for n in walk(root)]
            if scored in nodes and (sign := _direction(program, found.values[0])):
                found.extreme = "max" if sign > 0 else "min"
                return found
        raise Declined("the winner is typed in, and the code does not show which score is best")


def find_sweep(patch: Patch, figure: Reported) -> Sweep:
    program = patch.program
    scores = figure.choose.scores if figure.choose else tuple(filter(None, [figure.sweep]))
    if scores[0].curve or scores[0].kind not in (ScoreKind.PLAIN, ScoreKind.FOLDS):
        raise Declined("the candidates are the points of a curve that a library works out at once")
    choice = program.statement(figure.chosen_at.node)
    places = set()
    for score in scores:
        path = [program.statement(site.node) for site in program.path(score.site)]
        at = next((each for each in path if each.scope is choice.scope), None)
        if at is None:
            raise Declined("the scores come from another function than the one that compares them")
        swept = (
            loop for loop in at.loops if loop is choice or not _restarts(program, loop, choice)
        )
        places.add(next(swept, at))
    if len(places) > 1:
        raise Declined("the candidates are scored one by one, and not by one loop")
    retest = figure.score if figure.score not in scores else retests(patch.trace, figure)
    return Sweep(patch, figure, scores[0], places.pop(), retest)


def _restarts(program: Program, loop: Statement, choice: Statement) -> bool:
    """Whether each pass of a loop makes a choice of its own."""
    places = (
        {loop.holds(b.statement) for b in program.bindings(name.id, choice)}
        for name in program.loads_in(choice)
    )
    return loop.holds(choice) and {True, False} not in places


def _direction(program: Program, node: ast.expr) -> int:
    """1 if a higher value is better, -1 if a lower one is, and 0 if the code does not show."""
    node = program.resolve(node)
    name = last_name(node)
    match node:
        case ast.Compare(ops=[ast.Eq() | ast.NotEq() as op]):
            return 1 if isinstance(op, ast.Eq) else -1
        case ast.UnaryOp(ast.USub(), inner) | ast.BinOp(ast.Constant(), ast.Sub(), inner):
            return -_direction(program, inner)
        case ast.BinOp(inner, ast.Mult() | ast.Div(), ast.Constant()):
            return _direction(program, inner)
        case ast.Call() if name.endswith(("score", "_error", "_loss")):
            return -1 if name.endswith(("_error", "_loss")) else 1
        case ast.Call(func, args) if name in ("mean", "sqrt", "round", "float", "sum"):
            return _direction(program, args[0] if args else getattr(func, "value", func))
    return 0
