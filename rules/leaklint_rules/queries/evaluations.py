"""The places where some rows are held out from others."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from leaklint.api import (
    ANY,
    ChoiceKind,
    Choose,
    Confidence,
    Cut,
    CutKind,
    Data,
    Guess,
    Learn,
    Marks,
    Origin,
    Part,
    PieceKind,
    Pieces,
    Prediction,
    Rows,
    Score,
    ScoreKind,
    Side,
    Sign,
    SignKind,
    Site,
    Split,
    Timing,
    Trace,
    Train,
    list_marks,
    shares,
    source_columns,
)
from leaklint_rules.queries.parts import stays_inside

Item = TypeVar("Item")

# Fewer rows are a header or a glance, not a test part.
_SMALLEST_PART = 5
_JUDGING = (SignKind.SCORING, SignKind.TESTING)


@dataclass(frozen=True)
class Evaluation:
    """Training and held-out features. `score` is `None` where the file stops before scoring."""

    training: Data
    held_out: Data
    target: Data | None
    split: Split | None
    score: Score | None

    @property
    def confidence(self) -> Confidence:
        return "high" if self.score and self.score.certain else "medium"

    @property
    def guesses(self) -> frozenset[Guess]:
        return self.training.guesses | self.held_out.guesses

    @cached_property
    def target_names(self) -> frozenset[str]:
        target = self.target
        found = source_columns(target.marks) if target else frozenset()
        if target is None or target.exact or target.series:
            return found
        # Of columns that were picked in an unknown way, none is surely the target by its name.
        return frozenset(name for name in found if name.startswith(ANY))

    @cached_property
    def columns(self) -> list[Marks]:
        """The marks of each feature. Where it is not sure which are features, the target is not."""
        found: set[Marks] = set()
        for data in (self.training, self.held_out):
            skipped = (
                () if data.exact or not self.target else (self.target.name, *self.target.columns)
            )
            found.update(marks for name, marks in data.columns.items() if name not in skipped)
            found.add(data.rest or frozenset())
        return list(found)

    @cached_property
    def marks(self) -> Marks:
        return frozenset().union(*self.columns)

    def is_target(self, origin: Origin) -> bool:
        if origin.name != ANY:
            return origin.name in self.target_names
        # A target that is passed in as a whole array has no name, only a source.
        whole = (
            list_marks(Origin, self.target.marks) if self.target and not self.target_names else []
        )
        own = {o.source for o in whole} - {
            o.source for o in list_marks(Origin, self.marks) if not o.via
        }
        return origin.source in own

    def pieces(self, kind: PieceKind) -> list[Pieces]:
        """The signs that the table had several rows from one record when it was split."""
        split, target = self.split, self.target
        if split is None:
            return []
        history = split.data.history | self.held_out.history
        found = list_marks(Pieces, history | target.history if target else history)
        return [each for each in found if each.kind == kind and each.order < split.order]

    def spans(self, rows: Rows) -> bool:
        """Whether `rows` has both training and held-out rows."""
        return shares(rows, self.held_out.rows) and shares(rows, self.training.rows)

    @property
    def beside_split(self) -> tuple[tuple[Site, str], ...]:
        """The related places for a finding that points at the split itself."""
        split = self.split
        made = split.made_at if split else None
        if split and made and made.statement is not split.site.statement:
            return ((made, "the splitter is made here"), *self.related[1:])
        return self.related[1:]

    @property
    def related(self) -> tuple[tuple[Site, str], ...]:
        places = []
        if self.split:
            folds = self.split.cut.kind == CutKind.FOLDS
            places.append(
                (self.split.site, "the folds are made here" if folds else "the rows are split here")
            )
        if self.score and not (self.split and self.split.site.node is self.score.site.node):
            places.append((self.score.site, "the held-out rows are scored here"))
        return tuple(places)


def evaluations(trace: Trace) -> list[Evaluation]:
    """Every held-out score that counts, then every split that no score follows."""
    return trace.remember(_evaluations)


def _evaluations(trace: Trace) -> list[Evaluation]:
    scores = [score for score in trace.all(Score) if score.held_out and not score.train.stored]
    tests: defaultdict[Train, list[Score]] = defaultdict(list)
    for score in scores:
        if not _is_watched(trace, score):
            tests[score.train].append(score)
    tested = {side for listed in tests.values() for score in listed for side in score.rows.sides}
    # Printing the candidates' scores on a validation part does not make them a result.
    choosing = {
        score
        for choose in trace.all(Choose)
        if choose.kind == ChoiceKind.SETTING
        for score in choose.scores
        if score.kind == ScoreKind.PLAIN and score.rows == score.graded_rows
    }
    found = [
        Evaluation(score.train.features, score.features, score.train.target, score.split, score)
        for score in scores
        if (trace.shown(score) and score not in choosing) or not _only_steers(score, tested)
        if not stays_inside(score.split, trace.shown(score))
        if not (_is_watched(trace, score) and _tested_elsewhere(score, tests))
        if not _logs_a_reconstruction(score)
    ]
    # Scores that the user asked for make better evidence than those in a training log.
    found.sort(key=lambda e: e.score is not None and e.score.kind == ScoreKind.MONITORED)
    return [*first_of_each(found, _identity), *_unscored(trace, scores)]


def reported_by_estimators(trace: Trace) -> list[Evaluation]:
    """What an estimator scores and puts out while it is fitted, if nothing else is tested."""
    scores = [score for score in trace.all(Score) if score.held_out and trace.count(Learn)]
    found = [
        Evaluation(score.train.features, score.features, score.train.target, score.split, score)
        for score in scores
        if score.kind == ScoreKind.PLAIN and not _is_watched(trace, score)
        if (show := trace.shown(score)) and stays_inside(score.split, show)
        if not any(isinstance(site.node, ast.FunctionDef) for site in show.site.callers)
    ]
    fits = {each.split.inside for each in found if each.split}
    tested = any(fits.isdisjoint(score.site.callers) for score in scores)
    return [] if tested else first_of_each(found, _identity)


def _is_watched(trace: Trace, score: Score) -> bool:
    """Whether it only stands in a training log, a library's or one that is written by hand."""
    if score.kind == ScoreKind.MONITORED:
        return True
    show = trace.shown(score)
    return bool(score.train.stepwise and score.rounds and show and score.rounds[0] in show.loops)


def _logs_a_reconstruction(score: Score) -> bool:
    """The loss that an autoencoder watches is no result: it is judged by what it is used for."""
    train = score.train
    same = train.target is not None and train.target.marks == train.features.marks
    return (
        score.kind == ScoreKind.MONITORED and same and not list_marks(Timing, train.features.marks)
    )


def _identity(evaluation: Evaluation) -> Hashable:
    training, held_out = evaluation.training, evaluation.held_out
    return training.rows, held_out.rows, held_out.history, evaluation.marks, evaluation.target_names


def _tested_elsewhere(watched: Score, tests: dict[Train, list[Score]]) -> bool:
    """A training log is a model's result only where the model has no test of its own."""
    # Of the models that options may have trained on the same rows, one is followed to its test.
    alike = (listed for train, listed in tests.items() if train.rows == watched.train.rows)
    others = (
        test
        for listed in alike
        for test in listed
        if test.train.estimator == watched.train.estimator
    )
    return any(
        not shares(test.rows, watched.rows) for test in (*tests.get(watched.train, ()), *others)
    )


def _only_steers(score: Score, tested: set[Side]) -> bool:
    """Scores inside a search, or inside the training part, report nothing until shown."""
    split = score.split
    if score.kind == ScoreKind.SEARCH:
        return True
    if split is None:
        return False
    outer = score.rows.across(split.cut).sides
    if split.cut.kind == CutKind.FOLDS and any(
        side.cut.kind in (CutKind.RANDOM, CutKind.FOLDS) for side in outer
    ):
        return True
    return any(side.number == 0 and side.other in tested for side in outer)


def _unscored(trace: Trace, scores: Iterable[Score]) -> Iterator[Evaluation]:
    scored = {side.cut for score in scores for block in score.rows.blocks for side in block.sides}
    trained = {
        side.cut
        for train in trace.all(Train)
        for block in train.rows.blocks
        for side in block.sides
    }
    for split in trace.all(Split):
        if split.cut in scored or split.inside:
            continue
        if split.cut not in trained:
            yield from _before_any_model(trace, split)
            continue
        for prediction in trace.all(Prediction):
            train, features = prediction.train, prediction.features
            if (
                train
                and Side(split.cut, 1) in features.rows.sides
                and split.cut.kind != CutKind.FOLDS
                and not shares(train.rows, features.rows)
            ):
                yield Evaluation(train.features, features, train.target, split, None)
    for split in _sliced_apart(trace):
        if split.cut not in scored and split.cut not in trained and not split.inside:
            yield from _before_any_model(trace, split)


def _before_any_model(trace: Trace, split: Split) -> Iterator[Evaluation]:
    if not any(train.order > split.order for train in trace.all(Train)[-1:]):
        yield _of_parts(split)


def _of_parts(split: Split) -> Evaluation:
    sides = (split.data.rows.on(Side(split.cut, n)) for n in (0, 1))
    training, held_out = (split.data.on(rows, [split]) for rows in sides)
    return Evaluation(training, held_out, split.target, split, None)


def evaluations_and_lost_ones(trace: Trace) -> list[Evaluation]:
    """For rules that find fault with a split itself, whatever model comes after it.

    These also count a library's split whose parts were lost on their way to a score.
    """
    found = evaluations(trace)
    judging = (sign for sign in trace.all(Sign) if sign.kind in _JUDGING)
    unplaced = (e.score for e in found if e.score and e.split is None)
    last = max((fact.order for fact in (*judging, *unplaced)), default=-1)
    scored = {s.cut for score in trace.all(Score) for b in score.rows.blocks for s in b.sides}
    lost = [
        _of_parts(split)
        for split in trace.all(Split)
        if split.splitter and split.order < last and split.cut not in scored and not split.inside
        # A split of a part may only serve to stop or to tune.
        if not any(side.other.number in side.cut.taken for side in split.data.rows.sides)
    ]
    return [*found, *lost]


def _sliced_apart(trace: Trace) -> list[Split]:
    """The tables that are cut in two by position, with a name for each part."""
    # Slices are no sign of ML, unless the rows were shuffled for them.
    learns = any(learn.step for learn in trace.all(Learn))
    parts = trace.all(Part)
    named = {(part.split.cut, part.split.data.marks, part.side) for part in parts}
    return [
        split
        for split in (part.split for part in parts if part.side == 0)
        if (split.cut, split.data.marks, 1) in named and (learns or split.shuffled)
        # Several files are joined to be prepared together, and the second may have no labels.
        if len(split.data.rows.sources) == 1
        # What came out of unknown code may be a forecast, which is cut up to be judged.
        if (split.data.certain or split.shuffled) and not split.cut.plotted
        if not isinstance(split.cut.bound, int) or is_sizeable(split.cut)
    ]


def is_sizeable(cut: Cut) -> bool:
    """Whether a slice at a typed number or share takes enough rows to be a part."""
    bound = cut.bound if cut.kind == CutKind.POSITION else None
    return cut.share is not None or (isinstance(bound, int) and abs(bound) >= _SMALLEST_PART)


def first_of_each(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[Item]:
    """One cause gives one finding, however many models it reaches."""
    found: dict[Hashable, Item] = {}
    for item in items:
        found.setdefault(key(item), item)
    return list(found.values())
