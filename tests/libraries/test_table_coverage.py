"""Each public method and function of the table libraries is modelled, or listed with a reason.

The lists are in `unmodelled.toml`. They may hold names that only other versions have.
"""

import importlib
import inspect
import tomllib
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from leaklint.libraries import BUILT_IN, catalogue_for
from leaklint.trace.hints import Hints

CATALOGUE = catalogue_for(Hints())
UNMODELLED = tomllib.loads(Path(__file__).with_name("unmodelled.toml").read_text(encoding="utf-8"))
CLASSES = {
    "pandas": "DataFrame Series",
    "numpy": "ndarray",
    "polars": "DataFrame LazyFrame Series Expr",
}
MODULES = (
    "pandas numpy numpy.fft numpy.linalg polars polars.selectors scipy.cluster.vq scipy.fft "
    "scipy.linalg scipy.ndimage scipy.signal scipy.stats statsmodels.formula.api "
    "statsmodels.tsa.api statsmodels.tsa.filters.api statsmodels.tsa.seasonal"
)
# These work cell by cell, or describe a distribution without looking at any rows.
HARMLESS_KINDS = (np.ufunc, stats.rv_continuous, stats.rv_discrete)


def listed(owner):
    return {name for names in UNMODELLED.get(owner, {}).values() for name in names.split()}


def public_methods(package):
    classes = (getattr(importlib.import_module(package), n) for n in CLASSES[package].split())
    return {
        name
        for cls in classes
        for name in dir(cls)
        if not name.startswith("_") and inspect.isroutine(getattr(cls, name))
    }


def modelled_methods(package):
    """A method that only another library has, under the same name, does not count."""
    own = [library for library in BUILT_IN if package in library.packages]
    on_expressions = (n.removeprefix("Expr.") for lib in own for n in lib.calls if "Expr." in n)
    return {name for library in own for name in library.table_methods}.union(on_expressions)


def public_functions(dotted):
    module = importlib.import_module(dotted)
    names = getattr(module, "__all__", None) or dir(module)
    found = {name: getattr(module, name) for name in names if not name.startswith("_")}
    # Only statsmodels has classes that are given the rows.
    with_classes = dotted.startswith("statsmodels")
    return {
        name
        for name, member in found.items()
        if callable(member) and not isinstance(member, HARMLESS_KINDS)
        if with_classes or not inspect.isclass(member)
    }


def modelled_functions(dotted):
    unmodelled = CATALOGUE.handler(f"{dotted}.no_such_function")
    handlers = {name: CATALOGUE.handler(f"{dotted}.{name}") for name in public_functions(dotted)}
    return {name for name, handler in handlers.items() if handler is not unmodelled}


@pytest.mark.parametrize("package", CLASSES)
def test_every_method_is_classified_once(package):
    modelled, unmodelled = modelled_methods(package), listed(f"{package} methods")
    assert sorted(public_methods(package) - modelled - unmodelled) == []
    assert sorted(modelled & unmodelled) == []


@pytest.mark.parametrize("module", MODULES.split())
def test_every_function_is_classified_once(module):
    modelled, unmodelled = modelled_functions(module), listed(module)
    assert sorted(public_functions(module) - modelled - unmodelled) == []
    assert sorted(modelled & unmodelled) == []
