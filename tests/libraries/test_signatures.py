"""Each signature that is written as data, against the library that it describes.

A library that is not installed is skipped. `make test-libraries` installs the heavy ones too.
"""

import importlib
import inspect
import warnings

import pytest

from leaklint.interpreter.library import Signed
from leaklint.libraries import BUILT_IN

# Where each package keeps the names in its table, and the classes that have its table methods.
MODULES = {
    "sklearn": "model_selection preprocessing feature_selection inspection pipeline compose base "
    "utils metrics metrics.RocCurveDisplay cluster decomposition manifold neighbors covariance "
    "linear_model",
    "feature_engine": "selection wrappers pipeline",
    "mlxtend": "evaluate preprocessing feature_selection plotting",
    "pandas": "DataFrame",
    "numpy": "fft linalg lib.stride_tricks",
    "scipy": "stats stats.mstats sparse optimize io fft linalg cluster.vq",
    "imblearn": "pipeline",
    "xgboost": "",
    "lightgbm": "",
    "catboost": "",
    "polars": "",
    "torch": "utils.data",
    "datasets": "",
    "pyspark": "ml ml.tuning sql",
    "statsmodels": "api formula.api stats.outliers_influence tsa.api tsa.filters.api "
    "nonparametric.api",
    "hyperopt": "",
    "keras": "callbacks models utils",
}
TABLES = {
    "pandas": "DataFrame Series",
    "numpy": "ndarray",
    "polars": "DataFrame Series Expr",
    "datasets": "Dataset",
    "pyspark": "sql.DataFrame",
}


def find(dotted):
    parts = dotted.split(".")
    found = pytest.importorskip(parts[0])
    for number, name in enumerate(parts[1:], 2):
        try:
            found = getattr(found, name, None) or importlib.import_module(".".join(parts[:number]))
        except ImportError:
            return None
    return found


def entries():
    for library in BUILT_IN:
        package = next(iter(library.packages), "")
        for table, homes in ((library.calls, MODULES), (library.table_methods, TABLES)):
            for name, entry in table.items():
                if package in homes and isinstance(entry, Signed):
                    owners = [*([""] if homes is MODULES else []), *homes[package].split()]
                    places = [".".join(filter(None, (package, owner, name))) for owner in owners]
                    yield pytest.param(places, entry.signature, homes is TABLES, id=places[0])


def mismatches(signature, function, is_method):
    real = list(inspect.signature(function).parameters.values())[is_method:]
    by_name = {parameter.name: parameter for parameter in real}
    takes_any = any(p.kind in (p.VAR_KEYWORD, p.VAR_POSITIONAL) for p in real)
    positional = [p for p in real if p.kind not in (p.KEYWORD_ONLY, p.VAR_KEYWORD)]
    for position, keywords, default in signature.parameters.values():
        found = next((by_name[k] for k in keywords if k in by_name), None)
        there = (
            positional[position] if position is not None and position < len(positional) else None
        )
        if there and there.name not in keywords:
            if there.name != "self" and there.kind not in (
                there.VAR_POSITIONAL,
                there.POSITIONAL_ONLY,
            ):
                yield f"`{keywords[0]}` stands where `{there.name}` does"
        elif found is None and not takes_any:
            yield f"there is no `{keywords[0]}`"
        elif found and default is not None and found.default not in (default, found.empty, None):
            yield f"`{found.name}` defaults to {found.default!r}"


@pytest.mark.parametrize(("places", "signature", "is_method"), list(entries()))
def test_names_order_and_defaults(places, signature, is_method):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        functions = [found for found in map(find, places) if callable(found)]
    if not functions:
        pytest.skip("only other versions have it")
    try:
        wrong = [list(mismatches(signature, function, is_method)) for function in functions]
    except ValueError:
        pytest.skip("it is written in C, and gives no signature")
    assert min(wrong, key=len) == []
