"""LL104."""

import numpy as np
import pytest
from rewriting import SCORE, SPLIT, XY, fixed, reason

TRAIN = "scaler = StandardScaler()\nX_train = scaler.fit_transform(X_train)\n"


@pytest.mark.parametrize(
    "steps",
    [
        TRAIN + "X_test = scaler.fit_transform(X_test)\n",
        TRAIN + "X_test = scaler.fit_transform(X_test, y_test)\n",
        TRAIN + "X_test = scaler.fit(X_test).transform(X_test)\n",
        TRAIN + "scaler.fit(X_test)\nX_test = scaler.transform(X_test)\n",
        TRAIN + "other = StandardScaler()\nX_test = other.fit_transform(X_test)\n",
        "X_train = StandardScaler().fit_transform(X_train)\n"
        "X_test = StandardScaler().fit_transform(X_test)\n",
        "X_train = (X_train - X_train.mean()) / X_train.std(ddof=0)\n"
        "X_test = (X_test - X_test.mean()) / X_test.std(ddof=0)\n",
    ],
)
def test_the_held_out_rows_get_the_training_rows_scale(steps):
    after = fixed("LL104", XY, SPLIT, steps, SCORE).after
    train, test = (after["X"].loc[after[name].index] for name in ("y_train", "y_test"))
    assert np.allclose(after["X_test"], (test - train.mean()) / train.std(ddof=0))


DECLINED = {
    "no one earlier fit": "X_test = StandardScaler().fit_transform(X_test)\n",
    "not set up alike": TRAIN + "X_test = StandardScaler(with_mean=False).fit_transform(X_test)\n",
    "also runs on other rows": """
        def scaled(table):
            return StandardScaler().fit_transform(table)

        X_train, X_test = scaled(X_train), scaled(X_test)
        """,
    "fitted on other rows in between": TRAIN
    + 'scaler.fit(pd.read_csv("old.csv"))\nX_test = scaler.fit_transform(X_test)\n',
    "left unfitted": TRAIN
    + "other = StandardScaler()\nX_test = other.fit_transform(X_test)\nprint(other.mean_)\n",
    "no `transform`": """
        from sklearn.manifold import TSNE
        embed = TSNE()
        X_train = embed.fit_transform(X_train)
        X_test = embed.fit_transform(X_test)
        """,
    "a category that the encoder has not seen": """
        from sklearn.preprocessing import OrdinalEncoder
        encoder = OrdinalEncoder()
        X_train = encoder.fit_transform(X_train)
        X_test = encoder.fit_transform(X_test)
        """,
    "values that the training rows lack": """
        X_train["n"] = X_train["income"].map(X_train["income"].value_counts())
        X_test["n"] = X_test["income"].map(X_test["income"].value_counts())
        """,
}


@pytest.mark.parametrize("why", DECLINED)
def test_declines(why):
    assert why in reason("LL104", XY, SPLIT, DECLINED[why], SCORE)
