"""## What it finds

The target column is still among the features, or a feature is computed from the same row's target.
A column that the target was derived from counts only if the target is that one column, copied or
transformed.

## Why it matters

The model reads the answer. It scores well here, and has nothing to read when it is used.

## Leaky

```python
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score

df = pd.read_csv("visits.csv")
df["share"] = df["spend"] / df["income"]
print(cross_val_score(Ridge(), df[["age", "share"]], df["spend"]).mean())
```

## Clean

```python
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score

df = pd.read_csv("visits.csv")
print(cross_val_score(Ridge(), df[["age", "income"]], df["spend"]).mean())
```

## Limits

Lags of the target are left alone, as is today's value as a feature for tomorrow's. Where columns
are picked by position or by a list that is not known, the rule stays silent. A column that
already holds the answer in the data file cannot be seen.
"""

from collections.abc import Iterator

from leaklint.api import (
    ANY,
    NOISE,
    Data,
    Finding,
    Lead,
    LeadKind,
    Learn,
    Origin,
    Rule,
    Severity,
    Site,
    Stored,
    Trace,
    UnknownColumn,
    is_named,
    list_marks,
    source_columns,
)
from leaklint_rules.queries import wording
from leaklint_rules.queries.evaluations import Evaluation, evaluations, first_of_each


def check(trace: Trace) -> Iterator[Finding]:
    found = [
        (site, column, origin, evaluation)
        for evaluation in evaluations(trace)
        if (origin := _target_origin(evaluation))
        for site, column in _entries(evaluation, origin)
    ]
    for site, column, origin, evaluation in first_of_each(found, lambda f: (f[1], f[2].name)):
        target = f"`{origin.name}`"
        score = evaluation.score
        fitted = (
            [(score.train.site, "the model is fitted here")]
            if score and score.train.site.node is not score.site.node
            else []
        )
        itself = column == origin.name
        yield Finding(
            site,
            f"the target {target} is among the features"
            if itself
            else f"the feature `{column}` is made from the target {target}",
            f"Leave `{column}` out of the features of `{wording.model_name(evaluation)}`",
            "the target enters the features here",
            tuple(
                place for place in (*fitted, *evaluation.related) if place[0].node is not site.node
            ),
            confidence=evaluation.confidence,
            guesses=score.train.guesses if score else frozenset(),
        )


def _target_origin(evaluation: Evaluation) -> Origin | None:
    """The one source column, at one distance in time, that the target is made of."""
    if evaluation.target is None or NOISE in evaluation.target.marks:
        return None
    origins = list_marks(Origin, evaluation.target.marks)
    places = {(origin.name, origin.first, origin.last) for origin in origins}
    own = next((origin for origin in origins if not origin.via), None)
    return (
        own if own and len(places) == 1 and own.first == own.last and is_named(own.name) else None
    )


def _entries(evaluation: Evaluation, target: Origin) -> Iterator[tuple[Site, str]]:
    features, labels = evaluation.training, evaluation.target
    fitted = evaluation.score.train.site if evaluation.score else None
    if not (features.exact and features.certain and fitted and labels):
        return
    unprepared = features.marks.difference(list_marks(Learn, features.marks))
    if source_columns(features.marks) == {target.name} and labels.marks in (
        features.marks,
        unprepared,
    ):
        # A model that reconstructs its input, or two fields of one object that were not told apart.
        return
    if features.rows.sides != labels.rows.sides:
        # Features and labels that are cut at different places are shifted against each other.
        return
    # A network may be handed a whole batch object, and read only the inputs in it.
    is_batch = bool(evaluation.score and evaluation.score.train.stepwise and not features.frame)
    sources = {origin.source for origin in list_marks(Origin, labels.marks)}
    for name, marks in [*features.columns.items(), (target.name, features.rest or frozenset())]:
        if NOISE in marks:
            # Simulated data, in which the target is meant to have an effect.
            continue
        # A statistic of the target is LL102's, even where the row's own share is taken back out.
        if any(origin.via and origin.name == target.name for origin in list_marks(Origin, marks)):
            continue
        # Smoothing the whole series is LL402's, though it mixes the row's own target in too.
        if any(lead.how in (LeadKind.FILTER, LeadKind.WINDOW) for lead in list_marks(Lead, marks)):
            continue
        for origin in list_marks(Origin, marks):
            same_row = not origin.via and origin.first <= target.first <= origin.last
            named = origin.name == target.name or (
                marks is features.rest
                and origin.name == ANY
                and not is_batch
                and _still_there(features, target.name)
            )
            if named and same_row and origin.source in sources:
                stores = [
                    stored for stored in list_marks(Stored, marks) if stored.column != target.name
                ]
                column = stores[-1].column if stores else name
                yield (
                    (stores[-1].site if stores else features.chosen_at or fitted),
                    "..." if isinstance(column, UnknownColumn) else column.replace(ANY, "..."),
                )
                break


def _still_there(features: Data, name: str) -> bool:
    return features.complete and name not in features.dropped and name not in features.columns


RULE = Rule(
    code="LL401",
    name="target-in-features",
    summary="The target, or a value made from it, is a feature",
    page=__doc__ or "",
    severity=Severity.ERROR,
    check=check,
)
