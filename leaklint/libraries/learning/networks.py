"""Networks that the user's own loop trains, on whatever rows feed an update."""

from __future__ import annotations

from leaklint.interpreter.classes import Instance
from leaklint.interpreter.core import Call, Context, Value, key_of
from leaklint.interpreter.values import Either, Unknown
from leaklint.libraries.learning import batches
from leaklint.libraries.learning.estimator import Estimator, Fit, Fitted, SomeFit
from leaklint.libraries.learning.models import MAX_EARLIER, Model, fits_in
from leaklint.libraries.roles import scoring
from leaklint.libraries.storage.links import CHECKPOINT
from leaklint.trace.data import Data
from leaklint.trace.facts import Choose, Loss, Prediction, Score, Train
from leaklint.trace.marks import Marks, list_marks, select_marks
from leaklint.trace.rows import shares

WEIGHTS = "weights"
"""On a network's parameters, and on an optimiser that was given them."""


class Network(Model):
    composable = False
    picks_inputs = True
    is_own_class = False
    """Whether `kind` names a class of the user's, so that two of that kind are built alike."""

    def restore(self, saved: Value | None) -> None:
        """Weights of unknown origin are the last checkpoint, or come from rows of their own."""
        if isinstance(saved, Either):
            # Of the checkpoints that several rounds wrote, any one knows how it was trained.
            saved = next(filter(fits_in, reversed(saved.options)), saved.options[-1])
        super().restore(saved)
        if isinstance(saved, Estimator):
            self.fits = saved.fits
            return
        if checkpoint := self.run.files.get(CHECKPOINT):
            self.own |= select_marks(Choose, checkpoint.marks)
        if not (self.fits or self._is_averaged(saved)):
            train = scoring.stored_fit(self.run, self, self.label or self.kind, self.kind)
            self.fits = (Fitted(train, self.run.assumed),)

    def _is_averaged(self, saved: Value | None) -> bool:
        """Whether the weights are worked out from those of its copies, as a server's are."""
        trains = self.run.trace.all(Train)[-1:]
        in_training = any(
            t.model.key == self.key and not t.rounds.isdisjoint(self.run.loops) for t in trains
        )
        return in_training and not (isinstance(saved, Unknown) and saved.was_read)

    def possible_fits(self, kind: type[SomeFit]) -> list[SomeFit]:
        """Stored weights are only the start, if a branch goes on to train them."""
        fits = super().possible_fits(kind)
        return [fit for fit in fits if not (isinstance(fit, Train) and fit.stored)] or fits

    def fitted(self) -> Marks:
        return super().fitted() - {None}

    def output_for(self, run: Context, batch: Data, subject: str) -> Data:
        if self.train:
            batch = batches.apart_from_training(run, batch, self.train.features)
        # An encoder's output is still in that of the head, so both are trained and scored.
        earlier = {
            found.model.key: found
            for found in list_marks(Prediction, batch.marks)
            if found.features.rows == batch.rows and found.model.key != self.key
            if isinstance(run.described_by(found.model), Network)
        }
        stages = frozenset(earlier.values())
        # Networks that one loop trains together are one model, not a step and a model.
        joint = {p for p in stages if not p.train or not p.train.rounds.isdisjoint(run.loops)}
        features = batch.each(lambda marks: marks - joint) if joint else batch
        own = self.fits
        self.fits = own or self._borrowed(run, batch)
        output = self.predict(run, features._replace(single=False), subject).plus(stages)
        self.fits = own
        return output._replace(single=batch.single, turn=batch.turn)

    def _borrowed(self, run: Context, batch: Data) -> tuple[Fitted, ...]:
        """A moving average of the weights, or a wrapper, is trained through another network."""
        parts = {key_of(p.base if isinstance(p, Instance) else p) for p in self.params.values()}
        for train in reversed(run.trace.all(Train)[-MAX_EARLIER:]):
            is_twin = train.model.key == self.key or (
                train.estimator == self.kind and self.is_own_class
            )
            if train.stepwise and (is_twin or train.model.key in parts):
                in_training = not train.rounds.isdisjoint(run.loops)
                apart = in_training and not shares(train.rows, batch.rows)
                return (Fitted(train, run.assumed),) if apart else ()
        return ()

    def update(self, call: Call, rows: Data, target: Data | None, subject: str) -> None:
        """One step of training. Further steps on the same rows are the same fit."""
        run, before = call.run, self.train if self.train and self.train.stepwise else None
        if before is None or before.rows != rows.rows:
            self.fit(Fit(call.to(self, "backward"), rows, target, self.label or self.kind, subject))
        train = self.train
        assert train is not None
        train.rounds |= self.rounds_at(run) | (before.rounds if before else frozenset())
        train.steps += 1
        self._catch_up(run, train)

    def _catch_up(self, run: Context, train: Train) -> None:
        """One pass stands for all, so what this pass predicted came from the trained network."""
        for fact in reversed(run.trace.facts if run.loops else ()):
            if fact.id < run.loops[-1].id:
                break
            if type(fact) is Prediction and fact.model.key == self.key:
                fact.train = train
            elif type(fact) is Score and fact.train.model.key == self.key:
                fact.train = train
                vars(fact).pop("held_out", None)


def train_on(call: Call, marks: Marks) -> None:
    """A value with these marks feeds an update of the networks that it was computed from."""
    run = call.run
    fed = [(found, loss.labels) for loss in list_marks(Loss, marks) for found in loss.predictions]
    graded = {found.model.key for found, _ in fed}
    fed += [(p, None) for p in list_marks(Prediction, marks) if p.model.key not in graded]
    fed = [each for each in fed if not _only_regularises(each[0], [found for found, _ in fed])]
    for prediction, labels in fed or [(found, None) for found in _latest_output(run)]:
        if isinstance(network := run.described_by(prediction.model), Network):
            network.update(call, prediction.features, labels, prediction.subject)


def _only_regularises(whole: Prediction, fed: list[Prediction]) -> bool:
    """A term over all of a graph's nodes, in a loss whose labels are those of some of them."""
    rows = whole.features.rows
    parts = (found.features.rows for found in fed if found.model.key == whole.model.key)
    return any(part.sources == rows.sources and part.sides > rows.sides for part in parts)


def step(call: Call) -> None:
    """An optimiser moves the weights, where no `backward` was in sight."""
    run = call.run
    for found in _latest_output(run):
        if found.train is None or found.train.rounds.isdisjoint(run.loops):
            train_on(call, select_marks(Loss, call.marks))


def _latest_output(run: Context) -> list[Prediction]:
    """A loss whose making was not followed is that of the output from just before."""
    found = run.trace.all(Prediction)[-1:]
    return [p for p in found if run.loops and p.id > run.loops[-1].id]
