"""## What it finds

A statistic of the target, taken over rows that are later held out, becomes a feature: a `groupby`
whose result comes back through `map`, `merge`, `transform`, `replace` or a dict, or a target, WOE,
CatBoost or leave-one-out encoder fitted before the split. The target is whatever reaches `y` in a
fit, under any name.

## Why it matters

Each held-out row's label is part of its own feature. For a rare category the feature all but is
the label, so a column of identifiers can look highly predictive. scikit-learn's `TargetEncoder`
cross-fits in `fit_transform`, which leaves a small leak, so that case is a warning.

## Leaky

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

df = pd.read_csv("visits.csv")
df["city_rate"] = df["city"].map(df.groupby("city")["churn"].mean())
print(cross_val_score(LogisticRegression(), df[["city_rate"]], df["churn"]).mean())
```

## Clean

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

df = pd.read_csv("visits.csv")
model = make_pipeline(TargetEncoder(target_type="binary"), LogisticRegression())
print(cross_val_score(model, df[["city"]], df["churn"]).mean())
```

## Limits

Target means that are only explored are left alone, and so is out-of-fold encoding on the same
folds that are scored. A mapping that a person typed in after looking at the target cannot be seen.

Before a cut by position, a mean of rows that are picked by value counts only if a loop takes each
value in turn. The rows of one value may all lie in the training part.
"""

from collections.abc import Iterator

from leaklint.api import CutKind, Finding, Rule, Severity, Trace
from leaklint_rules.queries import wording
from leaklint_rules.queries.learning import LeakKind, leaks
from leaklint_rules.rewrites import lazily


def check(trace: Trace) -> Iterator[Finding]:
    for leak in leaks(trace, LeakKind.TARGET):
        learn, evaluation = leak.learn, leak.evaluation
        own = evaluation.target.name if evaluation.target else None
        target = wording.columns([own] if own else evaluation.target_names, "the target", 1)
        encoder = learn.name if learn.step and "..." not in learn.name else "TargetEncoder()"
        pipeline = wording.pipeline(encoder, evaluation)
        if wording.in_folds(evaluation) and pipeline:
            advice = f"Encode inside each fold: cross-validate {pipeline} on the raw categories"
        else:
            advice = (
                f"Split first, and learn {wording.step_name(learn)} from "
                f"{wording.training_part(evaluation)} only"
            ) + (f", as {pipeline} does" if pipeline else "")
        out_of_fold = learn.cross_fitted or any(
            s.cut.kind == CutKind.FOLDS for s in learn.rows.sides
        )
        yield Finding(
            learn.site,
            f"{wording.step_name(learn)} builds a feature from {target}, "
            f"including that of {wording.held_out_part(evaluation)}",
            advice,
            "the target is pooled here",
            leak.related,
            Severity.WARNING if out_of_fold else None,
            evaluation.confidence if learn.certain else "medium",
            leak,
            leak.guesses,
        )


RULE = Rule(
    code="LL102",
    name="global-target-encoding",
    summary="A feature is built from the target of rows that are held out",
    page=__doc__ or "",
    severity=Severity.ERROR,
    check=check,
    rewrite=lazily("learned"),
    dependable_rewrite=True,
)
