"""LL101, LL102 and LL103 before cross-validation."""

import numpy as np
import pytest
from rewriting import SCORE, SPLIT, START, XY, fixed, reason

SCALE = "scaler = StandardScaler()\nZ = scaler.fit_transform(X)\n"
FOLDS = "result = cross_val_score(LogisticRegression(), Z, y).mean()\nprint(result)\n"
SEARCH = """\
search = GridSearchCV(LogisticRegression(), {"C": [0.1, 1]})
search.fit(Z, y)
print(search.cv_results_["mean_test_score"])
"""
ONE_CANDIDATE = SEARCH.replace("0.1, ", "")
SHOPS = """\
rng = np.random.default_rng(0)
df = pd.DataFrame({"shop": rng.integers(0, 90, 200), "label": rng.integers(0, 2, 200)})
"""
LOOP = """\
scores = []
for train, test in KFold(4).split(Z):
    model = LogisticRegression().fit(Z[train], y.iloc[train])
    scores.append(model.score(Z[test], y.iloc[test]))
result = np.mean(scores)
print(result)
"""
NOISE = """\
rng = np.random.default_rng(0)
X = rng.normal(size=(200, 1000))
y = rng.permutation(np.arange(200) < {positives}).astype(int)
"""


def test_selection_on_noise_falls_to_chance():
    done = fixed(
        "LL101",
        NOISE.format(positives=100),
        "Z = SelectKBest(k=25).fit_transform(X, y)\n",
        FOLDS,
    )
    assert done.before["result"] > 0.7
    assert abs(done.after["result"] - 0.5) < 0.1


@pytest.mark.parametrize(
    "encoding",
    [
        'df["rate"] = df["shop"].map(df.groupby("shop")["label"].mean())\nZ = df[["rate"]]\n',
        'rates = df.groupby("shop")["label"].mean()\n'
        'df["shop"] = df["shop"].map(rates)\nZ = df[["shop"]]\n',
        'df["rate"] = df.groupby("shop")["label"].transform("mean")\n'
        'columns = ["rate"]\nZ = df[columns]\n',
        "import category_encoders as ce\n"
        'Z = ce.TargetEncoder(cols=["shop"]).fit_transform(df[["shop"]], df["label"])\n',
    ],
)
def test_target_encoding_on_noise_falls_to_chance(encoding):
    scored = FOLDS.replace("Z, y)", 'Z, df["label"], scoring="roc_auc")')
    done = fixed("LL102", SHOPS, encoding, scored)
    assert done.before["result"] > 0.75
    assert abs(done.after["result"] - 0.5) < 0.1


def test_oversampling_on_noise_falls_to_chance():
    done = fixed(
        "LL103",
        NOISE.format(positives=30),
        """
        X = rng.normal(size=(200, 3))
        X, y = RandomOverSampler(random_state=0).fit_resample(X, y)
        result = cross_val_score(KNeighborsClassifier(1), X, y, scoring="roc_auc").mean()
        print(result)
        """,
    )
    assert done.has("from imblearn.pipeline import make_pipeline")
    assert done.before["result"] > 0.85
    assert abs(done.after["result"] - 0.5) < 0.1


def test_a_whole_number_target_is_not_taken_for_classes():
    done = fixed(
        "LL102",
        """
        df["city"] = df.groupby("city")["units"].transform("mean")
        result = cross_val_score(Ridge(), df[["city", "spend"]], df["units"]).mean()
        print(result)
        """,
    )
    assert done.has('TargetEncoder(target_type="continuous")')


def test_a_chain_becomes_one_pipeline_for_every_model():
    done = fixed(
        "LL101",
        """
        X, y = df[["age", "spend"]], df["churn"]
        X = X.fillna(X.median())
        Z = PCA(1).fit_transform(StandardScaler().fit_transform(X))
        for model in (LogisticRegression(), KNeighborsClassifier()):
            result = cross_val_score(model, Z, y).mean()
            print(result)
        """,
    )
    assert done.has('SimpleImputer(strategy="median"), StandardScaler(), PCA(1), model')
    assert done.code.count("make_pipeline(") == 1 and "Z" not in done.after


def test_column_steps_share_a_column_transformer_that_keeps_the_rest():
    done = fixed(
        "LL101",
        """
        df["age"] = df["age"].fillna(df["age"].median())
        df.fillna({"debt": df["debt"].median()}, inplace=True)
        df[["income"]] = StandardScaler().fit_transform(df[["income"]])
        Z, y = df[["age", "debt", "income", "spend"]], df["churn"]
        """,
        FOLDS,
    )
    assert done.has('(SimpleImputer(strategy="median"), ["age", "debt"])')
    assert done.code.count("make_column_transformer(") == 1
    assert done.after["result"] == pytest.approx(done.before["result"], abs=0.02)


def test_a_final_refit_keeps_its_filled_table():
    done = fixed(
        "LL101",
        'df["age"] = df["age"].fillna(df["age"].mean())\n',
        'Z = df[["age", "spend"]]\ny = df["churn"]\n',
        FOLDS,
        "final = LogisticRegression().fit(Z, y)\n",
    )
    assert np.allclose(done.after["final"].coef_, done.before["final"].coef_)


def test_a_final_refit_keeps_its_encoded_table():
    done = fixed(
        "LL102",
        'df["rate"] = df["city"].map(df.groupby("city")["churn"].mean())\n',
        'Z = df[["rate", "spend"]]\ny = df["churn"]\n',
        FOLDS,
        "final = LogisticRegression().fit(Z, y)\n",
    )
    assert done.after["Z_raw"]["rate"].equals(done.after["df"]["city"])
    assert np.allclose(done.after["final"].coef_, done.before["final"].coef_)


def test_pipelines_share_one_column_transformer():
    fill = 'df["age"] = df["age"].fillna(df["age"].mean())\nZ, y = df[["age"]], df["churn"]\n'
    done = fixed("LL101", fill, FOLDS, FOLDS.replace("LogisticRegression", "KNeighborsClassifier"))
    assert done.code.count("make_column_transformer(") == 1
    assert done.has("make_pipeline(preprocessing, KNeighborsClassifier())")


def test_a_refit_and_a_prediction_keep_the_fitted_scaler():
    done = fixed(
        "LL101",
        XY,
        "scaler = StandardScaler()\nX = scaler.fit_transform(X)\n",
        FOLDS.replace("Z", "X"),
        "model = LogisticRegression().fit(X, y)\n",
        "guess = model.predict_proba(scaler.transform([[3000, 1]])), model.coef_\n",
    )
    assert np.allclose(done.after["guess"][0], done.before["guess"][0])


def test_steps_join_a_pipeline_that_is_already_there():
    done = fixed(
        "LL103",
        XY,
        "Z, y = SMOTE().fit_resample(X, y)\n",
        FOLDS.replace("LogisticRegression()", "make_pipeline(PCA(), LogisticRegression())"),
        start=START + "from sklearn.pipeline import make_pipeline\n",
    )
    assert done.has("make_pipeline(SMOTE(), PCA(), LogisticRegression())")


def test_a_helper_that_cross_validates_is_given_the_pipeline():
    done = fixed(
        "LL101",
        XY,
        SCALE,
        """
        def grade(model, table, labels):
            return cross_val_score(model, table, labels).mean()

        print(grade(LogisticRegression(), Z, y), grade(KNeighborsClassifier(), X, y))
        """,
    )
    assert done.has("grade(make_pipeline(scaler, LogisticRegression()), X, y)")


@pytest.mark.parametrize("grid", ["{'C': [1]}", "dict(C=[1])", "[{'C': [1]}]", "shared"])
def test_a_grid_is_prefixed(grid):
    search = ONE_CANDIDATE.replace('{"C": [1]}', grid)
    done = fixed("LL101", XY, SCALE, "shared = {'C': [1]}\nprint(shared['C'])\n", search)
    assert done.after["search"].best_params_ == {"model__C": 1}


def test_code_that_reads_a_search_means_what_it_meant():
    done = fixed(
        "LL101",
        XY,
        SCALE,
        ONE_CANDIDATE,
        """
        again = LogisticRegression(**search.best_params_)
        strength = search.best_params_["C"]
        weights = search.best_estimator_.coef_
        known = search.predict_proba(Z)
        new = search.predict_proba(scaler.transform(X[:3]))
        """,
    )
    for name in ("strength", "weights", "known", "new"):
        assert np.allclose(done.after[name], done.before[name])


def test_a_hold_out_and_folds_on_its_training_part():
    folds = FOLDS.replace("Z, y", "X_train, y_train")
    done = fixed("LL101", XY, SCALE.replace("Z", "X"), SPLIT, folds, SCORE)
    assert done.has("make_pipeline(scaler, LogisticRegression()), X_train_raw, y_train")
    assert done.after["scaler"].n_samples_seen_ == 150


def test_a_loop_fits_inside_each_fold_and_still_indexes_an_array():
    done = fixed("LL101", XY, SCALE, LOOP)
    assert done.has("split(X):\n    scaler.fit(X.iloc[train])\n    Z = scaler.transform(X)\n")
    assert done.after["scaler"].n_samples_seen_ == 150


@pytest.mark.parametrize(
    "table",
    [
        "from sklearn.datasets import make_classification\nX, y = make_classification()",
        "from sklearn.datasets import load_iris\nX, y = load_iris(return_X_y=True)",
        'X, y = np.hstack([df[["spend"]], df[["units"]]])[:100], df["churn"].values[:100]',
        'X, y = np.log(df[["income"]]), df["churn"].to_numpy()',
    ],
)
def test_a_loop_picks_rows_in_the_way_that_the_table_takes(table):
    loop = LOOP.replace("y.iloc", "y").replace("KFold(4)", "KFold(4, shuffle=True)")
    assert len(fixed("LL101", table + "\n", SCALE, loop).after["scores"]) == 4


def test_a_loop_fills_inside_each_fold():
    done = fixed(
        "LL101",
        'df["age"] = df["age"].fillna(df["age"].mean())\nZ = df[["age"]]\ny = df["churn"]\n',
        LOOP.replace("Z[", "Z.iloc["),
    )
    assert done.after["df"]["age"].isna().any()


def test_a_loop_resamples_each_training_side():
    done = fixed(
        "LL103",
        XY,
        """
        A, b = SMOTE().fit_resample(X, y)
        for train, test in KFold(4).split(A):
            A_train, b_train = A.iloc[train], b.iloc[train]
            model = LogisticRegression().fit(A_train, b_train)
            print(model.score(A.iloc[test], b.iloc[test]))
        """,
    )
    assert done.after["y_resampled"].mean() == 0.5 and len(done.after["test"]) == 50


def test_a_loop_leaves_the_step_to_a_model_that_was_fitted_before_it():
    final = "final = LogisticRegression().fit(Z, y)\nprint(scaler.mean_)\n"
    done = fixed("LL101", XY, SCALE, final, LOOP)
    assert np.allclose(done.after["final"].coef_, done.before["final"].coef_)


BY_NAME = """\
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
model = make_pipeline(make_column_transformer((PCA(), {columns})), LogisticRegression())
print(cross_val_score(model, Z, y).mean())
"""
NO_READY_MADE_STEP = {
    "a later step names columns": ("Z = X.fillna(X.mean())\n", BY_NAME.format(columns='["spend"]')),
    "a later step numbers columns": (
        'X["spend"] = X["spend"].fillna(X["spend"].mean())\nZ = X.copy()\n',
        BY_NAME.format(columns="[0, 1]"),
    ),
    "a formula follows": (SCALE, "Z = np.log(Z + 9)\n", FOLDS),
    "other labels": ('Z = SelectKBest(k=1).fit_transform(X, df["units"])\n', FOLDS),
    "the step's name is reused": (SCALE, "scaler = None\n", FOLDS),
    "columns by correlation": ("Z = X[X.corrwith(y).abs().nlargest(1).index]\n", FOLDS),
}


@pytest.mark.parametrize("shape", NO_READY_MADE_STEP)
def test_the_users_own_lines_run_in_each_fold(shape):
    assert fixed("LL101", XY, *NO_READY_MADE_STEP[shape]).has("FeaturesPerFold(build_features)")


DECLINED = {
    "fit parameters or fitted models": (
        SCALE,
        'print(cross_val_score(Ridge(), Z, y, params={"sample_weight": df["units"]}))\n',
    ),
    "`eval_set`": (SCALE, ONE_CANDIDATE.replace("(Z, y)", "(Z, y, eval_set=[(Z, y)])")),
    "keys of the grid": (
        SCALE + "import json\ngrid = json.load(open('grid.json'))\n",
        SEARCH.replace('{"C": [0.1, 1]}', "grid"),
    ),
    "would mean the pipeline": (SCALE, ONE_CANDIDATE, "tried = search.cv_results_\n"),
    "already transformed": ("Z = PCA(1).fit_transform(X)\n", ONE_CANDIDATE, "search.predict(Z)\n"),
    "has no `transform`": (
        "from sklearn.manifold import TSNE\nZ = TSNE().fit_transform(X)\n",
        FOLDS,
    ),
    "later given a table": (SCALE, LOOP, "model.predict(scaler.transform([[3000, 1]]))\n"),
    "a DataFrame or an array": ("X = X.values.tolist()\n", SCALE, LOOP),
}


@pytest.mark.parametrize("why", DECLINED)
def test_declines(why):
    assert why in reason("LL101", XY, *DECLINED[why])


def test_an_encoder_after_the_step_still_sees_every_category():
    steps = """
    from sklearn.preprocessing import OrdinalEncoder
    Z = SimpleImputer(strategy="most_frequent").fit_transform(df[["city"]])
    Z = OrdinalEncoder().fit_transform(Z)
    """
    assert fixed("LL101", XY, steps, FOLDS).has("    Z = OrdinalEncoder().fit_transform(Z)")


def test_code_in_between_gets_the_filled_column():
    steps = """
    df["age"] = df["age"].fillna(df["age"].mean())
    df["age"] = df["age"].astype(int)
    Z = df[["age"]]
    """
    assert fixed("LL101", XY, steps, FOLDS).has("def build_features(")


def test_group_folds_get_no_encoder_with_inner_folds_of_its_own():
    steps = """
    from sklearn.model_selection import GroupKFold
    df["city"] = df.groupby("city")["churn"].transform("mean")
    Z, y, groups = df[["city"]], df["churn"], df["patient_id"]
    print(cross_val_score(LogisticRegression(), Z, y, groups=groups, cv=GroupKFold(3)))
    """
    assert not fixed("LL102", steps).has("TargetEncoder")


def test_predictions_are_set_against_labels_that_are_no_longer_resampled():
    steps = """
    from sklearn.model_selection import cross_val_predict
    A, b = SMOTE().fit_resample(X, y)
    print(accuracy_score(b, cross_val_predict(LogisticRegression(), A, b)))
    """
    assert len(fixed("LL103", XY, steps).after["b"]) == 200
