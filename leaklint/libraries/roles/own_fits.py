"""Recognises the `fit` of an estimator that is written in the project."""

from __future__ import annotations

from leaklint.interpreter.classes import Instance
from leaklint.interpreter.core import Call, Value
from leaklint.trace.facts import Split


def note(call: Call, result: Value, since: int) -> None:
    """By scikit-learn's convention, such a method is given training rows and returns its object."""
    owner = call.args[0] if call.args else None
    if not (isinstance(owner, Instance) and call.name.partition("_")[0] == "fit"):
        return
    bases = (base.dotted for cls in owner.cls.lineage for base in cls.foreign)
    if result is owner or any(base.startswith("sklearn.") for base in bases):
        for fact in call.run.trace.facts[since:]:
            if type(fact) is Split:
                fact.inside = call.run.site
