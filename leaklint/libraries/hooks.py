"""Answers what the interpreter asks where Python alone does not say what code means."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Hashable, Iterable

from leaklint.interpreter.collecting import opened
from leaklint.interpreter.core import Call, Const, Context, Operator, Scalar, Table, Value, is_table
from leaklint.interpreter.values import Unknown
from leaklint.libraries import file_paths, signs
from leaklint.libraries.learning import networks
from leaklint.libraries.learning.estimator import Estimator
from leaklint.libraries.learning.models import may_reset
from leaklint.libraries.roles import (
    choices,
    contests,
    directions,
    figures,
    handovers,
    neighbours,
    own_fits,
    scoring,
    spreads,
    weights,
)
from leaklint.libraries.storage import links
from leaklint.libraries.tables import arithmetic, comparisons, files, row_sets, seeds, statistics
from leaklint.libraries.tables.column_selectors import PickedColumns
from leaklint.libraries.tables.labels import ColumnLabels, ColumnMask
from leaklint.libraries.tables.positions import Range
from leaklint.trace.data import Data
from leaklint.trace.facts import Choose, Loss, Prediction, Score, UnknownCall
from leaklint.trace.kinds import GuessKind, SignKind
from leaklint.trace.marks import (
    ANY,
    Marks,
    has_mark,
    list_marks,
    outside_row,
    select_marks,
)
from leaklint.trace.table_facts import Guess

_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_OPENS_FILE = re.compile(r"open|load(mat|_img|_wav)?|(im|dcm)read|read_(image|raw\w*)|VideoCapture")
# Those for images and sound work on one sample at a time, so no hint is asked for.
_NO_LEARNING = sys.stdlib_module_names | {
    *("PIL", "cv2", "imageio", "imutils", "nibabel", "pydicom", "SimpleITK", "skimage"),
    *("librosa", "soundfile", "torchaudio", "albumentations"),
}


def _decides(run: Context) -> bool:
    return isinstance(run.site.statement, ast.If | ast.While | ast.Assert)


class LibraryHooks:
    """See `Hooks` for the questions. The `words` are those of code that learns or stores."""

    def __init__(self, words: Iterable[str]) -> None:
        any_word = "|".join(re.escape(word.strip("._(")) for word in words)
        self._words = re.compile(f"(?:{any_word})(?![a-z])")

    def may_learn(self, name: str) -> bool:
        return self._words.search(name) is not None

    def operator(self, run: Context, op: Operator, left: Value, right: Value) -> Value | None:
        compares = issubclass(op, ast.cmpop)
        if not compares and run.trace.count(Score):
            directions.operated(op, left, right)
        if isinstance(left, ColumnLabels) and op in (ast.Eq, ast.NotEq):
            return ColumnMask(left, right, inverse=op is ast.NotEq)
        if isinstance(left, PickedColumns) and isinstance(right, PickedColumns) and not compares:
            return left.operated(op, right) or arithmetic.elementwise(run, op, left, right)
        if op in _ORDERINGS and (contest := contests.compared(run, left, right)):
            return contest
        if op is ast.Sub and (others := row_sets.difference(run, left, right)):
            return others
        if op in (ast.In, ast.NotIn):
            if test := row_sets.membership(run, left, right, inside=op is ast.In):
                return test
            graded = run.trace.count(Prediction) and scoring.meets_labels([left, right])
            return Scalar(scoring.grade(run, [left, right])) if graded else None
        if op is ast.Mod and isinstance(left, Range) and left.holds_rows:
            left = Table(left.as_data())
        if compares and isinstance(left, Unknown) and left.was_read and not _decides(run):
            # What a file holds is compared to make a mask, as in `labels == 0`.
            left = Table(left.data)
        if is_table(left) or is_table(right):
            if op is ast.MatMult and (nearest := neighbours.compared(run, left, right)):
                return nearest
            if by_hand := weights.operated(run, op, left, right):
                return by_hand
            if compares:
                mask = comparisons.as_mask(run, op, left, right)
                swept = contests.swept_threshold(left, right) if op in _ORDERINGS else None
                return Table(mask.plus(swept)._replace(test=mask.test) if swept else mask)
            return arithmetic.elementwise(run, op, left, right)
        if compares and (kind_of_column := statistics.type_test(left, right)):
            return kind_of_column
        if op is ast.Div and any(isinstance(s, Scalar) and s.text for s in (left, right)):
            return file_paths.joined(left, right)
        if op is ast.Pow and isinstance(right, Const) and right.value == 0.5:
            return spreads.square_root(left.marks | right.marks)
        return spreads.as_inference(run, op, left, right) if op in (ast.Div, ast.Mult) else None

    def unary(self, run: Context, op: Operator, operand: Value) -> Value | None:
        if run.trace.count(Score):
            directions.operated(op, operand)
        if isinstance(operand, ColumnMask):
            return ColumnMask(operand.columns, operand.wanted, inverse=not operand.inverse)
        if isinstance(operand, PickedColumns) and op is ast.Invert:
            return operand.others()
        if not is_table(operand):
            return None
        return Table(arithmetic.inverted(run, operand.data) if op is ast.Invert else operand.data)

    def condition(self, run: Context, marks: Marks, test: ast.expr, body: list[ast.stmt]) -> Marks:
        if not has_mark((Score, Choose), marks):
            return marks
        return contests.under_condition(run, marks, test, body)

    def ranked(self, call: Call, marks: Marks) -> Marks:
        return choices.rank(call, marks)

    def end_taken(self, run: Context, marks: Marks) -> Marks:
        return choices.winner(run, marks)

    def tally(self, run: Context, keys: Data, value: Value, depth: int) -> Value:
        return statistics.tally(run, keys, value, depth)

    def returned(self, call: Call, function: Hashable, result: Value, since: int) -> Value:
        """A function that turns predictions and their labels into one number is a metric."""
        if signs.kind_of(call.name) == SignKind.TRAINING:
            handovers.note(call.run, call.values, trains=True)
        figures.note_simulation(call)
        own_fits.note(call, result, since)
        trace = call.run.trace
        if not trace.count(Prediction) or type(result) is Const:
            return result
        if len(trace.facts) > since:
            result = figures.evaluated(call, function, result, since)
        if len(call.values) < 2:
            return result
        number = isinstance(result, Scalar) or (isinstance(result, Table) and not result.known)
        if (
            number
            and not has_mark((Score, Loss), result.marks)
            and scoring.meets_labels(call.values)
        ):
            return Scalar(scoring.grade(call.run, call.values))
        return result

    def handed_over(self, run: Context, value: Value) -> None:
        run.show(value.marks)
        handovers.note(run, [value])
        for part in (value, *value.children()):
            part.hand_over(run)
            for choose in list_marks(Choose, part.choices()):
                choose.handed_over = True

    def called_library(self, call: Call, result: Value) -> None:
        signs.note(call, result)
        figures.note_simulation(call)
        seeds.note_seeding(call)
        receiver, kind = call.receiver, signs.kind_of(call.name)
        is_foreign = isinstance(receiver, Unknown) and receiver.role is not None
        if is_foreign or (kind and not isinstance(receiver, Estimator)):
            handovers.note(call.run, call.values, trains=kind == SignKind.TRAINING)

    def ended(self, run: Context) -> None:
        links.follow_readers(run)

    def unknown_call(self, call: Call, marks: Marks, name: str) -> Value:
        if not _OPENS_FILE.fullmatch(call.name):
            return self._passed_through(call, marks, name)
        return opened(
            call.run, files.written_image(call) or self._passed_through(call, marks, name)
        )

    def _passed_through(self, call: Call, marks: Marks, name: str) -> Value:
        """Rows are taken to pass through a call that is not understood."""
        run, tables = call.run, list(filter(is_table, call.values))
        subject = f"`{name or call.name or 'a call'}`"
        reason = f"{subject} is not understood"
        handovers.note(run, call.values, trains=signs.kind_of(call.name) == SignKind.TRAINING)
        if run.loops and networks.WEIGHTS in marks | call.marks and has_mark(Loss, call.marks):
            networks.train_on(call, select_marks(Loss, call.marks))
        if not tables:
            may_reset(call.values)
        if (
            len(call.values) > 1
            and run.trace.count(Prediction)
            and scoring.meets_labels(call.values)
        ):
            return Scalar(scoring.grade(run, call.values))
        for prediction in list_marks(Prediction, call.marks) if len(call.values) > 1 else ():
            prediction.handed_over = True
        if "." in name and name.partition(".")[0] not in _NO_LEARNING:
            run.trace.add(UnknownCall(run.site, name, bool(tables)))
        if not tables:
            words = [
                repr(v.text.replace(ANY, "..."))
                for v in call.values
                if isinstance(v, Scalar) and v.text
            ]
            told = f"{reason} (given {', '.join(words)[:80]})" if words else reason
            result = Unknown(told, run.site, marks | call.marks, name or call.name)
            result.arguments, result.made_in = call, tuple(run.loops)
            return result
        run.lose(reason)
        data = tables[0].data
        if any(table.data.rows != data.rows for table in tables):
            return run.unknown(reason, select_marks((Score, Loss, Choose), call.marks))
        # Other arguments may only configure the call, so what they learned is not passed on.
        others = select_marks((Score, Loss, Choose), marks | call.marks)
        others = outside_row(others.union(*(table.marks for table in tables[1:])))
        return Table(data.plus(others).doubtful(Guess(GuessKind.SAME_ROWS, run.site, subject)))
