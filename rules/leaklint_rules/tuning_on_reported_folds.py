"""## What it finds

Code picks a setting by its score on some rows, the figure that is shown for the winner comes from
those same rows, and no untouched rows are scored afterwards. Examples are `best_score_`,
`study.best_value`, cross-validating `best_estimator_`, and a sweep of settings, seeds, thresholds
or models on the test rows, also where the winner is then typed in as a literal.

## Why it matters

The best of many noisy scores is partly the luckiest. The more candidates and the fewer rows, the
more the figure overstates what the winner will do on new data.

## Leaky

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
search = GridSearchCV(LogisticRegression(), {"C": [0.01, 1, 100]})
print(search.fit(X, y).best_score_)
```

## Clean

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
search = GridSearchCV(LogisticRegression(), {"C": [0.01, 1, 100]})
print(cross_val_score(search, X, y).mean())
```

## Limits

A list of every candidate's score, such as `cv_results_`, counts only once code sorts it or takes
its best. A search with one candidate is left alone, and so are a few models that are compared
without code picking one. Tuning that was done by editing and running the file again cannot be
seen.

The rewrite cross-validates the search itself, or chooses on a part of the training rows and scores
the winner once. Either takes longer to run.
"""

from collections.abc import Iterator

from leaklint.api import ChoiceKind, Finding, Rule, Severity, Trace
from leaklint_rules.queries import wording
from leaklint_rules.queries.tuning import ends_on_best_candidate, reported_choices
from leaklint_rules.rewrites import lazily


def check(trace: Trace) -> Iterator[Finding]:
    for figure in reported_choices(trace, ChoiceKind.SETTING):
        if figure.choose and figure.choose.search:
            name = wording.search_name(figure.choose)
            message = f"this score comes from the same rows that `{name}` was tuned on"
            advice = (
                f"Report `cross_val_score({name}, ...)`, which repeats the search inside each "
                f"fold, or score `{name}` on rows that it never saw"
                if figure.score.train.composable
                else f"Set a test part aside before `{name}` is fitted, and report its score there"
            )
            if not figure.score.train.composable or not figure.choose.grid:
                advice = f"Score the result once, on rows that `{name}` never saw"
        else:
            message = "this score comes from the same rows that picked the winner"
            advice = (
                "Pick the winner on validation rows cut from the training part, then score "
                f"`{figure.score.train.title}` once on rows that played no part in the choice"
            )
        yield Finding(
            figure.site,
            message,
            advice,
            "the winner's score is reported here",
            figure.related,
            confidence="high" if figure.choose and figure.score.certain else "medium",
            evidence=figure,
        )


def _ends_on_the_test(before: Trace, after: Trace) -> str | None:
    """Any test of the winner ends the finding, even if the flattering score is still shown last."""
    if ends_on_best_candidate(after) > ends_on_best_candidate(before):
        return "the rewritten code would still end on the best candidate's own score"
    return None


RULE = Rule(
    code="LL301",
    name="tuning-on-reported-folds",
    summary="The reported score comes from the rows that chose the setting",
    page=__doc__ or "",
    severity=Severity.WARNING,
    check=check,
    rewrite=lazily("nested"),
    proof=_ends_on_the_test,
)
