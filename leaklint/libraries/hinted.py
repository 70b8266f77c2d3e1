"""The functions and classes that a team's configuration names."""

from __future__ import annotations

from leaklint.interpreter.core import Call, Handler, Table, Value, is_table
from leaklint.interpreter.library import Library
from leaklint.libraries.learning import splitting
from leaklint.libraries.learning.estimator import FITS, fit_of
from leaklint.libraries.learning.models import Model
from leaklint.libraries.learning.steps import StepKind
from leaklint.libraries.tables import cells, statistics
from leaklint.trace.hints import Hints


class NamedModel(Model):
    """Its methods may have any names: the first to get rows fits it, and later ones predict."""

    composable = False

    def method(self, call: Call) -> Value:
        if call.name in ("score", "evaluate") or call.name.startswith("fit_"):
            return super().method(call)
        if not (call.values and isinstance(call.values[0], Table)):
            return super().method(call)
        name = "fit" if call.name in FITS or not self.fits else "predict"
        return super().method(call.to(self, name))

    def call(self, call: Call) -> Value:
        return super().method(call.to(self, "predict"))


def _fitted_model(call: Call) -> Value:
    model = NamedModel(call.with_args())
    if fit := fit_of(call, call.name):
        model.fit(fit)
    return model


def _read(call: Call) -> Value:
    """It may return one table or several, and gives the same rows for the same arguments."""
    run = call.run
    return run.files.setdefault((call.name, call.key), run.unknown(f"read by `{call.name}`"))


def _class_or_function(as_class: Handler, as_function: Handler) -> Handler:
    """A team's own name may be either; a function is the one that is given a table."""

    def handle(call: Call) -> Value:
        return (as_function if call.args and is_table(call.args[0]) else as_class)(call)

    return handle


def from_hints(hints: Hints) -> Library:
    what = "whatever it fits"
    learned = _class_or_function(StepKind(what), statistics.whole_column(what))
    stateless = _class_or_function(StepKind(), cells.function)
    splitter = _class_or_function(splitting.SplitterKind(opaque=True), splitting.own_split)
    calls = {
        **dict.fromkeys(hints.learned_steps, learned),
        **dict.fromkeys(hints.stateless_steps, stateless),
        **dict.fromkeys(hints.splitters, splitter),
        **dict.fromkeys(hints.models, _class_or_function(NamedModel, _fitted_model)),
        **dict.fromkeys(hints.readers, _read),
    }
    return Library(tuple({name.partition(".")[0] for name in calls}), calls, local=True)
