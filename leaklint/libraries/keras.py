"""Keras and `tf.data`."""

from __future__ import annotations

import copy
from functools import partial

from leaklint.interpreter.core import NONE, Call, Context, Handler, Scalar, Table, Value, is_table
from leaklint.interpreter.library import Library, takes
from leaklint.interpreter.lists import pair
from leaklint.interpreter.signature import Signature
from leaklint.libraries import numpy, sklearn
from leaklint.libraries.common import each, first_argument, metric
from leaklint.libraries.learning import splitting
from leaklint.libraries.learning.boosted import Booster, History, Stopper
from leaklint.libraries.learning.estimator import Fit
from leaklint.libraries.learning.samples import Samples, samples
from leaklint.libraries.learning.steps import Step
from leaklint.libraries.tables import cells, files
from leaklint.libraries.tables.types import ARRAY, giving
from leaklint.trace.data import UNKNOWN_TYPE, Data, Varies
from leaklint.trace.facts import Choose
from leaklint.trace.kinds import TimeKind
from leaklint.trace.marks import select_marks, shift_origins
from leaklint.trace.table_facts import Timing

_FLOWS = {
    "flow": Signature("x as X, y"),
    "flow_from_dataframe": Signature("dataframe as X"),
    "flow_from_directory": Signature("directory"),
}


class KerasNetwork(Booster):
    composable = False
    keeps_weights = True

    def _prepared(self, run: Context, data: Data) -> Data:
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
        if call.name == "get_weights":
            return copy.copy(self)
        if call.name == "set_weights":
            self.restore(first_argument(call))
            return NONE
        result = super().method(call)
        return History(self) if call.name in ("fit", "fit_generator") else result

    def attribute(self, run: Context, name: str) -> Value:
        if name in ("layers", "weights", "variables", "trainable_weights", "trainable_variables"):
            self.start_afresh()
        return super().attribute(run, name)

    def restore(self, saved: Value | None) -> None:
        super().restore(saved)
        trained = saved if isinstance(saved, KerasNetwork) else self
        if trained.checkpointed:
            trained.stop(self.run, "the checkpoint")

    def call(self, call: Call) -> Value:
        data = call.data(0) if self.train else None
        return Table(self.predict(call.run, data, call.words(0))) if data else _layer(call)


class KerasWrapper(KerasNetwork):
    """A network as a scikit-learn estimator, which builds it anew for each fit."""

    keeps_weights = False


class Layer(Value):
    """Part of a network. Only the settings that it was built from matter."""

    def __init__(self, call: Call) -> None:
        self.own = select_marks((Choose, Varies), call.marks)

    def call(self, call: Call) -> Value:
        return _layer(call).marked(self.own)


def _layer(call: Call) -> Value:
    first = first_argument(call)
    return Table(first.data.mixed()._replace(type=UNKNOWN_TYPE)) if is_table(first) else Layer(call)


def _load_model(call: Call) -> Value:
    model = files.recall(call, call.get("path"), frame=None)
    if isinstance(model, KerasNetwork):
        model.restore(model)
    return model


def _clone_model(call: Call) -> Value:
    model = first_argument(call)
    return model.clone() if isinstance(model, KerasNetwork) else KerasNetwork(call)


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
        self.share = call.get("validation_split")

    def method(self, call: Call) -> Value:
        if call.name not in _FLOWS:
            return Scalar()
        call = call.using(_FLOWS[call.name])
        if call.name == "flow_from_directory":
            return from_folder(call, self.share)
        given = samples(call)
        return _subset(call, given.changed(lambda data: data.blurred()), self.share)


def from_folder(call: Call, share: Value | None = None) -> Value:
    data = call.run.rows_in(files.recall(call, call.get("directory"), frame=False))
    flow = Samples(data.drop(["label"]).blurred(), data.column("label"))
    return _subset(call, flow, share or call.get("validation_split"))


def _subset(call: Call, flow: Samples, share: Value | None) -> Value:
    subset = call.const("subset")
    if subset is None or share is None:
        return flow
    options = call.with_args(test_size=share)
    split = splitting.hold_out(options, flow.features, shuffle=False, seed=None)
    parts = splitting.parts_of(call.run, split, flow)
    return pair(*parts) if subset == "both" else parts[subset != "training"]


def _fallback(dotted: str) -> Handler | None:
    name = dotted.rpartition(".")[2]
    if name == "load_img":
        return takes("path", files.reader(frame=None))
    if ".metrics." in dotted or ".losses." in dotted:
        return metric if name.islower() else Layer
    if name[0].isupper() or any(part in dotted for part in (".layers.", ".regularizers.")):
        return Layer
    return giving(UNKNOWN_TYPE, cells.function)


LIBRARY = Library(
    packages=(
        "keras",
        "tensorflow",
        "tf_keras",
        "keras_preprocessing",
        "scikeras",
    ),
    aliases={"tf": "tensorflow", "keras": "keras"},
    fallback=_fallback,
    learns=True,
    calls={
        **each("Sequential Model", KerasNetwork),
        **each("KerasClassifier KerasRegressor SKLearnClassifier SKLearnRegressor", KerasWrapper),
        "clone_model": _clone_model,
        "EarlyStopping": takes("monitor='val_loss'", Stopper),
        "ModelCheckpoint": takes(
            "filepath as path, monitor='val_loss', verbose, save_best_only",
            partial(Stopper, saves=True),
        ),
        "set_random_seed": numpy.seed,
        "load_model": takes("filepath as path", _load_model),
        "load_data": _dataset,
        **each("from_tensor_slices from_tensors", takes("tensors as X", samples)),
        **each(
            "TimeseriesGenerator timeseries_dataset_from_array",
            takes("data as X, targets as y", _windows),
        ),
        **each(
            "image_dataset_from_directory text_dataset_from_directory",
            takes("directory", from_folder),
        ),
        "ImageDataGenerator": ImageFlow,
        **each("Tokenizer TextVectorization", sklearn.VOCABULARY),
        "Normalization": sklearn.SCALER,
        **each(
            "pad_sequences to_categorical",
            giving(ARRAY, lambda call: cells.function(call.with_args(first_argument(call)))),
        ),
    },
)
