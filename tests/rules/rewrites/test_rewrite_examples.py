"""The examples, fixed by the real command, and then run."""

import os
import re
import shutil

import nbformat
import pytest
from nbclient import NotebookClient
from rewriting import run

from scratch import CHECKOUT, Project

EXAMPLES = CHECKOUT / "fixtures/examples"


@pytest.fixture(scope="module")
def mended(tmp_path_factory: pytest.TempPathFactory) -> Project:
    project = Project(tmp_path_factory.mktemp("examples"))
    shutil.copytree(EXAMPLES, project.root, dirs_exist_ok=True)
    assert {line.split()[0] for line in project.found()} == set(os.listdir(EXAMPLES))
    assert project.check("--fix").status == 0
    return project


def scores(mended: Project, name: str, variable: str) -> tuple[float, float]:
    texts = ((EXAMPLES / name).read_text(), mended.read(name))
    before, after = (run(text)[variable].mean() for text in texts)
    return before, after


def test_selection_on_noise_looks_good_until_it_is_fixed(mended):
    before, after = scores(mended, "gene_panel.py", "scores")
    assert before > 0.75 and abs(after - 0.5) < 0.08


def test_a_forecast_is_harder_than_shuffled_folds_say(mended):
    before, after = scores(mended, "daily_demand.py", "errors")
    assert -after > -before * 1.5


def test_the_fixed_notebook_runs_in_a_kernel(mended):
    notebook = nbformat.reads(mended.read("tumours.ipynb"), as_version=4)
    assert "X_test = pca.transform(X_test)" in notebook.cells[5].source
    NotebookClient(notebook, timeout=120).execute()
    assert re.fullmatch(r"accuracy: 0\.9\d\n", notebook.cells[-1].outputs[0].text)


def test_fixing_again_changes_nothing(mended):
    once = {name: mended.read(name) for name in os.listdir(EXAMPLES)}
    assert mended.check("--fix", "--no-cache").status == 0
    assert {name: mended.read(name) for name in once} == once


def test_no_rewrite_is_imported_before_a_finding_asks_for_one(project):
    project.write("clean.py", "from sklearn.svm import SVC\nSVC().fit(X, y)\n")
    report = project.check("--no-cache", "--jobs", "1", PYTHONPROFILEIMPORTTIME="1").err
    assert "leaklint_rules.rewrites" in report
    assert "leaklint.rewrite" not in report and "leaklint_rules.rewrites." not in report
