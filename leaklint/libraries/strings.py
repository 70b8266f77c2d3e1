"""Strings: enough of them to follow column names and paths that the code puts together."""

from __future__ import annotations

import re

from leaklint.interpreter.core import Call, Const, Scalar, Table, Value, is_table, key_of
from leaklint.interpreter.lists import Seq, strings
from leaklint.interpreter.values import made_from, text_of, text_value
from leaklint.libraries.common import first_argument
from leaklint.trace.marks import ANY

_FIELD = re.compile(r"\{([^{}:!]*)[^{}]*\}")


def as_text(call: Call) -> Value:
    value = first_argument(call)
    if is_table(value):
        return value
    return made_from(text_value(text_of(value), value.marks, hash(("str", key_of(value)))), value)


def format_text(call: Call) -> Value:
    assert call.receiver is not None
    positional = iter(call.args)

    def fill(field: re.Match[str]) -> str:
        value = call.kwargs.get(field[1]) or (None if field[1] else next(positional, None))
        return text_of(value) if value else ANY

    text = _FIELD.sub(fill, text_of(call.receiver))
    return text_value(text, call.receiver.marks | call.marks, hash((text, call.key)))


def text_method(call: Call) -> Value:
    value = call.receiver
    assert value is not None
    words = [arg.text for arg in call.args if isinstance(arg, Const) and arg.text is not None]
    if isinstance(value, Const) and value.text is not None and len(words) == len(call.args):
        try:
            result = getattr(value.text, call.name)(*words)
        except (TypeError, ValueError):
            return Scalar()
        if isinstance(result, list):
            return Seq(made_from(Const(part), value) for part in result[:200])
        return made_from(Const(result, value.own), value) if len(str(result)) < 1000 else Scalar()
    return Scalar(value.marks | call.marks)


def join_text(call: Call) -> Value:
    value = first_argument(call)
    texts, closed = strings(value)
    if call.receiver and isinstance(value, Seq) and texts and closed and value.closed:
        joined = text_value(text_of(call.receiver).join(texts), call.marks, hash(call.key))
        return made_from(joined, *value.items)
    data = value.as_data() if is_table(value) else None
    if isinstance(value, Seq) and value.each_of and value.each_of.turn:
        # The cells or words of one row, joined, are still that row.
        words = value.as_data()
        data = words if words and words.single else None
    return Table(data) if data else Scalar(call.marks)
