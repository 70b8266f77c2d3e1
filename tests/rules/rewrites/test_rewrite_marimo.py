"""A marimo cell's parameters and returns follow the edit."""

import ast
import textwrap

from rewriting import SCORE, SPLIT, XY, diagnose, fix, run

IMPORTS = """\
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.preprocessing import StandardScaler
"""
FIRST = [
    ("", IMPORTS, "LogisticRegression, StandardScaler, cross_val_score, pd, train_test_split"),
    ("pd", 'df = pd.read_csv("visits.csv")\n', "(df,)"),
]
PARTS = "X_test, X_train, y_test, y_train"


def notebook(*cells):
    written = (
        f"@app.cell\ndef _({given}):\n{textwrap.indent(body, '    ')}    return {made}".rstrip()
        for given, body, made in (*FIRST, *cells)
    )
    return "\n\n\n".join(["import marimo\n\napp = marimo.App()", *written]) + "\n"


def run_cells(code):
    """Each cell as a function that gets its parameters and nothing else."""
    values = {}
    for cell in (node for node in ast.parse(code).body if isinstance(node, ast.FunctionDef)):
        cell.decorator_list = []
        made = run(ast.unparse(cell))["_"](*(values[given.arg] for given in cell.args.args))
        names = [node.id for node in ast.walk(cell.body[-1]) if isinstance(node, ast.Name)]
        values.update(zip(names, made or (), strict=True))
    return values


def test_a_step_that_moves_into_a_pipeline():
    code = notebook(
        ("df", XY, "X, y"),
        ("StandardScaler, X", "Z = StandardScaler().fit_transform(X)\n", "(Z,)"),
        (
            "LogisticRegression, Z, cross_val_score, y",
            "print(cross_val_score(LogisticRegression(), Z, y))\n",
            "",
        ),
    )
    after = fix(code)
    assert (
        "def _(LogisticRegression, StandardScaler, X, cross_val_score, make_pipeline, y):" in after
    )
    assert diagnose(after) == [] and "Z" not in run_cells(after)


def test_training_rows_that_another_cell_needs():
    fill = 'df["age"] = df["age"].fillna(df["age"].mean())\ndf["old"] = df["age"] > 50\n'
    code = notebook(
        ("df", fill + 'X, y = df[["age", "old"]], df["churn"]\n', "X, y"),
        ("X, train_test_split, y", SPLIT, PARTS),
        (f"LogisticRegression, {PARTS}", SCORE, ""),
    )
    after = fix(code)
    assert diagnose(after) == []
    assert list(run_cells(after)["train_rows"]) == list(run_cells(code)["X_train"].index)


def test_no_name_is_defined_in_two_cells():
    loop = """\
for fit, held in KFold().split(X):
    print(LogisticRegression().fit(X.iloc[fit], y.iloc[fit]).score(X.iloc[held], y.iloc[held]))
"""
    code = notebook(
        ("df", 'X, y = df[["spend"]] / df["spend"].std(), df["churn"]\nprint(X)\n', "X, y"),
        ("LogisticRegression, X, y", "from sklearn.model_selection import KFold\n" + loop, ""),
    )
    after = fix(code)
    assert "X_fold = build_features(fit)" in after
    run_cells(after)
