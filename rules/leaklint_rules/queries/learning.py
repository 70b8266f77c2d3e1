"""What was learned from held-out rows and then reached the features."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from leaklint.api import (
    NOISE,
    CutKind,
    Grouping,
    Guess,
    Learn,
    LearnKind,
    Marks,
    Origin,
    Prediction,
    Site,
    Split,
    Statistic,
    Stored,
    Timing,
    Trace,
    Varies,
    column_names,
    list_marks,
    shares,
    source_columns,
)
from leaklint_rules.queries.evaluations import Evaluation, evaluations, reported_by_estimators
from leaklint_rules.queries.out_of_sight import likely_evaluations
from leaklint_rules.queries.scores import Scores

_SCALES = (Statistic.SPREAD, Statistic.MINIMUM, Statistic.MAXIMUM, Statistic.QUANTILE)


class LeakKind(Enum):
    LEARNED = auto()
    TARGET = auto()
    REFIT = auto()
    CATEGORIES = auto()


@dataclass(frozen=True)
class Leak:
    """`learns` act together, as the mean and the spread of a z-score do; the first leads."""

    cause: LeakKind
    learns: tuple[Learn, ...]
    evaluations: tuple[Evaluation, ...]

    @property
    def learn(self) -> Learn:
        return self.learns[0]

    @property
    def evaluation(self) -> Evaluation:
        return self.evaluations[0]

    @property
    def guesses(self) -> frozenset[Guess]:
        return self.learn.guesses | self.evaluation.guesses

    @property
    def related(self) -> tuple[tuple[Site, str], ...]:
        lead = self.learn.site
        others = {
            other.site.node: other for other in self.learns if other.site.node is not lead.node
        }
        places = [(other.site, f"learns {other.what}") for other in others.values()]
        applied = self.learn.applied
        apart = applied and applied.statement not in {each.site.statement for each in self.learns}
        # A step is applied by its own `transform`, whatever else reads its attributes.
        if applied and apart and not self.learn.step:
            places.append((applied, "it is applied here"))
        return (*places, *self.evaluation.related)


def leaks(trace: Trace, cause: LeakKind) -> list[Leak]:
    return [leak for leak in trace.remember(_leaks) if leak.cause == cause]


def _leaks(trace: Trace) -> list[Leak]:
    causes: dict[Learn, LeakKind] = {}
    reached: defaultdict[Learn, list[Evaluation]] = defaultdict(list)
    inner = {id(each): each for each in reported_by_estimators(trace)}
    for evaluation in (*evaluations(trace), *likely_evaluations(trace), *inner.values()):
        # An estimator answers for what it prepares itself, and not for the rows that it is given.
        fit = evaluation.split.inside if evaluation.split and id(evaluation) in inner else None
        found = list(_causes(evaluation)) or _scaled_target(evaluation)
        for learn, cause in found or _fitted_for_each_file(trace, evaluation):
            if fit and fit not in learn.site.callers:
                continue
            unsupervised = cause == LeakKind.LEARNED and learn.target is None
            if unsupervised and _is_on_one_graph(trace, evaluation):
                continue
            if cause == LeakKind.REFIT and _serves_other_files(trace, learn, evaluation):
                continue
            if causes.setdefault(learn, cause) == cause:
                reached[learn].append(evaluation)
    ordered = sorted(causes, key=lambda learn: learn.order)
    groups: dict[Hashable, list[Learn]] = {}
    key_at: dict[Hashable, Hashable] = {}
    # A z-score may take one statement to centre a column and another to scale it.
    centred: dict[Hashable, Hashable] = {}
    for learn in ordered:
        place = (causes[learn], learn.site.node)
        together = learn.applied if learn.kind == LearnKind.STATISTIC else None
        key: Hashable = causes[learn], (together or learn.site).statement
        if learn.statistic in _SCALES:
            key = centred.get(_read_by(learn, causes[learn]), key)
        key = key_at.setdefault(place, key)
        if _is_subtracted(learn):
            centred[_read_by(learn, causes[learn])] = key
        groups.setdefault(key, []).append(learn)
    return [
        Leak(causes[group[0]], tuple(group), _all_reached(group, reached))
        for group in groups.values()
    ]


def _is_on_one_graph(trace: Trace, evaluation: Evaluation) -> bool:
    """A graph's network sees all nodes by design, and only some of their labels are held out."""
    score = evaluation.score
    if score is None or not score.train.stepwise:
        return False
    trains = [prediction.train for prediction in list_marks(Prediction, evaluation.marks)]
    if trains and all(train and train.stepwise for train in trains):
        # Another network has embedded them, and masks pick the parts.
        sides = score.rows.sides
        return bool(sides) and all(side.cut.kind == CutKind.CONDITION for side in sides)
    predictions = trace.remember(Scores).predictions
    fed = [rows for trained, rows in predictions if trained == score.train.rows]
    return bool(fed) and all(evaluation.spans(rows) for rows in fed)


def _serves_other_files(trace: Trace, learn: Learn, evaluation: Evaluation) -> bool:
    """A step that is applied to another file too was fitted on training rows that were lost."""
    if learn.rows.sources & evaluation.training.rows.sources:
        return False
    fed = (prediction.features for prediction in trace.all(Prediction))
    return any(learn in data.marks and not data.rows.sources & learn.rows.sources for data in fed)


def _is_subtracted(learn: Learn) -> bool:
    node = learn.applied.node if learn.applied and learn.statistic else None
    return isinstance(node, ast.BinOp | ast.AugAssign) and isinstance(node.op, ast.Sub)


def _read_by(learn: Learn, cause: LeakKind) -> Hashable:
    own = frozenset(origin for origin in list_marks(Origin, learn.data.marks) if not origin.via)
    return cause, learn.rows, learn.by, own


def _all_reached(
    group: list[Learn], reached: dict[Learn, list[Evaluation]]
) -> tuple[Evaluation, ...]:
    return tuple({id(e): e for learn in group for e in reached[learn]}.values())


def _causes(evaluation: Evaluation) -> Iterator[tuple[Learn, LeakKind]]:
    learns = [*list_marks(Learn, evaluation.marks), *_models_as_steps(evaluation)]
    learns += _behind_embeddings(evaluation.marks)
    seen = [
        learn
        for learn in learns
        if shares(learn.rows, evaluation.held_out.rows) or _encodes_each_value(learn, evaluation)
        # On a transposed table, as in `scaler.fit_transform(X.T).T`, a step sees one sample.
        if learn.data.transposed == evaluation.training.transposed
    ]
    if not seen:
        return
    encodings, helpers = _target_statistics(evaluation)
    for learn in seen:
        if learn in helpers or _stays_within_groups(learn, evaluation):
            continue
        if _simulates(learn, evaluation) or _of_one_record(learn, evaluation):
            continue
        everywhere = shares(learn.rows, evaluation.training.rows)
        if learn in encodings or learn.kind == LearnKind.TARGET_ENCODER:
            yield learn, LeakKind.TARGET
        elif learn.kind == LearnKind.CATEGORIES:
            if everywhere:
                yield learn, LeakKind.CATEGORIES
            elif learn.step and _saw_only_held_out(learn, evaluation):
                # An encoder numbers the categories anew; dummies keep their names.
                yield learn, LeakKind.REFIT
        elif everywhere:
            yield learn, LeakKind.LEARNED
        elif _saw_only_held_out(learn, evaluation) and not _describes_group(learn, evaluation):
            yield learn, LeakKind.REFIT


def _encodes_each_value(learn: Learn, evaluation: Evaluation) -> bool:
    """A loop pools the target for one value of a column after another, and so over all rows.

    A single value may lie wholly before a cut by position, and a period may be the one before.
    """
    split = evaluation.split
    if split is None or split.cut.kind != CutKind.POSITION or learn.kind != LearnKind.STATISTIC:
        return False
    rows = learn.rows.over_all_turns()
    if rows == learn.rows or not evaluation.spans(rows):
        return False
    turns = {side.cut for side in learn.rows.sides - rows.sides}
    for each in (s for s in list_marks(Split, learn.data.history) if s.cut in turns):
        moving = {cut for loop in list_marks(Varies, each.settings) for cut in loop.folds}
        if any(cut.axis == each.cut.axis for cut in moving - turns):
            return False
        names = source_columns(each.settings)
        if list_marks(Timing, each.settings) or any(
            column_names.is_date(name) or column_names.is_calendar(name) for name in names
        ):
            return False
    return learn in _target_statistics(evaluation)[0]


def _scaled_target(evaluation: Evaluation) -> list[tuple[Learn, LeakKind]]:
    """A step on the labels counts where it is the only one, since the same move mends them all."""
    target = evaluation.target
    if target is None or evaluation.score is None or NOISE in target.marks:
        return []
    return [
        (learn, LeakKind.LEARNED)
        for learn in list_marks(Learn, target.marks)
        # Clusters or bins are the labels themselves, where a scale only changes their unit.
        if learn.invertible and evaluation.spans(learn.rows)
    ]


def _fitted_for_each_file(trace: Trace, evaluation: Evaluation) -> list[tuple[Learn, LeakKind]]:
    """One line fits a step on two files, and the first was lost on its way to the model."""
    trained, scored = evaluation.training.rows, evaluation.held_out.rows
    if evaluation.score is None or not trained.source.opaque or trained.source in scored.sources:
        return []
    steps = (step for step in list_marks(Learn, evaluation.held_out.marks) if step.step)
    return [
        (step, LeakKind.REFIT)
        for step in steps
        if step.certain and step.within is None and step.rows.sources == scored.sources
        if shares(step.rows, scored)
        if any(
            other.site.node is step.site.node
            and other.site.caller != step.site.caller
            and other.order < step.order
            and other.rows.sources.isdisjoint(scored.sources | trained.sources)
            for other in trace.all(Learn)
        )
    ]


def _of_one_record(learn: Learn, evaluation: Evaluation) -> bool:
    """What is scored inside the same loop is a data set, and not one record of it."""
    loops = evaluation.score.loops if evaluation.score else ()
    return learn.within is not None and learn.within not in loops


def _simulates(learn: Learn, evaluation: Evaluation) -> bool:
    """Whether it only scales noise, or made-up labels are worked out from the result."""
    if NOISE in learn.data.marks and not list_marks(Origin, learn.data.marks):
        return True
    target = evaluation.target
    if target is None or learn not in target.marks or list_marks(Timing, evaluation.marks):
        return False
    return NOISE in learn.data.marks or NOISE in target.marks


def _describes_group(learn: Learn, evaluation: Evaluation) -> bool:
    """Whether a statistic sums up a day or a session whose rows all arrive together.

    No value from the training rows could stand in for it.
    """
    if not learn.by or learn.kind != LearnKind.STATISTIC:
        return False
    if learn.in_transform or any(map(column_names.is_date, learn.by)):
        return True
    if learn.statistic == Statistic.COUNT or (evaluation.split and evaluation.split.shuffled):
        return False
    # A feature of its own, rather than a fill or a scale for the row's value.
    features = (list_marks(Origin, marks) for marks in evaluation.columns if learn in marks)
    return all(origin.via or origin.name in learn.by for each in features for origin in each)


def _has_counterpart(learn: Learn, evaluation: Evaluation) -> bool:
    """Whether the same thing was learned for the training features, so that this is a refit."""
    return any(other.what == learn.what for other in list_marks(Learn, evaluation.training.marks))


def _saw_only_held_out(learn: Learn, evaluation: Evaluation) -> bool:
    """The unscored rows of another source might be the training rows, by a path that was lost."""
    sure = learn.certain and evaluation.confidence == "high" and not evaluation.guesses
    if not (sure or _has_counterpart(learn, evaluation)):
        return False
    related = learn.rows.sources & evaluation.training.rows.sources
    unscored = evaluation.held_out.rows.sides - learn.rows.sides
    if related:
        return True
    # A list of numbers that the code works out, such as weights, holds no rows of a test file.
    made_up = not (sure or learn.step or learn.rows.source.site)
    lost = made_up or learn in evaluation.training.marks
    return not lost and all(side.cut.bound in (1, -1) for side in unscored)


def _models_as_steps(evaluation: Evaluation) -> Iterator[Learn]:
    """Out-of-fold predictions are left alone: stacking on them is the accepted method."""
    for prediction in list_marks(Prediction, evaluation.marks):
        train = prediction.train
        if train and train.stepwise and not evaluation.spans(train.rows):
            # No one trains a network on the held-out rows alone: the training rows were lost.
            continue
        if (
            train
            and train.as_step
            and all(side.cut.kind != CutKind.FOLDS for side in train.rows.sides)
        ):
            yield train.as_step


def _behind_embeddings(marks: Marks) -> list[Learn]:
    """What was learned for the input of a network whose outputs are the features."""
    outputs = (p for p in list_marks(Prediction, marks) if not (p.train and p.train.composable))
    inputs = frozenset().union(*(output.features.marks for output in outputs))
    return [
        learn
        for learn in list_marks(Learn, inputs - marks)
        if all(side.cut.kind != CutKind.FOLDS for side in learn.rows.sides)
    ]


def _target_statistics(evaluation: Evaluation) -> tuple[set[Learn], set[Learn]]:
    """Statistics of the target, and the counts and overall means that only serve to smooth them."""
    encodings: set[Learn] = set()
    helpers: set[Learn] = set()
    alone: set[Learn] = set()
    for marks in evaluation.columns:
        origins = [origin for origin in list_marks(Origin, marks) if evaluation.is_target(origin)]
        pooled = {origin.via for origin in origins if isinstance(origin.via, Learn)}
        grouped = {learn for learn in pooled if _is_per_group(learn, evaluation)}
        statistics = {
            learn for learn in list_marks(Learn, marks) if learn.kind == LearnKind.STATISTIC
        }
        grouped |= {learn for learn in statistics if _counts_one_class(learn, evaluation)}
        grouped |= {learn for learn in statistics if _pools_an_aggregate(learn, marks, evaluation)}
        if grouped:
            keys = {learn.by for learn in grouped}
            encodings |= grouped
            helpers |= {s for s in statistics - grouped if s in pooled or s.by in keys}
        else:
            alone |= statistics - pooled
            # Scaling a series whose lags are the features is scaling, not encoding.
            if all(origin.via for origin in origins):
                encodings |= {learn for learn in pooled if learn.applied}
                helpers |= {learn for learn in pooled if not learn.applied}
    return encodings - helpers, helpers - alone


def _pools_an_aggregate(learn: Learn, marks: Marks, evaluation: Evaluation) -> bool:
    """Where the target is itself a total or a mean, whether `learn` pools that once more."""
    target = evaluation.target
    if target is None or evaluation.target_names or not learn.by or learn in target.marks:
        return False
    origins = list_marks(Origin, target.marks)
    return bool(origins) and all(origin.via and origin in marks for origin in origins)


def smoothing(leak: Leak) -> set[Learn]:
    """The counts and overall means that are blended into a target encoding."""
    if leak.cause != LeakKind.TARGET:
        return set()
    return {
        helper
        for evaluation in leak.evaluations
        for helper in _target_statistics(evaluation)[1]
        if evaluation.spans(helper.rows)
        if any(
            helper in marks and not marks.isdisjoint(leak.learns) for marks in evaluation.columns
        )
    }


def of_one_class(learn: Learn, evaluation: Evaluation) -> bool:
    """Whether the rows that were learned from were picked by their target."""
    narrowed = {side.cut for side in learn.rows.sides - evaluation.training.rows.sides}
    filters = (split for split in list_marks(Split, learn.data.history) if split.cut in narrowed)
    return any(source_columns(split.settings) & evaluation.target_names for split in filters)


def _counts_one_class(learn: Learn, evaluation: Evaluation) -> bool:
    if learn.by is None or learn.statistic != Statistic.COUNT:
        return False
    return bool(learn.by & evaluation.target_names) or of_one_class(learn, evaluation)


def _is_per_group(learn: Learn, evaluation: Evaluation) -> bool:
    narrowed = learn.rows.sides - evaluation.training.rows.sides
    by_value = any(side.cut.kind == CutKind.EQUALITY for side in narrowed)
    return learn.by is not None or by_value or learn.kind == LearnKind.TARGET_ENCODER


def _stays_within_groups(learn: Learn, evaluation: Evaluation) -> bool:
    """A statistic per group mixes no sides if each group lies on one side of the split."""
    split = evaluation.split
    if not learn.by:
        return False
    unique = list_marks(Grouping, evaluation.held_out.history)
    if any(grouping.keys <= learn.by for grouping in unique):
        return True
    if split is None:
        return False
    if split.keeps_groups:
        groups = split.groups or split.data
        kept = {groups.name, *source_columns(groups.marks), *(groups.by or ())}
        return bool(kept & learn.by)
    compared = source_columns(split.settings).union(
        stored.column for stored in list_marks(Stored, split.settings)
    )
    if split.splitter is None and not split.cut.drawn and compared & learn.by:
        return True
    dates = {timing.column for timing in list_marks(Timing, evaluation.held_out.history)}
    in_order = split.temporal or not (split.shuffled or split.cut.kind == CutKind.FOLDS)
    return in_order and any(key in dates and column_names.is_date(key) for key in learn.by)
