"""LL301: report the score of the search itself, cross-validated on outer folds."""

from __future__ import annotations

import ast
from functools import partial

from leaklint.api import Finding, Fix, ScoreKind, Trace, ValueKind
from leaklint.rewrite import (
    Declined,
    Patch,
    argument,
    build_fix,
    constant,
    keyword,
    last_name,
    literal,
    same_code,
)
from leaklint_rules.queries.tuning import Reported
from leaklint_rules.rewrites import searches, sweeps

_VALIDATE = "sklearn.model_selection.cross_val_score"


def rewrite(trace: Trace, finding: Finding) -> Fix:
    figure = finding.evidence
    assert isinstance(figure, Reported)
    if figure.choose and figure.choose.search:
        return build_fix(trace, "Cross-validate the search itself", partial(_nest, figure=figure))
    title = "Choose on validation rows, and score the winner once"
    return build_fix(trace, title, partial(sweeps.choose_on_validation, figure=figure))


def _nest(patch: Patch, figure: Reported) -> None:
    program, fit = patch.program, figure.chosen_at.node
    if not isinstance(fit, ast.Call):
        raise Declined("the search is not fitted by a plain call")
    search = searches.search_behind(program, fit)
    _check(patch, search)
    if figure.score.kind == ScoreKind.FOLDS:
        _validate_search(patch, search, figure)
    elif figure.score.kind == ScoreKind.SEARCH:
        _replace_best_score(patch, search, figure)
    else:
        raise Declined("the search was fitted on the rows that are then scored as a test")


def _check(patch: Patch, search: searches.SearchCalls) -> None:
    program, made = patch.program, search.made
    refit, scoring = argument(made, None, "refit"), argument(made, None, "scoring")
    several = scoring and isinstance(program.resolve(scoring), ast.Dict | ast.List | ast.Tuple)
    if several or (refit and literal(refit) is not True) or len(made.args) > 3:
        raise Declined("the search has no one refitted model and score")
    if any(given.arg not in ("X", "y", "groups") for given in search.fit.keywords):
        raise Declined("the search has fit parameters, which would not be cut with the outer folds")
    cv = argument(made, None, "cv")
    folds = program.resolve(cv) if cv else None
    counted = cv is None or isinstance(constant(program, cv), int) or ast.unparse(cv) == "None"
    splitter = isinstance(folds, ast.Call) and ".model_selection." in patch.origin(folds.func)
    held = {value.category for value in program.described(cv)}
    number = cv and bool(held) and held <= {ValueKind.SCALAR, ValueKind.CONSTANT}
    if not (counted or number or splitter) or last_name(folds) in ("PredefinedSplit", "split"):
        raise Declined("the search is given a list of folds, which cannot be nested")


def _name(patch: Patch, search: searches.SearchCalls) -> ast.expr | str:
    """The search, as the code can name it after the fit."""
    program = patch.program
    assert isinstance(search.fit.func, ast.Attribute)
    if isinstance(search.fit.func.value, ast.Name):
        return search.fit.func.value.id
    statement = program.statement(search.fit)
    bound = [b.name for b in program.bound_by(statement) if program.assigned(b) is search.fit]
    return bound[0] if bound else search.made


def _groups(patch: Patch, search: searches.SearchCalls) -> list[str]:
    """The outer folds and the search inside them both need the groups."""
    given = argument(search.fit, 2, "groups")
    if given is None:
        return []
    groups = patch.code(given)
    return [f"groups={groups}", f"params={{{patch.quoted('groups')}: {groups}}}"]


def _replace_best_score(patch: Patch, search: searches.SearchCalls, figure: Reported) -> None:
    program, fit = patch.program, search.fit
    at, cv = program.statement(fit), argument(search.made, None, "cv")
    reads = [program.parent(reader.node) for reader in search.readers] + [program.parent(fit)]
    scores = [r for r in reads if isinstance(r, ast.Attribute) and r.attr == "best_score_"]
    fits = [r for r in reads if isinstance(r, ast.Attribute) and r.attr == "fit"]
    if not scores:
        raise Declined(
            "the figure comes from the search's table of results, not from `best_score_`"
        )
    given = [node for node in (argument(fit, 0, "X"), argument(fit, 1, "y")) if node]
    name = _name(patch, search)
    if cv and not program.means_the_same(cv, at):
        raise Declined("the search's folds are out of reach where it is fitted")
    arguments = [name if isinstance(name, str) else patch.code(name), *map(patch.code, given)]
    arguments += [*([f"cv={patch.code(cv)}"] if cv else []), *_groups(patch, search)]
    validate = patch.imported(_VALIDATE, at)
    if scores == [program.parent(fit)] and not search.readers and not isinstance(name, str):
        patch.replace(scores[0], f"{validate}({', '.join(arguments)}).mean()")
        return
    if fits or program.is_deferred(fit) or not isinstance(at.node, ast.Expr | ast.Assign):
        raise Declined("the search is fitted more than once")
    rebound = {binding.name for binding in program.bound_by(at)}
    if any(n.id in rebound for node in given for n in program.free_names(node)):
        raise Declined("the rows of the search are overwritten as it is fitted")
    nested = patch.fresh("nested_scores")
    comment = "# The search runs again inside each fold, so no row both tunes and grades it."
    line = patch.call(f"{nested} = {validate}", arguments, at)
    if scores == [program.parent(fit)]:
        patch.insert_before(at, comment, line, above_comments=False)
        patch.insert_before(at, patch.code(fit), above_comments=False)
    else:
        patch.insert_after(at, comment, line)
    for score in scores:
        if score is not program.parent(fit) and not at.precedes(program.statement(score)):
            raise Declined("`best_score_` is read where the search may not have been fitted")
        patch.replace(score, f"{nested}.mean()")


def _validate_search(patch: Patch, search: searches.SearchCalls, figure: Reported) -> None:
    """`cross_val_score(search.best_estimator_, ...)` becomes `cross_val_score(search, ...)`."""
    program, call = patch.program, figure.score.site.node
    known = isinstance(call, ast.Call) and last_name(call) in ("cross_val_score", "cross_validate")
    model = argument(call, 0, "estimator") if isinstance(call, ast.Call) and known else None
    name = _name(patch, search)
    if not (model and isinstance(call, ast.Call) and isinstance(name, str)):
        raise Declined("the winner is scored by code that cannot take the search instead")
    made, at = program.resolve(model), program.statement(call)
    source = made
    if isinstance(made, ast.Call) and len(made.keywords) == 1 and not made.args:
        inner = argument(search.made, 0, "estimator")
        tuned = program.resolve(inner) if inner else None
        alike = isinstance(tuned, ast.Call) and same_code(tuned.func, made.func)
        source = (
            program.resolve(made.keywords[0].value) if alike and not made.keywords[0].arg else made
        )
    reader = source.value if isinstance(source, ast.Attribute) else None
    if not (reader and last_name(reader) == name and program.means_the_same(reader, at)):
        raise Declined("the winner is changed before it is scored")
    if keyword(call, "params", "fit_params", "return_estimator") or _groups(patch, search):
        patch.doubt("the groups or fit parameters would have to be passed on to the search")
    if keyword(search.made, "scoring") and not keyword(call, "scoring"):
        patch.doubt("the search would be graded by its own `scoring`, not by the model's")
    patch.replace(model, name)
    binding = program.binding(model.id, at) if isinstance(model, ast.Name) else None
    if (
        binding
        and len(program.readers(binding)) == 1
        and len(program.bound_by(binding.statement)) == 1
    ):
        patch.remove(binding.statement)
