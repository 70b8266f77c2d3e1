"""The cache and the skip for files without ML never change a result."""

import random

import pytest

from scratch import CALLER, CLEAN, HARMLESS_HELPER, HELPER, LEAKY_PREPARE, PREPARE, notebook

JUDGE = """\
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

def judge(X, y):
    print(cross_val_score(SVC(), X, y))
"""
NO_SIGN_OF_ML = """\
import pandas as pd
{imports}
table = pd.DataFrame(fetch())
X = table.drop(columns="grade")
judge((X - X.mean()) / X.std(), table["grade"])
"""
COMPUTED_PATH = """\
import pathlib, sys
sys.path.append(str(pathlib.Path(__file__).parent.parent / "lib"))
from judging import judge"""
BY_NAME = """\
import importlib, json
judge = importlib.import_module(json.load(open("options.json"))["module"]).judge"""
VERSIONS = {
    "work/pyproject.toml": [""],
    "features.py": [HELPER, HARMLESS_HELPER],
    "work/features.py": [HELPER, HARMLESS_HELPER],
    "src/features/__init__.py": [HELPER],
    "prepare.py": [LEAKY_PREPARE, PREPARE],
    "work/prepare.ipynb": [notebook(LEAKY_PREPARE), notebook("x = 1")],
    "work/train.py": [CALLER, CLEAN],
    "lib/judging.py": [JUDGE, "def judge(X, y): ..."],
    "work/computed.py": [NO_SIGN_OF_ML.format(imports=COMPUTED_PATH)],
    "named.py": [NO_SIGN_OF_ML.format(imports=BY_NAME)],
    "options.json": ['{"module": "lib.judging"}', '{"module": "features"}'],
}


def in_full(project):
    return project.report("--no-cache", "--parse-all")


@pytest.mark.parametrize("seed", range(2))
def test_files_are_edited_added_and_removed(project, seed):
    chance = random.Random(seed)
    project.write("setup.py", "")
    for name, versions in VERSIONS.items():
        project.write(name, versions[0])
    reports = []
    for _ in range(5):
        reports.append(project.report())
        assert reports[-1] == in_full(project)
        for name in chance.sample(sorted(VERSIONS), 3):
            if text := chance.choice([None, *VERSIONS[name]]):
                project.write(name, text)
            else:
                (project.root / name).unlink(missing_ok=True)
    assert any(report != reports[0] for report in reports)


def test_a_new_root_marker_changes_the_imports(project):
    project.write("features.py", HELPER)
    project.write("work/train.py", CALLER)
    assert project.found() == ["features.py LL101"]
    project.write("work/pyproject.toml", "")
    assert project.found() == []


def test_a_new_writer_is_noticed(project):
    project.write("train.py", CLEAN)
    assert project.found("train.py") == []
    project.write("prepare.py", LEAKY_PREPARE)
    assert project.found("train.py") == ["train.py LL102"]


def test_a_computed_import_path_is_not_skipped(project):
    for name in ("lib/judging.py", "work/computed.py"):
        project.write(name, VERSIONS[name][0])
    assert project.found() == ["work/computed.py LL101"]
