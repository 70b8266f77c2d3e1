"""A step on some columns is followed through code that hands those columns on."""

import pytest
from rewriting import SCORE, SPLIT, fixed, reason

FILL = (
    'df = df[["age", "debt", "note", "units", "churn"]].copy()\n'
    'df["age"] = df["age"].fillna(df["age"].median())\n'
)
PICK = 'X, y = df[["age", "units"]], df["churn"]\n'
FOLDS = "result = cross_val_score(LogisticRegression(), X, y).mean()\nprint(result)\n"


@pytest.mark.parametrize("evaluation", [FOLDS, SPLIT + SCORE])
@pytest.mark.parametrize(
    "between",
    [
        'df = df[df["units"] > 3]',
        'df = df.dropna(subset=["debt"])',
        "df = pd.get_dummies(df)",
        'df = pd.get_dummies(df, columns=["note"])',
        'df["units"] = np.log1p(df["units"])',
    ],
)
def test_a_fill_moves_past(between, evaluation):
    done = fixed("LL101", FILL, between + "\n", PICK, evaluation)
    assert done.after["X"]["age"].isna().any()
    assert done.after["X"].index.equals(done.before["X"].index)


@pytest.mark.parametrize(
    "between",
    [
        'df = df[df["age"] > 30]',
        'df = df.dropna(subset=["age"])',
    ],
)
def test_a_fill_stays_before(between):
    assert reason("LL101", FILL, between + "\n", PICK, FOLDS)


@pytest.mark.parametrize(
    "whole", ["", "X = StandardScaler().fit_transform(X)\n", 'X = df[["age", "units"]].values\n']
)
def test_a_fill_that_another_feature_is_made_from_runs_in_each_fold(whole):
    derived = 'df["units"] = df["units"] * df["age"]\n'
    assert fixed("LL101", FILL, derived, PICK, whole, FOLDS).has("def build_features(")


def test_a_fill_of_text_stays_before_get_dummies():
    fill = 'df["note"] = df["note"].fillna(df["note"].mode()[0])\n'
    pick = 'X, y = pd.get_dummies(df[["note", "units"]]), df["churn"]\n'
    assert fixed("LL101", fill, pick, FOLDS).has('df["note"].iloc[train_rows].mode()')


def test_a_column_transformer_in_line_still_gets_its_columns_by_name():
    folds = """
    from sklearn.compose import make_column_transformer
    from sklearn.pipeline import make_pipeline
    print(cross_val_score(make_pipeline(
        make_column_transformer((StandardScaler(), ["age", "units"])), LogisticRegression()
    ), X, y))
    """
    assert fixed("LL101", FILL, PICK, folds).has('set_output(transform="pandas")')
