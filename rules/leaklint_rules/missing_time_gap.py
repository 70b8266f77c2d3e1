"""## What it finds

The target lies more than one step ahead (`shift(-30)`, a forward window), and a temporal split
leaves a gap shorter than that horizon less one.

## Why it matters

The last training rows have labels from the held-out period. At the moment that the split imitates,
those labels would not exist yet.

## Leaky

```python
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit, cross_val_score

df = pd.read_csv("visits.csv")
df["date"] = pd.to_datetime(df["date"])
df = df.sort_values("date")
ahead = df["spend"].shift(-14).fillna(0)
print(cross_val_score(Ridge(), df[["spend"]], ahead, cv=TimeSeriesSplit(3)).mean())
```

## Clean

```python
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit, cross_val_score

df = pd.read_csv("visits.csv")
df["date"] = pd.to_datetime(df["date"])
df = df.sort_values("date")
ahead = df["spend"].shift(-14).fillna(0)
print(cross_val_score(Ridge(), df[["spend"]], ahead, cv=TimeSeriesSplit(3, gap=13)).mean())
```

## Limits

Trailing feature windows need no gap. `gap=` counts rows, so a table with many rows for each date
needs more than this rule can tell. A horizon or a gap that is not a constant is left alone.
"""

from collections.abc import Iterator

from leaklint.api import (
    CutKind,
    Finding,
    Lead,
    Origin,
    Rule,
    Severity,
    Side,
    Split,
    Trace,
    list_marks,
)
from leaklint_rules.queries import wording
from leaklint_rules.queries.evaluations import Evaluation, evaluations, first_of_each
from leaklint_rules.rewrites import lazily


def check(trace: Trace) -> Iterator[Finding]:
    found = []
    for evaluation in evaluations(trace):
        split, target = evaluation.split, evaluation.target
        leads = list_marks(Lead, target.marks) if target else []
        if not (split and target and leads and all(lead.steps for lead in leads)):
            continue
        horizon = max((origin.last for origin in list_marks(Origin, target.marks)), default=0)
        gap = _gap(split, evaluation)
        if gap is not None and gap < horizon - 1:
            found.append((split, evaluation, leads[-1], horizon, gap))
    for split, evaluation, lead, horizon, gap in first_of_each(found, lambda f: f[0].site.node):
        remedy = (
            f"Pass `gap={horizon - 1}` to `{split.splitter}`"
            if split.temporal
            else (f"Drop the last {horizon - 1} steps of {wording.training_part(evaluation)}")
        )
        yield Finding(
            split.site,
            f"the target looks {horizon} steps ahead, but {wording.splitter_name(split)} leaves "
            f"a gap of {gap}",
            f"{remedy}, so that no label of {wording.model(evaluation)} comes from the "
            "held-out period",
            "training labels reach across this split",
            ((lead.site, "the target looks ahead here"), *evaluation.beside_split),
            confidence=evaluation.confidence,
            evidence=(evaluation, horizon),
        )


def _gap(split: Split, evaluation: Evaluation) -> int | None:
    """The rows between the two sides of a split by time, if that is known."""
    if split.shuffled or split.opaque:
        return None
    if any(side.cut.kind == CutKind.DEALT for side in split.data.rows.sides):
        # Where only every k-th row is kept, neighbours lie several steps apart.
        return None
    if split.temporal:
        return split.gap
    if split.cut.kind not in (CutKind.POSITION, CutKind.THRESHOLD):
        return None
    ends = [
        side.cut
        for side in evaluation.training.rows.sides - split.data.rows.sides
        if side.number == 0
    ]
    if ends == [split.cut] and Side(split.cut, 1) in evaluation.held_out.rows.sides:
        return 0
    if len(ends) == 1 and isinstance(ends[0].bound, int) and isinstance(split.cut.bound, int):
        return split.cut.bound - ends[0].bound if split.cut.kind == CutKind.POSITION else None
    return None


RULE = Rule(
    code="LL204",
    name="missing-time-gap",
    summary="The target reaches across a temporal split",
    page=__doc__ or "",
    severity=Severity.WARNING,
    check=check,
    rewrite=lazily("by_time"),
    dependable_rewrite=True,
)
