"""Recognises the code that applies one learned step, or that only changes a table's container."""

from __future__ import annotations

import ast
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Literal

from leaklint.api import Description, Learn, LearnKind, Resample, Trace, ValueKind
from leaklint.rewrite import (
    Program,
    Statement,
    argument,
    keyword,
    last_name,
    literal,
    method_call,
    parts,
    same_code,
    spreads,
)

StageKind = Literal["step", "sampler", "fill", "formula", "encoding", "dense", "frame", "array"]

STRATEGIES = {"mean": "mean", "median": "median", "mode": "most_frequent"}
SCALING_FUNCTIONS = {
    "scale": "StandardScaler",
    "zscore": "StandardScaler",
    "minmax_scale": "MinMaxScaler",
    "maxabs_scale": "MaxAbsScaler",
    "robust_scale": "RobustScaler",
    "power_transform": "PowerTransformer",
    "quantile_transform": "QuantileTransformer",
}
_ONLY_FIT = frozenset(
    {"TSNE", "MDS", "ClassicalMDS", "SpectralEmbedding", "NearestNeighbors", "Tokenizer"}
    | {"DBSCAN", "HDBSCAN", "OPTICS", "SpectralClustering", "AgglomerativeClustering"}
)


@dataclass(frozen=True, eq=False)
class Stage:
    """`node` makes a new table from `source`.

    `step` is the user's own object. Where there is none, `made` names the class that does the same.
    `statistic` is the method that a fill calls. `helpers` serve this stage alone.
    """

    kind: StageKind
    node: ast.expr | ast.stmt
    source: ast.expr
    facts: tuple[Learn | Resample, ...] = ()
    step: ast.expr | None = None
    target: ast.expr | None = None
    made: str = ""
    statistic: str = ""
    helpers: tuple[Statement, ...] = ()
    columns: ast.expr | None = None
    """For a stage that overwrites some columns of `source`: one name, or a list of them."""
    names: tuple[str, ...] | None = None
    """Those columns, where they are known."""
    category: str = ""
    """The column whose values an encoding stands for."""

    @property
    def class_name(self) -> str:
        step = self.facts[0].step if self.facts else None
        if isinstance(self.step, ast.Call):
            return last_name(self.step)
        return step.kind if step else self.made.rpartition(".")[2]


def _facts_by_node(trace: Trace) -> dict[ast.AST, list[Learn | Resample]]:
    found: defaultdict[ast.AST, list[Learn | Resample]] = defaultdict(list)
    facts: list[Learn | Resample] = [*trace.all(Learn), *trace.all(Resample)]
    for fact in facts:
        found[fact.site.node].append(fact)
    return found


def facts_at(program: Program, *nodes: ast.AST) -> tuple[Learn | Resample, ...]:
    known = program.trace.remember(_facts_by_node)
    return tuple(fact for node in nodes for fact in known.get(node, ()))


def transforms_new_rows(program: Program, step: ast.expr, call: ast.Call) -> bool:
    """Whether a step, fitted on some rows, can be trusted with others.

    An encoder raises on a category that it has not met, and some embeddings have no `transform`.
    """
    facts = facts_at(program, call)
    held = program.described(step)
    known = len(held) == len(program.values(step)) and all(
        value.category in (ValueKind.STEP, ValueKind.COMPOSITE) for value in held
    )
    inside = [part for value in program.values(step) for part in parts(value)]
    inside += [fact.step for fact in facts if fact.step]
    return (
        known
        and all(
            isinstance(f, Learn) and f.kind in (LearnKind.STEP, LearnKind.TARGET_ENCODER)
            for f in facts
        )
        and all(part.kind not in _ONLY_FIT for part in inside)
        and not any(part.guessed or _takes_a_square(part) for part in inside)
        and (bool(facts) or bool(inside) or last_name(step) in _STATELESS)
    )


def _takes_a_square(step: Description) -> bool:
    """Whether a step is given a kernel or distances, whose columns are rows too."""
    return step.kind == "KernelCenterer" or step.param("kernel", "metric") == "precomputed"


def why_only_fit(step: Description | None) -> str:
    if step and step.kind in _ONLY_FIT:
        return f"`{step.kind}` has no `transform` for rows that it was not fitted on"
    if step and _takes_a_square(step):
        return f"`{step.kind}` needs a square matrix, which some of the rows are not"
    return "it is not known that this step can transform rows that it was not fitted on"


_STATELESS = ("PolynomialFeatures", "Normalizer", "Binarizer", "HashingVectorizer")


def whole_stage(program: Program, node: ast.expr) -> Stage | None:
    """The stage that `node` is, if it works on all of a table."""
    return (
        _applied_step(program, node)
        or _sampler(program, node)
        or fill(program, node)
        or _formula(program, node)
        or _container(node)
    )


def _applied_step(program: Program, node: ast.expr) -> Stage | None:
    applied = method_call(node, "fit_transform", "transform")
    if applied is None or (source := argument(applied[1], 0, "X", "raw_documents")) is None:
        return None
    step, fit = applied
    helpers: tuple[Statement, ...] = ()
    if last_name(fit) == "transform":
        found = _fit_of(program, step)
        if found is None:
            return None
        step, fit = found
        fitted_on = argument(fit, 0, "X", "raw_documents")
        here, there = program.statement(node), program.statement(fit)
        if not (fitted_on and same_code(fitted_on, source)):
            return None
        if there is not here:
            if not program.means_the_same(fitted_on, here):
                return None
            helpers = (there,)
    target = argument(fit, 1, "y")
    plain = len(fit.args) + len(fit.keywords) == 1 + bool(target) and not spreads(fit)
    if not (plain and isinstance(step, ast.Name | ast.Call)):
        return None
    if not transforms_new_rows(program, step, fit):
        return None
    return Stage("step", node, source, facts_at(program, fit), step, target, helpers=helpers)


def _fit_of(program: Program, step: ast.expr) -> tuple[ast.expr, ast.Call] | None:
    """The step and the `fit` call behind `step.transform(...)`."""
    if not isinstance(step, ast.Name):
        return method_call(step, "fit")
    at = program.statement(step)
    binding = program.binding(step.id, at)
    if binding is None:
        return None
    fits = [
        found
        for reader in program.readers(binding)
        if reader.statement.number < at.number
        if (attribute := program.parent(reader.node))
        if (found := method_call(program.parent(attribute), "fit", "fit_transform", "partial_fit"))
    ]
    if not fits:
        return method_call(program.assigned(binding), "fit")
    statement = program.statement(fits[-1][1])
    alone = isinstance(statement.node, ast.Expr) and statement.node.value is fits[-1][1]
    return (
        fits[-1] if alone and last_name(fits[-1][1]) == "fit" and statement.precedes(at) else None
    )


def _sampler(program: Program, node: ast.expr) -> Stage | None:
    found = method_call(node, "fit_resample", "fit_sample")
    if found is None or not isinstance(found[0], ast.Name | ast.Call):
        return None
    step, call = found
    source, target = argument(call, 0, "X"), argument(call, 1, "y")
    facts = facts_at(program, call)
    if not (source and target and facts) or any(isinstance(fact, Learn) for fact in facts):
        return None
    return Stage("sampler", node, source, facts, step, target)


def fill_value(program: Program, value: ast.expr | None, source: ast.expr) -> Stage | None:
    """A fill of `source` with its own mean, median or mode, which may have been named before."""
    if value is None:
        return None
    written = program.resolve(value)
    helpers = () if written is value else (program.statement(written),)
    statistic = written
    if isinstance(written, ast.Subscript) and literal(written.slice) == 0:
        statistic = written.value
        if isinstance(statistic, ast.Attribute) and statistic.attr in ("iloc", "values"):
            statistic = statistic.value
    found = method_call(statistic, *STRATEGIES)
    if not found or (last_name(statistic) == "mode") == (statistic is written):
        return None
    subject, call = found
    if call.args or call.keywords or not same_code(subject, source):
        return None
    if helpers and not program.means_the_same(subject, program.statement(source)):
        return None
    return Stage(
        "fill",
        written,
        source,
        facts_at(program, call),
        made="sklearn.impute.SimpleImputer",
        statistic=last_name(call),
        helpers=helpers,
    )


def fill(program: Program, node: ast.expr, *, in_place: bool = False) -> Stage | None:
    found = method_call(node, "fillna")
    if found is None:
        return None
    source, call = found
    asked = keyword(call, "inplace")
    if (asked is not None and literal(asked.value) is True) != in_place:
        return None
    if len(call.args) + len(call.keywords) != 1 + bool(asked):
        return None
    stage = fill_value(program, argument(call, 0, "value"), source)
    return stage and replace(stage, node=node)


def function_step(call: ast.Call) -> str:
    """The class that does what a function such as `scale` does, and takes the same settings."""
    name = SCALING_FUNCTIONS.get(last_name(call))
    own = any(given.arg in ("axis", "ddof", "nan_policy", "X", None) for given in call.keywords)
    return f"sklearn.preprocessing.{name}" if name and not own else ""


def _formula(program: Program, node: ast.expr) -> Stage | None:
    """A z-score or a min-max scaling, by hand or by a function."""
    made, source, calls = "", None, [node]
    match node:
        case ast.Call(args=[table]) if function_step(node):
            made, source = SCALING_FUNCTIONS[last_name(node)], table
        case ast.BinOp(ast.BinOp(table, ast.Sub(), centre), ast.Div(), width):
            ends = [width.left, width.right] if isinstance(width, ast.BinOp) else [width]
            subtracts = not isinstance(width, ast.BinOp) or isinstance(width.op, ast.Sub)
            calls = [centre, *ends]
            if subtracts and all(_is_statistic_of(call, table) for call in calls):
                made, source = _FORMULAS.get(tuple(map(last_name, calls)), ""), table
    if not (made and source and (facts := facts_at(program, *calls))):
        return None
    return Stage("formula", node, source, facts, made=f"sklearn.preprocessing.{made}")


_FORMULAS: dict[tuple[str, ...], str] = {
    ("mean", "std"): "StandardScaler",
    ("min", "max", "min"): "MinMaxScaler",
}


def _is_statistic_of(node: ast.expr, table: ast.expr) -> bool:
    found = method_call(node, "mean", "std", "min", "max")
    if found is None or not same_code(found[0], table):
        return False
    return literal(argument(found[1], 0, "axis") or ast.Constant(0)) == 0


def _container(node: ast.expr) -> Stage | None:
    match node:
        case ast.Call(func=ast.Attribute(value=source, attr="toarray"), args=[], keywords=[]):
            return Stage("dense", node, source)
        case ast.Call(func=ast.Attribute(value=source, attr="to_numpy"), args=[], keywords=[]):
            return Stage("array", node, source)
        case ast.Attribute(value=source, attr="values"):
            return Stage("array", node, source)
        case ast.Call() if last_name(node) == "DataFrame" and len(node.args) <= 1:
            given = argument(node, 0, "data")
            if given and all(k.arg in ("data", "columns", "index") for k in node.keywords):
                return Stage("frame", node, given)
    return None
