"""LL101, LL102 and LL103 before a hold-out."""

import numpy as np
import pandas as pd
import pytest
from rewriting import SCORE, SPLIT, XY, fixed, reason

SCALE = "scaler = StandardScaler()\nX = scaler.fit_transform(X)\n"
FILL = 'df["age"] = df["age"].fillna(df["age"].median())\n'
AGES = 'X, y = df[["age", "spend"]], df["churn"]\n'
BANDS = 'df["old"] = df["age"] > 60\nX, y = df[["age", "old"]], df["churn"]\n'


def test_a_scaler_moves_after_the_split_with_its_comment():
    done = fixed("LL101", XY, "# Same units for all.\n", SCALE, SPLIT, SCORE)
    assert done.has(
        XY + SPLIT + "# Same units for all.\n"
        "scaler = StandardScaler()\n"
        "X_train = scaler.fit_transform(X_train)\n"
        "X_test = scaler.transform(X_test)\n"
    )
    assert done.after["scaler"].n_samples_seen_ == 150
    assert done.after["y_test"].equals(done.before["y_test"])


def test_a_chain_moves_in_order_and_leaves_no_dead_names():
    done = fixed(
        "LL101",
        AGES,
        """
        filled = SimpleImputer().fit_transform(X)
        pca = PCA(1)
        pca.fit(filled)
        reduced = pca.transform(filled)
        X_train, X_test, y_train, y_test = train_test_split(reduced, y, random_state=0)
        """,
        SCORE,
    )
    assert not {"filled", "reduced"} & done.after.keys()
    assert done.after["X_test"].shape == (50, 1)
    assert done.code.index("imputer.fit_transform") < done.code.index("pca.fit_transform")


def test_a_data_frame_keeps_its_columns_and_lines_up_with_its_labels():
    wrapped = "X = pd.DataFrame(StandardScaler().fit_transform(X), columns=X.columns)\n"
    after = fixed("LL101", XY, wrapped, SPLIT, SCORE).after
    assert list(after["X_test"].columns) == ["income", "spend"]
    assert after["X_test"].index.equals(after["y_test"].index)


def test_a_vectorizer_stays_dense():
    text = 'X = TfidfVectorizer().fit_transform(df["note"]).toarray()\ny = df["churn"]\n'
    assert isinstance(fixed("LL101", text, SPLIT, SCORE).after["X_test"], np.ndarray)


def test_a_selector_gets_the_training_labels():
    done = fixed("LL101", XY, "X = SelectKBest(k=1).fit_transform(X, y)\n", SPLIT, SCORE)
    assert done.has("X_train = selector.fit_transform(X_train, y_train)")


def test_a_later_use_of_the_table_still_gets_it_scaled():
    final = "final = LogisticRegression().fit(X, y)\n"
    after = fixed("LL101", XY, SCALE, SPLIT, SCORE, final).after
    assert abs(after["X"].mean()) < 0.2


def test_a_step_that_is_used_before_the_split_is_fitted_where_it_stands():
    done = fixed("LL101", XY, SCALE, "new = scaler.transform([[1.0, 2.0]])\n", SPLIT, SCORE)
    assert done.has("scaler.fit(X.iloc[train_rows])\nX = scaler.transform(X)")
    assert done.after["y_test"].equals(done.before["y_test"])


def test_a_fill_moves_after_the_split():
    after = fixed("LL101", FILL, AGES, SPLIT, SCORE).after
    assert after["age_median"] == after["df"]["age"][after["y_train"].index].median()


def test_fills_in_a_loop_and_by_a_named_value():
    done = fixed(
        "LL101",
        """
        typical = df["debt"].mean()
        df["debt"] = df["debt"].fillna(typical)
        for column in ["age", "income"]:
            df[column] = df[column].fillna(df[column].median())
        X, y = df[["age", "debt", "income"]], df["churn"]
        """,
        SPLIT,
        SCORE,
    )
    assert "typical" not in done.after and "column" not in done.after


@pytest.mark.parametrize(
    "settings", ["random_state=3", "stratify=y, random_state=3", "test_size=9"]
)
def test_a_fill_that_other_code_builds_on_learns_from_rows_drawn_first(settings):
    split = f"X_train, X_test, y_train, y_test = train_test_split(X, y, {settings})\n"
    done = fixed("LL101", FILL, BANDS, split, SCORE)
    assert done.has('df["age"].iloc[train_rows].median()')
    assert list(done.after["y_train"].index) == list(done.after["train_rows"])
    if "random_state" in settings:
        assert done.after["y_test"].equals(done.before["y_test"])


def test_rows_are_drawn_once_for_several_steps():
    capped = 'df["age"] = df["age"].clip(upper=df["age"].quantile(0.9))\n'
    done = fixed("LL101", FILL, capped, BANDS, SPLIT, SCORE)
    assert done.code.count("train_test_split(") == 1


def test_two_splits_with_one_seed_are_kept():
    done = fixed("LL101", FILL, BANDS, SPLIT, SCORE, SPLIT, SCORE)
    assert done.code.count(SPLIT) == 2
    assert list(done.after["y_train"].index) == list(done.after["train_rows"])


def test_rows_joined_with_an_unlabelled_file():
    done = fixed(
        "LL101",
        """
        new = pd.read_csv("./visits.csv", nrows=20, skiprows=[1])
        both = pd.concat([df, new], ignore_index=True)
        both["age"] = both["age"].fillna(both["age"].mean())
        X, y = both[["age", "spend"]][: len(df)], df["churn"]
        """,
        SPLIT,
        SCORE,
    )
    assert list(done.after["y_train"].index) == list(done.after["train_rows"])


def test_a_fit_on_the_parent_after_the_split():
    done = fixed(
        "LL101",
        XY,
        SPLIT,
        """
        scaler = StandardScaler().fit(X)
        X_train, X_test = scaler.transform(X_train), scaler.transform(X_test)
        """,
        SCORE,
    )
    assert done.has("StandardScaler().fit(X_train)")


def test_a_cut_by_position_gets_its_bound_first():
    done = fixed(
        "LL101",
        """
        X, y = df[["income", "spend"]].to_numpy(), df["churn"].to_numpy()
        scaler = MinMaxScaler()
        X = scaler.fit_transform(X)
        size = int(len(X) * 0.8)
        X_train, X_test, y_train, y_test = X[:size], X[size:], y[:size], y[size:]
        """,
        SCORE,
    )
    assert done.after["scaler"].n_samples_seen_ == 160


def test_inside_a_function():
    done = fixed(
        "LL101",
        XY,
        """
        def evaluate(table, labels):
            scaled = StandardScaler().fit_transform(table)
            a, b, c, d = train_test_split(scaled, labels, random_state=0)
            return LogisticRegression().fit(a, c).score(b, d)

        result = evaluate(X, y)
        print(result)
        """,
    )
    assert done.has("    a = scaler.fit_transform(a)\n    b = scaler.transform(b)".lstrip())


def test_only_the_training_part_is_resampled():
    done = fixed("LL103", XY, "X, y = SMOTE().fit_resample(X, y)\n", SPLIT, SCORE)
    assert done.after["y_train"].mean() == 0.5
    assert len(done.after["y_test"]) == 50


def test_scaling_then_resampling_with_a_stratified_split():
    done = fixed(
        "LL103",
        XY,
        SCALE,
        """
        A, b = SMOTE().fit_resample(X, y)
        X_train, X_test, y_train, y_test = train_test_split(A, b, stratify=b)
        """,
        SCORE,
    )
    assert done.has("train_test_split(X, y, stratify=y)")


def test_a_target_encoding_is_learned_after_the_split():
    done = fixed(
        "LL102",
        """
        df["rate"] = df["city"].map(df.groupby("city")["churn"].mean())
        X, y = df[["rate", "spend"]], df["churn"]
        """,
        SPLIT,
        SCORE,
    )
    assert done.has('TargetEncoder(target_type="binary")', 'df[["city", "spend"]]')


@pytest.mark.parametrize(
    "between",
    [
        'df = df.dropna(subset=["debt"])',
        'df.dropna(subset=["debt"], inplace=True)',
        'alias = df\nalias.dropna(subset=["debt"], inplace=True)',
        "df = df.dropna()",
        'df = df[df["units"] > 3].reset_index(drop=True)',
        'df = df.drop(df[df["units"] > 30].index)',
        'df = df.sort_values("income")',
        "df = df.sample(frac=1, random_state=0)",
        'df = df.query("units > 3")',
    ],
)
def test_rows_that_are_filtered_after_the_step_are_worked_out_first(between):
    done = fixed("LL101", FILL, between + "\n", BANDS, SPLIT, SCORE)
    assert done.after["y_test"].equals(done.before["y_test"])
    numbered = pd.read_csv("visits.csv").iloc[done.after["train_rows"]]
    assert list(numbered["income"]) == list(done.after["df"]["income"][done.after["y_train"].index])


@pytest.mark.parametrize(
    "between",
    [
        'df = df[df["age"] > 30]',
        'df = df.sort_values("age")',
        'df = df.drop_duplicates("age")',
        "def clean(table):\n    return table.drop(index=[0, 1])\ndf = clean(df)",
    ],
)
def test_declines_when_rows_change_before_the_split(between):
    assert "removed or reordered" in reason("LL101", FILL, between + "\n", BANDS, SPLIT, SCORE)


DECLINED = {
    "`TSNE` has no `transform`": (
        "from sklearn.manifold import TSNE\n",
        XY + "X = TSNE().fit_transform(X)\n" + SPLIT,
    ),
    "has not seen": ('df["age"] = df["income"].rank()\n', AGES, SPLIT),
    "beyond the training rows": (
        'df["age"] = np.log(df["spend"] - df["spend"].min() + 0.001)\n',
        AGES + SPLIT,
    ),
    "labels_": (
        "from sklearn.cluster import KMeans\n" + XY,
        "X = X.assign(cluster=KMeans(2).fit(X).labels_)\n" + SPLIT,
    ),
    "more than one statement": (XY, "X = StandardScaler().fit_transform(X); ", SPLIT),
    "inside a string": (
        XY,
        "get_ipython().run_cell_magic('capture', '', 'X = StandardScaler().fit_transform(X)')\n",
        SPLIT,
    ),
}


@pytest.mark.parametrize("why", DECLINED)
def test_declines(why):
    assert why in reason("LL101", *DECLINED[why], SCORE)
