"""Whether the code calls some rows its validation part or its test part.

The evidence is text: the names of files and of splits, and the words that a score is printed with.
It never makes a finding by itself. It tells which of two held-out parts is the result.
"""

from __future__ import annotations

import ast
import re
from enum import Enum

from leaklint.api import CutKind, Score, Show, Site, Split, Trace, list_marks, source_columns


class Purpose(Enum):
    VALIDATION = re.compile(r"(?<![a-z])(val|valid|validation|validate|dev)(?![a-z])", re.I)
    TEST = re.compile(r"(?<![a-z])test|(?-i:Test)", re.I)


_TRAINING = re.compile(r"train|in.sample|sanity|overfit|\bfit", re.I)
_HELD_OUT = re.compile(
    r"(?<![a-z])(?<!cross.)(test(ing|set)?|val|valid|validation|hold.?out)(?![a-z])", re.I
)


def names_held_out(text: str) -> bool:
    return bool(_HELD_OUT.search(text)) and not _TRAINING.search(text)


def calls_it_held_out(show: Show, *, beside_training: bool) -> bool:
    """Whether a figure is printed as that of a test or validation part."""
    text = " ".join(_printed_with(show))
    return bool(_HELD_OUT.search(text)) if beside_training else names_held_out(text)


def purpose_of(trace: Trace, score: Score, show: Show | None = None) -> Purpose | None:
    first_shown = _printed_with(trace.shown(score), score)
    for texts in (_printed_with(show), _named_by(score), score.words, first_shown):
        found = [each for each in Purpose if any(each.value.search(text) for text in texts)]
        if len(found) == 1:
            return found[0]
    return None


def is_whole_test_set(score: Score) -> bool:
    """The rows are all of a file or a data set with a test's name, however they are printed."""
    names = [source.description for source in score.rows.sources]
    named = {each for each in Purpose for name in names if each.value.search(name)}
    return not score.rows.sides and named == {Purpose.TEST} and all(map(names_held_out, names))


def is_same_test_part(a: Score, b: Score) -> bool:
    """Two programs may each make a data set that they call the test part in the same words."""
    names = _named_by(a)
    whole = not (a.rows.sides or b.rows.sides)
    return whole and names == _named_by(b) and any(map(Purpose.TEST.value.search, names))


def _named_by(score: Score) -> list[str]:
    bounds = [side.cut.bound for side in score.rows.sides if side.number]
    return [
        *(source.description for source in score.rows.sources),
        *(bound for bound in bounds if isinstance(bound, str)),
        *(source_columns(score.features.marks) if score.rows.source.opaque else ()),
    ]


def _printed_with(show: Show | None, alone: Score | None = None) -> list[str]:
    if show is None or (alone and any(s.rows != alone.rows for s in list_marks(Score, show.marks))):
        return []
    return _words_in(shown_at(show))


def _words_in(site: Site) -> list[str]:
    texts = (node.value for node in ast.walk(site.node) if isinstance(node, ast.Constant))
    return [text for text in texts if isinstance(text, str) and any(map(str.isalpha, text))]


def shown_at(show: Show) -> Site:
    """Where a helper only passes a message on, as `log(text)` does, the line that words it."""
    site = show.site
    is_call = isinstance(site.statement, ast.Expr) and not _words_in(site)
    caller = site.caller if is_call else None
    if caller and isinstance(caller.node, ast.Call) and _words_in(caller):
        inside = (caller in score.site.callers for score in list_marks(Score, show.marks))
        return site if any(inside) else caller
    return site


def stays_inside(split: Split | None, show: Show | None = None) -> bool:
    """An estimator that holds rows out while it is fitted reports nothing, unless it is asked."""
    if split is None or split.inside is None:
        return False
    uncalled = isinstance(split.inside.node, ast.FunctionDef)
    return uncalled or show is None or split.inside in show.site.callers


def is_inner_part(inner: Score, outer: Score) -> bool:
    """Whether `inner` is scored on rows that were cut from what `outer` left for training."""
    drawn = (CutKind.RANDOM, CutKind.FOLDS)
    held = (side for side in outer.rows.sides if side.number and side.cut.kind in drawn)
    return any(side.other in inner.rows.sides for side in held)
