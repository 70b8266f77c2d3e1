"""Hugging Face `transformers`."""

from typing import Any

from leaklint.libraries.stubs.primitives import new_model, some_columns


class Trainer:
    def __init__(
        self,
        model: Any = None,
        args: Any = None,
        data_collator: Any = None,
        train_dataset: Any = None,
        eval_dataset: Any = None,
        **settings: Any,
    ) -> None:
        self.model, self.args = model, args
        self.train_dataset, self.eval_dataset = train_dataset, eval_dataset
        self._fitted = new_model("Trainer", model, args)

    def train(self, **settings: Any) -> None:
        if self.train_dataset is not None:
            self._fitted.fit(some_columns(self.train_dataset))

    def evaluate(self, eval_dataset: Any = None, **settings: Any) -> Any:
        return self._fitted.score(self.eval_dataset if eval_dataset is None else eval_dataset)

    def predict(self, test_dataset: Any, **settings: Any) -> Any:
        return self._fitted.predict(test_dataset)
