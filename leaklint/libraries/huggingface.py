"""Hugging Face `datasets` and `transformers`."""

from __future__ import annotations

from leaklint.interpreter.core import (
    NONE,
    Call,
    Const,
    Context,
    Elements,
    Handler,
    Scalar,
    Table,
    Value,
    key_of,
)
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.library import Library, takes
from leaklint.interpreter.lists import Seq
from leaklint.libraries import numpy, stubs
from leaklint.libraries.common import each, first_argument
from leaklint.libraries.learning import splitting
from leaklint.libraries.tables import joining, methods, selecting, shapes
from leaklint.libraries.tables.cells import in_place
from leaklint.libraries.tables.types import DATASET, changing_rows
from leaklint.trace.data import Data, Varies
from leaklint.trace.kinds import RowEffect


def _dataset(data: Data) -> Table:
    return Table(data._replace(type=DATASET, frame=None))


def _downloaded(run: Context) -> Table:
    return _dataset(run.source("a Hugging Face dataset"))


class Splits(Dict):
    """A `DatasetDict`. A part that is asked for and not known yet comes from its own file."""

    def item(self, run: Context, key: Value) -> Value:
        if key_of(key) not in self.entries:
            self.put(key, _downloaded(run))
        return super().item(run, key)

    def elements(self, run: Context) -> Elements:
        return super().elements(run) if self.entries else Elements((), Scalar())

    def method(self, call: Call) -> Value:
        if call.name in ("keys", "values", "items", "get", "pop"):
            return super().method(call)
        return Splits((k, v.method(call.to(v))) for k, v in list(self.entries.values()))


def _load_dataset(call: Call) -> Value:
    split = call.get("split")
    if isinstance(split, Seq):
        return Seq(_downloaded(call.run) for _ in split.children())
    return _downloaded(call.run) if split else Splits()


def _train_test_split(call: Call) -> Value:
    data = call.table.data
    split = splitting.hold_out(
        call,
        data,
        shuffle=call.const("shuffle"),
        seed=call.get("seed"),
        splitter="Dataset.train_test_split",
    )
    parts = (Table(splitting.side_of(split, data, number)) for number in (0, 1))
    return Splits(zip((Const("train"), Const("test")), parts, strict=True))


def _map(call: Call) -> Value:
    run, data = call.run, call.table.data
    turn = Varies(run.site)
    batch = Table(data.one_at_a_time(turn))
    result = run.call(call.get("func") or NONE, batch)
    turn.running = False
    for name, value in result.named.items() if isinstance(result, Dict) else ():
        data = data.assign(name, value.marks)
    return Table(batch.data._replace(single=False) if result is batch else data)


METHODS: dict[str, Handler] = {
    "train_test_split": takes(
        "test_size, train_size, shuffle=True, stratify_by_column as stratify, seed",
        _train_test_split,
    ),
    "map": takes("function as func", _map),
    "shuffle": lambda call: Table(shapes.shuffled(call.run, call.table.data)),
    "select": takes(
        "indices",
        lambda call: Table(
            selecting.pick_rows(call.run, call.table.data, call.get("indices") or Value())
        ),
    ),
    "remove_columns": takes("column_names as columns", in_place(shapes.drop)),
    "rename_column": takes(
        "original_column_name as mapper, new_column_name as new_name", in_place(shapes.rename)
    ),
    "filter": changing_rows(RowEffect.FILTERED, methods.same),
    **each("cast flatten with_format set_format __other__", methods.same),
}


def _of_argument(call: Call) -> Value:
    return _dataset(call.run.rows_in(first_argument(call)))


def _splits_of(call: Call) -> Value:
    given = first_argument(call)
    return Splits(given.entries.values() if isinstance(given, Dict) else ())


DATASETS = Library(
    packages=("datasets",),
    # A project's own `datasets.py` is as common as the library.
    local=True,
    table_methods=METHODS,
    lends_methods=False,
    calls={
        "load_dataset": takes("path, *, split", _load_dataset),
        **each("from_pandas from_dict", _of_argument),
        "DatasetDict": _splits_of,
        "concatenate_datasets": takes(
            "dsets as tables, *, axis",
            lambda call: _dataset(call.run.rows_in(joining.concatenate(call))),
        ),
    },
)

TRANSFORMERS = Library(
    packages=("transformers",),
    local=True,
    learns=True,
    calls={**stubs.classes("transformers", "Trainer"), "set_seed": numpy.seed},
)
