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
left alone. So are a statistic within one record, a test of a column's type such as
`column.max() <= 1`, and data that is simulated from the result. A scaler on the labels is reported
only if nothing leaks into the features.

The finding has medium confidence where no score is traced: the values reach a split and no model
follows, or both parts go on to unknown code, a file or a caller. A function that nothing calls is
tried with each of its options on and off.

A part that an estimator holds out inside its own `fit` counts only if the caller shows its score,
or if that `fit` itself prepares the rows and puts out the program's only score.
A step that ran outside the project, whose output this file reads, cannot be seen.
"""

from collections.abc import Iterator

from leaklint.api import Finding, Learn, LearnKind, Rule, ScoreKind, Severity, Trace, source_columns
from leaklint_rules.queries import wording
from leaklint_rules.queries.evaluations import Evaluation
from leaklint_rules.queries.learning import LeakKind, leaks, of_one_class
from leaklint_rules.rewrites import lazily


def check(trace: Trace) -> Iterator[Finding]:
    for leak in leaks(trace, LeakKind.LEARNED):
        learn, evaluation = leak.learn, leak.evaluation
        yield Finding(
            learn.site,
            f"{wording.step_name(learn)} learns from {wording.whole_table(learn)}, "
            f"including {wording.held_out_part(evaluation)}",
            _help(learn, evaluation),
            f"learns {learn.what}",
            leak.related,
            Severity.ERROR if any(_reads_target(x, evaluation) for x in leak.learns) else None,
            evaluation.confidence if learn.certain else "medium",
            leak,
            leak.guesses,
        )


def _reads_target(learn: Learn, evaluation: Evaluation) -> bool:
    target = evaluation.target_names
    if learn.target is learn.data:
        # A matrix of correlations covers the target unless that was left out.
        table = learn.data
        return bool(target & table.columns.keys() or (table.complete and target - table.dropped))
    read = source_columns(learn.target.marks) if learn.target else frozenset()
    supervised = learn.target is not None and (bool(read & target) or not read)
    return supervised or _is_per_class(learn, evaluation)


def _help(learn: Learn, evaluation: Evaluation) -> str:
    step, folds = wording.step_name(learn), wording.in_folds(evaluation)
    rows = "each fold's training rows" if folds else wording.training_part(evaluation)
    first = "" if folds else "Split first, then "
    if _is_per_class(learn, evaluation):
        return f"New rows have no label to pick a class by: work out {step} over all of {rows}"
    pipeline = wording.pipeline(learn.name, evaluation)
    if learn.kind != LearnKind.STEP:
        verb = "fit" if learn.step else "work out"
        advice = f"{first}{verb} {step} on {rows} only, and apply the result to the others"
        as_step = ", as a step of a pipeline would" if folds and pipeline else ""
        return advice[0].upper() + advice[1:] + as_step
    if folds and pipeline:
        tuned = evaluation.score and evaluation.score.kind == ScoreKind.SEARCH
        verb = "Tune" if tuned else "Cross-validate"
        return f"{verb} {pipeline} on the raw table, so that each fold fits its own"
    if folds and step == wording.model(evaluation):
        return f"Cross-validate the whole of {step}, and not only its last step"
    advice = f"{first}fit {step} on {rows} only"
    return advice[0].upper() + advice[1:] + (f", or fit {pipeline} there" if pipeline else "")


def _is_per_class(learn: Learn, evaluation: Evaluation) -> bool:
    by_group = (learn.by or frozenset()) & evaluation.target_names
    return learn.kind == LearnKind.STATISTIC and bool(by_group or of_one_class(learn, evaluation))


RULE = Rule(
    code="LL101",
    name="fit-before-split",
    summary="A step learns from training and held-out rows together",
    page=__doc__ or "",
    severity=Severity.WARNING,
    check=check,
    rewrite=lazily("learned"),
    dependable_rewrite=True,
)
