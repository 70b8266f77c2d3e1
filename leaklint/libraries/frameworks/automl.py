"""AutoML tools."""

from __future__ import annotations

from leaklint.interpreter.core import Call, Scalar, Value
from leaklint.interpreter.library import Library
from leaklint.interpreter.values import text_of
from leaklint.libraries.common import each
from leaklint.libraries.learning import splitting
from leaklint.libraries.learning.estimator import FIT, fit_of
from leaklint.libraries.learning.validation import SEARCH_SCORES, Search


class AutoSearch(Search):
    """Any AutoML tool: a search on ordinary folds, unless it is told that the rows are in time."""

    def __init__(self, call: Call) -> None:
        super().__init__(call.with_args(**call.kwargs))
        self.made = call
        self.cv = self.cv or call.get("data_splitter")
        if any("time" in (text_of(value)).lower() for value in call.values):
            self.cv = Value()

    def method(self, call: Call) -> Value:
        if call.name in ("search", "fit") and not fit_of(call.using(FIT)):
            # Some tools are given the rows when they are made.
            call = call.with_args(*self.made.args, **self.made.kwargs)
            call.node = self.made.node if self.site.cell is call.run.site.cell else None
        if call.name in ("get_pipeline", "get_best_model"):
            return self.best
        if call.name in SEARCH_SCORES or call.name in ("describe_pipeline", "sprint_statistics"):
            return Scalar(self.scores | self.choice)
        return super().method(call)


LIBRARY = Library(
    packages=("evalml", "tpot", "flaml", "autosklearn", "supervised", "autogluon", "autokeras"),
    learns=True,
    calls={
        **each(
            "AutoMLSearch TPOTClassifier TPOTRegressor AutoML AutoSklearnClassifier "
            "AutoSklearnRegressor AutoSklearn2Classifier TabularPredictor "
            "StructuredDataClassifier StructuredDataRegressor",
            AutoSearch,
        ),
        "split_data": splitting.train_test_split,
    },
)
