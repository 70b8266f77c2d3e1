"""Edits that belong in another file are shown as its diff, and never applied."""

import subprocess
import sys
from pathlib import Path

from rewriting import SCORE, SPLIT, START, XY

import leaklint
from leaklint.source import apply_edits

STEPS = """\
def filled(table):
    table["age"] = table["age"].fillna(table["age"].median())
    return table
"""
FILLED = "from steps import filled\ndf = filled(df)\n" + XY.replace("income", "age")
EVALUATE = """\
from sklearn.model_selection import cross_val_score


def evaluate(model, X, y):
    return cross_val_score(model, X, y).mean()
"""


def test_the_diffs_together_remove_the_leak(tmp_path, monkeypatch):
    code = START + FILLED + SPLIT + SCORE
    (tmp_path / "steps.py").write_text(STEPS)
    (tmp_path / "visits.csv").write_bytes(Path("visits.csv").read_bytes())
    (tmp_path / "train.py").write_text(code)
    monkeypatch.chdir(tmp_path)
    [found] = leaklint.check_file("train.py")
    assert not found.fix.applicable and "steps.py" in found.no_fix
    for each in found.fix.diffs:
        subprocess.run(["git", "apply", "-p0"], input=each.diff, text=True, check=True)
    assert leaklint.check_file(tmp_path / "train.py") == []
    subprocess.run([sys.executable, "train.py"], cwd=tmp_path, check=True)


def test_every_report_shows_the_diff_and_fix_writes_nothing(project):
    project.write("steps.py", STEPS)
    project.write("train.py", code := START + FILLED + SPLIT + SCORE)
    for paths in ([], ["train.py"]):
        assert "+def filled(table, train_rows=slice(None)):" in project.check(*paths).out
        [found] = project.report(*paths)["diagnostics"]
        assert [other["path"] for other in found["fix"]["diffs"]] == ["steps.py", "train.py"]
    project.check("--fix")
    assert (project.read("steps.py"), project.read("train.py")) == (STEPS, code)


def test_a_helper_in_another_file_is_handed_the_pipeline(tmp_path):
    (tmp_path / "scoring.py").write_text(EVALUATE)
    scaled = "X = StandardScaler().fit_transform(X)\nprint(scoring.evaluate(Ridge(), X, y))\n"
    code = "import scoring\n" + START + XY + scaled
    [found] = leaklint.check_source(code, tmp_path / "train.py")
    assert found.fix.applicable
    assert "evaluate(make_pipeline(StandardScaler(), Ridge())" in apply_edits(code, found.fix.edits)
