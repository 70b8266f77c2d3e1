"""Whether row numbers that were drawn for one table pick the same rows from another."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cache, partial

from leaklint.api import (
    CutKind,
    Data,
    GuessKind,
    Learn,
    RowChange,
    RowEffect,
    Site,
    Trace,
    list_marks,
)
from leaklint.rewrite import (
    Patch,
    Program,
    Statement,
    argument,
    column_names,
    constant,
    keyword,
    last_name,
    root_name,
    walk,
)

ROWS_CHANGE = "rows are added, removed or reordered between this step and the split"
_STACKING = (RowEffect.STACKED, RowEffect.UNSTACKED)
_UNSURE = (GuessKind.SAME_ROWS, GuessKind.BRANCH)


@dataclass
class Alignment:
    """Compares tables. An inner merge with a group statistic counts once it is a left merge."""

    program: Program
    inner_merges: dict[ast.Call, None] = field(default_factory=dict)
    seeds: dict[ast.Call, int] = field(default_factory=dict)
    """The splits that have to be given a seed, for their rows to be those that were drawn."""

    def same_rows(self, a: Data, b: Data) -> bool:
        """Whether two tables have the very same rows, in one order."""
        changes = a.row_order.changes ^ b.row_order.changes
        guessed = any(guess.kind == GuessKind.SEAM for guess in a.guesses ^ b.guesses)
        if any(change.effect == RowEffect.UNSTACKED for change in changes) and not guessed:
            # The same table was taken out of a stack, or taken out twice.
            changes = frozenset(c for c in changes if c.effect not in _STACKING)
        return a.rows == b.rows and _is_followed(a, b) and self._keep_rows(changes)

    def has_length_of(self, a: Data, b: Data) -> bool:
        changes = a.row_order.changes ^ b.row_order.changes
        kept = (c.effect == RowEffect.REORDERED or self.keeps_rows(c) for c in changes)
        return a.rows == b.rows and all(kept)

    def starts_with(self, table: Data, first: Data) -> bool:
        """Whether the rows of `first` are those of `table`, or its top part."""
        if table.rows == first.rows and self.same_rows(table, first):
            return True
        own = table.row_order.changes
        others = {c for c in first.row_order.changes if c.effect != RowEffect.UNSTACKED or c in own}
        if not _is_followed(table, first):
            return False
        if table.rows.parts[:1] != (first.rows,):
            added = first.rows.sides - table.rows.sides
            top = all(side.cut.kind == CutKind.POSITION and not side.number for side in added)
            narrowed = [(b.source, b.sides | added) for b in table.rows.blocks]
            within = bool(added) and set(narrowed) == set(first.rows.blocks)
            return top and within and self._keep_rows(own ^ others)
        stacks = [change for change in own if change.effect == RowEffect.STACKED]
        if not stacks:
            return False
        seam = max(stacks, key=lambda change: self.moment(change.site))
        moment = self.moment(seam.site)
        later = {c for c in (own | others) - {seam} if self.moment(c.site) >= moment}
        return self._keep_rows(later | (others - own))

    def moment(self, site: Site) -> tuple[int, ...]:
        """Sorts places by when they run, loops aside."""
        return tuple(self.program.statement(step.node).number for step in self.program.path(site))

    def finish(self, patch: Patch, gone: Collection[Statement] = ()) -> None:
        """Make the edits that the comparisons rest on, but for statements that are `gone`."""
        edits = {call: {"how": patch.quoted("left")} for call in self.inner_merges}
        edits |= {call: {"random_state": str(seed)} for call, seed in self.seeds.items()}
        for call, keywords in edits.items():
            if not any(each.holds(self.program.statement(call)) for each in gone):
                patch.set_keywords(call, keywords)

    def keeps_rows(self, change: RowChange) -> bool:
        """A merge with one row for each key of a group statistic only adds columns."""
        program, call = self.program, change.site.node
        if change.effect != RowEffect.MERGED or not isinstance(call, ast.Call):
            return False
        as_function = len(call.args) > 1 and not program.tables(root_name(call.func))
        right = argument(call, int(as_function), "right", "other")
        if right is None or len(call.args) > 1 + as_function or keyword(call, "sort"):
            return False
        learns = program.trace.remember(_group_statistics_in)(right)
        keys = argument(call, None, "on", "left_on")
        named = column_names(program, keys) if keys else None
        if not learns or (named and any(len(x.by or ()) > len(named) for x in learns)):
            return False
        given = argument(call, None, "how")
        usual = "left" if last_name(call) == "join" else "inner"
        how = constant(program, given) if given else usual
        if how == "inner":
            # Only a statistic of the same table has all of its keys, and so drops no rows.
            left = program.tables(root_name(call.args[0] if as_function else call.func))
            if left and {table.rows for table in left} == {learn.rows for learn in learns}:
                self.inner_merges[call] = None
                return True
        return how == "left"

    def _keep_rows(self, changes: Iterable[RowChange]) -> bool:
        return all(map(self.keeps_rows, changes))


def _group_statistics_in(trace: Trace) -> Callable[[ast.expr], list[Learn]]:
    return cache(partial(_group_statistics, trace.remember(Program)))


def _group_statistics(program: Program, node: ast.expr) -> list[Learn]:
    """The statistics by group that an expression is a table of, with one row for each group."""
    tables = program.tables(root_name(node))
    if tables and all(table.rows.source.aggregate for table in tables):
        if any(table.row_order.changes for table in tables):
            return []
        return [x for table in tables for x in list_marks(Learn, table.marks) if x.by]
    inside = set(walk(node))
    if any(last_name(part) in ("transform", "apply") for part in inside):
        return []
    return [x for x in program.trace.all(Learn) if x.by and x.site.node in inside]


def _is_followed(*tables: Data) -> bool:
    """Whether no code that was not understood may have changed the rows of one of them alone."""
    unsure = [{guess for guess in table.guesses if guess.kind in _UNSURE} for table in tables]
    return unsure[0] == unsure[1] and tables[0].certain == tables[1].certain
