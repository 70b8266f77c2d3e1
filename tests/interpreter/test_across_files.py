"""The project's own modules, and `%run`."""

import json

import pytest

from cases import notebook

FEATURES = """\
from sklearn.preprocessing import StandardScaler

def prepare(table):
    return StandardScaler().fit_transform(table)

def logs(table):
    return table.apply(abs)
"""
LOAD = "import pandas as pd\ndf = pd.read_csv('a.csv')\nX, y = df[['a']], df['label']\n"
SCORE = (
    "from sklearn.model_selection import cross_val_score\nfrom sklearn.svm import SVC\n"
    "print(cross_val_score(SVC(), Z, y))\n"
)


def check(project, files, target):
    for name, text in files.items():
        project.write(name, text)
    return json.loads(project.run("check", target, "--output-format", "json").out)


@pytest.mark.parametrize(
    ("where", "use"),
    [
        ("work/features.py", "from features import prepare\nZ = prepare(X)"),
        ("work/features.py", "import features as f\nZ = f.prepare(X)"),
        ("work/features.py", "from features import *\nZ = prepare(X)"),
        ("work/features.py", "%run features.py\nZ = prepare(X)"),
        ("src/lab/features.py", "import lab.features\nZ = lab.features.prepare(X)"),
        ("lab/features.py", "from lab import features\nZ = features.prepare(X)"),
        (
            "x/features.py",
            "import sys; sys.path.append('../x'); import features\nZ = features.prepare(X)",
        ),
    ],
)
def test_a_leak_in_a_module_is_reported_at_the_call(project, where, use):
    files = {"pyproject.toml": "", where: FEATURES, "work/eda.ipynb": notebook([LOAD, use, SCORE])}
    (found,) = check(project, files, "work/eda.ipynb")["diagnostics"]
    assert (found["path"], found["code"], found["cell"], found["line"]) == (
        "work/eda.ipynb",
        "LL101",
        2,
        2,
    )
    assert (found["related"][0]["path"], found["related"][0]["line"]) == (where, 4)


def test_a_harmless_helper_from_the_same_module_is_silent(project):
    files = {
        "features.py": FEATURES,
        "a.py": f"{LOAD}from features import logs\nZ = logs(X)\n{SCORE}",
    }
    assert check(project, files, "a.py")["diagnostics"] == []


def test_a_file_with_no_sign_of_learning_is_checked_if_its_imports_have_one(project):
    files = {
        "lab/__init__.py": "from .steps import prepare, judge\n",
        "lab/steps.py": f"{FEATURES}\ndef judge(Z, y):\n    " + SCORE.replace("\n", "\n    "),
        "a.py": f"{LOAD}import lab\nlab.judge(lab.prepare(X), y)\n",
    }
    assert [found["code"] for found in check(project, files, "a.py")["diagnostics"]] == ["LL101"]


def test_a_notebook_that_is_run_shares_its_names(project):
    files = {
        "load.ipynb": notebook([LOAD, FEATURES, "Z = prepare(X)"]),
        "a.ipynb": notebook(["%run ./load.ipynb", SCORE]),
    }
    (found,) = check(project, files, "a.ipynb")["diagnostics"]
    assert (found["cell"], found["related"][0]["path"]) == (1, "load.ipynb")


def test_modules_are_never_run_and_may_import_each_other(project):
    files = {
        "one.py": "open('ran', 'w')\nfrom two import prepare\n",
        "two.py": "from one import prepare\n",
        "broken.py": "\0",
        "a.py": f"{LOAD}import one, broken\nZ = one.prepare(broken.fix(X))\n{SCORE}",
    }
    report = check(project, files, "a.py")
    assert report["diagnostics"] == report["errors"] == []
    assert not (project.root / "ran").exists()
