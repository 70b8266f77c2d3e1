"""## What it finds

Rows that are ordered in time meet a shuffled split or ordinary k-fold, or are shuffled before
`TimeSeriesSplit`. Firm evidence of time order is a lag, a window, resampling by time, a datetime
index, a temporal splitter on the same rows, or a configured time column. Weak evidence is an event
date that is parsed, sorted by, or cut into calendar features.

## Why it matters

The model trains on the future of the rows that grade it, and often on their near neighbours.
Shuffling on firm evidence is an error. Weak evidence is a warning, and so is unshuffled k-fold,
which still trains on later rows in all folds but the last.

## Leaky

```python
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score

df = pd.read_csv("visits.csv")
df["date"] = pd.to_datetime(df["date"])
df = df.sort_values("date")
df["before"] = df["spend"].shift(1).fillna(0)
folds = KFold(5, shuffle=True, random_state=0)
print(cross_val_score(Ridge(), df[["before"]], df["spend"], cv=folds).mean())
```

## Clean

```python
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit, cross_val_score

df = pd.read_csv("visits.csv")
df["date"] = pd.to_datetime(df["date"])
df = df.sort_values("date")
df["before"] = df["spend"].shift(1).fillna(0)
folds = TimeSeriesSplit(5)
print(cross_val_score(Ridge(), df[["before"]], df["spend"], cv=folds).mean())
```

## Limits

A date that describes a thing, such as a birth or release date, is no evidence, and neither is one
of several unsorted dates. If the code never touches the date, set `time-columns`.

The rewrite sorts the table by its dates, and changes all of its splits together.
"""

from collections.abc import Iterator

from leaklint.api import (
    CutKind,
    Finding,
    Order,
    Reorder,
    Rule,
    Severity,
    Split,
    Trace,
    list_marks,
)
from leaklint_rules.queries import wording
from leaklint_rules.queries.evaluations import Evaluation, first_of_each
from leaklint_rules.queries.timing import untimely_splits
from leaklint_rules.rewrites import lazily


def check(trace: Trace) -> Iterator[Finding]:
    found = untimely_splits(trace)
    for split, evaluation, evidence in first_of_each(
        found, lambda f: (f[0].made_at or f[0].site).node
    ):
        name = wording.splitter_name(split)
        shuffles = [
            r.site for r in list_marks(Reorder, split.data.history) if r.how == Order.SHUFFLED
        ]
        if shuffles:
            message = f"time-ordered rows are shuffled before {name}, so the future is trained on"
        elif split.shuffled:
            message = f"{name} shuffles time-ordered rows, so later rows train for earlier ones"
        else:
            message = f"{name} trains on later rows to score earlier ones"
        order = f"by {wording.columns(filter(None, [evidence.column]), 'time')}"
        advice = (
            f"Keep the rows sorted {order} and {_remedy(split, evaluation)}, so that "
            f"{wording.model(evaluation)} is scored on later rows only"
        )
        if evidence.windows:
            message = f"{name} puts windows that overlap on both sides"
            advice = "Hold out whole recordings or the end of the series, then cut the windows"
        yield Finding(
            split.site,
            message,
            advice,
            "the split ignores time",
            (
                *((site, "the rows are shuffled here") for site in shuffles),
                *evidence.related,
                *evaluation.beside_split,
            ),
            Severity.ERROR if evidence.firm and (split.shuffled or shuffles) else None,
            evaluation.confidence if evidence.firm else "medium",
            (evaluation, evidence),
        )


def _remedy(split: Split, evaluation: Evaluation) -> str:
    if split.cut.kind == CutKind.FOLDS and wording.suits_scikit_learn(evaluation):
        return "use `TimeSeriesSplit`"
    return "pass `shuffle=False`" if split.splitter == "train_test_split" else "hold out the last"


def _rows_are_sorted(before: Trace, after: Trace) -> str | None:
    """Without its shuffle a split is no finding, even if its rows are in any order."""
    from leaklint_rules.rewrites.time_order import unsorted_splits

    if unsorted_splits(after) > unsorted_splits(before):
        return "the rewritten code would not show that the rows are sorted by time"
    return None


RULE = Rule(
    code="LL201",
    name="shuffled-time-split",
    summary="Time-ordered rows are split without regard to time",
    page=__doc__ or "",
    severity=Severity.WARNING,
    check=check,
    rewrite=lazily("by_time"),
    dependable_rewrite=True,
    proof=_rows_are_sorted,
)
