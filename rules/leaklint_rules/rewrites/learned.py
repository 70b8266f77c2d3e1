"""LL101, LL102 and LL103: picks the way to keep a step, or a resampling, from the held-out rows."""

from __future__ import annotations

import ast
from functools import partial

from leaklint.api import Finding, Fix, Trace
from leaklint.rewrite import Declined, Patch, attempt, last_name
from leaklint_rules.queries.learning import Leak
from leaklint_rules.rewrites import after_split
from leaklint_rules.rewrites.chain import Use, chains


def rewrite(trace: Trace, finding: Finding) -> Fix:
    leak = finding.evidence
    if not isinstance(leak, Leak):
        raise TypeError(leak)
    title = f"Fit `{leak.learn.name}` after the split"
    return attempt(trace, *((title, partial(_move, leak=leak, n=n)) for n in (0, -1)))


def _move(patch: Patch, leak: Leak, n: int) -> None:
    program = patch.program
    uses = {}
    for e in leak.evaluations:
        node = e.split.site.node if e.split else None
        if not (e.split and isinstance(node, ast.Call) and last_name(node) == "train_test_split"):
            raise Declined("the rows are not split by `train_test_split`")
        target = node.args[1] if len(node.args) > 1 else None
        uses[node] = Use(
            node, node.args[0], target, program.statement(node), e.split.data, e.split.target
        )
    found = list(uses.values())
    after_split.move(patch, chains(program, found, leak.learns)[n], found)
