"""TensorFlow's graphs and sessions. A run that fetches an optimiser's step trains on its feed."""

from __future__ import annotations

import ast

from leaklint.interpreter.core import NONE, Call, Context, Handler, Scalar, Table, Value
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.library import Library
from leaklint.interpreter.lists import Seq
from leaklint.interpreter.signature import Signature
from leaklint.libraries.common import each
from leaklint.libraries.learning import batches
from leaklint.libraries.learning.networks import Network
from leaklint.libraries.roles import scoring
from leaklint.libraries.tables import cells, files
from leaklint.trace.data import Data, Varies
from leaklint.trace.facts import Choose
from leaklint.trace.marks import select_marks

UPDATE = "update"
"""On an operation that changes the weights, and on what is made from one."""
FIGURE = "figure"
"""On a tensor that is one number for the whole batch, such as a loss or an accuracy."""

_RUN = Signature("fetches, feed_dict")
_LATEST = "session"
_AFTER = "control dependencies"


class Session(Network):
    """It holds the weights, so it stands for the model."""

    keeps_weights = True

    def __init__(self, call: Call) -> None:
        super().__init__(call.with_args())
        call.run.files[_LATEST] = self

    def method(self, call: Call) -> Value:
        if call.name != "run":
            return self
        call = call.using(_RUN)
        return self.fetch(call, call.get("fetches") or NONE, call.get("feed_dict"))

    def fetch(self, call: Call, fetches: Value, feed: Value | None) -> Value:
        run, fed = call.run, _fed(feed)
        batch = batches.batch_in(call.with_args(*fed)) if fed else None
        if batch is None:
            if type(fetches) is Initialiser:
                self.fits, self.made_in = (), tuple(run.loops)
                self.start_afresh()
            return Scalar()
        self.own |= select_marks((Choose, Varies), fetches.marks)
        if UPDATE in fetches.marks or (run.loops and self._is_for_effect(call)):
            rows = batch._replace(single=False)
            self.update(call, rows, fed[1].as_data() if len(fed) > 1 else None, fed[0].label)
        return _results(run, fetches, self.output_for(run, batch, fed[0].label))

    def _is_for_effect(self, call: Call) -> bool:
        """Its result is thrown away, or a part is (`_, loss = ...`) and nothing else trains."""
        match call.run.site.statement:
            case ast.Expr(value=value):
                return value is call.node
            case ast.Assign(targets=[ast.Tuple(elts=[ast.Name(id="_"), *_])], value=value):
                return value is call.node and (not self.train or self.train.site.node is value)
        return False


def _fed(feed: Value | None) -> list[Value]:
    """The arrays in a feed, without settings such as a dropout rate."""
    if not isinstance(feed, Dict):
        return [feed] if feed else []
    return [value for value in feed.contents if not isinstance(value, Scalar)] or feed.contents


def _results(run: Context, fetches: Value, output: Data) -> Value:
    if isinstance(fetches, Seq) and fetches.items:
        return fetches.like(_results(run, fetch, output) for fetch in fetches.items)
    if isinstance(fetches, Dict):
        return Dict((key, _results(run, fetch, output)) for key, fetch in fetches.entries.values())
    if UPDATE in fetches.marks:
        return NONE
    return Scalar(scoring.grade(run, [Table(output)])) if FIGURE in fetches.marks else Table(output)


class Initialiser(Scalar):
    """Running it gives the variables new values."""

    def method(self, call: Call) -> Value:
        return _session(call).fetch(call, self, None)


class GraphOptimiser(Value):
    def method(self, call: Call) -> Value:
        updates = call.name in ("minimize", "apply_gradients")
        return Scalar(select_marks((Choose, Varies), self.own).union([UPDATE] if updates else []))


class Saver(Value):
    def method(self, call: Call) -> Value:
        session, path = call.get(0, "sess"), call.get(1, "save_path")
        if isinstance(session, Session) and call.name == "save":
            files.save_weights(call, path, session)
            return path or NONE
        if isinstance(session, Session) and call.name == "restore":
            session.restore(files.stored(call.run, path))
        return Scalar()


def _session(call: Call) -> Session:
    """The one that a call names, or else the latest."""
    found = call.kwargs.get("session") or call.run.files.get(_LATEST)
    return found if isinstance(found, Session) else Session(Call(call.run, "Session"))


def _evaluate(call: Call) -> Value:
    """`tensor.eval(feed)` and `operation.run(feed)`."""
    receiver, feed = call.receiver or NONE, call.get(0, "feed_dict")
    if isinstance(feed, Dict) and _LATEST in call.run.files:
        return _session(call).fetch(call, receiver, feed)
    return Scalar(receiver.marks | call.marks)


def _adopt(call: Call) -> Value | None:
    """An unknown object whose `run` is given a feed is a session."""
    return _session(call) if "feed_dict" in call.kwargs else None


def _depend_on(call: Call) -> Value:
    call.run.files[_AFTER] = Scalar(call.marks & {UPDATE})
    return Scalar()


def _after_dependencies(call: Call) -> Value:
    """Under `control_dependencies`, an operation that does nothing itself runs those."""
    return cells.function(call).marked(call.run.files.pop(_AFTER, NONE).marks)


def _reduction(call: Call) -> Value:
    result = cells.function(call)
    return result if len(call.values) > 1 else result.marked(frozenset([FIGURE]))


def _fallback(dotted: str) -> Handler | None:
    if dotted.endswith("Optimizer") and ".keras." not in dotted:
        return lambda call: GraphOptimiser().marked(call.marks)
    return None


LIBRARY = Library(
    packages=("tensorflow",),
    fallback=_fallback,
    calls={
        **each("Session InteractiveSession MonitoredTrainingSession", Session),
        **each("global_variables_initializer initialize_all_variables", lambda _: Initialiser()),
        **each("train.Saver import_meta_graph", lambda _: Saver()),
        "control_dependencies": _depend_on,
        **each("tensorflow.identity v1.identity no_op", _after_dependencies),
        **each("reduce_mean reduce_sum", _reduction),
    },
    scalar_methods=each("eval run", _evaluate),
    roles={"run": _adopt},
)
