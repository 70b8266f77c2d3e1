"""## What it finds

Several models are cross-validated on the same rows, but with different splitters, or with a
shuffle that has no seed and so differs on each use.

## Why it matters

Part of the difference between their scores is then the luck of the folds.

## Leaky

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
folds = StratifiedKFold(5, shuffle=True)
for model in (LogisticRegression(), GaussianNB()):
    print(cross_val_score(model, X, y, cv=folds).mean())
```

## Clean

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
folds = StratifiedKFold(5, shuffle=True, random_state=0)
for model in (LogisticRegression(), GaussianNB()):
    print(cross_val_score(model, X, y, cv=folds).mean())
```

## Limits

One model that is tried on several kinds of folds is left alone.
"""

from collections.abc import Iterator

from leaklint.api import CutKind, Finding, Rule, Score, ScoreKind, Severity, Trace
from leaklint_rules.queries.evaluations import first_of_each


def check(trace: Trace) -> Iterator[Finding]:
    shown = [
        (score, split)
        for score in trace.all(Score)
        if score.kind in (ScoreKind.FOLDS, ScoreKind.PLAIN) and trace.shown(score)
        if (split := score.split) and split.cut.kind == CutKind.FOLDS and not split.opaque
    ]
    found = []
    for number, (score, split) in enumerate(shown):
        rivals = [pair for pair in shown[:number] if pair[0].graded_rows == score.graded_rows]
        others = [pair for pair in rivals if pair[0].train.model.key != score.train.model.key]
        if others and all(other.cut is not split.cut for _, other in rivals):
            found.append((score, split, others[0][0]))
        elif score.varies and not split.seeded and score.kind == ScoreKind.FOLDS:
            found.append((score, split, score))
    for score, split, rival in first_of_each(found, lambda f: f[0].graded_rows):
        cause = "a different splitter" if split.seeded else "a shuffle with no seed"
        yield Finding(
            split.site,
            f"`{score.train.name}` is compared with other models on different folds, because of "
            f"{cause}",
            "Make one splitter with a fixed `random_state`, and use it for "
            f"`{score.train.name}` and its rivals",
            "these folds differ",
            ()
            if rival.site.node is score.site.node
            else ((rival.site, "another model is scored here"),),
        )


RULE = Rule(
    code="LL504",
    name="compared-on-different-folds",
    summary="Models are compared on different folds",
    page=__doc__ or "",
    severity=Severity.NOTE,
    check=check,
    default=False,
)
