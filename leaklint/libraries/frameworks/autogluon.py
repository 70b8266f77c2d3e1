"""AutoGluon."""

from __future__ import annotations

from leaklint.interpreter.core import Handler
from leaklint.libraries import stubs

CALLS: dict[str, Handler] = {
    **stubs.classes("autogluon", "TabularPredictor TabularDataset"),
}
