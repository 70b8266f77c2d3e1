"""## What it finds

A feature of time-ordered rows reads later rows:

| how | such as |
| --- | --- |
| a shift | `shift(-k)`, Spark's `lead`, `np.append(x[1:], 0)` |
| a centred or forward window | `rolling(center=True)`, `rowsBetween(0, 7)` |
| a back-fill | `bfill`, `asfreq(method="bfill")` |
| a join with the next row | `merge_asof(direction="forward")` |
| a two-sided filter | `savgol_filter`, `filtfilt`, `gaussian_filter1d`, `hpfilter` |
| a decomposition of the whole series | STL, EMD, VMD, wavelets, the Fourier transform |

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

A filter is left alone if it works within one sample, on a trailing window, or on `x[:t]` in a loop.
So is one on a recording without dates whose windows are classified. `interpolate` is not reported,
and neither is a back-fill after a forward fill, which only reaches the first rows.
"""

from collections.abc import Iterator

from leaklint.api import (
    Finding,
    Lead,
    LeadKind,
    Learn,
    Rule,
    Severity,
    Statistic,
    TimeKind,
    Timing,
    Trace,
    column_names,
    list_marks,
    source_columns,
)
from leaklint_rules.queries import wording
from leaklint_rules.queries.evaluations import Evaluation, evaluations, first_of_each
from leaklint_rules.queries.timing import TimeEvidence, time_evidence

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
        for lead in list_marks(Lead, evaluation.marks)
        if _is_feature(lead, evaluation) and not _known_in_advance(trace, lead)
        if (evidence := time_evidence(trace, evaluation))
        if lead.how != LeadKind.FILTER or _filters_the_future(lead, evaluation, evidence)
    ]
    leads = first_of_each(found, lambda pair: pair[0].site.node)
    filters = [lead for lead, _ in leads if lead.how == LeadKind.FILTER]
    for lead, evaluation in leads:
        # A transform and its inverse are one filter.
        if lead in filters and any(earlier in lead.reads for earlier in filters):
            continue
        later = [other for other in filters if lead in filters and lead in other.reads]
        source = wording.columns(source_columns(lead.reads), "values")
        yield Finding(
            lead.site,
            f"a feature takes {source} from later rows",
            f"{_REMEDIES[lead.how]}, so that {wording.model(evaluation)} sees only what "
            "is known at the time",
            "later rows are read here",
            (*((other.site, "the filter goes on here") for other in later), *evaluation.related),
            confidence=evaluation.confidence if evaluation.training.exact else "medium",
        )


def _is_feature(lead: Lead, evaluation: Evaluation) -> bool:
    training, target = evaluation.training, evaluation.target
    if target is None:
        return False
    if lead in target.marks and lead.how != LeadKind.FILL:
        # A shift builds the target. But a smoothed series is also the input of its own forecast.
        return lead.how == LeadKind.FILTER
    # An unknown choice of columns may leave a column out, but not what is in all of them.
    in_all = all(lead in marks for marks in evaluation.columns if marks)
    return training.exact or in_all or _is_candidate(lead, evaluation)


def _is_candidate(lead: Lead, evaluation: Evaluation) -> bool:
    """Whether its column is among those from which the features are picked by correlation."""
    return lead.how != LeadKind.FILL and any(
        learn.statistic == Statistic.CORRELATION and lead in learn.data.marks
        for marks in evaluation.columns
        if lead in marks
        for learn in list_marks(Learn, marks)
    )


def _filters_the_future(lead: Lead, evaluation: Evaluation, evidence: TimeEvidence) -> bool:
    """A recording that is filtered, cut into windows and classified has no future to hide."""
    if lead not in evaluation.held_out.marks or evaluation.target is None:
        return False
    dated = any(
        timing.kind != TimeKind.WINDOW
        for timing in list_marks(Timing, evaluation.held_out.history | evaluation.target.marks)
    )
    forecasts = lead in evaluation.target.marks or bool(
        source_columns(lead.reads) & evaluation.target_names
    )
    temporal = evaluation.split is not None and evaluation.split.temporal
    return dated or forecasts or temporal or evidence.column is not None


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
