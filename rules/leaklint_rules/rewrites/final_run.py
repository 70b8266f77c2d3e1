"""Runs the code of one candidate once more: for the winner, and on the original rows."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping, Sequence

from leaklint.api import (
    Varies,
    list_marks,
    positional,
)
from leaklint.rewrite import (
    Declined,
    Patch,
    Program,
    Statement,
    argument,
    constant,
    keyword,
    last_name,
    literal,
    walk,
)
from leaklint_rules.rewrites import winners
from leaklint_rules.rewrites.inner_split import (
    explained,
    new_names,
)
from leaklint_rules.rewrites.sweep_places import VALIDATES, Sweep
from leaklint_rules.rewrites.tuned_rows import TunedRows

_SCORED = "The winner is fitted on all training rows, and scored once on the held-out ones."
_TOO_DEEP = "the rows are split too deep inside the sweep's helpers"


def score_winner(sweep: Sweep, rows: TunedRows, final: Mapping[ast.expr, str]) -> list[Statement]:
    """Run one pass once more, for the winner and on the original rows."""
    patch, program, winner = sweep.patch, sweep.program, sweep.winner()
    keeping = program.statements[winner.end.number + 1 : winner.end.last + 1]
    in_place = any(program.mutates(n) for at in keeping for n in program.loads_in(at))
    if in_place or not (winner.kept or winner.figures):
        raise Declined(winners.UNKNOWN_WINNER)
    fit = sweep.leading_to(sweep.score.train.site)
    lines = winners.needed_for(program, sweep.at, winner, program.statement(fit) if fit else None)
    nodes: list[ast.stmt | ast.expr] = [*(line.node for line in lines), *winner.values]
    read = {n.id for root in nodes for n in walk(root) if isinstance(n, ast.Name)}
    needed = [name for name in winners.variables(winner.loops) if name in read]
    winners.find_setting(
        patch, winner, needed, lambda name: new_names(patch, _SCORED, winner.after, name)[0]
    )
    if isinstance(winner.end.node, ast.If) and not sweep.score.train.classifier:
        # A regressor's scores may all lie below zero, and then no candidate would win.
        for name in program.loads_in(winner.end):
            start = program.assigned(program.binding(name.id, sweep.at))
            if name.id in winner.kept and start and literal(start) in (0, -1):
                patch.replace(start, f"float({patch.quoted('-inf')})")
    more = _for_the_final_run(sweep, rows, nodes, final)
    texts = [spelled(patch, node, winner.settings, more) for node in nodes]
    names = winner.kept or new_names(
        patch, _SCORED, winner.after, "held_out_score", until=winner.figures
    )
    results = [f"{n} = {text}" for n, text in zip(names, texts[len(lines) :], strict=True)]
    patch.insert_after(
        winner.after, *explained(patch, _SCORED), *winner.lines, *texts[: len(lines)], *results
    )
    for figure in winner.figures:
        patch.replace(figure, names[0])
    return [*lines, winner.end]


def score_best_trial(
    sweep: Sweep, rows: TunedRows, optimize: ast.Call, final: Mapping[ast.expr, str]
) -> None:
    """A finished trial answers `suggest_*` with its own values, so the objective can run again."""
    patch, program, at = sweep.patch, sweep.program, sweep.at
    assert isinstance(optimize.func, ast.Attribute)
    study, objective = patch.code(optimize.func.value), argument(optimize, 0, "func")
    binding = program.binding(study, at)
    figures = (
        [f for r in program.readers(binding) for f in _best_values(program, r.node)]
        if binding
        else []
    )
    if not figures or not all(at.precedes(program.statement(figure)) for figure in figures):
        raise Declined(winners.UNKNOWN_WINNER)
    if any(isinstance(n, ast.Global | ast.Nonlocal) for f in rows.functions for n in walk(f.node)):
        raise Declined("the objective keeps results of its own, so it cannot be run once more")
    best = f"{study}.best_trial"
    if isinstance(objective, ast.Lambda) and len(objective.args.args) == 1:
        more = _for_the_final_run(sweep, rows, [objective.body], final)
        text = spelled(patch, objective.body, {objective.args.args[0].arg: best}, more)
    elif isinstance(objective, ast.Name) and rows.functions and rows.functions[0] in rows.added:
        function = rows.functions[0]
        given = [best, rows.more_arguments(function, None, rows.added[function])]
        for folds, fold in final.items():
            assert isinstance(folds, ast.Call)
            if program.statement(folds).scope.owner is not function:
                raise Declined(_TOO_DEEP)
            given.append(f"{_take_split(patch, folds)}={fold}")
        text = f"{objective.id}({', '.join(given)})"
    else:
        raise Declined("the objective is not a plain function, so it cannot be run once more")
    [name] = new_names(patch, _SCORED, at, "held_out_score", until=figures)
    patch.insert_after(at, *explained(patch, _SCORED), f"{name} = {text}")
    for figure in figures:
        patch.replace(figure, name)


def _best_values(program: Program, load: ast.AST) -> list[ast.expr]:
    """`study.best_value`, or the `value` of `study.best_trial`, also by way of a name."""
    read = program.parent(load)
    if not isinstance(read, ast.Attribute):
        return []
    if read.attr != "best_trial":
        return [read] if read.attr in ("best_value", "value") else []
    bound = [b for b in program.bound_by(program.statement(read)) if program.assigned(b) is read]
    loads = [reader.node for binding in bound for reader in program.readers(binding)]
    return [figure for node in (read, *loads) for figure in _best_values(program, node)]


def replace_typed(sweep: Sweep) -> None:
    """The setting that a person read off the sweep is picked by code, from the new scores."""
    patch, program, winner = sweep.patch, sweep.program, sweep.winner()
    tried, typed = (score.train.model.site for score in (sweep.score, sweep.figure.score))
    if not (
        tried and typed and isinstance(tried.node, ast.Call) and isinstance(typed.node, ast.Call)
    ):
        raise Declined("the winner is typed in, and not where its model is made")
    names, at = winners.variables(winner.loops), program.statement(typed.node)
    pairs = [
        (_setting(tried.node, name), _setting(typed.node, name))
        for name, value in sweep.score.train.params.items()
        if list_marks(Varies, value.marks)
    ]
    winners.find_setting(patch, winner, names, patch.fresh)
    for own, given in pairs:
        if not (own and given and winner.after.precedes(at)) or any(
            n.id not in names and not program.means_the_same(n, at) for n in program.free_names(own)
        ):
            raise Declined("the winner is typed in where the sweep's result is out of reach")
        text = spelled(patch, own, winner.settings, {})
        given = program.resolve(given)
        if not winner.after.precedes(program.statement(given)):
            raise Declined("the winner is typed in before the sweep")
        patch.replace(given, text)
        _retell(sweep, at, constant(program, given), text)
    if winner.lines:
        patch.insert_after(winner.after, *winner.lines)


def _setting(call: ast.Call, name: str) -> ast.expr | None:
    """A lone argument may be given by position in one call and by name in another."""
    given = [*call.args, *(each.value for each in call.keywords)]
    found = argument(call, 0 if name == positional(0) else None, name)
    return found or (given[0] if len(given) == 1 else None)


def _retell(sweep: Sweep, start: Statement, old: object, new: str) -> None:
    """`print("k = 4")` must not outlive the 4."""
    patch, end = sweep.patch, sweep.program.statement(sweep.figure.site.node)
    number = re.compile(rf"(?<=[=:]) ?({re.escape(str(old))})(?![\d.])")
    for statement in sweep.program.statements[start.number : end.number + 1]:
        call = statement.node.value if isinstance(statement.node, ast.Expr) else None
        for node in call.args if isinstance(call, ast.Call) and last_name(call) == "print" else ():
            text = patch.code(node)
            plain = (
                isinstance(literal(node), str)
                and text[0] in "'\""
                and not re.search(r"[{}\n]", text)
            )
            if plain and (found := number.search(text)):
                patch.replace(node, f"f{text[: found.start(1)]}{{{new}}}{text[found.end(1) :]}")


def spelled(
    patch: Patch, root: ast.expr | ast.stmt, names: Mapping[str, str], more: Mapping[ast.expr, str]
) -> str:
    """The text of `root` with other `names`. `more` replaces a node, or with "," adds to it."""
    changes: dict[ast.expr, str] = {}
    for node in walk(root):
        if isinstance(node, ast.expr) and node in more:
            rest = {other: text for other, text in more.items() if other is not node}
            own = spelled(patch, node, names, rest) if more[node].startswith(",") else ""
            changes[node] = own + more[node]
        elif isinstance(node, ast.Name) and node.id in names:
            changes[node] = names[node.id]
    outermost = {
        node: text
        for node, text in changes.items()
        if not any(outer in changes for outer in patch.program.ancestors(node))
    }
    return patch.code(root, outermost)


def _last_argument(call: ast.Call) -> ast.expr:
    return call.keywords[-1].value if call.keywords else call.args[-1]


def _for_the_final_run(
    sweep: Sweep, rows: TunedRows, nodes: Sequence[ast.AST], final: Mapping[ast.expr, str]
) -> dict[ast.expr, str]:
    """What the copy of a candidate's code needs so that it reads the original rows."""
    patch, program, more = sweep.patch, sweep.program, {}
    calls = [n for root in nodes for n in walk(root) if isinstance(n, ast.Call)]
    for call in calls:
        if (function := program.helper(call)) in rows.added and function:
            more[_last_argument(call)] = ", " + rows.more_arguments(
                function, call, rows.added[function]
            )
    for folds, text in final.items():
        assert isinstance(folds, ast.Call)
        if folds not in calls:
            function = program.statement(folds).scope.owner
            callers = [call for call in calls if program.helper(call) is function]
            if len(callers) != 1:
                raise Declined(_TOO_DEEP)
            last = _last_argument(callers[0])
            more[last] = f"{more.get(last, '')}, {_take_split(patch, folds)}={text}"
        elif last_name(folds) not in VALIDATES:
            more[folds] = text
        else:
            cv = keyword(folds, "cv")
            more |= {cv.value: text} if cv else {_last_argument(folds): f", cv={text}"}
    return more


def _take_split(patch: Patch, call: ast.Call) -> str:
    """Let the function that splits the rows be given a split to use instead."""
    function, cv = patch.program.statement(call).scope.owner, keyword(call, "cv")
    assert function
    name = patch.fresh("final_split")
    patch.add_parameter(function, f"{name}=None")
    if last_name(call) in VALIDATES and cv is None:
        patch.set_keywords(call, {"cv": name})
    else:
        patch.insert_within(cv.value if cv else call, 0, f"{name} or ")
    return name
