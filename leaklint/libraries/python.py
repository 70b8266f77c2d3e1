"""Python's built-in functions and the parts of its standard library that data passes through."""

from __future__ import annotations

import ast
import copy

from leaklint.interpreter import formulas
from leaklint.interpreter.classes import Class, Instance
from leaklint.interpreter.collecting import RandomNumber
from leaklint.interpreter.core import (
    NONE,
    Call,
    Const,
    Handler,
    Scalar,
    Table,
    Value,
    is_table,
    key_of,
)
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.functions import Function, Native, Partial, Reference
from leaklint.interpreter.library import Library, takes
from leaklint.interpreter.lists import LIST, Seq, pair
from leaklint.interpreter.values import Slice, copied, join, made_from, text_of
from leaklint.libraries import numpy, strings
from leaklint.libraries.common import each, first_argument, nothing, shows, summary
from leaklint.libraries.roles import choices, contests, figures, spreads
from leaklint.libraries.settings import by_name, records
from leaklint.libraries.storage import streams
from leaklint.libraries.tables import cells, files, labels, methods, row_sets, statistics, time
from leaklint.libraries.tables.positions import Range, Recent, listed_row_numbers
from leaklint.libraries.tables.types import changing_rows
from leaklint.trace.data import Varies
from leaklint.trace.facts import Choose, Learn, Score
from leaklint.trace.kinds import RowEffect
from leaklint.trace.marks import Marks, has_mark, outside_row, remove_marks, select_marks


def _length(call: Call) -> Value:
    value = first_argument(call)
    if isinstance(value, Seq) and value.closed and not call.run.repeats:
        return Const(len(value.items))
    if isinstance(value, Table) or (isinstance(value, Seq) and value.holds_rows):
        return methods.size(call.run.rows_in(value)).marked(select_marks(Score, value.marks))
    return Scalar(select_marks(Choose, value.own), ("length", key_of(value)))


def _listed(call: Call) -> Value:
    value = first_argument(call)
    if call.name == "set" and (numbers := listed_row_numbers(value)):
        return Table(numbers._replace(frame=False, type=LIST))
    if is_table(value) and (value.data.series or not value.data.frame):
        return (
            Table(value.data._replace(frame=False, type=LIST))
            if call.name != "set"
            else Seq((), Scalar())
        )
    if isinstance(value, Seq):
        return value.like(value.items)
    if value is NONE:
        return Seq().made_in(call.run)
    return Seq(*value.elements(call.run)).marked(value.own)


def _difference(call: Call) -> Value:
    others = row_sets.difference(call.run, call.receiver or NONE, first_argument(call))
    return others or labels.without_elements(call)


def _slice(call: Call) -> Value:
    if len(call.args) < 2:
        return Slice(None, call.get(0), None)
    return Slice(call.get(0), call.get(1), call.get(2))


def _named_tuple(call: Call) -> Value:
    given = call.get(1, "field_names") or NONE
    names = [text_of(name) for name in given.children() or [given]]
    cls = Class(text_of(first_argument(call)), {}, [Reference("typing.NamedTuple")])
    cls.fields = dict.fromkeys(" ".join(names).replace(",", " ").split())
    return cls


def _dict(call: Call) -> Value:
    result = Dict()
    result.loops = len(call.run.loops)
    first = call.get(0)
    if is_table(first) and first.data.frame and not first.data.series:
        # Its columns by name, which is all that the analysis knows of a frame anyway.
        return Table(first.data)
    if isinstance(first, Seq):
        for entry in first.children():
            result.put(*entry.unpack(call.run, 2))
        result.own = first.own
    elif first:
        result.update(first)
    result.update(Dict((Const(name), value) for name, value in call.kwargs.items()))
    if call.spread:
        result.update(call.spread)
    return result


def _default_dict(call: Call) -> Value:
    result = Dict()
    result.loops = len(call.run.loops)
    result.more = call.run.call(call.args[0]) if call.args else None
    return result


def _deque(call: Call) -> Value:
    bounded = call.get(1, "maxlen") and not (call.get(0) or NONE).children()
    return Recent().made_in(call.run) if bounded else _listed(call)


def _zip(call: Call) -> Value:
    columns = [value.elements(call.run) for value in call.args]
    starred = call.node is not None and any(isinstance(a, ast.Starred) for a in call.node.args)
    if starred and len(columns) == 1 and columns[0].known:
        # `zip(*rows)`: the one row that stands for all of them gives a list for each field.
        return Seq(Seq((), field) for field in columns[0].known)
    closed = [len(known) for known, more in columns if more is None]
    if closed:
        for value in call.args:
            if type(value) is Seq:
                value.spell_out(min(closed))
        columns = [value.elements(call.run) for value in call.args]
        rows = (
            pair(*(known[n] if n < len(known) else more or NONE for known, more in columns))
            for n in range(min(closed))
        )
        return Seq(rows)
    row = pair(*(join([*known, more or NONE]) for known, more in columns))
    return Seq((), row).in_step_with(call.args)


def _product(call: Call) -> Value:
    columns = (value.elements(call.run) for value in call.args)
    return Seq((), pair(*(join([*known, *([more] if more else ())]) for known, more in columns)))


def _enumerate(call: Call) -> Value:
    known, more = first_argument(call).elements(call.run)
    start = call.const("start")
    numbered = (
        pair(Const(n + start) if isinstance(start, int) else Scalar(), v)
        for n, v in enumerate(known)
    )
    count = formulas.counter(Const(0), Const(1), formulas.Passes())
    count.slides = False
    if is_table(more) and more.data.single and start == 0:
        count.numbers = more.data.rows
    return Seq(numbered, more and pair(count, more)).in_step_with(call.args[:1])


def _map(call: Call) -> Value:
    if len(call.args) < 2:
        return Scalar()
    run, function = call.run, call.args[0]
    known, more = call.args[1].elements(run)
    mapped = Seq([run.call(function, value) for value in known], more and run.call(function, more))
    return mapped.in_step_with(call.args[1:])


def _filter(call: Call) -> Value:
    kept = Seq(*(call.get(1) or NONE).elements(call.run))
    kept.sure = False
    return kept


def _next(call: Call) -> Value:
    return first_argument(call).unpack(call.run, 1)[0]


def _any_element(call: Call) -> Value:
    pool = first_argument(call)
    of_rows = isinstance(pool, Seq) and pool.more and not pool.items
    return pool.item(call.run, Scalar()) if of_rows else call.run.unknown_call(call)


def _key_marks(call: Call, value: Value) -> Marks:
    """What an ordering goes by: the elements, or what `key=` makes of them."""
    key = call.get("key")
    if isinstance(key, Function | Partial):
        with call.run.sweeping() as varies:
            candidate = join(value.children()) if value.children() else Scalar()
            return call.run.call(key, candidate.marked(varies)).marks
    return key.marks if key else value.marks


def _extreme(call: Call) -> Value:
    value = call.args[0] if len(call.args) == 1 else Seq(call.args)
    marks = _key_marks(call, value)
    rivals = (
        call.args
        if choices.keeps_best(call)
        else figures.collected_over_rounds(call.args[0] if call.args else NONE)
    )
    marks = marks.union(*(figures.compete(call.run, each) for each in rivals))
    if not has_mark(Score, marks):
        if len(call.args) == 1 and not call.kwargs:
            return _STATISTIC(call)
        return cells.function(call)
    chosen = choices.pick(call, marks)
    known, more = value.elements(call.run)
    best = join([*known, *([more] if more else ())])
    return (Scalar(best.marks) if isinstance(best, Table) else best).marked(chosen)


def _sorted(call: Call) -> Value:
    result = _listed(call)
    rivals = figures.collected_over_rounds(first_argument(call))
    marks = _key_marks(call, first_argument(call))
    marks = marks.union(*(figures.compete(call.run, each) for each in rivals))
    if isinstance(result, Seq) and has_mark((Score, Learn), marks):
        result, marks = Seq((), join(result.children())), statistics.ranking(call, marks)
        return result.marked(
            choices.rank(call, marks) | remove_marks((Score, Varies), outside_row(marks))
        )
    return result


def _number(call: Call) -> Value:
    value = first_argument(call)
    if (
        isinstance(value, Const)
        and isinstance(value.value, int | float)
        and len(call.args) == 1
        and call.name == "int"
        and abs(value.value) < 1e15
    ):
        return made_from(Const(int(value.value), value.own), value)
    if isinstance(value, Scalar) and (value.size or value.slides) and call.name == "int":
        return value
    return cells.function(call)


def _deep_copy(call: Call) -> Value:
    value = copied(first_argument(call))
    if isinstance(value, Instance) and value.base:
        value.base = copied(value.base)
    if isinstance(value, Seq):
        value.items = [copy.copy(i) if isinstance(i, Seq) else copied(i) for i in value.items]
    return value


def _counter(call: Call) -> Value:
    value = first_argument(call)
    data = (
        value.as_data()
        if is_table(value) or (isinstance(value, Seq) and value.holds_rows)
        else None
    )
    return (
        statistics.value_counts(call.as_method(Table(data.vector(data.marks, data.name))))
        if data
        else _dict(call)
    )


def _set_attribute(call: Call) -> Value:
    if isinstance(name := call.const(1), str) and len(call.args) == 3:
        call.args[0].set_attribute(call.run, name, call.args[2])
    return NONE


def _combinations(call: Call) -> Value:
    return Seq((), _filter(call.with_args(NONE, first_argument(call))))


def _parse_date(call: Call) -> Value:
    return time.to_dates(call.to(None)) if call.args else Scalar()


_STATISTIC = takes("data as table", statistics.of_argument)

BUILTINS = Library(
    packages=("builtins",),
    calls={
        **each("print display", shows),
        "len": _length,
        "slice": _slice,
        **each("range xrange", Range),
        **each("list tuple set frozenset", _listed),
        "reversed": changing_rows(RowEffect.REORDERED, _listed),
        "dict": _dict,
        "zip": _zip,
        "enumerate": takes("iterable, start=0", _enumerate),
        "map": _map,
        "filter": _filter,
        "iter": first_argument,
        "open": streams.open_file,
        "next": _next,
        **each("min max", _extreme),
        "sorted": changing_rows(RowEffect.REORDERED, _sorted),
        "sum": _STATISTIC,
        **each("int float abs round pow bool", _number),
        **each("str repr", strings.as_text),
        **each("any all format", summary),
        **each("isinstance type callable id input get_ipython", nothing),
        "getattr": by_name.get_attribute,
        "hasattr": by_name.has_attribute,
        "vars": records.as_mapping,
        "globals": by_name.global_names,
        "eval": by_name.evaluate_name,
        "setattr": _set_attribute,
    },
    list_methods={"union": labels.with_elements, "difference": _difference},
    # A cell of a table may be a string, and a `Counter` is a table of counts.
    table_methods={"split": cells.split_text, "most_common": methods.most_common},
    scalar_methods={
        "format": strings.format_text,
        "join": strings.join_text,
        **each(
            "lower upper strip lstrip rstrip split startswith endswith replace", strings.text_method
        ),
    },
)

_STANDARD: dict[str, Handler] = {
    **each("copy.copy deepcopy", _deep_copy),
    "partial": lambda call: Partial(first_argument(call), call.args[1:], call.kwargs),
    **each("OrderedDict SimpleNamespace", _dict),
    "deque": _deque,
    "defaultdict": _default_dict,
    "namedtuple": _named_tuple,
    **each("Counter FreqDist", _counter),
    **each("combinations permutations", _combinations),
    "product": _product,
    **each(
        "pickle.load cPickle.load joblib.load dill.load",
        takes("file|fp|filename as path", files.reader(frame=None)),
    ),
    **each(
        "pickle.dump cPickle.dump json.dump joblib.dump dill.dump",
        takes("obj|value as value, file|fp|filename as path", files.save),
    ),
    **each("pickle.loads dill.loads", takes("data|str as path", files.from_bytes)),
    **each("pickle.dumps dill.dumps", lambda call: files.Pickled(first_argument(call))),
    **each("statistics.mean fmean statistics.median statistics.mode stdev variance", _STATISTIC),
    **contests.as_functions("operator.gt operator.ge operator.lt operator.le", summary),
    "math.sqrt": lambda call: spreads.square_root(call.marks),
    "random.shuffle": takes("x", numpy.shuffle_in_place),
    **each(
        "random.random random.uniform random.randint random.randrange", lambda call: RandomNumber()
    ),
    "random.choice": _any_element,
    "random.sample": takes("population as pool, k as size", numpy.choice),
    **each("strptime fromisoformat fromtimestamp parser.parse", _parse_date),
    **each("datetime.datetime datetime.date timedelta", summary),
    **each("pprint display", shows),
    **each("tqdm tqdm_notebook track progress_bar", first_argument),
    "trange": Range,
    "typing.cast": takes("typ, val", lambda call: call.get("val") or NONE),
    "delayed": first_argument,
    "Parallel": lambda call: Native(_listed),
}

STANDARD = Library(
    packages=(
        *("copy", "functools", "collections", "itertools", "pickle", "json", "statistics", "math"),
        *(
            "random",
            "datetime",
            "pprint",
            "types",
            "typing",
            "operator",
            "re",
            "time",
        ),
        *(
            "joblib",
            "nltk",
            "dill",
            "cPickle",
            "dateutil",
            "tqdm",
            "IPython",
            "rich",
            "logging",
            "warnings",
            "gc",
        ),
    ),
    calls=_STANDARD,
    fallback=lambda dotted: cells.function if dotted.startswith(("math.", "re.")) else None,
)
