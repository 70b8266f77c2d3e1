"""## What it finds

Rows are copied or synthesised (SMOTE, random oversampling, a draw with replacement) or removed to
balance the classes, and the result is then split or cross-validated.

## Why it matters

Copies and near-copies of a row land on both sides, so the model is scored on rows that it has
already seen; that is an error. Undersampling copies nothing, but the held-out rows no longer have
the class mix that the model will meet; that is a warning.

## Leaky

```python
import pandas as pd
from imblearn.over_sampling import SMOTE
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
X, y = SMOTE().fit_resample(X, y)
print(cross_val_score(LogisticRegression(), X, y).mean())
```

## Clean

```python
import pandas as pd
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
model = make_pipeline(SMOTE(), LogisticRegression())
print(cross_val_score(model, X, y).mean())
```

## Limits

Duplicates that are already in the data, and augmentation done by other programs, cannot be seen.
"""

from collections.abc import Iterator

from leaklint.api import (
    CutKind,
    Finding,
    Resample,
    Rule,
    Severity,
    Split,
    Trace,
    list_marks,
    source_columns,
)
from leaklint_rules.queries import wording
from leaklint_rules.queries.evaluations import Evaluation, evaluations_and_lost_ones, first_of_each
from leaklint_rules.rewrites import lazily


def check(trace: Trace) -> Iterator[Finding]:
    found = [
        (resample, evaluation)
        for evaluation in evaluations_and_lost_ones(trace)
        for resample in _resamples(evaluation)
        if _reaches_both_sides(resample, evaluation) and _changes_the_score(resample, evaluation)
    ]
    for resample, evaluation in first_of_each(found, lambda pair: pair[0].site.statement):
        name = wording.quoted(resample.name, "this call")
        table = wording.quoted(resample.subject, "the table")
        if resample.grows:
            message = f"{name} adds rows to {table} before the split, so copies land on both sides"
        else:
            message = f"{name} changes the class mix of {wording.held_out_part(evaluation)}"
        if wording.in_folds(evaluation) and not wording.pipeline(resample.name, evaluation):
            advice = f"Apply {name} inside each fold, to its training rows only"
        elif wording.in_folds(evaluation):
            by_hand = "RandomOverSampler" if resample.grows else "RandomUnderSampler"
            advice = (
                f"Resample inside each fold: make `{resample.name if resample.step else by_hand}` "
                f"a step before {wording.model(evaluation)} in imbalanced-learn's `Pipeline`"
            )
        else:
            advice = f"Split first, then apply {name} to {wording.training_part(evaluation)} only"
        yield Finding(
            resample.site,
            message,
            advice,
            "the rows are resampled here",
            evaluation.related,
            None if resample.grows else Severity.WARNING,
            evaluation.confidence,
            (resample, tuple(e for r, e in found if r.site.node is resample.site.node)),
        )


def _resamples(evaluation: Evaluation) -> list[Resample]:
    """Labels that were copied tell of copied features, where those were not followed."""
    target = evaluation.target or (evaluation.split and evaluation.split.target)
    return list_marks(Resample, evaluation.held_out.history) or list_marks(
        Resample, target.history if target else ()
    )


def _reaches_both_sides(resample: Resample, evaluation: Evaluation) -> bool:
    split = evaluation.split
    if split and resample.grows and not resample.step:
        # Copies have equal values, so a split by a column's value or by group keeps them together.
        by_value = split.cut.kind in (CutKind.EQUALITY, CutKind.THRESHOLD) and not split.shuffled
        # Copies that a loop makes lie next to each other, until they are shuffled.
        if by_value or split.keeps_groups or (resample.data.single and not split.shuffled):
            return False
    # Rows that were loaded anew, one for each copy, are other rows with the same history.
    scattered = split is not None and split.shuffled and resample in split.data.history
    return (scattered and resample.grows) or evaluation.spans(resample.data.rows)


def _changes_the_score(resample: Resample, evaluation: Evaluation) -> bool:
    """A plain draw from some of the rows matters only if those rows are one class."""
    if resample.grows or resample.step:
        return True
    filters = list_marks(Split, resample.data.history)
    return any(source_columns(split.settings) & evaluation.target_names for split in filters)


RULE = Rule(
    code="LL103",
    name="resample-before-split",
    summary="Rows are resampled before the split or the folds",
    page=__doc__ or "",
    severity=Severity.ERROR,
    check=check,
    rewrite=lazily("learned"),
    dependable_rewrite=True,
)
