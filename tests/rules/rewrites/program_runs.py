"""Runs a program with the real libraries, and notes what each scored model was fitted on."""

from __future__ import annotations

import contextlib
import functools
import io
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch

import lightgbm
import numpy as np
import pandas as pd
import sklearn.metrics
from sklearn.linear_model import Ridge, RidgeClassifier
from threadpoolctl import threadpool_limits

MODELS = (Ridge, RidgeClassifier, lightgbm.LGBMRegressor, lightgbm.LGBMClassifier)
ROWS = 64
FIRST_DAY = pd.Timestamp("2024-01-01")


@functools.cache
def visits() -> pd.DataFrame:
    """Each row has a day and a price of its own. Some cities occur once."""
    rng = np.random.default_rng(0)
    dates = FIRST_DAY + pd.to_timedelta(rng.permutation(ROWS), "D")

    def with_gaps(mean: float) -> np.ndarray:
        return np.where(rng.random(ROWS) < 0.15, np.nan, rng.normal(mean, mean / 5, ROWS).round(2))

    return pd.DataFrame(
        {
            "date": dates,
            "day_first": dates.strftime("%d/%m/%Y"),
            "patient_id": rng.integers(0, 12, ROWS),
            "city": [f"city {number}" for number in rng.integers(0, 24, ROWS)],
            "shop": rng.integers(10, 22, ROWS),
            "kind": rng.choice(list("abc"), ROWS),
            "age": with_gaps(50),
            "debt": with_gaps(5),
            "score": with_gaps(7),
            "income": rng.normal(30, 8, ROWS).round(2),
            "spend": rng.normal(0, 1, ROWS).round(2),
            "units": rng.integers(0, 40, ROWS),
            "price": rng.permutation(ROWS) / ROWS,
            "churn": (rng.random(ROWS) < 0.35).astype(int),
        }
    )


def altered(rows: list[int], *, classes: bool) -> pd.DataFrame:
    """The visits, with other features and labels in some rows. What picks the rows stays."""
    table, picked = visits().copy(), visits().index.isin(rows)
    for column in ("age", "debt", "income", "spend", "price"):
        table[column] += picked * 100
    table["city"] = table["city"].mask(picked, np.resize(["city 1", "new city", "city 2"], ROWS))
    table["shop"] += picked * 2
    table["churn"] = (table["churn"] + picked * classes) % 2
    return table


def rows_of(labels: Any, features: Any) -> list[int] | None:
    """The visits that some labels come from, told by their price, index or raw income."""
    table, values = visits(), np.asarray(labels)
    if values.dtype.kind == "f":
        return sorted(pd.Index(table["price"]).get_indexer(values))
    if np.array_equal(table["churn"].reindex(getattr(labels, "index", [])), values):
        return sorted(labels.index)
    incomes = np.asarray(features, dtype=float)[:, 0]
    rows = np.flatnonzero(table["income"].isin(incomes))
    return list(rows) if len(rows) == len(values) else None


@dataclass
class Fit:
    settings: str
    labels: Any
    inputs: list[np.ndarray]

    def equals(self, other: Fit) -> bool:
        pairs = zip(self.inputs, other.inputs, strict=True)
        same = all(a.shape == b.shape and np.allclose(a, b) for a, b in pairs)
        return same and self.settings == other.settings


@dataclass
class Score:
    fit: Fit
    labels: Any
    features: Any

    @property
    def rows(self) -> list[int] | None:
        return rows_of(self.labels, self.features)


@dataclass
class Spy:
    """A score belongs to the model that predicted last."""

    scores: list[Score] = field(default_factory=list)
    last: Any = None
    features: Any = None

    def fitted(self, model: Any, X: Any, y: Any, eval_set: Any = (), **_: Any) -> None:
        given = [X, y, *(part for pair in eval_set or () for part in pair)]
        inputs = [np.array(part, dtype=float) for part in given]
        assert np.isfinite(inputs[0]).all(), "the training rows have gaps"
        model.noted_ = Fit(repr(getattr(model, "alpha", None)), y, inputs)

    def predicted(self, model: Any, X: Any, *_: Any, **__: Any) -> None:
        self.last, self.features = model, X

    def scored(self, labels: Any, *_: Any, **__: Any) -> None:
        self.scores.append(Score(self.last.noted_, labels, self.features))

    def run(self, code: str, table: pd.DataFrame) -> list[Score]:
        table.to_csv("visits.csv", index=False)
        self.scores = []
        np.random.seed(0)
        with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
            warnings.simplefilter("ignore")
            # A search only warns of a fold that fails.
            warnings.filterwarnings("error", r"(?s).*(fits failed|Scoring failed)")
            exec(compile(code, "program.py", "exec"), {"__name__": "__main__"})
        return self.scores


def _noting(owner: Any, name: str, note: Callable[..., None]) -> Any:
    real = getattr(owner, name)

    @functools.wraps(real)
    def noted(*args: Any, **keywords: Any) -> Any:
        result = real(*args, **keywords)
        note(*args, **keywords)
        return result

    return patch.object(owner, name, noted)


@contextlib.contextmanager
def spying() -> Iterator[Spy]:
    """The programs read their tables from the working directory."""
    spy = Spy()
    pd.DataFrame({"kind": list("abc"), "fee": [1, 2, 3]}).to_csv("kinds.csv", index=False)
    with contextlib.ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        for model in MODELS:
            stack.enter_context(_noting(model, "fit", spy.fitted))
            stack.enter_context(_noting(model, "predict", spy.predicted))
        for metric in ("accuracy_score", "r2_score"):
            stack.enter_context(_noting(sklearn.metrics, metric, spy.scored))
        yield spy
