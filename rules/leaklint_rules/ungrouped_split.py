"""## What it finds

The code shows that one entity has several rows, and a split that ignores this scatters them. It is
an error when `groups=` is given to a splitter that ignores it, or when the table has a column from
`group-columns`. It is a warning when the code does a `groupby` on a patient's or user's id.

## Why it matters

The model can recognise the person instead of learning the task. This assumes that it will be used
on new people; if it will serve the same ones, suppress the finding.

## Leaky

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
print(cross_val_score(LogisticRegression(), X, y, groups=df["patient_id"], cv=5).mean())
```

## Clean

```python
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score

df = pd.read_csv("visits.csv")
X, y = df[["age", "income", "spend"]], df["churn"]
folds = GroupKFold(5)
print(cross_val_score(LogisticRegression(), X, y, groups=df["patient_id"], cv=folds).mean())
```

## Limits

Chronological splits, tables cut down to one row for each entity, and splits within one entity's
rows are left alone. Repeated entities that the code never mentions cannot be seen.
"""

from collections.abc import Iterator

from leaklint.api import (
    CutKind,
    Data,
    Finding,
    Grouping,
    Learn,
    PieceKind,
    Resample,
    Rule,
    Severity,
    Side,
    Site,
    Split,
    Trace,
    column_names,
    list_marks,
    shares,
    source_columns,
)
from leaklint_rules.queries import wording
from leaklint_rules.queries.evaluations import Evaluation, evaluations_and_lost_ones, first_of_each
from leaklint_rules.rewrites import lazily


def check(trace: Trace) -> Iterator[Finding]:
    found = [
        (split, evaluation, sign)
        for evaluation in evaluations_and_lost_ones(trace)
        if (split := evaluation.split) and _scatters(split)
        if (sign := _entity(trace, split, evaluation))
    ]
    for split, evaluation, (column, firm, site) in first_of_each(
        found, lambda f: (f[0].made_at or f[0].site).node
    ):
        remedy = "GroupKFold" if split.cut.kind == CutKind.FOLDS else "GroupShuffleSplit"
        if split.stratified and split.cut.kind == CutKind.FOLDS:
            remedy = "StratifiedGroupKFold"
        entity = wording.columns(filter(None, [column]), "group" if firm else "record")
        key = entity if entity.startswith("`") else f"each row's {entity}"
        advice = f"Use `{remedy}` with {key} as `groups=`"
        if not wording.suits_scikit_learn(evaluation):
            advice = f"Split the distinct values of {key}, and join the rows to each part"
        ignored = "ignores `groups=` and " if split.groups and firm else ""
        yield Finding(
            split.site,
            f"{wording.splitter_name(split)} {ignored}puts rows of one {entity} on both sides",
            f"{advice}. This assumes that {wording.model(evaluation)} will meet new entities",
            "the split ignores the groups",
            (*([(site, "an entity has several rows")] if site else ()), *evaluation.beside_split),
            None if firm else Severity.WARNING,
            evaluation.confidence if firm else "medium",
            (evaluation, column),
        )


def _scatters(split: Split) -> bool:
    if split.keeps_groups or split.opaque or split.temporal:
        return False
    return split.shuffled or split.cut.kind == CutKind.FOLDS


def _entity(
    trace: Trace, split: Split, evaluation: Evaluation
) -> tuple[str, bool, Site | None] | None:
    """The column that names the entity, whether that is firm, and where the code shows it."""
    if split.groups and _is_given(split.groups) and not _are_labels(split.groups, split):
        return split.groups.name or min(source_columns(split.groups.marks), default=""), True, None
    held_out = evaluation.held_out
    single = {key for grouping in list_marks(Grouping, held_out.history) for key in grouping.keys}
    single |= _held_constant(split)
    sources = [block.source for block in held_out.rows.blocks]
    seen = {name for s in sources if not s.aggregate for name in s.seen} - single
    if configured := seen & trace.hints.group_columns:
        return min(configured), True, None
    ratings = any(map(column_names.is_item_id, seen))
    for grouping in () if ratings else trace.remember(_by_person):
        key = min(filter(column_names.is_person_id, grouping.keys & seen), default=None)
        if key and shares(grouping.rows, held_out.rows) and not _is_feature(key, evaluation):
            return key, False, grouping.site
    # Windows are left to LL201 and copies to LL103, so that one cause is one finding.
    copied = any(resample.grows for resample in list_marks(Resample, held_out.history))
    if split.shuffled and not (copied or evaluation.pieces(PieceKind.WINDOWS)):
        cut_up = evaluation.pieces(PieceKind.BLOCKS)
        labels = (each for each in evaluation.pieces(PieceKind.LABELS) if each.sure or cut_up)
        return next((("", False, each.site) for each in labels), None)
    return None


def _held_constant(split: Split) -> set[str]:
    """The columns of which one value was picked first, as for a model of each person."""
    return {
        name
        for pick in list_marks(Split, split.data.history)
        if pick.cut.kind == CutKind.EQUALITY and Side(pick.cut, 1) in split.data.rows.sides
        for name in source_columns(pick.settings)
    }


def _is_given(groups: Data) -> bool:
    """An argument that is only passed on may be `None`. A column, or rows from a file, are not."""
    return bool(source_columns(groups.marks)) or not groups.rows.source.assumed


def _are_labels(groups: Data, split: Split) -> bool:
    """`split(X, y, y)` only fills the third place: a class is no entity."""
    labels = split.target
    return bool(
        labels and groups.name and (groups.name, groups.marks) == (labels.name, labels.marks)
    )


def _is_feature(column: str, evaluation: Evaluation) -> bool:
    """A model that is told whose row it is, as a recommender is, serves the people it knows."""
    features = evaluation.training
    return features.exact and any(
        source_columns(marks) == {column} and not list_marks(Learn, marks)
        for marks in (*features.columns.values(), *[features.marks] * features.series)
    )


def _by_person(trace: Trace) -> list[Grouping]:
    return [g for g in trace.all(Grouping) if any(map(column_names.is_person_id, g.keys))]


RULE = Rule(
    code="LL202",
    name="ungrouped-split",
    summary="A random split scatters the rows of one entity",
    page=__doc__ or "",
    severity=Severity.ERROR,
    check=check,
    rewrite=lazily("by_group"),
    dependable_rewrite=True,
)
