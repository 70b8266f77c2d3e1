"""## What it finds

A loop repeats a cross-validation whose folds never change (leave-one-out, no shuffle, or one
seed) with a model that has no randomness of its own.

## Why it matters

Every repeat gives the same scores, which adds time and an air of precision, but no evidence.

## Leaky

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
for repeat in range(3):
    print(cross_val_score(LogisticRegression(), X, y, cv=5).mean())
```

## Clean

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
print(cross_val_score(LogisticRegression(), X, y, cv=folds).mean())
```

## Limits

Only models that are known to be deterministic, or are given a constant `random_state`, count.
"""

from collections.abc import Iterator

from leaklint.api import CutKind, Finding, Rule, Score, Severity, Trace
from leaklint_rules.queries.evaluations import first_of_each


def check(trace: Trace) -> Iterator[Finding]:
    for score in first_of_each(trace.all(Score), lambda fact: fact.site.node):
        split = score.split
        if not (split and split.cut.kind == CutKind.FOLDS and split.seeded and not split.opaque):
            continue
        idle = [loop for loop in score.loops if loop.counts]
        if idle and score.train.deterministic and not split.data.shuffled and not score.varies:
            yield Finding(
                split.site,
                f"each repeat scores `{score.train.name}` on the same folds, and gets the same "
                "result",
                f"Cross-validate `{score.train.name}` once, or give each repeat its own shuffle "
                "with "
                "`RepeatedKFold` or `RepeatedStratifiedKFold`",
                "these folds never change",
                ((idle[0].site, "the repeats are made here"),),
            )


RULE = Rule(
    code="LL505",
    name="repeated-fixed-folds",
    summary="Cross-validation is repeated over identical folds",
    page=__doc__ or "",
    severity=Severity.NOTE,
    check=check,
    default=False,
)
