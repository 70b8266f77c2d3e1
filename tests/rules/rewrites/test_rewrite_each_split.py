"""Features that are built anew for each split, and samplers that move to each fit."""

import numpy as np
import pytest
from rewriting import SCORE, SPLIT, XY, fixed, reason

FILL = 'df["age"] = df["age"].fillna(df["age"].median())\ndf["old"] = df["age"] > 50\n'
AGES = 'X, y = df[["age", "old"]], df["churn"]\n'
TEXTS = """
df["text"] = "common word" + df["income"].round().astype(int).astype(str) + " again"
texts = df["text"]
y = df["churn"]
words = TfidfVectorizer()
X = words.fit_transform(texts)
"""
SMOTE = "X, y = SMOTE(random_state=0).fit_resample(X, y)  # balance\nX = X * 2\n"
FOLDS = "result = cross_val_score(LogisticRegression(), X, y).mean()\nprint(result)\n"


def test_each_hold_out_learns_from_its_own_training_rows():
    done = fixed("LL101", FILL, AGES, SPLIT, SCORE, SPLIT.replace("=0", "=1"), SCORE)
    assert done.after["y_test"].equals(done.before["y_test"])
    raw = done.after["df_raw"]["age"]
    gaps = done.after["X_test"]["age"][raw.isna()]
    assert set(gaps) == {raw[done.after["X_train"].index].median()}


def test_a_word_that_is_looked_up_keeps_the_vocabulary_of_all_rows():
    look_up = "for text in texts:\n    print(words.vocabulary_[text.split()[1]])\n"
    later = 'model = Ridge().fit(X_train, y_train)\nmodel.predict(words.transform(["common"]))\n'
    done = fixed("LL101", TEXTS, look_up, SPLIT, SCORE, later)
    assert done.after["X_train"].shape[1] < done.before["X_train"].shape[1]


def test_a_word_that_is_looked_up_after_the_split_is_declined():
    look_up = 'print(words.vocabulary_["again"])\n'
    assert "fewer rows" in reason("LL101", TEXTS, look_up, SPLIT, SCORE, look_up)


def test_named_components_keep_their_number():
    project = 'X = pd.DataFrame(PCA(0.5).fit_transform(X), columns=["first"])\n'
    assert fixed("LL101", XY, project, SPLIT, SCORE).has("PCA(n_components=1)")


EVALUATIONS = {
    "folds": "return cross_val_score(model, table[columns], table['churn']).mean()",
    "a loop": """X, y = table[columns], table["churn"]
    scores = []
    for fit, held in KFold(3).split(X):
        scores.append(model.fit(X.iloc[fit], y.iloc[fit]).score(X.iloc[held], y.iloc[held]))
    return np.mean(scores)""",
}


@pytest.mark.parametrize("body", EVALUATIONS.values(), ids=EVALUATIONS)
def test_a_helper_is_handed_the_builder_and_its_other_callers_keep_their_score(body):
    helper = f"def evaluate(model, table, columns):\n    {body}\n"
    other = 'plain = evaluate(Ridge(), pd.read_csv("visits.csv"), ["spend"])\nprint(plain)\n'
    ours = 'result = evaluate(Ridge(), df, ["age", "old"])\nprint(result)\n'
    done = fixed("LL101", helper, other, FILL, ours)
    assert done.has("build=build_features")
    assert done.after["plain"] == pytest.approx(done.before["plain"])


def test_a_dense_step_is_a_function_that_can_be_pickled():
    dense = "X = X.toarray()\n"
    assert fixed("LL101", TEXTS, dense, FOLDS).has("\ndef to_dense(X):", "Transformer(to_dense,")


def test_each_table_of_a_loop_is_paired_with_its_rows():
    loop = """
    new = pd.DataFrame({"age": [20, 40, np.nan]})
    for part in [df, new]:
        part["age"] = part["age"].fillna(part["age"].mean())
    X, y = df[["age"]], df["churn"]
    """
    done = fixed("LL101", loop, SPLIT, SCORE)
    assert done.after["new"].equals(done.before["new"])


def test_a_sample_is_drawn_in_advance():
    split = """
    train = df.sample(frac=0.7, random_state=1)
    test = df.drop(train.index)
    print(Ridge().fit(train[["age"]], train["churn"]).score(test[["age"]], test["churn"]))
    """
    done = fixed("LL101", FILL, split)
    assert list(done.after["train_rows"]) == list(done.before["train"].index)


def test_parts_that_are_stacked_again_give_way_to_the_training_part():
    scale = """
    scaler = StandardScaler().fit(pd.concat([X_train, X_test]))
    X_train, X_test = scaler.transform(X_train), scaler.transform(X_test)
    """
    assert fixed("LL101", XY, SPLIT, scale, SCORE).has("StandardScaler().fit(X_train)")


def test_a_target_that_is_scaled_is_not_clipped():
    series = """
    scaler = MinMaxScaler()
    values = scaler.fit_transform(df[["income", "spend"]].values)
    train, test = values[:150], values[150:]
    guess = Ridge().fit(train[:, :1], train[:, 1]).predict(test[:, :1])
    print(np.sqrt(((guess - test[:, 1]) ** 2).mean()))
    """
    assert "clip" not in fixed("LL101", series).code


def test_a_sampler_moves_to_the_fit_past_any_code():
    done = fixed("LL103", XY, SMOTE, SPLIT, SCORE)
    assert done.has("# balance\nX_resampled, y_resampled = ")
    assert len(done.after["X_train"]) + len(done.after["X_test"]) == len(done.after["df"])
    assert np.mean(done.after["y_resampled"]) == 0.5


def test_a_sampler_joins_the_model_of_a_search_on_the_training_part():
    search = """
    search = GridSearchCV(LogisticRegression(), {"C": [1, 2]}, cv=2).fit(X_train, y_train)
    print(search.score(X_test, y_test))
    """
    assert fixed("LL103", XY, SMOTE, SPLIT, search).has('("sampler", SMOTE(random_state=0))')


def test_a_helper_resamples_only_for_the_callers_that_did():
    helper = "def evaluate(X, y):\n" + "".join(
        f"    {line}\n" for line in (SPLIT + SCORE).splitlines()
    )
    calls = "    return result\n", XY, "plain = evaluate(X, y)\n", SMOTE, "evaluate(X, y)\n"
    done = fixed("LL103", helper + "".join(calls))
    assert done.after["plain"] == done.before["plain"]


@pytest.mark.parametrize(
    ("why", "pieces"),
    [
        ("no sampler takes", (SMOTE, "X = X.values.reshape(-1, 2, 1)\n", SPLIT, SCORE)),
        ("more than features", (SMOTE, SPLIT, SCORE.replace("y_train)", "y_train, y_train)"))),
    ],
)
def test_a_sampler_that_cannot_move(why, pieces):
    assert why in reason("LL103", XY, *pieces)


def test_rows_that_are_resampled_by_hand_leave_the_held_out_rows_as_they_were():
    copies = """
    rare = df[df["churn"] == 1]
    more = pd.concat([df, rare, rare]).sample(frac=1, random_state=0)
    more["ratio"] = more["spend"] / more["income"]
    X, y = more[["income", "ratio"]], more["churn"]
    """
    done = fixed("LL103", copies, SPLIT.replace("=0", "=0, stratify=y"), SCORE)
    assert list(done.after["X_test"]["income"]) == list(done.after["test_part"]["income"])
    assert set(done.after["X_test"]["income"]).isdisjoint(done.after["X_train"]["income"])


def test_a_step_on_a_square_matrix_is_declined():
    centre = (
        "from sklearn.preprocessing import KernelCenterer\nX = KernelCenterer().fit_transform(X)\n"
    )
    assert "square matrix" in reason("LL101", XY, centre, SPLIT, SCORE)


def test_incremental_learning_is_declined():
    curve = """
    from sklearn.linear_model import SGDClassifier
    from sklearn.model_selection import learning_curve
    X = StandardScaler().fit_transform(X)
    print(learning_curve(SGDClassifier(), X, y, exploit_incremental_learning=True))
    """
    assert "partial_fit" in reason("LL101", XY, curve)


def test_what_was_made_from_a_vocabulary_follows_it():
    names = "names = words.get_feature_names_out()\nprint(names[-150])\n"
    weights = "print(pd.Series(Ridge().fit(X_train, y_train).coef_, names))\n"
    assert fixed("LL101", TEXTS, names, SPLIT, SCORE, weights).has("X, names = build_features(")


@pytest.mark.parametrize(
    ("why", "between", "model"),
    [
        ("no longer be there", "print(X.iloc[230])\n", "LogisticRegression"),
        ("become a table", "y = pd.get_dummies(y)\n", "KNeighborsClassifier"),
        ("text or gaps", 'X["log"] = np.log(X["spend"])\n', "DecisionTreeClassifier"),
    ],
)
def test_code_that_counts_on_the_resampled_rows_keeps_them(why, between, model):
    score = SCORE.replace("LogisticRegression", model)
    assert why in reason("LL103", XY, SMOTE, between, SPLIT, score)


def test_bins_that_are_returned_are_those_of_the_training_rows():
    bins = 'df["spend"], bounds = pd.qcut(df["spend"], 3, False, True)\n'
    done = fixed("LL101", bins, XY, SPLIT, SCORE)
    assert done.after["bounds"][0] == -np.inf and done.after["X"].notna().all(axis=None)
