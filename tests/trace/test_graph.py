"""The trace is plain data: it cannot be changed, it has edges, and it can be stored."""

import dataclasses

import pytest

from cases import FIXTURES, load, name_of, traced
from leaklint.api import Container, GuessKind, Learn, RowEffect, Score, SortKey, Split, Train
from leaklint.check.findings import run_rules
from leaklint.trace.storage import from_json, to_json
from leaklint_rules import RULES
from scratch import LEAKY, LOAD

CODES = frozenset(rule.code for rule in RULES)


def findings(trace):
    errors = []
    found = [(item.diagnostic, item.shape) for item in run_rules(trace, CODES, errors)]
    assert errors == []
    return found


@pytest.mark.parametrize("path", FIXTURES, ids=name_of)
def test_the_rules_find_the_same_in_a_trace_that_was_stored(path):
    trace = traced(load(path)[0])
    stored = to_json(trace)
    read_back = from_json(stored)
    assert findings(read_back) == findings(trace)
    assert to_json(read_back) == stored


def test_a_rewrite_is_the_same_from_a_trace_that_was_stored():
    rule = next(rule for rule in RULES if rule.code == "LL101")
    trace = traced(LEAKY)
    first, second = (rule.rewrite(t, *rule.check(t)) for t in (trace, from_json(to_json(trace))))
    assert first.applicable
    assert first == second


def test_ids_count_in_running_order_and_are_the_same_in_every_run():
    first, second = ([fact.id for fact in traced(LEAKY).facts] for _ in range(2))
    assert first == second == sorted(set(first))


def test_nothing_in_a_finished_trace_can_be_changed():
    trace = traced(LEAKY)
    [train], [split] = trace.all(Train), trace.all(Split)
    for node, field in [
        (trace, "hints"),
        (train, "name"),
        (split.cut, "kind"),
        (train.model, "key"),
    ]:
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(node, field, None)
    for mapping in (train.params, train.target.columns, trace.held, trace.imports):
        with pytest.raises(TypeError):
            mapping["new"] = None
    with pytest.raises(TypeError):
        trace.add(train)


def latest(trace, name):
    return [version for version in trace.versions if version.name == name][-1]


def test_a_version_knows_what_it_was_made_from_and_who_reads_it():
    trace = traced(LEAKY)
    scaled = latest(trace, "X")
    assert scaled.site.statement.lineno == 8
    assert [(v.name, v.site.statement.lineno) for v in scaled.made_from] == [("X", 7)]
    assert [site.statement.lineno for site in scaled.read_at] == [9]
    assert scaled in latest(trace, "X_test").made_from


def test_a_version_knows_the_calls_that_led_to_it():
    trace = traced(LOAD + "def tidy(table):\n    kept = table.dropna()\n\ntidy(wines)\n")
    assert latest(trace, "kept").site.caller.code == "tidy(wines)"


def test_a_change_in_place_makes_a_new_version():
    trace = traced(LOAD + "scaler = StandardScaler()\nscaler.fit(X)\nX.dropna(inplace=True)\n")
    made, fitted = (version for version in trace.versions if version.name == "scaler")
    assert (made.fits, list(fitted.fits)) == ((), trace.all(Learn))
    assert latest(trace, "X").in_place
    assert latest(trace, "X").row_effects == {RowEffect.FILTERED}


@pytest.mark.parametrize(
    ("expression", "container"),
    [
        ("wines.copy()", Container.FRAME),
        ("wines['acid']", Container.SERIES),
        ("wines[['acid']].fillna(0)", Container.FRAME),
        ("wines.values", Container.ARRAY),
        ("StandardScaler().fit_transform(X)", Container.ARRAY),
        ("StandardScaler().set_output(transform='pandas').fit_transform(X)", Container.UNKNOWN),
        ("TfidfVectorizer().fit_transform(wines['note'])", Container.SPARSE),
        ("wines['acid'].tolist()", Container.LIST),
        ("elsewhere.clean(wines)", Container.UNKNOWN),
    ],
)
def test_a_table_knows_its_container(expression, container):
    assert latest(traced(f"{LOAD}made = {expression}\n"), "made").value.container == container


@pytest.mark.parametrize(
    ("expression", "effects", "keys"),
    [
        ("by_day.fillna(0)", set(), [SortKey("day")]),
        ("by_day.dropna()", {RowEffect.FILTERED}, [SortKey("day")]),
        ("by_day[by_day['acid'] > 1]", {RowEffect.FILTERED}, [SortKey("day")]),
        ("by_day[::-1]", {RowEffect.REORDERED}, [SortKey("day", ascending=False)]),
        ("by_day.sample(frac=1)", {RowEffect.REORDERED}, []),
        ("by_day.merge(pd.read_csv('b.csv'), on='id', how='outer')", {RowEffect.MERGED}, []),
        ("pd.concat([by_day, pd.read_csv('b.csv').sort_values('day')])", {RowEffect.STACKED}, []),
    ],
)
def test_a_table_knows_what_happened_to_its_rows(expression, effects, keys):
    made = latest(traced(f"{LOAD}by_day = wines.sort_values('day')\nmade = {expression}\n"), "made")
    assert effects <= made.row_effects <= effects | ({RowEffect.REORDERED} if effects else set())
    assert list(made.value.row_order.sorted_by) == keys


def test_a_guess_is_recorded_as_one():
    code = LOAD + "X = lab.Whitener().fit_transform(lab.clean(X))\ncross_val_score(SVC(), X, y)\n"
    trace = traced(code)
    [learn], [score] = trace.all(Learn), trace.all(Score)
    assert {guess.kind for guess in learn.guesses} == {GuessKind.LEARNS, GuessKind.SAME_ROWS}
    assert [guess.site.code for guess in score.guesses] == ["lab.clean(X)"]


def test_known_calls_need_no_guess():
    trace = traced(LEAKY)
    assert [fact.guesses for fact in (*trace.all(Learn), *trace.all(Score))] == [set(), set()]
