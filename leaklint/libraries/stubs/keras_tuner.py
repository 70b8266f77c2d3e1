"""KerasTuner."""

from typing import Any

from leaklint.libraries.stubs.primitives import best_of, defines, is_a, surely


class HyperModel:
    def fit(self, hp: Any, model: Any, *args: Any, **kwargs: Any) -> Any:
        return model.fit(*args, **kwargs)


class _FromFunction(HyperModel):
    def __init__(self, build: Any) -> None:
        self.build = build


class Tuner:
    def __init__(
        self, hypermodel: Any = None, objective: Any = None, *options: Any, **settings: Any
    ) -> None:
        self.hypermodel: Any = (
            hypermodel if defines(hypermodel, "build") else _FromFunction(hypermodel)
        )
        on_training = is_a(objective, str) and surely(not objective.startswith("val"))
        self._objective = "loss" if on_training else "val_loss"

    def search(self, *args: Any, callbacks: Any = None, **kwargs: Any) -> None:
        """Where a trial stops is part of the one choice that the search makes."""
        self._given = args, kwargs
        self._best = best_of(lambda hp: self._trial(hp)[1].history[self._objective])

    def _trial(self, hp: Any) -> Any:
        args, kwargs = self._given
        model = self.hypermodel.build(hp)
        # The settings may have shaped it only through loops and conditions.
        model.set_params(hyperparameters=hp)
        return model, self.hypermodel.fit(hp, model, *args, **kwargs)

    def get_best_hyperparameters(self, num_trials: Any = 1) -> Any:
        return [self._best.params]

    def get_best_models(self, num_models: Any = 1) -> Any:
        return [self._trial(self._best.params)[0]]

    def results_summary(self, *options: Any, **settings: Any) -> None:
        """A log of the trials, which is no more a result than the log of each epoch."""

    search_space_summary = results_summary


RandomSearch = GridSearch = Hyperband = BayesianOptimization = Tuner
