"""`leaklint measure` runs real programs, as written and as rewritten."""

import os
import signal
import subprocess
import sys
import time

import pytest

from scratch import CHECKOUT, COMMAND, LOAD, SCORE, notebook, quarto

NOISE = """\
import numpy as np
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, log_loss
from sklearn.model_selection import cross_val_score, train_test_split

rng = np.random.default_rng(0)
X, y = rng.normal(size=(80, 900)), rng.integers(0, 2, 80)
"""
SELECT = "X = SelectKBest(k=20).fit_transform(X, y)\n"
FOLDS = "print(cross_val_score(LogisticRegression(), X, y).mean())\n"
HOLD_OUT = """\
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
model = LogisticRegression().fit(X_train, y_train)
"""
LEAKY = NOISE + SELECT + FOLDS
posix = pytest.mark.skipif(os.name != "posix", reason="uses signals and process groups")


@pytest.fixture
def project(project, tmp_path):
    """Each test ends by checking that no temporary file is left."""
    (tmp_path / "tmp").mkdir()
    project.env["TMPDIR"] = str(tmp_path / "tmp")
    yield project
    assert list((tmp_path / "tmp").iterdir()) == []


def measure(project, name, *options):
    return project.run("measure", name, "--yes", "--output-format", "json", *options)


def printed(project):
    return [float(word) for word in project.call([sys.executable, "a.py"]).out.split()]


def test_the_readme_gets_its_figures_from_it(project):
    project.write("gene_panel.py", (CHECKOUT / "fixtures/examples/gene_panel.py").read_text())
    run = project.run("measure", "gene_panel.py", "--yes")
    first, second, *_ = run.out.splitlines()
    assert run.status == 0
    assert first in (CHECKOUT / "README.md").read_text()
    assert "accuracy, higher is better" in second
    assert "no sandbox" in run.err


def test_the_scores_are_those_that_both_versions_print(project):
    shown = """\
from sklearn.tree import DecisionTreeClassifier
print(f"{100 * accuracy_score(y_test, model.predict(X_test))}")
print(log_loss(y_test, model.predict_proba(X_test)))
error = 1 - model.score(X_test, y_test)
print(error)
for each in (LogisticRegression(C=0.01), DecisionTreeClassifier(random_state=0)):
    print(each.fit(X_train, y_train).score(X_test, y_test))
"""
    project.write("a.py", NOISE + SELECT + HOLD_OUT + shown)
    scores = measure(project, "a.py").json["scores"]
    assert [score["before"][0] for score in scores] == printed(project)
    project.check("--fix")
    assert [score["after"][0] for score in scores] == printed(project)
    assert [score["higher_is_better"] for score in scores] == [True, False, None, True, True]
    assert [score["line"] for score in scores] == [13, 14, 15, 18, 18]


def test_a_score_in_a_module_is_recorded_with_arguments_and_seeds(project):
    project.write(
        "judge.py",
        "from sklearn.metrics import f1_score\n"
        "def judge(model, X, y):\n    figure = f1_score(y, model.predict(X))\n",
    )
    code = NOISE.replace("default_rng(0)", "default_rng()") + SELECT + HOLD_OUT
    code += "import sys, judge\nassert sys.argv[1:] == ['--fast']\n"
    code += "judge.judge(model, X_test, y_test)\n"
    project.write("a.py", code + "open('model.bin', 'w')\n")
    (score,) = measure(project, "a.py", "--repeats", "2", "--", "--fast").json["scores"]
    assert (score["path"], score["line"], score["codes"]) == ("judge.py", 3, ["LL101"])
    assert len(set(score["before"])) == len(score["after"]) == 2
    assert sorted(path.name for path in project.root.iterdir()) == ["a.py", "judge.py"]

    (again,) = measure(project, "a.py", "--in-place", "--", "--fast").json["scores"]
    assert again["before"] == score["before"][:1]
    assert (project.root / "model.bin").exists()


def test_a_notebook_runs_with_its_magics_and_stays_as_it_is(project):
    scored = "%%time\nscores = cross_val_score(LogisticRegression(), X, y)"
    book = notebook("%cd .\n" + NOISE, "!cat here.txt\nopen('here.txt')", SELECT, scored, "scores")
    project.write("work/a.ipynb", book)
    project.write("work/here.txt", "")
    (score,) = measure(project, "work/a.ipynb").json["scores"]
    assert (score["cell"], score["line"], score["metric"]) == (5, 2, "cross_val_score")
    assert score["before"][0] > 0.7 > score["after"][0]
    assert project.read("work/a.ipynb") == book


def test_a_text_notebook_runs_in_a_kernel_and_places_are_lines_of_the_file(project):
    project.write("a.qmd", quarto("%cd .\n" + NOISE, SELECT, FOLDS))
    (score,) = measure(project, "a.qmd").json["scores"]
    assert (score["cell"], score["line"]) == (None, 20)
    assert score["before"][0] > 0.7 > score["after"][0]
    project.write("a.qmd", quarto(NOISE, "pass\n1 / 0\n" + SELECT, FOLDS))
    assert "at a.qmd:16 `1 / 0`" in measure(project, "a.qmd").err


def test_nothing_runs_without_consent(project):
    project.write("a.py", f"open({str(project.root / 'ran')!r}, 'w')\n{LEAKY}")
    run = project.run("measure", "a.py", stdin="yes\n")
    assert run.status == 2
    assert "pass --yes" in run.err
    assert not (project.root / "ran").exists()


def test_nothing_runs_where_there_is_nothing_to_compare(project):
    marker = f"open({str(project.root / 'ran')!r}, 'w')\n"
    project.write("clean.py", marker + NOISE + FOLDS)
    project.write("unfixable.py", marker + LOAD + "X = wines\n" + SCORE)
    assert measure(project, "clean.py").status == 1
    run = measure(project, "unfixable.py")
    assert (run.status, run.json["scores"]) == (1, [])
    assert [left["code"] for left in run.json["not_measured"]] == ["LL401"]
    assert not (project.root / "ran").exists()


@pytest.mark.parametrize(
    ("name", "first", "words"),
    [
        ("a.py", "import absent", ["as written", "a.py:1 `import absent`", "--python"]),
        ("a.py", "open('gone.csv')", ["FileNotFoundError", "gone.csv", "--in-place"]),
        ("a.py", "import os; os._exit(3)", ["ended with status 3"]),
        ("a.ipynb", "pass\nimport absent", ["as written", "a.ipynb:cell 2:2 `import absent`"]),
        ("a.ipynb", "import os; os._exit(3)", ["a.ipynb:cell 2", "killed its kernel"]),
    ],
)
def test_a_failure_names_the_version_and_the_place(project, name, first, words):
    project.write(name, f"{first}\n{LEAKY}" if name == "a.py" else notebook(first, LEAKY))
    run = measure(project, name)
    (error,) = run.json["errors"]
    assert run.status == 2
    assert [word for word in words if word not in error["message"]] == []


def test_a_failure_of_the_rewritten_version_alone(project):
    once = f"open({str(project.root / 'once')!r}, 'x')\n"
    project.write("a.py", once + LEAKY)
    assert "the version as rewritten, at a.py:1" in measure(project, "a.py").err


def test_too_large_a_project_is_not_copied(project):
    project.write("a.py", LEAKY)
    os.truncate(project.write("data.bin", ""), 600_000_000)
    run = measure(project, "a.py")
    assert run.status == 2
    assert "--in-place" in run.err


def endless(project, name):
    """Writes a program whose child process holds a lock for as long as it lives."""
    lock = project.root / "lock"
    project.write(
        "child.py",
        f"import fcntl, time\nlock = open({str(lock)!r}, 'w')\nfcntl.flock(lock, fcntl.LOCK_EX)\n"
        "print('held', file=lock, flush=True)\ntime.sleep(999)\n",
    )
    code = "import subprocess, sys\nsubprocess.Popen([sys.executable, 'child.py'])\nwhile 1: pass\n"
    project.write(name, code + LEAKY if name == "a.py" else notebook(code, LEAKY))
    return lock


def wait_for_release(lock):
    import fcntl

    with lock.open("a") as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)


@posix
@pytest.mark.parametrize("name", ["a.py", "a.ipynb"])
def test_a_time_out_leaves_no_process(project, name):
    lock = endless(project, name)
    run = measure(project, name, "--timeout", "3")
    assert run.status == 2
    assert "the version as written" in run.err
    assert "stopped after 3 s" in run.err
    wait_for_release(lock)


@posix
@pytest.mark.parametrize(("name", "place"), [("a.py", "a.py:3"), ("a.ipynb", "a.ipynb:cell 2")])
def test_ctrl_c_leaves_no_process(project, name, place):
    lock = endless(project, name)
    with subprocess.Popen(
        [*COMMAND, "measure", name, "--yes"],
        cwd=project.root,
        env=project.env,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not (lock.exists() and lock.read_text()):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        _, err = process.communicate()
    assert process.returncode == 130
    assert f"the version as written, at {place}" in err
    assert "Traceback" not in err
    wait_for_release(lock)
