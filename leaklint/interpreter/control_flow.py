"""Branches and loops: the order in which code runs, and the state that it leaves."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum
from typing import Any, NamedTuple

from leaklint.interpreter.alternatives import best_first
from leaklint.interpreter.collecting import of_the_rows
from leaklint.interpreter.core import Const, Scalar, Table, Tracked, Value, is_table, key_of
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.journal import ABSENT, Changes, Checkpoint
from leaklint.interpreter.lists import OtherNames, Seq, cuts_between
from leaklint.interpreter.lookahead import name_use
from leaklint.interpreter.run import Run
from leaklint.interpreter.values import Negation, join
from leaklint.trace.data import Data, Varies
from leaklint.trace.facts import Choose, Learn, Train
from leaklint.trace.marks import Marks, select_marks
from leaklint.trace.rows import Side
from leaklint.trace.table_facts import ModelOutput

# A loop runs once for each known element while the loops around it multiply to no more than this.
MAX_UNROLLED, FEW_UNROLLED = 256, 4
# A loop over candidates does the same to each, so it is left once it has fitted this many models.
MAX_FITS_IN_LOOP = 16
# In a file with many more, a loop is left as soon as it has candidates enough to choose between.
MANY_FITS, FEW_PASSES = 200, 2


class Exit(Enum):
    RETURN = "return"
    BREAK = "break"
    CONTINUE = "continue"


class Branch(NamedTuple):
    run: Callable[[], Exit | None]
    assumes: tuple[tuple[Hashable, bool], ...] = ()
    side: Side | None = None
    """Which of a loop's rows take this branch."""


class ControlFlow(Run):
    branches = 0
    """How many of the conditions that the current code runs under could not be decided."""
    _unrolled = 1

    def branch(self, options: Sequence[Branch], marks: Marks) -> Exit | None:
        """Run each option from the same state, and join the states of those that go on."""
        outer = self.condition, self.assumed, self.sides_taken
        place = self.statement, self.node
        self.condition |= marks
        self.branches += 1
        ends, exits = [], []
        start = self.journal.open()
        try:
            for option in options:
                self.assumed = outer[1].union(option.assumes)
                if option.side:
                    self.sides_taken = (*outer[2], (self.loops[-1], option.side))
                exits.append(left := option.run())
                changes = self.journal.roll_back(start)
                if left is not Exit.RETURN:
                    ends.append(changes)
        finally:
            self.journal.close(start)
            self.branches -= 1
            self.condition, self.assumed, self.sides_taken = outer
        self.statement, self.node = place
        self.join_states(ends)
        if all(exits):
            return Exit.RETURN if set(exits) == {Exit.RETURN} else Exit.CONTINUE
        return None

    def join_states(self, ends: Sequence[Changes]) -> None:
        """Make the changes that any of several ways through the code made."""
        slots = {slot: slot[0].slots.get(slot[1], ABSENT) for changes in ends for slot in changes}
        if not slots:
            return
        states = [{**slots, **changes} for changes in ends]
        contested = [s for s in slots if sum(state[s] is not ABSENT for state in states) > 1]
        ordered = best_first(states, lambda state: [state[slot] for slot in contested])
        # A container's own marks come first, since joining two containers reads them.
        for slot in sorted(slots, key=lambda slot: slot[1] != "own"):
            values = [state[slot] for state in ordered if state[slot] is not ABSENT]
            slot[0].join_slot(slot[1], values)
        if self.edges:
            for owner, name in contested:
                joined = owner if isinstance(owner, Value) else owner.slots[name]
                if isinstance(joined, Tracked):
                    self.edges.settle(joined, changed_here=False)

    def loop_over(
        self,
        iterable: Value,
        one_pass: Callable[[Value], bool],
        loop_node: ast.For | ast.AsyncFor | None,
    ) -> None:
        """Call `one_pass` for the elements until it returns False. A comprehension has no node."""
        node = self.node
        known, more = iterable.elements(self)
        over_names = isinstance(more, OtherNames)
        if over_names and loop_node:
            # A statement loop over all columns changes them alike, so once is enough.
            known = ()
        if len(known) * self._unrolled > (FEW_UNROLLED if self.budget.is_low else MAX_UNROLLED):
            known, more = (), join([*known, *([more] if more else ())])
        constants = tuple(value.value for value in known if isinstance(value, Const))
        loop = Varies(
            self.site, options=constants or None, counts=isinstance(more, Scalar) and more.slides
        )
        more = more and _in_turn(more, loop)
        loop.over = _first_table(more) if more else None
        if isinstance(more, Seq):
            loop.folds = cuts_between(more)
        if loop.row is None and isinstance(iterable, Seq):
            loop.row = iterable.each_of
        if isinstance(iterable, Seq):
            loop.history = iterable.history
        if loop.row:
            loop.history |= of_the_rows(loop.row.history)
        # With a single candidate, nothing varies.
        varies = frozenset([loop] if more or len(known) > 1 else [])
        if more:
            self.records[loop] = [more]
        fitted_before = self.trace.count(Train)
        with self.looping(loop, len(known)):
            for done, element in enumerate(known):
                fitted = self.trace.count(Train)
                allowed = MAX_FITS_IN_LOOP if fitted < MANY_FITS else 1
                if done >= FEW_PASSES and (
                    fitted - fitted_before >= allowed or self.budget.is_spent
                ):
                    self.node = node
                    self.lose(f"only the first {done} passes of this loop are followed")
                    return
                if not one_pass(_varying(element, varies)):
                    return
            if more:
                others = _varying(more, varies)
                self.repeat(lambda: one_pass(others), None if over_names else loop_node)

    @contextmanager
    def looping(self, loop: Varies, known_passes: int = 1) -> Iterator[None]:
        unrolled = self._unrolled
        self._unrolled *= max(1, known_passes)
        self.loops.append(loop)
        try:
            yield
        finally:
            self._unrolled = unrolled
            self.loops.pop().running = False
            self.records.pop(loop, None)

    def repeat(
        self, one_pass: Callable[[], bool], loop: ast.For | ast.AsyncFor | ast.While | None
    ) -> None:
        """One pass stands for all that are not known. A second sees what the first left behind.

        Loops inside a second pass run once, so that nesting adds to the cost and does not multiply.
        """
        second_pass, keys = self.second_pass, self.keys_given()
        self.repeats += 1
        start = self.journal.open()
        try:
            again = one_pass() and not (second_pass or self.budget.is_spent)
            if again and loop and self._carries_over(start, loop):
                self.second_pass = True
                self.reuse_keys(keys)
                one_pass()
        finally:
            self.journal.close(start)
            self.second_pass = second_pass
            self.repeats -= 1

    def _carries_over(self, start: Checkpoint, loop: ast.For | ast.AsyncFor | ast.While) -> bool:
        """Whether a pass left something that the next one reads, and that could matter to it."""
        news = [
            (owner, name)
            for (owner, name), old in self.journal.before(start).items()
            if old is not ABSENT and _is_news(old, owner.slots[name])
        ]
        if not news:
            return False
        use = name_use(loop)
        collecting: list[object] = [self.scope.get(name) for name in use.collecting]
        return any(
            name in use.carried if owner is self.scope else all(owner is not c for c in collecting)
            for owner, name in news
        )


def _is_news(old: object, new: object) -> bool:
    return bool(_facts_in(new, 2) - _facts_in(old, 2))


def _facts_in(held: Any, depth: int) -> frozenset[object]:
    """What was learned, fitted, scored or chosen, among the contents of a slot."""
    if isinstance(held, Value | Data):
        fits = held.fitted_facts() if isinstance(held, Tracked) else ()
        return select_marks((Learn, ModelOutput, Choose), held.marks).union(fits)
    if isinstance(held, Learn | Train):
        return frozenset([held])
    if depth and isinstance(held, dict | list | tuple):
        inner = held.values() if isinstance(held, dict) else held
        return frozenset().union(*(_facts_in(each, depth - 1) for each in inner))
    return frozenset()


def _first_table(element: Value, depth: int = 3) -> Data | None:
    if isinstance(element, Seq | Dict) and depth:
        return next(filter(None, (_first_table(e, depth - 1) for e in element.children())), None)
    return element.data if is_table(element) else None


def _in_turn(element: Value, loop: Varies) -> Value:
    """Note in the loop, and in its element, which table's rows it goes through."""
    if isinstance(element, Seq) and element.is_tuple:
        return element.like(i if isinstance(i, Seq) else _in_turn(i, loop) for i in element.items)
    if not (is_table(element) and element.data.single):
        return element
    row = element.data
    if row.turn is None or not row.turn.running:
        row = row._replace(turn=loop)
    loop.row = loop.row or row
    return Table(row)


def _varying(element: Value, varies: Marks) -> Value:
    if isinstance(element, Seq) and element.is_tuple:
        # The number that `enumerate` gives to a fold is no setting.
        if any(
            isinstance(i, Seq) and any(isinstance(j, Table) for j in i.items) for i in element.items
        ):
            return element
        return element.like(i.marked(varies) if isinstance(i, Scalar) else i for i in element.items)
    return element.marked(varies) if isinstance(element, Scalar | Dict | Seq) else element


def two_branches(
    test: Value,
    if_true: Callable[[], Exit | None],
    if_false: Callable[[], Exit | None],
    side: Side | None = None,
) -> list[Branch]:
    """Each remembers the test, so that a later `if` on the same test takes the same side."""
    key, holds = (test.opposite, False) if isinstance(test, Negation) else (key_of(test), True)
    return [
        Branch(if_true, ((key, holds),), side),
        Branch(if_false, ((key, not holds),), side and side.other),
    ]
