"""Comparisons of scores, and what the code under them depends on."""

from __future__ import annotations

import ast
import re

from leaklint.interpreter.core import Call, Context, Handler, Scalar, Value, is_table
from leaklint.interpreter.lookahead import statements_in
from leaklint.interpreter.values import FromSettings, is_fixed
from leaklint.libraries.roles import choices, figures
from leaklint.trace.facts import Choose, Loss, Prediction, Score
from leaklint.trace.kinds import ChoiceKind
from leaklint.trace.marks import NO_MARKS, Marks, has_mark, list_marks, remove_marks

CONTEST = "contest"
"""On the result of comparing a score with another."""

_KEEPS = (ast.Assign, ast.AugAssign, ast.Return, ast.Break, ast.Continue)
_KEEPING_CALL = re.compile(r"_?(update|set|save|dump)")


def compared(run: Context, left: Value, right: Value) -> Value | None:
    """`a < b`, if it sets a score against another rather than against a fixed bar."""
    if not (run.trace.count(Prediction) or run.trace.count(Score)):
        return None
    _, node, statement, _ = run.site
    is_mask = (is_table(left) or is_table(right)) and not isinstance(statement, ast.If)
    operands = _operands(node)
    if is_mask or len(operands) != 2:
        return None
    sides = list(zip((left, right), operands, strict=True))
    if any(_is_bar(*side, statement) for side in sides) and not any(
        _is_gain(*side) for side in sides
    ):
        return None
    marks = figures.compete(run, left) | figures.compete(run, right)
    return Scalar(marks | {CONTEST}) if has_mark(Score, marks) else None


def _operands(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.Compare):
        return [node.left, node.comparators[-1]]
    return node.args if isinstance(node, ast.Call) else []


def as_functions(names: str, otherwise: Handler) -> dict[str, Handler]:
    """Comparisons that are called, as in `is_better = np.greater`."""

    def handle(call: Call) -> Value:
        contest = compared(call.run, *call.args) if len(call.args) == 2 else None
        return contest or otherwise(call)

    return dict.fromkeys(names.split(), handle)


def _keeps(statement: ast.AST) -> bool:
    """Whether a statement keeps the outcome of a comparison, and does not just tell of it."""
    match statement:
        case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(attr=name))):
            return _KEEPING_CALL.match(name) is not None
    return isinstance(statement, _KEEPS)


def _is_bar(value: Value, node: ast.expr, statement: ast.stmt) -> bool:
    """A fixed number, or a training score. The start of a best so far gets replaced."""
    if scores := list_marks(Score, value.marks):
        return not any(score.held_out for score in scores)
    if choices.is_literal(node) or isinstance(value, FromSettings):
        return True
    if isinstance(node, ast.Attribute) and _only_stops(statement):
        # As in `if loss < args.goal: break`. A best so far would hold a score by the next round.
        return True
    if not (is_fixed(value) and isinstance(statement, ast.If) and isinstance(node, ast.Name)):
        return False
    stored = (n for n in ast.walk(statement) if isinstance(n, ast.Name) and n is not node)
    return all(name.id != node.id or isinstance(name.ctx, ast.Load) for name in stored)


def _only_stops(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.If):
        return False
    kept = [each for each in statements_in(statement.body + statement.orelse) if _keeps(each)]
    return bool(kept) and all(isinstance(each, ast.Break) for each in kept)


def _is_gain(value: Value, node: ast.expr) -> bool:
    """`now - best`, which is then held against a margin."""
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub)):
        return False
    typed = any(map(choices.is_literal, (node.left, node.right)))
    return not typed and all(score.held_out for score in list_marks(Score, value.marks))


def swept_threshold(left: Value, right: Value) -> Marks:
    """The loop in `outputs > cutoffs[n]`, where it takes the cut-offs from an array."""
    if not (is_table(left) and is_table(right)) or left.data.single == right.data.single:
        return NO_MARKS
    outputs, cutoff = (right, left) if left.data.single else (left, right)
    turn = cutoff.data.turn
    swept = turn and turn.running and has_mark((Prediction, Score), outputs.marks)
    return frozenset([turn]) if swept else NO_MARKS


def _keeps_weights(body: list[ast.stmt]) -> bool:
    nodes = (node for statement in body for node in ast.walk(statement))
    return any(isinstance(node, ast.Attribute) and node.attr == "state_dict" for node in nodes)


def _contests_in(test: ast.expr, marks: Marks) -> list[Marks]:
    """In `val > best_val and test > best_test`, each file has a say of its own."""
    scores = list_marks(Score, marks)
    is_joint = any(isinstance(node, ast.BoolOp) for node in ast.walk(test))
    if not (is_joint and all(score.rounds for score in scores)):
        return [marks]
    files = dict.fromkeys(score.rows.source.root for score in scores)
    others = remove_marks(Score, marks)
    return [others.union(s for s in scores if s.rows.source.root is file) for file in files]


def under_condition(run: Context, marks: Marks, test: ast.expr, body: list[ast.stmt]) -> Marks:
    """What the code under a test with these marks depends on."""
    if CONTEST in marks and (not body or any(map(_keeps, statements_in(body)))):
        for contest in _contests_in(test, marks):
            marks |= choices.among(run, contest, "the comparison", keeps=_keeps_weights(body))
    if has_mark(Choose, marks) and any(isinstance(n, ast.Break) for n in statements_in(body)):
        for choose in list_marks(Choose, marks):
            for score in choose.scores if choose.kind == ChoiceKind.ROUND else ():
                score.train.settings |= {choose}
    # `if guess == label: hits += 1` counts a score up.
    counts = isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq | ast.NotEq | ast.In)
    return (marks if counts else remove_marks((Score, Loss), marks)) - {CONTEST}
