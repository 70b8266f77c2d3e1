"""## What it finds

The code sets a part of the rows aside, and then scores it with a model whose training rows include
that part: a fit on the whole table, or on an independent draw from it.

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

A score on the training part itself, or on all rows, is a plain training score and is left alone.
Two hand-made ranges whose bounds are not known are not taken to overlap.
"""

from collections.abc import Iterator

from leaklint.api import (
    ONE_OF_SEVERAL,
    CutKind,
    Finding,
    Rule,
    Score,
    ScoreKind,
    Severity,
    Side,
    Split,
    Timing,
    Trace,
    Train,
    list_marks,
)
from leaklint_rules.queries import wording
from leaklint_rules.queries.evaluations import first_of_each, is_sizeable


def check(trace: Trace) -> Iterator[Finding]:
    tested = {score.train for score in trace.all(Score) if score.held_out}
    found = [
        (score, split)
        for score in trace.all(Score)
        if score.certain and score.kind != ScoreKind.MONITORED and not score.held_out
        if ONE_OF_SEVERAL not in score.features.history | score.train.features.history
        if (split := _set_aside_by(score) or _refitted_on(score, tested))
    ]
    for score, split in first_of_each(found, lambda pair: pair[0].train.site.node):
        model = wording.quoted(score.train.title, "the model")
        part = wording.quoted(score.subject, "the held-out part")
        yield Finding(
            score.site,
            f"{model} is scored on {part}, but was fitted on rows that include it",
            f"Fit {model} on the training part of the split that gives {part}",
            "these rows were trained on",
            (
                (split.site, "the rows are set aside here"),
                (score.train.site, "the model is fitted here"),
            ),
        )


def _refitted_on(score: Score, tested: set[Train]) -> Split | None:
    """A model that has only ever met the held-out side of the latest split."""
    splits = list_marks(Split, score.features.history)
    if not splits or score.train in tested or score.train.rows != score.rows:
        return None
    last = splits[-1]
    return last if last.splitter and Side(last.cut, 1) in score.rows.sides else None


def _set_aside_by(score: Score) -> Split | None:
    trained = score.train.rows.sides
    other_draw = any(side.cut.kind == CutKind.SAMPLE for side in trained - score.rows.sides)
    for split in list_marks(Split, score.features.history):
        for cut, number in score.rows.sides - trained:
            if cut is not split.cut:
                continue
            if cut.kind == CutKind.SAMPLE and other_draw:
                return split
            dated = cut.kind == CutKind.THRESHOLD and bool(list_marks(Timing, split.settings))
            parted = len(cut.taken) == 2 and (cut.drawn or dated or cut.kind == CutKind.POSITION)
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
)
