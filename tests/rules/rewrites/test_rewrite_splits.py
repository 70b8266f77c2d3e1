"""LL201, LL202 and LL204."""

import pytest
from rewriting import SCORE, SPLIT, XY, fixed, reason

DATES = 'df["date"] = pd.to_datetime(df["date"])\n'
SORTED = DATES + 'df = df.sort_values("date")\n'
AHEAD = 'X, y = df[["spend"]], df["spend"].shift(-10).fillna(0)\n'
RIDGE = SCORE.replace("LogisticRegression", "Ridge")
SHUFFLED = """\
folds = KFold(n_splits=4, shuffle=True, random_state=0)
result = cross_val_score(Ridge(), X, y, cv=folds).mean()
print(result)
"""
PER_PATIENT = 'df["spend"] = df.groupby("patient_id")["spend"].transform("mean")\n'


def test_a_hold_out_is_sorted_and_cut_without_shuffle_or_strata():
    split = SPLIT.replace("random_state", "stratify=y, random_state")
    done = fixed("LL201", DATES, XY, split, SCORE)
    dates = done.after["df"]["date"]
    assert done.has("train_test_split(X, y, shuffle=False)")
    assert dates[done.after["y_train"].index].max() < dates[done.after["y_test"].index].min()
    assert done.after["y_test"].equals(done.after["df"]["churn"][150:])


def test_the_sort_comes_before_the_date_is_dropped():
    done = fixed("LL201", DATES, 'df.drop(columns="date", inplace=True)\n', XY, SPLIT, SCORE)
    assert done.code.index("sort_values") < done.code.index("df.drop")


def test_dates_that_a_helper_parses_and_drops_are_sorted_as_dates():
    done = fixed(
        "LL201",
        """
        def prepare(table):
            table["date"] = pd.to_datetime(table["date"])
            table["month"] = table["date"].dt.month
            return table.drop(columns="date")

        df = prepare(df)
        X, y = df[["month", "spend"]], df["churn"]
        """,
        SPLIT,
        SCORE,
    )
    assert done.after["X"]["month"].is_monotonic_increasing


@pytest.mark.parametrize(
    "shuffle",
    ["X, y = shuffle(X, y)", "df = df.sample(frac=1).reset_index(drop=True)\n" + XY.strip()],
)
def test_a_shuffle_before_temporal_folds_no_longer_reaches_them(shuffle):
    imports = (
        "from sklearn.model_selection import TimeSeriesSplit\nfrom sklearn.utils import shuffle\n"
    )
    folds = "print(cross_val_score(Ridge(), X, y, cv=TimeSeriesSplit(3)))\n"
    after = fixed("LL201", imports, SORTED, XY, shuffle + "\n", folds).after
    assert after["df"]["date"][after["X"].index].is_monotonic_increasing


def test_an_index_of_the_users_own_is_kept_through_the_sort():
    done = fixed("LL201", 'df = df.set_index("note")\n', DATES, XY, SPLIT, SCORE)
    assert done.after["X_test"].index.name == "note"


def test_folds_become_temporal_and_the_old_import_goes():
    done = fixed("LL201", SORTED, XY, SHUFFLED)
    assert done.has("folds = TimeSeriesSplit(n_splits=4)")
    assert "KFold" not in done.code and done.code.count("sort_values") == 1


def test_counted_folds_get_the_gap_that_the_target_needs():
    done = fixed("LL201", SORTED, AHEAD, "print(cross_val_score(Ridge(), X, y, cv=3))\n")
    assert done.has("cv=TimeSeriesSplit(n_splits=3, gap=9)")


DAY_FIRST = 'df["day"] = pd.to_datetime(df["date"], dayfirst=True).dt.dayofyear\n'
AS_TEXT = 'df["date"] = pd.to_datetime(df["date"]).dt.strftime("%d/%m/%Y")\n'
DAYS = 'X, y = df[["day"]], df["churn"]\n'


@pytest.mark.parametrize("own_sort", ["", 'df = df.sort_values("date")\n'])
def test_dates_that_are_written_day_first_are_sorted_as_dates(own_sort):
    after = fixed("LL201", AS_TEXT, own_sort, DAY_FIRST, DAYS, SPLIT, SCORE).after
    assert after["X"]["day"].is_monotonic_increasing


DAY = DATES + 'df["day"] = df["date"].dt.dayofyear\n'
BY_TIME = {
    "a column that is overwritten": DAY + 'df["date"] = df["date"].dt.weekday\n' + DAYS + SPLIT,
    "sorted tables that are stacked": DAY
    + 'df = df.sort_values("date")\ndf = pd.concat([df[df["units"] < 9], df[df["units"] >= 9]])\n'
    + DAYS
    + SPLIT,
    "a split in a helper": DAY
    + f"def parts(X, y):\n    {SPLIT}    return X_train, X_test, y_train, y_test\n"
    + 'X_train, X_test, y_train, y_test = parts(df[["day"]], df["churn"])\n',
    "tables from a helper": "def load(df):\n"
    + "".join(f"    {line}\n" for line in (DAY + DAYS + "return X, y").splitlines())
    + "X, y = load(df)\n"
    + SPLIT,
    "a random mask": DAY
    + DAYS
    + "mask = np.random.rand(len(df)) < 0.8\n"
    + "X_train, X_test, y_train, y_test = X[mask], X[~mask], y[mask], y[~mask]\n",
    "slices of shuffled rows": DAY
    + "df = df.sample(frac=1)\n"
    + DAYS
    + "X_train, X_test, y_train, y_test = X[:150], X[150:], y[:150], y[150:]\n",
}


@pytest.mark.parametrize("shape", BY_TIME)
def test_the_held_out_rows_are_the_latest(shape):
    after = fixed("LL201", BY_TIME[shape], SCORE).after
    assert after["X_train"]["day"].max() < after["X_test"]["day"].min()


def test_a_search_inside_the_training_part_loses_its_shuffled_folds_too():
    search = """
        search = GridSearchCV(Ridge(), {"alpha": [1, 9]}, cv=KFold(3, shuffle=True))
        print(search.fit(X_train, y_train).score(X_test, y_test))
        """
    done = fixed("LL201", DAY, DAYS, SPLIT, search)
    assert done.has("cv=TimeSeriesSplit(3)") and done.code.count("sort_values") == 1


def test_folds_that_are_listed_apart_from_their_use():
    listed = SHUFFLED.replace("folds = ", "folds = list(").replace("=0)", "=0).split(X))")
    after = fixed("LL201", DAY, DAYS, listed).after
    assert all(max(train) < min(test) for train, test in after["folds"])


def test_a_gap_is_added_to_temporal_folds():
    folds = "from sklearn.model_selection import TimeSeriesSplit\nfolds = TimeSeriesSplit(3)\n"
    done = fixed("LL204", SORTED, AHEAD, folds, SHUFFLED.partition("\n")[2])
    assert done.after["folds"].gap == 9


@pytest.mark.parametrize(
    "split",
    [
        SPLIT.replace("random_state=0", "shuffle=False"),
        "X_train, X_test, y_train, y_test = X[:150], X[150:], y[:150], y[150:]\n",
    ],
)
def test_a_gap_shortens_the_training_part(split):
    after = fixed("LL204", SORTED, AHEAD, split, RIDGE).after
    assert (len(after["X_train"]), len(after["y_train"]), len(after["y_test"])) == (141, 141, 50)


DECLINED = {
    "`cross_val_predict` would raise": (
        SORTED + XY + "from sklearn.model_selection import cross_val_predict\n",
        "print(accuracy_score(y, cross_val_predict(LogisticRegression(), X, y)))\n",
    ),
    "no out-of-fold prediction": (
        SORTED + XY,
        """
        guesses = np.zeros(len(y))
        for a, b in KFold().split(X):
            guesses[b] = LogisticRegression().fit(X.iloc[a], y.iloc[a]).predict(X.iloc[b])
        print(accuracy_score(y, guesses))
        """,
    ),
    "no longer line up": (
        'weights = df["units"].to_numpy()\n' + DATES + XY + SPLIT + SCORE,
        'print((weights * df["spend"]).sum())\n',
    ),
    "picked by number": (
        DATES.replace(")", ", dayfirst=True)"),
        XY,
        SPLIT,
        SCORE,
        "print(df.loc[7])\n",
    ),
    "several tables": (
        DATES,
        'X, y = pd.concat([df, pd.read_csv("more.csv")])[["spend"]], df["churn"]\n',
        SPLIT,
        SCORE,
    ),
    "only the later rows have": (
        DATES,
        XY,
        SPLIT,
        "X_train, X_test = pd.get_dummies(X_train), pd.get_dummies(X_test)\n",
        SCORE,
    ),
    "keep groups apart": (
        SORTED + XY + "from sklearn.model_selection import GroupKFold\n",
        'print(cross_val_score(Ridge(), X, y, groups=df["city"], cv=GroupKFold()))\n',
    ),
    "a gap counts rows": (
        SORTED + 'X, y = df[["spend"]], df.groupby("city")["spend"].shift(-10)\n',
        SHUFFLED,
    ),
    "also serves other rows": (
        SORTED + XY + SHUFFLED + 'other = pd.read_csv("other.csv")\n',
        'print(cross_val_score(Ridge(), other[["a"]], other["b"], cv=folds))\n',
    ),
}


@pytest.mark.parametrize("why", DECLINED)
def test_declines_to_split_by_time(why):
    assert why in reason("LL201", *DECLINED[why])


@pytest.mark.parametrize(
    ("model", "cv", "kind"),
    [("LogisticRegression()", "4", "StratifiedGroupKFold"), ("Ridge()", "KFold(4)", "GroupKFold")],
)
def test_folds_that_ignored_their_groups(model, cv, kind):
    folds = f'result = cross_val_score({model}, X, y, groups=df["patient_id"], cv={cv})\n'
    done = fixed("LL202", XY, folds, "print(result)\n")
    assert done.has(f"cv={kind}(") and len(done.after["result"]) == 4


def test_group_folds_are_given_the_groups():
    done = fixed("LL202", PER_PATIENT, XY, SHUFFLED)
    assert done.has("GroupKFold(n_splits=4)", 'groups=df["patient_id"]')


def test_with_metadata_routing_the_groups_go_into_params():
    routing = "import sklearn\nwith sklearn.config_context(enable_metadata_routing=True):\n"
    folds = "    print(cross_val_score(Ridge(), X, y, cv=KFold(4, shuffle=True)))\n"
    assert fixed("LL202", PER_PATIENT, XY, routing + folds).has(
        'params={"groups": df["patient_id"]}'
    )


def test_a_hold_out_keeps_each_patient_on_one_side():
    after = fixed("LL202", PER_PATIENT, XY, SPLIT, SCORE).after
    train, test = (set(after["df"]["patient_id"][after[n].index]) for n in ("y_train", "y_test"))
    assert test and not train & test


@pytest.mark.parametrize(
    ("why", "code"),
    [
        ("is at hand", 'df = df.drop(columns="patient_id")\n' + XY + SHUFFLED),
        ("same rows", XY.replace("]],", "]].dropna(),") + SHUFFLED),
        ("would count groups", XY + SPLIT.replace("random_state=0", "test_size=40") + SCORE),
    ],
)
def test_declines_to_split_by_group(why, code):
    assert why in reason("LL202", PER_PATIENT, code)
