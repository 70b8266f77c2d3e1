"""Networks that the user's own loop trains, on whatever rows feed an update."""

from __future__ import annotations

from leaklint.interpreter.core import Call, Context, Value
from leaklint.libraries.learning.estimator import Estimator, Fit, Fitted
from leaklint.libraries.learning.models import Model
from leaklint.trace.data import Data
from leaklint.trace.facts import Loss, Prediction, Train
from leaklint.trace.marks import Marks, list_marks
from leaklint.trace.node import EMPTY
from leaklint.trace.rows import Source


class Network(Model):
    composable = False

    def restore(self, saved: Value | None) -> None:
        """Weights of unknown origin were trained on rows of their own."""
        super().restore(saved)
        if isinstance(saved, Estimator):
            self.fits = saved.fits
        elif not self.fits:
            run, name = self.run, self.label or self.kind
            rows = Data.of(Source(run.site, "what the stored model was trained on"))
            train = Train(
                run.site, run.describe(self), self.kind, name, rows, None, EMPTY, self.own
            )
            train.composable, train.stored = False, True
            self.fits = (Fitted(train, run.assumed),)

    def fitted(self) -> Marks:
        return super().fitted() - {None}

    def output_for(self, run: Context, batch: Data, subject: str) -> Data:
        output = self.predict(run, batch._replace(single=False), subject)
        return output._replace(single=batch.single, turn=batch.turn)

    def update(self, call: Call, rows: Data, target: Data | None, subject: str) -> None:
        """One step of training. Further steps on the same rows are the same fit."""
        if self.train is None or self.train.rows != rows.rows or not self.train.stepwise:
            step = call.to(self, "backward")
            self.fit(Fit(step, rows, target, self.label or self.kind, subject))


def train_on(call: Call, marks: Marks) -> None:
    """A value with these marks feeds an update of the networks that it was computed from."""
    losses = list_marks(Loss, marks)
    fed = [(found, loss.labels) for loss in losses for found in loss.predictions]
    for prediction, labels in fed or [(found, None) for found in list_marks(Prediction, marks)]:
        if isinstance(network := call.run.described_by(prediction.model), Network):
            network.update(call, prediction.features, labels, prediction.subject)
