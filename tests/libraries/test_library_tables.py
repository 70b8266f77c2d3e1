"""The tables of library knowledge, against the libraries that are installed."""

import inspect

import category_encoders
import numpy as np
import pandas as pd
import pytest
from imblearn.utils.testing import all_estimators as imbalanced_estimators
from sklearn import model_selection
from sklearn.base import clone
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.utils import all_estimators

from cases import codes
from leaklint.libraries import sklearn, sklearn_contrib
from leaklint.libraries.tables import statistics

TRANSFORMERS = dict(all_estimators(type_filter="transformer"))
STATELESS = [name for name, kind in sklearn.STEPS.items() if not kind.what]
SPLITTERS = {
    name: cls
    for name, cls in inspect.getmembers(model_selection, inspect.isclass)
    if hasattr(cls, "split") and not name.startswith("Base")
}
CHANCE = np.random.default_rng(0)


def around(expression, imports=""):
    """A program that cross-validates on whatever `expression` makes of `X`."""
    return (
        f"import pandas as pd\nimport sklearn\n{imports}\n"
        "from sklearn.model_selection import cross_val_score\n"
        "df = pd.read_csv('a.csv')\nX, y = df[['a', 'b']], df['label']\n"
        f"print(cross_val_score(sklearn.svm.SVC(), {expression}, y))\n"
    )


@pytest.mark.parametrize("name", TRANSFORMERS)
def test_every_scikit_learn_transformer_is_classified(name):
    # What can also predict is a model, and learns when it is used to transform.
    assert (
        name in sklearn.LIBRARY.calls
        or hasattr(TRANSFORMERS[name], "predict")
        or "Stacking" in name
        or "Voting" in name
    )


@pytest.mark.parametrize("name", sorted(TRANSFORMERS.keys() & sklearn.STEPS.keys()))
def test_a_listed_step_is_reported_by_its_kind(name):
    kind = sklearn.STEPS[name]
    wanted = {"step": ["LL101"] if kind.what else [], "target encoder": ["LL102"], "categories": []}
    program = around(
        f"{name}(**{dict(kind.only_if)}).fit_transform(X, y)",
        f"from {TRANSFORMERS[name].__module__} import {name}",
    )
    assert codes(program) == wanted[kind.kind]


def inputs_for(name):
    """Two different tables to fit on, and one to transform."""
    if name == "HashingVectorizer":
        return ["red green"], ["blue blue sky"], ["green sky"]
    if name == "FeatureHasher":
        return [{"a": 1}], [{"b": 2}], [{"a": 3, "b": 1}]
    shape = (6, 8, 8) if name == "PatchExtractor" else (20, 4)
    return CHANCE.random(shape), CHANCE.random(shape) * 50, CHANCE.random(shape)


ARGUMENTS = {
    "SparseCoder": {"dictionary": np.eye(4)},
    "PatchExtractor": {"patch_size": (2, 2)},
    "GaussianRandomProjection": {"n_components": 2},
    "SparseRandomProjection": {"n_components": 2},
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", STATELESS)
def test_a_stateless_step_gives_the_same_whatever_it_was_fitted_on(name):
    step = TRANSFORMERS[name](**ARGUMENTS.get(name, {}))
    if "random_state" in step.get_params():
        step.set_params(random_state=0)
    one, other, new = inputs_for(name)
    first, second = (clone(step).fit(rows).transform(new) for rows in (one, other))
    assert abs(first - second).max() == 0


def test_the_hashing_encoder_is_stateless():
    new = pd.DataFrame({"c": ["a", "z"]})
    first, second = (
        category_encoders.HashingEncoder(max_process=1)
        .fit(pd.DataFrame({"c": rows}))
        .transform(new)
        for rows in (["a", "b"], ["x", "y", "z"])
    )
    assert first.equals(second)


@pytest.mark.parametrize("name", SPLITTERS)
def test_every_splitter_is_classified_as_it_behaves(name):
    kind, cls = sklearn.SPLITTERS[name], SPLITTERS[name]
    if kind.opaque:
        assert name == "PredefinedSplit"
        return
    labels, groups = np.arange(40) // 20, np.arange(40) % 10
    arguments = (2,) if name.startswith("LeaveP") else ()

    def folds():
        return list(cls(*arguments).split(labels, labels, groups if kind.groups else None))

    first = folds()
    assert kind.groups == all(not {*groups[a]} & {*groups[b]} for a, b in first)
    assert kind.temporal == all(a.max() < b.min() for a, b in first)
    assert kind.shuffles == any(
        not np.array_equal(a[1], b[1]) for a, b in zip(first * 2, folds() + folds(), strict=True)
    )


@pytest.mark.parametrize(("name", "cls"), imbalanced_estimators(type_filter="sampler"))
def test_every_sampler_is_classified_by_its_package(name, cls):
    assert name in sklearn_contrib.IMBALANCED_LEARN.calls
    program = around(f"{name}().fit_resample(X, y)[0]", f"from {cls.__module__} import {name}")
    assert codes(program) == ([] if name == "FunctionSampler" else ["LL103"])


@pytest.mark.parametrize("name", category_encoders.__all__)
def test_every_encoder_is_classified_by_its_use_of_the_target(name):
    kind = sklearn_contrib.CATEGORY_ENCODERS.calls[name]
    if name == "GLMMEncoder":
        pytest.importorskip("statsmodels")
    supervised = issubclass(
        getattr(category_encoders, name), category_encoders.utils.SupervisedTransformerMixin
    )
    assert (kind.kind == "target encoder") == (supervised or name == "SummaryEncoder")


@pytest.mark.parametrize(
    "name", [name for name in statistics.STATISTICS if hasattr(pd.Series, name)]
)
def test_a_pandas_statistic_is_reported_if_it_reads_the_values_of_other_rows(name):
    counts_rows = name in ("size", "count", "nunique")
    argument = "X['b']" if name in ("corr", "cov") else ""
    assert codes(around(f"X - X['a'].{name}({argument})")) == ([] if counts_rows else ["LL101"])


@pytest.mark.parametrize(
    "call", ["abs()", "round(1)", "clip(0, 1)", "fillna(0)", "astype(float)", "pow(2)", "isna()"]
)
def test_a_pandas_method_that_ignores_other_rows_is_silent(call):
    table = pd.DataFrame(CHANCE.random((6, 2)))
    whole, part = (eval(f"rows.{call}", {"rows": rows}) for rows in (table, table[:2]))
    assert whole[:2].equals(part)
    assert codes(around(f"X.{call}")) == []
