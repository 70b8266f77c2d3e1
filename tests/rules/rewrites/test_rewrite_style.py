"""A rewrite fits into the code around it."""

import json

import pytest
from rewriting import diagnose, fix, run

import leaklint
from leaklint.source import apply_edits
from scratch import notebook

IMPORTS = """\
import pandas as pd
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
"""
LOAD = """
df = pd.read_csv('visits.csv')
X, y = df[['income', 'spend']], df['churn']
"""
SCALE = "Z = StandardScaler().fit_transform(X)\n"
SCORE = "print(cross_val_score(SVC( C = 2 ), Z,y))  # five folds\n"
PIPED = "print(cross_val_score(make_pipeline(StandardScaler(), SVC( C = 2 )), X,y))  # five folds\n"
WITH_PIPELINE = IMPORTS.replace(
    "from sklearn.prep", "from sklearn.pipeline import make_pipeline\nfrom sklearn.prep"
)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_nothing_else_changes(line_end):
    before = IMPORTS + LOAD + "\n" + SCALE + "\n" + SCORE
    after = WITH_PIPELINE + LOAD + "\n" + PIPED
    assert fix(before.replace("\n", line_end)) == after.replace("\n", line_end)


@pytest.mark.parametrize(
    ("there", "expected"),
    [
        ("from sklearn.pipeline import Pipeline", "import Pipeline, make_pipeline\n"),
        ("from sklearn.pipeline import make_pipeline as chain", "chain(StandardScaler()"),
        ("from sklearn import pipeline", "pipeline.make_pipeline(StandardScaler()"),
        ("def make_pipeline(): ...", "import make_pipeline as sklearn_make_pipeline\n"),
        ("from imblearn.pipeline import make_pipeline", "sklearn_make_pipeline(StandardScaler()"),
    ],
)
def test_an_import_is_reused_extended_or_renamed(there, expected):
    code = fix(IMPORTS + there + "\n" + LOAD + SCALE + SCORE)
    assert expected in code
    run(code)


def test_an_import_from_further_down_moves_up():
    later = "from sklearn.pipeline import make_pipeline\nprint(make_pipeline(SVC()))\n"
    code = fix(IMPORTS + LOAD + SCALE + SCORE + later)
    assert code.count("import make_pipeline") == 1
    run(code)


def test_two_rewrites_share_an_import():
    second = SCALE.replace("Z", "W") + SCORE.replace("Z", "W")
    assert fix(IMPORTS + LOAD + SCALE + SCORE + second) == WITH_PIPELINE + LOAD + PIPED * 2


def test_a_new_name_is_one_that_the_file_does_not_use():
    code = fix(
        IMPORTS
        + LOAD
        + "from sklearn.model_selection import train_test_split\nscaler = 'mine'\n"
        + SCALE
        + "a, b, c, d = train_test_split(Z, y)\nprint(SVC().fit(a, c).score(b, d))\n"
    )
    names = run(code)
    assert names["scaler"] == "mine" and names["scaler_2"].n_samples_seen_ == 150


def test_new_strings_take_the_quotes_of_the_file_and_tabs_stay_tabs():
    body = [*LOAD.strip().split("\n"), "X = X.fillna(X.mean())", SCORE.replace("Z", "X").strip()]
    code = fix(IMPORTS + "def main():\n" + "".join(f"\t{line}\n" for line in body) + "main()\n")
    assert "SimpleImputer(strategy='mean')" in code and "\n " not in code
    run(code)


def test_a_magic_that_uses_the_table_keeps_it():
    text = notebook(IMPORTS, LOAD, SCALE, SCORE, "%store Z")
    (found,) = leaklint.check_source(text, "x.ipynb")
    assert found.fix.applicable and 4 not in {edit.cell for edit in found.fix.edits}


def test_edits_across_cells_land_in_their_own_cells():
    cells = [IMPORTS, LOAD.strip(), "%%time\n" + SCALE + "print('scaled')", SCORE]
    text = notebook(*cells)
    (found,) = leaklint.check_source(text, "x.ipynb")
    after = [
        apply_edits("".join(cell["source"]), [e for e in found.fix.edits if e.cell == number])
        for number, cell in enumerate(json.loads(text)["cells"], 1)
    ]
    assert after[1:] == [WITH_PIPELINE.strip(), cells[1], "%%time\nprint('scaled')", PIPED.strip()]


def test_declines_for_a_name_in_code_that_could_not_be_parsed():
    found = diagnose(IMPORTS + LOAD + SCALE + SCORE + "plot(Z ? 1)\n")
    assert "could not be parsed" in found[0].fix.reason


def test_declines_an_import_that_an_old_scikit_learn_lacks():
    old = IMPORTS.replace("model_selection", "cross_validation")
    fill = "X = X.fillna(X.mean())\n"
    (found,) = diagnose(old + LOAD + fill + SCORE.replace("Z", "X"))
    assert "too old" in found.fix.reason


def test_code_in_an_exported_timed_cell_is_edited_in_its_string():
    def timed(code):
        return f"get_ipython().run_cell_magic('time', '', {code!r})\n"

    after = fix(IMPORTS + timed(LOAD + "n = 1\n") + SCALE + timed("n = 2\n" + SCORE) + "n = 3\n")
    assert after.endswith(timed(LOAD + "n = 1\n") + timed("n = 2\n" + PIPED) + "n = 3\n")
