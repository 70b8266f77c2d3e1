"""AutoML tools in the style of scikit-learn, such as FLAML, TPOT, auto-sklearn and EvalML."""

from __future__ import annotations

from leaklint.interpreter.core import NONE, Call, Const, Context, Handler, Scalar, Value
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.values import text_of
from leaklint.libraries.common import each, metric
from leaklint.libraries.learning import splitting
from leaklint.libraries.learning.estimator import FIT, Fit, fit_of
from leaklint.libraries.learning.validation import SEARCH_SCORES, Search
from leaklint.libraries.roles import choices
from leaklint.trace.facts import Score
from leaklint.trace.kinds import ScoreKind
from leaklint.trace.marks import list_marks

_OWN_FOLDS = ("time", "forecast", "group")
"""In the name of a task or of a kind of split, these rule out ordinary folds."""


def _names_past_only_columns(options: Value | None) -> bool:
    """A forecaster that is told which columns are unknown in advance reads only their past."""
    if not isinstance(options, Dict):
        return False
    named = any(name.startswith("time_varying_unknown") for name in options.named)
    return named or any(map(_names_past_only_columns, options.contents))


class AutoSearch(Search):
    """A search on ordinary folds, unless it is given validation rows or told of other folds."""

    def __init__(self, call: Call) -> None:
        super().__init__(call.with_args(**call.kwargs))
        self.made = call
        self._read_folds(call)

    def _read_folds(self, call: Call) -> None:
        given = call.get(None, "data_splitter", "split_type", "validation_strategy")
        texts = (text_of(value).lower() for value in call.values if isinstance(value, Scalar))
        if call.spread or any(word in text for text in texts for word in _OWN_FOLDS):
            self.cv = Value()
        elif given and not isinstance(given, Const):
            self.cv = given

    def fit(self, fit: Fit) -> None:
        run, validation = fit.run, fit.call.get("X_val")
        if _names_past_only_columns(fit.call.get("fit_kwargs_by_estimator")):
            fit = fit.on(fit.features.blurred())
        if validation is None:
            super().fit(fit)
            return
        self.best = self.inner.clone()
        self.best.fit(fit)
        rows = run.rows_in(validation)
        self.scores = self.best.score(run, rows, fit.call.words("X_val"), ScoreKind.SEARCH)
        if held_out := [score for score in list_marks(Score, self.scores) if score.held_out]:
            self.choice = choices.record(run, held_out, f"`{fit.name}`")
            self.best.own |= self.choice

    def method(self, call: Call) -> Value:
        if call.name in ("search", "fit"):
            self._read_folds(call)
            call = self._with_rows(call)
        if call.name in ("get_pipeline", "get_best_model"):
            return self.best
        if call.name in SEARCH_SCORES or call.name in ("describe_pipeline", "sprint_statistics"):
            return Scalar(self.scores | self.choice)
        return super().method(call)

    def attribute(self, run: Context, name: str) -> Value:
        return super().attribute(run, "best_loss" if name == "best_result" else name)

    def _with_rows(self, call: Call) -> Call:
        run, table, label = call.run, call.get("dataframe"), call.get("label") or NONE
        if table:
            features = table.method(Call(run, "drop", (), {"columns": label}, table))
            return call.with_args(X=features, y=table.item(run, label), **call.kwargs)
        if not fit_of(call.using(FIT)):
            # Some tools are given the rows when they are made.
            call = call.with_args(*self.made.args, **self.made.kwargs)
            call.node = self.made.node if self.site.cell is run.site.cell else None
        return call


CALLS: dict[str, Handler] = {
    **each(
        "AutoMLSearch TPOTClassifier TPOTRegressor AutoML AutoSklearnClassifier "
        "AutoSklearnRegressor AutoSklearn2Classifier StructuredDataClassifier "
        "StructuredDataRegressor",
        AutoSearch,
    ),
    "split_data": splitting.train_test_split,
    "sklearn_metric_loss_score": metric,
}
