"""What may go wrong in later code once a step has learned from fewer rows."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile

from leaklint.api import Description, Learn, Origin, Prediction, Score, Statistic, Trace, list_marks
from leaklint.rewrite import (
    Declined,
    Patch,
    Program,
    Statement,
    argument,
    column_names,
    constant,
    keyword,
    last_name,
    literal,
    parts,
    spreads,
    strings,
    walk,
)
from leaklint_rules.queries.evaluations import Evaluation

_NEED_A_RANGE = frozenset(
    {"log", "log1p", "log2", "log10", "sqrt", "cbrt", "power", "pow", "boxcox", "boxcox1p"}
    | {"arcsin", "arccos", "logit", "cut", "digitize", "bincount", "take"}
)
_NEED_POSITIVES = ("MultinomialNB", "ComplementNB", "chi2", "NMF", "AdditiveChi2Sampler")
_SELECTORS = ("Select", "RFE", "Threshold", "Sequential")
_OWN_WIDTH = (
    *("Vectorizer", "Threshold", "FromModel", "RFECV", "Fpr", "Fdr", "Fwe", "Discretizer"),
    *("Tokenizer", "Embedding"),
)
_LOOKED_UP = (
    *("vocabulary_", "idf_", "get_feature_names", "get_feature_names_out", "word_index"),
    *("components_", "explained_variance_", "explained_variance_ratio_"),
)


def check(
    patch: Patch,
    learns: Iterable[Learn],
    evaluations: Iterable[Evaluation],
    affected: Callable[[Statement], bool] = lambda _: True,
) -> None:
    """Decline if the `affected` code counts on what all the rows gave, or mend the step."""
    program = patch.program
    labels = frozenset().union(*(evaluation.target_names for evaluation in evaluations))
    for learn in learns:
        steps = list(parts(learn.step))
        kinds = [step.kind for step in steps]
        uses = (use for use in _uses(program, learn) if affected(program.statement(use)))
        extreme = learn.statistic in (Statistic.MINIMUM, Statistic.MAXIMUM)
        ranged = extreme or "MinMaxScaler" in kinds or last_name(learn.site.node) == "minmax_scale"
        picks = learn.statistic == Statistic.CORRELATION or any(
            word in kind for kind in kinds for word in _SELECTORS
        )
        sized = any(map(_has_own_width, steps))
        every = kinds == ["PCA"] and not steps[0].params.keys() & {"n_components", "0"}
        found = (
            list(uses) if ranged or picks or sized or every or program.mentions("reshape") else []
        )
        _regrouping(program, found)
        counting = (_counts_on_width(program, use, learn) for use in found if every)
        if any(node and _named_width(program, node) for node in counting):
            raise Declined("`PCA()` gives no more components than rows, and each one has a name")
        if ranged:
            _range(patch, found, steps)
        if sized:
            _look_ups(program, learn, affected)
            _width(patch, learn, found)
        if picks or sized:
            _selection(program, found, labels)
        for step in steps:
            allow_new_categories(patch, step)
        if learn.by is not None:
            _own_label(learn, evaluations)


def _readers(trace: Trace) -> dict[Learn, list[ast.Name]]:
    """The names that hold something made from each step's result."""
    found: defaultdict[Learn, list[ast.Name]] = defaultdict(list)
    seen: dict[int, list[Learn]] = {}
    program = trace.remember(Program)
    for name, values in trace.held.items():
        for value in values if program.has(name) else ():
            if id(value) not in seen:
                # A model's output has a range and a width of its own.
                output = any(isinstance(mark, Prediction | Score) for mark in value.marks)
                seen[id(value)] = [] if output else list_marks(Learn, value.marks)
            for learn in seen[id(value)]:
                found[learn].append(name)
    return found


def _uses(program: Program, learn: Learn) -> Iterator[ast.expr]:
    """The step itself, and the later loads of what came of it, but for other columns."""
    assert isinstance(learn.site.node, ast.expr)
    yield learn.site.node
    for name in dict.fromkeys(program.trace.remember(_readers).get(learn, ())):
        parent = program.parent(name)
        keys = column_names(program, parent.slice) if isinstance(parent, ast.Subscript) else None
        tables = program.tables(name)
        if not (keys and tables) or any(learn in t.marks_of(k) for t in tables for k in keys):
            yield name


def _regrouping(program: Program, uses: Sequence[ast.expr]) -> None:
    """After `X.reshape(-1, 80, X.shape[-1])`, a row's number stands for 80 rows."""
    for node in (outer for use in uses for outer in program.ancestors(use)):
        match node:
            case ast.Call(args=[first, steps, ast.Subscript(ast.Attribute(attr="shape"))]):
                unknown = ast.unparse(first) == "-1"
                if last_name(node) == "reshape" and unknown and literal(steps) != 1:
                    raise Declined(f"line {node.lineno} joins several rows into one sample")


def _scored(trace: Trace) -> set[ast.AST]:
    return {fact.site.node for fact in (*trace.all(Prediction), *trace.all(Score))}


def _around(program: Program, use: ast.expr) -> Iterator[ast.AST]:
    """The code that works on a use, until a model turns it into something else."""
    scored = program.trace.remember(_scored)
    return takewhile(lambda node: node not in scored, program.ancestors(use))


def _range(patch: Patch, uses: Sequence[ast.expr], steps: list[Description]) -> None:
    program = patch.program
    outer = (node for use in uses for node in _around(program, use))
    if not any(map(_needs_a_range, outer)) and not any(map(program.mentions, _NEED_POSITIVES)):
        return
    made = steps[0].site.node if len(steps) == 1 and steps[0].site else None
    if steps and steps[0].param("clip") is True:
        return
    # What is scaled back is a target, and a clipped one would flatter the score.
    if last_name(made) != "MinMaxScaler" or program.mentions("inverse_transform"):
        raise Declined("a held-out value may lie beyond the training rows' range")
    _set(patch, made, "clip", "True")


def allow_new_categories(patch: Patch, step: Description) -> None:
    """Feature-engine's encoders leave a gap for a category that they have not seen, unless told."""
    made = step.site.node if step.site else None
    if step.param("handle_unknown") in ("error", "return_nan") and "Encoder" in step.kind:
        raise Declined("the encoder is set to refuse a category that it has not seen")
    if (
        not (isinstance(made, ast.Call) and patch.program.has(made))
        or step.param("unseen") == "encode"
    ):
        return
    if patch.origin(made.func).startswith("feature_engine.encod"):
        if step.kind in ("MeanEncoder", "OrdinalEncoder", "CountFrequencyEncoder"):
            _set(patch, made, "unseen", patch.quoted("encode"))
        elif step.kind in ("WoEEncoder", "DecisionTreeEncoder", "PRatioEncoder"):
            raise Declined("the encoder has no value for a category that it has not seen")


def _set(patch: Patch, made: ast.AST | None, name: str, text: str, *, first: bool = False) -> None:
    """Give a step a setting, which may be its `first` argument, also where its text is copied."""
    if not isinstance(made, ast.Call) or spreads(made):
        raise Declined("the arguments of the step are not written out")
    given = [*map(patch.code, made.args[first:])]
    given += [patch.code(k) for k in made.keywords if k.arg != name]
    patch.amend(made, f"{patch.code(made.func)}({', '.join([*given, f'{name}={text}'])})")


def _needs_a_range(node: ast.AST) -> bool:
    match node:
        case ast.BinOp(op=ast.Pow(), right=power):
            return not isinstance(literal(power), int)
        case ast.Call(args=[function, *_]) if last_name(node) in ("apply", "map", "applymap"):
            return any(_needs_a_range(n) or last_name(n) in _NEED_A_RANGE for n in walk(function))
        case ast.Call():
            words = [literal(n) for n in walk(node)]
            return last_name(node) in _NEED_A_RANGE or "box-cox" in words
    return False


def _has_own_width(step: Description) -> bool:
    """Whether the rows decide how many columns a step gives."""
    if step.kind.endswith("PCA"):
        return not isinstance(step.param("n_components", "0"), int) and bool(
            step.params.keys() & {"n_components", "0"}
        )
    return step.kind.endswith(_OWN_WIDTH)


def _look_ups(program: Program, learn: Learn, affected: Callable[[Statement], bool]) -> None:
    for name, values in program.trace.held.items():
        read = program.parent(name)
        if learn.step in values and last_name(read) in _LOOKED_UP:
            for node in _through_names(program, read):
                outer = [
                    a for a in program.ancestors(node) if _is_look_up(a, node, last_name(read))
                ]
                if outer and affected(program.statement(node)):
                    raise Declined(
                        f"line {name.lineno} looks up what a fit on fewer rows may not have"
                    )


def _width(patch: Patch, learn: Learn, uses: Sequence[ast.expr]) -> None:
    program, step = patch.program, learn.step
    counting = list(filter(None, (_counts_on_width(program, use, learn) for use in uses)))
    # A list with a name for each component tells how many there were.
    widths = set(filter(None, (_named_width(program, node) for node in counting)))
    if step and step.site and step.kind.endswith("PCA") and len(widths) == 1:
        _set(patch, step.site.node, "n_components", str(*widths), first=True)
        return
    if counting:
        line = counting[0].lineno
        raise Declined(f"line {line} counts on columns that a fit on fewer rows may not give")
    for word in ("input_dim", "input_shape", "in_features"):
        given = (n for s in program.statements if program.mentions(word) for n in walk(s.node))
        for node in given:
            sized = isinstance(node, ast.keyword) and node.arg == word
            if sized and not any(isinstance(n, ast.Name) for n in walk(node)):
                raise Declined(
                    "a network's width is typed in, and a fit on fewer rows may change it"
                )


def _through_names(program: Program, node: ast.AST | None) -> list[ast.AST]:
    assert node is not None
    bound = program.bound_by(program.statement(node))
    return [node, *(reader.node for binding in bound for reader in program.readers(binding))]


def _named_width(program: Program, node: ast.expr) -> int | None:
    """How many columns `DataFrame(table, columns=names)` names, if it is given a whole table."""
    names = keyword(node, "columns") if isinstance(node, ast.Call) else None
    if not (names and isinstance(node, ast.Call)) or isinstance(argument(node, 0), ast.Subscript):
        return None
    match program.resolve(names.value):
        case ast.List(elts=items) if strings(program.resolve(names.value)):
            return len(items)
        case ast.ListComp(generators=[ast.comprehension(iter=ast.Call() as counts, ifs=[])]):
            ends = [n for given in counts.args if isinstance(n := constant(program, given), int)]
            if last_name(counts) == "range" and len(ends) == len(counts.args):
                return len(range(*ends))
    return None


def _is_typed_count(node: ast.AST) -> bool:
    """`range(1, 10)`, which is drawn or listed beside one figure for each column."""
    if not (isinstance(node, ast.Call) and last_name(node) in ("range", "arange")):
        return False
    return not any(isinstance(n, ast.Name) for a in node.args for n in walk(a))


def _is_look_up(node: ast.AST, load: ast.AST, attribute: str) -> bool:
    if isinstance(node, ast.Subscript):
        by_word = attribute in ("vocabulary_", "word_index") and node.value is load
        typed = isinstance(node.slice, ast.Constant | ast.UnaryOp)
        return by_word or (typed and ast.unparse(node.slice) not in ("0", "-1"))
    if isinstance(node, ast.Call) and any(map(_is_typed_count, walk(node))):
        return True
    return isinstance(node, ast.Call) and last_name(node) == "index"


def _counts_on_width(program: Program, use: ast.expr, learn: Learn) -> ast.expr | None:
    """The node that names or numbers the columns of a step's result."""
    if isinstance(use, ast.Name) and not program.tables(use):
        return None
    for node in _around(program, use):
        match node:
            case ast.Call() if last_name(node) == "DataFrame" and (k := keyword(node, "columns")):
                values = (v for n in program.free_names(k.value) for v in program.values(n))
                sized = any(last_name(n) == "shape" for n in walk(program.resolve(k.value)))
                if not (sized or any(v is learn.step or learn in v.marks for v in values)):
                    return node
            case ast.Call(args=[_, *sizes]) if last_name(node) == "reshape":
                if any(isinstance(size := literal(n), int) and size > 1 for n in sizes):
                    return node
            case ast.Subscript(slice=ast.Tuple(elts=[_, column])):
                counted = isinstance(column, ast.Name) and program.statement(node).loops
                number = literal(column)
                if counted or (isinstance(number, int) and number > 0):
                    return node
            case ast.Assign(targets=[ast.Subscript() as target]) if use is learn.site.node:
                return target
            case ast.Attribute(attr="columns", ctx=ast.Store()):
                return node
    return None


def _selection(program: Program, uses: Sequence[ast.expr], labels: frozenset[str]) -> None:
    """Other rows may pick other columns, so none of them may be asked for by name."""
    for use in uses:
        parent, tables = program.parent(use), program.tables(use)
        keys = column_names(program, parent.slice) if isinstance(parent, ast.Subscript) else None
        if isinstance(parent, ast.Subscript) and keys and isinstance(parent.ctx, ast.Load):
            picked = any(not table.exact and not table.series for table in tables)
            if picked and not labels.issuperset(keys):
                raise Declined(f"line {parent.lineno} names a column that may no longer be picked")


def _own_label(learn: Learn, evaluations: Iterable[Evaluation]) -> None:
    """Leaving one out takes a row's own target from its group's total, which then lacks it."""
    for evaluation in evaluations:
        for marks in evaluation.columns if evaluation.training.exact else ():
            own = (o for o in list_marks(Origin, marks) if not o.via and not (o.first or o.last))
            if learn in marks and any(map(evaluation.is_target, own)):
                raise Declined("the feature also reads each row's own target")
