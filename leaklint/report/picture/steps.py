"""The lines of one evaluation, in running order."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from leaklint.report.picture.columns import Layout
from leaklint.report.picture.evaluations import Subject
from leaklint.report.picture.model import Bar, Verb
from leaklint.trace.facts import Learn, Resample, Score, Split
from leaklint.trace.kinds import CutKind, GuessKind, LearnKind, Order, ScoreKind, TimeKind
from leaklint.trace.marks import ANY, list_marks
from leaklint.trace.rows import Rows
from leaklint.trace.site import Site
from leaklint.trace.table_facts import Lead, Reorder, Timing

_LONGEST_PATH = 22
_BY_HAND = {
    CutKind.POSITION: "by position",
    CutKind.RANDOM: "at random",
    CutKind.SAMPLE: "a sample",
    CutKind.FOLDS: "in folds",
}


class DrawnStep(NamedTuple):
    order: float
    site: Site | None
    verb: Verb
    words: str
    bars: tuple[Bar, ...]
    minor: bool = False
    """Whether it is drawn only with a finding. Listing categories would look like a leak."""


def steps(subject: Subject, layout: Layout) -> Iterator[DrawnStep]:
    for source in layout.sources:
        words = source.description.removeprefix("read from ").strip("`'")
        if len(words) > _LONGEST_PATH:
            words = words.rstrip("/").rpartition("/")[2]
        yield DrawnStep(source.order, source.site, Verb.READ, words, (layout.bar(Rows.of(source)),))
    yield from _preparation(subject, layout)
    yield from _splits(subject, layout)
    for choose in subject.choices:
        words = f"{choose.name} picks a {choose.kind}"
        yield DrawnStep(choose.order, choose.site, Verb.CHOOSE, words, (layout.bar(choose.rows),))
    if train := subject.train:
        yield DrawnStep(train.order, train.site, Verb.FIT, train.title, (layout.bar(train.rows),))
    for score in subject.scores:
        verb = Verb.WATCH if score.kind == ScoreKind.MONITORED else Verb.SCORE
        yield DrawnStep(score.order, score.site, verb, _metric(score), (layout.bar(score.rows),))


def _preparation(subject: Subject, layout: Layout) -> Iterator[DrawnStep]:
    marks = frozenset().union(*(data.marks | data.history for data in subject.tables))
    for learn in list_marks(Learn, marks):
        bar, minor = layout.bar(learn.rows), learn.kind == LearnKind.CATEGORIES
        yield DrawnStep(learn.order, learn.site, Verb.LEARN, _learned(learn), (bar,), minor)
    for resample in list_marks(Resample, marks):
        verb, bar = Verb.COPY if resample.grows else Verb.DROP, layout.bar(resample.data.rows)
        yield DrawnStep(resample.order, resample.site, verb, resample.name, (bar,))
    for lead in list_marks(Lead, marks):
        yield DrawnStep(lead.order, lead.site, Verb.PEEK, f"a {lead.how} from later rows", ())
    for guess in sorted({guess for data in subject.tables for guess in data.guesses}, key=str):
        if guess.site and guess.kind != GuessKind.SAME_FILE:
            # A guess has no place in the running order, so it closes the picture.
            yield DrawnStep(float("inf"), guess.site, Verb.LOST, f"assumed: {guess}", ())


def _splits(subject: Subject, layout: Layout) -> Iterator[DrawnStep]:
    history = frozenset().union(*(data.history for data in subject.all_tables))
    by_cut = {split.cut: split for split in list_marks(Split, history)}
    splits = [split for cut, split in by_cut.items() if layout.is_parted_by(cut)]
    timed = next(filter(_is_timed, splits), None)
    for split in splits:
        how = split.splitter or _BY_HAND.get(split.cut.kind, split.site.code)
        traits = ["shuffled"] * split.shuffled + ["whole groups"] * split.keeps_groups
        bars = layout.split(split.cut, forward=split.temporal)
        if split is timed:
            orders = list_marks(Reorder, split.data.history)[-1:]
            shuffled = split.shuffled or any(order.how == Order.SHUFFLED for order in orders)
            words = "old and new rows mixed" if shuffled else "old rows first"
            ages = layout.ages(split.cut, shuffled=shuffled)
            yield DrawnStep(split.order + 0.5, None, Verb.TIME, words, (ages,))
        yield DrawnStep(split.order, split.site, Verb.SPLIT, ", ".join([how, *traits]), bars)


def _is_timed(split: Split) -> bool:
    """Whether it is known where old and new rows lie. A date alone says nothing of their order."""
    signs = [sign for sign in list_marks(Timing, split.data.history) if not sign.guessed]
    ordered = any(sign.kind not in (TimeKind.DATE, TimeKind.CALENDAR) for sign in signs)
    in_order = split.cut.kind in (CutKind.POSITION, CutKind.FOLDS) and not split.opaque
    return split.temporal or (bool(signs) if split.shuffled else ordered and in_order)


def _learned(learn: Learn) -> str:
    if learn.kind != LearnKind.STATISTIC or not learn.statistic:
        return learn.name
    keys = ", ".join(f"`{key}`" for key in sorted(learn.by or ()) if ANY not in key)
    column = learn.data.name if learn.data.name and ANY not in learn.data.name else learn.subject
    of = f" of `{column}`" if column and column not in (learn.by or ()) else ""
    return f"{learn.what.removeprefix('the ')}{of}{f' by {keys}' if keys else ''}"


def _metric(score: Score) -> str:
    node = score.site.node
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name | ast.Attribute):
        callee = node.func
        plain = isinstance(callee, ast.Name) or isinstance(callee.value, ast.Name)
        return score.site.cell.code(callee) if plain else getattr(callee, "attr", "")
    return " ".join(score.site.code.split())
