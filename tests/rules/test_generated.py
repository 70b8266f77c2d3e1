"""Pipelines that are put together at random, so that their leak is known by construction."""

import random

import pytest

from cases import codes

HEAD = """\
import numpy as np
import pandas as pd
from sklearn import decomposition, impute, model_selection as ms, preprocessing, svm
from sklearn.metrics import accuracy_score
table = pd.read_csv("table.csv")
"""

# Each step learns from the table `{rows}`, and defines `prepare`, which applies what it learned.
STEPS = [
    ("LL101", "step = preprocessing.StandardScaler().fit({rows}[['a', 'b']])", "step.transform(t)"),
    ("LL101", "step = impute.SimpleImputer()\nstep.fit({rows}[['a', 'b']])", "step.transform(t)"),
    ("LL101", "step = decomposition.PCA().fit({rows}[['a', 'b']].values)", "step.transform(t)"),
    ("LL101", "middle = {rows}['a'].median()", "t.fillna({'a': middle})"),
    ("LL101", "top = np.percentile({rows}['b'], 99)", "t.assign(b=t['b'].clip(upper=top))"),
    ("LL101", "counts = {rows}['a'].value_counts()", "t.assign(n=t['a'].map(counts))"),
    ("LL102", "rates = {rows}.groupby('a')['label'].mean()", "t.assign(r=t['a'].map(rates))"),
    (None, "step = preprocessing.Normalizer().fit({rows}[['a', 'b']])", "step.transform(t)"),
    (None, "print({rows}['a'].mean())", "np.log1p(t)"),
]
SPLITS = [
    "first, second = ms.train_test_split(table)",
    "first, second = table.iloc[:700], table.iloc[700:]",
    "n = int(len(table) * 0.8)\nfirst, second = table[:n], table[n:]",
    "mask = np.random.rand(len(table)) < 0.8\nfirst, second = table[mask], table[~mask]",
    "first = table.sample(frac=0.8)\nsecond = table.drop(first.index)",
    "first, second = table[table['fold'] != 0], table[table['fold'] == 0]",
    "i, j = next(ms.KFold().split(table))\nfirst, second = table.iloc[i], table.iloc[j]",
]
SCORES = [
    "print(model.score(prepare(second), second['label']))",
    "print(accuracy_score(second['label'], model.predict(prepare(second))))",
    "guesses = model.predict(prepare(second))\nprint((guesses == second['label']).mean())",
]
WRAPPERS = [
    "def prepare(part):\n    t = part[['a', 'b']]\n    return {apply}",
    "prepare = lambda part: (lambda t: {apply})(part.drop(columns='label'))",
    "class Preparer:\n    def __call__(self, part):\n        t = part[['a', 'b']].copy()\n"
    "        return {apply}\nprepare = Preparer()",
]
# What a step that learns is, by the rows that it is fitted on.
VERDICTS = {
    "first": {},
    "table": {"LL101": "LL101", "LL102": "LL102"},
    "pd.concat([first, second])": {"LL101": "LL101", "LL102": "LL102"},
    "second": {"LL101": "LL104", "LL102": "LL102"},
}


@pytest.mark.parametrize("seed", range(200))
def test_the_leak_that_was_built_in_is_the_one_found(seed):
    chance = random.Random(seed)
    kind, learn, apply = chance.choice(STEPS)
    rows = chance.choice(["first", *VERDICTS])
    program = "\n".join(
        [
            HEAD + chance.choice(SPLITS),
            learn.replace("{rows}", rows),
            chance.choice(WRAPPERS).replace("{apply}", apply),
            "model = svm.SVC().fit(prepare(first), first['label'])",
            chance.choice(SCORES),
        ]
    )
    verdict = VERDICTS[rows].get(kind)
    assert codes(program) == ([verdict] if verdict else []), program
