"""LL104: apply to the held-out rows what was learned from the training rows."""

from __future__ import annotations

import ast
from functools import partial

from leaklint.api import Finding, Fix, Learn, LearnKind, Trace, list_marks, shares
from leaklint.rewrite import (
    Declined,
    Patch,
    argument,
    build_fix,
    last_name,
    method_call,
    root_name,
    same_code,
)
from leaklint_rules.queries.learning import Leak
from leaklint_rules.rewrites.naming import step_word


def rewrite(trace: Trace, finding: Finding) -> Fix:
    leak = finding.evidence
    assert isinstance(leak, Leak)
    what = "`transform`" if leak.learn.step else "what was learned from the training rows"
    return build_fix(trace, f"Use {what} on the held-out rows", partial(_reuse, leak=leak))


def _reuse(patch: Patch, leak: Leak) -> None:
    named: dict[ast.AST, str] = {}
    for learn in {learn.site.node: learn for learn in leak.learns}.values():
        visits = [other for other in patch.trace.all(Learn) if other.site.node is learn.site.node]
        if any(other.rows != learn.rows for other in visits):
            raise Declined("the same code also runs on other rows, which need their own fit")
        if learn.kind == LearnKind.CATEGORIES:
            raise Declined("the held-out rows may have a category that the encoder has not seen")
        twin = _twin(patch, learn, leak)
        if learn.step:
            _reuse_step(patch, learn, twin)
        else:
            _reuse_statistic(patch, learn, twin, named)


def _twin(patch: Patch, learn: Learn, leak: Leak) -> Learn:
    """The fit that did for the training rows what `learn` does for the held-out ones."""
    evaluation = leak.evaluation
    reached = [x for x in list_marks(Learn, evaluation.training.marks) if _kind(x) == _kind(learn)]
    # The training features may have passed through a network, or not have been followed at all.
    fits = [x for x in patch.trace.all(Learn) if shares(x.rows, evaluation.training.rows)]
    alike = [
        other
        for other in reached or fits
        if other.order < learn.order and not shares(other.rows, evaluation.held_out.rows)
        if (other.what, other.by, _kind(other)) == (learn.what, learn.by, _kind(learn))
        if learn.step or _differs_only_in_rows(other, learn)
    ]
    same = [other for other in alike if learn.step and other.step is learn.step]
    found = {other.site.node: other for other in same[-1:] or alike}
    if len(found) != 1:
        raise Declined("no one earlier fit on the training rows matches this one")
    twin = next(iter(found.values()))
    if twin.data.columns.keys() != learn.data.columns.keys():
        raise Declined("the training rows had other columns when they were fitted")
    later = (o for o in patch.trace.all(Learn) if twin.order < o.order < learn.order)
    if twin.step and any(other.step is twin.step for other in later):
        raise Declined(f"`{twin.name}` is fitted on other rows in between")
    return twin


def _kind(learn: Learn) -> str:
    return learn.step.kind if learn.step else ""


def _differs_only_in_rows(a: Learn, b: Learn) -> bool:
    """Whether two statistics are the same code, but for the table that they start from."""
    words = []
    for node in (a.site.node, b.site.node):
        table = root_name(node)
        if table is None:
            return False
        words.append(ast.dump(node).replace(f"id={table.id!r}", ""))
    return words[0] == words[1]


def _reuse_step(patch: Patch, learn: Learn, twin: Learn) -> None:
    program = patch.program
    second = method_call(learn.site.node, "fit", "fit_transform")
    first = method_call(twin.site.node, "fit", "fit_transform")
    if not (first and second) or _kind(learn) in ("TSNE", "MDS", "SpectralEmbedding"):
        raise Declined("this step has no `transform` for new rows")
    (trained, training_call), (step, call) = first, second
    at = program.statement(call)
    name = patch.code(step)
    if learn.step is not twin.step:
        name = _name_of_trained(patch, trained, training_call, step)
    if last_name(call) == "fit_transform":
        table = argument(call, 0, "X", "raw_documents")
        if table is None:
            raise Declined("the arguments of the fit are not written out")
        if len(call.args) == 1 and not call.keywords and learn.step is twin.step:
            patch.rename_method(call, "transform")
        else:
            patch.replace(call, f"{name}.transform({patch.code(table)})")
    elif isinstance(at.node, ast.Expr) and at.node.value is call and learn.step is twin.step:
        patch.remove(at)
    elif isinstance(at.node, ast.Expr) and at.node.value is call:
        patch.replace(call, f"{patch.code(step)} = {name}")
    else:
        patch.replace(call, name)


def _name_of_trained(patch: Patch, trained: ast.expr, call: ast.Call, second: ast.expr) -> str:
    """A name for the training rows' step, where the held-out rows were given one of their own."""
    program = patch.program
    first, at = program.statement(call), program.statement(second)
    if not same_code(program.resolve(trained), program.resolve(second)):
        raise Declined("the two steps are not set up alike")
    if not first.precedes(at) or program.is_deferred(call):
        raise Declined("the step that was fitted on the training rows is out of reach here")
    if isinstance(second, ast.Name) and (binding := program.binding(second.id, at)):
        alone = [reader.node for reader in program.readers(binding)] == [second]
        if alone and program.assigned(binding) and isinstance(at.node, ast.Assign):
            patch.remove(binding.statement)
        elif not isinstance(at.node, ast.Expr):
            raise Declined(f"`{second.id}` is used again, and would be left unfitted")
    if isinstance(trained, ast.Call):
        name = patch.fresh(step_word(last_name(trained)))
        patch.insert_before(first, f"{name} = {patch.code(trained)}", above_comments=False)
        patch.replace(trained, name)
        return name
    if not program.means_the_same(trained, at):
        raise Declined(f"`{patch.code(trained)}` is another step by then")
    return patch.code(trained)


def _reuse_statistic(patch: Patch, learn: Learn, twin: Learn, named: dict[ast.AST, str]) -> None:
    program = patch.program
    node, source = learn.site.node, twin.site.node
    assert isinstance(node, ast.expr) and isinstance(source, ast.expr)
    if learn.by is not None or not method_call(node, *_REDUCTIONS):
        raise Declined("the held-out rows may hold values that the training rows lack")
    first, at = program.statement(source), program.statement(node)
    if not first.precedes(at) or first.loops != at.loops or program.is_deferred(source):
        raise Declined("the training rows' value is out of reach here")
    table = root_name(source)
    others = [name for name in program.free_names(source) if name is not table]
    if not all(program.means_the_same(name, at) for name in others if program.table(name) is None):
        raise Declined("the training rows' value is out of reach here")
    if source not in named:
        stored = first.node.targets[0] if isinstance(first.node, ast.Assign) else None
        binding = program.binding(stored.id, at) if isinstance(stored, ast.Name) else None
        if binding and program.assigned(binding) is source:
            named[source] = binding.name
        else:
            # The training rows are often changed by their own statistic, so it is taken before.
            named[source] = patch.fresh(f"train_{last_name(source)}")
            text = f"{named[source]} = {patch.code(source)}"
            patch.insert_before(first, text, above_comments=False)
            patch.replace(source, named[source])
    patch.replace(node, named[source])


_REDUCTIONS = ("mean", "median", "mode", "std", "var", "min", "max", "quantile")
