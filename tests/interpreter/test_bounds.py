"""Code that would take for ever to follow is cut short, and hides no leak after it."""

import random

import pytest

from cases import FIXTURES, codes, load

LEAK = """
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale
def prepare(table):
    return scale(table)
print(cross_val_score(model, prepare(df[["a"]]), df["label"]))
"""
HARD = {
    "helpers that double": "def f0(t):\n    return t + 1\n"
    + "".join(f"def f{n}(t):\n    return f{n - 1}(f{n - 1}(t))\n" for n in range(1, 41))
    + "df = f40(df)\n",
    "branches in a row": "".join(
        f"if flag > {n}:\n    df['c{n}'] = v{n} = {n}\n" for n in range(3000)
    ),
    "recursion": "def f(t, n):\n    return g(t, n - 1) if n else t\n"
    "def g(t, n):\n    return f(t, n) + f(t, n)\ndf = f(df, depth)\n",
    "nested loops": "".join(f"{' ' * n}for i{n} in (1, 2, 3, 4, 5):\n" for n in range(18))
    + " " * 18
    + "df['a'] = df['a'] + 1\n",
    "lists that double": "x = [1]\n"
    + "x = [x, x]\n" * 60
    + "x.append(x)\nprint(pd.DataFrame(x))\n",
    "tables that double": "df['b'] = 1\nw = df\n" + "w = w.merge(w, on='id')\n" * 60,
    "loops over candidates": "from sklearn.linear_model import Ridge\n"
    "from sklearn.model_selection import train_test_split as split\n"
    "def compare(table):\n"
    "    a, b, c, d = split(table[['a']], table['label'])\n"
    f"    for model in [{'Ridge(), ' * 200}]:\n"
    "        print(model.fit(a, c).score(b, d))\n" + "compare(df)\n" * 100,
    "text that doubles": "s = 'ab'\nn = 9\n" + "s = s + s\nn = n * n\n" * 80,
}


@pytest.mark.parametrize("name", HARD)
def test_the_leak_after_it_is_found(name):
    assert codes("import pandas as pd\ndf = pd.read_csv('a.csv')\n" + HARD[name] + LEAK) == [
        "LL101"
    ]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(150))
def test_lines_of_different_programs_mixed_up_cause_no_internal_error(seed):
    chance = random.Random(seed)
    lines = [line for path in chance.sample(FIXTURES, 4) for line in load(path)[0].splitlines()]
    kept = [line for line in lines if chance.random() > 0.15]
    for _ in range(3):
        kept.insert(chance.randrange(len(kept)), chance.choice(lines))
    assert all(code.startswith("LL") for code in codes("\n".join(kept)))


def candidates(count):
    return (
        "import pandas as pd\nfrom sklearn.linear_model import Ridge\n"
        "from sklearn.model_selection import train_test_split\ndf = pd.read_csv('a.csv')\n"
        "a, b, c, d = train_test_split(df[['a']], df['label'])\nbest = 0\n"
        f"for model in [{'Ridge(), ' * count}]:\n"
        "    score = model.fit(a, c).score(b, d)\n"
        "    if score > best:\n"
        "        best, winner = score, model\n"
    )


@pytest.mark.parametrize(("count", "cut_short"), [(16, False), (17, True), (200, True)])
def test_a_long_loop_over_candidates_is_cut_short_and_says_so(project, count, cut_short):
    project.write("a.py", candidates(count) + "print(best)\n")
    assert project.found() == ["a.py LL301"]
    assert ("only the first 16 passes" in project.run("trace", "--facts", "a.py").out) == cut_short


def test_a_loop_that_is_cut_short_is_still_confirmed_by_untouched_rows():
    test = "later = pd.read_csv('b.csv')\nprint(best, winner.score(later[['a']], later['label']))\n"
    assert codes(candidates(200) + test) == []
