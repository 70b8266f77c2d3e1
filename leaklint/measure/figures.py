"""Finds the expressions that hold a program's scores, and wraps them so that they are recorded."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from leaklint.diagnostic import Edit
from leaklint.measure.probe import RECORD
from leaklint.source import Cell, apply_edits
from leaklint.trace.facts import Score, ScoreExpression, Show, Spread
from leaklint.trace.marks import has_mark, list_marks
from leaklint.trace.site import Site
from leaklint.trace.trace import Trace


@dataclass(frozen=True, eq=False)
class Probe:
    """An expression that may turn out to be a number.

    It is `shown` if it stands in a statement that prints or logs it, and then `parents` are the
    probes around it. Otherwise it is the place where its score is worked out.
    """

    site: Site
    scores: tuple[Score, ...]
    shown: bool
    parents: tuple[Probe, ...] = ()


def probes(trace: Trace) -> list[Probe]:
    held: defaultdict[ast.AST, dict[Score, None]] = defaultdict(dict)
    spreads = set()
    for figure in trace.all(ScoreExpression):
        held[figure.site.node].update(dict.fromkeys(list_marks(Score, figure.marks)))
        if has_mark(Spread, figure.marks):
            spreads.add(figure.site.node)

    def within(site: Site, node: ast.AST, parents: tuple[Probe, ...]) -> Iterator[Probe]:
        if node in spreads and _holds_one_value(node, held):
            return
        if isinstance(node, ast.expr) and node in held and node not in spreads:
            probe = Probe(site._replace(node=node), tuple(held[node]), True, parents)
            if _can_be_wrapped(probe.site):
                yield probe
                parents = (*parents, probe)
        for child in _operands(node):
            yield from within(site, child, parents)

    shows = {show.site.statement: show.site for show in trace.all(Show) if trace.is_own(show.site)}
    found = [probe for site in shows.values() for probe in within(site, site.statement, ())]
    made: defaultdict[ast.AST, list[Score]] = defaultdict(list)
    for score in trace.all(Score):
        if trace.is_own(score.site) and _can_be_wrapped(score.site):
            made[score.site.node].append(score)
    return found + [Probe(scores[0].site, tuple(scores), False) for scores in made.values()]


def _holds_one_value(node: ast.AST, held: dict[ast.AST, dict[Score, None]]) -> bool:
    """Whether this is like `scores.std()`, and not like a text with both a mean and a spread."""
    return isinstance(node, ast.Call) and all(
        isinstance(c, ast.Name) or c not in held for c in _operands(node)
    )


def _operands(node: ast.AST) -> Iterator[ast.AST]:
    """What a value is made from. A statement's blocks are statements of their own."""
    for child in ast.iter_child_nodes(node):
        if isinstance(node, ast.Call) and child is node.func:
            yield from ast.iter_child_nodes(child)
        elif not isinstance(child, ast.stmt):
            yield child


def _can_be_wrapped(site: Site) -> bool:
    node = site.node
    kinds = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.BinOp, ast.UnaryOp, ast.IfExp)
    if not isinstance(node, kinds) or hasattr(site.statement, "embedded"):
        return False
    return isinstance(getattr(node, "ctx", ast.Load()), ast.Load)


def instrumented(probes: Sequence[Probe]) -> dict[Cell, str]:
    """The text of each cell with a probe. Every line keeps its number."""
    edits: defaultdict[Cell, list[Edit]] = defaultdict(list)
    places = [(probe.site.location(), probe.site.cell, n) for n, probe in enumerate(probes)]
    # Where two start at one place, the longer one opens first.
    for at, cell, number in sorted(places, key=lambda p: (-p[0].end_line, -p[0].end_column)):
        start, end = (at.line, at.column), (at.end_line, at.end_column)
        edits[cell] += [Edit(at.cell, *start, *start, f"{RECORD}({number}, (")]
        edits[cell] += [Edit(at.cell, *end, *end, "))")]
    return {cell: apply_edits(cell.text, own) for cell, own in edits.items()}
