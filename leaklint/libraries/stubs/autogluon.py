"""AutoGluon's predictors of a table's column."""

from typing import Any

from leaklint.libraries.stubs.primitives import (
    best_of,
    hold_out,
    is_a,
    metric,
    new_model,
    search_score,
    show,
    store,
    stored,
    surely,
)


def TabularDataset(data: Any, **settings: Any) -> Any:
    import pandas  # type: ignore[import-untyped]

    return pandas.read_csv(data) if is_a(data, str) else data


class TabularPredictor:
    _best: Any = None

    def __init__(self, label: Any = None, *options: Any, **settings: Any) -> None:
        self.label, self.path = label, settings.get("path", "AutogluonModels")
        self._ignored = settings.get("learner_kwargs", {}).get("ignored_columns", [])
        self._model = new_model("TabularPredictor")

    def _features(self, data: Any) -> Any:
        table = TabularDataset(data).drop(columns=self.label)
        return table.drop(columns=self._ignored) if is_a(self._ignored, list) else table

    def _fitted(self, rows: Any, *settings: Any) -> Any:
        model = new_model("TabularPredictor", *settings, owner=self)
        return model.fit(self._features(rows), rows[self.label])

    def fit(
        self, train_data: Any = None, tuning_data: Any = None, *options: Any, **settings: Any
    ) -> Any:
        """The models, their rounds and the weights of the ensemble are picked on `tuning_data`."""
        rows = inner = TabularDataset(train_data)
        has_own_rows = surely(tuning_data is None)
        if has_own_rows:
            inner, tuning_data = hold_out(rows)
        held_out = self._features(tuning_data)
        self._best = best_of(lambda trial: search_score(self._fitted(inner, trial), held_out))
        self._model = self._fitted(rows, settings, None if has_own_rows else self._best.params)
        store(self.path, self)
        return self

    def predict(self, data: Any, *options: Any, **settings: Any) -> Any:
        return self._model.predict(self._features(data))

    predict_proba = predict

    def evaluate(self, data: Any, *options: Any, **settings: Any) -> Any:
        scores = self._model.score(self._features(data))
        if surely(settings.get("display")):
            show(scores)
        return scores

    def evaluate_predictions(self, y_true: Any, y_pred: Any, *more: Any, **settings: Any) -> Any:
        return metric(y_true, y_pred)

    def leaderboard(self, data: Any = None, *options: Any, **settings: Any) -> Any:
        return self._best.value if data is None else self.evaluate(data, **settings)

    def calibrate_decision_threshold(self, data: Any = None, *more: Any, **settings: Any) -> Any:
        if data is None:
            return self._best.params
        return best_of(lambda threshold: search_score(self._model, self._features(data))).params

    def set_decision_threshold(self, decision_threshold: Any) -> None:
        self._model.set_params(threshold=decision_threshold)

    def fit_summary(self, *options: Any, **settings: Any) -> None:
        """A log of the training, which is no result."""


class MultiModalPredictor(TabularPredictor):
    def fit(self, *options: Any, **settings: Any) -> Any:
        """Here the second argument is `presets`."""
        return super().fit(*options[:1], **settings)


def load(path: Any = None, **settings: Any) -> Any:
    saved = stored(path)
    return saved if is_a(saved, TabularPredictor) else TabularPredictor()
