"""Seeds, which decide whether two random draws give the same rows."""

from __future__ import annotations

from collections.abc import Hashable

from leaklint.interpreter.core import NONE, Call, Const, Context, Describe, Scalar, Value, key_of
from leaklint.interpreter.lists import Seq
from leaklint.trace.kinds import CutKind
from leaklint.trace.rows import UNKNOWN_SEED, Cut, Rows

_GLOBAL_SEED = "the global seed"
_SEEDINGS = "how often a seed was set"
_RESTARTS = ("set_state", "setstate", "set_rng_state")


class Generator(Value):
    """A generator of random numbers. Each draw moves it on, so the next one gives other rows."""

    def __init__(self, seed: Value | None = None) -> None:
        self.seed, self.was_used = seed, False

    def description(self, describe: Describe) -> dict[str, object]:
        return {"draws": True}

    def method(self, call: Call) -> Value:
        if call.name in ("seed", "manual_seed"):
            self.seed, self.was_used = call.get(0, "seed"), False
            return self
        handler = call.run.catalogue.handler(f"numpy.random.{call.name}")
        return handler(call.to(None)) if handler else Scalar()


def set_global(call: Call) -> Value:
    call.run.settings[_GLOBAL_SEED] = call.get(0, "seed") or Scalar()
    return NONE


def note_seeding(call: Call) -> None:
    """Any library's call that sets a seed, or makes a generator, may repeat an earlier shuffle."""
    if "seed" in call.name or call.name in _RESTARTS or isinstance(call.receiver, Generator):
        call.run.settings[_SEEDINGS] = Const((seedings(call.run) or 0) + 1)


def seedings(run: Context) -> int | None:
    """How often a seed has been set. In code that nothing calls, that is not known."""
    count = run.settings.get(_SEEDINGS, Const(0))
    known = count.value if isinstance(count, Const) and not run.is_guessing else None
    return known if isinstance(known, int) else None


def just_set(run: Context) -> Value | None:
    """The global seed, if nothing has drawn rows since it was set."""
    return run.settings.pop(_GLOBAL_SEED, None)


def key_of_size(size: Value | None) -> Hashable:
    return tuple(map(key_of, size.items)) if isinstance(size, Seq) else key_of(size)


def random_cut(run: Context, rows: Rows, seed: Value | None, how: Hashable) -> Cut:
    """With one seed, a draw that is made in the same way gives the same rows."""
    if isinstance(seed, Generator):
        fresh, seed.was_used = not seed.was_used, True
        seed = seed.seed if fresh else None
    elif seed is None:
        seed = just_set(run)
    if seed is None:
        return run.cut(CutKind.RANDOM)
    bound = None if isinstance(seed, Const) else UNKNOWN_SEED
    return run.cut(CutKind.RANDOM, (rows, how, key_of(seed)), shuffle_of(rows, seed), bound)


def shuffle_of(rows: Rows, seed: Value) -> Hashable:
    """One seed shuffles a table and a sample of it in unrelated ways: their lengths differ."""
    sides = (side for block in rows.blocks for side in block.sides)
    return "seed", key_of(seed), frozenset(s for s in sides if s.cut.kind == CutKind.SAMPLE)
