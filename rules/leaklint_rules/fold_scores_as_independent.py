"""## What it finds

Fold scores go into `std / sqrt(k)`, `sem`, an interval of `1.96 * std`, or a plain t-test.

## Why it matters

The folds' training sets overlap, so their scores are correlated and these formulas understate the
uncertainty. Repeating the cross-validation shrinks the interval further without adding evidence.
The corrected resampled t-test and the 5x2cv test allow for the overlap.

## Leaky

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
scores = cross_val_score(LogisticRegression(), X, y, cv=10)
print(scores.mean(), scores.std() / len(scores) ** 0.5)
```

## Clean

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
scores = cross_val_score(LogisticRegression(), X, y, cv=10)
print(scores.mean(), scores.min(), scores.max())
```

## Limits

A standard deviation that is only shown as the spread of the folds is left alone.
"""

from collections.abc import Iterator

from leaklint.api import CutKind, Finding, Inference, Rule, Severity, Trace
from leaklint_rules.queries.evaluations import first_of_each


def check(trace: Trace) -> Iterator[Finding]:
    for inference in first_of_each(trace.all(Inference), lambda fact: fact.site.statement):
        folds = [s for s in inference.scores if s.split and s.split.cut.kind == CutKind.FOLDS]
        if folds:
            yield Finding(
                inference.site,
                f"the fold scores of `{folds[0].train.name}` are {inference.how}, "
                "as if they were independent",
                f"Show the spread of `{folds[0].train.name}`'s scores as it is, and compare models "
                "with the corrected resampled t-test or 5x2cv",
                "this is no standard error",
                ((folds[0].site, "the folds are scored here"),),
            )


RULE = Rule(
    code="LL503",
    name="fold-scores-as-independent",
    summary="Fold scores are treated as independent samples",
    page=__doc__ or "",
    severity=Severity.NOTE,
    check=check,
    default=False,
)
