"""Keras and `tf.data`."""

from __future__ import annotations

from leaklint.interpreter.call import Call
from leaklint.interpreter.containers import pair
from leaklint.interpreter.library import Handler, Library
from leaklint.interpreter.run import Run
from leaklint.interpreter.values import NONE, Scalar, Table, Value
from leaklint.libraries import sklearn
from leaklint.libraries.common import each, first_argument, metric
from leaklint.libraries.learning import splitting, validation
from leaklint.libraries.learning.boosted import Booster, History, Stopper
from leaklint.libraries.learning.estimator import Fit, Step
from leaklint.libraries.learning.samples import Samples, samples
from leaklint.libraries.tables import cells, files
from leaklint.trace.data import Data
from leaklint.trace.facts import Choose, Timing
from leaklint.trace.kinds import TimeKind
from leaklint.trace.marks import Varies, select_marks, shift_origins


class KerasNetwork(Booster):
    composable = False

    def _prepared(self, run: Run, data: Data) -> Data:
        """Layers that were adapted to some rows apply what they learned inside the model."""
        for layer in (
            inner for given in self.params.values() for inner in (given, *given.children())
        ):
            if isinstance(layer, Step):
                data = layer.transform(run, data)
        return data

    def fit(self, fit: Fit) -> None:
        super().fit(fit.on(self._prepared(fit.run, fit.features)))

    def method(self, call: Call) -> Value:
        if call.name in ("add", "compile"):
            self.configure({f"layer {len(self.params)}": first_argument(call)}, call.marks)
            return NONE
        if call.name == "load_weights":
            self.restore(call)
            return NONE
        if call.name == "save":
            return files.remember(call, call.get(0, "filepath"), self)
        result = super().method(call)
        return History(self) if call.name in ("fit", "fit_generator") else result

    def restore(self, call: Call) -> None:
        if self.checkpointed:
            self.stop(call.run, "the checkpoint")

    def call(self, call: Call) -> Value:
        data = call.data(0) if self.train else None
        return Table(self.predict(call.run, data, call.words(0))) if data else _layer(call)


class Layer(Value):
    """Part of a network. Only the settings that it was built from matter."""

    def __init__(self, call: Call) -> None:
        self.own = select_marks((Choose, Varies), call.marks)

    def call(self, call: Call) -> Value:
        return _layer(call).marked(self.own)


def _layer(call: Call) -> Value:
    first = first_argument(call)
    return Table(first.data.mixed()) if isinstance(first, Table) and first.known else Layer(call)


def _load_model(call: Call) -> Value:
    model = files.recall(call, call.get(0, "filepath"), frame=None)
    if isinstance(model, KerasNetwork):
        model.restore(call)
    return model


def _dataset(call: Call) -> Value:
    name = call.receiver_words
    parts = (call.run.source(f"`{name}`", False) for _ in range(2))
    return pair(
        *(pair(Table(p.drop(["target"]).blurred()), Table(p.column("target"))) for p in parts)
    )


def _windows(call: Call) -> Value:
    result = samples(call)
    timing = [Timing(call.run.site, TimeKind.WINDOW)]
    return result.changed(lambda d: d.each(lambda m: shift_origins(m, -2, -1)).on(d.rows, timing))


class ImageFlow(Value):
    """`ImageDataGenerator`. With `validation_split`, each `subset` is a side of one split."""

    def __init__(self, call: Call) -> None:
        self.share = call.get(None, "validation_split")

    def method(self, call: Call) -> Value:
        if not call.name.startswith("flow"):
            return Scalar()
        if call.name == "flow_from_directory":
            return _from_folder(call, self.share)
        given = samples(call if call.name == "flow" else call.with_args(first_argument(call)))
        return _subset(call, given.changed(lambda data: data.blurred()), self.share)


def _from_folder(call: Call, share: Value | None = None) -> Value:
    data = call.run.rows_in(files.recall(call, call.get(0, "directory"), frame=False))
    flow = Samples(data.drop(["label"]).blurred(), data.column("label"))
    return _subset(call, flow, share or call.get(None, "validation_split"))


def _subset(call: Call, flow: Samples, share: Value | None) -> Value:
    subset = call.const(None, "subset")
    if subset is None or share is None:
        return flow
    options = call.with_args(test_size=share)
    split = splitting.hold_out(options, flow.features, shuffle=False, seed=None)
    parts = splitting.parts_of(call.run, split, flow)
    return pair(*parts) if subset == "both" else parts[subset != "training"]


def _fallback(dotted: str) -> Handler | None:
    name = dotted.rpartition(".")[2]
    if ".metrics." in dotted or ".losses." in dotted:
        return metric if name.islower() else Layer
    if name[0].isupper() or any(part in dotted for part in (".layers.", ".regularizers.")):
        return Layer
    return cells.function


LIBRARY = Library(
    packages=(
        "keras",
        "tensorflow",
        "tf_keras",
        "keras_preprocessing",
        "scikeras",
        "keras_tuner",
        "kerastuner",
    ),
    aliases={"tf": "tensorflow", "keras": "keras"},
    fallback=_fallback,
    calls={
        **each("Sequential Model KerasClassifier KerasRegressor", KerasNetwork),
        **each("EarlyStopping ModelCheckpoint", Stopper),
        "load_model": _load_model,
        "load_data": _dataset,
        **each("from_tensor_slices from_tensors", samples),
        **each("TimeseriesGenerator timeseries_dataset_from_array", _windows),
        **each("image_dataset_from_directory text_dataset_from_directory", _from_folder),
        "ImageDataGenerator": ImageFlow,
        **each("Tokenizer TextVectorization", sklearn.VOCABULARY),
        "Normalization": sklearn.SCALER,
        **each(
            "pad_sequences to_categorical",
            lambda call: cells.function(call.with_args(first_argument(call))),
        ),
        **each("RandomSearch Hyperband BayesianOptimization", validation.AutoSearch),
    },
)
