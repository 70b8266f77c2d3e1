"""## What it finds

One-hot, ordinal or label encoding of features takes its list of categories from training and
held-out rows together.

## Why it matters

The score barely moves, but the evaluation never meets an unseen category, so it cannot show what
the model does with one.

## Leaky

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import OneHotEncoder

df = pd.read_csv("visits.csv")
encoded = OneHotEncoder().fit_transform(df[["city"]])
print(cross_val_score(LogisticRegression(), encoded, df["churn"]).mean())
```

## Clean

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

df = pd.read_csv("visits.csv")
model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression())
print(cross_val_score(model, df[["city"]], df["churn"]).mean())
```

## Limits

Encoding the target is left alone. Where the categories are fixed in advance, the advice does not
apply.
"""

from collections.abc import Iterator

from leaklint.api import Finding, Rule, Severity, Trace
from leaklint_rules.queries import wording
from leaklint_rules.queries.learning import LeakKind, leaks


def check(trace: Trace) -> Iterator[Finding]:
    for leak in leaks(trace, LeakKind.CATEGORIES):
        learn, evaluation = leak.learn, leak.evaluation
        yield Finding(
            learn.site,
            f"{wording.step_name(learn)} lists its categories from {wording.whole_table(learn)}, "
            f"including {wording.held_out_part(evaluation)}",
            f'Put `OneHotEncoder(handle_unknown="ignore")` in a pipeline with '
            f"{wording.model(evaluation)}"
            if wording.suits_scikit_learn(evaluation)
            else f"Fit {wording.step_name(learn)} on {wording.training_part(evaluation)} only",
            "the categories are listed here",
            leak.related,
            confidence=evaluation.confidence,
        )


RULE = Rule(
    code="LL501",
    name="categories-before-split",
    summary="An encoder lists its categories from all rows",
    page=__doc__ or "",
    severity=Severity.NOTE,
    check=check,
    default=False,
)
