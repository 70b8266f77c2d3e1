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

Lags of the target are left alone, as are today's value as a feature for tomorrow's, and simulated
data. The rule stays silent where it is not known which columns are picked, and where a feature or
the target comes out of unknown code. A column that already holds the answer in the data file
cannot be seen.

The finding is only a warning where the model may pick its own inputs from the table, as a network,
Spark or AutoML may, where the table comes from unknown code, and where only some rows are changed.
"""

from collections.abc import Iterator
from typing import NamedTuple

from leaklint.api import (
    ANY,
    NOISE,
    UNSURE,
    Data,
    Finding,
    Lead,
    LeadKind,
    Learn,
    Marks,
    Origin,
    Rule,
    Severity,
    Site,
    Stored,
    Trace,
    is_named,
    list_marks,
    source_columns,
)
from leaklint_rules.queries import wording
from leaklint_rules.queries.evaluations import Evaluation, evaluations, first_of_each

# In simulated data the target is meant to have an effect, and unknown code may take a lag of it.
_NO_PROOF = frozenset([NOISE, UNSURE])


class _TargetUse(NamedTuple):
    site: Site
    column: str
    is_sure: bool


def check(trace: Trace) -> Iterator[Finding]:
    found = [
        (entry, origin, evaluation)
        for evaluation in evaluations(trace)
        if (origin := _target_origin(evaluation)) and not _is_baseline(evaluation)
        for entry in _entries(evaluation, origin)
    ]
    for entry, origin, evaluation in first_of_each(found, lambda f: (f[0].column, f[1].name)):
        site, column, is_sure = entry
        named = wording.columns([origin.name], "")
        target = f"the target {named}".rstrip()
        score = evaluation.score
        fitted = (
            [(score.train.site, "the model is fitted here")]
            if score and score.train.site.node is not score.site.node
            else []
        )
        feature = f"the feature {column}" if column else "a feature"
        yield Finding(
            site,
            f"{target} is among the features"
            if column == named
            else f"{feature} is made from {target}",
            f"Leave {column or 'it'} out of the features of {wording.model(evaluation)}",
            "the target enters the features here",
            tuple(
                place for place in (*fitted, *evaluation.related) if place[0].node is not site.node
            ),
            confidence=evaluation.confidence if is_sure else "medium",
            guesses=score.train.guesses if score else frozenset(),
        )


def _is_baseline(evaluation: Evaluation) -> bool:
    """A dummy model reads no feature, so it is often given the whole table."""
    return evaluation.score is not None and evaluation.score.train.estimator.startswith("Dummy")


def _target_origin(evaluation: Evaluation) -> Origin | None:
    """The one source column, at one distance in time, that the target is made of."""
    if evaluation.target is None or evaluation.target.marks & _NO_PROOF:
        return None
    origins = list_marks(Origin, evaluation.target.marks)
    places = {(origin.name, origin.first, origin.last) for origin in origins}
    own = next((origin for origin in origins if not origin.via), None)
    if own is None or len(places) != 1 or own.first != own.last or not is_named(own.name):
        return None
    # Labels that are worked out from made-up numbers are a simulation.
    stored = {mark.column for mark in list_marks(Stored, evaluation.target.marks)}
    derived = evaluation.target.name != own.name or bool(stored - {own.name})
    return None if derived and own.name in own.source.added else own


def _entries(evaluation: Evaluation, target: Origin) -> Iterator[_TargetUse]:
    features, labels = evaluation.training, evaluation.target
    fitted = evaluation.score.train.site if evaluation.score else None
    if not (features.exact and features.certain and fitted and labels and labels.certain):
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
        if marks & _NO_PROOF:
            continue
        # A statistic of the target is LL102's, even where the row's own share is taken back out.
        if any(origin.via and origin.name == target.name for origin in list_marks(Origin, marks)):
            continue
        # A fill with a statistic of each class is LL101's.
        if any(target.name in (learn.by or ()) for learn in _pooled(marks, evaluation)):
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
                if stores:
                    # A write to the rows of one class may only correct a few values.
                    last = stores[-1]
                    yield _TargetUse(last.site, wording.stored_column(last), not last.partly)
                else:
                    is_sure = _reads_every_column(evaluation) and (
                        marks is not features.rest or _has_known_sources(features)
                    )
                    yield _TargetUse(
                        features.chosen_at or fitted, wording.columns([name], ""), is_sure
                    )
                break


def _pooled(marks: Marks, evaluation: Evaluation) -> list[Learn]:
    return [learn for learn in list_marks(Learn, marks) if evaluation.spans(learn.rows)]


def _reads_every_column(evaluation: Evaluation) -> bool:
    """Networks, Spark and AutoML are often handed the whole table, and pick their inputs."""
    return evaluation.score is not None and not evaluation.score.train.picks_inputs


def _has_known_sources(features: Data) -> bool:
    """Only then does it prove something that no line drops a column."""
    sources = {origin.source for origin in list_marks(Origin, features.rest or ())}
    return not any(source.opaque or source.site is None for source in sources)


def _still_there(features: Data, name: str) -> bool:
    sources = {origin.source for origin in list_marks(Origin, features.rest or ())}
    if len(sources) > 1 and any(source.opaque or source.site is None for source in sources):
        # The table was put together from values that were lost, so its columns are not known.
        return False
    return features.complete and name not in features.dropped and name not in features.columns


RULE = Rule(
    code="LL401",
    name="target-in-features",
    summary="The target, or a value made from it, is a feature",
    page=__doc__ or "",
    severity=Severity.ERROR,
    check=check,
)
