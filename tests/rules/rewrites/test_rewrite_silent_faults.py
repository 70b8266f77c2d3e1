"""Rewrites that would run and remove the finding, and be wrong all the same."""

import pytest
from rewriting import SCORE, SPLIT, XY, fixed, reason

DATES = 'df["date"] = pd.to_datetime(df["date"])\n'
UNSEEDED = SPLIT.replace(", random_state=0", "")
FILL = """
df["age"] = df["age"].fillna(df["age"].mean())
df["ratio"] = df["age"] / df["income"]
X, y = df[["ratio", "spend"]], df["churn"]
"""


def is_split_in_time(names):
    dates = names["df"]["date"]
    return dates[names["y_train"].index].max() <= dates[names["y_test"].index].min()


def test_an_index_that_is_no_date_is_not_sorted_by():
    read = 'df = pd.read_csv("visits.csv", index_col="units", parse_dates=True)\n'
    assert "time column" in reason("LL201", read, XY, SPLIT, SCORE)


def test_an_index_of_dates_is_sorted_by():
    read = 'df = pd.read_csv("visits.csv", index_col="date", parse_dates=True)\n'
    after = fixed("LL201", read, XY, SPLIT, SCORE).after
    assert after["y_train"].index.max() < after["y_test"].index.min()


def test_sorted_tables_under_each_other_are_sorted_again():
    stack = """
    ordered = df.sort_values("date")
    df = pd.concat([ordered[ordered["units"] < 20], ordered[ordered["units"] >= 20]])
    """
    assert is_split_in_time(fixed("LL201", DATES, stack, XY, SPLIT, SCORE).after)


@pytest.mark.parametrize(
    "split",
    [
        "np.random.seed(0)\nnoise = np.random.rand()\n" + UNSEEDED,
        "rng = np.random.RandomState(0)\n" + SPLIT.replace("=0", "=rng"),
    ],
)
def test_a_split_that_shares_a_seeded_generator_is_not_moved(split):
    done = fixed("LL101", FILL, split, SCORE)
    assert done.after["y_test"].equals(done.before["y_test"])


def test_a_seed_right_before_the_split_becomes_its_own():
    done = fixed("LL101", FILL, "np.random.seed(7)\n", UNSEEDED, SCORE)
    assert done.after["y_test"].equals(done.before["y_test"])


def test_a_step_that_draws_is_not_moved_past_such_a_split():
    project = "np.random.seed(0)\nX = PCA(1, svd_solver='randomized').fit_transform(X)\n"
    assert "seeded generator" in reason("LL101", XY, project, UNSEEDED, SCORE)


def test_a_step_that_draws_nothing_is():
    scale = "np.random.seed(0)\nX = StandardScaler().fit_transform(X)\n"
    done = fixed("LL101", XY, scale, UNSEEDED, SCORE)
    assert done.after["y_test"].equals(done.before["y_test"])


def test_windows_that_lie_class_by_class_keep_their_shuffle():
    windows = """
    X, y = [], []
    for label, name in enumerate(["income", "spend"]):
        signal = df[name].values
        for start in range(len(signal) - 8):
            X.append(signal[start : start + 8])
            y.append(label)
    X, y = np.array(X), np.array(y)
    """
    assert "class by class" in reason("LL201", windows, SPLIT, SCORE)


def test_a_recommender_does_not_get_group_folds():
    code = """
        visits = df.groupby("patient_id").size()
        train, test = train_test_split(df, random_state=0)
        usual = train.groupby("patient_id")["spend"].mean()
        train["usual"] = train["patient_id"].map(usual)
        test["usual"] = test["patient_id"].map(usual)
        model = Ridge().fit(train[["usual"]], train["units"])
        print(model.score(test[["usual"]], test["units"]))
        """
    assert "recommender" in reason("LL202", code)


def test_a_word_in_a_comment_changes_no_fix():
    done = fixed("LL101", "# try dask or polars later\n", FILL, SPLIT, SCORE)
    assert done.after["y_test"].equals(done.before["y_test"])
