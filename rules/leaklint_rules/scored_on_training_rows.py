"""## What it finds

The code sets a part of the rows aside, and then scores it with a model whose training rows include
that part: a fit on the whole table, or on an independent draw from it.

Training adds up in a network, and with `partial_fit`, `warm_start` or `init_model`. So the rows of
an earlier fit count too, and so do the other folds of a network that is built before the fold loop.

Parts also overlap if the rows are shuffled anew for each, as `tf.data` does after `shuffle`. And a
program may hold nothing out by mistake: its test loader is built from the training rows.

## Why it matters

The figure is a training score under a test score's name. A model that memorises looks perfect.

## Leaky

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
model = LogisticRegression().fit(X, y)
print(model.score(X_test, y_test))
```

## Clean

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
model = LogisticRegression().fit(X_train, y_train)
print(model.score(X_test, y_test))
```

## Limits

A score on the training part itself, or on all rows, is a plain training score and is left alone,
unless it is printed as a test or validation score and the model meets no other rows.
A network that the loop may set back, as by `set_weights` or an unknown call, is left alone.
Two hand-made ranges whose bounds are not known are not taken to overlap.

The rewrite gives the fit the training part, or builds the network inside the fold loop.
"""

import ast
from collections.abc import Iterator

from leaklint.api import (
    ONE_OF_SEVERAL,
    CutKind,
    Data,
    Finding,
    GuessKind,
    Misplaced,
    Overlap,
    Part,
    RowEffect,
    Rule,
    Score,
    ScoreKind,
    Severity,
    Side,
    Site,
    Split,
    Timing,
    Trace,
    Train,
    list_marks,
    overlap,
    shares,
)
from leaklint_rules.queries import overlaps, parts, wording
from leaklint_rules.queries.evaluations import first_of_each, is_sizeable
from leaklint_rules.rewrites import lazily


def check(trace: Trace) -> Iterator[Finding]:
    tested = {score.train for score in trace.all(Score) if score.held_out}
    found = [
        (score, split)
        for score in trace.all(Score)
        # A last fit on all rows may still watch the validation part of an earlier one.
        if score.kind != ScoreKind.MONITORED or not (tested or _is_tested(score, trace))
        if not score.held_out and _is_followed(score)
        if ONE_OF_SEVERAL not in score.features.history | score.train.features.history
        if _seams(score.features) == _seams(score.train.features)
        if (split := _set_aside_by(trace, score) or _refitted_on(trace, score, tested))
        if not _split_again(split, score.train)
        if split.cut.kind != CutKind.SAMPLE or not _feeds_an_update(trace, score)
        if not (split.inside or _only_weighs(score))
    ]
    for score, split in first_of_each(found, lambda pair: pair[0].train.site.node):
        model = wording.quoted(score.train.title, "the model")
        part = wording.quoted(score.subject, "the held-out part")
        # Where a helper in another file scores, the mistake lies with whoever hands it the rows.
        given = (site for site in score.site.callers if site.cell.path == split.site.cell.path)
        at = score.site if score.site.cell.path == split.site.cell.path else next(given, score.site)
        yield Finding(
            at,
            f"{model} is scored on {part}, but was fitted on rows that include it",
            f"Fit {model} on the training part of the split that gives {part}",
            "these rows were trained on",
            (
                (split.site, "the rows are set aside here"),
                *((site, "tables are stacked here") for site in _stacked_at(score)),
                (score.train.site, "the model is fitted here"),
                *([] if at is score.site else [(score.site, "it is scored here")]),
            ),
            confidence="high" if score.certain else "medium",
            evidence=(score, score.train, split),
        )
    added_up = list(_added_up(trace))
    yield from added_up
    yield from _shuffled_twice(trace)
    if not found:
        yield from _misplaced(trace)
    if not (found or added_up):
        yield from _called_tests(trace)


def _called_tests(trace: Trace) -> Iterator[Finding]:
    found = (pair for pair in overlaps.called_tests(trace) if not _only_weighs(pair[0]))
    for score, named_at in first_of_each(found, lambda pair: pair[0].train.site.node):
        model = wording.quoted(score.train.title, "the model")
        read_at = (source.site for source in score.rows.sources if source.site)
        places = {
            **dict.fromkeys(sorted(read_at, key=lambda site: site.code), "the rows come from here"),
            score.train.site: "the model is fitted on them here",
            named_at: "they are called held out here",
        }
        yield Finding(
            score.site,
            f"this is put forward as a held-out score, but {model} was fitted on the same rows",
            f"Score {model} on rows that it was not fitted on, or call this a training score",
            "these rows were trained on",
            tuple(place for place in places.items() if place[0].node is not score.site.node),
            confidence="medium",
        )


def _shuffled_twice(trace: Trace) -> Iterator[Finding]:
    found = ((s, both) for s in trace.all(Score) if (both := overlaps.shuffled_twice(s)))
    for score, (first, second) in first_of_each(found, lambda pair: pair[1][1].site.node):
        assert score.split is not None
        yield Finding(
            second.site,
            "the rows are shuffled anew for each part, so the parts overlap",
            "Shuffle once, and take all parts from that order",
            "this gives another order each time",
            (
                *(
                    [(first.site, "the training rows are shuffled here")]
                    if first.site.node is not second.site.node
                    else []
                ),
                (score.split.site, "the held-out part is taken here"),
                (score.site, "it is scored here"),
            ),
            confidence="medium",
        )


def _is_tested(watched: Score, trace: Trace) -> bool:
    """Whether the model also has a score that was asked for, which then makes the finding."""
    return any(s.train is watched.train and s.kind != watched.kind for s in trace.all(Score))


def _only_weighs(score: Score) -> bool:
    """Predictions that are multiplied by other numbers may well be no score at all."""
    node = score.site.node
    return (isinstance(node, ast.BinOp | ast.AugAssign) and isinstance(node.op, ast.Mult)) or (
        isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Sub)
    )


def _is_followed(score: Score) -> bool:
    """Unknown code may have taken the scored rows out of a whole table, but not out of a draw."""
    features = score.train.features
    own_draw = any(side.cut.drawn for side in features.rows.sides - score.rows.sides)
    passed_through = all(guess.kind == GuessKind.SAME_ROWS for guess in score.guesses)
    splits = list_marks(Split, features.history | score.features.history)
    cut_in_sight = all(split.data.certain for split in splits)
    return score.certain or (passed_through and cut_in_sight and (own_draw or features.certain))


def _misplaced(trace: Trace) -> Iterator[Finding]:
    """Parts that overlap, where their scores were not followed."""
    splits = {split.cut: split for split in trace.all(Split)}
    for misplaced in first_of_each(trace.all(Misplaced), lambda each: each.cut):
        split = splits.get(misplaced.cut)
        yield Finding(
            misplaced.site,
            "these row numbers count within a random part, but pick rows of the whole table, "
            "so the parts overlap",
            "Use the numbers on the part that they count in, and reset an index only afterwards",
            "the numbers belong to another table",
            ((split.site, "the part is drawn here"),) if split else (),
            confidence="medium",
        )


def _stacked_at(score: Score) -> list[Site]:
    """Where the training rows, but not the scored ones, were put together from several tables."""
    changes = score.train.features.row_order.changes - score.features.row_order.changes
    sites = (change.site for change in changes if change.effect == RowEffect.STACKED)
    return sorted(sites, key=lambda site: (site.cell.path, site.cell.number, site.node.lineno))


def _added_up(trace: Trace) -> Iterator[Finding]:
    """Scores on rows that the latest fit left out, but that the same weights have met before."""
    found = [
        (score, before)
        for score in trace.all(Score)
        if score.train.earlier or score.train.kept_across
        if score.certain and score.held_out
        if score.kind != ScoreKind.MONITORED or trace.shown(score)
        if (before := _met_before(score))
    ]
    for score, before in first_of_each(found, lambda each: each[1].site.node):
        model = wording.quoted(score.train.title, "the model")
        part = wording.quoted(score.subject, "the held-out part")
        if before is score.train:
            message = (
                f"{model} keeps its weights from one split to the next, so it trains on {part}"
            )
            advice = f"Build {model} anew inside the loop, for each split"
        else:
            message = f"{model} is scored on {part}, but keeps what an earlier fit learned from it"
            advice = f"Leave {part} out of the earlier fit, or build {model} anew after it"
        built = score.train.model.site
        yield Finding(
            score.site,
            message,
            advice,
            "these rows were trained on",
            (
                *([(built, "the model is built here")] if built else []),
                *([(score.split.site, "the rows are set aside here")] if score.split else []),
                (before.site, "it is trained on them here"),
            ),
            evidence=(score, before, None if before is score.train else score.split),
        )


def _met_before(score: Score) -> Train | None:
    if any(
        side.cut in score.train.kept_across for side in score.rows.sides - score.train.rows.sides
    ):
        return score.train
    if (split := score.split) is None:
        return None
    for train in score.train.earlier:
        sure = train.features.certain and ONE_OF_SEVERAL not in train.features.history
        if sure and not _split_again(split, train) and shares(train.rows, score.rows):
            return train
    return None


def _feeds_an_update(trace: Trace, score: Score) -> bool:
    """A batch that is drawn for the network to learn from is no test."""
    return bool(score.rounds) and any(
        train.order > score.order and train.model.key == score.train.model.key
        for train in trace.all(Train)
        if train.stepwise and train.rows == score.rows and score.loops[-1] in train.rounds
    )


def _split_again(split: Split, train: Train) -> bool:
    """A loop that splits again may have taken another chunk of the rows in each pass."""
    earlier = list_marks(Split, train.features.history)
    return any(other.site == split.site and other is not split for other in earlier)


def _seams(data: Data) -> bool:
    """Whether a slice was taken for one of two stacked files. Other slices need not fit that."""
    return any(guess.kind == GuessKind.SEAM for guess in data.guesses)


def _refitted_on(trace: Trace, score: Score, tested: set[Train]) -> Split | None:
    """A model that has only ever met the held-out side of the latest split."""
    splits = list_marks(Split, score.features.history)
    if not splits or score.train in tested or score.train.rows != score.rows:
        return None
    show = trace.shown(score)
    called_test = show is not None and parts.calls_it_held_out(show, beside_training=False)
    if score.train.stepwise and not (called_test or overlaps.is_evaluation(score)):
        # The parts may be those of several clients, who each train on their own.
        return None
    # A residual that is worked out in place may go into an estimate, as in causal inference.
    if isinstance(score.site.node, ast.BinOp):
        return None
    last = splits[-1]
    return last if last.splitter and Side(last.cut, 1) in score.rows.sides else None


def _follows_a_period(trace: Trace, split: Split, score: Score) -> bool:
    """As with `s[:"2019-12-31"]` and `s["2020-01-01":]`, whose bounds are not the same."""
    earlier = (
        split.data.rows.on(Side(part.split.cut, 0))
        for part in trace.all(Part)
        if part.side == 0 and part.split.data.rows == split.data.rows
    )
    return isinstance(split.cut.bound, str) and any(
        overlap(rows, score.rows) is Overlap.NO for rows in earlier
    )


def _set_aside_by(trace: Trace, score: Score) -> Split | None:
    trained = score.train.rows.sides
    other_draw = any(side.cut.kind == CutKind.SAMPLE for side in trained - score.rows.sides)
    for split in list_marks(Split, score.features.history):
        for cut, number in score.rows.sides - trained:
            if cut is not split.cut:
                continue
            if cut.kind == CutKind.SAMPLE and other_draw:
                return split
            dated = cut.kind == CutKind.THRESHOLD and bool(list_marks(Timing, split.settings))
            both = len(cut.taken) == 2 or _follows_a_period(trace, split, score)
            parted = both and (cut.scatters or dated or cut.kind == CutKind.POSITION)
            # Skipping a header, or the first rows because they have no lag, sets nothing aside.
            tail = is_sizeable(cut) and not list_marks(Timing, score.features.marks)
            if number == 1 and (parted or tail):
                return split
    return None


RULE = Rule(
    code="LL203",
    name="scored-on-training-rows",
    summary="A held-out part is scored by a model that was fitted on it",
    page=__doc__ or "",
    severity=Severity.ERROR,
    check=check,
    rewrite=lazily("training_part"),
)
