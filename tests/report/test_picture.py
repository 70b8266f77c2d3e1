"""`leaklint trace` draws which rows each step saw."""

import re

import pytest

from scratch import (
    CHECKOUT,
    CLEAN,
    LEAKY,
    LEAKY_NOTEBOOK,
    LEAKY_PREPARE,
    LOAD,
    SCALE,
    SCORE,
    TUNED,
)

SPLIT = "X_train, X_test, y_train, y_test = train_test_split(X, y)\n"
TEST = "print(SVC().fit(X_train, y_train).score(X_test, y_test))\n"
SEARCH = "GridSearchCV(SVC(), {'C': [1, 2]})"
SERIES = LOAD + "X['before'] = y.shift(1)\n"


def drawn(project, code, **env):
    project.write("a.py", code)
    run = project.run("trace", "a.py", **env)
    assert (run.status, run.err) == (0, "")
    assert max(map(len, run.out.splitlines())) <= 80
    return run.out


def outline(picture):
    """Each step's verb, whether its bar covers each column, and its code."""
    found = []
    lines = picture.splitlines()
    starts = [run.start() for run in re.finditer("█+", next(x for x in lines if " read " in x))]
    for line in lines:
        if step := re.match(r"\S+(?: \d+:\d+)? +(learn|copy|choose|fit|score) ", line):
            bar = "".join("#" if line[at : at + 1] == "█" else "-" for at in starts)
            found.append(" ".join([step[1], bar, *re.findall(r"LL\d+", line)]))
    return found


@pytest.mark.parametrize(
    ("code", "steps"),
    [
        (CLEAN, ["fit #-", "score -#"]),
        (LEAKY, ["learn ## LL101", "fit #-", "score -#"]),
        (
            LOAD + SPLIT + "s = StandardScaler().fit(X_train)\n"
            "X_train, X_test = s.transform(X_train), s.transform(X_test)\n" + TEST,
            ["learn #-", "fit #-", "score -#"],
        ),
        (
            LOAD + "from imblearn.over_sampling import SMOTE\n"
            "X, y = SMOTE().fit_resample(X, y)\n" + SCORE,
            ["copy ## LL103", "fit #-", "score -#"],
        ),
        (
            LOAD + SPLIT + "X_fit, X_dev, y_fit, y_dev = train_test_split(X_train, y_train)\n"
            "model = SVC().fit(X_fit, y_fit)\nprint(model.score(X_dev, y_dev))\n"
            "print(model.score(X_test, y_test))\n",
            ["fit #--", "score -#-", "score --#"],
        ),
        (
            LOAD + "model = SVC().fit(X[:80], y[:80])\nprint(model.score(X[80:90], y[80:90]))\n"
            "print(model.score(X[90:], y[90:]))\n",
            ["fit #--", "score -#-", "score --#"],
        ),
        (
            LOAD + f"print(cross_val_score({SEARCH}, X, y))\n",
            ["choose ##-", "fit ##-", "score --#"],
        ),
        (TUNED, ["fit #-", "score -#", "choose ## LL301"]),
        (
            LOAD + SPLIT + "print(SVC().fit(X, y).score(X_test, y_test))\n",
            ["fit ## LL203", "score -#"],
        ),
    ],
)
def test_bars_show_the_rows_that_each_step_saw(project, code, steps):
    assert outline(drawn(project, code)) == steps


def test_columns_have_the_users_names(project):
    assert drawn(project, LEAKY).splitlines()[1].split() == ["X_train", "X_test"]


def test_folds_are_a_staircase_and_time_a_ramp(project):
    folds = "from sklearn.model_selection import *\nprint(cross_val_score(SVC(), X, y, cv={}))\n"
    forward = drawn(project, SERIES + folds.format("TimeSeriesSplit()"), PYTHONIOENCODING="ascii")
    assert re.findall(r"[. ]*?(\.[. ]*o{6}.*)", forward) == [
        "......oooooo",
        "............oooooo",
        ".................. oooooo",
    ]
    assert "111222333444555666 777888" in forward
    mixed = drawn(project, SERIES + folds.format("KFold(shuffle=True)"), PYTHONIOENCODING="cp1252")
    assert "oooooo............ ...... LL201" in mixed
    assert "old and new rows mixed" in mixed


def test_fifty_models_share_one_picture(project):
    models = "".join(f"print(cross_val_score(SVC(C={n}), X, y))\n" for n in range(1, 51))
    picture = drawn(project, LOAD + SCALE + models)
    assert outline(picture) == ["learn ## LL101", "fit #-", "score -#"]
    assert "50 times" in picture
    assert len(picture.splitlines()) < 20


def test_a_folder_is_drawn_across_files_and_once(project):
    project.write("prepare.py", LEAKY_PREPARE)
    project.write("train.py", CLEAN)
    project.write("notes.py", "print('hello')\n")
    picture = project.run("trace", ".").out
    assert outline(picture) == ["learn ## LL102", "fit #-", "score -#"]
    assert re.search(r"^prepare.py:3 +read +raw.csv", picture, re.MULTILINE)
    assert "notes.py" not in picture
    assert outline(project.run("trace", "train.py").out) == outline(picture)
    assert "Trace the folder" in project.run("trace", "prepare.py").out


def test_a_notebook_is_placed_by_cell(project):
    project.write("a.ipynb", LEAKY_NOTEBOOK)
    assert "\ncell 3:1 learn" in project.run("trace", "a.ipynb").out


def test_only_losses_that_touch_the_rows_are_listed(project):
    picture = drawn(project, LOAD + "import lab\nlab.log(X)\nX = lab.whiten(X)\n" + SCORE)
    assert "assumed: `lab.whiten` keeps the rows" in picture
    assert "lab.log" not in picture


def test_a_file_with_nothing_to_draw_says_so(project):
    assert "No split or held-out score" in drawn(project, "print(1)\n")


def test_every_fixture_is_drawn_within_80_columns(project):
    run = project.run("trace", *map(str, sorted((CHECKOUT / "fixtures").glob("LL[1-4]*"))))
    assert (run.status, run.err) == (0, "")
    rows = [line for line in run.out.splitlines() if " " in line and "/" not in line]
    assert len(rows) > 1000
    assert [line for line in rows if len(line) > 80] == []
