"""LL301: report the score of the search itself, on outer folds or on a part that it never saw."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from leaklint.api import Choose, Finding, Fix, Score, ScoreKind, Trace, ValueKind, list_marks
from leaklint.rewrite import (
    Declined,
    Patch,
    Statement,
    argument,
    attempt,
    build_fix,
    keyword,
    last_name,
    literal,
    method_call,
    same_code,
    spreads,
    walk,
)
from leaklint_rules.queries.tuning import Reported, retests
from leaklint_rules.rewrites import folds, searches, sweeps
from leaklint_rules.rewrites.as_search import NESTED, as_search
from leaklint_rules.rewrites.inner_split import explained, new_names
from leaklint_rules.rewrites.sweep_places import VALIDATES
from leaklint_rules.rewrites.training_part import fit_on_training_part, set_aside_by

_ESTIMATORS = (*searches.SEARCHES, "BayesSearchCV", "OptunaSearchCV")


@dataclass(frozen=True)
class FittedSearch:
    """`made` are the calls that make the search, or each of those that `fit` is run for."""

    choose: Choose
    fit: ast.Call
    receiver: ast.expr
    made: Sequence[ast.Call]


def rewrite(trace: Trace, finding: Finding) -> Fix:
    figure = finding.evidence
    assert isinstance(figure, Reported)
    if not (figure.choose and figure.choose.search):
        title = "Choose on validation rows, and score the winner once"
        choose_inside = title, partial(sweeps.choose_inside, figure=figure)
        score = figure.choose.scores[0] if figure.choose else figure.sweep
        if score and score.kind == ScoreKind.FOLDS:
            nest = "Cross-validate the sweep as a search", partial(as_search, figure=figure)
            return attempt(trace, nest, choose_inside)
        return build_fix(trace, *choose_inside)
    test = figure.score if figure.score.kind == ScoreKind.PLAIN else retests(trace, figure)
    if test and set_aside_by(test):
        recipe = partial(_search_training_part, choose=figure.choose, test=test)
        return build_fix(trace, "Fit the search on the training part", recipe)
    return build_fix(trace, "Cross-validate the search itself", partial(_nest, figure=figure))


def _search_training_part(patch: Patch, choose: Choose, test: Score) -> None:
    split, program = set_aside_by(test), patch.program
    assert split and choose.search
    fit_on_training_part(patch, test, [choose.site, choose.search.site], split)
    if choose in test.train.settings or choose in test.settings:
        return
    # The values that were typed in came from the search on all rows.
    made = test.train.model.site.node if test.train.model.site else None
    name = _name(patch, _fitted(patch, choose))
    reachable = made and program.statement(choose.site.node).precedes(program.statement(made))
    if not (isinstance(made, ast.Call) and name and reachable) or choose.search.parts[0].parts:
        raise Declined("the winner is typed in where the search's result is out of reach")
    if not all(
        v is choose.search for n in _loads(patch, name, made)[-1:] for v in program.values(n)
    ):
        raise Declined(f"`{name}` means another search where the winner is typed in")
    for given in made.keywords:
        if given.arg in choose.grid:
            patch.replace(given.value, f"{name}.best_params_[{patch.quoted(given.arg or '')}]")


def _loads(patch: Patch, name: str, before: ast.AST) -> list[ast.AST]:
    at = patch.program.statement(before)
    return [n.node for n in patch.program.loads(name, at) if n.statement.number <= at.number]


def _fitted(patch: Patch, choose: Choose) -> FittedSearch:
    found = method_call(choose.site.node, "fit")
    same = (c for c in patch.trace.all(Choose) if c.site.node is choose.site.node and c.search)
    sites = [c.search.site for c in same if c.search and c.search.site]
    made = [site.node for site in sites if isinstance(site.node, ast.Call)]
    if not (found and made and all(last_name(call) in _ESTIMATORS for call in made)):
        raise Declined("the tuner is no scikit-learn search, so it cannot be cross-validated")
    if any(map(spreads, (found[1], *made))):
        raise Declined("the arguments of the search are not written out")
    return FittedSearch(choose, found[1], found[0], list(dict.fromkeys(made)))


def _nest(patch: Patch, figure: Reported) -> None:
    assert figure.choose
    search = _fitted(patch, figure.choose)
    if any(given.arg not in ("X", "y", "groups") for given in search.fit.keywords):
        raise Declined("the search has fit parameters, which would not be cut with the outer folds")
    splitters = [_splitter(patch, made, search.fit) for made in search.made]
    if figure.score.kind == ScoreKind.FOLDS:
        _validate_search(patch, search, figure)
    elif figure.score.kind == ScoreKind.SEARCH:
        _replace_best_score(patch, search, figure, splitters)
    else:
        raise Declined("the winner is scored by a fold loop, which cannot take the search instead")


def _splitter(patch: Patch, made: ast.Call, fit: ast.Call) -> ast.expr | None:
    """The search's `cv`, if the search can be run again on fewer rows."""
    program = patch.program
    refit, scoring = argument(made, None, "refit"), argument(made, None, "scoring")
    several = scoring and isinstance(program.resolve(scoring), ast.Dict | ast.List | ast.Tuple)
    if several or (refit and literal(refit) is not True) or len(made.args) > 3:
        raise Declined("the search has no one refitted model and score")
    cv = argument(made, None, "cv")
    if cv is None:
        return None
    given = program.resolve(cv)
    given = given.args[0] if isinstance(given, ast.Call) and last_name(given) == "list" else given
    if drawn := method_call(given, "split"):
        # Folds that were drawn for all rows give way to the splitter that drew them.
        rows = drawn[1].args
        plain = (
            0 < len(rows) < 3
            and not drawn[1].keywords
            and same_code(rows[0], argument(fit, 0, "X"))
        )
        if plain and program.means_the_same(drawn[0], program.statement(cv)):
            patch.replace(cv, patch.code(drawn[0]))
            return drawn[0]
    listed = {value.category for value in program.described(cv)} & {ValueKind.LIST}
    written = isinstance(given, ast.List | ast.ListComp | ast.GeneratorExp)
    if drawn or listed or written or last_name(given) in ("PredefinedSplit", "zip"):
        raise Declined("the search is given a list of folds, which cannot be nested")
    return cv


def _name(patch: Patch, search: FittedSearch) -> str | None:
    """The search, as the code can name it after the fit."""
    program = patch.program
    if isinstance(search.receiver, ast.Name):
        return search.receiver.id
    bound = program.bound_by(program.statement(search.fit))
    return next((b.name for b in bound if program.assigned(b) is search.fit), None)


def _best_scores(
    patch: Patch, search: FittedSearch, at: Statement
) -> list[tuple[ast.expr, ast.expr]]:
    """Each read of this fit's best score in the scope of `at`, and what it is read from."""
    program, choose = patch.program, search.choose
    refits = (
        statement.number
        for other in patch.trace.all(Choose)
        if other.search is choose.search and other.order > choose.order
        for site in program.path(other.site)
        if (statement := program.statement(site.node)).scope is at.scope and statement is not at
    )
    found: list[tuple[ast.expr, ast.expr]] = []
    for statement in program.statements[at.number : min(refits, default=None)]:
        names = [n for n in program.loads_in(statement) if choose.search in program.values(n)]
        for node in (*names, search.fit) if statement is at else names:
            if statement.scope is at.scope and (read := _best_score([*program.ancestors(node)])):
                found.append((read, node))
    return found


def _best_score(around: list[ast.AST]) -> ast.expr | None:
    """Of the nodes around a search, the one that is its best score."""
    match around:
        case [ast.Attribute(attr="best_score_") as read, *_]:
            return read
        case [ast.Attribute(attr="cv_results_"), ast.Subscript(slice=key), *outer]:
            calls = [node for node in outer[:2] if isinstance(node, ast.Call)]
            if literal(key) == "mean_test_score" and calls and last_name(calls[0]) == "max":
                return calls[0] if len(calls[0].args) < 2 else None
    return None


def _replace_best_score(
    patch: Patch, search: FittedSearch, figure: Reported, splitters: Sequence[ast.expr | None]
) -> None:
    program, fit = patch.program, search.fit
    given = [argument(fit, n, name) for n, name in enumerate(("X", "y", "groups"))]
    for site in reversed(program.path(search.choose.site)):
        at = program.statement(site.node)
        if site.node is not fit:
            given = [_handed(patch, node, site.node) for node in given]
        if reads := _best_scores(patch, search, at):
            break
    else:
        raise Declined("the figure is not the `best_score_` of the search, where that is fitted")
    tables = [node for node in given[:2] if node]
    first = program.statement(reads[0][0])
    while first.outer and not first.outer.holds(at):
        first = first.outer
    ready = all(program.means_the_same(node, first) for node in given if node)
    if first is not at and not all(at.precedes(program.statement(read)) for read, _ in reads):
        raise Declined("`best_score_` is read where the search may not have been fitted")
    rebound = {binding.name for binding in program.bound_by(at)}
    if any(n.id in rebound for node in tables for n in program.free_names(node)):
        raise Declined("the rows of the search are overwritten as it is fitted")
    if program.is_deferred(site.node):
        raise Declined("the search is fitted inside a comprehension or a condition")
    subject = reads[0][1]
    if not ready and not (
        isinstance(subject, ast.Name) and subject.id in {*rebound, _name(patch, search)}
    ):
        raise Declined("the rows of the search have changed where its score is read")
    name = patch.code(search.receiver if subject is fit else subject)
    cv = splitters[0]
    in_reach = len(splitters) == 1 and cv and program.means_the_same(cv, first)
    outer = [f"cv={patch.code(cv) if cv and in_reach else name + '.cv'}"] if any(splitters) else []
    groups = folds.group_arguments(patch, patch.code(given[2]), nested=True) if given[2] else {}
    arguments = [name, *map(patch.code, tables), *outer, *(f"{k}={v}" for k, v in groups.items())]
    validate = patch.imported("sklearn.model_selection.cross_val_score", at)
    if subject is fit and not isinstance(search.receiver, ast.Name):
        patch.replace(reads[0][0], f"{validate}({', '.join(arguments)}).mean()")
        return
    [nested] = new_names(patch, NESTED, at, "nested_scores", until=[read for read, _ in reads])
    lines = [*explained(patch, NESTED), patch.call(f"{nested} = {validate}", arguments, at)]
    if ready:
        patch.insert_before(first, *lines, *([patch.code(fit)] if subject is fit else []))
    else:
        patch.insert_after(at, *lines)
    for read, _ in reads:
        patch.replace(read, f"{nested}.mean()")


def _handed(patch: Patch, node: ast.expr | None, call: ast.AST) -> ast.expr | None:
    """What the caller of a helper that fits the search calls one of its tables."""
    if node is None:
        return None
    scope = patch.program.statement(node).scope
    given = patch.program.given(node, call) if isinstance(node, ast.Name) else None
    if given is None and any(scope.home_of(n.id) is scope for n in patch.program.free_names(node)):
        raise Declined("the rows of the search are out of reach where its score is read")
    return given or node


def _validate_search(patch: Patch, search: FittedSearch, figure: Reported) -> None:
    """`cross_val_score(search.best_estimator_, ...)` becomes `cross_val_score(search, ...)`."""
    program, call = patch.program, figure.score.site.node
    known = isinstance(call, ast.Call) and last_name(call) in VALIDATES
    model = argument(call, 0, "estimator") if isinstance(call, ast.Call) and known else None
    name, at = _name(patch, search), program.statement(call)
    if not (model and isinstance(call, ast.Call) and name):
        raise Declined("the winner is scored by code that cannot take the search instead")
    fitted = program.statement(search.fit)
    later = [b for b in program.bindings(name, at) if b.statement.number > fitted.number]
    if later or not fitted.precedes(at):
        raise Declined("the search is out of reach where its winner is scored")
    if not _is_winner(patch, search, program.resolve(model)):
        raise Declined("the winner is changed before it is scored")
    if keyword(call, "params", "fit_params", "return_estimator") or argument(
        search.fit, 2, "groups"
    ):
        patch.doubt("the groups or fit parameters would have to be passed on to the search")
    if keyword(search.made[0], "scoring") and not keyword(call, "scoring"):
        default = "accuracy" if figure.score.train.classifier else "r2"
        patch.set_keywords(call, {"scoring": patch.quoted(default)})
    patch.replace(model, name)
    binding = program.binding(model.id, at) if isinstance(model, ast.Name) else None
    alone = binding and len(program.readers(binding)) == len(program.bound_by(binding.statement))
    if binding and alone and len(binding.statement.cell.body) > 1:
        patch.remove(binding.statement)


def _is_winner(patch: Patch, search: FittedSearch, model: ast.expr) -> bool:
    """Whether `model` is the search's own estimator, with nothing but the tuned settings added."""
    program, choose = patch.program, search.choose
    if last_name(model) == "best_estimator_":
        return True
    inner = argument(search.made[0], 0, "estimator")
    tuned = program.resolve(inner) if inner else None
    if not (isinstance(model, ast.Call) and isinstance(tuned, ast.Call)) or model.args:
        return False

    def is_tuned(given: ast.keyword) -> bool:
        held = (value for node in walk(given.value) for value in program.values(node))
        chosen = any(value is choose.search or list_marks(Choose, value.marks) for value in held)
        return chosen or given.arg in choose.grid or given.arg == "random_state"

    own = {given.arg: given.value for given in tuned.keywords}
    return same_code(tuned.func, model.func) and all(
        is_tuned(given) or same_code(given.value, own.get(given.arg)) for given in model.keywords
    )
