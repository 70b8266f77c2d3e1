"""Whether a split still holds out the same rows once code has moved around it."""

from __future__ import annotations

import ast

from leaklint.api import Seed
from leaklint.rewrite import Program, argument, constant, keyword, last_name, literal

MOVED = "the split draws from a seeded generator that other code shares, so its rows would change"


def is_repeatable(program: Program, split: ast.Call) -> bool:
    seed, shuffle = keyword(split, "random_state"), keyword(split, "shuffle")
    seeded = seed is not None and isinstance(constant(program, seed.value), int)
    return seeded or (shuffle is not None and literal(shuffle.value) is False)


def has_own_seed(program: Program, split: ast.Call) -> bool:
    """Whether a call gives the same rows twice in a row, if with another seed the next time."""
    held = program.described(argument(split, None, "random_state"))
    return is_repeatable(program, split) or bool(held and all(type(v.value) is int for v in held))


def depends_on_place(program: Program, split: ast.Call) -> bool:
    """Whether the rows are fixed, but only by how many numbers were drawn before."""
    if is_repeatable(program, split):
        return False
    seed = keyword(split, "random_state")
    held = program.described(seed.value) if seed else []
    no_seed = seed is None or ast.unparse(seed.value) == "None"
    if no_seed or any(value.is_constant and value.value is None for value in held):
        return program.trace.count(Seed) > 0
    return any(value.draws for value in held)


def global_seed(program: Program, split: ast.Call) -> int | None:
    """The seed of `np.random.seed(...)` right before a split, which then acts as `random_state`."""
    at = program.statement(split)
    position = at.block.index(at.node)
    seeded = {fact.site.statement: fact.site.node for fact in program.trace.all(Seed)}
    call = seeded.get(at.block[position - 1]) if position else None
    plain = all(isinstance(given, ast.Name) for given in split.args)
    if not (isinstance(call, ast.Call) and plain) or keyword(split, "random_state"):
        return None
    seed = constant(program, argument(call, 0, "seed"))
    return seed if isinstance(seed, int) and last_name(call) == "seed" else None
