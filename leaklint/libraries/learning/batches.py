"""Tells which rows a network is fed, where the way from the data set to the call is not clear."""

from __future__ import annotations

from collections.abc import Hashable

from leaklint.interpreter.core import NONE, Call, Const, Context, Scalar, Table, Value
from leaklint.interpreter.lists import Seq
from leaklint.trace.data import Data
from leaklint.trace.facts import Prediction
from leaklint.trace.marks import source_columns
from leaklint.trace.rows import Rows, Source, shares

_MAX_NESTING = 3


def batch_in(call: Call, network: Hashable = None) -> Data | None:
    """The rows among a call's arguments, or else those that the loop around it goes through."""
    run = call.run
    given = [data for value in call.values if (data := _rows_of(value, _MAX_NESTING))]
    loop = next((loop for loop in reversed(run.loops) if loop.over), None)
    if loop and loop.over and not loop.over.positions:
        for data in given:
            if data.rows.sources & loop.over.rows.sources:
                return _as_in_first_pass(run, data)
        if all(data.rows.source.id > loop.id for data in given):
            return _as_in_first_pass(run, loop.over.vector(frozenset()).as_table())
    if not given and all(isinstance(value, Const) for value in call.values):
        return None
    fed = _that_changes(run, given, network) if given else run.rows_in(call.values[0])
    return _as_in_first_pass(run, fed)


def _that_changes(run: Context, given: list[Data], network: Hashable) -> Data:
    """In `net(adjacency, batch)` the rows come second, and so they do in each later call."""
    key = ("batch position", network, len(given))
    if network is None or given[0].rows.sides or given[0].single:
        return given[0]
    known = [n for n in range(len(given)) if (key, n) in run.files]
    parts = (n for n, data in enumerate(given) if data.rows.sides or data.single)
    position = known[0] if known else next(parts, 0)
    run.files[key, position] = NONE
    return given[position]


def _rows_of(value: Value, depth: int) -> Data | None:
    if isinstance(value, Scalar) or not depth:
        return None
    if isinstance(value, Table) or (isinstance(value, Seq) and not value.is_tuple):
        return value.as_data()
    inner = (_rows_of(child, depth - 1) for child in value.children())
    return value.as_data() if not value.children() else next(filter(None, inner), None)


def _as_in_first_pass(run: Context, data: Data) -> Data:
    """Rows that an unknown call makes anew in each pass of a loop are the same rows each time."""
    seen, here = ("fed", frozenset(data.rows.sources)), ("fed at", run.site)
    if run.second_pass and seen not in run.files and here in run.files:
        return data.on(run.rows_in(run.files[here]).rows)
    run.files[seen] = run.files[here] = Table(data)
    return data


def within_one_call(run: Context, data: Data, network: Hashable) -> Data:
    """A network's own method feeds its layers positions and masks too, for the same batch."""
    for last in run.trace.all(Prediction)[-1:] if run.loops else ():
        made_since = min(last.id, data.rows.source.id) > run.loops[-1].id
        if made_since and last.model.key == network:
            return last.features
    return data


def apart_from_training(run: Context, batch: Data, trained: Data) -> Data:
    """`store.train_x` and `store.test_x` of an unknown object are no columns of the same rows."""
    names, trained_names = source_columns(batch.marks), source_columns(trained.marks)
    other_entry = names and trained_names and names.isdisjoint(trained_names)
    if not (other_entry and batch.rows.source.opaque and shares(batch.rows, trained.rows)):
        return batch
    return rows_of_their_own(run, batch, (batch.rows.source, names), ", ".join(sorted(names)))


def rows_of_their_own(
    run: Context, data: Data, key: object, description: str, *, assumed: bool = False
) -> Data:
    """`data` on the rows that `key` stands for."""
    if ("rows", key) not in run.files:
        run.files["rows", key] = Table(Data.of(Source(run.site, description, assumed=assumed)))
    rows: Rows = run.rows_in(run.files["rows", key]).rows
    return data._replace(rows=rows, history=frozenset(), test=None)
