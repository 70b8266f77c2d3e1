"""Keras and `tf.data`."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from functools import partial

from leaklint.interpreter.core import NONE, Call, Context, Handler, Scalar, Table, Value, is_table
from leaklint.interpreter.journal import State, any_items
from leaklint.interpreter.library import Library, takes
from leaklint.interpreter.lists import pair
from leaklint.interpreter.signature import Signature
from leaklint.libraries import file_paths, numpy, sklearn
from leaklint.libraries.common import each, first_argument, metric
from leaklint.libraries.learning import batches, callbacks, splitting
from leaklint.libraries.learning.boosted import Booster, History, Stopper
from leaklint.libraries.learning.estimator import Fit
from leaklint.libraries.learning.kept_weights import weights_set_back
from leaklint.libraries.learning.networks import Network, train_on
from leaklint.libraries.learning.samples import Samples, samples
from leaklint.libraries.learning.steps import Step, StepKind
from leaklint.libraries.roles import meters
from leaklint.libraries.tables import cells, files, statistics
from leaklint.libraries.tables.types import ARRAY, giving
from leaklint.trace.data import UNKNOWN_TYPE, Data, Varies
from leaklint.trace.facts import Choose, Resample
from leaklint.trace.kinds import TimeKind
from leaklint.trace.marks import select_marks, shift_origins
from leaklint.trace.table_facts import Timing

_TAPE = "gradient tape"
_FLOWS = {
    "flow": Signature("x as X, y"),
    "flow_from_dataframe": Signature("dataframe as X"),
    "flow_from_directory": Signature("directory"),
}


class KerasNetwork(Booster, Network):
    composable = False
    keeps_weights = True
    adapted: State[tuple[Step, ...]] = State(any_items, ())

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.adapted = _adapted_in(call.values)

    def _prepared(self, run: Context, data: Data) -> Data:
        """Layers that were adapted to some rows apply what they learned inside the model."""
        for layer in self.adapted:
            data = layer.transform(run, data)
        return data

    def fit(self, fit: Fit) -> None:
        super().fit(fit.on(self._prepared(fit.run, fit.features)))

    def method(self, call: Call) -> Value:
        if call.name in ("add", "compile"):
            self.configure({f"layer {len(self.params)}": first_argument(call)}, call.marks)
            self.adapted += _adapted_in(call.values)
            return NONE
        if call.name == "get_weights":
            return copy.copy(self)
        if call.name == "set_weights":
            self.restore(first_argument(call))
            return NONE
        if call.name == "train_on_batch" and (data := batches.batch_in(call)):
            self.update(call, data, call.data(1, "y"), call.words(0))
            return Scalar()
        if call.name == "test_on_batch":
            call = call.to(self, "evaluate")
        result = super().method(call)
        if call.name not in ("fit", "fit_generator"):
            return result
        callbacks.call_back(call, self)
        return History(self)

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
        fed = _TAPE in call.run.files or any(map(is_table, call.values))
        data = batches.batch_in(call) if fed and (self.train or _TAPE in call.run.files) else None
        if data is None or isinstance(first_argument(call), Layer):
            return _layer(call, self)
        return Table(self.output_for(call.run, data, call.words(0)))


class Tape(Value):
    """`GradientTape`. The rows of a loss whose gradient is taken are trained on."""

    def __init__(self, call: Call) -> None:
        call.run.files[_TAPE] = self

    def method(self, call: Call) -> Value:
        # A gradient with respect to the rows explains or attacks a model, and trains nothing.
        if call.name == "gradient" and not is_table(call.get(1, "sources")):
            train_on(call, first_argument(call).marks)
        return Scalar()


class KerasWrapper(KerasNetwork):
    """A network as a scikit-learn estimator, which builds it anew for each fit."""

    keeps_weights = False


class Layer(Value):
    """Part of a network. What matters are its settings, and the adapted layers that feed it."""

    def __init__(self, call: Call, *before: Value) -> None:
        self.own = select_marks((Choose, Varies), call.marks)
        self.adapted = _adapted_in([*before, *call.values])

    def call(self, call: Call) -> Value:
        return _layer(call, self).marked(self.own)

    def method(self, call: Call) -> Value:
        if call.name in ("reset_parameters", "set_weights"):
            weights_set_back(call.run)
        return self.call(call) if call.name == "predict" else super().method(call)


class AdaptedLayer(Step):
    """A layer that learns in `adapt`. It can be applied to rows, or be built into a network."""

    def call(self, call: Call) -> Value:
        return super().call(call) if isinstance(first_argument(call), Table) else Layer(call, self)


def _adapts(kind: StepKind) -> Handler:
    return lambda call: AdaptedLayer(call, kind)


def _adapted_in(values: Iterable[Value]) -> tuple[Step, ...]:
    found: list[Step] = []
    for value in (inner for given in values for inner in (given, *given.children())):
        if isinstance(value, Step):
            found.append(value)
        elif isinstance(value, Layer | KerasNetwork):
            found += value.adapted
    return tuple(dict.fromkeys(found))


def _layer(call: Call, layer: Value) -> Value:
    first = first_argument(call)
    if is_table(first):
        return Table(first.data.mixed()._replace(type=UNKNOWN_TYPE))
    return Layer(call, layer)


def _function(call: Call) -> Value:
    """An operation on rows, or on the outputs of layers while a network is being built."""
    return Layer(call) if _adapted_in(call.values) else _on_rows(call)


_on_rows = giving(UNKNOWN_TYPE, cells.function)


def _load_model(call: Call) -> Value:
    model = files.recall(call, call.get("path"), frame=None)
    if isinstance(model, KerasNetwork):
        model.restore(model)
    return model


def _as_method(call: Call) -> Value:
    model = first_argument(call)
    return model.method(call.as_method(model))


def _clone_model(call: Call) -> Value:
    model = first_argument(call)
    return model.clone() if isinstance(model, KerasNetwork) else KerasNetwork(call)


def _dataset(call: Call) -> Value:
    name = call.receiver_words
    parts = (call.run.source(f"the {part} part of `{name}`", False) for part in ("train", "test"))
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
        if call.name in ("random_transform", "apply_transform"):
            return cells.function(call)
        if call.name not in _FLOWS:
            return Scalar()
        call = call.using(_FLOWS[call.name])
        if call.name == "flow_from_directory":
            return from_folder(call, self.share)
        given = samples(call)
        if folder := call.get("save_to_dir"):
            made = given.features._replace(single=False)
            copies = call.run.trace.add(Resample(call.run.site, made, "flow", "", True))
            stored = Table(made.on(made.rows, [copies]))
            files.note_written(call.run, file_paths.joined(folder, Scalar()), stored)
        return _subset(call, given.changed(lambda data: data.blurred()), self.share)


def from_folder(call: Call, share: Value | None = None) -> Value:
    data = call.run.rows_in(files.recall(call, call.get("directory"), frame=False))
    flow = Samples(data.drop(["label"]).blurred(), data.column("label"))
    if share:
        return _subset(call, flow, share)
    # These functions shuffle the files before they cut them, and a generator does not.
    return _subset(call, flow, call.get("validation_split"), call.const("shuffle", default=True))


def _split_dataset(call: Call) -> Value:
    given = samples(call)
    sizes = {"train_size": call.get("left_size"), "test_size": call.get("right_size")}
    options = call.with_args(**{name: size for name, size in sizes.items() if size})
    shuffle, seed = call.const("shuffle"), call.get("seed")
    split = splitting.hold_out(options, given.features, shuffle=shuffle, seed=seed)
    return pair(*splitting.parts_of(call.run, split, given))


def _subset(call: Call, flow: Samples, share: Value | None, shuffle: object = False) -> Value:
    subset = call.const("subset")
    if subset is None or share is None:
        return flow
    options = call.with_args(test_size=share)
    seed = call.get("seed") if shuffle else None
    split = splitting.hold_out(options, flow.features, shuffle=shuffle, seed=seed)
    parts = splitting.parts_of(call.run, split, flow)
    return pair(*parts) if subset == "both" else parts[subset != "training"]


def _fallback(dotted: str) -> Handler | None:
    name = dotted.rpartition(".")[2]
    if name == "load_img":
        return takes("path", files.reader(frame=None))
    if ".metrics." in dotted or ".losses." in dotted:
        return metric if name.islower() else lambda call: meters.Meter()
    if name[0].isupper() or any(part in dotted for part in (".layers.", ".regularizers.")):
        return Layer
    return _function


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
        **each("clone_model model_from_json", _clone_model),
        "EarlyStopping": takes("monitor='val_loss'", Stopper),
        "ModelCheckpoint": takes(
            "filepath as path, monitor='val_loss', verbose, save_best_only",
            partial(Stopper, saves=True),
        ),
        "OrbaxCheckpoint": takes(
            "directory as path, monitor='val_loss', verbose, save_best_only",
            partial(Stopper, saves=True),
        ),
        **each("saving.save_weights saving.load_weights", _as_method),
        "GradientTape": Tape,
        "set_random_seed": numpy.seed,
        "load_model": takes("filepath as path", _load_model),
        "load_data": _dataset,
        **each("from_tensor_slices from_tensors", takes("tensors as X", samples)),
        **each(
            "TimeseriesGenerator timeseries_dataset_from_array",
            takes("data as X, targets as y", _windows),
        ),
        **each(
            "image_dataset_from_directory text_dataset_from_directory audio_dataset_from_directory",
            takes("directory", from_folder),
        ),
        "ImageDataGenerator": ImageFlow,
        "split_dataset": takes(
            "dataset as X, left_size, right_size, shuffle=False, seed", _split_dataset
        ),
        **each("Tokenizer VocabularyProcessor", sklearn.VOCABULARY),
        "TextVectorization": _adapts(sklearn.VOCABULARY),
        "Normalization": _adapts(sklearn.SCALER),
        "Discretization": _adapts(sklearn.BINS),
        **each("StringLookup IntegerLookup", _adapts(sklearn.CATEGORIES)),
        "FeatureSpace": _adapts(StepKind("the scales, bins and categories of the columns")),
        "utils.normalize": takes(
            "x as table, axis=-1", giving(ARRAY, statistics.whole_column("the norm of each column"))
        ),
        "save_model": takes("model as value, filepath as path", files.save),
        **each(
            "pad_sequences to_categorical",
            giving(ARRAY, lambda call: cells.function(call.with_args(first_argument(call)))),
        ),
    },
)
