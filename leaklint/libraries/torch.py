"""PyTorch. A network counts as trained on the rows whose loss is sent backward."""

from __future__ import annotations

import copy

from leaklint.interpreter.core import NONE, Call, Handler, Scalar, Table, Value
from leaklint.interpreter.library import Library, takes
from leaklint.interpreter.lists import pair
from leaklint.interpreter.signature import Signature
from leaklint.interpreter.values import Either
from leaklint.libraries import numpy
from leaklint.libraries.common import each, first_argument, metric
from leaklint.libraries.keras import Layer, from_folder
from leaklint.libraries.learning import splitting
from leaklint.libraries.learning.kept_weights import weights_set_back
from leaklint.libraries.learning.networks import Network, train_on
from leaklint.libraries.learning.samples import Samples, features_and_target, samples
from leaklint.libraries.tables import cells, files, joining, methods, seeds, selecting, statistics
from leaklint.libraries.tables.positions import Range
from leaklint.libraries.tables.types import TENSOR, giving

_FORWARD = Signature("x|input_ids")


class TorchNetwork(Network):
    keeps_weights = True

    def call(self, call: Call) -> Value:
        data = call.using(_FORWARD).data("x")
        if data is None:
            return Scalar()
        return Table(self.output_for(call.run, data, call.words(0)))

    def method(self, call: Call) -> Value:
        if call.name == "forward":
            return self.call(call)
        if call.name == "load_state_dict":
            saved = first_argument(call)
            # Of the checkpoints that several rounds wrote, any one knows how it was trained.
            self.restore(saved.options[-1] if isinstance(saved, Either) else saved)
            return self
        if call.name in ("apply", "reset_parameters", "modules", "named_modules", "children"):
            self.start_afresh()
            weights_set_back(call.run)
        if call.name == "state_dict":
            return copy.copy(self)
        if call.name in ("parameters", "zero_grad", "__init__"):
            return Scalar()
        return self


def backward(call: Call) -> Value:
    train_on(call, (call.receiver or first_argument(call)).marks)
    return NONE


class Criterion(Value):
    """A loss or a metric as an object, such as `nn.MSELoss()`."""

    def call(self, call: Call) -> Value:
        return metric(call)

    def method(self, call: Call) -> Value:
        return metric(call) if call.name in ("forward", "__call__") else self


def _dataset(call: Call) -> Samples:
    return Samples(*features_and_target(call.run, call.get("dataset") or NONE, None))


def _loader(call: Call) -> Value:
    dataset, sampler = _dataset(call), call.get("sampler")
    if sampler and (index := sampler.as_data()) and index.positions:
        return dataset.changed(lambda data: selecting.at_positions(call.run, data, index))
    return dataset


def _subset(call: Call) -> Value:
    index = call.get("indices") or NONE
    return _dataset(call).changed(lambda data: selecting.pick_rows(call.run, data, index))


def _random_split(call: Call) -> Value:
    return splitting.random_split(
        call.with_args(
            dataset=_dataset(call), sizes=call.get("sizes") or NONE, seed=call.get("seed") or NONE
        )
    )


def _extreme(call: Call) -> Value:
    result = statistics.of_argument(call)
    return pair(result, result) if call.get("axis") and isinstance(result, Table) else result


def _two_statistics(call: Call) -> Value:
    return pair(*[statistics.of_argument(call)] * 2)


def _downloaded(call: Call) -> Value:
    key = (call.name, call.key)
    data = call.run.rows_in(
        call.run.files.setdefault(key, Table(call.run.source(f"`{call.name}`")))
    )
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
    if ".models." in dotted:
        return TorchNetwork
    return Layer if name[0].isupper() else giving(TENSOR, cells.function)


LIBRARY = Library(
    packages=("torch", "torchvision"),
    aliases={"torch": "torch", "nn": "torch.nn"},
    fallback=_fallback,
    learns=True,
    table_methods={
        "backward": backward,
        **each(
            "mean std var sum median min max argmax argmin amin amax nanmean nanmedian nansum",
            takes("dim as axis", statistics.statistic),
        ),
        **each("detach cpu cuda to float long double type unsqueeze view contiguous", methods.same),
        "numpy": methods.to_array,
    },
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
        **each("std_mean var_mean aminmax", takes("input as table, dim as axis", _two_statistics)),
        **each("svd svd_lowrank pca_lowrank", takes("input|A as table", statistics.of_argument)),
        **each("max min", takes("input as table, dim as axis", _extreme)),
        **each("zeros ones", takes("size as shape", giving(TENSOR, numpy.empty))),
        "arange": Range,
        "randperm": takes("n as x", giving(TENSOR, numpy.permutation)),
        "TensorDataset": lambda call: samples(call.using(Signature("X, y"))),
        "DataLoader": takes("dataset, batch_size, shuffle, sampler", _loader),
        "Subset": takes("dataset, indices", _subset),
        **each("SubsetRandomSampler DataParallel compile", first_argument),
        "random_split": takes("dataset, lengths as sizes, generator as seed", _random_split),
        "Generator": lambda call: seeds.Generator(),
        "torch.manual_seed": seeds.set_global,
        "save": takes("obj as value, f as path", files.save),
        "load": takes("f as path", files.reader(frame=None)),
    },
)
