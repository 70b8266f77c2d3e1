"""PyTorch Geometric. A row is a graph of a dataset, or a node or an edge of a single graph."""

from __future__ import annotations

from leaklint.interpreter.core import NONE, Call, Const, Handler, Scalar, Table, Value
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.functions import Native
from leaklint.interpreter.library import takes
from leaklint.interpreter.lists import Seq
from leaklint.libraries.common import each, first_argument
from leaklint.libraries.learning import splitting
from leaklint.libraries.learning.samples import Samples
from leaklint.libraries.tables import cells, selecting
from leaklint.libraries.torch import TorchNetwork
from leaklint.trace.data import Data


class Graph(Dict):
    """`Data(x=..., y=..., train_mask=...)`."""

    def as_data(self) -> Data | None:
        return self.named.get("x", NONE).as_data()

    def method(self, call: Call) -> Value:
        return self if call.name in ("to", "cpu", "cuda", "clone") else Scalar()


def _dataset(call: Call) -> Value:
    """Its fields are whatever the code asks for. The same arguments give the same graphs."""
    key = (call.name, call.with_args(*call.args, **_without_transforms(call)).key)
    return call.run.files.setdefault(key, call.run.unknown(f"`{call.name}`"))


def _without_transforms(call: Call) -> dict[str, Value]:
    return {name: value for name, value in call.kwargs.items() if "transform" not in name}


def _loader(call: Call) -> Value:
    graphs = call.run.rows_in(call.get("dataset") or NONE)._replace(single=False)
    if nodes := call.get("input_nodes"):
        graphs = selecting.pick_rows(call.run, graphs, nodes)
    return Samples(graphs, None)


def _split_links(call: Call) -> Value:
    edges = Table(call.run.rows_in(first_argument(call))._replace(single=False))
    three = Seq([Scalar(), Scalar(), Scalar()])
    return splitting.random_split(Call(call.run, "RandomLinkSplit", (), {"sizes": three}, edges))


CALLS: dict[str, Handler] = {
    "Data": lambda call: Graph((Const(name), value) for name, value in call.kwargs.items()),
    **each(
        "DataLoader DenseDataLoader NeighborLoader HGTLoader",
        takes("dataset|data, *, input_nodes", _loader),
    ),
    "RandomLinkSplit": lambda call: Native(_split_links),
}


def fallback(dotted: str) -> Handler | None:
    name = dotted.rpartition(".")[2]
    if ".datasets." in dotted and name[0].isupper():
        return _dataset
    if ".nn." in dotted:
        return TorchNetwork if name[0].isupper() else cells.function
    return None
