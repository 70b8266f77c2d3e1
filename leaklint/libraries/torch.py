"""PyTorch. A network counts as trained on the rows whose loss is sent backward."""

from __future__ import annotations

import copy
from collections.abc import Hashable
from functools import partial

from leaklint.interpreter.alternatives import tables_in
from leaklint.interpreter.classes import Instance
from leaklint.interpreter.core import (
    NONE,
    Call,
    Const,
    Context,
    Handler,
    Scalar,
    Table,
    Value,
    is_table,
    key_of,
)
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.functions import Function
from leaklint.interpreter.library import Library, takes
from leaklint.interpreter.lists import Seq, pair
from leaklint.interpreter.signature import Signature
from leaklint.interpreter.values import Either, Unknown, text_of
from leaklint.libraries import numpy
from leaklint.libraries.common import each, first_argument, metric
from leaklint.libraries.keras import Layer, from_folder
from leaklint.libraries.learning import batches, networks, splitting
from leaklint.libraries.learning.kept_weights import weights_set_back
from leaklint.libraries.learning.networks import Network, train_on
from leaklint.libraries.learning.samples import Samples, as_samples, samples
from leaklint.libraries.roles import contests, meters, scoring
from leaklint.libraries.tables import cells, files, joining, methods, seeds, selecting, statistics
from leaklint.libraries.tables.positions import Range
from leaklint.libraries.tables.types import TENSOR, giving
from leaklint.trace.combining import stacked
from leaklint.trace.data import Varies
from leaklint.trace.facts import Choose, Learn, Prediction, Resample
from leaklint.trace.marks import ANY, NO_MARKS, has_mark, list_marks, select_marks

_MOVES = ("to", "cuda", "cpu", "float", "double", "half", "type")
_SAME_ROWS = ("root", "download", "transform", "target_transform", "transforms")
"""The arguments of a public data set that have no say in which rows it has."""
_TELLS_ROWS = Scalar | Table | Seq | Dict | Instance | Either
"""The arguments of a data set that may say which rows it has."""


class TorchNetwork(Network):
    keeps_weights = True
    whole: TorchNetwork | None = None
    """The network that this one has turned out to be a layer of."""

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.module = call.receiver if isinstance(call.receiver, Instance) else None
        self.is_own_class = self.module is not None

    def call(self, call: Call) -> Value:
        if self._has_no_layers() and scoring.meets_labels(call.values):
            return metric(call)
        self.whole = (None if self.fits else _network_around(call.run)) or self.whole
        network = self.whole or self
        data = batches.batch_in(call, network.key)
        if data and network is _network_around(call.run):
            data = batches.within_one_call(call.run, data, network.key)
        return Table(network.output_for(call.run, data, call.words(0))) if data else Scalar()

    def _has_no_layers(self) -> bool:
        """Losses are written as modules too."""
        fields = self.module.fields.values() if self.module else None
        return fields is not None and not any(
            isinstance(field, Layer | Network | Instance) for field in fields
        )

    def method(self, call: Call) -> Value:
        if call.name in ("forward", "__call__"):
            return self.call(call)
        if call.name == "load_state_dict":
            self.restore(first_argument(call))
            return self
        if call.name in ("apply", "reset_parameters", "modules", "named_modules", "children"):
            self.start_afresh()
            weights_set_back(call.run)
        if call.name == "state_dict":
            return copy.copy(self.whole or self)
        if call.name in ("parameters", "named_parameters"):
            return Scalar(frozenset([networks.WEIGHTS]))
        if call.name in ("zero_grad", "__init__"):
            return Scalar()
        if self.module is None and call.name not in _MOVES and any(map(is_table, call.values)):
            # A method of a class that is not in sight, such as `generate`.
            return self.call(call)
        return self

    def attribute(self, run: Context, name: str) -> Value:
        return self if name == "module" else super().attribute(run, name)


def _network_around(run: Context) -> TorchNetwork | None:
    """The network whose own method is running."""
    instance = run.variable("self")
    base = instance.base if isinstance(instance, Instance) else None
    return base if isinstance(base, TorchNetwork) else None


class TorchLayer(Layer):
    def call(self, call: Call) -> Value:
        network = _network_around(call.run)
        if network is None or has_mark(Prediction, call.marks):
            return super().call(call)
        return network.call(call)


def _forward(call: Call, method: Value) -> Value:
    """What a network does inside is of no interest, so `forward` is not followed."""
    instance = call.receiver
    if isinstance(instance, Instance) and isinstance(instance.base, TorchNetwork):
        return instance.base.call(call)
    return method.call(call)


def _call_module(call: Call, instance: Value) -> Value:
    """An object with `forward` is a network, even if its base class is not known."""
    if not (isinstance(instance, Instance) and instance.cls.find("forward")):
        return call.run.unknown_call(call.to(None))
    instance.base = _adopted(call, instance.cls.name)
    return instance.base.call(call)


def _adopted(call: Call, kind: str) -> TorchNetwork:
    network = TorchNetwork(Call(call.run, kind, receiver=call.receiver))
    # It is only recognised here, and may have been made long before.
    network.made_in = call.receiver.made_in if isinstance(call.receiver, Unknown | Instance) else ()
    network.label = call.receiver.label if call.receiver else ""
    return network


def _adopt(call: Call) -> Value | None:
    """An unknown object that is asked for its weights, or told to train, is a network."""
    if call.values and call.name in ("train", "eval"):
        return None
    receiver = call.receiver
    network = _adopted(call, receiver.name if isinstance(receiver, Unknown) else "a network")
    network.own |= select_marks((Choose, Varies), receiver.marks if receiver else NO_MARKS)
    return network


def _moved(call: Call) -> Value:
    """`.to(device)` does not tell a network from a tensor."""
    return methods.same(call) if call.table.known else call.table


def backward(call: Call) -> Value:
    train_on(call, call.marks | (call.receiver.marks if call.receiver else NO_MARKS))
    return NONE


def _save(call: Call) -> Value:
    return files.save_weights(call, call.get("path"), call.get("value") or NONE)


class Optimiser(Layer):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.own |= {networks.WEIGHTS}

    def method(self, call: Call) -> Value:
        if call.name == "step":
            if (closure := call.get(0, "closure")) and isinstance(closure, Function):
                call.run.call(closure)
            networks.step(call)
        return Scalar()


class Criterion(Value):
    """A loss or a metric as an object, such as `nn.MSELoss()`."""

    def call(self, call: Call) -> Value:
        return metric(call)

    def method(self, call: Call) -> Value:
        return metric(call) if call.name in ("forward", "__call__") else self


def _dataset(call: Call) -> Samples:
    run, given = call.run, call.get("dataset") or NONE
    found = as_samples(run, given)
    return _by_arguments(run, given, found) if isinstance(given, Instance) else found


def _by_arguments(run: Context, dataset: Instance, found: Samples) -> Samples:
    """Data sets of one class are the same rows if they were made alike, and else they are not.

    That only counts where following the class does not tell: its rows were lost, or came out the
    same for other arguments.
    """
    given = [value for value in dataset.arguments if isinstance(value, _TELLS_ROWS)]
    given = [v for v in given if not any(map(_is_transform, (v, *getattr(v, "options", ()))))]
    key = (dataset.cls.name, tuple(map(_identity, given)))
    tables = [value.data for value in given if is_table(value)]
    source = found.features.rows.source
    lost = (source.opaque or source.site is None) and all(
        source not in t.rows.sources for t in tables
    )
    lost = lost and not found.features.rows.sides
    has_words = any(isinstance(value, Scalar) and value.text for value in given)
    if lost and len({table.rows for table in tables}) == 1 and not has_words:
        found = found.changed(lambda data: data.on(tables[0].rows, tables[0].history))
        lost = False
    rows = found.features.rows
    first = run.files.setdefault(("made as", rows), Scalar(key=key))
    # What the class has learned from its rows must go on to be about the same rows.
    learned = (learn.rows for learn in list_marks(Learn, found.features.marks))
    if first.key == key and (not lost or rows in learned):
        return found
    words = ", ".join(repr(text_of(v)) for v in given if isinstance(v, Scalar) and v.text)
    described = f"`{dataset.cls.name}({words.replace(ANY, '...')})`"
    # Without a word such as "train", what tells two of them apart may not have been followed.
    own = partial(batches.rows_of_their_own, run, key=key, description=described, assumed=not words)
    return found.changed(own)


def _is_transform(value: Value) -> bool:
    """It is an object too, but changes no rows."""
    is_own = isinstance(value, Instance) and bool(value.base or value.cls.find("__call__"))
    return is_own or isinstance(value, Layer)


def _identity(value: Value) -> Hashable:
    if is_table(value):
        return value.data.rows, value.data.name
    if isinstance(value, Dict):
        words = (part.text for part in value.contents if isinstance(part, Const))
        return (*(data.rows for data in tables_in(value)), *filter(None, words))
    if isinstance(value, Scalar) and value.text and ANY not in value.text:
        return value.text
    return key_of(value)


def _loader(call: Call) -> Value:
    dataset, sampler = _dataset(call), call.get("sampler")
    if call.get("collate_fn"):
        # It may give a batch other fields than a sample has.
        dataset.layout = None
    given = call.get("dataset")
    dataset.whole = given if isinstance(given, Samples) else None
    if isinstance(sampler, Range) and not sampler.holds_rows:
        return dataset.subset(lambda data: selecting.pick_rows(call.run, data, sampler.span))
    if sampler and (index := sampler.as_data()) and index.positions:
        return dataset.subset(lambda data: selecting.at_positions(call.run, data, index))
    return dataset


def _joined(call: Call) -> Value:
    listed = (call.get("datasets") or NONE).children()
    parts = [_dataset(call.with_args(dataset=part)) for part in listed]
    if not parts:
        return call.run.unknown_call(call)
    run, tables = call.run, [part.features for part in parts]
    whole = stacked(tables)
    if len(tables) > 1 and all(t.certain and t.rows == tables[0].rows for t in tables):
        # One set of images under several transforms.
        copies = Resample(run.site, tables[0], run.words(call.node) if call.node else "", "", True)
        whole = whole.on(whole.rows, [run.trace.add(copies)])
    return parts[0].changed(lambda _: whole)


def _subset(call: Call) -> Value:
    index = call.get("indices") or NONE
    return _dataset(call).subset(lambda data: selecting.pick_rows(call.run, data, index))


def _random_split(call: Call) -> Value:
    return splitting.random_split(
        call.with_args(
            dataset=_dataset(call), sizes=call.get("sizes") or NONE, seed=call.get("seed") or NONE
        )
    )


def _unfold(call: Call) -> Value:
    data, size, step = call.table.data, call.const("size"), call.const("step")
    overlap = step == 1 or (isinstance(size, int) and isinstance(step, int) and step < size)
    if call.const("dimension") != 0 or data.single or not overlap:
        return Table(data)
    return numpy.windows(call.with_args(x=call.table))


def _extreme(call: Call) -> Value:
    result = statistics.of_argument(call)
    return pair(result, result) if call.get("axis") and isinstance(result, Table) else result


def _norm(call: Call) -> Value:
    return numpy.norm(call.with_args(table=call.table, axis=call.get("axis") or NONE))


def _two_statistics(call: Call) -> Value:
    return pair(*[statistics.of_argument(call)] * 2)


def _downloaded(call: Call) -> Value:
    options = {name: key_of(v) for name, v in call.kwargs.items() if name not in _SAME_ROWS}
    key = (call.name, *map(key_of, call.args[1:]), *sorted(options.items()))
    train = call.const("train")
    part = ("train" if train else "test") if isinstance(train, bool) else call.const("split")
    described = f"the {part} part of `{call.name}`" if isinstance(part, str) else f"`{call.name}`"
    if key not in call.run.files:
        call.run.files[key] = Table(call.run.source(described))
    data = call.run.rows_in(call.run.files[key])
    return Samples(data.drop(["target"]).blurred(), data.column("target"))


def _initialise(call: Call) -> Value:
    weights_set_back(call.run)
    return first_argument(call)


def _fallback(dotted: str) -> Handler | None:
    name = dotted.rpartition(".")[2]
    if ".init." in dotted:
        return _initialise
    if name.endswith("Loss"):
        return lambda call: Criterion()
    if name.endswith(("_loss", "cross_entropy", "_with_logits")):
        return metric
    if name == "ImageFolder":
        return takes("root as directory", from_folder)
    if ".datasets." in dotted:
        return _downloaded
    if ".optim." in dotted and "scheduler" not in dotted and name[0].isupper():
        return Optimiser
    if dotted.startswith("torchmetrics."):
        return metric if name.islower() else lambda call: meters.Meter()
    if ".models." in dotted and "__" not in dotted:
        return TorchNetwork
    if name[0].isupper() and ".nn." in dotted:
        return TorchLayer
    return Layer if name[0].isupper() else giving(TENSOR, cells.function)


LIBRARY = Library(
    packages=("torch", "torchvision", "torchmetrics"),
    aliases={"torch": "torch", "nn": "torch.nn"},
    fallback=_fallback,
    learns=True,
    table_methods={
        "backward": backward,
        **each(
            "mean std var sum median min max argmax argmin amin amax nanmean nanmedian nansum",
            takes("dim as axis", statistics.statistic),
        ),
        **each("detach long unsqueeze view contiguous", methods.same),
        **dict.fromkeys(_MOVES, _moved),
        "numpy": methods.to_array,
        "unfold": takes("dimension, size, step", _unfold),
    },
    roles={
        **each("parameters named_parameters state_dict load_state_dict train eval", _adopt),
        **dict.fromkeys(meters.ADDS, meters.adopt),
    },
    protocols={"forward": _forward, "inherited __call__": _call_module},
    scalar_methods={"backward": backward},
    calls={
        **each("Module nn.Sequential nn.Linear", TorchNetwork),
        **each(
            "tensor Tensor FloatTensor LongTensor from_numpy as_tensor Variable",
            takes("data", giving(TENSOR, numpy.array)),
        ),
        "stack": takes("tensors as data, dim as axis", giving(TENSOR, numpy.array)),
        **each(
            "cat concat",
            takes("tensors as tables, dim as axis", giving(TENSOR, joining.concatenate)),
        ),
        **each(
            "mean std var sum median argmax argmin amin amax nanmean nanmedian nansum",
            takes("input as table, dim as axis", statistics.of_argument),
        ),
        **each(
            "quantile nanquantile", takes("input as table, q, dim as axis", statistics.of_argument)
        ),
        "norm": takes("input|A as table, p|ord, dim as axis", numpy.norm),
        "functional.normalize": takes(
            "input as table, p, dim as axis=1", statistics.whole_column("the norm of each column")
        ),
        **each("std_mean var_mean aminmax", takes("input as table, dim as axis", _two_statistics)),
        **each("svd svd_lowrank pca_lowrank", takes("input|A as table", statistics.of_argument)),
        **each("max min", takes("input as table, dim as axis", _extreme)),
        **each("zeros ones", takes("size as shape", giving(TENSOR, numpy.empty))),
        **each("autograd.backward autograd.grad", backward),
        "arange": Range,
        **contests.as_functions("gt ge lt le", cells.function),
        "randperm": takes("n as x", giving(TENSOR, numpy.permutation)),
        "TensorDataset": lambda call: samples(call.using(Signature("X, y"))),
        "DataLoader": takes("dataset, batch_size, shuffle, sampler", _loader),
        "ConcatDataset": takes("datasets", _joined),
        "Subset": takes("dataset, indices", _subset),
        **each(
            "SubsetRandomSampler DataParallel DistributedDataParallel FullyShardedDataParallel "
            "convert_sync_batchnorm compile jit.script",
            first_argument,
        ),
        "random_split": takes("dataset, lengths as sizes, generator as seed", _random_split),
        "Generator": lambda call: seeds.Generator(),
        "torch.manual_seed": seeds.set_global,
        "save": takes("obj as value, f as path", _save),
        "load": takes("f as path", files.reader(frame=None)),
    },
)
GRAPH_BENCHMARKS = Library(packages=("ogb",), calls={"Evaluator": lambda call: meters.Meter()})
OWN = Library(
    packages=("torch",), table_methods={"norm": takes("p, dim as axis", _norm)}, lends_methods=False
)
"""A network has layers of this name, so it shows no tensor."""
