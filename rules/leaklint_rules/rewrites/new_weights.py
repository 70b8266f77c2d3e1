"""LL203: a model whose training adds up is built anew for each split."""

from __future__ import annotations

import ast

from leaklint.api import Score, Train, ValueKind
from leaklint.rewrite import (
    Declined,
    Mention,
    Patch,
    Program,
    Statement,
    last_name,
    root_name,
    walk,
)

_NETWORKS = ("keras", "tensorflow", "torch", "transformers", "timm")
_LOOKS = ("summary", "print", "display", "plot_model", "count_params")
_WHY = "# Each split starts from new weights, or the model would have met its held-out rows."


def build_in_loop(patch: Patch, score: Score) -> None:
    program, train = patch.program, score.train
    loop, model = _loop_and_model(patch, train)
    assert isinstance(loop.node, ast.For)
    first = program.statement(loop.node.body[0])
    if isinstance(model.node, ast.arg):
        if not train.composable:
            raise Declined("the model is built by the caller, so the loop cannot build it again")
        clone = patch.imported("sklearn.base.clone", loop)
        patch.insert_before(first, _WHY, f"{model.name} = {clone}({model.name})")
        return
    building = _building(patch, model, loop)
    fits = {site.node for fit in patch.trace.all(Train) for site in program.path(fit.site)}
    if any(node in fits for statement in building for node in walk(statement.node)):
        raise Declined("the model is trained before the loop too")
    made = {binding.name for statement in building for binding in program.bindings_in(statement)}
    for name in (name for statement in building for name in program.free_names(statement.node)):
        if name.id not in made and not program.means_the_same(name, first):
            raise Declined(f"`{name.id}` has another value inside the loop")
    # The original stays for code that looks at the model first, and so that no cell is emptied.
    stays = any(
        reader.statement.scope is loop.scope and reader.statement.number < loop.number
        for statement in building
        for binding in program.bindings_in(statement)
        for reader in program.readers(binding)
        if not any(other.holds(reader.statement) for other in building)
    ) or any(statement.cell is not loop.cell for statement in building)
    lines = []
    for statement in building:
        lines += [*([] if stays else patch.remove(statement)), patch.code(statement.node)]
    patch.insert_before(first, _WHY, *lines)


def _loop_and_model(patch: Patch, train: Train) -> tuple[Statement, Mention]:
    """The loop over the splits, and the binding of the model outside it."""
    program = patch.program
    made = {site.statement for site in program.path(train.model.site)} if train.model.site else ()
    for loop in (
        x for site in program.path(train.site) for x in program.statement(site.node).loops
    ):
        names = program.free_names(loop.node)
        sides = (
            side for name in names for data in program.tables(name) for side in data.rows.sides
        )
        if not (isinstance(loop.node, ast.For) and any(s.cut in train.kept_across for s in sides)):
            continue
        for name in names:
            binding = program.binding(name.id, program.statement(name))
            held = any(value.key == train.model.key for value in program.described(name))
            built = program.assigned(binding) and binding and binding.statement.node in made
            if binding and (held or built) and not loop.holds(binding.statement):
                return loop, binding
    raise Declined("the model has no name of its own in the loop over the splits")


def _building(patch: Patch, model: Mention, loop: Statement) -> list[Statement]:
    """The statements before the loop that make the model, its layers and its optimiser."""
    program = patch.program
    found: set[Statement] = set()
    waiting, seen = [model], {model}
    while waiting:
        binding = waiting.pop()
        users = (r.statement for r in program.readers(binding) if r.statement.number < loop.number)
        for statement in (binding.statement, *users):
            if statement.scope is not loop.scope and statement is not binding.statement:
                if binding is model or statement.scope.owner in _called_in(program, loop):
                    continue
                raise Declined(f"`{binding.name}` holds weights that the models would share")
            while statement.outer and not statement.outer.holds(loop):
                statement = statement.outer
            if statement in found or _only_looks(statement):
                continue
            if not statement.precedes(loop) or isinstance(statement.node, ast.FunctionDef):
                raise Declined("the model is built in another function than the loop")
            found.add(statement)
            parts = _parts(patch, statement.node)
            more = [b for b in (*program.bindings_in(statement), *parts) if b not in seen]
            seen.update(more)
            waiting += more
    return sorted(found, key=lambda statement: statement.number)


def _called_in(program: Program, loop: Statement) -> list[Statement | None]:
    return [program.helper(call) for call in walk(loop.node) if isinstance(call, ast.Call)]


def _only_looks(statement: Statement) -> bool:
    node = statement.node
    if isinstance(node, ast.Assign):
        return last_name(node.value) in ("sum", "len", *_LOOKS)
    return isinstance(node, ast.Expr) and (
        not isinstance(node.value, ast.Call) or last_name(node.value) in _LOOKS
    )


def _parts(patch: Patch, node: ast.AST) -> list[Mention]:
    """The layers and optimisers that some code, or a function that it calls, takes from outside."""
    program = patch.program
    helpers = [program.helper(call) for call in walk(node) if isinstance(call, ast.Call)]
    found = []
    for root in (node, *(helper.node for helper in helpers if helper)):
        for name in program.free_names(root):
            at = program.statement(name)
            if root is node or at.scope.home_of(name.id) is not at.scope:
                found += [
                    b for b in program.bindings(name.id, at) if _holds_weights(patch, b, name)
                ]
    return found


def _holds_weights(patch: Patch, binding: Mention, load: ast.Name) -> bool:
    program: Program = patch.program
    made = program.assigned(binding)
    plain = (ValueKind.CONSTANT, ValueKind.SAMPLES)
    if made is None or any(value.category in plain for value in program.described(load)):
        return False
    if any(value.is_estimator for value in program.described(load)):
        return True
    roots = (root_name(call) for call in walk(made) if isinstance(call, ast.Call))
    from_library = any(root and patch.origin(root).startswith(_NETWORKS) for root in roots)
    return from_library and last_name(made) != "device" and not program.table(load)
