"""Numbers that are taken for scores by how the code uses them, where no metric was recognised.

Research code ranks, counts and averages in ways that no table lists. But a number that comes from
a network's output on other rows, and is worked out again after each round of training, is a score.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Sequence

from leaklint.interpreter.core import NONE, Call, Const, Context, Scalar, Table, Value, is_table
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.lists import Seq
from leaklint.interpreter.values import Unknown
from leaklint.libraries.roles import scoring
from leaklint.trace.facts import Choose, Prediction, Score
from leaklint.trace.marks import NO_MARKS, Marks, has_mark, list_marks, select_marks
from leaklint.trace.rows import shares

SIMULATED = "simulated"
"""In `run.files`, once the program has stepped an environment."""

_MAX_NESTING = 3


def note_simulation(call: Call) -> None:
    """`state, reward, done, _ = env.step(action)`. An agent's reward is no score on any rows."""
    if call.name != "step" or not call.values:
        return
    match call.run.site.statement:
        case ast.Assign(targets=[ast.Tuple(elts=[_, _, _, *_])], value=value) if value is call.node:
            if len(call.values) == 1 and not _takes_batch(call):
                call.run.files[SIMULATED] = NONE


def _takes_batch(call: Call) -> bool:
    """A trainer's `step(batch)` is given what the loop around it goes through."""
    over = call.run.loops[-1].over if call.run.loops else None
    given = call.values[0].as_data()
    return bool(over and given and over.rows.sources & given.rows.sources)


def _of_network(prediction: Prediction) -> bool:
    train = prediction.train
    return bool(train and (train.rounds or train.stored))


def _held_out(prediction: Prediction) -> bool:
    return bool(prediction.train and not shares(prediction.train.rows, prediction.features.rows))


def _in_training_loop(prediction: Prediction) -> bool:
    return bool(prediction.train and not prediction.train.rounds.isdisjoint(prediction.loops))


def _presumed(run: Context, predictions: Sequence[Prediction], marks: Marks) -> Marks:
    scores: list[Score] = []
    if SIMULATED in run.files:
        return NO_MARKS
    for found in {(p.train, p.features.rows): p for p in predictions}.values():
        assert found.train is not None
        settings = marks | select_marks(Choose, found.settings)
        score = scoring.score(run, found.train, found.features, found.subject, shaped_by=settings)
        score.certain = False
        if not _in_training_loop(found) or found.train.rounds.isdisjoint(run.loops):
            score.loops = found.loops
        scores.append(score)
    return scoring.as_one_figure(scores)


def compete(run: Context, value: Value) -> Marks:
    """The marks of a number that is set against others. If that shows it a score, it stays one."""
    marks = value.marks
    if has_mark(Score, marks):
        return marks
    found = [p for p in list_marks(Prediction, marks) if _in_training_loop(p) and _held_out(p)]
    # Inside the loop over batches, outputs are compared to pick a class or a candidate.
    found = [p for p in found if not scoring.in_one_evaluation(p.train, p.loops)]
    scores = _presumed(run, found, marks)
    if scores and is_table(value):
        value.data = value.data.plus(scores)
    elif scores:
        value.own |= scores
    return marks | scores


def collected_over_rounds(value: Value) -> Sequence[Value]:
    """The elements of a list that was made before a training loop and is filled in it."""
    if not isinstance(value, Seq):
        return ()
    made = (p for p in list_marks(Prediction, value.marks) if p.train)
    outlasts = any(p.train and p.train.rounds.intersection(p.loops[value.loops :]) for p in made)
    return value.children() if outlasts else ()


def evaluated(call: Call, function: Hashable, result: Value, since: int) -> Value:
    """The result of a function that applied a network to held-out rows depends on the outputs.

    Its numbers are scores if a training loop calls the function, then or at an earlier time.
    """
    run = call.run
    facts = run.trace.facts[since:]
    made = [fact for fact in facts if type(fact) is Prediction and _of_network(fact)]
    outputs = [prediction for prediction in made if _held_out(prediction)]
    if not outputs:
        return result
    train = outputs[-1].train
    assert train is not None
    if not train.rounds.isdisjoint(run.loops) and not scoring.in_one_evaluation(train, run.loops):
        run.files["evaluates", function] = NONE
    grades = ("evaluates", function) in run.files
    # With outputs for several sets of rows, a number that lost its marks could be from any.
    one_set = len({prediction.features.rows for prediction in made}) == 1
    fallback = frozenset(outputs[-1:]) if one_set else NO_MARKS
    scores: dict[Marks, Marks] = {}

    def mended(part: Value) -> Value:
        marks = part.marks
        if has_mark(Score, marks) or (type(part) is Const and not marks):
            return part
        own = select_marks(Prediction, marks)
        if is_table(part) and part.data.rows.sources & outputs[-1].features.rows.sources:
            # The outputs themselves, or the labels.
            return part
        if not isinstance(part, Scalar | Table) or (isinstance(part, Scalar) and part.size):
            return part
        own = own or fallback
        if grades and own not in scores:
            scores[own] = _presumed(run, [p for p in outputs if p in own], marks)
        more = own | scores.get(own, NO_MARKS)
        if is_table(part):
            return Table(part.data.plus(more))
        return part.derived(more) if isinstance(part, Unknown) else part.marked(more)

    result = _each_part(result, mended, _MAX_NESTING)
    texts = (value.text for value in call.values if isinstance(value, Scalar) and value.text)
    words = tuple(text.removeprefix(run.project.root) for text in texts)
    for fact in run.trace.facts[since:] if words and one_set else ():
        if type(fact) is Score:
            fact.words += words
    return result


def _each_part(value: Value, change: Callable[[Value], Value], depth: int) -> Value:
    """`value` with its elements changed, or itself if none did."""
    if type(value) not in (Seq, Dict):
        return change(value)
    parts = value.contents if isinstance(value, Dict) else list(value.children())
    new = {id(part): _each_part(part, change, depth - 1) for part in parts if depth}
    if not depth or all(new[id(part)] is part for part in parts):
        return value
    twin: Seq | Dict
    if isinstance(value, Dict):
        twin = value.__copy__()
        twin.entries = {k: (key, new[id(part)]) for k, (key, part) in value.entries.items()}
    else:
        assert isinstance(value, Seq)
        twin = value.like(new[id(part)] for part in value.items)
    twin.more = value.more and new[id(value.more)]
    return twin
