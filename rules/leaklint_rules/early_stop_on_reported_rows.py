"""## What it finds

Training stops at the round, or goes back to the checkpoint, that scores best on some rows, and the
figure that is shown comes from those same rows. That covers XGBoost, LightGBM, CatBoost (which
keeps the best round by default when it has an `eval_set`), Keras callbacks and PyTorch loops.

## Why it matters

The number of rounds is a setting like any other, and it was tuned on the rows that grade it.

## Leaky

```python
import pandas as pd
import lightgbm as lgb
from sklearn.model_selection import train_test_split

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
model = lgb.LGBMClassifier(verbose=-1)
model.fit(X_train, y_train, eval_set=[(X_test, y_test)], callbacks=[lgb.early_stopping(5)])
print(model.score(X_test, y_test))
```

## Clean

```python
import pandas as pd
import lightgbm as lgb
from sklearn.model_selection import train_test_split

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
X_fit, X_stop, y_fit, y_stop = train_test_split(X_train, y_train, random_state=0)
model = lgb.LGBMClassifier(verbose=-1)
model.fit(X_fit, y_fit, eval_set=[(X_stop, y_stop)], callbacks=[lgb.early_stopping(5)])
print(model.score(X_test, y_test))
```

## Limits

Validation rows that are only monitored are left alone, and a training log is not taken as a figure.
"""

from collections.abc import Iterator

from leaklint.api import ChoiceKind, Finding, Rule, ScoreKind, Severity, Trace
from leaklint_rules.queries import wording
from leaklint_rules.queries.tuning import reported_choices
from leaklint_rules.rewrites import lazily


def check(trace: Trace) -> Iterator[Finding]:
    for figure in reported_choices(trace, ChoiceKind.ROUND):
        score = figure.score
        model = wording.quoted(score.train.title, "the model")
        rows = wording.quoted(wording.held_out_name(score.split, score), "these rows")
        if figure.choose and figure.choose.scores[0].rounds and not figure.choose.scores[0].curve:
            did, do = f"picked the best epoch of {model}", f"Pick the epoch of {model}"
        else:
            did, do = f"decided when {model} stopped training", f"Stop {model}"
        advice = (
            f"{do} on a validation part cut from its training rows, and keep {rows} for the score"
        )
        if score.kind == ScoreKind.FOLDS and score.curve:
            did = "picked the best round"
            advice = "Take only the number of rounds from the folds, and score on untouched rows"
        yield Finding(
            figure.site,
            f"this score comes from the same rows that {did}",
            advice,
            "the score is reported here",
            figure.related,
            confidence="high" if score.certain else "medium",
            evidence=figure,
        )


RULE = Rule(
    code="LL302",
    name="early-stop-on-reported-rows",
    summary="The reported score comes from the rows that stopped the training",
    page=__doc__ or "",
    severity=Severity.WARNING,
    check=check,
    rewrite=lazily("early_stopping"),
    dependable_rewrite=True,
)
