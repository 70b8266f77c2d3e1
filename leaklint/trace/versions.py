"""The edges of a trace: what each table or fitted object was made from, and who reads it."""

from __future__ import annotations

from dataclasses import dataclass

from leaklint.trace.data import Data
from leaklint.trace.description import Description
from leaklint.trace.kinds import RowEffect
from leaklint.trace.node import Fact, Node
from leaklint.trace.site import Site


@dataclass(eq=False, repr=False)
class Version(Node):
    """A table or an estimator as one statement left it. A change in place makes a new version.

    `site.caller` leads up the call stack. `fits` are those that an estimator holds just then,
    and `read_at` the statements that read it.
    """

    site: Site
    name: str
    value: Data | Description
    made_from: tuple[Version, ...]
    fits: tuple[Fact, ...] = ()
    in_place: bool = False
    read_at: tuple[Site, ...] = ()

    @property
    def row_effects(self) -> frozenset[RowEffect]:
        """What the statement did to the rows of its tables. Nothing, if it kept them."""
        inputs = [v.value for v in self.made_from if isinstance(v.value, Data)]
        if not (inputs and isinstance(self.value, Data)):
            return frozenset()
        changes = self.value.row_order.changes.difference(*(d.row_order.changes for d in inputs))
        effects = {change.effect for change in changes}
        rows = self.value.rows
        if rows.sides.difference(*(d.rows.sides for d in inputs if d.rows.sources & rows.sources)):
            effects.add(RowEffect.FILTERED)
        return frozenset(effects)
