"""Runs the interpreter with the libraries' models, and says which of them failed."""

from __future__ import annotations

import traceback
from functools import lru_cache

from leaklint.interpreter.library import Catalogue
from leaklint.interpreter.program import interpret
from leaklint.interpreter.recording import Extent
from leaklint.interpreter.run import Setup
from leaklint.libraries import catalogue_for
from leaklint.ruleset import registry
from leaklint.ruleset.installed import plugins
from leaklint.source import Document
from leaklint.source.project import Project
from leaklint.trace.hints import Hints
from leaklint.trace.site import Site
from leaklint.trace.trace import Trace

MAX_REPORTED = 5


def trace_document(
    document: Document,
    hints: Hints,
    errors: list[str],
    extent: Extent = Extent.EDGES,
    project: Project | None = None,
) -> Trace:
    """A model that raises costs the one call that it was asked about, and is named in `errors`."""
    reported: set[object] = set()

    def failed(error: BaseException, site: Site) -> None:
        if site.node in reported or len(reported) >= MAX_REPORTED:
            return
        reported.add(site.node)
        at = site.within(document.path).location()
        where = f"line {at.line}" + (f" of cell {at.cell}" if at.cell else "")
        errors.append(
            f"{_culprit(error)}: {registry.explain(error)}; a call on {where} was skipped"
        )

    # There is no telling what a plugin's rule reads.
    extent = max(extent, Extent.EDGES) if registry.rule_index().extended else extent
    project = project or Project.around(document.path)
    return interpret(document, hints, Setup(_catalogue(hints), project, extent, failed))


def _culprit(error: BaseException) -> str:
    frames = traceback.walk_tb(error.__traceback__)
    packages = {str(frame.f_globals.get("__name__")).partition(".")[0] for frame, _ in frames}
    guilty = (p for p in plugins() if p.package in packages and not p.builtin)
    return next((f"plugin {plugin.label} failed" for plugin in guilty), "internal error")


@lru_cache(maxsize=8)
def _catalogue(hints: Hints) -> Catalogue:
    return catalogue_for(hints, registry.load().libraries)
