"""Hugging Face `transformers`, and the trainers that derive from its `Trainer`."""

from collections import defaultdict
from types import SimpleNamespace
from typing import Any

from leaklint.libraries.stubs.primitives import (
    Driven,
    best_of,
    is_a,
    show,
    some_columns,
    store,
    surely,
)


class EarlyStoppingCallback:
    def __init__(self, *options: Any, **settings: Any) -> None:
        pass


class _PredictionOutput:
    def __init__(self, network: Driven, rows: Any) -> None:
        self._network, self._rows = network, rows
        self.predictions = network.predict(rows)
        self.label_ids = rows["labels"]

    @property
    def metrics(self) -> Any:
        """Rows that are only predicted may have no labels, so they are scored when asked for."""
        return _by_any_name(self._network.score(self._rows))

    def __iter__(self) -> Any:
        return self.predictions, self.label_ids, self.metrics

    def __getitem__(self, position: int) -> Any:
        return self.metrics if position in (2, -1) else (self.predictions, self.label_ids)[position]


class _TrainerState:
    best_metric: Any = None


class Trainer:
    _tuned: Any = None

    def __init__(
        self,
        model: Any = None,
        args: Any = None,
        data_collator: Any = None,
        train_dataset: Any = None,
        eval_dataset: Any = None,
        *others: Any,
        model_init: Any = None,
        callbacks: Any = None,
        **settings: Any,
    ) -> None:
        self.model, self.args, self.model_init = model, args, model_init
        self.train_dataset, self.eval_dataset = train_dataset, eval_dataset
        self._callbacks = list(callbacks) if is_a(callbacks, list) else []
        self._network = Driven(model, args)
        self.state = _TrainerState()

    def add_callback(self, callback: Any) -> None:
        self._callbacks.append(callback)

    def train(self, *options: Any, **settings: Any) -> None:
        if surely(self.model_init is not None):
            self.model = self.model_init()
            self._network = Driven(self.model, self.args, self._tuned)
        if self.train_dataset is None:
            return
        self._network.fit(some_columns(self.train_dataset))
        stoppers = [each for each in self._callbacks if is_a(each, EarlyStoppingCallback)]
        if self.eval_dataset is not None and (stoppers or surely(self.args.load_best_model_at_end)):
            watched = [self._network.watch(rows) for rows in _each(self.eval_dataset)]
            self.state.best_metric = self._network.keep_best(watched)

    def evaluate(self, eval_dataset: Any = None, *options: Any, **settings: Any) -> Any:
        given = self.eval_dataset if eval_dataset is None else eval_dataset
        if is_a(given, str):
            given = self.eval_dataset[given]
        scores = [self._network.score(rows) for rows in _each(given)]
        return _by_any_name(scores[0] if len(scores) == 1 else scores)

    def predict(self, test_dataset: Any, *options: Any, **settings: Any) -> Any:
        return _PredictionOutput(self._network, some_columns(test_dataset))

    def hyperparameter_search(self, *options: Any, **settings: Any) -> Any:
        def attempt(trial: Any) -> Any:
            network = Driven(None, trial)
            network.fit(some_columns(self.train_dataset))
            return network.watch(some_columns(self.eval_dataset))

        best = best_of(attempt)
        self._tuned = best.params
        return SimpleNamespace(hyperparameters=best.params, objective=best.value)

    def log_metrics(self, split: Any, metrics: Any, *options: Any, **settings: Any) -> None:
        show(metrics)

    save_metrics = log_metrics

    def save_model(self, output_dir: Any = None, **settings: Any) -> None:
        store(self.args.output_dir if output_dir is None else output_dir, self._network.weights())

    def save_state(self, *options: Any, **settings: Any) -> None:
        pass

    push_to_hub = create_model_card = save_state


def _each(datasets: Any) -> Any:
    listed = datasets.values() if is_a(datasets, dict) else [datasets]
    return [some_columns(rows) for rows in listed]


def _by_any_name(score: Any) -> Any:
    return defaultdict(lambda: score)
