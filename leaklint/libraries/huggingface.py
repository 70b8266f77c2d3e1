"""Hugging Face `datasets` and `transformers`."""

from __future__ import annotations

import re
from collections.abc import Hashable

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
from leaklint.interpreter.values import Slice, text_of
from leaklint.libraries import numpy, stubs
from leaklint.libraries.common import each, first_argument
from leaklint.libraries.learning import splitting
from leaklint.libraries.tables import joining, methods, selecting, shapes
from leaklint.libraries.tables.cells import in_place
from leaklint.libraries.tables.protocol import each_row
from leaklint.libraries.tables.types import DATASET, PANDAS, changing_rows
from leaklint.trace.data import Data, Varies
from leaklint.trace.kinds import CutKind, RowEffect
from leaklint.trace.rows import Side

_SLICED = re.compile(r"(?P<name>\w+)(?:\[(?P<start>-?\d{1,12}%?)?:(?P<stop>-?\d{1,12}%?)?\])?")


def _dataset(data: Data) -> Table:
    return Table(data._replace(type=DATASET, frame=None))


class Splits(Dict):
    """A `DatasetDict`. A part that is asked for and not known yet comes from its own file."""

    origin: Hashable = None
    """Equal for the same download, whatever has been done to its parts since."""

    def item(self, run: Context, key: Value) -> Value:
        if key_of(key) not in self.entries:
            self.put(key, _downloaded(run, self.origin or key_of(self), key))
        return super().item(run, key)

    def elements(self, run: Context) -> Elements:
        return super().elements(run) if self.entries else Elements((), Scalar())

    def method(self, call: Call) -> Value:
        if call.name in ("keys", "values", "items", "get", "pop"):
            return super().method(call)
        changed = Splits((k, v.method(call.to(v))) for k, v in list(self.entries.values()))
        changed.origin = self.origin
        return changed


def _downloaded(run: Context, origin: Hashable, part: Value) -> Table:
    key = ("dataset", origin, key_of(part))
    if key not in run.files:
        run.files[key] = Table(run.source("a Hugging Face dataset"))
    return _dataset(run.rows_in(run.files[key]))


def _part(run: Context, origin: Hashable, split: Value) -> Value:
    """`split` is a name such as "train", "train[:80%]" or "train+test"."""
    found = []
    for text in text_of(split).split("+"):
        match = _SLICED.fullmatch(text.replace(" ", ""))
        if not match:
            return _downloaded(run, origin, split)
        whole = _downloaded(run, origin, Const(match["name"])).data
        start, stop = (_bound(match[end]) for end in ("start", "stop"))
        found.append(Table(selecting.pick_rows(run, whole, Slice(start, stop, None))))
    return found[0] if len(found) == 1 else joining.joined(run, list(found), beside=False)


def _bound(text: str | None) -> Value | None:
    if not text:
        return None
    # The last fifth starts where the first four fifths end.
    return Const((int(text[:-1]) % 100 or int(text[:-1])) / 100 if text[-1] == "%" else int(text))


def _load_dataset(call: Call) -> Value:
    run, split = call.run, call.get("split")
    origin = tuple(key_of(call.get(name)) for name in ("path", "name", "data_dir", "data_files"))
    if isinstance(split, Seq):
        return Seq(_part(run, origin, name) for name in split.children())
    if split:
        return _part(run, origin, split)
    parts = Splits()
    parts.origin = origin
    return parts


def _some_rows(call: Call) -> Value:
    """Two filters of one dataset may keep the same rows, or none in common."""
    run = call.run
    side = Side(run.cut(CutKind.CONDITION, (call.name, call.key)), 1)
    return Table(selecting.take(run, call.table.data, side))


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
    "filter": changing_rows(RowEffect.FILTERED, _some_rows),
    "shard": _some_rows,
    "__iter__": lambda call: Seq((), each_row(call.table.data)),
    "to_pandas": lambda call: Table(call.table.data._replace(type=PANDAS, frame=True)),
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
        "load_dataset": takes("path, name, data_dir, data_files, split", _load_dataset),
        **each("from_pandas from_dict", _of_argument),
        "DatasetDict": _splits_of,
        "concatenate_datasets": takes(
            "dsets as tables, *, axis",
            lambda call: _dataset(call.run.rows_in(joining.concatenate(call))),
        ),
    },
)

TRANSFORMERS = Library(
    packages=("transformers", "trl", "setfit", "sentence_transformers"),
    local=True,
    learns=True,
    calls={
        **stubs.classes("transformers", "Trainer EarlyStoppingCallback"),
        **each(
            "Seq2SeqTrainer SFTTrainer RewardTrainer SentenceTransformerTrainer",
            stubs.classes("transformers", "Trainer")["Trainer"],
        ),
        **each(
            "TrainingArguments Seq2SeqTrainingArguments SFTConfig RewardConfig "
            "SentenceTransformerTrainingArguments",
            lambda call: Dict((Const(name), value) for name, value in call.kwargs.items()),
        ),
        "set_seed": numpy.seed,
    },
)
