"""PyTorch. A network counts as trained on the rows whose loss is sent backward."""

from __future__ import annotations

from typing import NamedTuple

from leaklint.interpreter import scoring
from leaklint.interpreter.call import Call
from leaklint.interpreter.callables import Native
from leaklint.interpreter.containers import pair
from leaklint.interpreter.library import Handler, Library
from leaklint.interpreter.values import NONE, Scalar, Table, Value
from leaklint.libraries import numpy
from leaklint.libraries.common import each, first_argument
from leaklint.libraries.keras import Layer
from leaklint.libraries.learning import splitting
from leaklint.libraries.learning.estimator import Fit, Model
from leaklint.libraries.learning.samples import Samples, features_and_target, samples
from leaklint.libraries.tables import cells, combining, files, selecting, statistics
from leaklint.trace.data import Data
from leaklint.trace.facts import Prediction
from leaklint.trace.marks import list_marks, select_marks


class Loss(NamedTuple):
    """A mark: which labels a loss compared its predictions with."""

    labels: Table


class TorchNetwork(Model):
    composable = False

    def call(self, call: Call) -> Value:
        data = call.data(0, "x", "input_ids")
        if data is None:
            return Scalar()
        return Table(self.predict(call.run, data._replace(single=False), call.words(0)))

    def method(self, call: Call) -> Value:
        if call.name == "forward":
            return self.call(call)
        if call.name == "load_state_dict":
            return self.marked(call.marks)
        if call.name in ("state_dict", "parameters", "zero_grad", "__init__"):
            return Scalar()
        return self

    def learn(self, call: Call, prediction: Prediction, target: Data | None) -> None:
        if self.train is None or self.train.rows != prediction.features.rows:
            self.fit(
                Fit(call, prediction.features, target, self.label or self.kind, prediction.subject)
            )
            assert self.train is not None
            self.train.stepwise = True


def _loss(call: Call) -> Value:
    marks = scoring.grade(call.run, call.marks) | select_marks(Prediction, call.marks)
    labels = call.get(1, "target")
    return Scalar(marks | {Loss(labels)} if isinstance(labels, Table) else marks)


def _backward(call: Call) -> Value:
    marks = (call.receiver or first_argument(call)).marks
    target = next((loss.labels.data for loss in list_marks(Loss, marks)), None)
    for prediction in list_marks(Prediction, marks):
        if isinstance(prediction.model, TorchNetwork):
            prediction.model.learn(call, prediction, target)
    return NONE


def _dataset(call: Call, position: int = 0) -> Samples:
    return Samples(*features_and_target(call.run, call.get(position, "dataset") or NONE, None))


def _loader(call: Call) -> Value:
    dataset, sampler = _dataset(call), call.get(None, "sampler")
    if sampler and (index := sampler.as_data()) and index.positions:
        return dataset.changed(lambda data: selecting.at_positions(call.run, data, index))
    return dataset


def _subset(call: Call) -> Value:
    index = call.get(1, "indices") or NONE
    return _dataset(call).changed(lambda data: selecting.pick_rows(call.run, data, index))


def _random_split(call: Call) -> Value:
    return splitting.random_split(call.with_args(_dataset(call), *call.args[1:], **call.kwargs))


def _extreme(call: Call) -> Value:
    result = statistics.as_function(statistics.statistic)(call)
    return pair(result, result) if call.get(1, "dim") and isinstance(result, Table) else result


def _downloaded(call: Call) -> Value:
    key = (call.name, call.key)
    data = call.run.rows_in(
        call.run.files.setdefault(key, Table(call.run.source(f"`{call.name}`")))
    )
    return Samples(data.drop(["target"]).blurred(), data.column("target"))


def _fallback(dotted: str) -> Handler | None:
    name = dotted.rpartition(".")[2]
    if name.endswith("Loss"):
        return lambda call: Native(_loss)
    if name.endswith(("_loss", "cross_entropy", "_with_logits")):
        return _loss
    if ".datasets." in dotted:
        return _downloaded
    if ".models." in dotted:
        return TorchNetwork
    return Layer if name[0].isupper() else cells.function


LIBRARY = Library(
    packages=("torch", "torchvision"),
    aliases={"torch": "torch", "nn": "torch.nn"},
    fallback=_fallback,
    table_methods={"backward": _backward},
    scalar_methods={"backward": _backward},
    calls={
        **each("Module nn.Sequential nn.Linear", TorchNetwork),
        **each("tensor Tensor FloatTensor LongTensor from_numpy as_tensor Variable", numpy.array),
        "stack": numpy.array,
        **each("cat concat", combining.concatenate),
        **each("mean std sum median argmax", statistics.as_function(statistics.statistic)),
        **each("max min", _extreme),
        **{name: numpy.CALLS[name] for name in ("zeros", "ones", "arange", "randperm")},
        "TensorDataset": samples,
        "DataLoader": _loader,
        "Subset": _subset,
        **each("SubsetRandomSampler DataParallel compile", first_argument),
        "random_split": _random_split,
        "save": files.dump,
        "load": files.reader(frame=None),
    },
)
