"""LL102. The generated programs show that these fixes are honest; here is how they read."""

import subprocess
import sys

import pytest
from rewriting import SCORE, SPLIT, fixed, reason

RATES = 'rates = df.groupby("city")["churn"].median()\n'
MAPPED = 'df["rate"] = df["city"].map(rates)\n'
XY = 'X, y = df[["rate", "spend"]], df["churn"]\n'
FOLDS = "result = cross_val_score(Ridge(), X, y, cv=3).mean()\nprint(result)\n"


def test_the_gaps_of_a_look_up_get_the_average_of_the_groups():
    done = fixed("LL102", RATES, MAPPED, XY, SPLIT, SCORE)
    assert done.has(
        """
        rates = df.iloc[train_rows].groupby("city")["churn"].median()
        df["rate"] = df["city"].map(rates).astype(float).fillna(rates.mean())
        """
    )


@pytest.mark.parametrize(
    "look_up",
    [MAPPED.replace(")", ").fillna(-1)"), MAPPED + 'df["rate"] = df["rate"].fillna(-1)\n'],
)
def test_the_users_own_value_for_a_new_group_stays(look_up):
    done = fixed("LL102", RATES, look_up, XY, SPLIT, SCORE)
    assert done.has(look_up) and (done.after["X_test"]["rate"] == -1).any()


@pytest.mark.parametrize(
    "look_up",
    [
        'df["rate"] = [rates[city] for city in df["city"]]\n',
        'df = df.merge(rates.rename("rate").reset_index(), on="city")\n',
        'df["rate"] = ~df["city"].map(rates > 0.5)\n',
    ],
)
def test_other_look_ups_find_every_group(look_up):
    done = fixed("LL102", RATES, look_up, XY, SPLIT, SCORE)
    assert done.after["rates"].index.equals(done.before["rates"].index)
    assert done.after["y_test"].equals(done.before["y_test"])


@pytest.mark.parametrize(
    "encoding",
    [
        'df = df.set_index("city")\ndf["rate"] = df.groupby("city")["churn"].transform("median")\n',
        'rates = df.groupby(df["units"].values // 2)["churn"].mean()\n'
        'df["rate"] = (df["units"] // 2).map(rates)\n',
        'df = df.assign(rate=lambda d: d.groupby("city")["churn"].transform("median"))\n',
        "from feature_engine.encoding import MeanEncoder\n"
        'df[["rate"]] = MeanEncoder().fit_transform(df[["city"]], df["churn"])\n',
    ],
)
def test_a_new_group_gets_a_value_however_the_groups_are_written(encoding):
    assert fixed("LL102", encoding, XY, SPLIT, SCORE).after["X_test"].notna().all().all()


def test_an_encoder_takes_labels_that_were_set_aside_before_the_tables_were_stacked():
    stacked = """
    import category_encoders as ce
    y = df.pop("churn")
    both = pd.concat([df[df["units"] >= 0], pd.read_csv("visits.csv")], ignore_index=True)
    X = both.iloc[: len(y)][["city", "spend"]]
    X["city"] = ce.TargetEncoder().fit_transform(X["city"], y)
    X["spend"] = X["spend"] * X["city"]
    """
    assert fixed("LL102", stacked, SPLIT, SCORE).has("y.iloc[train_rows])")


def test_an_encoding_inside_the_loop_is_given_the_folds_rows():
    loop = """
    for train, test in KFold(3).split(df):
        rates = df.groupby("city")["churn"].mean()
        X, y = df["city"].map(rates).to_frame(), df["churn"]
        print(Ridge().fit(X.iloc[train], y.iloc[train]).score(X.iloc[test], y.iloc[test]))
    """
    assert fixed("LL102", loop).has('rates = df.iloc[train].groupby("city")["churn"].mean()')


def test_each_hold_out_by_hand_gets_features_of_its_own():
    loop = """
    for part in range(2):
        train, test = df[df["units"] % 2 != part], df[df["units"] % 2 == part]
        print(Ridge().fit(train[["rate"]], train["churn"]).score(test[["rate"]], test["churn"]))
    """
    train = fixed("LL102", RATES, MAPPED, loop).after["train"]
    assert (train["rate"] == train.groupby("city")["churn"].transform("median")).all()


def test_the_transformer_is_cloned_pickled_and_sent_to_other_processes(tmp_path):
    check = """
import pickle
from sklearn.base import clone
rows, pipeline = np.arange(len(y)), make_pipeline(FeaturesPerFold(build_features), Ridge())
copy = pickle.loads(pickle.dumps(clone(pipeline).fit(rows, y)))
assert (copy.predict(rows) == pipeline.fit(rows, y).predict(rows)).all()
assert cross_val_score(pipeline, rows, y, cv=3, n_jobs=2, error_score="raise").mean() == result
"""
    start = """\
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
df = pd.read_csv("visits.csv")
"""
    script = tmp_path / "fixed.py"
    script.write_text(fixed("LL102", RATES, MAPPED, XY, FOLDS, start=start).code + check)
    assert subprocess.run([sys.executable, script], check=False).returncode == 0


DECLINED = {
    "each row's own target": """
        groups = df.groupby("city")["churn"]
        df["rate"] = (groups.transform("sum") - df["churn"]) / groups.transform("count")
        """,
    "no value for a category": """
        from feature_engine.encoding import WoEEncoder
        df[["rate"]] = WoEEncoder().fit_transform(df[["city"]], df["churn"])
        """,
    "set to refuse": """
        import category_encoders as ce
        df["rate"] = ce.TargetEncoder(handle_unknown="error").fit_transform(df["city"], df["churn"])
        """,
}


@pytest.mark.parametrize("why", DECLINED)
def test_declines(why):
    assert why in reason("LL102", DECLINED[why], XY, FOLDS)
