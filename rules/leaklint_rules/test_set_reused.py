"""## What it finds

Several models are scored on one held-out part, no code picks one, and no untouched rows are scored
afterwards.

## Why it matters

Whoever reads the figures will pick the best, and that figure then flatters the winner, as in LL301.

## Leaky

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
for model in (LogisticRegression(), GaussianNB()):
    print(model.fit(X_train, y_train).score(X_test, y_test))
```

## Clean

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.naive_bayes import GaussianNB

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
for model in (LogisticRegression(), GaussianNB()):
    print(cross_val_score(model, X_train, y_train).mean())
print(LogisticRegression().fit(X_train, y_train).score(X_test, y_test))
```

## Limits

Dummy baselines do not count as candidates.
"""

from collections.abc import Iterator

from leaklint.api import ChoiceKind, Choose, Finding, Rows, Rule, Score, ScoreKind, Severity, Trace
from leaklint_rules.queries import wording
from leaklint_rules.queries.evaluations import first_of_each
from leaklint_rules.queries.tuning import untouched


def check(trace: Trace) -> Iterator[Finding]:
    picked = {
        score.rows
        for choose in trace.all(Choose)
        if choose.kind == ChoiceKind.SETTING
        for score in choose.scores
    }
    by_rows: dict[Rows, list[Score]] = {}
    for score in trace.all(Score):
        once = score.graded_rows == score.rows and score.kind == ScoreKind.PLAIN and score.held_out
        if once and trace.shown(score) and not score.train.estimator.startswith("Dummy"):
            by_rows.setdefault(score.rows, []).append(score)
    for rows, scores in by_rows.items():
        figures = (score for score in scores if score.beside not in scores)
        # The two passes of a loop fit the same model at the same place.
        models = first_of_each(figures, lambda score: (score.train.model.key, score.train.site))
        several = len(models) > 1 or bool(models[0].varies)
        if several and rows not in picked and not any(untouched(trace, rows, models[0].order)):
            first, last = models[0], models[-1]
            part = wording.quoted(last.subject, "one held-out part")
            yield Finding(
                last.site,
                f"several models are compared on {part}, and no untouched rows are scored "
                "afterwards",
                "Compare them by cross-validation on the training rows, and score only the "
                f"winner on {part}",
                "the held-out part is used again here",
                ()
                if first.site.node is last.site.node
                else ((first.site, "it is first used here"),),
            )


RULE = Rule(
    code="LL506",
    name="test-set-reused",
    summary="Several models are compared on one held-out part",
    page=__doc__ or "",
    severity=Severity.NOTE,
    check=check,
    default=False,
)
