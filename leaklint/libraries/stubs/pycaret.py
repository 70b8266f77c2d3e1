"""PyCaret's classification, regression and forecasting. Its preparation is fitted in each fold."""

from typing import Any

from sklearn.model_selection import TimeSeriesSplit, cross_val_score  # type: ignore[import-untyped]

from leaklint.libraries.stubs.primitives import best_of, hold_out, is_a, new_model, show, surely


class _Experiment:
    _latest: Any = None
    _forecasts = False

    def setup(
        self,
        data: Any = None,
        target: Any = None,
        *,
        test_data: Any = None,
        ignore_features: Any = None,
        data_split_shuffle: Any = True,
        fold_strategy: Any = "kfold",
        **settings: Any,
    ) -> Any:
        self._target, self._ignored = target, ignore_features
        self._forecasts = settings.get("forecasts", False)
        if test_data is None:
            self.dataset = data
            self.train, self.test = hold_out(data, data_split_shuffle)
        else:
            self.dataset, self.train, self.test = [data, test_data], data, test_data
        self.X_train, self.y_train = self._features(self.train), self._labels(self.train)
        self.X_test, self.y_test = self._features(self.test), self._labels(self.test)
        self._folds = fold_strategy
        if surely(fold_strategy == "timeseries"):
            self._folds = TimeSeriesSplit()
        elif surely(fold_strategy == "groupkfold"):
            self._folds = []
        return self

    def setup_forecasting(self, data: Any = None, target: Any = None, **settings: Any) -> Any:
        in_time = {"data_split_shuffle": False, "fold_strategy": "timeseries", "forecasts": True}
        return _Experiment.setup(self, data, target, **in_time)

    def _features(self, table: Any) -> Any:
        if self._forecasts:
            return table.shift(1)
        if self._ignored is not None:
            table = table.drop(columns=self._ignored)
        return table.iloc[:, :-1] if self._target is None else table.drop(columns=self._target)

    def _labels(self, table: Any) -> Any:
        if self._forecasts and self._target is None:
            return table
        return table.iloc[:, -1] if self._target is None else table[self._target]

    def _cross_validated(self, *settings: Any) -> Any:
        model = new_model("PyCaret", *settings)
        return cross_val_score(model, self.X_train, self.y_train, cv=self._folds)

    def _fitted(self, scores: Any, *settings: Any) -> Any:
        self._latest = lambda: scores
        self._model = new_model("PyCaret", *settings).fit(self.X_train, self.y_train)
        # The hold-out is there to be scored, whether or not this file comes to it.
        self._model.score(self.X_test)
        return self._model

    def create_model(self, estimator: Any = None, *options: Any, **settings: Any) -> Any:
        return self._fitted(self._cross_validated(estimator, settings), estimator, settings)

    ensemble_model = calibrate_model = blend_models = stack_models = create_model

    def tune_model(self, estimator: Any = None, *options: Any, **settings: Any) -> Any:
        best = best_of(self._cross_validated)
        return self._fitted(best.value, estimator, best.params)

    def compare_models(self, *options: Any, n_select: Any = 1, **settings: Any) -> Any:
        model = self.tune_model()
        return [model] * n_select if surely(n_select > 1) else model

    def optimize_threshold(self, estimator: Any, *options: Any, **settings: Any) -> Any:
        return estimator

    def automl(self, *options: Any, use_holdout: Any = False, **settings: Any) -> Any:
        if not surely(use_holdout):
            return self._model
        best = best_of(lambda candidate: self._fitted(None, candidate).score(self.X_test))
        return self._fitted(best.value, best.params)

    def finalize_model(self, estimator: Any, *options: Any, **settings: Any) -> Any:
        if self._forecasts:
            # It forecasts what comes after all the rows, which is never scored.
            return new_model("PyCaret")
        rows = self.dataset
        if is_a(rows, list):
            rows = rows[0].append(rows[1])
        return new_model("PyCaret", estimator).fit(self._features(rows), self._labels(rows))

    def predict_model(self, estimator: Any, data: Any = None, *more: Any, **settings: Any) -> Any:
        data = None if self._forecasts else data
        rows = self.test if data is None else data
        # New rows may have no labels, so they count as scored only once `pull` asks for it.
        self._latest = lambda: estimator.score(self._features(rows))
        if data is None:
            show(self._latest())
        found = estimator.predict(self._features(rows))
        return rows.assign(prediction_label=found, prediction_score=found, Label=found, Score=found)

    def plot_model(self, estimator: Any, plot: Any = "auc", *options: Any, **settings: Any) -> None:
        scored = ("auc", "pr", "confusion_matrix", "class_report", "error", "residuals")
        if surely(plot in scored) and not surely(settings.get("use_train_data")):
            show(estimator.score(self.X_test))

    def evaluate_model(self, estimator: Any, *options: Any, **settings: Any) -> None:
        self.plot_model(estimator)

    def pull(self, *options: Any, **settings: Any) -> Any:
        return None if self._latest is None else self._latest()

    get_leaderboard = pull

    def get_config(self, variable: Any = None) -> Any:
        return getattr(self, variable.replace("_transformed", ""))


class TSForecastingExperiment(_Experiment):
    def setup(self, *options: Any, **settings: Any) -> Any:
        return self.setup_forecasting(*options, **settings)


ClassificationExperiment = RegressionExperiment = _Experiment

_current = _Experiment()
setup_forecasting = _current.setup_forecasting
setup, pull, get_config, automl = (
    _current.setup,
    _current.pull,
    _current.get_config,
    _current.automl,
)
compare_models, tune_model = _current.compare_models, _current.tune_model
create_model = ensemble_model = calibrate_model = _current.create_model
blend_models = stack_models = create_model
optimize_threshold, finalize_model = _current.optimize_threshold, _current.finalize_model
predict_model, get_leaderboard = _current.predict_model, _current.pull
plot_model, evaluate_model = _current.plot_model, _current.evaluate_model
