"""LL301, for loops over settings and for Optuna."""

import pytest
from rewriting import SPLIT, XY, fixed, reason, run

TREE = "DecisionTreeClassifier(max_depth=depth, random_state=0)"
SCORE = f"{TREE}.fit(X_train, y_train).score(X_test, y_test)"
FOLDS = f"cross_val_score({TREE}, X, y, cv=3).mean()"
LOOP = "for depth in range(1, 9):\n"
BEST_SO_FAR = f"""\
result, winner = 0, None
{LOOP}    score = {SCORE}
    if score > result:
        result, winner = score, depth
"""
LISTED = f"scores = []\n{LOOP}    scores.append({SCORE})\n"
PICKED = "winner = scores.index(max(scores)) + 1\nresult = max(scores)\n"
STUDY = """\
import optuna
optuna.logging.set_verbosity(optuna.logging.ERROR)
def objective(trial):
    depth = trial.suggest_int("depth", 1, 8)
    return {}
study = optuna.create_study(direction="maximize", sampler=optuna.samplers.RandomSampler(0))
study.optimize(objective, n_trials=4)
winner, result = study.best_params["depth"], study.best_value
"""
SHOWN = "print(winner, result)\n"

ON_A_HOLD_OUT = {
    "best so far": BEST_SO_FAR,
    "list": LISTED + PICKED,
    "comprehension": f"scores = [{SCORE} for depth in range(1, 9)]\n" + PICKED,
    "dict": f"""\
scores = {{}}
{LOOP}    scores[depth] = {SCORE}
winner = max(scores, key=scores.get)
result = scores[winner]
""",
    "array": f"""\
scores = np.zeros(8)
{LOOP}    scores[depth - 1] = {SCORE}
winner, result = scores.argmax() + 1, scores.max()
""",
    "pairs": f"""\
pairs = []
{LOOP}    pairs.append((depth, {SCORE}))
winner, result = max(pairs, key=lambda pair: pair[1])
""",
    "helper": f"def grade(depth):\n    return {SCORE}\n"
    + BEST_SO_FAR.replace(SCORE, "grade(depth)"),
    "typed in": LISTED
    + "print(scores)\nmodel = DecisionTreeClassifier(max_depth=3, random_state=0)\n"
    + "winner, result = model.max_depth, model.fit(X_train, y_train).score(X_test, y_test)\n",
    "optuna": STUDY.format(SCORE),
}


@pytest.mark.parametrize("shape", ON_A_HOLD_OUT)
def test_the_held_out_labels_grade_the_winner_and_do_not_choose_it(shape):
    done = fixed("LL301", XY, SPLIT, ON_A_HOLD_OUT[shape], SHOWN)
    after = done.after
    assert after["result"] == eval(SCORE, {**after, "depth": after["winner"]})
    flipped = run(done.code.replace(SPLIT, SPLIT + "y_test = 1 - y_test\n"))
    assert flipped["winner"] == after["winner"]
    assert flipped["result"] == pytest.approx(1 - after["result"])


def test_a_sweep_over_folds_is_graded_as_a_search():
    done = fixed("LL301", XY, LISTED.replace(SCORE, FOLDS), PICKED, SHOWN)
    assert done.has('{"max_depth": range(1, 9)}', "cross_val_score(search, X, y, cv=3)")
    assert done.after["winner"] == done.before["winner"]


def test_models_of_several_kinds_are_the_candidates_of_one_search():
    after = fixed(
        "LL301",
        XY,
        """
        scores = {}
        for name, model in {"a": LogisticRegression(), "b": KNeighborsClassifier()}.items():
            scores[name] = cross_val_score(model, X, y, cv=2).mean()
        result = max(scores.values())
        print(result)
        """,
    ).after
    assert len(after["search"].param_grid["model"]) == 2


OWN_FOLDS = f"""\
def validate(depth):
    scores = []
    for a, b in KFold(3).split(X):
        scores.append({TREE}.fit(X.iloc[a], y[a]).score(X.iloc[b], y[b]))
    return np.mean(scores)
"""


@pytest.mark.parametrize(
    "code", [STUDY.format(FOLDS), OWN_FOLDS + BEST_SO_FAR.replace(SCORE, "validate(depth)")]
)
def test_rows_are_set_aside_for_a_sweep_that_is_no_search(code):
    after = fixed("LL301", XY, code, SHOWN).after
    parts = {
        f"{name}_{part}": after[name].iloc[after[rows]]
        for name in "Xy"
        for part, rows in (("train", "tuning_rows"), ("test", "test_rows"))
    }
    assert after["result"] == eval(SCORE, {**after, **parts, "depth": after["winner"]})
    assert len(after["X_tuning"]) == 160


def test_a_sweep_that_saw_the_test_rows_runs_on_the_training_part():
    tested = f"depth = np.argmax(scores) + 1\nprint({SCORE})\n"
    done = fixed("LL301", XY, SPLIT, LISTED.replace(SCORE, FOLDS), tested)
    assert done.has("X_train, y_train, cv=3")


def test_a_threshold_is_chosen_on_predictions_for_validation_rows():
    after = fixed(
        "LL301",
        XY,
        SPLIT,
        """
        model = LogisticRegression().fit(X_train, y_train)
        chances = model.predict_proba(X_test)[:, 1]
        scores = [accuracy_score(y_test, chances > bar) for bar in [0.3, 0.5, 0.7]]
        result = max(scores)
        print(result)
        """,
    ).after
    assert len(after["val_chances"]) == len(after["y_val"]) == 30
    assert after["result"] == ((after["chances"] > after["best_bar"]) == after["y_test"]).mean()


def test_more_neighbours_than_rows_are_skipped():
    sweep = BEST_SO_FAR.replace(TREE, "KNeighborsClassifier(depth)").replace("1, 9", "1, 150, 70")
    assert fixed("LL301", XY, SPLIT, sweep, SHOWN).has("if depth > len(X_fit):")


def test_captions_follow_the_rows():
    logged = LISTED + '    print(f"Test score {scores[-1]}")\n'
    done = fixed("LL301", XY, SPLIT, logged, PICKED, 'print("test score", result)\n')
    assert done.has('f"Validation score {scores[-1]}"', '"test score", result')


DECLINED = {
    "counts rows": "n = len(y_test)\n" + LISTED.replace(SCORE, f"{SCORE} * n") + PICKED,
    "fewer rows than the neighbours": (
        LISTED.replace(TREE, "KNeighborsClassifier(depth)").replace("1, 9", "1, 140") + PICKED
    ),
    "still end on the best candidate": LISTED
    + PICKED
    + "print(result)\nresult = sorted(scores)[-1]\n",
    "carries something": (
        "chosen = []\n"
        + BEST_SO_FAR.replace("max_depth=depth", "max_depth=depth + len(chosen)")
        + "    chosen.append(depth)\n"
    ),
    "keeps predictions": f"guesses = []\n{LISTED}"
    + f"    guesses.append({TREE}.fit(X_train, y_train).predict(X_test))\n"
    + PICKED,
    "the candidates are splits": BEST_SO_FAR.replace(
        "    score =", f"    {SPLIT.replace('=0', '=depth')}    score ="
    ),
    "line up with one list": LISTED.replace(LOOP, LOOP + "    if depth == 2:\n        continue\n")
    + PICKED,
}


@pytest.mark.parametrize("why", DECLINED)
def test_declines(why):
    assert why in reason("LL301", XY, SPLIT, DECLINED[why], SHOWN)
