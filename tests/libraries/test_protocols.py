"""Whatever Python lets code do to a value, no model of that value may raise."""

import random

import pytest

from cases import traced
from leaklint.libraries import BUILT_IN

START = """\
import pandas as pd, numpy as np, polars as pl, datasets, torch, sklearn
from pyspark.sql import SparkSession
df = pd.read_csv("a.csv")
model = sklearn.svm.SVC().fit(df, df["y"])
class Own:
    def __getitem__(self, key): return df[key]
"""
ARGUMENTS = [
    *("df", "df['a']", "df.values", "df['a'] > 1", "df.index", "df.columns", "df.iloc[0]"),
    *("model", "model.predict(df)", "model.score(df, df['y'])", "Own()", "Own", "np.mean"),
    *("'a'", "''", "0", "-1", "0.5", "None", "True", "...", "lost", "len(df)", "range(len(df))"),
    *("[]", "()", "{}", "['a', 'b']", "[df, df]", "(df, df['y'])", "{'a': df}", "[[]]"),
    *("lambda x: x", "lambda: 0", "pl.col('a')", "datasets.load_dataset('a')"),
]
PROTOCOLS = [
    "for each in v: each",
    "[each for each in v]",
    "a, b = v",
    "a, *b, c = v",
    "print(*v, **v)",
    "v[{0}], v[{0}, {1}], v[{0}:{1}], v[::-1], v[0], v['train']",
    "v(), v({0}), v({0}, {1}), v(*{0}, **{1})",
    "v.fit(), v.fit({0}, {1}), v.split({0}), v.transform({0}), v.predict({0}), v.other({1})",
    "v.values, v.shape[0], v.columns, v.other, v.best_score_",
    "with v as inner: inner",
    "v + {0}, {0} - v, v * v, v @ {1}, v & {0}, v % {1}, v ** 0.5, -v, ~v, not v",
    "v < {0}, {0} == v, {0} in v, v in {1}, v is None, v or {0}, {0} if v else v",
    "len(v), list(v), dict(v), sorted(v), max(v), zip(v, v), f'{{v}}'",
    "np.array(v), pd.DataFrame(v)",
    "v[{0}] = {1}; v.name = {0}; v.columns = {1}",
    "del v[{0}]",
    "v += {0}",
]
TABLES = [
    *("df", "df['a']", "df.values", "pl.read_csv('a')", "torch.tensor(df)", "lost", "[df]"),
    *("SparkSession.builder.read.csv('a')", "datasets.load_dataset('a', split='train')"),
    *("datasets.load_dataset('a')", "df.groupby('a')", "df.rolling(2)", "pl.col('a')", "'a'"),
]
# Only stubs call leaklint's own primitives, and those are tried through the stubs' libraries.
PUBLIC = [lib for lib in BUILT_IN if "leaklint" not in lib.packages]
CALLS = [f"{lib.packages[0]}.{name}" for lib in PUBLIC for name in lib.calls]
METHODS = sorted(
    {n for lib in BUILT_IN for n in (*lib.table_methods, *lib.scalar_methods, *lib.list_methods)}
)
ATTRIBUTES = sorted({name for library in BUILT_IN for name in library.table_attributes})


def survives(expressions, seed, package="os"):
    """Each value is made anew for each protocol, since some change it."""
    chance = random.Random(seed)
    lines = [
        f"v = {value.format(*chance.choices(ARGUMENTS, k=3))}\n"
        + protocol.format(*(f"({each})" for each in chance.choices(ARGUMENTS, k=2)))
        for value in expressions
        for protocol in PROTOCOLS
    ]
    trace = traced(f"import {package}\n" + START + "\n".join(lines))
    return not trace.document.cells[0].unparsed


@pytest.mark.parametrize("dotted", CALLS)
def test_every_protocol_on_the_result_of_every_call(dotted):
    calls = [f"{dotted}()", f"{dotted}({{0}})", f"{dotted}(df, {{1}}, {{2}})"]
    assert survives(calls, dotted, dotted.partition(".")[0])


@pytest.mark.parametrize("name", METHODS)
def test_every_protocol_on_the_result_of_every_method(name):
    tables = random.Random(name).sample(TABLES[1:], 2)
    given = ("()", "({0})", "({0}, {1}, {2})")
    assert survives([f"{table}.{name}{args}" for table in ("df", *tables) for args in given], name)


@pytest.mark.parametrize("table", TABLES)
def test_every_protocol_on_every_table_and_its_attributes(table):
    assert survives([table, *(f"{table}.{name}" for name in ATTRIBUTES)], table)
