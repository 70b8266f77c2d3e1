"""## What it finds

A classifier is scored on plain `KFold` or on an unstratified random split, and neither time nor
groups have a better claim on the split.

## Why it matters

The class mix then differs from part to part, which adds noise; a rare class can miss a fold.

## Leaky

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_score

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
print(cross_val_score(LogisticRegression(), X, y, cv=KFold(5)).mean())
```

## Clean

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
print(cross_val_score(LogisticRegression(), X, y, cv=StratifiedKFold(5)).mean())
```

## Limits

A classifier is recognised by its class name, so neural networks are left alone.
"""

from collections.abc import Iterator

from leaklint.api import Finding, Rule, Severity, Trace
from leaklint_rules.queries import wording
from leaklint_rules.queries.evaluations import evaluations, first_of_each
from leaklint_rules.queries.timing import time_evidence

_REMEDIES = {
    "KFold": "Use `StratifiedKFold`",
    "RepeatedKFold": "Use `RepeatedStratifiedKFold`",
    "ShuffleSplit": "Use `StratifiedShuffleSplit`",
    "train_test_split": "Pass the target as `stratify=`",
}


def check(trace: Trace) -> Iterator[Finding]:
    found = [
        (split, evaluation)
        for evaluation in evaluations(trace)
        if evaluation.score and evaluation.score.train.classifier
        if (split := evaluation.split) and split.splitter in _REMEDIES and split.cut.drawn
        if not (split.stratified or split.opaque or split.groups or split.keeps_groups)
        if not time_evidence(trace, evaluation)
    ]
    for split, evaluation in first_of_each(found, lambda f: (f[0].made_at or f[0].site).node):
        model = wording.model(evaluation)
        yield Finding(
            split.site,
            f"{model} classifies, but is evaluated on an unstratified split",
            f"{_REMEDIES[split.splitter or '']}, so that {model} meets the same class mix in "
            "each part",
            "the classes are not balanced across this split",
            evaluation.beside_split,
        )


RULE = Rule(
    code="LL502",
    name="unstratified-folds",
    summary="A classifier is evaluated without stratifying",
    page=__doc__ or "",
    severity=Severity.NOTE,
    check=check,
    default=False,
)
