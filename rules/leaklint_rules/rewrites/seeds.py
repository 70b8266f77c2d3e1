"""Whether a split still holds out the same rows once code has moved around it."""

from __future__ import annotations

import ast

from leaklint.api import Seed
from leaklint.rewrite import Program, constant, keyword, literal

MOVED = "the split draws from a seeded generator that other code shares, so its rows would change"


def is_repeatable(program: Program, split: ast.Call) -> bool:
    seed, shuffle = keyword(split, "random_state"), keyword(split, "shuffle")
    seeded = seed is not None and isinstance(constant(program, seed.value), int)
    return seeded or (shuffle is not None and literal(shuffle.value) is False)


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
