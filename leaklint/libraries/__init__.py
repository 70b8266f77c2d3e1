"""What each library's calls do. The interpreter knows none of this by itself."""

from __future__ import annotations

from leaklint.interpreter.call import Call
from leaklint.interpreter.library import Handler, Library
from leaklint.interpreter.operators import is_table
from leaklint.interpreter.values import Value
from leaklint.libraries import (
    boosting,
    dataframes,
    keras,
    numpy,
    pandas,
    plotting,
    python,
    scipy,
    sklearn,
    sklearn_contrib,
    torch,
    tuners,
)
from leaklint.libraries.learning import splitting
from leaklint.libraries.learning.estimator import StepKind
from leaklint.libraries.tables import cells, statistics
from leaklint.trace.hints import Hints

# An unbound name is looked for in this order.
BUILT_IN: tuple[Library, ...] = (
    python.BUILTINS,
    sklearn.LIBRARY,
    pandas.LIBRARY,
    sklearn_contrib.IMBALANCED_LEARN,
    boosting.XGBOOST,
    boosting.LIGHTGBM,
    boosting.CATBOOST,
    keras.LIBRARY,
    numpy.LIBRARY,
    sklearn_contrib.CATEGORY_ENCODERS,
    sklearn_contrib.FEATURE_ENGINE,
    sklearn_contrib.OTHERS,
    sklearn_contrib.AUTOML,
    torch.LIBRARY,
    tuners.OPTUNA,
    tuners.OTHERS,
    scipy.SCIPY,
    scipy.STATSMODELS,
    dataframes.POLARS,
    dataframes.SPARK,
    dataframes.HUGGING_FACE,
    pandas.MARKET_DATA,
    python.STANDARD,
    plotting.LIBRARY,
)


def _class_or_function(as_class: Handler, as_function: Handler) -> Handler:
    """A team's own name may be either; a function is the one that is given a table."""

    def handle(call: Call) -> Value:
        return (as_function if call.args and is_table(call.args[0]) else as_class)(call)

    return handle


def from_hints(hints: Hints) -> Library:
    """The steps and splitters that a team's configuration names."""
    what = "whatever it fits"
    learned = _class_or_function(StepKind(what), statistics.whole_column(what))
    stateless = _class_or_function(StepKind(), cells.function)
    splitter = _class_or_function(splitting.SplitterKind(opaque=True), splitting.own_split)
    calls = {
        **dict.fromkeys(hints.learned_steps, learned),
        **dict.fromkeys(hints.stateless_steps, stateless),
        **dict.fromkeys(hints.splitters, splitter),
    }
    return Library(tuple({name.partition(".")[0] for name in calls}), calls, local=True)
