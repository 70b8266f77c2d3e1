"""LL301, for a loop over cross-validated models: its choice is graded as a search on outer folds.

The loop stays, since it gives the curve and the setting for a final fit.
"""

from __future__ import annotations

import ast

from leaklint.api import ScoreKind
from leaklint.rewrite import Declined, Patch, Statement, argument, keyword, last_name, walk
from leaklint_rules.queries.tuning import Reported
from leaklint_rules.rewrites import winners
from leaklint_rules.rewrites.final_run import spelled
from leaklint_rules.rewrites.inner_split import explained, new_names
from leaklint_rules.rewrites.sweep_places import VALIDATES, find_sweep

NESTED = "The search runs again inside each fold, so no row both tunes and grades it."
_NO_SEARCH = "the loop does more than make models and cross-validate them"


def as_search(patch: Patch, figure: Reported) -> None:
    sweep = find_sweep(patch, figure)
    program, call, retest = patch.program, sweep.score.site.node, sweep.retest
    if retest and retest.kind != ScoreKind.FOLDS:
        raise Declined("the winner is scored on a part of the rows that the loop reads")
    winner = sweep.winner()
    lines = winners.needed_for(program, sweep.at, winner, None)
    model = _model_of(call)
    if sweep.leading_to(sweep.score.site) is not call or not isinstance(call, ast.Call):
        raise Declined(_NO_SEARCH)
    building = _building(patch, model, lines)
    rest = [line for line in lines if line not in building]
    varying = {*winners.variables(winner.loops)}
    varying.update(binding.name for line in building for binding in program.bindings_in(line))

    def is_fixed(root: ast.AST) -> bool:
        names = {n for n in walk(root) if isinstance(n, ast.Name)} - set(walk(model))
        return not any(name.id in varying for name in names)

    figures = [(n, v) for n, v in zip(winner.kept, winner.values, strict=False) if is_fixed(v)]
    if not all(map(is_fixed, [call, *(line.node for line in rest)])):
        raise Declined(_NO_SEARCH)
    at = program.statement(retest.site.node) if retest else winner.after
    [name] = new_names(patch, NESTED, at, "search")
    made = [*explained(patch, NESTED), *_search(patch, name, call, winner, building, at)]
    if retest:
        inputs = (
            n
            for root in (call, *(loop.iter for loop in winner.loops))
            for n in program.free_names(root)
        )
        outside = (
            n
            for n in inputs
            if not any(
                sweep.at.holds(b.statement) for b in program.bindings(n.id, program.statement(n))
            )
        )
        if not sweep.at.precedes(at) or not all(program.means_the_same(n, at) for n in outside):
            raise Declined("the candidates are out of reach where the winner is scored")
        patch.insert_before(at, *made)
        patch.replace(_model_of(retest.site.node), name)
        return
    if winner.figures and is_fixed(winner.values[0]):
        figures = [
            (
                new_names(patch, NESTED, at, "nested_score", until=winner.figures)[0],
                winner.values[0],
            )
        ]
    if not figures:
        raise Declined(winners.UNKNOWN_WINNER)
    made += [spelled(patch, line.node, {}, {model: name}) for line in rest]
    made += [f"{kept} = {spelled(patch, value, {}, {model: name})}" for kept, value in figures]
    patch.insert_after(at, *made)
    for node in winner.figures:
        patch.replace(node, figures[0][0])


def _model_of(call: ast.AST) -> ast.expr:
    plain = isinstance(call, ast.Call) and last_name(call) in VALIDATES and len(call.args) <= 3
    model = argument(call, 0, "estimator") if isinstance(call, ast.Call) and plain else None
    if not (model and isinstance(call, ast.Call)) or keyword(
        call, "groups", "params", "fit_params"
    ):
        raise Declined(_NO_SEARCH)
    return model


def _building(patch: Patch, model: ast.expr, lines: list[Statement]) -> list[Statement]:
    """The assignments that make the candidate."""
    program = patch.program
    found: list[Statement] = []
    needed = {name.id for name in program.free_names(model)}
    for line in reversed([each for each in lines if each.number < program.statement(model).number]):
        bound = program.bound_by(line)
        if len(bound) != 1 or program.assigned(bound[0]) is None:
            raise Declined(_NO_SEARCH)
        if bound[0].name in needed:
            found.insert(0, line)
            needed.update(name.id for name in program.free_names(line.node))
    return found


def _search(
    patch: Patch,
    name: str,
    call: ast.Call,
    winner: winners.Winner,
    building: list[Statement],
    at: Statement,
) -> list[str]:
    """The statements that make a search over the loop's candidates, on the loop's folds."""
    program, model = patch.program, _model_of(call)
    cv, scoring = keyword(call, "cv"), keyword(call, "scoring")
    listed = cv and last_name(program.resolve(cv.value)) in ("split", "list", "PredefinedSplit")
    if listed or (scoring and isinstance(program.resolve(scoring.value), ast.List | ast.Dict)):
        raise Declined("the folds are listed, or scored in several ways, so they cannot be nested")
    settings = [patch.code(given) for given in (cv, scoring) if given]
    maker = f"{name} = {patch.imported('sklearn.model_selection.GridSearchCV', at)}"
    overs = [winners.candidates(patch, loop.iter) for loop in winner.loops]
    made = program.resolve(model) if building else model
    if isinstance(made, ast.Call) and len(building) < 2 and (grid := _grid(patch, made, winner)):
        fixed = [
            *map(patch.code, made.args),
            *(patch.code(k) for k in made.keywords if k not in grid),
        ]
        pairs = (
            f"{patch.quoted(given.arg or '')}: {winners.indexable(patch, over)}"
            for given, over in zip(grid, overs, strict=True)
        )
        arguments = [f"{patch.code(made.func)}({', '.join(fixed)})", f"{{{', '.join(pairs)}}}"]
        return [patch.call(maker, [*arguments, *settings], at)]
    inlined: dict[str, str] = {}
    for line in building:
        [binding] = program.bound_by(line)
        value = program.assigned(binding)
        assert value
        text = spelled(patch, value, inlined, {})
        inlined[binding.name] = f"({text})" if isinstance(value, ast.BinOp | ast.IfExp) else text
    heads = (
        f"for {patch.code(loop.target)} in {patch.code(over)}"
        for loop, over in zip(winner.loops, overs, strict=True)
    )
    [models], step = new_names(patch, NESTED, at, "candidates"), patch.quoted("model")
    each = " ".join([spelled(patch, model, inlined, {}), *heads])
    pipeline = f"{patch.imported('sklearn.pipeline.Pipeline', at)}([({step}, {models}[0])])"
    return [
        patch.call(f"{models} = ", [each], at, brackets="[]"),
        patch.call(maker, [pipeline, f"{{{step}: {models}}}", *settings], at),
    ]


def _grid(patch: Patch, made: ast.Call, winner: winners.Winner) -> list[ast.keyword]:
    """The keyword that each loop variable is given as, if that is all that they do."""
    names = winners.variables(winner.loops)
    uses = [node for node in walk(made) if isinstance(node, ast.Name) and node.id in names]
    grid = [
        k
        for name in names
        for k in made.keywords
        if k.arg and k.value in uses and last_name(k.value) == name
    ]
    simple = len(uses) == len(grid) == len(names) == len(winner.loops)
    return grid if simple and patch.origin(made.func) and last_name(made)[:1].isupper() else []
