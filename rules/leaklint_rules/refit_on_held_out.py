"""## What it finds

A step or a statistic is fitted on the held-out rows alone, and the model is then scored on the
result.

## Why it matters

The model was trained on one scale and is graded on another, which was taken from the very rows
that grade it. A deployed model, given one row at a time, has no such thing.

## Leaky

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
scaler = StandardScaler()
model = LogisticRegression().fit(scaler.fit_transform(X_train), y_train)
print(model.score(scaler.fit_transform(X_test), y_test))
```

## Clean

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
scaler = StandardScaler()
model = LogisticRegression().fit(scaler.fit_transform(X_train), y_train)
print(model.score(scaler.transform(X_test), y_test))
```

## Limits

Refitting on rows that are only predicted, such as a competition's test file, is left alone. So is
a statistic of each day, and a feature that sums up each session or customer where the split does
not shuffle their rows. Where no score is traced, the finding has medium confidence.
"""

from collections.abc import Iterator

from leaklint.api import Finding, Rule, Severity, Trace
from leaklint_rules.queries import wording
from leaklint_rules.queries.learning import LeakKind, leaks
from leaklint_rules.rewrites import lazily


def check(trace: Trace) -> Iterator[Finding]:
    for leak in leaks(trace, LeakKind.REFIT):
        learn, evaluation = leak.learn, leak.evaluation
        step, training = wording.step_name(learn), wording.training_part(evaluation)
        subject = wording.quoted(learn.subject, "the held-out rows")
        seen = f"{subject}, the rows" if wording.quoted(learn.subject, "") else "the rows"
        if learn.step:
            advice = f"Fit {step} on {training} only, and call `transform` on {subject}"
        else:
            advice = f"Work it out from {training}, and apply that same value to {subject}"
        yield Finding(
            learn.site,
            f"{step} learns from {seen} that the model is then scored on",
            advice,
            f"learns {learn.what} from the held-out rows",
            leak.related,
            confidence=evaluation.confidence if learn.certain else "medium",
            evidence=leak,
            guesses=leak.guesses,
        )


RULE = Rule(
    code="LL104",
    name="refit-on-held-out",
    summary="A step is fitted again on the held-out rows",
    page=__doc__ or "",
    severity=Severity.WARNING,
    check=check,
    rewrite=lazily("refit"),
    dependable_rewrite=True,
)
