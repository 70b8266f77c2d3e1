"""LL301, for a loop or a tuner: choose on a part of the rows, then score the winner once."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from leaklint.api import (
    CutKind,
    Data,
    Origin,
    Prediction,
    Score,
    ScoreKind,
    Site,
    Varies,
    list_marks,
    positional,
    shares,
)
from leaklint.rewrite import (
    Declined,
    Patch,
    Program,
    Statement,
    argument,
    constant,
    indexing,
    keyword,
    last_name,
    literal,
    method_call,
    walk,
)
from leaklint_rules.queries.tuning import Reported, retests
from leaklint_rules.rewrites import winners
from leaklint_rules.rewrites.inner_split import (
    explained,
    new_names,
    part_settings,
    require_table,
    validation_part,
)
from leaklint_rules.rewrites.readers import describe
from leaklint_rules.rewrites.training_part import TrainingPart, set_aside_by
from leaklint_rules.rewrites.tuned_rows import TunedRows, relabel
from leaklint_rules.rewrites.winners import Winner

_CHOSEN = "The setting is chosen on a part of the training rows; the held-out rows only grade it."
_SET_ASIDE = "Some rows are set aside, so that the winner is scored on rows that did not choose it."
_SCORED = "The winner is fitted on all training rows, and scored once on the held-out ones."
_TOO_DEEP = "the rows are split too deep inside the sweep's helpers"
_FEW_NEIGHBOURS = 50
VALIDATES = ("cross_val_score", "cross_validate")


@dataclass
class Sweep:
    """`at` tries all candidates, each with a `score`. `retest` grades the winner afterwards."""

    patch: Patch
    figure: Reported
    score: Score
    at: Statement
    retest: Score | None

    @property
    def program(self) -> Program:
        return self.patch.program

    @property
    def on_folds(self) -> bool:
        return self.score.split is not None and self.score.split.cut.kind == CutKind.FOLDS

    def leading_to(self, site: Site) -> ast.AST | None:
        """The node in the sweep's own scope through which `site` is reached."""
        nodes = (each.node for each in self.program.path(site))
        return next((n for n in nodes if self.program.statement(n).scope is self.at.scope), None)

    def winner(self) -> Winner:
        program, choice = self.program, self.figure.chosen_at.node
        if self.figure.choose:
            kept = winners.best_so_far(program, self.at, program.statement(choice))
            return kept or winners.picked_from_list(program, self.at, choice)
        scored = self.leading_to(self.score.site)
        for found in winners.collected(program, self.at):
            lines = winners.needed_for(program, self.at, found, None)
            nodes = [n for root in (*found.values, *(s.node for s in lines)) for n in walk(root)]
            if scored in nodes and (sign := _direction(program, found.values[0])):
                found.extreme = "max" if sign > 0 else "min"
                return found
        raise Declined("the winner is typed in, and the code does not show which score is best")


def find_sweep(patch: Patch, figure: Reported) -> Sweep:
    program = patch.program
    scores = figure.choose.scores if figure.choose else tuple(filter(None, [figure.sweep]))
    if scores[0].curve or scores[0].kind not in (ScoreKind.PLAIN, ScoreKind.FOLDS):
        raise Declined(
            "the candidates are scored all at once by a library, as the points of a curve"
        )
    choice = program.statement(figure.chosen_at.node)
    places = set()
    for score in scores:
        path = [program.statement(site.node) for site in program.path(score.site)]
        at = next((each for each in path if each.scope is choice.scope), None)
        if at is None:
            raise Declined("the scores come from another function than the one that compares them")
        swept = (
            loop for loop in at.loops if loop is choice or not _restarts(program, loop, choice)
        )
        places.add(next(swept, at))
    if len(places) > 1:
        raise Declined("the candidates are scored one by one, and not by one loop")
    retest = figure.score if figure.score not in scores else retests(patch.trace, figure)
    return Sweep(patch, figure, scores[0], places.pop(), retest)


def _restarts(program: Program, loop: Statement, choice: Statement) -> bool:
    """Whether each pass of a loop makes a choice of its own."""
    places = (
        {loop.holds(b.statement) for b in program.bindings(name.id, choice)}
        for name in program.loads_in(choice)
    )
    return loop.holds(choice) and {True, False} not in places


def choose_inside(patch: Patch, figure: Reported) -> None:
    sweep = find_sweep(patch, figure)
    score, retest = sweep.score, sweep.retest
    rows = TunedRows(
        patch, sweep.at, score.rows.across(score.split.cut) if score.split else score.rows
    )
    tuner = method_call(figure.chosen_at.node, "optimize")
    if tuner and isinstance(tuner[1].func, ast.Attribute) and not isinstance(tuner[0], ast.Name):
        raise Declined(winners.UNKNOWN_WINNER)
    splits_itself = score.split is not None and any(
        each.holds(sweep.program.statement(score.split.site.node))
        for each in (sweep.at, *rows.functions)
    )
    final: dict[ast.expr, str] = {}
    if not splits_itself:
        parts = _validation_parts(sweep, rows)
    elif retest and (split := set_aside_by(retest)):
        part = TrainingPart(patch, split, sweep.at)
        parts = {name.id: part.of(name) for name in rows.loads}
    else:
        parts, final = _tuning_parts(sweep, rows)
    kept = _kept_models(sweep) if retest and figure.choose else False
    rows.switch(parts, runs_again=retest is None or kept)
    redone: list[Statement] = []
    if figure.choose is None:
        _replace_typed(sweep)
    elif tuner and retest is None:
        _score_best_trial(sweep, rows, tuner[1], final)
    elif retest is None or kept:
        redone = _score_winner(sweep, rows, final)
    if not splits_itself:
        _check_neighbours(sweep, next(iter(parts.values())))
        relabel(patch, _showing_scores(sweep))
    _check_leftovers(sweep, redone)


def _validation_parts(sweep: Sweep, rows: TunedRows) -> dict[str, str]:
    """The new names for the training tables, and for their held-out counterparts."""
    patch, program, score = sweep.patch, sweep.program, sweep.score
    others = TunedRows(patch, sweep.at, score.train.rows)
    rows.loads |= others.loads
    training: dict[str, ast.Name] = {}
    held_out: dict[str, ast.Name] = {}
    for name, tables in rows.loads.items():
        tested, trained = (
            any(shares(data.rows, part) for data in tables)
            for part in (score.rows, score.train.rows)
        )
        if tested and trained:
            raise Declined(f"the sweep also reads `{name.id}`, which holds all rows")
        (held_out if tested else training).setdefault(name.id, name)
    if not training:
        return _predicted_again(sweep, rows, held_out)
    target = score.train.target
    given = sorted(
        training.values(), key=lambda n: _shape(rows.loads[n][0]) == (target and _shape(target))
    )
    twins = {
        name: [n for n, twin in enumerate(given) if _are_twins(program, twin, load)]
        for name, load in held_out.items()
    }
    if len(given) > 2 or not twins or any(len(found) != 1 for found in twins.values()):
        raise Declined("the sweep does not read one training table for each held-out one")
    names = validation_part(patch, score, given, sweep.at, "val", _CHOSEN)
    parts = {name.id: names[2 * number] for number, name in enumerate(given)}
    return parts | {name: names[2 * found[0] + 1] for name, found in twins.items()}


def _shape(data: Data) -> object:
    return data.series, {
        (o.source.root, o.name) for o in list_marks(Origin, data.marks) if not o.via
    }


def _are_twins(program: Program, training: ast.Name, held_out: ast.Name) -> bool:
    """Whether two parts hold the same columns in the same form, such as one-hot labels."""
    first, second = (program.tables(name)[0] for name in (training, held_out))
    makers = [
        last_name(made) if isinstance(made, ast.Call) else ""
        for made in map(program.resolve, (training, held_out))
    ]
    encoded = [name in ("to_categorical", "get_dummies", "one_hot") for name in makers]
    return _shape(first) == _shape(second) and encoded[0] == encoded[1]


def _predicted_again(
    sweep: Sweep, rows: TunedRows, held_out: Mapping[str, ast.Name]
) -> dict[str, str]:
    """A threshold is tried on predictions that were made before the sweep."""
    patch, program, train = sweep.patch, sweep.program, sweep.score.train
    fit = method_call(train.site.node, "fit")
    predicted = [n for n in held_out.values() if list_marks(Prediction, rows.loads[n][0].marks)]
    made = program.resolve(predicted[0]) if len(predicted) == 1 and len(held_out) == 2 else None
    calls = [
        method_call(n, "predict_proba", "decision_function", "predict")
        for n in walk(made or sweep.at.node)
    ]
    found = [call for call in calls if call]
    if not (made and fit and train.composable and len(fit[1].args) == 2 and not fit[1].keywords):
        raise Declined("the candidates are fitted before the sweep, on all training rows")
    if len(found) != 1 or len(found[0][1].args) != 1 or not program.means_the_same(made, sweep.at):
        raise Declined("the predictions that the sweep reads cannot be made again for other rows")
    x_fit, x_val, y_fit, y_val = validation_part(
        patch, sweep.score, fit[1].args, sweep.at, "val", _CHOSEN
    )
    model, call = found[0]
    model = fit[0] if model is fit[1] else model
    clone = f"{patch.imported('sklearn.base.clone', sweep.at)}({patch.code(model)})"
    changes = {found[0][0]: f"{clone}.fit({x_fit}, {y_fit})", call.args[0]: x_val}
    name = patch.fresh(f"val_{predicted[0].id}")
    patch.insert_before(sweep.at, f"{name} = {patch.code(made, changes)}")
    return {each: name if each == predicted[0].id else y_val for each in held_out}


def _tuning_parts(sweep: Sweep, rows: TunedRows) -> tuple[dict[str, str], dict[ast.expr, str]]:
    """Set rows aside. Gives the tables without them, and what the winner is then split by."""
    patch, program, at, split = sweep.patch, sweep.program, sweep.at, sweep.score.split
    assert split
    call = split.site.node
    if list_marks(Varies, split.settings) or not isinstance(call, ast.Call) or not rows.loads:
        raise Declined("the candidates are splits, and no part is set aside for a test")
    tables = {name.id: name for name in sorted(rows.loads, key=lambda n: rows.loads[n][0].series)}
    for load in tables.values():
        require_table(patch, load, at)
        if rows.loads[load][0].positions or rows.loads[load][0].rows != split.data.rows:
            raise Declined(f"`{load.id}` does not line up with the rows that the sweep splits")
    target = split.target and _shape(split.target)
    labels = next((n for n, load in tables.items() if _shape(rows.loads[load][0]) == target), None)
    settings, why = part_settings(sweep.score, labels), explained(patch, _SET_ASIDE)
    maker = patch.imported("sklearn.model_selection.train_test_split", at)
    if split.splitter == "train_test_split" and not sweep.retest:
        if list(map(ast.unparse, call.args)) != list(tables):
            raise Declined("the sweep changes its tables before it splits them")
        names = patch.fresh_group(
            *(f"{n}_{side}" for n in tables for side in ("tuning", "held_out"))
        )
        patch.insert_before(
            at, *why, patch.call(f"{', '.join(names)} = {maker}", [*tables, *settings], at)
        )
        return dict(zip(tables, names[::2], strict=True)), {call: f"({', '.join(names)})"}
    tuning, testing, *names = patch.fresh_group(
        "tuning_rows", "test_rows", *(f"{n}_tuning" for n in tables)
    )
    given = [f"range(len({labels or next(iter(tables))}))", *settings]
    lines = [*why, patch.call(f"{tuning}, {testing} = {maker}", given, at)]
    own_loop = last_name(call) not in VALIDATES
    for (name, load), new in zip(tables.items(), names, strict=True):
        if (how := indexing(program, load, rows.loads[load][0])) is None:
            raise Declined(f"it is not known whether `{name}` is a DataFrame or an array")
        # A fold loop may take the positions for labels, as `y[rows]` does.
        renumbered = ".reset_index(drop=True)" if own_loop and how == "iloc" else ""
        lines.append(f"{new} = {name}{'.iloc' * (how == 'iloc')}[{tuning}]{renumbered}")
    patch.insert_before(at, *lines)
    fold = f"[({tuning}, {testing})]"
    if sweep.retest:
        again, other = sweep.retest.site.node, sweep.retest.split
        same = other and (other.data.rows, other.data.row_order) == (
            split.data.rows,
            split.data.row_order,
        )
        if not (
            isinstance(again, ast.Call)
            and last_name(again) in VALIDATES
            and same
            and at.precedes(program.statement(again))
        ):
            raise Declined("the winner is scored again by code that cannot be given one test part")
        patch.set_keywords(again, {"cv": fold})
    if own_loop and not (
        isinstance(split.site.statement, ast.For) and _averages(sweep, split.site.statement)
    ):
        raise Declined("the sweep's own fold loop counts on all rows and all folds")
    return dict(zip(tables, names, strict=True)), {call: fold}


def _averages(sweep: Sweep, loop: ast.For) -> bool:
    """Whether a fold loop only collects its scores, so that it works for one fold too."""
    block = sweep.program.statement(loop).block
    nodes = [node for statement in block for node in walk(statement)]
    stores = (n for n in walk(loop) if isinstance(n, ast.Subscript) and type(n.ctx) is ast.Store)
    adds_up = any(isinstance(n, ast.AugAssign) or last_name(n) == "sum" for n in nodes)
    return not (any(stores) or adds_up)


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


def _score_winner(sweep: Sweep, rows: TunedRows, final: Mapping[ast.expr, str]) -> list[Statement]:
    """Run one pass once more, for the winner and on the original rows."""
    patch, program, winner = sweep.patch, sweep.program, sweep.winner()
    if not (winner.kept or winner.figures):
        raise Declined(winners.UNKNOWN_WINNER)
    fit = sweep.leading_to(sweep.score.train.site)
    lines = winners.needed_for(program, sweep.at, winner, program.statement(fit) if fit else None)
    nodes: list[ast.stmt | ast.expr] = [*(line.node for line in lines), *winner.values]
    read = {n.id for root in nodes for n in walk(root) if isinstance(n, ast.Name)}
    winners.find_setting(patch, winner, [n for n in winners.variables(winner.loops) if n in read])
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


def _score_best_trial(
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


def _kept_models(sweep: Sweep) -> bool:
    """Whether the loop keeps its best model or predictions, which are then due on all rows."""
    program = sweep.program
    found = winners.best_so_far(program, sweep.at, program.statement(sweep.figure.chosen_at.node))
    loads = (
        name for value in (found.values if found else ()) for name in program.free_names(value)
    )
    return any(
        any(value.is_estimator for value in program.described(name))
        or any(not list_marks(Score, data.marks) for data in program.tables(name))
        for name in loads
    )


def _replace_typed(sweep: Sweep) -> None:
    """The setting that a person read off the sweep is picked by code, from the new scores."""
    patch, program, winner = sweep.patch, sweep.program, sweep.winner()
    tried, typed = (score.train.model.site for score in (sweep.score, sweep.figure.score))
    if not (
        tried and typed and isinstance(tried.node, ast.Call) and isinstance(typed.node, ast.Call)
    ):
        raise Declined("the winner is typed in, and not where its model is made")
    names, at = winners.variables(winner.loops), program.statement(typed.node)
    pairs = []
    for name, value in sweep.score.train.params.items():
        if list_marks(Varies, value.marks):
            number = 0 if name == positional(0) or len(typed.node.args) == 1 else None
            only = (
                typed.node.keywords[0].value
                if len(typed.node.keywords) == 1 and name == positional(0)
                else None
            )
            own = argument(tried.node, 0 if name == positional(0) else None, name)
            pairs.append(
                (own, argument(typed.node, None, name) or argument(typed.node, number) or only)
            )
    winners.find_setting(patch, winner, names)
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
    patch.insert_after(winner.after, *winner.lines) if winner.lines else None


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


def _direction(program: Program, node: ast.expr) -> int:
    """1 if a higher value is better, -1 if a lower one is, and 0 if the code does not show."""
    node = program.resolve(node)
    name = last_name(node)
    match node:
        case ast.Compare(ops=[ast.Eq() | ast.NotEq() as op]):
            return 1 if isinstance(op, ast.Eq) else -1
        case ast.UnaryOp(ast.USub(), inner) | ast.BinOp(ast.Constant(), ast.Sub(), inner):
            return -_direction(program, inner)
        case ast.BinOp(inner, ast.Mult() | ast.Div(), ast.Constant()):
            return _direction(program, inner)
        case ast.Call() if name.endswith(("score", "_error", "_loss")):
            return -1 if name.endswith(("_error", "_loss")) else 1
        case ast.Call(func, args) if name in ("mean", "sqrt", "round", "float", "sum"):
            return _direction(program, args[0] if args else getattr(func, "value", func))
    return 0


def _check_neighbours(sweep: Sweep, fitted: str) -> None:
    """A model that asks for more neighbours than it has rows raises."""
    patch, program, train = sweep.patch, sweep.program, sweep.score.train
    made = train.model.site.node if train.model.site else None
    if "Neighbors" not in train.estimator or not isinstance(made, ast.Call):
        return
    asked, start = argument(made, 0, "n_neighbors"), program.statement(made)
    if asked is None or not program.free_names(asked):
        return
    loops = [loop.node for loop in start.loops if isinstance(loop.node, ast.For)]
    own = [loop for loop in loops if last_name(loop.target) == last_name(asked)]
    sources = (
        [program.resolve(loop.iter) for loop in own]
        or [n.iter for n in walk(sweep.at.node) if isinstance(n, ast.comprehension)]
        or [program.resolve(asked)]
    )
    leaves = [n for root in sources for n in walk(root) if isinstance(n, ast.Name | ast.Constant)]
    numbers = [n for leaf in leaves if isinstance(n := constant(program, leaf), int)]
    unknown = any(
        program.values(leaf)
        and constant(program, leaf) is None
        and last_name(program.parent(leaf)) in ("range", "arange")
        and leaf is not getattr(program.parent(leaf), "func", None)
        for leaf in leaves
    )
    if numbers and max(numbers) <= _FEW_NEIGHBOURS and not unknown:
        return
    choice = program.statement(sweep.figure.chosen_at.node)
    lined_up = any(winners.collected(program, sweep.at))
    if own and isinstance(choice.node, ast.If) and not lined_up and isinstance(asked, ast.Name):
        first = program.statement(own[0].body[0])
        patch.insert_before(first, f"if {asked.id} > len({fitted}):\n{program.indent}continue")
    else:
        patch.doubt("the smaller training part may have fewer rows than the neighbours asked for")


def _showing_scores(sweep: Sweep) -> list[Statement]:
    """The statements that print or plot the candidates' scores, with the titles of such plots."""
    program, at = sweep.program, sweep.at
    found = program.statements[at.number : at.last + 1]
    lists = [each.scores for each in winners.collected(program, at) if each.scores]
    for reader in (r for binding in lists for r in program.readers(binding)):
        node, line = reader.node, reader.statement
        if line.number <= at.last or not any(sweep.score in v.marks for v in program.values(node)):
            continue
        shows_winner = any(
            last_name(n) in ("max", "min") or isinstance(n, ast.Subscript)
            for n in program.ancestors(node)
        )
        if shows_winner and sweep.retest is None:
            continue
        found.append(line)
        for later in line.block[line.block.index(line.node) + 1 :]:
            name = last_name(later.value) if isinstance(later, ast.Expr) else ""
            if (
                name in ("", "show", "figure", "print")
                or last_name(getattr(line.node, "value", None)) != "plot"
            ):
                break
            found += [program.statement(later)] if name != "plot" else []
    if sweep.retest and sweep.figure.score is not sweep.retest:
        found.append(program.statement(sweep.figure.site.node))
    return list(dict.fromkeys(found))


def _check_leftovers(sweep: Sweep, redone: Sequence[Statement]) -> None:
    """Predictions that the loop leaves behind would now be those of other rows."""
    program, at = sweep.program, sweep.at

    def has_rows(node: ast.AST) -> bool:
        tables = program.tables(node)
        predicts = last_name(node).startswith("predict") and isinstance(node, ast.Call)
        return predicts or any(
            shares(d.rows, sweep.score.graded_rows) and not list_marks(Score, d.marks)
            for d in tables
        )

    for binding in program.bindings_in(at):
        if not any(line.holds(binding.statement) for line in redone):
            for reader in program.readers(binding):
                model = any(value.is_estimator for value in program.described(reader.node))
                if not at.holds(reader.statement) and (model or has_rows(reader.node)):
                    raise Declined(f"`{binding.name}` is also used on {describe(reader)}")
    for each in winners.collected(program, at):
        value = each.values[0]
        items = value.values if isinstance(value, ast.Dict) else getattr(value, "elts", [value])
        if any(map(has_rows, items)) and each.scores:
            raise Declined(f"`{each.scores.name}` keeps predictions, which would be of other rows")
