"""Recognises the `fit` of an estimator that is written in the project."""

from __future__ import annotations

from leaklint.interpreter.classes import Instance
from leaklint.interpreter.core import Call, Value
from leaklint.trace.facts import Handover, Part, Prediction, Score, Split, Train
from leaklint.trace.marks import list_marks
from leaklint.trace.node import Fact


def note(call: Call, result: Value, since: int) -> None:
    """By scikit-learn's convention, such a method is given training rows and returns its object."""
    owner = call.args[0] if call.args else None
    if not (isinstance(owner, Instance) and call.name.partition("_")[0] == "fit"):
        return
    bases = (base.dotted for cls in owner.cls.lineage for base in cls.foreign)
    if result is owner or any(base.startswith("sklearn.") for base in bases):
        site = call.run.site
        for split in {s for fact in call.run.trace.facts[since:] for s in _splits_behind(fact)}:
            if site in split.site.callers:
                split.inside = site


def _splits_behind(fact: Fact) -> list[Split]:
    """A slice by hand is no fact of its own, and shows only in what is done with its parts."""
    match fact:
        case Split():
            return [fact]
        case Part():
            return [fact.split]
        case Handover():
            return list_marks(Split, fact.data.history)
        case Train() | Prediction() | Score():
            return list_marks(Split, fact.features.history)
    return []
