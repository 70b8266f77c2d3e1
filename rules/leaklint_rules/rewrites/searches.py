"""Keeps a search, and the code that reads it, working once its model has become a pipeline."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field

from leaklint.rewrite import (
    Declined,
    Mention,
    Patch,
    Program,
    argument,
    is_dict,
    keyword,
    last_name,
    literal,
    method_call,
    same_code,
    spreads,
)
from leaklint_rules.rewrites.readers import describe

SEARCHES = ("GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV")

MODEL = "model"
"""The name of the last step of a search's new pipeline."""

_RESULTS = ("mean_", "std_", "rank_", "split")
PREDICTS = ("predict", "predict_proba", "predict_log_proba", "decision_function", "score")
_UNAFFECTED = ("best_score_", "best_index_", "n_splits_", "refit_time_", "classes_", "scorer_")
_REPEATABLE = ("Scaler", "SimpleImputer", "Vectorizer", "PowerTransformer", "VarianceThreshold")


@dataclass(frozen=True)
class SearchCalls:
    """The call that makes a search, the one that fits it, and the other loads of its names."""

    made: ast.Call
    fit: ast.Call
    readers: tuple[Mention, ...]


def search_behind(program: Program, fit: ast.Call) -> SearchCalls:
    found = method_call(fit, "fit")
    made = program.resolve(found[0]) if found else None
    if not (found and isinstance(made, ast.Call) and last_name(made) in SEARCHES):
        raise Declined("the folds are made inside a tool that the rewrite does not know")
    if spreads(made) or spreads(fit):
        raise Declined("the arguments of the search are not written out")
    readers = []
    for node in (made, fit):
        statement = program.statement(node)
        for binding in program.bound_by(statement):
            if program.assigned(binding) is node:
                readers += [r for r in program.readers(binding) if r.node is not found[0]]
    return SearchCalls(made, fit, tuple(readers))


@dataclass
class Mended:
    """What `adapt` did. With `nested`, the code now counts on the model being one last step."""

    freed: list[ast.AST] = field(default_factory=list)
    """Loads of a step that are no longer there."""
    nested: bool = False


@dataclass(frozen=True)
class NewSteps:
    """What is put before the model. It `repeats` if a fit on all rows gives the user's table."""

    repeats: bool
    only_resample: bool = False
    only_step: ast.expr | None = None


def repeatable(kind: str) -> bool:
    return kind.endswith(_REPEATABLE)


def adapt(patch: Patch, search: SearchCalls, steps: NewSteps) -> Mended:
    """Mend the code that reads the search."""
    program, mended = patch.program, Mended()
    if any(given.arg not in ("X", "y", "groups") for given in search.fit.keywords):
        raise Declined("the fit parameters, such as an `eval_set`, would skip the pipeline's steps")
    outer = program.parent(search.fit)
    if not isinstance(outer, ast.Expr | ast.Assign) or keyword(search.made, "resource"):
        raise Declined("the search's result is used in a way that a pipeline would change")
    for reader in search.readers:
        read = program.parent(reader.node)
        name = read.attr if isinstance(read, ast.Attribute) else ""
        outer = program.parent(read) if read else None
        key = outer.slice if isinstance(outer, ast.Subscript) else None
        of_scores = name == "cv_results_" and str(literal(key)).startswith(_RESULTS)
        shown = is_shown(
            program, outer if literal(key) == "params" else read if name else reader.node
        )
        if name in _UNAFFECTED or of_scores or shown:
            continue
        if name in PREDICTS and isinstance(outer, ast.Call) and isinstance(reader.node, ast.Name):
            _predict(patch, search, steps, reader.node, outer, mended)
            continue
        mended.nested = True
        bare = f"{{key.removeprefix({patch.quoted(MODEL + '__')}): value for key, value in "
        if name == "cv_results_" and literal(key) == "params" and isinstance(outer, ast.expr):
            patch.amend(outer, f"[{bare}tried.items()}} for tried in {patch.code(outer)}]")
        elif name == "cv_results_" and key and str(literal(key)).startswith("param_"):
            patch.insert_within(key, len("'param_"), f"{MODEL}__")
        elif name == "best_params_" and key and isinstance(literal(key), str):
            patch.insert_within(key, 1, f"{MODEL}__")
        elif name == "best_params_" and isinstance(read, ast.Attribute):
            patch.amend(read, f"{bare}{patch.code(read)}.items()}}")
        elif name == "best_estimator_" and isinstance(read, ast.Attribute) and steps.repeats:
            patch.amend(read, f"{patch.code(read)}[-1]")
        else:
            what = f"{reader.name}.{name}" if name else reader.name
            raise Declined(f"`{what}` on {describe(reader)} would mean the pipeline, not the model")
    return mended


def reads_last_step(program: Program, search: SearchCalls) -> bool:
    """Whether the code asks a search for nothing that one more step at the front would change."""
    for reader in search.readers:
        read = program.parent(reader.node)
        outer = program.parent(read) if read else None
        last = isinstance(outer, ast.Subscript) and ast.unparse(outer.slice) == "-1"
        kept = last_name(read) in (*_UNAFFECTED, "best_params_", "cv_results_")
        if not (kept or (last_name(read) == "best_estimator_" and last)):
            return False
    return True


def is_shown(program: Program, node: ast.AST | None) -> bool:
    """Whether a value is only printed or displayed."""
    if node is None or not isinstance(program.statement(node).node, ast.Expr):
        return False
    texts = (ast.Expr, ast.Tuple, ast.BinOp, ast.JoinedStr, ast.FormattedValue)
    return all(
        isinstance(outer, texts)
        or (
            isinstance(outer, ast.Call)
            and last_name(outer) in ("print", "display", "format", "str")
        )
        for outer in program.ancestors(node)
    )


def _predict(
    patch: Patch,
    search: SearchCalls,
    steps: NewSteps,
    name: ast.Name,
    call: ast.Call,
    mended: Mended,
) -> None:
    """A search now transforms what it predicts on, so the rows must not be transformed twice."""
    if steps.only_resample:
        return
    rows = argument(call, 0, "X")
    applied = method_call(rows, "transform")
    if rows and applied and len(applied[1].args) == 1 and same_code(applied[0], steps.only_step):
        patch.replace(rows, patch.code(applied[1].args[0]))
        mended.freed.append(applied[0])
    elif not steps.repeats or (last_name(call) == "score" and keyword(search.made, "scoring")):
        raise Declined(f"`{name.id}` is later given rows that are already transformed")
    else:
        patch.amend(name, f"{name.id}.best_estimator_[-1]")
        mended.nested = True


def prefix_grid(patch: Patch, search: SearchCalls) -> None:
    program = patch.program
    given = argument(search.made, 1, "param_grid", "param_distributions")
    grid = program.resolve(given) if given else None
    shared = False
    if isinstance(given, ast.Name):
        binding = program.binding(given.id, program.statement(given))
        own = binding is not None and program.assigned(binding) is grid
        shared = not (binding and own) or len(program.readers(binding)) > 1
    tables = grid.elts if isinstance(grid, ast.List) else [grid]
    if given and (shared or _keys(grid) is None) and is_dict(program, given):
        key = f"{patch.quoted(MODEL + '__')} + key"
        patch.replace(given, f"{{{key}: values for key, values in {patch.code(given)}.items()}}")
        return
    for table in tables:
        keys = None if shared else _keys(table)
        if keys is None:
            raise Declined("the keys of the grid are not written out, so they cannot be prefixed")
        for node in keys:
            text = patch.code(node)
            opening = 0 if isinstance(node, ast.keyword) else 1
            if text[opening : opening + 1] in ("'", '"') or text[0].isalpha() == bool(opening):
                raise Declined("the keys of the grid are not plain strings")
            patch.insert_within(node, opening, f"{MODEL}__")


def _keys(grid: ast.expr | None) -> list[ast.expr | ast.keyword] | None:
    if isinstance(grid, ast.Dict):
        keys = [key for key in grid.keys if key and isinstance(literal(key), str)]
        return list(keys) if len(keys) == len(grid.keys) else None
    if (
        isinstance(grid, ast.Call)
        and last_name(grid) == "dict"
        and not (grid.args or spreads(grid))
    ):
        return list(grid.keywords)
    return None
