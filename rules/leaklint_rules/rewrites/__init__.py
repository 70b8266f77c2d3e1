"""The rewrites of the built-in rules. None is imported before a finding asks for it."""

from collections.abc import Callable
from importlib import import_module

from leaklint.api import Finding, Fix, Trace

Rewrite = Callable[[Trace, Finding], Fix | None]


def lazily(module: str) -> Rewrite:
    """The function `rewrite` in one of this package's modules."""

    def rewrite(trace: Trace, finding: Finding) -> Fix | None:
        loaded: Rewrite = import_module(f"{__name__}.{module}").rewrite
        return loaded(trace, finding)

    return rewrite
