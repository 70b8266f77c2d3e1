"""Accelerate and Apex, which wrap a model, its optimiser and its loaders, and change no rows."""

from __future__ import annotations

from leaklint.interpreter.core import Call, Handler, Scalar, Value
from leaklint.interpreter.lists import pair
from leaklint.libraries.common import first_argument, shows
from leaklint.libraries.torch import backward

_UNCHANGED = ("gather", "gather_for_metrics", "pad_across_processes", "reduce", "unwrap_model")


def _prepare(call: Call) -> Value:
    return call.args[0] if len(call.args) == 1 else pair(*call.args)


class Accelerator(Value):
    def method(self, call: Call) -> Value:
        if call.name.startswith("prepare"):
            return _prepare(call)
        if call.name == "backward":
            return backward(call)
        if call.name in ("print", "log"):
            return shows(call)
        return first_argument(call) if call.name in _UNCHANGED else Scalar()


CALLS: dict[str, Handler] = {
    "Accelerator": lambda call: Accelerator(),
    "amp.initialize": _prepare,
    "amp.scale_loss": first_argument,
}
