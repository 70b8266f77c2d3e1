"""Hugging Face `datasets` and `transformers`."""

from __future__ import annotations

import copy
import re
from collections.abc import Hashable
from functools import partial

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
    is_table,
    key_of,
)
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.library import Library, takes
from leaklint.interpreter.lists import Seq
from leaklint.interpreter.values import Slice, Unknown, text_of
from leaklint.libraries import numpy, stubs
from leaklint.libraries.common import each, first_argument, metric
from leaklint.libraries.learning import splitting
from leaklint.libraries.learning.networks import Network
from leaklint.libraries.tables import files, joining, methods, selecting, shapes
from leaklint.libraries.tables.cells import in_place
from leaklint.libraries.tables.positions import Range
from leaklint.libraries.tables.protocol import each_row
from leaklint.libraries.tables.types import DATASET, PANDAS, changing_rows
from leaklint.libraries.torch import TorchNetwork
from leaklint.trace.data import Data, Varies
from leaklint.trace.facts import Resample
from leaklint.trace.kinds import CutKind, RowEffect
from leaklint.trace.marks import has_mark
from leaklint.trace.rows import Side

_SLICED = re.compile(r"(?P<name>\w+)(?:\[(?P<start>-?\d{1,12}%?)?:(?P<stop>-?\d{1,12}%?)?\])?")


def _dataset(data: Data) -> Table:
    return Table(data._replace(type=DATASET, frame=None))


class Splits(Dict):
    """A `DatasetDict`. A part that is asked for and not known yet comes from its own file."""

    origin: Hashable = None
    """Equal for the same download, whatever has been done to its parts since."""

    def __copy__(self) -> Splits:
        twin = Splits(self.entries.values())
        twin.origin = self.origin
        return twin

    def item(self, run: Context, key: Value) -> Value:
        if key_of(key) not in self.entries:
            self.put(key, _downloaded(run, self.origin or key_of(self), key))
        return super().item(run, key)

    def elements(self, run: Context) -> Elements:
        return super().elements(run) if self.entries else Elements((), Scalar())

    def method(self, call: Call) -> Value:
        if call.name == "save_to_disk":
            return files.remember(call, call.get(0, "dataset_dict_path"), self)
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


def _select(call: Call) -> Value:
    wanted = call.get("indices") or Value()
    if isinstance(wanted, Range) and wanted.shuffled is None:
        wanted = wanted.span
    return Table(selecting.pick_rows(call.run, call.table.data, wanted))


METHODS: dict[str, Handler] = {
    "train_test_split": takes(
        "test_size, train_size, shuffle=True, stratify_by_column as stratify, seed",
        _train_test_split,
    ),
    "map": takes("function as func", _map),
    "shuffle": lambda call: Table(shapes.shuffled(call.run, call.table.data)),
    "select": takes("indices", _select),
    "remove_columns": takes("column_names as columns", in_place(shapes.drop)),
    "rename_column": takes(
        "original_column_name as mapper, new_column_name as new_name", in_place(shapes.rename)
    ),
    "filter": changing_rows(RowEffect.FILTERED, _some_rows),
    "shard": _some_rows,
    "save_to_disk": takes("dataset_path as path", files.write_table),
    "__iter__": lambda call: Seq((), each_row(call.table.data)),
    "to_pandas": lambda call: Table(call.table.data._replace(type=PANDAS, frame=True)),
    **each("cast flatten with_format set_format __other__", methods.same),
}


def _of_argument(call: Call) -> Value:
    return _dataset(call.run.rows_in(first_argument(call)))


def _splits_of(call: Call) -> Value:
    given = first_argument(call)
    return Splits(given.entries.values() if isinstance(given, Dict) else ())


class EvaluateMetric(Value):
    """One of `evaluate`. It is given its predictions at once, or a batch at a time."""

    def method(self, call: Call) -> Value:
        if call.name in ("add", "add_batch"):
            self.own = metric(call).marks
            return NONE
        return metric(call) if call.values else Scalar(self.own)


def _from_disk(call: Call) -> Value:
    parts = Splits()
    parts.origin = call.key
    return files.stored(call.run, call.get(0, "dataset_path")) or parts


def _concatenate(call: Call) -> Value:
    """A dataset that is put under an altered copy of itself is augmented."""
    run = call.run
    whole = run.rows_in(joining.concatenate(call))
    parts = [part.data for part in (call.get("tables") or NONE).children() if is_table(part)]
    twice = len({part.rows for part in parts}) < len(parts) and call.const("axis") != 1
    if twice and not has_mark(Resample, whole.history):
        copies = run.trace.add(Resample(run.site, whole, call.name, "", True))
        whole = whole.on(whole.rows, [copies])
    return _dataset(whole)


def _trained_network(run: Context, source: Value | None) -> Value | None:
    """A trainer's model, or what it has saved."""
    found = files.stored(run, source) if isinstance(source, Scalar) else source
    found = found.role if isinstance(found, Unknown) else found
    return copy.copy(found) if isinstance(found, Network) and found.fits else None


def _from_pretrained(kind: str, call: Call) -> Value:
    """A model without a head may only turn texts into features, and is left unknown."""
    if trained := _trained_network(call.run, call.get(0, "pretrained_model_name_or_path")):
        return trained
    has_head = "For" in kind and not kind.startswith("TF")
    return TorchNetwork(call.to(None, kind)) if has_head else call.run.unknown_call(call)


def _pipeline(call: Call) -> Value:
    return _trained_network(call.run, call.get("model")) or call.run.unknown_call(call)


def _fallback(dotted: str) -> Handler | None:
    *_, owner, name = f".{dotted}".split(".")
    if name == "from_pretrained" and ("Model" in owner or "For" in owner):
        return partial(_from_pretrained, owner)
    return None


def _training_arguments(call: Call) -> Value:
    given = {"output_dir": call.get(0) or NONE, **call.kwargs}
    return Dict((Const(name), value) for name, value in given.items())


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
        "load_from_disk": _from_disk,
        "load_metric": lambda call: EvaluateMetric(),
        "concatenate_datasets": takes("dsets as tables, *, axis", _concatenate),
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
            _training_arguments,
        ),
        "transformers.pipeline": takes("task, model", _pipeline),
        "set_seed": numpy.seed,
    },
    fallback=_fallback,
)

# A project's own `evaluate.py` is commoner than the library.
EVALUATE = Library(
    packages=("evaluate",), local=True, calls=each("load combine", lambda call: EvaluateMetric())
)
