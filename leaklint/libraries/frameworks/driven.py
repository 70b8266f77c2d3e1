"""The user's network in the hands of a trainer class, which has loops of its own."""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator

from leaklint.interpreter.classes import Instance
from leaklint.interpreter.core import NONE, Call, Context, Scalar, Table, Value
from leaklint.interpreter.functions import Function, Partial
from leaklint.interpreter.lists import Seq
from leaklint.interpreter.values import Either, Unknown
from leaklint.libraries.learning.networks import Network
from leaklint.libraries.learning.samples import features_and_target
from leaklint.libraries.roles import choices, scoring
from leaklint.libraries.torch import TorchNetwork
from leaklint.trace.data import Varies
from leaklint.trace.facts import Choose, Score
from leaklint.trace.kinds import Curve, ScoreKind
from leaklint.trace.marks import list_marks, select_marks
from leaklint.trace.site import Site


class DrivenNetwork(Value):
    """`stubs/primitives.pyi` describes its methods.

    What the user's steps compute is often out of sight, so the model is trained and scored as a
    whole. The networks inside it are trained too, for code that goes on to call them by hand.
    """

    def __init__(self, call: Call) -> None:
        run, (self.model, *settings) = call.run, call.args
        if isinstance(self.model, Unknown) and self.model.role is None:
            self.model.role = TorchNetwork(Call(run, self.model.name, [Scalar(self.model.marks)]))
        self.networks = list(_networks_in(self.model, set())) or [TorchNetwork(Call(run, "model"))]
        self.whole = self.networks[0]
        for network in self.networks:
            network.label = network.label or self.model.label or self.whole.kind
        for given in settings:
            self.whole.own |= select_marks((Choose, Varies), given.marks)

    def method(self, call: Call) -> Value:
        run, given = call.run, call.get(0) or NONE
        if call.name == "keep_best":
            return self._keep_best(call, given)
        if call.name == "weights":
            return copy.copy(self.whole)
        rows, target = features_and_target(run, given, None)
        if call.name == "fit":
            for network in self.networks:
                network.update(call, rows, target, given.label)
            return NONE
        if call.name == "predict":
            return Table(self.whole.predict(run, rows, given.label))
        if call.name == "watch" and (train := self.whole.train):
            score = scoring.score(
                run, train, rows, given.label, ScoreKind.MONITORED, curve=Curve.ROUNDS
            )
            score.site = _returned_at(run, call.get(1)) or score.site
            return Scalar(frozenset([score]))
        return Scalar(self.whole.score(run, rows, given.label))

    def _keep_best(self, call: Call, watched: Value) -> Value:
        scores = [score for score in list_marks(Score, watched.marks) if score.held_out]
        if not scores:
            return Scalar()
        made = (c for c in list_marks(Choose, scores[0].train.settings) if scores[0] in c.scores)
        choice = frozenset(made) or choices.stop(call.run, scores, f"`{call.receiver_words}`")
        for train in filter(None, (network.train for network in self.networks)):
            train.settings |= choice
        return Scalar(choice.union(scores))


def _networks_in(value: Value | None, seen: set[int]) -> Iterator[Network]:
    """The outermost comes first."""
    if id(value) in seen:
        return
    seen.add(id(value))
    inner: list[Value | None] = []
    if isinstance(value, Network):
        yield value
    elif isinstance(value, Instance) and isinstance(value.base, Network):
        inner = [value.base, *value.fields.values()]
    elif isinstance(value, Unknown):
        inner = [value.role]
    elif isinstance(value, Either | Seq):
        inner = list(value.children())
    for part in inner:
        yield from _networks_in(part, seen)


def _returned_at(run: Context, method: Value | None) -> Site | None:
    """The line at which one of the user's methods gives its result."""
    function = method.target if isinstance(method, Partial) else None
    if not isinstance(function, Function) or isinstance(function.node, ast.Lambda):
        return None
    last = function.node.body[-1]
    if isinstance(last, ast.Return) and last.value:
        return Site(function.cell, last.value, last, run.site)
    return None
