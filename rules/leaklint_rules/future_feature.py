"""## What it finds

A feature of time-ordered rows reads later rows: `shift(-k)`, a centred or forward window, or a
back-fill.

## Why it matters

When the model is used, those rows have not happened yet. No kind of split repairs this.

## Leaky

```python
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit, cross_val_score

df = pd.read_csv("visits.csv")
df["date"] = pd.to_datetime(df["date"])
df = df.sort_values("date")
df["level"] = df["income"].rolling(7, center=True, min_periods=1).mean()
print(cross_val_score(Ridge(), df[["level"]], df["spend"], cv=TimeSeriesSplit()).mean())
```

## Clean

```python
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit, cross_val_score

df = pd.read_csv("visits.csv")
df["date"] = pd.to_datetime(df["date"])
df = df.sort_values("date")
df["level"] = df["income"].rolling(7, min_periods=1).mean()
print(cross_val_score(Ridge(), df[["level"]], df["spend"], cv=TimeSeriesSplit()).mean())
```

## Limits

A shift that builds the target is left alone. So are shifts of rows that are sorted newest first,
of the calendar and holidays, and of the columns in `known-in-advance-columns`.
"""

from collections.abc import Iterator

from leaklint.api import (
    ANY,
    Finding,
    Lead,
    LeadKind,
    Rule,
    Severity,
    Trace,
    column_names,
    list_marks,
    source_columns,
)
from leaklint_rules.queries import wording
from leaklint_rules.queries.evaluations import evaluations, first_of_each
from leaklint_rules.queries.timing import time_evidence

_REMEDIES = {
    LeadKind.SHIFT: "Shift by a positive number of rows",
    LeadKind.WINDOW: "Use a trailing window",
    LeadKind.FILL: "Fill forward instead",
    LeadKind.JOIN: "Match each row with the latest earlier one",
    LeadKind.FILTER: "Use a one-sided filter, or work on a trailing window for each row",
}


def check(trace: Trace) -> Iterator[Finding]:
    found = [
        (lead, evaluation)
        for evaluation in evaluations(trace)
        if evaluation.training.exact and evaluation.target
        for lead in list_marks(Lead, evaluation.marks)
        if lead not in evaluation.target.marks or lead.how == LeadKind.FILL
        if not _known_in_advance(trace, lead) and time_evidence(trace, evaluation)
    ]
    for lead, evaluation in first_of_each(found, lambda pair: pair[0].site.node):
        source = wording.quoted(
            ", ".join(sorted(n for n in source_columns(lead.reads) if ANY not in n)[:3]),
            "the table",
        )
        yield Finding(
            lead.site,
            f"a feature takes {source} from later rows",
            f"{_REMEDIES[lead.how]}, so that `{wording.model_name(evaluation)}` sees only what "
            f"is known of {source} at the time",
            "later rows are read here",
            evaluation.related,
            confidence=evaluation.confidence,
        )


def _known_in_advance(trace: Trace, lead: Lead) -> bool:
    read = source_columns(lead.reads)
    known = trace.hints.known_in_advance_columns
    return bool(read) and all(name in known or column_names.is_calendar(name) for name in read)


RULE = Rule(
    code="LL402",
    name="future-feature",
    summary="A feature uses later rows",
    page=__doc__ or "",
    severity=Severity.ERROR,
    check=check,
)
