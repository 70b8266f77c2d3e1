"""## What it finds

Something that is learned across rows saw both the training rows and the held-out rows, and its
result reached a model that is scored. That covers scalers, imputers, projections, selectors, text
vectorizers and clusterings, and statistics by hand: a fill with the median, a z-score, quantile
bins, counts, or columns picked by correlation. Fitting on the training part and then
cross-validating that part counts too, once the fold scores are shown.

## Why it matters

The held-out rows stand in for data that the model has never met. A step that has seen them makes
the score look better than the model is. For a scaler the effect is slight, and the finding is a
warning. A step that also reads the target can turn noise into a high score, and is an error.

## Leaky

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import StandardScaler

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
scaled = StandardScaler().fit_transform(X)
print(cross_val_score(LogisticRegression(), scaled, y).mean())
```

## Clean

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
model = make_pipeline(StandardScaler(), LogisticRegression())
print(cross_val_score(model, X, y).mean())
```

## Limits

Steps that learn nothing, results that are only plotted, and a final refit that is not scored are
left alone. Where the values reach a split and no score follows, the finding has medium confidence.
A step that ran in another program, whose output this file reads, cannot be seen.
"""

from collections.abc import Iterator

from leaklint.api import Finding, Learn, Rule, Severity, Trace, names
from leaklint_rules.queries import wording
from leaklint_rules.queries.evaluations import Evaluation
from leaklint_rules.queries.learning import leaks
from leaklint_rules.rewrites import lazily


def check(trace: Trace) -> Iterator[Finding]:
    for leak in leaks(trace, "learned"):
        learn, evaluation = leak.learn, leak.evaluation
        yield Finding(
            learn.site,
            f"{wording.step_name(learn)} learns from {wording.whole_table(learn)}, "
            f"including {wording.held_out_part(evaluation)}",
            _help(learn, evaluation),
            f"{learn.what} is learned here",
            leak.related,
            Severity.ERROR if any(_reads_target(x, evaluation) for x in leak.learns) else None,
            evaluation.confidence if learn.certain else "medium",
            leak,
        )


def _reads_target(learn: Learn, evaluation: Evaluation) -> bool:
    target = evaluation.target_names
    read = names(learn.target.marks) if learn.target else frozenset()
    supervised = learn.target is not None and (bool(read & target) or not read)
    return supervised or bool((learn.by or frozenset()) & target)


def _help(learn: Learn, evaluation: Evaluation) -> str:
    step, model = wording.step_name(learn), wording.model_name(evaluation)
    training = wording.training_part(evaluation)
    if learn.step is None and wording.in_folds(evaluation):
        return (
            f"Work out {step} inside each fold: move it into a transformer, and cross-validate "
            f"`make_pipeline(transformer, {model})` on the raw table"
        )
    if learn.step is None:
        return f"Split first, work out {step} from {training} only, and apply it to both parts"
    pipeline = f"`make_pipeline({learn.name if '...' not in learn.name else 'step'}, {model})`"
    if wording.in_folds(evaluation):
        return f"Cross-validate {pipeline} on the raw table, so that each fold fits its own"
    return f"Split first, then fit {step} on {training} only, or fit {pipeline} there"


RULE = Rule(
    code="LL101",
    name="fit-before-split",
    summary="A step learns from training and held-out rows together",
    page=__doc__ or "",
    severity=Severity.WARNING,
    check=check,
    rewrite=lazily("learned"),
)
