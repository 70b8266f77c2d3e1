"""How a sweep keeps its winner, and the code that scores that winner once more."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from leaklint.api import Choose, list_marks
from leaklint.rewrite import (
    Declined,
    Mention,
    Patch,
    Program,
    Statement,
    argument,
    keyword,
    last_name,
    literal,
    method_call,
    root_name,
    same_code,
    walk,
)

UNKNOWN_WINNER = "the winner's score is looked up in a way that cannot be swapped for a test score"
_HIGHEST = ("max", "amax", "nanmax", "argmax", "nanargmax")
_LOWEST = ("min", "amin", "nanmin", "argmin", "nanargmin")
_DRAWS = ("scatter", "plot", "annotate", "axhline", "ylim", "set_ylim", "text")

Loop = ast.For | ast.comprehension


@dataclass
class Winner:
    """`end` is the statement in the loops that keeps a candidate's `values`.

    After `after`, the `lines` find the winner, and `settings` then spell its loop variables. Its
    values belong in the names `kept`, or else in place of the `figures`.
    """

    after: Statement
    end: Statement
    loops: list[Loop]
    values: list[ast.expr]
    settings: dict[str, str] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    figures: list[ast.expr] = field(default_factory=list)
    scores: Mention | None = None
    """The list or dict of all candidates' scores."""
    extreme: str = "max"


def variables(loops: Sequence[Loop]) -> list[str]:
    return [n.id for loop in loops for n in walk(loop.target) if isinstance(n, ast.Name)]


def loops_between(at: Statement, end: Statement) -> list[Loop]:
    around = [loop.node for loop in end.loops if at.holds(loop)]
    if not all(isinstance(loop, ast.For) for loop in around):
        raise Declined("the candidates are tried by a `while` loop, which does not name them")
    return [loop for loop in around if isinstance(loop, ast.For)]


def best_so_far(program: Program, at: Statement, choice: Statement) -> Winner | None:
    """`if score > best: best, best_depth = score, depth`."""
    match choice.node:
        case ast.Assign([ast.Name(best)], ast.Call(ast.Name("max" | "min"), [one, other], [])):
            score = other if last_name(one) == best else one
            if at.holds(choice) and best in (last_name(one), last_name(other)):
                return Winner(at, choice, loops_between(at, choice), [score], kept=[best])
    if not (isinstance(choice.node, ast.If) and at.holds(choice)):
        return None
    winner = Winner(at, choice, loops_between(at, choice), [])
    names = variables(winner.loops)
    for line in map(program.statement, choice.node.body):
        for binding in program.bindings_in(line):
            value = program.assigned(binding)
            if value is None or binding.statement is not line:
                raise Declined(UNKNOWN_WINNER)
            if isinstance(value, ast.Name) and value.id in names:
                winner.settings[value.id] = binding.name
            elif _is_read_after(program, binding, at) and not _only_of(program, value, names, at):
                winner.kept.append(binding.name)
                winner.values.append(value)
            else:
                winner.settings |= _places(program, value, binding.name, names) | winner.settings
    return winner


def _is_read_after(program: Program, binding: Mention, at: Statement) -> bool:
    return any(not at.holds(reader.statement) for reader in program.readers(binding))


def _only_of(program: Program, value: ast.expr, names: Sequence[str], at: Statement) -> bool:
    """Whether a value, such as `(depth, leaves)`, depends on the loop by its variables alone."""
    calls = {last_name(node) for node in walk(value) if isinstance(node, ast.Call)}
    return calls <= {"dict", "list", "str", "copy"} and all(
        name.id in names
        or not any(
            at.holds(b.statement) for b in program.bindings(name.id, program.statement(name))
        )
        for name in program.free_names(value)
    )


def _places(program: Program, record: ast.expr, name: str, names: Sequence[str]) -> dict[str, str]:
    """Where the loop variables stand in a tuple or a dict that is kept as `name`."""
    single = program.prefers_single_quotes
    items = record.values if isinstance(record, ast.Dict) else getattr(record, "elts", [])
    keys = map(literal, record.keys) if isinstance(record, ast.Dict) else range(len(items))
    return {
        item.id: f"{name}[{key!r}]" if single else f"{name}[{key!r}]".replace("'", '"')
        for key, item in zip(keys, items, strict=True)
        if isinstance(item, ast.Name) and item.id in names and key is not None
    }


def collected(program: Program, at: Statement) -> Iterator[Winner]:
    """Each list, dict or array that gets one value for each candidate."""
    made = at.node.value if isinstance(at.node, ast.Assign) else None
    made = made.args[0] if last_name(made) == "array" and isinstance(made, ast.Call) else made
    if isinstance(made, ast.ListComp | ast.DictComp) and len(program.bound_by(at)) == 1:
        value = made.value if isinstance(made, ast.DictComp) else made.elt
        yield Winner(at, at, list(made.generators), [value], scores=program.bound_by(at)[0])
    for end in program.statements[at.number + 1 : at.last + 1]:
        match end.node:
            case (
                ast.Expr(ast.Call(ast.Attribute(ast.Name(id=name), "append"), [value]))
                | ast.Assign(targets=[ast.Subscript(value=ast.Name(id=name))], value=value)
            ):
                scores = program.binding(name, end)
                if scores and not at.holds(scores.statement) and end.scope is at.scope:
                    yield Winner(at, end, loops_between(at, end), [value], scores=scores)


def picked_from_list(program: Program, at: Statement, choice: ast.AST) -> Winner:
    """`max(scores)`, `scores[np.argmax(scores)]` or `max(results, key=...)` after the loop."""
    read = [name.id for name in program.free_names(choice)]
    found = [w for w in collected(program, at) if w.scores and w.scores.name in read]
    if len(found) != 1 or last_name(choice) not in (*_HIGHEST, *_LOWEST):
        raise Declined(UNKNOWN_WINNER)
    winner, pick = found[0], program.statement(choice)
    winner.extreme = "max" if last_name(choice) in _HIGHEST else "min"
    assert winner.scores
    record, names = winner.values[0], variables(winner.loops)
    if isinstance(record, ast.Tuple | ast.List | ast.Dict):
        match pick.node:
            case ast.Assign(targets=[target], value=value) if value is choice:
                winner.after, winner.kept = pick, [ast.unparse(target).strip("()")]
            case _:
                raise Declined(UNKNOWN_WINNER)
        if isinstance(target, ast.Tuple) and not isinstance(record, ast.Dict):
            pairs = [(ast.unparse(a), b) for a, b in zip(target.elts, record.elts, strict=False)]
            winner.settings = {
                b.id: a for a, b in pairs if isinstance(b, ast.Name) and b.id in names
            }
            rest = [(a, b) for a, b in pairs if not _only_of(program, b, names, at)]
            winner.kept, winner.values = [a for a, _ in rest], [b for _, b in rest]
        else:
            winner.settings = _places(program, record, winner.kept[0], names)
        return winner
    for reader in program.readers(winner.scores):
        if reader.statement.number > at.last:
            if program.mutates(reader.node):
                raise Declined(f"`{reader.name}` changes after the loop")
            winner.figures += filter(None, [_figure(program, reader.node, winner.extreme)])
    return winner


def _figure(program: Program, scores: ast.AST, extreme: str) -> ast.expr | None:
    """The expression around a load of all scores that gives the winner's."""
    outer = list(program.ancestors(scores))[:-1]
    statement = program.statement(scores).node
    if isinstance(statement, ast.Expr) and last_name(statement.value) in _DRAWS:
        return None
    if outer and isinstance(outer[0], ast.Subscript) and outer[0].value is scores:
        by_choice = any(
            last_name(node) in (*_HIGHEST, *_LOWEST)
            or any(list_marks(Choose, value.marks) for value in program.values(node))
            for node in walk(outer[0].slice)
        )
        return outer[0] if by_choice else None
    while outer and (
        isinstance(outer[0], ast.Attribute) or last_name(outer[0]) in ("values", "list", "array")
    ):
        outer.pop(0)
    if not (outer and isinstance(outer[0], ast.Call)):
        return None
    call, name = outer[0], last_name(outer[0])
    finds_place = len(outer) > 1 and (
        last_name(outer[1]) == "index" or isinstance(outer[1], ast.Compare)
    )
    plain = len(call.args) < 2 and not call.keywords and not name.startswith(("arg", "nanarg"))
    return (
        call
        if plain and not finds_place and name in (*_HIGHEST, *_LOWEST) and extreme in name
        else None
    )


def find_setting(
    patch: Patch, winner: Winner, names: Sequence[str], fresh: Callable[[str], str]
) -> None:
    """Fill in how the winner's value of each of these loop variables is spelled."""
    missing = [name for name in names if name not in winner.settings]
    if not missing:
        return
    program = patch.program
    if isinstance(winner.end.node, ast.If):
        last = program.statement(winner.end.node.body[0])
        winner.settings |= {name: fresh(f"best_{name}") for name in missing}
        patch.insert_before(last, *(f"{winner.settings[name]} = {name}" for name in missing))
        return
    if winner.scores is None and isinstance(winner.values[0], ast.Name):
        winner.settings = {name: fresh(f"best_{name}") for name in missing}
        stores = (f"\n{program.indent}{best} = {name}" for name, best in winner.settings.items())
        patch.insert_after(
            winner.end, f"if {winner.kept[0]} == {winner.values[0].id}:{''.join(stores)}"
        )
        return
    if winner.kept or winner.scores is None:
        raise Declined(f"the winner's `{missing[0]}` is not kept with its score")
    loop, scores = winner.loops[-1], winner.scores.name
    key, listed = _key(winner), candidates(patch, loop.iter)
    is_dict = key is not None and not _counts_up(loop, key)
    own = _own_pick(program, winner, listed, is_dict)
    table = method_call(listed, "items")
    pair = variables([loop]) if table and len(winner.loops) == 1 else []
    by_name = table is not None and len(pair) == 2 and last_name(key) == pair[0]
    if own and (by_name or len(variables(winner.loops)) == 1):
        winner.after, winner.settings = own.statement, {variables([loop])[0]: own.name}
    unknown = [name for name in variables(winner.loops) if name not in winner.settings]
    if not unknown:
        return
    winner.settings |= {name: fresh(f"best_{name}") for name in unknown}

    def spelled(node: ast.expr) -> str:
        loads = (n for n in walk(node) if isinstance(n, ast.Name) and n.id in winner.settings)
        return patch.code(node, {name: winner.settings[name.id] for name in loads}).strip("()")

    keys = variables([ast.comprehension(key, key, [], 0)]) if key and is_dict else []
    by_key = f"{winner.extreme}({scores}, key={scores}.get)"
    if table and by_name:
        name, value = (winner.settings[each] for each in pair)
        winner.lines = [f"{name} = {by_key}"] * (own is None)
        winner.lines.append(f"{value} = {patch.operand(table[0])}[{name}]")
        return
    plain = all(isinstance(item, ast.Name) for item in getattr(key, "elts", [key]))
    if key and plain and set(missing) <= set(keys):
        winner.lines = [f"{spelled(key)} = {by_key}"]
        return
    skips = (ast.Break, ast.Continue)
    whole = not loop.ifs if isinstance(loop, ast.comprehension) else winner.end.node in loop.body
    if len(winner.loops) > 1 or not whole or any(isinstance(n, skips) for n in walk(loop)):
        raise Declined("the scores do not line up with one list of candidates")
    if any(
        program.mutates(r.node) and r.statement is not winner.end
        for r in program.readers(winner.scores)
    ):
        raise Declined(f"`{scores}` is also filled elsewhere")
    start = program.assigned(winner.scores)
    if is_dict:
        position = f"list({scores}).index({by_key})"
    elif isinstance(start, ast.List | ast.ListComp) and not getattr(start, "elts", None):
        position = f"{scores}.index({winner.extreme}({scores}))"
    elif last_name(start) in ("zeros", "empty", "array"):
        position = f"{scores}.arg{winner.extreme}()"
    else:
        raise Declined("the scores do not line up with one list of candidates")
    target = loop.target
    match target, listed:
        case ast.Tuple([counter, element]), ast.Call(ast.Name("enumerate"), [inner], []):
            if last_name(counter) not in names:
                target, listed = element, candidates(patch, inner)
    winner.lines = [f"{spelled(target)} = {indexable(patch, listed)}[{position}]"]


def indexable(patch: Patch, listed: ast.expr) -> str:
    made = patch.program.resolve(listed)
    plain = isinstance(made, ast.List | ast.Tuple) or last_name(made).endswith(("range", "space"))
    return patch.code(listed) if plain else f"list({patch.code(listed)})"


def _key(winner: Winner) -> ast.expr | None:
    match winner.end.node:
        case (
            ast.Assign(targets=[ast.Subscript(slice=key)]) | ast.Assign(value=ast.DictComp(key=key))
        ):
            return key
    return None


def _counts_up(loop: Loop, key: ast.expr) -> bool:
    """Whether `key` is 0, 1, 2 and so on, as `k - 1` is over `range(1, n)`."""
    over = loop.iter
    if not isinstance(over, ast.Call):
        return False
    if last_name(over) == "enumerate" and isinstance(loop.target, ast.Tuple):
        return same_code(key, loop.target.elts[0]) and len(over.args) + len(over.keywords) == 1
    shifted = isinstance(key, ast.BinOp) and isinstance(key.op, ast.Sub)
    return (
        last_name(over) == "range"
        and len(over.args) == 2
        and isinstance(key, ast.BinOp)
        and shifted
        and same_code(key.left, loop.target)
        and same_code(key.right, over.args[0])
    )


def candidates(patch: Patch, over: ast.expr) -> ast.expr:
    """The candidates, if they can be gone through a second time."""
    over = over.args[0] if isinstance(over, ast.Call) and last_name(over) == "tqdm" else over
    made = patch.program.resolve(over)
    used_up = isinstance(made, ast.GeneratorExp) or last_name(made) in ("zip", "product", "map")
    drawn = any(word in ast.unparse(over) for word in ("random.", "rng.", "Sampler("))
    if drawn or (used_up and made is not over):
        raise Declined("the candidates cannot be listed a second time")
    return over


def _own_pick(program: Program, winner: Winner, listed: ast.expr, is_dict: bool) -> Mention | None:
    """The user's `best_k = ks[np.argmax(scores)]`, if it comes before each figure."""
    assert winner.scores
    for reader in program.readers(winner.scores):
        at, bound = reader.statement, program.bound_by(reader.statement)
        made = program.assigned(bound[0]) if len(bound) == 1 else None
        if is_dict and isinstance(made, ast.Call) and isinstance(_key(winner), ast.Name):
            picks = last_name(made) == winner.extreme and same_code(argument(made, 0), reader.node)
            picks = (
                picks
                and bool(keyword(made, "key"))
                and last_name(_key(winner)) == variables(winner.loops)[0]
            )
        else:
            picks = isinstance(made, ast.Subscript) and same_code(made.value, listed)
            picks = picks and winner.extreme in ast.unparse(at.node).partition("[")[2]
        first = all(at.precedes(program.statement(figure)) for figure in winner.figures)
        if picks and first and winner.after.precedes(at):
            return bound[0]
    return None


def needed_for(
    program: Program, at: Statement, winner: Winner, fit: Statement | None
) -> list[Statement]:
    """The statements of one pass that the winner's values depend on."""
    needed = {name.id for value in winner.values for name in program.free_names(value)}
    chosen: list[Statement] = []
    line = winner.end
    while line is not at and line.outer:
        for earlier in map(program.statement, reversed(line.block[: line.block.index(line.node)])):
            bound = {binding.name for binding in program.bindings_in(earlier)}
            if bound & needed or _acts_on(program, earlier, needed) or (fit and earlier.holds(fit)):
                chosen.insert(0, earlier)
                needed.update(name.id for name in program.free_names(earlier.node))
        line = line.outer
    if winner.scores and winner.scores.name in needed:
        raise Declined("a candidate depends on the ones before it")
    for root in (*winner.values, *(statement.node for statement in chosen)):
        for name in program.free_names(root):
            here = program.statement(name)
            bindings = program.bindings(name.id, here)
            changes = any(at.holds(b.statement) for b in bindings) and not all(
                at.holds(b.statement) for b in bindings
            )
            outside = not any(at.holds(binding.statement) for binding in bindings)
            grows = outside and any(
                at.holds(load.statement) and program.mutates(load.node)
                for load in program.loads(name.id, here)
            )
            if at is not winner.end and (changes or grows):
                raise Declined(f"`{name.id}` carries something from one candidate to the next")
    return chosen


def _acts_on(program: Program, statement: Statement, names: set[str]) -> bool:
    for inner in program.statements[statement.number : statement.last + 1]:
        call = inner.node.value if isinstance(inner.node, ast.Expr) else None
        receiver = root_name(call) if method_call(call, last_name(call)) else None
        if receiver and receiver.id in names and program.values(receiver):
            return True
        if any(n.id in names and program.mutates(n) for n in program.loads_in(inner)):
            return True
    return False
