"""What the loops that fill a list tell about its elements.

Code that prepares samples one by one passes them through calls that are seldom understood. The
shape of its loops still shows when several elements come from one record: overlapping windows,
altered copies, or pieces that share one label.
"""

from __future__ import annotations

import ast
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from leaklint.interpreter.core import (
    Const,
    Context,
    Operator,
    Scalar,
    Table,
    Value,
    is_table,
    key_of,
)
from leaklint.interpreter.formulas import MAX_DEPTH, Sliding, moves, remainder_of, sliding
from leaklint.interpreter.lookahead import is_same_in_each_pass, leaves_one_out
from leaklint.interpreter.values import Slice, Unknown
from leaklint.trace.data import Data, Opened, Varies, moves_with
from leaklint.trace.facts import Resample, Split
from leaklint.trace.kinds import CutKind, PieceKind
from leaklint.trace.marks import (
    ANY,
    NO_MARKS,
    NOISE,
    Marks,
    Origin,
    has_mark,
    list_marks,
    select_marks,
    source_columns,
)
from leaklint.trace.rows import Cut, Side
from leaklint.trace.table_facts import ModelOutput, Pieces, Timing

OF_THE_ROWS = (Pieces, Resample, Timing)
"""What stays true of rows when a loop makes one new element from each."""

_PIECES = {
    Sliding.BLOCKS: PieceKind.BLOCKS,
    Sliding.WINDOWS: PieceKind.WINDOWS,
    Sliding.LIKELY_WINDOWS: PieceKind.WINDOWS,
}


class RandomNumber(Scalar):
    """One draw, as from `random.random()`."""


class Sample(NamedTuple):
    """What an element was made from, and the conditions under which it was added."""

    record: Hashable
    assumed: frozenset[tuple[Hashable, bool]]


def opened(run: Context, contents: Value) -> Value:
    """The contents of a file. Inside a loop, each pass has a record of its own."""
    if not run.loops:
        return contents
    run.loops[-1].opens_files = True
    mark = frozenset([Opened(run.site, run.loops[-1])])
    if is_table(contents):
        return Table(contents.data.plus(mark))
    return contents.marked(mark) if isinstance(contents, Table) else contents


def is_unknown_file(value: Value | None) -> bool:
    """Whether a value stands for the contents of each file that a loop has read."""
    return isinstance(value, Unknown) and value.was_read and has_mark(Opened, value.marks)


def is_drawn(number: Value | None) -> bool:
    """Whether a random number went into it."""
    for _ in range(MAX_DEPTH):
        if number is None or number.formula is None:
            break
        number = number.formula.left
    return isinstance(number, RandomNumber)


def picked(run: Context, key: Value, result: Value) -> Value:
    """Note what the running loops take out of something with `key`."""
    movers = [loop for loop in list_marks(Varies, key.marks) if loop.running]
    for loop in movers:
        loop.picks = True
    for loop, side in run.sides_taken:
        apart = loop in movers and any(side.cut is outer.leaves_out for outer in run.loops)
        if apart and is_table(result):
            data = result.data
            result = Table(data.on(data.rows.on(side), parted(run, data, frozenset([side]))))
    if isinstance(key, Slice) and is_drawn(key.start) and is_drawn(key.stop):
        _note_random_window(run, result)
    slices = [part for part in (key, *key.children()) if isinstance(part, Slice)] if movers else []
    ways = [how for how in map(sliding, slices) if how]
    if not ways or ways[0] not in _PIECES:
        return result
    # A slice that moves two ways is a patch of an image, which has no order in time.
    kind = _PIECES[ways[0]] if len(ways) == 1 else PieceKind.BLOCKS
    known = (p for p in list_marks(Pieces, movers[-1].history) if p.kind == kind)
    pieces = next(known, None) or Pieces(run.site, kind, sure=ways[0] == Sliding.WINDOWS)
    movers[-1].history |= {pieces}
    if kind == PieceKind.WINDOWS and is_table(result):
        return Table(result.data._replace(history=result.data.history | {pieces}))
    return result


def _note_random_window(run: Context, window: Value) -> None:
    """A loop that only counts takes many from one record. One crop of each record is no window."""
    loop = run.loops[-1]
    same_record = is_table(window) and window.data.turn is not loop and loop not in window.marks
    if loop.counts and same_record and not (loop.opens_files or has_mark(Pieces, loop.history)):
        loop.history |= {Pieces(run.site, PieceKind.WINDOWS, sure=False)}
    loop.picks = True


def repeated(run: Context, value: Value, loops: Sequence[Varies]) -> Marks:
    """A value is repeated inside `loops`. If they go through files, it is one record's label."""
    files = next((loop for loop in reversed(loops) if loop.opens_files), None)
    if files is None:
        return NO_MARKS
    row = value.data if is_table(value) else None
    own = has_mark(Opened, value.marks) or bool(row and source_columns(row.marks))
    # A label that is only the file's name says that each file holds one class.
    if not own and (files in value.marks or (row and row.turn is files)):
        return NO_MARKS
    return frozenset([Pieces(run.site, PieceKind.LABELS, sure=own and row is not None)])


def repeated_label(run: Context, value: Value) -> Marks:
    """For a label that the innermost loop adds again and again."""
    inner = run.loops[-1]
    if inner.opens_files or not any(loop.opens_files for loop in run.loops):
        return NO_MARKS
    site, decided = run.site, inner in run.condition or has_mark(Opened, run.condition)
    if decided or site.caller != inner.site.caller or not isinstance(site.node, ast.Call):
        return NO_MARKS
    same = is_same_in_each_pass(site.node.args, inner.site.statement)
    return repeated(run, value, run.loops) if same else NO_MARKS


def sample_in(run: Context, value: Value, loops: Sequence[Varies]) -> tuple[Sample, Varies] | None:
    """The record that a value was made from, and which of `loops` goes through such records."""
    if isinstance(value, Scalar) or run.second_pass:
        return None
    marks = value.marks
    if has_mark(ModelOutput, marks):
        return None
    files = [mark for mark in list_marks(Opened, marks) if mark.loop in loops]
    if files:
        fields = frozenset(name for name in source_columns(marks) if ANY not in name)
        return Sample((files[-1], fields), run.assumed), files[-1].loop
    first = value if isinstance(value, Table) else next(iter(value.children()), None)
    row = first.data if is_table(first) else None
    if row is None or not row.single or row.turn is None or row.turn not in loops:
        return None
    origins = frozenset(origin for origin in list_marks(Origin, row.marks) if not origin.via)
    if not origins or any(origin.first or origin.last for origin in origins):
        return None
    return Sample((row.turn, row.rows, origins), run.assumed), row.turn


def is_copy(
    run: Context, value: Value, found: tuple[Sample, Varies], earlier: Sequence[Sample]
) -> bool:
    """Whether one record gives this list several elements that are not different parts of it."""
    sample, records = found
    inner = run.loops[run.loops.index(records) + 1 :]
    if any(loop.picks or loop.row for loop in inner) or _is_plain_cell(value):
        return False
    if any(old.record == sample.record and old.assumed <= sample.assumed for old in earlier):
        return True
    return any(loop.counts and loop not in run.condition for loop in inner)


def copies(run: Context, value: Value) -> Marks:
    data, node = run.rows_in(value).one_at_a_time(), run.site.node
    name = run.words(node) if isinstance(node, ast.Call) else ""
    return frozenset([run.trace.add(Resample(run.site, data, name, "", True))])


def _is_plain_cell(value: Value) -> bool:
    """A label or an id that is listed again, as for negative samples, copies no sample."""
    first = value if isinstance(value, Table) else next(iter(value.children()), None)
    if not is_table(first):
        return not isinstance(first, Table)
    return first.data.series and first.data.certain and NOISE not in first.marks


def dealing(run: Context, period: object, remainder: object) -> Cut:
    bound = remainder if isinstance(remainder, int) else None
    return run.cut(CutKind.DEALT, (period, remainder), ("dealt", period), bound)


def _plain(value: Value) -> object:
    return value.value if isinstance(value, Const) else ("unknown", key_of(value))


def dealt_side(run: Context, op: Operator, left: Value, right: Value) -> Side | None:
    """The rows for which a comparison such as `i % 5 == k` holds."""
    dealt = remainder_of(left) if op in (ast.Eq, ast.NotEq) else None
    return dealt and Side(dealing(run, _plain(dealt.right), _plain(right)), int(op is ast.Eq))


def left_out(run: Context, number: Value) -> Side | None:
    """The side of the element that a running loop's variable numbers, as opposed to the others."""
    counts = isinstance(number, Scalar) and number.slides and number.offset == 0
    loops = [loop for loop in run.loops if loop in number.marks] if counts else []
    if len(loops) != 1:
        return None
    loop = loops[0]
    loop.leaves_out = loop.leaves_out or run.cut(CutKind.EQUALITY)
    moves_with(number.marks, loop.leaves_out)
    return Side(loop.leaves_out, 1)


def numbered(element: Value, key: Value) -> Value:
    """Note in `tables[subject]` which loop picks it, since that may leave it out of the others."""
    counts = isinstance(key, Scalar) and key.slides and key.offset == 0
    loops = [loop for loop in list_marks(Varies, key.marks) if loop.running] if counts else []
    if len(loops) != 1 or not is_table(element) or not leaves_one_out(loops[0].site.statement):
        return element
    return Table(element.data._replace(turn=loops[0]))


def _one_against_others(run: Context, left: Value, right: Value) -> Side | None:
    """`other == subject`, where the innermost loop counts `other` and an outer one `subject`."""
    inner, outer = (left, right) if run.loops[-1] in left.marks else (right, left)
    counted = isinstance(inner, Scalar) and inner.slides and run.loops[-1] in inner.marks
    return left_out(run, outer) if counted and run.loops[-1] not in outer.marks else None


def side_where(run: Context, test: Value) -> Side | None:
    """The rows of a loop for which a test holds, if it is one that parts rows."""
    if is_table(test):
        sides = test.data.test if test.data.single else None
        return sides[0] if sides and len(sides) == 1 else None
    if dealt := remainder_of(test):
        return Side(dealing(run, _plain(dealt.right), 0), 0)
    if test.formula is None:
        return None
    op, left, right = test.formula
    if op is ast.Not:
        return (side := side_where(run, left)) and side.other
    if op in (ast.Eq, ast.NotEq) and (side := _one_against_others(run, left, right)):
        return side if op is ast.Eq else side.other
    if op not in (ast.Lt, ast.LtE, ast.Gt, ast.GtE):
        return dealt_side(run, op, left, right)
    above = int(op in (ast.Gt, ast.GtE))
    if isinstance(left, RandomNumber):
        return Side(run.cut(CutKind.RANDOM, (left.key, key_of(right)), ("draw", left.key)), above)
    return (
        Side(run.cut(CutKind.POSITION, ("counted", key_of(right))), above) if moves(left) else None
    )


def row_of(value: Value, loop: Varies) -> Data | None:
    if isinstance(value, Scalar) and value.numbers:
        return Data.positions_in(value.numbers)
    return value.data if is_table(value) else loop.row


def parted(run: Context, row: Data, sides: frozenset[Side]) -> Marks:
    """The splits that `if` makes, when it sends some of a loop's rows to one list."""
    whole = row._replace(single=False)
    return frozenset(
        Split(
            run.site,
            cut,
            whole,
            shuffled=cut.scatters or (cut.kind == CutKind.POSITION and row.shuffled),
        )
        for cut, _ in sides
    )


def of_the_rows(history: Marks) -> Marks:
    return select_marks(OF_THE_ROWS, history)
