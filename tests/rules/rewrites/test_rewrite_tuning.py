"""LL301 for searches, and LL302."""

import pytest
from rewriting import SPLIT, XY, fixed, reason
from sklearn.linear_model import LogisticRegression

SEARCH = 'search = GridSearchCV(LogisticRegression(), {"C": [0.1, 1]}, cv=3)\n'
BEST = "result = search.best_score_\nprint(result, search.best_params_)\n"
STOPPED = """\
model = lgb.LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1)
model.fit(X_train, y_train, eval_set=[(X_test, y_test)], callbacks=[lgb.early_stopping(3)])
result = model.score(X_test, y_test)
print(result)
"""
NATIVE = """\
train_set = lgb.Dataset(X_train, y_train)
valid_set = lgb.Dataset(X_test, label=y_test)
settings = {"verbose": -1, "num_threads": 1}
model = lgb.train(settings, train_set, valid_sets=[valid_set], callbacks=[lgb.early_stopping(3)])
result = accuracy_score(y_test, model.predict(X_test) > 0.5)
print(result)
"""


def test_the_best_score_becomes_a_nested_one_on_the_same_kind_of_folds():
    done = fixed("LL301", XY, SEARCH, "search.fit(X, y)\n", BEST)
    assert done.has("nested_scores = cross_val_score(search, X, y, cv=3)")
    assert done.after["result"] == done.after["nested_scores"].mean()
    assert done.after["search"].best_params_ == done.before["search"].best_params_


def test_the_highest_mean_of_the_results_is_the_best_score_too():
    highest = BEST.replace("best_score_", 'cv_results_["mean_test_score"].max()')
    after = fixed("LL301", XY, SEARCH, "search.fit(X, y)\n", highest).after
    assert after["result"] == after["nested_scores"].mean()


def test_a_search_that_is_fitted_in_line():
    done = fixed("LL301", XY, SEARCH, "print(search.fit(X, y).best_score_)\n")
    assert len(done.after["nested_scores"]) == 3 and hasattr(done.after["search"], "best_params_")


def test_inner_group_folds_get_their_groups():
    done = fixed(
        "LL301",
        XY + "from sklearn.model_selection import GroupKFold\n",
        SEARCH.replace("cv=3", "cv=GroupKFold(3)"),
        'search.fit(X, y, groups=df["patient_id"])\n',
        BEST,
    )
    assert done.has('params={"groups": df["patient_id"]}')


@pytest.mark.parametrize(
    "winner", ["search.best_estimator_", "LogisticRegression(**search.best_params_)"]
)
def test_the_search_is_validated_in_place_of_its_winner(winner):
    scored = f"best = {winner}\nprint(cross_val_score(best, X, y).mean())\n"
    done = fixed("LL301", XY, SEARCH, "search.fit(X, y)\n", scored)
    assert done.has("cross_val_score(search, X, y)") and "best" not in done.after


def test_folds_that_were_drawn_for_all_rows_give_way_to_their_splitter():
    search = SEARCH.replace("cv=3", "cv=folds.split(X, y)")
    done = fixed("LL301", XY, "folds = KFold(3)\n", search, "search.fit(X, y)\n", BEST)
    assert done.after["search"].cv is done.after["folds"]


def test_a_search_that_a_helper_returns_is_nested_by_the_caller():
    helper = f"def tune(X, y):\n    {SEARCH}    return search.fit(X, y)\n"
    done = fixed("LL301", XY, helper, 'search = tune(X[["spend"]], y)\n', BEST)
    assert done.has('cross_val_score(search, X[["spend"]], y, cv=3)')


TESTED = "result = search.score(X_test, y_test)\nprint(result)\n"


@pytest.mark.parametrize(
    "code",
    [
        SPLIT + SEARCH + "search.fit(X, y)\n" + TESTED,
        SEARCH + "search.fit(X, y)\n" + SPLIT + TESTED,
        SPLIT + SEARCH + "def tune(a, b):\n    search.fit(a, b)\ntune(X, y)\n" + TESTED,
    ],
)
def test_a_search_that_saw_the_test_rows_is_fitted_on_the_training_part(code):
    done = fixed("LL301", XY, code)
    alone = LogisticRegression(**done.after["search"].best_params_)
    alone.fit(done.before["X_train"], done.before["y_train"])
    assert (done.after["search"].best_estimator_.coef_ == alone.coef_).all()


def test_a_winner_of_all_rows_that_was_typed_in_is_read_from_the_search():
    typed = "print(LogisticRegression(C=1).fit(X_train, y_train).score(X_test, y_test))\n"
    done = fixed("LL301", XY, SPLIT, SEARCH, "search.fit(X, y)\n", typed)
    assert done.has("search.fit(X_train, y_train)", 'C=search.best_params_["C"]')


NOT_NESTED = {
    "list of folds": (
        SEARCH.replace("cv=3", "cv=[(range(100), range(100, 200))]"),
        "search.fit(X, y)\n",
        BEST,
    ),
    "no one refitted model": (SEARCH.replace("cv=3", "refit=False"), "search.fit(X, y)\n", BEST),
    "fit parameters": (SEARCH, 'search.fit(X, y, sample_weight=df["units"])\n', BEST),
}


@pytest.mark.parametrize("why", NOT_NESTED)
def test_declines_to_nest(why):
    assert why in reason("LL301", XY, *NOT_NESTED[why])


@pytest.mark.parametrize(
    "training",
    [STOPPED, NATIVE, STOPPED.replace("eval_set", "sample_weight=y_train + 1, eval_set")],
)
def test_training_stops_on_rows_of_its_own(training):
    after = fixed("LL302", XY, SPLIT, training).after
    assert set(after["y_stop"].index) | set(after["y_fit"].index) == set(after["y_train"].index)


def test_each_fold_gets_its_own_validation_part():
    done = fixed(
        "LL302",
        XY,
        """
        from xgboost import XGBClassifier
        for a, b in KFold(3, shuffle=True).split(X):
            model = XGBClassifier(n_estimators=9, early_stopping_rounds=2, n_jobs=1)
            model.fit(X.iloc[a], y.iloc[a], eval_set=[(X.iloc[b], y.iloc[b])])
            print(model.score(X.iloc[b], y.iloc[b]))
        """,
    )
    assert set(done.after["y_stop"].index) < set(done.after["a"])


def test_two_fits_on_the_same_rows_share_a_validation_part():
    done = fixed("LL302", XY, SPLIT, STOPPED, STOPPED.replace("model", "second"))
    assert done.code.count("train_test_split(X_train") == 1
    assert done.code.count("eval_set=[(X_stop, y_stop)]") == 2


def test_rows_in_order_stop_on_their_last_ones():
    after = fixed("LL302", XY, SPLIT.replace("random_state=0", "shuffle=False"), STOPPED).after
    assert list(after["y_stop"].index) == list(range(120, 150))


def test_a_watched_part_that_is_given_in_a_dict():
    settings = 'settings = {"eval_set": [(X_test, y_test)]}\n'
    stopped = STOPPED.replace("eval_set=[(X_test, y_test)]", "**settings")
    after = fixed("LL302", XY, SPLIT, settings, stopped).after
    assert after["settings"]["eval_set"][0][0] is after["X_stop"]


def test_oversampled_rows_stop_on_rows_that_have_no_copies():
    sampled = "X_train, y_train = RandomOverSampler().fit_resample(X_train, y_train)\n"
    after = fixed("LL302", XY, SPLIT, sampled, STOPPED).after
    assert not set(after["X_stop"]["income"]) & set(after["X_fit"]["income"])
    assert after["y_fit"].mean() == 0.5


def test_a_second_validation_part_takes_the_names_of_the_first():
    again = SPLIT.replace("=0", "=1") + STOPPED.replace("model", "second")
    done = fixed("LL302", XY, SPLIT, STOPPED, again.replace("X, y,", 'X[["spend"]], y,'))
    assert "_2" not in done.code and done.code.count("# Training stops") == 1


NOT_CUT = {
    "lines up with rows": 'weights = X_train["income"]\n'
    + STOPPED.replace("eval_set", "sample_weight=weights, eval_set"),
    "also used outside": NATIVE + "other = lgb.train(settings, train_set)\n",
    "validation score itself": STOPPED.replace("score(X_test, y_test)", "best_score_"),
}


@pytest.mark.parametrize("why", NOT_CUT)
def test_declines_to_cut_a_validation_part(why):
    assert why in reason("LL302", XY, SPLIT, NOT_CUT[why])
