"""What was not followed is admitted, with a hint that works, and nothing else is."""

import pytest

from scratch import CLEAN, LEAKY, LOAD, SCALE, SCORE, notebook

SPLIT = "X_train, X_test, y_train, y_test = train_test_split(X, y)\n"
FIT_AND_SCORE = "print(SVC().fit(X_train, y_train).score(X_test, y_test))\n"
METRIC = "from sklearn.metrics import f1_score\n"

# The program, the name that is lost, the hint for it, and the findings once the hint is given.
LOST = {
    "step": (LOAD + "import lab\nX = lab.whiten(X)\n" + SCORE, "lab.whiten", "learned-steps", 1),
    "step before folds": (
        LOAD + "import lab\nX = lab.whiten(X)\nprint(cross_val_score(SVC(), X, y))\n",
        "lab.whiten",
        "learned-steps",
        1,
    ),
    "harmless step": (
        LOAD + "import lab\nX = lab.to_grams(X)\n" + SCORE,
        "lab.to_grams",
        "stateless-steps",
        0,
    ),
    "splitter": (
        LOAD
        + SCALE
        + "import lab\nX_train, X_test, y_train, y_test = lab.part(X, y)\n"
        + FIT_AND_SCORE,
        "lab.part",
        "splitters",
        1,
    ),
    "reader": (
        LOAD + "import lab\nX_train, X_test, y_train, y_test = lab.load()\n" + FIT_AND_SCORE,
        "lab.load",
        "readers",
        0,
    ),
    "model": (
        LOAD + SCALE + SPLIT + METRIC + "import lab\ntaster = lab.Taster()\n"
        "taster.study(X_train, y_train)\ntaster.train()\n"
        "print(f1_score(y_test, taster.guess(X_test)))\n",
        "lab.Taster",
        "models",
        1,
    ),
    "function that fits": (
        LOAD + SCALE + SPLIT + METRIC + "import lab\ntaster = lab.teach(X_train, y_train)\n"
        "print(f1_score(y_test, taster.predict(X_test)))\n",
        "lab.teach",
        "models",
        1,
    ),
}

# The program, the code on the line that is named, and a part of the message.
NO_HINT = {
    "trainer of a class": (
        "from lab import Tagger\nrows = open('a.txt').readlines()\n"
        "tagger = Tagger.train(rows[:90])\nprint(tagger.agreement(rows[90:]))\n",
        "Tagger.train",
        "`Tagger.train` was not traced to the rows that it trains on",
    ),
    "rows of an inherited loop": (
        LOAD + "import lab\nclass Trials(lab.Collection):\n    pass\n"
        "for X, y in Trials():\n    " + SPLIT + "    " + FIT_AND_SCORE,
        "train_test_split(X, y)",
        "not traced back to where they are read",
    ),
    "a second model": (
        LOAD + SPLIT + FIT_AND_SCORE + "import joblib\n"
        "print(joblib.load('old.joblib').evaluate(X_test, y_test))\n",
        "evaluate",
        "not traced to a fitted model",
    ),
}

FOLLOWED = {
    "only trains a vocabulary": "import lab\nlab.Pieces.train(input='a.txt')\n",
    "made-up rows": "import numpy as np\nfrom sklearn.svm import SVC\n"
    "from sklearn.model_selection import train_test_split\n"
    "X, y = np.zeros((90, 1)), np.zeros(90)\nfor i in range(90):\n"
    "    X[i, 0], y[i] = i, i % 2\n" + SPLIT + FIT_AND_SCORE,
    "rows that are arguments": LOAD + "def run(X, y):\n    " + SPLIT + "    " + FIT_AND_SCORE,
    "baseline beside a model": LOAD
    + SPLIT
    + METRIC
    + FIT_AND_SCORE
    + "print(f1_score(y_test, y_test * 0))\n",
    "clean": CLEAN,
    "leaky": LEAKY,
    "only trains": LOAD + "import joblib\njoblib.dump(SVC().fit(X, y), 'model.joblib')\n",
    "only trains, on unknown rows": LOAD + "import lab\nSVC().fit(lab.whiten(X), y)\n",
    "only defines": "def run(model, rows):\n    model.fit(rows)\n    return model.score(rows)\n",
    "training score": LOAD + "print(SVC().fit(X, y).score(X, y))\n",
    "only predicts": LOAD + "import joblib\nprint(joblib.load('model.joblib').predict(X))\n",
    "unknown call beside the rows": CLEAN + "import lab\nlab.describe(X)\nlab.connect()\n",
    "only a step": LOAD + SCALE,
    "images": "import cv2\n" + LOAD + "X = cv2.resize(X, (8, 8))\n" + SCORE,
}


@pytest.mark.parametrize("case", LOST)
def test_a_loss_is_named_and_its_hint_works(project, case):
    code, name, hint, findings = LOST[case]
    project.write("train.py", code)
    (lost,) = project.check("--output-format", "json").json["untraced"]
    assert (lost["path"], lost["cell"]) == ("train.py", None)
    assert name in code.splitlines()[lost["line"] - 1]
    assert f"`{name}`" in lost["message"]
    assert f"`{hint}`" in lost["message"]

    project.write("leaklint.toml", f'{hint} = ["{name}"]\n')
    report = project.check("--output-format", "json").json
    assert report["untraced"] == []
    assert [found["code"] for found in report["diagnostics"]] == ["LL101"] * findings


@pytest.mark.parametrize("case", NO_HINT)
def test_a_loss_that_no_hint_describes_is_admitted(project, case):
    code, place, words = NO_HINT[case]
    project.write("train.py", code)
    (lost,) = project.report()["untraced"]
    assert place in code.splitlines()[lost["line"] - 1]
    assert words in lost["message"]


def test_a_test_score_on_rows_that_were_not_told_apart_is_admitted(project):
    project.write(
        "train.py",
        "import lab\nimport tensorflow as tf\n"
        "graph, known, asked = lab.graph()\n"
        "loss = tf.reduce_mean(lab.losses())\n"
        "step = tf.train.AdamOptimizer().minimize(loss)\n"
        "session = tf.Session()\n"
        "for epoch in range(9):\n"
        "    session.run(step, {'nodes': graph, 'mask': known})\n"
        "print('test loss', session.run(loss, {'nodes': graph, 'mask': asked}))\n",
    )
    (lost,) = project.check("--output-format", "json").json["untraced"]
    assert lost["line"] == 9
    assert "not told apart" in lost["message"]


def test_prepared_rows_that_do_not_reach_the_model_are_admitted(project):
    project.write(
        "train.py",
        "import lab\nimport numpy as np\nfrom sklearn.linear_model import Ridge\n"
        "from sklearn.preprocessing import scale\n"
        "lab.store.rows = scale(np.load('rows.npy'))\n"
        "model = Ridge().fit(early, early_labels)\n"
        "print(model.score(late, late_labels))\n",
    )
    (lost,) = project.report()["untraced"]
    assert lost["line"] == 5
    assert "were not followed to the model" in lost["message"]


def test_programs_with_nothing_lost_are_not_listed(project):
    for number, code in enumerate(FOLLOWED.values()):
        project.write(f"case_{number}.py", code)
    assert project.check("--output-format", "json").json["untraced"] == []


def test_the_closing_line_counts_scores_and_losses(project):
    project.write("fine.py", CLEAN)
    assert project.check().out == "Checked 1 file: no findings. Followed 1 held-out score.\n"
    project.write("odd.ipynb", notebook(LOAD, "import lab\nX = lab.whiten(X)", SCORE))
    for _ in ("cold", "from the cache"):
        listed, closing = project.check().out.splitlines()
        assert listed.startswith(
            "not followed: odd.ipynb:cell 3:2: the rows go through `lab.whiten`"
        )
        assert closing.endswith("Followed 2 held-out scores; 1 program not followed.")
    assert project.check("--statistics", "-q").out == listed + "\n"


def test_a_loss_fails_the_run_only_when_asked(project):
    project.write("fine.py", CLEAN)
    assert project.check("--fail-on-untraced").status == 0
    project.write("odd.py", LOST["step"][0])
    assert project.check().status == 0
    assert project.check("--fail-on-untraced").status == 1
    project.write("leaklint.toml", "fail-on-untraced = true\n")
    assert project.check().status == 1


def test_a_cell_under_an_unknown_magic_is_admitted_if_it_learns(project):
    project.write("learns.ipynb", notebook(LOAD, "%%remote\n" + SCALE, SCORE))
    project.write("draws.ipynb", notebook(LOAD, "%%diagram\na -> b", SCORE))
    (lost,) = project.report()["untraced"]
    assert (lost["path"], lost["cell"], lost["line"]) == ("learns.ipynb", 3, 1)
    assert "`%%remote`" in lost["message"]


def test_a_cell_that_colab_comments_out_is_checked_and_left_alone(project):
    header = "# Commented out IPython magic to ensure Python compatibility.\n"
    code = f"{LOAD}{header}# %%time\n# {SCALE}\n{SCORE}"
    project.write("export.py", code)
    (found,) = project.report("--fix")["diagnostics"]
    assert (found["code"], found["line"], found["column"]) == ("LL101", 10, 7)
    assert project.read("export.py") == code
