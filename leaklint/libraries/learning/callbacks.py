"""The user's own Keras callbacks, which a fit calls after each epoch."""

from __future__ import annotations

from leaklint.interpreter.classes import Instance
from leaklint.interpreter.core import Call, Scalar, Value
from leaklint.libraries.learning.boosted import Booster, History

# The second pass sees the best score that the first has kept.
_PASSES = 2


def call_back(call: Call, model: Booster) -> None:
    run, given, train = call.run, call.get(None, "callbacks"), model.train
    own = [c for c in (given.children() if given else ()) if isinstance(c, Instance)]
    if not own or train is None:
        return

    def tell(event: str, *args: Value) -> None:
        for callback in own:
            if callback.cls.find(event):
                run.send(callback, event, *args, History(model))

    for callback in own:
        callback.set_attribute(run, "model", model)
        if watched := call.get(None, "validation_data"):
            callback.fields = {"validation_data": watched, **callback.fields}
    tell("on_train_begin")
    with run.sweeping() as epoch:
        train.rounds |= {run.loops[-1]}
        for _ in range(_PASSES):
            train.steps += 1
            tell("on_epoch_end", Scalar(epoch))
    tell("on_train_end")
